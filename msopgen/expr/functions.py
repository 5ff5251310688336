"""The functions and operators of the shape language.

A new one is a row here, a body in `templates/common/rule_*.h`, and a body of its name in `bodies.py`.
"""

from __future__ import annotations

from typing import NamedTuple


class Function(NamedTuple):
    """The first of the `signatures` that fits is taken.

    Their words are sorts, `flag` for anything that can be true or false, and `axes` for one axis or a list.
    A first parameter that ends in `…` repeats.
    """

    cpp: str  # its body in `namespace rules`, or the C++ operator
    signatures: str
    usage: str = ""  # empty for what only syntax or the typer calls


def _each(signature: str, sorts: str) -> str:
    return " | ".join(signature.replace("T", sort) for sort in sorts.split())


_LISTS = "bools ints floats strings lists"
_ANY = f"bool int float string {_LISTS}"
_ARITHMETIC = _each("T T -> T", "int float")
_EXTREME = _each("Ts -> T", "int float") + " | " + _each("T… T -> T", "int float")

FUNCTIONS = {
    "+": Function("+", f"{_ARITHMETIC} | {_each('T T -> T', _LISTS)}"),
    "-": Function("-", _ARITHMETIC),
    "*": Function("*", f"{_ARITHMETIC} | {_each('T int -> T', _LISTS)} | {_each('int T -> T', _LISTS)}"),
    "/": Function("/", "float float -> float"),
    "//": Function("FloorDiv", "int int -> int"),
    "%": Function("Mod", "int int -> int"),
    "**": Function("Power", "int int -> int"),
    **{sign: Function(sign, _each("T T -> bool", _ANY)) for sign in ("==", "!=")},
    **{sign: Function(sign, _each("T T -> bool", "int float")) for sign in ("<", "<=", ">", ">=")},
    "in": Function("In", _each("T Ts -> bool", "int float string") + " | ints lists -> bool"),
    "not": Function("!", "flag -> bool"),
    "and": Function("&&", "bool bool -> bool"),
    "or": Function("||", "bool bool -> bool"),
    "if": Function("If", _each("flag T T -> T", _ANY)),
    "list": Function("List", f"-> ints | {_each('T… -> Ts', 'bool int float string')} | ints… -> lists"),
    "index": Function("[]", _each("Ts int -> T", "bool int float string") + " | lists int -> ints"),
    "slice": Function("Slice", _each("T int int int -> T", _LISTS)),
    "broadcast": Function("Broadcast", "ints… ints -> ints", "broadcast(x, y, …)"),
    "concat": Function("Concat", "lists… int -> ints", "concat(x, …, axis)"),
    "reduce": Function("Reduce", "ints axes flag -> ints", "reduce(x, axes, keep_dims)"),
    "reshape": Function("Reshape", "ints ints -> ints", "reshape(x, dims)"),
    "with_dim": Function("WithDim", "ints int int -> ints", "with_dim(x, axis, size)"),
    "sliced": Function("Sliced", "ints int int int int -> ints", "sliced(x, axis, start, stop, step)"),
    "spliced": Function("Spliced", "ints int ints -> ints", "spliced(x, axis, dims)"),
    "split": Function("Split", "ints int int -> ints", "split(x, parts, axis)"),
    "expand_dims": Function("ExpandDims", "ints int -> ints", "expand_dims(x, axis)"),
    "transpose": Function("Transposed", "ints ints -> ints", "transpose(x, perm)"),
    "matmul": Function("Matmul", "ints ints -> ints", "matmul(a, b)"),
    "broadcast_axes": Function("BroadcastAxes", "ints ints -> ints", "broadcast_axes(x, whole)"),
    "unknown": Function("Shape::Unknown", "-> ints", "unknown()"),
    "at_most": Function("AtMost", "int -> int", "at_most(n)"),
    "numel": Function("Numel", "ints -> int", "numel(x)"),
    "rank": Function("Rank", "ints -> int", "rank(x)"),
    "len": Function("Length", _each("T -> int", _LISTS), "len(list)"),
    "sum": Function("Sum", _each("Ts -> T", "int float"), "sum(list)"),
    "prod": Function("Product", _each("Ts -> T", "int float"), "prod(list)"),
    "min": Function("Min", _EXTREME, "min(a, b, …) or min(list)"),
    "max": Function("Max", _EXTREME, "max(a, b, …) or max(list)"),
    "all": Function("All", "ints -> bool", "all(condition for d in x)"),
    "any": Function("Any", "ints -> bool", "any(condition for d in x)"),
    "range": Function("Range", "int -> ints | int int -> ints | int int int -> ints", "range(begin, end, step)"),
    "abs": Function("Abs", _each("T -> T", "int float"), "abs(n)"),
    "ceil": Function("Ceil", _each("T -> int", "int float"), "ceil(n / m)"),
    "floor": Function("Floor", _each("T -> int", "int float"), "floor(n / m)"),
    "int": Function("Int", _each("T -> int", "bool int float"), "int(n)"),
    "float": Function("Float", _each("T -> float", "int float"), "float(n)"),
    "floats": Function("Floats", "ints -> floats"),
    "decimal": Function("Decimal", _each("T -> T", "float floats")),
    "only": Function("Only", _each("Ts -> T", "int float")),
    "given": Function("Given", _each("bool T string -> T", "ints floats")),
    "indices": Function("Indices", _each("T -> ints", _LISTS)),
    "ceil_div": Function("CeilDiv", "int int -> int"),
    "range_length": Function("RangeLength", "int int int -> int"),
}
# These take the name of an input, and give what its shape does not tell.
READERS = {"value": "value(k)", "values": "values(axes)", "present": "present(bias)", "shapes": "shapes(xs)"}
