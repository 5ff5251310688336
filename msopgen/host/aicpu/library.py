"""Run kernels in this process, through the C interface."""

from __future__ import annotations

import ctypes
import logging
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from msopgen.host.arrays import numpy_dtype
from msopgen.host.errors import HostCode, host_error
from msopgen.host.request import DTYPES, Array, Output, Request, code_of, rank_and_dims, refusal, trimmed

_LOG = logging.getLogger("msopgen.kernel")


class _Output(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("port", "dtype", "rank", "resizable", "input")),
        ("dims", POINTER(c_int64)),
        ("data", c_void_p),
    )

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.dims[: self.rank]) if self.rank > 0 else ()


_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "new": (c_void_p, c_char_p),
    "delete": (None, c_void_p),
    "add_input": (None, c_void_p, c_int32, c_int32, c_int32, c_char_p, c_void_p),
    "set_attr": (None, c_void_p, c_char_p, c_int32, c_int64, c_char_p, c_char_p),
    "expect_output": (None, c_void_p, c_int32, c_int32, c_int32, c_char_p),
    "configure": (None, c_void_p, c_int32, c_int32),
    "infer": (c_int32, c_void_p),
    "output_count": (c_int32, c_void_p),
    "output": (POINTER(_Output), c_void_p, c_int32),
    "run": (c_int32, c_void_p, c_int32),
    "error": (c_char_p, c_void_p),
    "log": (c_char_p, c_void_p),
}


class Library:
    """An `Executor`. Python's lock is released while a kernel runs."""

    def __init__(self, path: Path) -> None:
        try:
            self._c = ctypes.CDLL(str(path))
        except OSError as error:
            remedy = "set MSOPGEN_CACHE to another folder, on a file system that allows programs"
            raise host_error(HostCode.CACHE_UNUSABLE, f"the kernels cannot be loaded: {error}", remedy) from None
        for name, (result, *parameters) in _FUNCTIONS.items():
            function = getattr(self._c, f"msopgen_{name}")
            function.restype, function.argtypes = result, parameters

    def __call__(self, request: Request) -> list[Output]:
        c = self._c
        call = c.msopgen_new(request.op_type.encode())
        try:
            self._describe(call, request)
            self._check(call, c.msopgen_infer(call))
            outputs = [c.msopgen_output(call, index).contents for index in range(c.msopgen_output_count(call))]
            rooms = [_allocate(output, request) for output in outputs]
            self._check(call, c.msopgen_run(call, 0))
            if log := c.msopgen_log(call):
                _LOG.info("%s", log.decode(errors="replace").rstrip())
            return [Output(out.port, trimmed(room, out.shape)) for out, room in zip(outputs, rooms, strict=True)]
        finally:
            c.msopgen_delete(call)

    def _describe(self, call: int, request: Request) -> None:
        c = self._c
        c.msopgen_configure(call, request.placeholders, request.parallel)
        for port, dtype, array, _ in request.inputs:
            shape, data = (None, None) if array is None else (array.shape, array.ctypes.data)
            c.msopgen_add_input(call, port, code_of(dtype), *rank_and_dims(shape), data)
        for attr in request.attrs:
            c.msopgen_set_attr(call, *attr)
        for expected in request.expected:
            c.msopgen_expect_output(call, expected.port, code_of(expected.dtype), *rank_and_dims(expected.shape))

    def _check(self, call: int, status: int) -> None:
        if status != 0:
            message, log = self._c.msopgen_error(call), self._c.msopgen_log(call)
            raise refusal(status, message.decode(errors="replace"), log.decode(errors="replace"))


def _allocate(output: _Output, request: Request) -> Array:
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
