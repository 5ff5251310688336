"""The cases of one operator, from its definition and the options in its test file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.testing import setups, untested
from msopgen.testing.case import Case, Options
from msopgen.testing.choices import chosen_dtypes, items, stated_setup, with_values
from msopgen.testing.fitting import evaluation, fits, fitted
from msopgen.testing.searches import Wishes, searches
from msopgen.testing.setups import Setup, Standing
from msopgen.testing.subject import Subject, fail, subject_of
from msopgen.testing.variations import other_attrs


def cases(
    test_file: str | os.PathLike[str],
    op_type: str,
    *,
    shapes: Iterable[Any] | None = None,
    attrs: Iterable[Mapping[str, Any]] | None = None,
    values: Mapping[str, Any] | None = None,
    dtypes: Any = None,
    rtol: float | None = None,
    atol: float | None = None,
    repeatable: bool = True,
    out_values: Sequence[Any] | None = None,
    allow: Iterable[str] | None = None,
    special: bool = True,
    grow: bool | None = None,
    gradient: bool = True,
    more_shapes: Iterable[Any] = (),
) -> list[Case]:
    """For each chip and dtype combination: each item of `shapes` and `attrs`, then other values and sizes.

    Pass `__file__` first.
    An item of `shapes` is one shape for all inputs, or a dict that gives each input a shape, an array, or None.
    `more_shapes` has such items too, for one call each beside the default shapes.
    `values` maps an input to a constant, or to a function of a random generator and a shape.
    An item of `dtypes` is the dtype of the first port that has a choice, or a dict by port.
    `repeatable=False` is for a kernel whose results are meant to differ from call to call.
    `out_values` has for each output what it holds before the kernel starts: a number, an array, or None.
    `allow` accepts findings of the emulator, each as `CODE` or `CODE:PORT`.
    `special=False` leaves out NaN, infinities and the largest floats.
    Shapes also grow to what the kernel calls for: stated ones along the axes that it shows itself to be general in,
    or with `grow=True` along all. `grow=False` leaves them as they are.
    `gradient=False` leaves out the comparison with the declared gradient.
    """
    options = Options(values or {}, rtol, atol, shapes is not None, attrs is not None, dtypes is not None, out_values)
    shapes, attrs = (None if option is None else items(option) for option in (shapes, attrs))
    try:
        first, *others = subject_of(test_file, op_type, repeatable, allow).on_every_chip
    except MsopgenError as error:
        fail(str(error))
    wishes = Wishes(special, grow, gradient, items(more_shapes))
    found = cases_of(first, options, shapes, attrs, dtypes, wishes)
    for subject in others:
        # A chip's config may list other dtypes, so that a stated one is not among them.
        try:
            found += cases_of(subject, options, shapes, attrs, dtypes, wishes)
        except pytest.fail.Exception as error:
            untested.RECORD.gap(f"{op_type} on {subject.label}: {error}")
    return found


def cases_of(
    subject: Subject, options: Options, shapes: Any, attrs: Any, dtypes: Any, wishes: Wishes | None = None
) -> list[Case]:
    """Without `wishes`, only the cases that are one call each."""
    op = subject.op
    subject.check_names("input", options.values)
    by_attrs = None if attrs is None else items(attrs) or [{}]
    for item in by_attrs or ():
        if not isinstance(item, Mapping):
            fail(f'`attrs` takes a list of dicts, as in `attrs=[{{"axis": 1}}]`, and {item!r} is not one')
        subject.check_names("attribute", item)
    if shapes is None:
        chosen = _default_setups(subject, options.values, by_attrs)
    else:
        chosen = _stated_setups(op, [stated_setup(subject, item, options.values) for item in items(shapes)], by_attrs)
    if not chosen:
        fail(f"{op.name} has no case, since `shapes` is empty")
    combinations = chosen_dtypes(subject, dtypes)
    for setup in chosen:
        if not any(setups.is_selected(op, row, setup.attrs) for row in combinations):
            fail(f"{op.name} has no dtype combination for the attributes {setup.attrs}")
    own = {row: [setup for setup in chosen if setups.is_selected(op, row, setup.attrs)] for row in combinations}
    found = [Case(subject, options, row, setup) for row, selected in own.items() for setup in selected]
    if wishes is None:
        return found
    more = [stated_setup(subject, item, options.values) for item in wishes.more_shapes]
    more = [setup._replace(attrs=item, standing=Standing.EDGE) for setup in more for item in by_attrs or [{}]]
    found += (Case(subject, options, row, s) for row in own for s in more if setups.is_selected(op, row, s.attrs))
    covering = list(_covering([row for row, selected in own.items() if selected]))
    lead = next((row for row in covering if DType.FLOAT32 in row), covering[0])
    for row in covering:
        found += searches(subject, options, wishes, row, own[row], is_thorough=row is lead)
    return found


def _covering(combinations: Sequence[tuple[DType, ...]]) -> Iterator[tuple[DType, ...]]:
    """Those that give some port a dtype that it has not yet had."""
    seen: set[tuple[int, DType]] = set()
    for number, row in enumerate(combinations):
        if not number or not seen.issuperset(enumerate(row)):
            seen.update(enumerate(row))
            yield row


def _open_attrs(op: Operator, setup: Setup, by_attrs: list[Any] | None) -> Iterator[Setup]:
    """An attribute that the test states anywhere has the values that it states, and no other."""
    return other_attrs(op, setup, {name for item in by_attrs or () for name in item})


def _stated_setups(op: Operator, by_shape: list[Setup], by_attrs: list[Any] | None) -> list[Setup]:
    stated = [setup._replace(attrs=item) for setup in by_shape for item in by_attrs or [{}]]
    others = (other for setup in stated[:1] for other in _open_attrs(op, setup, by_attrs))
    return stated + [other for other in others if evaluation(op, other).unmet() is None]


def _default_setups(subject: Subject, values: Mapping[str, Any], by_attrs: list[Any] | None) -> list[Setup]:
    op = subject.op
    by_shape = [with_values(op, setup, values) for setup in setups.default_shapes(op, subject.kernels.is_ascendc)]
    wanted = [setup._replace(attrs=item) for setup in by_shape for item in by_attrs or [{}]]
    needed = len(by_attrs or [{}])  # the ordinary shape, with each item of `attrs`
    wanted += _open_attrs(op, wanted[0], by_attrs)
    # Where the ordinary shape suits the rule, an edge shape that it refuses is worth reporting as such.
    changes_edges = bool(op.requires) or not all(fits(op, setup) for setup in wanted[:needed])
    chosen: dict[str, Setup] = {}
    for number, setup in enumerate(wanted):
        found = fitted(op, setup) if changes_edges or setup.standing is Standing.FIRM else setup
        if found is None and number < needed:
            reason = evaluation(op, setup).unmet() or "its shape rule refuses the usual ones"
            remedy = "give `shapes=`, `attrs=` or `values=` to `cases`"
            fail(f"no shapes were found that suit {op.name}: {reason}\n  help: {remedy}")
        if found is not None:
            chosen.setdefault(repr((found.inputs, found.attrs)), found)
    return list(chosen.values())
