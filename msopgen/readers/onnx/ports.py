"""The inputs and outputs of a node type: as ONNX's schema has them, or else as the nodes show them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from onnx.defs import OpSchema

from msopgen.diagnostics import Report, Severity
from msopgen.model.dtypes import DType
from msopgen.readers.codes import ReadCode
from msopgen.readers.models.gaps import Shape, gap, warn_of_assumed
from msopgen.readers.onnx.graph import Use, Value
from msopgen.readers.tree import Invalid, Node

_DTYPES = {dtype.value.replace("_", ""): dtype for dtype in DType} | {"float": DType.FLOAT32, "double": DType.FLOAT64}
# Few chips and kernels have these, so they are listed only where the model uses them.
_RARE = re.compile(r"float[468]_.*|u?int[24]")
_PRESENCES = {"Optional": "optional", "Variadic": "dynamic"}


@dataclass
class Port:
    name: str
    presence: str
    values: list[Value | None]  # in each node; of a dynamic port, the first
    dtypes: list[DType] = field(default_factory=list)
    group: str | None = None
    mixed: bool = False

    @property
    def shapes(self) -> list[Shape | None]:
        return [value.shape if value else None for value in self.values]


def observed_ports(uses: list[Use], name: Node, report: Report) -> tuple[list[Port], list[Port]]:
    """With one combination of dtypes for each that the nodes show."""
    inputs, outputs = _numbered([use.inputs for use in uses], "x"), _numbered([use.outputs for use in uses], "y")
    ports = inputs + outputs
    seen = [[_dtype(value, port, name) for value in port.values] for port in ports]
    leads = [next(filter(None, node), DType.FLOAT32) for node in zip(*seen, strict=True)]
    columns, assumed = [], {}
    for port, dtypes in zip(ports, seen, strict=True):
        # A port that is left out follows the node's first, unless it was seen not to.
        own = next((dtype for dtype, lead in zip(dtypes, leads, strict=True) if dtype not in (None, lead)), None)
        columns.append([dtype or own or lead for dtype, lead in zip(dtypes, leads, strict=True)])
        if all(value is None or value.assumed for value in port.values):
            assumed[port.name] = " or ".join(dict.fromkeys(dtype.value for dtype in columns[-1]))
    warn_of_assumed(assumed, name, report)
    for combination in dict.fromkeys(zip(*columns, strict=True)):
        for port, dtype in zip(ports, combination, strict=True):
            port.dtypes.append(dtype)
    return inputs, outputs


def _numbered(nodes: list[tuple[Value | None, ...]], letter: str) -> list[Port]:
    width = max(map(len, nodes))
    columns = [_values(nodes, index) for index in range(width)]
    return [
        Port(f"{letter}{number}" if width > 1 else letter, "required" if all(values) else "optional", values)
        for number, values in enumerate(columns, 1)
    ]


def _values(nodes: list[tuple[Value | None, ...]], index: int) -> list[Value | None]:
    return [node[index] if index < len(node) else None for node in nodes]


def schema_ports(uses: list[Use], schema: OpSchema, name: Node, report: Report) -> tuple[list[Port], list[Port]]:
    """Each type parameter is a group. The model's own dtypes come first, which decides an open output's."""
    inputs = _formal([use.inputs for use in uses], schema.inputs, ())
    outputs = _formal([use.outputs for use in uses], schema.outputs, [port.name for port in inputs])
    pairs = list(zip(inputs + outputs, (*schema.inputs, *schema.outputs), strict=True))
    left_out: set[str] = set()
    for port, formal in pairs:
        kin = (other for other, its in pairs if its.type_str == formal.type_str)
        used = [_dtype(value, other, name) for other in kin for value in other.values if value and not value.assumed]
        words = {match[1] for text in formal.types if (match := re.fullmatch(r"tensor\((\w+)\)", text))}
        allowed = [dtype for dtype in DType if dtype in map(_DTYPES.get, words) and not _RARE.fullmatch(dtype.value)]
        port.dtypes = list(dict.fromkeys(filter(None, (*used, *allowed))))
        if not port.dtypes:
            raise _not_in_cann(port, name, min(formal.types))
        left_out |= {word for word in words if _DTYPES.get(word) not in port.dtypes}
        left_out |= {f"{text.partition('(')[0]}(…)" for text in formal.types if not text.startswith("tensor(")}
        port.group = formal.type_str if formal.type_str.isidentifier() else None
    if left_out:
        statement = f"ONNX also allows {', '.join(sorted(left_out))}, which are left out of"
        help = "add to the `type` lists those that your chip has"
        gap(Severity.NOTE, statement, f"`{name.value}`", help, name, report)
    return inputs, outputs


def _formal(nodes: list[tuple[Value | None, ...]], formals: Sequence[Any], taken: Sequence[str]) -> list[Port]:
    ports = []
    for index, formal in enumerate(formals):
        name = re.sub(r"\W", "_", formal.name)
        presence = _PRESENCES.get(formal.option.name, "required")
        mixed = presence == "dynamic" and not formal.is_homogeneous
        # An output with an input's name would overwrite it.
        ports.append(Port(f"{name}_out" if name in taken else name, presence, _values(nodes, index), mixed=mixed))
    return ports


def _dtype(value: Value | None, port: Port, name: Node) -> DType | None:
    if value is None or value.dtype is None:
        return None
    if value.dtype not in _DTYPES:
        raise _not_in_cann(port, name, value.dtype)
    return _DTYPES[value.dtype]


def _not_in_cann(port: Port, name: Node, kind: str) -> Invalid:
    message = f"`{port.name}` of `{name.value}` is of type `{kind}`, which CANN cannot hand to a kernel"
    return Invalid(ReadCode.NOT_IN_CANN, message, name.place, "export the model with plain tensors there")
