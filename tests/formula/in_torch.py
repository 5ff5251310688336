"""The text of a random formula as PyTorch runs it, for autograd. Every number is a float64."""

import numpy as np
import torch

F = torch.nn.functional
# PyTorch has no gradient for these, or its own for a scatter of other sizes than its indices.
WITHOUT = r"\{I\} [&|^<>]|~\{I|astype|// 3|scatter_add\(\{T\}, (index|\{I\})"


class Tensor(torch.Tensor):
    """Takes NumPy's indices, which may have a negative step."""

    def __getitem__(self, key):
        key = tuple(plain(item) for item in (key if isinstance(key, tuple) else (key,)))
        return moved(lambda x: x[key])(self)


def plain(value):
    return value.detach().numpy().astype(int) if isinstance(value, torch.Tensor) else value


def tensor(value):
    if not isinstance(value, torch.Tensor):
        value = torch.tensor(np.array(value))
    return (value if value.dtype is torch.bool else value.double()).as_subclass(Tensor)


def moved(function):
    """NumPy says where each element goes."""

    def move(x, *args, **keys):
        places = function(np.arange(x.numel()).reshape(x.shape), *map(plain, args), **keys)
        return torch.take(x, torch.tensor(np.array(places)))

    return move


def reduction(function):
    def reduce(x, axis=None, keepdims=False, dim=None, keepdim=False, ddof=0):
        axis = axis if dim is None else dim
        axes = range(x.ndim) if axis is None else axis if hasattr(axis, "__iter__") else [axis]
        keys = {"correction": ddof} if function in (torch.var, torch.std) else {}
        return function(x.double(), tuple(axes), keepdim=keepdims or keepdim, **keys) if len(axes) else x.double()

    return reduce


def prod(x, axes, keepdim):
    for axis in sorted((axis % x.ndim for axis in axes), reverse=True):
        x = torch.prod(x, axis, keepdim)
    return x


def split(x, sections, axis):
    return torch.tensor_split(x, sections, axis)


_SAME = """abs sign floor ceil trunc maximum minimum fmax where isfinite exp expm1 exp2 log log1p log2 sqrt rsqrt
sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh erf sigmoid hypot arctan2
copysign zeros_like relu"""
_ALONG = "cumsum cumprod softmax log_softmax"
_MOVES = "flip expand_dims swapaxes transpose reshape broadcast_to take take_along_axis"
_REDUCTIONS = "sum mean amax amin var std logsumexp"
NAMES = {
    **{name: lambda *args, name=name: getattr(torch, name)(*map(tensor, args)) for name in _SAME.split()},
    **{name: lambda x, axis, name=name: getattr(torch, name)(x.double(), axis) for name in _ALONG.split()},
    **{name: moved(getattr(np, name)) for name in _MOVES.split()},
    **{name: reduction(getattr(torch, name)) for name in _REDUCTIONS.split()},
    **{name: getattr(F, name) for name in ("gelu", "silu", "softplus", "elu", "leaky_relu")},
    **{
        name: reduction(lambda x, axes, keepdim, name=name: getattr(torch, name)(x, axes, keepdim))
        for name in ("any", "all")
    },
    **{name: lambda x, *args, name=name: tensor(getattr(torch, name)(x, *args)) for name in ("argmax", "argmin")},
    **{"true": True, "false": False, "pow": pow, "rint": torch.round, "prod": reduction(prod), "split": split},
    **{"clamp": torch.clamp, "concatenate": torch.concatenate, "stack": torch.stack, "tril": torch.tril},
    **{"size": lambda x, axis: x.shape[axis], "rank": lambda x: x.ndim, "shape": lambda x: list(x.shape)},
    "detach": lambda x: tensor(x).detach(),
    "clip": lambda x, low, high: torch.clamp(*torch.broadcast_tensors(x, tensor(low), tensor(high))),
    "index": lambda x, axis: tensor(np.indices(x.shape)[axis]),
    "arange": lambda *args: tensor(np.arange(*args)),
    "scatter_add": lambda base, ids, src, axis: torch.scatter_add(base, axis, ids.long(), src),
}
NAMES["np"] = NAMES["torch"] = type("Module", (), NAMES)


def gradients(compute, inputs, attrs, arriving, wanted):
    """Of the inputs in `wanted`, given those of the outputs in `arriving`."""
    leaves = {name: tensor(array).requires_grad_(name in wanted) for name, array in inputs.items()}
    scope = {**NAMES, **attrs, **leaves}
    exec(compute, scope)
    loss = sum((scope[name] * tensor(gradient)).sum() for name, gradient in arriving.items())
    loss = loss + sum(leaves[name].sum() * 0 for name in wanted)
    return [found.numpy() for found in torch.autograd.grad(loss, [leaves[name] for name in wanted])]
