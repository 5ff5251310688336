"""The other files of a project that a source needs: its headers, and its neighbours."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Place, Report
from msopgen.readers.source import read_source
from msopgen.syntax.cpp import is_string, scan
from msopgen.syntax.text import Source

# The build's include folders are unknown. These are the usual ones, in the file's folder and those above it.
_FOLDERS = ("", "op_host", "inc", "include", "common", "common/inc", "common/include")
_LEVELS_UP = 6
_TOOLKIT_FOLDERS = ("register/", "graph/", "exe_graph/", "tiling/", "platform/", "msopgen/")
_MOST_FILES = 200


def neighbours(source: Source, word: str) -> Iterator[Source]:
    """The other C++ files of its folder that have this word."""
    path = Path(source.name)
    for other in sorted(path.parent.glob("*"))[:_MOST_FILES]:
        if other.suffix in (".cc", ".cpp", ".cxx", ".cu") and other.name != path.name and other.is_file():
            with suppress(MsopgenError):
                if word in (found := read_source(other, Report())).text:
                    yield found


class Unit(Source):
    """The text is the main file's. Offsets past its end are in the headers, one after another."""

    def __init__(self, main: Source) -> None:
        super().__init__(main.name, main.text, main.report)
        self._sources, self._starts = [main], [0]
        self._seen = {os.path.realpath(main.name)}

    def place(self, offset: int) -> Place:
        index = bisect_right(self._starts, offset) - 1
        return self._sources[index].place(offset - self._starts[index])

    def include(self, name: str, offset: int) -> tuple[Source, int] | None:
        """The header that the directive at `offset` names, with its first offset. None if it is absent or was read."""
        if name.startswith(_TOOLKIT_FOLDERS) or len(self._sources) > _MOST_FILES:
            return None
        folder = Path(self.place(offset).file).parent
        for _ in range(_LEVELS_UP):
            for path in (os.path.normpath(folder / inner / name) for inner in _FOLDERS):
                if os.path.isfile(path):  # noqa: PTH113 - this one does not raise for a name that is too long
                    return self._add(path)
            if os.path.lexists(folder / ".git"):
                break
            folder /= os.pardir
        return None

    def _add(self, path: str) -> tuple[Source, int] | None:
        if (real := os.path.realpath(path)) in self._seen:
            return None
        self._seen.add(real)
        source = read_source(Path(path), guessed := Report())
        if guessed.diagnostics and any(is_string(token) and not token.text.isascii() for token in scan(source.text)):
            self.report.extend(guessed.diagnostics)
        self._starts.append(self._starts[-1] + len(self._sources[-1].text) + 1)
        self._sources.append(source)
        return source, self._starts[-1]
