"""The shape of a formula's values, as a tree in the language of shapes."""

from __future__ import annotations

from itertools import islice

from msopgen.expr.parser import ExprError
from msopgen.formula.nodes import (
    Attribute,
    Branch,
    Cast,
    Constant,
    Contract,
    Convert,
    Gather,
    Input,
    Join,
    Load,
    Map,
    Measure,
    Position,
    Present,
    Reduce,
    Scan,
    Scatter,
    Value,
    assert_never,
    values_of,
)
from msopgen.formula.printing import tree_of
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Name, Node, walk

_MAX_NODES = 500
_SCALAR = Call("list", ())

_Terms = tuple[Node, ...]  # the shapes that broadcast to a value's


def shape_of(op: Operator, value: Value) -> Node:
    """As if it had been written, and so without sorts."""
    shapes = _Shapes(op)
    for each in values_of([value]):
        shapes.add(each)
    return shapes.joined(shapes.terms[value])


class _Shapes:
    def __init__(self, op: Operator) -> None:
        self.terms: dict[Value, _Terms] = {}
        self._op = op
        self._within: dict[Node, set[Node]] = {}  # the shapes that a reduction with kept axes broadcasts to
        self._order: dict[Node, int] = {Name(tensor.name): position for position, tensor in enumerate(op.inputs)}

    def add(self, value: Value) -> None:
        found = dict.fromkeys(shape for shape in self._own(value) if shape != _SCALAR)
        terms = tuple(shape for shape in found if not (shape in self._within and self._within[shape] <= set(found)))
        if next(islice(walk(Call("list", terms)), _MAX_NODES, None), None):
            raise _underived(value)
        self.terms[value] = terms

    def joined(self, terms: _Terms) -> Node:
        listed = sorted(terms, key=lambda shape: self._order.get(shape, len(self._order)))
        if len(listed) != 1:
            return Call("broadcast", tuple(listed)) if listed else _SCALAR
        is_optional = listed[0] in self._order and self._op.inputs[self._order[listed[0]]].optional
        return Call("broadcast", (listed[0], _SCALAR)) if is_optional else listed[0]

    def _own(self, value: Value) -> _Terms:
        match value:
            case Constant() | Attribute() | Present() | Measure():
                return ()
            case Input():
                return (Name(self._op.inputs[value.port].name),)
            case Position():
                return (value.dims.written,)
            case Map() | Cast() | Convert() | Scan():
                return tuple(shape for arg in value.args for shape in self.terms[arg])
            case Scatter():
                return self.terms[value.base]
            case Branch():
                sides = self.terms[value.chosen], self.terms[value.otherwise]
                if set(sides[0]) == set(sides[1]):
                    return sides[0]
                return (Call("if", (tree_of(self._op, value.condition), *map(self.joined, sides))),)
            case Reduce():
                terms, keeps = self.terms[value.terms], value.keep_dims.typed
                reduced = Call("reduce", (self.joined(terms), value.axes.written, value.keep_dims.written))
                if keeps == Literal(True):
                    self._within[reduced] = set(terms)
                return () if (value.axes.written, keeps) == (_SCALAR, Literal(False)) else (reduced,)
            case Load() | Gather() | Join() | Contract():
                raise _underived(value)
            case _:
                assert_never(value)


def _underived(value: Value) -> ExprError:
    return ExprError("the shape of this is too involved to derive", value.offset, "state it in `infer_shape`")
