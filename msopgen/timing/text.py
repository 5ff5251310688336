"""An estimate in words."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from msopgen.diagnostics import Place
from msopgen.host.ascendc.chips import spelled
from msopgen.timing.estimate import Estimate
from msopgen.timing.model import Model

JOBS = {
    "S": "scalar",
    "V": "vector",
    "M": "cube",
    "MTE1": "to L0",
    "MTE2": "loads",
    "MTE3": "stores",
    "FIX": "from L0C",
}
_BAR, _LINES = 30, 15
_NOTABLE = 1.03


def duration(microseconds: float) -> str:
    scale, unit = (1, "µs") if microseconds < 999.5 else (1e-3, "ms") if microseconds < 999_500 else (1e-6, "s")
    return f"{microseconds * scale:.3g} {unit}"


def core_name(model: Model, number: int, digits: int = 1) -> str:
    cubes, vectors = model.recording.cubes, model.recording.vectors
    block, within = divmod(number, model.cores_in_block)
    kind, index = (
        ("cube core", block * cubes + within) if within < cubes else ("core", block * vectors + within - cubes)
    )
    return f"{kind} {index:0{digits}}"


def short(place: Place | None) -> str:
    return f"{Path(place.file).name}:{place.line}" if place else "an unknown line"


def described(estimate: Estimate, by_line: bool = False) -> Iterator[str]:
    model, time = estimate.model, estimate.microseconds
    chip = spelled(model.chip.model or model.chip.series)
    rough = f"; rough, as {estimate.doubt}" if estimate.doubt else ""
    yield f"  estimate        {duration(time)} on an {chip}, from a model and not a device{rough}"
    start = "in L2" if model.run.is_warm else "in HBM"
    yield f"  floor           {duration(estimate.floor)} for the least bytes and arithmetic, with the tensors {start}"
    if model.cold > time * _NOTABLE:
        yield f"  cold            {duration(model.cold)} with the tensors in HBM, as they may be inside a model"
    for name, busy in estimate.pipes.items():
        filled = min(round(_BAR * busy / time), _BAR)
        mark = "  <- the busiest" if name == estimate.bound else ""
        yield f"  {f'{name} {JOBS[name]}':16}{'#' * filled}{'.' * (_BAR - filled)} {duration(busy)}{mark}"
    spans = model.run.ends - model.run.starts
    slowest = f"{core_name(model, estimate.slowest_core)}, {duration(spans[estimate.slowest_core])}"
    turns = f"; {model.blocks} blocks take turns, {model.room} at a time" if model.blocks > model.room else ""
    yield f"  slowest         {slowest}; the mean is {duration(spans.mean())}{turns}"
    if skipped := sum(track.like >= 0 for track in model.recording.tracks):
        yield f"  sampled         {skipped} of {len(spans)} cores were not run, and count as a neighbour that was"
    for verdict in estimate.verdicts:
        where = f" ({short(verdict.place)})" if verdict.place else ""
        yield f"  verdict         {verdict.message}: about {min(verdict.gain, 0.99):.0%} to gain{where}"
        yield f"                  help: {verdict.remedy}"
    if not estimate.verdicts:
        yield f"  verdict         nothing found to gain 3%; it takes {time / estimate.floor:.2f} times its floor"
    if by_line:
        yield "  by line         a mean core's time; the pipes overlap"
        for line in estimate.lines()[:_LINES]:
            cost = f"{duration(line.microseconds):>9} {line.microseconds / time:>4.0%}"
            yield f"    {cost}  {line.pipe:4}  {short(line.place)}  {line.calls} x {line.times:,}"
