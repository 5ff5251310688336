"""Give a tree of the shape language its symbols and sorts, or raise `ExprError`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from msopgen.diagnostics import did_you_mean
from msopgen.expr.functions import FUNCTIONS
from msopgen.expr.parser import ExprError, parse
from msopgen.model.operator import Attribute, AttrKind, Tensor
from msopgen.model.rules import Call, Literal, Name, Node, Rule, Sort, Symbol

Scope = Mapping[str, Name]
_ATTR_SORTS = {AttrKind.INT: Sort.INT, AttrKind.LIST_INT: Sort.INTS, AttrKind.BOOL: Sort.BOOL}


def scope_of(inputs: Iterable[Tensor], attrs: Iterable[Attribute]) -> Scope:
    """An input hides an attribute of its name."""
    names = [Name(attr.name, Symbol.ATTRIBUTE, _ATTR_SORTS[attr.kind]) for attr in attrs if attr.kind in _ATTR_SORTS]
    names += [Name(port.name, Symbol.OPTIONAL_INPUT if port.optional else Symbol.INPUT, Sort.INTS) for port in inputs]
    return {name.name: name for name in names}


def parse_rule(text: str, scope: Scope) -> Rule:
    (tree,), _ = _fitted([typed(parse(text), scope)], "ints -> ints")
    _check_positions(tree, is_result=True)
    return Rule(" ".join(text.split()), tree)


def typed(node: Node, scope: Scope) -> Node:
    if isinstance(node, Name):
        if node.name not in scope:
            message = f"`{node.name}` is not an input or an int, list_int or bool attribute"
            raise ExprError(message, node.offset, did_you_mean(node.name, scope))
        return replace(scope[node.name], offset=node.offset)
    if isinstance(node, Literal):
        return node
    name, args = node.function, [typed(arg, scope) for arg in node.args]
    if name == "neg":
        name, args = "-", [Literal(0), *args]
    if name not in FUNCTIONS or (name == "slice" and args[-1] != Literal(None)):
        help = did_you_mean(name, (name for name, row in FUNCTIONS.items() if row.usage))
        raise ExprError(f"unknown function `{name}`", node.offset, "divide with `//`" if name == "/" else help)
    if name == "//" and args[1] == Literal(0):
        raise ExprError("division by zero", args[1].offset, "divide by another number")
    if name == "concat":
        args[:-1] = map(_every_tensor, args[:-1])
    fitted, sort = _fitted(args, FUNCTIONS[name].signatures, node)
    return Call(name, fitted, sort, node.offset)


def _fitted(args: Sequence[Node], signatures: str, call: Call | None = None) -> tuple[tuple[Node, ...], Sort]:
    """The arguments as the first signature that fits takes them, and its result."""
    misfits = []
    for *words, _, result in map(str.split, signatures.split("|")):
        words = [word.rstrip("…") for word in words[:1] * (len(args) - len(words)) if "…" in word] + words
        if len(words) == len(args):
            converted = [_converted(arg, word.rstrip("…")) for arg, word in zip(args, words, strict=True)]
            if None not in converted:
                return tuple(filter(None, converted)), Sort[result.upper()]
            misfits.append((converted.index(None), words))
    if not misfits and call:
        usage = FUNCTIONS[call.function].usage
        raise ExprError(f"wrong number of arguments for `{call.function}`", call.offset, f"write `{usage}`")
    position, words = max(misfits, key=lambda misfit: misfit[0])
    wanted = Sort[{"flag": "bool", "axes": "ints"}.get(words[position], words[position].rstrip("…")).upper()]
    help = "put sizes in brackets, as in `[n]`" if wanted is Sort.INTS else "take one size with `x[0]` or `numel(x)`"
    found = args[position].sort
    raise ExprError(f"expected {wanted.value}, found {found and found.value}", args[position].offset, help)


def _converted(node: Node, word: str) -> Node | None:
    if word == "axes" and node.sort is Sort.INT:
        return Call("list", (node,), Sort.INTS, node.offset)
    if word == "flag" and node in (Literal(0), Literal(1)):
        return node
    return node if node.sort is Sort[{"flag": "bool", "axes": "ints"}.get(word, word).upper()] else None


def _every_tensor(node: Node) -> Name:
    if not (isinstance(node, Name) and node.symbol in (Symbol.INPUT, Symbol.OPTIONAL_INPUT)):
        help = "name the inputs and then the axis, as in `concat(xs, 0)`"
        raise ExprError("`concat` joins inputs", node.offset, help)
    return replace(node, symbol=Symbol.TENSORS)


def _check_positions(node: Node, is_result: bool, parent: str = "") -> None:
    """Bounds and absent inputs have no meaning inside arithmetic, so they are confined."""
    if isinstance(node, Name) and node.symbol is Symbol.OPTIONAL_INPUT and parent != "broadcast":
        help = "use it only as an argument of `broadcast` or `concat`"
        raise ExprError(f"optional input `{node.name}` may have no shape", node.offset, help)
    if not isinstance(node, Call):
        return
    if node.function == "at_most" and not is_result:
        help = "write it as in `[at_most(n), 3]`"
        raise ExprError("`at_most` must be a whole dimension of the result", node.offset, help)
    for position, arg in enumerate(node.args):
        joins = node.function in ("list", "+") and node.sort is Sort.INTS
        _check_positions(arg, is_result and (joins or (node.function, position) == ("with_dim", 2)), node.function)
