"""TensorFlow's own operators. docs/scan.md says where their names and ports come from."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_PORT = re.compile(r"(\w+):(&?)(?:(\w+)\*)?(\w+)(?:=(\w+))?")


class Port(NamedTuple):
    name: str
    ref: bool
    counter: str | None
    type: str  # a dtype, or the name of an attribute
    default: str | None  # of that attribute


@cache
def _table() -> dict[str, str]:
    rows = Path(__file__).with_suffix(".tsv").read_text("ascii").splitlines()[1:]
    return {name: sides for name, _, sides in (row.partition("\t") for row in rows)}


def is_standard(name: str) -> bool:
    """Names that start with `_` are reserved for TensorFlow's runtime."""
    return name in _table() or name.startswith("_")


@cache
def ports(name: str) -> tuple[list[Port], list[Port]] | None:
    """The inputs and outputs, or None for an operator that is not in the table."""
    if name not in _table():
        return None
    inputs, outputs = (
        [Port(port[1], bool(port[2]), port[3], port[4], port[5]) for port in _PORT.finditer(side)]
        for side in _table()[name].split("\t")
    )
    return inputs, outputs
