"""A definition from every node of one type, with a word on each thing that the graph leaves open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import onnx
from onnx.defs import OpSchema

from msopgen.diagnostics import Report
from msopgen.model.dtypes import DType
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.onnx.graph import DEFAULT_DOMAIN, Use, Value, text
from msopgen.readers.tree import Invalid, Node, quoted

_KINDS = {
    onnx.AttributeProto.INT: "int",
    onnx.AttributeProto.FLOAT: "float",
    onnx.AttributeProto.STRING: "string",
    onnx.AttributeProto.TENSOR: "tensor",
    onnx.AttributeProto.INTS: "list_int",
    onnx.AttributeProto.FLOATS: "list_float",
    onnx.AttributeProto.STRINGS: "list_string",
    onnx.AttributeProto.TENSORS: "list_tensor",
}
_DTYPES = {dtype.value.replace("_", ""): dtype.value for dtype in DType} | {"float": "float32", "double": "float64"}


@dataclass
class _Port:
    name: str
    presence: str
    values: list[Value | None]  # in each node; of a dynamic port, the first


def definition(name: Node, uses: list[Use], report: Report) -> Node:
    first, schema = uses[0], _schema(uses[0])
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
    attrs = _attributes(uses, schema, name)
    open_points = "which other dtypes it supports"
    if not schema:
        open_points = f"the names of its ports, {open_points}, or whether any port is dynamic"
        open_points += "; nor its attributes' defaults, or which ints are bools" * bool(attrs)
    message = f"`{name.value}` is derived from {len(uses)} node{'s' * (len(uses) > 1)}: a graph does not tell "
    report.note(ReadCode.MODEL_GAP, message + open_points, name.place, "review the definition that is written")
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


def _schema(use: Use) -> OpSchema | None:
    domain = "" if use.domain == DEFAULT_DOMAIN else use.domain
    try:
        return onnx.defs.get_schema(use.op_type, min(use.opset or 2**31, 2**31 - 1), domain)
    except (onnx.defs.SchemaError, TypeError):
        return None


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
        if all(map(_may_be_equal, given, shapes.values())):
            if position == 0:
                return None  # the usual assumption, which is marked as one
            message = f"`{output.name}` of `{name.value}` has the shape of `{port.name}` here, which becomes its rule"
            report.note(ReadCode.MODEL_GAP, message, name.place, "correct its `infer_shape` if that is by chance")
            return port.name
    if not shapes:
        return None
    shape = ", ".join(str("?" if dim is None else dim) for dim in next(iter(shapes.values())))
    message = f"`{output.name}` of `{name.value}` has the shape {quoted(f'[{shape}]')} here, which no input has"
    report.warning(ReadCode.MODEL_GAP, message, name.place, "its rule is `unknown()`: write its `infer_shape`")
    return "unknown()"


def _may_be_equal(a: Sequence[object] | None, b: Sequence[object]) -> bool:
    if a is None:
        return True
    return len(a) == len(b) and all(x == y for x, y in zip(a, b, strict=True) if type(x) is type(y) is int)


def _attributes(uses: list[Use], schema: OpSchema | None, name: Node) -> list[dict[str, object]]:
    seen: dict[str, list[onnx.AttributeProto]] = {}
    for use in uses:
        for attribute in use.attributes:
            seen.setdefault(text(attribute.name), []).append(attribute)
    declared = schema.attributes if schema else {}
    members = []
    for key in dict.fromkeys([*seen, *sorted(declared)]):
        found, formal = seen.get(key, []), declared.get(key)
        default = formal.default_value if formal and formal.default_value.type else None
        if not found and not default:
            continue
        kind = _kind(key, found or [default], name)
        required = not default and len(found) >= len(uses)
        # A required attribute keeps a value from the model as its example.
        example = next((item for item in found if not item.ref_attr_name), None) if required else default
        value = _plain(onnx.helper.get_attribute_value(example)) if example and "tensor" not in kind else None
        presence = "required" if required else "optional"
        members.append({"name": key, "type": kind, "param_type": presence, "default_value": value})
    return members


def _kind(key: str, found: Sequence[Any], name: Node) -> str:
    kinds = {attribute.type for attribute in found}
    subject = f"attribute {quoted(key)} of `{name.value}`"
    words = " and ".join(sorted(onnx.AttributeProto.AttributeType.Name(kind).lower() for kind in kinds))
    if len(kinds) > 1:
        message = f"{subject} is {words} in different nodes"
        raise Invalid(ReadCode.CONFLICTING_TYPES, message, name.place, "export every node with one type for it")
    if (kind := kinds.pop()) not in _KINDS:
        message = f"{subject} is of type {words}, which CANN cannot hand to a kernel"
        raise Invalid(ReadCode.NOT_IN_CANN, message, name.place, "pass it as an input, or as numbers")
    return _KINDS[kind]


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        import numpy  # comes with onnx

        return float(str(numpy.float32(value)))  # the shortest decimal, so 1e-05 and not 9.99999974e-06
    return text(value) if isinstance(value, bytes) else value
