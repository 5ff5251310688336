"""Python's end of `native/common/message.h`, which has the format.

A message is a dataclass whose fields are ints, bools, floats, enums, text, bytes, blobs, messages, or lists of those.
"""

from __future__ import annotations

import mmap
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from msopgen.host.calls.request import Array
from msopgen.host.errors import HostCode, host_error

Blob = Array  # bytes that are not copied on either side; one that is received is flat and read-only
Message = TypeVar("Message")
NO_BYTES = np.empty(0, np.uint8)
_WORD = 8
_fields: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


class Exchange:
    """One run of a program: what is sent to it, and what it answers."""

    def __init__(self, folder: Path, file: BinaryIO) -> None:
        self._folder = folder
        self._file = file
        self._places: dict[int, tuple[int, Array]] = {}  # by identity, which lasts while the array is held

    def send(self, message: object) -> None:
        self._write(type(message), message)

    def command(self, program: Path) -> list[str]:
        self._file.flush()
        return [str(program), str(self._folder / "request"), str(self._folder / "reply")]

    def receive(self, kind: type[Message]) -> Message | None:
        """None if the program ended without a reply."""
        return next(iter(self.receive_all(kind)), None)

    def receive_all(self, kind: type[Message]) -> list[Message]:
        return read_messages(self._folder / "reply", kind)

    def refresh(self, array: Array) -> None:
        """Gives an array that was sent the contents that the program left in it."""
        with (self._folder / "request").open("rb", buffering=0) as file:
            file.seek(self._places[id(array)][0] + _WORD)
            view = _bytes_of(array)
            while view and (count := file.readinto(view)):
                view = view[count:]

    def _write(self, kind: Any, value: Any) -> None:
        if kind == Blob:
            is_new = id(value) not in self._places
            self._write(int, self._places.setdefault(id(value), (self._file.tell() + _WORD, value))[0])
            if is_new:
                self._write(bytes, _bytes_of(value))
        elif kind is str:
            self._write(bytes, value.encode("utf-8", "surrogateescape"))
        elif kind is bytes:
            self._write(int, len(value))
            self._file.writelines((value, bytes(-len(value) % _WORD)))
        elif get_origin(kind) is list:
            self._write(int, len(value))
            for item in value:
                self._write(get_args(kind)[0], item)
        elif is_dataclass(kind):
            for name, field in _fields(kind).items():
                self._write(field, getattr(value, name))
        else:
            self._file.write(struct.pack("<d", value) if kind is float else struct.pack("<Q", int(value) % 2**64))


def read_messages(path: Path, kind: type[Message]) -> list[Message]:
    """Those that are complete."""
    if not path.exists() or not path.stat().st_size:
        return []
    messages = []
    with path.open("rb") as file, suppress(EOFError):
        reader = _Reader(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
        while reader.rest:
            messages.append(reader.read(kind))
    return messages


class _Reader:
    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def read(self, kind: Any) -> Any:
        if kind == Blob:
            self.read(int)
            return np.frombuffer(self._take(self.read(int)), np.uint8)
        if kind in (str, bytes):
            data = bytes(self._take(self.read(int)))
            return data if kind is bytes else data.decode("utf-8", "replace")
        if get_origin(kind) is list:
            return [self.read(get_args(kind)[0]) for _ in range(self.read(int))]
        if isinstance(kind, type) and is_dataclass(kind):
            return kind(*map(self.read, _fields(kind).values()))
        return kind(*struct.unpack("<d" if kind is float else "<q", self._take(_WORD)))

    def _take(self, size: int) -> memoryview:
        if size > len(self.rest):
            raise EOFError
        taken, self.rest = self.rest[:size], self.rest[size + -size % _WORD :]
        return taken


def _bytes_of(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


@contextmanager
def exchange() -> Iterator[Exchange]:
    try:
        with tempfile.TemporaryDirectory(prefix="msopgen-") as folder, Path(folder, "request").open("wb") as file:
            yield Exchange(Path(folder), file)
    except OSError as error:
        remedy = "set TMPDIR to a folder with room for the tensors"
        raise host_error(HostCode.CACHE_UNUSABLE, f"a call cannot be written down: {error}", remedy) from None
