"""Open3D's way to check shapes. A `Dim` takes its value from the first shape that it is checked against."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.interpreter import Return
from msopgen.readers.cpp.memory import OPAQUE, Scope, Unsure
from msopgen.readers.shapes.symbolic import FAILED
from msopgen.readers.shapes.terms import UNSET, make, walk
from msopgen.readers.tf.context import InferenceContext

_LOOSE = [f"CHECK_SHAPE_HANDLE_{verb}_{end}_DIMS" for verb in ("COMBINE", "IGNORE") for end in ("FIRST", "LAST")]
NAMES = ("CHECK_SHAPE_HANDLE", *_LOOSE, "MakeShapeHandle", "Dim")


def dim(values: list[Any]) -> Any:
    """Its last argument may be a label."""
    return values[0] if values and not isinstance(values[0], str) else UNSET


def call(context: InferenceContext, name: str, arguments: Sequence[Tree], scope: Scope) -> Any:
    if name == "Dim":
        return dim([context.value(argument, scope) for argument in arguments])
    if name == "MakeShapeHandle":
        sizes = (_size(context, argument, scope) for argument in arguments[1:])
        return tuple(-1 if UNSET in walk(size) else size for size in sizes)
    if len(arguments) < 3:
        raise Unsure
    shape, wanted = context.value(arguments[1], scope), arguments[2:]
    _require(context, make(">=" if name in _LOOSE else "==", context.length(shape), len(wanted)))
    from_end = "FIRST" in name
    for axis, tree in enumerate(wanted, -len(wanted) if from_end else 0):
        size = context.item(shape, axis)
        if "COMBINE" in name and axis == (-len(wanted) if from_end else len(wanted) - 1):
            size = make(
                "prod", make("slice", shape, None, axis + 1 or None) if from_end else make("slice", shape, axis, None)
            )
        _require(context, _matches(context, tree, size, scope))
    return None


def _size(context: InferenceContext, tree: Tree, scope: Scope) -> Any:
    return OPAQUE if tree.text == "||" else context.number(context.value(tree, scope))


def _matches(context: InferenceContext, tree: Tree, size: Any, scope: Scope, may_assign: bool = True) -> Any:
    if (tree.kind, tree.text) == ("binary", "||"):
        return make("or", *(_matches(context, part, size, scope, may_assign=False) for part in tree.parts))
    wanted = _size(context, tree, scope)
    if UNSET not in walk(wanted):
        return make("==", size, wanted)
    free = [slot for name in _names(tree) if (slot := scope.get(name)) and context.load(slot) == UNSET]
    offset = make("-", wanted, UNSET)
    solved = may_assign and len(free) == 1 and UNSET not in walk(offset)
    for slot in free:
        context.store(slot, make("-", size, offset) if solved else OPAQUE)
    return True


def _names(tree: Tree) -> list[str]:
    return [tree.text] if tree.kind == "name" else [name for part in tree.parts for name in _names(part)]


def _require(context: InferenceContext, condition: Any) -> None:
    if not context.decide(condition):
        raise Return(FAILED)
