"""A project's folder: reading from it, and telling where a write would really land."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Place, failure
from msopgen.syntax.text import decode
from msopgen.workspace.codes import WorkspaceCode

STATE = ".msopgen"

_UNSAFE = re.compile(r"(?:^|/)(?:\.{0,2}|\.git)(?:/|\Z)|[\x00-\x1f\\]", re.IGNORECASE)


def is_safe(path: str) -> bool:
    """Whether a path is relative, stays below its folder, and keeps out of git's own files."""
    return not _UNSAFE.search(path)


class Tree:
    """Paths are relative to the root, with `/`."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        try:
            self.root = Path(os.path.realpath(root))
        except (OSError, ValueError) as error:  # the current folder is gone, or the name has a NUL
            message = f"this cannot be a folder: {getattr(error, 'strerror', error)}"
            raise failure(WorkspaceCode.FILE_SYSTEM, message, Place(os.fspath(root)), "name another") from None
        self._prefix = f"{self.root}/".replace("//", "/")
        self._real_folders = {"": self._prefix[:-1]}

    def full(self, path: str) -> Path:
        return self.root / path

    def shown(self, path: str = "") -> Path:
        """The path for a message: relative to the current folder if it lies below it."""
        try:
            return (self.root / path).relative_to(Path.cwd())
        except (ValueError, OSError):
            return self.root / path

    def place(self, path: str, line: int | None = None) -> Place:
        return Place(str(self.shown(path)), line)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._prefix + path)

    def names(self, folder: str) -> list[str]:
        """What a folder holds, sorted; nothing if it is absent."""
        try:
            return sorted(os.listdir(self.full(folder)))  # noqa: PTH208 - an append lists every operator
        except (FileNotFoundError, NotADirectoryError):
            return []

    def read(self, path: str) -> bytes | None:
        try:
            mode = os.stat(self._prefix + path).st_mode  # noqa: PTH116 - most of a new project is only found absent
        except FileNotFoundError:
            return None
        except NotADirectoryError:
            blocker = next(str(parent) for parent in Path(path).parents if self.exists(str(parent)))
            raise self._in_the_way(blocker, "this has to be a folder") from None
        if not stat.S_ISREG(mode):
            raise self._in_the_way(path, "this has to be a plain file")
        return self.full(path).read_bytes()

    def text(self, path: str) -> str:
        """Empty if there is no such plain file."""
        return decode(self.full(path).read_bytes())[0] if self.full(path).is_file() else ""

    def walk(self, top: str) -> Iterator[str]:
        """The files below a folder, without hidden ones, third-party code, build trees and virtual environments."""
        for folder, folders, names in os.walk(self.full(top)):
            if "CMakeCache.txt" in names or "pyvenv.cfg" in names:
                folders.clear()
                continue
            folders[:] = sorted(name for name in folders if name[0] != "." and name != "third_party")
            inside = folder.removeprefix(self._prefix)
            yield from (f"{inside}/{name}" for name in sorted(names) if name[0] != ".")

    def resolve(self, path: str) -> str | None:
        """The path with its symbolic links followed, or None if that is no safe place in the project."""
        inside = self._real(path).removeprefix(self._prefix) if is_safe(path) else ""
        return inside if is_safe(inside) else None

    def _real(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:
            self._real_folders[folder] = self._real(folder)
        real = f"{self._real_folders[folder]}/{name}"
        return os.path.realpath(real) if os.path.lexists(real) else real

    def outside(self, path: str) -> MsopgenError:
        remedy = "msopgen writes only inside the project; replace the symbolic link with what it points to"
        return failure(WorkspaceCode.OUTSIDE_PROJECT, "this path leads out of the project", self.place(path), remedy)

    def _in_the_way(self, path: str, message: str) -> MsopgenError:
        return failure(WorkspaceCode.IN_THE_WAY, message, self.place(path), "move it out of the way")


@contextmanager
def os_errors(
    tree: Tree, remedy: str = "nothing was changed; remove the cause and run the command again"
) -> Iterator[None]:
    """Turn a refusal by the operating system into a diagnostic."""
    try:
        yield
    except BrokenPipeError:
        raise  # from showing progress, and no fault of the project
    except MemoryError:
        raise failure(WorkspaceCode.OUT_OF_MEMORY, "the memory ran out", tree.place(""), remedy) from None
    except OSError as error:
        name = error.filename2 or error.filename
        place = tree.place(name if isinstance(name, str) else "")
        raise failure(WorkspaceCode.FILE_SYSTEM, error.strerror or str(error), place, remedy) from error
