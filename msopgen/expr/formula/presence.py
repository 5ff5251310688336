"""An optional input may count only on a side of a conditional that `present` guards."""

from __future__ import annotations

from msopgen.expr.formula.graph import Result, Step, steps_of
from msopgen.expr.parser import ExprError
from msopgen.model.operator import Operator


def check_presence(op: Operator, results: list[Result]) -> None:
    unguarded: dict[Step, set[Step]] = {}
    for step in steps_of(result.step for result in results):
        found = [unguarded[arg] for arg in step.args]
        if step.function in ("where", "branch"):
            found[1:] = _outside(found[1], step.args[0], True), _outside(found[2], step.args[0], False)
        elif step.function in ("and", "or"):
            found[1] = _outside(found[1], step.args[0], step.function == "and")
        elif step.function == "input" and (tensor := op.input(str(step.detail))) and tensor.optional:
            found = [{step}]
        unguarded[step] = set().union(*found)
    for port, result in results:
        for step in steps_of(unguarded[result]):
            if step.detail != op.ports[port].name:
                help = f"say what happens without it, as in `{step.detail} if present({step.detail}) else 0`"
                raise ExprError(f"optional input `{step.detail}` may be absent here", step.offset, help)


def _outside(inputs: set[Step], condition: Step, holds: bool) -> set[Step]:
    """Those of the inputs that may still be absent, given whether the condition holds."""
    waiting, seen = [(condition, holds)], set()
    while waiting and inputs:
        step, truth = known = waiting.pop()
        if step.function == "present" and truth:
            inputs = {item for item in inputs if item.detail != step.detail}
        elif known not in seen and step.function in ("not", "and" if truth else "or"):
            seen.add(known)
            waiting += [(arg, truth != (step.function == "not")) for arg in step.args]
    return inputs
