"""The folder of built files. Any number of processes can share it, and anything in it may be lost or damaged."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msopgen.host.errors import HostCode, host_error
from msopgen.locations import cache_dir

MAX_AGE = 30 * 24 * 3600
MAX_BYTES = 2 * 2**30
_IN_USE = 3600  # seconds for which a process may still need what it was given
_ENTRY = re.compile(r"[0-9a-f]{32}|tmp-\w+")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Cache:
    """An entry is a folder, named by a digest of what it was made from. Its time of change says when it was used."""

    def __init__(self) -> None:
        self.folder = cache_dir() / "host"

    def entry(self, *key: object) -> Path:
        folder = self.folder / digest(*key)
        with suppress(OSError):
            os.utime(folder)
        return folder

    def read(self, path: Path) -> bytes | None:
        """What `publish` put there, if it is still whole."""
        try:
            data = path.read_bytes()
            return data if checksum(data).encode() == _seal(path).read_bytes() else None
        except OSError:
            return None

    def publish(self, made: Path, path: Path) -> None:
        """`made` is in a `scratch` folder."""
        _seal(made).write_text(checksum(made.read_bytes()), encoding="ascii")
        path.parent.mkdir(parents=True, exist_ok=True)
        made.replace(path)
        _seal(made).replace(_seal(path))

    def write(self, path: Path, data: bytes) -> None:
        if self.read(path) != data:
            with self.scratch() as scratch:
                (scratch / "file").write_bytes(data)
                self.publish(scratch / "file", path)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder beside the entries, so that a rename publishes what is made there."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix="tmp-", dir=self.folder) as folder:
                yield Path(folder)
        except OSError as error:
            message = f"cannot build in {self.folder}: {error}"
            remedy = "delete that folder, or set MSOPGEN_CACHE to one that you can write"
            raise host_error(HostCode.CACHE_UNUSABLE, message, remedy) from None

    @contextmanager
    def locked(self, entry: Path) -> Iterator[None]:
        """Saves a second process the same work. Safety comes from the renames, so the lock may be unavailable."""
        from filelock import FileLock

        with ExitStack() as stack:
            with suppress(OSError, NotImplementedError):
                stack.enter_context(FileLock(entry / "lock"))
            yield

    def prune(self) -> None:
        """Remove what is old, and then what was least recently used until the rest fits. It looks once an hour."""
        now, stamp = time.time(), self.folder / "pruned"
        with suppress(OSError):
            if stamp.exists() and 0 <= now - stamp.stat().st_mtime < _IN_USE:
                return
            stamp.touch()
            entries = [(now - path.stat().st_mtime, path) for path in self.folder.iterdir()]
            total = 0
            for age, path in sorted(entry for entry in entries if _ENTRY.fullmatch(entry[1].name)):
                total += sum(file.lstat().st_size for file in path.rglob("*"))
                if age > MAX_AGE or (total > MAX_BYTES and age > _IN_USE):
                    shutil.rmtree(path, ignore_errors=True)


def _seal(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")
