"""Calls and string constants in a C++ file, found without its headers.

No macro is expanded, and an `#if` hides code only if the macros that the caller knows are enough to decide it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.syntax.cpp import Token, closing, is_string, string_value, tokenize
from msopgen.syntax.cpp_conditions import Known, decided
from msopgen.syntax.text import Source

_DEPTH = {"(": 1, "{": 1, "[": 1, ")": -1, "}": -1, "]": -1}
# What may surround a string without changing it.
_WRAPPERS = {"string", "AscendString", "c_str", "data"}
_ALIAS_LIMIT = 8


class Call(NamedTuple):
    name: str
    arguments: list[list[Token]]
    place: Place
    start: int  # the index of its name among the file's tokens
    end: int  # and that of the token after it

    def word(self, index: int = 0) -> str:
        """An argument's last token, which leaves out any namespace."""
        return self.arguments[index][-1].text if self.arguments[index:] and self.arguments[index] else ""


class CppFile:
    def __init__(self, source: Source, known: Known | None = None) -> None:
        self.source = source
        self.tokens: list[Token] = []
        self.macros: dict[str, list[Token]] = {}
        self.includes: list[tuple[str, Place]] = []
        lines = (list(line) for ends, line in groupby(tokenize(source), lambda t: t.kind == "newline") if not ends)
        for line in _enabled(lines, known or {}):
            if line[0].text != "#":
                self.tokens += line
            elif line[2:] and line[1].text == "define":
                self.macros[line[2].text] = line[3:]
            elif line[2:] and line[1].text == "include" and is_string(line[2]):
                self.includes.append((line[2].text[1:-1], source.place(line[2].offset)))

    def calls(self, *names: str, start: int = 0, end: int | None = None) -> Iterator[Call]:
        for index in range(start, len(self.tokens) if end is None else end):
            if self.tokens[index].text in names and (call := self.call_at(index)):
                yield call

    def call_at(self, index: int) -> Call | None:
        if self.text_at(index + 1) != "(" or (end := closing(self.tokens, index + 1, len(self.tokens))) is None:
            return None
        name = self.tokens[index]
        return Call(name.text, split(self.tokens[index + 2 : end]), self.source.place(name.offset), index, end + 1)

    def chain(self, call: Call) -> Iterator[Call]:
        """The calls in `call.a(…).b(…)`."""
        while self.text_at(call.end) == "." and (following := self.call_at(call.end + 1)):
            yield (call := following)

    def text_at(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def hides(self, *names: str) -> bool:
        """Whether a macro defined here uses one of these names."""
        return any(token.text in names for body in self.macros.values() for token in body)

    def initialiser(self, name: str, before: int | None = None) -> list[Token] | None:
        """What a macro or variable was last set to."""
        if name in self.macros:
            return self.macros[name]
        for index in reversed(range(len(self.tokens) if before is None else before)):
            if self.tokens[index].text == name and self.text_at(index + 1) in ("=", "[", "{", "("):
                end = next((at for at in range(index, len(self.tokens)) if self.text_at(at) == ";"), index)
                return self.tokens[index + 1 : end]
        return None


def split(tokens: Sequence[Token]) -> list[list[Token]]:
    """At the commas outside all brackets. A trailing comma adds no item."""
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += _DEPTH.get(token.text, 0)
        if token.text == "," and depth == 0:
            items.append([])
        else:
            items[-1].append(token)
    return items if items[-1] else items[:-1]


def string_of(call: Call, visible: Sequence[CppFile], index: int = 0) -> str | None:
    """An argument that is a literal or a named constant. `visible` is the call's file, then its headers."""
    tokens = call.arguments[index] if call.arguments[index:] else None
    for _ in range(_ALIAS_LIMIT):
        if not tokens or any(token.text in (",", "+", "?", "##") for token in tokens):
            return None
        following = [*(token.text for token in tokens[1:]), ""]
        names = [
            token.text
            for token, after in zip(tokens, following, strict=True)
            if token.kind == "name" and after != "::" and token.text not in _WRAPPERS
        ]
        literals = [string_value(token) for token in tokens if is_string(token)]
        if literals or len(names) != 1:
            return "".join(literals) if literals and not names else None
        found = (file.initialiser(names[0], call.start if file is visible[0] else None) for file in visible)
        tokens = next(filter(None, found), None)
    return None


def _enabled(lines: Iterable[list[Token]], known: Known) -> Iterator[list[Token]]:
    # For each open conditional: whether this branch may be compiled, and whether one so far certainly is.
    branches: list[tuple[bool, bool]] = []
    for line in lines:
        directive = line[1].text if line[0].text == "#" and line[1:] else ""
        if directive in ("if", "ifdef", "ifndef", "elif", "else"):
            settled = branches.pop()[1] if directive.startswith("el") and branches else False
            value = decided(directive, [token.text for token in line[2:]], known)
            branches.append((not settled and value is not False, settled or value is True))
        elif directive == "endif":
            del branches[-1:]
        elif all(possible for possible, _ in branches):
            yield line
