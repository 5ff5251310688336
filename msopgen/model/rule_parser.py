"""Parse and type-check the text of a shape rule."""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import Enum

from msopgen.diagnostics import did_you_mean
from msopgen.model.rules import Call, Name, Node, Rule, Symbol

# Also bounds the depth of the tree, which every later step walks recursively.
MAX_TOKENS = 256
MAX_NESTING = 32


class RuleError(ValueError):
    """`offset` counts characters into the rule, from 0."""

    def __init__(self, message: str, offset: int, help: str) -> None:
        super().__init__(message)
        self.message, self.offset, self.help = message, offset, help


class _Sort(Enum):
    SHAPE = "a shape"
    NUMBER = "a number"
    FLAG = "a bool attribute, 0 or 1"
    AXES = "an axis or a list of axes"


_SHAPE, _NUMBER = _Sort.SHAPE, _Sort.NUMBER
_SYMBOL_SORTS = {Symbol.INT: _NUMBER, Symbol.BOOL: _Sort.FLAG}
# Name: result, parameters, usage. `broadcast` and `concat` repeat their first parameter.
FUNCTIONS: dict[str, tuple[_Sort, tuple[_Sort, ...], str]] = {
    "broadcast": (_SHAPE, (_SHAPE, _SHAPE), "broadcast(x, y, …)"),
    "concat": (_SHAPE, (_SHAPE, _NUMBER), "concat(x, …, axis)"),
    "reduce": (_SHAPE, (_SHAPE, _Sort.AXES, _Sort.FLAG), "reduce(x, axes, keep_dims)"),
    "with_dim": (_SHAPE, (_SHAPE, _NUMBER, _NUMBER), "with_dim(x, axis, size)"),
    "unknown": (_SHAPE, (), "unknown()"),
    "numel": (_NUMBER, (_SHAPE,), "numel(x)"),
    "rank": (_NUMBER, (_SHAPE,), "rank(x)"),
    "min": (_NUMBER, (_NUMBER, _NUMBER), "min(a, b)"),
    "max": (_NUMBER, (_NUMBER, _NUMBER), "max(a, b)"),
    "at_most": (_NUMBER, (_NUMBER,), "at_most(n)"),
}
_EXAMPLES = "rules look like `x`, `broadcast(x, y)`, `[x[0], k]` or `x[:-1] + [n * 2]`"
_TOKEN = re.compile(r"[0-9]+|[A-Za-z_][A-Za-z0-9_]*|//|\S")


def parse_rule(text: str, scope: Mapping[str, Symbol]) -> Rule:
    """Raises RuleError. `scope` comes from `operator.rule_scope`."""
    parser = _Parser(text, scope)
    tree = parser.expect(_SHAPE)
    if parser.peek():
        raise parser.unexpected()
    _check_positions(tree, is_result=True)
    return Rule(" ".join(text.split()), tree)


def _sort_of(node: Node) -> _Sort:
    if isinstance(node, int):
        return _NUMBER
    if isinstance(node, Name):
        return _SYMBOL_SORTS.get(node.symbol, _SHAPE)
    if node.function in FUNCTIONS:
        return FUNCTIONS[node.function][0]
    return _SHAPE if node.function in ("list", "append", "slice") else _NUMBER


def _check_positions(node: Node | None, is_result: bool, parent: str = "") -> None:
    """Bounds and absent inputs have no meaning inside arithmetic, so they are confined."""
    if isinstance(node, Name) and node.symbol is Symbol.OPTIONAL_INPUT and parent != "broadcast":
        raise RuleError(
            f"optional input `{node.name}` may have no shape",
            0,
            "use it only as an argument of `broadcast` or `concat`",
        )
    if not isinstance(node, Call):
        return
    if node.function == "at_most" and not is_result:
        raise RuleError("`at_most` must be a whole dimension of the result", 0, "write it as in `[at_most(n), 3]`")
    for position, arg in enumerate(node.args):
        passes_through = node.function in ("list", "append") or (node.function, position) == ("with_dim", 2)
        _check_positions(arg, is_result and passes_through, node.function)


def _every_tensor(node: Node, offset: int) -> Name:
    if not (isinstance(node, Name) and node.symbol in (Symbol.INPUT, Symbol.OPTIONAL_INPUT)):
        raise RuleError("`concat` joins inputs", offset, "name the inputs and then the axis, as in `concat(xs, 0)`")
    return Name(node.name, Symbol.TENSORS)


class _Parser:
    def __init__(self, text: str, scope: Mapping[str, Symbol]) -> None:
        self.scope = scope
        self.tokens: list[tuple[str, int]] = []
        for match in _TOKEN.finditer(text):
            if len(self.tokens) == MAX_TOKENS:
                raise RuleError(f"the rule has more than {MAX_TOKENS} parts", match.start(), "shorten it")
            self.tokens.append((match.group(), match.start()))
        self.tokens.append(("", len(text)))
        self.position = self.depth = 0

    def peek(self) -> str:
        return self.tokens[self.position][0]

    @property
    def offset(self) -> int:
        return self.tokens[self.position][1]

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self.position += found
        return found

    def close(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"expected `{token}`")

    def unexpected(self, help: str = _EXAMPLES) -> RuleError:
        token = self.peek()
        if token == "/":
            help = "dimensions are whole numbers: divide with `//`"
        return RuleError(f"unexpected `{token}`" if token else "the rule ends too early", self.offset, help)

    def checked(self, node: Node, wanted: _Sort, offset: int) -> Node:
        found = _sort_of(node)
        if wanted is _Sort.AXES and found in (_NUMBER, _SHAPE):
            return Call("list", (node,)) if found is _NUMBER else node
        if found is wanted or (wanted is _Sort.FLAG and node in (0, 1)):
            return node
        help = "put sizes in brackets, as in `[n]`" if wanted is _SHAPE else "take one size with `x[0]` or `numel(x)`"
        raise RuleError(f"expected {wanted.value}, found {found.value}", offset, help)

    def expect(self, wanted: _Sort) -> Node:
        offset = self.offset
        return self.checked(self.sum(), wanted, offset)

    def sum(self) -> Node:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise RuleError(f"the rule nests deeper than {MAX_NESTING}", self.offset, "simplify it")
        start, left = self.offset, self.product()
        while (sign := self.peek()) in ("+", "-"):
            self.position += 1
            sort = _SHAPE if sign == "+" and _sort_of(left) is _SHAPE else _NUMBER
            offset = self.offset
            operands = (self.checked(left, sort, start), self.checked(self.product(), sort, offset))
            left = Call("append" if sort is _SHAPE else sign, operands)
        self.depth -= 1
        return left

    def product(self) -> Node:
        start, left = self.offset, self.signed()
        while (sign := self.peek()) in ("*", "//"):
            self.position += 1
            offset, right = self.offset, self.signed()
            if sign == "//" and right == 0:
                raise RuleError("division by zero", offset, "divide by another number")
            left = Call(sign, (self.checked(left, _NUMBER, start), self.checked(right, _NUMBER, offset)))
        return left

    def signed(self) -> Node:
        if not self.accept("-"):
            return self.subscripted()
        offset = self.offset
        operand = self.checked(self.signed(), _NUMBER, offset)
        return -operand if isinstance(operand, int) else Call("-", (0, operand))

    def subscripted(self) -> Node:
        start, node = self.offset, self.atom()
        while self.accept("["):
            self.checked(node, _SHAPE, start)
            first = None if self.peek() == ":" else self.expect(_NUMBER)
            if self.accept(":"):
                node = Call("slice", (node, first, None if self.peek() == "]" else self.expect(_NUMBER)))
            else:
                node = Call("index", (node, first))
            self.close("]")
        return node

    def atom(self) -> Node:
        token, offset = self.tokens[self.position]
        if self.accept("("):
            inner = self.sum()
            self.close(")")
            return inner
        if self.accept("["):
            return Call("list", tuple(self.checked(node, _NUMBER, at) for at, node in self.items("]")))
        if not token.isascii() or not (token.isdigit() or token.isidentifier()):
            raise self.unexpected()
        self.position += 1
        if token.isdigit():
            if len(token) > 18:
                raise RuleError("this number is too large for a dimension", offset, "use at most 18 digits")
            return int(token)
        if self.accept("("):
            return self.call(token, offset)
        if token not in self.scope:
            message = f"`{token}` is not an input or an int, list_int or bool attribute"
            raise RuleError(message, offset, did_you_mean(token, self.scope))
        return Name(token, self.scope[token])

    def items(self, closer: str) -> list[tuple[int, Node]]:
        found = []
        while not self.accept(closer):
            found.append((self.offset, self.sum()))
            if not self.accept(",") and self.peek() != closer:
                raise self.unexpected(f"expected `,` or `{closer}`")
        return found

    def call(self, name: str, offset: int) -> Node:
        if name not in FUNCTIONS:
            raise RuleError(f"unknown function `{name}`", offset, did_you_mean(name, FUNCTIONS))
        _, sorts, usage = FUNCTIONS[name]
        args = self.items(")")
        if name in ("broadcast", "concat"):
            sorts = (_SHAPE,) * (len(args) - len(sorts)) + sorts
        if len(args) != len(sorts):
            raise RuleError(f"wrong number of arguments for `{name}`", offset, f"write `{usage}`")
        if name == "concat":
            args[:-1] = [(at, _every_tensor(node, at)) for at, node in args[:-1]]
        return Call(name, tuple(self.checked(node, sort, at) for (at, node), sort in zip(args, sorts, strict=True)))
