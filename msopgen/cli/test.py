"""`msopgen test`."""

from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.flags import completing


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DIR] [-- PYTEST OPTIONS]", help="The project or a test file, then pytest's options."),
    ] = None,
    operators: Annotated[
        list[str] | None, typer.Option("-op", "--operator", metavar="TYPE", help="Test only this operator. Repeatable.")
    ] = None,
    keyword: Annotated[
        str | None, typer.Option("-k", metavar="TEXT", help="Run only the cases whose names match, as in pytest.")
    ] = None,
    sanitize: Annotated[bool, typer.Option("--sanitize", help="Build with AddressSanitizer and UBSan.")] = False,
    arch: Annotated[
        str | None,
        typer.Option(
            "--arch",
            metavar="ARCH",
            autocompletion=completing("aarch64", "x86_64"),
            help="Cross-build and run under qemu-user. The AI CPU is aarch64.",
        ),
    ] = None,
    timeout: Annotated[
        float | None, typer.Option("--timeout", metavar="SECONDS", min=0.001, help="For one call. [default: 60]")
    ] = None,
    verbose: Annotated[bool, typer.Option("-v", "--verbose", help="Name every case and show every failure.")] = False,
) -> None:
    """Build the AI CPU kernels for this machine and test them. Needs no toolkit.

    \b
    Examples:
      msopgen test my_ops
      msopgen test my_ops -op Add -k float16 --sanitize
      msopgen test my_ops --arch aarch64 -- --junitxml=report.xml
    """
    from msopgen.running.discovery import find_tests, project_of
    from msopgen.running.isolation import environment

    rest = list(arguments or ())
    folder = Path()
    if rest and not rest[0].startswith("-"):
        file = Path(rest[0].partition("::")[0])
        folder = project_of(file) if file.suffix == ".py" and file.is_file() else Path(rest.pop(0))
    root, paths = find_tests(folder, operators or (), arch)

    from msopgen.testing.runner import run

    selection = [*(["-k", keyword] if keyword else ()), *(["-vv"] if verbose else ())]
    if not run(root, paths, environment(sanitize, arch, timeout), selection, rest):
        raise typer.Exit(1)
