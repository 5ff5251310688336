"""TBE: a Python implementation, and an information file for each chip."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from msopgen.diagnostics import Report
from msopgen.model.files import File
from msopgen.model.operator import Attribute, Operator
from msopgen.model.settings import Entry
from msopgen.spelling import python, tbe
from msopgen.targets.ai_core import AiCoreCode, aligned_columns, check_signature
from msopgen.targets.base import Context, Target

# What the module mentions, and a function or parameter must therefore not hide.
_GLOBALS = frozenset({
    "dsl", "tvm", "para_check", "register_op_compute", "_placeholder", "_flatten",
    "enumerate", "float", "isinstance", "len", "list", "set", "tuple", "NotImplementedError", "ValueError",
})  # fmt: skip
_LOCALS = frozenset({"kernel_name", "placeholders", "results", "schedule"})


class _Parameter(NamedTuple):
    name: str
    default: str  # with its `=`, or empty
    doc: str


class _Limit(NamedTuple):
    broken: str
    message: str


def check(entry: Entry, context: Context, report: Report) -> None:
    check_signature(entry.op, "TBE", tbe.INI_TYPES, report)
    for attr in entry.op.attrs:
        if attr.required or attr.kind not in tbe.INI_TYPES:
            continue
        if tbe.ini_value(attr.default) is None:
            fate = "cannot be written in an .ini file, and is left out there"
        elif tbe.is_misread(attr.default):
            fate = "has a character at which CANN splits values in an .ini file"
        else:
            continue
        remedy = "the prototype and the Python function have the exact default"
        report.warning(AiCoreCode.AI_CORE_DEFAULT, f"the default of `{attr.name}` {fate}", attr.place, remedy)


def files(entry: Entry, context: Context) -> Iterator[File]:
    op = entry.op
    stem = context.settings.stem(op)
    function, compute = python.identifiers([stem, f"{stem}_compute"], _GLOBALS | _LOCALS)
    parameters = _parameters(op, compute)
    names = [parameter.name for parameter in parameters]
    markers = [tbe.port_marker(tensor, index < len(op.inputs)) for index, tensor in enumerate(op.ports)]
    attr_markers = [tbe.attr_marker(attr) for attr in op.attrs]
    attr_names = zip(op.attrs, names[len(op.ports) :], strict=True)
    yield context.file(
        f"tbe/impl/{stem}.py",
        "tbe/impl.py.j2",
        python=python,
        op=op,
        stem=stem,
        function=function,
        compute=compute,
        parameters=parameters,
        inputs=names[: len(op.inputs)],
        others=names[len(op.inputs) :],
        markers=None if None in attr_markers else [*markers, *attr_markers, "KERNEL_NAME"],
        limits=[limit for attr, name in attr_names for limit in _limits(op, attr, name)],
    )
    keys = [f"input{index}" for index in range(len(op.inputs))] + [f"output{i}" for i in range(len(op.outputs))]
    ports = [
        (key, tensor, ",".join(map(tbe.dtype, dtypes)), ",".join(formats))
        for key, tensor, (dtypes, formats) in zip(keys, op.ports, aligned_columns(op.columns()), strict=True)
    ]
    attrs = [
        (attr, tbe.INI_TYPES[attr.kind], None if attr.required else tbe.ini_value(attr.default)) for attr in op.attrs
    ]
    for unit in entry.core_units:
        path = f"tbe/op_info_cfg/{unit.core.value}/{unit.series}/{stem}.ini"
        yield context.file(path, "tbe/op.ini.j2", op=op, stem=stem, function=function, ports=ports, attrs=attrs)


def _parameters(op: Operator, compute: str) -> list[_Parameter]:
    """CANN passes them by position, so an optional attribute before a required one can have no default here."""
    outputs = [f"{tensor.name}_out" if op.input(tensor.name) else tensor.name for tensor in op.outputs]
    wanted = [*(tensor.name for tensor in op.inputs), *outputs, *(attr.name for attr in op.attrs)]
    names = python.identifiers(wanted, _GLOBALS | _LOCALS | {compute})
    defaults = [""] * len(op.ports) + [
        "" if any(later.required for later in op.attrs[index:]) else f"={python.literal(attr.default)}"
        for index, attr in enumerate(op.attrs)
    ]
    docs = [tensor.doc for tensor in op.ports] + [attr.doc for attr in op.attrs]
    return [_Parameter(*parts) for parts in zip(names, defaults, docs, strict=True)]


def _limits(op: Operator, attr: Attribute, name: str) -> Iterator[_Limit]:
    subject = f"{op.name}: attribute `{attr.name}`"
    if attr.allowed:
        allowed = python.literal(attr.allowed)
        broken = f"set({name}) - set({allowed})" if attr.kind.is_list else f"{name} not in {allowed}"
        yield _Limit(broken, f"{subject} allows only {', '.join(map(repr, attr.allowed))}")
    if attr.minimum is not None and attr.kind.is_list:
        yield _Limit(f"len({name}) < {attr.minimum}", f"{subject} needs at least {attr.minimum} items")
    elif attr.minimum is not None:
        yield _Limit(f"not {name} >= {python.number(attr.minimum)}", f"{subject} must be at least {attr.minimum}")


TARGET = Target(check=check, files=files)
