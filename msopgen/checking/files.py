"""A project's source and build files as they are on the disk, whoever wrote them."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from msopgen.checking.codes import CheckCode
from msopgen.diagnostics import MsopgenError, Place, Report
from msopgen.project.reading import DEFINITIONS, SETTINGS_FILE
from msopgen.syntax.cpp_file import CppFile
from msopgen.syntax.text import Source, decode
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
    "bindings",
    "cmake",
    "scripts",
    "tests",
)
_ENDINGS = (*CPP, ".ini", ".py", ".sh", ".cmake", ".proto", ".md", ".toml", "/CMakeLists.txt")
_BUILD_FILE = re.compile(
    r"(?!bindings/|tests/)((.*/)?CMakeLists\.txt|.*\.cmake|scripts/.*)|build\.sh|CMakePresets\.json"
)
_MARKER = re.compile(r"^(<{7}|\|{7}|>{7})(?: |$)", re.MULTILINE)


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

    def __init__(self, tree: Tree, report: Report) -> None:
        self.tree = tree
        self.unreadable: set[str] = set()
        self._report = report
        self.texts = {path: decode(tree.full(path).read_bytes())[0] for path in sorted(self._walk())}
        self._cpp: dict[str, CppFile] = {}
        for path in self.texts:
            self._find_markers(path)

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

    def includes(self, path: str) -> Iterator[tuple[str, Place]]:
        """Where each `#include "…"` leads if it means a file beside this one. That file need not exist."""
        for name, place in self.cpp(path).includes:
            yield posixpath.normpath(posixpath.join(posixpath.dirname(path), name)), place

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

    def _walk(self) -> Iterator[str]:
        root = self.tree.root
        yield from (name for name in _ROOT_FILES if (root / name).is_file())
        for top in (DEFINITIONS, *_FOLDERS):
            for folder, folders, names in os.walk(root / top):
                if "CMakeCache.txt" in names or "pyvenv.cfg" in names:
                    folders.clear()
                    continue
                folders[:] = [name for name in folders if name[0] != "." and name != "third_party"]
                inside = os.path.relpath(folder, root)
                paths = (f"{inside}/{name}" for name in names if name[0] != ".")
                yield from (path for path in paths if is_project_file(path) and (root / path).is_file())

    def _find_markers(self, path: str) -> None:
        """One finding for each conflict, even if only its last marker is left. A lone `=======` may be a heading's."""
        text, inside = self.texts[path], False
        for match in _MARKER.finditer(text):
            if not inside or match[1][0] == "<":
                place = self.place(path, text.count("\n", 0, match.start()) + 1)
                remedy = "keep the lines that you want, and delete the marker lines"
                self._report.error(CheckCode.CONFLICT_MARKER, "this merge conflict is not resolved", place, remedy)
                self.unreadable.add(path)
            inside = match[1][0] != ">"
