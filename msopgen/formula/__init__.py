"""The compiler of formulas, with one module for each stage. `docs/architecture.md` lists them.

Anything wrong with an operator's `compute` raises `ExprError`, with an offset into it.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from msopgen.expr.parser import ExprError
from msopgen.expr.text import unparse
from msopgen.expr.typer import scope_of, typed_rule
from msopgen.formula.build import Use, built
from msopgen.formula.dtypes import Variant
from msopgen.formula.nodes import Branch, Result, Value, expressions_of, values_of
from msopgen.formula.presence import check_presence
from msopgen.formula.shapes import Shapes
from msopgen.formula.variants import variants_of
from msopgen.model.operator import Operator
from msopgen.model.rules import Node, Rule

MAX_CONDITIONS = 4  # each doubles the generated code


class Formula(NamedTuple):
    results: list[Result]
    variants: list[Variant]
    uses: dict[Value, Use]

    @property
    def values(self) -> list[Value]:
        return values_of(result.value for result in self.results)


@lru_cache(maxsize=16)
def formula_of(op: Operator, marked: bool = False) -> Formula:
    """Only if it is `marked` are `detach` and `own_backward` values of their own."""
    results, uses = built(op, marked)
    check_presence(op, results)
    formula = Formula(results, list(variants_of(op, results)), uses)
    conditions = list(dict.fromkeys(value.condition for value in formula.values if isinstance(value, Branch)))
    if len(conditions) > MAX_CONDITIONS:
        message = f"more than {MAX_CONDITIONS} conditions choose between reductions or views"
        raise ExprError(message, conditions[MAX_CONDITIONS].offset, "write `where(c, a, b)`, which computes both sides")
    return formula


def output_rules(op: Operator) -> dict[str, Rule]:
    """For each output that states no rule and overwrites no input."""
    rules, shapes = {}, Shapes(op)
    for port, value in formula_of(op).results:
        tensor = op.ports[port]
        if tensor.rule and (tensor.rule.bounded or tensor.rule.unknown):
            message = f"a formula cannot decide the size of `{tensor.name}` as it runs"
            raise ExprError(message, value.offset, "remove its `infer_shape`, and it gets the formula's shape")
        if not op.input(tensor.name) and (tensor.rule is None or tensor.rule.derived):
            tree = shapes.of(value)
            text = unparse(tree)
            try:
                rules[tensor.name] = typed_rule(text, tree, scope_of(op.inputs, op.attrs, op.lets))
            except ExprError as error:
                message = f"the shape of `{tensor.name}` would be `{text}`, but {error.message}"
                raise ExprError(message, value.offset, "state it in `infer_shape`") from None
    return rules


def shape_nodes(op: Operator) -> list[Node]:
    """The typed expressions in the language of shapes that the formula holds."""
    return [part.typed for value in formula_of(op).values for part in expressions_of(value)] if op.compute else []
