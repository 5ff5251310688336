"""An interpreter whose numbers may be terms. At a condition that is not known it goes one way, and is run again."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from msopgen.readers.cpp import standard
from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.index import Index
from msopgen.readers.cpp.interpreter import Interpreter
from msopgen.readers.cpp.memory import OPAQUE, Cell, Closure, Cursor, Scope, Slot, Unsure
from msopgen.readers.shapes import terms
from msopgen.readers.shapes.facts import Facts
from msopgen.readers.shapes.paths import either, fork
from msopgen.readers.shapes.terms import OPPOSITES, UNSET, Term, is_op, is_open, make, sort_of

_STEPS = 60_000


@dataclass(frozen=True)
class Status:
    ok: Any  # a condition


OK, FAILED = Status(True), Status(False)


class Context:
    """The argument of a shape function."""


@dataclass(frozen=True)
class _Search:
    """What `std::find` returns."""

    found: Any
    end: Cursor


@dataclass(frozen=True)
class _Ratio:
    """A float that is one whole number divided by another, as in `ceil(float(size) / stride)`."""

    numerator: Any
    denominator: Any = 1


class _NeedsFork(Exception):
    pass


def _whole(value: Any) -> Any:
    if isinstance(value, _Ratio) and value.denominator == 1:
        return value.numerator
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if sort_of(value) == "int" else OPAQUE


class Symbolic(Interpreter):
    def __init__(self, index: Index, facts: Facts) -> None:
        super().__init__(index, _STEPS)
        self.knowledge = self.memory.new(facts)
        self.outputs: list[Cell] = []  # the shape of each tensor
        self.names: dict[Any, str] = {}  # what the code calls each value
        self._script: list[bool] = []  # the way to go at each fork; past its end, into the branch
        self._forks: list[Any] = []
        self._trying = False

    @property
    def facts(self) -> Facts:
        facts: Facts = self.knowledge.value
        return facts

    def assume(self, condition: Any) -> None:
        self.memory.write(self.knowledge, self.facts.assuming(condition))

    def explore(self, action: Callable[[], Any]) -> Any:
        """The outcomes of every path through `action`, whose writes are undone."""
        mark, outer = self.memory.mark(), (self._script, self._forks, self._trying)

        def paths(script: list[bool]) -> Any:
            self._script, self._forks, self._trying = script, [], False
            result, forks = action(), self._forks
            self.memory.undo(mark)
            for depth in reversed(range(len(script), len(forks))):
                result = fork(forks[depth], result, paths([*script, *[True] * (depth - len(script)), False]))
            return result

        try:
            return paths([])
        finally:
            self._script, self._forks, self._trying = outer

    def all_paths(self, function: Tree) -> Any:
        """The shapes that a shape function gives, down each path."""

        def outcome() -> Any:
            try:
                status = self.apply(self.value(function, ChainMap()), Context())
                return tuple(cell.value for cell in self.outputs) if self.succeeds(status) else None
            except Unsure:
                if self.steps_left < 0:
                    raise
                return (OPAQUE,) * len(self.outputs)

        return self.explore(outcome)

    def succeeds(self, status: Any) -> bool:
        return self.decide(status.ok if isinstance(status, Status) else OPAQUE)

    def decide(self, condition: Any) -> bool:
        condition = self.facts.resolve(self.truth(condition))
        if isinstance(condition, bool):
            return condition
        if self._trying:
            raise _NeedsFork
        way = self._script[len(self._forks)] if len(self._forks) < len(self._script) else True
        self._forks.append(condition)
        self.assume(condition if way else make("not", condition))
        return way

    def tried(self, condition: Any, tree: Tree, scope: Scope) -> Any:
        """The value of code that runs only under a condition. None if it forks or changes something."""
        mark, was_trying, self._trying = self.memory.mark(), self._trying, True
        try:
            self.assume(condition)
            value = self.value(tree, scope)
            return None if self.memory.changes(mark).keys() - {self.knowledge} else value
        except (_NeedsFork, Unsure):
            return None
        finally:
            self._trying = was_trying
            self.memory.undo(mark)

    def choice(self, condition: Any, first: Tree, second: Tree, scope: Scope) -> Any:
        if isinstance(condition := self.facts.resolve(condition), Term):
            sides = self.tried(condition, first, scope), self.tried(make("not", condition), second, scope)
            # An unknown size must stay a plain -1, for the code to tell it.
            if all(map(sort_of, sides)) and not any(map(is_open, sides)):
                return either(condition, *sides)
        return super().choice(condition, first, second, scope)

    def logical(self, sign: str, left: Any, right: Tree, scope: Scope) -> Any:
        if isinstance(left := self.facts.resolve(left), Term):
            value = self.tried(left if sign == "&&" else make("not", left), right, scope)
            if sort_of(value):
                return make("and" if sign == "&&" else "or", left, self.truth(value))
        return super().logical(sign, left, right, scope)

    def truth(self, value: Any) -> Any:
        if isinstance(value, Term):
            return value if value.sort == "bool" else make("!=", value, 0)
        return OPAQUE if isinstance(value, _Ratio) else super().truth(value)

    def number(self, value: Any) -> Any:
        if sort_of(value) == "bool":
            return make("if", value, 1, 0)
        return value if sort_of(value) == "int" else OPAQUE

    def binary(self, sign: str, left: Any, right: Any) -> Any:
        if sign == "/" and any(isinstance(side, (_Ratio, float)) for side in (left, right)):
            wholes = _whole(left), _whole(right)
            if any(isinstance(side, Term) for side in wholes):
                return _Ratio(*wholes)
        if sign in ("==", "!=") and isinstance(left, Status) and right == OK:
            return self.binary(sign, left.ok, True)
        if sign in ("==", "!=") and isinstance(left, _Search) and right == left.end:
            return self.binary(sign, left.found, False)
        if not (isinstance(left, Term) or isinstance(right, Term)) or None in (left, right):
            return super().binary(sign, left, right)
        if sign in ("==", "!=") and sort_of(left) == sort_of(right):
            return make(sign, left, right)
        left, right = self.number(left), self.number(right)
        if sign in (*OPPOSITES, "+", "-", "*", "min", "max"):
            return make(sign, left, right)
        if sign not in ("/", "%") or OPAQUE in (left, right) or self.facts.least(right) < 0:
            return OPAQUE
        rule_sign = "//" if sign == "/" else sign
        if self.facts.least(left) >= 0:
            return make(rule_sign, left, right)
        # C++ rounds toward zero and a rule rounds down, which differs below zero.
        below = make("-", 0, make(rule_sign, make("-", 0, left), right))
        return make("if", make(">=", left, 0), make(rule_sign, left, right), below)

    def converted(self, kind: str, value: Any) -> Any:
        if isinstance(value, _Ratio) and kind in standard.WHOLE_TYPES:
            return value.numerator if value.denominator == 1 else self.binary("/", value.numerator, value.denominator)
        if isinstance(value, Term) and kind in standard.FLOAT_TYPES:
            return _Ratio(self.number(value))
        if isinstance(value, Term) and kind in standard.NUMBER_TYPES and kind != "bool":
            return self.number(value) if kind in standard.WHOLE_TYPES else OPAQUE
        return super().converted(kind, value)

    def construct(self, kind: str, values: list[Any]) -> Any:
        if any(isinstance(value, (Context, Slot)) for value in values):  # the object may write through it later
            raise Unsure
        return super().construct(kind, values)

    def outer_call(self, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        if name.text.isupper():  # a macro, which may return or set what it does not name
            raise Unsure
        rounding = name.text.removeprefix("std::").removesuffix("f")
        if rounding not in ("ceil", "floor") or len(arguments) != 1:
            return self.unknown_call(arguments, scope)
        ratio = self.value(arguments[0], scope)
        if not isinstance(ratio, _Ratio):
            return OPAQUE
        return _Ratio(make(rounding, make("/", ratio.numerator, ratio.denominator)))

    def store(self, slot: Slot, value: Any) -> None:
        super().store(slot, value)
        if slot.cell.name and sort_of(slot.cell.value) and not slot.path:
            self.names.setdefault(slot.cell.value, slot.cell.name)

    def unknown_call(self, arguments: Sequence[Tree], scope: Scope) -> Any:
        for argument in arguments:
            value = self.value(argument, scope)
            if isinstance(value, (Closure, Cursor)):  # either may change variables that it does not name
                raise Unsure
            if isinstance(value, Context):
                self.set_outputs(OPAQUE)
            elif slot := value if isinstance(value, Slot) else self.slot(argument, scope):
                self.store(slot, OPAQUE)
        return OPAQUE

    def search(self, begin: Cursor, end: Cursor, item: Any) -> _Search:
        return _Search(make("in", item, self.part(begin.items, begin.position, end.position)), end)

    def set_outputs(self, shape: Any) -> None:
        for cell in self.outputs:
            self.memory.write(cell, shape)

    def is_list(self, value: Any) -> bool:
        return super().is_list(value) or sort_of(value) == "list"

    def length(self, items: Any) -> Any:
        if is_op(items, "slice") and (items.args[1] or 0) in range(100) and (items.args[2] or 0) in range(-100, 1):
            rest = make("+", self.length(items.args[0]), (items.args[2] or 0) - (items.args[1] or 0))
            if self.facts.least(rest) >= 0:
                return rest
        if is_op(items, "for") and is_op(source := items.args[2], "range") and items.args[3] is True:
            count = make("-", source.args[1], source.args[0])
            if source.args[2] == 1 and self.facts.least(count) >= 0:
                return self.facts.settled(count)
        if is_op(items, "join"):
            return make("+", *map(self.length, items.args))
        if is_op(items, "with_dim"):
            return self.length(items.args[0])
        if isinstance(items, str) or self.is_list(items):
            return self.facts.settled(terms.length(items)) if isinstance(items, Term) else len(items)
        return OPAQUE

    def repeated(self, count: Any, item: Any) -> Any:
        if not isinstance(count := self.facts.settled(count), Term):
            return super().repeated(count, item)
        counter = Term("variable", name="_")
        return make("for", UNSET if item is OPAQUE else item, counter, make("range", 0, count, 1), True)

    def joined(self, first: Any, second: Any) -> Any:
        if standard.is_vector(first) and standard.is_vector(second):
            return super().joined(first, second)
        return make("join", first, second) if self.is_list(first) and self.is_list(second) else OPAQUE

    def part(self, items: Any, begin: Any, end: Any) -> Any:
        if not self.is_list(items):
            return OPAQUE
        if standard.is_vector(items) and not sort_of(items):
            return super().part(items, begin, end)
        return make("slice", items, begin, None if end == self.length(items) else end)

    def _axis(self, items: Any, position: Any) -> Any:
        """A rule counts a negative axis from the end by itself."""
        if not isinstance(position := self.number(position), Term) or not isinstance(items, Term):
            return position
        rank = terms.length(items)
        if is_op(position, "%") and position.args[1] == rank:
            inside = make("and", make("<", position.args[0], rank), make(">=", position.args[0], make("-", 0, rank)))
            return position.args[0] if self.facts.resolve(inside) is True else position
        from_end = make("-", position, rank)
        is_simpler = terms.size_of(from_end) < terms.size_of(position)
        return from_end if is_simpler and self.facts.resolve(make("<", from_end, 0)) is True else position

    def item(self, items: Any, position: Any) -> Any:
        if standard.has_item(items, position):
            return items[position]
        return make("index", items, self._axis(items, position)) if self.is_list(items) else OPAQUE

    def with_item(self, items: Any, position: Any, item: Any) -> Any:
        if standard.has_item(items, position):
            return super().with_item(items, position, item)
        if self.facts.resolve(make("==", self.item(items, position), item)) is True:
            return items
        return (
            make("with_dim", items, self._axis(items, position), self.number(item)) if self.is_list(items) else OPAQUE
        )
