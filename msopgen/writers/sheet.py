"""A workbook in the vendor's layout, with the columns and rows that hold the rest of a definition."""

from __future__ import annotations

import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange, MultiCellRange
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.writer.excel import ExcelWriter

from msopgen.diagnostics import Code, failure
from msopgen.model.dtypes import COMPLEX, FLOATS, SIGNED, UNSIGNED, DType
from msopgen.model.operator import AttrKind, Operator
from msopgen.spelling.sheet import BLANKS, CLASSES, GUESSED, LET, OPTION, PAIRED, SHEET_NAME, Column
from msopgen.writers.document import Document, operator_document, with_one_format

Row = dict[Column, object]

_CELL_LENGTH = 32_767
_FIRST_ROW = 4
_SPARE_ROWS = 500  # below the data, where the drop-down lists also work
_EPOCH = (2000, 1, 1, 0, 0, 0)  # in place of the time of writing, so that equal definitions give equal bytes
_WIDTH_AND_HINT = {
    Column.OP: (20, "The OpType, once for all its rows"),
    Column.CLASSIFY: (20, "What the row defines"),
    Column.NAME: (18, "Its name"),
    Column.TYPE: (14, "tensor, or an attribute's type"),
    Column.TYPE_RANGE: (34, "A tensor's dtypes, with commas. Equal lists vary together"),
    Column.REQUIRED: (11, "TRUE or FALSE"),
    Column.DOC: (36, "Becomes comments"),
    Column.DEFAULT: (20, "An attribute's default, such as 0.5 or [1, 1]"),
    Column.FORMAT: (14, "ND if empty"),
    Column.INFER_SHAPE: (24, "An output's shape, such as x or broadcast(x, y)"),
    Column.ALLOWED: (18, "An attribute's possible values"),
    Column.MINIMUM: (12, "Least value or list length"),
    Column.TYPE_GROUP: (16, "Lists of one group pair up by position"),
    Column.COUNT: (14, "Attribute that counts a dynamic port"),
    Column.MIXED: (14, "TRUE if its tensors may differ in dtype"),
    Column.MUTABLE: (14, "TRUE if the kernel writes this input"),
    Column.SHAPE: (20, "An input's shapes for the test, such as (N), (M, N)"),
    Column.REFERENCE: (28, "The test's reference, such as torch.add; below it, sizes such as N in [1, 1000]"),
}
_BOOLEANS = ("TRUE", "FALSE")
# The choices, and whether other text is refused: a cell of dtypes or formats usually lists several.
_DROP_DOWNS = {
    Column.CLASSIFY: ((*CLASSES, OPTION), True),
    Column.TYPE: (("tensor", *(kind.value for kind in AttrKind if kind.element is not AttrKind.TENSOR)), True),
    Column.TYPE_RANGE: (tuple(dtype.value for dtype in (*FLOATS, *SIGNED, *UNSIGNED, DType.BOOL, *COMPLEX)), False),
    Column.REQUIRED: (_BOOLEANS, True),
    Column.FORMAT: (("ND", "NCHW", "NHWC", "NCDHW", "NDHWC", "NC1HWC0", "FRACTAL_NZ", "FRACTAL_Z"), False),
    Column.MIXED: (_BOOLEANS, True),
    Column.MUTABLE: (_BOOLEANS, True),
}


class SheetCode(Code):
    CELL_TOO_LONG = "A text is longer than a spreadsheet cell can be."


def definitions_xlsx(operators: Iterable[Operator]) -> bytes:
    """Raises MsopgenError."""
    book = Workbook()
    sheet: Any = book.active
    _head(sheet)
    number, merges = _FIRST_ROW, set()
    for op in operators:
        rows = list(_rows(op))
        sizes = (f"{name} in [{least}, {most}]" for name, least, most in op.task.sizes)
        rows[0] |= {Column.OP: op.name, Column.REFERENCE: "\n".join([op.task.reference or "", *sizes]).strip() or None}
        if len(rows) > 1:
            merges.add(CellRange(min_col=1, max_col=1, min_row=number, max_row=number + len(rows) - 1))
        for row in rows:
            for position, column in enumerate(Column, 1):
                if row.get(column) is not None:
                    _fill(sheet.cell(number, position), row[column], op)
            number += 1
    sheet.merged_cells = MultiCellRange(merges)  # `merge_cells` would compare each with all before it
    _add_drop_downs(sheet, number + _SPARE_ROWS)
    return _saved(book)


def _rows(op: Operator) -> Iterator[Row]:
    document = operator_document(op)
    varying = {(tensor.group, tensor.dtypes) for tensor in op.ports if len(tensor.dtypes) > 1}
    # The sheet's own rule, that equal lists vary together, gives back one unnamed group and no more.
    evident = len(varying) == 1 and all(len(set(dtypes)) > 1 for _, dtypes in varying)
    shapes = document.pop("test", {}).get("shapes", {})
    for side in ("input", "output"):
        for tensor in document.pop(f"{side}_desc"):
            shape = {Column.SHAPE: shapes.pop(tensor["name"], None)}
            yield _tensor_row(with_one_format(tensor), side.upper(), evident) | shape
    for attr in document.pop("attr", ()):
        yield _attribute_row(attr)
    del document["op"]
    if not (op.ports or op.attrs):
        document.setdefault("parallel", False)  # every operator needs a row
    expressions = [(LET + name, text) for name, text in document.pop("let", {}).items()]
    expressions += [("requires", text) for text in document.pop("requires", ())]
    expressions += [("compute", document.pop("compute"))] if op.compute else []
    yield from _option_rows(document, "")
    yield from ({Column.CLASSIFY: OPTION, Column.NAME: name, Column.DEFAULT: text} for name, text in expressions)


def _tensor_row(tensor: Document, side: str, evident: bool) -> Row:
    return {
        Column.CLASSIFY: f"DYNAMIC_{side}" if tensor["param_type"] == "dynamic" else side,
        Column.NAME: tensor["name"],
        Column.TYPE: "tensor",
        Column.TYPE_RANGE: ",".join(tensor["type"]),
        Column.REQUIRED: tensor["param_type"] != "optional",
        Column.DOC: _value(tensor.get("doc")),
        Column.FORMAT: ",".join(tensor["format"]),
        Column.INFER_SHAPE: GUESSED if "shape_guessed" in tensor else tensor.get("infer_shape"),
        Column.TYPE_GROUP: tensor.get("group", None if evident or len(tensor["type"]) == 1 else PAIRED),
        Column.COUNT: tensor.get("count"),
        Column.MIXED: tensor.get("mixed"),
        Column.MUTABLE: tensor.get("mutable"),
    }


def _attribute_row(attr: Document) -> Row:
    required = attr["param_type"] == "required"
    return {
        Column.CLASSIFY: "REQUIRED_ATTR" if required else "ATTR",
        Column.NAME: attr["name"],
        Column.TYPE: attr["type"],
        Column.REQUIRED: required,
        Column.DOC: _value(attr.get("doc")),
        Column.DEFAULT: _value(attr.get("default_value")),
        Column.ALLOWED: _value(attr.get("allowed")),
        Column.MINIMUM: _value(attr.get("minimum")),
    }


def _option_rows(options: Document, prefix: str) -> Iterator[Row]:
    for key, value in options.items():
        if isinstance(value, dict):
            yield from _option_rows(value, f"{prefix}{key}.")
        else:
            column = Column.DOC if key == "doc" else Column.DEFAULT
            yield {Column.CLASSIFY: OPTION, Column.NAME: prefix + key, column: _value(value)}


def _value(value: object) -> object:
    """Text wherever a number cell would round, and in quotes wherever a reader would trim or reinterpret it."""
    if isinstance(value, str):
        safe = value == value.strip() and value.replace("\n", "").isprintable() and "x00" not in value
        return value if safe and value not in BLANKS and value[0] not in "\"'“”‘’" else _literal(value)
    return value if value is None or (isinstance(value, int) and abs(value) < 10**15) else _literal(value)


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    text = "".join(json.dumps(char, ensure_ascii=not char.isprintable())[1:-1] for char in value)
    return '"' + re.sub("x(?=00)", r"\\u0078", text) + '"'  # `_x000D_` is a workbook's own escape


def _fill(cell: Any, value: object, op: Operator) -> None:
    if isinstance(value, str) and len(value) > _CELL_LENGTH:
        message = f"`{op.name}` has a text of more than {_CELL_LENGTH:,} characters, which no cell can hold"
        raise failure(SheetCode.CELL_TOO_LONG, message, op.place, "shorten it, or convert to JSON or YAML")
    cell.value = value
    if isinstance(value, str):
        # Text stays text, also when someone edits the cell, whatever it starts with.
        cell.data_type, cell.number_format = "s", "@"


def _head(sheet: Any) -> None:
    sheet.title, sheet.freeze_panes = SHEET_NAME, f"B{_FIRST_ROW}"
    sheet["A1"] = "Operator definitions: a row for each input, output and attribute"
    sheet.row_dimensions[3].height = 48
    for position, column in enumerate(Column, 1):
        width, hint = _WIDTH_AND_HINT[column]
        dimension = sheet.column_dimensions[get_column_letter(position)]
        dimension.width, dimension.number_format = width, "@"  # or `1,224` would turn into a number as it is typed
        heading, explanation = sheet.cell(2, position, column.value), sheet.cell(3, position, hint)
        heading.font, heading.fill = Font(bold=True), PatternFill("solid", fgColor="D9E1F2")
        explanation.font = Font(italic=True, color="595959", size=9)
        explanation.alignment = Alignment(wrap_text=True, vertical="top")


def _add_drop_downs(sheet: Any, last_row: int) -> None:
    for column, (choices, strict) in _DROP_DOWNS.items():
        letter = get_column_letter(list(Column).index(column) + 1)
        rule = DataValidation(type="list", formula1=f'"{",".join(choices)}"', allow_blank=True, showErrorMessage=strict)
        rule.add(f"{letter}{_FIRST_ROW}:{letter}{last_row}")
        sheet.add_data_validation(rule)


def _saved(book: Workbook) -> bytes:
    book.properties.creator = None
    book.properties.created = book.properties.modified = datetime(*_EPOCH)
    first, second = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(first, "w")).save()
    with zipfile.ZipFile(first) as source, zipfile.ZipFile(second, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name, _EPOCH), source.read(name), zipfile.ZIP_DEFLATED)
    return second.getvalue()
