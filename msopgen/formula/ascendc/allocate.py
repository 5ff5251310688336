"""Gives each tensor of a tile its slot in the Unified Buffer, with as few slots as are live at once."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import count
from typing import NamedTuple

from msopgen.formula.ascendc.statements import Statement, Tensor
from msopgen.formula.ascendc.terms import Job


class Needs(NamedTuple):
    """Slots of whole tiles, and of statistics. As in `formula_cuts.h`."""

    work: int
    scratch: int
    scratch_on_310: int
    row_work: int
    row_scratch: int


def allocate(statements: list[Statement]) -> list[Tensor]:
    """Sets the slots, and gives the tensors that have one of their own, in the order of their first use."""
    _merge(statements)
    last: dict[Tensor, Statement] = {}
    partners: dict[Tensor, list[Tensor]] = defaultdict(list)
    for statement in statements:
        last |= dict.fromkeys(_tensors(statement), statement)
        for tensor in statement.read:
            partners[tensor] += (
                other for other in statement.read if other is not tensor and other.per_row == tensor.per_row
            )
    live: set[Tensor] = set()
    top = {False: 0, True: 0}
    for statement in statements:
        result = statement.result and statement.result.home
        if result and result.slot < 0:
            beside = {tensor for tensor in live if tensor.per_row == result.per_row}
            ending = {
                each for each in beside if statement.in_place and last[each] is statement and each.type is result.type
            }
            result.slot = _slot(result, beside, ending, top[result.per_row], partners[result])
            top[result.per_row] = max(top[result.per_row], result.slots.stop)
            live.add(result)
        live = {tensor for tensor in live if last[tensor] is not statement}
    return list(last)


def needs_of(job: Job, statements: list[Statement]) -> Needs:
    own = [statement for statement in statements if job in statement.jobs]

    def work(per_row: bool) -> int:
        return max((t.slots.stop for each in own for t in _tensors(each) if t.per_row == per_row), default=0)

    def scratch(per_row: bool, on_310: bool) -> int:
        bodies = [each.body for each in own if each.body and each.result and each.result.per_row == per_row]
        return max((body.scratch_on_310 if on_310 else body.scratch for body in bodies), default=0)

    return Needs(work(False), scratch(False, False), scratch(False, True), work(True), scratch(True, True))


def _tensors(statement: Statement) -> list[Tensor]:
    return [*statement.read, *([statement.result.home] if statement.result else [])]


def _merge(statements: list[Statement]) -> None:
    """A value without a name is computed where the one statement that reads it puts its result."""
    readers = Counter(tensor for statement in statements for tensor in set(statement.read))
    for statement in statements:
        if statement.in_place and (result := statement.result):
            alike = (t for t in statement.read if (t.type, t.per_row) == (result.type, result.per_row))
            if spare := next((t for t in alike if not t.name and not t.stored_by and readers[t] == 1), None):
                spare.same_as = result


def _slot(tensor: Tensor, live: set[Tensor], ending: set[Tensor], top: int, partners: list[Tensor]) -> int:
    """Neighbouring slots start in different banks, so the two sources of a call should differ in parity."""
    size, taken = len(tensor.slots), {slot for other in live for slot in other.slots}
    free = (slot for slot in count() if taken.isdisjoint(range(slot, slot + size)))
    choices = [other.slot for other in ending] + [next(free), next(free)]
    clashes = Counter(other.slot % 2 for other in partners if other.slot >= 0)
    return min(choices, key=lambda slot: (max(slot + size, top), clashes[slot % 2], slot))
