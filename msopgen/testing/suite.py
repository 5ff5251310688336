"""The cases of one operator, from its definition and the options in its test file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msopgen.model.operator import Operator
from msopgen.testing import setups
from msopgen.testing.case import Case, Options
from msopgen.testing.choices import chosen_dtypes, items, stated_setup, with_values
from msopgen.testing.fitting import evaluation, fits, fitted
from msopgen.testing.setups import Setup, Standing
from msopgen.testing.subject import Subject, fail, subject_of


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
) -> list[Case]:
    """One case for each dtype combination, item of `shapes` and item of `attrs`. Pass `__file__` first.

    An item of `shapes` is one shape for all inputs, or a dict that gives each input a shape, an array, or None.
    `values` maps an input to a constant, or to a function of a random generator and a shape.
    An item of `dtypes` is the dtype of the first port that has a choice, or a dict by port.
    `repeatable=False` is for a kernel whose results are meant to differ from call to call.
    `out_values` has for each output what it holds before the kernel starts: a number, an array, or None.
    """
    options = Options(values or {}, rtol, atol, states_shapes=shapes is not None, out_values=out_values)
    return cases_of(subject_of(test_file, op_type, repeatable), options, shapes, attrs, dtypes)


def cases_of(subject: Subject, options: Options, shapes: Any, attrs: Any, dtypes: Any) -> list[Case]:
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
    pairs = ((row, setup) for row in combinations for setup in chosen if setups.is_selected(op, row, setup.attrs))
    return [Case(subject, options, row, setup) for row, setup in pairs]


def _stated_setups(op: Operator, by_shape: list[Setup], by_attrs: list[Any] | None) -> list[Setup]:
    if by_attrs is not None:
        return [setup._replace(attrs=item) for setup in by_shape for item in by_attrs]
    others = (other for setup in by_shape[:1] for other in setups.other_attrs(op, setup, any_shape=False))
    return by_shape + [other for other in others if evaluation(op, other).unmet() is None]


def _default_setups(subject: Subject, values: Mapping[str, Any], by_attrs: list[Any] | None) -> list[Setup]:
    op = subject.op
    by_shape = [with_values(op, setup, values) for setup in setups.default_shapes(op, subject.kernels.is_ascendc)]
    wanted = [setup._replace(attrs=item) for setup in by_shape for item in by_attrs or [{}]]
    needed = len(by_attrs or [{}])  # the ordinary shape, with each item of `attrs`
    if by_attrs is None:
        wanted += setups.other_attrs(op, by_shape[0], any_shape=True)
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
