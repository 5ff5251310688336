"""What the user is told of one launch."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from msopgen.diagnostics import Place
from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.launches import Counts
from msopgen.host.ascendc.messages import Action, Pipeline, Recording
from msopgen.host.backend import Manner
from msopgen.timing.constants import DATA_CACHE
from msopgen.timing.costs import bits_of
from msopgen.timing.library import RECIPES
from msopgen.timing.model import PIPES, Model
from msopgen.timing.verdicts import Verdict, verdicts

TIMED_SERIES = "ascend910b"
RECORDED = Manner(records=True, cache_lines=DATA_CACHE)


def untimed(series: str) -> str:
    return f"no estimate for the {series}: only the 910B series has a model of time"


class Line(NamedTuple):
    place: Place | None
    pipe: str
    calls: str
    times: int
    microseconds: float  # on a mean core


class Estimate:
    """With `is_guessed`, the kernel's work depends on values that were made up."""

    def __init__(self, recording: Recording, chip: Chip, is_guessed: bool = False) -> None:
        self.model = model = Model(recording, chip)
        self.is_guessed = is_guessed
        self.microseconds, self.floor = model.run.microseconds, model.floor
        # As a profiler gives them: the mean over the cores that use the pipe, each of which may run several blocks.
        by_block = model.run.pipes.reshape(model.blocks, model.cores_in_block, -1)
        sharers = min(max(model.working_blocks, 1), model.room) * (by_block > 0).any(axis=0).sum(axis=0)
        times = zip(PIPES, by_block.sum(axis=(0, 1)), sharers, strict=True)
        self.pipes = {pipe.name: float(time / cores) for pipe, time, cores in times if time}
        self.bound = max(self.pipes, key=self.pipes.__getitem__, default=Pipeline.S.name)
        self.slowest_core = int(np.argmax(model.run.ends - model.run.starts))

    @property
    def doubt(self) -> str:
        """Why it is rough, if it is."""
        if not self.model.moved[1:].any():
            return "no access to a tensor was seen"
        if Pipeline.M.name in self.pipes or self.bound in (Pipeline.MTE1.name, Pipeline.FIX.name):
            return "it uses the cube"
        if self.bound == Pipeline.S.name or self.model.scalar_share > 1 / 3:
            return "it is bound by scalar work"
        return "it reads data that was made up, and may branch on it" if self.is_guessed else ""

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return verdicts(self.model)

    def lines(self) -> list[Line]:
        """The costliest first. Pipes overlap, so their sum is more than the time."""
        model, grouped = self.model, defaultdict(list)
        for number, (form, place) in enumerate(zip(model.forms, model.places, strict=True)):
            grouped[place, (form.pipe if form.action <= Action.MATRIX else Pipeline.S).name].append(number)
        cores = max(min(int(model.working.sum()), model.room * model.cores_in_block), 1)
        lines = []
        for (place, pipe), forms in grouped.items():
            calls = ", ".join(dict.fromkeys(model.forms[form].call for form in forms))
            count, time = int(model.run.counts[forms].sum()), float(model.run.busy[forms].sum())
            lines.append(Line(place, pipe, calls, count, time / cores))
        return sorted(lines, key=lambda line: -line.microseconds)

    def fields(self, by_line: bool = False) -> dict[str, Any]:
        def plain(item: Line | Verdict) -> dict[str, Any]:
            fields = {
                name: round(value, 3) if isinstance(value, float) else value for name, value in item._asdict().items()
            }
            del fields["place"]
            return fields | {"file": item.place and item.place.file, "line": item.place and item.place.line}

        return {
            "microseconds": round(self.microseconds, 3),
            "floor": round(self.floor, 3),
            "bound": self.bound,
            "rough": bool(self.doubt),
            "pipes": {name: round(time, 3) for name, time in self.pipes.items()},
            "cold": round(self.model.cold, 3),
            "slowest_core": self.slowest_core,
            "verdicts": list(map(plain, self.verdicts)),
            **({"lines": list(map(plain, self.lines()))} if by_line else {}),
        }


def digest(recording: Recording) -> bytes:
    """Equal for two launches that do the same work."""
    found = hashlib.sha256(repr((recording.forms, recording.extents)).encode())
    for track in recording.tracks:
        for part in (track.words, track.values):
            found.update(part.data)
        found.update(str(track.like).encode())
    return found.digest()


def with_library_calls(counts: Counts, recording: Recording) -> Counts:
    """The emulator counts a library call once, and here it counts as each of CANN's instructions."""
    forms = recording.forms
    recipes = [RECIPES.get(form.call) if form.action is Action.VECTOR else None for form in forms]
    more = np.array([each.passes(bits_of(form)) - 1 if each else 0 for each, form in zip(recipes, forms, strict=True)])
    if not more.any() or len(recording.tracks) != len(counts.cores):
        return counts
    cores, elements = [], more * np.array([form.elements for form in forms])
    for core, track in zip(counts.cores, recording.tracks, strict=True):
        words = (track if track.like < 0 else recording.tracks[track.like]).words.view(np.uint32)
        uses = np.bincount(words >> 8, minlength=len(forms))
        calls, covered = core.vector_calls + int(uses @ more), core.vector_elements + int(uses @ elements)
        cores.append(replace(core, vector_calls=calls, vector_elements=covered))
    return replace(counts, cores=tuple(cores))
