"""The functions of shape rules. A size may be symbolic, and those here must then not compare it, which would fix it."""

import functools

import torch

from .bodies import *  # noqa: F403
from .bodies import ceil_div

int, float = torch.sym_int, torch.sym_float


def min(*items):
    return functools.reduce(torch.sym_min, items[0] if items[1:] == () else items)


def max(*items):
    return functools.reduce(torch.sym_max, items[0] if items[1:] == () else items)


def range_length(begin, end, step):
    return max(ceil_div(end - begin, step), 0)


def broadcast(*shapes):
    return list(torch.broadcast_shapes(*shapes))


def at_most(bound):
    if not isinstance(bound, torch.SymInt):
        return torch.library.get_ctx().new_dynamic_size(max=bound) if bound else 0
    size = torch.library.get_ctx().new_dynamic_size()
    torch._check(size <= bound)
    return size


def unknown():
    raise ValueError("the shape rule of an output gives `unknown()` for these arguments")
