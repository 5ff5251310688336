"""What the Ascend C toolchain rejects, found before a build can fail on it."""

from __future__ import annotations

from msopgen.diagnostics import Report
from msopgen.model.chips import RENAMED, TBE_ONLY, unit_text
from msopgen.model.operator import Operator, Presence, Tensor
from msopgen.model.settings import Core, Entry
from msopgen.spelling import ascendc
from msopgen.targets.ai_core import AiCoreCode, check_signature
from msopgen.targets.ascendc.aclnn_checks import check_aclnn
from msopgen.targets.base import Context


def check(entry: Entry, context: Context, report: Report) -> None:
    op = entry.op
    for unit in entry.core_units:
        if unit.core is Core.VECTOR_CORE or unit.series in TBE_ONLY:
            series = RENAMED.get(unit.series, unit.series)
            remedy = "choose another chip" if series in TBE_ONLY else f"write `ai_core-{series}`"
            message = f"Ascend C does not build for `{unit_text(unit)}`"
            report.error(AiCoreCode.ASCENDC_UNIT, message, op.place, f"{remedy}, or generate TBE with `-lan py`")
    check_signature(op, "Ascend C", ascendc.ATTR_KINDS, report)
    _check_names(op, report)
    _check_macros(op, report)
    chips = [unit.series for unit in entry.core_units]
    _check_dtypes(op, chips, report)
    _check_lists(op, chips, report)
    _check_bounded_outputs(op, report)
    check_aclnn(op, context.settings, report)


def _check_names(op: Operator, report: Report) -> None:
    if ascendc.breaks_op_def(op.name):
        message = f"`{op.name}` cannot be an OpType: Ascend C makes it a class, and C++ or CANN already uses that name"
        report.error(AiCoreCode.ASCENDC_NAME, message, op.place, f"rename it, for example to `{op.name}Custom`")
    for attr in op.attrs:
        if ascendc.is_banned_attr(attr.name):
            report.error(
                AiCoreCode.ASCENDC_NAME,
                f"the Ascend C build refuses an attribute named `{attr.name}`: it makes each attribute a Python "
                "parameter, and Python or the build already uses that name",
                attr.place,
                f"rename it, for example to `{attr.name.strip('_')}_value`",
            )


def _check_bounded_outputs(op: Operator, report: Report) -> None:
    """A graph reads a shape for every output tensor, and aclnn can pass one only for a plain, required output."""
    bounded = next((tensor for tensor in op.outputs if op.rule_of(tensor).bounded), None)
    for tensor in op.outputs:
        if bounded and tensor.presence is not Presence.REQUIRED:
            report.error(
                AiCoreCode.ASCENDC_PORT,
                f"with `at_most` in a rule the kernel reports the shape of every output, and CANN has no way to do so "
                f"for the {tensor.presence.value} output `{tensor.name}`",
                tensor.place,
                "make it required, or use `-c aicpu`",
            )


def _check_macros(op: Operator, report: Report) -> None:
    first: dict[str, Tensor] = {}
    for macro, tensor in zip(ascendc.dtype_macros(op), op.ports, strict=True):
        other = first.setdefault(macro, tensor)
        if other.dtypes != tensor.dtypes or (len(tensor.dtype_set) > 1 and other.group != tensor.group):
            message = f"the Ascend C build would define `{macro}` for both `{other.name}` and `{tensor.name}`"
            report.error(AiCoreCode.ASCENDC_NAME, message, tensor.place, "rename one of the two")


def _check_lists(op: Operator, chips: list[str], report: Report) -> None:
    lacking = [series for series in chips if series in ascendc.WITHOUT_TENSOR_LISTS]
    if lacking and (tensor := next((tensor for tensor in op.ports if tensor.dynamic), None)):
        message = f"`{tensor.name}` is dynamic, and Ascend C has no lists of tensors on `{lacking[0]}`"
        remedy = "leave that chip out for this operator, give it a fixed number of ports, or use `-c aicpu`"
        report.error(AiCoreCode.ASCENDC_PORT, message, tensor.place, remedy)


def _check_dtypes(op: Operator, chips: list[str], report: Report) -> None:
    listed = {dtype: tensor for tensor in op.ports for dtype in tensor.dtypes}
    lacking = [(dtype, series) for dtype in listed for series in chips if not ascendc.has_kernel_type(dtype, series)]
    if lacking:
        dtypes = ", ".join(dict.fromkeys(f"`{dtype.value}`" for dtype, _ in lacking))
        where = ", ".join(dict.fromkeys(f"`{series}`" for _, series in lacking))
        report.warning(
            AiCoreCode.ASCENDC_DTYPE,
            f"Ascend C has no C++ type for {dtypes}, so the kernel of `{op.name}` will not compile for those columns "
            f"on {where}",
            listed[lacking[0][0]].place,
            "take them out of the definition, or write the kernel without the DTYPE_ macros",
        )
    for group in op.groups:
        inputs = sum(index < len(op.inputs) for index in group.ports)
        if len({row[:inputs] for row in group.rows}) < len(group.rows):
            report.note(
                AiCoreCode.ASCENDC_OPEN_DTYPE,
                f"the inputs of `{op.name}` do not decide its output dtypes, so inference keeps those that the graph "
                "has set if they fit, and otherwise takes the first column that fits",
                op.ports[group.ports[inputs]].place,
            )
