"""The C interface of the kernels (`msopgen_host.h`), for Python.

It needs only the standard library, since the generated PyTorch and Jittor packages each hold a copy.
"""

from __future__ import annotations

import ctypes
import logging
import math
import os
import re
import struct
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_void_p
from enum import IntEnum
from typing import Any, NamedTuple

UNKNOWN = -1  # as a dtype, a rank or a size
_SCALARS = ("int", "float", "bool", "string", "type")
KINDS = (*_SCALARS, *(f"list_{kind}" for kind in _SCALARS), "list_list_int")  # in the order of MsopgenKind
_LOG = logging.getLogger("msopgen.kernel")
# Every failure of a generated kernel is logged from this one line, which is of no use to its author.
_GENERATED_PLACE = re.compile(r"^\[ERROR\] .*?/msopgen/call\.h:\d+: ")


class Status(IntEnum):
    BAD_ARGUMENT = 1
    BAD_DTYPE = 2
    BAD_SHAPE = 3
    KERNEL_FAILED = 4


class Cause(IntEnum):
    OTHER = 0
    REFUSED = 1
    NOT_IMPLEMENTED = 2
    UNKNOWN_SIZE = 3
    UNCOUNTED = 4
    STALE = 5


class CallError(Exception):
    """Its text is the runtime's message, followed by what the kernel logged."""

    def __init__(self, status: int, cause: int, message: str, log: str) -> None:
        super().__init__("\n  ".join([message, *(_GENERATED_PLACE.sub("", line) for line in log.splitlines())]))
        self.status, self.cause = Status(status), Cause(cause)

    def built_in(self) -> Exception:
        """The exception that Python itself would raise."""
        types = {Status.BAD_SHAPE: ValueError, Status.KERNEL_FAILED: RuntimeError}
        return types.get(self.status, TypeError)(str(self))


class Attr(NamedTuple):
    """The arguments of `msopgen_set_attr`."""

    name: bytes
    kind: int
    length: int
    values: bytes
    lengths: bytes


class Output(ctypes.Structure):
    """`MsopgenOutput`. It lives as long as its call."""

    _fields_ = (
        *((name, c_int32) for name in ("port", "dtype", "rank", "resizable", "input")),
        ("dims", POINTER(c_int64)),
        ("data", c_void_p),
    )

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.dims[: self.rank]) if self.rank > 0 else ()


# The result, and then the parameters.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "new": (c_void_p, c_char_p),
    "delete": (None, c_void_p),
    "add_input": (None, c_void_p, c_int32, c_int32, c_int32, c_char_p, c_void_p),
    "set_attr": (None, c_void_p, c_char_p, c_int32, c_int64, c_char_p, c_char_p),
    "expect_output": (None, c_void_p, c_int32, c_int32, c_int32, c_char_p),
    "configure": (None, c_void_p, c_int32, c_int32),
    "expect_signature": (None, c_void_p, c_char_p),
    "infer": (c_int32, c_void_p),
    "output_count": (c_int32, c_void_p),
    "output": (POINTER(Output), c_void_p, c_int32),
    "run": (c_int32, c_void_p, c_int32),
    "run_on": (c_int32, c_void_p, c_char_p),
    "status": (c_int32, c_void_p),
    "cause": (c_int32, c_void_p),
    "error": (c_char_p, c_void_p),
    "log": (c_char_p, c_void_p),
}


def open_library(path: str | os.PathLike[str], **more: tuple[Any, ...]) -> ctypes.CDLL:
    """`more` describes a binding's own functions, as `_FUNCTIONS` does."""
    library = ctypes.CDLL(os.fspath(path))
    for name, (result, *parameters) in (_FUNCTIONS | more).items():
        function = getattr(library, f"msopgen_{name}")
        function.restype, function.argtypes = result, parameters
    return library


class Call:
    """One call, for a `with` statement. A dtype is CANN's number, and a shape of None has no known rank."""

    def __init__(self, library: ctypes.CDLL, op_type: str) -> None:
        self._c = library
        self.handle = library.msopgen_new(op_type.encode())

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._c.msopgen_delete(self.handle)
        self.handle = None

    def configure(self, placeholders: bool, parallel: bool) -> None:
        self._c.msopgen_configure(self.handle, placeholders, parallel)

    def add_input(self, port: int, dtype: int, shape: Sequence[int] | None, address: int | None = None) -> None:
        self._c.msopgen_add_input(self.handle, port, dtype, *rank_and_dims(shape), address)

    def set_attr(self, attr: Attr) -> None:
        self._c.msopgen_set_attr(self.handle, *attr)

    def expect_output(self, port: int, dtype: int, shape: Sequence[int] | None) -> None:
        self._c.msopgen_expect_output(self.handle, port, dtype, *rank_and_dims(shape))

    def expect_signature(self, signature: str) -> None:
        self._c.msopgen_expect_signature(self.handle, signature.encode())

    def infer(self) -> list[Output]:
        self.check(self._c.msopgen_infer(self.handle))
        count = self._c.msopgen_output_count(self.handle)
        return [self._c.msopgen_output(self.handle, index).contents for index in range(count)]

    def run(self) -> None:
        self.check(self._c.msopgen_run(self.handle, 0))

    def check(self, status: int) -> None:
        """Raise the failure of the last step, or pass on what the kernel logged."""
        log = self._c.msopgen_log(self.handle).decode(errors="replace").rstrip()
        if status != 0:
            message = self._c.msopgen_error(self.handle).decode(errors="replace")
            raise CallError(status, self._c.msopgen_cause(self.handle), message, log)
        if log:
            _LOG.info("%s", log)


def int64s(values: Sequence[int]) -> bytes:
    return struct.pack(f"{len(values)}q", *values)


def rank_and_dims(shape: Sequence[int] | None) -> tuple[int, bytes]:
    return (UNKNOWN, b"") if shape is None else (len(shape), int64s(shape))


def encode_attr(name: str, kind: str, value: Any) -> Attr:
    """`kind` is one of `KINDS`, and a dtype in `value` is CANN's number."""
    items, element = list(value) if kind.startswith("list_") else [value], kind.removeprefix("list_")
    if element == "string":
        parts = [item.encode("utf-8", "surrogateescape") for item in items]
        values, lengths = b"".join(parts), [len(part) for part in parts]
    elif element == "list_int":
        values, lengths = b"".join(map(int64s, items)), [len(item) for item in items]
    else:
        values, lengths = b"".join(map(_float32, items)) if element == "float" else int64s(items), []
    return Attr(name.encode(), KINDS.index(kind), len(items), values, int64s(lengths))


def _float32(value: float) -> bytes:
    if abs(value) < 2.0**-126:  # Jittor's operators leave the processor flushing these to zero
        return struct.pack("I", round(abs(value) * 2.0**149) | (math.copysign(1, value) < 0) << 31)
    return struct.pack("=f", value)  # refuses what 32 bits would turn into infinity
