"""The TensorFlow plugin. CANN copies the attributes itself; dynamic ports have to be created."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msopgen.diagnostics import Report
from msopgen.model.files import File
from msopgen.model.operator import Operator, Tensor
from msopgen.model.settings import Entry, Framework
from msopgen.spelling import cpp, ge
from msopgen.targets import plugins
from msopgen.targets.base import Context, Target

_USUAL_COUNT = "N"
_DYNAMIC = "dynamic"


def check(entry: Entry, context: Context, report: Report) -> None:
    plugins.check_ports(entry.op, report)
    for tensor in entry.op.ports:
        if tensor.dynamic and not tensor.count:
            message = f"the TensorFlow plugin takes the length of `{tensor.name}` from the node's `{_USUAL_COUNT}`"
            remedy = "if another attribute counts it, name that as the port's `count`"
            report.note(plugins.PluginCode.ASSUMED_COUNT, message, tensor.place, remedy)


def files(entry: Entry, context: Context) -> Iterator[File]:
    op = entry.op
    yield plugins.source(Framework.TF, entry, context, origin=op.origin.tf or op.name, statements=list(_statements(op)))


def _statements(op: Operator) -> Iterator[str]:
    for start, side in (("node.Inputs(", op.inputs), ("node.Outputs(", op.outputs)):
        if counts := [f"{{{cpp.string(tensor.name)}, {_count(op, tensor)}}}" for tensor in side if tensor.dynamic]:
            yield start + cpp.braced(counts, len(start) + 2) + ");"


def _count(op: Operator, tensor: Tensor) -> str:
    attr = op.attr(tensor.count)
    if attr and attr.kind.is_list:
        return f"node.Length<{ge.value_type(attr.kind)}>({cpp.string(attr.name)})"
    return f"node.Count({cpp.string(tensor.count or _USUAL_COUNT)})"


def summary(entry: Entry, context: Context) -> str:
    return _DYNAMIC if any(tensor.dynamic for tensor in entry.op.ports) else ""


def shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    headers = ("tf_plugin/tf_node.h", "plugin/mapping.h") if _DYNAMIC in summaries.values() else ()
    return plugins.support(Framework.TF, context, *headers)


TARGET = Target(check=check, files=files, summary=summary, shared=shared)
