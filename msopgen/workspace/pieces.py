"""The units that a merge compares: lines, or statements where a formatter has been over C++ or JSON."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

from msopgen.workspace.text import split_lines


class Piece(NamedTuple):
    key: Hashable  # what is compared
    text: str


Splitter = Callable[[str], list[Piece]]

_LITERAL = r"""R"(?P<fence>[^\s()\\]{0,16})\([\s\S]*?\)(?P=fence)"|"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_REST_OF_LINE = r"(?:\\\n|[^\n])*"
# The patterns are compiled on first use, since few commands need them.
_COMMENT = rf"(?P<comment>//{_REST_OF_LINE}(?:\n[ \t]*//{_REST_OF_LINE})*|/\*[\s\S]*?\*/)"
_DIRECTIVE = rf"(?P<directive>(?<![^\n])[ \t]*#{_REST_OF_LINE})"
_CODE = rf"{_LITERAL}|\w+|\S"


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
    tokens: list[str] = []
    depth = end = 0
    for match in re.finditer(f"{_COMMENT}|{_DIRECTIVE}|{_CODE}", text):
        token, apart = match[0], match["comment"] or match["directive"]
        if apart and tokens:
            yield tuple(tokens), end
            tokens = []
        end = match.end()
        if match["comment"]:
            # Its words, wherever the lines break.
            yield (token[:2], *re.sub(r"(?m)^[ \t]*//", "", token).split()), end
        elif apart:
            yield tuple(each[0] for each in re.finditer(_CODE, token.replace("\\\n", " "))), end
        else:
            tokens.append(token)
            depth = max(depth + (token == "(") - (token == ")"), 0)
            if token in ends and not depth:
                yield tuple(tokens), end
                tokens = []
    if tokens:
        yield tuple(tokens), end
