"""The table of derivatives. Each is a formula for the gradient of one argument, and agrees with PyTorch's at a kink.

In each, `g` is the gradient of the result and `y` the result. The arguments are `a`, `b` and `c`, or those of the
function's signature. None stands for an argument through which no gradient flows.
"""

from __future__ import annotations

_SLOPES = {
    "exp": "g * y",
    "expm1": "g * (y + 1)",
    "log": "g / a",
    "log1p": "g / (a + 1)",
    "log2": "g / (a * 0.6931471805599453)",
    "sqrt": "g / (2 * y)",
    "rsqrt": "-0.5 * g * y ** 3",
    "sin": "g * cos(a)",
    "cos": "-g * sin(a)",
    "tan": "g * (1 + y ** 2)",
    "sinh": "g * cosh(a)",
    "cosh": "g * sinh(a)",
    "tanh": "g * (1 - y ** 2)",
    "arcsin": "g * rsqrt(1 - a ** 2)",
    "arccos": "-g * rsqrt(1 - a ** 2)",
    "arctan": "g / (1 + a ** 2)",
    "arcsinh": "g / hypot(a, 1)",
    "erf": "1.1283791670955126 * g * exp(-a ** 2)",
    "sigmoid": "g * y * (1 - y)",
    "abs": "g * sign(a)",
    "neg": "-g",
    "square": "2 * g * a",
    **dict.fromkeys(("sign", "floor", "ceil", "rint", "trunc", "detach")),
}
_DIVIDED = ("g / b", "-g * (a / b) / b")
ELEMENTS: dict[str, tuple[str | None, ...]] = {
    **{name: (slope,) for name, slope in _SLOPES.items()},
    "+": ("g", "g"),
    "-": ("g", "-g"),
    "*": ("g * b", "g * a"),
    "/": _DIVIDED,
    "quotient": _DIVIDED,
    "//": (None, None),
    "%": ("g", "-g * (a // b)"),
    "**": ("where(b == 0, 0, g * b * a ** (b - 1))", "where(a == 0 and b >= 0, 0, g * y * log(a))"),
    "maximum": ("where(a == b, g / 2, where(a < b, 0, g))", "where(a == b, g / 2, where(a > b, 0, g))"),
    "minimum": ("where(a == b, g / 2, where(a > b, 0, g))", "where(a == b, g / 2, where(a < b, 0, g))"),
    "where": (None, "where(a, g, 0)", "where(a, 0, g)"),
    "hypot": ("g * a / y", "g * b / y"),
    "arctan2": ("g * b / (a ** 2 + b ** 2)", "-g * a / (a ** 2 + b ** 2)"),
    "copysign": ("g * sign(a) * copysign(1, b)", None),
}
# Of `x`, for functions that are themselves formulas. Without a row, or for another argument, their steps serve.
FUNCTIONS = {
    "relu": "where(x <= 0, 0, g)",
    "elu": "where(x > 0, g, g * alpha * exp(x))",
    "silu": "s = sigmoid(x); y = g * s * (1 + x * (1 - s))",
    "softplus": "g * sigmoid(x)",
    "softmax": "y * (g - sum(g * y, axis, true))",
    "log_softmax": "g - exp(y) * sum(g, axis, true)",
}
# By the bounds that it has, for each of its arguments.
CLIP = {
    ("low", "high"): (
        "where(x >= low and x <= high, g, 0)",
        "where(x < low and low < high, g, 0)",
        "where(x > high or high < low, g, 0)",
    ),
    ("low",): ("where(x >= low, g, 0)", "where(x < low, g, 0)"),
    ("high",): ("where(x <= high, g, 0)", "where(x > high, g, 0)"),
}
# Of `x`. For a reduction, `g` has the reduced axes with size 1, and `n` is the number of terms.
REDUCTIONS = {
    "sum": "g",
    "mean": "g / n",
    **{
        name: f"is_it = x == {name}(x, axes, true); y = where(is_it, g / sum(is_it, axes, true), 0)"
        for name in ("amax", "amin")
    },
    "logsumexp": "g * softmax(x, axes)",
    **dict.fromkeys(("var", "_var"), "2 * g * (x - mean(x, axes, true)) / (n - ddof)"),
    "std": "s = std(x, axes, true, ddof); y = where(s == 0, 0, g * (x - mean(x, axes, true)) / ((n - ddof) * s))",
    "prod": "zeros = sum(x == 0, axes, true); rest = g * prod(where(x == 0, 1, x), axes, true)\n"
    "y = where(zeros == 0, rest / x, where(zeros == 1 and x == 0, rest, 0))",
}
SCANS = {
    "sum": "flip(cumsum(flip(g, axis), axis), axis)",
    "prod": "zeros = cumsum(x == 0, axis); is_first = zeros == 1 and x == 0\n"
    "later = flip(cumsum(flip(g * y, axis), axis), axis)\n"
    "past_zero = flip(cumsum(flip(g * cumprod(where(is_first, 1, x), axis), axis), axis), axis)\n"
    "y = where(zeros == 0, later / x, where(is_first, past_zero, 0))",
}
# From here on, `dims` is the shape of the tensor whose elements are moved.
VIEWS = {
    "Span": "zero = broadcast_to(0, dims)\n"
    "y = scatter_add(zero, sliced(index(zero, axis), axis, start, stop, step), g, axis)",
    "Run": "zero = broadcast_to(0, dims); before = sliced(zero, axis, None, start)\n"
    "y = concatenate([before, g, sliced(zero, axis, size(before, axis) + size(g, axis))], axis)",
    "Flip": "flip(g, axis)",
    "Pick": "where(index(broadcast_to(0, dims), axis) == at % dims[axis], expand_dims(g, axis), 0)",
    "NewAxis": "reshape(g, dims)",
    "Reshape": "reshape(g, dims)",
    "BroadcastTo": "sum_to_size(g, dims)",
    "Transpose": "transpose(g, inverse)",
}
INVERSE = "[sum([i for i, p in enumerate(order) if p % len(order) == to]) for to in range(len(order))]"
_WRAPPED = "at = where(ids < 0, ids + dims[axis], ids)"
TAKE = (
    f"{_WRAPPED}; rows = with_dim(dims, axis, numel(ids))\n"
    "places = broadcast_to(reshape(at, with_dim([1] * len(dims), axis, numel(ids))), rows)\n"
    "y = scatter_add(broadcast_to(0, dims), places, reshape(g, rows), axis)"
)
TAKE_ALONG_AXIS = (
    f"{_WRAPPED}; zero = broadcast_to(0, with_dim(shape(g), axis, dims[axis]))\n"
    "y = sum_to_size(scatter_add(zero, broadcast_to(at, shape(g)), g, axis), dims)"
)
SCATTERED = "sum_to_size(take_along_axis(g, ids, axis), dims)"
# PyTorch's own gradient has this limit too.
SCATTER_FITS = "with_dim(ids, axis, 1) == with_dim(base, axis, 1) and broadcast(ids, terms) == ids"
# A vector counts as a row on the left, and as a column on the right.
_MATRICES = (
    "left = [1] * (2 - rank(a)) + shape(a); right = shape(b) + [1] * (2 - rank(b))\n"
    "m = reshape(g, matmul(left, right))\n"
)
PRODUCT = (
    f"{_MATRICES}y = reshape(sum_to_size(m @ swapaxes(reshape(b, right), -1, -2), left), shape(a))",
    f"{_MATRICES}y = reshape(sum_to_size(swapaxes(reshape(a, left), -1, -2) @ m, right), shape(b))",
)
