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
    yield from plugins.support(Framework.ONNX, context, *plugins.FLAT_NODE_HEADERS)
    types = cpp.braced((f'{{{number}, "{dtype.value}"}}' for dtype, number in onnx.ELEMENT_TYPES.items()), column=8)
    yield context.file("framework/onnx_plugin/msopgen/onnx_node.h", "onnx_plugin/onnx_node.h.j2", element_types=types)


TARGET = Target(check=check, files=files, shared=shared)
