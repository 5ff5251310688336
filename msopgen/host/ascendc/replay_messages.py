"""What Python and the replay tell each other. `native/replay/messages.h` is generated from this module."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from msopgen.host.calls.wire import Blob


class Deed(IntEnum):
    """A `TRANSFER` reaches global memory, and a `SEND` another core."""

    NOTHING = 0
    SCALAR = 1
    WORK = 2
    TRANSFER = 3
    SET = 4
    WAIT = 5
    BARRIER = 6
    SEND = 7
    RECEIVE = 8


@dataclass(frozen=True)
class Cost:
    """Of one form, in microseconds. The scalar pipe takes `issue`, and then its own pipe is `busy`.

    It is done `latency` later. A transfer is at least `busy`, and takes a time for each byte that it finds in L2, or
    misses. `weight` scales those. A scalar step is `busy` for each of its runs, and has the latency for each wait.
    A wait that `lags` is only for what it needed the time before, as with one more buffer.
    """

    deed: Deed
    pipe: int
    follows: int = 0
    holds_scalar: bool = False
    issue: float = 0
    busy: float = 0
    latency: float = 0
    miss_latency: float = 0
    load_latency: float = 0  # a miss's further latency while HBM is fully used
    hit_byte: float = 0
    miss_byte: float = 0
    weight: float = 0
    bursts: int = 0
    length: int = 0
    stride: int = 0
    writes: bool = False
    uncached: bool = False
    lags: bool = False


@dataclass(frozen=True)
class Shared:
    """What all cores share: sizes in bytes, microseconds for each byte, and the most that two penalties multiply by."""

    line: int
    l2: int
    l2_byte: float
    read_byte: float
    write_byte: float
    off_grid: float
    same_address: float
    least_uncached: int


@dataclass(frozen=True)
class Scenario:
    """`traced` is the most spans to keep of each core. If it `is_cold`, L2 starts empty even if the tensors fit."""

    costs: list[Cost]
    shared: Shared
    traced: int = 0
    is_cold: bool = False


@dataclass(frozen=True)
class Steps:
    """As a `Track`. One that stands in for another core reaches further into each tensor, by the share `shift`."""

    words: Blob
    values: Blob
    shift: float


@dataclass(frozen=True)
class Replay:
    """The chip has `room` for so many blocks, and starts one every `block_start` microseconds."""

    cores: list[Steps]
    cores_in_block: int
    room: int
    block_start: float
    extents: list[int]
    scenarios: list[Scenario]


@dataclass(frozen=True)
class Timeline:
    """The blobs hold a row of doubles for each core, form, span and extent.

    A core has its start, end and each pipe's time; a form its time, count, and time lost off the grid and at a
    contested address; a span its core, form, start and end; an extent the bytes read, written, and read
    when each core counts its own.
    """

    cores: Blob
    forms: Blob
    spans: Blob
    extents: Blob
    is_warm: bool
