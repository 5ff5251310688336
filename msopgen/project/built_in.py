"""The warning about an OpType that CANN has itself."""

from __future__ import annotations

from collections.abc import Mapping

from msopgen.diagnostics import Place, Report
from msopgen.model.built_in import built_in_op_types
from msopgen.project.codes import ProjectCode

_NAMES_SHOWN = 20


def warn_of_built_in(op_types: Mapping[str, Place | None], report: Report) -> None:
    """One warning for all, since a file of a framework's operators has hundreds."""
    if names := sorted(op_types.keys() & built_in_op_types()):
        listed = ", ".join(f"`{name}`" for name in names[:_NAMES_SHOWN])
        if names[_NAMES_SHOWN:]:
            listed += f" and {len(names) - _NAMES_SHOWN} more of these operators"
        remedy = "unless you mean to replace it, give yours another OpType, and its framework's name as `origin`"
        report.warning(ProjectCode.BUILT_IN_NAME, f"CANN also has {listed}", op_types[names[0]], remedy)
