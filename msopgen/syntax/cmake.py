"""The commands of a CMake file. Variables are left as they are written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_QUOTED = r'"(?:\\.|[^"\\])*"'
_PLAIN = r'(?:\\.|[^\s()#"\\])'
_TOKEN = re.compile(rf"#\[(=*)\[.*?\]\1\]|#[^\n]*|{_QUOTED}|[()]|{_PLAIN}(?:{_PLAIN}|{_QUOTED})*", re.DOTALL)


class Command(NamedTuple):
    name: str  # in lower case
    arguments: list[str]  # without their quotes; each inner parenthesis is one
    line: int
    conditional: bool  # inside an `if`


def commands(text: str) -> Iterator[Command]:
    """This takes any text."""
    name, start, depth, open_ifs, line, counted = "", 0, 0, 0, 1, 0
    words: list[str] = []
    for match in _TOKEN.finditer(text):
        word = match[0]
        if word[0] == "#":
            continue
        if word == ")" and depth == 1:
            line, counted = line + text.count("\n", counted, start), start
            yield Command(name, words, line, open_ifs > 0)
            open_ifs += {"if": 1, "endif": -1}.get(name, 0)
            words, depth = [], 0
        elif depth:
            words.append(word[1:-1] if word[0] == '"' else word)
            depth += {"(": 1, ")": -1}.get(word, 0)
        elif word == "(":
            depth = 1
        else:
            name, start = word.lower(), match.start()
