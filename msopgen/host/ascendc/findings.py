"""Give what the emulator found its lines, and turn it into diagnostics."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Diagnostic, Place, Severity
from msopgen.host.ascendc.codes import KernelCode
from msopgen.host.ascendc.messages import CoreKind, Finding
from msopgen.host.build.frames import look_up
from msopgen.locations import NATIVE

_MARK = re.compile("\x01([^\x02]*)\x02")
_NOT_THE_USERS = (f"{NATIVE}/", "/usr/include/", "/usr/lib/")


class Placed(NamedTuple):
    finding: Finding  # its message names lines
    place: Place | None

    def diagnostic(self, subject: str, chip: str, fallback: Place | None = None, completed: bool = True) -> Diagnostic:
        """No error can be accepted unless the launch has `completed`."""
        finding, circumstances = self.finding, [chip]
        if finding.core >= 0:
            circumstances.append(f"{'cube ' if finding.kind is CoreKind.CUBE else ''}core {finding.core}")
        if finding.count > 1:
            circumstances.append(f"{finding.count} times in all")
        message = f"{subject}: {finding.message} ({', '.join(circumstances)})"
        code = KernelCode[finding.code.upper().replace("-", "_")]
        severity, place = Severity[finding.grade.name], self.place or fallback
        stops = not completed and severity is Severity.ERROR
        return Diagnostic(
            severity, code, message, place, finding.remedy or None, port=finding.port or None, stops=stops
        )


def placed(findings: Sequence[Finding]) -> list[Placed]:
    """In their order, and one for each line: a line that is inlined or instantiated often has several addresses."""
    lines = look_up(frame for finding in findings for frame in (*finding.frames, *_MARK.findall(finding.message)))

    def place_of(frames: Sequence[str]) -> Place | None:
        return users_line(place for frame in frames for place in lines[frame])

    merged: dict[object, Placed] = {}
    for number, finding in enumerate(findings):
        place = place_of(finding.frames)
        key = (place, finding.code, finding.grade, finding.port) if place else number
        if known := merged.get(key):
            merged[key] = Placed(replace(known.finding, count=known.finding.count + finding.count), place)
            continue
        parts = _MARK.split(finding.message)
        parts[1::2] = [_mention(place_of([frame]), place) for frame in parts[1::2]]
        merged[key] = Placed(replace(finding, message="".join(parts)), place)
    return list(merged.values())


def users_line(places: Iterable[Place]) -> Place | None:
    return next((place for place in places if is_the_users(place.file)), None)


def is_the_users(file: str) -> bool:
    return not file.startswith(_NOT_THE_USERS)


def _mention(other: Place | None, place: Place | None) -> str:
    if other is None:
        return "an unknown line"
    return f"line {other.line}" if place and place.file == other.file else f"{Path(other.file).name}:{other.line}"
