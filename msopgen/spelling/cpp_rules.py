"""Shape rules and attribute limits as C++ over `templates/common`, for any API that can hand out shapes."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from msopgen.expr.functions import FUNCTIONS
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor, Value
from msopgen.model.rules import Call, Literal, Name, Node, Sort, Symbol
from msopgen.spelling import cpp, ge

Naming = Callable[[Iterable[str]], list[str]]  # from the names wanted to those that can be declared


class Access(Protocol):
    """How one API reads what a name stands for. An absent input is a scalar, and an attribute has `ge.value_type`."""

    def input(self, tensor: Tensor, symbol: Symbol | None, paired: bool) -> str:
        """A `rules::Shape`, or a vector of them. A paired input goes with the output's `member`."""

    def attribute(self, attr: Attribute) -> str: ...


class Output(NamedTuple):
    tensor: Tensor
    expression: str
    paired: bool  # it is evaluated for each `member` of a dynamic output
    assumed: str  # what stands in for a missing rule, or empty


def outputs(
    op: Operator, access: Access, declared: Container[Symbol | None] = (), identifiers: Naming = cpp.identifiers
) -> tuple[list[str], list[Output]]:
    """Declarations of the names whose symbol is among `declared`, and then each output's shape."""
    paired = {output.name: op.paired_inputs(output) for output in op.outputs}
    read = (name for output in op.outputs for name in op.rule_of(output).names if name not in paired[output.name])
    names = [name for name in dict.fromkeys(read) if name.symbol in declared]
    local = dict(zip(names, identifiers([name.name for name in names]), strict=True))

    def code(name: Name, is_paired: bool = False) -> str:
        attr, tensor = op.attr(name.name), op.input(name.name)
        return access.input(tensor, name.symbol, is_paired) if tensor else access.attribute(attr) if attr else ""

    found = []
    for output in op.outputs:
        rule, own = op.rule_of(output), paired[output.name]
        variables = {name: code(name, True) if name in own else local.get(name) or code(name) for name in rule.names}
        assumed = "its rank is unknown" if rule.unknown else f"it takes the shape of `{rule.text}`"
        stated = output.rule or rule.text == output.name
        found.append(Output(output, expression(rule.tree, variables), bool(own), "" if stated else assumed))
    return [f"const auto {local[name]} = {code(name)};" for name in names], found


def limits(
    attr: Attribute, value: str, literal: Callable[[Value], str] = ge.literal, node: str = "node"
) -> Iterator[str]:
    """Statements that make `node` fail where `allowed` or `minimum` is broken."""
    arguments = f"{node}, {cpp.string(attr.name)}, {value}, "
    if attr.allowed:
        start = f"rules::Allowed({arguments}"
        yield start + cpp.braced(map(literal, attr.allowed), len(start) + 2) + ");"
    if attr.minimum is not None:
        minimum = float(attr.minimum) if attr.kind is AttrKind.FLOAT else attr.minimum
        yield f"rules::AtLeast({arguments}{literal(minimum)});"


def expression(node: Node, variables: Mapping[Name, str]) -> str:
    """`variables` has the C++ for each name. `rules` must name the namespace `msopgen::rules`."""
    if isinstance(node, Literal):
        return "rules::kEnd" if node.value is None else ge.literal(node.value)
    if isinstance(node, Name):
        is_list = node.symbol is Symbol.ATTRIBUTE and node.sort is Sort.INTS
        return f"rules::Shape::Values({variables[node]})" if is_list else variables[node]
    body, args = FUNCTIONS[node.function].cpp, [expression(arg, variables) for arg in node.args]
    operands = [f"({code})" if _is_infix(arg) else code for arg, code in zip(node.args, args, strict=True)]
    if _is_infix(node):
        # One operand must be a Dim, or the arithmetic would be the built-in one, which can overflow.
        plain = node.sort is Sort.INT and not any(isinstance(arg, Call) for arg in node.args)
        return f"{f'rules::Dim({args[0]})' if plain else operands[0]} {body} {operands[1]}"
    if node.function == "index":
        return f"{operands[0]}[{args[1]}]"
    if node.function == "slice":
        args = [args[0], "0" if node.args[1] == Literal(None) else args[1], args[2]]
    if node.function == "concat":
        args = ["{" + ", ".join(args[:-1]) + "}", args[-1]]
    return f"rules::{body}({', '.join(args)})"


def _is_infix(node: Node) -> bool:
    return isinstance(node, Call) and FUNCTIONS[node.function].cpp in "+-*"
