"""Shape and dtype inference, as statements over `templates/ascendc/node.h`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from msopgen.model.operator import Attribute, Group, Operator, Tensor
from msopgen.model.rules import Symbol
from msopgen.spelling import ascendc, cpp, cpp_rules
from msopgen.spelling.ascendc import call
from msopgen.targets.ascendc.definition import members
from msopgen.targets.ascendc.flat_inputs import with_flat_inputs
from msopgen.targets.ascendc.ports import Port

_TAKEN = ("context", "node", "member", "attrs", "Attributes", "ReadAttributes")
DECLARED = (Symbol.INPUT, Symbol.OPTIONAL_INPUT, Symbol.PRESENT)
identifiers = partial(ascendc.identifiers, taken=_TAKEN)


class Statement(NamedTuple):
    code: str
    # The output that it sets, and what stands in for a missing rule.
    output: str = ""
    assumed: str = ""


def ranges(op: Operator, ports: list[Port]) -> list[Statement]:
    """CANN asks for ranges only where the kernel decides a shape: it allocates the upper bound."""
    return shapes(op, ports) if any(port.bounded for port in ports) else []


def dtypes(op: Operator, ports: list[Port]) -> list[str]:
    return [line for group in op.groups for line in _group_dtypes(group, [ports[index] for index in group.ports])]


class Access:
    """For a function that has `context` (of inference or of tiling), `node` and `attrs`."""

    def __init__(self, op: Operator, ports: list[Port]) -> None:
        self._inputs, self._members = {port.name: port for port in ports if port.is_input}, members(op)

    def input(self, tensor: Tensor, symbol: Symbol | None, paired: bool) -> str:
        port = self._inputs[tensor.name].host_port
        if symbol is Symbol.PRESENT:
            return f"{port}.count > 0"
        method = {Symbol.TENSORS: "ShapesOf", Symbol.VALUES: "ContentsOf"}.get(symbol or Symbol.INPUT, "ShapeOf")
        return f"node.{method}(context, {f'member.Of({port})' if paired else port})"

    def attribute(self, attr: Attribute) -> str:
        return f"attrs.{self._members[attr.name]}"


def requirements(op: Operator, ports: list[Port]) -> list[str]:
    """Statements for a function that has the tiling `context`, `node` and `attrs`, and needs no other name."""
    return cpp_rules.requirements(with_flat_inputs(op), Access(op, ports), DECLARED, identifiers)


def shapes(op: Operator, ports: list[Port]) -> list[Statement]:
    declarations, outputs = cpp_rules.outputs(op, Access(op, ports), DECLARED, identifiers, check=True)
    rules = (*map(op.rule_of, op.outputs), *op.requires)
    if any(name.symbol is Symbol.ATTRIBUTE for rule in rules for name in rule.names):
        declarations.insert(0, "const Attributes attrs = ReadAttributes(node);")
    elif any(attr.allowed or attr.minimum is not None for attr in op.attrs):
        declarations.insert(0, "ReadAttributes(node);  // for its checks")
    statements = list(map(Statement, declarations))
    for port, output in zip(ports[len(op.inputs) :], outputs, strict=True):
        whole = cpp_rules.call("node.SetShape", "context", port.host_port, output.expression)
        each = cpp_rules.call("node.SetShape", "context", "member.port", output.expression)
        code = output.statement(whole, f"const host::Member& member : host::Members({port.host_port})", each)
        statements.append(Statement(code, port.name, output.assumed))
    return statements


def _group_dtypes(group: Group, ports: list[Port]) -> Iterator[str]:
    columns = list(zip(*group.rows, strict=True))
    inputs = [(port, column) for port, column in zip(ports, columns, strict=True) if port.is_input]
    undecided = []
    for port, column in list(zip(ports, columns, strict=True))[len(inputs) :]:
        twins = [twin for twin, same in inputs if same == column and not twin.tensor.optional]
        if len(set(column)) == 1:
            yield call("node.SetDataType", "context", port.host_port, ascendc.dtype(column[0]))
        elif twins:
            # A dynamic input may be empty.
            twin = min(twins, key=lambda twin: twin.tensor.dynamic)
            yield call("node.CopyDataType", "context", port.host_port, twin.host_port)
        else:
            undecided.append((port, column))
    if undecided:
        table = inputs + undecided
        rows = zip(*(column for _, column in table), strict=True)
        start = "node.ChooseDataTypes"
        indent = len(start) + 3
        yield call(
            start,
            "context",
            cpp.braced((port.host_port for port, _ in table), indent),
            cpp.braced(
                (cpp.braced(map(ascendc.dtype, row), indent + 1) for row in dict.fromkeys(rows)), indent, width=0
            ),
        )
