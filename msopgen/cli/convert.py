"""`msopgen convert`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from msopgen.cli.flags import Defines
from msopgen.cli.output import print_diagnostics

if TYPE_CHECKING:
    from msopgen.project.convert import Written

Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
Preview = Annotated[bool, typer.Option("--dry-run", help="Show what would be written, and write nothing.")]


def command(
    sources: Annotated[
        list[Path],
        typer.Option(
            "-i",
            "--input",
            metavar="PATH…",
            readable=False,
            help="Definitions in any format that gen reads, or a project's folder.",
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-out", "--output", metavar="FILE", readable=False, help="The file to write: .json, .yaml or .xlsx."
        ),
    ],
    more: Annotated[list[Path] | None, typer.Argument(hidden=True, readable=False)] = None,
    operator: Annotated[
        str | None, typer.Option("-op", "--operator", metavar="TYPE", help="Convert only this operator, or a LIST.")
    ] = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Convert the operators that can be, report the rest, and exit 1.")
    ] = False,
    defines: Defines = None,
    force: Force = False,
    dry_run: Preview = False,
) -> None:
    """Rewrite definitions as JSON, YAML or xlsx.

    \b
    Examples:
      msopgen convert -i tasks.xlsx -out ops.yaml
      msopgen convert -i nn_ops.cc -op Conv2D -out conv2d.json
      msopgen convert -i AddCustom/ -out add_custom.json
    """
    from msopgen.project.convert import convert
    from msopgen.readers import parse_defines

    macros = parse_defines(defines or ())
    written = convert(
        [*sources, *(more or ())],
        output,
        operator=operator,
        defines=macros,
        keep_going=keep_going,
        force=force,
        dry_run=dry_run,
    )
    print_written(written, output, dry_run=dry_run)
    if written.skipped:
        total = len(written.skipped + written.operators)
        print(f"Skipped {len(written.skipped)} of {total} operators: {', '.join(written.skipped)}")
        raise typer.Exit(1)


def print_written(written: "Written", path: Path, *, dry_run: bool) -> None:
    print_diagnostics(written.diagnostics)
    count = len(written.operators)
    what = written.operators[0] if count == 1 else f"{count} operators"
    if written.action is None:
        print(f"{path} already holds {what}; nothing changed.")
    elif dry_run:
        if path.suffix.lower() != ".xlsx":
            print(written.content.decode(), end="")
        print(f"Dry run: {what} would be written to {path}.")
    else:
        print(f"Wrote {what} to {path}{', replacing it' if written.action.value == 'updated' else ''}.")
