"""Text to an untyped tree. Python's own parser cannot serve: an input may be called `in` or `lambda`.

Besides functions and the signs of operators, a `Call` is `neg(x)`, `if(condition, a, b)`, `list(item…)`,
`index(list, i)`, `slice(list, begin, end, step)` or `for(item, target, list, condition)`.

Formulas also have `=(name, value)` for a keyword, names with dots, and `subscript(x, item…)` for several indices, where
an item may be `span(begin, end, step)` or the name `...`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from msopgen.model.rules import Call, Literal, Name, Node, walk

# Later steps walk the tree recursively.
MAX_TOKENS, MAX_NESTING, MAX_DEPTH = 4096, 64, 130
FLAGS = {"true": True, "True": True, "false": False, "False": False}

_NOT, _COMPARISON, _SIGN = 3, 4, 11
LEVELS = {
    **{"or": 1, "and": 2, "not": _NOT, "+": 9, "-": 9, "*": 10, "/": 10, "//": 10, "%": 10, "neg": _SIGN, "**": 12},
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in"), _COMPARISON),
}
FORMULA_LEVELS = {**LEVELS, "|": 5, "^": 6, "&": 7, "<<": 8, ">>": 8, "@": 10, "~": _SIGN}
_BASED = r"0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+"
_NUMBER = rf"{_BASED}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SIGNS = r"//|\*\*|<<|>>|\.\.\.|[=!<>]="
_TOKEN = re.compile(rf"""#.*|{_NUMBER}|[A-Za-z_][A-Za-z0-9_]*|"[^"\\\n]*"|'[^'\\\n]*'|{_SIGNS}|\n|\S""")
_HINTS = {"=": "compare with `==`", "&": "write `and`", "|": "write `or`", "!": "write `not`", "^": "write `**`"}
_HINTS |= {"?": "write `a if condition else b`", ".": "there are no methods: call a function by name, as in `sum(x)`"}
_HINTS |= dict.fromkeys("\"'", "close the quote on the same line, and use no backslash")


class ExprError(ValueError):
    """`offset` counts characters into the text, from 0."""

    def __init__(self, message: str, offset: int, help: str) -> None:
        super().__init__(message)
        self.message, self.offset, self.help = message, offset, help


def parse(text: str) -> Node:
    """One expression, on any number of lines."""
    parser = _Parser(text, is_formula=False)
    tree = parser.whole_expression()
    parser.close("")
    return tree


def one_line(text: str) -> str:
    """The same expression without comments and line ends."""
    return re.sub(r"""("[^"]*"|'[^']*')|(?:\s|#.*)+""", lambda match: match[1] or " ", text).strip()


def parse_assignments(text: str) -> list[tuple[Node, Node]]:
    """One `name = expression` a line, with a list for commas on either side. Brackets continue a line."""
    parser, found = _Parser(text, is_formula=True), []
    while parser.token:
        if not (parser.accept("\n") or parser.accept(";")):
            target = parser.several(parser.atom if parser.token in ("(", "[") else parser.name)
            parser.close("=")
            found.append((target, parser.several(parser.whole_expression)))
            if parser.token not in ("\n", ";", ""):
                raise parser.unexpected("write one assignment a line")
    return found


def _number(token: str, offset: int) -> int | float:
    is_based = re.fullmatch(_BASED, token)
    number = int(token, 0) if is_based else int(token) if token.isdigit() and len(token) <= 20 else float(token)
    if number >= (2**64 if is_based or token.isdigit() else math.inf):
        raise ExprError(
            "this number is too large", offset, "a whole number has at most 64 bits, and a float is below 1e308"
        )
    return number


class _Parser:
    def __init__(self, text: str, is_formula: bool) -> None:
        self.is_formula, self.levels = is_formula, FORMULA_LEVELS if is_formula else LEVELS
        self.tokens: list[tuple[str, int]] = []
        brackets = self.position = self.nesting = 0
        for match in _TOKEN.finditer(text):
            token = match.group()
            if len(self.tokens) == MAX_TOKENS:
                raise ExprError(f"it has more than {MAX_TOKENS} parts", match.start(), "shorten it")
            brackets += {"(": 1, "[": 1, ")": -1, "]": -1}.get(token, 0)
            if token[0] != "#" and (token != "\n" or (is_formula and brackets == 0)):
                self.tokens.append((token, match.start()))
        self.tokens += [("", len(text.rstrip()))] * 2

    @property
    def token(self) -> str:
        return self.tokens[self.position][0]

    @property
    def offset(self) -> int:
        return self.tokens[self.position][1]

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.position += 1
        return True

    def close(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"expected `{token}`" if token else "join the parts with an operator, such as `+`")

    def unexpected(self, help: str) -> ExprError:
        message = f"unexpected `{self.token}`" if self.token.strip() else "it ends too early"
        return ExprError(message, self.offset, _HINTS.get(self.token, help))

    def whole_expression(self) -> Node:
        level = [tree := self.expression()]
        for _ in range(MAX_DEPTH):
            level = [arg for node in level if isinstance(node, Call) for arg in node.args]
        if level:
            raise ExprError(f"it nests deeper than {MAX_DEPTH}", level[0].offset, "give some of its parts names")
        return tree

    def expression(self) -> Node:
        node = self.operation(1)
        if not self.accept("if"):
            return node
        condition = self.operation(1)
        self.close("else")
        self.nesting += 1
        other = self.expression()
        self.nesting -= 1
        return Call("if", (condition, node, other), offset=node.offset)

    def operation(self, least: int) -> Node:
        """With the operators of that level and tighter ones."""
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise ExprError(f"it nests deeper than {MAX_NESTING}", self.offset, "give some of its parts names")
        left, compared = self.prefixed(), None
        while True:
            negated = self.token == "not" and self.tokens[self.position + 1][0] == "in"
            sign = "in" if negated else self.token
            if sign in ("not", "neg", "~") or (level := self.levels.get(sign, 0)) < least:
                break
            self.position += 2 if negated else 1
            right = self.operation(_SIGN if sign == "**" else level + 1)
            chained = compared if level == _COMPARISON else None
            if chained and any(isinstance(node, Call) and node.function == "and" for node in walk(chained)):
                # The middle is used twice, so that each level would double the tree.
                raise ExprError("a chain of comparisons holds `and`", chained.offset, "split the chain with `and`")
            call = Call(sign, (chained or left, right), offset=(chained or left).offset)
            call = Call("not", (call,), offset=call.offset) if negated else call
            left = Call("and", (left, call), offset=left.offset) if chained else call
            compared = right if level == _COMPARISON else None
        self.nesting -= 1
        return left

    def prefixed(self) -> Node:
        offset, (following, at) = self.offset, self.tokens[self.position + 1]
        # An input may be called `not`.
        is_name = following in ("", "\n", ")", "]", ",", ":", "+", "*", "//") or (following, at) == ("[", offset + 3)
        if self.token == "not" and not is_name:
            self.position += 1
            return Call("not", (self.operation(_NOT),), offset=offset)
        if self.accept("+"):
            return self.operation(_SIGN)
        if self.is_formula and self.accept("~"):
            return Call("~", (self.operation(_SIGN),), offset=offset)
        if self.accept("-"):
            operand = self.operation(_SIGN)
            if isinstance(operand, Literal) and isinstance(operand.value, (int, float)):
                return Literal(-operand.value, offset)
            return Call("neg", (operand,), offset=offset)
        node = self.atom()
        while self.accept("["):
            items = [self.index()]
            while self.is_formula and self.accept(",") and self.token != "]":
                items.append(self.index())
            if len(items) > 1:
                node = Call("subscript", (node, *items), offset=offset)
            elif isinstance(only := items[0], Call) and only.function == "span" and not only.by_name:
                node = Call("slice", (node, *only.args), offset=offset)
            else:
                node = Call("index", (node, only), offset=offset)
            self.close("]")
        return node

    def index(self) -> Node:
        offset = self.offset
        if self.is_formula and self.accept("..."):
            return Name("...", offset=offset)
        parts = [self.bound() if self.token == ":" else self.expression()]
        while len(parts) < 3 and self.accept(":"):
            parts.append(self.bound())
        parts += [Literal(None, self.offset)] if len(parts) == 2 else []
        return parts[0] if len(parts) == 1 else Call("span", tuple(parts), offset=offset)

    def bound(self) -> Node:
        return Literal(None, self.offset) if self.token in (":", "]", ",") else self.expression()

    def name(self) -> Name:
        token, offset = self.tokens[self.position]
        if not (token.isascii() and token.isidentifier()):
            raise self.unexpected("expected a name, a number or a bracket")
        self.position += 1
        return Name(token, offset=offset)

    def atom(self) -> Node:
        token, offset = self.tokens[self.position]
        if self.accept("(") or self.accept("["):
            items, enclosed = self.items(")" if token == "(" else "]")
            return items[0] if enclosed else Call("list", items, offset=offset)
        if re.fullmatch(_NUMBER, token):
            self.position += 1
            return Literal(_number(token, offset), offset)
        if len(token) > 1 and token[0] in "\"'":
            self.position += 1
            return Literal(token[1:-1], offset)
        name = self.name()
        while self.is_formula and self.accept("."):
            name = Name(f"{name.name}.{self.name().name}", offset=offset)
        return Call(name.name, self.items(")")[0], offset=offset, by_name=True) if self.accept("(") else name

    def items(self, closer: str) -> tuple[tuple[Node, ...], bool]:
        """Also whether the brackets only enclose one thing: a comprehension, or an expression in parentheses."""
        found: list[Node] = []
        while not self.accept(closer):
            if self.is_formula and self.tokens[self.position + 1][0] == "=":
                keyword = self.name()
                self.close("=")
                found.append(Call("=", (keyword, self.expression()), offset=keyword.offset))
            else:
                found.append(self.expression())
            if len(found) == 1 and self.accept("for"):
                return (self.comprehension(found[0], closer),), True
            if len(found) == 1 and closer == ")" and self.accept(closer):
                return (found[0],), True
            if not self.accept(",") and self.token != closer:
                raise self.unexpected(f"expected `,` or `{closer}`")
        return tuple(found), False

    def comprehension(self, item: Node, closer: str) -> Node:
        target = self.several(self.atom)
        self.close("in")
        source = self.operation(1)
        condition = self.operation(1) if self.accept("if") else Literal(True)
        if self.token == "for":
            raise self.unexpected("a comprehension has one `for`: go through several lists with `zip`")
        self.close(closer)
        return Call("for", (item, target, source, condition), offset=item.offset)

    def several(self, read: Callable[[], Node]) -> Node:
        """One thing, or a list of those between commas."""
        parts = [read()]
        while self.accept(","):
            parts.append(read())
        return parts[0] if len(parts) == 1 else Call("list", tuple(parts), offset=parts[0].offset)
