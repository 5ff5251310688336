"""What the commands print. Colour and progress appear only on a terminal."""

from __future__ import annotations

import os
import shlex
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from msopgen.diagnostics import Diagnostic, Severity, said_once

if TYPE_CHECKING:
    from msopgen.project.result import Result
    from msopgen.workspace.changes import Change

_SEVERITY_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_ACTION_COLOURS = {"created": "green", "updated": "green", "merged": "green", "marked": "red"}
_FILES_LISTED = 200
_NOTES_LISTED = 20


def program() -> str:
    """The name to type. Someone who types `opgen` does so because `msopgen` is the vendor's in their shell."""
    return "opgen" if Path(sys.argv[0]).name == "opgen" else "msopgen"


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def paint(text: str, colour: str | None, stream: TextIO | None) -> str:
    return typer.style(text, fg=colour) if colour and is_terminal(stream) and not os.environ.get("NO_COLOR") else text


def print_diagnostics(diagnostics: Iterable[Diagnostic], everything: bool = False) -> None:
    """Every error and warning, but of a thousand operators' like notes only the first few."""
    notes: Counter[str] = Counter()
    for diagnostic in said_once(diagnostics):
        if diagnostic.severity is Severity.NOTE and not everything:
            notes[diagnostic.code.slug] += 1
            if notes[diagnostic.code.slug] > _NOTES_LISTED:
                continue
        label = f"{diagnostic.severity.value}[{diagnostic.code.slug}]"
        painted = paint(label, _SEVERITY_COLOURS[diagnostic.severity], sys.stderr)
        print(str(diagnostic).replace(label, painted, 1), file=sys.stderr)
    for slug, number in notes.items():
        if number > _NOTES_LISTED:
            print(f"note[{slug}]: {number - _NOTES_LISTED} more like these", file=sys.stderr)


def change_line(change: Change) -> str:
    action = paint(f"{change.action.value:8}", _ACTION_COLOURS.get(change.action.value, "yellow"), sys.stdout)
    return f"  {action} {change.path}" + (f"  ({change.reason})" if change.reason else "")


def print_result(result: Result, *, dry_run: bool, everything: bool = False) -> None:
    """The diagnostics, then a line for each file, then in a dry run the diff."""
    print_diagnostics(result.diagnostics, everything)
    changes = result.changes
    if changes:
        print(f"{'Would change' if dry_run else 'In'} {result.root}:")
    # In a long list, the files that need the user's attention must not drown.
    routine = [change for change in changes if change.action.value in ("created", "updated") and not change.reason]
    rest = [] if everything else routine[_FILES_LISTED:]
    counted, unlisted = Counter(change.action.value for change in rest), {change.path for change in rest}
    for change in (change for change in changes if change.path not in unlisted):
        print(change_line(change))
    for action, number in counted.items():
        print(f"  {action:8} {number} more files")
    if dry_run:
        for line in (line for change in changes if change.writes for line in change.diff().split("\n")[:-1]):
            print(paint(line, _DIFF_COLOURS.get(line[:1]), sys.stdout))


def conclude(result: Result, message: str, *, dry_run: bool) -> None:
    """Print the last line, and exit 1 if something is left to do."""
    if result.skipped:
        total = len(result.skipped + result.operators)
        print(f"Skipped {len(result.skipped)} of {total} operators: {', '.join(result.skipped)}")
    if dry_run:
        print("Dry run: nothing was written.")
    elif result.ok:
        print(message)
    elif any(change.action.value == "marked" for change in result.changes):
        print("Resolve the conflict markers in the files marked above.")
    if not result.ok:
        raise typer.Exit(1)


def as_argument(path: Path) -> str:
    """A path as it can be pasted into a shell."""
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields the `progress` argument of a command. The bar appears once the run has lasted a second."""
    due, bar = time.monotonic() + 1, None

    def show(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due and is_terminal(sys.stderr):
            bar = stack.enter_context(typer.progressbar(length=total, label=label, show_pos=True, file=sys.stderr))
        if bar is not None:
            bar.update(done - bar.pos)

    with ExitStack() as stack:
        yield show
