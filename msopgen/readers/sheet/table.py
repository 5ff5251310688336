"""Find the tables of definitions in a workbook, and their rows."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import dropwhile
from pathlib import Path

from openpyxl.utils import get_column_letter

from msopgen.diagnostics import Place, Report, failure
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.scalars import squashed, tidy
from msopgen.readers.sheet.blocks import drafts
from msopgen.readers.sheet.header import NEEDED, headings_in, read_header
from msopgen.readers.sheet.rows import Row, class_named
from msopgen.readers.sheet.workbook import Cell, Sheet, read_workbook
from msopgen.readers.tree import Draft
from msopgen.spelling.sheet import BLANKS, SHEET_NAME, TASK_COLUMNS, Column


def sheet_drafts(path: Path, report: Report) -> list[Draft]:
    found = [(sheet, tables) for sheet in read_workbook(path) if (tables := _tables(str(path), sheet))]
    if not found:
        message = f"no sheet has a header row with the columns {', '.join(column.value for column in NEEDED)}"
        help = "`msopgen new op.xlsx` writes a sheet to start from"
        raise failure(ReadCode.NO_DEFINITIONS, message, Place(str(path)), help)
    named = {sheet.name for sheet, _ in found if squashed(sheet.name) == SHEET_NAME.lower()}
    chosen = named or {sheet.name for sheet, _ in found if not sheet.hidden}
    result: list[Draft] = []
    for sheet, tables in found:
        if not chosen or sheet.name in chosen:
            result += (draft for table in tables for draft in drafts(table.read(report), report))
        else:
            reason = f"there is a sheet `{SHEET_NAME}`" if named else "it is hidden"
            message, help = f"this sheet is not read, since {reason}", "move the rows that you need"
            report.warning(ReadCode.UNUSED_KEY, message, Place(str(path), sheet=sheet.name), help)
    return result


def _tables(file: str, sheet: Sheet) -> list[_Table]:
    """A header that differs from the one before starts a new table."""
    tables: list[_Table] = []
    for number, cells in sheet.rows.items():
        last = tables[-1] if tables else None
        if not (headings := headings_in(cells)):
            if last:
                last.numbers.append(number)
        elif last and not last.numbers:  # one header in two languages
            if headings > last.headings:
                tables[-1] = _Table(file, sheet, number, headings)
        elif not last or cells != sheet.rows[last.header]:
            tables.append(_Table(file, sheet, number, headings))
    return tables


@dataclass
class _Table:
    file: str
    sheet: Sheet
    header: int  # its row
    headings: int
    numbers: list[int] = field(default_factory=list)  # of the rows under the header

    def place(self, row: int, column: int | None) -> Place:
        cell = f"{get_column_letter(column)}{row}" if column else f"{row}:{row}"
        return Place(self.file, sheet=self.sheet.name, cell=cell)

    def read(self, report: Report) -> Iterator[Row]:
        """The rows with content. A merged cell counts in each of its rows."""
        columns = read_header(self.sheet.rows[self.header], partial(self.place, self.header), report)
        positions = {column: at for at, column in columns.items()}

        def locate(row: int, column: Column) -> Place:
            return self.place(row, positions.get(column))

        rows = {}
        for number in self.numbers:
            written = {at: cell for at, cell in self.sheet.rows[number].items() if at in columns and not _blank(cell)}
            cells = {columns[at]: cell for at, cell in written.items()}
            struck = next((columns[at] for at in written if (number, at) in self.sheet.struck), None)
            rows[number] = Row(number, cells, set(), struck, partial(locate, number))
        self.fill_merges(rows, columns)
        return dropwhile(_explains_the_header, (row for row in rows.values() if row.cells.keys() - TASK_COLUMNS))

    def fill_merges(self, rows: dict[int, Row], columns: dict[int, Column]) -> None:
        filled = 0
        for top, bottom, left in self.sheet.merges_between(self.header, max(rows, default=0)):
            column = columns.get(left)
            if column is None or top not in rows or column not in rows[top].cells:
                continue
            below = self.numbers[bisect_right(self.numbers, top) : bisect_left(self.numbers, bottom + 1)]
            if (filled := filled + len(below)) > limits.VALUES:
                raise limits.too_many("merged cells", self.place(top, left))
            for row in (rows[number] for number in below if column not in rows[number].cells):
                row.cells[column] = rows[top].cells[column]
                row.merged.add(column)


def _blank(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.strip() in BLANKS or not tidy(cell))


def _explains_the_header(row: Row) -> bool:
    """Rows under the header often have a phrase for each column, where a real row has names."""
    phrases = [tidy(str(row.cells[key])) for key in (Column.CLASSIFY, Column.NAME) if key in row.cells]
    has_name = any(text.isascii() and text.isidentifier() for text in phrases)
    return len(phrases) == 2 and not (has_name or class_named(phrases[0]) or row.lists_dtypes())
