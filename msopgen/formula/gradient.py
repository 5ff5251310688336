"""`gradient: auto`: the operator that computes the gradient of a formula."""

from __future__ import annotations

from dataclasses import replace

from msopgen.expr.parser import ExprError
from msopgen.formula import formula_of
from msopgen.formula.differentiate import Backward, active_values
from msopgen.formula.functions import MARKS
from msopgen.formula.nodes import Constant, Input, function_of, values_of
from msopgen.model.dtypes import COMPLEX, FLOATS
from msopgen.model.operator import Gradient, GradientInput, Operator, Presence, Tensor
from msopgen.model.rules import UNKNOWN, Rule

DERIVED = "derived from its formula"  # ends the `doc` of such an operator
_BY_HAND = "write the gradient as an operator of your own, and name it in `gradient`"


def link_of(op: Operator) -> Gradient:
    """It takes the gradient of each output of floats and every input, and gives those of the inputs of floats."""
    formula = formula_of(op, marked=True)
    for port, tensor in enumerate(op.ports):
        problem = "changes in place" if port < len(op.inputs) and op.writes(tensor) else "is dynamic" * tensor.dynamic
        if problem := problem or "may be complex" * any(dtype in COMPLEX for dtype in tensor.dtypes):
            raise ExprError(f"`{tensor.name}` {problem}", 0, _BY_HAND)
    floats = [tensor.name for tensor in op.ports if any(dtype in FLOATS for dtype in tensor.dtypes)]
    results = [(op.ports[port].name, value) for port, value in formula.results]
    for value in values_of((value for _, value in results), lambda v: () if function_of(v) == "detach" else v.args):
        if function_of(value) == "own_backward":
            place = formula.uses[value].args["place"]
            source = place.value if isinstance(place, Constant) else "`own_backward`"
            remedy = f"use `detach`, as in the straight-through `x + (q - x).detach()`; or {_BY_HAND}"
            raise ExprError(f"{source} has a gradient of its own", value.offset, remedy)
    active = active_values(op, floats)
    arriving = [name for name, value in results if name in floats and value in active]
    if not arriving:
        raise ExprError("no output of floats changes with an input of floats", 0, "do not ask for its gradient")
    read = {op.ports[value.port].name for value in values_of(value for _, value in results) if isinstance(value, Input)}
    inputs = (*(GradientInput(name, True) for name in arriving), *(GradientInput(tensor.name) for tensor in op.inputs))
    leaving = tuple(tensor.name for tensor in op.inputs if tensor.name in floats and tensor.name in read)
    return Gradient(f"{op.name}Grad", inputs, leaving, derived=True)


def is_marked(op: Operator) -> bool:
    """Whether the formula says that its gradient is not its slope."""
    return bool(op.compute) and any(function_of(value) in MARKS for value in formula_of(op, marked=True).values)


def backward_of(op: Operator) -> Operator:
    """Its rules have only their text: it is to be written as a definition, and read."""
    assert op.gradient is not None
    link, taken = op.gradient, {each.name for side in (op.ports, op.attrs, op.lets) for each in side}

    def gradient_name(name: str) -> str:
        name = f"grad_{name}"
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    arriving = {item.name: gradient_name(item.name) for item in link.inputs if item.is_gradient}
    leaving = {name: gradient_name(name) for name in link.outputs}
    op = _with_floats(op, {*arriving, *leaving})
    backward = Backward(op, arriving, leaving)
    outputs = [tensor for tensor in op.outputs if tensor.name in arriving]
    requirements = [f"{arriving[tensor.name]} == {_enclosed(op.rule_of(tensor).text)}" for tensor in outputs]
    return Operator(
        link.op,
        (*(_like(tensor, arriving[tensor.name], None) for tensor in outputs), *op.inputs),
        tuple(
            _like(tensor, leaving[tensor.name], f"broadcast({tensor.name}, [])" if tensor.optional else tensor.name)
            for tensor in op.inputs
            if tensor.name in leaving
        ),
        op.attrs,
        parallel=op.parallel,
        language=op.language,
        doc=f"The gradient of {op.name}, {DERIVED}",
        lets=op.lets,
        requires=(
            *op.requires,
            *(Rule(text, UNKNOWN.tree) for text in dict.fromkeys([*requirements, *backward.requirements])),
        ),
        compute=backward.compute,
    )


def _with_floats(op: Operator, names: set[str]) -> Operator:
    """Without the combinations of dtypes in which no such port of a group has floats."""
    ports = list(op.ports)
    for group in op.groups:
        own = [ports[port] for port in group.ports if ports[port].name in names]
        columns = [at for at in range(len(ports[group.ports[0]].dtypes)) if any(t.dtypes[at] in FLOATS for t in own)]
        for port in group.ports if own else ():
            dtypes, formats = zip(*((ports[port].dtypes[at], ports[port].formats[at]) for at in columns), strict=True)
            ports[port] = replace(ports[port], dtypes=dtypes, formats=formats)
    attrs = tuple(
        replace(attr, allowed=own[0].dtype_set, default=attr.default and own[0].dtypes[0])
        if (own := [port for port in ports if op.selector(port) is attr])
        else attr
        for attr in op.attrs
    )
    return replace(op, inputs=tuple(ports[: len(op.inputs)]), outputs=tuple(ports[len(op.inputs) :]), attrs=attrs)


def _like(tensor: Tensor, name: str, rule: str | None) -> Tensor:
    stated = Rule(rule, UNKNOWN.tree) if rule else None
    return replace(tensor, name=name, presence=Presence.REQUIRED, rule=stated, doc="", guessed=False, place=None)


def _enclosed(text: str) -> str:
    return f"({text})" if " if " in text or " or " in text or " and " in text else text
