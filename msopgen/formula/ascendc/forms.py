"""What the schedule asks about the form of a value."""

from __future__ import annotations

from itertools import takewhile

from msopgen.formula.ascendc.terms import Like, Step
from msopgen.formula.ascendc.widths import dynamic_port
from msopgen.formula.nodes import Cast, Convert, Gather, Join, Load, Map, NewAxis, Position, Reshape, Transpose, Value
from msopgen.model.operator import Operator
from msopgen.model.rules import Literal

MOST_COPIES = 4  # of a value's steps, under different views; beyond that it is computed once, in the workspace


def is_dense(op: Operator, value: Value) -> bool:
    """Whether a view of it starts from elements that lie one after another."""
    if isinstance(value, Map | Cast | Convert):
        tensors = [arg for arg in value.args if arg.varies]
        return len(tensors) < 2 and all(is_dense(op, tensor) for tensor in tensors)
    if isinstance(value, Load):
        return only_reshapes(value) and is_dense(op, value.source)
    return not isinstance(value, Position | Gather | Join) or dynamic_port(op, value) is not None


def only_part(value: Value) -> Value:
    """A join of one tensor is that tensor, and so is a view with no steps."""
    if isinstance(value, Join) and len(value.parts) == 1 and isinstance(value.parts[0], Join):
        return value.parts[0]
    return value.source if isinstance(value, Load) and not value.index else value


def interleaves(join: Join) -> bool:
    """Whether it stacks a few tensors along the last axis."""
    parts = (part.source if isinstance(part, Convert) else part for part in join.parts)
    stacks = all(isinstance(part, Load) and part.index[-1:] == (NewAxis(join.axis),) for part in parts)
    return stacks and join.axis.typed == Literal(-1) and len(join.parts) <= MOST_COPIES


def has_positions(value: Value) -> bool:
    """Those are in no memory that a gather could read."""
    return isinstance(value, Position) or (isinstance(value, Join) and interleaves(value))


def only_reshapes(value: Load) -> bool:
    return all(isinstance(view, Reshape | NewAxis) for view in value.index)


def starts_like(index: tuple[Step, ...]) -> bool:
    return isinstance(index[0], Like) and not index[0].reshapes


def is_rearranged(value: Load) -> bool:
    """Whether it has all the elements of its source, and strides can reach them if that is dense."""
    reshaped = takewhile(lambda view: isinstance(view, Reshape), value.index)
    return all(isinstance(view, Transpose | NewAxis) for view in value.index[len(list(reshaped)) :])
