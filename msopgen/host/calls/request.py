"""One call in the terms of `msopgen_host.h`, as the library and the runner both take it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msopgen.diagnostics import MsopgenError, Place
from msopgen.host.calls.client import UNKNOWN, Attr, CallError, Cause
from msopgen.host.errors import HostCode, KernelRefusedError, KernelUnwrittenError, host_error
from msopgen.model.dtypes import DType
from msopgen.spelling import aicpu

Array = NDArray[Any]
DTYPES = {code: dtype for dtype, code in aicpu.CODES.items()}
_REMEDIES = {
    Cause.NOT_IMPLEMENTED: "write the arithmetic in the kernel's Run()",
    Cause.UNKNOWN_SIZE: "give the output an `infer_shape` rule, or pass its shape in `out_shapes`",
    Cause.UNCOUNTED: "pass one shape for each in `out_shapes`, or give the port a `count`",
    Cause.STALE: "run `msopgen update`, and then call `load` again",
}
_EXCEPTIONS = {Cause.REFUSED: KernelRefusedError, Cause.NOT_IMPLEMENTED: KernelUnwrittenError}


class Input(NamedTuple):
    port: int
    dtype: DType
    array: (
        Array | None
    )  # dense and aligned, or of `bytes` objects; None is an absent input of a kernel that has no definition
    writable: bool = False


class Expected(NamedTuple):
    port: int
    dtype: DType | None
    shape: tuple[int, ...] | None


class Output(NamedTuple):
    port: int
    array: Array


@dataclass
class Request:
    op_type: str
    inputs: list[Input] = field(default_factory=list)
    attrs: list[Attr] = field(default_factory=list)
    expected: list[Expected] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)  # of `attrs`, by name
    # By output port: each tensor's contents, or one element for all of it. The last item serves the remaining tensors.
    starts: dict[int, list[Array | None]] = field(default_factory=dict)
    allow: object = None  # the findings that this call accepts, as the caller gave them


# Runs the kernel. Writable inputs change in place, and an output that overwrites one is that very array.
Executor = Callable[[Request], list[Output]]


def code_of(dtype: DType | None) -> int:
    return UNKNOWN if dtype is None else aicpu.CODES[dtype]


def refusal(error: CallError, place: Place | None = None) -> MsopgenError:
    code = HostCode.STALE_PROJECT if error.cause is Cause.STALE else HostCode[error.status.name]
    remedy = _REMEDIES.get(error.cause)
    if error.cause is Cause.NOT_IMPLEMENTED and "not implemented for this dtype" in str(error):
        remedy = "add RunStrings() for strings, or else RunRaw(), to the class in the kernel's header"
    return host_error(code, str(error), remedy, place, _EXCEPTIONS.get(error.cause))


def trimmed(room: Array, shape: tuple[int, ...]) -> Array:
    """An output at the shape that the kernel gave it. It is copied so as not to hold on to the unused room."""
    return room if room.shape == shape else room.reshape(-1)[: int(np.prod(shape))].reshape(shape).copy()
