"""Every node of a model, with what the graph knows of its tensors."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import onnx

from msopgen.readers.onnx.loading import load_structure

_DEFAULT_DOMAIN = "ai.onnx"
_NEWEST = 2**31 - 1


class Value(NamedTuple):
    """`dtype` is ONNX's name in lower case, or the kind of a value that is no tensor. None means unknown."""

    key: object  # the same wherever the tensor appears
    dtype: str | None = None
    shape: tuple[int | str | None, ...] | None = None
    assumed: bool = False  # its dtype


class Use(NamedTuple):
    """One node. An input or output that it leaves out is None."""

    domain: str
    op_type: str
    opset: int | None
    inputs: tuple[Value | None, ...]
    outputs: tuple[Value | None, ...]
    attributes: tuple[onnx.AttributeProto, ...]
    is_function: bool  # the model itself holds its body

    @property
    def values(self) -> tuple[Value | None, ...]:
        return self.inputs + self.outputs

    @property
    def schema(self) -> onnx.defs.OpSchema | None:
        """None unless ONNX defines the type at this opset: runtimes put their own nodes in the standard domain too."""
        domain = "" if self.domain == _DEFAULT_DOMAIN else self.domain
        try:
            return onnx.defs.get_schema(self.op_type, min(self.opset or _NEWEST, _NEWEST), domain)
        except (onnx.defs.SchemaError, TypeError):
            return None


def read_uses(path: Path) -> list[Use]:
    model = load_structure(path)
    # If inference fails, what the graph states still serves, and the gaps are reported.
    with suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError, RuntimeError):
        model = onnx.shape_inference.infer_shapes(model)
    functions = {(function.domain or _DEFAULT_DOMAIN, function.name) for function in model.functions}
    uses = list(_uses(model.graph, ChainMap(), _opsets(model), functions))
    for function in model.functions:
        uses += _uses(function, ChainMap(), _opsets(model) | _opsets(function), functions)
    return uses


def _subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def text(value: str | bytes) -> str:
    """Protobuf hands over bytes where a string field is not UTF-8."""
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else value


def _opsets(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {text(item.domain) or _DEFAULT_DOMAIN: item.version for item in owner.opset_import}


def dtype_name(number: int) -> str | None:
    if number not in onnx.TensorProto.DataType.values():
        return f"number {number}"
    return onnx.TensorProto.DataType.Name(number).lower() if number else None


def _value(info: onnx.ValueInfoProto) -> Value:
    kind = info.type.WhichOneof("value")
    if kind != "tensor_type":
        return Value(object(), kind and kind.removesuffix("_type"))
    tensor = info.type.tensor_type
    dims = (dim.dim_value if dim.HasField("dim_value") else text(dim.dim_param) or None for dim in tensor.shape.dim)
    return Value(object(), dtype_name(tensor.elem_type), tuple(dims) if tensor.HasField("shape") else None)


def _uses(
    graph: Any, outer: ChainMap[str, Value], opsets: dict[str, int], functions: set[tuple[str, str]]
) -> Iterator[Use]:
    """`graph` is a graph or a function. A subgraph also sees the values of those around it."""
    known = outer.new_child()
    infos = [*graph.value_info]
    if isinstance(graph, onnx.GraphProto):
        infos += [*graph.input, *graph.output]
        known.update({t.name: Value(object(), dtype_name(t.data_type), tuple(t.dims)) for t in graph.initializer})
    known.update({info.name: value for info in infos if (value := _value(info)).dtype})
    for node in graph.node:
        domain, op_type = text(node.domain) or _DEFAULT_DOMAIN, text(node.op_type)
        known.update({name: Value(object()) for name in (*node.input, *node.output) if name not in known})
        inputs, outputs = (
            tuple(known[name] if name else None for name in names) for names in (node.input, node.output)
        )
        attributes = tuple(node.attribute)
        yield Use(domain, op_type, opsets.get(domain), inputs, outputs, attributes, (domain, op_type) in functions)
        for subgraph in _subgraphs(node):
            yield from _uses(subgraph, known, opsets, functions)
