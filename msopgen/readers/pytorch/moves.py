"""The table's rows for calls that move elements, and what a write to a view does to the tensor behind it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch

from msopgen.model.rules import Call, Literal
from msopgen.readers.pytorch.symbols import Unstatable, hint

FILLS = {"zeros": 0, "empty": 0, "ones": 1, "full": None}
_END = 1 << 62
_OVERWRITES = "it overwrites by index, and repeated indices have no one result", "use `index_add` or `scatter_add`"


def equal(sizes: Sequence[Any], others: Sequence[Any]) -> None:
    """Comparing symbols is what makes a requirement."""
    if len(sizes) != len(others) or not all(a == b for a, b in zip(sizes, others, strict=True)):
        raise RuntimeError(f"expected the sizes {hint(others)}, and got {hint(sizes)}")


def _at(a: Any, item: str) -> str:
    """A subscript with that item at the axis `dim`."""
    rank = a.x.ndim
    axis = int(a.dim) % rank
    return f"[{', '.join(['...', item] + [':'] * (rank - 1 - axis) if a.from_end else [':'] * axis + [item])}]"


def _span(a: Any) -> str:
    start = "" if a.start is None or (isinstance(a.start, int) and a.start == 0) else "start"
    end = "" if a.end is None or (isinstance(a.end, int) and a.end > _END) else "end"
    return f"{start}:{end}" + ("" if isinstance(a.step, int) and a.step == 1 else ":step")


def _flip(a: Any) -> str:
    vars(a).update({f"axis{k}": axis for k, axis in enumerate(a.dims)})
    return "flip(" * len(a.dims) + "x" + "".join(f", axis{k})" for k in range(len(a.dims)))


def _squeeze(a: Any) -> str:
    dims = getattr(a, "dim", getattr(a, "dimensions", range(a.x.ndim)))
    axes = sorted(int(axis) % a.x.ndim for axis in (dims if isinstance(dims, list | range) else [dims]) if a.x.ndim)
    ones = [axis for axis in axes if hint(a.x.shape[axis]) == 1]
    a.not_one = [a.x.shape[axis] for axis in axes if axis not in ones]
    return "squeeze(" * len(ones) + "x" + "".join(f", {axis - a.x.ndim})" for axis in ones)


def _expand(a: Any) -> str:
    kept = [*[1] * (len(a.size) - a.x.ndim), *a.x.shape]
    a.size = [old if hint(new) == -1 else new for old, new in zip(kept, a.size, strict=True)]
    is_same = a.x.ndim == len(kept) and hint(kept) == hint(a.size)
    return "x" if is_same and kept == a.size else "broadcast_to(x, size)"


def _flatten(a: Any) -> str:
    first, last = int(a.start_dim), int(a.end_dim)
    parts = [f"shape(x)[:{first}]"] * (first != 0) + ["[-1]"] + [f"shape(x)[{last + 1}:]"] * (last != -1)
    return f"reshape(x, {' + '.join(parts)})"


def _cut(a: Any, name: str, to: Any, but: int | None) -> str:
    """PyTorch takes the corner of a tensor that is larger than the indices."""
    cuts = []
    for axis, (size, wanted) in enumerate(zip(getattr(a, name).shape, to.shape, strict=True)):
        is_whole = axis == but or (hint(size) == hint(wanted) and size == wanted)
        cuts.append(":" if is_whole else f":size(index, {axis})")
    return name if set(cuts) <= {":"} else f"{name}[{', '.join(cuts)}]"


def _gather(a: Any) -> str:
    a.dim = int(a.dim)
    return f"take_along_axis({_cut(a, 'x', a.index, a.dim % a.x.ndim)}, index, dim)"


def _scatter_add(a: Any) -> str:
    a.dim = int(a.dim)
    _cut(a, "x", a.index, a.dim % a.x.ndim)
    return f"scatter_add(x, index, {_cut(a, 'src', a.index, None)}, dim)"


def _index_add(a: Any) -> str:
    a.dim = int(a.dim) % a.x.ndim
    equal(a.source.shape, [*a.x.shape[: a.dim], a.index.shape[0], *a.x.shape[a.dim + 1 :]])
    ids = f"broadcast_to(index[:{', None' * (a.x.ndim - 1 - a.dim)}], shape(source))"
    return f"scatter_add(x, {ids}, {'source' if isinstance(a.alpha, int) and a.alpha == 1 else 'alpha * source'}, dim)"


def _index(a: Any) -> str:
    axes = [axis for axis, ids in enumerate(a.indices) if ids is not None]
    vars(a).update({f"ids{axis}": a.indices[axis] for axis in axes})
    if any(a.indices[axis].dtype in (torch.bool, torch.uint8) for axis in axes):
        raise Unstatable("the size of its result depends on the mask", "use `torch.where`")
    if len(axes) == 1:
        return f"x[{':, ' * axes[0]}ids{axes[0]}]"
    if axes != list(range(axes[0], axes[-1] + 1)):
        raise Unstatable("its index tensors have a slice between them", "use `permute` first, or `torch.gather`")
    first, rank = axes[0], max(a.indices[axis].ndim for axis in axes)
    more = rank - a.indices[first].ndim
    text = f"take(x, {_among(f'ids{first}', more, 0)}, {first})"
    for axis in axes[1:]:
        ids = _among(f"ids{axis}", first + rank - a.indices[axis].ndim, a.x.ndim - axis)
        text = f"squeeze(take_along_axis({text}, {ids}, {first + rank}), {first + rank})"
    return text


def _among(name: str, before: int, after: int) -> str:
    """With that many new axes on either side."""
    return f"{name}[{'None, ' * before}...{', None' * after}]" if before or after else name


def _index_put(a: Any) -> str:
    a.mask = a.indices[0]
    if len(a.indices) > 1 or a.mask.dtype != torch.bool or a.values.ndim or a.accumulate:
        raise Unstatable(*_OVERWRITES)
    equal(a.mask.shape, a.x.shape[: a.mask.ndim])
    return f"where({_among('mask', 0, a.x.ndim - a.mask.ndim)}, values, x)"


def _overwrite(a: Any) -> str:
    raise Unstatable(*_OVERWRITES)


def _pad(a: Any) -> str:
    if getattr(a, "mode", "constant") != "constant":
        raise Unstatable(f"its mode is `{a.mode}`", "join slices with `torch.cat`")
    a.value = a.value or (0.0 if a.x.is_floating_point() else 0)
    lines = ["padded = x"]
    for number, width in enumerate(a.pad):
        axis, name = -1 - number // 2, f"width{number}"
        setattr(a, name, width)
        if width < 0:
            bounds = f"None, {name}" if number % 2 else f"-{name}, None"
            lines.append(f"padded = sliced(padded, {axis}, {bounds})")
        elif not isinstance(width, int) or width:
            edge = f"broadcast_to(value, with_dim(shape(padded), {axis}, {name}))"
            lines.append(f"padded = concatenate([{f'padded, {edge}' if number % 2 else f'{edge}, padded'}], {axis})")
    return "; ".join([*lines, "y = padded"])


def _copy(a: Any) -> str:
    a.dtype = str(a.x.dtype).removeprefix("torch.")
    is_same = a.x.dtype == a.src.dtype or (a.x.is_floating_point() and a.src.is_floating_point())
    source = "src" if is_same else "astype(src, 'float32')" if a.x.is_floating_point() else "astype(src, dtype)"
    return source if hint(a.x.shape) == hint(a.src.shape) and a.x.shape == a.src.shape else _like(source, "x")


def _like(text: str, other: str) -> str:
    return f"broadcast_to({text}, shape({other}))"


def _broadcast_in_dim(a: Any) -> str:
    items = [":" if axis in a.broadcast_dimensions else "None" for axis in range(len(a.shape))]
    return f"broadcast_to({'x[' + ', '.join(items) + ']' if a.x.ndim else 'x'}, shape)"


ROWS: dict[str, Any] = {
    **dict.fromkeys(("view", "_unsafe_view"), lambda a: None if hasattr(a, "dtype") else "reshape(x, size)"),
    **dict.fromkeys(("view_as", "reshape_as"), "reshape(x, shape(other))"),
    **dict.fromkeys(("scatter", "index_copy", "index_fill", "masked_scatter", "put"), _overwrite),
    **dict.fromkeys(("pad", "constant_pad_nd"), _pad),
    "reshape": "reshape(x, shape)",
    "flatten": _flatten,
    "permute": "transpose(x, dims)",
    "transpose": lambda a: "swapaxes(x, dim0, dim1)" if hasattr(a, "dim0") else "transpose(x, permutation)",
    "t": "transpose(x)",
    "numpy_T": "transpose(x)",
    "mT": "swapaxes(x, -1, -2)",
    "unsqueeze": "expand_dims(x, dim)",
    "squeeze": _squeeze,
    "expand": _expand,
    "expand_as": _like("x", "other"),
    "broadcast_in_dim": _broadcast_in_dim,
    "slice": lambda a: "x" if _span(a) == ":" else "x" + _at(a, _span(a)),
    "select": lambda a: "x" + _at(a, "index"),
    "flip": _flip,
    "cat": "concatenate(tensors, dim)",
    "stack": "stack(tensors, dim)",
    "copy": _copy,
    "embedding": lambda a: (
        "weight[indices]"
        if hint(a.padding_idx) < 0
        else "rows = weight[indices]; y = where(indices[..., None] == padding_idx, detach(rows), rows)"
    ),
    "index_select": "take(x, index, dim)",
    "index": _index,
    "index_put": _index_put,
    "gather": _gather,
    "take": "take(x, index)",
    "scatter_add": _scatter_add,
    "index_add": _index_add,
    "one_hot": lambda a: "astype(x[..., None] == arange(num_classes), 'int64')" if a.num_classes > 0 else None,
}


def written(name: str, a: Any) -> str:
    """The new value of `x`, after the view that this call made of it has become `new`."""
    if name == "slice" and _span(a).endswith("step"):
        a.first = 0 if a.start is None else a.start if a.start >= 0 else a.start + a.x.shape[a.dim]
        return (
            "at = arange(size(x, dim)) - first; own = index(x, dim) - first\n"
            "spread = take(new, clip(at // step, 0, size(new, dim) - 1), dim)\n"
            "y = where(own >= 0 and own % step == 0 and own // step < size(new, dim), spread, x)"
        )
    if name == "slice":
        start, end = _span(a).split(":")
        parts = [f"x{_at(a, ':start')}"] * bool(start) + ["new"] + [f"x{_at(a, 'end:')}"] * bool(end)
        return f"concatenate([{', '.join(parts)}], dim)" if start or end else "new"
    if name == "select":
        a.axis = int(a.dim) % a.x.ndim - a.x.ndim * a.from_end
        is_plain = isinstance(a.index, int)
        at = "index % size(x, axis)" if not is_plain else f"size(x, axis) - {-a.index}" if a.index < 0 else "index"
        match a.new_tree:
            case Call("broadcast_to", (Literal(value), _)):
                a.value = value
                return f"where(index(x, axis) == {at}, value, x)"
        return f"where(index(x, axis) == {at}, expand_dims(new, axis), x)"
    if name in ("view", "reshape", "flatten", "view_as", "reshape_as", "squeeze", "unsqueeze"):
        return "reshape(new, shape(x))"
    if name in ("alias", "detach", "contiguous", "to"):
        return "new"
    raise Unstatable(f"it writes through the view that `{name}` gave", "compute a new tensor instead")


def _parts(x: Any, bounds: Iterable[Any], dim: int) -> list[Any]:
    ends = [None, *bounds, None]
    return [torch.ops.aten.slice(x, dim, start, end) for start, end in pairwise(ends)]


def _chunk(x: Any, chunks: int, dim: int = 0) -> list[Any]:
    size = x.shape[dim]
    if size % chunks == 0:
        return _parts(x, (size // chunks * k for k in range(1, chunks)), dim)
    return _split(x, (size + chunks - 1) // chunks, dim)


def _split(x: Any, sizes: Any, dim: int = 0) -> list[Any]:
    if isinstance(sizes, list):
        equal([sum(sizes)], [x.shape[dim]])
        return _parts(x, accumulate(sizes[:-1]), dim)
    count = -(-hint(x.shape[dim]) // hint(sizes))
    if x.shape[dim] != sizes * count:
        equal([(x.shape[dim] + sizes - 1) // sizes], [count])
    return _parts(x, (sizes * k for k in range(1, count)), dim)


def _roll(x: Any, shifts: list[Any], dims: Iterable[int] = ()) -> Any:
    if not dims:
        return _roll(x.flatten(), shifts, [0]).view_as(x)
    for shift, dim in zip(shifts, dims, strict=True):
        cut = -shift if abs(shift) <= x.shape[dim] else -shift % x.shape[dim]  # a remainder is slow to reason about
        x = torch.cat(_parts(x, [cut], dim)[::-1], dim)
    return x


def _repeat(x: Any, repeats: list[Any]) -> Any:
    sizes = [*[1] * (len(repeats) - x.ndim), *x.shape]
    pairs = list(zip(repeats, sizes, strict=True))
    spread = x.reshape([n for size in sizes for n in (1, size)]).expand([n for pair in pairs for n in pair])
    return spread.reshape([count * size for count, size in pairs]).clone()


def _take_along_dim(x: Any, indices: Any, dim: int | None = None) -> Any:
    if dim is None:
        return x.take(indices.flatten())
    pairs = list(enumerate(zip(x.shape, indices.shape, strict=True)))
    x = x.expand([b if axis != dim % x.ndim and hint(a) == 1 else a for axis, (a, b) in pairs])
    return x.gather(dim, indices.expand([a if axis != dim % x.ndim and hint(b) == 1 else b for axis, (a, b) in pairs]))


def _glu(x: Any, dim: int = -1) -> Any:
    value, gate = _chunk(x, 2, dim)
    return value * gate.sigmoid()


def _narrow(x: Any, dim: int, start: Any, length: Any) -> Any:
    return torch.ops.aten.slice(x, dim, start, None if start < 0 and start + length == 0 else start + length)


# PyTorch's own decompositions of these work with strides, or fix the sizes.
DECOMPOSITIONS: dict[str, Callable[..., Any]] = {
    "chunk": _chunk,
    **dict.fromkeys(("split", "split_with_sizes"), _split),
    "unbind": lambda x, dim=0: [x.select(dim, k) for k in range(x.shape[dim])],
    "narrow": _narrow,
    "roll": _roll,
    "repeat": _repeat,
    "glu": _glu,
    "take_along_dim": _take_along_dim,
}
