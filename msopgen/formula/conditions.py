"""What a formula asks of shapes beyond its outputs' rules, so that tests can choose shapes that it takes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from msopgen.expr.parser import ExprError
from msopgen.expr.typer import scope_of, typed
from msopgen.formula import formula_of
from msopgen.formula.nodes import (
    Branch,
    BroadcastTo,
    Contract,
    Gather,
    Join,
    Load,
    Pick,
    Position,
    Reshape,
    Scan,
    Scatter,
    Value,
    values_of,
)
from msopgen.formula.script import substituted
from msopgen.formula.shapes import Shapes, viewed
from msopgen.formula.signatures import lines_of
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Node

_DEFINED = "rank(a) >= 0"  # it fails where working out `a` does


@lru_cache(maxsize=16)
def shape_conditions(op: Operator) -> list[Node]:
    """Typed. What only one side of a conditional asks is left out."""
    shapes, scope = Shapes(op), replace(scope_of(op.inputs, op.attrs, op.lets), conditional=True)
    roots = (result.value for result in formula_of(op).results)
    found: list[Node] = []
    for value in values_of(roots, lambda value: () if isinstance(value, Branch) else value.args):
        with suppress(ExprError):  # too involved to derive
            for template, names in _asked(shapes, value):
                found.append(typed(substituted(lines_of(template)[0][1], names), scope))
    return list(dict.fromkeys(found))


def _asked(shapes: Shapes, value: Value) -> Iterator[tuple[str, dict[str, Node]]]:
    match value:
        case Load():
            shape = shapes.of(value.source)
            for view in value.index:
                if isinstance(view, BroadcastTo):
                    yield "broadcast(a, b) == b", {"a": shape, "b": view.dims.written}
                elif isinstance(view, Pick):
                    yield "-a[axis] <= at < a[axis]", {"a": shape, "axis": view.axis.written, "at": view.at.written}
                elif isinstance(view, Reshape):
                    yield _DEFINED, {"a": Call("reshape", (shape, view.dims.written))}
                shape = viewed(shape, view)
            yield _DEFINED, {"a": shape}
        case Position() | Scan():
            yield "a[axis] >= 0", {"a": shapes.of(value), "axis": value.axis.written}
        case Gather(source, ids, along=True):
            yield "rank(a) == rank(b)", {"a": shapes.of(source), "b": shapes.of(ids)}
            yield _DEFINED, {"a": shapes.of(value)}
        case Scatter(base, ids, terms, axis):
            names = {"a": shapes.of(base), "b": shapes.of(ids), "c": shapes.of(terms), "axis": axis.written}
            yield "rank(a) == rank(b) and all(m >= n for m, n in zip(a, with_dim(b, axis, 0)))", names
            yield "rank(c) <= rank(b) and all(m >= n or m == 1 for m, n in zip(c[::-1], b[::-1]))", names
        case Gather() | Join() | Contract():
            yield _DEFINED, {"a": shapes.of(value)}
