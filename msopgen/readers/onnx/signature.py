"""A definition from every node of one type, with a word on each thing that the graph leaves open."""

from __future__ import annotations

from msopgen.diagnostics import Report, Severity
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.models.gaps import gap, note_derived, observed_rule
from msopgen.readers.onnx.attributes import observed_attributes, schema_attributes
from msopgen.readers.onnx.graph import Use
from msopgen.readers.onnx.ports import observed_ports, schema_ports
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
    shapes = {port.name: port.shapes for port in inputs if port.presence != "optional"}
    for port, member in zip(outputs, members[len(inputs) :], strict=True):
        if not schema or any(shape is not None for shape in port.shapes):  # else its shape function counts as lost
            member["infer_shape"] = observed_rule(port.name, port.shapes, shapes, name, report)
    attrs = schema_attributes(uses, schema, name, report) if schema else observed_attributes(uses, name)
    if not schema:
        note_derived(name, report)
    versions = [use.opset for use in uses if use.opset]
    if not versions:
        statement = f"the model imports no opset for the domain {quoted(first.domain)}"
        gap(Severity.WARNING, statement, f"`{name.value}`", "set `origin.onnx.opsets` in the definition", name, report)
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
