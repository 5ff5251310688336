"""`msopgen new`."""

from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.convert import Force, Preview, print_written
from msopgen.cli.output import as_argument


def command(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", readable=False, help="The file to write: .json, .yaml, .xlsx, or .txt for REGISTER_OP."
        ),
    ],
    operator: Annotated[
        str | None,
        typer.Option("-op", "--operator", metavar="TYPE", help="The OpType. The default comes from the file's name."),
    ] = None,
    force: Force = False,
    dry_run: Preview = False,
) -> None:
    """Write a starter definition. The extension names its format.

    \b
    Examples:
      msopgen new scale_add.yaml
      msopgen new ops.xlsx -op ScaleAdd
    """
    from msopgen.project.starter import write_starter

    print_written(write_starter(file, operator=operator, force=force, dry_run=dry_run), file, dry_run=dry_run)
    if not dry_run:
        print(f"Next: edit it, then run `msopgen gen -i {as_argument(file)} -f tf -c aicpu -out my_ops`.")
