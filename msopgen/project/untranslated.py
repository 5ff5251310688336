"""An operator whose shape function was lost on the way into its definition is neither tested nor packaged."""

from __future__ import annotations

from msopgen.diagnostics import Diagnostic, Report
from msopgen.model.operator import Operator
from msopgen.project.codes import ProjectCode


def untranslated_shapes(op: Operator) -> list[Diagnostic]:
    report = Report()
    for output in (output for output in op.outputs if output.guessed):
        message = f"output `{output.name}` of `{op.name}` has no shape: its shape function could not be translated"
        remedy = "write its `infer_shape`, or `unknown()` if you infer it in C++ yourself, and run `msopgen update`"
        report.error(ProjectCode.UNTRANSLATED_SHAPE, message, output.place, remedy)
    return report.diagnostics
