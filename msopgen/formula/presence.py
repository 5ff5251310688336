"""An optional input may count only on a side of a conditional that `present` guards."""

from __future__ import annotations

from msopgen.expr.parser import ExprError
from msopgen.formula.nodes import Branch, Input, Present, Result, Value, function_of, values_of
from msopgen.model.operator import Operator


def check_presence(op: Operator, results: list[Result]) -> None:
    unguarded: dict[Value, set[Input]] = {}
    for value in values_of(result.value for result in results):
        found, name = [unguarded[arg] for arg in value.args], function_of(value)
        if name == "where" or isinstance(value, Branch):
            found[1:] = _outside(found[1], value.args[0], True), _outside(found[2], value.args[0], False)
        elif name in ("and", "or"):
            found[1] = _outside(found[1], value.args[0], name == "and")
        elif isinstance(value, Input) and op.inputs[value.port].optional:
            found = [{value}]
        unguarded[value] = set().union(*found)
    for port, result in results:
        for absent in sorted(unguarded[result], key=lambda value: value.order):
            if (name := op.inputs[absent.port].name) != op.ports[port].name:
                help = f"say what happens without it, as in `{name} if present({name}) else 0`"
                raise ExprError(f"optional input `{name}` may be absent here", absent.offset, help)


def _outside(inputs: set[Input], condition: Value, holds: bool) -> set[Input]:
    """Those of the inputs that may still be absent, given whether the condition holds."""
    waiting, seen = [(condition, holds)], set()
    while waiting and inputs:
        value, truth = known = waiting.pop()
        if isinstance(value, Present) and truth:
            inputs = {item for item in inputs if item.port != value.port}
        elif known not in seen and function_of(value) in ("not", "and" if truth else "or"):
            seen.add(known)
            waiting += [(arg, truth != (function_of(value) == "not")) for arg in value.args]
    return inputs
