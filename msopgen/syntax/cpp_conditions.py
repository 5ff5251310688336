"""The condition of an `#if`, when only some macros are known. None stands for an answer that depends on others."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping, Sequence

Known = Mapping[str, int | None]  # None for a macro that is certainly not defined
_COMPARISONS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_MOST_WORDS = 200


def decided(directive: str, words: Sequence[str], known: Known) -> bool | None:
    prefix = {"ifdef": ["defined"], "ifndef": ["!", "defined"]}.get(directive, [])
    value = _value([*prefix, *words], known) if len(words) <= _MOST_WORDS else None
    return None if value is None else bool(value)


def _value(words: Sequence[str], known: Known) -> int | None:
    depths = [words[:at].count("(") - words[:at].count(")") for at in range(len(words))]
    for signs in (("?",), ("||",), ("&&",), _COMPARISONS):
        if at := max((at for at, word in enumerate(words) if word in signs and depths[at] == 0), default=0):
            return _combined(words[at], _value(words[:at], known), _value(words[at + 1 :], known))
    match words:
        case ["defined", name] | ["defined", "(", name, ")"]:
            return known[name] is not None if name in known else None
        case ["!", *rest]:
            return None if (value := _value(rest, known)) is None else not value
        case ["(", *inner, ")"]:
            return _value(inner, known)
        case [word] if number := re.fullmatch(r"(0|[1-9][0-9]{0,18})[uUlL]*", word):
            return int(number[1])
        case [word]:
            return known[word] or 0 if word in known else {"true": 1, "false": 0}.get(word)
    return None


def _combined(sign: str, left: int | None, right: int | None) -> int | None:
    if sign == "||" and (left or right):
        return 1
    if sign == "&&" and 0 in (left, right):
        return 0
    if left is None or right is None or sign == "?":
        return None
    return bool(_COMPARISONS[sign](left, right)) if sign in _COMPARISONS else sign == "&&"
