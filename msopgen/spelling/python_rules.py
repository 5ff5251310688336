"""A shape rule as a Python expression on lists, over `templates/torch_binding/python/rules.py`."""

from __future__ import annotations

from collections.abc import Callable

from msopgen.expr.parser import LEVELS
from msopgen.model.rules import Literal, Name, Node


def expression(node: Node, variable: Callable[[Name], str], context: int = 0) -> str:
    """`context` is the level of the operator around it."""
    if isinstance(node, Literal):
        return "" if node.value is None else str(node.value)
    if isinstance(node, Name):
        return variable(node)
    if level := LEVELS.get(node.function):
        left, right = expression(node.args[0], variable, level), expression(node.args[1], variable, level + 1)
        return f"({left} {node.function} {right})" if level < context else f"{left} {node.function} {right}"
    args = [expression(arg, variable) for arg in node.args]
    if node.function in ("index", "slice"):
        return f"{expression(node.args[0], variable, max(LEVELS.values()))}[{':'.join(args[1:3])}]"
    return f"[{', '.join(args)}]" if node.function == "list" else f"rules.{node.function}({', '.join(args)})"
