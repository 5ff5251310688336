"""An operator as the plain keys and values of a definition, which every writer lays out in its own way."""

from __future__ import annotations

from typing import Any

from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, Operator, Tensor, Value
from msopgen.model.task import Task, forms_text

Document = dict[str, Any]


def operator_document(op: Operator) -> Document:
    """Keys that would state a default are left out, except those that the vendor's tool needs."""
    # With no outputs and no word on `mutable`, a reader would take the first input to be changed.
    silent = not op.outputs and not any(tensor.mutable for tensor in op.inputs)
    return _stated(
        op=op.name,
        doc=op.doc or None,
        language=op.language,
        parallel=op.parallel or None,
        input_desc=[_tensor(tensor, silent and index == 0) for index, tensor in enumerate(op.inputs)],
        output_desc=[_tensor(tensor) for tensor in op.outputs],
        attr=[_attribute(attr) for attr in op.attrs] or None,
        let={part.name: part.text for part in op.lets} or None,
        requires=[rule.text for rule in op.requires] or None,
        compute=op.compute or None,
        origin=_origin(op) or None,
        gradient=_gradient(op),
        test=_task(op.task) or None,
    )


def _stated(**values: object) -> Document:
    return {key: value for key, value in values.items() if value is not None}


def _plain(value: Value | None) -> object:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.value if isinstance(value, DType) else value


def _tensor(tensor: Tensor, state_mutable: bool = False) -> Document:
    return _stated(
        name=tensor.name,
        doc=tensor.doc or None,
        param_type=tensor.presence.value,
        type=_plain(tensor.dtypes),
        format=list(tensor.formats),
        group=tensor.group or None,
        count=tensor.count,
        mixed=tensor.mixed or None,
        mutable=tensor.mutable if tensor.mutable or state_mutable else None,
        infer_shape=tensor.rule.text if tensor.rule and not tensor.rule.derived else None,
        shape_guessed=tensor.guessed or None,
    )


def _attribute(attr: Attribute) -> Document:
    return _stated(
        name=attr.name,
        doc=attr.doc or None,
        param_type="required" if attr.required else "optional",
        type=attr.kind.value,
        default_value=_plain(attr.default),
        allowed=_plain(attr.allowed) or None,
        minimum=attr.minimum,
    )


def _origin(op: Operator) -> Document:
    onnx = op.origin.onnx
    in_onnx = _stated(domain=onnx.domain, name=onnx.name, opsets=_plain(onnx.opsets))
    return _stated(tf=op.origin.tf, caffe=op.origin.caffe, onnx=in_onnx or None, torch=op.origin.torch)


def _gradient(op: Operator) -> Document | str | None:
    if op.gradient is None:
        return None
    if op.gradient.derived:
        return "auto"
    inputs = [f"grad({item.name})" if item.is_gradient else item.name for item in op.gradient.inputs]
    return {"op": op.gradient.op, "inputs": inputs, "outputs": list(op.gradient.outputs)}


def _task(task: Task) -> Document:
    shapes = {name: forms_text(forms) for name, forms in task.shapes}
    sizes = {name: [least, most] for name, least, most in task.sizes}
    return _stated(reference=task.reference, shapes=shapes or None, sizes=sizes or None)


def with_one_format(tensor: Document) -> Document:
    """The short form, in which adding a dtype changes one line."""
    return tensor | {"format": tensor["format"][:1]} if len(set(tensor["format"])) == 1 else tensor
