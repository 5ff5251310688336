"""What each form of step costs its core."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from math import ceil, log
from typing import NamedTuple

from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.messages import Action, CoreKind, Form, Memory, Piecemeal, Pipeline, Side
from msopgen.host.ascendc.replay_messages import Cost, Deed, Shared
from msopgen.timing import banks
from msopgen.timing import constants as c
from msopgen.timing.library import RECIPES
from msopgen.timing.scalars import ARITHMETIC

REPEAT_BITS = 2048
_SLOW = {"Exp", "Ln", "Sqrt", "Div"}
_WHOLE = {"ReduceSum", "ReduceMax", "ReduceMin"}
_QUEUES = {"AllocTensor", "EnQue", "DeQue", "FreeTensor"}
_REQUESTS = ("Iterate", "GetTensorC", "GetBatchTensorC", "WaitIterate")  # of a Matmul object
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
        passes = recipe.passes(bits_of(form))
        instructions = passes + recipe.small
        rate = passes + (recipe.slow + recipe.divisions) * (slow - 1) + recipe.reductions * (c.REDUCTION - 1)
        conflict = rate + recipe.paired + recipe.divisions * (c.CONFLICTED_DIV - slow)
    elif form.call in ("Gather", "Scatter"):
        rate = c.GATHERED * REPEAT_BITS / bits
    elif "Sort" in form.call or form.call == "TopK":
        if form.call in ("Sort", "TopK"):
            instructions += ceil(log(max(elements / _FIRST_SORT, 1), _MERGED_LISTS))
        rate = instructions * c.SORTED * REPEAT_BITS / bits
    elif form.call in _WHOLE or form.call.startswith(("WholeReduce", "RepeatReduce")):
        rate = c.FLOAT_SUM if (form.call, bits) == ("ReduceSum", 32) else c.REDUCTION
        instructions += form.call in _WHOLE
    elif form.call.startswith("BlockReduce"):
        rate = c.REDUCTION if bits == 16 else 1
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


def _to_l0(pieces: Piecemeal) -> float:
    return pieces.to_l0a / c.TO_L0A + pieces.to_l0b / c.TO_L0B


class Prices:
    """Of one chip, in microseconds."""

    def __init__(self, chip: Chip, clients: int, blocks: Mapping[str, float]) -> None:
        """So many vector cores share a cube for their Matmul objects. `blocks` has each basic block's cycles."""
        known = (rate for model, rate in c.GIGAHERTZ.items() if chip.model.startswith(model))
        self.gigahertz = next(known, c.GIGAHERTZ["ascend910b1"])
        self.cycle = 1e-3 / self.gigahertz
        self._clients, self._blocks = clients, blocks
        l2, read, write = map(per_byte, (c.L2_RATE, c.HBM_READ, c.HBM_WRITE))
        self.shared = Shared(c.LINE, chip.l2, l2, read, write, c.OFF_GRID, c.SAME_ADDRESS, c.LEAST_UNCACHED)

    def of(self, form: Form) -> Cost:
        plain = Cost(Deed.WORK, form.pipe, form.follows, form.holds_scalar, c.ISSUE * self.cycle)
        if form.action is Action.SCALAR:
            return self._scalar(form, plain)
        if form.action is Action.VECTOR:
            work = arithmetic(form)
            cycles = max(work.cycles, c.LEAST_VECTOR) + (work.instructions - 1) * c.VECTOR_LATENCY
            issue = plain.issue * work.instructions
            return replace(plain, issue=issue, busy=cycles * self.cycle, latency=c.VECTOR_LATENCY * self.cycle)
        sharers = self._clients if form.kind is CoreKind.VECTOR else 1
        if form.action is Action.MATRIX:
            own_code = form.pieces.count * (c.BULK_STEP if form.pieces.in_bulk else c.MATMUL_STEP)
            return replace(plain, busy=max(product_cycles(form), _to_l0(form.pieces), own_code) * sharers * self.cycle)
        if form.action is Action.COPY:
            return self._copy(form, plain, sharers)
        issue = (c.QUEUE_CALL if form.call in _QUEUES else c.FLAG) * self.cycle
        if form.crosses:
            deed = Deed.SEND if form.action is Action.SET else Deed.RECEIVE
            return replace(plain, deed=deed, issue=issue, latency=c.CROSS_CORE)
        # A vector core that waits for its Matmul object has sent the cube a message, and gets one back.
        is_answer = form.action is Action.WAIT and form.pipe is Pipeline.S and form.call.startswith(_REQUESTS)
        return replace(plain, deed=Deed[form.action.name], issue=issue, latency=2 * c.CROSS_CORE * is_answer)

    def _scalar(self, form: Form, plain: Cost) -> Cost:
        cycles = self._blocks.get(form.frame, 0) if form.call == ARITHMETIC else c.SCALAR_ACCESS
        local = c.SCALAR_LATENCY * self.cycle
        hit, miss = (c.LOAD_LATENCY, c.MISS_LATENCY) if global_side(form) else (local, local)
        return replace(plain, deed=Deed.SCALAR, issue=0, busy=cycles * self.cycle, latency=hit, miss_latency=miss)

    def _least_copy(self, form: Form, side: Side) -> float:
        """With no room to load ahead, a Matmul object waits for each base block, and then for its way to L0."""
        if not (pieces := form.pieces).count:
            return max(c.LEAST_COPY, (1 if side.stride == side.length else side.bursts) * c.BURST) * self.cycle
        row = c.MATMUL_ROW * (c.OFF_GRID if side.stride > c.LINE and side.stride % c.LINE else 1)
        rows = max(pieces.count * c.LEAST_COPY, pieces.rows * row) * self.cycle
        if not pieces.is_single:
            return rows
        waits = pieces.count * c.LOAD_LATENCY if pieces.to_l0b else 0  # A's load ends before B's
        return max(rows, side.bursts * side.length * per_byte(c.L1_RATE)) + waits + _to_l0(pieces) * self.cycle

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
        return replace(
            plain,
            deed=Deed.TRANSFER,
            busy=self._least_copy(form, side) * sharers,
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
