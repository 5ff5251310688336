"""The value of an `#if` expression whose macros have been expanded. An undefined name is 0."""

from __future__ import annotations

import operator
from collections.abc import Callable

from msopgen.diagnostics import MsopgenError
from msopgen.readers import limits
from msopgen.readers.cpp import standard
from msopgen.readers.cpp.grammar import LEVELS
from msopgen.readers.cpp.memory import OPAQUE
from msopgen.syntax.cpp import Token, closing, unescape
from msopgen.syntax.text import Source

_BINARY = {"or": 0, "and": 1, **LEVELS}
_LOGICAL = {"||": any, "or": any, "&&": all, "and": all}
_UNARY: dict[str, Callable[[int], int]] = {
    "!": operator.not_,
    "not": operator.not_,
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
}


def holds(tokens: list[Token], source: Source, offset: int) -> bool:
    parser = _Parser([*tokens, Token("newline", "", offset)], source)
    value = parser.conditional(0)
    parser.expect("")
    return value != 0


class _Parser:
    def __init__(self, tokens: list[Token], source: Source) -> None:
        self.tokens, self.source, self.position = tokens, source, 0

    @property
    def token(self) -> Token:
        return self.tokens[self.position]

    def error(self) -> MsopgenError:
        help = "use whole numbers, macros, `defined` and C's operators"
        return self.source.syntax_error("this condition cannot be evaluated", self.token.offset, help)

    def expect(self, text: str) -> None:
        if self.token.text != text:
            raise self.error()
        self.position += 1

    def conditional(self, depth: int) -> int:
        value = self.binary(0, depth)
        if self.token.text != "?":
            return value
        self.position += 1
        first = self.conditional(depth + 1)
        self.expect(":")
        second = self.conditional(depth + 1)
        return first if value else second

    def binary(self, loosest: int, depth: int) -> int:
        value = self.operand(depth)
        while (level := _BINARY.get(sign := self.token.text, -1)) >= loosest:
            self.position += 1
            right = self.binary(level + 1, depth + 1)
            result = _LOGICAL[sign]((value, right)) if sign in _LOGICAL else standard.binary(sign, value, right)
            # Both sides of `&&` are computed here, so a guarded division by zero must not fail.
            value = 0 if result is OPAQUE else (result + 2**63) % 2**64 - 2**63
        return value

    def operand(self, depth: int) -> int:
        token = self.token
        if depth > limits.NESTING:
            raise limits.too_deep(self.source.place(token.offset))
        if token.kind not in ("name", "number", "char") and token.text not in ("(", *_UNARY):
            raise self.error()
        value = self.number() if token.kind == "number" else int(token.text == "true")
        self.position += 1
        if token.text in _UNARY:
            return _UNARY[token.text](self.operand(depth + 1))
        if token.text == "(":
            value = self.conditional(depth + 1)
            self.expect(")")
        elif token.kind == "char":
            value = ord(unescape(token.text[1:-1])[0])
        elif token.kind == "name" and self.token.text == "(":  # `__has_include(…)`, or a macro from a header
            if (end := closing(self.tokens, self.position, len(self.tokens))) is None:
                raise self.error()
            self.position = end + 1
        return value

    def number(self) -> int:
        if not isinstance(value := standard.literal(self.token.text), int):
            raise self.error()
        return value
