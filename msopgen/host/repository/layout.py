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
        """A file whose path ends so, in a folder such as `common`. All operators go into one library with those."""
        found = [path for path in self._survey[1].get(Path(name).name, []) if path.as_posix().endswith(f"/{name}")]
        return max(found, key=self._nearness, default=None)

    def shared_files(self) -> list[Path]:
        return [path for paths in self._survey[1].values() for path in paths]

    def _nearness(self, path: Path) -> tuple[int, int]:
        return len(Path(os.path.commonpath([path, self.root])).parts), -len(path.parts)

    @cached_property
    def _survey(self) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
        operators: dict[str, list[Path]] = {}
        shared: dict[str, list[Path]] = {}
        for folder, names, files in walk(self.top) if self.top != self.root else ():
            is_shared = not _SHARED.isdisjoint(folder.parts[len(self.top.parts) :])
            if not PARTS.isdisjoint(names) and folder != self.top:
                operators.setdefault(folder.name, []).append(folder)
                names[:] = names if is_shared else []
            for name in files if is_shared else ():
                shared.setdefault(name, []).append(folder / name)
        return operators, shared


def _top(root: Path) -> Path:
    for folder in (root, *root.parents):
        if _PROJECT.search(text_of(folder / LISTS)) or (folder / "msopgen.yaml").is_file():
            return folder
        if (folder / ".git").exists():
            break
    return root
