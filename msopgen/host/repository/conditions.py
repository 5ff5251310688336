"""The condition of a CMake `if`. None stands for one that only running the build can decide."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

Truth = bool | None
_FALSE = re.compile(r"0|OFF|NO|FALSE|N|IGNORE|(.*-)?NOTFOUND|", re.IGNORECASE)
_TRUE = re.compile(r"\d+|ON|YES|TRUE|Y", re.IGNORECASE)
_MOST_WORDS = 200


def truth(words: Sequence[str], variables: Mapping[str, str]) -> Truth:
    """`words` have their variables replaced, except those that have no value."""
    if len(words) > _MOST_WORDS:
        return None
    if ")" in words:
        end = words.index(")")
        start = max(index for index in range(end) if words[index] == "(")
        inner = {True: "ON", False: "OFF", None: "\0"}[truth(words[start + 1 : end], variables)]
        return truth([*words[:start], inner, *words[end + 1 :]], variables)
    # AND and OR bind alike, from the left.
    if at := max((index for index, word in enumerate(words) if word in ("AND", "OR")), default=0):
        sides, deciding = (truth(words[:at], variables), truth(words[at + 1 :], variables)), words[at] == "OR"
        return deciding if deciding in sides else None if None in sides else not deciding
    match words:
        case ["NOT", *rest]:
            return None if (negated := truth(rest, variables)) is None else not negated
        case [word] if word != "\0":
            return bool(_TRUE.fullmatch(word)) or not _FALSE.fullmatch(variables.get(word, ""))
        case ["DEFINED", name]:
            return name in variables
        case ["EXISTS" | "IS_DIRECTORY", path] if "$" not in path:
            return Path(path).exists()
        case [left, operator, right]:
            return _compared(variables.get(left, left), operator, variables.get(right, right))
    return None


def _compared(left: str, operator: str, right: str) -> Truth:
    if operator in ("STREQUAL", "EQUAL"):
        # A chip's name is spelt in either case, and `string(TOLOWER)` is not always on the way.
        return re.sub(r"\$\{\w+\}", "", left).lower() == re.sub(r"\$\{\w+\}", "", right).lower()
    if operator == "IN_LIST":
        return left.lower() in right.lower().split(";")
    try:
        return bool(re.search(right, left, re.IGNORECASE)) if operator == "MATCHES" else None
    except re.error:
        return None
