"""`gen --missing`: the node types of some models that need an operator."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msopgen.diagnostics import Place, Report, counted
from msopgen.model.settings import Unit
from msopgen.project.scan.codes import ScanCode
from msopgen.project.scan.verdicts import Verdict, scan
from msopgen.readers.tree import quoted

_NAMES_SHOWN = 10


def lacking_in(path: Path, units: Sequence[Unit], report: Report) -> list[str]:
    """As `-op` names them."""
    result = scan(path, next((unit.series for unit in units if unit.series), None))
    report.extend(result.diagnostics)
    lacking, unknown = result.having(Verdict.LACKING), result.having(Verdict.UNKNOWN)
    listed = ", ".join(quoted(node.name) for node in unknown[:_NAMES_SHOWN]) + (", …" if unknown[_NAMES_SHOWN:] else "")
    if unknown:
        message = f"whether CANN has {counted(len(unknown), 'operator')} of the model is unknown: {listed}"
        help = "`msopgen scan` gives the reasons, and `-op` adds any of them"
        report.note(ScanCode.NOT_KNOWN, message, Place(str(path)), help)
    return list(dict.fromkeys(node.key for node in lacking))
