"""Where a repository keeps its operators, and the code that they share."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msopgen.host.repository.build import LISTS, text_of

PARTS = frozenset({"op_host", "op_kernel", "op_kernel_aicpu"})
_PROJECT = re.compile(r"^\s*project\s*\(", re.IGNORECASE | re.MULTILINE)
_LIBRARY = re.compile(r"^\s*add_library\s*\(", re.IGNORECASE | re.MULTILINE)
# Other people's code, tests' stubs and what a build has made.
_FOREIGN = re.compile(r"\..*|third_?party|3rdparty|tests?|stub|scripts|docs|build(_out)?|node_modules|__pycache__")
_SHARED = frozenset({"common", "inc", "include", "utils"})


def walk(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`, through the project's own code and in a fixed order."""
    for folder, names, files in os.walk(top):
        names[:] = [] if "pyvenv.cfg" in files else sorted(name for name in names if not _FOREIGN.fullmatch(name))
        yield Path(folder), names, sorted(files)


class Repository:
    """Around one operator's folder. A project that builds by itself is its own."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.top = _top(root)

    @cached_property
    def way_down(self) -> list[Path]:
        """The folders from the top to the operator."""
        return [folder for folder in (*reversed(self.root.parents), self.root) if folder.is_relative_to(self.top)]

    def operators(self, name: str) -> list[Path]:
        """The operators' folders of this name, the nearest first. `name` may be the end of a path."""
        found = self._survey[0].get(Path(name).name, [])
        found = [folder for folder in found if folder.as_posix().endswith(f"/{name}")] or found
        return sorted(found, key=self._nearness, reverse=True)

    def shared(self, name: str) -> Path | None:
        """A file whose path ends so, in a folder such as `common`, or in that of a library of the build."""
        found = [path for path in self._survey[1].get(Path(name).name, []) if path.as_posix().endswith(f"/{name}")]
        return max(found, key=self._nearness, default=None)

    def shared_files(self) -> list[Path]:
        return [path for paths in self._survey[1].values() for path in paths]

    def _nearness(self, path: Path) -> tuple[int, int]:
        return len(Path(os.path.commonpath([path, self.root])).parts), -len(path.parts)

    @cached_property
    def _survey(self) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
        operators: dict[str, list[Path]] = {}
        others: dict[Path, list[str]] = {}
        top = self._checkout or self.top

        def is_named(folder: Path) -> bool:
            return not _SHARED.isdisjoint(folder.parts[len(top.parts) :])

        for folder, names, files in walk(top) if top != self.root else ():
            if not PARTS.isdisjoint(names) and folder != top:
                operators.setdefault(folder.name, []).append(folder)
                names[:] = names if is_named(folder) else []
            others[folder] = files
        above = {parent for folders in operators.values() for folder in folders for parent in (folder, *folder.parents)}
        built = (folder for folder, files in others.items() if LISTS in files and folder not in above)
        libraries = {folder for folder in built if _LIBRARY.search(text_of(folder / LISTS))}
        shared: dict[str, list[Path]] = {}
        for folder, files in others.items():
            for name in files if is_named(folder) or not libraries.isdisjoint((folder, *folder.parents)) else ():
                shared.setdefault(name, []).append(folder / name)
        return operators, shared

    @property
    def _checkout(self) -> Path | None:
        """Where no CMake project holds the operator, as when a script builds it, its git repository shares code."""
        if _is_top(self.top) or (self.root / ".git").exists():
            return None
        return next((folder for folder in self.root.parents if (folder / ".git").exists()), None)


def _is_top(folder: Path) -> bool:
    return bool(_PROJECT.search(text_of(folder / LISTS))) or (folder / "msopgen.yaml").is_file()


def _top(root: Path) -> Path:
    for folder in (root, *root.parents):
        if _is_top(folder):
            return folder
        if (folder / ".git").exists():
            break
    return root
