"""Larger sizes than those that a test states. Its kernel may be made for these alone, so each axis is tried first."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from math import gcd

import pytest

from msopgen.host.ascendc.codes import KernelCode
from msopgen.host.errors import has_code
from msopgen.testing import untested
from msopgen.testing.case import Case, Reference, Refused
from msopgen.testing.families import Family
from msopgen.testing.fitting import fits
from msopgen.testing.setups import Setup, elements, regrown, shapes_in
from msopgen.testing.sizes import PAST_16_BITS, Growth, SizeCase

_BLOCK = 32  # a kernel for one size is also right at the others that fill as many blocks
_SHORT = (2, 8)
_MOST_IN_LONG_AXIS = 5_000_000  # elements, where the other axes cannot shrink
_ADVICE = (
    "\n  help: the kernel is right at other sizes of this axis, so `shapes` was carried on; if it need not take this"
    " one, refuse it in `requires` or the tiling, or pass `grow=False`"
)


class StatedSizeCase(SizeCase):
    """An axis grows if the stated shapes differ in it, or if the kernel is right at a size nearby."""

    def _make_calls(self, reference: Reference | None) -> None:
        __tracebackhide__ = True
        self._wrong: list[str] = []
        self._counted: list[object] = []
        units = ((growth, self._unit(growth, reference)) for growth in self._growths)
        every, self._growths = self._growths, [growth._replace(unit=unit) for growth, unit in units if unit]
        try:
            super()._make_calls(reference)
        finally:
            self._growths = every
        if self._wrong:
            gap = f"beyond what its stated shapes have in common, since it fails at {self._wrong[0]}: see `grow=True`"
            untested.RECORD.gap(f"{self._op.name} {gap}")
        if not self._taken:
            pytest.skip(f"{self._op.name} takes no larger shape than the stated ones")

    def _unit(self, growth: Growth, reference: Reference | None) -> int:
        """What the sizes of this axis stay multiples of, or 0 if it is not to grow."""
        stated = set(self._stated_sizes(growth))
        size, unit = growth.size, gcd(*stated)

        def is_right(n: int) -> bool:
            return self._is_right(regrown(growth.setup, {size: n}), reference)

        self._last_refused = ""
        if unit == 1 or is_right(size + _BLOCK + 1):
            return 1
        if len(stated) > 1 or is_right((3 + _BLOCK // size) * size):
            return unit
        refused = self._last_refused
        if size % 2 == 0 and size >= 2 * _BLOCK and is_right(size // 2):
            return unit
        if refused:
            untested.RECORD.refused_size(self._op, refused)
        return 0

    def _many_short_rows(self, family: Family, reference: Reference | None) -> bool:
        """The other axes that grow shrink instead, if the kernel is right so."""
        __tracebackhide__ = True
        start = family.at(family.size)
        if (axis := (shapes_in(start), family.size)) in self._counted:  # with other attributes
            return False
        own = [item for item in self._growths if shapes_in(item.setup) == shapes_in(start) and item.size != family.size]
        choices = ({size: min(-(-short // unit) * unit, size) for _, size, unit, _ in own} for short in _SHORT)
        least = next((sizes for sizes in choices if self._is_right(regrown(start, sizes), reference)), {})
        try:
            thin = family.with_sizes(least, reference)
        except Refused:
            return False
        n = thin.accepted(PAST_16_BITS)
        if n is None:
            if refused := thin.refused_after(thin.largest_accepted(PAST_16_BITS), 2 * PAST_16_BITS):
                untested.RECORD.refused_size(self._op, refused._setup_label())
            return False
        if n > thin.affordable or elements(thin.at(n)) > _MOST_IN_LONG_AXIS:
            untested.RECORD.gap(f"{self._op.name} past 16 bits in some axes, since the others cannot shrink enough")
            return False
        self._counted.append(axis)
        return self._takes(thin.case(n), reference, "an axis that is longer than 16 bits count")

    def _stated_sizes(self, growth: Growth) -> Iterator[int]:
        """Those that stand where its size does. A size of 0 or 1 is an edge, and no sign of a loop."""
        own = shapes_in(growth.setup)
        for other in map(shapes_in, growth.stated):
            if list(map(len, other)) == list(map(len, own)):
                pairs = (pair for shapes in zip(own, other, strict=True) for pair in zip(*shapes, strict=True))
                if len(sizes := {theirs for ours, theirs in pairs if ours == growth.size}) == 1:
                    yield from sizes - {0, 1}

    def _is_right(self, setup: Setup, reference: Reference | None) -> bool:
        __tracebackhide__ = True
        # A call that goes astray may stop a real device.
        if self._subject.kernels.conditions.device or not fits(self._op, setup):
            return False
        case = self._case(setup)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                case.attempt(reference)
        except pytest.fail.Exception:
            if case._fails_every_call:
                raise
            self._wrong.append(case._setup_label())
            return False
        except (Refused, ValueError) as refusal:  # the latter from `values` that have the stated shape
            self._last_refused = case._setup_label() if str(refusal) == "the kernel" else ""
            return False
        return True

    def _takes(self, case: Case, reference: Reference | None, why: str = "") -> bool:
        __tracebackhide__ = True
        try:
            return super()._takes(case, reference, why)
        except pytest.fail.Exception as failure:
            # A kernel that holds a whole axis at once has a largest size, and its author chose shapes below that.
            if case._error and has_code(case._error, KernelCode["BUFFER_OVERFLOW"]):
                self._wrong.append(case._setup_label())
                return False
            failure.msg = f"{failure}{'' if case._fails_every_call else _ADVICE}"
            raise
