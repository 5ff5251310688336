"""`msopgen run`."""

import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.flags import Allow, ByLine, Trace
from msopgen.cli.output import print_diagnostics
from msopgen.diagnostics import Diagnostic, Severity, counted

_SOURCES = (".asc", ".cce", ".cpp", ".cc", ".cxx")


def command(
    context: typer.Context,
    arguments: Annotated[
        list[str],
        typer.Argument(metavar="FILE... [-- ARGS] | -- COMMAND...", help="Sources to build and run, or any command."),
    ],
    includes: Annotated[
        list[Path] | None, typer.Option("-I", metavar="DIR", help="Look for the sources' headers here. Repeatable.")
    ] = None,
    defines: Annotated[
        list[str] | None, typer.Option("-D", metavar="NAME[=VALUE]", help="Define a macro for the sources. Repeatable.")
    ] = None,
    project: Annotated[
        Path | None,
        typer.Option("--project", metavar="DIR", help="Install this project's operators, for aclnn callers."),
    ] = None,
    chip: Annotated[
        str | None,
        typer.Option("--chip", metavar="NAME", help="Emulate this chip. [default: the build's, or else ascend910b]"),
    ] = None,
    cores: Annotated[
        int | None, typer.Option("--cores", metavar="N", min=1, help="Give the emulated chip this many vector cores.")
    ] = None,
    sanitize: Annotated[bool, typer.Option("--sanitize", help="Build with AddressSanitizer and UBSan.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Run the program under gdb, stopped in the kernel.")] = False,
    timeout: Annotated[
        float | None,
        typer.Option(
            "--timeout", metavar="SECONDS", min=0.001, max=1e6, help="Processor time for one launch. [default: 60]"
        ),
    ] = None,
    allow: Allow = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Estimate each launch's time on a 910B.")] = False,
    no_compute: Annotated[
        bool,
        typer.Option("--no-compute", help="Only estimate: quick at any size, but the results are wrong and unchecked."),
    ] = False,
    by_line: ByLine = False,
    trace: Trace = None,
) -> None:
    """Run a program that launches its own Ascend C kernels. Needs no toolkit.

    \b
    Examples:
      msopgen run add.asc
      msopgen run --estimate add.asc
      msopgen run main.cpp add_custom.cpp -I include -DTILE=256 -- input.bin
      msopgen run -- bash run.sh -r npu -v Ascend910B4
      msopgen run -- "cmake -B build && cmake --build build && build/demo"
      msopgen run --project my_ops -- bash run.sh
    """
    from msopgen.host.ascendc.verdicts import allowed
    from msopgen.host.backend import Conditions
    from msopgen.host.build.builder import progress_on_a_terminal
    from msopgen.host.build.compiler import Variant
    from msopgen.running.isolation import chosen_isolation
    from msopgen.running.programs import EmulatedMachine

    sources, words = _split(arguments, len(arguments) - context.meta["trailing"])
    flags = [*(f"-I{folder.absolute()}" for folder in includes or ()), *(f"-D{macro}" for macro in defines or ())]
    if flags and not sources:
        raise typer.BadParameter("a command's build has its own options; give them to that", param_hint="-I and -D")
    variant = Variant.for_tests(sanitize, None)
    timeout = timeout or chosen_isolation().timeout
    conditions = Conditions(variant, timeout, chip=chip, cores=cores, debug=debug, allow=allowed(allow or ()))
    launches = None
    if estimate or no_compute or by_line or trace:
        from msopgen.timing.launches import Launches

        launches = Launches(computes=not no_compute)
        conditions = replace(conditions, manner=launches.manner)
    machine = EmulatedMachine(conditions, lambda finding: print_diagnostics([finding]), project, progress_on_a_terminal)
    if launches:
        machine.session.on_recorded = launches.add
    status = machine.run([str(machine.build(sources, flags)), *words] if sources else words)
    machine.session.report_death(status, through_shell=not sources)
    findings = machine.session.findings
    for line in launches.report(by_line, trace) if launches else ():
        print(line, file=sys.stderr)
    print(_summary(machine.session.launches, findings, status), file=sys.stderr)
    if any(item.severity is Severity.ERROR for item in findings):
        raise typer.Exit(1)
    raise typer.Exit(status if status >= 0 else 128 - status)


def _split(words: list[str], leading: int) -> tuple[list[Path], list[str]]:
    """The sources and their program's arguments, or else no sources and a command. So many words precede `--`."""
    if not leading or not words[0].endswith(_SOURCES):
        if leading and leading < len(words):
            raise typer.BadParameter(f"`{words[0]}` is no source: its name must end in {', '.join(_SOURCES)}")
        return [], words
    if other := next((word for word in words[:leading] if not word.endswith(_SOURCES)), None):
        raise typer.BadParameter(f"`{other}` is no source; put the program's arguments after `--`")
    return list(map(Path, words[:leading])), words[leading:]


def _summary(launches: int, findings: list[Diagnostic], status: int) -> str:
    parts = [{0: "no kernel was launched", 1: "1 launch"}.get(launches, f"{launches} launches")]
    for severity, noun in zip(Severity, ("error", "warning", "accepted finding"), strict=True):
        if (number := sum(item.severity is severity for item in findings)) or severity is Severity.ERROR:
            parts.append(counted(number, noun))
    ending = f"; the program ended with status {status}" if status > 0 else ""
    if status < 0:
        ending = f"; the program was stopped: {signal.strsignal(-status)}"
    return f"msopgen: {', '.join(parts)}{ending}."
