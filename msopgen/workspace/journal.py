"""Write all of a plan or none of it.

The write is staged in `.msopgen/staging`: `new/` and `old/` mirror the project, and `journal.json` lists the files to
delete. Renaming the folder to `pending` commits it. Rolling forward then moves `new/` into the project, so what
remains there is exactly what is left to do, and any later command can finish. It must not plan again instead: merging
a merged file against its stale base can silently give another text.
"""

# ruff: noqa: PTH - `pathlib` would double the time that ten thousand files take
from __future__ import annotations

import errno
import json
import os
import shutil
import signal
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Report, failure
from msopgen.model.settings import FORMAT
from msopgen.workspace.changes import Change
from msopgen.workspace.codes import WorkspaceCode
from msopgen.workspace.merge import merge
from msopgen.workspace.text import decode
from msopgen.workspace.tree import STATE, Tree, is_safe, os_errors

STAGING = f"{STATE}/staging"
PENDING = f"{STATE}/pending"

_UNFINISHED = "the write is unfinished, and nothing is lost; remove the cause and run the command again"


def verify(tree: Tree, changes: Iterable[Change]) -> dict[str, Change]:
    """The changes by the path that each really writes to. Raises for all that cannot be made."""
    report = Report()
    targets: dict[str, Change] = {}
    for change in changes:
        path = tree.resolve(change.path)
        if path is None:
            raise tree.outside(change.path)
        if targets.setdefault(path, change) is not change:
            message = f"a symbolic link makes this the same file as `{targets[path].path}`"
            report.error(WorkspaceCode.IN_THE_WAY, message, tree.place(change.path), "replace the link with a copy")
    folders = {_existing(tree, folder) for folder in {STATE, *map(os.path.dirname, targets)}} if targets else set()
    for path in sorted(folders) + [path for path, change in targets.items() if change.before is not None]:
        # A rename would replace a read-only file, and root may write anywhere, so look at the mode as well.
        if not (os.stat(tree.full(path)).st_mode & 0o222 and os.access(tree.full(path), os.W_OK)):
            remedy = "make it writable and run the command again; nothing was changed"
            report.error(WorkspaceCode.READ_ONLY, "this has to change, but is read-only", tree.place(path), remedy)
    report.raise_if_failed()
    return targets


def commit(tree: Tree, changes: Iterable[Change], intent: str, report: Report) -> None:
    """`intent` names the request, so that its repetition can tell that recovery has just fulfilled it."""
    targets = verify(tree, changes)
    if not targets:
        return
    try:
        _stage(tree, targets, intent)
        with _undisturbed():
            os.rename(tree.full(STAGING), tree.full(PENDING))
            _finish(tree, report)
    finally:
        _tidy(tree)


def recover(tree: Tree, report: Report) -> str | None:
    """Finish an interrupted write, and return its intent."""
    if tree.resolve(STATE) != STATE:
        raise tree.outside(STATE)
    _tidy(tree)
    if not tree.exists(PENDING):
        return None
    with _undisturbed():
        intent = _finish(tree, report)
        _tidy(tree)
    report.note(WorkspaceCode.INTERRUPTED, "finished the write of an interrupted command", tree.place(""))
    return intent


def _existing(tree: Tree, folder: str) -> str:
    while folder and not tree.exists(folder):
        folder = os.path.dirname(folder)
    return folder


def _stage(tree: Tree, targets: dict[str, Change], intent: str) -> None:
    staging = tree.full(STAGING)
    folders = {
        f"{staging}/new",
        *(os.path.dirname(f"{staging}/new/{p}") for p, c in targets.items() if c.after is not None),
    }
    folders |= {
        os.path.dirname(f"{staging}/old/{path}") for path, change in targets.items() if change.before is not None
    }
    for folder in sorted(folders):
        os.makedirs(folder, exist_ok=True)
    for path, change in targets.items():
        if change.before is not None:
            _write(f"{staging}/old/{path}", change.before)
        if change.after is not None:
            like = None if change.before is None else tree.full(path)
            _write(f"{staging}/new/{path}", change.after, like, executable=change.executable)
    deleted = [path for path, change in targets.items() if change.after is None]
    _write(f"{staging}/journal.json", json.dumps({"format": FORMAT, "intent": intent, "delete": deleted}).encode())


def _write(path: str, data: bytes, like: str | None = None, *, executable: bool = False) -> None:
    """Create a file. One that will replace the file `like` gets its mode and owner, and is flushed to the disk."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if executable else 0o666)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        if like:
            status = os.stat(like)
            with suppress(PermissionError):
                os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
                os.fchown(descriptor, status.st_uid, status.st_gid)
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _tidy(tree: Tree) -> None:
    if os.path.isdir(staging := tree.full(STAGING)) and not os.path.islink(staging):
        shutil.rmtree(staging, ignore_errors=True)
    with suppress(OSError):
        os.unlink(staging)
    with suppress(OSError):
        os.rmdir(tree.full(STATE))


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Hold Ctrl-C and polite kills back for the moment between the commit and the last rename."""
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _finish(tree: Tree, report: Report) -> str:
    with os_errors(tree, _UNFINISHED):
        intent, deleted = _read_journal(tree)
        for path in deleted:
            _delete(tree, path, report)
        _move_folder(tree, "", report)
        for folder in sorted({str(parent) for path in deleted for parent in Path(path).parents[:-1]}, reverse=True):
            with suppress(OSError):
                os.rmdir(tree.full(folder))
        os.rename(tree.full(PENDING), tree.full(STAGING))
    return intent


def _read_journal(tree: Tree) -> tuple[str, list[str]]:
    """The folder may have come with a checkout, so nothing in it is trusted."""
    if any(tree.resolve(path) != path for path in (PENDING, f"{PENDING}/new")):
        raise _bad_journal(tree)
    try:
        journal = json.loads(tree.read(f"{PENDING}/journal.json") or b"")
    except (ValueError, RecursionError):
        raise _bad_journal(tree) from None
    match journal:
        case {"format": int(number)} if number > FORMAT:
            message = "a newer msopgen was interrupted while it wrote here"
            raise failure(WorkspaceCode.NEWER_STATE, message, tree.place(PENDING), "upgrade msopgen")
        case {"intent": str(intent), "delete": list(paths)}:
            if all(isinstance(path, str) and path.isprintable() and tree.resolve(path) == path for path in paths):
                return intent, paths
    raise _bad_journal(tree)


def _bad_journal(tree: Tree) -> MsopgenError:
    remedy = "delete this folder, run `msopgen update --dry-run` and review what it shows"
    return failure(WorkspaceCode.BAD_JOURNAL, "this unfinished write is damaged", tree.place(PENDING), remedy)


def _delete(tree: Tree, path: str, report: Report) -> None:
    current = tree.read(path)
    if current is None:
        return
    if current == tree.read(f"{PENDING}/old/{path}"):
        os.unlink(tree.full(path))
    else:
        report.warning(WorkspaceCode.EDITED_MEANWHILE, "kept: it changed before it could be deleted", tree.place(path))


def _move_folder(tree: Tree, folder: str, report: Report) -> None:
    for name in tree.names(f"{PENDING}/new/{folder}"):
        path = folder + name
        staged = tree.full(f"{PENDING}/new/{path}")
        if os.path.islink(staged) or not is_safe(path):
            raise _bad_journal(tree)
        if os.path.islink(tree.full(path)):
            raise tree.outside(path)
        if not os.path.isdir(staged):
            _move_file(tree, path, report)
        elif tree.exists(path) or not _renamed(staged, tree.full(path)):
            os.makedirs(tree.full(path), exist_ok=True)
            _move_folder(tree, f"{path}/", report)


def _move_file(tree: Tree, path: str, report: Report) -> None:
    staged = f"{PENDING}/new/{path}"
    old, current = tree.read(f"{PENDING}/old/{path}"), tree.read(path)
    if current == old:
        _replace(tree.full(staged), tree.full(path))
        return
    new = tree.read(staged) or b""
    if current != new:
        outcome = "left as you have it"
        if old is not None and current is not None:
            outcome = _merge_late_edit(tree, path, old, current, new)
        report.warning(
            WorkspaceCode.EDITED_MEANWHILE, f"changed during an unfinished write: {outcome}", tree.place(path)
        )
    os.unlink(tree.full(staged))


def _merge_late_edit(tree: Tree, path: str, old: bytes, current: bytes, new: bytes) -> str:
    def receipt(data: bytes) -> str:
        """Made before the file is replaced, so that a second interruption does not cause a second merge."""
        return tree.full(f"{PENDING}/merged-{zlib.crc32(os.fsencode(path) + data):08x}")

    if os.path.lexists(receipt(current)):
        return "merged"
    mine, style = decode(current)
    merged = merge(decode(old)[0], mine, decode(new)[0])
    data, scratch = style.encode(merged.text), tree.full(f"{PENDING}/merged")
    with suppress(FileNotFoundError):
        os.unlink(scratch)
    _write(scratch, data, tree.full(path))
    with suppress(FileExistsError):
        _write(receipt(data), b"")
    _replace(scratch, tree.full(path))
    return "merged, with conflict markers to resolve" if merged.conflicts else "merged"


def _renamed(source: str, destination: str) -> bool:
    """False if part of the project is another mount."""
    try:
        os.rename(source, destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        return False
    return True


def _replace(source: str, destination: str) -> None:
    if not _renamed(source, destination):
        beside = f"{destination}.msopgen-new"
        with suppress(FileNotFoundError):
            os.unlink(beside)
        _write(beside, Path(source).read_bytes(), source)
        os.rename(beside, destination)
        os.unlink(source)
