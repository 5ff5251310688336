"""Python's end of `runtime/message.h`."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from msopgen.host.calls.request import Array
from msopgen.host.errors import HostCode, host_error


class Exchange:
    """One request, and the reply to it."""

    def __init__(self, folder: Path, file: BinaryIO) -> None:
        self._folder = folder
        self._file = file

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
