"""Export to ONNX, with either of PyTorch's exporters."""

import json
from typing import NamedTuple

import torch

from . import dtypes
from .calls import Described
from .definition import as_result, tensors_of

_PORT_COUNTS = "msopgen_port_counts"
_USUAL_OPSET = 18  # of the standard domain: the one that the dynamo exporter builds on
_ATTRIBUTE_TYPES = {
    **dict.fromkeys(("int", "bool", "type"), "INT"),
    **dict.fromkeys(("list_int", "list_bool", "list_type"), "INTS"),
    **dict.fromkeys(("string", "list_list_int"), "STRING"),
    "float": "FLOAT",
    "list_float": "FLOATS",
    "list_string": "STRINGS",
}


class _Call(NamedTuple):
    """A node as the CANN plugin reads it."""

    inputs: list  # None holds the place of an absent one
    attributes: dict  # each with its ONNX type and its value
    outputs: list  # for each port, its tensors


class Exporter:
    def __init__(self, definitions, library, namespace):
        self._ops, self._library, self._namespace = list(definitions), library, namespace
        self._versions = {}

    def options(self, options):
        options = dict(options)
        self._choose_versions(options)
        if options.get("dynamo", True):
            functions = getattr(torch.ops, self._namespace)
            table = {getattr(functions, op.kernel_name).default: self._translation(op) for op in self._ops}
            options["custom_translation_table"] = table | (options.get("custom_translation_table") or {})
            options.pop("custom_opsets", None)
        else:
            for op in self._ops:
                torch.onnx.register_custom_op_symbolic(f"{self._namespace}::{op.name}", self._symbolic(op), 1)
            options["custom_opsets"] = {
                domain: version for domain, version in self._versions.items() if domain and version != 1
            }
        return options

    def export(self, model, args, path, options):
        options = self.options(options)
        args = (args,) if isinstance(args, torch.Tensor) else args
        if not options.get("dynamo", True):
            return torch.onnx.export(model, args, path, **options)
        saving = {
            name: options.pop(name) for name in ("external_data", "keep_initializers_as_inputs") if name in options
        }
        saving["include_initializers"] = options.pop("export_params", True)
        program = torch.onnx.export(model, args, **{"verbose": False, **options})
        # The exporter keeps a newer opset than the one asked for if it cannot convert the model.
        used = {(node.domain, node.op_type) for node in program.model.graph.all_nodes()}
        for op in self._ops:
            if (op.onnx.domain, op.onnx.name) in used:
                _check_version(op, program.model.opset_imports[op.onnx.domain])
        if path is not None:
            program.save(path, **saving)
        return program

    def _choose_versions(self, options):
        """A model imports one version of each domain: the first that all its operators have, unless one is given."""
        for op in self._ops:
            self._versions[op.onnx.domain] = max(self._versions.get(op.onnx.domain, 1), op.onnx.opsets[0])
        self._versions |= options.get("custom_opsets") or {}
        if standard := [op.onnx.opsets[-1] for op in self._ops if not op.onnx.domain]:
            usual = max(self._versions[""], min(_USUAL_OPSET, *standard))
            self._versions[""] = options["opset_version"] = options.get("opset_version") or usual

    def _call(self, op, given, describe):
        if changed := op.reported_inputs:
            raise ValueError(
                f"{op.op_type} changes `{changed[0].name}` in place, which an ONNX node cannot: "
                "give the operator an output of that name"
            )
        _check_version(op, self._versions[op.onnx.domain])
        inputs = [tensor for port in op.inputs for tensor in (given[port.name] if port.dynamic else [given[port.name]])]
        while inputs and inputs[-1] is None:
            inputs.pop()
        described = {port.name: [describe(tensor) for tensor in tensors_of(given[port.name])] for port in op.inputs}
        outputs = self._library.infer(op, given | described)
        attributes = {
            attr.key: (_ATTRIBUTE_TYPES[attr.kind], _encode(attr.kind, given[attr.name]))
            for attr in op.stated_attrs
            # ONNX Runtime before 1.25 cannot read a list of strings, so a node states one only where it must.
            if given[attr.name] is not None and (attr.kind, given[attr.name]) != ("list_string", attr.default)
        }
        if op.onnx.port_counts:
            attributes[_PORT_COUNTS] = ("INTS", [len(tensors) for tensors in (*described.values(), *outputs)])
        return _Call(inputs, attributes, outputs)

    def _translation(self, op):
        try:
            import onnx
            from onnxscript import ir, values
        except ImportError as error:
            raise ImportError(f"{error}: exporting needs `pip install onnx onnxscript`") from error

        def describe(value):
            dtype = None if value.dtype is None else dtypes.find(int(value.dtype), "onnx").torch
            return Described(dtype, None if value.shape is None else list(value.shape))

        def translate(*args, **kwargs):
            call = self._call(op, _restore_dtypes(op, op.bind(args, kwargs), ir.DataType), describe)
            # A schema for this node alone. A registered one would change how ONNX treats every later model.
            schema = _schema(onnx.defs.OpSchema, op.onnx, self._versions[op.onnx.domain], call)
            attributes = {
                key: ir.Attr(key, ir.AttributeType[kind], value) for key, (kind, value) in call.attributes.items()
            }
            function = values.Op(values.Opset(schema.domain, schema.since_version), schema.name, schema)
            return op.pack(tensors_of(function(*call.inputs, **attributes)))

        return translate

    def _symbolic(self, op):
        def describe(value):
            return Described(value.type().dtype(), value.type().varyingSizes())

        def symbolic(g, *args):
            ports = len(op.inputs)
            given = op.bind([*map(_traced_tensors, args[:ports]), *(_traced_constant(op, a) for a in args[ports:])], {})
            call = self._call(op, given, describe)
            _check_version(op, self._versions[op.onnx.domain] if op.onnx.domain else g.opset)
            inputs = [_absent(g) if tensor is None else tensor for tensor in call.inputs]
            flat = [tensor for tensors in call.outputs for tensor in tensors]
            results = tensors_of(g.op(f"{op.onnx.domain or 'onnx'}::{op.onnx.name}", *inputs, outputs=len(flat)))
            for key, (kind, value) in call.attributes.items():
                # The setters are i_, is_, f_, fs_, s_ and ss_.
                getattr(results[0].node(), kind[0].lower() + ("s_" if kind.endswith("S") else "_"))(key, value)
            for result, (dtype, shape) in zip(results, flat, strict=True):
                typed = torch.TensorType.get().with_dtype(dtype)
                result.setType(typed if shape is None else typed.with_sizes(shape))
            by_output = op.by_output(results, [len(tensors) for tensors in call.outputs])
            return as_result(
                [g.op("prim::ListConstruct", *item) if isinstance(item, list) else item for item in by_output]
            )

        return symbolic


def _check_version(op, version):
    opsets = op.onnx.opsets
    if version not in opsets:
        option = (
            f"custom_opsets={{{op.onnx.domain!r}: {opsets[-1]}}}" if op.onnx.domain else f"opset_version={opsets[-1]}"
        )
        raise ValueError(
            f"the model would import opset {version} of {op.onnx.domain or 'ai.onnx'}, but {op.op_type} is registered "
            f"for {opsets[0]} to {opsets[-1]}: pass {option}, or widen `origin.onnx.opsets` in its definition"
        )


def _encode(kind, value):
    if kind == "list_list_int":
        return json.dumps([list(item) for item in value])
    if kind.startswith("list_"):
        return [_encode(kind.removeprefix("list_"), item) for item in value]
    if kind == "type" and dtypes.find(value).onnx is None:
        raise TypeError(f"ONNX has no dtype {value}")
    return dtypes.find(value).onnx if kind == "type" else {"float": float, "string": str}.get(kind, int)(value)


def _restore_dtypes(op, given, onnx_class):
    """The dynamo exporter turns a dtype into ONNX's, and a keyword `dtype=None` into -1."""

    def restore(item):
        return dtypes.find(item, "onnx" if isinstance(item, onnx_class) else "scalar_type").torch

    for attr in op.stated_attrs:
        value = given[attr.name]
        if attr.kind == "type" and value is not None:
            given[attr.name] = attr.default if value == -1 else restore(value)
        elif attr.kind == "list_type" and value is not None:
            given[attr.name] = [restore(item) for item in value]
    return given


def _schema(schema_class, node, version, call):
    """Its ports are numbered, since a port may have an attribute's name."""
    optional = schema_class.FormalParameterOption.Optional
    inputs = [f"input {number}" for number in range(len(call.inputs))]
    outputs = [f"output {number}" for number in range(sum(map(len, call.outputs)))]
    return schema_class(
        node.name,
        node.domain,
        version,
        inputs=[schema_class.FormalParameter(name, name, param_option=optional) for name in inputs],
        outputs=[schema_class.FormalParameter(name, name) for name in outputs],
        type_constraints=[(name, ["tensor(float)"], "") for name in (*inputs, *outputs)],
        attributes=[
            schema_class.Attribute(key, getattr(schema_class.AttrType, kind))
            for key, (kind, _) in call.attributes.items()
        ],
    )


def _traced_tensors(value):
    node = value.node()
    return None if node.mustBeNone() else list(node.inputs()) if node.kind() == "prim::ListConstruct" else value


def _traced_constant(op, value):
    node = value.node()
    if node.mustBeNone():
        return None
    if node.kind() == "prim::ListConstruct":
        return [_traced_constant(op, item) for item in node.inputs()]
    if not node.kind().endswith("::Constant"):
        raise ValueError(f"an attribute of {op.op_type} is computed from a tensor, but ONNX needs a constant")
    constant = getattr(node, node.kindOf("value"))("value")
    return constant.tolist() if isinstance(constant, torch.Tensor) else constant


def _absent(g):
    value = g.op("prim::Constant")
    value.setType(torch.OptionalType.ofTensor())
    return value
