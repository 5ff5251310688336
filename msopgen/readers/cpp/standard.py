"""C++'s arithmetic on plain values, and the little of its standard library that declarations use."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.memory import OPAQUE, Braces, Cursor, Slot, Unsure
from msopgen.syntax.cpp import unescape

if TYPE_CHECKING:
    from msopgen.readers.cpp.evaluator import Evaluator

# Those that hold any size, and those that would round or wrap one.
WHOLE_TYPES = frozenset(
    {"int", "long", "long long", "long int", "unsigned", "unsigned int", "unsigned long", "size_t", "ssize_t", "uint"}
    | {f"{sign}int{bits}{end}" for sign in ("", "u") for bits in (32, 64) for end in ("", "_t")}
)
NARROW_TYPES = frozenset(
    {"short", *(f"{s}int{bits}{end}" for s in ("", "u") for bits in (8, 16) for end in ("", "_t"))}
)
FLOAT_TYPES = frozenset(("float", "double"))
NUMBER_TYPES = WHOLE_TYPES | NARROW_TYPES | FLOAT_TYPES | {"bool"}
LIST_TYPES = ("vector", "array", "InlinedVector", "Span", "initializer_list")
_LONGEST_LIST = 10_000
_FUNCTIONS = ("static_cast", "move", "min", "max", "abs", "for_each", "string")
_LIMIT = re.compile(r"(?:std::)?numeric_limits::(?:max|min|lowest|infinity)")


def quotient(a: Any, b: Any) -> Any:
    if isinstance(a, float) or isinstance(b, float):
        return a / b
    return abs(a) // abs(b) if (a < 0) == (b < 0) else -(abs(a) // abs(b))


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": quotient, "|": operator.or_, "&": operator.and_},
    **{"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge, "^": operator.xor},
    **{"==": operator.eq, "!=": operator.ne, "min": min, "max": max},
    "%": lambda a, b: a - b * quotient(a, b),
    "<<": lambda a, b: a << (b % 64),
    ">>": lambda a, b: a >> (b % 64),
}


def literal(text: str) -> Any:
    if text.startswith("'"):
        return ord(unescape(text[1:-1])[0])
    text = text.replace("'", "")
    try:
        if re.fullmatch(r"(0[xXbB]\w+|\d+)[uUlL]*", text):
            digits = text.rstrip("uUlL")
            return int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
        return float(text.rstrip("fFlL"))
    except ValueError:
        return OPAQUE


def binary(sign: str, left: Any, right: Any) -> Any:
    if left is OPAQUE or right is OPAQUE:
        return OPAQUE
    if isinstance(left, Cursor) and isinstance(right, int) and isinstance(left.position, int) and sign in "+-":
        return left._replace(position=OPERATORS[sign](left.position, right))
    if sign in ("==", "!=") and (left is None or right is None):
        return OPERATORS[sign](left, right)
    if isinstance(left, str) and isinstance(right, str) and sign in ("+", "==", "!="):
        return OPERATORS[sign](left, right) if len(left) < _LONGEST_LIST else OPAQUE
    if not (isinstance(left, (int, float)) and isinstance(right, (int, float))):
        return OPAQUE
    try:
        result = OPERATORS[sign](left, right)
    except (ArithmeticError, TypeError):
        return OPAQUE
    return OPAQUE if isinstance(result, int) and abs(result) > 2**64 else result


def converted(kind: str, value: Any) -> Any:
    if isinstance(value, (int, float)) and kind in NUMBER_TYPES:
        if kind in FLOAT_TYPES:
            return float(value)
        fits = math.isfinite(value) and (kind in WHOLE_TYPES or 0 <= value < 128)
        return int(value) if fits and (value >= 0 or not kind.startswith(("u", "size"))) else OPAQUE
    return tuple(value) if isinstance(value, Braces) else value


def is_vector(value: Any) -> bool:
    """Named tuples are other things."""
    return type(value) in (tuple, Braces)


def has_item(items: Any, position: Any) -> bool:
    return is_vector(items) and isinstance(position, int) and 0 <= position < len(items)


def bounded(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(items) > _LONGEST_LIST:
        raise Unsure
    return items


def repeated(count: int, item: Any) -> tuple[Any, ...]:
    return bounded((item,) * min(count, _LONGEST_LIST + 1))


def construct(machine: Evaluator, kind: str, values: list[Any]) -> Any:
    if kind not in LIST_TYPES:
        known = kind in NUMBER_TYPES or kind in ("string", "auto", "DataType", "Format")
        return machine.converted(kind, values[0]) if known and len(values) == 1 else OPAQUE
    match values:
        case []:
            return ()
        case [items] if machine.is_list(items):
            return items
        case [Cursor(items, begin), Cursor(_, end)]:
            return machine.part(items, begin, end)
        case [count] | [count, _]:
            # What an item starts as depends on its type, which is not kept.
            return machine.repeated(count, values[1] if values[1:] else OPAQUE)
    return OPAQUE


def has_function(name: Tree) -> bool:
    text = name.text.removeprefix("std::")
    return text in (*_FUNCTIONS, *LIST_TYPES) or text in NUMBER_TYPES or bool(_LIMIT.fullmatch(name.text))


def call(machine: Evaluator, name: Tree, values: list[Any]) -> Any:
    match name.text.removeprefix("std::"), values:
        case "static_cast", [value] if name.parts:
            return machine.converted(name.parts[-1].text, value)
        case "move", [value]:
            return value
        case ("min" | "max") as sign, [left, right]:
            return machine.binary(sign, left, right)
        case "abs", [value]:
            return machine.binary("max", value, machine.binary("-", 0, value))
        case "for_each", [Cursor(items, begin), Cursor(_, end), function]:
            if not is_vector(items := machine.part(items, begin, end)):
                raise Unsure
            for item in items:
                machine.apply(function, item)
            return OPAQUE
        case "for_each", _:
            raise Unsure
        case "numeric_limits::infinity", []:
            return math.inf
        case kind, _:
            return machine.construct(kind, values)
    return OPAQUE


def method(machine: Evaluator, items: Any, slot: Slot | None, name: str, values: list[Any]) -> Any:
    """Of a vector or a string."""
    size = machine.length(items)
    match name, values:
        case "size" | "length", []:
            return size
        case "empty", []:
            return machine.binary("==", size, 0)
        case "c_str" | "reserve", _:
            return items
        case "at", [position]:
            return machine.item(items, position)
        case "front" | "back", []:
            return machine.item(items, 0 if name == "front" else machine.binary("-", size, 1))
        case "begin" | "cbegin" | "end" | "cend", []:
            return Cursor(items, 0 if name.endswith("begin") else size)
        case "push_back" | "emplace_back", [item]:
            changed = machine.joined(items, (item,))
        case "pop_back", []:
            changed = machine.part(items, 0, machine.binary("-", size, 1))
        case "clear", []:
            changed = ()
        case "resize" | "assign", [count, *item] if items == () and not isinstance(count, Cursor):
            changed = machine.repeated(count, item[0] if item else OPAQUE)
        case "insert", [Cursor(_, at), *added]:
            new = machine.construct("vector", added) if len(added) == 2 else tuple(added)
            changed = machine.joined(machine.joined(machine.part(items, 0, at), new), machine.part(items, at, size))
        case _:
            changed = OPAQUE
    if slot:
        machine.store(slot, changed)
    return OPAQUE
