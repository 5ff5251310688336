"""What a compilation read, and whether it would read the same again."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msopgen.host.build.cache import checksum, digest
from msopgen.host.build.compiler import run_compiler

_PROBE = re.compile(rb'__has_include(?:_next)?\s*\(\s*[<"]([^>"\n]+)')
_SEARCHED = re.compile(r'^ (\S.*)$|^ignoring nonexistent directory "(.*)"$', re.MULTILINE)
# A file system may keep times this coarsely, so that a second change leaves them as they are.
_COARSEST_NS = 2 * 10**9


class Header(NamedTuple):
    checksum: str
    state: str  # its size and times, which spare reading it again; empty if they cannot be trusted
    probes: list[str]  # what it asks `__has_include` about


class Dependencies(NamedTuple):
    files: dict[str, Header]
    searched: list[str]  # the compiler's search path
    listings: dict[str, str]  # of each folder in which a new header could hide one of the files
    probed: list[str]  # the files that `__has_include` could find


class Disk:
    """Looks at each file and folder once, so it serves one build."""

    def __init__(self) -> None:
        self._headers: dict[tuple[str, str], Header] = {}
        self._listings: dict[str, str] = {}

    def header(self, path: str, known: Header | None = None) -> Header:
        status = os.stat(path)  # noqa: PTH116 - speed
        state = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if known and known.state == state:
            return self._headers.setdefault((path, state), known)
        if (path, state) not in self._headers:
            settled = time.time_ns() - status.st_ctime_ns > _COARSEST_NS
            data = Path(path).read_bytes()
            probes = [os.fsdecode(name) for name in _PROBE.findall(data)]
            self._headers[path, state] = Header(checksum(data), state if settled else "", probes)
        return self._headers[path, state]

    def listing(self, folder: str) -> str:
        if folder not in self._listings:
            try:
                names = sorted(name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208 - speed
            except OSError:
                names = []
            self._listings[folder] = digest(names)
        return self._listings[folder]

    def survey(self, paths: Iterable[str], searched: list[str]) -> Dependencies:
        files = {path: self.header(path) for path in sorted(paths)}
        folders = {path.rpartition("/")[0] for path in files}
        # `#include "…"` also looks beside the file that says it.
        roots = sorted({*searched, *folders})
        probes = {name for header in files.values() for name in header.probes}
        names = [f"{folder}/".removeprefix(f"{root}/") for folder in folders for root in roots]
        below = _subfolders([*(name for name in names if not name.startswith("/")), *probes])
        watched = {*roots, *(path for root in roots for name in below if _is_folder(path := f"{root}/{name}"))}
        probed = [path for root in roots for name in sorted(probes) if os.access(path := f"{root}/{name}", os.F_OK)]
        return Dependencies(files, searched, {folder: self.listing(folder) for folder in sorted(watched)}, probed)


def search_path(command: Sequence[str]) -> list[str]:
    """The folders in which the command looks for headers, and those in which it would if they were there."""
    _, output = run_compiler([*command, "-xc++", "-E", "-v", os.devnull, "-o", os.devnull])
    before, _, listed = output.partition("search starts here:")
    missing = [folder for _, folder in _SEARCHED.findall(before) if folder]
    return [*missing, *(folder for folder, _ in _SEARCHED.findall(listed.partition("End of search list")[0]))]


def prerequisites(rule: bytes) -> set[str]:
    """The files in a Makefile rule, as the compiler escapes them."""
    words = re.findall(r"(?:\\[ \t#]|[^ \t\n])+", os.fsdecode(rule).replace("\\\n", " ").partition(":")[2])
    return {absolute(re.sub(r"\\([ \t#:])", r"\1", word).replace("$$", "$")) for word in words}


def absolute(path: str) -> str:
    return path if path.startswith("/") else str(Path(path).absolute())


def _subfolders(names: Collection[str]) -> set[str]:
    """`a/b/c.h` gives `a` and `a/b`."""
    return {name[: slash.start()] for name in set(names) for slash in re.finditer("/", name)}


def _is_folder(path: str) -> bool:
    return os.access(f"{path}/", os.F_OK)
