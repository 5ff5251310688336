"""The cells of a workbook, within the limits, or what is wrong with the file."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from openpyxl import load_workbook
from openpyxl.utils import column_index_from_string

from msopgen.diagnostics import MsopgenError, Place, failure
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.source import read_bytes, refuse_other_kinds
from msopgen.syntax.text import decode

_RESAVE = "open it in a spreadsheet program and save it as an Excel Workbook (.xlsx)"
_OTHER_ARCHIVES = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "content.xml": "an OpenDocument file",
    "xl/workbook.bin": "a binary workbook (.xlsb)",
}


class Unusable(NamedTuple):
    """A cell that holds no text, number or boolean."""

    what: str
    help: str


Cell = str | bool | int | float | Unusable


class Merge(NamedTuple):
    top: int
    bottom: int
    left: int


class Sheet(NamedTuple):
    """Rows and columns count from 1. `rows` and `merges` are in order."""

    name: str
    hidden: bool
    rows: dict[int, dict[int, Cell]]
    merges: list[Merge]
    struck: set[tuple[int, int]]  # the row and column of each cell that is struck through

    def merges_between(self, first: int, last: int) -> list[Merge]:
        """Those that start in these rows."""
        return self.merges[bisect_left(self.merges, (first,)) : bisect_left(self.merges, (last + 1,))]


def read_workbook(path: Path) -> list[Sheet]:
    data, place = read_bytes(path), Place(str(path))
    if not data.startswith(b"PK"):
        refuse_other_kinds(data, path)
        kind = "not a workbook: it may be CSV or other text under that extension" if data else "empty"
        raise failure(ReadCode.WRONG_FILE_KIND, f"the file is {kind}", place, _RESAVE)
    try:
        _check_archive(data, place)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which do not matter here
            return _sheets(data, place)
    except MsopgenError:
        raise
    except Exception as error:  # zip, zlib, XML and openpyxl each fail in their own ways on a damaged file
        message = f"the workbook is damaged or incomplete ({type(error).__name__})"
        raise failure(ReadCode.WRONG_FILE_KIND, message, place, f"copy it again, or {_RESAVE}") from None


def _check_archive(data: bytes, place: Place) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        kind = next((kind for name, kind in _OTHER_ARCHIVES.items() if name in names), None)
        if kind or "[Content_Types].xml" not in names:
            raise failure(ReadCode.WRONG_FILE_KIND, f"this is {kind or 'a zip archive'}, not .xlsx", place, _RESAVE)
        # zipfile never unpacks more than a member declares.
        if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
            raise limits.exceeded(f"the workbook unpacks to more than {limits.UNPACKED_BYTES // limits.MIB} MiB", place)
        elements = 0
        for member in archive.infolist():
            content = archive.read(member).replace(b"\0", b"")  # so that UTF-16 reads as ASCII
            if not content.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"<"):
                continue
            if b"<!ENTITY" in content:
                message = "the workbook declares XML entities, which no spreadsheet program writes"
                raise failure(ReadCode.WRONG_FILE_KIND, message, place, _RESAVE)
            elements += content.count(b"<") - content.count(b"</")
        if elements > limits.XML_ELEMENTS:
            help = "delete unused rows, columns and sheets, or split it"
            raise limits.exceeded(f"the workbook has more than {limits.XML_ELEMENTS:,} XML elements", place, help)


def _sheets(data: bytes, place: Place) -> list[Sheet]:
    # Only the read-only mode does not make an object for every cell of a merged range.
    book: Any = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheets, steps = [], 0
    for page in book.worksheets:
        page.reset_dimensions()  # some programs state a wrong size
        rows: dict[int, dict[int, Cell]] = {}
        struck = set()
        for row in page.iter_rows():
            steps += 1 + len(row) // 64
            if steps > 2 * limits.VALUES:
                raise limits.too_many("rows", place)
            for cell in (cell for cell in row if cell.value is not None):
                rows.setdefault(cell.row, {})[cell.column] = _content(cell)
                if _is_struck(cell):
                    struck.add((cell.row, cell.column))
        with page._get_source() as stream:  # that mode offers no other way to the merges and formulas
            xml = decode(stream.read())[0]
        for column, number in _uncomputed_formulas(xml):
            problem = Unusable("a formula with no stored result", f"type the value itself, or {_RESAVE}")
            rows.setdefault(number, {}).setdefault(column, problem)
        hidden = page.sheet_state != "visible"
        sheets.append(Sheet(page.title, hidden, dict(sorted(rows.items())), _merges(xml), struck))
    return sheets


def _content(cell: Any) -> Cell:
    if cell.data_type == "e":
        return Unusable(f"the error {cell.value}", "type the value itself")
    if isinstance(cell.value, str):
        return re.sub("_x000[dD]_", "", cell.value)
    if isinstance(cell.value, (int, float)):
        return cell.value
    return Unusable("a date or time", "the spreadsheet converted what was typed: format the cell as text and retype it")


def _is_struck(cell: Any) -> bool:
    try:
        return bool(cell.has_style and cell.font.strike)
    except IndexError:  # a style that the workbook does not define
        return False


def _merges(xml: str) -> list[Merge]:
    found = re.findall(r"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})([0-9]+):[A-Z]{1,3}([0-9]+)""", xml)
    return sorted(Merge(int(top), int(bottom), column_index_from_string(left)) for left, top, bottom in found)


def _uncomputed_formulas(xml: str) -> Iterator[tuple[int, int]]:
    """A library that writes a formula stores no result, and the cell would pass for empty."""
    for column, row, rest in re.findall(r'<c r="([A-Z]{1,3})([0-9]+)"([^<>]*)><f[ >]', xml):
        if 't="str"' not in rest:  # an empty string is a result
            yield column_index_from_string(column), int(row)
