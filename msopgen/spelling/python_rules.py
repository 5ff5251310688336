"""A shape rule as a Python expression on lists, over `templates/torch_binding/python/rules.py`."""

from __future__ import annotations

from collections.abc import Mapping

from msopgen.model.rule_parser import FUNCTIONS
from msopgen.model.rules import Call, Name, Node, Rule, walk

_PRECEDENCE = {"append": 1, "+": 1, "-": 1, "*": 2, "//": 2}
_TIGHTEST = 3


def expression(rule: Rule, variables: Mapping[Name, str]) -> str:
    """`variables` has the expression for each of `rule.names`: a list for a shape or a list attribute."""

    def spell(node: Node | None, context: int = 0) -> str:
        if isinstance(node, Name):
            return variables[node]
        if not isinstance(node, Call):
            return "" if node is None else str(node)
        if level := _PRECEDENCE.get(node.function):
            sign = "+" if node.function == "append" else node.function
            text = f"{spell(node.args[0], level)} {sign} {spell(node.args[1], level + 1)}"
            return f"({text})" if level < context else text
        if node.function in ("index", "slice"):
            return f"{spell(node.args[0], _TIGHTEST)}[{':'.join(map(spell, node.args[1:]))}]"
        args = ", ".join(map(spell, node.args))
        return f"[{args}]" if node.function == "list" else f"rules.{node.function}({args})"

    return spell(rule.tree)


def calls_functions(rule: Rule) -> bool:
    """Whether its expression needs the module `rules`."""
    return any(isinstance(node, Call) and node.function in FUNCTIONS for node in walk(rule.tree))
