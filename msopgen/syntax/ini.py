"""The `.ini` files of AI CPU and TBE operators: `[OpType]`, then `group.key=value` lines.

`configparser` keeps neither line numbers nor a file's own layout, which the linter and the merge need.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msopgen.syntax.text import split_lines


class Line(NamedTuple):
    kind: Literal["section", "setting", "comment", "blank", "other"]
    section: str  # the one that it opens or is in; empty before the first
    key: str  # of a setting; of any other line, all of it
    value: str
    number: int  # from 1
    text: str  # as written, with its line end


def lines(text: str) -> Iterator[Line]:
    section = ""
    for number, written in enumerate(split_lines(text), 1):
        line = written.strip()
        key, equals, value = line.partition("=")
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1].strip()
            yield Line("section", section, line, "", number, written)
        elif line.startswith(("#", ";")):
            yield Line("comment", section, line, "", number, written)
        elif equals:
            yield Line("setting", section, key.strip(), value.strip(), number, written)
        else:
            yield Line("other" if line else "blank", section, line, "", number, written)


def sections(text: str) -> dict[str, dict[str, str]]:
    """The settings of each section. The last value of a key wins, and other lines are passed over."""
    found: dict[str, dict[str, str]] = {}
    for line in lines(text):
        if line.kind == "section":
            found.setdefault(line.section, {})
        elif line.kind == "setting" and line.section:
            found[line.section][line.key] = line.value
    return found
