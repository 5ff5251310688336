"""A loop whose count is not known: its body is run once, and what it does becomes a comprehension."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.interpreter import Return
from msopgen.readers.cpp.memory import OPAQUE, Cell, Scope, Slot, Unsure
from msopgen.readers.cpp.standard import is_vector
from msopgen.readers.shapes import paths
from msopgen.readers.shapes.symbolic import FAILED, Symbolic
from msopgen.readers.shapes.terms import Term, is_op, length, make, replaced, sort_of, walk

_COUNTERS, _ITEMS = "ijk", "dvw"  # one for each level of nesting


class _Turn(NamedTuple):
    changes: dict[Cell, Any]
    breaks: bool


class _Loop(NamedTuple):
    variable: Term
    source: Any  # a range or a list


class Loops(Symbolic):
    nesting = 0

    def counted(self, value: Any) -> Any:
        """With the numbers that only count tensors filled in."""
        return value

    def continues(self, condition: Any) -> bool:
        if not isinstance(known := self.facts.resolve(self.counted(self.truth(condition))), bool):
            raise Unsure
        return known

    def loop(self, tree: Tree, scope: Scope) -> None:
        _, condition, step, body = tree.parts
        if tree.text == "do" or condition.kind != "binary" or not (counter := self.slot(condition.parts[0], scope)):
            return super().loop(tree, scope)
        first, limit = self.load(counter), self.value(condition.parts[1], scope)
        if all(isinstance(self.facts.settled(self.counted(value)), int) for value in (first, limit)):
            return super().loop(tree, scope)
        variable = self._variable(_COUNTERS)
        self.store(counter, variable)
        self.run(step, scope)
        stride = make("-", self.load(counter), variable)
        past = {("<", 1): 0, ("<=", 1): 1, (">", -1): 0, (">=", -1): -1}.get((condition.text, stride))
        if past is None:
            raise Unsure
        self.store(counter, variable)

        def turn() -> bool:
            self.assume(make(">=" if stride > 0 else "<=", variable, first))
            self.assume(make(condition.text, variable, limit))
            goes_on = self.iteration(body, scope)
            if self.load(counter) != variable or self.value(condition.parts[1], scope) != limit:
                raise Unsure
            return goes_on

        self._fold(_Loop(variable, make("range", first, make("+", limit, past), stride)), turn)
        return self.store(counter, OPAQUE)

    def each(self, variable: Tree, items: Any, body: Tree, scope: Scope) -> None:
        if is_vector(items):
            return super().each(variable, items, body, scope)
        item = self._variable(_ITEMS)

        def turn() -> bool:
            cell = self.memory.new(start := item if sort_of(items) == "list" else OPAQUE)
            goes_on = self.iteration(body, scope.new_child({variable.text: Slot(cell)}))
            if cell.value != start and variable.parts[0].kind == "reference":
                raise Unsure
            return goes_on

        return self._fold(_Loop(item, items), turn)

    def _variable(self, letters: str) -> Term:
        if self.nesting == len(letters):
            raise Unsure
        return Term("variable", name=letters[self.nesting])

    def _fold(self, loop: _Loop, turn: Callable[[], bool]) -> None:
        """A variable that a turn changes starts the next as an unknown `carried` value."""
        carried: dict[Cell, Any] = {}
        outer = self.memory.mark()

        def outcome() -> _Turn | None:
            for cell, value in carried.items():
                self.memory.write(cell, value)
            start = self.memory.mark()[0], outer[1]
            try:
                goes_on = turn()
            except Return as returned:
                if returned.value != FAILED:
                    raise Unsure from None
                return None
            changes = self.memory.changes(start)
            return _Turn({cell: new for cell, new in changes.items() if cell is not self.knowledge}, not goes_on)

        self.nesting += 1
        try:
            while True:
                turns = paths.outcomes(found := self.explore(outcome))
                if not (new := [cell for each in turns for cell in each.changes if cell not in carried]):
                    break
                for cell in new:
                    sort = sort_of(cell.value)
                    carried[cell] = Term("carried", sort=sort, name=str(cell.serial)) if sort else OPAQUE
        finally:
            self.nesting -= 1
        breaks = any(each.breaks for each in turns)
        for cell, before in carried.items():
            result = OPAQUE if breaks or before is OPAQUE else self._result(loop, found, cell, before)
            self.store(Slot(cell), OPAQUE if self._depends(result, carried) else result)
        for condition in () if breaks else paths.requirements(found):
            holds = make("all", self._comprehension(loop, condition))
            if not self._depends(holds, carried) and holds is not OPAQUE and not self.decide(holds):
                raise Return(FAILED)

    def _depends(self, value: Any, carried: dict[Cell, Any]) -> bool:
        return any(is_op(part, "carried") and part in carried.values() for part in walk(value))

    def _result(self, loop: _Loop, found: Any, cell: Cell, before: Term) -> Any:
        def of_turns(part: Callable[[Any], Any]) -> Any:
            return paths.joined(found, lambda turn: part(turn.changes.get(cell, before)))

        if before.sort == "int":
            added = of_turns(lambda after: make("-", after, before))
            if before not in walk(added):
                return make("+", cell.value, make("sum", self._comprehension(loop, added)))
            factor = of_turns(lambda after: replaced(after, {before: 1}.get) if _is_multiple(after, before) else OPAQUE)
            return make("*", cell.value, make("prod", self._comprehension(loop, factor)))
        if before.sort != "list":
            return OPAQUE
        appended = [_appended(turn.changes.get(cell, before), before) for turn in paths.outcomes(found)]
        if all(is_vector(items) and len(items) <= 1 for items in appended):
            kept = of_turns(lambda after: after != before)
            adding = paths.only(found, lambda turn: cell in turn.changes)
            item = paths.joined(adding, lambda turn: turn.changes[cell].args[1][0])
            return self.joined(cell.value, self._comprehension(loop, item, kept))
        own = make("index", before, loop.variable)
        item = of_turns(lambda after: _assigned(after, before, loop.variable))
        return self._overwritten(loop, cell.value, replaced(item, {own: make("index", cell.value, loop.variable)}.get))

    def _overwritten(self, loop: _Loop, items: Any, item: Any) -> Any:
        if not is_op(loop.source, "range") or loop.source.args[2] != 1:
            return OPAQUE
        (begin, end, _), size = loop.source.args, self.length(items)
        if self.facts.least(begin) < 0 or self.facts.resolve(make("<=", begin, end)) is not True:
            return OPAQUE
        rest = () if self.facts.resolve(make("==", end, size)) is True else self.part(items, end, size)
        return reduce(self.joined, (self.part(items, 0, begin), self._comprehension(loop, item), rest))

    def _comprehension(self, loop: _Loop, item: Any, condition: Any = True) -> Any:
        """Where the counter only picks from one list, it goes through that list instead."""
        variable, source = loop
        picks = {part for part in walk((item, condition)) if is_op(part, "index") and part.args[1] == variable}
        if is_op(source, "range") and source.args[2] == 1 and len(picks) == 1:
            pick, (begin, end, _) = picks.pop(), source.args
            items, element = pick.args[0], self._variable(_ITEMS)
            direct = replaced((item, condition), {pick: element}.get)
            from_end = make("-", end, length(items))
            if self.facts.resolve(make("==", from_end, 0)) is True:
                end, from_end = length(items), 0
            # A negative bound of a slice would count from the end.
            fits = self.facts.least(end) >= 0 or (isinstance(from_end, int) and from_end <= 0)
            if variable not in walk((*direct, items)) and fits and self.facts.least(begin) >= 0:
                (item, condition), variable, source = direct, element, make("slice", items, begin, end)
        return source if item == variable and condition is True else make("for", item, variable, source, condition)


def _is_multiple(after: Any, before: Term) -> bool:
    return bool(after == before or (is_op(after, "*") and before in after.args and after.args != (before, before)))


def _appended(after: Any, before: Term) -> Any:
    if after == before:
        return ()
    return after.args[1] if is_op(after, "join") and after.args[0] == before else OPAQUE


def _assigned(after: Any, before: Term, position: Term) -> Any:
    if after == before:
        return make("index", before, position)
    return after.args[2] if is_op(after, "with_dim") and after.args[:2] == (before, position) else OPAQUE
