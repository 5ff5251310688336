"""The ONNX Runtime binding: one C++ adapter, and a source for each operator that describes it there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from msopgen.bindings.limits import BindingCode, Obstacle, common_obstacles, report_limits
from msopgen.bindings.onnxruntime import spelling as onnxruntime
from msopgen.diagnostics import Report
from msopgen.model.files import File
from msopgen.model.operator import AttrKind, Operator, Tensor
from msopgen.model.settings import Entry
from msopgen.spelling import cpp, host, onnx
from msopgen.targets.base import Context, Target

FOLDER = "bindings/onnxruntime"
HEADERS = ("api.h", "attributes.h", "kernel.h", "node.h", "operator.h")
_SHARED = ("CMakeLists.txt.j2", "adapter.cc", *HEADERS)


def _obstacles(op: Operator) -> list[Obstacle]:
    found = list(common_obstacles(op, onnxruntime.DTYPES))
    if not op.outputs:
        found.append(("a node needs an output", "give it one; an output named like an input is that input's new value"))
    return found


def _check(entry: Entry, context: Context, report: Report) -> None:
    op, obstacles = entry.op, _obstacles(entry.op)
    report_limits(op, "ONNX Runtime", onnxruntime.DTYPES, obstacles, report)
    if obstacles:
        return
    for attr in op.attrs:
        if attr.kind is AttrKind.LIST_STRING:
            message = f"a `{op.name}` node that states `{attr.name}`, a list of strings, needs ONNX Runtime 1.25"
            report.note(BindingCode.PARTLY_BOUND, message, attr.place)
    for tensor in op.inputs:
        if op.writes(tensor) and not op.output(tensor.name):
            message = f"in ONNX Runtime `{op.name}` changes a copy of `{tensor.name}`, which is then dropped"
            report.warning(BindingCode.PARTLY_BOUND, message, tensor.place, "give it an output of that name")


def _braced(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def _port(tensor: Tensor, written: bool = False) -> str:
    count = cpp.string(tensor.count) if tensor.count else "nullptr"
    return _braced([cpp.string(tensor.name), f"k{tensor.presence.value.title()}", count, str(written).lower()])


def _files(entry: Entry, context: Context) -> Iterator[File]:
    op, stem = entry.op, context.settings.stem(entry.op)
    if _obstacles(op):
        return
    kernels = onnxruntime.kernels(op)
    yield context.file(
        f"{FOLDER}/{stem}_op.cc",
        "onnxruntime_binding/operator.cc.j2",
        op=op,
        stem=stem,
        node=onnx.exported_as(op, context.settings.vendor),
        sides={
            "inputs": ([_port(tensor, op.writes(tensor)) for tensor in op.inputs], kernels.typed_inputs),
            "outputs": ([_port(tensor) for tensor in op.outputs], kernels.typed_outputs),
        },
        tables={
            "attrs": [_braced([cpp.string(attr.name), host.kind(attr.kind)]) for attr in op.attrs],
            "kernels": [_braced(onnxruntime.DTYPES[dtype] for dtype in row) for row in kernels.rows],
        },
    )


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    for name in _SHARED:
        yield context.file(f"{FOLDER}/{name.removesuffix('.j2')}", f"onnxruntime_binding/{name}")


TARGET = Target(check=_check, files=_files, shared=_shared)
