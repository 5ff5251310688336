"""The cases of one operator, from its definition and the options in its test file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from msopgen.diagnostics import MsopgenError, did_you_mean
from msopgen.host.arrays import named_dtype
from msopgen.host.backend import Conditions
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind, Operator
from msopgen.running.discovery import project_of
from msopgen.running.isolation import chosen_isolation
from msopgen.running.kernels import Kernels
from msopgen.testing import setups
from msopgen.testing.case import Case, Suite, fail
from msopgen.testing.setups import Setup

_SHAPES_EXAMPLE = '`shapes=[(2, 3), (5,), {"x": (4, 5)}]`'


def cases(
    test_file: str | os.PathLike[str],
    op_type: str,
    *,
    shapes: Iterable[Any] | None = None,
    attrs: Iterable[Mapping[str, Any]] | None = None,
    values: Mapping[str, Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> list[Case]:
    """One case for each dtype combination, item of `shapes` and item of `attrs`. Pass `__file__` first.

    An item of `shapes` is one shape for all inputs, or a dict that gives each input a shape, an array, or None.
    `values` maps an input to a constant, or to a function of a random generator and a shape.
    """
    try:
        kernels = project_kernels(project_of(Path(test_file)), chosen_isolation())
        op = kernels.definition(op_type) or kernels.project.entry(op_type).op
    except MsopgenError as error:
        fail(str(error))
    _check_names(op, "input", values or {})
    chosen = _setups(op, shapes, attrs)
    combinations = setups.combinations(op)
    if not chosen:
        fail(f"{op_type} has no case, since `shapes` is empty")
    if not combinations:
        fail(f"{op_type} cannot run on this machine, since NumPy cannot hold its dtypes: delete {test_file}")
    for setup in chosen:
        if not any(_is_selected(op, dtypes, setup) for dtypes in combinations):
            fail(f"{op_type} has no dtype combination for the attributes {setup.attrs}")
    suite = Suite(kernels, op, values or {}, rtol, atol)
    return [
        Case(suite, dtypes, setup) for dtypes in combinations for setup in chosen if _is_selected(op, dtypes, setup)
    ]


@cache
def project_kernels(root: Path, conditions: Conditions) -> Kernels:
    return Kernels(root, conditions)


def _setups(op: Operator, shapes: Iterable[Any] | None, attrs: Iterable[Mapping[str, Any]] | None) -> list[Setup]:
    by_shape = list(setups.default_shapes(op)) if shapes is None else [_setup(op, item) for item in _items(shapes)]
    if attrs is None:
        return by_shape + [other for setup in by_shape[:1] for other in setups.other_attrs(op, setup, shapes is None)]
    by_attrs = _items(attrs) or [{}]
    for item in by_attrs:
        if not isinstance(item, Mapping):
            fail(f'`attrs` takes a list of dicts, as in `attrs=[{{"axis": 1}}]`, and {item!r} is not one')
        _check_names(op, "attribute", item)
    return [setup._replace(attrs=item) for setup in by_shape for item in by_attrs]


def _items(option: Iterable[Any]) -> list[Any]:
    """A single dict may come without its brackets."""
    return [option] if isinstance(option, Mapping) else list(option)


def _setup(op: Operator, item: Any) -> Setup:
    """A required input that a dict leaves out gets its first shape, so a new input breaks no test."""
    if not isinstance(item, Mapping):
        return Setup(dict.fromkeys((tensor.name for tensor in op.inputs), _shape_or_array(item)), {})
    _check_names(op, "input", item)
    given: dict[str, Any] = {}
    for tensor in op.inputs:
        value = item.get(tensor.name)
        if tensor.dynamic and isinstance(value, list | tuple) and (value == [] or not _is_shape(value)):
            given[tensor.name] = list(map(_shape_or_array, value))
        elif tensor.name in item:
            given[tensor.name] = None if value is None else _shape_or_array(value)
    first = next((given[name] for name in item if isinstance(given[name], tuple)), ())
    return Setup({t.name: given.get(t.name, None if t.optional else first) for t in op.inputs}, {})


def _is_shape(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(size, Integral) and int(size) >= 0 for size in value)


def _shape_or_array(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    if not _is_shape(value):
        fail(f"{value!r:.80} in `shapes` is neither a shape nor a NumPy array: write {_SHAPES_EXAMPLE}")
    return tuple(map(int, value))


def _is_selected(op: Operator, dtypes: tuple[DType, ...], setup: Setup) -> bool:
    """A setup that states a `type` attribute goes only with the dtypes that it selects."""
    return all(
        named_dtype(setup.attrs[attr.name]) is dtype
        for tensor, dtype in zip(op.ports, dtypes, strict=True)
        if (attr := op.selector(tensor)) and attr.kind is AttrKind.TYPE and attr.name in setup.attrs
    )


def _check_names(op: Operator, kind: str, names: Iterable[str]) -> None:
    known = [item.name for item in (op.inputs if kind == "input" else op.attrs)]
    for name in names:
        if name not in known:
            fail(f"{op.name} has no {kind} `{name}`: {did_you_mean(name, known)}")
