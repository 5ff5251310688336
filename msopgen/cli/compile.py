"""`msopgen compile`."""

from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.output import as_argument, print_diagnostics


def command(
    project: Annotated[
        Path, typer.Option("-i", "--input", metavar="DIR", readable=False, help="The project's folder.")
    ] = Path(),
    toolkit: Annotated[
        Path | None,
        typer.Option(
            "-c",
            "--cann",
            metavar="TOOLKIT",
            readable=False,
            help="The CANN toolkit's folder. The default is the one whose set_env.sh was sourced.",
        ),
    ] = None,
    quiet: Annotated[bool, typer.Option("-q", "--quiet", help="Show the build's output only if it fails.")] = False,
) -> None:
    """Build the installable package, by running the project's build.sh. Needs a CANN toolkit.

    A folder that has only sources first gets the files that build them.

    \b
    Examples:
      msopgen compile -i my_ops
      msopgen compile -i my_ops -c /usr/local/Ascend/ascend-toolkit/latest -q
    """
    from msopgen.project.package import build_package, cautions, prepare

    print_diagnostics(prepare(project, toolkit))
    packages = build_package(project, toolkit, quiet=quiet)
    print_diagnostics(cautions(project, toolkit))
    for package in packages:
        print(f"To install the package, run: {as_argument(package)}")
    print("Compilation completed.")
