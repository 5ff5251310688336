"""Python's end of `native/common/message.h`."""

from __future__ import annotations

import json
import struct
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from msopgen.host.calls.request import Array
from msopgen.host.errors import HostCode, host_error

Blob = Array  # in a message: bytes that the program works on in place
Message = TypeVar("Message")


class Exchange:
    """One request, and the reply to it."""

    def __init__(self, folder: Path, file: BinaryIO) -> None:
        self._folder = folder
        self._file = file
        self._places: dict[int, tuple[int, Array]] = {}  # by identity, which lasts while the array is held

    def send(self, message: object) -> None:
        """A dataclass of a `messages.py`."""
        self._write(type(message), message)

    def receive(self, kind: type[Message]) -> Message | None:
        """None if the program ended without a reply."""
        reply = self.reply()
        return None if reply is None else _decoded(kind, reply)

    def refresh(self, array: Array) -> None:
        """Gives an array that was sent the contents that the program left in it."""
        self.read_back(self._places[id(array)][0] + 8, array)

    def _write(self, kind: Any, value: Any) -> None:
        if kind == Blob:
            is_new = id(value) not in self._places
            self.add(self._places.setdefault(id(value), (self._file.tell() + 8, value))[0])
            if is_new:
                self.add_array(value)
        elif is_dataclass(kind):
            for name, field in _fields(kind).items():
                self._write(field, getattr(value, name))
        elif get_origin(kind) is list:
            self.add(len(value))
            for item in value:
                self._write(get_args(kind)[0], item)
        elif kind is float:
            self._file.write(struct.pack("<d", value))
        else:
            self.add(value if kind in (str, bytes) else int(value))

    def add(self, *parts: int | str | bytes) -> None:
        for part in parts:
            if isinstance(part, int):
                self._file.write((part % 2**64).to_bytes(8, "little"))
            else:
                data = part.encode("utf-8", "surrogateescape") if isinstance(part, str) else part
                self.add_array(np.frombuffer(data, np.uint8))

    def add_ints(self, numbers: Iterable[int]) -> None:
        self.add_array(np.array(list(numbers), np.int64))

    def add_array(self, array: Array) -> int:
        """Returns the offset for `read_back`."""
        self.add(array.nbytes)
        offset = self._file.tell()
        self._file.write(_bytes_of(array))
        self._file.write(bytes(-array.nbytes % 8))
        return offset

    def read_back(self, offset: int, array: Array) -> None:
        with (self._folder / "request").open("rb", buffering=0) as file:
            file.seek(offset)
            view = _bytes_of(array)
            while view and (count := file.readinto(view)):
                view = view[count:]

    def command(self, program: Path) -> list[str]:
        self._file.flush()
        return [str(program), str(self._folder / "request"), str(self._folder / "reply")]

    def reply(self) -> dict[str, Any] | None:
        """None if the program ended without one."""
        try:
            reply: dict[str, Any] = json.loads((self._folder / "reply").read_text("utf-8", "replace"))
        except (FileNotFoundError, ValueError):
            return None
        return reply


_fields: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def _decoded(kind: Any, value: Any) -> Any:
    if get_origin(kind) is list:
        return [_decoded(get_args(kind)[0], item) for item in value]
    if isinstance(value, dict):
        return kind(**{name: _decoded(field, value[name]) for name, field in _fields(kind).items()})
    return kind(value)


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
