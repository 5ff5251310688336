"""What a reference or a formula tells about the values that matter to it."""

from __future__ import annotations

import re
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from msopgen.model.operator import Operator

_NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_SORTING = {"sort", "argsort", "sorted", "partition", "argpartition", "topk", "lexsort", "kthvalue"}
_MOST_CONSTANTS = 24


class Traits(NamedTuple):
    constants: tuple[float, ...]
    names: frozenset[str]

    @property
    def sorts(self) -> bool:
        """Libraries do not agree on the place of NaN in an order."""
        return not self.names.isdisjoint(_SORTING)

    @property
    def is_exact_near_zero(self) -> bool:
        """These two functions exist for nothing else."""
        return not self.names.isdisjoint(("log1p", "expm1"))


def traits_of(op: Operator, reference: object) -> Traits:
    """A reference is followed into the functions and numbers of its own file."""
    numbers: list[Any] = list(map(float, _NUMBER.findall(op.compute)))
    names = set(re.findall(r"[A-Za-z_]\w*", op.compute))
    module = getattr(reference, "__globals__", {})
    waiting, seen = [reference], set()
    while waiting:
        if id(item := waiting.pop()) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, FunctionType) and item.__globals__ is module:
            waiting += [item.__code__, *(item.__defaults__ or ())]
            with suppress(ValueError):  # a cell that is still empty
                waiting += [cell.cell_contents for cell in item.__closure__ or ()]
        elif isinstance(item, CodeType):
            names.update(item.co_names)
            waiting += [*item.co_consts, *map(module.get, item.co_names)]
        elif isinstance(item, tuple):
            waiting += item[:_MOST_CONSTANTS]
        elif isinstance(item, int | float) and abs(item) < 1e300:
            numbers.append(item)
    return Traits(tuple(dict.fromkeys(map(float, numbers)))[:_MOST_CONSTANTS], frozenset(names))


class Listener(str):
    """A string that equals none, and notes those that it is compared with."""

    heard: list[str]

    def __init__(self, _: str) -> None:
        self.heard = []

    def __eq__(self, other: object) -> bool:
        self.heard += [other] if isinstance(other, str) else []
        return False

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__
