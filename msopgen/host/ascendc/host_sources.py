"""Which sources make an operator's host program for one chip, in a folder of its own or in a repository."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msopgen.host.ascendc.sources import API_INCLUDE, SourceFolder, is_for_another_chip
from msopgen.host.repository.build import SOURCES
from msopgen.host.repository.headers import Headers
from msopgen.locations import HOST_INCLUDES

_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )(?:(?:vtable|typeinfo) for )?([^'\n]*)")


class HostSources:
    def __init__(self, folder: SourceFolder, series: str) -> None:
        self._folder, self.series = folder, series
        self.options = folder.options(series)

    @cached_property
    def own(self) -> list[Path]:
        """Those that the build compiles from the operator's folder."""
        return [path for path in self._folder.host_sources(self._folder.root) if self._is_compiled(path)]

    def registering(self, op_type: str) -> list[Path]:
        """Those that register something for this operator. Its tiling may be another folder's."""
        registration = re.compile(rb'[A-Z]\s*\(\s*"?%s"?\s*[,)]' % re.escape(op_type.encode()))
        borrowed = filter(self._is_compiled, self._of(self.options.dependencies))
        paths = dict.fromkeys([*self.own, *self.options.host_sources, *borrowed])
        definition = Path(self._folder.operators[op_type].file)
        return [path for path in paths if path == definition or registration.search(self._folder.read(path))]

    def defining(self, link_errors: str, linked: Sequence[Path]) -> list[Path]:
        """The other sources that may define what the linker misses."""
        headers = self.headers(linked).files
        included = [folder.parent for path in headers for folder in path.parents if folder.name == "op_host"]
        candidates = [
            *self._of([self._folder.root, *self.options.dependencies, *included]),
            *self.options.host_sources,
            *self.options.shared_sources,
            *(path.with_suffix(suffix) for path in headers for suffix in (".cpp", ".cc")),
        ]
        left = [path for path in dict.fromkeys(candidates) if path not in linked and path.is_file()]
        # Each chip's folder may have a function of the same name.
        groups = [[path for path in left if self._is_compiled(path) == wanted] for wanted in (True, False)]
        shared = self._folder.repository.shared_files()
        groups.append([path for path in shared if path.suffix in SOURCES and path not in linked])
        found = []
        for symbol in dict.fromkeys(_UNDEFINED.findall(link_errors)):
            searches = (self._matching(paths, pattern) for pattern in _definitions(symbol) for paths in groups)
            found += next(filter(None, searches), [])
        return list(dict.fromkeys(found))

    def own_files(self, paths: Sequence[Path]) -> list[Path]:
        """These sources, and the headers of the operator's folder that they include."""
        return [path for path in self.headers(paths).files if path in paths or path.is_relative_to(self._folder.root)]

    def is_dispensable(self, path: Path) -> bool:
        """Whether the program can do without it: it is for another chip, or inference that needs aclnn's headers."""
        text = self._folder.read(path)
        needs_api = API_INCLUDE.search(text) and not re.search(rb"OP_ADD|Tiling", text)
        return bool(needs_api) or is_for_another_chip(path, self.series)

    def headers(self, paths: Sequence[Path]) -> Headers:
        """A shared source gets no folder of this operator, so that all operators can use one object."""
        root = self._folder.root
        own = [root / "op_host", *self.options.host_includes, root / "op_kernel"]
        folders = own if any(path.is_relative_to(root) for path in paths) else self.options.host_includes
        homes = [folder for path in paths for folder in path.parents if folder.name == "op_host"]
        neighbours = [*homes, *(folder / "op_host" for folder in self.options.dependencies), *own]
        return Headers(paths, self._folder.repository, list(dict.fromkeys(folders)), HOST_INCLUDES, neighbours)

    def _of(self, folders: Iterable[Path]) -> list[Path]:
        return [path for folder in dict.fromkeys(folders) for path in self._folder.host_sources(folder)]

    def _matching(self, paths: Iterable[Path], pattern: str) -> list[Path]:
        return [path for path in paths if re.search(pattern.encode(), self._folder.read(path))]

    def _is_compiled(self, path: Path) -> bool:
        inner = path.parts[path.parts.index("op_host") :] if "op_host" in path.parts else ()
        if path.is_relative_to(self._folder.root):
            stated = self.options.tiling_folders
            if taken := [stated[part] for part in inner if part in stated]:
                return any(taken)
        return not any(
            re.fullmatch(r"arch\d+", part) and is_for_another_chip(Path(part), self.series) for part in inner
        )


def _definitions(symbol: str) -> list[str]:
    """Patterns for the text that defines it, the surest first."""
    plain = re.sub(r"\[abi:\w+\]", "", symbol).partition("(")[0]
    for _ in range(plain.count("<")):
        plain = re.sub(r"<[^<>]*>", "", plain)
    *scopes, name = map(re.escape, plain.rpartition(" ")[2].split("::"))
    if "(" not in symbol:  # a class's tables, or a variable
        return [rf"\b{name}::~?\w+\s*\([^;{{]*\{{", rf"\b{name}\b\s*[=\[{{;]"]
    body = r"\s*(<[^;{]*>)?\s*\([^;{]*\{"
    return [*(rf"\b{scope}(<[^;{{]*>)?::{name}{body}" for scope in scopes[-1:]), rf"[\w>&*]\s+[&*]?{name}{body}"]
