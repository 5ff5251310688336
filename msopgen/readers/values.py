"""Attribute values, from native lists or from the text that people write for them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable

from msopgen.model.operator import AttrKind, Scalar, Value
from msopgen.readers import limits, scalars
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import Invalid, Node
from msopgen.readers.type_names import dtype

_SCALARS: dict[AttrKind, Callable[[Node], Scalar]] = {
    AttrKind.INT: scalars.integer,
    AttrKind.FLOAT: scalars.real,
    AttrKind.BOOL: scalars.flag,
    AttrKind.STRING: scalars.string,
    AttrKind.TYPE: dtype,
}
_OPENERS, _CLOSERS, _COMMAS = "[{(［【｛（", "]})］】｝）", ",，、;；"
_MARKS = re.escape(_OPENERS + _CLOSERS + _COMMAS)
_QUOTED = r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^']*'|[“”][^“”]*[“”]|[‘’][^‘’]*[‘’]"""
_PART = rf"{_QUOTED}|[{_MARKS}]|[^\s{_MARKS}][^{_MARKS}]*"


def unquoted(text: str) -> str:
    """The content of text in quotes; other text as it is."""
    if not re.fullmatch(_QUOTED, text):
        return text
    try:
        return str(json.loads(text, strict=False))
    except ValueError:
        return text[1:-1]


def items(node: Node) -> list[Node]:
    """A list; `{}`; text such as `{1, 1}`, `[[1], [2]]` or `1, 2`; or one value on its own."""
    if isinstance(node.value, str):
        found = _parse_list(node, node.value)
        return found[0].value if len(found) == 1 and isinstance(found[0].value, list) else found
    return [] if node.value == {} else scalars.listed(node)


def _parse_list(node: Node, text: str) -> list[Node]:
    stack: list[list[Node]] = [[]]
    for count, match in enumerate(re.finditer(_PART, text)):
        part = match[0].strip()
        if count > 2 * limits.LIST_ITEMS or len(stack) > limits.NESTING:
            raise Invalid(ReadCode.INPUT_LIMIT, "this list is too long or too deep", node.place, "shorten it")
        if part in _OPENERS:
            stack.append([])
        elif part in _CLOSERS:
            closed = stack.pop()
            if not stack:
                break
            stack[-1].append(node.holding(closed))
        elif part not in _COMMAS:
            stack[-1].append(node.holding(unquoted(part)))
    if len(stack) != 1:
        message = f"the brackets of {node.describe()} do not match"
        raise Invalid(ReadCode.BAD_VALUE, message, node.place, "write `[1, 2]`")
    return stack[0]


def value(node: Node, kind: AttrKind) -> Value:
    """`kind` is not a tensor kind."""
    if kind is AttrKind.LIST_LIST_INT:
        rows = items(node)
        if flat := next((row for row in rows if not isinstance(row.value, list)), None):
            raise scalars.expected("a list of lists", flat, "write it as in `[[1, 2], [3]]`")
        return tuple(tuple(map(scalars.integer, items(row))) for row in rows)
    if kind.is_list:
        return scalar_list(node, kind.element)
    return _SCALARS[kind](node)


def scalar_list(node: Node, kind: AttrKind) -> tuple[Scalar, ...]:
    return tuple(_SCALARS[kind](item) for item in items(node))
