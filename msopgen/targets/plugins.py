"""What the TensorFlow, ONNX and Caffe plugins have in common."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msopgen.diagnostics import Code, Report
from msopgen.model.files import File
from msopgen.model.naming import Naming
from msopgen.model.operator import AttrKind, Operator, Tensor
from msopgen.model.settings import Entry, Framework, Layout
from msopgen.spelling import cpp, ge
from msopgen.targets.base import Context

FLAT_NODE_HEADERS = ("common/dtype_names.h", "plugin/flat_node.h", "plugin/json.h", "plugin/mapping.h")

_TOOLKIT_PREFIXES = {Framework.TF: "tensorflow_", Framework.ONNX: "", Framework.CAFFE: "caffe_"}


class PluginCode(Code):
    UNMAPPABLE_ATTRIBUTE = "The framework's plugin cannot deliver an attribute of this kind."
    UNMAPPABLE_PORT = "CANN would put a dynamic input in the wrong place, because an output has its name."
    ASSUMED_COUNT = "A dynamic port names no attribute that counts it, so the TensorFlow plugin reads `N`."
    RENAMED_PARAMETER = "An attribute has the name of a Caffe layer's own field, so the prototxt spells it otherwise."
    CAFFE_BLOB_FIELDS = "custom.proto declares `bottom` and `top`, which changes how CANN reads some other layers."
    SHARED_CAFFE_LAYER = "Two operators would declare the same message or field in custom.proto."


def source(framework: Framework, entry: Entry, context: Context, **variables: object) -> File:
    """The operator's plugin, under the name that the project's scheme gives it."""
    stem = context.settings.stem(entry.op)
    if context.settings.naming is Naming.TOOLKIT:
        name = f"{_TOOLKIT_PREFIXES[framework]}{stem}_plugin.cc"
    else:
        name = f"{stem}_kernel_plugin.cc" if entry.on_aicpu else f"{stem}_plugin.cc"
    return context.file(
        f"{_folder(framework)}/{name}",
        f"{framework.value}_plugin/plugin.cc.j2",
        executable=False,
        op=entry.op,
        imply_type="TVM" if entry.core_units else "AI_CPU",
        **variables,
    )


def support(framework: Framework, context: Context, *headers: str) -> Iterator[File]:
    """The given headers, and what a project made by the vendor's tool needs to build a new folder of plugins."""
    folder = _folder(framework)
    for header in headers:
        yield context.file(f"{folder}/msopgen/{header.rpartition('/')[2]}", header)
    if context.settings.adopted and context.settings.layout is Layout.CLASSIC:
        yield context.file("framework/CMakeLists.txt", "adopted/framework.cmake")
        yield context.file(f"{folder}/CMakeLists.txt", "adopted/plugin.cmake.j2", framework=framework.name)


def check_ports(op: Operator, report: Report) -> None:
    """CANN looks a dynamic input's position up by name, and takes that of an output of the name if there is one."""
    for position, tensor in enumerate(op.inputs):
        if not tensor.dynamic or not (output := op.output(tensor.name)):
            continue
        earlier = op.inputs[:position] + op.outputs[:position]
        if op.outputs.index(output) != position or any(port.dynamic for port in earlier):
            message = f"a plugin cannot create dynamic input `{tensor.name}`, since an output elsewhere has its name"
            remedy = "rename the output, or put both at the same position, before any other dynamic port"
            report.error(PluginCode.UNMAPPABLE_PORT, message, tensor.place, remedy)


def check_attributes(op: Operator, framework: str, report: Report) -> None:
    for attr in op.attrs:
        if attr.kind.element is AttrKind.TENSOR:
            message = f"the {framework} plugin cannot map `{attr.name}`, an attribute of type {attr.kind.value}"
            report.error(PluginCode.UNMAPPABLE_ATTRIBUTE, message, attr.place, "make it an input")


def flat_node_statements(op: Operator, fields: Mapping[str, str]) -> Iterator[str]:
    """The body of an ONNX or Caffe plugin. `fields` has the framework's name for an attribute, where it differs."""
    counts = {tensor.count for tensor in op.ports}
    for attr in op.attrs:
        derivable = attr.name in counts and (
            attr.kind is AttrKind.INT or (attr.kind is AttrKind.LIST_TYPE and op.is_implied(attr))
        )
        method = "Derivable" if derivable else "Required" if attr.required else "Optional"
        names = dict.fromkeys((attr.name, fields.get(attr.name, attr.name)))
        yield f"node.{method}<{ge.value_type(attr.kind)}>({', '.join(map(cpp.string, names))});"
    if any(tensor.dynamic for tensor in op.ports):
        column = len("  node.Ports(")
        sides = (cpp.braced(map(_slot, side), column) for side in (op.inputs, op.outputs))
        yield "node.Ports(" + (",\n" + " " * column).join(sides) + ");"


def _slot(tensor: Tensor) -> str:
    kind = "Many" if tensor.dynamic else "Maybe" if tensor.optional else "One"
    return f"msopgen::{kind}({', '.join(cpp.string(name) for name in (tensor.name, tensor.count) if name)})"


def _folder(framework: Framework) -> str:
    return f"framework/{framework.value}_plugin"
