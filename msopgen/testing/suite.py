"""The cases of one operator, from its definition and the options in its test file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from msopgen.testing import setups
from msopgen.testing.case import Case, Options
from msopgen.testing.choices import chosen_dtypes, items, stated_setup
from msopgen.testing.setups import Setup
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
) -> list[Case]:
    """One case for each dtype combination, item of `shapes` and item of `attrs`. Pass `__file__` first.

    An item of `shapes` is one shape for all inputs, or a dict that gives each input a shape, an array, or None.
    `values` maps an input to a constant, or to a function of a random generator and a shape.
    An item of `dtypes` is the dtype of the first port that has a choice, or a dict by port.
    `repeatable=False` is for a kernel whose results are meant to differ from call to call.
    """
    subject = subject_of(test_file, op_type, repeatable)
    op, options = subject.op, Options(values or {}, rtol, atol)
    subject.check_names("input", options.values)
    chosen = _setups(subject, shapes, attrs)
    if not chosen:
        fail(f"{op_type} has no case, since `shapes` is empty")
    combinations = chosen_dtypes(subject, dtypes)
    for setup in chosen:
        if not any(setups.is_selected(op, row, setup.attrs) for row in combinations):
            fail(f"{op_type} has no dtype combination for the attributes {setup.attrs}")
    pairs = ((row, setup) for row in combinations for setup in chosen if setups.is_selected(op, row, setup.attrs))
    return [Case(subject, options, row, setup) for row, setup in pairs]


def _setups(subject: Subject, shapes: Iterable[Any] | None, attrs: Iterable[Mapping[str, Any]] | None) -> list[Setup]:
    op = subject.op
    if shapes is None:
        by_shape = list(setups.default_shapes(op, tiled=subject.kernels.is_ascendc))
    else:
        by_shape = [stated_setup(subject, item) for item in items(shapes)]
    if attrs is None:
        return by_shape + [other for setup in by_shape[:1] for other in setups.other_attrs(op, setup, shapes is None)]
    by_attrs = items(attrs) or [{}]
    for item in by_attrs:
        if not isinstance(item, Mapping):
            fail(f'`attrs` takes a list of dicts, as in `attrs=[{{"axis": 1}}]`, and {item!r} is not one')
        subject.check_names("attribute", item)
    return [setup._replace(attrs=item) for setup in by_shape for item in by_attrs]
