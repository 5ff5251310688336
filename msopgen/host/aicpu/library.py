"""Run kernels in this process, through the C interface."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from msopgen.host.aicpu.sources import KernelInfo
from msopgen.host.calls import client, strings
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.repeats import Repeat
from msopgen.host.calls.request import DTYPES, Array, Expected, Output, Request, code_of, refusal, trimmed
from msopgen.host.calls.starts import fill
from msopgen.host.errors import HostCode, host_error
from msopgen.model.dtypes import DType


class Library:
    """An `Executor`. Python's lock is released while a kernel runs."""

    def __init__(self, path: Path, info: KernelInfo) -> None:
        self._info = info
        try:
            self._c = client.open_library(path)
        except OSError as error:
            remedy = "set MSOPGEN_CACHE to another folder, on a file system that allows programs"
            raise host_error(HostCode.CACHE_UNUSABLE, f"the kernels cannot be loaded: {error}", remedy) from None

    def __call__(self, request: Request) -> list[Output]:
        memory = _memory(request)
        with client.Call(self._c, request.op_type) as call, _refusals():
            outputs = self._infer(call, request, memory)
            rooms = [_allocate(output, request) for output in outputs]
            for number, (output, room) in enumerate(zip(outputs, rooms, strict=True)) if request.starts else ():
                if room is not None:
                    fill(room, request, output.port, sum(other.port == output.port for other in outputs[:number]))
            call.run()
            return [Output(out.port, _result(out, room)) for out, room in zip(outputs, rooms, strict=True)]

    def outputs(self, request: Request) -> list[Expected]:
        """What to allocate for a call, from inference alone."""
        memory = _memory(request)
        with client.Call(self._c, request.op_type) as call, _refusals():
            outputs = self._infer(call, request, memory)
            if unknown := [output.port for output in outputs if output.rank < 0 or min(output.shape, default=0) < 0]:
                message = f"{request.op_type}: the shape of output {unknown[0]} is not known"
                raise client.CallError(client.Status.BAD_SHAPE, client.Cause.UNKNOWN_SIZE, message, "")
            return [Expected(output.port, DTYPES[output.dtype], output.shape) for output in outputs]

    def prepare(self, request: Request) -> Repeat | None:
        kept = _KeptCall(self._c, request.op_type)
        outputs = self._infer(kept, request, _memory(request))
        if any(output.resizable or DTYPES[output.dtype] is DType.STRING for output in outputs):
            return None
        kept.outputs = [(output.shape, numpy_dtype(DTYPES[output.dtype])) for output in outputs]
        kept.pack = struct.Struct(f"{len(request.inputs) + len(outputs)}P").pack
        return kept.repeat

    def _infer(self, call: client.Call, request: Request, memory: list[Array | None]) -> list[client.Output]:
        call.configure(self._info.placeholders, self._info.parallel)
        for (port, dtype, array, _), data in zip(request.inputs, memory, strict=True):
            shape, address = (None, None) if array is None or data is None else (array.shape, data.ctypes.data)
            call.add_input(port, code_of(dtype), shape, address)
        for attr in request.attrs:
            call.set_attr(attr)
        for expected in request.expected:
            call.expect_output(expected.port, code_of(expected.dtype), expected.shape)
        return call.infer()


class _KeptCall(client.Call):
    outputs: list[tuple[tuple[int, ...], np.dtype[Any]]]
    pack: Callable[..., bytes]

    def repeat(self, inputs: list[Array]) -> list[Array]:
        try:
            outputs = [np.empty(shape, dtype) for shape, dtype in self.outputs]
        except MemoryError as error:
            raise host_error(HostCode.BAD_SHAPE, f"an output cannot be allocated: {error}") from None
        if self._c.msopgen_run_on(self.handle, self.pack(*[array.ctypes.data for array in inputs + outputs])):
            with _refusals():
                self.check(self._c.msopgen_status(self.handle))
        return outputs

    def __del__(self) -> None:
        self.close()


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except client.CallError as error:
        raise refusal(error) from None


def _memory(request: Request) -> list[Array | None]:
    """Each input as the kernel reads it."""
    return [
        np.frombuffer(strings.packed(array), np.uint8) if array is not None and dtype is DType.STRING else array
        for _, dtype, array, _ in request.inputs
    ]


def _allocate(output: client.Output, request: Request) -> Array | None:
    """None for strings, whose memory is the runtime's."""
    if DTYPES[output.dtype] is DType.STRING:
        return None
    if output.input >= 0:
        overwritten: Array | None = request.inputs[output.input].array
        return overwritten
    # An unknown size gets no room, which the runtime reports.
    shape = [max(size, 0) for size in output.shape]
    try:
        room = np.empty(shape, numpy_dtype(DTYPES[output.dtype]))
    except (MemoryError, ValueError) as error:
        message = f"{request.op_type}: an output of shape {shape} cannot be allocated: {error}"
        raise host_error(HostCode.BAD_SHAPE, message, "check the attributes and the `infer_shape` rule") from None
    output.data = room.ctypes.data
    return room


def _result(output: client.Output, room: Array | None) -> Array:
    if room is None:
        return strings.unpacked(partial(ctypes.string_at, output.data), output.shape)
    return trimmed(room, output.shape)
