"""TBE gets no code from a formula, and is told so."""

from __future__ import annotations

from msopgen.diagnostics import Report
from msopgen.model.settings import Entry
from msopgen.targets.base import Context, Target
from msopgen.targets.formula import FormulaCode


def _check(entry: Entry, context: Context, report: Report) -> None:
    message = f"the formula of `{entry.op.name}` gives no TBE kernel, so that one stays a skeleton"
    remedy = "write its compute function by hand, or generate Ascend C with `-lan cpp`"
    report.note(FormulaCode.FORMULA_NOT_ON_TBE, message, entry.op.place, remedy)


TARGET = Target(check=_check)
