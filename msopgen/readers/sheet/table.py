"""Find the table of definitions in a workbook, and the rows of each operator."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import dropwhile
from pathlib import Path

from openpyxl.utils import get_column_letter

from msopgen.diagnostics import Place, Report, did_you_mean, failure
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.scalars import squashed, tidy
from msopgen.readers.sheet.rows import Row, definition
from msopgen.readers.sheet.workbook import Cell, Sheet, read_workbook
from msopgen.readers.tree import Draft, Invalid, node_at, quoted
from msopgen.spelling.sheet import BLANKS, CLASSES, SHEET_NAME, Column

_HEADINGS = {squashed(column.value): column for column in Column} | {
    "optype": Column.OP,
    "typerangeall": Column.TYPE_RANGE,
    "format类型": Column.FORMAT,
    "default": Column.DEFAULT,
    "defaultvalue": Column.DEFAULT,
    "description": Column.DOC,
}
_NEEDED = (Column.OP, Column.CLASSIFY, Column.NAME, Column.TYPE_RANGE)
# Written for people, in the vendor's template and in contest task sheets.
_FOR_PEOPLE = re.compile(r"group|shape|no\.?|序号|参考.*|备注")


def sheet_drafts(path: Path, report: Report) -> list[Draft]:
    sheets = read_workbook(path)
    tables = [_Table(str(path), sheet, header) for sheet in sheets if (header := _header_row(sheet))]
    if not tables:
        message = f"no sheet has a header row with the columns {', '.join(column.value for column in _NEEDED)}"
        help = "`msopgen new op.xlsx` writes a sheet to start from"
        raise failure(ReadCode.NO_DEFINITIONS, message, Place(str(path)), help)
    named = [table for table in tables if squashed(table.sheet.name) == SHEET_NAME.lower()]
    chosen = named or [table for table in tables if not table.sheet.hidden] or tables
    for table in tables:
        if table not in chosen:
            reason = f"there is a sheet `{SHEET_NAME}`" if named else "it is hidden"
            message, help = f"this sheet is not read, since {reason}", "move the rows that you need"
            report.warning(ReadCode.UNUSED_KEY, message, Place(str(path), sheet=table.sheet.name), help)
    return [draft for table in chosen if table.check_header(report) for draft in table.drafts(report)]


def _heading(cell: Cell) -> Column | None:
    """A heading may carry a remark in brackets or on a second line."""
    if not isinstance(cell, str) or len(cell) > 200:
        return None
    return _HEADINGS.get(squashed(re.split(r"[\n(*:]", tidy(cell))[0]))


def _is_header(cells: dict[int, Cell]) -> bool:
    found = {_heading(cell) for cell in cells.values()}
    return len(found.intersection((*_NEEDED, Column.TYPE))) >= 3 and bool(found & {Column.CLASSIFY, Column.TYPE_RANGE})


def _header_row(sheet: Sheet) -> int | None:
    return next((number for number, cells in sheet.rows.items() if _is_header(cells)), None)


def _is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.strip() in BLANKS or not tidy(cell))


class _Table:
    def __init__(self, file: str, sheet: Sheet, header: int) -> None:
        self.file, self.sheet, self.header = file, sheet, header
        self.columns: dict[Column, int] = {}

    def place(self, row: int, column: int | None) -> Place:
        cell = f"{get_column_letter(column)}{row}" if column else f"{row}:{row}"
        return Place(self.file, sheet=self.sheet.name, cell=cell)

    def check_header(self, report: Report) -> bool:
        own = Report()
        for number, cell in self.sheet.rows[self.header].items():
            place, text = self.place(self.header, number), tidy(str(cell))
            if column := _heading(cell):
                if self.columns.setdefault(column, number) != number:
                    own.error(ReadCode.DUPLICATE_KEY, f"there are two `{column.value}` columns", place, "remove one")
            elif text and not _FOR_PEOPLE.fullmatch(squashed(text)):
                help = did_you_mean(text, [column.value for column in Column], shown=len(Column))
                if help.startswith("did you"):
                    own.error(ReadCode.UNKNOWN_KEY, f"unknown column {quoted(text)}", place, help)
                else:
                    own.warning(ReadCode.UNKNOWN_KEY, f"the column {quoted(text)} is not used", place, help)
        for column in _NEEDED:
            if column not in self.columns and not own.failed:
                message = f"the header has no `{column.value}` column"
                own.error(ReadCode.MISSING_KEY, message, self.place(self.header, None), "add it")
        report.extend(own.diagnostics)
        return not own.failed

    def drafts(self, report: Report) -> Iterator[Draft]:
        blocks: list[tuple[str, Row, list[Row]]] = []
        for row in self.rows(report):
            try:
                cell = row.get(Column.OP)
            except Invalid as problem:
                problem.add_to(report)
                continue
            name = tidy(str(cell.value)) if cell else None
            has_member = Column.CLASSIFY in row.cells or Column.NAME in row.cells
            if name and (not blocks or name != blocks[-1][0]):
                blocks.append((name, row, []))
            if has_member and blocks:
                blocks[-1][2].append(row)
            elif has_member:
                report.error(ReadCode.MISSING_KEY, "this row has no operator", row.place(Column.OP), "name it here")
        for name, first, rows in blocks:
            place = first.place(Column.OP)
            if rows:
                yield Draft(name, place, partial(definition, node_at(place, name), rows))
            else:
                message = f"{quoted(name)} has no inputs, outputs or attributes, so it is taken for a remark"
                report.warning(ReadCode.UNUSED_KEY, message, place, "remove the row, or fill in `Classify` and `Name`")

    def rows(self, report: Report) -> Iterator[Row]:
        """Those with content, other than a repeated header. A merged cell counts in each of its rows."""
        rows = {
            number: {key: cells[at] for key, at in self.columns.items() if at in cells and not _is_blank(cells[at])}
            for number, cells in self.sheet.rows.items()
            if number > self.header and _heading(cells.get(self.columns[Column.CLASSIFY], "")) is None
        }
        self.fill_merges(rows)
        filled = ((number, cells) for number, cells in rows.items() if cells)
        for number, cells in dropwhile(lambda item: _explains_the_header(item[1]), filled):
            row = Row(cells, partial(self.locate, number))
            if not cells.keys() & {Column.OP, Column.CLASSIFY, Column.NAME}:
                message = "this row has no `Classify` and no `Name`, so it is not used"
                report.warning(ReadCode.UNUSED_KEY, message, row.place(next(iter(cells))), "fill them in, or clear it")
                continue
            yield row

    def locate(self, row: int, column: Column) -> Place:
        return self.place(row, self.columns.get(column))

    def fill_merges(self, rows: dict[int, dict[Column, Cell]]) -> None:
        numbers, keys = list(rows), {at: key for key, at in self.columns.items()}
        filled = 0
        for left, top, _, bottom in self.sheet.merges:
            key = keys.get(left)
            if key is None or key not in rows.get(top, ()):
                continue
            below = numbers[bisect_right(numbers, top) : bisect_left(numbers, bottom + 1)]
            if (filled := filled + len(below)) > limits.VALUES:
                raise limits.too_many("merged cells", self.place(top, left))
            for number in below:
                rows[number].setdefault(key, rows[top][key])


def _explains_the_header(cells: dict[Column, Cell]) -> bool:
    """Rows under the header often have a phrase for each column, where a real row has names."""
    phrases = [tidy(str(cells[key])) for key in (Column.CLASSIFY, Column.NAME) if key in cells]
    is_real = any(text.isascii() and text.isidentifier() for text in phrases)
    return len(phrases) == 2 and not is_real and squashed(phrases[0]) not in map(squashed, CLASSES)
