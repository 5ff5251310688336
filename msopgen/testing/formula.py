"""An operator's `compute` formula as the reference of its cases."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.spelling import host
from msopgen.testing.arguments import Arguments, by_definition_name

if TYPE_CHECKING:
    from msopgen.formula.reference import Expected


def expected(op: Operator, dtypes: Sequence[DType], given: Arguments) -> list[Expected | None]:
    from msopgen.formula.reference import evaluate

    return evaluate(op, dtypes, *by_definition_name(op, vars(given)))


def within_domain(
    op: Operator, dtypes: Sequence[DType], arguments: Mapping[str, Any], free: Collection[str]
) -> dict[str, Any]:
    """The arguments, with the `free` inputs moved to where the formula gives numbers."""
    from msopgen.formula.reference import into_domain

    try:
        moved = into_domain(op, dtypes, *by_definition_name(op, arguments), free)
    except ValueError:  # there is no answer for these shapes, which the case itself reports
        return dict(arguments)
    return {**arguments, **{name: moved.get(tensor.name) for name, tensor in host.parameters(op)[0].items()}}
