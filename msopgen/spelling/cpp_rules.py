"""A shape rule as a C++ expression over `templates/common/shape_rules.h`."""

from __future__ import annotations

from collections.abc import Mapping

from msopgen.model.operator import Operator, Tensor
from msopgen.model.rules import Call, Name, Node, Rule, Symbol

_FUNCTIONS = {
    "broadcast": "Broadcast",
    "reduce": "Reduce",
    "with_dim": "WithDim",
    "unknown": "Shape::Unknown",
    "numel": "Numel",
    "rank": "Rank",
    "min": "Min",
    "max": "Max",
    "at_most": "AtMost",
    "//": "FloorDiv",
}
_INFIX = {"append": "+", "+": "+", "-": "-", "*": "*"}


def assumption(op: Operator, output: Tensor) -> str:
    """For the comment beside an output that has no rule: what stands in for it. Otherwise empty."""
    rule = op.rule_of(output)
    if output.rule or rule.text == output.name:
        return ""
    return "its rank is unknown" if rule.unknown else f"it takes the shape of `{rule.text}`"


def expression(rule: Rule, variables: Mapping[Name, str]) -> str:
    """A `rules::Shape`, given the C++ expression for each of `rule.names`.

    An input is a `rules::Shape` (a scalar when absent), and all its tensors are a vector of those. Attributes are
    `int64_t`, `bool` or `std::vector<int64_t>`. `rules` must name the namespace `msopgen::rules`.
    """

    def spell(node: Node | None) -> str:
        if isinstance(node, Name):
            variable = variables[node]
            return f"rules::Shape::Values({variable})" if node.symbol is Symbol.LIST_INT else variable
        if not isinstance(node, Call):
            return "rules::kEnd" if node is None else str(node)
        if node.function in _INFIX:
            left, right = node.args
            # One operand must be a Dim, or the arithmetic would be the built-in one, which can overflow.
            plain = node.function != "append" and not isinstance(left, Call) and not isinstance(right, Call)
            first = f"rules::Dim({spell(left)})" if plain else operand(left)
            return f"{first} {_INFIX[node.function]} {operand(right)}"
        if node.function == "index":
            return f"{operand(node.args[0])}[{spell(node.args[1])}]"
        if node.function == "slice":
            return f"rules::Slice({spell(node.args[0])}, {spell(node.args[1] or 0)}, {spell(node.args[2])})"
        if node.function == "concat":
            return f"rules::Concat({{{', '.join(map(spell, node.args[:-1]))}}}, {spell(node.args[-1])})"
        args = ", ".join(map(spell, node.args))
        if node.function == "list":
            return f"rules::List({args})"
        return f"rules::{_FUNCTIONS[node.function]}({args})"

    def operand(node: Node | None) -> str:
        return f"({spell(node)})" if isinstance(node, Call) and node.function in _INFIX else spell(node)

    return spell(rule.tree)
