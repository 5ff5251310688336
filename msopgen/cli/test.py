"""`msopgen test`."""

from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.flags import Allow, completing
from msopgen.diagnostics import MsopgenError


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DIR] [FILE]... [-- PYTEST OPTIONS]",
            help="A project or a repository; test or case files; pytest's options.",
        ),
    ] = None,
    operators: Annotated[
        list[str] | None, typer.Option("-op", "--operator", metavar="TYPE", help="Test only this operator. Repeatable.")
    ] = None,
    keyword: Annotated[
        str | None, typer.Option("-k", metavar="TEXT", help="Run only the cases whose names match, as in pytest.")
    ] = None,
    sanitize: Annotated[bool, typer.Option("--sanitize", help="Build with AddressSanitizer and UBSan.")] = False,
    coverage: Annotated[
        bool, typer.Option("--coverage", help="List the lines of the kernels and their tiling that no case ran.")
    ] = False,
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
    chip: Annotated[
        str | None,
        typer.Option(
            "--chip", metavar="NAME", help="Emulate Ascend C as this chip. [default: each that it is built for]"
        ),
    ] = None,
    cores: Annotated[
        int | None, typer.Option("--cores", metavar="N", min=1, help="Give the emulated chip this many vector cores.")
    ] = None,
    allow: Allow = None,
    debug: Annotated[bool, typer.Option("--debug", help="Run one case under gdb, stopped in the kernel.")] = False,
    device: Annotated[
        bool,
        typer.Option("--device", help="Run on an NPU, through the installed package. This has not met a real device."),
    ] = False,
    workers: Annotated[
        str | None, typer.Option("-n", metavar="N|auto", help="Run the cases in this many processes, or one per core.")
    ] = None,
    verbose: Annotated[bool, typer.Option("-v", "--verbose", help="Show every case, failure and note.")] = False,
) -> None:
    """Test AI CPU or Ascend C kernels on this machine. Needs no toolkit.

    \b
    Examples:
      msopgen test my_ops
      msopgen test my_ops -op Add -k float16 --sanitize
      msopgen test my_ops --chip ascend310b -n auto
      msopgen test my_ops -k float32-5x7 --debug
      msopgen test my_ops add_cases.json
      msopgen test my_ops --arch aarch64 -- --junitxml=report.xml
    """
    from msopgen.host.errors import has_code
    from msopgen.project.codes import ProjectCode
    from msopgen.project.repository import operator_folders
    from msopgen.running.discovery import chosen_operators, find_tests, open_for_tests
    from msopgen.running.isolation import chosen_isolation, environment

    if workers is not None:
        _check_workers(workers, debug)
    folder, files, rest = _split(list(arguments or ()))
    variables = environment(
        sanitize=sanitize,
        coverage=coverage,
        arch=arch,
        timeout=timeout,
        chip=chip,
        cores=cores,
        allow=",".join(allow or ()),
        debug=debug,
        device=device,
    )
    try:
        kernels = open_for_tests(folder, chosen_isolation(variables))
    except MsopgenError as error:
        if not has_code(error, ProjectCode.NOT_A_PROJECT) or files or debug or not (found := operator_folders(folder)):
            raise
        from msopgen.cli.repository_tests import Request, run_all

        options = [*(["-k", keyword] if keyword else ()), *(["-v"] if verbose else ()), "--", *rest]
        count = int(workers) if workers and workers != "auto" else 0
        is_pass = run_all(folder, found, Request(variables, operators or (), options), count, verbose)
        raise typer.Exit(0 if is_pass else 1) from None
    op_types = chosen_operators(kernels, operators or ())
    paths = files or list(map(str, find_tests(kernels, op_types)))

    from msopgen.testing.plugin import Selection
    from msopgen.testing.runner import run

    if not run(kernels, Selection(paths, op_types, bool(files), keyword, verbose, workers), variables, rest):
        raise typer.Exit(1)


def _check_workers(workers: str, debug: bool) -> None:
    from importlib.util import find_spec

    from msopgen.host.errors import require

    if workers != "auto" and not (workers.isascii() and workers.isdigit()):
        raise typer.BadParameter("give a number of processes, or `auto`", param_hint="-n")
    if debug:
        raise typer.BadParameter("`--debug` runs one case, on this terminal", param_hint="-n")
    if not find_spec("xdist"):  # pytest must be the first to import it
        require("xdist", "host")


def _split(words: list[str]) -> tuple[Path, list[str], list[str]]:
    """The project, the test files that follow or stand for it, and the rest, which is for pytest."""
    from msopgen.running.discovery import project_of

    def file_of(word: str) -> Path | None:
        paths = (Path(word), Path(word.partition("::")[0]))
        return next((path for path in paths if path.suffix.lower() in (".py", ".json") and path.is_file()), None)

    folder = Path()
    if words and (first := file_of(words[0])):
        # A case file may lie anywhere. Outside a project, it is meant for the current one.
        found = project_of(first)
        folder = found if first.suffix == ".py" or found != first.absolute().parent else folder
    elif words and not words[0].startswith("-"):
        folder = Path(words.pop(0))
    files = []
    while words and file_of(words[0]):
        files.append(str(Path(words.pop(0)).absolute()))
    return folder, files, words
