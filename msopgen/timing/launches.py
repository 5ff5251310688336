"""The estimates of a program's launches. One that is repeated is replayed once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.direct.messages import Launched
from msopgen.timing.estimate import RECORDED, TIMED_SERIES, Estimate, digest, untimed
from msopgen.timing.text import described, duration
from msopgen.timing.trace import write_trace

_SHOWN = 10


class Launches:
    def __init__(self, computes: bool = True) -> None:
        self.manner = replace(RECORDED, computes=computes)
        self.estimates: dict[tuple[str, bytes], Estimate] = {}
        self._repeats = Counter[tuple[str, bytes]]()
        self._untimed: set[str] = set()

    def add(self, launched: Launched, chip: Chip) -> None:
        if chip.series != TIMED_SERIES:
            self._untimed.add(chip.series)
            return
        key = launched.kernel, digest(launched.recording)
        self._repeats[key] += 1
        if key not in self.estimates:
            is_guessed = launched.needs_data and not self.manner.computes
            estimate = self.estimates[key] = Estimate(launched.recording, chip, is_guessed)
            # A script may delete the program once it has run.
            _ = estimate.model.places

    def report(self, by_line: bool, trace: Path | None) -> Iterator[str]:
        """Those that take most time in all, in the order of their first launches."""
        totals = {key: self._repeats[key] * estimate.microseconds for key, estimate in self.estimates.items()}
        longest = sorted(totals, key=lambda key: -totals[key])[:_SHOWN]
        shown = [key for key in totals if key in longest]
        for key in shown:
            estimate, repeats = self.estimates[key], self._repeats[key]
            again = f", launched {repeats:,} times" if repeats > 1 else ""
            yield f"{key[0]}, on {estimate.model.blocks} block{'s' if estimate.model.blocks > 1 else ''}{again}"
            yield from described(estimate, by_line)
        if self._repeats.total() > 1:
            rest = f", with {len(totals) - _SHOWN} kinds that are not shown" if len(totals) > _SHOWN else ""
            yield f"all {self._repeats.total():,} launches: an estimated {duration(sum(totals.values()))}{rest}"
        yield from map(untimed, sorted(self._untimed))
        if not self.manner.computes:
            yield "nothing was computed: the program's results are wrong, and order and data were not checked"
        if trace and shown:
            yield write_trace(trace, [(key[0], self.estimates[key].model) for key in shown])
