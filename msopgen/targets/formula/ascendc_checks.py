"""What a chip cannot do for a formula, or would give a wrong number for."""

from __future__ import annotations

from collections.abc import Iterator

from msopgen.diagnostics import Report
from msopgen.formula import Formula, formula_of
from msopgen.formula.ascendc.select import Unsupported
from msopgen.formula.nodes import Branch, Cast, Gather, Input, Map, Scatter
from msopgen.model.dtypes import SIGNED, UNSIGNED, DType
from msopgen.model.settings import Entry
from msopgen.targets.base import Context
from msopgen.targets.formula import FormulaCode
from msopgen.targets.formula.ascendc_hooks import hooks

_MOST_JOBS, _MOST_OPERANDS = 64, 64  # a pass has a bit for each result, and room for its operands

_EVERYWHERE = (DType.FLOAT16, DType.FLOAT32, DType.BOOL, *(dtype for dtype in (*SIGNED, *UNSIGNED) if dtype.size))
_DTYPES = {
    **dict.fromkeys(("ascend910b", "ascend910_93", "ascend950", "ascend310b"), (*_EVERYWHERE, DType.BFLOAT16)),
    "ascend310p": _EVERYWHERE,
}
# The others pad or reorder the axes that a formula speaks of.
_PLAIN_FORMATS = {"ND", "NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC", "NC", "CN", "NCL"}
_ON_CPU = "use `-c aicpu`"

_Problem = tuple[str, int, str]  # a message, the port to point at, and a remedy


def check(entry: Entry, context: Context, report: Report) -> None:
    op, formula = entry.op, formula_of(entry.op)
    for unit in entry.core_units:
        if unit.series not in _DTYPES:
            message = f"the formula of `{op.name}` gives no kernel for {unit.series}: it needs vector calls that are "
            message += "known only for the 910B, 910_93, 950, 310B and 310P"
            report.error(FormulaCode.FORMULA_CHIP, message, op.place, "choose one of those, or remove `compute`")
    problems = list(_in_definition(entry, formula)) or list(_in_code(entry, context))
    for message, place, remedy in problems:
        report.error(FormulaCode.FORMULA_NOT_ON_CHIP, message, op.ports[place].place or op.place, remedy)
    if problems:
        return
    written = hooks(entry, context.settings.stem(op))
    if not written.holds_every_plan:
        message = f"tiling may refuse some shapes of `{op.name}`: its longest plan outgrows a chip's stack"
        remedy = "split it into several operators, or leave out any 310B and 310P, which have half the stack"
        report.warning(FormulaCode.FORMULA_NOT_ON_CHIP, message, op.place, remedy)
    for code in written.codes:
        if code.loss:
            message = f"in `{op.name}`, `{code.program.text(code.loss)}` needs float64, which the chips lack: "
            message += "in float32, integers beyond 2^24 would give wrong numbers"
            remedy = f'if rounding them is what you mean, write `astype(x, "float32")`; otherwise {_ON_CPU}'
            report.error(FormulaCode.FORMULA_PRECISION, message, op.place, remedy)


def _in_definition(entry: Entry, formula: Formula) -> Iterator[_Problem]:
    op, ports = entry.op, list(formula.variants[0].ports)
    chips = [unit.series for unit in entry.core_units if unit.series in _DTYPES]
    lacking: dict[str, int] = {}
    for series in chips or list(_DTYPES)[:1]:
        for port in ports:
            if dtypes := ", ".join(dtype.value for dtype in op.ports[port].dtype_set if dtype not in _DTYPES[series]):
                lacking.setdefault(f"the vector unit of {series} cannot compute with {dtypes}", port)
        for value in formula.values:
            if (
                isinstance(value, Cast)
                and value.varies
                and isinstance(value.to, DType)
                and value.to not in _DTYPES[series]
            ):
                yield f"the vector unit of {series} cannot convert to {value.to.value}", ports[0], _ON_CPU
    for problem, port in lacking.items():
        message = f"{problem}, which the formula of `{op.name}` needs for `{op.ports[port].name}`"
        yield message, port, "take those dtypes out of the definition, or use `-c aicpu`, which has them all"
    has_axes = any(value.varies and not isinstance(value, Input | Map | Cast | Branch) for value in formula.values)
    for port in ports if has_axes else ():
        if formats := ", ".join(sorted(set(op.ports[port].formats) - _PLAIN_FORMATS)):
            yield (
                f"`{op.ports[port].name}` may have format {formats}, whose axes and padding a formula cannot follow",
                port,
                "use ND",
            )
    if "ascend310b" in chips and any(isinstance(value, Gather | Scatter) for value in formula.values):
        message = (
            f"`{op.name}` takes indices from data, and a kernel on ascend310b cannot fail the call for a wrong one"
        )
        yield f"{message}: that chip has no `Trap`", ports[0], f"leave that chip out, or {_ON_CPU}"


def _in_code(entry: Entry, context: Context) -> Iterator[_Problem]:
    op = entry.op
    try:
        formula = hooks(entry, context.settings.stem(op))
    except Unsupported as error:
        yield f"the formula of `{op.name}` needs {error}, which Ascend C lacks", 0, _ON_CPU
        return
    for jobs in (schedule.results for code in formula.codes for schedule in code.schedules):
        if len(jobs) > _MOST_JOBS or len({read for job in jobs for read in job.reads}) > _MOST_OPERANDS:
            message = (
                f"the formula of `{op.name}` has more than {_MOST_JOBS} operands or results, too many for one kernel"
            )
            yield message, formula.used[0], "split it into several operators"
            return
