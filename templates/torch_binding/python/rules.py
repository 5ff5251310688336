"""The functions of shape rules. A size may be symbolic, and those here must then not compare it, which would fix it."""

import builtins
import functools

import torch

from . import bodies
from .bodies import *  # noqa: F403
from .bodies import ceil_div
from .shapes import ALLOCATING, OPEN


def _is_open(items):
    return builtins.any(item is OPEN for item in items)


def int(value):
    return OPEN if value is OPEN else torch.sym_int(value)


def float(value):
    return OPEN if value is OPEN else torch.sym_float(value)


def _extreme(choose, *items):
    items = items[0] if items[1:] == () else items
    return OPEN if _is_open(items) else functools.reduce(choose, items)


min, max = functools.partial(_extreme, torch.sym_min), functools.partial(_extreme, torch.sym_max)


def range_length(begin, end, step):
    return max(ceil_div(end - begin, step), 0)


def broadcast(*shapes):
    sizes = [size for shape in shapes for size in shape]
    if _is_open(sizes):
        return [OPEN] * max(list(map(len, shapes)))
    is_symbolic = builtins.any(isinstance(size, torch.SymInt) for size in sizes)
    return list(torch.broadcast_shapes(*shapes)) if is_symbolic else bodies.broadcast(*shapes)


def reduce(shape, axes, keep_dims):
    if _is_open(axes) and (keep_dims or len(axes) == 1):
        return [OPEN] * (len(shape) - (not keep_dims))
    return bodies.reduce(shape, axes, keep_dims)


def with_dim(shape, axis, size):
    return [OPEN] * len(shape) if axis is OPEN else bodies.with_dim(shape, axis, size)


def transpose(shape, permutation):
    return [OPEN] * len(shape) if _is_open(permutation) else bodies.transpose(shape, permutation)


def at_most(bound):
    if ALLOCATING.get() or bound is OPEN:
        return bound
    if not isinstance(bound, torch.SymInt):
        return torch.library.get_ctx().new_dynamic_size(max=bound) if bound else 0
    size = torch.library.get_ctx().new_dynamic_size()
    torch._check(size <= bound)
    return size


def unknown():
    raise ValueError("the shape rule of an output gives `unknown()` for these arguments")
