"""In NumPy, the values whose elements change their places."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msopgen.formula.nodes import (
    BroadcastTo,
    Gather,
    NewAxis,
    Pick,
    Reshape,
    Scatter,
    Shaped,
    Span,
    Transpose,
    View,
    assert_never,
)

Array = NDArray[Any]


class OutOfRange(ValueError):
    def __init__(self, step: Gather | Scatter, size: int) -> None:
        super().__init__(f"an index is out of range for an axis of size {size}")
        self.step, self.size = step, size


def axis_of(shape: tuple[int, ...], axis: int) -> int:
    if not -len(shape) <= axis < len(shape):
        raise ValueError(f"shape {shape} has no axis {axis}")
    return axis % len(shape)


def part_at(array: Array, *index: Any) -> Array:
    """An array even if it has no axes."""
    return np.asarray(array[index], array.dtype)


def viewed(array: Array, view: View, known: Callable[[Shaped], Any]) -> Array:
    match view:
        case Span():
            bounds = (part and known(part) for part in (view.start, view.stop, view.step))
            return array[(*[slice(None)] * axis_of(array.shape, known(view.axis)), slice(*bounds))]
        case Pick():
            axis, at = axis_of(array.shape, known(view.axis)), known(view.at)
            if not -array.shape[axis] <= at < array.shape[axis]:
                raise ValueError(f"index {at} is out of range in shape {array.shape}")
            return part_at(array, *[slice(None)] * axis, int(at))
        case NewAxis():
            return np.expand_dims(array, known(view.axis))
        case Transpose():
            return array.transpose(known(view.permutation))
        case Reshape():
            return array.reshape(known(view.dims))
        case BroadcastTo():
            return np.broadcast_to(array, known(view.dims))
        case _:
            assert_never(view)


def positions(dims: list[int], axis: int) -> Array:
    axis = axis_of(tuple(dims), axis)
    return np.broadcast_to(np.arange(dims[axis]).reshape([-1] + [1] * (len(dims) - axis - 1)), dims)


def in_range(step: Gather | Scatter, ids: Array, size: int, clips: bool) -> Array:
    least = -size if isinstance(step, Gather) else 0
    if not clips and ids.size and (int(ids.min()) < least or int(ids.max()) >= size):
        raise OutOfRange(step, size)
    return np.asarray(np.clip(ids.astype(np.int64), least, size - 1)) if clips else ids.astype(np.int64, copy=False)


def scattered(base: Array, ids: Array, terms: Array, axis: int) -> Array:
    if base.ndim != ids.ndim or any(n > base.shape[at] for at, n in enumerate(ids.shape) if at != axis):
        raise ValueError(f"indices of shape {ids.shape} do not fit shape {base.shape}")
    terms = part_at(terms, *(slice(size) for size in ids.shape[max(ids.ndim - terms.ndim, 0) :]))
    places: list[Array] = list(np.indices(ids.shape, sparse=True))
    places[axis] = ids
    result = np.array(base)
    np.add.at(result, tuple(places), np.broadcast_to(terms, ids.shape))
    return result
