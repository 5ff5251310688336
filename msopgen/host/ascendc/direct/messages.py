"""What the ACL stand-in and its session tell each other. `native/acl/messages.h` is generated from this module."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from msopgen.host.ascendc.messages import Device, Finding, Recording
from msopgen.host.calls.wire import Blob


@dataclass(frozen=True)
class Greeting:
    """`chip` is the one that the program's kernels were built for, or empty if it has none."""

    chip: str


@dataclass(frozen=True)
class Machine:
    """`platform` has the numbers of a `fe::PlatFormInfos`. `debugger` is the command that a program's own follows.

    `timeout` is the processor time that one launch may take, or 0 for any.
    """

    device: Device
    model: str
    series: str
    platform: list[int]
    l2: int
    shares_memory: bool
    debugger: list[str]
    timeout: float
    records: bool
    computes: bool
    seed: int
    cache_lines: int


class Moment(IntEnum):
    """A launch has `STARTED` or `ENDED`, or something was `FOUND`."""

    STARTED = 0
    ENDED = 1
    FOUND = 2


@dataclass(frozen=True)
class Event:
    """`kernel` is empty for what the host has done."""

    moment: Moment
    kernel: str
    findings: list[Finding]
    completed: bool = True


@dataclass(frozen=True)
class Launched:
    """A launch that has completed, if the machine `records`."""

    kernel: str
    recording: Recording
    needs_data: bool


@dataclass(frozen=True)
class TensorValue:
    """`port` is the name of a dynamic input. It `is_written` if all its bytes have contents."""

    dtype: int
    format: int
    shape: list[int]
    name: str
    port: str
    is_constant: bool
    is_written: bool
    data: Blob


@dataclass(frozen=True)
class Value:
    """One argument, which is not `given` if it is null. `lengths` are those of inner lists, or a scalar's dtype."""

    name: str
    given: bool
    tensors: list[TensorValue]
    wholes: list[int]
    reals: list[float]
    texts: list[str]
    lengths: list[int]


@dataclass(frozen=True)
class OperatorUse:
    """A call is first checked, and then it `runs`.

    The arguments are those of the aclnn function, or else all inputs, all outputs, and each attribute.
    """

    op_type: str
    through_aclnn: bool
    runs: bool
    frames: list[str]
    arguments: list[Value]


@dataclass(frozen=True)
class Written:
    """`tensor` counts through those of all the arguments."""

    tensor: int
    shape: list[int]
    data: Blob


@dataclass(frozen=True)
class OperatorAnswer:
    status: int
    message: str
    workspace: int
    written: list[Written]


class Passing(IntEnum):
    """As `KernelParameter::Kind`."""

    POINTER = 0
    NUMBER = 1
    STRUCT = 2


@dataclass(frozen=True)
class Slot:
    """A kernel's parameter, or a member of one. `type` and `bytes` are those of a `KernelParameter`.

    `needed` is not 0 at each byte of a struct that belongs to a member with no default.
    """

    name: str
    passing: Passing
    type: int
    bytes: int
    offset: int
    count: int
    initial: Blob
    needed: Blob


@dataclass(frozen=True)
class Signature:
    cubes: int
    vectors: int
    auto_sync: bool
    parameters: list[Slot]
    members: list[Slot]
