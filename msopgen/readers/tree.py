"""Values that know their place. Every format is read into this tree, in the shape of IR JSON, and checked once."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from msopgen.diagnostics import Code, Place, Report

Locator = Callable[[int], Place]


class Node:
    """A place is worked out only when asked for. `key_offset` is where the key that holds this value stands."""

    __slots__ = ("key_offset", "locate", "offset", "value")

    def __init__(self, value: Content, locate: Locator, offset: int = 0) -> None:
        self.value, self.locate = value, locate
        self.offset = self.key_offset = offset

    @property
    def place(self) -> Place:
        return self.locate(self.offset)

    @property
    def key_place(self) -> Place:
        return self.locate(self.key_offset)

    def holding(self, value: object) -> Node:
        """Another value at the same place. Plain lists and dicts are wrapped throughout; None drops a key."""
        if isinstance(value, Node):
            return value
        if isinstance(value, dict):
            value = {key: self.holding(item) for key, item in value.items() if item is not None}
        elif isinstance(value, (list, tuple)):
            value = [self.holding(item) for item in value]
        assert value is None or isinstance(value, (dict, list, str, int, float))
        return Node(value, self.locate, self.offset)

    def describe(self) -> str:
        if isinstance(self.value, (dict, list)):
            return "a list" if isinstance(self.value, list) else "a mapping"
        return "nothing" if self.value in (None, "") else quoted(str(self.value))


Content = dict[str, Node] | list[Node] | str | bool | int | float | None


def node_at(place: Place, value: object = None) -> Node:
    return Node(None, lambda _: place).holding(value)


def printable(text: str, length: int) -> str:
    """Users' text for showing: one short line that cannot steer a terminal."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:length])
    return f"{shown}…" if len(text) > length else shown


def quoted(text: str) -> str:
    return f"`{printable(text, 60)}`"


class Invalid(Exception):
    """One value cannot be used. Whoever catches it reports it and goes on to the next."""

    def __init__(self, code: Code, message: str, place: Place, help: str) -> None:
        super().__init__(message)
        self.code, self.message, self.place, self.help = code, message, place, help

    def add_to(self, report: Report, subject: str = "") -> None:
        report.error(self.code, f"{subject}: {self.message}" if subject else self.message, self.place, self.help)


class Draft(NamedTuple):
    """An operator that has been found. `build` gives its tree, or None after reporting why there is none."""

    name: str
    place: Place
    build: Callable[[Report], Node | None]
    alias: str | None = None  # its name in the source, where that is not a valid OpType
    has_shape_function: bool = False  # the source works shapes out in code, so the default rule does not apply
    chips: tuple[str, ...] = ()  # the series that the source registers it for
    node: str | None = None  # in a model: the type of its nodes, with their domain
