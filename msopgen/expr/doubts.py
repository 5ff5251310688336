"""Typed expressions that are legal, but hardly what their author meant."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from msopgen.expr.evaluate import Evaluation, RuleFault, Undecided
from msopgen.expr.typer import Scope
from msopgen.model.dtypes import SIGNED, UNSIGNED
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Name, Node, Sort, Symbol, walk


class Doubt(NamedTuple):
    offset: int
    message: str
    help: str


def shapes_for_values(tree: Node, scope: Scope) -> Iterator[Doubt]:
    for call in _calls(tree):
        for user, name in _lists_of_axes_or_sizes(call):
            if not (isinstance(name, Name) and name.symbol in (Symbol.INPUT, Symbol.OPTIONAL_INPUT)):
                continue
            # One tensor may well take the shape of another, but hardly that of a list of integers.
            if call.function == "reduce" or {*SIGNED, *UNSIGNED}.issuperset(scope.inputs[name.name].dtypes):
                message = f"{user} gets the shape of input `{name.name}`, not its values"
                yield Doubt(name.offset, message, f"for its values, write `values({name.name})`")


def _lists_of_axes_or_sizes(call: Call) -> Iterator[tuple[str, Node]]:
    if call.function in ("reduce", "reshape"):
        yield f"`{call.function}`", call.args[1]
    elif call.function == "in" and isinstance(item := call.args[0], Name) and item.symbol is Symbol.LOCAL:
        yield "`in`", call.args[1]
    elif call.function == "for" and isinstance(variables := call.args[2], Call):
        indices = [inner.args[1] for inner in _calls(call.args[0]) if inner.function == "index"]
        pairs = zip(variables.args, call.args[3:], strict=True)
        yield from (("the comprehension", source) for variable, source in pairs if variable in indices)


def impossible_words(tree: Node, scope: Scope) -> Iterator[Doubt]:
    """Strings that an attribute is compared with, and cannot be."""
    for call in (call for call in _calls(tree) if call.function in ("==", "!=", "in")):
        for name, other in (call.args, call.args[::-1]):
            if not (isinstance(name, Name) and name.symbol is Symbol.ATTRIBUTE and name.name in scope.choices):
                continue
            choices = scope.choices[name.name]
            for word in other.args if isinstance(other, Call) and other.function == "list" else (other,):
                if isinstance(word, Literal) and isinstance(word.value, str) and word.value not in choices:
                    listed = ", ".join(f'"{choice}"' for choice in choices)
                    yield Doubt(word.offset, f'`{name.name}` is never "{word.value}"', f"it is one of {listed}")


def certain_faults(node: Node, is_size: bool) -> Iterator[Doubt]:
    """Parts that read nothing, are always evaluated, and fail. `is_size` says that the value goes into a shape."""
    if not any(isinstance(inner, Name) for inner in walk(node, into_parts=False)):
        try:
            value = Evaluation(Operator(""), {}).value(node)
        except Undecided:
            return
        except RuleFault as fault:
            yield Doubt(node.offset, f"this fails for every input: {fault}", "correct its numbers")
            return
        if is_size and min(value if isinstance(value, list) else [value], default=0) < 0:
            help = "write `at_most(n)` for a size that the kernel decides, or `reshape(x, dims)` to work out a -1"
            yield Doubt(node.offset, "this fails for every input: a size is negative", help)
    elif isinstance(node, Call) and node.function not in ("if", "and", "or", "for"):
        joins = node.function in ("list", "+") and node.sort is Sort.INTS
        for arg in node.args:
            yield from certain_faults(arg, is_size and joins)


def _calls(tree: Node) -> Iterator[Call]:
    return (node for node in walk(tree, into_parts=False) if isinstance(node, Call))
