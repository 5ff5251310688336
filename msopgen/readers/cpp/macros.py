"""Macro definitions and their expansion, within a budget."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msopgen.readers import limits
from msopgen.syntax.cpp import PARENTHESES, Token
from msopgen.syntax.text import Source

REGISTRATIONS = ("REGISTER_OP", "REGISTER_SYSTEM_OP")
MARKERS = (*REGISTRATIONS, "OP_ADD", "REG_OP")
_VARIADIC = "__VA_ARGS__"


class _Macro(NamedTuple):
    parameters: dict[str, int] | None  # None: it takes no parentheses
    variadic: bool
    body: list[Token]
    in_file: bool


class Macros:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.table: dict[str, _Macro] = {}
        self.spent = 0

    def define(self, tokens: list[Token], offset: int, in_file: bool = True) -> None:
        """`tokens` are what follows `#define`."""
        if not tokens or tokens[0].kind != "name":
            raise self.source.syntax_error("`#define` needs a name", offset, "write `#define NAME text`")
        name, body, parameters, variadic = tokens[0].text, tokens[1:], None, False
        if body and body[0].text == "(" and not body[0].spaced:
            texts = [token.text for token in body]
            if ")" not in texts:
                raise self.source.syntax_error("the macro's parameters are not closed", offset, "add `)`")
            end = texts.index(")")
            names = [token.text for token in body[:end] if token.kind == "name"]
            variadic = texts[end - 1] == "..."
            if variadic and body[end - 2].kind != "name":
                names.append(_VARIADIC)
            parameters, body = {name: index for index, name in enumerate(names)}, body[end + 1 :]
        # A file may bring its own fallback for the macro that marks what is being looked for.
        if name not in MARKERS:
            self.table[name] = _Macro(parameters, variadic, body, in_file)

    def expand(self, tokens: Iterable[Token], depth: int = 0) -> Iterator[Token]:
        stream = _Stream(iter(tokens))
        while token := stream.take():
            macro = self.table.get(token.text) if token.text not in token.hidden else None
            if macro is None or (macro.parameters is not None and not stream.opens()):
                yield token
                continue
            if max(depth, len(token.hidden)) >= limits.NESTING:
                place = self.source.place(token.offset)
                raise limits.exceeded(f"macros nest deeper than {limits.NESTING} levels", place, "simplify them")
            hidden = token.hidden
            arguments: list[list[Token]] = []
            if macro.parameters is not None:
                arguments, closer = self._arguments(token, macro, stream)
                hidden &= closer.hidden
            replacement = self._substitute(token, macro, arguments, depth)
            stream.pending += reversed(_hiding(replacement, hidden | {token.text}, token))

    def _spend(self, amount: int, use: Token) -> None:
        self.spent += amount
        if self.spent > limits.MACRO_TOKENS:
            message = f"the macros expand to more than {limits.MACRO_TOKENS:,} tokens"
            raise limits.exceeded(message, self.source.place(use.offset), "copy the registrations to another file")

    def _arguments(self, use: Token, macro: _Macro, stream: _Stream) -> tuple[list[list[Token]], Token]:
        wanted, depth = len(macro.parameters or ()), 0
        arguments: list[list[Token]] = [[]]
        while token := stream.take():
            self._spend(1, use)
            depth += PARENTHESES.get(token.text, 0)
            if depth < 0:
                break
            if token.text == "," and depth == 0 and not (macro.variadic and len(arguments) == wanted):
                arguments.append([])
            else:
                arguments[-1].append(token)
        if token is None:
            raise self.source.syntax_error(f"the call of macro `{use.text}` is not closed", use.offset, "add `)`")
        if macro.variadic and len(arguments) == wanted - 1:
            arguments.append([])
        if len(arguments) != wanted and (wanted or arguments != [[]]):
            message = f"macro `{use.text}` takes {wanted} arguments, not {len(arguments)}"
            raise self.source.syntax_error(message, use.offset, "match its `#define`")
        return arguments, token

    def _substitute(self, use: Token, macro: _Macro, arguments: list[list[Token]], depth: int) -> list[Token]:
        parameters, body = macro.parameters or {}, macro.body
        result: list[Token] = []
        operand: list[Token] = []  # what the previous step produced
        for index, token in enumerate(body):
            before = body[index - 1].text if index else ""
            after = body[index + 1].text if index + 1 < len(body) else ""
            if token.text == "##" or (token.text == "#" and after in parameters):
                continue
            if token.text not in parameters:
                part = [token if macro.in_file else token._replace(offset=use.offset)]
            else:
                part = arguments[parameters[token.text]]
                if before == "#":
                    part = [_stringized(part, use)]
                elif "##" not in (before, after):
                    part = list(self.expand(part, depth + 1))
                part = [first._replace(spaced=token.spaced) for first in part[:1]] + part[1:]
            # Long tokens cost more, since pasting and stringizing can double one at each level.
            self._spend(1 + sum(1 + len(item.text) // 16 for item in part), use)
            if before == "##" and operand:
                left = result.pop()
                if left.text == "," and token.text == _VARIADIC:
                    part = [left, *part] if part else []
                else:
                    part = [left._replace(text=left.text + part[0].text), *part[1:]] if part else [left]
            result += part
            operand = part
        return result


def _hiding(tokens: list[Token], names: frozenset[str], use: Token) -> list[Token]:
    unions = {hidden: hidden | names for hidden in {token.hidden for token in tokens}}
    return [
        Token(token.kind, token.text, token.offset, token.spaced if index else use.spaced, unions[token.hidden])
        for index, token in enumerate(tokens)
    ]


def _stringized(tokens: list[Token], use: Token) -> Token:
    text = "".join(f" {token.text}" if token.spaced else token.text for token in tokens).strip()
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return Token("string", f'"{escaped}"', tokens[0].offset if tokens else use.offset)


class _Stream:
    """Tokens still to be scanned: expansions first, then the rest of the input."""

    def __init__(self, rest: Iterator[Token]) -> None:
        self.rest = rest
        self.pending: list[Token] = []

    def take(self) -> Token | None:
        return self.pending.pop() if self.pending else next(self.rest, None)

    def opens(self) -> bool:
        """Takes the next token if it is `(`."""
        token = self.take()
        if token and token.text != "(":
            self.pending.append(token)
        return token is not None and token.text == "("
