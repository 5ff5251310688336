"""A definition from every node of one type, with a word on each thing that the graph leaves open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msopgen.diagnostics import Report
from msopgen.model.dtypes import DType
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.onnx.attributes import attributes
from msopgen.readers.onnx.graph import Use, Value
from msopgen.readers.tree import Invalid, Node, quoted

_DTYPES = {dtype.value.replace("_", ""): dtype.value for dtype in DType} | {"float": "float32", "double": "float64"}


@dataclass
class _Port:
    name: str
    presence: str
    values: list[Value | None]  # in each node; of a dynamic port, the first


def definition(name: Node, uses: list[Use], report: Report) -> Node:
    first, schema = uses[0], uses[0].schema
    if any(max(len(use.inputs), len(use.outputs)) > limits.MEMBERS for use in uses) and not schema:
        message = f"a node has more than {limits.MEMBERS:,} inputs or outputs"
        raise Invalid(ReadCode.INPUT_LIMIT, message, name.place, "write its definition by hand, with a dynamic port")
    inputs = _ports([use.inputs for use in uses], "x", schema.inputs if schema else None)
    outputs = _ports([use.outputs for use in uses], "y", schema.outputs if schema else None)
    columns = _columns(inputs + outputs, name, report)
    members = [
        {"name": port.name, "param_type": port.presence, "type": dtypes, "mutable": False}
        for port, dtypes in zip(inputs + outputs, columns, strict=True)
    ]
    for port, member in zip(outputs, members[len(inputs) :], strict=True):
        member["infer_shape"] = _observed_rule(port, inputs, name, report)
    attrs = attributes(uses, schema, name)
    _note_gaps(name, uses, inputs + outputs, attrs, report)
    versions = [use.opset for use in uses if use.opset]
    if not versions:
        message = f"the model imports no opset for the domain {quoted(first.domain)}"
        report.warning(ReadCode.MODEL_GAP, message, name.place, "set `origin.onnx.opsets` in the definition")
    origin = {
        "domain": first.domain,
        "name": first.op_type if first.op_type != name.value else None,
        "opsets": [min(versions), max(versions)] if versions else None,
    }
    return name.holding(
        {
            "op": name,
            "input_desc": members[: len(inputs)],
            "output_desc": members[len(inputs) :],
            "attr": attrs,
            "origin": {"onnx": origin},
        }
    )


def _note_gaps(name: Node, uses: list[Use], ports: list[_Port], attrs: list[dict[str, object]], report: Report) -> None:
    gaps = "which other dtypes it supports"
    if schema := uses[0].schema:
        taken = {port.name for port in ports} | {attr["name"] for attr in attrs}
        declared = [*(formal.name for formal in (*schema.inputs, *schema.outputs)), *sorted(schema.attributes)]
        if unused := ", ".join(f"`{member}`" for member in declared if member not in taken):
            message = f"`{name.value}` is defined without {unused}, which ONNX allows but no node here has"
            report.warning(ReadCode.MODEL_GAP, message, name.place, "add what other models need to the definition")
    else:
        gaps = f"the names of its ports, {gaps}, or whether any port is dynamic"
        gaps += "; nor its attributes' defaults, or which ints are bools" * bool(attrs)
    nodes = f"{len(uses)} node{'s' * (len(uses) > 1)}"
    message = f"`{name.value}` is derived from {nodes}: a graph does not tell {gaps}"
    report.note(ReadCode.MODEL_GAP, message, name.place, "review the definition that is written")


def _ports(nodes: list[tuple[Value | None, ...]], letter: str, formal: Sequence[Any] | None) -> list[_Port]:
    ports = []
    width = max(map(len, nodes))
    for index in range(width if formal is None else min(width, len(formal))):
        values = [node[index] if index < len(node) else None for node in nodes]
        presence = "required" if all(values) else "optional"
        if formal is None:
            ports.append(_Port(f"{letter}{index + 1}" if width > 1 else letter, presence, values))
        else:
            options = {"Optional": "optional", "Variadic": "dynamic"}
            ports.append(_Port(formal[index].name, options.get(formal[index].option.name, presence), values))
    return ports


def _columns(ports: list[_Port], name: Node, report: Report) -> list[list[str]]:
    """Each port's dtype in every combination that the nodes show."""
    seen = [[_dtype(value, port, name) for value in port.values] for port in ports]
    fallback = [next(filter(None, node), None) for node in zip(*seen, strict=True)]
    usual = next(filter(None, fallback), "float32")
    for port, dtypes in zip(ports, seen, strict=True):
        known = set(filter(None, dtypes))
        # A port that is left out or untyped follows the node's first, unless it was seen not to.
        follows = all(dtype in (None, lead) for dtype, lead in zip(dtypes, fallback, strict=True))
        dtypes[:] = [d or (lead or usual if follows else min(known)) for d, lead in zip(dtypes, fallback, strict=True)]
        if not known:
            assumed = ", ".join(dict.fromkeys(map(str, dtypes)))
            message = f"the graph does not give the dtype of `{port.name}` of `{name.value}`; {assumed} is assumed"
            report.warning(ReadCode.MODEL_GAP, message, name.place, "correct its `type` in the definition")
    combinations = dict.fromkeys(zip(*seen, strict=True))
    return [[str(dtype) for dtype in column] for column in zip(*combinations, strict=True)]


def _dtype(value: Value | None, port: _Port, name: Node) -> str | None:
    if value is None or value.dtype is None:
        return None
    if value.dtype not in _DTYPES:
        message = f"`{port.name}` of `{name.value}` is of type `{value.dtype}`, which CANN cannot hand to a kernel"
        raise Invalid(ReadCode.NOT_IN_CANN, message, name.place, "export the model with plain tensors there")
    return _DTYPES[value.dtype]


def _observed_rule(output: _Port, inputs: list[_Port], name: Node, report: Report) -> str | None:
    """The input whose shape the output has in every node, or `unknown()` where the graph shows that none does."""
    shapes = {index: value.shape for index, value in enumerate(output.values) if value and value.shape is not None}
    candidates = [port for port in inputs if port.presence != "optional"]
    for position, port in enumerate(candidates):
        given = [value.shape if (value := port.values[index]) else None for index in shapes]
        if position == 0 and all(map(_may_be_equal, given, shapes.values())):
            return None  # the usual assumption, which is marked as one
        if given == list(shapes.values()) and all(None not in shape for shape in shapes.values()):
            message = f"`{output.name}` of `{name.value}` has the shape of `{port.name}` here, which becomes its rule"
            report.note(ReadCode.MODEL_GAP, message, name.place, "correct its `infer_shape` if that is by chance")
            return port.name
    if not shapes:
        return None
    shape = ", ".join(str("?" if dim is None else dim) for dim in next(iter(shapes.values())))
    message = (
        f"`{output.name}` of `{name.value}` has the shape {quoted(f'[{shape}]')} here, which no input is known to have"
    )
    report.warning(ReadCode.MODEL_GAP, message, name.place, "its rule is `unknown()`: write its `infer_shape`")
    return "unknown()"


def _may_be_equal(a: Sequence[object] | None, b: Sequence[object]) -> bool:
    if a is None:
        return True
    return len(a) == len(b) and all(x == y for x, y in zip(a, b, strict=True) if type(x) is type(y) is int)
