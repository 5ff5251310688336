"""The Caffe plugin, and the operator's message in `custom.proto`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msopgen.diagnostics import Report, failure
from msopgen.model.files import File
from msopgen.model.operator import Operator
from msopgen.model.settings import Entry, Framework
from msopgen.spelling import caffe
from msopgen.targets import plugins
from msopgen.targets.base import Context, Target

_NEEDS_BLOBS = "+blobs"


def check(entry: Entry, context: Context, report: Report) -> None:
    op = entry.op
    plugins.check_ports(op, report)
    plugins.check_attributes(op, "Caffe", report)
    fields = caffe.field_names(op)
    for attr in op.attrs:
        if fields[attr.name] != attr.name:
            message = f"every Caffe layer has a field `{attr.name}`, so a prototxt sets this as `{fields[attr.name]}`"
            report.note(plugins.PluginCode.RENAMED_PARAMETER, message, attr.place)
    if _needs_blobs(op):
        report.warning(
            plugins.PluginCode.CAFFE_BLOB_FIELDS,
            f"custom.proto declares `bottom` and `top` to count the tensors of `{op.name}`; CANN then gives every "
            "plugin that is registered with ParseParamsByOperatorFn only the parameters that custom.proto declares",
            op.place,
            "if the model has such a layer with one of Caffe's own parameters, declare that in custom.proto too",
        )


def _needs_blobs(op: Operator) -> bool:
    """CANN reads a layer that has parameters with custom.proto alone, and any other with Caffe's whole schema."""
    return bool(op.attrs) and any(tensor.dynamic for tensor in op.ports)


def files(entry: Entry, context: Context) -> Iterator[File]:
    op = entry.op
    statements = list(plugins.flat_node_statements(op, caffe.field_names(op)))
    origin = op.origin.caffe or op.name
    yield plugins.source(Framework.CAFFE, entry, context, origin=origin, layer=caffe.layer(op), statements=statements)


def summary(entry: Entry, context: Context) -> str:
    layer = caffe.layer(entry.op)
    text = ";".join((layer.message, layer.field, *layer.declarations))
    return text + _NEEDS_BLOBS if _needs_blobs(entry.op) else text


def shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    yield from plugins.support(Framework.CAFFE, context, "caffe_plugin/caffe_layer.h", *plugins.FLAT_NODE_HEADERS)
    layers = list(_layers(summaries))
    nested = any(f" {caffe.INT_LIST} " in line for layer in layers for line in layer.declarations)
    yield context.file(
        "custom.proto",
        "caffe_plugin/custom.proto.j2",
        layers=caffe.numbered(layers),
        int_list=caffe.INT_LIST if nested else "",
        blobs=any(text.endswith(_NEEDS_BLOBS) for text in summaries.values()),
    )


def _layers(summaries: Mapping[str, str]) -> Iterator[caffe.Layer]:
    owners: dict[str, str] = {}
    for op_type, text in summaries.items():
        message, field, *declarations = text.removesuffix(_NEEDS_BLOBS).split(";")
        for name in (message, field):
            if owners.setdefault(name, op_type) != op_type:
                problem = f"`{owners[name]}` and `{op_type}` would both declare `{name}` in custom.proto"
                remedy = "give one of them another layer type, as `caffe` under `origin`"
                raise failure(plugins.PluginCode.SHARED_CAFFE_LAYER, problem, help=remedy)
        yield caffe.Layer(message, field, tuple(declarations))


TARGET = Target(check=check, files=files, summary=summary, shared=shared)
