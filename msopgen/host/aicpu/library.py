"""Run kernels in this process, through the C interface."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from msopgen.host.aicpu import client
from msopgen.host.arrays import numpy_dtype
from msopgen.host.errors import HostCode, host_error
from msopgen.host.request import DTYPES, Array, Output, Request, code_of, refusal, trimmed


class Library:
    """An `Executor`. Python's lock is released while a kernel runs."""

    def __init__(self, path: Path) -> None:
        try:
            self._c = client.open_library(path)
        except OSError as error:
            remedy = "set MSOPGEN_CACHE to another folder, on a file system that allows programs"
            raise host_error(HostCode.CACHE_UNUSABLE, f"the kernels cannot be loaded: {error}", remedy) from None

    def __call__(self, request: Request) -> list[Output]:
        with client.Call(self._c, request.op_type) as call:
            _describe(call, request)
            try:
                outputs = call.infer()
                rooms = [_allocate(output, request) for output in outputs]
                call.run()
            except client.CallError as error:
                raise refusal(error) from None
            return [Output(out.port, trimmed(room, out.shape)) for out, room in zip(outputs, rooms, strict=True)]


def _describe(call: client.Call, request: Request) -> None:
    call.configure(request.placeholders, request.parallel)
    for port, dtype, array, _ in request.inputs:
        shape, address = (None, None) if array is None else (array.shape, array.ctypes.data)
        call.add_input(port, code_of(dtype), shape, address)
    for attr in request.attrs:
        call.set_attr(attr)
    for expected in request.expected:
        call.expect_output(expected.port, code_of(expected.dtype), expected.shape)


def _allocate(output: client.Output, request: Request) -> Array:
    overwritten: Array | None = request.inputs[output.input].array if output.input >= 0 else None
    if overwritten is not None:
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
