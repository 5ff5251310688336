"""The C preprocessor for one file: conditionals and macros. Only for a `Unit` does it follow `#include`.

The pcpp library would do this, but it reads `//` and `#if` inside raw strings, which is where TensorFlow keeps its
docs, and it puts no bound on expansion.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from msopgen.diagnostics import MsopgenError
from msopgen.readers import limits
from msopgen.readers.cpp.conditions import holds
from msopgen.readers.cpp.includes import Unit
from msopgen.readers.cpp.macros import MARKERS, Macros
from msopgen.readers.tree import quoted
from msopgen.syntax.cpp import Token, is_string, tokenize
from msopgen.syntax.text import Source

_NOTED = frozenset((*MARKERS, "Input", "Output", "Attr"))
_PREDEFINED = {"__cplusplus": "201703L"}


class LeftOut(NamedTuple):
    """A registration, or a call of one, in a branch that is not taken."""

    word: str
    offset: int
    position: int  # how many tokens are kept before it
    help: str


@dataclass
class _Conditional:
    offset: int
    active: bool
    settled: bool  # a branch has been taken, or none can be
    help: str  # how to take another branch


def preprocess(source: Source, defines: Mapping[str, str]) -> tuple[list[Token], list[LeftOut]]:
    state = _Preprocessor(source)
    for name, value in {**_PREDEFINED, **defines}.items():
        state.macros.define(list(tokenize(Source(f"-D {name}", f"{name} {value}"))), 0, in_file=False)
    for token in state.macros.expand(state.active_tokens(_bounded(source))):
        state.kept.append(token)  # one at a time, since `active_tokens` reads the length
    return state.kept, state.left_out


def _bounded(source: Source) -> Iterator[Token]:
    count = 0
    for token in tokenize(source):
        if token.kind != "newline" and (count := count + 1) > limits.VALUES:
            raise limits.too_many("tokens", source.place(token.offset))
        yield token


class _Preprocessor:
    def __init__(self, source: Source) -> None:
        self.source, self.macros = source, Macros(source)
        self.open: list[_Conditional] = []
        self.kept: list[Token] = []
        self.left_out: list[LeftOut] = []

    @property
    def active(self) -> bool:
        return not self.open or self.open[-1].active

    def active_tokens(self, tokens: Iterator[Token]) -> Iterator[Token]:
        line_start, active, depth = True, True, len(self.open)
        for token in tokens:
            if token.kind == "newline":
                line_start = True
            elif line_start and token.text == "#":
                if line := list(takewhile(lambda item: item.kind != "newline", tokens)):
                    self.directive(line[0].text, line[1:], token.offset)
                    active = self.active
                    if active and line[0].text == "include" and line[1:] and is_string(line[1]):
                        yield from self.header_tokens(line[1])
            else:
                line_start = False
                if active:
                    yield token
                elif token.text in _NOTED:
                    self.left_out.append(LeftOut(token.text, token.offset, len(self.kept), self.open[-1].help))
        if len(self.open) > depth:
            raise self.source.syntax_error("this `#if` is never closed", self.open[-1].offset, "add `#endif`")

    def header_tokens(self, name: Token) -> Iterator[Token]:
        """A header that cannot be read counts as absent from there on: most have no bearing on a declaration."""
        depth = len(self.open)
        try:
            if isinstance(self.source, Unit) and (found := self.source.include(name.text[1:-1], name.offset)):
                header, start = found
                yield from self.active_tokens(token._replace(offset=start + token.offset) for token in _bounded(header))
        except MsopgenError:
            del self.open[depth:]

    def directive(self, name: str, rest: list[Token], offset: int) -> None:
        if name in ("if", "ifdef", "ifndef"):
            taken = self.active and self.test(name, rest, offset)
            help = self.remedy(rest) if self.active else self.open[-1].help
            self.open.append(_Conditional(offset, taken, taken or not self.active, help))
        elif name in ("elif", "elifdef", "elifndef", "else", "endif"):
            if not self.open:
                raise self.source.syntax_error(f"`#{name}` has no `#if`", offset, "remove it, or copy its `#if` too")
            if name == "endif":
                self.open.pop()
                return
            branch = self.open[-1]
            branch.active = not branch.settled and (name == "else" or self.test(name[2:], rest, offset))
            branch.settled |= branch.active
        elif self.active and name == "define":
            self.macros.define(rest, offset, in_file=offset < len(self.source.text))
        elif self.active and name == "undef" and rest:
            self.macros.table.pop(rest[0].text, None)

    def remedy(self, condition: list[Token]) -> str:
        names = (token.text for token in condition if token.kind == "name" and token.text != "defined")
        if undefined := next((name for name in names if name not in self.macros.table), None):
            return f"an undefined macro counts as 0; to define this one, add {quoted(f'-D {undefined}[=VALUE]')}"
        return "change the condition if that is not meant"

    def test(self, name: str, rest: list[Token], offset: int) -> bool:
        if name == "if":
            return holds(list(self.macros.expand(self.without_defined(rest))), self.source, offset)
        if not rest:
            raise self.source.syntax_error(f"`#{name}` needs a name", offset, "add the macro's name")
        return (rest[0].text in self.macros.table) == (name == "ifdef")

    def without_defined(self, tokens: list[Token]) -> Iterator[Token]:
        """`defined(X)` becomes `(1)` or `(0)`, before X could expand."""
        asked = False
        for token in tokens:
            if token.text == "defined":
                asked = True
            elif asked and token.kind == "name":
                asked = False
                yield Token("number", str(int(token.text in self.macros.table)), token.offset)
            else:
                yield token
