"""Which rows belong to which operator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from msopgen.diagnostics import Place, Report
from msopgen.readers.codes import ReadCode
from msopgen.readers.scalars import tidy
from msopgen.readers.sheet.members import definition
from msopgen.readers.sheet.rows import Row, class_named
from msopgen.readers.tree import Draft, Invalid, node_at, quoted
from msopgen.spelling.sheet import Column

_LISTS = (Column.TYPE_RANGE, Column.FORMAT)


@dataclass
class _Block:
    name: str
    place: Place
    rows: list[Row] = field(default_factory=list)
    has_output: bool = False


def drafts(rows: Iterable[Row], report: Report) -> Iterator[Draft]:
    for block in _rejoined(_blocks(_continued(rows, report), report)):
        if block.rows:
            yield Draft(block.name, block.place, partial(definition, node_at(block.place, block.name), block.rows))
        else:
            message = f"{quoted(block.name)} has no inputs, outputs or attributes, so it is taken for a remark"
            report.warning(
                ReadCode.UNUSED_KEY, message, block.place, "remove the row, or fill in `Classify` and `Name`"
            )


def _continued(rows: Iterable[Row], report: Report) -> Iterator[Row]:
    """A port may be several rows tall, with a dtype in each."""
    runs: list[list[Row]] = []
    for row in rows:
        if runs and _continues(row, runs[-1]):
            runs[-1].append(row)
            row.warn_if_struck(report)
            if Column.NAME not in row.merged:
                message = "this row has no `Name`, so its dtypes are added to those of the row above"
                report.warning(ReadCode.REPAIRED, message, row.place(Column.TYPE_RANGE), "list them in one cell")
        else:
            runs.append([row])
    for first, *rest in runs:
        for column in _LISTS:
            if more := [row.cells[column] for row in rest if column in row.own]:
                first.cells[column] = ",".join(map(str, [first.cells.get(column, ""), *more]))
        if more := [row.cells[Column.SHAPE] for row in rest if Column.SHAPE in row.cells.keys() - row.merged]:
            first.cells[Column.SHAPE] = "\n".join(map(str, [first.cells.get(Column.SHAPE, ""), *more]))
        yield first


def _continues(row: Row, run: list[Row]) -> bool:
    if Column.NAME in row.merged and not row.own:
        return True
    return (
        row.own <= set(_LISTS)
        and (Column.NAME in row.merged or row.number == run[-1].number + 1)
        and row.lists_dtypes()
        and run[0].lists_dtypes()
    )


def _blocks(rows: Iterable[Row], report: Report) -> list[_Block]:
    """An operator's name stands in its first row, in a merged cell, or in every row."""
    blocks: list[_Block] = []
    named_before = None
    for row in rows:
        try:
            cell = row.get(Column.OP) if Column.OP in row.own else None
        except Invalid as problem:
            problem.add_to(report)
            continue
        name = tidy(str(cell.value)) if cell else None
        if name and name != named_before:
            blocks.append(_Block(name, row.place(Column.OP)))
        named_before = name
        if not row.cells.keys() & {Column.CLASSIFY, Column.NAME}:
            if unused := [column for column in row.cells if column in row.own and not name]:
                message = "this row has no `Classify` and no `Name`, so it is not used"
                report.warning(ReadCode.UNUSED_KEY, message, row.place(unused[0]), "fill them in, or clear it")
        elif blocks:
            blocks[-1].rows.append(row)
            blocks[-1].has_output |= (class_named(str(row.cells.get(Column.CLASSIFY))) or "").endswith("OUTPUT")
        else:
            report.error(ReadCode.MISSING_KEY, "this row has no operator", row.place(Column.OP), "name it here")
    return blocks


def _rejoined(blocks: list[_Block]) -> list[_Block]:
    """Sorting a sheet scatters an operator's rows. Only blocks that both have outputs are rival definitions."""
    result: list[_Block] = []
    latest: dict[str, _Block] = {}
    for block in blocks:
        earlier = latest.get(block.name)
        if earlier and not (earlier.has_output and block.has_output):
            earlier.rows += block.rows
            earlier.has_output |= block.has_output
        else:
            latest[block.name] = block
            result.append(block)
    return result
