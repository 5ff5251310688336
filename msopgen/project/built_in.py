"""The OpTypes that CANN has itself. docs/ci.md says where the names come from."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from msopgen.diagnostics import Place, Report
from msopgen.project.codes import ProjectCode

_NAMES_SHOWN = 20


@cache
def built_in_op_types() -> frozenset[str]:
    return frozenset(Path(__file__).with_suffix(".txt").read_text("ascii").split())


def warn_of_built_in(op_types: Mapping[str, Place | None], report: Report) -> None:
    """One warning for all, since a file of a framework's operators has hundreds."""
    if names := sorted(op_types.keys() & built_in_op_types()):
        listed = ", ".join(f"`{name}`" for name in names[:_NAMES_SHOWN])
        if names[_NAMES_SHOWN:]:
            listed += f" and {len(names) - _NAMES_SHOWN} more of these operators"
        remedy = "unless you mean to replace it, give yours another OpType, and its framework's name as `origin`"
        report.warning(ProjectCode.BUILT_IN_NAME, f"CANN also has {listed}", op_types[names[0]], remedy)
