"""`msopgen scan`."""

import json
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from msopgen.cli.output import as_argument, print_diagnostics, program

if TYPE_CHECKING:
    from msopgen.project.scan.verdicts import Scan


class Format(Enum):
    TEXT = "text"
    JSON = "json"


def command(
    model: Annotated[
        Path,
        typer.Argument(metavar="MODEL", readable=False, help="An .onnx file, a GraphDef, or a SavedModel."),
    ],
    chip: Annotated[
        str | None,
        typer.Option("--chip", metavar="NAME", help="The chip whose kernels are looked for in an installed toolkit."),
    ] = None,
    toolkit: Annotated[
        Path | None,
        typer.Option(
            "--cann", metavar="TOOLKIT", readable=False,
            help="The CANN toolkit's folder. The default is the one whose set_env.sh was sourced, if any.",
        ),
    ] = None,
    output_format: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="json is for scripts.")
    ] = Format.TEXT,
) -> None:  # fmt: skip
    """Say which operators of an ONNX or TensorFlow model CANN lacks.

    Each type is supported, lacking or unknown.

    \b
    Examples:
      msopgen scan model.onnx --chip ascend910b4
      msopgen scan saved_model/ --chip ascend310p3 --format json
    """
    from msopgen.project.scan.verdicts import scan

    series = None if chip is None else _series(chip)
    result = scan(model, series, toolkit)
    print_diagnostics(result.diagnostics)
    if output_format is Format.JSON:
        print(json.dumps(_document(result, model, series), indent=2))
    else:
        _print_table(result, model)


def _series(chip: str) -> str:
    from msopgen.diagnostics import Report, UsageError
    from msopgen.model.chips import parse_units

    report = Report()
    units = parse_units(f"ai_core-{chip.strip().lower().removeprefix('ai_core-')}", report)
    if report.failed:
        raise UsageError(report.errors)
    return units[0].series


def _document(result: "Scan", model: Path, series: str | None) -> dict[str, object]:
    operators = [
        {
            "type": item.node.name,
            "domain": item.node.domain,
            "opset": item.node.opset,
            "count": item.nodes,
            "verdict": item.verdict.value,
            "source": item.source,
            "similar": item.similar,
        }
        for item in result.findings
    ]
    framework = result.framework.value
    return {
        "model": str(model),
        "framework": framework,
        "chip": series,
        "tables": result.tables,
        "operators": operators,
    }


def _print_table(result: "Scan", model: Path) -> None:
    from msopgen.project.scan.verdicts import Verdict
    from msopgen.readers.tree import printable

    names = [printable(item.node.key.removeprefix("ai.onnx::"), 80) for item in result.findings]
    width, digits = max(map(len, names), default=0), len(str(max((item.nodes for item in result.findings), default=0)))
    for name, item in zip(names, result.findings, strict=True):
        similar = f"; CANN has {', '.join(item.similar)}" if item.similar else ""
        print(f"{name:{width}}  {item.nodes:{digits}}  {item.verdict.value:9}  {item.source}{similar}")
    print(f"\nBy {result.tables}:")
    print(", ".join(f"{len(result.having(verdict))} {verdict.value}" for verdict in Verdict) + ".")
    if result.having(Verdict.LACKING):
        print(f"Next: run `{program()} gen -i {as_argument(model)} --missing -c aicpu -out my_ops`.")
