"""The tree of an expression. `expr.parser` builds it, and `expr.typer` fills in each `symbol` and `sort`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum


class Sort(Enum):
    """The type of a value, as messages name it."""

    INT = "a whole number"
    FLOAT = "a float"
    BOOL = "a condition"
    STRING = "a string"
    INTS = "a shape"


class Symbol(Enum):
    """What a name stands for."""

    INPUT = "an input's shape"  # a dynamic input stands for its first tensor, or see `Operator.paired_inputs`
    OPTIONAL_INPUT = "an optional input's shape"  # a scalar when it is absent
    TENSORS = "the shape of every tensor of an input"
    ATTRIBUTE = INT = "an attribute's value"


@dataclass(frozen=True)
class Literal:
    value: bool | int | float | str | None  # None is a part that a slice leaves out
    offset: int = field(default=0, compare=False)  # characters into the text

    @property
    def sort(self) -> Sort:
        return {bool: Sort.BOOL, float: Sort.FLOAT, str: Sort.STRING}.get(type(self.value), Sort.INT)


@dataclass(frozen=True)
class Name:
    name: str
    symbol: Symbol | None = None
    sort: Sort | None = field(default=None, compare=False)
    offset: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Call:
    """A function, an operator by its sign, or other syntax under the name that `expr.parser` gives it."""

    function: str
    args: tuple[Node, ...]
    sort: Sort | None = field(default=None, compare=False)
    offset: int = field(default=0, compare=False)


Node = Literal | Name | Call


@dataclass(frozen=True)
class Rule:
    text: str = field(compare=False)
    tree: Node

    @property
    def names(self) -> tuple[Name, ...]:
        """The inputs and attributes that it reads, once each."""
        return tuple(dict.fromkeys(node for node in walk(self.tree) if isinstance(node, Name)))

    @property
    def bounded(self) -> bool:
        """Whether the size depends on the data, below a bound given by `at_most`."""
        return self._calls("at_most")

    @property
    def unknown(self) -> bool:
        return self._calls("unknown")

    def _calls(self, function: str) -> bool:
        return any(isinstance(node, Call) and node.function == function for node in walk(self.tree))


UNKNOWN = Rule("unknown()", Call("unknown", (), Sort.INTS))


def same_as(input_name: str) -> Rule:
    return Rule(input_name, Name(input_name, Symbol.INPUT, Sort.INTS))


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.args) if isinstance(node, Call) else ()
