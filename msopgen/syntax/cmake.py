"""The commands of a CMake file. Variables are left as they are written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(r'#\[(=*)\[.*?\]\1\]|#[^\n]*|"(?:\\.|[^"\\])*"|[()]|(?:\\.|[^\s()#"\\])+', re.DOTALL)


class Command(NamedTuple):
    name: str  # in lower case
    arguments: list[str]  # without their quotes
    line: int
    conditional: bool  # inside an `if`


def commands(text: str) -> Iterator[Command]:
    """This takes any text."""
    name, start, depth, open_ifs = "", 0, 0, 0
    words: list[str] = []
    for match in (match for match in _TOKEN.finditer(text) if match[0][0] != "#"):
        if match[0] == "(":
            depth += 1
        elif match[0] == ")" and depth:
            depth -= 1
            if not depth:
                yield Command(name, words, text.count("\n", 0, start) + 1, open_ifs > 0)
                open_ifs += {"if": 1, "endif": -1}.get(name, 0)
                words = []
        elif depth:
            words.append(match[0].strip('"'))
        else:
            name, start = match[0].lower(), match.start()
