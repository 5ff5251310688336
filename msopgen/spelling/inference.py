"""An operator's checks and shape rules as statements over `templates/proto/inference.h`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from msopgen.model.operator import Attribute, AttrKind, Group, Operator, Tensor
from msopgen.model.rules import Rule, Symbol
from msopgen.spelling import aicpu, cpp, cpp_rules, ge

_WIDTH = 120
# What the statements themselves mention, and a variable must therefore not hide.
_TAKEN = frozenset({"op", "node", "rules", "std", "int64_t", "Input", "OptionalInput", "DynamicInput", "Output",
                    "DynamicOutput", "GraphNode", "Member", "member", "inputs", "InputValues", "GiveRanges", "Flatten",
                    "RequireBlocks"})  # fmt: skip
_identifiers = partial(cpp.identifiers, taken=_TAKEN)


class OutputStatement(NamedTuple):
    name: str
    code: str
    assumed: str  # what stands in for a missing rule, or empty


class _Graph(NamedTuple):
    op: Operator

    def input(self, tensor: Tensor, symbol: Symbol | None, paired: bool) -> str:
        port = _port(tensor, is_input=True)
        if symbol is Symbol.PRESENT:
            return f"node.Count({port}) > 0"
        if symbol is Symbol.VALUES:
            before = range(self.op.inputs.index(tensor))
            listed = f", {{{', '.join(_ports(self.op, before))}}}"
            return f"inputs.Of({port}{listed if any(self.op.inputs[i].optional for i in before) else ''})"
        method = "ShapesOf" if symbol is Symbol.TENSORS else "ShapeOf"
        return f"node.{method}({port}{', member' if paired else ''})"

    def attribute(self, attr: Attribute) -> str:
        return f"node.Attr<{_type(attr.kind)}>({cpp.string(attr.name)})"


def checks(op: Operator) -> list[str]:
    """In this order, since the later ones read the attributes that the counts derive."""
    limits = (line for attr in op.attrs for line in cpp_rules.limits(attr, _Graph(op).attribute(attr)))
    dtypes = (_dtypes(op, group) for group in op.groups)
    requirements = cpp_rules.requirements(op, _Graph(op), set(Symbol), _identifiers)
    return [*_counts(op), *limits, *dtypes, *_input_values(op, op.requires), *requirements]


def _input_values(op: Operator, rules: Iterable[Rule]) -> list[str]:
    names = cpp.braced((cpp.string(tensor.name) for tensor in op.value_inputs), 0)
    return [f"InputValues inputs(op, node, {names});"] if any(rule.reads_values for rule in rules) else []


def shapes(op: Operator, on_aicpu: bool) -> tuple[list[str], list[OutputStatement]]:
    """The variables that the rules read, and then a statement for each output."""
    declarations, outputs = cpp_rules.outputs(op, _Graph(op), set(Symbol), _identifiers)
    statements = []
    for output in outputs:
        port, shape = _port(output.tensor, is_input=False), output.expression
        whole, each = cpp_rules.call("node.SetOutput", port, shape), f"node.SetOutput(member, {shape});"
        code = output.statement(whole, f"const Member& member : node.Members({port})", each)
        statements.append(OutputStatement(output.tensor.name, code, output.assumed))
    statements += [OutputStatement("", code, "") for code in _for_the_engine(op, on_aicpu)]
    return [*_input_values(op, map(op.rule_of, op.outputs)), *declarations], statements


def _for_the_engine(op: Operator, on_aicpu: bool) -> Iterator[str]:
    if any(op.rule_of(output).bounded for output in op.outputs):
        outputs = _ports(op, range(len(op.inputs), len(op.ports)))
        yield f"GiveRanges(op, node, {cpp.braced(outputs, len('  GiveRanges(op, node, '))});"
    if any(tensor.mutable and not op.output(tensor.name) for tensor in op.inputs):
        yield 'op.SetAttr("_input_mutable", true);  // so that no other node shares what the kernel changes'
    if not on_aicpu:
        return
    for attr in op.attrs:
        if attr.kind is AttrKind.LIST_LIST_INT:
            yield f"Flatten(op, node, {cpp.string(attr.name)}, {cpp.string(f'msopgen_flat_{attr.name}')});"
    if aicpu.runs_in_blocks(op):
        yield f"RequireBlocks(node, {_port(op.inputs[0], is_input=True)});"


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
    elif source := op.dtype_source(group):
        arguments.append(_port(source, is_input=True))
    one_line = ", ".join(arguments)
    fits = "\n" not in one_line and column + len(one_line) + 2 <= _WIDTH
    return start + (one_line if fits else (",\n" + " " * column).join(arguments)) + ");"
