"""The functions of shape rules, on lists of known sizes. One that has no answer raises ValueError.

It needs only the standard library, since the generated PyTorch package holds a copy. There a size may be symbolic.
"""

from __future__ import annotations

import builtins
import math
import struct
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

Shape = Sequence[Any]

len = rank = builtins.len
abs, all, any, min, max = builtins.abs, builtins.all, builtins.any, builtins.min, builtins.max
int, float, ceil, floor = builtins.int, builtins.float, math.ceil, math.floor


def _position(shape: Shape, axis: Any) -> Any:
    if not -len(shape) <= axis < len(shape):
        raise ValueError("an axis is out of range")
    return axis % len(shape)


def with_dim(shape: Shape, axis: Any, size: Any) -> Shape:
    changed = list(shape)
    changed[_position(shape, axis)] = size
    return changed


def reduce(shape: Shape, axes: Shape, keep_dims: Any) -> Shape:
    """No axes means all of them."""
    reduced = {_position(shape, axis) for axis in axes} or indices(shape)
    return [1 if axis in reduced else size for axis, size in enumerate(shape) if keep_dims or axis not in reduced]


def broadcast(*shapes: Shape) -> Shape:
    result = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            if size != 1 and result[axis] not in (1, size):
                raise ValueError("the shapes cannot be broadcast together")
            result[axis] = result[axis] if size == 1 else size
    return result


def concat(*ports_and_axis: Any) -> Shape:
    *ports, axis = ports_and_axis
    shapes = [shape for port in ports for shape in port]
    if not shapes:
        raise ValueError("there is no tensor to concatenate")
    first, *others = (with_dim(shape, axis, 0) for shape in shapes)
    for other in others:
        if len(other) != len(first) or any(_differ(*pair) for pair in zip(first, other, strict=True)):
            raise ValueError("the sizes differ outside the axis")
    return with_dim(first, axis, sum([shape[axis] for shape in shapes]))


def reshape(shape: Shape, dims: Shape) -> Shape:
    open_axes = [axis for axis, size in enumerate(dims) if isinstance(size, builtins.int) and size < 0]
    if len(open_axes) > 1 or any(dims[axis] != -1 for axis in open_axes):
        raise ValueError("only one size can be negative, and it must be -1")
    total, rest = numel(shape), numel([size for axis, size in enumerate(dims) if axis not in open_axes])
    is_empty = isinstance(rest, builtins.int) and rest == 0
    if (is_empty or _differ(total % rest, 0)) if open_axes else _differ(total, rest):
        raise ValueError("the number of elements would change")
    return with_dim(dims, open_axes[0], total // rest) if open_axes else list(dims)


def sliced(shape: Shape, axis: Any, start: Any, stop: Any, step: Any) -> Shape:
    size, step = shape[_position(shape, axis)], 1 if step is None else step
    if step == 0:
        raise ValueError("the step is zero")
    size = max(size, 0) if isinstance(size, builtins.int) else size
    ends = (size - 1, -1) if step < 0 else (0, size)
    least, most = ends[::-1] if step < 0 else ends
    begin, end = (
        default if at is None else max(at + size, least) if at < 0 else min(at, most)
        for at, default in zip((start, stop), ends, strict=True)
    )
    return with_dim(shape, axis, range_length(begin, end, step))


def spliced(shape: Shape, axis: Any, dims: Shape) -> Shape:
    at = _position(shape, axis)
    return [*shape[:at], *dims, *shape[at + 1 :]]


def split(shape: Shape, parts: Any, axis: Any) -> Shape:
    size = shape[_position(shape, axis)]
    if parts <= 0 or _differ(size % parts, 0):
        raise ValueError("an axis does not split into equal parts")
    return with_dim(shape, axis, size // parts)


def expand_dims(shape: Shape, axis: Any) -> Shape:
    at = _position([*shape, 1], axis)
    return [*shape[:at], 1, *shape[at:]]


def transpose(shape: Shape, permutation: Shape) -> Shape:
    axes = [_position(shape, axis) for axis in permutation]
    if sorted(axes) != indices(shape):
        raise ValueError("a permutation must have each axis once")
    return [shape[axis] for axis in axes]


def matmul(a: Shape, b: Shape) -> Shape:
    if _differ(a[_position(a, -1)], b[_position(b, -2 if len(b) > 1 else -1)]):
        raise ValueError("the inner sizes of a matrix product differ")
    return [*broadcast(a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else [])]


def broadcast_axes(shape: Shape, whole: Shape) -> Shape:
    """Those of `whole` that the shape lacks, or in which only it has size 1."""
    sizes = [*[None] * (len(whole) - len(shape)), *shape]
    return [axis for axis in range(-len(whole), 0, 1) if sizes[axis] is None or (sizes[axis] == 1 and whole[axis] != 1)]


def _differ(a: Any, b: Any) -> bool:
    """Comparing symbolic sizes would fix them. The kernel's call compares them later."""
    return isinstance(a, builtins.int) and isinstance(b, builtins.int) and a != b


def sum(items: Shape) -> Any:
    """In plain order, unlike the built-in one of newer Pythons."""
    total = 0
    for item in items:
        total = checked(total + item)
    return total


def prod(items: Shape) -> Any:
    if any(isinstance(item, builtins.int) and item == 0 for item in items):
        return 0
    total = 1
    for item in items:
        total = checked(total * item)
    return total


numel = prod


def checked(value: Any) -> Any:
    if isinstance(value, builtins.int) and not -(2**63) <= value < 2**63:
        raise ValueError("a size overflows 64 bits")
    return value


def ceil_div(a: Any, b: Any) -> Any:
    return (a + b - 1) // b if isinstance(b, builtins.int) and b > 0 else -(-a // b)


def range_length(begin: Any, end: Any, step: Any) -> Any:
    return max(ceil_div(checked(end - begin), step), 0)


def range(begin: Any, end: Any, step: Any) -> Shape:
    return list(builtins.range(begin, end, step))


def indices(items: Shape) -> Shape:
    return range(0, len(items), 1)


def floats(items: Shape) -> Shape:
    return [item * 1.0 for item in items]


def decimal(value: Any) -> Any:
    """A float attribute has 32 bits. This is the shortest decimal that has the same ones, so 0.7 times 10 is 7."""
    if isinstance(value, (list, tuple)):
        return [decimal(item) for item in value]
    bits = struct.pack("f", value)
    (narrow,) = struct.unpack("f", bits)
    for digits in builtins.range(1, 10):
        with suppress(OverflowError):
            if struct.pack("f", short := builtins.float(f"{narrow:.{digits}g}")) == bits:
                return short
    return narrow


def only(values: Shape) -> Any:
    if len(values) != 1:
        raise ValueError("value() needs a tensor of one element")
    return values[0]


def given(present: bool, value: Any, fault: str) -> Any:
    if not present:
        raise ValueError(fault)
    return value
