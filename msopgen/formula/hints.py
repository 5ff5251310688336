"""What to write in a formula, for what people bring from NumPy, PyTorch and C."""

from __future__ import annotations

import re

from msopgen.diagnostics import did_you_mean
from msopgen.formula.functions import CALLS, REDUCTIONS

# Many of these are a letter away from a function that means something else.
RECIPES = {
    name: recipe
    for names, recipe in {
        "pow power": "a ** b",
        "square": "x ** 2",
        "reciprocal": "1 / x",
        "relu": "maximum(x, 0)",
        "clamp": "clip(x, low, high)",
        "round": "rint(x)",
        "trunc": "where(x < 0, ceil(x), floor(x))",
        "ln": "log(x)",
        "log2": "log(x) / log(2)",
        "log10": "log(x) / log(10)",
        "exp2": "2 ** x",
        "asin": "arcsin(x)",
        "acos": "arccos(x)",
        "atan": "arctan(x)",
        "asinh": "arcsinh(x)",
        "acosh arccosh": "2 * arcsinh(sqrt((x - 1) / 2))",
        "atanh arctanh": "(log1p(x) - log1p(-x)) / 2",
        "erfc": "1 - erf(x)",
        "sinc": "where(x == 0, 1, sin(pi * x) / (pi * x))",
        "fabs": "abs(x)",
        "hypot": "sqrt(a ** 2 + b ** 2)",
        "copysign": "where(b < 0 or 1 / b < 0, -abs(a), abs(a))",
        "fmod": "sign(a) * (abs(a) % abs(b))",
        "fmax": "where(a > b or isnan(b), a, b)",
        "fmin": "where(a < b or isnan(b), a, b)",
        "isfinite": "abs(x) < inf",
        "any": "sum(x != 0) > 0",
        "all": "sum(x == 0) == 0",
        "var": "mean((x - mean(x)) ** 2)",
        "std": "sqrt(mean((x - mean(x)) ** 2))",
    }.items()
    for name in names.split()
}
_BY_HAND = "a formula works on elements and reduces axes: write this operator's kernel by hand"
_REMARKS = {
    "max": "`maximum(a, b)` compares two values, and `amax(x)` reduces one",
    "min": "`minimum(a, b)` compares two values, and `amin(x)` reduces one",
    **dict.fromkeys(("float", "int", "cast"), "leave it out: a result is converted to its output's dtype"),
    **dict.fromkeys(("argmax", "argmin", "cumsum", "cumprod", "sort", "matmul", "dot", "transpose"), _BY_HAND),
    **dict.fromkeys(("atan2", "arctan2"), "write `arctan(a / b)`, and add `pi` or `-pi` where `b < 0`"),
}


def for_function(name: str) -> str:
    if name in RECIPES:
        return f"write `{RECIPES[name]}`"
    return _REMARKS.get(name) or did_you_mean(name, [*CALLS, *REDUCTIONS, "clip", "present"], shown=40)


def for_syntax(before: str, rest: str) -> str | None:
    """The parser stopped between the two."""
    if rest.startswith("=") and before.count("(") > before.count(")"):
        return "arguments go by position, as in `sum(x, -1, true)`; compare with `==`"
    if re.match(r"[-+*/]=", rest):
        return "write it out, as in `y = y + 1`"
    if re.search(r"[0-9.]\Z", before) and re.match(r"\w", rest):
        return "a number has no suffix or separator, and a product needs its `*`"
    if before[-1:] + rest[:1] in ("<<", ">>"):
        return "write `a * 2 ** b` or `a // 2 ** b`"
    if rest.startswith(",") and before.rfind("[") > before.rfind("]") and ":" in before.rpartition("[")[2]:
        return "a formula takes whole tensors: give the input its axes of size 1 before the call"
    return {"~": "write `not`", "@": _BY_HAND}.get(rest[:1])
