"""What passes between `program.py` and `runtime/runner.cc`.

A message is a sequence of 64-bit integers and blobs; a blob is its length and its bytes.
"""

from __future__ import annotations

import io
import sys
from math import prod
from typing import NamedTuple

import numpy as np

from msopgen.host.aicpu.client import CallError, int64s, rank_and_dims
from msopgen.host.aicpu.sources import KernelInfo
from msopgen.host.calls import strings
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.request import DTYPES, Array, Input, Request, code_of
from msopgen.model.dtypes import DType

# Not a power of two and not the machine's own number, so that uneven shares are tested everywhere.
_BLOCKS = 3
_ELEMENT_SIZES = int64s([(DTYPES[code].size or 0) if code in DTYPES else 0 for code in range(max(DTYPES) + 1)])


class Result(NamedTuple):
    port: int
    dtype: DType
    source: int  # the input that it overwrites, or -1
    shape: tuple[int, ...]
    data: bytes  # without the room that the kernel left unused

    def array(self) -> Array:
        if self.dtype is DType.STRING:
            return strings.unpacked(lambda size: self.data[:size], self.shape)
        return np.frombuffer(self.data, numpy_dtype(self.dtype)).reshape(self.shape).copy()


class Reply(NamedTuple):
    intact: bool  # the memory around each tensor
    error: CallError | None
    log: str
    inputs: list[bytes]  # as the kernel left them
    outputs: list[Result]


def input_bytes(item: Input) -> bytes:
    if item.array is None:
        return b""
    return strings.packed(item.array) if item.dtype is DType.STRING else item.array.tobytes()


def encode(request: Request, info: KernelInfo) -> bytes:
    parts: list[int | bytes] = [request.op_type.encode(), info.placeholders, info.parallel, _BLOCKS]
    parts += [_ELEMENT_SIZES, len(request.attrs), *(part for attr in request.attrs for part in attr)]
    parts.append(len(request.expected))
    for expected in request.expected:
        parts += [expected.port, code_of(expected.dtype), *rank_and_dims(expected.shape)]
    parts.append(len(request.inputs))
    for item in request.inputs:
        shape = None if item.array is None else item.array.shape
        parts += [item.port, code_of(item.dtype), *rank_and_dims(shape), input_bytes(item)]
    starts = [(port, number, start) for port, items in request.starts.items() for number, start in enumerate(items)]
    parts.append(len(starts))
    for port, number, start in starts:
        parts += [port, number, b"" if start is None else start.tobytes()]
    return b"".join(int64s([len(part)]) + part if isinstance(part, bytes) else int64s([part]) for part in parts)


def decode(data: bytes) -> list[Reply]:
    """Those that are complete."""
    reader, replies = _Reader(data), []
    try:
        while True:
            replies.append(reader.reply())
    except EOFError:
        return replies


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)

    def reply(self) -> Reply:
        intact, status, cause = self._int(), self._int(), self._int()
        message, log = (self._blob().decode(errors="replace") for _ in range(2))
        inputs = [self._blob() for _ in range(self._int())]
        outputs = [self._result() for _ in range(self._int())]
        return Reply(bool(intact), CallError(status, cause, message, log) if status else None, log, inputs, outputs)

    def _result(self) -> Result:
        port, dtype, source = self._int(), DTYPES.get(self._int(), DType.FLOAT32), self._int()
        shape, data = tuple(np.frombuffer(self._blob(), np.int64).tolist()), self._blob()
        return Result(port, dtype, source, shape, data[: prod(shape) * dtype.size] if dtype.size else data)

    def _blob(self) -> bytes:
        return self._bytes(self._int())

    def _int(self) -> int:
        return int.from_bytes(self._bytes(8), sys.byteorder, signed=True)

    def _bytes(self, size: int) -> bytes:
        data = self._stream.read(size)
        if len(data) != size:
            raise EOFError
        return data
