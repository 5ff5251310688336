"""The outcomes of all paths through some code, and their joining into one expression."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msopgen.readers.cpp.memory import OPAQUE
from msopgen.readers.cpp.standard import is_vector
from msopgen.readers.shapes.terms import OPPOSITES, UNKNOWN, Term, is_op, make, size_of, sort_of

_FACTORED = (*OPPOSITES, "join", "slice", "with_dim", "index", "+", "-", "*", "//")


@dataclass(frozen=True)
class Fork:
    """Each side is a fork, what the path gave, or None where the code refuses its input."""

    condition: Any
    taken: Any
    other: Any


def fork(condition: Any, taken: Any, other: Any) -> Fork | None:
    return None if taken is None and other is None else Fork(condition, taken, other)


def outcomes(paths: Any) -> list[Any]:
    if isinstance(paths, Fork):
        return outcomes(paths.taken) + outcomes(paths.other)
    return [] if paths is None else [paths]


def only(paths: Any, is_wanted: Callable[[Any], bool]) -> Any:
    if isinstance(paths, Fork):
        return fork(paths.condition, only(paths.taken, is_wanted), only(paths.other, is_wanted))
    return paths if paths is not None and is_wanted(paths) else None


def joined(paths: Any, part: Callable[[Any], Any]) -> Any:
    """One part of the outcome, for all the paths that succeed."""
    if not isinstance(paths, Fork):
        return OPAQUE if paths is None else part(paths)
    if paths.taken is None or paths.other is None:
        return joined(paths.other if paths.taken is None else paths.taken, part)
    taken, other = joined(paths.taken, part), joined(paths.other, part)
    # `rank > 0` is a common way to ask whether the rank is known, and a rule needs no such branch.
    if is_op(paths.condition, ">") and is_op(paths.condition.args[0], "len") and other == UNKNOWN:
        measured, least = paths.condition.args
        if is_op(measured.args[0], "input") and least in (0, 1):
            return taken
    return either(paths.condition, taken, other)


def either(condition: Any, first: Any, second: Any) -> Any:
    """The choice goes inside what the two have in common, where that is shorter."""
    whole = make("if", condition, first, second)
    inner: Any = OPAQUE
    if first == second or whole is OPAQUE:
        return whole
    if is_vector(first) and is_vector(second) and len(first) == len(second):
        inner = tuple(either(condition, *pair) for pair in zip(first, second, strict=True))
    elif is_op(first, *_FACTORED) and is_op(second, first.op):
        pairs = list(zip(first.args, second.args, strict=True))
        if all((a is None) == (b is None) for a, b in pairs):
            inner = make(first.op, *(either(condition, *pair) for pair in pairs))
    return inner if sort_of(inner) and size_of(inner) < size_of(whole) else whole


def requirements(paths: Any) -> list[Term]:
    """What must hold for the code to succeed, in its own order, without what cannot be stated."""
    found: list[Any] = []
    while isinstance(paths, Fork) and (paths.taken is None or paths.other is None):
        found += conjuncts(make("not", paths.condition) if paths.taken is None else paths.condition)
        paths = paths.other if paths.taken is None else paths.taken
    if isinstance(paths, Fork):
        found += _of_branches(paths.condition, requirements(paths.taken), requirements(paths.other))
    return _whole_shapes(list(dict.fromkeys(item for item in found if isinstance(item, Term))))


def _whole_shapes(conditions: list[Term]) -> list[Term]:
    """The rank and each size of an input become one comparison, as in `x == [n, 3]`."""
    equal = {item.args[0]: item for item in conditions if item.op == "=="}
    ranks = {left.args[0]: item.args[1] for left, item in equal.items() if is_op(left, "len")}
    ranks = {shape: rank for shape, rank in ranks.items() if is_op(shape, "input") and rank in range(1, 10)}
    sizes = {shape: tuple(make("index", shape, axis) for axis in range(rank)) for shape, rank in ranks.items()}
    for shape, own in sizes.items():
        if all(size in equal for size in own):
            parts = [equal[make("len", shape)], *(equal[size] for size in own)]
            wanted = tuple(part.args[1] for part in parts[1:])
            whole = make("==", shape, next((other for other in sizes if sizes[other] == wanted), wanted))
            if isinstance(whole, Term):
                last = max(parts, key=conditions.index)
                conditions = [
                    whole if item == last else item for item in conditions if item == last or item not in parts
                ]
    return conditions


def _of_branches(condition: Any, taken: list[Term], other: list[Term]) -> list[Any]:
    found: list[Any] = []
    spare = [item for item in other if item not in taken]
    for item in taken:
        if item in other:
            found.append(item)
        elif spare and spare[0].op == item.op and is_op(both := either(condition, item, spare[0]), *OPPOSITES):
            found.append(both)
            del spare[0]
        else:
            found.append(make("or", make("not", condition), item))
    return found + [make("or", condition, item) for item in spare]


def conjuncts(condition: Any) -> list[Any]:
    return [item for part in condition.args for item in conjuncts(part)] if is_op(condition, "and") else [condition]
