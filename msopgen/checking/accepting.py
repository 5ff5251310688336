"""`allow` and `--strict`, as `check` takes them. Warnings can be accepted, and of errors only the emulator's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from msopgen.diagnostics import Code, Diagnostic, Report, Severity, all_codes, correction
from msopgen.project.options import Words, split
from msopgen.project.reading import SETTINGS_FILE
from msopgen.readers import read_settings
from msopgen.waivers import FORM, Waiver, WaiverCode, judged, stated
from msopgen.workspace.tree import Tree


def accepted(diagnostics: Iterable[Diagnostic], waivers: Sequence[Waiver]) -> Iterator[Diagnostic]:
    for item in diagnostics:
        can_be_accepted = item.severity is Severity.WARNING or item.code.slug == "device-compiler"
        yield judged(item, waivers) if can_be_accepted else item


def as_error(item: Diagnostic) -> Diagnostic:
    if item.severity is not Severity.WARNING:
        return item
    waiver = Waiver(item.code.slug, item.port or item.operator)
    remedy = f"to accept it, add `{waiver}` to `allow` in {SETTINGS_FILE}, or give it to `--allow`"
    return replace(item, severity=Severity.ERROR, help=f"{item.help}; {remedy}" if item.help else remedy)


def stated_waivers(allow: Words) -> tuple[Waiver, ...]:
    texts = split(allow)
    return stated(texts, _codes(text.partition(":")[0].strip() for text in texts))


def with_waivers(tree: Tree, diagnostics: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    settings = read_settings(tree.full(SETTINGS_FILE), Report()) if tree.full(SETTINGS_FILE).is_file() else None
    waivers = settings.allow if settings else ()
    yield from accepted(diagnostics, waivers)
    codes = _codes(waiver.code for waiver in waivers)
    for waiver in (waiver for waiver in waivers if waiver.code not in codes):
        message, remedy = f"no finding has the code `{waiver.code}`", correction(waiver.code, codes) or FORM
        yield Diagnostic(Severity.ERROR, WaiverCode.BAD_WAIVER, message, tree.place(SETTINGS_FILE), remedy)


def _codes(wanted: Iterable[str]) -> set[str]:
    """Enough to tell which of these exist. Finding all would import most of the package."""
    loaded = {code.slug for table in Code.__subclasses__() for code in table}
    return loaded if loaded.issuperset(wanted) else {code.slug for code in all_codes()}
