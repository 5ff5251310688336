"""The parts of a kernel's declaration, read from preprocessed tokens."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from msopgen.spelling import cpp
from msopgen.syntax.cpp import Token

_QUALIFIERS = {"const", "volatile", "struct", "class", "enum", "typename", "__restrict", "__restrict__"}
_NUMBER = re.compile(r"((unsigned|signed|char|short|int|long|float|double|bool|(std ?:: ?)?(u?int\d+_t|size_t)) ?)+")
_OPENERS = {")": "(", "]": "[", "}": "{"}


class Parameter(NamedTuple):
    name: str
    type: str  # with no qualifier
    ellipsis: str  # of a pack, or empty
    is_workspace: bool
    unnamed_after: Token | None  # where its name belongs, if the source gives it none

    @property
    def host_type(self) -> str:
        """In an `aclrtlaunch_` function, which takes a struct by its address."""
        return self.type if _NUMBER.fullmatch(self.type) else "const void*"

    def from_host(self, value: str) -> str:
        if _NUMBER.fullmatch(self.type):
            return value
        return f"({self.type}){value}" if self.type.endswith("*") else f"*({self.type}*){value}"


def spelled(tokens: Sequence[Token]) -> str:
    """On one line."""
    return "".join(" " * token.spaced + token.text for token in tokens).strip()


def opening(tokens: Sequence[Token], closer: int) -> int | None:
    """The index of the bracket that the one at `closer` closes. Angle brackets count only outside all others."""
    angles = 0
    at: int | None = closer
    while at is not None and at >= 0:
        text = tokens[at].text
        if at != closer and text == _OPENERS.get(tokens[closer].text):
            return at
        if at != closer and text in _OPENERS:
            at = opening(tokens, at)
        elif tokens[closer].text not in _OPENERS:
            angles += {">": 1, ">>": 2, "<": -1}.get(text, 0)
            if angles == 0 or text == ";":
                return at if angles == 0 else None
        at = None if at is None else at - 1
    return None


def _undefaulted(items: Iterable[Sequence[Token]]) -> list[list[Token]]:
    given = (item for item in items if spelled(item) not in ("", "void"))
    return [list(takewhile(lambda token: token.text != "=", item)) for item in given]


def _ends_in_name(item: Sequence[Token]) -> bool:
    last, before = item[-1], [token.text for token in item[:-1]]
    is_word = last.kind == "name" and not cpp.is_keyword(last.text) and last.text not in _QUALIFIERS
    return is_word and bool(before) and before[-1] != "::"


def parameters(items: Iterable[Sequence[Token]]) -> list[Parameter]:
    found = []
    for index, item in enumerate(_undefaulted(items)):
        declarator = list(takewhile(lambda token: token.text != "[", item)) or item
        plain = [token for token in declarator if token.text not in (*_QUALIFIERS, "__kfc_workspace__", "&")] or item
        is_named = _ends_in_name(plain)
        name = plain[-1].text if is_named else f"msopgen_unnamed_{index}"
        kind = spelled(plain[:-1] if is_named else plain) + "*" * (len(declarator) < len(item))
        texts = {token.text for token in item}
        after = None if is_named else declarator[-1]
        found.append(Parameter(name, kind, "..." * ("..." in texts), "__kfc_workspace__" in texts, after))
    return found


def template_names(items: Iterable[Sequence[Token]]) -> list[str]:
    """Up to an unnamed parameter, from which on the function's type or the defaults tell."""
    named = takewhile(_ends_in_name, _undefaulted(items))
    return [item[-1].text + "..." * (item[-2].text == "...") for item in named]
