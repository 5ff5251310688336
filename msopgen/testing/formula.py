"""An operator's `compute` formula as the reference of its cases."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from msopgen.host.calls.request import Array
from msopgen.model.dtypes import FLOATS, SIGNED, DType
from msopgen.model.operator import Operator
from msopgen.spelling import host
from msopgen.testing.arguments import arrays_in, by_definition_name, each_array, for_reference

_WIDE = {**dict.fromkeys(FLOATS, DType.FLOAT64), **dict.fromkeys(SIGNED, DType.INT64)}
_LARGE, _CORNER = 1 << 14, 64


def expected(op: Operator, dtypes: Sequence[DType], arguments: Mapping[str, Any], wide: bool) -> list[Array | None]:
    """With `wide`, as if every port had 64 bits."""
    if wide:
        op, dtypes = _widened(op, tuple(dtypes)), [_WIDE.get(dtype, dtype) for dtype in dtypes]
    return [item and item.value for item in _evaluate(op, dtypes, arguments, slack=False)]


def slacks(op: Operator, dtypes: Sequence[DType], arguments: Mapping[str, Any]) -> list[Array | None]:
    """What the formula's own rounding can do to each element of each result."""
    return [item and item.slack for item in _evaluate(op, dtypes, arguments, slack=True)]


def _evaluate(op: Operator, dtypes: Sequence[DType], arguments: Mapping[str, Any], slack: bool) -> Sequence[Any]:
    from msopgen.formula.reference import evaluate

    return evaluate(op, dtypes, *by_definition_name(op, vars(for_reference(op, arguments, np.asarray))), slack)


@lru_cache(maxsize=16)
def _widened(op: Operator, dtypes: tuple[DType, ...]) -> Operator:
    ports = [
        replace(tensor, dtypes=(_WIDE.get(dtype, dtype),), formats=tensor.formats[:1])
        for tensor, dtype in zip(op.ports, dtypes, strict=True)
    ]
    return replace(op, inputs=tuple(ports[: len(op.inputs)]), outputs=tuple(ports[len(op.inputs) :]))


def within_domain(
    op: Operator, dtypes: Sequence[DType], arguments: Mapping[str, Any], free: Collection[str]
) -> dict[str, Any]:
    """The arguments, with the `free` inputs moved to where the formula gives numbers."""
    arrays = arrays_in(arguments)
    # Most formulas need no move, and a corner of large inputs shows that. Indices would not fit a corner.
    if any(array.size > _LARGE for array in arrays) and not any(array.dtype.kind in "iu" for array in arrays[1:]):
        corners = {name: each_array(_corner, value) for name, value in arguments.items()}
        moved = _moved(op, dtypes, corners, free)
        if all(moved[name] is value for name, value in corners.items()):
            return dict(arguments)
    return _moved(op, dtypes, arguments, free)


def within_range(
    op: Operator, dtypes: Sequence[DType], arguments: Mapping[str, Any], free: Collection[str]
) -> dict[str, Any]:
    """The arguments, with only the indices among the `free` inputs moved."""
    return _moved(op, dtypes, arguments, free, only_indices=True)


def _corner(array: Array) -> Array:
    return array[(slice(_CORNER),) * array.ndim] if array.ndim else array


def _moved(
    op: Operator,
    dtypes: Sequence[DType],
    arguments: Mapping[str, Any],
    free: Collection[str],
    only_indices: bool = False,
) -> dict[str, Any]:
    from msopgen.formula.reference import into_domain, into_range

    try:
        moved = (into_range if only_indices else into_domain)(op, dtypes, *by_definition_name(op, arguments), free)
    except ValueError:  # there is no answer for these shapes, which the case itself reports
        return dict(arguments)
    return {**arguments, **{name: moved.get(tensor.name) for name, tensor in host.parameters(op)[0].items()}}
