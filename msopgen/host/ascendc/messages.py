"""What Python and a kernel's program tell each other. `native/emulator/messages.h` is generated from this module."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from msopgen.host.calls.wire import Blob


class Series(IntEnum):
    """A column of `calls.inc` and `casts.inc`. The 910_93 is a 910B to a kernel."""

    _910B = 0
    _310B = 1
    _310P = 2


class CoreKind(IntEnum):
    """A chip that does not separate the two has only vector cores."""

    VECTOR = 0
    CUBE = 1


class Role(IntEnum):
    """An output and a workspace start unwritten. IN_OUT starts with the given contents."""

    INPUT = 0
    OUTPUT = 1
    IN_OUT = 2
    WORKSPACE = 3
    TILING = 4


class Grade(IntEnum):
    """A note is normal practice. A warning is suspect, but the results hold."""

    NOTE = 0
    WARNING = 1
    ERROR = 2


@dataclass(frozen=True)
class Device:
    """The cores that can be alive together, and the bytes of each memory."""

    series: Series
    name: str
    vector_cores: int
    cube_cores: int
    unified_buffer: int
    l1: int
    l0_c: int
    system_workspace: int
    has_cube: bool  # that is emulated


@dataclass(frozen=True)
class Settings:
    """Each block has `cubes` cube cores and `vectors` vector cores.

    Unless the launch `computes`, instructions are only announced: no data moves, and order and data are not checked.
    """

    device: Device
    blocks: int = 1
    cubes: int = 0
    vectors: int = 1
    tiling_key: int = 0
    auto_sync: bool = True
    computes: bool = True
    records: bool = False
    starts_together: bool = True  # in the schedule mode that waits until all its cores are free
    notes_writers: bool = False
    has_cross_flags: bool = True


@dataclass(frozen=True)
class Tensor:
    """Tensors with the same `data` share their memory. A workspace has `bytes`, with the system's part, and no data."""

    name: str
    data: Blob
    bytes: int
    element_bytes: int
    shape: list[int]
    partly_written: bool = False


@dataclass(frozen=True)
class Parameter:
    """One address that an entry takes. With no tensor, and not a list, it is null."""

    role: Role
    tensors: list[Tensor]
    is_list: bool = False


@dataclass(frozen=True)
class OperatorCall:
    settings: Settings
    parameters: list[Parameter]


@dataclass(frozen=True)
class Finding:
    """Its place is the first of `frames` in the user's code. The message has more frames, between bytes 1 and 2.

    `core` is the first of its kind on which it happened, or -1 for the launch as a whole.
    """

    grade: Grade
    code: str
    message: str
    remedy: str
    frames: list[str]
    kind: CoreKind = CoreKind.VECTOR
    core: int = -1
    count: int = 1
    port: str = ""  # of the tensor that it is about


@dataclass(frozen=True)
class CoreCounts:
    """`unified_buffer` is the most bytes in use."""

    kind: CoreKind
    unified_buffer: int
    copies: int
    bytes_in: int
    bytes_out: int
    vector_calls: int
    vector_elements: int
    scalar_reads: int
    scalar_writes: int


@dataclass(frozen=True)
class Writer:
    """What one place in the kernel wrote to a tensor on one core. Each span is a time, a first byte and an end."""

    tensor: str
    frame: str
    kind: CoreKind
    core: int
    is_scalar: bool
    spans: list[int]


@dataclass(frozen=True)
class Outcome:
    """It is not `completed` if an error stopped the kernel. It `needs_data` if its scalar code read from a tensor."""

    completed: bool
    needs_data: bool
    findings: list[Finding]
    log: str
    cores: list[CoreCounts]
    writers: list[Writer]
