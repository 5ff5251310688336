"""`msopgen bench`."""

import re
import sys
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from msopgen.cli.flags import Allow, ByLine, Trace
from msopgen.cli.output import print_diagnostics
from msopgen.diagnostics import Severity, counted, failure

if TYPE_CHECKING:
    from msopgen.testing.bench import Row, Timing
    from msopgen.testing.work import Work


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
    by_line: ByLine = False,
    trace: Trace = None,
    against: Annotated[
        Path | None, typer.Option("--against", metavar="DIR", help="Compare with another version of the project.")
    ] = None,
    max_ratio: Annotated[
        float | None,
        typer.Option("--max-ratio", metavar="R", help="Fail if a kernel takes over R times as long as that version."),
    ] = None,
    output_format: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="json is for CI.")
    ] = Format.TEXT,
) -> None:
    """Estimate each Ascend C kernel's time on a 910B. Time each AI CPU kernel beside its reference, on this machine.

    \b
    Examples:
      msopgen bench my_ops
      msopgen bench my_ops -op Add --shape x=2048x2048,y=2048 --dtype float32 --format json
      msopgen bench my_ops --against ../main/my_ops --max-ratio 1.05
    """
    import json

    from msopgen.host.backend import Conditions
    from msopgen.running.discovery import chosen_operators, open_for_tests
    from msopgen.running.isolation import waivers_of

    stated = [_shape(text) for text in shapes or ()], dict(map(_attribute, attrs or ())), dtypes or []
    if max_ratio is not None and not (against and 0 < max_ratio < float("inf")):
        raise typer.BadParameter("write it as in `--against DIR --max-ratio 1.05`", param_hint="--max-ratio")
    conditions = Conditions(repeat=False, chip=chip, cores=cores, allow=waivers_of(allow))
    kernels, other = open_for_tests(folder, conditions), open_for_tests(against, conditions) if against else None

    from msopgen.testing.bench import BenchCode, Request, Timing, measure

    rows, wants_time = [], by_line or trace or max_ratio is not None
    for op_type in chosen_operators(kernels, operators or ()) or kernels.op_types.values():
        for row, rival in measure(kernels, op_type, Request(*stated), other):
            rows.append((row, rival))
            if output_format is Format.TEXT:
                lines = list(_timing_lines(row) if isinstance(row, Timing) else _work_lines(row, by_line))
                print(*lines, *(_against_lines(row, rival, against) if against else ()), sep="\n", flush=True)
    if output_format is Format.JSON:
        print(json.dumps([_fields(row, by_line) | _against_fields(row, rival) for row, rival in rows], indent=2))
    works = [row for row, _ in rows if not isinstance(row, Timing)]
    findings = [item for row in works for item in row.findings]
    print_diagnostics({(item.code, item.place, item.port): item for item in findings}.values())
    if any(item.severity is Severity.ERROR for item in findings):
        raise typer.Exit(1)
    estimates = [(f"{row.operator} {row.case}", row.estimate.model) for row in works if row.estimate]
    if wants_time and not estimates and (works or by_line or trace):
        message = "there is no estimate for `--by-line`, `--trace` or `--max-ratio` to use"
        raise failure(
            BenchCode.NO_TIME, message, None, "they need an Ascend C kernel that runs as a 910B: try `--chip`"
        )
    if trace:
        from msopgen.timing.trace import write_trace

        print(write_trace(trace, estimates), file=sys.stderr)
    if max_ratio is not None:
        _hold(rows, max_ratio)


def _hold(rows: "list[tuple[Row, Row | None]]", most: float) -> None:
    from msopgen.testing.bench import BenchCode

    ratios = {f"{row.operator} {row.case}": ratio for row, rival in rows if (ratio := _ratio(row, rival))}
    if not ratios:
        remedy = "give `--against` another version of the same operators, which runs as the same chip"
        raise failure(BenchCode.NO_TIME, "no operator has a time in both folders", None, remedy)
    if slower := [f"{name} takes {ratio:.3f} times as long" for name, ratio in ratios.items() if ratio > most]:
        raise failure(BenchCode.SLOWER, f"{'; '.join(slower)}, and `--max-ratio` is {most:g}")


def _ratio(row: "Row", rival: "Row | None") -> float | None:
    return row.microseconds / rival.microseconds if rival and rival.microseconds and row.microseconds else None


def _against_fields(row: "Row", rival: "Row | None") -> dict[str, Any]:
    return {"against": _fields(rival, False), "ratio": _ratio(row, rival)} if rival else {}


def _against_lines(row: "Row", rival: "Row | None", folder: Path) -> Iterator[str]:
    from msopgen.timing.text import duration

    if not (rival and rival.microseconds and (ratio := _ratio(row, rival))):
        yield f"  against         nothing to compare with in {folder}"
        return
    yield f"  against         {duration(rival.microseconds)} in {folder}; this takes {ratio:.2f} times as long"
    if (old := getattr(rival, "estimate", None)) and (new := getattr(row, "estimate", None)):
        for name in old.pipes | new.pipes:
            yield f"    {name:14}{duration(old.pipes.get(name, 0))} -> {duration(new.pipes.get(name, 0))}"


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


def _fields(row: "Row", by_line: bool) -> dict[str, Any]:
    from dataclasses import asdict

    fields = row._asdict()
    counts, estimate = fields.pop("counts", None), fields.pop("estimate", None)
    fields.pop("findings", None)
    return fields | (asdict(counts) if counts else {}) | ({"estimate": estimate.fields(by_line)} if estimate else {})


def _timing_lines(row: "Timing") -> Iterator[str]:
    from msopgen.timing.text import duration

    beside = "no reference to time"
    if row.reference_seconds is not None:
        ratio = row.kernel_seconds / row.reference_seconds
        beside = f"reference {duration(row.reference_seconds * 1e6)}, ratio {ratio:.2f}"
    yield f"{f'{row.operator} {row.case}':44} kernel {duration(row.microseconds)}, {beside}"


def _work_lines(row: "Work", by_line: bool) -> Iterator[str]:
    from msopgen.timing.estimate import TIMED_SERIES, untimed
    from msopgen.timing.text import described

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
    for name in row.assumed:
        yield f"  assumed         `{name}` has the first input's shape; state another as in `--shape …,{name}=8x16`"
    if not row.computed:
        yield "  not checked     nothing was computed, so a missing sync or a wrong result shows only in `msopgen test`"
    if codes := dict.fromkeys(item.code.slug for item in row.findings if item.severity is Severity.ERROR):
        yield f"  WRONG           these figures are of a kernel that fails: see {', '.join(codes)} below"
    if row.estimate:
        yield from described(row.estimate, by_line)
    elif counts.chip != TIMED_SERIES:
        yield f"  {untimed(counts.chip)}"
