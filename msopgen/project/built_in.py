"""The warning about an OpType that CANN has itself."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from msopgen.diagnostics import Place, Report
from msopgen.model.built_in import built_in_op_types
from msopgen.project.codes import ProjectCode
from msopgen.waivers import Waiver

_NAMES_SHOWN = 20


def warn_of_built_in(op_types: Mapping[str, Place | None], report: Report, waivers: Collection[Waiver] = ()) -> None:
    """One warning for all, since a file of a framework's operators has hundreds. An accepted one has its own."""
    found = sorted(op_types.keys() & built_in_op_types())
    named = [name for name in found if Waiver(ProjectCode.BUILT_IN_NAME.slug, name) in waivers]
    for names in filter(None, (*([name] for name in named), [name for name in found if name not in named])):
        listed = ", ".join(f"`{name}`" for name in names[:_NAMES_SHOWN])
        if names[_NAMES_SHOWN:]:
            listed += f" and {len(names) - _NAMES_SHOWN} more of these operators"
        remedy = "unless you mean to replace it, give yours another OpType, and its framework's name as `origin`"
        own = Report(report.diagnostics, None if names[1:] else names[0])
        own.warning(ProjectCode.BUILT_IN_NAME, f"CANN also has {listed}", op_types[names[0]], remedy)
