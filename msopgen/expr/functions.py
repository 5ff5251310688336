"""The functions and operators of the shape language. A new one is a row here, and a body in C++ and in Python."""

from __future__ import annotations

from typing import NamedTuple


class Function(NamedTuple):
    """`signatures` are tried in order. Their words are sorts, `flag` for anything that can be true, and `axes` for
    one axis or a list. A first parameter that ends in `…` repeats.
    """

    cpp: str  # its body in `namespace rules`, or the C++ operator
    signatures: str
    usage: str = ""  # empty for syntax, which cannot be called by name


FUNCTIONS = {
    "+": Function("+", "int int -> int | ints ints -> ints"),
    "-": Function("-", "int int -> int"),
    "*": Function("*", "int int -> int"),
    "//": Function("FloorDiv", "int int -> int"),
    "list": Function("List", "-> ints | int… -> ints"),
    "index": Function("[]", "ints int -> int"),
    "slice": Function("Slice", "ints int int int -> ints"),
    "broadcast": Function("Broadcast", "ints… ints -> ints", "broadcast(x, y, …)"),
    "concat": Function("Concat", "ints… int -> ints", "concat(x, …, axis)"),
    "reduce": Function("Reduce", "ints axes flag -> ints", "reduce(x, axes, keep_dims)"),
    "with_dim": Function("WithDim", "ints int int -> ints", "with_dim(x, axis, size)"),
    "unknown": Function("Shape::Unknown", "-> ints", "unknown()"),
    "numel": Function("Numel", "ints -> int", "numel(x)"),
    "rank": Function("Rank", "ints -> int", "rank(x)"),
    "min": Function("Min", "int int -> int", "min(a, b)"),
    "max": Function("Max", "int int -> int", "max(a, b)"),
    "at_most": Function("AtMost", "int -> int", "at_most(n)"),
}
