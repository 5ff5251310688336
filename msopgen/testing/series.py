"""Cases that make several calls, and choose them as they run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.model.dtypes import DType
from msopgen.spelling import host
from msopgen.testing import untested
from msopgen.testing.arguments import Arguments, for_reference, varied_inputs
from msopgen.testing.case import Case, Options, Reference, Refused
from msopgen.testing.compare import TOLERANCES
from msopgen.testing.fitting import fits
from msopgen.testing.operands import is_operand
from msopgen.testing.setups import Setup, Standing, attribute_values, regrown, shapes_in
from msopgen.testing.subject import Subject, fail
from msopgen.testing.traits import Listener, Traits, traits_of
from msopgen.testing.values import SPECIAL, Draw, Kind
from msopgen.testing.variations import is_named_as_operand

# The cases, and the kinds of value in the calls of each.
VALUE_CASES = {
    "large": (Kind.LARGE, Kind.HUGE),
    "tiny": (Kind.TINY,),
    "signs": (Kind.ABOVE, Kind.BELOW),
    "ties": (Kind.TIES,),
    "constants": (Kind.CONSTANTS,),
    "zeros": (Kind.ZEROS,),
    "limits": (Kind.INTEGER_LIMITS, Kind.FLOAT_LIMITS),
    "infinities": (Kind.INFINITIES,),
    "nan": (Kind.NAN,),
}
_MORE_ROWS = 8


class Series(Case):
    """Each of its calls is a guess, which anyone may refuse. It is skipped if none is taken."""

    def __init__(
        self, subject: Subject, options: Options, dtypes: tuple[DType, ...], setups: Sequence[Setup], name: str
    ) -> None:
        super().__init__(subject, options, dtypes, setups[0])
        self._setups, self._name = setups, name
        self._taken, self._refuser = False, "the shape rule"

    def check(self, reference: Reference | None = None) -> None:
        __tracebackhide__ = True
        self._taken = False
        try:
            self._make_calls(reference)
        except MsopgenError as error:
            fail(str(error))
        if not self._taken:
            untested.RECORD.refused(self._op, self._refuser, self._name)
            pytest.skip(f"{self._op.name}: {self._refuser} refuses {self._name}")

    def _make_calls(self, reference: Reference | None) -> None:
        raise NotImplementedError

    def _setup_label(self) -> str:
        return self._name

    def _case(self, setup: Setup, subject: Subject | None = None, options: Options | None = None) -> Case:
        setup = setup._replace(standing=Standing.GUESS)
        return Case(subject or self._subject, options or self._options, self._dtypes, setup)

    def _takes(self, case: Case, reference: Reference | None, why: str = "") -> bool:
        """Make one call. `why` says in a failure what is particular about it."""
        __tracebackhide__ = True
        kind = case._setup.draw.kind
        try:
            case.attempt(reference)
        except Refused as refusal:
            self._refuser = str(refusal)
            return False
        except pytest.fail.Exception as failure:
            if case._fails_every_call:
                raise
            particular = " and ".join(filter(None, [why, "" if kind is Kind.ORDINARY else kind.value]))
            heading = f"In the call {case._setup_label()}{particular and ', with '}{particular}:"
            fail(f"{heading}\n{failure}{_advice(kind)}")
        self._taken = True
        return True

    def _given(self, attribute: str) -> tuple[Arguments, str]:
        """What the reference gets in the first setup, and this attribute's name there."""
        parameter = next(own for own, attr in host.parameters(self._op)[1].items() if attr.name == attribute)
        return for_reference(self._op, self._case(self._setup)._arguments()), parameter

    def _give_up(self, gap: str) -> None:
        untested.RECORD.gap(f"{self._op.name} {gap}")
        pytest.skip(f"Not tested: {self._op.name} {gap}")


class ValueCase(Series):
    """Some kinds of value, in each of the setups, and in those of `wide` whose attribute is an operand."""

    def __init__(
        self,
        subject: Subject,
        options: Options,
        dtypes: tuple[DType, ...],
        setups: Sequence[Setup],
        name: str,
        kinds: Sequence[Kind],
        wide: Sequence[Setup],
    ) -> None:
        super().__init__(subject, options, dtypes, setups, name)
        self._kinds, self._wide = kinds, wide

    def _make_calls(self, reference: Reference | None) -> None:
        __tracebackhide__ = True
        traits = traits_of(self._op, reference)
        if self._subject.saturates and set(self._kinds) <= {Kind.INFINITIES, Kind.NAN}:
            self._give_up("with NaN and infinities on the 310P, which has neither")
        if traits.sorts and Kind.NAN in self._kinds:
            self._give_up("with NaN, since its reference sorts, and NaN has no agreed place in an order")
        for setup in (*self._setups, *(setup for setup in self._wide if self._is_operand(setup.varied[0], reference))):
            for kind in self._kinds:
                any(self._takes(case, reference) for case in self._attempts(setup, kind, traits))
            if Kind.TINY in self._kinds and traits.is_exact_near_zero and self._options.atol is None:
                self._near_zero(setup, reference)

    def _is_operand(self, name: str, reference: Reference | None) -> bool:
        if is_named_as_operand(name):
            return True
        if reference is None:
            return False
        return is_operand(reference, *self._given(name))

    def _attempts(self, setup: Setup, kind: Kind, traits: Traits) -> Iterator[Case]:
        """The first that is taken will do."""
        attrs = attribute_values(self._op, setup).values()
        numbers = (item for value in attrs for item in (value if isinstance(value, list | tuple) else [value]))
        constants = (*(float(number) for number in numbers if isinstance(number, Real)), *traits.constants)
        # The difference of two infinities is NaN again.
        setup = setup._replace(draw=Draw(kind, constants, only_first=traits.sorts and kind is Kind.INFINITIES))
        varied = varied_inputs(self._op, self._dtypes, setup, self._options.values)
        first = next((shape[0] for shape in shapes_in(setup) if shape), 0)
        if varied and not self._options.states_shapes:
            larger = regrown(setup, {first: first * _MORE_ROWS})
            yield from [self._case(larger)] if fits(self._op, larger) else ()
        yield from [self._case(setup)] if varied else ()
        if len(varied) > 1:
            yield self._case(setup._replace(draw=setup.draw._replace(only_first=True)))

    def _near_zero(self, setup: Setup, reference: Reference | None) -> None:
        __tracebackhide__ = True
        outputs = self._dtypes[len(self._op.inputs) :]
        if outputs and {DType.FLOAT32, DType.FLOAT64}.issuperset(outputs):
            atol = max(TOLERANCES[dtype.value][1] for dtype in outputs) ** 2
            options = replace(self._options, atol=atol, rtol=self._options.rtol or 1e-3)
            case = self._case(setup._replace(draw=Draw(Kind.TINY)), options=options)
            self._takes(case, reference, "a reference whose `log1p` or `expm1` keeps the digits of small results")


class WordCase(Series):
    """A string attribute with no `allowed`, at each value that the reference or the formula compares it with."""

    def _make_calls(self, reference: Reference | None) -> None:
        __tracebackhide__ = True
        setup, name = self._setup, self._setup.varied[0]
        words = re.findall(rf"""\b{name}\s*[=!]=\s*["']([^"']*)""", self._op.compute)
        if reference is not None:
            (given, parameter), listener = self._given(name), Listener("")
            setattr(given, parameter, listener)
            with suppress(Exception), np.errstate(all="ignore"):
                reference(given)
            words += listener.heard
        usual = attribute_values(self._op, setup)[name]
        if not (others := [word for word in dict.fromkeys(words) if word != usual]):
            self._give_up(f"with another `{name}`: list its values in `allowed`, or give `attrs=`")
        for word in others:
            self._takes(self._case(setup._replace(attrs={**setup.attrs, name: word})), reference)


def _advice(kind: Kind) -> str:
    if kind in SPECIAL:
        return "\n  help: if the operator need not take these, pass `special=False` to `cases`"
    if kind is Kind.ORDINARY:
        return ""
    return (
        "\n  help: if the operator does not take these, raise ValueError for them in the reference, or give `values=`"
    )
