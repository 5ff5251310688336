"""The `OpDef` of an operator, and the host code that reads and checks its attributes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from msopgen.model.dtypes import SIGNED, UNSIGNED, DType
from msopgen.model.operator import Attribute, Operator
from msopgen.spelling import ascendc, cpp, ge
from msopgen.spelling.cpp_rules import limits
from msopgen.targets.ai_core import Column, aligned_columns
from msopgen.targets.ascendc.ports import Port

_CALL_INDENT = 8


class PortDefinition(NamedTuple):
    port: Port
    calls: list[str]


class HostAttribute(NamedTuple):
    attr: Attribute
    member: str  # of the struct `Attributes`
    type: str
    definition: str
    limits: list[str]


def ports(op: Operator, all_ports: list[Port]) -> Iterator[PortDefinition]:
    # A graph reads a shape for every output or for none, and aclnn only for those that are marked.
    reports_shapes = any(port.bounded for port in all_ports)
    for port, (dtypes, formats) in zip(all_ports, aligned_columns([*op.columns(), *added_columns(op)]), strict=True):
        spelled = [f"ge::FORMAT_{name}" for name in formats]
        lists = {"DataType": list(map(ascendc.dtype, dtypes)), "Format": spelled, "UnknownShapeFormat": spelled}
        calls = [f".ParamType({port.tensor.presence.name})"]
        calls += [f".{name}({cpp.braced(items, _CALL_INDENT + len(name) + 2)})" for name, items in lists.items()]
        if port.is_input and port.tensor in op.value_inputs:
            # REQUIRED would refuse a graph in which the values are no constant.
            calls.append(".ValueDepend(OPTIONAL)")
        if reports_shapes and not port.is_input:
            calls.append(".OutputShapeDependOnCompute()")
        yield PortDefinition(port, calls)


def added_columns(op: Operator) -> list[Column]:
    """The aclnn API passes integers that are read by value as int64, and its build stops unless that is listed."""
    integers = [op.inputs.index(tensor) for tensor in op.value_inputs if set(tensor.dtypes) <= {*SIGNED, *UNSIGNED}]
    if not integers:
        return []
    columns = list(op.columns())
    listed = {tuple(dtype for dtype, _ in column) for column in columns}
    twins = (tuple((DType.INT64 if k in integers else d, f) for k, (d, f) in enumerate(column)) for column in columns)
    return [twin for twin in dict.fromkeys(twins) if tuple(dtype for dtype, _ in twin) not in listed]


def members(op: Operator) -> dict[str, str]:
    """Each attribute's name in the struct `Attributes`."""
    names = [attr.name for attr in op.attrs]
    return dict(zip(names, ascendc.identifiers(names, ["Attributes"]), strict=True))


def attributes(op: Operator) -> list[HostAttribute]:
    return [
        HostAttribute(
            attr, name, ge.value_type(attr.kind), ascendc.attr_definition(attr), list(limits(attr, f"attrs.{name}"))
        )
        for attr, name in zip(op.attrs, members(op).values(), strict=True)
    ]
