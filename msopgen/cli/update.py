"""`msopgen update`."""

from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.flags import DryRun, OnConflict
from msopgen.cli.output import conclude, print_result, progress_bar


def command(
    project: Annotated[Path, typer.Argument(metavar="[DIR]", readable=False, help="The project's folder.")] = Path(),
    on_conflict: OnConflict = "stop",
    restore: Annotated[bool, typer.Option("--restore", help="Bring back generated files that you deleted.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Apply changes in ops/*.yaml and msopgen.yaml, keeping your edits.

    \b
    Examples:
      msopgen update my_ops --dry-run
      msopgen update my_ops --on-conflict markers
    """
    from msopgen.project.updating import update

    with progress_bar("Updating") as progress:
        result = update(project, on_conflict=on_conflict, restore=restore, dry_run=dry_run, progress=progress)
    print_result(result, dry_run=dry_run)
    conclude(result, "Update completed." if result.changes else "Everything is up to date.", dry_run=dry_run)
