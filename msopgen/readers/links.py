"""An operator's links to others: `origin` and `gradient`."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from msopgen.diagnostics import Report, did_you_mean
from msopgen.model.operator import Gradient, GradientInput, OnnxOrigin, Operator, Origin
from msopgen.readers import scalars, values
from msopgen.readers.codes import ReadCode
from msopgen.readers.fields import Fields, Keys
from msopgen.readers.names import op_type
from msopgen.readers.tree import Invalid, Node

ORIGIN_KEYS = Keys(("tf", "caffe", "onnx", "torch"), {"tensorflow": "tf"}, strict=True)
ONNX_KEYS = Keys(("domain", "name", "opsets"), {"opset": "opsets", "op_type": "name"}, strict=True)
GRADIENT_KEYS = Keys(("op", "inputs", "outputs"), strict=True)
FUNCTION = re.compile(r"(.+\.py):(\w+)", re.IGNORECASE)
LAST_OPSET = 1000  # the plugin lists every version of a range


def read_origin(node: Node, report: Report) -> Origin:
    fields = Fields(node, ORIGIN_KEYS, "`origin`", report)
    onnx = fields.get("onnx", lambda value: _onnx(value, report))
    tf, caffe = (fields.get(key, _foreign_name) for key in ("tf", "caffe"))
    return Origin(tf, caffe, onnx or OnnxOrigin(), fields.get("torch", _function))


def _function(node: Node) -> str:
    if not FUNCTION.fullmatch(text := _foreign_name(node)):
        raise scalars.expected("a file and a function", node, "write it as in `../norms.py:rms_norm`")
    return text


def moved_to(op: Operator, folder: Path) -> Operator:
    """The operator for a definition in that folder, from which `origin.torch` must find its file."""
    if not (op.origin.torch and op.place):
        return op
    file, _, name = op.origin.torch.rpartition(":")
    path = os.path.relpath(Path(op.place.file).parent.resolve() / file, folder.resolve())
    return replace(op, origin=replace(op.origin, torch=f"{path}:{name}"))


def _foreign_name(node: Node) -> str:
    text = scalars.string(node).strip()
    if not text or not text.isprintable():
        raise scalars.expected("a name on one line", node, "write it as the framework does")
    return text


def _onnx(node: Node, report: Report) -> OnnxOrigin:
    if isinstance(node.value, str) and "::" not in node.value:
        return OnnxOrigin(name=_foreign_name(node))
    fields = Fields(node, ONNX_KEYS, "`origin.onnx`", report)
    domain = fields.get("domain", lambda value: _foreign_name(value) if value.value else "ai.onnx")
    return OnnxOrigin(domain, fields.get("name", _foreign_name), fields.get("opsets", _opsets))


def _opsets(node: Node) -> tuple[int, int]:
    versions = [scalars.integer(item) for item in values.items(node)]
    consecutive = all(version == versions[0] + step for step, version in enumerate(versions))
    if not versions or not 1 <= versions[0] <= versions[-1] <= LAST_OPSET or (len(versions) > 2 and not consecutive):
        message = f"`opsets` is not a range of versions between 1 and {LAST_OPSET}"
        raise Invalid(ReadCode.BAD_VALUE, message, node.place, "write the first and the last, as in `[11, 18]`")
    return versions[0], versions[-1]


def read_gradient(node: Node, op: Operator, report: Report) -> Gradient | None:
    fields = Fields(node, GRADIENT_KEYS, "`gradient`", report)
    name = fields.need("op", op_type, f"op: {op.name}Grad")
    inputs = fields.each(fields.need("inputs", scalars.words, "inputs: [x, grad(y)]") or (), lambda n: _source(n, op))
    outputs = fields.each(fields.need("outputs", scalars.words, "outputs: [x]") or (), lambda n: _target(n, op))
    if name is None or inputs is None or outputs is None:
        return None
    if "outputs" in fields and (not outputs or len(set(outputs)) < len(outputs)):
        help = f"name the input of `{op.name}` that each output of `{name}` is the gradient of"
        fields.error(ReadCode.BAD_VALUE, "outputs", "`outputs` is empty or repeats a name", help)
    return Gradient(name, tuple(inputs), tuple(outputs))


def derived_gradient(op: Operator, node: Node) -> Gradient:
    from msopgen.expr.parser import ExprError
    from msopgen.formula.gradient import link_of

    if scalars.word(node).lower() != "auto":
        help = f"write `auto`, or name its operator: `{{op: {op.name}Grad, inputs: [x, grad(y)], outputs: [x]}}`"
        raise scalars.expected("`auto` or a mapping", node, help)
    if not op.compute:
        help = "add `compute`, or name an operator of your own in `gradient`"
        raise Invalid(ReadCode.BAD_VALUE, "`gradient: auto` needs a formula", node.place, help)
    try:
        return link_of(op)
    except ExprError as error:
        message = f"its gradient cannot be derived, since {error.message}"
        raise Invalid(ReadCode.BAD_VALUE, message, node.place, error.help) from None


def _source(node: Node, op: Operator) -> GradientInput:
    text = scalars.word(node)
    choices = [tensor.name for tensor in op.ports] + [f"grad({tensor.name})" for tensor in op.outputs]
    if text not in choices:
        message = f"{node.describe()} is not an input, an output or `grad(output)`"
        raise Invalid(ReadCode.UNKNOWN_REFERENCE, message, node.place, did_you_mean(text, choices))
    match = re.fullmatch(r"grad\((\w+)\)", text)
    return GradientInput(match[1], is_gradient=True) if match else GradientInput(text)


def _target(node: Node, op: Operator) -> str:
    text = scalars.word(node)
    if not op.input(text):
        help = did_you_mean(text, [tensor.name for tensor in op.inputs])
        raise Invalid(ReadCode.UNKNOWN_REFERENCE, f"{node.describe()} is not an input", node.place, help)
    return text
