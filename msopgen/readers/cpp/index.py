"""The functions, variables and classes that a file defines outside any function. Each is parsed when first used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from msopgen.readers import limits
from msopgen.readers.cpp.grammar import Parser, Tree, Unparsed, after_angles, after_brackets
from msopgen.syntax.cpp import Token


class Code(NamedTuple):
    parameters: tuple[Tree, ...]
    body: Tree
    initialisers: tuple[Tree, ...] = ()  # of a constructor, as calls
    specialised: tuple[Tree, ...] = ()  # the template arguments that it is for


@dataclass
class Definition:
    name: str
    owners: tuple[str, ...]  # the namespaces and classes around it
    tokens: Sequence[Token]  # of a function from its name on, and all of a variable's
    is_function: bool
    template: tuple[str, ...] = ()  # the names of its template parameters
    is_private: bool = False  # to its file

    @property
    def is_constant(self) -> bool:
        return any(token.text in ("const", "constexpr") for token in self.tokens[:4])

    @cached_property
    def code(self) -> Code | None:
        """None for a function that is only declared, or whose head cannot be parsed."""
        parser, initialisers = Parser(self.tokens), []
        try:
            name, parameters = parser.name(), parser.parameters()
            while parser.peek().text not in ("{", ""):
                if parser.accept(":", ","):
                    callee = parser.name()
                    arguments = parser.items(")" if parser.accept("(", "{") == "(" else "}")
                    initialisers.append(Tree("call", "", (callee, *arguments), callee.offset))
                else:
                    parser.position += 1
        except Unparsed:
            return None
        return (
            Code(parameters.parts, parser.statement(), tuple(initialisers), name.parts) if parser.peek().text else None
        )

    @cached_property
    def variable(self) -> Tree | None:
        declared = Parser(self.tokens).declaration()
        return next((item for item in declared.parts if item.text == self.name), None) if declared else None


class Index:
    """`elsewhere` finds the definitions of a function that the file only declares."""

    def __init__(self, tokens: Sequence[Token], elsewhere: Callable[[str], list[Definition]] = lambda _: []) -> None:
        self.tokens, self._elsewhere = tokens, cache(elsewhere)
        self._definitions: dict[str, list[Definition]] = {}
        self._read(0, len(tokens), ())

    def find(self, written: str) -> list[Definition]:
        """All that a name, as in `a::b`, may mean. Those of several namespaces are not told apart without one."""
        *qualifiers, name = written.split("::")
        found = self._definitions.get(name, [])
        if found and all(item.is_function and item.tokens[-1].text == ";" for item in found):
            found = [*found, *self._elsewhere(name)]
        return [item for item in found if all(not word or word in item.owners for word in qualifiers[-1:])]

    @cached_property
    def words(self) -> set[str]:
        return {token.text for token in self.tokens}

    def _read(self, position: int, end: int, owners: tuple[str, ...]) -> None:
        tokens = self.tokens
        while position < end and len(owners) < limits.NESTING:
            start, template = self._after_prefix(position, end)
            position = start
            while position < end and tokens[position].text not in (";", "{"):
                position = after_brackets(tokens, position) if tokens[position].text == "(" else position + 1
            head = [token.text for token in tokens[start:position]]
            opening = position
            has_block = position < end and tokens[position].text == "{"
            position = after_brackets(tokens, position) if has_block else position + 1
            # A macro before it may lack its semicolon.
            keyword = next((at for at, text in enumerate(head) if text in ("namespace", "class", "struct")), None)
            if has_block and keyword is not None and "(" not in head[keyword:] and "enum" not in head:
                names = head[keyword + 1 :] if head[keyword] == "namespace" else head[keyword + 1 : keyword + 2]
                self._read(opening + 1, position - 1, (*owners, *names) if names else (*owners, ""))
            elif has_block and head[:1] == ["extern"] and len(head) == 2:
                self._read(opening + 1, position - 1, (*owners, "extern"))
            elif head and head[0] not in ("using", "typedef", "enum", "class", "struct"):
                self._add(head, tokens[start:position], owners, template, has_block)

    def _after_prefix(self, position: int, end: int) -> tuple[int, tuple[str, ...]]:
        """Passes over `public:` and `template <…>`, and gives the names of the latter's parameters."""
        tokens = self.tokens
        while position + 1 < end and tokens[position].text in ("public", "protected", "private"):
            position += 2
        if position < end and tokens[position].text == "template" and (after := after_angles(tokens, position + 1)):
            parts = " ".join(token.text for token in tokens[position + 2 : after - 1]).split(",")
            return after, tuple(word for part in parts for word in part.partition("=")[0].split()[-1:])
        return position, ()

    def _add(
        self, head: list[str], tokens: Sequence[Token], owners: tuple[str, ...], template: tuple[str, ...], block: bool
    ) -> None:
        mark = next((at for at, text in enumerate(head) if text in ("(", "=", "[")), len(head))
        at = mark - 1
        if at > 0 and head[at] == ">" and "<" in head[:at]:
            at = max(index for index in range(at) if head[index] == "<") - 1
        if at < 0 or tokens[at].kind != "name":
            return
        if at > 1 and head[at - 1] == "::":
            owners = (*owners, head[at - 2])
        # `T name(3, x);` is a variable, and `T name(U x);` declares a function.
        is_function = head[mark : mark + 1] == ["("] and (block or "vector" not in head[:at])
        own, is_private = tokens[at:] if is_function else tokens, "static" in head[:at] or "" in owners
        definition = Definition(head[at], owners, own, is_function, template, is_private)
        self._definitions.setdefault(head[at], []).append(definition)
