"""A typed tree as a C++ expression over `templates/common`, in which `rules` names `msopgen::rules`."""

from __future__ import annotations

import re
from collections.abc import Mapping

from msopgen.expr.functions import FUNCTIONS
from msopgen.model.rules import Call, Literal, Name, Node, Sort, Symbol
from msopgen.spelling import cpp, ge

_TYPES = {Sort.INT: "Dim", Sort.BOOL: "Dim", Sort.FLOAT: "Real", Sort.STRING: "Word", Sort.INTS: "Shape"}
_LEVELS = {"||": 1, "&&": 2, **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), 3), "+": 4, "-": 4, "*": 5, "/": 5}
_WIDTH = 118
# A string, a bracket, or a space at which a line may end.
_BREAK = re.compile(r""""(?:\\.|[^"\\])*"|[][(){}]|(?:(?<=[,{])|(?<= [=+])|(?<=&&)|(?<=\|\|)) """)


def type_of(sort: Sort | None) -> str:
    assert sort is not None
    sort = Sort.INTS if sort is Sort.BOOLS else sort
    return f"rules::{_TYPES[sort]}" if sort in _TYPES else f"rules::Items<{type_of(sort.item)}>"


def wrapped(statement: str, indent: int = 2) -> str:
    """In lines that fit, each ending where brackets are least deep. The first is not indented."""
    breaks, depth = [], 0
    for match in _BREAK.finditer(statement):
        depth += {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}.get(match[0], 0)
        breaks += [(match.start(), depth)] if match[0] == " " else []
    lines, start, margin = [], 0, indent
    while margin + len(statement) - start > _WIDTH and (later := [item for item in breaks if item[0] > start]):
        fitting = [item for item in later if margin + item[0] - start <= _WIDTH] or later[:1]
        end, depth = min(fitting, key=lambda item: (item[1], -item[0]))
        lines.append(" " * margin + statement[start:end])
        start, margin = end + 1, indent + 4 + 2 * min(max(depth - 1, 0), 16)
    return "\n".join([*lines, " " * margin + statement[start:]]).lstrip()


def expression(node: Node, variables: Mapping[Name, str]) -> str:
    """`variables` has the C++ for each name, as `Access` gives it."""
    if isinstance(node, Literal):
        if isinstance(node.value, (float, str)):
            return (
                f"{type_of(node.sort)}({cpp.string(node.value) if isinstance(node.value, str) else repr(node.value)})"
            )
        return "rules::Open()" if node.value is None else ge.literal(node.value)
    if isinstance(node, Name):
        if node.symbol is Symbol.ATTRIBUTE and node.sort is Sort.INTS:
            return f"rules::Shape::Values({variables[node]})"
        is_raw = node.symbol is Symbol.TENSORS or (node.symbol is Symbol.ATTRIBUTE and not _is_plain(node))
        return f"rules::Of({variables[node]})" if is_raw else variables[node]
    if node.function == "for":
        return _comprehension(node, variables)
    body, args = FUNCTIONS[node.function].cpp, [expression(arg, variables) for arg in node.args]
    if body in _LEVELS:
        left, right = (_operand(node, position, code) for position, code in enumerate(args))
        # The built-in arithmetic could overflow.
        plain = all(map(_is_plain, node.args)) and body not in ("&&", "||")
        return f"{f'rules::Dim({args[0]})' if plain else left} {body} {right}"
    if body in ("!", "[]"):
        operand = f"({args[0]})" if _level(node.args[0]) else args[0]
        return f"!{operand}" if body == "!" else f"{operand}[{args[1]}]"
    if node.function == "list" and type_of(node.sort) != "rules::Shape":
        return f"rules::ItemsOf<{type_of(node.sort and node.sort.item)}>({{{', '.join(args)}}})"
    if node.function == "slice" and node.args[3] == Literal(None):
        begin = "0" if node.args[1] == Literal(None) else args[1]
        end = "rules::kEnd" if node.args[2] == Literal(None) else args[2]
        args = [args[0], begin, end, *([] if node.sort is Sort.INTS else ["1"])]
    elif node.function == "concat":
        pairs = zip(node.args[:-1], args, strict=False)
        ports = (variables[arg] if isinstance(arg, Name) else f"{code}.dims" for arg, code in pairs)
        args = ["{" + ", ".join(ports) + "}", args[-1]]
    elif node.function == "given" and isinstance(fault := node.args[2], Literal):
        args[2] = cpp.string(str(fault.value))
    return f"rules::{body}({', '.join(args)})"


def _comprehension(node: Call, variables: Mapping[Name, str]) -> str:
    item, condition, bound, *sources = node.args
    names = [name for name in bound.args if isinstance(name, Name)] if isinstance(bound, Call) else []

    def function(body: Node) -> str:
        # An unused parameter has no name, so that it raises no warning. Of two with one name, the later counts.
        used = _free_locals(body)
        parameters = (
            f"const {type_of(name.sort)}&"
            + (f" {variables[name]}" if name in used and name not in names[after:] else "")
            for after, name in enumerate(names, 1)
        )
        return f"[&]({', '.join(parameters)}) -> {type_of(body.sort)} {{ return {expression(body, variables)}; }}"

    lists = ", ".join(expression(source, variables) for source in sources)
    if condition == Literal(True):
        return f"rules::For({function(item)}, {lists})"
    return f"rules::ForIf({function(item)}, {function(condition)}, {lists})"


def _free_locals(node: Node) -> set[Name]:
    if not isinstance(node, Call):
        return {node} if isinstance(node, Name) and node.symbol is Symbol.LOCAL else set()
    found = [_free_locals(arg) for arg in node.args]
    if node.function == "for":
        found[:3] = [(found[0] | found[1]) - found[2]]
    return set().union(*found)


def _is_plain(node: Node) -> bool:
    """Whether its C++ is a built-in integer or bool."""
    is_raw = isinstance(node, Literal) or (isinstance(node, Name) and node.symbol in (Symbol.ATTRIBUTE, Symbol.PRESENT))
    return is_raw and node.sort in (Sort.INT, Sort.BOOL)


def _level(node: Node) -> int:
    return _LEVELS.get(FUNCTIONS[node.function].cpp, 0) if isinstance(node, Call) and node.function != "for" else 0


def _operand(parent: Call, position: int, code: str) -> str:
    """In parentheses where C++ needs them, and where a compiler would suggest them."""
    outer, inner = _level(parent), _level(parent.args[position])
    doubtful = (outer, inner) in ((1, 2), (3, 3)) or (outer == 3 and code.startswith("!"))
    return f"({code})" if doubtful or 0 < inner < outer + position else code
