"""Rewrite definitions in another format."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Diagnostic, MsopgenError, Place, Report, Severity, UsageError, did_you_mean, failure
from msopgen.project.codes import ProjectCode
from msopgen.project.options import split
from msopgen.readers import ReadCode, read_definitions
from msopgen.readers.links import moved_to
from msopgen.workspace.changes import Action
from msopgen.workspace.single_file import write_file
from msopgen.writers import WRITERS


class Written(NamedTuple):
    """`action` is None if the file already had this content."""

    action: Action | None
    content: bytes
    operators: tuple[str, ...]
    skipped: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()


def extension_of(path: Path, known: Collection[str]) -> str:
    """Raises UsageError."""
    if (extension := path.suffix.lower()) not in known:
        message, help = "the extension names no format that can be written", f"use one of {', '.join(known)}"
        raise UsageError([Diagnostic(Severity.ERROR, ProjectCode.BAD_OPTION, message, Place(str(path)), help)])
    return extension


def convert(
    source: Path | Sequence[Path],
    target: Path,
    *,
    operator: str | None = None,
    defines: Mapping[str, str] | None = None,
    keep_going: bool = False,
    force: bool = False,
    dry_run: bool = False,
) -> Written:
    """Every operator of the files or project folders, or those named. Raises MsopgenError, having written nothing."""
    writer = WRITERS[extension_of(target, WRITERS)]
    words = split(operator)
    reading = read_definitions(source, defines, words, runs_python=True)
    # A rule that was never there stays missing, and `gen` will say so. One that is lost here gets its warning.
    quiet = (ReadCode.NO_SHAPE_RULE, Severity.NOTE)
    report = Report([item for item in reading.diagnostics if (item.code, item.severity) != quiet])
    if Report([item for item in report.diagnostics if item.operator is None]).failed:
        raise MsopgenError(report.diagnostics)
    if absent := next((word for word in words if not reading.find(word)), None):
        message, help = f"there is no operator `{absent}`", did_you_mean(absent, reading.names)
        raise failure(
            ProjectCode.NO_SUCH_OPERATOR, message, Place(str(source if isinstance(source, Path) else source[0])), help
        )
    if not (keep_going and reading.operators):
        report.raise_if_failed()
    content = writer([moved_to(op, target.parent) for op in reading.operators])
    action = write_file(target, content, replace=force, dry_run=dry_run)
    names = dict.fromkeys(op.name for op in reading.operators)
    chosen = [name for word in words if (name := reading.find(word))] or reading.names
    skipped = tuple(name for name in chosen if name not in names)
    return Written(action, content, tuple(names), skipped, tuple(report.diagnostics))
