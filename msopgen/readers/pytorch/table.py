"""The formula of each ATen operator. PyTorch decomposes those that have no row.

A row is a formula in the names of the operator's schema, with `x` for `self` and `input`, or a function that gives one.
That may add names to its argument. It gives a tuple for several results, and None to have the call decomposed.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

import torch

from msopgen.readers.pytorch import moves
from msopgen.readers.pytorch.symbols import Unstatable

Row = str | Callable[[Any], str | tuple[str, ...] | None]

_SAME = """abs square reciprocal sqrt rsqrt exp exp2 expm1 log log2 log1p erf floor ceil trunc isnan isinf isfinite
sin cos tan sinh cosh tanh sigmoid relu silu"""
_REDUCTIONS = "sum mean prod amax amin argmax argmin any all logsumexp"
_SIGNS = {"true_divide": "/", "floor_divide": "//", "remainder": "%", "matmul": "@"}
_SIGNS |= {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_SIGNS |= {"logical_and": "and", "logical_or": "or", "bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^"}
_SIGNS |= {"bitwise_left_shift": "<<", "bitwise_right_shift": ">>", "__lshift__": "<<", "__rshift__": ">>"}
_NORMALISED = "({0} - mean({0}, axes, true)) * rsqrt(var({0}, axes, true) + eps)"

# `1 - erf(x)` has no digits left in the tail. This is the fit of Numerical Recipes, to 1.2e-7.
_ERFC_TAIL = (
    "-1.26551223 + t * (1.00002368 + t * (0.37409196 + t * (0.09678418 + t * (-0.18628806 + t * (0.27886807"
    " + t * (-1.13520398 + t * (1.48851587 + t * (-0.82215223 + t * 0.17087277))))))))"
)


def _is(value: Any, number: float) -> bool:
    """An attribute is not, whatever its example."""
    return isinstance(value, int | float) and value == number


def _times(a: Any, factor: str, text: str) -> str:
    return text if _is(getattr(a, factor, 1), 1) else f"{factor} * ({text})"


def _over(a: Any) -> str:
    """The arguments of a reduction that follow its operand."""
    dim = getattr(a, "dim", None)
    a.dim = dim[0] if isinstance(dim, list) and len(dim) == 1 else [] if dim is None else dim
    return ", dim, true" if getattr(a, "keepdim", False) else "" if isinstance(a.dim, list) and not a.dim else ", dim"


def _reduction(name: str) -> Row:
    return lambda a: f"{name}(x{_over(a)})"


def _extreme(name: str) -> Row:
    def row(a: Any) -> str | tuple[str, ...]:
        if hasattr(a, "other"):
            return f"{name}imum(x, other)"
        return (f"a{name}(x{_over(a)})", f"arg{name}(x{_over(a)})") if hasattr(a, "dim") else f"a{name}(x)"

    return row


def _spread(name: str, a: Any) -> str:
    a.ddof = int(getattr(a, "unbiased", True)) if getattr(a, "correction", None) is None else a.correction
    a.keepdim, over = getattr(a, "keepdim", False), _over(a)
    return f"{name}(x{over})" if _is(a.ddof, 0) else f"{name}(x, dim, keepdim, ddof)"


def _norm(a: Any) -> str:
    order, over = float(a.ord), _over(a)
    a.ord = order
    known = {2: "sqrt(sum(x ** 2{}))", 1: "sum(abs(x){})", 0: "sum(x != 0{})", math.inf: "amax(abs(x){})"}
    return (known | {-math.inf: "amin(abs(x){})"}).get(order, "sum(abs(x) ** ord{}) ** (1 / ord)").format(over)


def _power(a: Any) -> str:
    if isinstance(a.exponent, float) and a.exponent.is_integer() and abs(a.exponent) < 100:
        a.exponent = int(a.exponent)
    return "x ** exponent"


def _divided(a: Any) -> str:
    forms = {None: "x / other", "floor": "x // other", "trunc": "trunc(x / other)"}
    if (mode := getattr(a, "rounding_mode", None)) == "trunc" and not a.result.is_floating_point():
        return "sign(x) * sign(other) * (abs(x) // abs(other))"
    return forms[mode]


def _converted(a: Any) -> str:
    """A formula computes in float32, so only a float that is narrower than the ports' needs rounding."""
    old, new = a.x.dtype, a.result.dtype
    if old == a.floats == torch.float64 and new == torch.float32:
        return "astype(x, 'float32')"
    if old == new or (old.is_floating_point and new in (a.floats, torch.float32, torch.float64)):
        return "x"
    a.dtype = "float32" if new in (a.floats, torch.float64) else str(new).removeprefix("torch.")
    return "x != 0" if new == torch.bool else "astype(x, dtype)"


def _filled(value: float | None, dims: str) -> Row:
    def row(a: Any) -> str:
        a.value = a.fill_value if value is None and hasattr(a, "fill_value") else getattr(a, "value", value)
        if isinstance(a.value, int | float):
            kind = float if a.result.is_floating_point() else bool if a.result.dtype == torch.bool else int
            a.value = kind(a.value)
        return "value" if dims == "[]" or (dims == "size" and not a.size) else f"broadcast_to(value, {dims})"

    return row


def _arange(a: Any) -> str:
    a.start, a.step = getattr(a, "start", 0), getattr(a, "step", 1)
    if any(isinstance(bound, float | torch.SymFloat) for bound in (a.start, a.end, a.step)):
        a.count = a.result.shape[0]
        return "start + step * astype(arange(count), 'float32')"
    text = "arange(end)" if _is(a.start, 0) and _is(a.step, 1) else "arange(start, end, step)"
    return f"astype({text}, 'float32')" if a.result.is_floating_point() else text


def _affine(a: Any, text: str, form: str = "{}") -> str:
    scaled = f" * {form.format('weight')}" * (a.weight is not None)
    return text + scaled + f" + {form.format('bias')}" * (getattr(a, "bias", None) is not None)


def _last_axes(a: Any) -> Any:
    count = len(a.normalized_shape)
    moves.equal(a.x.shape[-count:], a.normalized_shape)
    for tensor in (a.weight, getattr(a, "bias", None)):
        if tensor is not None:
            moves.equal(tensor.shape, a.normalized_shape)
    return -1 if count == 1 else list(range(-count, 0))


def _layer_norm(a: Any) -> str:
    a.axes = _last_axes(a)
    return _affine(a, _NORMALISED.format("x"))


def _rms_norm(a: Any) -> str:
    a.axes, a.eps = _last_axes(a), torch.finfo(torch.float32).eps if a.eps is None else a.eps
    return _affine(a, "x * rsqrt(mean(x ** 2, axes, true) + eps)")


def _by_channel(a: Any) -> str:
    for name in ("weight", "bias", "running_mean", "running_var"):
        if (tensor := getattr(a, name, None)) is not None:
            moves.equal(tensor.shape, a.x.shape[1:2])
    return f"{{}}[:{', None' * (a.x.ndim - 2)}]" if a.x.ndim > 2 else "{}"


def _channel_norm(a: Any) -> str:
    is_batch, form = hasattr(a, "training"), _by_channel(a)
    a.axes = [0] * is_batch + list(range(2, a.x.ndim))
    if not (a.training if is_batch else a.use_input_stats):
        return _affine(a, f"(x - {form.format('running_mean')}) * rsqrt({form.format('running_var')} + eps)", form)
    if a.running_mean is not None:
        raise Unstatable("it changes the running statistics", "pass None for them")
    return _affine(a, _NORMALISED.format("x"), form)


def _group_norm(a: Any) -> str:
    moves.equal([a.x.shape[1] % a.num_groups], [0])
    a.axes, groups = -1, "groups = reshape(x, [size(x, 0), num_groups, -1])"
    return f"{groups}; y = " + _affine(a, f"reshape({_NORMALISED.format('groups')}, shape(x))", _by_channel(a))


def _loss(text: str) -> Row:
    def row(a: Any) -> str:
        weighted = f"({text}) * weight" if getattr(a, "weight", None) is not None else text
        return "d = x - target; y = " + ("{}", "mean({})", "sum({})")[a.reduction].format(weighted)

    return row


def _nll_loss(a: Any) -> str:
    a.axis = int(a.x.ndim > 1)
    moves.equal(a.target.shape, a.x.shape[: a.axis] + a.x.shape[a.axis + 1 :])
    if a.weight is not None:
        moves.equal(a.weight.shape, [a.x.shape[a.axis]])
    ones = "astype(counted, 'float32')"
    weights, scaled = (ones, "") if a.weight is None else ("where(counted, weight[ids], 0)", " * weight[ids]")
    return (
        "counted = target != ignore_index; ids = where(counted, target, 0)\n"
        "picked = squeeze(take_along_axis(x, expand_dims(ids, axis), axis), axis)\n"
        f"losses = where(counted, -picked{scaled}, 0)\n"
        f"y = {('losses', f'sum(losses) / sum({weights})', 'sum(losses)')[a.reduction]}"
    )


def _attention(a: Any) -> str | None:
    if a.dropout_p or a.enable_gqa:
        return None
    text = f"scores = (query @ swapaxes(key, -1, -2)) * {'size(query, -1) ** -0.5' if a.scale is None else 'scale'}\n"
    if a.attn_mask is not None:
        masked = "where(attn_mask, scores, -inf)" if a.attn_mask.dtype == torch.bool else "scores + attn_mask"
        return f"{text}s = {masked}; y = where(amax(s, -1, true) == -inf, 0, softmax(s, -1)) @ value"
    scores = "where(index(scores, -1) <= index(scores, -2), scores, -inf)" if a.is_causal else "scores"
    return f"{text}y = softmax({scores}, -1) @ value"


def _einsum(a: Any) -> str | None:
    """Of two tensors, where it is one product of matrices. PyTorch would join the batches into one axis."""
    if not (found := re.fullmatch(r"([a-z]+),([a-z]+)->([a-z]+)", a.equation.replace(" ", ""), re.I)):
        return None
    left, right, result = found.groups()
    batch = "".join(axis for axis in result if axis in left and axis in right)
    rows, columns = ("".join(axis for axis in result if axis not in other) for other in (right, left))
    inner = "".join(axis for axis in left if axis not in result)
    orders = batch + rows + inner, batch + inner + columns
    is_product = len(inner) == len(columns) == 1 and (len(rows) == 1 or (rows and not batch))
    has_each_once = [sorted({*left}), sorted({*right})] == [sorted(left), sorted(right)] == [*map(sorted, orders)]
    if not (is_product and has_each_once):
        return None
    a.left, a.right = a.tensors
    moves.equal([a.left.shape[left.index(inner)]], [a.right.shape[right.index(inner)]])

    def moved(text: str, axes: str, to: str) -> str:
        if axes == to[:-2] + to[:-3:-1]:
            return f"swapaxes({text}, -1, -2)"
        return text if axes == to else f"transpose({text}, {[axes.index(axis) for axis in to]})"

    product = f"{moved('left', left, orders[0])} @ {moved('right', right, orders[1])}"
    return moved(product, batch + rows + columns, result)


def _dropout(a: Any) -> str:
    if a.train and a.p:
        raise Unstatable("it is random in training", "call `.eval()` on the module, or set `p` to 0")
    return "x"


def _softplus(a: Any) -> str:
    text = "softplus(x)" if _is(a.beta, 1) else "softplus(beta * x) / beta"
    # From 20 up, the two sides are one float32.
    return text if _is(a.threshold, 20) else f"where(beta * x > threshold, x, {text})"


def _elu(a: Any) -> str:
    plain = _is(a.input_scale, 1)
    return _times(a, "scale", "elu(x, alpha)" if plain else "where(x > 0, x, alpha * expm1(x * input_scale))")


# Their rows state what they need. PyTorch's own code would assume more of the sizes.
KEEP_SHAPE = ("layer_norm", "rms_norm", "batch_norm", "instance_norm", "group_norm")
ROWS: dict[str, Row] = {
    **{name: f"{name}(x)" for name in _SAME.split()},
    **{f"a{name}": f"arc{name}(x)" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: f"x {sign} other" for name, sign in _SIGNS.items()},
    **{name: f"{name}(x, other)" for name in ("maximum", "minimum", "fmax", "fmin", "hypot", "copysign")},
    **{name: _reduction(name) for name in _REDUCTIONS.split()},
    **{name: f"{name.lstrip('_')}(x, dim)" for name in ("softmax", "log_softmax", "_softmax", "_log_softmax")},
    **dict.fromkeys(("to", "_to_copy", "type_as", "convert_element_type"), _converted),
    **dict.fromkeys(("alias", "clone", "contiguous", "detach", "lift_fresh", "positive", "view_of"), "x"),
    **dict.fromkeys(("dropout", "feature_dropout", "alpha_dropout"), _dropout),
    **dict.fromkeys(("nll_loss", "nll_loss_nd"), _nll_loss),
    **dict.fromkeys(("batch_norm", "instance_norm"), _channel_norm),
    **dict.fromkeys(("mm", "bmm"), "x @ mat2"),
    **{name: _filled(value, "size") for name, value in moves.FILLS.items()},
    **{f"new_{name}": _filled(value, "size") for name, value in moves.FILLS.items()},
    **{f"{name}_like": _filled(value, "shape(x)") for name, value in moves.FILLS.items()},
    "fill": _filled(None, "shape(x)"),
    "zero": _filled(0, "shape(x)"),
    "scalar_tensor": "s",
    "arange": _arange,
    "add": lambda a: "x + " + _times(a, "alpha", "other"),
    "sub": lambda a: "x - " + _times(a, "alpha", "other"),
    "rsub": lambda a: "other - " + _times(a, "alpha", "x"),
    "mul": lambda a: "x * other" if isinstance(a.other, torch.Tensor) else "other * x",
    "div": _divided,
    "pow": _power,
    "neg": "-x",
    **dict.fromkeys(("sign", "sgn"), lambda a: "torch.sign(x)" if a.x.is_floating_point() else "sign(x)"),
    "fmod": "sign(x) * (abs(x) % abs(other))",
    "round": lambda a: "rint(x * 10.0 ** decimals) / 10.0 ** decimals" if hasattr(a, "decimals") else "rint(x)",
    "frac": "x - trunc(x)",
    "log10": f"log(x) * {1 / math.log(10)}",
    "erfc": f"z = maximum(x, 1); t = 2 / (2 + z); y = where(x < 1, 1 - erf(x), t * exp({_ERFC_TAIL} - z * z))",
    "atan2": "arctan2(x, other)",
    "logaddexp": "where(x == other, x + log(2.0), maximum(x, other) + log1p(exp(-abs(x - other))))",
    "xlogy": "where(x == 0 and other == other, 0, x * log(other))",
    "logical_not": "not x",
    "logical_xor": "(x != 0) != (other != 0)",
    "bitwise_not": "~x",
    "where": lambda a: "where(condition, x, other)" if hasattr(a, "other") else None,
    "masked_fill": "where(mask, value, x)",
    "clamp": lambda a: (
        "maximum(x, min)" if a.max is None else "minimum(x, max)" if a.min is None else "clip(x, min, max)"
    ),
    "clamp_min": "maximum(x, min)",
    "clamp_max": "minimum(x, max)",
    "lerp": "x + weight * (end - x)",
    "addcmul": lambda a: "x + " + _times(a, "value", "tensor1 * tensor2"),
    "addcdiv": lambda a: "x + " + _times(a, "value", "tensor1 / tensor2"),
    "hardtanh": "clip(x, min_val, max_val)",
    "relu6": "clip(x, 0, 6)",
    "hardsigmoid": "clip(x + 3, 0, 6) / 6",
    "hardswish": "x * (clip(x + 3, 0, 6) / 6)",
    "leaky_relu": "leaky_relu(x, negative_slope)",
    "elu": _elu,
    "celu": "where(x > 0, x, alpha * expm1(x / alpha))",
    "selu": "1.0507009873554805 * elu(x, 1.6732632423543772)",
    "gelu": lambda a: "gelu(x)" if a.approximate == "none" else "gelu(x, approximate)",
    "softplus": _softplus,
    "mish": "x * tanh(softplus(x))",
    "log_sigmoid": "-softplus(-x)",
    "threshold": "where(x <= threshold, value, x)",
    "max": _extreme("max"),
    "min": _extreme("min"),
    "var": lambda a: _spread("var", a),
    "std": lambda a: _spread("std", a),
    "var_mean": lambda a: (_spread("var", a), f"mean(x{_over(a)})"),
    "std_mean": lambda a: (_spread("std", a), f"mean(x{_over(a)})"),
    "linalg_vector_norm": _norm,
    "cumsum": "cumsum(x, dim)",
    "cumprod": "cumprod(x, dim)",
    "tril": lambda a: "tril(x)" if _is(a.diagonal, 0) else "tril(x, diagonal)",
    "triu": lambda a: "triu(x)" if _is(a.diagonal, 0) else "triu(x, diagonal)",
    "dot": "sum(x * tensor)",
    "mv": "x @ vec",
    "outer": "x[:, None] * vec2",
    "einsum": _einsum,
    "linear": lambda a: (
        ("x @ transpose(weight)" if a.weight.ndim > 1 else "x @ weight") + " + bias" * (a.bias is not None)
    ),
    "layer_norm": _layer_norm,
    "rms_norm": _rms_norm,
    "group_norm": _group_norm,
    "cosine_similarity": (
        "a = x1 / maximum(sqrt(sum(x1 ** 2, dim, true)), eps); b = x2 / maximum(sqrt(sum(x2 ** 2, dim, true)), eps)\n"
        "y = sum(a * b, dim)"
    ),
    "scaled_dot_product_attention": _attention,
    "mse_loss": _loss("d ** 2"),
    "l1_loss": _loss("abs(d)"),
    "smooth_l1_loss": _loss("where(abs(d) < beta, 0.5 * d ** 2 / beta, abs(d) - 0.5 * beta)"),
    "huber_loss": _loss("where(abs(d) < delta, 0.5 * d ** 2, delta * (abs(d) - 0.5 * delta))"),
    "binary_cross_entropy": _loss("(target - 1) * maximum(log1p(-x), -100) - target * maximum(log(x), -100)"),
    **moves.ROWS,
}
