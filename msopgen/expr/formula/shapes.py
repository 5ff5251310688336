"""The shape of a formula's values, as text in the language of shapes, and its steps as text again."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from msopgen.expr.formula.graph import Over, Shaped, Step, steps_of
from msopgen.expr.formula.text import unparse
from msopgen.expr.parser import ExprError
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Name, Node

_LONGEST = 2000


def tree_of(step: Step, name_of: Callable[[Step], str] = lambda step: "") -> Node:
    """The step in the parser's terms. An argument for which `name_of` gives a name is shown by it."""
    detail = step.detail
    if isinstance(detail, Shaped):
        return detail.written
    if step.function in ("input", "attribute"):
        return Name(str(detail))
    if step.function == "present":
        return Call("present", (Name(str(detail)),))
    if step.function == "constant" and not isinstance(detail, Over):
        is_named = isinstance(detail, float) and (detail == math.pi or not math.isfinite(detail))
        return Name("pi" if detail == math.pi else str(detail)) if is_named else Literal(detail)
    args = tuple(Name(name) if (name := name_of(arg)) else tree_of(arg, name_of) for arg in step.args)
    if step.function in ("convert", "fit"):
        return args[0]
    if step.function == "square":
        return Call("**", (*args, Literal(2)))
    if isinstance(detail, Over) and (detail.axes.written, detail.keep_dims.written) != (Call("list", ()), Literal(0)):
        args += (detail.axes.written, detail.keep_dims.written)
    return Call({"quotient": "/", "branch": "if"}.get(step.function, step.function), args)


def shape_text(op: Operator, result: Step) -> str:
    terms: dict[Step, frozenset[str]] = {}  # the shapes that broadcast to a step's
    within: dict[str, frozenset[str]] = {}  # the shapes that a reduction with kept axes broadcasts to
    order = {tensor.name: position for position, tensor in enumerate(op.inputs)}

    def text(shapes: Iterable[str]) -> str:
        listed = sorted(shapes, key=lambda shape: (order.get(shape, len(order)), shape))
        if len(listed) == 1 and not ((tensor := op.input(listed[0])) and tensor.optional):
            return listed[0]
        return f"broadcast({', '.join([*listed, '[]'] if len(listed) == 1 else listed)})" if listed else "[]"

    for step in steps_of([result]):
        parts = [terms[arg] for arg in step.args]
        found = frozenset().union(*parts)
        if step.function == "input":
            found = frozenset([str(step.detail)])
        elif isinstance(step.detail, Over):
            axes, keep_dims = (unparse(part.written) for part in step.detail)
            reduced = f"reduce({text(found)}, {axes}, {keep_dims})"
            if step.detail.keep_dims.typed == Literal(True):
                within[reduced] = found
            found = frozenset(["[]" if (axes, step.detail.keep_dims.typed) == ("[]", Literal(False)) else reduced])
        elif step.function == "branch" and parts[1] != parts[2]:
            found = frozenset([f"({text(parts[1])} if {unparse(tree_of(step.args[0]))} else {text(parts[2])})"])
        terms[step] = frozenset(shape for shape in found - {"[]"} if not (shape in within and within[shape] <= found))
        if sum(map(len, terms[step])) > _LONGEST:
            raise ExprError("the shape of this is too involved to derive", step.offset, "state it in `infer_shape`")
    return text(terms[result])
