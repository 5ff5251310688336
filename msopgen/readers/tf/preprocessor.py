"""The C preprocessor for one file: conditionals and macros, with no `#include`.

The pcpp library would do this, but it reads `//` and `#if` inside raw strings, which is where TensorFlow keeps its
docs, and it puts no bound on expansion.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

from msopgen.diagnostics import Report
from msopgen.readers.codes import ReadCode
from msopgen.readers.source import Source
from msopgen.readers.tf.conditions import holds
from msopgen.readers.tf.macros import REGISTRATIONS, Macros
from msopgen.readers.tf.tokens import Token, tokenize


@dataclass
class _Conditional:
    offset: int
    active: bool
    settled: bool  # a branch has been taken, or none can be


def preprocess(source: Source, defines: Mapping[str, str], report: Report) -> list[Token]:
    state = _Preprocessor(source)
    for name, value in defines.items():
        state.macros.define(list(tokenize(Source(f"-D {name}", f"{name} {value}"))), 0, in_file=False)
    tokens = list(state.macros.expand(state.active_tokens()))
    if state.skipped:
        count = len(state.skipped)
        message = f"`#if` leaves out {f'{count} registrations, starting here' if count > 1 else 'this registration'}"
        help = "an undefined macro counts as 0; define one with `-D NAME[=VALUE]`"
        report.note(ReadCode.COMPILED_OUT, message, source.place(state.skipped[0]), help)
    return tokens


class _Preprocessor:
    def __init__(self, source: Source) -> None:
        self.source, self.macros = source, Macros(source)
        self.open: list[_Conditional] = []
        self.skipped: list[int] = []

    @property
    def active(self) -> bool:
        return not self.open or self.open[-1].active

    def active_tokens(self) -> Iterator[Token]:
        tokens, line_start, active = tokenize(self.source), True, True
        for token in tokens:
            if token.kind == "newline":
                line_start = True
            elif line_start and token.text == "#":
                if line := list(takewhile(lambda item: item.kind != "newline", tokens)):
                    self.directive(line[0].text, line[1:], token.offset)
                    active = self.active
            else:
                line_start = False
                if active:
                    yield token
                elif token.text in REGISTRATIONS:
                    self.skipped.append(token.offset)
        if self.open:
            raise self.source.syntax_error("this `#if` is never closed", self.open[-1].offset, "add `#endif`")

    def directive(self, name: str, rest: list[Token], offset: int) -> None:
        if name in ("if", "ifdef", "ifndef"):
            taken = self.active and self.test(name, rest, offset)
            self.open.append(_Conditional(offset, taken, settled=taken or not self.active))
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
            self.macros.define(rest, offset)
        elif self.active and name == "undef" and rest:
            self.macros.table.pop(rest[0].text, None)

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
