"""What Python and the device's runners tell each other. `native/device/messages.h` is generated from this module."""

from __future__ import annotations

from dataclasses import dataclass

from msopgen.host.calls.wire import Blob


@dataclass(frozen=True)
class Operand:
    """`list_name` is its port's, if that is dynamic. An absent input has the dtype -1.

    One that is `written` is copied back, and inference reads a `constant` one. If it is `bounded`, the kernel decides
    its shape within `dims`. An output `overwrites` the input of that number, or -1. A `filled` one starts as `host`.
    """

    name: str
    list_name: str
    port: int
    dtype: int
    format: int
    written: bool
    constant: bool
    bounded: bool
    overwrites: int
    filled: bool
    dims: list[int]
    host: Blob


@dataclass(frozen=True)
class Attribute:
    """As `msopgen_set_attr` takes one, but each string ends in a zero. `lengths` are of the strings or inner lists."""

    name: bytes
    kind: str
    count: int
    values: Blob
    lengths: list[int]


@dataclass(frozen=True)
class Invocation:
    op_type: str
    inputs: list[Operand]
    outputs: list[Operand]
    attrs: list[Attribute]


@dataclass(frozen=True)
class Completion:
    """`step` is the ACL call that failed, if one did. A probe names the `chip`, and a call the outputs' `shapes`."""

    step: str
    code: int
    detail: str
    chip: str
    shapes: list[list[int]]
