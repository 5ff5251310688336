"""What a writing command reports."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from msopgen.diagnostics import Diagnostic, Severity
from msopgen.workspace.changes import Action, Change


@dataclass(frozen=True)
class Result:
    """What was done, or in a dry run what would be. A file that needed nothing is not among the `changes`."""

    root: Path
    operators: tuple[str, ...]  # the OpTypes that were generated, updated or removed
    changes: tuple[Change, ...]
    diagnostics: tuple[Diagnostic, ...]
    skipped: tuple[str, ...] = ()  # the OpTypes that `keep_going` set aside

    @property
    def ok(self) -> bool:
        """False if an operator was skipped, or a file was left with conflict markers."""
        return not (
            any(item.severity is Severity.ERROR for item in self.diagnostics)
            or any(change.action is Action.MARKED for change in self.changes)
        )
