"""A definition from every node of one type, with a word on each thing that the graph leaves open."""

from __future__ import annotations

from collections.abc import Sequence

from msopgen.diagnostics import Report
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.onnx.attributes import observed_attributes, schema_attributes
from msopgen.readers.onnx.graph import Use
from msopgen.readers.onnx.ports import Port, observed_ports, schema_ports
from msopgen.readers.tree import Invalid, Node, quoted


def definition(name: Node, uses: list[Use], report: Report) -> Node:
    first, schema = uses[0], uses[0].schema
    if any(max(len(use.inputs), len(use.outputs)) > limits.MEMBERS for use in uses) and not schema:
        message = f"a node has more than {limits.MEMBERS:,} inputs or outputs"
        raise Invalid(ReadCode.INPUT_LIMIT, message, name.place, "write its definition by hand, with a dynamic port")
    inputs, outputs = schema_ports(uses, schema, name, report) if schema else observed_ports(uses, name, report)
    members = [
        {
            "name": port.name,
            "param_type": port.presence,
            "type": [dtype.value for dtype in port.dtypes],
            "group": port.group,
            "mixed": port.mixed,
            "mutable": False,
        }
        for port in inputs + outputs
    ]
    for port, member in zip(outputs, members[len(inputs) :], strict=True):
        member["infer_shape"] = _observed_rule(port, inputs, name, report)
    attrs = schema_attributes(uses, schema, name, report) if schema else observed_attributes(uses, name)
    if not schema:
        _note_gaps(name, len(uses), bool(attrs), report)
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


def _note_gaps(name: Node, nodes: int, has_attributes: bool, report: Report) -> None:
    gaps = "the names of its ports, which other dtypes it supports, or whether any port is dynamic"
    if has_attributes:
        gaps += "; nor its attributes' defaults, or which ints are bools"
    message = f"`{name.value}` is derived from {nodes} {'nodes' if nodes > 1 else 'node'}: a graph does not tell {gaps}"
    report.note(ReadCode.MODEL_GAP, message, name.place, "review the definition that is written")


def _observed_rule(output: Port, inputs: list[Port], name: Node, report: Report) -> str | None:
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
