"""Every node of a model, with what the graph knows of its tensors."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import onnx

from msopgen.readers import limits
from msopgen.readers.models.wire import damaged, mapped, parse_into

_DEFAULT_DOMAIN = "ai.onnx"
_NEWEST = 2**31 - 1
_KIND = "an ONNX model"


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
        return schema_of(self.domain, self.op_type, self.opset)


def schema_of(domain: str, op_type: str, opset: int | None) -> onnx.defs.OpSchema | None:
    """None unless ONNX defines the type at this opset: runtimes put their own nodes in the standard domain too."""
    try:
        return onnx.defs.get_schema(
            op_type, min(opset or _NEWEST, _NEWEST), "" if domain == _DEFAULT_DOMAIN else domain
        )
    except (onnx.defs.SchemaError, TypeError):
        return None


def load_structure(path: Path) -> onnx.ModelProto:
    model = onnx.ModelProto()
    with mapped(path, _KIND) as data:
        parse_into(model, data, path)
    if not model.HasField("graph"):
        raise damaged(path, _KIND)
    return model


def node_types(model: onnx.ModelProto) -> Iterator[tuple[str, str, int | None, bool]]:
    """Of each node in the file: its domain, type and opset, and whether it calls a function of the model."""
    functions, imported = {_named(item.domain, item.name) for item in model.functions}, _opsets(model)
    pending: list[tuple[Any, dict[str, int]]] = [(model.graph, imported)]
    pending += ((function, imported | _opsets(function)) for function in model.functions)
    for graph, opsets in pending:
        for node in graph.node:
            domain, op_type = _named(node.domain, node.op_type)
            yield domain, op_type, opsets.get(domain), (domain, op_type) in functions
            pending += ((subgraph, opsets) for subgraph in _subgraphs(node))


def read_uses(path: Path) -> list[Use]:
    model = load_structure(path)
    # If inference fails, what the graph states still serves, and the gaps are reported.
    with suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError, RuntimeError):
        model = onnx.shape_inference.infer_shapes(model)
    walk = _Walk(model)
    uses = list(walk.uses(model.graph, ChainMap(), _opsets(model), 0))
    called = {call[0] for call in walk.walked}
    for function in (each for overloads in walk.overloads.values() for each in overloads if id(each) not in called):
        uses += walk.body(function, (), (), 0)
    return uses


def _named(domain: str | bytes, name: str | bytes) -> tuple[str, str]:
    return text(domain) or _DEFAULT_DOMAIN, text(name)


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


class _Walk:
    """A function's body is walked once for each combination of dtypes that it is called with."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.imported = _opsets(model)
        self.overloads: dict[tuple[str, str], list[onnx.FunctionProto]] = {}
        for function in model.functions:
            self.overloads.setdefault(_named(function.domain, function.name), []).append(function)
        self.walked: set[tuple[object, ...]] = set()

    def uses(self, graph: Any, outer: ChainMap[str, Value], opsets: dict[str, int], depth: int) -> Iterator[Use]:
        """`graph` is a graph or a function. A subgraph also sees the values of those around it."""
        known = outer.new_child()
        infos = [*graph.value_info]
        if isinstance(graph, onnx.GraphProto):
            infos += [*graph.input, *graph.output]
            known.update({t.name: Value(object(), dtype_name(t.data_type), tuple(t.dims)) for t in graph.initializer})
        known.update({info.name: value for info in infos if (value := _value(info)).dtype})
        for node in graph.node:
            domain, op_type = _named(node.domain, node.op_type)
            known.update({name: Value(object()) for name in (*node.input, *node.output) if name not in known})
            inputs, outputs = (
                tuple(known[name] if name else None for name in names) for names in (node.input, node.output)
            )
            functions = self.overloads.get((domain, op_type), [])
            yield Use(domain, op_type, opsets.get(domain), inputs, outputs, tuple(node.attribute), bool(functions))
            for subgraph in _subgraphs(node):
                yield from self.uses(subgraph, known, opsets, depth + 1)
            for function in functions if depth < limits.NESTING else ():
                if function.overload == node.overload:
                    yield from self.body(function, inputs, outputs, depth + 1)

    def body(
        self, function: onnx.FunctionProto, inputs: Sequence[Value | None], outputs: Sequence[Value | None], depth: int
    ) -> Iterator[Use]:
        call = (id(function), *(value and value.dtype for value in inputs))
        if call not in self.walked and (not inputs or len(self.walked) < limits.OPERATORS):
            self.walked.add(call)
            pairs = [*zip(function.input, inputs, strict=False), *zip(function.output, outputs, strict=False)]
            given = ChainMap({name: value for name, value in pairs if value})
            yield from self.uses(function, given, self.imported | _opsets(function), depth)
