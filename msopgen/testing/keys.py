"""Each tiling key is a path of its own through the kernel, and meets the attributes and values that the first does."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.model.dtypes import DType
from msopgen.testing import untested
from msopgen.testing.case import Case, Options, Reference, Refused
from msopgen.testing.families import plan_of
from msopgen.testing.series import ValueCase
from msopgen.testing.setups import Setup, attribute_values, bounds_among, elements
from msopgen.testing.subject import Subject
from msopgen.testing.traits import traits_of
from msopgen.testing.values import Kind

Takes = Callable[[Case, Reference | None, str], bool]

# In elements: enough to hold all that a kind of value has, too many to add rows to, and too many for twenty calls.
_ENOUGH, _SMALL, _MOST = 100, 1 << 16, 1 << 22


def has_keys(subject: Subject) -> bool:
    try:
        emulator = subject.emulator
    except MsopgenError:
        return False  # the other cases report it
    return emulator is not None and (emulator.kernel.is_template or len(emulator.kernel.keys or ()) > 1)


class KeyCase(ValueCase):
    """The other cases vary the attributes at the first of `chosen`, and the values in the setups of `valued`.

    It is a case of its own only where no sizes grow. Otherwise `tiles` has it `meet` those that it found.
    """

    def __init__(
        self,
        subject: Subject,
        options: Options,
        dtypes: tuple[DType, ...],
        chosen: Sequence[Setup],
        valued: Sequence[Setup],
        kinds: Sequence[Kind],
    ) -> None:
        super().__init__(subject, options, dtypes, chosen, "keys", kinds, ())
        self._valued = valued

    def _make_calls(self, reference: Reference | None) -> None:
        __tracebackhide__ = True
        self.meet((), self._takes, reference)
        if not self._taken:
            pytest.skip(f"the shapes of {self._op.name} choose no further tiling key")

    def meet(self, grown: Sequence[Setup], takes: Takes, reference: Reference | None) -> None:
        __tracebackhide__ = True
        traits = traits_of(self._op, reference)
        lacking = {Kind.INFINITIES, Kind.NAN} if self._subject.saturates else {Kind.NAN} if traits.sorts else set()
        kinds = [kind for kind in self._kinds if kind not in lacking]

        def key_of(case: Case) -> int | None:
            try:
                shapes = case._shapes(case._expected(reference, case._arguments())) if case._needs_shapes() else None
                plan = plan_of(case, shapes)
            except (Refused, pytest.fail.Exception):  # a tiling that crashes fails the call itself
                return None
            return plan.key if plan else None

        by_key: dict[int, list[Setup]] = {}
        for setup in sorted(filter(elements, (*self._setups, *grown)), key=_smallest_first):
            if (key := key_of(self._case(setup))) is not None:
                by_key.setdefault(key, []).append(setup)
        has_attrs = key_of(self._case(self._setup))
        has_values = {
            next((key for key in map(key_of, self._attempts(setup, kind, traits)) if key is not None), None)
            for setup in self._valued
            for kind in kinds[:1]
        }
        for key, setups in by_key.items():
            why, own_kinds = f"the tiling key {key}", () if key in has_values else kinds
            if key == has_attrs and not own_kinds:
                continue
            small = (setup for setup in setups if elements(setup) <= _MOST)
            if (base := next((setup for setup in small if takes(self._case(setup), reference, why)), None)) is None:
                untested.RECORD.gap(f"{self._op.name} with other attributes and values at {why}: no small call has it")
                continue
            for case in map(self._case, self._with_other_attrs(base)) if key != has_attrs else ():
                if (own := key_of(case)) == key or own not in by_key:
                    takes(case, reference, why)
            for kind in own_kinds:
                most = max(elements(base), _SMALL)
                cases = (case for case in self._attempts(base, kind, traits) if elements(case._setup) <= most)
                any(takes(case, reference, why) for case in cases if key_of(case) == key)

    def _with_other_attrs(self, base: Setup) -> Iterator[Setup]:
        """A guess keeps the attributes that chose the key. Stated ones go together only as they were stated."""
        usual, seen = self._setup.attrs, [base.attrs]
        for other in self._setups:
            changed = {name: value for name, value in other.attrs.items() if name not in usual}
            attrs = {**base.attrs, **changed} if other.varied else other.attrs
            varied = tuple(dict.fromkeys((*base.varied, *other.varied))) if other.varied else ()
            setup = base._replace(attrs=attrs, varied=varied)
            values = attribute_values(self._op, setup)
            bounds = bounds_among([name for name, value in values.items() if type(value) in (int, float)])
            if repr(attrs) not in map(repr, seen) and not any(values[low] > values[high] for low, high in bounds):
                seen.append(attrs)
                yield setup


def _smallest_first(setup: Setup) -> tuple[bool, int, int]:
    count = elements(setup)
    return count < _ENOUGH, count if count >= _ENOUGH else -count, len(setup.varied)
