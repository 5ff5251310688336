"""C++ tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msopgen.syntax.text import Source, tidy


class Token(NamedTuple):
    kind: str  # name, number, string, raw, char, mark, unclosed (a string), newline, comment or endless
    text: str
    offset: int
    spaced: bool = False  # whether space comes before it
    hidden: frozenset[str] = frozenset()  # the macros it came from, which must not expand in it again


PARENTHESES = {"(": 1, ")": -1}  # what each adds to the depth
_TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|[\u200b\ufeff]|\\[ \t]*\n)
    | (?P<comment>//[^\n\\]*(?:\\\n?[^\n\\]*)*|/\*[\s\S]*?\*/)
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


def scan(text: str) -> Iterator[Token]:
    """Everything but spaces, as it is written. This takes any text."""
    spaced = False
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        if kind != "space":
            yield Token(kind, match[0], match.start(), spaced)
        spaced = kind in ("space", "comment", "newline")


def tokenize(source: Source) -> Iterator[Token]:
    """What a compiler would see: no comments, and full-width punctuation read as ASCII."""
    for token in scan(source.text):
        if token.kind == "endless":
            what = "comment" if token.text == "/*" else "raw string"
            raise source.syntax_error(f"this {what} is never closed", token.offset, "add its closing mark")
        if token.kind == "mark" and not token.text.isascii():
            yield token._replace(text=tidy(token.text))
        elif token.kind != "comment":
            yield token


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


def closing(tokens: Sequence[Token], opening: int, end: int) -> int | None:
    """The index, before `end`, of the parenthesis that closes the one at `opening`."""
    depth = 0
    for index in range(opening, end):
        text = tokens[index].text
        depth += PARENTHESES.get(text, 0)
        if depth == 0:
            return index
    return None
