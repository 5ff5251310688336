"""The ONNX plugin, which reads each attribute from the node's JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msopgen.diagnostics import Report
from msopgen.model.files import File
from msopgen.model.settings import Entry, Framework
from msopgen.spelling import cpp, onnx
from msopgen.targets import plugins
from msopgen.targets.base import Context, Target


def check(entry: Entry, context: Context, report: Report) -> None:
    plugins.check_ports(entry.op, report)
    plugins.check_attributes(entry.op, "ONNX", report)


def files(entry: Entry, context: Context) -> Iterator[File]:
    origins = cpp.braced(map(cpp.string, onnx.origins(entry.op, context.settings.vendor)), column=8)
    statements = list(plugins.flat_node_statements(entry.op, {}))
    yield plugins.source(Framework.ONNX, entry, context, origins=origins, statements=statements)


def shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    return plugins.support(Framework.ONNX, context, "onnx_plugin/onnx_node.h", *plugins.FLAT_NODE_HEADERS)


TARGET = Target(check=check, files=files, shared=shared)
