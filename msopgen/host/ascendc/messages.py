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
    What scalar code then reads is made up, from `seed`. One that `records` follows a data cache of `cache_lines`.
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
    seed: int = 0
    cache_lines: int = 1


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


class Action(IntEnum):
    """As `Step::Kind`."""

    SCALAR = 0
    VECTOR = 1
    COPY = 2
    MATRIX = 3
    SET = 4
    WAIT = 5
    BARRIER = 6


class Pipeline(IntEnum):
    """As `Pipe`."""

    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIX = 6
    ALL = 7


class Memory(IntEnum):
    """As `Hardware`."""

    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BIAS = 6
    FIXBUF = 7


@dataclass(frozen=True)
class Side:
    """A `Port`. Its `place` is the number of an extent, or an address that lies in the same bank."""

    memory: Memory
    writes: bool
    uncached: bool
    bits: int
    place: int
    block_stride: int
    repeat_stride: int
    bursts: int
    length: int
    stride: int


@dataclass(frozen=True)
class Piecemeal:
    """As `BaseBlocks`. Its `count` is 0 unless the step is a Matmul object's."""

    count: int
    rows: int
    to_l0a: int
    to_l0b: int
    is_single: bool
    in_bulk: bool


@dataclass(frozen=True)
class Form:
    """What many a `Step` has in common. `follows` has a bit for each pipe that automatic sync makes it wait for.

    A copy `stays` by how much more often it used the same local address as the time before, than another.
    """

    frame: str
    call: str
    type: str
    action: Action
    pipe: Pipeline
    kind: CoreKind
    dense: bool
    holds_scalar: bool
    crosses: bool
    repeats_source: bool
    follows: int
    repeats: int
    elements: int
    pieces: Piecemeal
    sides: list[Side]
    stays: int = 0


@dataclass(frozen=True)
class Track:
    """A core's steps. Each word of 32 bits has a form above a byte, which pairs a set with its wait.

    Some steps also take one of the values, of 64 bits: a copy's extent and offset, a signal between cores, or a scalar
    step's runs, waits and cache misses, in 21 bits each. A core that was not run is `like` another.
    """

    words: Blob
    values: Blob
    like: int


@dataclass(frozen=True)
class Extent:
    """An allocation. The first stands for memory that is none.

    A launch that does not compute is known to leave at least so many bytes of an output `unwritten`.
    """

    name: str
    role: Role
    bytes: int
    unwritten: int = 0


@dataclass(frozen=True)
class Comparison:
    """One in the code of a kernel that does not compute, with a hash of its operands since the first read of data.

    One that `guards_root` is the compiler's own, before a square root.
    """

    frame: str
    operands: int
    guards_root: bool


@dataclass(frozen=True)
class Recording:
    """The `signature` is of all but the scalar pipe's work, of which it has only the lines that are fetched."""

    forms: list[Form]
    tracks: list[Track]
    extents: list[Extent]
    cubes: int
    vectors: int
    signature: int
    scalar_steps: int
    comparisons: list[Comparison]


@dataclass(frozen=True)
class Outcome:
    """It is not `completed` if an error stopped the kernel. It `needs_data` if its scalar code read from a tensor."""

    completed: bool
    needs_data: bool
    findings: list[Finding]
    log: str
    cores: list[CoreCounts]
    writers: list[Writer]
    recording: Recording
