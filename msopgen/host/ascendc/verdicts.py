"""What the findings of a launch come to, once the user's waivers are applied."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msopgen import waivers
from msopgen.diagnostics import Diagnostic, Severity
from msopgen.host import run_log
from msopgen.host.ascendc.codes import EmulatorCode, KernelCode
from msopgen.waivers import Waiver


def allowed(items: object) -> tuple[Waiver, ...]:
    """The waivers in `--allow` or `allow=`. Raises for a code that the emulator does not have."""
    return waivers.stated(items, [code.slug for table in (KernelCode, EmulatorCode) for code in table])


def settled(findings: Iterable[Diagnostic], allow: Sequence[Waiver]) -> list[Diagnostic]:
    """Accepted findings become notes, which a test run reports. One that stopped the kernel cannot be accepted."""
    results = [finding if finding.stops else waivers.judged(finding, allow) for finding in findings]
    for note in (finding for finding in results if finding.severity is Severity.NOTE):
        key = f"{note.code.slug} {note.place} {note.port} {note.accepted}"
        run_log.note("finding" if note.accepted else "note", key, str(note))
    return results
