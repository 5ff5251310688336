"""C++ tokens, as far as finding registrations needs them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from msopgen.readers import limits
from msopgen.readers.scalars import tidy
from msopgen.readers.source import Source


class Token(NamedTuple):
    kind: str  # name, number, string, raw, char, mark, unclosed (a string) or newline
    text: str
    offset: int
    spaced: bool = False  # whether space comes before it
    hidden: frozenset[str] = frozenset()  # the macros it came from, which must not expand in it again


_TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|[\u200b\ufeff]|\\[ \t]*\n|//[^\n\\]*(?:\\\n?[^\n\\]*)*|/\*[\s\S]*?\*/)
    | (?P<newline>\n)
    | (?P<raw>(?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]{0,16})\([\s\S]*?\)(?P=delimiter)")
    | (?P<endless>/\*|(?:u8|[uUL])?R"[^\s()\\]{0,16}\()
    | (?P<string>(?:u8|[uUL])?"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"|[“”＂][^“”＂"\n]*[“”＂"])
    | (?P<unclosed>"[^\n]*)
    | (?P<name>[^\W\d]\w*)
    | (?P<number>\.?[0-9](?:[eEpP][-+]|'(?=\w)|[\w.]){0,100})
    | (?P<char>'(?:\\.|[^'\\\n]){1,10}')
    | (?P<mark>::|->|\#\#|\.\.\.|&&|\|\||<<|>>|[<>=!]=|.)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|U(00[01][0-9a-fA-F]{5})|(.))", re.S)
_SIMPLE = {bytes([key]): bytes([value]) for key, value in zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True)}


def tokenize(source: Source) -> Iterator[Token]:
    spaced, count = False, 0
    for match in _TOKEN.finditer(source.text):
        kind = match.lastgroup or ""
        if kind == "space":
            spaced = True
            continue
        if kind == "endless":
            what = "comment" if match[0] == "/*" else "raw string"
            raise source.syntax_error(f"this {what} is never closed", match.start(), "add its closing mark")
        count += kind != "newline"
        if count > limits.VALUES:
            raise limits.too_many("tokens", source.place(match.start()))
        yield Token(kind, tidy(match[0]) if kind == "mark" else match[0], match.start(), spaced)
        spaced = kind == "newline"


def is_string(token: Token) -> bool:
    return token.kind in ("string", "raw")


def string_value(token: Token) -> str:
    text = token.text
    if token.kind == "raw":
        return text[text.index("(") + 1 : text.rindex(")")]
    return unescape(text.lstrip("u8UL")[1:-1].replace("\\\n", ""))


def unescape(text: str) -> str:
    """C escapes. They stand for bytes, and bytes that are not UTF-8 become surrogates, which later steps refuse."""
    if "\\" not in text:
        return text
    return _ESCAPE.sub(_escaped, text.encode("utf-8", "surrogateescape")).decode("utf-8", "surrogateescape")


def _escaped(match: re.Match[bytes]) -> bytes:
    octal, byte, short, long, other = match.groups()
    if other:
        return _SIMPLE.get(other, other)
    if short or long:
        return chr(min(int(short or long, 16), 0x10FFFF)).encode("utf-8", "surrogatepass")
    return bytes([int(octal, 8) & 0xFF if octal else int(byte, 16)])


def closing(tokens: list[Token], opening: int, end: int) -> int | None:
    """The index, before `end`, of the parenthesis that closes the one at `opening`."""
    depth = 0
    for index in range(opening, end):
        text = tokens[index].text
        depth += (text == "(") - (text == ")")
        if depth == 0:
            return index
    return None
