"""Building the values whose elements change their places: views, joins, positions, gathers and scatters."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from msopgen.expr.parser import ExprError
from msopgen.formula.functions import REDUCTIONS
from msopgen.formula.nodes import (
    BroadcastTo,
    Gather,
    Join,
    Load,
    NewAxis,
    Pick,
    Position,
    Reshape,
    Scan,
    Scatter,
    Shaped,
    Span,
    Transpose,
    Value,
    View,
)
from msopgen.formula.shapes import part_of, single_tree
from msopgen.formula.signatures import NONE, placed, without_module
from msopgen.formula.sizes import Sizes
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Name, Node

_MAX_PARTS = 64


class Moves:
    """Each method that a formula can call is named for the function, and takes its parameters."""

    def __init__(self, op: Operator, sizes: Sizes, add: Callable[[Value], Value], offset: int) -> None:
        self._op, self._sizes, self._add, self._offset = op, sizes, add, offset

    def reshape(self, x: Value, dims: Node) -> Value:
        return self._load(x, Reshape(self._list(dims)))

    def broadcast_to(self, x: Value, dims: Node) -> Value:
        return self._load(x, BroadcastTo(self._list(dims)))

    def expand_dims(self, x: Value, axis: Node) -> Value:
        return self._load(x, NewAxis(self._int(axis)))

    def transpose(self, x: Value, perm: Node) -> Value:
        if perm == NONE:
            last = Call("-", (Call("rank", (self._shape(x),)), Literal(1)))
            perm = Call("range", (last, Literal(-1), Literal(-1)))
        return self._load(x, Transpose(self._list(perm)))

    def sliced(self, x: Value, axis: Node, start: Node, stop: Node, step: Node) -> Value:
        return self._load(x, self._span(axis, (start, stop, step)))

    def split(self, x: Value, sections: Node, axis: Node) -> list[Value]:
        if isinstance(sections, Call) and sections.function == "list":
            ends = (NONE, *sections.args, NONE)
            bounds = list(pairwise(ends))
        elif isinstance(sections, Literal) and type(sections.value) is int and 0 < sections.value <= _MAX_PARTS:
            bounds = [part_of(self._shape(x), sections.value, axis, number) for number in range(sections.value)]
        else:
            help = f"write a number up to {_MAX_PARTS}, or the places to cut at, as in `[2, n]`"
            raise ExprError("the number of parts must be known before the call", sections.offset, help)
        return [self.sliced(x, axis, start, stop, NONE) for start, stop in bounds]

    def concatenate(self, tensors: Sequence[Value], axis: Node) -> Value:
        return self._add(Join(tuple(tensors), self._int(axis), offset=self._offset))

    def stack(self, tensors: Sequence[Value], axis: Node) -> Value:
        return self.concatenate([self.expand_dims(part, axis) for part in tensors], axis)

    def index(self, x: Value, axis: Node) -> Value:
        return self.positions(self._shape(x), axis)

    def positions(self, dims: Node, axis: Node) -> Value:
        return self._add(Position(self._list(dims), self._int(axis), offset=self._offset))

    def take(self, x: Value, ids: Value, axis: Node) -> Value:
        if axis == NONE:
            x, axis = self._flat(x), Literal(0)
        if not ids.varies:
            return self._load(x, Pick(self._int(axis), self._int(placed(single_tree(self._op, ids), ids.offset))))
        return self._add(Gather(x, ids, self._int(axis), False, offset=self._offset))

    def take_along_axis(self, x: Value, ids: Value, axis: Node) -> Value:
        return self._add(Gather(x, ids, self._int(axis), True, offset=self._offset))

    def scatter_add(self, base: Value, ids: Value, src: Value, axis: Node) -> Value:
        return self._add(Scatter(base, ids, src, self._int(axis), offset=self._offset))

    def cumsum(self, x: Value, axis: Node, function: str = "sum") -> Value:
        if axis == NONE:
            x, axis = self._flat(x), Literal(0)
        return self._add(Scan(REDUCTIONS[function], x, self._int(axis), offset=self._offset))

    def cumprod(self, x: Value, axis: Node) -> Value:
        return self.cumsum(x, axis, "prod")

    def subscript(self, x: Value, items: Sequence[Node], indices: Mapping[int, Value]) -> Value:
        """`indices` has the value of each item that is no slice, `...` or None."""
        dots = [position for position, item in enumerate(items) if item == Name("...")]
        if len(dots) > 1:
            raise ExprError("an index can have only one `...`", items[dots[1]].offset, "write `:` for one axis")
        if len(indices) > 1 and any(index.varies for index in indices.values()):
            help = "index in steps, as in `x[0][ids]`, or use `take_along_axis`"
            raise ExprError("a tensor must be the only index that is no slice", self._offset, help)
        middle = dots[0] if dots else len(items)
        # Outwards from the middle, so that a view does not move the axes of the later ones.
        for position in (*reversed(range(middle)), *range(middle + 1, len(items))):
            item, others = items[position], items[:position] if position < middle else items[position + 1 :]
            passed = sum(not is_new_axis(other) for other in others)
            axis = Literal(passed if position < middle else -1 - passed, item.offset)
            if position in indices:
                x = self.take(x, indices[position], axis)
            elif is_new_axis(item):
                x = self.expand_dims(x, axis)
            elif isinstance(item, Call):
                bounds = [NONE if arg == Name("None") else self._sizes.argument("stop", arg) for arg in item.args]
                x = x if all(bound == NONE for bound in bounds) else self._load(x, self._span(axis, bounds))
        return x

    def _span(self, axis: Node, bounds: Sequence[Node]) -> Span:
        if bounds[2] == Literal(0):
            raise ExprError("the step is zero", bounds[2].offset, "use another number")
        return Span(self._int(axis), *(None if bound == NONE else self._int(bound) for bound in bounds))

    def _load(self, source: Value, view: View) -> Value:
        earlier = source.index if isinstance(source, Load) else ()
        return self._add(Load(source.args[0] if earlier else source, (*earlier, view), offset=self._offset))

    def _flat(self, x: Value) -> Value:
        return self.reshape(x, Call("list", (Literal(-1),)))

    def _shape(self, x: Value) -> Node:
        return self._sizes.shape(x, self._offset)

    def _int(self, tree: Node) -> Shaped:
        return self._sizes.shaped(tree, "int")

    def _list(self, tree: Node) -> Shaped:
        return self._sizes.shaped(tree, "ints")


def is_new_axis(item: Node) -> bool:
    return isinstance(item, Name) and without_module(item.name) in ("None", "newaxis")
