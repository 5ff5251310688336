"""`msopgen gen`."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.flags import Defines, DryRun, OnConflict, complete_list, completing
from msopgen.cli.output import conclude, print_diagnostics, print_result, progress_bar

_ATTEMPTS = 10


def _complete_units(incomplete: str) -> list[str]:
    from msopgen.model.chips import SERIES

    return complete_list(
        incomplete, ["aicpu", *(f"{core}_core-{name}" for core in ("ai", "vector") for name in SERIES)]
    )


def command(
    sources: Annotated[
        list[Path],
        typer.Option(
            "-i", "--input", metavar="FILE", readable=False,
            help="The definitions: IR JSON, YAML, xlsx, an ONNX or TensorFlow model, or REGISTER_OP, OpDef or "
            "REG_OP sources. "
            "FILE.py:NAME runs that file, and takes a PyTorch function or module. "
            "A project's folder and several files work too.",
        ),
    ],
    framework: Annotated[
        str | None,
        typer.Option(
            "-f", "--framework", metavar="LIST", autocompletion=completing("tf", "onnx", "caffe", "pytorch", "aclnn"),
            help="tf, onnx or caffe for a plugin; pytorch or aclnn for none. The default is tf, or a model's own.",
        ),
    ] = None,
    compute_unit: Annotated[
        str | None,
        typer.Option(
            "-c", "--compute_unit", "--compute-unit", metavar="LIST", autocompletion=_complete_units,
            help="aicpu, ai_core-<chip> or vector_core-<chip>. A new project needs it.",
        ),
    ] = None,
    output: Annotated[
        Path, typer.Option("-out", "--output", metavar="DIR", readable=False, help="The project's folder.")
    ] = Path(),
    mode: Annotated[
        int,
        typer.Option(
            "-m", "--mode", metavar="0|1", min=0, max=1,
            help="0 creates a project. 1 adds to one, and takes the options left out from it.",
        ),
    ] = 0,
    operator: Annotated[
        str | None,
        typer.Option("-op", "--operator", metavar="TYPE", help="Which of the file's operators to take, or a LIST."),
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(
            "-lan", "--language", metavar="py|cpp", autocompletion=completing("py", "cpp"),
            help="For AI Core: TBE or Ascend C. The default is the definition's `language`, then py.",
        ),
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(
            "--layout", metavar="asc|opbuild", autocompletion=completing("asc", "opbuild"),
            help="For Ascend C. opbuild is for a toolkit without the ASC package, and is the default under one.",
        ),
    ] = None,
    all_operators: Annotated[bool, typer.Option("--all", help="Take every operator in the file.")] = False,
    missing: Annotated[
        bool, typer.Option("--missing", help="Take the operators of a model that scan calls lacking, and those of -op.")
    ] = False,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Generate the operators that can be, report the rest, and exit 1.")
    ] = False,
    naming: Annotated[
        str | None,
        typer.Option(
            "--naming", metavar="manual|toolkit", autocompletion=completing("manual", "toolkit"),
            help="How files are named: conv2d or conv2_d. The default is toolkit for Ascend C, and otherwise manual.",
        ),
    ] = None,
    vendor: Annotated[
        str | None, typer.Option("--vendor", metavar="NAME", help="The vendor's name; customize by default.")
    ] = None,
    bind: Annotated[
        str | None,
        typer.Option(
            "--bind", metavar="LIST", autocompletion=completing("torch", "onnxruntime", "jittor"),
            help="Also write a binding: torch, or for AI CPU onnxruntime or jittor.",
        ),
    ] = None,
    gradient: Annotated[
        bool, typer.Option("--gradient", help="Also derive each formula's gradient, as `gradient: auto` does.")
    ] = False,
    defines: Defines = None,
    templates: Annotated[
        Path | None, typer.Option("--templates", metavar="DIR", help="Templates that replace the built-in ones.")
    ] = None,
    on_conflict: OnConflict = "stop",
    dry_run: DryRun = False,
    verbose: Annotated[bool, typer.Option("-v", "--verbose", help="List every file and note.")] = False,
    quiet: Annotated[bool, typer.Option("-q", "--quiet", help="Print nothing, unless the command fails.")] = False,
) -> None:  # fmt: skip
    """Create an operator project, or add operators to one.

    A LIST is separated by commas. Values ignore case.

    \b
    Examples:
      msopgen gen -i add.json -f tf -c aicpu -out my_ops
      msopgen gen -i more_ops.cc --all -m 1 -out my_ops
      msopgen gen -i add.json -f onnx -c ai_core-ascend910b4 -lan cpp -out core_ops
    """
    from msopgen.cli.summary import changed_files, next_steps
    from msopgen.project.generation import generate
    from msopgen.project.options import bad_usage
    from msopgen.readers import parse_defines

    if verbose and quiet:
        raise bad_usage("`-v` and `-q` do not go together", "leave out one of them")
    with progress_bar("Generating") as progress:
        result = generate(
            sources,
            output,
            compute_unit=compute_unit,
            framework=framework,
            append=mode == 1,
            operator=operator or partial(_ask, sources[0]),
            all_operators=all_operators,
            missing=missing,
            keep_going=keep_going,
            language=language,
            layout=layout,
            naming=naming,
            vendor=vendor,
            bind=bind,
            gradient=gradient,
            defines=parse_defines(defines or ()),
            templates=templates,
            on_conflict=on_conflict,
            dry_run=dry_run,
            progress=None if quiet else progress,
        )
    if quiet and result.ok:
        return
    if not result.operators:
        print_diagnostics(result.diagnostics)
        print("CANN is not known to lack any operator of the model, so nothing was written.")
        return
    if verbose or dry_run:
        print_result(result, dry_run=dry_run, everything=verbose)
    else:
        print_diagnostics(result.diagnostics)
        for line in changed_files(result):
            print(line)
    for line in () if dry_run else next_steps(result, output):
        print(line)
    conclude(result, "Generation completed.", dry_run=dry_run)


def _ask(source: Path, names: Sequence[str]) -> str | None:
    """The vendor's prompt, word for word as in its manual, since scripts wait for it.

    `typer.prompt` takes Ctrl-C for the end of the input, and never gives up on an endless pipe.
    """
    print(f"There is more than one operator in the {source.suffix.lower()} file:")
    choices = {str(number): name for number, name in enumerate(names, 1)}
    for number, name in choices.items():
        print(number, name)
    for _ in range(_ATTEMPTS):
        print("Input the number of the op:", end=" ", flush=True)
        try:
            line = sys.stdin.readline(1000) if sys.stdin else ""
        except (OSError, ValueError):
            line = ""
        if not (line and sys.stdin.isatty()):
            print()
        if not line:
            break
        if (answer := choices.get(line.strip(), line.strip())) in names:
            return answer
        print(f"Type a number from 1 to {len(names)}.", file=sys.stderr)
    return None
