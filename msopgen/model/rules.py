"""The tree of a shape rule. Every node is a shape, a number or a flag, and the parser has checked which."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple


class Symbol(Enum):
    """What a name in a rule stands for."""

    INPUT = "input"  # a dynamic input stands for its first tensor, or see `Operator.paired_inputs`
    TENSORS = "every tensor of an input"  # only as an argument of `concat`
    OPTIONAL_INPUT = "optional input"  # only as an argument of `broadcast`, where an absent one is a scalar
    INT = "int attribute"
    LIST_INT = "list_int attribute"
    BOOL = "bool attribute"


class Name(NamedTuple):
    name: str
    symbol: Symbol


class Call(NamedTuple):
    """A function of the rule language, or its syntax under one of these names.

    `list(n…)`, `append(s, s)`, `index(s, n)`, `slice(s, n|None, n|None)`; `+`, `-`, `*`, `//` on two numbers.
    """

    function: str
    args: tuple[Node | None, ...]


Node = int | Name | Call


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


UNKNOWN = Rule("unknown()", Call("unknown", ()))


def same_as(input_name: str) -> Rule:
    return Rule(input_name, Name(input_name, Symbol.INPUT))


def walk(node: Node | None) -> Iterator[Node]:
    if node is not None:
        yield node
    if isinstance(node, Call):
        for arg in node.args:
            yield from walk(arg)
