"""String tensors, between NumPy and CANN's memory.

There, a tensor is a head for each element, and then the characters of each with a zero after them. A head is two
64-bit integers: where the string starts, from the beginning of the tensor, and its length.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from msopgen.host.calls.request import Array

_HEAD = 16


def holds_text(array: Array) -> bool:
    return array.dtype.kind != "O" or all(isinstance(item, str | bytes) for item in array.flat)


def holds_bytes(array: Array) -> bool:
    return array.dtype.kind == "S" or (array.dtype.kind == "O" and any(isinstance(item, bytes) for item in array.flat))


def encoded(array: Array) -> Array:
    """As `bytes` objects. Text becomes UTF-8."""
    items = array.reshape(-1).tolist()
    return _objects([x if isinstance(x, bytes) else x.encode("utf-8", "surrogateescape") for x in items], array.shape)


def decoded(array: Array) -> Array:
    return _objects([item.decode("utf-8", "surrogateescape") for item in array.flat], array.shape)


def packed(array: Array) -> bytes:
    lengths = np.array([len(item) for item in array.flat], np.int64)
    starts = _HEAD * array.size + np.cumsum(lengths + 1) - (lengths + 1)
    return np.stack([starts, lengths], axis=1).tobytes() + b"".join(item + b"\0" for item in array.flat)


def unpacked(read: Callable[[int], bytes], shape: Sequence[int]) -> Array:
    """`read` gives that many bytes from the beginning of the tensor."""
    heads = np.frombuffer(read(_HEAD * prod(shape)), np.int64).reshape(-1, 2)
    data = read(int(heads.sum(axis=1).max(initial=0)))
    return _objects([data[start : start + length] for start, length in heads.tolist()], shape)


def _objects(items: Sequence[str | bytes], shape: Sequence[int]) -> Array:
    return np.array(items, object).reshape(shape)
