"""`.msopgen/`: the generator's last pure output, which every merge starts from. This is format 1.

    operators/<OpType>.<tag>.<digest>.base   one operator's facts, definition and files
    shared/<path>.base                       a file that all operators share
    kept/<path>.base                         an edited file that is no longer generated, in case it comes back
    settings.base                            the settings that all operators were generated with

A record is a header and sections. A section is `= <CRC-32> <name>` and its lines, each after a `|`. A section that
fails its checksum counts as absent: a base that a search-and-replace or a git merge has altered would make an edit
look like generated text, and lose it.

No file lists the operators, so two branches can each add one. `digest` is that of the operator's facts, so an append
lists one folder and opens one record for each distinct set of facts. `tag` keeps `HardTanh` and `Hardtanh` apart on
a file system that ignores case. The common suffix hides the records from build globs and test runners.
"""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Mapping
from functools import cached_property
from hashlib import blake2s
from typing import NamedTuple

from msopgen.diagnostics import failure
from msopgen.model.settings import FORMAT
from msopgen.workspace.codes import WorkspaceCode
from msopgen.workspace.text import Style, decode
from msopgen.workspace.tree import STATE, Tree, is_safe

Facts = Mapping[str, str]
Bases = Mapping[str, str]  # by path


class Record(NamedTuple):
    """What is stored for one operator. A part that is missing or damaged is empty."""

    bases: Bases
    path: str = ""  # of its definition
    imported: str = ""  # the definition as a source file last gave it, before the user's additions
    applied: str = ""  # the definition that the files were generated from


_FACTS = "facts"
_PARTS = ("path", "imported", "applied")
_SETTINGS = "settings"
_HEADER = re.compile(r"msopgen state, format (\d{1,9})")
_SECTION = re.compile(r"^= ([0-9a-f]{8}) (.+)((?:\n\|.*)*)", re.MULTILINE)
_OPERATOR_RECORD = re.compile(r"(\w+)\.[0-9a-f]{8}\.([0-9a-f]{16})\.base", re.ASCII)
_FOR_GIT = {
    ".gitignore": "# Commit this folder whole, whatever is ignored above it.\n!*\n/pending/\n/staging/\n",
    ".gitattributes": "* linguist-generated\n",
}


class State:
    """Reads see the disk. Each `store_` method only adds to `writes`, where None deletes a record."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.writes: dict[str, bytes | None] = {}
        self._records: dict[str, list[str]] = {}
        for name in tree.names(f"{STATE}/operators"):
            if match := _OPERATOR_RECORD.fullmatch(name):
                self._records.setdefault(match[1], []).append(f"operators/{name}")

    @property
    def operators(self) -> list[str]:
        return list(self._records)

    def facts(self) -> dict[str, Facts]:
        """Each operator's facts, where they can be read."""
        digests = {op_type: names[0].split(".")[-2] for op_type, names in self._records.items() if len(names) == 1}
        known: dict[str, Facts] = {}
        for op_type, digest in digests.items():
            if digest not in known:
                text = self._sections(op_type).get(_FACTS, "")
                if _digest(text) == digest and (facts := _parse_facts(text)) is not None:
                    known[digest] = facts
        return {op_type: known[digest] for op_type, digest in digests.items() if digest in known}

    def record(self, op_type: str) -> Record:
        sections = self._sections(op_type)
        path, imported, applied = (sections.get(part, "") for part in _PARTS)
        return Record(_files(sections), path.rstrip("\n"), imported, applied)

    def owner(self, path: str) -> str | None:
        """The operator that a file was generated for. This reads every record."""
        return self._owners.get(path)

    @cached_property
    def shared(self) -> Bases:
        return self._folder("shared")

    @cached_property
    def kept(self) -> Bases:
        return self._folder("kept")

    @cached_property
    def settings(self) -> str | None:
        return self._read(f"{_SETTINGS}.base").get(_SETTINGS)

    def store_operator(self, op_type: str, facts: Facts, record: Record) -> None:
        text = json.dumps(facts, indent=0, sort_keys=True) + "\n"
        name = f"operators/{op_type}.{_checksum(op_type)}.{_digest(text)}.base"
        self.forget_operator(op_type)
        parts = zip(_PARTS, (record.path + "\n", record.imported, record.applied), strict=True)
        self._write(name, {_FACTS: text, **dict(parts), **_sections_of(record.bases)})

    def forget_operator(self, op_type: str) -> None:
        self.writes.update((f"{STATE}/{name}", None) for name in self._records.get(op_type, ()))

    def store_shared(self, bases: Bases) -> None:
        self._store_folder("shared", bases)

    def store_kept(self, bases: Bases) -> None:
        self._store_folder("kept", bases)

    def store_settings(self, text: str) -> None:
        if not self.tree.exists(f"{STATE}/{_SETTINGS}.base"):
            self.writes.update((f"{STATE}/{name}", rules.encode()) for name, rules in _FOR_GIT.items())
        self._write(f"{_SETTINGS}.base", {_SETTINGS: text})

    @cached_property
    def _owners(self) -> dict[str, str]:
        return {path: op_type for op_type in self._records for path in self.record(op_type).bases}

    def _sections(self, op_type: str) -> dict[str, str]:
        # Of two records, as a git merge may leave, there is no telling which one the files came from.
        names = self._records.get(op_type, [])
        return self._read(names[0]) if len(names) == 1 else {}

    def _folder(self, folder: str) -> dict[str, str]:
        return {path: text for name in self._names(folder) for path, text in _files(self._read(name)).items()}

    def _names(self, folder: str) -> list[str]:
        names = (f"{folder}/{name}" for name in self.tree.names(f"{STATE}/{folder}") if name.endswith(".base"))
        return list(filter(is_safe, names))

    def _store_folder(self, folder: str, bases: Bases) -> None:
        self.writes.update((f"{STATE}/{name}", None) for name in self._names(folder))
        for path, text in bases.items():
            self._write(f"{folder}/{path.replace('+', '++').replace('/', '+')}.base", _sections_of({path: text}))

    def _read(self, name: str) -> dict[str, str]:
        text, _ = decode(self.tree.read(f"{STATE}/{name}") or b"")
        header = _HEADER.match(text)
        if header and int(header[1]) > FORMAT:
            message = f"this record has format {header[1]}, and this msopgen reads format {FORMAT}"
            raise failure(WorkspaceCode.NEWER_STATE, message, self.tree.place(f"{STATE}/{name}", 1), "upgrade msopgen")
        sections = {}
        for checksum, title, lines in _SECTION.findall(text):
            body = (lines.replace("\n|", "\n") + "\n")[1:]
            if _checksum(title + body) == checksum:
                sections[title] = body
        return sections

    def _write(self, name: str, sections: Mapping[str, str]) -> None:
        parts = [f"msopgen state, format {FORMAT}"]
        for title, body in sections.items():
            parts.append(f"= {_checksum(title + body)} {title}" + ("\n" + body)[:-1].replace("\n", "\n|"))
        text, path = "\n".join(parts) + "\n", f"{STATE}/{name}"
        if decode(self.tree.read(path) or b"")[0] == text:
            self.writes.pop(path, None)
        else:
            self.writes[path] = Style().encode(text)


def _sections_of(bases: Bases) -> dict[str, str]:
    return {f"./{path}": bases[path] for path in sorted(bases)}


def _files(sections: Mapping[str, str]) -> dict[str, str]:
    paths = (title[2:] for title in sections if title.startswith("./"))
    return {path: sections[f"./{path}"] for path in paths if is_safe(path) and path.split("/")[0].lower() != STATE}


def _parse_facts(text: str) -> Facts | None:
    try:
        facts = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return facts if isinstance(facts, dict) and all(isinstance(value, str) for value in facts.values()) else None


def _checksum(text: str) -> str:
    return f"{zlib.crc32(Style().encode(text)):08x}"


def _digest(text: str) -> str:
    return blake2s(Style().encode(text), digest_size=8).hexdigest()
