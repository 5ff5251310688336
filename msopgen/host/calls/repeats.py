"""A call that is like an earlier one need not be checked again, and checks are most of what a small call costs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from msopgen.host.calls.request import Array, Request

Repeat = Callable[[list[Array]], list[Any]]  # from the inputs to the outputs; it serves one thread at a time
_LITERALS = frozenset((int, float, bool, str, type(None)))


@runtime_checkable
class Preparing(Protocol):
    """An `Executor` that can keep a call."""

    def prepare(self, request: Request) -> Repeat | None: ...


def call_key(values: Sequence[Any], keywords: Iterable[str]) -> tuple[object, ...] | None:
    """Equal for arguments that differ only in the elements of their arrays. None if that is not quickly told."""
    key: list[object] = [*keywords]
    for value in values:
        kind = type(value)
        if kind is np.ndarray and value.dtype.metadata is None:
            key.append((value.dtype, value.shape, value.flags.num))
        elif kind in _LITERALS or (kind in (list, tuple) and _LITERALS.issuperset(map(type, value))):
            key.append((repr(value),))  # unlike `==`, it tells 1 from 1.0 and 0.0 from -0.0
        else:
            return None
    return tuple(key)
