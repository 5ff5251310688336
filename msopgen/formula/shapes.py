"""The shape of a formula's values, as a tree in the language of shapes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msopgen.expr.parser import ExprError
from msopgen.formula.nodes import (
    Attribute,
    Branch,
    BroadcastTo,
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
    NewAxis,
    Pick,
    Position,
    Present,
    Reduce,
    Reshape,
    Scan,
    Scatter,
    Span,
    Transpose,
    Value,
    View,
    assert_never,
    values_of,
)
from msopgen.formula.printing import tree_of
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Name, Node, Sort, Symbol, walk

_MAX_NODES = 1000
_SCALAR = Call("list", ())
_IN_SHAPES = {"where": "if", "maximum": "max", "minimum": "min", "trunc": "int"}

Terms = frozenset[Node]  # the shapes that broadcast to a value's


def limited(tree: Node) -> Node:
    """A name that is used twice doubles a tree."""
    if next(islice(walk(tree), _MAX_NODES, None), None):
        help = "name the sizes in `let`, and state the outputs' shapes in `infer_shape`"
        raise ExprError("the shape of this is too involved to derive", tree.offset, help)
    return tree


def single_tree(op: Operator, value: Value) -> Node:
    """A value that is no tensor, as far as the language of shapes has words for it."""
    trees: dict[Value, Node] = {}
    for each in values_of([value]):
        tree = tree_of(op, each, lambda arg: "_")
        if isinstance(tree, Call) and each.args:
            args = (*(trees[arg] for arg in each.args), *tree.args[len(each.args) :])
            tree = limited(Call(_IN_SHAPES.get(tree.function, tree.function), args, offset=each.offset))
        trees[each] = tree
    return trees[value]


def part_of(shape: Node, parts: int, axis: Node, number: int) -> tuple[Node, Node]:
    """The bounds of one of the equal parts of `split`."""
    length = Call("index", (Call("split", (shape, Literal(parts), axis)), axis))
    start, stop = (
        Literal(0) if k == 0 else length if k == 1 else Call("*", (Literal(k), length)) for k in (number, number + 1)
    )
    return start, stop


class Shapes:
    """Trees are as if they had been written, and so without sorts. Two values with equal terms have one shape."""

    def __init__(self, op: Operator) -> None:
        self._op = op
        self._terms: dict[Value, Terms] = {}
        self._order: dict[Node, int] = {Name(tensor.name): position for position, tensor in enumerate(op.inputs)}
        self._within: dict[Node, Terms] = {}  # what a shape is known to broadcast to
        self._equal: dict[Node, Node] = {}
        for requirement in op.requires:
            self._learn(requirement.tree)

    def of(self, value: Value) -> Node:
        return self.joined(self.terms(value))

    def terms(self, value: Value) -> Terms:
        for each in values_of([value], lambda inner: () if inner in self._terms else inner.args):
            if each not in self._terms:
                found = [part for shape in self._own(each) for part in self._parts(shape)]
                limited(Call("list", tuple(found), offset=each.offset))
                self._terms[each] = self.union(frozenset(found))
                for shape in found:
                    self._order.setdefault(shape, len(self._order))
        return self._terms[value]

    def union(self, *terms: Terms) -> Terms:
        found = frozenset[Node]().union(*terms)
        return frozenset(shape for shape in found if not (shape in self._within and self._within[shape] <= found))

    def joined(self, terms: Terms) -> Node:
        listed = sorted(terms, key=lambda shape: self._order[shape])
        if len(listed) != 1:
            return Call("broadcast", tuple(listed)) if listed else _SCALAR
        tensor = self._op.input(listed[0].name) if isinstance(listed[0], Name) else None
        return Call("broadcast", (listed[0], _SCALAR)) if tensor and tensor.optional else listed[0]

    def _parts(self, shape: Node) -> Iterator[Node]:
        if isinstance(shape, Call) and shape.function == "broadcast":
            yield from (part for arg in shape.args for part in self._parts(arg))
        elif shape != _SCALAR:
            yield self._equal.get(shape, shape)

    def _learn(self, requirement: Node) -> None:
        """From `a == b` and `gamma == x[-1:]`, also after `not present(gamma) or`."""
        match requirement:
            case Call("and", args):
                for arg in args:
                    self._learn(arg)
            case Call("or", (Call("not", (Name(name, Symbol.PRESENT),)), Call("==", (Name(same), _)) as then)):
                if name == same:
                    self._learn(then)
            case Call("==", (Name(name, Symbol.INPUT), Name(other, Symbol.INPUT))):
                first, later = sorted(
                    self._parts(Call("broadcast", (Name(name), Name(other)))), key=self._order.__getitem__
                )
                self._equal = {key: first if same == later else same for key, same in self._equal.items()} | {
                    later: first
                }
            case Call("==", (Name(name, Symbol.INPUT | Symbol.OPTIONAL_INPUT), whole)):
                match whole:
                    case (
                        Name(other, Symbol.INPUT)
                        | Call("slice", (Name(other, Symbol.INPUT), _, Literal(None), Literal(None)))
                        | Call("list", (Call("index", (Name(other, Symbol.INPUT), Literal(-1))),))
                    ) if Name(other) not in self._within and other != name:
                        self._within[Name(name)] = frozenset(self._parts(Name(other)))

    def _own(self, value: Value) -> Terms | list[Node]:
        match value:
            case Constant() | Attribute() | Present() | Measure():
                return []
            case Input():
                return [Name(self._op.inputs[value.port].name)]
            case Position():
                return [value.dims.written]
            case Map() | Cast() | Convert() | Scan():
                return frozenset[Node]().union(*(self._terms[arg] for arg in value.args))
            case Scatter():
                return self._terms[value.base]
            case Branch():
                if self._terms[value.chosen] == self._terms[value.otherwise]:
                    return self._terms[value.chosen]
                sides = self.of(value.chosen), self.of(value.otherwise)
                return [Call("if", (single_tree(self._op, value.condition), *sides))]
            case Reduce():
                return [self._reduced(value)]
            case Load():
                shape = self.of(value.source)
                for view in value.index:
                    shape = viewed(shape, view)
                return [shape]
            case Gather(source, ids, axis):
                if value.along:
                    return [Call("with_dim", (self.of(source), axis.written, Literal(1))), self.of(ids)]
                return [Call("spliced", (self.of(source), axis.written, self.of(ids)))]
            case Join(parts, axis):
                ports = (Name(self._op.ports[p.port].name) if isinstance(p, Input) else self.of(p) for p in parts)
                return [Call("concat", (*ports, axis.written))]
            case Contract():
                return [Call("matmul", (self.of(value.left), self.of(value.right)))]
            case _:
                assert_never(value)

    def _reduced(self, value: Reduce) -> Node:
        whole, axes, keeps = self.of(value.terms), value.axes.written, value.keep_dims.typed
        if (axes, keeps) == (_SCALAR, Literal(False)):
            return _SCALAR
        reduced: Node = Call("reduce", (whole, axes, value.keep_dims.written))
        reduced = reduced if value.empty_is_all else Call("if", (axes, reduced, whole))
        if keeps == Literal(True):
            self._within[reduced] = self._terms[value.terms]
        return reduced


def viewed(shape: Node, view: View) -> Node:
    match view:
        case Span(axis, start, stop, step):
            bounds = [part.written if part else Name("None") for part in (start, stop, step)]
            if not (start or stop) and bounds[2] == Literal(-1):
                return shape
            return _equal_part(shape, view) or Call("sliced", (shape, axis.written, *bounds))
        case Pick():
            return Call("spliced", (shape, view.axis.written, _SCALAR))
        case NewAxis():
            return Call("expand_dims", (shape, view.axis.written))
        case Transpose():
            return Call("transpose", (shape, view.permutation.written))
        case Reshape(dims):
            return dims.written if _has_sizes(dims.typed) else Call("reshape", (shape, dims.written))
        case BroadcastTo():
            return view.dims.written
        case _:
            assert_never(view)


def _has_sizes(dims: Node) -> bool:
    """Whether it is made from tensors' shapes in a way that cannot give a -1."""
    match dims:
        case Call("if" | "+" | "broadcast" | "matmul" | "given", args):
            return all(_has_sizes(arg) for arg in args if arg.sort is Sort.INTS)
        case Call("spliced", (shape, _, inner)):
            return _has_sizes(shape) and _has_sizes(inner)
        case Call("reduce" | "sliced" | "split" | "expand_dims" | "transpose" | "slice" | "*", (shape, *_)):
            return _has_sizes(shape)
        case Call("with_dim", (shape, _, Call("numel", (inner,)))):
            return _has_sizes(shape) and _has_sizes(inner)
        case Call("list", items):
            return all(isinstance(item, Literal) and item.value != -1 for item in items)
        case Call(function):
            return function in ("reshape", "concat")
        case _:
            return isinstance(dims, Name) and dims.symbol in (Symbol.INPUT, Symbol.OPTIONAL_INPUT)


class EqualPart(NamedTuple):
    number: int
    parts: int
    axis: Node


def split_of(shapes: Shapes, value: Load) -> EqualPart | None:
    return _part_in(shapes.of(value.source), value.index[0]) if len(value.index) == 1 else None


def _part_in(shape: Node, view: View) -> EqualPart | None:
    """Which of how many equal parts the view is, if `split` made it."""
    if isinstance(view, Span) and view.start and view.stop and not view.step:
        match view.stop.written:
            case Call("*", (Literal(int(end)), Call("index", (Call("split", (_, Literal(int(parts)), _)), _)))):
                number = end - 1
            case Call("index", (Call("split", (_, Literal(int(parts)), _)), _)):
                number = 0
            case _:
                return None
        if (view.start.written, view.stop.written) == part_of(
            shape, parts, view.axis.written, number
        ) and 0 <= number < parts:
            return EqualPart(number, parts, view.axis.written)
    return None


def _equal_part(shape: Node, view: Span) -> Node | None:
    part = _part_in(shape, view)
    return Call("split", (shape, Literal(part.parts), view.axis.written)) if part else None
