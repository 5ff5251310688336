"""JSON with places. It also takes comments, trailing commas and the punctuation of a Chinese keyboard.

It is written here because the standard library's parser keeps no positions, and neither it nor the JSON5 libraries take
full-width punctuation.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from msopgen.diagnostics import MsopgenError, failure
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import Content, Node, quoted
from msopgen.syntax.text import Source

_TOKEN = re.compile(
    r"""[\s\u200b\ufeff]*(?:
      "(?P<plain>[^"\\\n]*)"
    | (?P<mark>[][{}:,，、：［］【】｛｝])
    | "(?P<escaped>[^"\\\n]*(?:\\.[^"\\\n]*)*)"
    | (?P<word>[-+.\w]+)
    | (?P<comment>(?://|\#)[^\n]*|/\*[\s\S]*?\*/)
    | [“”＂"](?P<curly>[^“”＂"\n]*)[“”＂"]
    | ['‘’](?P<single>[^'‘’\n]*)['‘’]
    | (?P<other>[\s\S]|\Z)
    )""",
    re.VERBOSE,
)
_MARKS = dict(zip("[]{}:,，、：［］【】｛｝", "[]{}:,,,:[][]{}", strict=True))
_STRINGS = frozenset(("plain", "escaped", "curly", "single"))
_WORDS: dict[str, Content] = {"true": True, "false": False, "null": None, "none": None}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_LIST_MARK = re.compile(r"\s*([\[,])\s*")


def list_items(source: Source) -> Iterator[tuple[int, object]]:
    """The offset and plain value of each item of a list, quickly. Raises ValueError on all but strict JSON."""
    _check_size(source)
    decoder, position, expected = json.JSONDecoder(), 0, "["
    while (mark := _LIST_MARK.match(source.text, position)) and mark[1] == expected:
        try:
            value, position = decoder.raw_decode(source.text, mark.end())
        except RecursionError:
            raise ValueError from None
        yield mark.end(), value
        expected = ","
    if expected == "[" or source.text[position:].strip() != "]":
        raise ValueError


def parse_item(source: Source, offset: int) -> Node:
    return _Parser(source, offset).value(1)


def _check_size(source: Source) -> None:
    if source.text.count(",") > limits.VALUES:  # so as not to parse a million values first
        raise limits.too_many("values", source.place(0))


def parse_json(source: Source) -> Node:
    _check_size(source)
    parser = _Parser(source, 0)
    root = parser.value(0)
    if parser.kind != "end":
        help = "put several operators in one list: `[{…}, {…}]`" if parser.kind in ("{", "[", ",") else "remove it"
        raise parser.unexpected("the end of the file", help)
    return root


class _Parser:
    """`kind` is a mark itself, or `string`, `word`, `other` or `end`."""

    def __init__(self, source: Source, start: int) -> None:
        self.source, self.locate = source, source.place
        self.matches = _TOKEN.finditer(source.text, start)
        self.count = 0
        self.kind, self.text, self.offset = "", "", 0
        self.previous_string = -1
        self.advance()

    def advance(self) -> None:
        self.previous_string = self.offset if self.kind == "string" else -1
        match = next(self.matches)
        while (group := match.lastgroup or "") == "comment":
            match = next(self.matches)
        text, self.offset = match[group], match.start(group)
        if group == "mark":
            self.kind = _MARKS[text]
        elif group in _STRINGS:
            self.kind = "string"
            self.offset -= 1
            if "\\" in text:
                text = self.unescape(text)
        else:
            self.kind = group if text else "end"
        self.text = text

    def unescape(self, text: str) -> str:
        try:
            return str(json.loads(f'"{text}"', strict=False))
        except json.JSONDecodeError as error:
            offset = self.offset + error.pos
            raise self.source.syntax_error("bad escape in a string", offset, "write a backslash as `\\\\`") from None

    def unexpected(self, expected: str, help: str) -> MsopgenError:
        if self.kind == "end":
            return self.source.syntax_error(
                f"the file ends where {expected} should follow", self.offset, "check that it was saved whole"
            )
        if self.kind == "other" and self.text in "\"'“”‘’＂":
            return self.source.syntax_error("this string is not closed on its line", self.offset, "add the quote")
        if self.source.text.startswith("/*", self.offset):
            return self.source.syntax_error("this comment is not closed", self.offset, "add `*/`")
        if self.kind == "word" and self.previous_string >= 0:
            help = "check that the string before it has its closing quote"
        return self.source.syntax_error(f"expected {expected}, found {quoted(self.text)}", self.offset, help)

    def value(self, depth: int) -> Node:
        kind, offset = self.kind, self.offset
        self.count += 1
        if self.count > limits.VALUES:
            raise limits.too_many("values", self.locate(offset))
        content: Content
        if kind == "string":
            content = self.text
        elif kind == "word":
            content = self.word()
        elif kind not in ("[", "{"):
            raise self.unexpected("a value", "write a string, a number, a list or an object")
        elif depth == limits.NESTING:
            raise limits.too_deep(self.locate(offset))
        else:
            self.advance()
            content = self.items(depth + 1) if kind == "[" else self.members(depth + 1)
        self.advance()
        return Node(content, self.locate, offset)

    def word(self) -> Content:
        if self.text.lower() in _WORDS:
            return _WORDS[self.text.lower()]
        try:
            return int(self.text) if _INTEGER.fullmatch(self.text) else float(self.text)
        except ValueError:
            raise self.unexpected("a value", "put text in double quotes") from None

    def separator(self, closer: str) -> None:
        if self.kind == ",":
            self.advance()
        elif self.kind != closer:
            raise self.unexpected(f"`,` or `{closer}`", "add the missing comma or bracket")

    def items(self, depth: int) -> list[Node]:
        items = []
        while self.kind != "]":
            items.append(self.value(depth))
            self.separator("]")
        return items

    def members(self, depth: int) -> dict[str, Node]:
        members: dict[str, Node] = {}
        while self.kind != "}":
            if self.kind not in ("string", "word"):
                raise self.unexpected("a key", 'write it as in `"name": "x"`')
            key, offset = self.text, self.offset
            if key in members:
                raise duplicate_key(key, members[key], self.source, offset)
            self.advance()
            if self.kind != ":":
                is_list = self.kind in (",", "}") and not members
                raise self.unexpected("`:`", "write a list in `[]`" if is_list else 'write it as in `"name": "x"`')
            self.advance()
            members[key] = node = self.value(depth)
            node.key_offset = offset
            self.separator("}")
        return members


def duplicate_key(key: str, first: Node, source: Source, offset: int) -> MsopgenError:
    message = f"the key {quoted(key)} is given twice, first on line {first.key_place.line}"
    return failure(ReadCode.DUPLICATE_KEY, message, source.place(offset), "remove one of the two")
