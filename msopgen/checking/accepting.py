"""`allow` in `msopgen.yaml`, as `check` takes it: it accepts warnings, and of errors only the emulator's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msopgen.diagnostics import Diagnostic, Report, Severity, all_codes, correction
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.project.reading import SETTINGS_FILE
from msopgen.readers import read_settings
from msopgen.waivers import FORM, WaiverCode, judged
from msopgen.workspace.tree import Tree


def _can_be_accepted(item: Diagnostic) -> bool:
    return item.severity is Severity.WARNING or item.code is EmulatorCode.DEVICE_COMPILER


def with_waivers(tree: Tree, diagnostics: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    settings = read_settings(tree.full(SETTINGS_FILE), Report()) if tree.full(SETTINGS_FILE).is_file() else None
    waivers = settings.allow if settings else ()
    yield from (judged(item, waivers) if _can_be_accepted(item) else item for item in diagnostics)
    codes = {code.slug for code in all_codes()} if waivers else set()
    for waiver in (waiver for waiver in waivers if waiver.code not in codes):
        message, remedy = f"no finding has the code `{waiver.code}`", correction(waiver.code, codes) or FORM
        yield Diagnostic(Severity.ERROR, WaiverCode.BAD_WAIVER, message, tree.place(SETTINGS_FILE), remedy)
