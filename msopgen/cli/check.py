"""`msopgen check`."""

from collections.abc import Mapping, Sequence
from enum import Enum
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from msopgen.cli.flags import Defines, completing
from msopgen.cli.output import print_diagnostics
from msopgen.diagnostics import Diagnostic, Report, Severity


class Format(str, Enum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", readable=False,
            help="Definition files, projects or their files, or repositories. The default is this folder.",
        ),
    ] = None,
    compile_: Annotated[
        bool,
        typer.Option(
            "--compile", help="Also compile the C++, against the toolkit's headers or else bundled stand-ins."
        ),
    ] = False,
    templates: Annotated[
        bool,
        typer.Option(
            "--templates",
            help="Render, parse and compile templates: the overrides in a folder given as PATH or in a project's "
            "settings, or else the built-in ones.",
        ),
    ] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on every warning that is not accepted.")] = False,
    allow: Annotated[
        list[str] | None,
        typer.Option(
            "--allow", metavar="CODE[:NAME]",
            help="Accept this warning, if you like for one operator only, as `allow` in msopgen.yaml does. Repeatable.",
        ),
    ] = None,
    output_format: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="json and github are printed on stdout.")
    ] = Format.TEXT,
    compute_unit: Annotated[
        str | None,
        typer.Option(
            "-c", "--compute_unit", "--compute-unit", metavar="LIST",
            help="For a definition file, as in gen. The default is aicpu.",
        ),
    ] = None,
    framework: Annotated[
        str | None,
        typer.Option(
            "-f", "--framework", metavar="LIST", autocompletion=completing("tf", "onnx", "caffe", "pytorch", "aclnn"),
            help="As in gen.",
        ),
    ] = None,
    language: Annotated[
        str | None,
        typer.Option("-lan", "--language", metavar="py|cpp", autocompletion=completing("py", "cpp"), help="As in gen."),
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option("--layout", metavar="asc|opbuild", autocompletion=completing("asc", "opbuild"), help="As in gen."),
    ] = None,
    operator: Annotated[
        str | None, typer.Option("-op", "--operator", metavar="TYPE", help="As in gen. The default is every operator.")
    ] = None,
    naming: Annotated[
        str | None,
        typer.Option(
            "--naming", metavar="manual|toolkit", autocompletion=completing("manual", "toolkit"), help="As in gen."
        ),
    ] = None,
    bind: Annotated[
        str | None,
        typer.Option(
            "--bind", metavar="LIST", autocompletion=completing("torch", "onnxruntime", "jittor"), help="As in gen."
        ),
    ] = None,
    defines: Defines = None,
) -> None:  # fmt: skip
    """Find faults in definition files, projects or templates. Writes nothing, and exits 1 on an error.

    \b
    Examples:
      msopgen check my_ops --compile
      msopgen check add.json -c ai_core-ascend910b4 -lan cpp
      msopgen check --templates our_templates --format github
    """
    from msopgen.checking import check
    from msopgen.checking.paths import sort_paths
    from msopgen.readers import parse_defines

    run = partial(
        check,
        compile=compile_,
        templates=templates,
        strict=strict,
        allow=allow,
        compute_unit=compute_unit,
        framework=framework,
        language=language,
        layout=layout,
        operator=operator,
        naming=naming,
        bind=bind,
        defines=parse_defines(defines or ()),
    )
    subjects = sort_paths(paths or ([] if templates else [Path()]), Report(), folders_are_overrides=templates)
    others = [path for path in paths or () if path not in subjects.repositories]
    diagnostics = run(*others) if others or not subjects.repositories else ()
    by_folder = {}
    if folders := [folder for below in subjects.repositories.values() for folder in below]:
        from msopgen.cli.many import for_each

        by_folder = for_each("Checking", run, folders)
        diagnostics = tuple(dict.fromkeys(chain(diagnostics, *by_folder.values())))
    _print(diagnostics, by_folder, output_format)
    if any(item.severity is Severity.ERROR for item in diagnostics):
        raise typer.Exit(1)


def _print(
    diagnostics: Sequence[Diagnostic], by_folder: Mapping[Path, Sequence[Diagnostic]], output_format: Format
) -> None:
    from msopgen.checking.verdict import headlines, outcome, verdict
    from msopgen.cli.formats import as_github, as_json

    if output_format is Format.JSON:
        print(as_json(diagnostics))
    elif output_format is Format.GITHUB:
        for line in as_github(diagnostics):
            print(line)
    elif by_folder:
        from msopgen.cli.many import Row, print_table, totals

        print_diagnostics(diagnostics)
        rows = {folder: Row(outcome(found), "".join(headlines(found)[:1])) for folder, found in by_folder.items()}
        print_table(rows)
        print(f"Check {outcome(diagnostics)}: {totals(rows)}.")
    else:
        print_diagnostics(diagnostics)
        print(verdict(diagnostics))
