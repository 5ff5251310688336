"""The functions of `infer_shape` rules. A shape is a list, and a size may be symbolic."""

import math

import torch

min = torch.sym_min
max = torch.sym_max
numel = math.prod
rank = len


def broadcast(*shapes):
    return list(torch.broadcast_shapes(*shapes))


def reduce(shape, axes, keep_dims):
    """No axes means all of them."""
    reduced = {axis % len(shape) for axis in axes} or range(len(shape))
    return [1 if axis in reduced else size for axis, size in enumerate(shape) if keep_dims or axis not in reduced]


def with_dim(shape, axis, size):
    changed = list(shape)
    changed[axis] = size
    return changed


def concat(*ports_and_axis):
    *ports, axis = ports_and_axis
    shapes = [shape for port in ports for shape in port]
    return with_dim(shapes[0], axis, sum(shape[axis] for shape in shapes))


def at_most(bound):
    if isinstance(bound, int):
        return torch.library.get_ctx().new_dynamic_size(max=bound) if bound else 0
    size = torch.library.get_ctx().new_dynamic_size()
    torch._check(size <= bound)
    return size
