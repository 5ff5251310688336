"""Contests' tasks that move elements or need sizes, each as a formula and as PyTorch's own function.

A call gives each input as a shape, to be filled with random numbers, or as an array of integers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from tests.formula.support import define
from tests.support.kernels import attr, port

F = torch.nn.functional
FLOATS = "float32 float16 bfloat16"
NUMBERS = "float32 float16 int32 int8"
EVERY = "float16 float32 bfloat16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool"
DIM = [attr("dim", "int", -1)]
SHAPES = [(70,), (5, 1302), (6, 4, 10), (2, 4, 2, 66)]


class Task(NamedTuple):
    definition: dict
    reference: Callable
    calls: list[tuple[list, dict]]


def ids(size, shape):
    return np.asarray(np.random.default_rng(size).integers(0, size, shape))


def along_axes(inputs=lambda shape, dim: [shape], **attrs):
    return [(inputs(shape, dim), {"dim": dim, **attrs}) for shape in SHAPES for dim in {0, -1, len(shape) // 2}]


def with_dim(shape, dim, size):
    return tuple(size if axis == dim % len(shape) else own for axis, own in enumerate(shape))


def even_axes(inputs):
    def shapes(shape, dim):
        return inputs(with_dim(shape, dim, 2 * shape[dim]), shape)

    return along_axes(shapes)


def rms_norm(x, gamma, epsilon):
    axes = tuple(range(-gamma.ndim, 0))
    return F.rms_norm(x, gamma.shape, gamma, epsilon), torch.rsqrt(x.square().mean(axes, keepdim=True) + epsilon)


def gather(x, indices, axis, batch_dims):
    if batch_dims:
        return torch.stack([gather(*pair, axis - 1, batch_dims - 1) for pair in zip(x, indices, strict=True)])
    return torch.index_select(x, axis, indices.reshape(-1)).reshape(
        x.shape[:axis] + indices.shape + x.shape[axis + 1 :]
    )


def glu_grad_jvp(x_grad, y_grad, x, v_y, v_x, dim):
    return torch.ops.aten.glu_backward_jvp(torch.ops.aten.glu_backward(y_grad, x, dim), y_grad, x, v_y, v_x, dim)


# The axes before `axis` stay in their places, and the batches of the indices line up with them.
GATHER = """
before = shape(x)[:at]; after = shape(x)[at + 1:]; own = shape(indices)[batch_dims:]
places = reshape(indices, shape(indices)[:batch_dims] + [1] * (at - batch_dims) + [numel(own)] + [1] * len(after))
y = reshape(take_along_axis(x, places, at), before + own + after)
"""
GATHERS = [((9, 300), 0, (4, 5), 0), ((3, 50, 7), 1, (3, 11), 1), ((2, 3, 40), 2, (2, 6), 1), ((1000,), 0, (700,), 0)]
SCATTER_REDUCE = """
count = scatter_add(zeros_like(x), index, 1, dim)
total = scatter_add(where(count > 0 and not include_self, 0, x), index, src, dim)
average = total / maximum(count + include_self, 1)
hits = expand_dims(index, at) == expand_dims(index(x, at), at + 1)
terms = expand_dims(src, at)
high = amax(where(hits, terms, -inf), at + 1); low = amin(where(hits, terms, inf), at + 1)
product = prod(where(hits, terms, 1), at + 1)
is_own = include_self or count == 0
extreme = where(reduce == "amax", where(is_own, maximum(x, high), high), where(is_own, minimum(x, low), low))
others = where(reduce == "prod", where(is_own, x * product, product), extreme)
y = where(reduce == "sum", total, where(reduce == "mean", average, others))
"""
# Each element's place is the number of those before it, so the work grows with the square of the axis.
SORT = """
a = expand_dims(x, at); b = expand_dims(x, at + 1)
is_less = a < b or (b != b and a == a); is_more = a > b or (a != a and b == b)
is_before = (is_more if descending else is_less) or (not (is_less or is_more) and index(a, at + 1) < index(b, at))
hits = expand_dims(sum(is_before, at + 1), at) == expand_dims(index(x, at), at + 1)
order = argmax(hits, at + 1)
"""
SORTS = [([shape], {"dim": dim, "descending": dim == 0}) for shape in [(70,), (5, 130), (6, 4, 10)] for dim in (0, -1)]
SORTING = {"attrs": [*DIM, attr("descending", "bool", False)], "let": {"at": "dim % rank(x)"}}
# The basic tracks' sheets come with cases for the 310B, which refuses their two gathers. The others are for the 910B.
FOR_310B = [
    "RmsNorm",
    "GroupNorm",
    "ArgMin",
    "Reshape",
    "Expand",
    "LinSpace",
    "Sort",
    "Argsort",
]
TASKS = [
    Task(
        define("Greater", "y = x > other", "x other", "y:bool", f"{NUMBERS} bfloat16"),
        torch.gt,
        [([shape, shape[-1:]], {}) for shape in SHAPES],
    ),
    Task(
        define("BitwiseLeftShift", "y = x << other", "x other", dtypes="int8 int16 int32 int64"),
        torch.bitwise_left_shift,
        [([shape, ids(8, shape[-2:])], {}) for shape in SHAPES],
    ),
    Task(
        define(
            "RmsNorm",
            "rstd = rsqrt(mean(x ** 2, range(-rank(gamma), 0), true) + epsilon)\ny = x * rstd * gamma",
            "x gamma",
            "y rstd",
            FLOATS,
            [attr("epsilon", "float", 1e-6)],
        ),
        rms_norm,
        [([shape, shape[-count:]], {"epsilon": 1e-6}) for shape in SHAPES for count in (1, 2)],
    ),
    Task(
        define(
            "GroupNorm",
            "g = reshape(x, [size(x, 0), num_groups, -1])\n"
            "y = reshape((g - mean(g, -1, true)) * rsqrt(var(g, -1, true) + eps), shape(x))",
            dtypes=FLOATS,
            attrs=[attr("num_groups", "int"), attr("eps", "float", 1e-5)],
        ),
        lambda x, num_groups: F.group_norm(x, num_groups),
        [([shape], {"num_groups": 2}) for shape in SHAPES[1:]],
    ),
    Task(
        define(
            "SquareSum",
            "y = sum(x ** 2, axis, keep_dims)",
            dtypes=FLOATS,
            attrs=[attr("axis", "list_int"), attr("keep_dims", "bool", False)],
        ),
        lambda x, axis, keep_dims: torch.sum(x**2, axis, keep_dims),
        [
            ([shape], {"axis": sorted({0, len(shape) - 1})[at:], "keep_dims": bool(at)})
            for shape in SHAPES
            for at in (0, -1)
        ],
    ),
    Task(
        define(
            "ArgMin",
            "y = argmin(x, dim, keepdim)",
            "x",
            "y:int64",
            f"{FLOATS} int8 uint8 int16 int32 int64",
            [*DIM, attr("keepdim", "bool", False)],
        ),
        torch.argmin,
        along_axes() + along_axes(keepdim=True)[:3],
    ),
    Task(
        define(
            "Logcumsumexp", "m = amax(x, dim, true)\ny = log(cumsum(exp(x - m), dim)) + m", dtypes=FLOATS, attrs=DIM
        ),
        torch.logcumsumexp,
        along_axes(),
    ),
    Task(
        define("Reshape", "y = reshape(x, dims)", "x dims:int32", dtypes=EVERY),
        lambda x, dims: torch.reshape(x, dims.tolist()),
        [([shape, np.array([2, -1])], {}) for shape in SHAPES],
    ),
    Task(
        define("Transpose", "y = transpose(x, dims)", dtypes=NUMBERS, attrs=[attr("dims", "list_int")]),
        torch.permute,
        [([shape], {"dims": np.roll(range(len(shape)), by).tolist()}) for shape in SHAPES for by in (1, 2)],
    ),
    Task(
        define(
            "Expand",
            "y = broadcast_to(x, broadcast(shape(x), [abs(d) for d in size]))",
            dtypes=EVERY,
            attrs=[attr("size", "list_int")],
        ),
        lambda x, size: x.expand(size),
        [([with_dim(shape, 0, 1)], {"size": [3, 7, *[-1] * (len(shape) - 1)]}) for shape in SHAPES],
    ),
    Task(
        define("Concat", "y = concatenate(xs, dim)", dtypes=NUMBERS, attrs=DIM)
        | {"input_desc": [port("xs", NUMBERS, param_type="dynamic")]},
        torch.cat,
        along_axes(lambda shape, dim: [[with_dim(shape, dim, size) for size in (3, 1, 34)]]),
    ),
    Task(
        define(
            "Gather",
            GATHER,
            "x indices:int32",
            dtypes=EVERY,
            attrs=[attr("batch_dims", "int", 0)],
            let={"at": "batch_dims"},
        ),
        lambda x, indices, batch_dims: gather(x, indices, batch_dims, batch_dims),
        [([shape, ids(shape[batches], own)], {"batch_dims": batches}) for shape, _, own, batches in GATHERS],
    ),
    Task(
        define(
            "GatherV3",
            GATHER,
            "x indices:int32 axis:int32",
            dtypes=NUMBERS,
            attrs=[attr("batch_dims", "int", 0)],
            let={"at": "value(axis) % rank(x)"},
        ),
        lambda x, indices, axis, batch_dims: gather(x, indices, int(axis), batch_dims),
        [
            ([shape, ids(shape[at], own), np.array([at])], {"batch_dims": batches})
            for shape, at, own, batches in GATHERS
        ],
    ),
    Task(
        define(
            "IndexAdd",
            "places = reshape(index, with_dim([1] * rank(x), dim, -1))\n"
            "y = scatter_add(x, broadcast_to(places, shape(source)), source, dim)",
            "x index:int32 source",
            dtypes=f"{NUMBERS} bfloat16",
            attrs=DIM,
        ),
        lambda x, index, source, dim: torch.index_add(x, dim, index, source),
        along_axes(lambda shape, dim: [shape, ids(shape[dim], 9), with_dim(shape, dim, 9)]),
    ),
    Task(
        define(
            "ScatterReduce",
            SCATTER_REDUCE,
            "x index:int32 src",
            dtypes="float32 float16",
            attrs=[*DIM, attr("reduce", "string"), attr("include_self", "bool", True)],
            let={"at": "dim % rank(x)"},
        ),
        lambda x, index, src, dim, **keys: torch.scatter_reduce(x, dim, index, src, **keys),
        [
            ([(6, 10), ids(6, (6, 10)), (6, 10)], {"dim": dim, "reduce": how, "include_self": own})
            for how in ("sum", "mean", "prod", "amax", "amin")
            for dim, own in [(0, True), (-1, False)]
        ],
    ),
    Task(
        define("Eye", "y = index(y, -2) == index(y, -1)", "y", "y", "float32 float16 int32"),
        lambda y: torch.eye(*y.shape[-2:]).expand(y.shape),
        [([shape], {}) for shape in SHAPES[1:]],
    ),
    Task(
        define(
            "LinSpace",
            "n = value(num); at = arange(n); step = (stop - start) / maximum(n - 1, 1)\n"
            "y = where(2 * at < n, start + step * at, stop - step * (n - 1 - at))",
            "start stop num:int32",
            dtypes=FLOATS,
        ),
        lambda start, stop, num: torch.linspace(float(start), float(stop), int(num), dtype=torch.float64),
        [([(1,), (1,), np.array([count])], {}) for count in (1, 2, 77, 9000)],
    ),
    Task(
        define(
            "GluJvp",
            "_, b = split(x, 2, dim); da, db = split(v, 2, dim)\ny = da * sigmoid(b) + glu_out * db * (1 - sigmoid(b))",
            "glu_out x v",
            dtypes=FLOATS,
            attrs=DIM,
        ),
        lambda out, x, v, dim: torch.ops.aten.glu_jvp(out, x, v, dim),
        even_axes(lambda whole, half: [half, whole, whole]),
    ),
    Task(
        define(
            "GluGradJvp",
            "a, b = split(x, 2, dim); da, db = split(v_x, 2, dim); s = sigmoid(b); slope = s * (1 - s)\n"
            "second = slope * (v_y * a + y_grad * (da + a * db * (1 - 2 * s)))\n"
            "y = concatenate([v_y * s + y_grad * slope * db, second], dim)",
            "x_grad y_grad x v_y v_x",
            dtypes=FLOATS,
            attrs=DIM,
        ),
        glu_grad_jvp,
        even_axes(lambda whole, half: [whole, half, whole, half, whole]),
    ),
    Task(
        define("Argsort", SORT, "x", "order:int64", f"{FLOATS} bool int8 uint8 int16 int32 int64", **SORTING),
        lambda x, **keys: torch.argsort(x, stable=True, **keys),
        SORTS,
    ),
    Task(
        define(
            "Sort",
            f"{SORT}y = sum(where(hits, a, 0), at + 1)",
            "x",
            "y order:int32",
            f"{FLOATS} int8 uint8 int32 int64",
            **SORTING,
        ),
        lambda x, **keys: tuple(torch.sort(x, stable=True, **keys)),
        SORTS,
    ),
]
