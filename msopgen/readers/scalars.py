"""Single values as people write them. Each function raises `Invalid`."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import TypeVar

from msopgen.diagnostics import did_you_mean
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import Invalid, Node
from msopgen.syntax.text import tidy as tidy

T = TypeVar("T")

_SEPARATORS = re.compile(r"[\s,;/|。]+")
_CONTROLS = "[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]"
_NOT_TEXT = "[\0\ud800-\udfff]"
_FLAGS = {
    **dict.fromkeys(("true", "yes", "on", "y", "1", "1.0", "是", "真"), True),
    **dict.fromkeys(("false", "no", "off", "n", "0", "0.0", "否", "假"), False),
}
_INTEGER = r"([-+]?[0-9]{1,100})(?:\.0*|[lL]{1,2})?"
_FLOAT = r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?)f?|([-+]?)\.?(inf|infinity|nan)"
_FLOAT32_END = 2.0**128 - 2.0**103  # the least value that rounds to infinity


def squashed(text: str) -> str:
    """What is left of a key or keyword when case and word breaks do not count."""
    return re.sub(r"[\s_-]+", "", tidy(text).lower())


def expected(what: str, node: Node, help: str) -> Invalid:
    return Invalid(ReadCode.BAD_VALUE, f"expected {what}, found {node.describe()}", node.place, help)


def word(node: Node) -> str:
    if not isinstance(node.value, str):
        raise expected("text", node, "write one name, in quotes")
    return tidy(node.value)


def listed(node: Node) -> list[Node]:
    return node.value if isinstance(node.value, list) else [node]


def words(node: Node) -> list[Node]:
    """The items of a list, or of text with any usual separator."""
    found = []
    for item in listed(node):
        if isinstance(item.value, str) and item.value.isascii() and item.value.isidentifier():
            found.append(item)
        else:
            parts = _SEPARATORS.split(word(item).strip("[]{}"), limits.LIST_ITEMS)
            found += [item.holding(bare) for part in parts if (bare := part.strip("\"'"))]
            if len(found) > limits.LIST_ITEMS:
                raise Invalid(ReadCode.INPUT_LIMIT, "this list is too long", node.place, "shorten it")
    return found


def choice(node: Node, choices: Mapping[str, T], what: str) -> T:
    text = word(node)
    if text in choices:
        return choices[text]
    for name, value in choices.items():
        if squashed(name) == squashed(text):
            return value
    message = f"unknown {what} {node.describe()}" if text else f"{what} is empty"
    raise Invalid(ReadCode.BAD_VALUE, message, node.place, did_you_mean(text, choices))


def string(node: Node) -> str:
    """Exactly as written."""
    if isinstance(node.value, (dict, list)) or node.value is None:
        raise expected("text", node, "put it in quotes")
    text = str(node.value).lower() if isinstance(node.value, bool) else str(node.value)
    if re.search(_NOT_TEXT, text):
        message = f"{node.describe()} holds a NUL or half a surrogate pair"
        raise Invalid(ReadCode.BAD_VALUE, message, node.place, "remove that character")
    return text


def prose(node: Node) -> str:
    """Documentation: text or a list of lines, without control characters or trailing spaces."""
    text = "\n".join(item.value if isinstance(item.value, str) else string(item) for item in listed(node))
    return "\n".join(re.sub(_CONTROLS, " ", line).rstrip() for line in text.splitlines()).strip()


def flag(node: Node) -> bool:
    text = "" if isinstance(node.value, (dict, list)) else tidy(str(node.value)).lower()
    if text not in _FLAGS:
        raise expected("true or false", node, "write `true` or `false`")
    return _FLAGS[text]


def integer(node: Node) -> int:
    value = node.value
    if isinstance(value, str):
        text = tidy(value)
        if match := re.fullmatch(_INTEGER, text):
            value = int(match[1])
        elif re.fullmatch(r"[-+]?0[xX][0-9a-fA-F]{1,16}", text):
            value = int(text, 16)
        elif re.fullmatch(r"[-+]?[0-9](\.[0-9]+)?[eE]\+?[0-9]{1,2}", text):
            value = float(text)
    # Past 2**53 a float has already lost digits, as in a spreadsheet's number cell.
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    if not isinstance(value, int) or isinstance(value, bool):
        raise expected("a whole number", node, "write plain digits, as in `-1` or `1024`")
    if not -(2**63) <= value < 2**63:
        raise Invalid(ReadCode.BAD_VALUE, f"{node.describe()} does not fit in 64 bits", node.place, "use a smaller one")
    return value


def real(node: Node) -> float:
    match = None if isinstance(node.value, (dict, list)) else re.fullmatch(_FLOAT, tidy(str(node.value)).lower())
    if not match:
        raise expected("a number", node, "write it as in `0.5` or `1e-5`, with a point and no separators")
    if match[3]:
        return math.nan if match[3] == "nan" else float(match[2] + "inf")
    value = float(match[1])
    if abs(value) >= _FLOAT32_END:
        message = f"{node.describe()} is too large for a 32-bit float"
        raise Invalid(ReadCode.BAD_VALUE, message, node.place, "write `inf` for infinity")
    return value
