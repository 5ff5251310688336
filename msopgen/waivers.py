"""Findings that a user has judged, and accepts. Such a finding stays in the report, as a note that says so."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Code, Diagnostic, Place, Severity, UsageError, correction
from msopgen.syntax.text import decode

_WAIVER = r"(?a)([a-z][a-z0-9-]*)(?::(\w+))?"
_COMMENT = r"(?://|/\*).*?\bmsopgen:\s*allow\s*\(([^)]*)\)"
_ENDS_STATEMENT = r"[;{}]\s*(//.*|/\*.*)?$|^\s*(#.*)?$"
FORM = "write a finding's code, with a port if you like, as in `input-written:x`"


class WaiverCode(Code):
    BAD_WAIVER = "`allow` names something that is no code of a finding, or one that cannot be accepted."


class Waiver(NamedTuple):
    code: str
    port: str | None = None

    def __str__(self) -> str:
        return f"{self.code}:{self.port}" if self.port else self.code

    def covers(self, finding: Diagnostic) -> bool:
        return self.code == finding.code.slug and self.port in (None, finding.port, finding.operator)


def parse(text: str) -> Waiver | None:
    found = re.fullmatch(_WAIVER, re.sub(r"\s*:\s*", ":", text.strip()))
    return Waiver(found[1], found[2]) if found else None


def stated(items: object, codes: Collection[str]) -> tuple[Waiver, ...]:
    """From an option or a keyword: texts such as `CODE` or `CODE:PORT`, each also a list with commas."""
    texts = [items] if isinstance(items, str) or not isinstance(items, Iterable) else items
    waivers = []
    for text in (part for item in texts if item is not None for part in str(item).split(",") if part.strip()):
        if (waiver := parse(text)) is None or waiver.code not in codes:
            remedy = correction(text.partition(":")[0].strip(), codes) or FORM
            message = f"`{text.strip()}` is not a finding that can be accepted"
            raise UsageError([Diagnostic(Severity.ERROR, WaiverCode.BAD_WAIVER, message, None, remedy)])
        waivers.append(waiver)
    return tuple(waivers)


def judged(finding: Diagnostic, waivers: Iterable[Waiver]) -> Diagnostic:
    """As it is, unless one of `waivers` or a comment at its place accepts it."""
    if finding.severity is Severity.NOTE:
        return finding
    if any(waiver.covers(finding) for waiver in (*waivers, *_in_comments(finding.place))):
        return replace(finding, severity=Severity.NOTE, help=None, accepted=True)
    return finding


def _in_comments(place: Place | None) -> list[Waiver]:
    """Those on the lines of the statement, which begins with the comments directly above it."""
    if place is None or not place.line or not Path(place.file).is_file():
        return []
    lines = re.split("[\r\n]", decode(Path(place.file).read_bytes())[0])  # as the compiler ends them
    first = last = place.line - 1
    while 0 < first < len(lines) and not re.search(_ENDS_STATEMENT, lines[first - 1]):
        first -= 1
    while last < len(lines) and not re.search(_ENDS_STATEMENT, lines[last]):
        last += 1
    found = re.findall(_COMMENT, "\n".join(lines[first : last + 1]))
    return list(filter(None, map(parse, ",".join(found).split(","))))
