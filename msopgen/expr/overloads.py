"""Fit typed arguments to a row of the function table, converting them as Python would."""

from __future__ import annotations

from collections.abc import Sequence

from msopgen.expr.functions import FUNCTIONS
from msopgen.expr.parser import ExprError
from msopgen.model.rules import Call, Literal, Node, Sort

_LENIENT = {"flag": Sort.BOOL, "axes": Sort.INTS}
_HELP = {
    (Sort.INTS, Sort.INT): "put sizes in brackets, as in `[n]`",
    (Sort.INT, Sort.INTS): "take one size with `x[0]` or `numel(x)`, or an input's content with `value(k)`",
    (Sort.FLOAT, Sort.INTS): "take one size with `x[0]` or `numel(x)`, or an input's content with `value(k)`",
    (Sort.INT, Sort.FLOAT): "sizes are whole numbers: divide with `//`, or round with `floor` or `ceil`",
    (Sort.INTS, Sort.FLOATS): "sizes are whole numbers: divide with `//`, or round each with `floor` or `ceil`",
    (Sort.INTS, Sort.LISTS): "join shapes with `+`, as in `x[:1] + y`",
    (Sort.BOOL, Sort.STRING): 'compare it, as in `padding == "SAME"`',
}


def call(function: str, args: Sequence[Node], offset: int) -> Call:
    """By the first signature that fits. If none does, the error is that of the one which got furthest."""
    misfits = []
    for *words, _, result in map(str.split, FUNCTIONS[function].signatures.split("|")):
        if words and words[0].endswith("…"):
            words = [words[0][:-1]] * max(len(args) - len(words) + 1, 1) + words[1:]
        if len(words) == len(args):
            fitted = [_converted(arg, word) for arg, word in zip(args, words, strict=True)]
            if None not in fitted:
                return Call(function, tuple(filter(None, fitted)), Sort[result.upper()], offset)
            position = fitted.index(None)
            misfits.append((position, words[position] != "bool" and words[position] != "bools", words[position]))
    if not misfits:
        usage = FUNCTIONS[function].usage
        raise ExprError(f"wrong number of arguments for `{function}`", offset, f"write `{usage}`")
    position, _, word = max(misfits, key=lambda misfit: misfit[:2])
    raise _misfit(args[position], word)


def expect(node: Node, word: str) -> Node:
    """`word` is as in a signature."""
    converted = _converted(node, word)
    if converted is None:
        raise _misfit(node, word)
    return converted


def _misfit(node: Node, word: str) -> ExprError:
    wanted = _LENIENT.get(word) or Sort[word.upper()]
    assert node.sort is not None
    help = _HELP.get((wanted, node.sort), "the values of one list, comparison or condition must be of one kind")
    return ExprError(f"expected {wanted.value}, found {node.sort.value}", node.offset, help)


def _converted(node: Node, word: str) -> Node | None:
    wanted, found, offset = _LENIENT.get(word) or Sort[word.upper()], node.sort, node.offset
    number = node.value if isinstance(node, Literal) and isinstance(node.value, int) else None
    if found is wanted or (wanted, found) == (Sort.INTS, Sort.BOOLS):
        return node
    if word == "flag" and found is not Sort.STRING:
        measure = call("len", [node], offset) if found and found.item else node
        return call("!=", [measure, Literal(0)], offset) if number is None else Literal(bool(number), offset)
    if word == "axes" and found is Sort.INT:
        return call("list", [node], offset)
    if wanted is Sort.INT and found is Sort.BOOL:
        return call("int", [node], offset)
    if wanted is Sort.FLOAT and found in (Sort.INT, Sort.BOOL):
        return call("float", [node], offset) if number is None else Literal(float(number), offset)
    return call("floats", [node], offset) if wanted is Sort.FLOATS and found in (Sort.INTS, Sort.BOOLS) else None
