"""What Python and `runner.cc` tell each other. `native/aicpu/messages.h` is generated from this module."""

from __future__ import annotations

from dataclasses import dataclass

from msopgen.host.calls.wire import Blob


@dataclass(frozen=True)
class Attribute:
    """The arguments of `msopgen_set_attr`."""

    name: bytes
    kind: int
    count: int
    values: bytes
    lengths: bytes


@dataclass(frozen=True)
class Operand:
    """A rank of -1 is an absent input, or an output whose shape is not stated."""

    port: int
    dtype: int
    rank: int
    dims: list[int]
    data: Blob


@dataclass(frozen=True)
class Start:
    """It fills its port's tensors from number `first` on: with one element or all, or if empty as unwritten."""

    port: int
    first: int
    data: Blob


@dataclass(frozen=True)
class Invocation:
    op_type: str
    placeholders: bool
    parallel: bool
    threads: int
    element_sizes: list[int]
    attrs: list[Attribute]
    expected: list[Operand]
    inputs: list[Operand]
    starts: list[Start]


@dataclass(frozen=True)
class Produced:
    """`source` is the input that it overwrites, or -1. `data` includes any room that the kernel left unused."""

    port: int
    dtype: int
    source: int
    dims: list[int]
    data: Blob


@dataclass(frozen=True)
class Completion:
    """It is `intact` if the memory around each tensor is. Only an input that was changed has any bytes in `changed`."""

    intact: bool
    status: int
    cause: int
    error: str
    log: str
    changed: list[Blob]
    outputs: list[Produced]
