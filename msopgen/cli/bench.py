"""`msopgen bench`."""

import re
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from msopgen.cli.flags import Allow
from msopgen.cli.output import print_diagnostics
from msopgen.diagnostics import counted

if TYPE_CHECKING:
    from msopgen.testing.bench import Timing, Work


class Format(str, Enum):
    TEXT = "text"
    JSON = "json"


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", readable=False, help="The project.")] = Path(),
    operators: Annotated[
        list[str] | None, typer.Option("-op", "--operator", metavar="TYPE", help="Only this operator. Repeatable.")
    ] = None,
    shapes: Annotated[
        list[str] | None,
        typer.Option("--shape", metavar="SHAPE", help="2048x2048 for all inputs, or x=2048x2048,y=2048. Repeatable."),
    ] = None,
    dtypes: Annotated[
        list[str] | None, typer.Option("--dtype", metavar="DTYPE", help="Only this dtype. Repeatable.")
    ] = None,
    attrs: Annotated[
        list[str] | None, typer.Option("--attr", metavar="NAME=VALUE", help="Set an attribute. Repeatable.")
    ] = None,
    chip: Annotated[str | None, typer.Option("--chip", metavar="NAME", help="As in test.")] = None,
    cores: Annotated[int | None, typer.Option("--cores", metavar="N", min=1, help="As in test.")] = None,
    allow: Allow = None,
    output_format: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="json is for CI.")
    ] = Format.TEXT,
) -> None:
    """Time each AI CPU kernel beside its reference, on this machine. For Ascend C, count the work instead.

    \b
    Examples:
      msopgen bench my_ops
      msopgen bench my_ops -op Add --shape x=2048x2048,y=2048 --dtype float32 --format json
    """
    import json

    from msopgen.host.backend import Conditions
    from msopgen.running.discovery import chosen_operators, open_for_tests
    from msopgen.running.isolation import waivers_of

    stated = [_shape(text) for text in shapes or ()], dict(map(_attribute, attrs or ())), dtypes or []
    kernels = open_for_tests(folder, Conditions(repeat=False, chip=chip, cores=cores, allow=waivers_of(allow)))

    from msopgen.testing.bench import Request, Timing, measure

    rows = []
    for op_type in chosen_operators(kernels, operators or ()) or kernels.op_types.values():
        for row in measure(kernels, op_type, Request(*stated)):
            rows.append(row)
            if output_format is Format.TEXT:
                print(*(_timing_lines(row) if isinstance(row, Timing) else _work_lines(row)), sep="\n", flush=True)
    if output_format is Format.JSON:
        print(json.dumps([_fields(row) for row in rows], indent=2))
    findings = [item for row in rows if not isinstance(row, Timing) for item in row.findings]
    print_diagnostics({(item.code, item.place, item.port): item for item in findings}.values())
    if not all(item.accepted for item in findings):
        raise typer.Exit(1)


def _shape(text: str) -> Any:
    def sizes(part: str) -> tuple[int, ...]:
        if part != "scalar" and not re.fullmatch(r"[0-9]{1,18}([x*×,][0-9]{1,18})*", part):
            raise typer.BadParameter(f"`{part}` is not a shape: write 8x2048, 5 or scalar", param_hint="--shape")
        return tuple(map(int, re.findall("[0-9]+", part)))

    text = re.sub(r"[\s()\[\]]", "", text)
    if "=" not in text:
        return sizes(text)
    named = (part.partition("=") for part in re.split(r",(?=\w+=)", text))
    return {name: sizes(shape) for name, _, shape in named}


def _attribute(text: str) -> tuple[str, Any]:
    import yaml

    name, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"`{text}` has no value: write it as in axis=1", param_hint="--attr")
    try:
        # YAML reads 1e-5 as text.
        return name, float(value) if re.fullmatch(r"-?[0-9.]+e-?[0-9]+", value) else yaml.safe_load(value)
    except (ValueError, yaml.YAMLError):
        return name, value


def _fields(row: "Timing | Work") -> dict[str, Any]:
    from dataclasses import asdict

    fields = row._asdict()
    counts = fields.pop("counts", None)
    fields.pop("findings", None)
    return fields | (asdict(counts) if counts else {})


def _timing_lines(row: "Timing") -> Iterator[str]:
    beside = "no reference to time"
    if row.reference_seconds is not None:
        beside = f"reference {_time(row.reference_seconds)}, ratio {row.kernel_seconds / row.reference_seconds:.2f}"
    yield f"{f'{row.operator} {row.case}':44} kernel {_time(row.kernel_seconds)}, {beside}"


def _time(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def _work_lines(row: "Work") -> Iterator[str]:
    if row.counts is None:
        yield f"{row.operator} {row.case}: no kernel is launched"
        return
    counts, cores = row.counts, row.counts.cores

    def total(field: str) -> int:
        return sum(getattr(core, field) for core in cores)

    buffer = max(core.unified_buffer for core in cores)
    moved = [core.bytes_in + core.bytes_out for core in cores]
    shares = (
        f"; each copies {min(moved) / sum(moved):.1%} to {max(moved) / sum(moved):.1%} of the bytes"
        if sum(moved)
        else ""
    )
    yield f"{row.operator} {row.case}, as {counts.chip}, tiling key {counts.tiling_key}"
    yield f"  cores           {len(cores)} of {counts.available_cores}{shares}"
    yield f"  Unified Buffer  {buffer:,} of {counts.available_buffer:,} bytes ({buffer / counts.available_buffer:.0%})"
    copies = counted(total("copies"), "call")
    yield f"  copied          {total('bytes_in'):,} bytes in and {total('bytes_out'):,} out, in {copies}"
    yield f"  vector          {total('vector_elements'):,} elements, in {counted(total('vector_calls'), 'call')}"
    yield f"  scalar          {total('scalar_reads'):,} elements read and {total('scalar_writes'):,} written"
