"""What the Ascend C toolchain rejects, found before a build can fail on it."""

from __future__ import annotations

from msopgen.diagnostics import Report
from msopgen.model.chips import TBE_ONLY, unit_text
from msopgen.model.operator import Operator, Tensor
from msopgen.model.settings import Core, Entry
from msopgen.spelling import ascendc, cpp
from msopgen.targets.ai_core import AiCoreCode, check_signature
from msopgen.targets.base import Context


def check(entry: Entry, context: Context, report: Report) -> None:
    op = entry.op
    for unit in entry.core_units:
        if unit.core is Core.VECTOR_CORE or unit.series in TBE_ONLY:
            remedy = f"write `ai_core-{unit.series}`" if unit.series not in TBE_ONLY else "choose another chip"
            message = f"Ascend C does not build for `{unit_text(unit)}`"
            report.error(AiCoreCode.ASCENDC_UNIT, message, op.place, f"{remedy}, or generate TBE with `-lan py`")
    check_signature(op, "Ascend C", ascendc.ATTR_KINDS, report)
    _check_names(op, report)
    _check_macros(op, report)
    _check_dtypes(op, report)
    for attr in op.attrs:
        if not attr.required and attr.kind in ascendc.ATTR_KINDS and not ascendc.survives_wrapper(attr.default):
            message = (
                f"the Ascend C build pastes the default of `{attr.name}` into Python unescaped, and may fail on it"
            )
            report.warning(AiCoreCode.AI_CORE_DEFAULT, message, attr.place, "choose another default, or none")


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
    named = [(tensor.name, tensor.place) for tensor in op.inputs if not tensor.optional]
    named += [(attr.name, attr.place) for attr in op.attrs if not ascendc.is_banned_attr(attr.name)]
    for name, place in named:
        if cpp.is_keyword(name):
            message = f"`{name}` is a C++ keyword, and the Ascend C build names a parameter of the aclnn API after it"
            report.warning(AiCoreCode.ASCENDC_NAME, message, place, "rename it if the aclnn sources do not compile")


def _check_macros(op: Operator, report: Report) -> None:
    first: dict[str, Tensor] = {}
    for macro, tensor in zip(ascendc.dtype_macros(op), op.ports, strict=True):
        other = first.setdefault(macro, tensor)
        if other.dtypes != tensor.dtypes or (len(tensor.dtype_set) > 1 and other.group != tensor.group):
            message = f"the Ascend C build would define `{macro}` for both `{other.name}` and `{tensor.name}`"
            report.error(AiCoreCode.ASCENDC_NAME, message, tensor.place, "rename one of the two")


def _check_dtypes(op: Operator, report: Report) -> None:
    missing = {dtype: tensor for tensor in op.ports for dtype in tensor.dtypes if dtype not in ascendc.KERNEL_TYPES}
    if missing:
        report.warning(
            AiCoreCode.ASCENDC_DTYPE,
            f"Ascend C has no C++ type for {', '.join(f'`{dtype.value}`' for dtype in missing)}, "
            f"so the kernel of `{op.name}` will not compile for those columns",
            next(iter(missing.values())).place,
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
