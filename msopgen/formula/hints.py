"""What to write in a formula, for what people bring from NumPy, PyTorch and C."""

from __future__ import annotations

import re
from collections.abc import Collection

from msopgen.diagnostics import did_you_mean
from msopgen.expr.parser import ExprError
from msopgen.formula.signatures import NAMES, Bound, without_module
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Name

NO_LOOPS = "a formula has no loop, and a tensor's name stands for all its elements; `index(x, axis)` gives positions"
# Many of these are a letter away from a function that means something else.
RECIPES = {
    "ln": "log(x)",
    "log10": "log(x) / log(10)",
    "erfc": "1 - erf(x)",
    "sinc": "where(x == 0, 1, sin(pi * x) / (pi * x))",
    "fmod": "sign(a) * (abs(a) % abs(b))",
    "logaddexp": "maximum(a, b) + log1p(exp(-abs(a - b)))",
    "add": "a + b",
    "subtract": "a - b",
    "multiply": "a * b",
    "divide": "a / b",
    "remainder": "a % b",
    "negative": "-x",
}
_BY_HAND = "a formula cannot state that: write this operator's kernel by hand"
_REMARKS = {
    "max": "`maximum(a, b)` compares two values, and `amax(x, axes)` reduces one",
    "min": "`minimum(a, b)` compares two values, and `amin(x, axes)` reduces one",
    "len": "write `size(x, 0)`",
    "split": "`split(x, 2, axis)` takes the number of parts, as NumPy's does",
    "chunk": "write `split(x, 2, axis)`",
    "gather": "write `take_along_axis(x, ids, axis)`",
    **dict.fromkeys(("dot", "mm", "bmm"), "write `a @ b`"),
    **dict.fromkeys(("view", "flatten", "ravel"), "write `reshape(x, dims)`"),
    **dict.fromkeys(("float", "int", "cast", "to", "half"), 'write `astype(x, "float32")`, or another dtype'),
    **dict.fromkeys(("sort", "argsort", "topk", "nonzero", "unique", "median", "conv2d"), _BY_HAND),
}
_PROPERTIES = {"shape": "shape({})", "ndim": "rank({})", "size": "numel({})", "T": "transpose({})", "dtype": "{}"}


def unknown_function(call: Call, tensors: Collection[str]) -> ExprError:
    owner, _, name = call.function.rpartition(".")
    if call.function == "=":
        return ExprError("unexpected `=`", call.offset, "compare with `==`")
    if owner in tensors and name in NAMES:
        message = f"`{call.function}` is a method, and a formula has only functions"
        return ExprError(message, call.offset, f"write `{name}({owner}{', …' if call.args else ''})`")
    name = name if owner in tensors else without_module(call.function)
    help = f"write `{RECIPES[name]}`" if name in RECIPES else _REMARKS.get(name) or did_you_mean(name, NAMES, shown=40)
    return ExprError(f"unknown function `{call.function}`", call.offset, help)


def unknown_name(node: Name, known: Collection[str]) -> ExprError:
    owner, _, name = node.name.rpartition(".")
    if owner in known and name in _PROPERTIES:
        message = f"`{node.name}` is a property, and a formula has only functions"
        return ExprError(message, node.offset, f"write `{_PROPERTIES[name].format(owner)}`")
    return ExprError(f"unknown name `{node.name}`", node.offset, did_you_mean(node.name, known))


def check_measure(call: Bound, op: Operator) -> None:
    """Among values, `x[1:]` is a view, and inside `numel` it would be part of a shape."""
    match call.args["x"]:
        case Call("slice", (Name(name), *_)) if call.name != "size" and op.input(name):
            help = f"write `{call.name}(shape({name})[…])` for the sizes, or give the slice a name of its own"
            raise ExprError(f"this could be a slice of `{name}` or of its shape", call.offset, help)


def for_syntax(before: str, rest: str) -> str | None:
    """The parser stopped between the two."""
    if re.match(r"[-+*/]=", rest):
        return "write it out, as in `y = y + 1`"
    if re.search(r"[0-9.]\Z", before) and re.match(r"\w", rest):
        return "a number has no suffix or separator, and a product needs its `*`"
    if re.search(r"(\A|[\n;])\s*(for|while)\s*\Z", before):
        return NO_LOOPS
    if rest.startswith("[") and re.search(r"(\A|[\n;])\s*\w+\s*\Z", before):
        return f"assign to the whole tensor: {NO_LOOPS}"
    if rest[:1] in ("&", "|") and before.endswith(rest[0]):
        return f"write `{'and' if rest[0] == '&' else 'or'}`"
    return None
