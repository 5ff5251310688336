"""The statements and expressions of ordinary C++, as trees. A statement that does not fit is kept as `unparsed`.

No header is read, so what is a type is told from the look of the code. Parser libraries need the headers, or take
longer to load than a whole `gen` runs.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from msopgen.syntax.cpp import Token, is_string, string_value

_SIGNS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
LEVELS = {sign: level for level, signs in enumerate(_SIGNS) for sign in signs.split()}
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "|=", "&=")
_WORDS = {"and": "&&", "or": "||", "not": "!"}
_QUALIFIERS = ("const", "constexpr", "static", "inline", "typename", "volatile", "struct")
_NUMBER_WORDS = ("unsigned", "signed", "long", "short", "int", "char")
_CAST_TYPES = (*_NUMBER_WORDS, "void", "bool", "float", "double", "int32", "int64", "uint32", "uint64")
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_ANGLES = {"<": 1, ">": -1, ">>": -2}


class Tree(NamedTuple):
    """What `text` and `parts` hold is plain from the place in `Parser` that makes each kind."""

    kind: str
    text: str = ""
    parts: tuple[Tree, ...] = ()
    offset: int = 0


NOTHING = Tree("block")


class Unparsed(Exception):
    pass


def after_brackets(tokens: Sequence[Token], opening: int) -> int:
    """The index after the bracket that closes the one at `opening`, or the end."""
    depth = 0
    for index in range(opening, len(tokens)):
        if not (depth := depth + _BRACKETS.get(tokens[index].text, 0)):
            return index + 1
    return len(tokens)


def after_angles(tokens: Sequence[Token], opening: int) -> int | None:
    """The index after the template arguments that start at `opening`. None if that `<` is a comparison."""
    depth = 0
    for index in range(opening, min(opening + 100, len(tokens))):
        token = tokens[index]
        if token.kind == "mark" and token.text not in (*_ANGLES, "::", ",", "*", "&", "=", "..."):
            break
        if (depth := depth + _ANGLES.get(token.text, 0)) <= 0:
            return index + 1
    return None


class Parser:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens: list[Token] = []
        self.position = 0
        for token in tokens:
            joined = self.tokens[-1].text + token.text if self.tokens and not token.spaced else ""
            if joined in ("++", "--", *_ASSIGNMENTS):
                self.tokens[-1] = self.tokens[-1]._replace(text=joined)
            else:
                self.tokens.append(Token("mark", _WORDS[token.text], token.offset) if token.text in _WORDS else token)
        self.end = Token("mark", "", tokens[-1].offset if tokens else 0)

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[at] if (at := self.position + ahead) < len(self.tokens) else self.end

    def accept(self, *texts: str) -> str:
        if (text := self.peek().text) not in texts:
            return ""
        self.position += 1
        return text

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise Unparsed

    def word(self) -> str:
        if self.peek().kind != "name":
            raise Unparsed
        return self.accept(self.peek().text)

    def statement(self) -> Tree:
        start, offset = self.position, self.peek().offset
        try:
            return self._statement()._replace(offset=offset)
        except Unparsed:
            # Where it ends is unknown too, so the rest of its block goes with it.
            self.position = start
            while self.peek().text not in ("}", ""):
                opens = _BRACKETS.get(self.peek().text) == 1
                self.position = after_brackets(self.tokens, self.position) if opens else self.position + 1
            return Tree("unparsed", offset=offset)

    def _statement(self) -> Tree:
        keyword = self.accept("{", ";", "if", "for", "while", "do", "switch", "case", "default", "return", "using")
        match keyword or self.accept("break", "continue", "typedef"):
            case "{":
                parts = []
                while self.peek().text not in ("}", ""):
                    parts.append(self.statement())
                self.expect("}")
                return Tree("block", "", tuple(parts))
            case ";":
                return NOTHING
            case "if":
                self.accept("constexpr")
                parts = [self.enclosed(), self._statement()]
                return Tree("if", "", (*parts, self._statement() if self.accept("else") else NOTHING))
            case "for":
                return self.for_loop()
            case "while":
                return Tree("for", "", (NOTHING, self.enclosed(), NOTHING, self._statement()))
            case "do":
                body = self._statement()
                self.expect("while")
                result = Tree("for", "do", (NOTHING, self.enclosed(), NOTHING, body))
            case "switch":
                return Tree("switch", "", (self.enclosed(), *self._statement().parts))
            case "case" | "default":
                result = Tree("case", "", (self.binary(0),) if keyword == "case" else ())
                self.expect(":")
                return result
            case "return":
                result = Tree("return", "", () if self.peek().text == ";" else (self.expression(),))
            case "using" | "typedef":
                while self.peek().text not in (";", ""):
                    self.position += 1
                result = NOTHING
            case "":
                result = self.declaration() or self.expression()
            case jump:
                result = Tree(jump)
        self.expect(";")
        return result

    def enclosed(self) -> Tree:
        self.expect("(")
        tree = self.expression()
        self.expect(")")
        return tree

    def for_loop(self) -> Tree:
        self.expect("(")
        first = NOTHING if self.peek().text == ";" else self.declaration() or self.expression()
        if first.kind == "declare" and self.accept(":"):
            items = self.expression()
            self.expect(")")
            return Tree("each", "", (first.parts[0], items, self._statement()))
        self.expect(";")
        condition = Tree("name", "true") if self.peek().text == ";" else self.expression()
        self.expect(";")
        steps = self.items(")")
        return Tree("for", "", (first, condition, Tree("block", "", steps), self._statement()))

    def declaration(self) -> Tree | None:
        start = self.position
        try:
            kind = self.type()
            if not (first := self.variable(kind)).text or self.peek().text not in (",", ";", ":", ""):
                raise Unparsed
        except Unparsed:
            self.position = start
            return None
        variables = [first]
        while self.accept(","):
            variables.append(self.variable(kind))
        return Tree("declare", "", tuple(variables))

    def type(self) -> Tree:
        while self.accept(*_QUALIFIERS):
            pass
        words = []
        while word := self.accept(*_NUMBER_WORDS):
            words.append(word)
        return Tree("type", " ".join(words) or self.name(is_type=True).text.rpartition("::")[2])

    def variable(self, kind: Tree) -> Tree:
        """Its parts are its type, whose kind may be `pointer` or `reference`, and its initial value if it has one."""
        while mark := self.accept("*", "&", "&&", "const"):
            kind = kind if mark == "const" else kind._replace(kind="pointer" if mark == "*" else "reference")
        offset, name = self.peek().offset, self.word() if self.peek().kind == "name" else ""
        if name and self.accept("["):
            size = self.items("]")
            kind = Tree("type", "string" if kind == Tree("type", "char") else "array", size)
        if self.accept("=") or self.peek().text == "{":
            return Tree("variable", name, (kind, self.expression()), offset)
        if name and self.accept("("):
            return Tree("variable", name, (kind, Tree("construct", kind.text, self.items(")"), offset)), offset)
        return Tree("variable", name, (kind,), offset)

    def parameters(self) -> Tree:
        self.expect("(")
        found = []
        while not self.accept(")"):
            found.append(self.variable(self.type()))
            self.accept(",")
        return Tree("declare", "", tuple(item for item in found if item.parts[0] != Tree("type", "void")))

    def name(self, is_type: bool = False) -> Tree:
        """With its qualifiers, and with its last template arguments as its parts."""
        offset, text = self.peek().offset, self.accept("::")
        while True:
            text += self.word()
            arguments = self.template_arguments(is_type)
            if not self.accept("::"):
                return Tree("name", text, arguments, offset)
            text += "::"

    def template_arguments(self, is_type: bool = False) -> tuple[Tree, ...]:
        end = after_angles(self.tokens, self.position) if self.peek().text == "<" else None
        if end is None or not (is_type or self.peek(end - self.position).text in ("(", "::", "{", ")", ",", ";", "")):
            return ()
        inside, self.position = self.tokens[self.position + 1 : end], end
        lasts = (token for token, after in pairwise(inside) if after.text in (",", ">", ">>"))
        return tuple(Tree(token.kind, token.text, (), token.offset) for token in lasts)

    def expression(self) -> Tree:
        left = self.binary(0)
        if self.accept("?"):
            first = self.expression()
            self.expect(":")
            return Tree("choice", "", (left, first, self.expression()), left.offset)
        sign = self.accept(*_ASSIGNMENTS)
        return Tree("assign", sign[:-1], (left, self.expression()), left.offset) if sign else left

    def binary(self, loosest: int) -> Tree:
        left = self.unary()
        while (level := LEVELS.get(self.peek().text, -1)) >= loosest:
            left = Tree("binary", self.accept(*LEVELS), (left, self.binary(level + 1)), left.offset)
        return left

    def unary(self) -> Tree:
        offset, inner = self.peek().offset, self.peek(1).text
        if sign := self.accept("++", "--"):
            return Tree("assign", sign[0], (self.unary(), Tree("number", "1")), offset)
        if sign := self.accept("!", "-", "+", "*", "&", "~"):
            return Tree("unary", sign, (self.unary(),), offset)
        is_cast = (self.peek().text, self.peek(2).text) == ("(", ")") and (inner in _CAST_TYPES or inner[-2:] == "_t")
        if is_cast and (self.peek(3).kind != "mark" or self.peek(3).text in ("(", "!")):
            self.position += 3
            return Tree("construct", inner, (self.unary(),), offset)
        tree = self.atom()
        while mark := self.accept("(", "[", ".", "->", "++", "--"):
            if mark in ("(", "["):
                kind, closer = ("call", ")") if mark == "(" else ("index", "]")
                tree = Tree(kind, "", (tree, *self.items(closer)), tree.offset)
            elif mark in ("++", "--"):
                tree = Tree("postfix", mark[0], (tree,), offset)
            else:
                self.accept("template")
                at, member = self.peek().offset, self.word()
                self.template_arguments()
                tree = Tree("member", member, (tree,), at)
        return tree

    def atom(self) -> Tree:
        token = self.peek()
        if is_string(token):
            text = ""
            while is_string(self.peek()):
                text += string_value(self.peek())
                self.position += 1
            return Tree("string", text, (), token.offset)
        if token.kind in ("number", "char"):
            return Tree(token.kind, self.accept(token.text), (), token.offset)
        if token.text == "(":
            return self.enclosed()
        if self.accept("{"):
            return Tree("braces", "", self.items("}"), token.offset)
        if token.text == "[":
            start, self.position = self.position, after_brackets(self.tokens, self.position)
            captures = "".join(item.text for item in self.tokens[start + 1 : self.position - 1])
            parameters = self.parameters() if self.peek().text == "(" else Tree("declare")
            while self.peek().text not in ("{", ""):
                self.position += 1
            return Tree("lambda", captures, (parameters, self._statement()), token.offset)
        name = self.name()
        if self.peek().text == "{":
            return Tree("construct", name.text.rpartition("::")[2], (self.atom(),), token.offset)
        return name

    def items(self, closer: str) -> tuple[Tree, ...]:
        found = []
        while not self.accept(closer):
            found.append(self.expression())
            if not self.accept(",") and self.peek().text != closer:
                raise Unparsed
        return tuple(found)
