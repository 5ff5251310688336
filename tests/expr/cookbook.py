"""The operators of docs/shapes.md, each with seeded calls and with what NumPy or PyTorch makes of them."""

import re
from pathlib import Path

import numpy as np
import yaml

PAGE = (Path(__file__).parents[2] / "docs/shapes.md").read_text(encoding="utf-8")
_FIRST, _OTHERS = map(yaml.safe_load, re.findall(r"^```yaml\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL))
DEFINITIONS = [_FIRST, *_OTHERS]
NEED_TORCH = ("Resize", "Conv2D")


def _slice(x, begin, size):
    ends = [d if s == -1 else b + s for d, b, s in zip(x.shape, begin, size, strict=True)]
    if any(not 0 <= b <= end <= d for d, b, end in zip(x.shape, begin, ends, strict=True)):
        raise ValueError  # NumPy would clip them
    return x[tuple(map(slice, begin, ends))]


def _resize(x, size=None, scale=2.0):
    import torch

    how = {"scale_factor": scale} if size is None else {"size": size.tolist()}
    return torch.nn.functional.interpolate(torch.from_numpy(x), **how)


def _conv(x, filter, strides, padding, data_format):
    import torch

    image = torch.from_numpy(x if data_format == "NCHW" else x.transpose(0, 3, 1, 2))
    y = torch.conv2d(image, torch.from_numpy(filter).permute(3, 2, 0, 1), padding=padding.lower())
    y = y[..., :: strides[0], :: strides[1]]
    return y if data_format == "NCHW" else y.permute(0, 2, 3, 1)


REFERENCES = {
    "MatMul": lambda a, b, transpose_a, transpose_b: (a.T if transpose_a else a) @ (b.T if transpose_b else b),
    "Reshape": lambda x, shape: x.reshape(shape),
    "Transpose": lambda x, perm: x.transpose(perm),
    "Tile": lambda x, multiples: np.tile(x, multiples),
    "Pad": lambda x, paddings: np.pad(x, paddings),
    "Slice": _slice,
    "Squeeze": lambda x, axes: x.squeeze(tuple(axes) or None),
    "Resize": _resize,
    "TopK": lambda x, k: x.take(np.arange(k), -1),
    "OneHot": lambda indices, depth, axis: np.moveaxis(indices[..., None] == np.arange(depth), -1, axis),
    "Range": lambda start, limit, delta: np.arange(start, limit, delta),
    "Gather": lambda x, indices, axis: x.take(indices, axis.item()),
    "Sum": lambda x, axes, keep_dims: x.sum(tuple(axes), keepdims=keep_dims),
    "Conv2D": _conv,
}


def _call(name, rng):
    """Inputs and attributes, some of which the operator must refuse."""

    def data(rank, least=1, most=3, dtype=np.float32):
        return np.zeros(rng.integers(least, most + 1, rank), dtype)

    def ints(least, most, shape=()):
        return np.array(rng.integers(least, most + 1, shape))

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    x = data(rank := pick(1, 2, 3))
    return {
        "MatMul": lambda: ({"a": data(2), "b": data(2)}, {f"transpose_{s}": pick(True, False) for s in "ab"}),
        "Reshape": lambda: ({"x": x, "shape": rng.choice([-1, -1, 1, 2, 3], pick(1, 2, 3))}, {}),
        "Transpose": lambda: ({"x": x, "perm": pick(rng.permutation(rank), ints(0, rank, rank))}, {}),
        "Tile": lambda: ({"x": x, "multiples": ints(-1, 4, rank)}, {}),
        "Pad": lambda: ({"x": x, "paddings": ints(-1, 9, (rank, 2))}, {}),
        "Slice": lambda: ({"x": x, "begin": ints(0, 1, rank), "size": ints(-1, 2, rank)}, {}),
        "Squeeze": lambda: ({"x": x}, {"axes": pick([], [0], [-1], [2])}),
        "Resize": lambda: ({"x": data(4, 2, 10)} | pick({}, {"size": ints(1, 9, 2)}), {"scale": pick(0.7, 1.5, 2.0)}),
        "TopK": lambda: ({"x": x, "k": ints(0, 3)}, {}),
        "OneHot": lambda: ({"indices": x.astype(int), "depth": ints(0, 4)}, {"axis": pick(-4, -2, -1, 0, 1, 3)}),
        "Range": lambda: ({key: np.array(pick(-2, 0.5, 0.75, 3), "f") for key in ("start", "limit", "delta")}, {}),
        "Gather": lambda: ({"x": x, "indices": data(pick(0, 1, 2), dtype=int), "axis": ints(-3, 2)}, {}),
        "Sum": lambda: ({"x": x, "axes": rng.permutation(3)[: pick(1, 2)]}, {"keep_dims": pick(True, False)}),
        "Conv2D": lambda: (
            {"x": data(4, 2, 5), "filter": data(4, 2, 3)},
            {"strides": ints(1, 3, 2).tolist(), "padding": pick("SAME", "VALID"), "data_format": pick("NHWC", "NCHW")},
        ),
    }[name]()


def calls(name, count=30):
    """Each with the output's shape, or None if the reference refuses it."""
    rng = np.random.default_rng(0)
    for inputs, attrs in (_call(name, rng) for _ in range(count)):
        try:
            yield inputs, attrs, tuple(REFERENCES[name](**inputs, **attrs).shape)
        except (ValueError, IndexError, RuntimeError):
            yield inputs, attrs, None
