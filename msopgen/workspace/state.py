"""`.msopgen/`: the generator's last pure output, which every merge starts from. This is format 1.

    operators/<OpType>.<tag>.base        one operator's facts, definition and files
    facts/<OpType>.<tag>.<digest>.base   empty: an index of the operators' facts, which may be missing
    shared/<path>.base                   a file that all operators share
    shared/needs-msopgen-<version>.base  no record, but a note: see `versions`
    kept/<path>.base                     an edited file that is no longer generated; builds leave it out by this name
    settings.base                        the settings that all operators were generated with

A record is a header and sections. A section is one line: its CRC-32, then its name and text as JSON. So git can
merge two branches' records by keeping the lines of both, and every section is still one that was generated. A section
that fails its checksum counts as absent: a base that a search-and-replace has altered would make an edit look like
generated text, and lose it.

No file lists the operators, so two branches can each add one. A record keeps its name, so `git commit -a` cannot drop
it. With the index, an append opens one record for each distinct set of facts. `tag` keeps `HardTanh` and `Hardtanh`
apart on a file system that ignores case. The common suffix hides the records from build globs and test runners.
"""

from __future__ import annotations

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from hashlib import blake2s
from typing import NamedTuple

from msopgen.diagnostics import failure
from msopgen.model.files import is_support
from msopgen.model.settings import FORMAT
from msopgen.syntax.text import Style, decode
from msopgen.workspace.codes import WorkspaceCode
from msopgen.workspace.tree import STATE, Tree, is_safe
from msopgen.workspace.versions import NOTE

Facts = Mapping[str, str]
Bases = Mapping[str, str]  # by path
_Sections = dict[str, list[str]]  # each name has one text, or after a git merge several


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
_OPERATOR_RECORD = re.compile(r"(\w+)\.[0-9a-f]{8}(?:\.([0-9a-f]{16}))?\.base", re.ASCII)
# A conflict's markers, with the ancestor's lines that the style `diff3` puts between them.
_GIT_MARKS = r"(?m)^(?:[<>]{7} .*|(?:\|{7} (?s:.*?)^)?={7})\n"
_FOR_TOOLS = {
    ".gitignore": "# Commit this folder whole, whatever is ignored above it.\n!*\n/pending/\n/staging/\n",
    ".gitattributes": "* linguist-generated gitlab-generated -diff merge=union\n",
    ".ignore": "# Keeps these records out of searches.\n*\n",
}


class State:
    """Reads see the disk. Each `store_` method only adds to `writes`, where None deletes a record."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.writes: dict[str, bytes | None] = {}

    @cached_property
    def operators(self) -> list[str]:
        return [match[1] for match in self._listed("operators") if not match[2]]

    def facts(self) -> dict[str, Facts]:
        """Each operator's facts, where they can be read."""
        known: dict[str, Facts] = {}  # by digest
        found = {}
        for op_type in self.operators:
            digests = self._index.get(op_type, [])
            if len(digests) == 1 and digests[0] in known:
                found[op_type] = known[digests[0]]
                continue
            texts = self._read(_record_name(op_type)).get(_FACTS, [])
            if len(texts) == 1 and (facts := _parse_facts(texts[0])) is not None:
                found[op_type] = known[_digest(texts[0])] = facts
        return found

    def record(self, op_type: str) -> Record:
        sections = self._read(_record_name(op_type))
        return Record(self._files(sections), *(sections.get(part, [""])[0] for part in _PARTS))

    def owner(self, path: str) -> str | None:
        """The operator that a file was generated for. This reads every record."""
        return self._owned.get(path, (None, ""))[0]

    def base(self, path: str) -> str:
        """Empty for a file that was not generated. This may read every record."""
        return self.shared.get(path) or self._owned.get(path, (None, ""))[1]

    @cached_property
    def shared(self) -> Bases:
        return self._folder("shared")

    @cached_property
    def kept(self) -> Bases:
        return self._folder("kept")

    @cached_property
    def settings(self) -> str | None:
        """After a merge of two that differ, a text that equals no settings."""
        return "".join(self._read(f"{_SETTINGS}.base").get(_SETTINGS, ())) or None

    def store_operator(self, op_type: str, facts: Facts, record: Record) -> None:
        text = json.dumps(facts, sort_keys=True)
        self.forget_operator(op_type)
        self._store(_index_name(op_type, _digest(text)), "")
        parts = zip(_PARTS, (record.path, record.imported, record.applied), strict=True)
        self._write(_record_name(op_type), {_FACTS: text, **dict(parts), **_sections_of(record.bases)})

    def forget_operator(self, op_type: str) -> None:
        names = (_record_name(op_type), *(_index_name(op_type, digest) for digest in self._index.get(op_type, ())))
        self.writes.update((path, None) for name in names if self.tree.exists(path := f"{STATE}/{name}"))

    def store_shared(self, bases: Bases) -> None:
        self._store_folder("shared", bases)

    def store_kept(self, bases: Bases) -> None:
        self._store_folder("kept", bases)

    def store_settings(self, text: str) -> None:
        for name, rules in _FOR_TOOLS.items():
            self._store(name, rules)
        self._write(f"{_SETTINGS}.base", {_SETTINGS: text})

    @cached_property
    def _owned(self) -> dict[str, tuple[str, str]]:
        return {path: (name, base) for name in self.operators for path, base in self.record(name).bases.items()}

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        digests: dict[str, list[str]] = {}
        for match in self._listed(_FACTS):
            if match[2]:
                digests.setdefault(match[1], []).append(match[2])
        return digests

    def _listed(self, folder: str) -> Iterator[re.Match[str]]:
        return filter(None, map(_OPERATOR_RECORD.fullmatch, self.tree.names(f"{STATE}/{folder}")))

    def _files(self, sections: _Sections, is_shared: bool = False) -> dict[str, str]:
        paths = (title[2:] for title in sections if title.startswith("./"))
        safe = (path for path in paths if is_safe(path) and path.split("/")[0].lower() != STATE)
        return {path: self._nearest(path, sections[f"./{path}"], is_shared) for path in safe}

    def _nearest(self, path: str, bases: list[str], is_shared: bool) -> str:
        """Of two branches' bases, the one that the file has come from, so that the other's lines are not edits."""
        if len(bases) == 1:
            return bases[0]
        text = decode(self.tree.read(path) or b"")[0]
        if is_shared and (is_support(path) or re.search(_GIT_MARKS, text)) and _is_blend(text, bases):
            return text
        lines = set(text.split("\n"))
        return min(bases, key=lambda base: len(lines.symmetric_difference(base.split("\n"))))

    def _folder(self, folder: str) -> dict[str, str]:
        records = (self._files(self._read(name), folder == "shared") for name in self._names(folder))
        return {path: text for record in records for path, text in record.items()}

    def _names(self, folder: str) -> list[str]:
        names = (name for name in self.tree.names(f"{STATE}/{folder}") if name.endswith(".base"))
        return [f"{folder}/{name}" for name in names if is_safe(name) and not NOTE.fullmatch(name)]

    def _store_folder(self, folder: str, bases: Bases) -> None:
        self.writes.update((f"{STATE}/{name}", None) for name in self._names(folder))
        for path, text in bases.items():
            self._write(f"{folder}/{path.replace('+', '++').replace('/', '+')}.base", _sections_of({path: text}))

    def _read(self, name: str) -> _Sections:
        text = decode(self.tree.read(f"{STATE}/{name}") or b"")[0]
        header = _HEADER.match(text)
        if header and int(header[1]) > FORMAT:
            message = f"this record has format {header[1]}, and this msopgen reads format {FORMAT}"
            raise failure(WorkspaceCode.NEWER_STATE, message, self.tree.place(f"{STATE}/{name}", 1), "upgrade msopgen")
        sections: _Sections = {}
        for title, body in filter(None, map(_parse_section, text.split("\n"))):
            sections.setdefault(title, []).append(body)
        return sections

    def _write(self, name: str, sections: Mapping[str, str]) -> None:
        lines = (f"{_checksum(line)} {line}" for line in map(json.dumps, sections.items()))
        # The blank lines let git merge neighbouring sections apart.
        self._store(name, "\n\n".join([f"msopgen state, format {FORMAT}", *lines]) + "\n")

    def _store(self, name: str, text: str) -> None:
        path = f"{STATE}/{name}"
        if (data := self.tree.read(path)) is not None and decode(data)[0] == text:
            self.writes.pop(path, None)
        else:
            self.writes[path] = text.encode()


def _is_blend(text: str, bases: list[str]) -> bool:
    """Whether git made this text of the bases alone, with or without conflicts, so that nothing in it is an edit."""
    found = Counter(re.sub(_GIT_MARKS, "", text).split("\n"))
    first, *others = (Counter(base.split("\n")) for base in bases)
    return reduce(Counter.__and__, others, first) <= found <= sum(others, first)


def _record_name(op_type: str) -> str:
    return f"operators/{op_type}.{_checksum(op_type)}.base"


def _index_name(op_type: str, digest: str) -> str:
    return f"{_FACTS}/{op_type}.{_checksum(op_type)}.{digest}.base"


def _sections_of(bases: Bases) -> dict[str, str]:
    return {f"./{path}": bases[path] for path in sorted(bases)}


def _parse_section(line: str) -> tuple[str, str] | None:
    checksum, _, rest = line.partition(" ")
    match _parse_json(rest) if checksum == _checksum(rest) else None:
        case [str(title), str(body)]:
            return title, body
    return None


def _parse_facts(text: str) -> Facts | None:
    facts = _parse_json(text)
    return facts if isinstance(facts, dict) and all(isinstance(value, str) for value in facts.values()) else None


def _parse_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _checksum(text: str) -> str:
    return f"{zlib.crc32(Style().encode(text)):08x}"


def _digest(text: str) -> str:
    return blake2s(Style().encode(text), digest_size=8).hexdigest()
