"""What a check comes to, in one line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from msopgen.checking.codes import CheckCode
from msopgen.diagnostics import Diagnostic, Severity, counted

_REASONS_SHOWN = 3


def outcome(diagnostics: Sequence[Diagnostic]) -> str:
    """A check is incomplete if it found no fault, but could not do all that it was asked to."""
    codes = {item.code for item in diagnostics if item.severity is Severity.ERROR}
    return "passed" if not codes else "incomplete" if codes == {CheckCode.NOT_CHECKED} else "failed"


def headlines(diagnostics: Sequence[Diagnostic]) -> list[str]:
    """The first line of each error."""
    errors = (item for item in diagnostics if item.severity is Severity.ERROR)
    return list(dict.fromkeys(item.message.partition("\n")[0].rstrip(":") for item in errors))


def verdict(diagnostics: Sequence[Diagnostic]) -> str:
    if outcome(diagnostics) == "incomplete":
        reasons = headlines(diagnostics)
        if hidden := len(reasons[_REASONS_SHOWN:]):
            reasons[_REASONS_SHOWN:] = [f"and {hidden} more"]
        return f"Check incomplete: {'; '.join(reasons)}."
    counts: Counter[Severity] = Counter(item.severity for item in diagnostics if item.severity is not Severity.NOTE)
    listed = " and ".join(counted(counts[kind], kind.value) for kind in Severity if counts[kind])
    number = sum(item.accepted for item in diagnostics)
    accepted = f"; {counted(number, 'finding')} accepted" if number else ""
    return f"Check {outcome(diagnostics)}{f', with {listed}' if listed else ''}{accepted}."
