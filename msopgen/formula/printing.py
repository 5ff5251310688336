"""Values as text again: one for a comment or a message, and the graph of any stage as a listing."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from msopgen.expr.text import unparse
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
    Result,
    Scan,
    Scatter,
    Span,
    Transpose,
    Value,
    View,
    assert_never,
    values_of,
)
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Name, Node


def tree_of(op: Operator, value: Value, name_of: Callable[[Value], str] = lambda value: "") -> Node:
    """The value in the parser's terms. An argument for which `name_of` gives a name is shown by it."""
    args = tuple(Name(name) if (name := name_of(arg)) else tree_of(op, arg, name_of) for arg in value.args)
    match value:
        case Constant(number):
            is_named = isinstance(number, float) and (number == math.pi or not math.isfinite(number))
            return Name("pi" if number == math.pi else str(number)) if is_named else Literal(number)
        case Attribute():
            return Name(value.attribute)
        case Present():
            return Call("present", (Name(op.ports[value.port].name),))
        case Measure():
            return value.expression.written
        case Input():
            return Name(op.ports[value.port].name)
        case Position():
            return Call(
                "index", (Call("broadcast_to", (Literal(0), value.dims.written)), value.axis.written), by_name=True
            )
        case Map(function):
            if function.name == "square":
                return Call("**", (*args, Literal(2)))
            return Call("/" if function.name == "quotient" else function.name, args)
        case Branch():
            return Call("if", args)
        case Cast(_, to):
            return Call("astype", (*args, Name(op.ports[to].name) if isinstance(to, int) else Literal(to.value)))
        case Convert():
            return args[0]
        case Load():
            tree = args[0]
            for view in value.index:
                tree = _viewed(tree, view)
            return tree
        case Gather():
            return Call("take_along_axis" if value.along else "take", (*args, value.axis.written))
        case Scatter():
            return Call("scatter_add", (*args, value.axis.written))
        case Join():
            return Call("concatenate", (Call("list", args), value.axis.written))
        case Reduce():
            over = (value.axes.written, value.keep_dims.written)
            return Call(value.function.name, args if over == (Call("list", ()), Literal(False)) else args + over)
        case Scan():
            return Call(f"cum{value.function.name}", (*args, value.axis.written))
        case Contract():
            return Call("@", args)
        case _:
            assert_never(value)


def _viewed(tree: Node, view: View) -> Node:
    match view:
        case Span():
            bounds = [part.written if part else Literal(None) for part in (view.start, view.stop, view.step)]
            named = (Name("None") if bound == Literal(None) else bound for bound in bounds)
            return _indexed(tree, view.axis.written, Call("span", tuple(bounds))) or Call(
                "sliced", (tree, view.axis.written, *named)
            )
        case Pick():
            at = view.at.written
            return _indexed(tree, view.axis.written, at) or Call("take", (tree, at, view.axis.written))
        case NewAxis():
            return _indexed(tree, view.axis.written, Name("None")) or Call("expand_dims", (tree, view.axis.written))
        case Transpose():
            return Call("transpose", (tree, view.permutation.written))
        case Reshape():
            return Call("reshape", (tree, view.dims.written))
        case BroadcastTo():
            return Call("broadcast_to", (tree, view.dims.written))
        case _:
            assert_never(view)


def _indexed(tree: Node, axis: Node, item: Node) -> Node | None:
    """In brackets, if the axis is a small number."""
    if not (isinstance(axis, Literal) and isinstance(axis.value, int) and abs(axis.value) < 8):
        return None
    whole = Call("span", (Literal(None),) * 3)
    items = (*[whole] * axis.value, item) if axis.value >= 0 else (Name("..."), item, *[whole] * (-1 - axis.value))
    return Call("subscript", (tree, *items))


def listing(op: Operator, results: Iterable[Result]) -> str:
    """A line for each value that has arguments, with its types once it has them, and a line for each result."""
    results = list(results)
    computed = [value for value in values_of(result.value for result in results) if value.args]
    names = {value: f"%{number}" for number, value in enumerate(computed)}
    lines = []
    for value, name in names.items():
        types = f": {'|'.join(dict.fromkeys(dtype.value for dtype in value.types))}" if value.types else ""
        lines.append(f"{name}{types} = {unparse(tree_of(op, value, lambda arg: names.get(arg, '')))}")
    lines += (f"{op.ports[port].name} = {names.get(value) or unparse(tree_of(op, value))}" for port, value in results)
    return "\n".join(lines)
