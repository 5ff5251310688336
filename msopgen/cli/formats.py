"""Diagnostics for programs to read."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msopgen.diagnostics import Diagnostic, Place, Severity

_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_IN_MESSAGE = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_IN_PROPERTY = {ord(character): f"%{ord(character):02X}" for character in "%\r\n:,"}


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    """A list of objects that all have the same keys."""
    return json.dumps(list(map(_fields, diagnostics)), indent=2)


def _fields(item: Diagnostic) -> dict[str, object]:
    place = item.place or Place("")
    return {
        "severity": item.severity.value,
        "code": item.code.slug,
        "message": item.message,
        "help": item.help,
        "file": place.file or None,
        "line": place.line,
        "column": place.column,
        "sheet": place.sheet,
        "cell": place.cell,
        "operator": item.operator,
    }


def as_github(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    """Workflow commands, which GitHub Actions shows beside the lines of a pull request."""
    for item in diagnostics:
        place = item.place or Place("")
        file = place.file and _in_repository(place.file)
        properties = {"file": file, "line": place.line, "col": place.column, "title": item.code.slug}
        listed = ",".join(f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items() if value)
        cell = "!".join(filter(None, (place.sheet, place.cell)))
        message = (f"{cell}: " if cell else "") + item.message + (f"\nhelp: {item.help}" if item.help else "")
        yield f"::{_GITHUB_LEVELS[item.severity]} {listed}::{message.translate(_IN_MESSAGE)}"


def _in_repository(file: str) -> str:
    """GitHub takes a path from the repository's root, whichever folder the step runs in."""
    root, path = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve(), Path(file).resolve()
    return str(path.relative_to(root)) if path.is_relative_to(root) else file
