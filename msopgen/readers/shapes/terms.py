"""Expressions of the shape language, simplified as they are made.

A constant is a plain `int`, `bool` or `str`, and a list of known length is a tuple. A size of -1 is an unknown one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from msopgen.readers.cpp.memory import OPAQUE
from msopgen.readers.cpp.standard import OPERATORS, is_vector

OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_SORTS = {
    **dict.fromkeys((*OPPOSITES, "not", "and", "or", "all", "in"), "bool"),
    **dict.fromkeys(("join", "slice", "with_dim", "for", "range", "values", "broadcast", "reduce"), "list"),
    **dict.fromkeys(("concat", "reshape"), "list"),
}
_LARGEST = 1000  # parts; each statement could double a term


@dataclass(frozen=True)
class Term:
    """A leaf has a `name`: `input`, `member` (of a dynamic input), `attribute`, `variable` (of a comprehension),
    `carried` (a value from the last turn of a loop), `unset` and `unknown`.
    """

    op: str
    args: tuple[Any, ...] = ()
    sort: str = "int"  # or `bool`, `string` or `list`
    name: str = ""
    size: int = field(default=1, compare=False)


UNKNOWN = Term("unknown", sort="list")
UNSET = Term("unset")


def sort_of(value: Any) -> str | None:
    """None for what no rule can hold."""
    if isinstance(value, Term):
        return value.sort
    if is_vector(value):
        return "list" if all(sort_of(item) == "int" for item in value) else None
    return {bool: "bool", int: "int", str: "string"}.get(type(value))


def size_of(value: Any) -> int:
    return 1 + sum(map(size_of, value)) if is_vector(value) else value.size if isinstance(value, Term) else 1


def is_op(value: Any, *ops: str) -> bool:
    return isinstance(value, Term) and value.op in ops


def walk(value: Any) -> Iterator[Any]:
    yield value
    for part in value.args if isinstance(value, Term) else value if is_vector(value) else ():
        yield from walk(part)


def replaced(value: Any, change: Callable[[Term], Any]) -> Any:
    """`change` gives what takes a term's place, or None to look inside it."""
    if is_vector(value):
        return tuple(replaced(item, change) for item in value)
    if not isinstance(value, Term):
        return value
    if (new := change(value)) is not None:
        return new
    parts = tuple(replaced(part, change) for part in value.args)
    return value if parts == value.args else make(value.op, *parts)


def is_open(value: Any) -> bool:
    """Whether it is an unknown size, or a shape that has one."""
    if not isinstance(value, Term):
        return any(map(is_open, value)) if is_vector(value) else value == -1
    inner = {"join": (0, 1), "slice": (0,), "with_dim": (0, 2), "for": (0,), "if": (1, 2), "broadcast": (0, 1)}
    return value == UNKNOWN or any(is_open(value.args[index]) for index in inner.get(value.op, ()))


def make(op: str, *args: Any) -> Any:
    if op == "if" and isinstance(args[0], bool):
        return args[1 if args[0] else 2]
    if op == "if" and args[1] == args[2]:
        return args[1]
    if any(arg is not None and sort_of(arg) is None for arg in args) or sum(map(size_of, args)) > _LARGEST:
        return OPAQUE
    if op in OPPOSITES:
        return _compared(op, *args)
    simplified = _SIMPLIFIERS[op](*args) if op in _SIMPLIFIERS else None
    return _plain(op, *args) if simplified is None else simplified


def _plain(op: str, *args: Any) -> Term:
    sort = sort_of(args[1]) if op == "if" else _SORTS.get(op)
    return Term(op, args, sort or "int", size=1 + sum(map(size_of, args)))


def linear(value: Any) -> dict[Any, int]:
    """The factor of each part of a sum. The constant is under None."""
    if isinstance(value, int):
        return {None: int(value)}
    if is_op(value, "+", "-"):
        return _added(linear(value.args[0]), linear(value.args[1]), 1 if value.op == "+" else -1)
    if is_op(value, "*") and isinstance(value.args[0], int):
        return _added({}, linear(value.args[1]), value.args[0])
    return {value: 1}


def _added(first: dict[Any, int], second: dict[Any, int], factor: int) -> dict[Any, int]:
    total = first | {part: first.get(part, 0) + factor * count for part, count in second.items()}
    return {part: count for part, count in total.items() if count}


def _sum(parts: dict[Any, int]) -> Any:
    """As people write one: what is added, then what is taken away, and the constant last."""
    if any(abs(count) > 10**17 for count in parts.values()):
        return OPAQUE
    order = sorted(parts, key=lambda part: (part is None, parts[part] < 0))
    if parts.get(None, 0) > 0 and parts[order[0]] < 0:
        order.insert(0, order.pop())
    total = None
    for part in (part for part in order if parts[part]):
        count = abs(parts[part])
        item = count if part is None else part if count == 1 else _plain("*", count, part)
        if total is None and parts[part] < 0:
            total = -count if part is None else _plain("-", 0, item)
        else:
            total = item if total is None else _plain("+" if parts[part] > 0 else "-", total, item)
    return 0 if total is None else total


def _product(left: Any, right: Any) -> Any:
    if isinstance(right, int):
        left, right = right, left
    return _sum(_added({}, linear(right), left)) if isinstance(left, int) else None


def _quotient(left: Any, right: Any) -> Any:
    if not isinstance(right, int) or right == 0:
        return OPAQUE if right == 0 else None
    parts = linear(left)
    if all(part is None or count % right == 0 for part, count in parts.items()):
        return _sum({part: count // right for part, count in parts.items()})
    return None


def _compared(sign: str, left: Any, right: Any) -> Any:
    if sort_of(left) != sort_of(right):
        return OPAQUE
    if left == right or not any(isinstance(part, Term) for side in (left, right) for part in walk(side)):
        return OPERATORS[sign](0, 0) if left == right else OPERATORS[sign](left, right)
    if not isinstance(left, Term) and isinstance(right, Term):
        return _compared(_MIRRORED[sign], right, left)
    if isinstance(right, bool) and sign in ("==", "!="):
        return left if right == (sign == "==") else make("not", left)
    if is_op(left, "if") and not any(isinstance(part, Term) for part in (right, *left.args[1:])):
        return make("if", left.args[0], *(_compared(sign, side, right) for side in left.args[1:]))
    if sort_of(left) == "int":
        difference = _added(linear(left), linear(right), -1)
        constant = difference.pop(None, 0)
        if not difference:
            return OPERATORS[sign](constant, 0)
        if isinstance(right, int):
            left, right = _sum(difference), -constant
    return _plain(sign, left, right)


def _negated(condition: Any) -> Any:
    if isinstance(condition, bool):
        return not condition
    if condition.op in OPPOSITES:
        return _plain(OPPOSITES[condition.op], *condition.args)
    if condition.op in ("and", "or"):
        return make("or" if condition.op == "and" else "and", *(make("not", part) for part in condition.args))
    return condition.args[0] if condition.op == "not" else None


def _logical(neutral: bool, left: Any, right: Any) -> Any:
    if left is neutral or left == right:
        return right
    if right is neutral:
        return left
    return not neutral if isinstance(left, bool) or isinstance(right, bool) else None


def _chosen(condition: Any, first: Any, second: Any) -> Any:
    if sort_of(first) != sort_of(second):
        return OPAQUE
    if isinstance(first, bool):
        return make("or", condition, second) if first else make("and", make("not", condition), second)
    if isinstance(second, bool):
        return make("or", make("not", condition), first) if second else make("and", condition, first)
    if is_op(second, "if") and second.args[1] == first:
        return make("if", make("or", condition, second.args[0]), first, second.args[2])
    if is_op(first, "if") and first.args[2] == second:
        return make("if", make("and", condition, first.args[0]), first.args[1], second)
    if second != UNKNOWN and (first == UNKNOWN or is_op(condition, "not", "!=")):
        return _plain("if", make("not", condition), second, first)
    return None


def length(items: Any) -> Any:
    if is_vector(items):
        return len(items)
    if items == UNKNOWN:
        return -1
    if is_op(items, "with_dim"):
        return length(items.args[0])
    if is_op(items, "join"):
        return make("+", *map(length, items.args))
    if is_op(items, "values"):
        return make("numel", items.args[0])
    if is_op(items, "for") and items.args[3] is True and not is_op(items.args[2], "range"):
        return length(items.args[2])
    return _plain("len", items)


def _from_end(items: Any, position: Any) -> Any:
    """`rank(x) - 1` as -1, and `axis + rank(x) if axis < 0 else axis` as `axis`."""
    if is_op(position, "if"):
        axis = position.args[2]
        if position.args[0] == make("<", axis, 0) and make("-", position.args[1], axis) == length(items):
            return axis
    offset = make("-", position, length(items)) if isinstance(position, Term) else None
    return offset if isinstance(offset, int) and offset < 0 else position


def _same_end(*positions: Any) -> bool:
    return all(isinstance(at, int) for at in positions) and len({at < 0 for at in positions}) == 1


def _item(items: Any, position: Any) -> Any:
    if items == UNKNOWN:
        return -1
    at = _from_end(items, position)
    if is_vector(items) and isinstance(at, int):
        return items[at] if -len(items) <= at < len(items) else OPAQUE
    if is_op(items, "with_dim") and (at == items.args[1] or _same_end(at, items.args[1])):
        return items.args[2] if at == items.args[1] else make("index", items.args[0], at)
    if is_op(items, "join") and isinstance(at, int) and is_vector(near := items.args[0 if at >= 0 else 1]):
        if -len(near) <= at < len(near):
            return near[at]
        return make("index", items.args[1], at - len(near)) if at >= 0 else make("index", items.args[0], at + len(near))
    if is_op(items, "slice") and isinstance(at, int):
        edge = items.args[1 if at >= 0 else 2]
        if edge is None or _same_end(at, edge):
            return make("index", items.args[0], at + (edge or 0))
    return OPAQUE if is_open(items) else _plain("index", items, at)


def _slice(items: Any, begin: Any, end: Any) -> Any:
    begin = _from_end(items, begin) or None
    end = None if end == length(items) else _from_end(items, end)
    if items == UNKNOWN or (begin is None and end is None):
        return items
    if end == 0 or begin == end:
        return ()
    if is_vector(items) and not (isinstance(begin, Term) or isinstance(end, Term)):
        return items[begin:end]
    if is_op(items, "join") and begin is None and is_vector(last := items.args[1]) and end in range(-len(last), 0):
        return make("join", items.args[0], last[:end])
    if is_op(items, "with_dim") and (items.args[1], begin, end) in ((0, 1, None), (-1, None, -1)):
        return make("slice", items.args[0], begin, end)
    return _plain("slice", items, begin, end)


def _joined(first: Any, second: Any) -> Any:
    if UNKNOWN in (first, second):
        return UNKNOWN
    if first == () or second == () or (is_vector(first) and is_vector(second)):
        return second if first == () else first if second == () else (*first, *second)
    if is_op(first, "join") and is_vector(first.args[1]) and is_vector(second):
        return make("join", first.args[0], (*first.args[1], *second))
    return make("join", make("join", first, second.args[0]), second.args[1]) if is_op(second, "join") else None


def _with_item(items: Any, position: Any, item: Any) -> Any:
    at = _from_end(items, position)
    if items == UNKNOWN or item == make("index", items, at):
        return items
    if is_vector(items) and isinstance(at, int):
        return (*items[:at], item, *items[at:][1:]) if -len(items) <= at < len(items) else OPAQUE
    if is_op(items, "with_dim") and items.args[1] == at:
        items = items.args[0]
    return _plain("with_dim", items, at, item)


def _constant(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: function(*args) if all(isinstance(arg, int) for arg in args) else None


_SIMPLIFIERS: dict[str, Callable[..., Any]] = {
    "+": lambda left, right: _sum(_added(linear(left), linear(right), 1)),
    "-": lambda left, right: _sum(_added(linear(left), linear(right), -1)),
    "*": _product,
    "//": _quotient,
    "%": lambda left, right: 0 if right == 1 else _constant(lambda a, b: a % b if b else OPAQUE)(left, right),
    "min": _constant(min),
    "max": lambda a, b: _plain("abs", a) if isinstance(a, Term) and make("+", a, b) == 0 else _constant(max)(a, b),
    "not": _negated,
    "and": lambda left, right: _logical(True, left, right),
    "or": lambda left, right: _logical(False, left, right),
    "if": _chosen,
    "len": length,
    "index": _item,
    "slice": _slice,
    "join": _joined,
    "with_dim": _with_item,
}
