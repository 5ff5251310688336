"""Write one file outside any project: whole, or not at all."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Place, failure
from msopgen.workspace.changes import Action
from msopgen.workspace.codes import WorkspaceCode


def write_file(path: Path, data: bytes, *, replace: bool, dry_run: bool) -> Action | None:
    """None if the file already holds these bytes. Raises MsopgenError."""
    place = Place(str(path))
    try:
        exists = path.exists()
        if exists and not path.is_file():
            raise failure(WorkspaceCode.IN_THE_WAY, "this is not a regular file", place, "choose another name")
        if exists and path.stat().st_size == len(data) and path.read_bytes() == data:
            return None
        if not replace and (exists or path.is_symlink()):
            raise _exists(place)
        if exists and not os.access(path, os.W_OK):
            raise failure(WorkspaceCode.READ_ONLY, "this file is read-only", place, "make it writable")
        if not dry_run:
            _put(Path(os.path.realpath(path)), data, replace=exists, place=place)
    except OSError as error:
        message = f"cannot write the file: {(error.strerror or str(error)).lower()}"
        raise failure(WorkspaceCode.FILE_SYSTEM, message, place, "check its folder; nothing was changed") from None
    return Action.UPDATED if exists else Action.CREATED


def _exists(place: Place) -> MsopgenError:
    help = "choose another name, or replace it with `--force`"
    return failure(WorkspaceCode.WOULD_OVERWRITE, "this file already exists", place, help)


def _put(path: Path, data: bytes, *, replace: bool, place: Place) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".msopgen-{os.urandom(6).hex()}.tmp")
    try:
        with staged.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if replace:
            shutil.copymode(path, staged)
            staged.replace(path)
            return
        try:
            os.link(staged, path)  # unlike a rename, it fails if someone has made the file meanwhile
        except FileExistsError:
            raise _exists(place) from None
        except OSError:  # a file system without hard links
            staged.rename(path)
    finally:
        with suppress(OSError):
            staged.unlink()
