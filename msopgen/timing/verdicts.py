"""Why a kernel is slower than it need be. Most gains come from a replay in which that one fault is mended."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from msopgen.diagnostics import Place, counted
from msopgen.host.ascendc.messages import Action, CoreKind, Form, Piecemeal, Pipeline, Role
from msopgen.host.ascendc.replay_messages import Cost, Deed, Scenario
from msopgen.host.calls.request import Array
from msopgen.timing import banks
from msopgen.timing import constants as c
from msopgen.timing.costs import REPEAT_BITS, arithmetic, bits_of, global_side
from msopgen.timing.library import RECIPES
from msopgen.timing.model import Model
from msopgen.timing.scalars import ARITHMETIC

_LEAST_GAIN = 0.03
_GOOD_COPY, _GOOD_REPEATS = 16384, 32  # from these sizes on, the fixed costs are small
_LANES = 64
_LEAST_TURNS = 2  # on each core, or nothing overlaps


class Verdict(NamedTuple):
    code: str
    message: str
    remedy: str
    place: Place | None
    gain: float  # the share of the time that would go


class _Suspicion(NamedTuple):
    code: str
    message: str  # with {at} for the line
    remedy: str
    form: int | None
    mended: Scenario | float  # or the time that it would take


def verdicts(model: Model) -> list[Verdict]:
    """The largest gain first."""
    found = [each for find in _FINDERS for each in find(model)]
    scenarios = [each.mended for each in found if isinstance(each.mended, Scenario)]
    runs = iter(model.replay(scenarios) if scenarios else ())
    given = []
    for code, message, remedy, form, mended in found:
        time = next(runs).microseconds if isinstance(mended, Scenario) else mended
        place = None if form is None else model.places[form]
        if (gain := 1 - max(time, model.floor) / model.run.microseconds) >= _LEAST_GAIN:
            given.append(
                Verdict(code, message.replace("{at}", f" at line {place.line}" if place else ""), remedy, place, gain)
            )
    return sorted(given, key=lambda verdict: -verdict.gain)


def _worst(model: Model, chosen: Sequence[int], times: Array | None = None) -> int | None:
    """The costliest of some forms, if together they matter."""
    times = model.run.busy if times is None else times
    matters = (
        sum(times[form] for form in chosen) > _LEAST_GAIN * (model.run.ends - model.run.starts)[model.working].sum()
    )
    return max(chosen, key=lambda form: times[form]) if matters else None


def _where(model: Model, test: Callable[[Form, Cost], object]) -> list[int]:
    return [number for number, pair in enumerate(zip(model.forms, model.scenario.costs, strict=True)) if test(*pair)]


def _is_repeated(model: Model, form: int) -> bool:
    """What each core does once cannot be joined with, or overlap, its next time."""
    return bool(model.run.counts[form] > 1.5 * model.working.sum())


def _with(model: Model, chosen: Sequence[int], mend: Callable[[Form, Cost], Cost]) -> Scenario:
    costs = list(model.scenario.costs)
    for number in chosen:
        costs[number] = mend(model.forms[number], costs[number])
    return replace(model.scenario, costs=costs)


def _fixed_part(cost: Cost, share: float) -> Cost:
    fixed = (cost.issue, cost.latency, cost.miss_latency, cost.load_latency)
    issue, latency, miss, load = (time * share for time in fixed)
    return replace(cost, issue=issue, latency=latency, miss_latency=miss, load_latency=load)


def _in_fewer_turns(model: Model, worst: int, share: float, chosen: Collection[int]) -> Scenario:
    """The loop around `worst` makes only that share of its turns, each with more data.

    So the fixed costs shrink of the `chosen` forms, of those on the same tile, and of what runs about once a turn.
    """
    by_call, cycle = Counter[str](), model.prices.cycle
    for form, count in zip(model.forms, model.run.counts, strict=True):
        by_call[form.frame] += count
    on_tile = _where(model, lambda form, _: form.elements == model.forms[worst].elements)
    repeated = (by_call[model.forms[form].frame] for form in on_tile if _is_repeated(model, form))
    turns = min(repeated, default=by_call[model.forms[worst].frame])
    left = min(max(turns * share, _LEAST_TURNS * model.working.sum()), turns)

    def fewer(form: Form, cost: Cost) -> Cost:
        kept = min(max(left / by_call[form.frame], left / turns), 1)
        least = 0.0
        if form.action is Action.VECTOR:
            work = arithmetic(form)
            least = work.least * work.cycles / work.unconflicted * cycle
        return replace(_fixed_part(cost, kept), busy=least + (cost.busy - least) * kept)

    def is_in_turn(form: Form, _: Cost) -> bool:
        return form.action not in (Action.SCALAR, Action.MATRIX) and 0 < by_call[form.frame] <= 2 * turns

    return _with(model, list({*chosen, *on_tile, *_where(model, is_in_turn)}), fewer)


def _rereads(model: Model) -> Iterator[_Suspicion]:
    """The cube must read its factors again, and each core needs its own copy of what they share."""
    for number, extent in enumerate(model.recording.extents):
        moved, once_in_all = model.moved[number, 0], model.needed[number, 0]
        needed = max(once_in_all, min(model.run.touched[number, 2], once_in_all * model.blocks))
        if extent.role is Role.TILING or not needed or moved < 1.2 * needed or model.recording.cubes:
            continue
        loads = [
            index
            for index in _where(model, lambda _, cost: cost.deed is Deed.TRANSFER and not cost.writes)
            if (side := global_side(model.forms[index])) and side.place == number
        ]
        if (worst := _worst(model, loads)) is None:
            continue
        share = needed / moved

        def once(_: Form, cost: Cost, share: float = share) -> Cost:
            return replace(_fixed_part(cost, share), busy=cost.busy * share, weight=share)

        name = extent.name.partition("`")[2].rstrip("`") or extent.name
        remedy = "keep it in the Unified Buffer between the passes, or join them"
        by_whom = " by each core that needs it" if needed > 1.5 * once_in_all else ""
        message = f"{name} is read {1 / share:.1f} times{by_whom}, most{{at}}"
        yield _Suspicion("reread", message, remedy, worst, _with(model, loads, once))


def _small_copies(model: Model) -> Iterator[_Suspicion]:
    def size(cost: Cost) -> int:
        is_strided = cost.bursts > 1 and cost.stride != cost.length
        return cost.length if is_strided and cost.length < c.LINE else cost.bursts * cost.length

    small = _where(model, lambda _, cost: cost.deed is Deed.TRANSFER and size(cost) < _GOOD_COPY)
    small = [form for form in small if not model.forms[form].pieces.count]
    # One copy for each core cannot be joined with another.
    counts, costs = model.run.counts, model.scenario.costs
    small = [form for form in small if counts[form] * costs[form].bursts > 1.5 * model.working.sum()]
    if (worst := _worst(model, small)) is not None:
        message = f"copies of {size(costs[worst]):,} bytes{{at}}"
        remedy = f"move {_GOOD_COPY // 1024} KiB or more in each, in rows of {c.LINE} bytes or more"
        mended = _in_fewer_turns(model, worst, size(costs[worst]) / _GOOD_COPY, small)
        if size(costs[worst]) < costs[worst].bursts * costs[worst].length:  # it is the rows that are short
            mended = _with(model, small, lambda _, cost: replace(cost, busy=cost.busy * min(size(cost) / c.LINE, 1)))
        yield _Suspicion("small-copies", message, remedy, worst, mended)


def _addresses(model: Model) -> Iterator[_Suspicion]:
    scenario, everything = model.scenario, range(len(model.forms))
    if (worst := _worst(model, everything, model.run.off_grid)) is not None:
        message = f"the copy{{at}} starts its rows off the {c.LINE}-byte grid"
        mended = replace(scenario, shared=replace(scenario.shared, off_grid=1))
        yield _Suspicion("unaligned", message, f"start tiles and rows at multiples of {c.LINE} bytes", worst, mended)
    if (worst := _worst(model, everything, model.run.contested)) is not None:
        mended = replace(scenario, shared=replace(scenario.shared, same_address=1))
        remedy = "let each core begin at another tile"
        yield _Suspicion("same-address", "cores copy the same address at the same time{at}", remedy, worst, mended)


def _conflicts(model: Model) -> Iterator[_Suspicion]:
    def lost(form: Form) -> float:
        work = arithmetic(form)
        return (work.cycles - work.unconflicted) * model.prices.cycle

    chosen = _where(model, lambda form, _: form.action is Action.VECTOR and form.call not in RECIPES and lost(form))
    times = np.zeros(len(model.forms))
    times[chosen] = [lost(model.forms[number]) * model.run.counts[number] for number in chosen]
    if (worst := _worst(model, chosen, times)) is not None:
        mended = _with(model, chosen, lambda form, cost: replace(cost, busy=cost.busy - lost(form)))
        form = model.forms[worst]
        yield _Suspicion(
            "bank-conflict", f"a bank conflict{{at}}, in {form.call}", banks.conflict(form)[1], worst, mended
        )


def _short_calls(model: Model) -> Iterator[_Suspicion]:
    def share(form: Form) -> float:
        return form.elements * bits_of(form) / REPEAT_BITS / _GOOD_REPEATS

    chosen = _where(model, lambda form, _: form.action is Action.VECTOR and share(form) < 0.5)
    chosen = [form for form in chosen if _is_repeated(model, form)]
    if (worst := _worst(model, chosen)) is not None:
        form = model.forms[worst]
        message = f"{form.call}{{at}} takes only {form.elements:,} elements a call"
        remedy = "give each call several rows, or a longer tile"
        yield _Suspicion("short-calls", message, remedy, worst, _in_fewer_turns(model, worst, share(form), chosen))


def _scalars(model: Model) -> Iterator[_Suspicion]:
    def as_vectors(_: Form, cost: Cost) -> Cost:
        return replace(_fixed_part(cost, 1 / _LANES), busy=cost.busy / _LANES)

    chosen, counts = _where(model, lambda form, _: form.action is Action.SCALAR), model.run.counts
    chosen = [form for form in chosen if counts[form] > _LANES * model.working.sum()]
    if (worst := _worst(model, chosen)) is None:
        return
    # The access says more than the loop around it, unless it is the lesser part.
    accesses = [form for form in chosen if model.forms[form].call != ARITHMETIC]
    if sum(model.run.busy[accesses]) > sum(model.run.busy[chosen]) / 5:
        worst = max(accesses, key=lambda form: model.run.busy[form])
    named = model.forms[worst]
    count = sum(counts[form] for form in chosen if model.forms[form].frame == named.frame)
    message = f"{'scalar arithmetic' if named.call == ARITHMETIC else named.call}{{at}} runs {count:,.0f} times"
    remedy = "copy tiles, and use vector calls on them" if global_side(named) else "use vector calls"
    yield _Suspicion("scalar", message, remedy, worst, _with(model, chosen, as_vectors))


def _base_blocks(model: Model) -> Iterator[_Suspicion]:
    """A Matmul object with good blocks is bound by its products or its bytes."""

    def unbound(form: Form, _: Cost) -> Cost:
        return model.prices.of(replace(form, pieces=Piecemeal(1, 1, 0, 0, False, True)))

    chosen = _where(model, lambda form, _: form.pieces.count)
    if (worst := _worst(model, chosen)) is not None:
        is_single = any(model.forms[form].pieces.is_single for form in chosen)
        fault = "cannot load ahead" if is_single else "works in small pieces"
        remedy = "use CFG_MDL, base blocks that fill L0, and a depthA1 and depthB1 of twice their steps"
        yield _Suspicion("matmul-blocks", f"the Matmul{{at}} {fault}", remedy, worst, _with(model, chosen, unbound))


def _no_overlap(model: Model) -> Iterator[_Suspicion]:
    run = model.run
    core = int(np.argmax(run.ends - run.starts))
    pipes, span = run.pipes[core], run.ends[core] - run.starts[core]
    loads = _where(model, lambda form, cost: form.pipe is Pipeline.MTE2 and cost.deed is Deed.TRANSFER)
    loads = [form for form in loads if _is_repeated(model, form)]
    computing, copying = max(pipes[Pipeline.V], pipes[Pipeline.M]), max(pipes[Pipeline.MTE2], pipes[Pipeline.MTE3])
    if computing + copying > span or min(computing, copying) < _LEAST_GAIN * span or model.scalar_share > 0.5:
        return
    if (worst := _worst(model, loads)) is None:
        return
    repeated = [number for number in range(len(model.forms)) if _is_repeated(model, number)]
    singles = [number for number in repeated if model.forms[number].stays > 0]
    stops = [n for n in repeated if (model.forms[n].action, model.forms[n].pipe) == (Action.BARRIER, Pipeline.ALL)]
    remedies = ["give each queue two buffers"] * bool(singles)
    remedies += ["use no PipeBarrier<PIPE_ALL> in the loop"] * bool(stops)

    def overlapped(form: Form, cost: Cost) -> Cost:
        """The arithmetic still waits for its load, and the store for the arithmetic."""
        if cost.deed is Deed.BARRIER and form.pipe in (Pipeline.MTE2, Pipeline.MTE3, Pipeline.ALL):
            return replace(cost, deed=Deed.NOTHING)
        if singles and cost.deed is Deed.WAIT and (form.pipe is Pipeline.MTE2 or form.call == "AllocTensor"):
            return replace(cost, lags=True)
        # Where a kernel has no synchronisation, its loads follow the other pipes without a flag.
        return replace(cost, follows=0) if singles and form.pipe is Pipeline.MTE2 else cost

    if remedies:
        worst = worst if worst in singles else (singles or stops)[0]
        message, mended = "copies and arithmetic never overlap, as{at}", _with(model, repeated, overlapped)
        yield _Suspicion("no-overlap", message, ", and ".join(remedies), worst, mended)


def _cores(model: Model) -> Iterator[_Suspicion]:
    """The work is shared out evenly. But each further block takes its time to start, and waits for its first load."""
    run, size, room = model.run, model.cores_in_block, model.room
    spans = (run.ends - run.starts).reshape(-1, size).max(axis=1)
    busy, fixed = model.working_blocks, c.LOAD_LATENCY + c.STORE_LATENCY
    work = np.maximum(spans - fixed, 0).sum()
    even, best = min((c.LAUNCH + fixed + n * c.BLOCK_START + work / n, n) for n in range(1, room + 1))
    remedy = f"share the work evenly among {counted(best, 'block')}"
    if busy < best:
        idle = f"{(room - busy) * size} of {room * size} cores are idle"
        message = idle if best == room else f"{idle}, and {(best - busy) * size} of those would be worth starting"
        yield _Suspicion("idle-cores", message, remedy, None, even)
    elif model.blocks > room:
        yield _Suspicion("many-blocks", f"{model.blocks:,} blocks take turns, {room} at a time", remedy, None, even)
    elif (excess := spans.max() / spans.mean()) > 1.15 and model.blocks <= 2 * best:
        yield _Suspicion("uneven", f"the slowest core works {excess:.1f} times as long as the mean", remedy, None, even)
    elif model.blocks > 2 * best:
        yield _Suspicion("many-blocks", f"starting {model.blocks} blocks takes most of the time", remedy, None, even)


def _second_vector_core(model: Model) -> Iterator[_Suspicion]:
    def halved(_: Form, cost: Cost) -> Cost:
        return replace(_fixed_part(cost, 0.5), busy=cost.busy / 2, weight=cost.weight / 2)

    if model.recording.cubes and model.recording.vectors == 1:
        mended = _with(model, _where(model, lambda form, _: form.kind is CoreKind.VECTOR), halved)
        remedy = "give each cube two vector cores, as with KERNEL_TYPE_MIX_AIC_1_2"
        yield _Suspicion("idle-cores", "every second vector core is idle", remedy, None, mended)


_FINDERS = (
    *(_rereads, _small_copies, _addresses, _no_overlap),
    *(_conflicts, _short_calls, _scalars, _base_blocks, _cores, _second_vector_core),
)
