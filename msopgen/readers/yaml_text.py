"""YAML with places, from PyYAML's events.

Scalars stay text and take their type from the key that holds them, so `no`, `010` and `1e-5` mean what they seem to.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from msopgen.diagnostics import MsopgenError
from msopgen.readers import limits
from msopgen.readers.json_text import duplicate_key
from msopgen.readers.tree import Node, quoted
from msopgen.syntax.text import Source

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")
_HINTS = (
    (r"infer_shape:\s*\[", 'put a rule that starts with a bracket in quotes, as in `infer_shape: "[x[0], k]"`'),
    (r"^(<{7}|={7}|>{7})", "resolve the merge conflict and remove its markers"),
    (r"^ *\t", "indent with spaces, not tabs"),
    (r"：", "write `: ` in place of the full-width colon"),
    (r"^[\s-]*\w+:\S", "put a space after the colon"),
    (r"^[\s-]*\w+: [^\"'{\[].*: ", "put text that has `: ` in quotes"),
    (r"[\xa0\u3000]", "use plain spaces: this line has no-break or full-width ones"),
)
_UNTIDY_KEY = re.compile(r"^([- \xa0\u3000]*)([A-Za-z_]+)(?:：[ \xa0\u3000]?|:[ \xa0\u3000]|:$)", re.MULTILINE)
_WIDE_INDENT = re.compile(r"^[\xa0\u3000]", re.MULTILINE)
_WIDE_COMMA = re.compile("[，、]")
_BRACED_LIST = re.compile(r"\{[^:?#{}\[\]\n]*[^\s:?#{}\[\]][ \t]*\}")  # `{1, 1}`, which to YAML is keys without values
_CURLY_QUOTED = re.compile(r"[“”][^“”]*[“”]|[‘’][^‘’]*[‘’]")


def parse_yaml(source: Source) -> list[Node]:
    """The documents of the file."""
    return _parse(repaired(source))


def repaired(source: Source) -> Source:
    """With plain colons and spaces around keys. A doc may look like such keys, so text that parses is left alone."""
    text = source.text
    if not text.isascii():
        text = _UNTIDY_KEY.sub(lambda match: f"{re.sub('[^-]', ' ', match[1])}{match[2]}: ", text)
    if text != source.text and not _WIDE_INDENT.search(source.text):
        with suppress(MsopgenError):
            _parse(source)
            return source
    return Source(source.name, text)


def _parse(source: Source) -> list[Node]:
    if sum(map(source.text.count, (",", "- ", ": "))) > 2 * limits.VALUES:  # so as not to parse a million first
        raise limits.too_many("values", source.place(0))
    try:
        return _Builder(source).documents()
    except yaml.MarkedYAMLError as error:
        marks = [mark.index for mark in (error.problem_mark, error.context_mark) if mark]
        if "nesting depth" in (error.problem or ""):  # newer versions of libyaml have a limit of their own
            raise limits.too_deep(source.place(marks[0])) from None
        raise _syntax_error(source, error.problem or "bad YAML", marks) from None
    except (yaml.YAMLError, UnicodeError, ValueError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(source.text)
        message = f"YAML does not allow the character {quoted(found[0])}" if found else "bad escape in a string"
        raise source.syntax_error(message, found.start() if found else 0, "remove it") from None


def _syntax_error(source: Source, problem: str, offsets: list[int]) -> MsopgenError:
    text = source.text
    starts = [text.rfind("\n", 0, offset) + 1 for offset in offsets]
    starts += [text.rfind("\n", 0, start - 1) + 1 for start in starts if start]  # a slip may show only a line later
    lines = [text[start : start + 200].partition("\n")[0] for start in starts]
    hints = (hint for line in lines for pattern, hint in _HINTS if re.search(pattern, line))
    help = next(hints, "check the indentation and the quotes on this line and the one before")
    return source.syntax_error(problem, offsets[0] if offsets else 0, help)


def _unquoted_value(text: str) -> str | None:
    if text in _NULLS:
        return None
    return text[1:-1] if not text.isascii() and _CURLY_QUOTED.fullmatch(text) else text


class _Builder:
    def __init__(self, source: Source) -> None:
        self.source, self.locate = source, source.place
        self.events: Iterator[Any] = yaml.parse(source.text, Loader=_LOADER)
        self.anchors: dict[str, tuple[Node, int]] = {}  # with the number of values that each stands for
        self.count = 0

    def documents(self) -> list[Node]:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        return [node for _ in starts if (node := self.node(next(self.events), 0)).value is not None]

    def node(self, event: Any, depth: int) -> Node:
        kind, offset, before = type(event), event.start_mark.index, self.count
        if kind is yaml.AliasEvent:
            if event.anchor not in self.anchors:
                message = f"the alias {quoted('*' + event.anchor)} has no anchor before it"
                raise self.source.syntax_error(message, offset, "define it first, or put the text in quotes")
            target, size = self.anchors[event.anchor]
            self.spend(size, offset)
            return Node(target.value, self.locate, offset)
        # Long text counts for more, since each alias of it is processed again.
        self.spend(1 + len(event.value) // 32 if kind is yaml.ScalarEvent else 1, offset)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            raise self.source.syntax_error(f"unknown tag {quoted(event.tag)}", offset, "remove it")
        if kind is yaml.ScalarEvent:
            node = Node(_unquoted_value(event.value) if event.implicit[0] else event.value, self.locate, offset)
        elif depth == limits.NESTING:
            raise limits.too_deep(self.locate(offset))
        elif kind is yaml.SequenceStartEvent:
            node = Node(list(self.items(event.flow_style, depth + 1)), self.locate, offset)
        elif braced := _BRACED_LIST.match(self.source.text, offset):
            self.spend(sum(1 for _ in self.until(yaml.MappingEndEvent)), offset)
            node = Node(braced[0], self.locate, offset)
        else:
            node = Node(self.members(depth + 1), self.locate, offset)
        if event.anchor:
            self.anchors[event.anchor] = (node, self.count - before)
        return node

    def spend(self, values: int, offset: int) -> None:
        self.count += values
        if self.count > limits.VALUES:
            raise limits.too_many("values, counting each use of an alias", self.locate(offset))

    def until(self, end: type) -> Iterator[Any]:
        while type(event := next(self.events)) is not end:
            yield event

    def items(self, in_brackets: bool, depth: int) -> Iterator[Node]:
        for event in self.until(yaml.SequenceEndEvent):
            node = self.node(event, depth)
            bare = in_brackets and type(event) is yaml.ScalarEvent and not event.style and node.value == event.value
            if bare and len(parts := _WIDE_COMMA.split(event.value)) > 1:  # to YAML, `[1，2]` is one item
                self.spend(len(parts), node.offset)
                yield from (node.holding(_unquoted_value(part.strip())) for part in parts if part.strip())
            else:
                yield node

    def members(self, depth: int) -> dict[str, Node]:
        members: dict[str, Node] = {}
        for event in self.until(yaml.MappingEndEvent):
            offset = event.start_mark.index
            if type(event) is not yaml.ScalarEvent:
                raise _syntax_error(self.source, "a key must be plain text", [offset])
            if event.value in members:
                raise duplicate_key(event.value, members[event.value], self.source, offset)
            members[event.value] = node = self.node(next(self.events), depth)
            node.key_offset = offset
        if merged := members.pop("<<", None):
            for base in merged.value if isinstance(merged.value, list) else [merged]:
                if not isinstance(base.value, dict):
                    raise self.source.syntax_error("`<<` needs a mapping", base.offset, "write `<<: *anchor`")
                members = base.value | members
        return members
