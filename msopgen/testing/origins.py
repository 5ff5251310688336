"""Where wrong elements came from, as in "only the last tile of core 47, written at add.cpp:52".

A tile is what one copy writes. The emulator notes the writes in a second launch, so a case that passes pays nothing.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from msopgen.diagnostics import MsopgenError, counted
from msopgen.host.ascendc.findings import users_line
from msopgen.host.ascendc.messages import CoreKind, Writer
from msopgen.host.build.frames import look_up
from msopgen.host.calls.request import Array
from msopgen.testing.subject import Subject

_SHOWN = 4
Core = tuple[CoreKind, int]


class Origins:
    """`call` makes the failed call again."""

    def __init__(self, subject: Subject, call: Callable[[], object]) -> None:
        self._subject, self._call = subject, call

    def line(self, name: str, actual: Array, at: Array) -> str:
        """To follow the report on an output. `at` has the flat positions of its wrong elements."""
        writers = [writer for writer in self._writers if writer.tensor.endswith(f"`{name}`")]
        text = describe(writers, np.sort(at) * actual.itemsize)
        return text and f"\n  wrong: {text}"

    @cached_property
    def _writers(self) -> Sequence[Writer]:
        caller = self._subject.emulator
        if caller and not self._subject.kernels.conditions.debug:
            with suppress(MsopgenError), redirect_stdout(io.StringIO()):
                return caller.writers_in(self._call)
        return ()


def describe(writers: Sequence[Writer], wrong: Array) -> str:
    """`wrong` has the sorted offsets of the wrong elements in bytes."""
    tiles: dict[Core, dict[int, bool]] = {}  # by time: whether it holds a wrong element
    blamed = []
    for writer in writers:
        times, begins, ends = np.reshape(writer.spans, (-1, 3)).T
        hits = np.searchsorted(wrong, ends) > np.searchsorted(wrong, begins)
        own = tiles.setdefault((writer.kind, writer.core), {})
        own |= dict.fromkeys(times.tolist(), False) | dict.fromkeys(times[hits].tolist(), True)
        blamed += [writer] if hits.any() else []
    if not blamed:
        return "elements that no copy and no SetValue wrote" if writers else ""
    faults = {core: [own[time] for time in sorted(own)] for core, own in tiles.items() if any(own.values())}
    part = "" if any(writer.is_scalar for writer in blamed) else _tiles(faults.values())
    cores = _cores(faults, tiles)
    is_all = len(faults) == len(tiles) and part in ("", "every tile")
    only = "" if is_all or part.startswith("every") else "only "
    return f"{only}{f'{part} of ' if part else ''}{cores}{_lines(blamed)}"


def _tiles(rows: Collection[Sequence[bool]]) -> str:
    """Each row says of one core's tiles, in order, which are wrong. Empty if each core has but one."""
    if all(len(row) == 1 for row in rows):
        return ""
    patterns: dict[str, Callable[[int, int], bool]] = {
        "every tile": lambda number, count: True,
        "the last tile": lambda number, count: number == count - 1,
        "the first tile": lambda number, count: number == 0,
        "every tile but the first": lambda number, count: number > 0,
        "every tile but the last": lambda number, count: number < count - 1,
    }
    for words, fits in patterns.items():
        if all(is_wrong == fits(number, len(row)) for row in rows for number, is_wrong in enumerate(row)):
            return words
    numbers = {number for row in rows for number, is_wrong in enumerate(row) if is_wrong}
    if len(numbers) == 1:
        return f"tile {numbers.pop()} (counted from 0)"
    return f"{sum(map(sum, rows))} of the {sum(map(len, rows))} tiles"


def _cores(wrong: Collection[Core], writing: Mapping[Core, Any]) -> str:
    if len(wrong) == len(writing) > 1:
        return "every core"
    if len(wrong) > _SHOWN:
        return f"{len(wrong)} of {counted(len(writing), 'core')}"
    return ", ".join(f"{'cube ' if kind is CoreKind.CUBE else ''}core {index}" for kind, index in sorted(wrong))


def _lines(writers: Sequence[Writer]) -> str:
    places = filter(None, map(users_line, look_up(writer.frame for writer in writers).values()))
    names = list(dict.fromkeys(f"{Path(place.file).name}:{place.line}" for place in places))
    return f", written at {' and '.join(names[:_SHOWN])}" if names else ""
