"""`msopgen editor`."""

from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.output import print_diagnostics
from msopgen.diagnostics import counted


def command(
    project: Annotated[Path, typer.Argument(metavar="[DIR]", readable=False, help="The project's folder.")] = Path(),
    force: Annotated[bool, typer.Option("--force", help="Replace a file that another tool wrote.")] = False,
) -> None:
    """Write compile_commands.json, so that editors find the headers.

    Run it again after you add an operator, change a signature or tiling data, or switch toolkits.

    \b
    Example:
      msopgen editor my_ops
    """
    from msopgen.checking.editor import write_compile_commands

    written = write_compile_commands(project, force=force)
    print_diagnostics(written.diagnostics)
    print(f"Wrote {written.path} for {counted(written.sources, 'source')}.")
