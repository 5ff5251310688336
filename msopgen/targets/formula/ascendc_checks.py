"""What a chip's vector unit cannot do for a formula, or does with less precision."""

from __future__ import annotations

from collections.abc import Iterator

from msopgen.diagnostics import Report
from msopgen.formula import Formula, formula_of
from msopgen.formula.dispatch import dtypes_for
from msopgen.formula.dtypes import Variant
from msopgen.formula.nodes import Branch, Constant, Input, Map, Reduce, Value, values_of
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.model.settings import Entry
from msopgen.targets.base import Context
from msopgen.targets.formula import FormulaCode

MAX_PORTS = 24  # of one pass, and so at most of the formula

_EVERYWHERE = (DType.FLOAT16, DType.FLOAT32, DType.INT8, DType.UINT8, DType.INT16, DType.INT32, DType.BOOL)
_DTYPES = {
    **dict.fromkeys(("ascend910b", "ascend910_93", "ascend310b"), (*_EVERYWHERE, DType.BFLOAT16)),
    "ascend310p": _EVERYWHERE,
}
# The others pad or reorder the axes that a formula speaks of.
_PLAIN_FORMATS = {"ND", "NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC", "NC", "CN", "NCL"}
# The low 32 bits of these depend only on those of their operands.
_WRAPPING = ("+", "-", "*", "neg", "square", "sum", "prod")
_LACKING = ("argmax", "argmin", "log2", "arctan2", "hypot", "copysign", "trunc", "&", "|", "^", "~", "<<", ">>")


def check(entry: Entry, context: Context, report: Report) -> None:
    op, formula = entry.op, formula_of(entry.op)
    for unit in entry.core_units:
        if unit.series not in _DTYPES:
            message = f"the formula of `{op.name}` gives no kernel for {unit.series}: it needs vector calls that are "
            message += "known only for the 910B, 910_93, 310B and 310P"
            report.error(FormulaCode.FORMULA_CHIP, message, op.place, "choose one of those, or remove `compute`")
    problems = list(_problems(entry, formula))
    for message, place, remedy in problems:
        report.error(FormulaCode.FORMULA_NOT_ON_CHIP, message, op.ports[place].place or op.place, remedy)
    losses = () if problems else (text for variant in formula.variants for text in _losses(op, formula, variant))
    for message in dict.fromkeys(losses):
        remedy = "nothing is lost on smaller values; for larger ones, use `-c aicpu`"
        report.warning(FormulaCode.FORMULA_PRECISION, f"in Ascend C, `{op.name}` {message}", op.place, remedy)


def _problems(entry: Entry, formula: Formula) -> Iterator[tuple[str, int, str]]:
    op, ports = entry.op, list(formula.variants[0].ports)
    reductions = sum(isinstance(step, Reduce) for step in formula.values)
    for step in formula.values:
        name = step.function.name if isinstance(step, Map | Reduce) else ""
        if step.varies and (name in _LACKING or not isinstance(step, Input | Map | Reduce | Branch)):
            yield f"the formula of `{op.name}` has a step that only AI CPU computes", ports[0], "use `-c aicpu`"
            return
    lacking: dict[str, int] = {}
    for series in (unit.series for unit in entry.core_units if unit.series in _DTYPES):
        for port in ports:
            if dtypes := ", ".join(dtype.value for dtype in op.ports[port].dtype_set if dtype not in _DTYPES[series]):
                lacking.setdefault(f"the vector unit of {series} cannot compute with {dtypes}", port)
    for problem, port in lacking.items():
        message = f"{problem}, which the formula of `{op.name}` needs for `{op.ports[port].name}`"
        yield message, port, "take those dtypes out of the definition, or use `-c aicpu`, which has them all"
    for port in ports if reductions else ():
        if formats := ", ".join(sorted(set(op.ports[port].formats) - _PLAIN_FORMATS)):
            message = (
                f"`{op.ports[port].name}` may have format {formats}, whose axes and padding a reduction cannot follow"
            )
            yield message, port, "use ND"
    if len(ports) + reductions > MAX_PORTS:
        message = f"the formula of `{op.name}` has more than {MAX_PORTS} tensors and reductions, too many for one core"
        yield message, ports[0], "split it into several operators"
    for variant in formula.variants if not lacking else ():
        for step in formula.values:
            numbers = [arg.value for arg in step.args if isinstance(arg, Constant) and isinstance(arg.value, int)]
            if (
                step.varies
                and DType.INT64 in variant.operands.get(step, ())
                and any(abs(n) > 2**31 - (n > 0) for n in numbers)
            ):
                yield f"the formula of `{op.name}` needs integers of more than 32 bits", ports[0], "use `-c aicpu`"
                return


def _losses(op: Operator, formula: Formula, variant: Variant) -> Iterator[str]:
    def reads(step: Value, dtypes: tuple[DType, ...]) -> bool:
        ports = {leaf.port for leaf in values_of([step], within_integers) if isinstance(leaf, Input)}
        return any(dtype in dtypes for port in ports for dtype in dtypes_for(op, variant, port))

    def within_integers(step: Value) -> tuple[Value, ...]:
        return () if variant.types[step] is DType.BOOL else step.args

    exact = [step for port, step in formula.results if variant.ports[port] is not DType.FLOAT32]
    doubles = [step for step in values_of(exact) if step.varies and variant.types[step] is DType.FLOAT64]
    if any(reads(step, (DType.INT32,)) for step in doubles):
        yield "rounds int32 values to float32 for its steps with fractions, which changes those beyond 2^24"
    whole = [step for port, step in formula.results if variant.ports[port] is not DType.INT32]
    whole += [
        arg
        for step in formula.values
        if not isinstance(step, Map | Reduce)
        or step.function.name not in _WRAPPING
        or variant.types[step] is not DType.INT64
        for arg in step.args
    ]
    integers = (DType.INT8, DType.UINT8, DType.INT16, DType.INT32)
    if any(step.varies and variant.types[step] is DType.INT64 and reads(step, integers) for step in whole):
        yield "keeps a sum or product of integers in 32 bits, and computes with it even if it has wrapped around"
