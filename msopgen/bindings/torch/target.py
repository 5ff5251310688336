"""The PyTorch binding: a Python package that registers operators, a module for each, and the call of their kernels."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msopgen.bindings.limits import BindingCode, Obstacle, common_obstacles, report_limits
from msopgen.bindings.torch import spelling as torch
from msopgen.bindings.torch.fields import Fields, wrapped
from msopgen.diagnostics import Report
from msopgen.expr import bodies
from msopgen.model.dtypes import FORMATS
from msopgen.model.files import File
from msopgen.model.operator import AttrKind, Operator
from msopgen.model.settings import Entry, Layout
from msopgen.spelling import aicpu, onnx, python
from msopgen.targets.base import Context, Target
from msopgen.targets.host_binding import client

FOLDER = "bindings/torch"
_MODULES = "autocast autograd calls definition dtypes export operators/__init__ registration rules shapes tracing"
# Templates by the file that they give: for every project, and then for the call of each kind of kernel.
_REGISTRATION = {f"python/{name}.py": f"python/{name}.py" for name in _MODULES.split()}
_AICPU = {
    "CMakeLists.txt": "CMakeLists.txt.j2",
    "adapter.cc": "adapter.cc",
    "python/__init__.py": "python/__init__.py.j2",
    "python/native.py": "python/native.py",
}
_ASCENDC = {
    "pyproject.toml": "ascendc/pyproject.toml.j2",
    "python/__init__.py": "ascendc/__init__.py.j2",
    "python/aclnn.py": "ascendc/aclnn.py",
    "python/native.py": "ascendc/native.py",
    "python/vendor.py": "ascendc/vendor.py.j2",
}


def _is_ascendc(context: Context) -> bool:
    return context.settings.layout is Layout.ASCENDC


def _obstacles(op: Operator, context: Context) -> list[Obstacle]:
    found = list(common_obstacles(op, torch.DTYPES, needs_rules=not _is_ascendc(context)))
    for output in op.outputs:
        if output.dynamic and not output.count and not any(tensor.dynamic for tensor in op.inputs):
            found.append((f"nothing counts the tensors of `{output.name}`", "name an attribute in its `count`"))
    return found


def _check(entry: Entry, context: Context, report: Report) -> None:
    op, obstacles = entry.op, _obstacles(entry.op, context)
    report_limits(op, "PyTorch", torch.DTYPES, obstacles, report)
    for output in op.outputs if _is_ascendc(context) and not obstacles else ():
        remedy = "give it an `infer_shape` rule"
        if (rule := op.rule_of(output)).unknown:
            message = f"in PyTorch `{op.name}` needs `msopgen.load`, since only InferShape shapes `{output.name}`"
            report.warning(BindingCode.PARTLY_BOUND, message, output.place, remedy)
        elif not output.rule and not op.input(output.name):
            message = f"PyTorch takes `{output.name}` of `{op.name}` to have the shape of `{rule.text}`"
            report.note(BindingCode.PARTLY_BOUND, message, output.place, remedy)


def _files(entry: Entry, context: Context) -> Iterator[File]:
    op, stem = entry.op, context.settings.stem(entry.op)
    if _obstacles(op, context):
        return
    spell, flat_schema = Fields(op, _is_ascendc(context)), torch.flat_schema(op)
    outputs = [spell.output(tensor) for tensor in op.outputs]
    fields = {
        "name": python.string(torch.function_name(stem)),
        "doc": wrapped(op.doc.replace("\0", " ")) if op.doc else None,
        "schema": wrapped(torch.schema(op)),
        "flat_schema": wrapped(flat_schema) if flat_schema else None,
        "inputs": [spell.input(tensor) for tensor in op.inputs],
        "outputs": outputs,
        "attrs": [spell.attr(attr) for attr in op.attrs],
        "let": spell.let(),
        "dtypes": spell.dtypes(),
        "gradient": spell.gradient(op.gradient) if op.gradient else None,
        "onnx": spell.node(context.settings.vendor),
    }
    classes = {"Attr": op.attrs, "Gradient": op.gradient, "Input": op.inputs, "Output": op.outputs}
    yield context.file(
        f"{FOLDER}/python/operators/{stem}_op.py",
        "torch_binding/operator.py.j2",
        op=op,
        stem=stem,
        signature=python.string(aicpu.signature(op)),
        fields={name: value for name, value in fields.items() if value is not None},
        imports=sorted(["Node", "Operator", *(name for name, used in classes.items() if used)]),
        uses_torch=_is_ascendc(context)
        or any(attr.kind.element is AttrKind.TYPE and torch.default(op, attr) for attr in op.attrs),
        uses_rules=any(re.search(r"(?<![.\w])rules\.", output) for output in (*outputs, spell.let() or "")),
    )


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    codes = {name.split(".")[1]: (dtype.code, onnx.ELEMENT_TYPES.get(dtype)) for dtype, name in torch.DTYPES.items()}
    yield context.file(f"{FOLDER}/python/codes.py", "torch_binding/python/codes.py.j2", codes=codes)
    yield File(f"{FOLDER}/python/bodies.py", Path(bodies.__file__).read_text(encoding="utf-8"))
    if not _is_ascendc(context):
        yield client(f"{FOLDER}/python/client.py")
    namespace = torch.namespace(context.settings.vendor)
    formats = {name: FORMATS.index(name) for name in torch.BASE_FORMATS}
    for path, template in (_REGISTRATION | (_ASCENDC if _is_ascendc(context) else _AICPU)).items():
        yield context.file(f"{FOLDER}/{path}", f"torch_binding/{template}", namespace=namespace, formats=formats)


TARGET = Target(check=_check, files=_files, shared=_shared)
