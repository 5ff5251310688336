"""Sizes that follow from the kernel: several tiles on every core, tails, whole tiles, and each tiling key."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.testing import untested
from msopgen.testing.case import Case, Options, Reference, Refused
from msopgen.testing.families import Family
from msopgen.testing.fitting import fits
from msopgen.testing.keys import KeyCase
from msopgen.testing.series import Series
from msopgen.testing.setups import Setup, elements, regrown, shapes_in
from msopgen.testing.subject import FEW_CORES, Subject
from msopgen.testing.values import Draw, Kind

# The bytes that each core moves, in Unified Buffers. No tile is larger than one, so the last gives each core three.
_LADDER = (1 / 256, 1 / 16, 0.3, 1.15, 2.3)
_SEVERAL = 2.5
_MOST_CORES = 0.7  # the share that a tiling uses where it wants them all, and its pieces do not come out even
# In elements, where there is no tiling to ask: past three blocks of three tiles, 16 bits, and a chip's buffers.
_PAST_TILES, PAST_16_BITS, _PAST_BUFFERS = 20_000, 70_000, 2_500_000
_ROW = 37  # more than a block of any dtype, and a whole number of none
_MOST_KEY_CALLS = 16
_SHORT_ROW, _MOST_IN_SHORT_ROWS, _MOST_COUNTED = 2, 500_000, 2
_CHEAP = 4  # times less than a reference may take
LONG_KINDS = (Kind.ABOVE, Kind.LARGE, Kind.DROWNED)


class Growth(NamedTuple):
    setup: Setup
    size: int  # the one that grows
    unit: int = 1  # which it stays a multiple of
    stated: Sequence[Setup] = ()  # by the test, this setup among them


def growths(op: Operator, setup: Setup, axes: Sequence[int] | None = None) -> Iterator[Growth]:
    """Each size of the setup, or of these axes of its first tensor. Short rows are first made longer than a block."""
    shapes = shapes_in(setup)
    if not shapes or not elements(setup):
        return
    every = [size for shape in sorted(shapes, key=len, reverse=True) for size in shape]
    sizes = every if axes is None else [shapes[0][axis] for axis in axes if -len(shapes[0]) <= axis < len(shapes[0])]
    last = max(shapes, key=len)[-1:]
    for size in dict.fromkeys(size for size in sizes if size > 1):
        wider = regrown(setup, {row: _ROW for row in last if 1 < row < _ROW != size and row != size})
        yield Growth(wider if axes is not None and fits(op, wider) else setup, size)


class SizeCase(Series):
    """`tiles` follows the first growth that is taken, on all cores. `axes` follows the others.

    `axes` also tries long rows with these `kinds` of value, and the setups of `higher` ranks. `keys` is for a kernel
    that has several.
    """

    def __init__(
        self,
        subject: Subject,
        options: Options,
        dtypes: tuple[DType, ...],
        found: Sequence[Growth],
        name: str,
        is_thorough: bool,
        kinds: Sequence[Kind],
        higher: Sequence[Setup],
        keys: KeyCase | None,
    ) -> None:
        super().__init__(subject, options, dtypes, [growth.setup for growth in found], name)
        self._growths, self._is_thorough, self._kinds, self._higher = found, is_thorough, kinds, higher
        self._key_case = keys

    def _make_calls(self, reference: Reference | None) -> None:
        __tracebackhide__ = True
        if self._name == "axes":
            self._axes(reference)
            return
        for family in self._families(reference, self._subject):
            if self._climb(family, reference):
                break
        if self._key_case:
            self._key_case.meet(self._sizes_of_keys(reference), self._takes, reference)

    def _takes(self, case: Case, reference: Reference | None, why: str = "") -> bool:
        __tracebackhide__ = True
        is_taken, setup = super()._takes(case, reference, why), case._setup
        if not is_taken and self._refuser == "the kernel" and setup.draw.kind is Kind.ORDINARY and not setup.varied:
            untested.RECORD.refused_size(self._op, case._setup_label())
        return is_taken

    def _axes(self, reference: Reference | None) -> None:
        __tracebackhide__ = True
        subject, ranks, tried = self._few_cores(reference), set(), set()
        counted = 0
        for family in self._families(reference, subject):
            if not (n := self._deep(family, reference)):
                continue
            ranks.add(max(map(len, shapes_in(family.at(n)))))
            if self._is_thorough and n < PAST_16_BITS and (counted < _MOST_COUNTED or self._options.states_shapes):
                counted += self._many_short_rows(family, reference)
            # One axis that is reduced and one that is not will do.
            if family.is_reduced not in tried:
                tried.add(family.is_reduced)
                self._long_values(family, n, reference)
        # An operator that is made for one rank need not refuse the others.
        for setup in self._higher if len(ranks) > 1 else ():
            self._takes(self._case(setup), reference, "more axes")

    def _many_short_rows(self, family: Family, reference: Reference | None) -> bool:
        """Wide rows fill the tiles long before a counter of rows passes 16 bits."""
        __tracebackhide__ = True
        if family.affordable < _CHEAP * PAST_16_BITS or family.is_elementwise(reference):
            return False
        try:
            thin = family.with_sizes({_ROW: _SHORT_ROW}, reference)
        except Refused:
            return False
        n = thin.accepted(min(PAST_16_BITS, thin.with_elements(_MOST_IN_SHORT_ROWS)))
        # Several axes may make up the rows between them.
        if n is None or elements(thin.at(n)) < _SHORT_ROW * PAST_16_BITS:
            return False
        return self._takes(thin.case(n), reference, "more rows or columns than 16 bits count")

    def _long_values(self, family: Family, top: int, reference: Reference | None) -> None:
        """What a kernel carries from tile to tile, as a sum or a maximum, goes wrong only with some values."""
        __tracebackhide__ = True
        if not self._kinds or family.is_elementwise(reference):
            return
        emulator = family.case(2)._subject.emulator
        why = f"`--cores {emulator.chip.cores}` and long rows" if emulator else "long rows"
        shorter = family.accepted(min(top, family.with_elements(PAST_16_BITS))) or top
        for kind in self._kinds:
            self._takes(family.case(top if kind is Kind.DROWNED else shorter, draw=Draw(kind)), reference, why)

    def _families(self, reference: Reference | None, subject: Subject) -> Iterator[Family]:
        for setup, size, unit, _ in self._growths:
            try:
                yield Family(partial(self._case, subject=subject), setup, size, unit, reference)
            except Refused as refusal:
                self._refuser = str(refusal)

    def _few_cores(self, reference: Reference | None) -> Subject:
        """Unless the run has chosen its cores, or the tiling does not ask how many there are."""
        subject, emulator = self._subject, self._subject.emulator
        if emulator is None or subject.kernels.conditions.cores or emulator.chip.cores <= FEW_CORES:
            return subject
        fewer = subject.on_few_cores
        plans = (family.plan(n) for family in self._families(reference, fewer) if (n := self._top(family, FEW_CORES)))
        return fewer if all(plan and plan.blocks <= FEW_CORES for plan in islice(plans, 1)) else subject

    def _top(self, family: Family, cores: int) -> int | None:
        """The size that gives each of so many cores three tiles, or the largest that can be tried."""
        emulator = self._subject.emulator
        assert emulator is not None
        return self._affordable(family, family.with_bytes(_LADDER[-1] * emulator.chip.buffer * cores))

    def _affordable(self, family: Family, n: int) -> int | None:
        if n > family.affordable:
            untested.RECORD.gap(f"{self._op.name} at the sizes that its kernel calls for: its reference is too slow")
        wanted = min(n, family.affordable)
        found = family.largest_accepted(wanted)
        if refused := family.refused_after(found, wanted):
            untested.RECORD.refused_size(self._op, refused._setup_label())
        return found

    def _climb(self, family: Family, reference: Reference | None) -> bool:
        """Larger and larger, until each core copies several times as often as at first. Whether all cores took part."""
        __tracebackhide__ = True
        emulator = self._subject.emulator
        if emulator is None:
            most = _PAST_BUFFERS if self._subject.kernels.is_ascendc else 2 * PAST_16_BITS
            n = self._affordable(family, family.with_elements(most))
            return n is not None and self._takes(family.case(n), reference, "more elements than tiles and blocks hold")
        top = self._top(family, emulator.chip.cores)
        if top is None or (plan := family.plan(top)) is None:
            return False
        blocks, first = min(plan.blocks, emulator.chip.cores), 0.0
        for share in _LADDER:
            wanted = min(family.with_bytes(share * emulator.chip.buffer * blocks), top)
            n = top if wanted == top else _on_most_cores(family, wanted, blocks)
            if n is None or not self._takes(
                family.case(n), reference, "a size that is to give each core several tiles"
            ):
                continue
            cores = emulator.counts.cores if emulator.counts else ()
            moves = median([core.copies + core.scalar_reads + core.scalar_writes for core in cores] or [0])
            if n == top or (first and moves >= _SEVERAL * first):
                break
            first = first or moves
        return self._taken and blocks >= _MOST_CORES * emulator.chip.cores

    def _deep(self, family: Family, reference: Reference | None) -> int | None:
        """The first family gets a long sum of one sign, and the tile lengths that the tiling data shows.

        That is a vector, unless the shapes are stated: then any axis may be the one that is tiled, and all get these.
        It returns the size that the kernel took.
        """
        __tracebackhide__ = True
        emulator, is_first = family.case(2)._subject.emulator, not self._taken
        is_leading = is_first or (self._is_thorough and self._options.states_shapes)
        if emulator is None:
            n = self._affordable(family, family.with_elements(PAST_16_BITS))
            why = "more elements than a few tiles hold"
        else:
            n, why = self._top(family, min(emulator.chip.cores, FEW_CORES)), "several tiles"
        cores = f"`--cores {emulator.chip.cores}` and " if emulator else ""
        why = cores + why
        if n is None or (not is_first and family.is_flat(n)):
            return None
        draws = [Draw(Kind.POSITIVE), Draw()] if is_leading else [Draw()]
        is_taken = any(self._takes(family.case(n, draw=draw), reference, why) for draw in draws)
        if self._is_thorough and self._taken:
            # Tiles and chunks whose length is fixed in the kernel are mostly powers of two.
            power = 1 << max(min(n, n if is_leading else family.with_elements(_PAST_TILES)).bit_length() - 1, 1)
            whole = _whole_tiles(family, n) if is_leading else []
            for size in filter(family.takes, dict.fromkeys([power, power + 1, *whole])):
                self._takes(family.case(size), reference, f"{cores}a size at the end of a tile")
        return n if is_taken else None

    def _sizes_of_keys(self, reference: Reference | None) -> list[Setup]:
        """It tries each, and returns those that were taken."""
        __tracebackhide__ = True
        emulator = self._subject.emulator
        assert emulator is not None
        seen, taken = set[int](), []
        for family in self._families(reference, self._subject):
            top = self._top(family, emulator.chip.cores)
            for n, key in islice(_changes_of_key(family, top, seen), _MOST_KEY_CALLS) if top else ():
                if self._takes(family.case(n), reference, f"the tiling key {key}"):
                    taken.append(family.at(n))
            if emulator.kernel.keys and seen >= emulator.kernel.keys:
                break
        return taken


def _on_most_cores(family: Family, n: int, blocks: int) -> int | None:
    """Near `n`, with all cores at work. None if `n` is too small for that."""
    best, most = None, 0
    for percent in range(100, 112, 2):
        found = family.accepted(n * percent // 100)
        plan = family.plan(found) if found else None
        if plan is None or plan.blocks < _MOST_CORES * blocks:
            break
        if plan.blocks > most:
            best, most = found, plan.blocks
        if most >= blocks:
            break
    return best


def _whole_tiles(family: Family, top: int) -> list[int]:
    """A tile's length is a number of the tiling data that has stopped growing."""
    each = max(elements(family.at(2)) // 2, 1)
    found = []
    plan, other = family.plan(top), family.plan(family.accepted(top * 7 // 8) or top)
    if plan and other and other is not plan:
        words = (np.frombuffer(item.data, "<u4", len(item.data) // 4).tolist() for item in (plan, other))
        fixed = sorted({a for a, b in zip(*words, strict=False) if a == b and 32 <= a < top * each / 2})
        for length in fixed[-2:]:
            counts = (length, length + 1, 2 * length * plan.blocks)
            found += [count // each for count in counts if count % each == 0 and count <= top * each]
            # A tile may also be a piece of this axis alone.
            found += [n for n in (length, length + 1, 2 * length) if each > 1 and n <= top and not family.is_flat(n)]
    return found


def _changes_of_key(family: Family, top: int, seen: set[int]) -> Iterator[tuple[int, int]]:
    """A size for each key that is not yet `seen`, and the sizes on both sides of where it takes over from another."""
    unit = 32  # of sizes that are aligned for every dtype

    def key(n: int) -> int | None:
        return plan.key if (plan := family.plan(n)) else None

    def between(low: int, high: int) -> Iterator[tuple[int, int]]:
        if key(low) != key(high) and high - low <= unit:
            yield low, high
        elif key(low) != key(high):
            middle = (low + high) // 2 // unit * unit
            yield from (*between(low, middle), *between(middle, high))

    aligned = [unit << shift for shift in range(0, top.bit_length(), 2) if unit << shift < top]
    aligned += [top // unit * unit] if aligned else []
    for low, high in pairwise(aligned):
        for sides in between(low, high) if {key(low), key(high)} - seen else ():
            if not seen.issuperset(keys := [found for found in map(key, sides) if found is not None]):
                seen.update(keys)
                yield from ((n, found) for n in sides if (found := key(n)) is not None)
    for n in sorted({1, 3, 8, 16, *aligned, *(n + 5 for n in aligned), top}):
        if (found := key(n)) is not None and found not in seen:
            seen.add(found)
            yield n, found
