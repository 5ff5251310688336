"""The units that a merge compares: lines, or statements where a formatter has been over C++ or JSON."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

from msopgen.syntax.cpp import PARENTHESES, Token, scan
from msopgen.syntax.text import split_lines


class Piece(NamedTuple):
    key: Hashable  # what is compared
    text: str


Splitter = Callable[[str], list[Piece]]


def lines(text: str) -> list[Piece]:
    return [Piece(line, line) for line in split_lines(text)]


def layout_free(path: str) -> Splitter | None:
    """How to compare this kind of file without its layout."""
    if path.endswith(".json"):
        return partial(statements, ends=",{}[]")
    return statements if path.endswith((".cc", ".cpp", ".h")) else None


def statements(text: str, ends: str = ";{}") -> list[Piece]:
    """Code cut where no formatter moves the cut, and compared without its layout. The pieces add up to the text."""
    pieces = []
    start = 0
    for key, end in _cuts(text, set(ends)):
        if rest := re.compile(r"[ \t]*\n").match(text, end):
            end = rest.end()
        pieces.append(Piece(key, text[start:end]))
        start = end
    if pieces:
        pieces[-1] = pieces[-1]._replace(text=pieces[-1].text + text[start:])
    return pieces


def _cuts(text: str, ends: set[str]) -> Iterator[tuple[Hashable, int]]:
    """A piece is a comment, a directive, or code up to one of `ends` outside parentheses."""
    code: list[Token] = []
    depth = 0
    for group in _groups(text):
        first = group[0]
        if first.kind == "comment" or first.text == "#":
            if code:
                yield _cut(code)
                code = []
            yield _cut(group)
            continue
        code.append(first)
        depth = max(depth + PARENTHESES.get(first.text, 0), 0)
        if first.text in ends and not depth:
            yield _cut(code)
            code = []
    if code:
        yield _cut(code)


def _groups(text: str) -> Iterator[list[Token]]:
    """Single tokens, except that a directive stays together, and so do `//` comments on adjacent lines."""
    group: list[Token] = []
    breaks, in_directive = 1, False
    for token in scan(text):
        if token.kind == "newline":
            breaks, in_directive = breaks + 1, False
            continue
        if group and not in_directive and not (breaks == 1 and token.text[:2] == group[0].text[:2] == "//"):
            yield group
            group = []
        group.append(token)
        breaks, in_directive = 0, in_directive or (breaks > 0 and token.text == "#")
    if group:
        yield group


def _cut(tokens: list[Token]) -> tuple[Hashable, int]:
    """A formatter may break a comment's lines elsewhere, and write `> >` as `>>`."""
    words = ["//"] if tokens[0].text.startswith("//") else []
    for token in tokens:
        if token.kind == "comment":
            words += token.text.removeprefix("//").split()
        else:
            words += list(token.text) if token.kind == "mark" else [token.text]
    return tuple(words), tokens[-1].offset + len(tokens[-1].text)
