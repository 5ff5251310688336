"""One recorded launch, replayed with its costs or with others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msopgen.diagnostics import Place
from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.findings import users_line
from msopgen.host.ascendc.messages import Action, CoreKind, Pipeline, Recording, Role
from msopgen.host.ascendc.replay_messages import Replay, Scenario, Steps, Timeline
from msopgen.host.build import process
from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.compiler import find_compiler
from msopgen.host.build.frames import look_up
from msopgen.host.calls.request import Array
from msopgen.host.calls.wire import exchange
from msopgen.locations import COMMON, NATIVE
from msopgen.timing import constants as c
from msopgen.timing.costs import Prices, arithmetic, global_side, per_byte, product_cycles
from msopgen.timing.scalars import ARITHMETIC, block_cycles

PIPES = [pipe for pipe in Pipeline if pipe is not Pipeline.ALL]


class Run(NamedTuple):
    """In microseconds from the first block's dispatch."""

    starts: Array  # by core
    ends: Array
    pipes: Array  # by core and pipe
    busy: Array  # by form, summed over the cores
    counts: Array
    off_grid: Array
    contested: Array
    spans: Array  # core, form, start, end
    touched: Array  # by extent: the bytes of the lines that copies read, wrote, and read core by core
    is_warm: bool

    @property
    def microseconds(self) -> float:
        return c.LAUNCH + float(self.ends.max(initial=0))


class Model:
    def __init__(self, recording: Recording, chip: Chip) -> None:
        self.recording, self.chip, self.forms = recording, chip, recording.forms
        self.cores_in_block = recording.cubes + recording.vectors
        self.blocks = len(recording.tracks) // self.cores_in_block
        self.cubes = max(chip.cores // chip.cores_per_cube, 1)
        needs = ((chip.cores, recording.vectors), (self.cubes, recording.cubes))
        self.room = max(min(have // need for have, need in needs if need), 1)
        blocks = block_cycles(form.frame for form in self.forms if form.call == ARITHMETIC)
        self.prices = Prices(chip, self._clients(), blocks)
        self.scenario = Scenario(list(map(self.prices.of, self.forms)), self.prices.shared)

    def _clients(self) -> int:
        """The most vector cores of one block that have its cube work for them."""
        is_request = np.array([form.action is Action.MATRIX and form.kind is CoreKind.VECTOR for form in self.forms])
        if not is_request.any():
            return 1
        tracks = self.recording.tracks
        asks = [is_request[track.words.view(np.uint32) >> 8].any() for track in tracks]
        return int(np.reshape(asks, (self.blocks, -1)).sum(axis=1).max())

    @cached_property
    def run(self) -> Run:
        return self.replay([self.scenario])[0]

    @cached_property
    def cold(self) -> float:
        """The time if L2 has none of the tensors."""
        run = self.replay([replace(self.scenario, is_cold=True)])[0] if self.run.is_warm else self.run
        return run.microseconds

    @cached_property
    def places(self) -> list[Place | None]:
        """By form."""
        lines = look_up({form.frame for form in self.forms})
        return [users_line(lines[form.frame]) for form in self.forms]

    @cached_property
    def working(self) -> Array:
        """Whether each core has more to do than to look at its tiling."""
        work = self.run.pipes[:, 1:].sum(axis=1) + self.run.pipes[:, 0] * (self.scalar_share > 0.5)
        return np.asarray(work > work.max(initial=0) / 100)

    @property
    def working_blocks(self) -> int:
        return int(self.working.reshape(self.blocks, -1).any(axis=1).sum())

    @cached_property
    def scalar_share(self) -> float:
        """Of the cores' time, what goes to scalar accesses and arithmetic."""
        scalar = sum(time for form, time in zip(self.forms, self.run.busy, strict=True) if form.action is Action.SCALAR)
        return float(scalar / max((self.run.ends - self.run.starts).sum(), 1e-9))

    def replay(self, scenarios: Sequence[Scenario]) -> list[Run]:
        tracks, cores = self.recording.tracks, []
        for number, track in enumerate(tracks):
            ran = number if track.like < 0 else track.like
            cores.append(Steps(tracks[ran].words, tracks[ran].values, (number - ran) / len(tracks)))
        sizes = [extent.bytes for extent in self.recording.extents]
        with exchange() as call:
            call.send(Replay(cores, self.cores_in_block, self.room, c.BLOCK_START, sizes, list(scenarios)))
            if (ending := process.run(call.command(program()), None)).status != 0:
                raise ending.error("the replay for time", None, "try a smaller shape")
            return list(map(_run, call.receive_all(Timeline)))

    @cached_property
    def moved(self) -> Array:
        """By extent: all the bytes read, and written."""
        moved = np.zeros((len(self.recording.extents), 2))
        for form, count in zip(self.forms, self.run.counts, strict=True):
            if side := global_side(form):
                moved[side.place, int(side.writes)] += count * side.bursts * side.length
        return moved

    @cached_property
    def needed(self) -> Array:
        """As `moved`, with each byte once."""
        sizes = np.array([[extent.bytes] for extent in self.recording.extents])
        touched = self.run.touched[:, :2].copy()
        for form in self.forms:
            if form.action is Action.SCALAR and (side := global_side(form)):
                touched[side.place, int(side.writes)] = np.inf
        return np.asarray(np.minimum(np.minimum(self.moved, touched), sizes))

    @cached_property
    def floor(self) -> float:
        """Each byte of its tensors moves once, all cores share the arithmetic in full repeats, and the two overlap."""
        counted = list(zip(self.forms, self.run.counts, strict=True))
        vector = sum(arithmetic(form).least * count for form, count in counted if form.action is Action.VECTOR)
        cube = sum(product_cycles(form) * count for form, count in counted if form.action is Action.MATRIX)
        cycles = max(vector / self.chip.cores, cube / self.cubes)
        least = c.LAUNCH + c.BLOCK_START + max(cycles * self.prices.cycle, self._memory_floor())
        return min(float(least), self.run.microseconds)

    def _memory_floor(self) -> float:
        """With the kernel's own hints to L2, which keeps its share of what is written."""
        uncached = np.zeros(self.needed.shape, bool)
        for side in filter(None, map(global_side, self.forms)):
            uncached[side.place, int(side.writes)] |= side.uncached
        needed = self.needed * np.array([[extent.role is not Role.WORKSPACE] for extent in self.recording.extents])
        (read, written), (cached_read, cached_written) = (needed * uncached).sum(0), (needed * ~uncached).sum(0)
        if not self.run.is_warm:
            read += cached_read
            written += cached_written * max(1 - self.chip.l2 / max(cached_read + cached_written, 1), 0)
        hbm = read * per_byte(c.HBM_READ) + written * per_byte(c.HBM_WRITE)
        return float(max(hbm, needed.sum() * per_byte(c.L2_RATE)))


def _run(timeline: Timeline) -> Run:
    def table(blob: Array, columns: int) -> Array:
        return blob.view(np.float64).reshape(-1, columns)

    cores, (busy, counts, off_grid, contested) = table(timeline.cores, 2 + len(PIPES)), table(timeline.forms, 4).T
    rest = table(timeline.spans, 4), table(timeline.extents, 3), timeline.is_warm
    return Run(cores[:, 0], cores[:, 1], cores[:, 2:], busy, counts, off_grid, contested, *rest)


@cache
def program() -> Path:
    builder = Builder(find_compiler())
    source = Source(NATIVE / "replay" / "replay.cc", ("-std=c++17", "-O2", f"-I{COMMON}"))
    return builder.link("replay", builder.compile([source]), [])
