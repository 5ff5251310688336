"""One call in the terms of `msopgen_host.h`, as the library and the runner both take it."""

from __future__ import annotations

import re
import struct
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msopgen.diagnostics import MsopgenError
from msopgen.host.errors import HostCode, host_error
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind
from msopgen.spelling import aicpu, host

Array = NDArray[Any]
UNKNOWN = -1
DTYPES = {code: dtype for dtype, code in aicpu.CODES.items()}
_STATUS_CODES = {1: HostCode.BAD_ARGUMENT, 2: HostCode.BAD_DTYPE, 3: HostCode.BAD_SHAPE, 4: HostCode.KERNEL_FAILED}
# Every failure of a generated kernel is logged from this one line, which is of no use to its author.
_GENERATED_PLACE = re.compile(r"^\[ERROR\] .*?/msopgen/call\.h:\d+: ")


class Input(NamedTuple):
    port: int
    dtype: DType
    array: Array | None  # dense and aligned; None is an absent input of a kernel that has no definition
    writable: bool = False


class Expected(NamedTuple):
    port: int
    dtype: DType | None
    shape: tuple[int, ...] | None


class Attr(NamedTuple):
    name: bytes
    kind: int
    length: int
    values: bytes
    lengths: bytes


class Output(NamedTuple):
    port: int
    array: Array


@dataclass
class Request:
    op_type: str
    placeholders: bool
    parallel: bool
    inputs: list[Input] = field(default_factory=list)
    attrs: list[Attr] = field(default_factory=list)
    expected: list[Expected] = field(default_factory=list)


# Runs the kernel. Writable inputs change in place, and an output that overwrites one is that very array.
Executor = Callable[[Request], list[Output]]


def int64s(values: Sequence[int]) -> bytes:
    return array("q", values).tobytes()


def encode_attr(name: str, kind: AttrKind, value: Any) -> Attr:
    """`value` is already of that kind."""
    items = list(value) if kind.is_list else [value]
    lengths: list[int] = []
    if kind.element is AttrKind.FLOAT:
        values = struct.pack(f"={len(items)}f", *items)  # refuses what 32 bits would turn into infinity
    elif kind.element in (AttrKind.STRING, AttrKind.LIST_INT):
        is_text = kind.element is AttrKind.STRING
        parts = [item.encode("utf-8", "surrogateescape") if is_text else int64s(item) for item in items]
        values, lengths = b"".join(parts), [len(part) // (1 if is_text else 8) for part in parts]
    else:
        values = int64s([aicpu.CODES[item] for item in items] if kind.element is AttrKind.TYPE else items)
    return Attr(name.encode(), host.KINDS.index(kind), len(items), values, int64s(lengths))


def code_of(dtype: DType | None) -> int:
    return UNKNOWN if dtype is None else aicpu.CODES[dtype]


def rank_and_dims(shape: Sequence[int] | None) -> tuple[int, bytes]:
    return (UNKNOWN, b"") if shape is None else (len(shape), int64s(shape))


def refusal(status: int, message: str, log: str) -> MsopgenError:
    remedy = None
    if "a size that is not known" in message:
        remedy = "give the output an `infer_shape` rule, or pass its shape in `out_shapes`"
    elif "nothing counts" in message:
        remedy = "pass one shape for each in `out_shapes`, or give the port a `count`"
    lines = [f"  {_GENERATED_PLACE.sub('', line)}" for line in log.splitlines()]
    return host_error(_STATUS_CODES[status], "\n".join([message, *lines]), remedy)


def trimmed(room: Array, shape: tuple[int, ...]) -> Array:
    """An output at the shape that the kernel gave it. It is copied so as not to hold on to the unused room."""
    return room if room.shape == shape else room.reshape(-1)[: int(np.prod(shape))].reshape(shape).copy()
