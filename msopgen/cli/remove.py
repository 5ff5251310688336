"""`msopgen remove`."""

from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.flags import DryRun, OnConflict
from msopgen.cli.output import conclude, print_result


def command(
    operator: Annotated[str, typer.Argument(metavar="TYPE", help="The operator's OpType.")],
    project: Annotated[
        Path, typer.Option("-out", "--output", metavar="DIR", readable=False, help="The project's folder.")
    ] = Path(),
    on_conflict: OnConflict = "stop",
    dry_run: DryRun = False,
) -> None:
    """Take an operator out of a project. Files that you edited are kept.

    \b
    Example:
      msopgen remove Add -out my_ops
    """
    from msopgen.project.updating import remove

    result = remove(operator, project, on_conflict=on_conflict, dry_run=dry_run)
    print_result(result, dry_run=dry_run)
    conclude(result, f"Removed {result.operators[0]}.", dry_run=dry_run)
