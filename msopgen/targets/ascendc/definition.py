"""The `OpDef` of an operator, and the host code that reads and checks its attributes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from msopgen.model.operator import Attribute, AttrKind, Operator
from msopgen.spelling import ascendc, cpp, ge
from msopgen.spelling.ascendc import call
from msopgen.targets.ai_core import aligned_columns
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
    for port, (dtypes, formats) in zip(all_ports, aligned_columns(op), strict=True):
        spelled = [f"ge::FORMAT_{name}" for name in formats]
        lists = {"DataType": list(map(ascendc.dtype, dtypes)), "Format": spelled, "UnknownShapeFormat": spelled}
        calls = [f".ParamType({port.tensor.presence.name})"]
        calls += [f".{name}({cpp.braced(items, _CALL_INDENT + len(name) + 2)})" for name, items in lists.items()]
        if port.bounded:
            calls.append(".OutputShapeDependOnCompute()")
        yield PortDefinition(port, calls)


def members(op: Operator) -> dict[str, str]:
    """Each attribute's name in the struct `Attributes`."""
    names = [attr.name for attr in op.attrs]
    return dict(zip(names, ascendc.identifiers(names, ["Attributes"]), strict=True))


def attributes(op: Operator) -> list[HostAttribute]:
    return [
        HostAttribute(attr, name, ge.value_type(attr.kind), ascendc.attr_definition(attr), list(_limits(attr, name)))
        for attr, name in zip(op.attrs, members(op).values(), strict=True)
    ]


def _limits(attr: Attribute, member: str) -> Iterator[str]:
    value = f"attrs.{member}"
    if attr.allowed:
        allowed = ", ".join(map(ge.literal, attr.allowed))
        shown = ", ".join(item if isinstance(item, str) else str(item).lower() for item in attr.allowed)
        message = cpp.string(f"attribute `{attr.name}` allows only: {shown}")
        among = f"host::Among<{ge.value_type(attr.kind.element)}>({value}, {{{allowed}}})"
        yield call("node.Require", among, message)
    if attr.minimum is None or (attr.kind.is_list and attr.minimum <= 0):
        return
    if attr.kind.is_list:
        holds, demand = f"{value}.size() >= {int(attr.minimum)}", f"needs at least {attr.minimum} items"
    else:
        minimum = float(attr.minimum) if attr.kind is AttrKind.FLOAT else attr.minimum
        holds, demand = f"{value} >= {ge.literal(minimum)}", f"must be at least {attr.minimum}"
    yield call("node.Require", holds, cpp.string(f"attribute `{attr.name}` {demand}"))
