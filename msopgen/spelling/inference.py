"""An operator's checks and shape rules as statements over `templates/proto/inference.h`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msopgen.model.operator import Attribute, AttrKind, Group, Operator, Tensor
from msopgen.model.rules import Name, Symbol
from msopgen.spelling import cpp, cpp_rules, ge

_WIDTH = 120
# What the statements themselves mention, and a variable must therefore not hide.
_TAKEN = frozenset({"op", "node", "rules", "std", "int64_t", "Input", "OptionalInput", "DynamicInput", "Output",
                    "DynamicOutput", "GraphNode", "Member", "member"})  # fmt: skip


class OutputStatement(NamedTuple):
    name: str
    code: str
    assumed: str  # what stands in for a missing rule, or empty


def checks(op: Operator) -> list[str]:
    """In this order, since the later ones read the attributes that the counts derive."""
    return [*_counts(op), *(line for attr in op.attrs for line in _limits(attr)), *(_dtypes(op, g) for g in op.groups)]


def shapes(op: Operator) -> tuple[list[str], list[OutputStatement]]:
    """The variables that the rules read, and then a statement for each output."""
    paired = {output.name: op.paired_inputs(output) for output in op.outputs}
    read = (name for output in op.outputs for name in op.rule_of(output).names if name not in paired[output.name])
    names = list(dict.fromkeys(read))
    local = dict(zip(names, cpp.identifiers((name.name for name in names), _TAKEN), strict=True))
    statements = []
    for output in op.outputs:
        port = _port(output, is_input=False)
        own = {name: f"node.ShapeOf(DynamicInput({cpp.string(name.name)}), member)" for name in paired[output.name]}
        shape = cpp_rules.expression(op.rule_of(output), local | own)
        code = f"node.SetOutput({port}, {shape});"
        if own:
            code = f"for (const Member& member : node.Members({port})) {{\n    node.SetOutput(member, {shape});\n  }}"
        statements.append(OutputStatement(output.name, code, cpp_rules.assumption(op, output)))
    return [_declaration(op, name, local[name]) for name in names], statements


def port_counts(op: Operator) -> str:
    if not ge.needs_port_counts(op):
        return ""
    start = f"node.RecordCounts({cpp.string(ge.PORT_COUNTS)}, "
    return start + cpp.braced(_ports(op, range(len(op.ports))), len(start) + 2) + ");"


def _port(tensor: Tensor, is_input: bool) -> str:
    return f"{ge.port_macro(tensor, is_input).title().replace('_', '')}({cpp.string(tensor.name)})"


def _ports(op: Operator, indices: Iterable[int]) -> list[str]:
    ports = op.ports
    return [_port(ports[index], index < len(op.inputs)) for index in indices]


def _counts(op: Operator) -> Iterator[str]:
    seen = set()
    for index, tensor in enumerate(op.ports):
        if not (attr := op.attr(tensor.count)):
            continue
        is_input = index < len(op.inputs)
        arguments = f"({cpp.string(attr.name)}, {_port(tensor, is_input)});"
        derived = is_input and attr.name not in seen
        seen.add(attr.name)
        if derived and attr.kind is AttrKind.INT:
            yield f"node.DeriveCount{arguments}"
        elif derived and attr.kind is AttrKind.LIST_TYPE:
            yield f"node.DeriveDTypes{arguments}"
        else:
            yield f"node.CountedBy<{_type(attr.kind)}>{arguments}"


def _type(kind: AttrKind) -> str:
    return ge.value_type(kind).replace("ge::", "")


def _limits(attr: Attribute) -> Iterator[str]:
    name = cpp.string(attr.name)
    if attr.allowed:
        method = "AttrItemsAreAmong" if attr.kind.is_list else "AttrIsOneOf"
        start = f"node.{method}<{_type(attr.kind.element)}>({name}, "
        yield start + cpp.braced(map(ge.literal, attr.allowed), len(start) + 2) + ");"
    if attr.minimum is not None:
        minimum = float(attr.minimum) if attr.kind is AttrKind.FLOAT else attr.minimum
        yield f"node.AttrIsAtLeast<{_type(attr.kind)}>({name}, {ge.literal(minimum)});"


def _dtypes(op: Operator, group: Group) -> str:
    ports = _ports(op, group.ports)
    mixed = op.ports[group.ports[0]].mixed
    uniform = all(len(set(row)) == 1 for row in group.rows)
    start = f"node.{'MixedDTypes' if mixed else 'SameDType' if uniform else 'DTypeRows'}("
    column = len(start) + 2
    arguments = [ports[0] if mixed else cpp.braced(ports, column)]
    if uniform:
        arguments.append(cpp.braced((ge.dtype(row[0]) for row in group.rows), column))
    else:
        rows = (cpp.braced(map(ge.dtype, row), column + 1) for row in group.rows)
        arguments.append(cpp.braced(rows, column, width=0))
    if group.selector and group.selector.kind.is_list == mixed:
        arguments.append(cpp.string(group.selector.name))
    elif source := dtype_source(op, group):
        arguments.append(_port(source, is_input=True))
    one_line = ", ".join(arguments)
    fits = "\n" not in one_line and column + len(one_line) + 2 <= _WIDTH
    return start + (one_line if fits else (",\n" + " " * column).join(arguments)) + ");"


def dtype_source(op: Operator, group: Group) -> Tensor | None:
    """The mixed input that a mixed output follows when no attribute states its dtypes."""
    port = op.ports[group.ports[0]]
    if not port.mixed or group.ports[0] < len(op.inputs):
        return None
    return next((tensor for tensor in op.inputs if tensor.mixed and tensor.group == port.group), None)


def _declaration(op: Operator, name: Name, variable: str) -> str:
    if tensor := op.input(name.name):
        if name.symbol is Symbol.TENSORS:
            return f"const auto {variable} = node.ShapesOf({_port(tensor, is_input=True)});"
        return f"const rules::Shape {variable} = node.ShapeOf({_port(tensor, is_input=True)});"
    kind = {Symbol.INT: AttrKind.INT, Symbol.BOOL: AttrKind.BOOL, Symbol.LIST_INT: AttrKind.LIST_INT}[name.symbol]
    return f"const auto {variable} = node.Attr<{_type(kind)}>({cpp.string(name.name)});"
