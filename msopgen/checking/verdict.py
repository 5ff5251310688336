"""What a check comes to, in one line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from msopgen.checking.codes import CheckCode
from msopgen.diagnostics import Diagnostic, Severity, counted

_REASONS_SHOWN = 3


def verdict(diagnostics: Sequence[Diagnostic]) -> str:
    """A check is incomplete if it found no fault, but could not do all that it was asked to."""
    errors = [item for item in diagnostics if item.severity is Severity.ERROR]
    if errors and all(item.code is CheckCode.NOT_CHECKED for item in errors):
        reasons = list(dict.fromkeys(item.message.partition("\n")[0].rstrip(":") for item in errors))
        if hidden := len(reasons[_REASONS_SHOWN:]):
            reasons[_REASONS_SHOWN:] = [f"and {hidden} more"]
        return f"Check incomplete: {'; '.join(reasons)}."
    counts: Counter[Severity] = Counter(item.severity for item in diagnostics if item.severity is not Severity.NOTE)
    listed = " and ".join(counted(counts[kind], kind.value) for kind in Severity if counts[kind])
    return f"Check {'failed' if errors else 'passed'}{f', with {listed}' if listed else ''}."
