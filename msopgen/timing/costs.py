"""What each form of step costs its core."""

from __future__ import annotations

from dataclasses import replace
from math import ceil, log
from typing import NamedTuple

from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.messages import Action, CoreKind, Form, Memory, Pipeline, Side
from msopgen.host.ascendc.replay_messages import Cost, Deed, Shared
from msopgen.timing import banks
from msopgen.timing import constants as c
from msopgen.timing.library import RECIPES

REPEAT_BITS = 2048
_SLOW = {"Exp", "Ln", "Sqrt", "Div"}
_WHOLE = {"ReduceSum", "ReduceMax", "ReduceMin"}
_QUEUES = {"AllocTensor", "EnQue", "DeQue", "FreeTensor"}
_MERGED_LISTS, _FIRST_SORT = 4, 32


class Arithmetic(NamedTuple):
    """A vector call, as `instructions` that wait for each other."""

    instructions: int
    cycles: float  # without their latencies
    unconflicted: float
    least: float  # if every repeat were full too


def arithmetic(form: Form) -> Arithmetic:
    bits = bits_of(form)
    recipe, elements = RECIPES.get(form.call), form.elements
    if recipe and recipe.widens:
        bits = max(bits, 32)
    full = elements * bits / REPEAT_BITS
    repeats = max(ceil(full), form.repeats, 1)
    slow = c.SLOW_HALF if bits == 16 else c.SLOW_FLOAT
    instructions, conflict = 1, 1.0
    if recipe:
        instructions = recipe.passes(bits_of(form))
        rate = instructions + recipe.slow * (slow - 1) + recipe.reductions * (c.REDUCTION - 1)
    elif form.call in ("Gather", "Scatter"):
        rate = c.GATHERED * REPEAT_BITS / bits
    elif "Sort" in form.call or form.call == "TopK":
        if form.call in ("Sort", "TopK"):
            instructions += ceil(log(max(elements / _FIRST_SORT, 1), _MERGED_LISTS))
        rate = instructions * c.SORTED * REPEAT_BITS / bits
    elif form.call in _WHOLE or form.call.startswith(("WholeReduce", "RepeatReduce")):
        rate = c.REDUCTION
        instructions += form.call in _WHOLE
    else:
        rate = (
            slow if form.call in _SLOW else {"MulAddDst": c.SLOW_FLOAT, "GatherMask": c.GATHER_MASK}.get(form.call, 1)
        )
        conflict = banks.conflict(form)[0]
    return Arithmetic(instructions, repeats * max(rate, conflict), repeats * rate, full * rate)


def bits_of(form: Form) -> int:
    """Offsets and masks have widths of their own."""
    sides = form.sides[:1] if form.call in ("Gather", "Scatter") else form.sides
    return max((side.bits for side in sides), default=32)


def global_side(form: Form) -> Side | None:
    return next((side for side in reversed(form.sides) if side.memory is Memory.GM), None)


def product_cycles(form: Form) -> float:
    return form.repeats * c.FRACTAL * (2 if form.type == "float" else 1)


def per_byte(gigabytes_a_second: float) -> float:
    return 1e-3 / gigabytes_a_second


class Prices:
    """Of one chip, in microseconds."""

    def __init__(self, chip: Chip, clients: int) -> None:
        """So many vector cores share the cube that serves their Matmul objects."""
        known = (rate for model, rate in c.GIGAHERTZ.items() if chip.model.startswith(model))
        self.gigahertz = next(known, c.GIGAHERTZ["ascend910b1"])
        self.cycle = 1e-3 / self.gigahertz
        self._clients = clients
        l2, read, write = map(per_byte, (c.L2_RATE, c.HBM_READ, c.HBM_WRITE))
        self.shared = Shared(c.LINE, chip.l2, l2, read, write, c.OFF_GRID, c.SAME_ADDRESS, c.LEAST_UNCACHED)

    def of(self, form: Form) -> Cost:
        plain = Cost(Deed.WORK, form.pipe, form.follows, form.holds_scalar, c.ISSUE * self.cycle)
        if form.action is Action.SCALAR:
            busy = c.SCALAR_ACCESS * self.cycle
            return replace(
                plain, deed=Deed.SCALAR, issue=0, busy=busy, latency=c.LOAD_LATENCY, miss_latency=c.MISS_LATENCY
            )
        if form.action is Action.VECTOR:
            work = arithmetic(form)
            cycles = max(work.cycles, c.LEAST_VECTOR) + (work.instructions - 1) * c.VECTOR_LATENCY
            issue = plain.issue * work.instructions
            return replace(plain, issue=issue, busy=cycles * self.cycle, latency=c.VECTOR_LATENCY * self.cycle)
        sharers = self._clients if form.kind is CoreKind.VECTOR else 1
        if form.action is Action.MATRIX:
            return replace(plain, busy=product_cycles(form) * sharers * self.cycle)
        if form.action is Action.COPY:
            return self._copy(form, plain, sharers)
        issue = (c.QUEUE_CALL if form.call in _QUEUES else c.FLAG) * self.cycle
        if form.crosses:
            deed = Deed.SEND if form.action is Action.SET else Deed.RECEIVE
            return replace(plain, deed=deed, issue=issue, latency=c.CROSS_CORE)
        return replace(plain, deed=Deed[form.action.name], issue=issue)

    def _copy(self, form: Form, plain: Cost, sharers: int) -> Cost:
        if not (side := global_side(form)):
            moved = max((each.bursts * each.length for each in form.sides), default=0)
            moved = max(moved, form.elements * bits_of(form) // 8)
            to_l0b = any(each.memory is Memory.L0B for each in form.sides)
            rate = c.FIXPIPE if form.pipe is Pipeline.FIX else c.TO_L0B if to_l0b else c.TO_L0A
            return replace(plain, busy=moved / rate * self.cycle)
        is_cubes = form.kind is CoreKind.CUBE or form.pipe in (Pipeline.MTE1, Pipeline.FIX)
        rate = c.STORE_RATE if side.writes else c.L1_RATE if is_cubes else c.LOAD_RATE
        if form.pipe is Pipeline.FIX:
            rate = c.FIXPIPE * self.gigahertz
        sharers = sharers if is_cubes else 1
        bursts = 1 if side.stride == side.length else side.bursts
        return replace(
            plain,
            deed=Deed.TRANSFER,
            busy=max(c.LEAST_COPY, bursts * c.BURST) * self.cycle,
            latency=c.STORE_LATENCY if side.writes else c.LOAD_LATENCY,
            miss_latency=c.MISS_LATENCY,
            load_latency=c.CROWDED_LATENCY,
            hit_byte=per_byte(rate) * sharers,
            miss_byte=per_byte(min(rate, c.MISS_RATE)) * sharers,
            weight=1,
            bursts=side.bursts,
            length=side.length,
            stride=side.stride,
            writes=side.writes,
            uncached=side.uncached,
        )
