"""The tree of an expression. `expr.parser` builds it, and `expr.typer` fills in each `symbol` and `sort`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

# As in `templates/common/rule_values.h`.
MAX_ITEMS = 4096  # of a list that a rule makes
MAX_NESTED_ITEMS = 262_144  # of all the lists that one comprehension makes or goes through


class Sort(Enum):
    """The type of a value, as messages name it."""

    INT = "a whole number"
    FLOAT = "a float"
    BOOL = "a condition"
    STRING = "a string"
    INTS = "a shape"
    FLOATS = "a list of floats"
    BOOLS = "a list of conditions"
    STRINGS = "a list of strings"
    LISTS = "a list of shapes"

    @property
    def item(self) -> Sort | None:
        """That of a list's items."""
        return Sort.INTS if self is Sort.LISTS else Sort[self.name[:-1]] if self.name.endswith("S") else None


class Symbol(Enum):
    """What a name stands for."""

    INPUT = "an input's shape"  # a dynamic input stands for its first tensor, or see `Operator.paired_inputs`
    OPTIONAL_INPUT = "an optional input's shape"  # a scalar when it is absent
    TENSORS = "the shape of every tensor of an input"
    VALUES = "an input's elements"
    PRESENT = "whether an input is there"
    ATTRIBUTE = "an attribute's value"
    PART = "an expression of `let`"
    LOCAL = "a variable of a comprehension"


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
    tree: Node | None = field(default=None, compare=False, repr=False)  # what a part stands for

    @property
    def label(self) -> str:
        """As an expression spells it."""
        function = {Symbol.VALUES: "values", Symbol.PRESENT: "present", Symbol.TENSORS: "shapes"}
        return f"{function[self.symbol]}({self.name})" if self.symbol in function else self.name

    @property
    def bounded(self) -> bool:
        return calls(self, "at_most")


@dataclass(frozen=True)
class Call:
    """A function, an operator by its sign, or other syntax under the name that `expr.parser` gives it."""

    function: str
    args: tuple[Node, ...]
    sort: Sort | None = field(default=None, compare=False)
    offset: int = field(default=0, compare=False)
    by_name: bool = field(default=False, compare=False)  # written as `function(…)`, which syntax must not be


Node = Literal | Name | Call


@dataclass(frozen=True)
class Part:
    """An entry of `let`."""

    name: str
    text: str = field(compare=False)
    tree: Node

    @property
    def reference(self) -> Name:
        return Name(self.name, Symbol.PART, self.tree.sort, tree=self.tree)


@dataclass(frozen=True)
class Rule:
    """An output's shape, or a requirement."""

    text: str = field(compare=False)
    tree: Node
    derived: bool = field(default=False, compare=False)  # it comes from the formula, and no definition states it

    @property
    def names(self) -> tuple[Name, ...]:
        """The inputs and attributes that it reads, also through parts, once each."""
        names = (node for node in walk(self.tree) if isinstance(node, Name))
        return tuple(dict.fromkeys(name for name in names if name.symbol not in (Symbol.PART, Symbol.LOCAL)))

    @property
    def shown(self) -> tuple[Name, ...]:
        """Those of its own names whose values explain why it fails."""
        names = (node for node in walk(self.tree, into_parts=False) if isinstance(node, Name))
        in_order = sorted(names, key=lambda name: name.offset)
        return tuple(dict.fromkeys(name for name in in_order if name.symbol not in (Symbol.PRESENT, Symbol.LOCAL)))

    @property
    def reads_values(self) -> bool:
        return any(name.symbol is Symbol.VALUES for name in self.names)

    @property
    def bounded(self) -> bool:
        """Whether the size depends on the data, below a bound given by `at_most`."""
        return calls(self.tree, "at_most")

    @property
    def unknown(self) -> bool:
        """Whether it calls `unknown()`, if only under a condition."""
        return calls(self.tree, "unknown")


UNKNOWN = Rule("unknown()", Call("unknown", (), Sort.INTS))


def same_as(input_name: str) -> Rule:
    return Rule(input_name, Name(input_name, Symbol.INPUT, Sort.INTS))


def calls(tree: Node, function: str) -> bool:
    return any(isinstance(node, Call) and node.function == function for node in walk(tree))


def walk(node: Node, into_parts: bool = True) -> Iterator[Node]:
    """From left to right. The tree of a part follows the first use of its name."""
    pending, entered = [node], set()
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Call):
            pending += reversed(node.args)
        elif isinstance(node, Name) and node.tree and into_parts and node.name not in entered:
            entered.add(node.name)
            pending.append(node.tree)
