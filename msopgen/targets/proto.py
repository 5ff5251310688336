"""The prototype: `REG_OP`, a verifier, and shape and dtype inference."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msopgen.diagnostics import Code, Report
from msopgen.model.files import File
from msopgen.model.operator import AttrKind, Operator
from msopgen.model.settings import Entry
from msopgen.spelling import cpp, ge, inference
from msopgen.targets.base import Context, Target
from msopgen.targets.rule_headers import including, rule_headers


class ProtoCode(Code):
    MACRO_ATTRIBUTE = "A string attribute is named like a C macro, which CANN's REG_OP would expand."
    DYNAMIC_PORT_NAME = "CANN numbers a dynamic port's tensors, and one of them could get another port's name."
    AMBIGUOUS_DTYPE = "The same input dtypes go with several output dtypes, and no attribute chooses between them."
    VALUE_AFTER_OPTIONAL = "CANN may not find an input's values at run time, if an optional input before it is absent."
    BOUND_AFTER_OPTIONAL = "CANN cannot size an `at_most` output at run time when an input before the last is absent."


class _Line(NamedTuple):
    code: str
    doc: str


def check(entry: Entry, context: Context, report: Report) -> None:
    op = entry.op
    for attr in op.attrs:
        # Only the macros for strings pass the name on to another macro, which lets it expand.
        if attr.kind.element is AttrKind.STRING and cpp.is_reserved(attr.name) and not cpp.is_keyword(attr.name):
            message = f"string attribute `{attr.name}` has the name of a C macro, which REG_OP would expand"
            report.error(ProtoCode.MACRO_ATTRIBUTE, message, attr.place, "rename the attribute")
    _check_dynamic_names(op, report)
    _check_dtype_choice(op, report)
    _check_bounds(op, report)
    for tensor in op.shape_value_inputs:
        # `InputValues` in engine.h copes with an optional input that is directly before it.
        if skipped := next((other for other in op.inputs[: op.inputs.index(tensor)][:-1] if other.optional), None):
            message = f"CANN may not find the values of `{tensor.name}` at run time when `{skipped.name}` is absent"
            remedy = f"put `{tensor.name}` before the optional inputs"
            report.warning(ProtoCode.VALUE_AFTER_OPTIONAL, message, tensor.place, remedy)


def _check_bounds(op: Operator, report: Report) -> None:
    """To infer ranges, the engine updates as many inputs as are present, from the first on and absent or not."""
    bounded = next((output for output in op.outputs if op.rule_of(output).bounded), None)
    if bounded and (gap := next((tensor for tensor in op.inputs[:-1] if tensor.optional), None)):
        message = (
            f"CANN's graph engine crashes while it sizes `{bounded.name}` at run time, "
            f"if `{gap.name}` is absent and a later input is there"
        )
        remedy = f"make `{gap.name}` the last input, or always pass it in a graph"
        report.warning(ProtoCode.BOUND_AFTER_OPTIONAL, message, gap.place, remedy)


def _check_dynamic_names(op: Operator, report: Report) -> None:
    for side in (op.inputs, op.outputs):
        for dynamic in (tensor for tensor in side if tensor.dynamic):
            for other in side:
                if re.fullmatch(rf"{dynamic.name}(0|[1-9][0-9]*)", other.name):
                    message = f"CANN names the tensors of `{dynamic.name}` by number, and may reach `{other.name}`"
                    report.warning(ProtoCode.DYNAMIC_PORT_NAME, message, other.place, "rename one of the two ports")


def _check_dtype_choice(op: Operator, report: Report) -> None:
    for group in op.groups:
        inputs = sum(index < len(op.inputs) for index in group.ports)
        if op.dtype_source(group) or group.selector or len({row[:inputs] for row in group.rows}) == len(group.rows):
            continue
        open_column = next(
            column
            for column in range(inputs, len(group.ports))
            if len({(row[:inputs], row[column]) for row in group.rows}) > len({row[:inputs] for row in group.rows})
        )
        output = op.ports[group.ports[open_column]]
        report.note(
            ProtoCode.AMBIGUOUS_DTYPE,
            f"the inputs of `{op.name}` do not decide the dtype of `{output.name}`, so the first that fits is inferred",
            output.place,
            "to choose per node, add a `type` attribute and name it as the output's `group`",
        )


def files(entry: Entry, context: Context) -> Iterator[File]:
    op = entry.op
    stem = context.settings.stem(op)
    entries = list(_entries(op))
    yield context.file(
        f"op_proto/{stem}.h",
        "proto/op.h.j2",
        op=op,
        guard=f"OP_PROTO_{stem.upper()}_H_",
        entries=entries,
        needs_limits=any("std::numeric_limits" in line.code for line in entries),
    )
    variables, outputs = inference.shapes(op, entry.on_aicpu)
    yield context.file(
        f"op_proto/{stem}.cc",
        "proto/op.cc.j2",
        op=op,
        stem=stem,
        checks=inference.checks(op),
        variables=variables,
        outputs=outputs,
        port_counts=inference.port_counts(op),
    )


def _entries(op: Operator) -> Iterator[_Line]:
    for index, tensor in enumerate(op.ports):
        start = f".{ge.port_macro(tensor, index < len(op.inputs))}({tensor.name}, TensorType("
        yield _Line(start + cpp.braced(map(ge.dtype, tensor.dtype_set), len(start) + 4) + "))", tensor.doc)
    for attr in op.attrs:
        arguments = f"{attr.name}, {ge.attr_kind(attr.kind)}"
        code = f".REQUIRED_ATTR({arguments})" if attr.required else f".ATTR({arguments}, {ge.attr_default(attr)})"
        yield _Line(code, attr.doc)


def shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    yield including(context.file("op_proto/msopgen/inference.h", "proto/inference.h"), "engine.h")
    yield context.file("op_proto/msopgen/engine.h", "proto/engine.h")
    yield from rule_headers("op_proto/msopgen", context)


TARGET = Target(check=check, files=files, shared=shared)
