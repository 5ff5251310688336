"""A path as passes over memory: one for each reduction, and one for the outputs of each shape.

Nothing but a reduction's result is kept between passes. Each pass computes its other values again.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from msopgen.formula.lower import Path
from msopgen.formula.nodes import Input, Reduce, Result, Value, values_of
from msopgen.model.operator import Operator


class Pass(NamedTuple):
    reduction: Reduce | None
    stores: list[Result]
    operands: list[Value]  # the inputs and earlier reductions that it reads
    steps: list[Value]  # the tensors that it computes from them


def passes_of(op: Operator, path: Path) -> list[Pass]:
    reductions = [value for value in values_of(store.value for store in path.results) if isinstance(value, Reduce)]
    groups: dict[object, list[Result]] = {}
    for store in path.results:
        tensor = op.ports[store.port]
        groups.setdefault(None if op.input(tensor.name) else op.rule_of(tensor), []).append(store)
    # Inputs change last, and together, so that every pass reads their old values.
    ordered = [group for _, group in sorted(groups.items(), key=lambda item: item[0] is None)]
    return [_pass(value, [], value.args) for value in reductions] + [
        _pass(None, group, [store.value for store in group]) for group in ordered
    ]


def _pass(reduction: Reduce | None, stores: list[Result], roots: Iterable[Value]) -> Pass:
    reached = values_of(roots, lambda value: () if isinstance(value, Reduce) else value.args)
    tensors = [value for value in reached if value.varies]
    operands: list[Value] = [value for value in tensors if isinstance(value, Input | Reduce)]
    return Pass(reduction, stores, operands, [value for value in tensors if value not in operands])
