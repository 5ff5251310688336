"""Write all of a plan or none of it.

The write is staged in `.msopgen/staging`: `new/` and `old/` mirror the project, and `journal.json` lists the files to
delete. Renaming the folder to `pending` commits it. Rolling forward then moves `new/` into the project, so what
remains there is exactly what is left to do, and any later command can finish. It must not plan again instead: merging
a merged file against its stale base can silently give another text.
"""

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
from itertools import chain
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Report, failure
from msopgen.model.settings import FORMAT
from msopgen.syntax.text import decode
from msopgen.workspace.changes import Change
from msopgen.workspace.codes import WorkspaceCode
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
    folders = {_existing(tree, folder) for folder in {STATE, *map(_parent, targets)}} if targets else set()
    files = [tree.full(path) for path, change in targets.items() if change.before is not None]
    for full in sorted(folders) + files:
        # A rename would replace a read-only file, and root may write anywhere, so look at the mode as well.
        if not (full.stat().st_mode & 0o222 and os.access(full, os.W_OK)):
            remedy = "make it writable and run the command again; nothing was changed"
            report.error(WorkspaceCode.READ_ONLY, "this has to change, but is read-only", tree.place(str(full)), remedy)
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
            tree.full(STAGING).rename(tree.full(PENDING))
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
    _inspect_pending(tree)
    with _undisturbed():
        intent = _finish(tree, report)
        _tidy(tree)
    report.note(WorkspaceCode.INTERRUPTED, "finished the write of an interrupted command", tree.place(""))
    return intent


def _existing(tree: Tree, folder: str) -> Path:
    """The folder, or the nearest one above it that is there."""
    while folder and not tree.exists(folder):
        folder = _parent(folder)
    return tree.full(folder) if tree.exists(folder) else next(filter(Path.exists, tree.root.parents))


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _stage(tree: Tree, targets: dict[str, Change], intent: str) -> None:
    staging = tree.full(STAGING)
    old = {f"old/{path}": change.before for path, change in targets.items() if change.before is not None}
    new = {f"new/{path}": change for path, change in targets.items() if change.after is not None}
    for folder in sorted({"new", *map(_parent, (*old, *new))}):
        (staging / folder).mkdir(parents=True, exist_ok=True)
    for name, data in old.items():
        _write(staging / name, data)
    for name, change in new.items():
        like = None if change.before is None else tree.full(change.path)
        _write(staging / name, change.after or b"", like, executable=change.executable)
    deleted = [path for path, change in targets.items() if change.after is None]
    _write(staging / "journal.json", json.dumps({"format": FORMAT, "intent": intent, "delete": deleted}).encode())


def _write(path: Path, data: bytes, like: Path | None = None, *, executable: bool = False) -> None:
    """Create a file. One that will replace the file `like` gets its mode and owner, and is flushed to the disk."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if executable else 0o666)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        if like:
            status = like.stat()
            with suppress(PermissionError):
                os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
                os.fchown(descriptor, status.st_uid, status.st_gid)
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _tidy(tree: Tree) -> None:
    """Remove what a write leaves behind, committed or not. Whatever resists is tried again next time."""
    shutil.rmtree(tree.full(STAGING), ignore_errors=True)
    with suppress(OSError):
        tree.full(STAGING).unlink()
    with suppress(OSError):
        tree.full(STATE).rmdir()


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
        for folder in sorted({parent for path in deleted for parent in Path(path).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (tree.root / folder).rmdir()
        tree.full(PENDING).rename(tree.full(STAGING))
    return intent


def _inspect_pending(tree: Tree) -> None:
    """The folder may have come with a checkout or an archive, so nothing in it is trusted."""
    pending = tree.full(PENDING)
    for path in chain([pending], pending.rglob("*")):
        if path.is_symlink() or not is_safe(path.relative_to(tree.root).as_posix()):
            raise _bad_journal(tree)


def _read_journal(tree: Tree) -> tuple[str, list[str]]:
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
        tree.full(path).unlink()
    else:
        report.warning(WorkspaceCode.EDITED_MEANWHILE, "kept: it changed before it could be deleted", tree.place(path))


def _move_folder(tree: Tree, folder: str, report: Report) -> None:
    """A folder that the project lacks is moved whole, so a new project takes a dozen renames whatever its size."""
    for name in tree.names(f"{PENDING}/new/{folder}"):
        path = folder + name
        staged, destination = tree.full(f"{PENDING}/new/{path}"), tree.full(path)
        if destination.is_symlink():
            raise tree.outside(path)
        if not staged.is_dir():
            _move_file(tree, path, report)
        elif destination.exists() or not _renamed(staged, destination):
            destination.mkdir(exist_ok=True)
            _move_folder(tree, f"{path}/", report)


def _move_file(tree: Tree, path: str, report: Report) -> None:
    staged = tree.full(f"{PENDING}/new/{path}")
    old, current = tree.read(f"{PENDING}/old/{path}"), tree.read(path)
    if current == old:
        _replace(staged, tree.full(path))
        return
    new = tree.read(f"{PENDING}/new/{path}") or b""
    if current != new:
        outcome = "left as you have it"
        if old is not None and current is not None:
            outcome = _merge_late_edit(tree, path, old, current, new)
        message = f"changed during an unfinished write: {outcome}"
        report.warning(WorkspaceCode.EDITED_MEANWHILE, message, tree.place(path))
    staged.unlink()


def _merge_late_edit(tree: Tree, path: str, old: bytes, current: bytes, new: bytes) -> str:
    from msopgen.workspace.merge import merge

    def receipt(data: bytes) -> Path:
        """Made before the file is replaced, so that a second interruption does not cause a second merge."""
        return tree.full(f"{PENDING}/merged-{zlib.crc32(os.fsencode(path) + data):08x}")

    if receipt(current).exists():
        return "merged"
    mine, style = decode(current)
    merged = merge(decode(old)[0], mine, decode(new)[0])
    data, scratch = style.encode(merged.text, tree.place(path)), tree.full(f"{PENDING}/merged")
    scratch.unlink(missing_ok=True)
    _write(scratch, data, tree.full(path))
    receipt(data).touch()
    _replace(scratch, tree.full(path))
    return "merged, with conflict markers to resolve" if merged.conflicts else "merged"


def _renamed(source: Path, destination: Path) -> bool:
    """False if part of the project is another mount."""
    try:
        source.rename(destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        return False
    return True


def _replace(source: Path, destination: Path) -> None:
    if not _renamed(source, destination):
        beside = destination.with_name(f"{destination.name}.msopgen-new")
        beside.unlink(missing_ok=True)
        _write(beside, source.read_bytes(), source)
        beside.rename(destination)
        source.unlink()
