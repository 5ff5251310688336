"""The outcomes of all paths through some code, and their joining into one expression."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msopgen.readers.cpp.memory import OPAQUE
from msopgen.readers.cpp.standard import is_vector
from msopgen.readers.shapes.terms import OPPOSITES, Term, is_op, make, size_of, sort_of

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


def joined(paths: Any, part: Callable[[Any], Any]) -> Any:
    """One part of the outcome, for all the paths that succeed."""
    if not isinstance(paths, Fork):
        return OPAQUE if paths is None else part(paths)
    if paths.taken is None or paths.other is None:
        return joined(paths.other if paths.taken is None else paths.taken, part)
    return either(paths.condition, joined(paths.taken, part), joined(paths.other, part))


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
    return list(dict.fromkeys(item for item in found if isinstance(item, Term)))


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
