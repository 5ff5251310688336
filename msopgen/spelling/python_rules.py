"""A typed tree as a Python expression on lists, in which `rules` is a module with the functions of `expr.bodies`."""

from __future__ import annotations

from collections.abc import Callable

from msopgen.expr.parser import LEVELS
from msopgen.model.rules import Call, Literal, Name, Node
from msopgen.spelling import python

_TIGHTEST = max(LEVELS.values()) + 1


def expression(node: Node, variable: Callable[[Name], str], context: int = 0) -> str:
    """`context` is the least level of operator that needs no parentheses here."""
    if isinstance(node, Literal):
        text = "" if node.value is None else python.literal(node.value)
        return f"({text})" if text.startswith("-") and context > LEVELS["neg"] else text
    if isinstance(node, Name):
        return variable(node)
    text, level = _call(node, lambda arg, least=0: expression(arg, variable, least))
    return f"({text})" if level < context else text


def _call(node: Call, spell: Callable[..., str]) -> tuple[str, int]:
    name, args = node.function, node.args
    if name == "if":
        return f"{spell(args[1], 1)} if {spell(args[0], 1)} else {spell(args[2])}", 0
    if name == "not":
        return f"not {spell(args[0], LEVELS[name])}", LEVELS[name]
    if level := LEVELS.get(name):
        # Comparisons would chain, and `**` groups to the right.
        left = level + 1 if level in (LEVELS["=="], LEVELS["**"]) else level
        return f"{spell(args[0], left)} {name} {spell(args[1], level + 1)}", level
    if name == "for":
        item, condition, names, *sources = args
        lists = ", ".join(spell(source, 1) for source in sources)
        source = f"zip({lists}, strict=False)" if len(sources) > 1 else lists
        chosen = "" if condition == Literal(True) else f" if {spell(condition, 1)}"
        return f"[{spell(item)} for {spell(names)[1:-1]} in {source}{chosen}]", _TIGHTEST
    if name in ("index", "slice"):
        parts = args[1:3] if args[-1] == Literal(None) else args[1:]
        return f"{spell(args[0], _TIGHTEST)}[{':'.join(map(spell, parts))}]", _TIGHTEST
    items = ", ".join(spell(arg) or "None" for arg in args)
    return (f"[{items}]" if name == "list" else f"rules.{name}({items})"), _TIGHTEST
