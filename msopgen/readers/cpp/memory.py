"""The values and variables of interpreted C++. A vector is a tuple, so only a `Cell` ever changes."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import dataclass
from typing import Any, NamedTuple

from msopgen.readers.cpp.index import Code, Definition


class Unsure(Exception):
    """The code does something that is not followed."""


class _Opaque:
    """A value that cannot be worked out. It spoils only what depends on it."""

    def __repr__(self) -> str:
        return "OPAQUE"


OPAQUE: Any = _Opaque()


class Braces(tuple[Any, ...]):
    """A list in braces, which has no type until it is stored."""


@dataclass(eq=False)
class Cell:
    value: Any
    type: str
    name: str
    serial: int  # cells are numbered as they are made


class Slot(NamedTuple):
    """A variable or an item of one; as a value, a pointer to that."""

    cell: Cell
    path: tuple[Any, ...] = ()


class Cursor(NamedTuple):
    """An iterator."""

    items: Any
    position: Any


Scope = ChainMap[str, Slot]


class Closure(NamedTuple):
    code: Code
    scope: Scope


class Overloads(NamedTuple):
    definitions: tuple[Definition, ...]
    template_arguments: tuple[Any, ...] = ()


class Memory:
    """Every write is journalled, so that a piece of code can be tried and undone."""

    def __init__(self) -> None:
        self._journal: list[tuple[Cell, Any]] = []
        self._made = 0

    def new(self, value: Any, type: str = "auto", name: str = "") -> Cell:
        self._made += 1
        return Cell(value, type, name, self._made)

    def write(self, cell: Cell, value: Any) -> None:
        self._journal.append((cell, cell.value))
        cell.value = value

    def mark(self) -> tuple[int, int]:
        return len(self._journal), self._made

    def changes(self, mark: tuple[int, int]) -> dict[Cell, Any]:
        """The cells that existed at the mark and hold something else now."""
        before = dict(reversed(self._journal[mark[0] :]))
        return {cell: cell.value for cell, old in before.items() if cell.serial <= mark[1] and cell.value != old}

    def undo(self, mark: tuple[int, int]) -> None:
        while len(self._journal) > mark[0]:
            cell, old = self._journal.pop()
            cell.value = old
