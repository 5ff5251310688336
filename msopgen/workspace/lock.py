"""One writer at a time, and any number of readers.

The lock is on the project's folder itself. `filelock` would need a file there, which commands that only read must not
create, and has no shared mode for them.
"""

from __future__ import annotations

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msopgen.diagnostics import MsopgenError, Report, failure
from msopgen.workspace.codes import WorkspaceCode
from msopgen.workspace.journal import PENDING, recover
from msopgen.workspace.tree import Tree, os_errors

# Some network and cluster file systems offer no locks. The commit's rename still fails rather than mix two writes.
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EBADF)


@contextmanager
def read_lock(tree: Tree) -> Iterator[None]:
    """Wait for a writer, and see a whole project. Writes nothing, so it cannot finish an interrupted write."""
    with os_errors(tree), _locked(tree, fcntl.LOCK_SH):
        if tree.exists(PENDING):
            message = "an interrupted command left its write unfinished"
            raise failure(WorkspaceCode.INTERRUPTED, message, tree.place(""), "`msopgen update` finishes it")
        yield


@contextmanager
def write_lock(tree: Tree, report: Report, *, dry_run: bool, create: bool = False) -> Iterator[str | None]:
    """Hold the lock for a writing command. Yields the intent of an interrupted write that had to be finished first."""
    if dry_run:
        with read_lock(tree):
            yield None
        return
    absent = [folder for folder in (tree.root, *tree.root.parents) if create and not os.path.lexists(folder)]
    recovery = Report()
    with os_errors(tree), _locked(tree, fcntl.LOCK_EX, create=create):
        try:
            intent = recover(tree, recovery)
            report.extend(recovery.diagnostics)
            yield intent
        except MsopgenError as error:
            # Recovery has changed files, which must be told even if the command then fails.
            error.diagnostics = tuple(dict.fromkeys([*recovery.diagnostics, *error.diagnostics, *report.errors]))
            raise
        finally:
            with suppress(OSError):
                for folder in absent:
                    folder.rmdir()


@contextmanager
def _locked(tree: Tree, kind: int, *, create: bool = False) -> Iterator[None]:
    while True:
        if create and not os.path.lexists(tree.root):
            tree.root.mkdir(parents=True, exist_ok=True)
        try:
            descriptor = os.open(tree.root, os.O_RDONLY | os.O_DIRECTORY)
        except FileNotFoundError:
            if create:
                continue
            yield  # the caller finds no project, and says so
            return
        try:
            _flock(descriptor, kind)
            # The previous holder removes a folder that it made and then failed to fill.
            if tree.root.exists() and os.path.samestat(os.fstat(descriptor), tree.root.stat()):
                yield
                return
        finally:
            os.close(descriptor)


def _flock(descriptor: int, kind: int) -> None:
    try:
        fcntl.flock(descriptor, kind)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
