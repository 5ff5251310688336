"""How each function of formulas is called, and those that are themselves formulas."""

from __future__ import annotations

import sys
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from msopgen.diagnostics import did_you_mean
from msopgen.expr.parser import FLAGS, ExprError, parse_assignments
from msopgen.formula.functions import CALLS, REDUCTIONS
from msopgen.model.rules import Call, Literal, Name, Node

# These are in the language of shapes. Any other parameter takes a value.
SHAPED = ("axes", "axis", "other_axis", "keep_dims", "dims", "perm", "start", "stop", "step", "sections")

_OVER = "x, axes=None, keep_dims=false"
_BUILT = {
    **{name: {1: "x", 2: "a, b", 3: "condition, a, b"}[row.arity] for name, row in CALLS.items()},
    **dict.fromkeys(REDUCTIONS, _OVER),
    **dict.fromkeys(("cumsum", "cumprod", "size"), "x, axis=None"),
    **dict.fromkeys(("reshape", "broadcast_to"), "x, dims"),
    **dict.fromkeys(("concatenate", "stack"), "tensors, axis=0"),
    **dict.fromkeys(("expand_dims", "index"), "x, axis"),
    **dict.fromkeys(("shape", "numel", "rank", "present"), "x"),
    "transpose": "x, perm=None",
    "sliced": "x, axis, start=None, stop=None, step=None",
    "split": "x, sections, axis=0",
    "arange": "start, stop=None, step=1",
    "take": "x, ids, axis=None",
    "take_along_axis": "x, ids, axis=-1",
    "scatter_add": "base, ids, src, axis",
    "astype": "x, dtype",
    "finfo": "x, limit",
    "clip": "x, low=None, high=None",
}
# A `_` in front keeps a name from users: `bound` chooses it.
_DEFINED = {
    "relu": ("x", "maximum(x, 0)"),
    "leaky_relu": ("x, negative_slope=0.01", "where(x > 0, x, x * negative_slope)"),
    "elu": ("x, alpha=1", "where(x > 0, x, alpha * expm1(minimum(x, 0)))"),
    "silu": ("x", "x * sigmoid(x)"),
    "gelu": ("x, approximate='none'", "0.5 * x * (1 + erf(x * 0.7071067811865476))"),
    "_gelu_tanh": ("x", "x * sigmoid(1.5957691216057308 * (x + 0.044715 * x ** 3))"),
    "_torch_sign": ("x", "where(x != x, 0, sign(x))"),
    "softplus": ("x", "maximum(x, 0) + log1p(exp(-abs(x)))"),
    "softmax": ("x, axis=-1", "e = exp(x - amax(x, axis, true)); y = e / sum(e, axis, true)"),
    "log_softmax": ("x, axis=-1", "d = x - amax(x, axis, true); y = d - log(sum(exp(d), axis, true))"),
    "logsumexp": (
        _OVER,
        "m = amax(x, axes, true); m = where(isinf(m), 0, m)\n"
        "y = sum(log(sum(exp(x - m), axes, true)) + m, axes, keep_dims)",
    ),
    "var": (f"{_OVER}, ddof=0", "mean(_squared(x - mean(x, axes, true)), axes, keep_dims)"),
    "_var": (f"{_OVER}, ddof=0", "v = var(x, axes, keep_dims); n = numel(x) / numel(v); y = v * (n / relu(n - ddof))"),
    "std": (f"{_OVER}, ddof=0", "sqrt(var(x, axes, keep_dims, ddof))"),
    "any": (_OVER, "sum(x != 0, axes, keep_dims) > 0"),
    "all": (_OVER, "sum(x == 0, axes, keep_dims) == 0"),
    "detach": ("x", "x"),
    "own_backward": ("x, place", "x"),
    "square": ("x", "x ** 2"),
    "reciprocal": ("x", "1 / x"),
    "exp2": ("x", "2.0 ** x"),
    "arccosh": ("x", "2 * arcsinh(sqrt((x - 1) / 2))"),
    "arctanh": ("x", "(log1p(x) - log1p(-x)) / 2"),
    "isfinite": ("x", "not (isnan(x) or isinf(x))"),
    "fmax": ("a, b", "where(a >= b or b != b, a, b)"),
    "fmin": ("a, b", "where(a <= b or b != b, a, b)"),
    "pow": ("a, b", "a ** b"),
    "matmul": ("a, b", "a @ b"),
    "logical_and": ("a, b", "a and b"),
    "logical_or": ("a, b", "a or b"),
    "logical_not": ("x", "not x"),
    "zeros_like": ("x", "broadcast_to(0, shape(x))"),
    "ones_like": ("x", "broadcast_to(1, shape(x))"),
    "tril": ("x, k=0", "where(index(x, -1) - index(x, -2) <= k, x, 0)"),
    "triu": ("x, k=0", "where(index(x, -1) - index(x, -2) >= k, x, 0)"),
    "flip": ("x, axis", "sliced(x, axis, None, None, -1)"),
    "squeeze": ("x, axis", "reshape(x, spliced(shape(x), axis, []))"),
    "swapaxes": (
        "x, axis, other_axis",
        "axes = range(rank(x)); y = transpose(x, with_dim(with_dim(axes, axis, other_axis), other_axis, axis))",
    ),
    "sum_to_size": ("x, dims", "reshape(sum(x, broadcast_axes(dims, shape(x)), true), dims)"),
}
# Of bfloat16, float16, float32 and float64.
_LIMITS: dict[object, tuple[float, ...]] = {
    "max": (3.3895313892515355e38, 65504.0, 3.4028234663852886e38, sys.float_info.max),
    "eps": (2.0**-7, 2.0**-10, 2.0**-23, 2.0**-52),
    "tiny": (2.0**-126, 2.0**-14, 2.0**-126, 2.0**-1022),
}
_LIMITS["min"] = tuple(-limit for limit in _LIMITS["max"])
_MODULES = ("torch.nn.functional.", "torch.special.", "torch.", "F.", "np.", "numpy.", "math.")
_ALIASES = {
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    **{"clamp": "clip", "power": "pow", "round": "rint", "fabs": "abs", "absolute": "abs", "expit": "sigmoid"},
    **{"cat": "concatenate", "concat": "concatenate", "permute": "transpose", "unsqueeze": "expand_dims"},
    "stop_gradient": "detach",
}
# Where PyTorch means something else by the name: the function here, and PyTorch's parameters.
_TORCH = {
    "transpose": ("swapaxes", "x, axis, other_axis"),
    "scatter_add": ("scatter_add", "base, axis, ids, src"),
    "index_select": ("take", "x, axis, ids"),
    **{name: (name, "x, axes=None, ddof=1, keep_dims=false") for name in ("var", "std")},
}
_KEYWORDS = {
    **dict.fromkeys(("dim", "dims", "axis", "axes"), ("axes", "axis", "perm")),
    **dict.fromkeys(("keepdim", "keepdims"), ("keep_dims",)),
    **dict.fromkeys(("shape", "size", "newshape"), ("dims",)),
    **dict.fromkeys(("index", "indices"), ("ids",)),
    **{"min": ("low",), "a_min": ("low",), "max": ("high",), "a_max": ("high",), "input": ("x", "a", "base")},
    **{"correction": ("ddof",), "unbiased": ("ddof",), "diagonal": ("k",), "other": ("b",), "exponent": ("b",)},
    **{"dim0": ("axis",), "dim1": ("other_axis",)},
}
NAMES = (*_BUILT, *(name for name in _DEFINED if not name.startswith("_")))
NONE = Literal(None)


class Bound(NamedTuple):
    """A call under its function's own name, with an argument for each parameter."""

    name: str
    args: dict[str, Node]
    offset: int


def without_module(name: str) -> str:
    return next((name.removeprefix(module) for module in _MODULES if name.startswith(module)), name)


def bound(call: Call) -> Bound | None:
    """None if there is no such function."""
    name = without_module(call.function)
    is_torch = call.function.startswith("torch.")
    name, parameters = _TORCH[name] if is_torch and name in _TORCH else (_ALIASES.get(name, name), "")
    if name not in NAMES or (is_torch and name == "split"):
        return None
    args = _arguments(call, parameters or _BUILT.get(name) or _DEFINED[name][0])
    if name == "gelu":
        if (form := args.pop("approximate")) not in (Literal("none"), Literal("tanh")):
            raise ExprError("`approximate` is 'none' or 'tanh'", form.offset, "write one of the two here")
        name = "_gelu_tanh" if form == Literal("tanh") else name
    return Bound("_torch_sign" if is_torch and name == "sign" else name, args, call.offset)


def _arguments(call: Call, parameters: str) -> dict[str, Node]:
    defaults = _defaults(parameters)
    usage = f"write `{call.function}({', '.join(defaults)})`"
    given: dict[str, Node] = {}
    for position, arg in enumerate(call.args):
        if isinstance(arg, Call) and arg.function == "=" and isinstance(keyword := arg.args[0], Name):
            names = (keyword.name, *_KEYWORDS.get(keyword.name, ()))
            if not (name := next((name for name in names if name in defaults), None)):
                message = f"`{call.function}` has no parameter `{keyword.name}`"
                raise ExprError(message, arg.offset, did_you_mean(keyword.name, defaults))
            arg = arg.args[1]
        elif not (name := next(iter(list(defaults)[position:]), None)):
            raise ExprError(f"wrong number of arguments for `{call.function}`", call.offset, usage)
        if name in given:
            raise ExprError(f"`{call.function}` gets `{name}` twice", arg.offset, usage)
        given[name] = arg
    args = {name: given.get(name) or (default and placed(default, call.offset)) for name, default in defaults.items()}
    if None in args.values():
        raise ExprError(f"wrong number of arguments for `{call.function}`", call.offset, usage)
    return {name: NONE if arg == Name("None") else arg for name, arg in args.items() if arg}


@cache
def _defaults(parameters: str) -> dict[str, Node | None]:
    pairs = (parameter.partition("=") for parameter in parameters.split(", "))
    return {name: lines_of(text)[0][1] if text else None for name, _, text in pairs}


def definition(name: str) -> list[tuple[Node, Node]]:
    """The lines of a function that is a formula, of which the last gives its result. None for any other."""
    return lines_of(_DEFINED[name][1]) if name in _DEFINED else []


def limit_of(port: Node, limit: Node) -> Node:
    """`finfo`. What a dtype rounds away tells which it is."""
    if not (isinstance(limit, Literal) and limit.value in _LIMITS):
        raise ExprError("`finfo` gives 'min', 'max', 'eps' or 'tiny'", limit.offset, "write as in `finfo(x, 'min')`")
    *narrow, double = _LIMITS[limit.value]
    tree: Node = Literal(double)
    for epsilon, value in reversed(list(zip(_LIMITS["eps"], narrow, strict=False))):
        rounded = Call("astype", (Literal(1 + epsilon / 4), port))
        tree = Call("where", (Call("==", (rounded, Literal(1))), Literal(value), tree))
    return placed(tree, limit.offset)


def parameters_of(name: str) -> list[str]:
    return list(_defaults(_BUILT.get(name) or _DEFINED[name][0]))


@cache
def lines_of(text: str) -> list[tuple[Node, Node]]:
    """Of a formula that ends with `y = …`, or of one expression."""

    def fixed(node: Node) -> Node:
        """A user's input may be called `true`."""
        if isinstance(node, Name) and node.name in FLAGS:
            return Literal(FLAGS[node.name])
        return replace(node, args=tuple(map(fixed, node.args))) if isinstance(node, Call) else node

    return [(name, fixed(tree)) for name, tree in parse_assignments(text if "y = " in text else f"y = {text}")]


def placed(node: Node, offset: int) -> Node:
    """The same tree, with its errors reported at that offset."""
    if isinstance(node, Call):
        return replace(node, args=tuple(placed(arg, offset) for arg in node.args), offset=offset)
    return replace(node, offset=offset)
