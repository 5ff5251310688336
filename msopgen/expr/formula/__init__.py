"""Formulas: an operator's `compute`, resolved and typed. Anything wrong raises `ExprError`, with an offset into it."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from msopgen.expr.formula.dtypes import Variant, variants_of
from msopgen.expr.formula.graph import Over, Result, Shaped, Step, results_of, steps_of
from msopgen.expr.formula.presence import check_presence
from msopgen.expr.formula.shapes import shape_text
from msopgen.expr.parser import ExprError
from msopgen.expr.typer import parse_rule, scope_of
from msopgen.model.operator import Operator
from msopgen.model.rules import Node, Rule

MAX_CONDITIONS = 4  # each doubles the generated code


class Formula(NamedTuple):
    results: list[Result]
    variants: list[Variant]

    @property
    def steps(self) -> list[Step]:
        return steps_of(result.step for result in self.results)


@lru_cache(maxsize=16)
def formula_of(op: Operator) -> Formula:
    results = results_of(op)
    check_presence(op, results)
    formula = Formula(results, list(variants_of(op, results)))
    conditions = list(dict.fromkeys(step.args[0] for step in formula.steps if step.function == "branch"))
    if len(conditions) > MAX_CONDITIONS:
        message = f"more than {MAX_CONDITIONS} conditions choose between reductions"
        raise ExprError(message, conditions[MAX_CONDITIONS].offset, "write `where(c, a, b)`, which computes both sides")
    return formula


def output_rules(op: Operator) -> dict[str, Rule]:
    """For each output that states no rule and overwrites no input."""
    rules = {}
    for port, step in formula_of(op).results:
        tensor = op.ports[port]
        if tensor.rule and (tensor.rule.bounded or tensor.rule.unknown):
            message = f"a formula cannot decide the size of `{tensor.name}` as it runs"
            raise ExprError(message, step.offset, "remove its `infer_shape`, and it gets the formula's shape")
        if not op.input(tensor.name) and (tensor.rule is None or tensor.rule.derived):
            text = shape_text(op, step)
            try:
                rules[tensor.name] = parse_rule(text, scope_of(op.inputs, op.attrs, op.lets))
            except ExprError as error:
                message = f"the shape of `{tensor.name}` would be `{text}`, but {error.message}"
                raise ExprError(message, step.offset, "state it in `infer_shape`") from None
    return rules


def shape_nodes(op: Operator) -> list[Node]:
    """The typed expressions in the language of shapes that the formula holds."""
    details = [step.detail for step in formula_of(op).steps] if op.compute else []
    parts = [part for detail in details for part in (detail if isinstance(detail, Over) else [detail])]
    return [part.typed for part in parts if isinstance(part, Shaped)]
