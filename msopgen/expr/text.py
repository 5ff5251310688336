"""A parsed tree as text again."""

from __future__ import annotations

from msopgen.expr.parser import FORMULA_LEVELS as LEVELS
from msopgen.model.rules import Call, Literal, Name, Node

_ATOM = max(LEVELS.values()) + 1


def unparse(node: Node, least: int = 0) -> str:
    """In parentheses unless it binds at that level."""
    text, level = _spelled(node)
    return text if level >= least else f"({text})"


def _spelled(node: Node) -> tuple[str, int]:
    if isinstance(node, Name):
        return node.name, _ATOM
    if isinstance(node, Literal):
        value = node.value
        text = "" if value is None else str(value).lower() if isinstance(value, bool) else repr(value)
        return text, LEVELS["neg"] if text.startswith("-") else _ATOM
    name, args = node.function, node.args
    if name in ("neg", "not", "~"):
        return {"neg": "-", "not": "not "}.get(name, name) + unparse(args[0], LEVELS[name]), LEVELS[name]
    if name in LEVELS:
        level = LEVELS[name]
        left = level + 1 if name == "**" or level == LEVELS["=="] else level
        return f"{unparse(args[0], left)} {name} {unparse(args[1], level + 1)}", level
    if name == "if":
        return f"{unparse(args[1], 1)} if {unparse(args[0], 1)} else {unparse(args[2])}", 0
    if name == "span":
        return ":".join(map(unparse, args)).removesuffix(":"), _ATOM
    if name in ("index", "slice", "subscript") and not node.by_name:
        indices = (Call("span", args[1:]),) if name == "slice" else args[1:]
        return f"{unparse(args[0], _ATOM)}[{', '.join(map(unparse, indices))}]", _ATOM
    if name == "for":
        item, target, source, condition = args
        test = "" if condition == Literal(True) else f" if {unparse(condition, 1)}"
        return f"[{unparse(item)} for {unparse(target)} in {unparse(source, 1)}{test}]", _ATOM
    items = ", ".join(map(unparse, args))
    return f"[{items}]" if name == "list" else f"{name}({items})", _ATOM
