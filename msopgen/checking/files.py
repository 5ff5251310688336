"""A project's source and build files as they are on the disk, whoever wrote them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from msopgen.checking.codes import CheckCode
from msopgen.diagnostics import MsopgenError, Place, Report, Severity
from msopgen.project.build_files import BuildFiles
from msopgen.project.reading import DEFINITIONS, SETTINGS_FILE
from msopgen.syntax.cpp_file import Call, CppFile
from msopgen.syntax.text import SAVE_AS_UTF8, Source, Style, decode
from msopgen.workspace.changes import MARKER
from msopgen.workspace.tree import Tree

SOURCES = (".cc", ".cpp", ".cxx")
CPP = (*SOURCES, ".h", ".hpp")

_ROOT_FILES = (
    SETTINGS_FILE,
    "CMakeLists.txt",
    "CMakePresets.json",
    "build.sh",
    "custom.proto",
    "README.md",
    ".gitignore",
)
_FOLDERS = (
    "op_proto",
    "cpukernel",
    "tbe",
    "framework",
    "op_host",
    "op_kernel",
    "op_kernel_aicpu",
    "bindings",
    "cmake",
    "scripts",
    "tests",
)
_ENDINGS = (*CPP, ".ini", ".py", ".sh", ".cmake", ".proto", ".md", ".toml", "/CMakeLists.txt")
_BUILD_FILE = re.compile(
    r"(?!bindings/|tests/)((.*/)?CMakeLists\.txt|.*\.cmake|scripts/.*)|build\.sh|CMakePresets\.json"
)


def is_project_file(path: str) -> bool:
    """As opposed to what merely lies in the project's folder, such as the definition that it was made from."""
    top = path.partition("/")[0]
    if top == DEFINITIONS:
        return path.endswith((".yaml", ".yml"))
    return path in _ROOT_FILES or (top in _FOLDERS and path.endswith(_ENDINGS))


def is_build_file(path: str) -> bool:
    return _BUILD_FILE.fullmatch(path) is not None


class Files:
    """A file that cannot be understood is reported once, and is then among the `unreadable`."""

    def __init__(self, tree: Tree, report: Report, bases: Mapping[str, str] | None = None) -> None:
        """`bases` are the texts that were generated."""
        self._bases = bases or {}
        self.tree = tree
        self.unreadable: set[str] = set()
        self._report = report
        self.texts = {path: self._read(path) for path in sorted(self._walk())}
        self.build = BuildFiles(tree)
        self._calls: dict[tuple[str, str], list[Call]] = {}
        self._cpp: dict[str, CppFile] = {}
        for path in self.texts:
            self._find_markers(path)

    def is_as_generated(self, *paths: str) -> bool:
        return all(path in self._bases and self.texts.get(path) == self._bases[path] for path in paths)

    def below(self, folder: str, endings: str | tuple[str, ...]) -> list[str]:
        return [path for path in self.texts if path.startswith(f"{folder}/") and path.endswith(endings)]

    def place(self, path: str, line: int | None = None) -> Place:
        return self.tree.place(path, line)

    @cached_property
    def build_text(self) -> str:
        """All the build files together, without their comments."""
        return re.sub(r"(?m)(^|\s)#.*", "", "".join(text for path, text in self.texts.items() if is_build_file(path)))

    def cpp(self, path: str) -> CppFile:
        if path not in self._cpp:
            name = str(self.tree.shown(path))
            try:
                self._cpp[path] = CppFile(Source(name, "" if path in self.unreadable else self.texts[path]))
            except MsopgenError as error:
                self._report.extend(error.diagnostics)
                self.unreadable.add(path)
                self._cpp[path] = CppFile(Source(name, ""))
        return self._cpp[path]

    def calls(self, folder: str, macro: str) -> list[Call]:
        """Every use of a macro in a folder."""
        if (folder, macro) not in self._calls:
            paths = (path for path in self.below(folder, CPP) if macro in self.texts[path])
            self._calls[folder, macro] = [call for path in paths for call in self.cpp(path).calls(macro)]
        return self._calls[folder, macro]

    def includes(self, path: str) -> Iterator[tuple[str, Place]]:
        """The file of the project that each `#include "…"` means; where there is none, the one beside this file."""
        for name, place in self.cpp(path).includes:
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            yield beside if beside in self.texts else self._elsewhere(posixpath.normpath(name), path) or beside, place

    def reached_from(self, *paths: str) -> list[str]:
        """These files, and the project's own headers that they include, without msopgen's support headers."""
        found = dict.fromkeys(paths)
        queue = list(paths)
        for path in queue:
            for header, _ in self.includes(path):
                if header in self.texts and header not in found and "/msopgen/" not in header:
                    found[header] = None
                    queue.append(header)
        return queue

    def _elsewhere(self, name: str, source: str) -> str | None:
        """On the build's include path, or else in a subfolder of the same part of the project."""
        found = [path for path in self._by_name.get(posixpath.basename(name), ()) if path.endswith(f"/{name}")]
        searched = {f"{folder}/{name}" for folder in self.build.include_folders(source)} if found else set()
        nearby = (path for path in found if path.partition("/")[0] == source.partition("/")[0])
        return next((path for path in found if path in searched), None) or next(nearby, None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.texts:
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths

    def _read(self, path: str) -> str:
        data = self.tree.full(path).read_bytes()
        if path in self._bases and data == Style().encode(self._bases[path]):
            return self._bases[path]
        text, style = decode(data)
        if style.encoding.startswith(("utf_16", "utf_32")) and (path.endswith((*CPP, ".ini")) or is_build_file(path)):
            message = f"the build cannot read a file saved as {style.encoding[:6].upper().replace('_', '-')}"
            self._report.error(CheckCode.BAD_ENCODING, message, self.place(path), SAVE_AS_UTF8)
        elif not path.endswith((".yaml", ".yml")):  # their reader warns
            # Only comments and strings can be misread, and no rule looks at those.
            style.warn_if_guessed(self.place(path), guessed := Report())
            self._report.extend(replace(item, severity=Severity.NOTE) for item in guessed.diagnostics)
        return text

    def _walk(self) -> Iterator[str]:
        paths = (*_ROOT_FILES, *(path for top in (DEFINITIONS, *_FOLDERS) for path in self.tree.walk(top)))
        return (path for path in paths if is_project_file(path) and self.tree.full(path).is_file())

    def _find_markers(self, path: str) -> None:
        """One finding for each conflict, even if only its last marker is left."""
        text, inside = self.texts[path], False
        for match in MARKER.finditer(text):
            if not inside or match[1][0] == "<":
                place = self.place(path, text.count("\n", 0, match.start()) + 1)
                remedy = "keep the lines that you want, and delete the marker lines"
                self._report.error(CheckCode.CONFLICT_MARKER, "this merge conflict is not resolved", place, remedy)
                self.unreadable.add(path)
            inside = match[1][0] != ">"
