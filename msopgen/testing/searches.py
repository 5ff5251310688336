"""The cases that look for faults beyond an operator's shapes: in values, sizes, words and the gradient."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msopgen.model.dtypes import SIGNED, UNSIGNED, DType
from msopgen.model.operator import AttrKind
from msopgen.testing import untested
from msopgen.testing.arguments import varied_inputs
from msopgen.testing.case import Case, Options
from msopgen.testing.fitting import fits
from msopgen.testing.gradients import GradientCase, has_gradient
from msopgen.testing.keys import KeyCase, has_keys
from msopgen.testing.products import AwkwardCase, tiles_products
from msopgen.testing.series import VALUE_CASES, ValueCase, WordCase
from msopgen.testing.setups import Setup, Standing, elements, regrown, shapes_in
from msopgen.testing.sizes import LONG_KINDS, Growth, SizeCase, growths
from msopgen.testing.stated_sizes import StatedSizeCase
from msopgen.testing.subject import Subject
from msopgen.testing.values import SPECIAL, Draw, Kind
from msopgen.testing.variations import is_axis, wide_attrs

# In elements: what a setup should not pass to be tried with every kind of value, and what it must not.
_SMALL, _MOST = 1 << 16, 1 << 20
_MANY_ROWS = 259  # more than one vector call repeats
_HIGH_RANKS = (5, 8)
_WITHOUT_OVERFLOW = (Kind.TINY, Kind.TIES, Kind.CONSTANTS, Kind.ZEROS)


class Wishes(NamedTuple):
    special: bool
    grow: bool | None
    gradient: bool
    more_shapes: Sequence[object] = ()


def searches(
    subject: Subject,
    options: Options,
    wishes: Wishes,
    dtypes: tuple[DType, ...],
    chosen: Sequence[Setup],
    is_thorough: bool,
) -> Iterator[Case]:
    """For one dtype combination. One that `is_thorough` tries them with every attribute and layout of `chosen`."""
    op, models = subject.op, _models(chosen)
    if not models and any(map(elements, chosen)):
        untested.RECORD.gap(f"{op.name} with other kinds of value, since its shapes are so large: add a smaller one")
    firm = [setup for setup in models if setup.standing is Standing.FIRM]

    def suited(setup: Setup, kinds: Sequence[Kind]) -> list[Kind]:
        drawn = [kind for kind in kinds if varied_inputs(op, dtypes, setup._replace(draw=Draw(kind)), options.values)]
        return [kind for kind in drawn if _is_wanted(subject, wishes, dtypes, kind)]

    for name, kinds in VALUE_CASES.items() if firm else ():
        setups = (models if Kind.CONSTANTS in kinds else firm) if is_thorough else firm[:1]
        wide = []
        if Kind.CONSTANTS in kinds and suited(firm[0], [Kind.LARGE]):
            fixed = {name for setup in chosen if not setup.varied for name in setup.attrs}
            wide = [setup for setup in wide_attrs(op, dtypes, firm[0], fixed) if fits(op, setup)]
        if wanted := suited(firm[0], kinds):
            yield ValueCase(subject, options, dtypes, setups, name, wanted, wide)
    stated = {name for setup in chosen for name in setup.attrs}
    for attr in op.attrs if is_thorough else ():
        if attr.kind is AttrKind.STRING and not attr.allowed and attr.name not in stated:
            yield WordCase(subject, options, dtypes, [chosen[0]._replace(varied=(attr.name,))], attr.name)
    keys, found = None, []
    if has_keys(subject):
        every = suited(chosen[0], [kind for kinds in VALUE_CASES.values() for kind in kinds])
        keys = KeyCase(subject, options, dtypes, chosen, firm if is_thorough else firm[:1], every)
    if wishes.grow is not False:
        sizing = StatedSizeCase if options.states_shapes and not wishes.grow else SizeCase
        found = _growths(subject, options, chosen, models, is_thorough)
        higher = _of_high_ranks(chosen[0]) if is_thorough and not options.states_shapes else []
        higher = [setup for setup in higher if fits(op, setup)]
        for name in ("tiles", "axes") if found else ():
            long_kinds = suited(chosen[0], LONG_KINDS)
            yield sizing(subject, options, dtypes, found, name, is_thorough, long_kinds, higher, keys)
    else:
        untested.RECORD.gap(f"{op.name} with larger shapes, as `grow=False` asks")
    if keys and not found:
        yield keys
    if tiles_products(subject):
        yield AwkwardCase(subject, options, dtypes, chosen, "awkward")
    if op.gradient and not wishes.gradient:
        untested.RECORD.gap(f"{op.name} against its gradient, as `gradient=False` asks")
    elif firm and has_gradient(subject, dtypes):
        broadcast = [setup for setup in chosen if setup.standing is Standing.EDGE and len(set(shapes_in(setup))) > 1]
        setups = [*models, *broadcast] if is_thorough else firm[:1]
        yield GradientCase(subject, options, dtypes, setups, "gradient")


def _models(chosen: Sequence[Setup]) -> list[Setup]:
    """For each choice of attributes, absent inputs and ranks, the largest setup that is still small."""
    alike: dict[str, list[Setup]] = {}
    for setup in chosen:
        if (setup.standing is Standing.FIRM or setup.varied) and 0 < elements(setup) <= _MOST:
            absent = [name for name, spec in setup.inputs.items() if spec is None]
            alike.setdefault(repr((absent, setup.attrs, list(map(len, shapes_in(setup))))), []).append(setup)
    return [max(own, key=lambda setup: n if (n := elements(setup)) <= _SMALL else -n) for own in alike.values()]


def _of_high_ranks(setup: Setup) -> list[Setup]:
    """The tensors of the highest rank get more axes in front."""
    rank = max(map(len, shapes_in(setup)), default=0)
    highest = {name: spec for name, spec in setup.inputs.items() if isinstance(spec, tuple) and len(spec) == rank}
    return [
        setup._replace(
            inputs={
                **setup.inputs,
                **{name: (3, 1, *[2] * high)[: high - rank] + spec for name, spec in highest.items()},
            }
        )
        for high in _HIGH_RANKS
        if high > rank
    ]


def _is_wanted(subject: Subject, wishes: Wishes, dtypes: Sequence[DType], kind: Kind) -> bool:
    name = subject.op.name
    if kind in SPECIAL and not wishes.special:
        untested.RECORD.gap(f"{name} with NaN, infinities and the largest floats, as `special=False` asks")
        return False
    has_integers = not {*SIGNED, *UNSIGNED}.isdisjoint(dtypes)
    if subject.kernels.conditions.variant.sanitize and has_integers and kind not in _WITHOUT_OVERFLOW:
        untested.RECORD.gap(f"{name} with values that overflow an integer, at which the sanitizer would stop")
        return False
    return True


def _growths(
    subject: Subject, options: Options, chosen: Sequence[Setup], models: Sequence[Setup], is_thorough: bool
) -> list[Growth]:
    """A vector first, then rows and their length. If thorough, also a middle axis, broadcasts and other attributes."""
    op = subject.op
    if options.states_shapes:
        stated = [setup for setup in models if setup.standing is Standing.FIRM][: None if is_thorough else 1]
        every = [setup for setup in chosen if setup.standing is Standing.FIRM]
        return [growth._replace(stated=every) for setup in stated for growth in growths(op, setup)]
    edges = [setup for setup in chosen if setup.standing is Standing.EDGE and setup.attrs == chosen[0].attrs]
    matrix, vector = edges[:1], edges[1:2]
    found = [growth for setup in (*vector, *matrix) for growth in growths(op, setup, (-1, 0))]
    # The ordinary shape is the only one that an operator is sure to take.
    found += growths(op, chosen[0], (1, 0, -1) if op.requires else (1,))
    if is_thorough:
        taller = (regrown(setup, {shapes_in(setup)[0][0]: _MANY_ROWS}) for setup in matrix if any(shapes_in(setup)[:1]))
        found += (growth for setup in taller for growth in growths(op, setup, (-1,)))
        broadcasts = [] if op.requires else [setup for setup in edges if len(set(shapes_in(setup))) > 1]
        found += (growth for setup in broadcasts[:3] for growth in growths(op, setup))
        for setup in models[1:]:
            turns = len(setup.varied) == 1 and is_axis(setup.varied[0])
            if setup.standing is Standing.FIRM or turns:
                found += growths(op, setup, (0, 1, -1) if turns else (0, -1))
    return found
