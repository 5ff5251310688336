"""Which values of a path AI CPU keeps in memory. Any other is computed in each loop that reads it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from msopgen.expr.parser import ExprError
from msopgen.formula.lower import Path
from msopgen.formula.nodes import Cast, Convert, Map, Reduce, Result, Scan, Value, values_of
from msopgen.formula.shapes import Shapes
from msopgen.model.operator import Operator


class Stages(NamedTuple):
    kept: list[Value]  # in order, with the inputs and the views
    stores: list[list[Result]]  # the outputs of each loop that writes some


class Loop(NamedTuple):
    operands: list[Value]  # the kept values that it reads
    steps: list[Value]  # the tensors that it computes from them


def stages_of(op: Operator, path: Path) -> Stages:
    shapes = Shapes(op)

    def shape(value: Value) -> object:
        try:
            return shapes.terms(value)
        except ExprError:
            return value

    groups: dict[object, list[Result]] = {}
    for store in path.results:
        tensor = op.ports[store.port]
        groups.setdefault(None if op.input(tensor.name) else (op.rule_of(tensor), shape(store.value)), []).append(store)
    # Inputs change last, and together, so that every loop reads their old values.
    stores = [group for _, group in sorted(groups.items(), key=lambda item: item[0] is None)]
    tensors = [value for value in values_of(store.value for store in path.results) if value.varies]
    loops: dict[Value, set[object]] = {value: set() for value in tensors}
    for number, group in enumerate(stores):
        for store in group:
            loops.get(store.value, set()).add(number)
    kept = {value for value in tensors if not _is_elementwise(value)}
    for value in reversed(tensors):
        if len(loops[value]) > 1 and _is_costly(value):
            kept.add(value)
        for arg in (arg for arg in value.args if arg.varies):
            loops[arg] |= {value} if value in kept else loops[value]
            if not isinstance(value, Reduce | Scan) and not _is_elementwise(value):
                kept.add(arg)
            elif _is_elementwise(value) and shape(arg) != shape(value) and (_is_costly(arg) or _is_statistic(arg)):
                kept.add(arg)  # it may be broadcast, and would be computed again for each element
    return Stages([value for value in tensors if value in kept], stores)


def loop_for(roots: Iterable[Value], kept: Collection[Value]) -> Loop:
    reached = [value for value in values_of(roots, lambda value: () if value in kept else value.args) if value.varies]
    return Loop([value for value in reached if value in kept], [value for value in reached if value not in kept])


def _is_elementwise(value: Value) -> bool:
    return isinstance(value, Map | Cast | Convert)


def _within(root: Value) -> list[Value]:
    """The tensors that a loop would compute or read for it."""
    return [
        value for value in values_of([root], lambda step: step.args if _is_elementwise(step) else ()) if value.varies
    ]


def _is_costly(value: Value) -> bool:
    return any(isinstance(step, Map) and step.function.error > 1 for step in _within(value))


def _is_statistic(value: Value) -> bool:
    return all(_is_elementwise(step) or isinstance(step, Reduce) for step in _within(value))
