"""What the binding knows of a definition. Checks and shapes are left to the library."""

from __future__ import annotations

from typing import NamedTuple


class Port(NamedTuple):
    name: str
    # Inputs only. Those of one group have the dtypes at one and the same position.
    dtypes: tuple[str, ...] = ()
    group: int | None = None
    dynamic: bool = False
    written: bool = False
    count: str | None = None  # the attribute that counts its tensors
    selector: str | None = None  # the attribute that states its dtype


class Attr(NamedTuple):
    name: str
    kind: str
    default: object = None


class Gradient(NamedTuple):
    op_type: str
    reads: tuple[tuple[str, int], ...]  # each an "input", an "output" or an output's "grad", with its port
    gives: tuple[int, ...]  # the input ports whose gradients it returns
