"""A standard ONNX operator as the reference."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from msopgen.diagnostics import MsopgenError, did_you_mean
from msopgen.host.errors import require
from msopgen.spelling import host
from msopgen.testing.arguments import Arguments
from msopgen.testing.case import Reference
from msopgen.testing.subject import fail


def onnx_reference(
    op_type: str, opset: int | None = None, rename: Mapping[str, str] | None = None, **fixed: Any
) -> Reference:
    """ONNX's own implementation of `op_type`, at the newest opset unless one is given.

    Inputs go by position, and attributes by name, whatever their case and underscores. `rename` maps others to ONNX's
    names, and further keywords set ONNX's attributes. An attribute may fill an ONNX input, as `axes` does.
    """
    try:
        onnx = require("onnx", "onnx")
    except MsopgenError as error:
        fail(str(error))
    opset = opset or onnx.defs.onnx_opset_version()
    try:
        schema = onnx.defs.get_schema(op_type, opset)
    except onnx.defs.SchemaError:
        known = sorted(schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain)
        remedy = "give a later `opset`" if op_type in known else did_you_mean(op_type, known)
        fail(f"ONNX has no operator `{op_type}` at opset {opset}: {remedy}")

    def reference(args: Arguments) -> Any:
        from onnx.reference import ReferenceEvaluator

        op = args._operator
        tensors, attributes = _node_arguments(schema, args, rename or {}, fixed)
        names = [f"input{k}" if array is not None else "" for k, array in enumerate(tensors)]
        count = sum(_tensor_count(args, tensor) for tensor in op.outputs)
        outputs = [f"output{k}" for k in range(count)]
        node = onnx.helper.make_node(op_type, names, outputs)
        for name, value in attributes.items():
            kind = onnx.AttributeProto.AttributeType.Value(schema.attributes[name].type.name)
            node.attribute.append(onnx.helper.make_attribute(name, _onnx_value(onnx, value), attr_type=kind))
        feed = {name: array for name, array in zip(names, tensors, strict=True) if name}
        # With their types stated, operators that ONNX defines by a function can be evaluated too.
        described = [
            onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in feed.items()
        ]
        graph = onnx.helper.make_graph(
            [node], op_type, described, list(map(onnx.helper.make_empty_tensor_value_info, outputs))
        )
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)])
        try:
            found = iter(ReferenceEvaluator(model).run(None, feed))
        except (RuntimeError, NotImplementedError) as error:
            raise ValueError(f"ONNX's {op_type} gives no result: {error}") from error
        results = [
            [next(found) for _ in range(_tensor_count(args, t))] if t.dynamic else next(found) for t in op.outputs
        ]
        return results[0] if len(results) == 1 else tuple(results)

    return reference


def _node_arguments(
    schema: Any, args: Arguments, rename: Mapping[str, str], fixed: Mapping[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    op = args._operator
    inputs, attrs = host.parameters(op)
    tensors = [
        item for name, t in inputs.items() for item in (getattr(args, name) if t.dynamic else [getattr(args, name)])
    ]
    ports = [formal.name for formal in schema.inputs]
    spellings = {_plain(name): name for name in (*ports[len(tensors) :], *schema.attributes)}
    stated = {
        rename.get(attr.name, attr.name): getattr(args, name) for name, attr in attrs.items() if not op.is_implied(attr)
    }
    attributes = {}
    for name, value in (stated | dict(fixed)).items():
        if not name:
            continue
        if (theirs := spellings.get(_plain(name))) is None:
            remedy = f'map it with `rename={{"{name}": ...}}` to one of {", ".join(spellings.values()) or "none"}'
            fail(f'ONNX\'s {schema.name} has no attribute `{name}`: {remedy}, or to "" to leave it out')
        if theirs in schema.attributes:
            attributes[theirs] = value
        else:
            position = ports.index(theirs)
            tensors += [None] * (position + 1 - len(tensors))
            tensors[position] = np.asarray(value, np.int64 if value == [] else None)
    while tensors and tensors[-1] is None:
        tensors.pop()
    return tensors, attributes


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _tensor_count(args: Arguments, output: Any) -> int:
    if not output.dynamic:
        return 1
    if output.count is None:
        fail(f"nothing counts the tensors of `{output.name}`, so ONNX cannot be asked for them: give it a `count`")
    names = {attr.name: name for name, attr in host.parameters(args._operator)[1].items()}
    stated = getattr(args, names[output.count])
    return len(stated) if isinstance(stated, list) else int(stated)


def _onnx_value(onnx: Any, value: Any) -> Any:
    if isinstance(value, np.dtype):
        return onnx.helper.np_dtype_to_tensor_dtype(value)
    return int(value) if isinstance(value, bool) else value
