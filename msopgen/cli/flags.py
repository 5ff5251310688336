"""Options that several commands have."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer


def completing(*words: str) -> Callable[[str], list[str]]:
    """Completes the last item of a comma list."""

    def complete(incomplete: str) -> list[str]:
        return complete_list(incomplete, words)

    return complete


def complete_list(typed: str, words: Iterable[str]) -> list[str]:
    head, comma, last = typed.rpartition(",")
    return [head + comma + word for word in words if word.startswith(last)]


DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, as a diff, and write nothing.")]
OnConflict = Annotated[
    str,
    typer.Option(
        "--on-conflict",
        metavar="CHOICE",
        autocompletion=completing("stop", "keep", "take", "markers"),
        help="Where your edit and a generated change collide: stop and write nothing, keep your file, "
        "take the new one (yours is saved as *.orig), or write conflict markers.",
    ),
]
Defines = Annotated[
    list[str] | None,
    typer.Option("-D", "--define", metavar="NAME[=VALUE]", help="Define a macro for REGISTER_OP sources. Repeatable."),
]


ByLine = Annotated[bool, typer.Option("--by-line", help="Rank the kernel's lines by their estimated time.")]
Trace = Annotated[
    Path | None,
    typer.Option("--trace", metavar="FILE", dir_okay=False, help="Write the estimated timeline, for Perfetto."),
]
Allow = Annotated[
    list[str] | None,
    typer.Option("--allow", metavar="CODE[:PORT]", help="Accept this finding of the emulator. Repeatable."),
]
