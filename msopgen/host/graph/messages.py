"""What Python and the driver of prototypes tell each other. `cann/programs/graph_messages.h` is generated from this."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Description:
    dims: list[int]
    dtype: int
    ranges: list[list[int]]


@dataclass(frozen=True)
class Item:
    """A command, or a port or an attribute of a node. A value that is no list is a list of one.

    `word` is the command, the attribute's kind, or for a port `dynamic` or nothing.
    """

    word: str
    name: str
    ints: list[int]
    floats: list[float]
    texts: list[bytes]
    lists: list[list[int]]
    tensors: list[Description]


@dataclass(frozen=True)
class Script:
    commands: list[Item]


@dataclass(frozen=True)
class Printed:
    ok: bool
    type: str
    inputs: list[Item]
    outputs: list[Item]
    attrs: list[Item]
