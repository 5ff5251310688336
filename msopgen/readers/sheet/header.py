"""Recognise a header row, and tell which column is which."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from msopgen.diagnostics import Place, Report
from msopgen.readers.codes import ReadCode
from msopgen.readers.scalars import squashed, tidy
from msopgen.readers.sheet.rows import class_named
from msopgen.readers.sheet.workbook import Cell
from msopgen.readers.tree import quoted
from msopgen.readers.typos import choices_help, typo_help
from msopgen.spelling.sheet import TASK_COLUMNS, Column

NEEDED = (Column.OP, Column.CLASSIFY, Column.NAME, Column.TYPE_RANGE)
_SYNONYMS = {
    Column.OP: "optype opname operator 算子 算子名 算子名称",
    Column.CLASSIFY: "分类 类别 参数分类 参数类别 输入/输出 输入/输出/属性",
    Column.NAME: "名称 参数名 参数名称",
    Column.TYPE: "类型 参数类型",
    Column.TYPE_RANGE: "typerangeall dtype dtypes datatype 数据类型",
    Column.REQUIRED: "必选 是否必选",
    Column.DOC: "description 说明 描述",
    Column.DEFAULT: "default defaultvalue 默认值",
    Column.FORMAT: "format类型 格式 数据格式",
    Column.SHAPE: "shapes 形状",
    Column.REFERENCE: "referenceoperator 参考算子",
}
_HEADINGS = {squashed(column.value): column for column in Column}
_ANY_HEADING = _HEADINGS | {word: column for column, words in _SYNONYMS.items() for word in words.split()}
_OPPOSITE_OF_REQUIRED = ("optional", "可选", "是否可选")
_LONGEST = 200
# Written for people, in the vendor's template and in contest task sheets.
_FOR_PEOPLE = re.compile(r"group|no\.?|序号|参考.*|备注")


@lru_cache(maxsize=1024)  # every cell is tried, and most repeat
def _title(text: str) -> str:
    """A heading may carry a remark in brackets or on a second line."""
    return squashed(re.split(r"[\n(*:&]", tidy(text))[0])


def _heading(cell: Cell) -> Column | None:
    return _ANY_HEADING.get(_title(cell)) if isinstance(cell, str) and len(cell) <= _LONGEST else None


def headings_in(cells: dict[int, Cell]) -> int:
    """How many columns a header row names. 0 for any other row."""
    found = set(filter(None, map(_heading, cells.values())))
    if len(found & {*NEEDED, Column.TYPE}) < 3 or not found & {Column.CLASSIFY, Column.TYPE_RANGE}:
        return 0
    # An attribute may well be called `dtype` and be of type `type`.
    return 0 if any(class_named(str(cell)) for cell in cells.values()) else len(found)


def read_header(cells: dict[int, Cell], place: Callable[[int | None], Place], report: Report) -> dict[int, Column]:
    """What each numbered column holds. Empty after an error."""
    own = Report()
    numbers: dict[Column, int] = {}
    # A column's own heading comes before its synonyms.
    for number, cell in sorted(cells.items(), key=lambda item: _title(str(item[1])) not in _HEADINGS):
        text, column = tidy(str(cell)), _heading(cell)
        if column is None:
            _unknown(text, place(number), own)
        elif (first := numbers.setdefault(column, number)) == number or column in TASK_COLUMNS:
            continue
        elif _title(text) == _title(str(cells[first])):
            own.error(ReadCode.DUPLICATE_KEY, f"there are two `{column.value}` columns", place(number), "remove one")
        else:
            message = f"the column {quoted(text)} is not used, since there is {quoted(str(cells[first]))}"
            own.warning(ReadCode.UNUSED_KEY, message, place(number), "remove one of the two")
    if not own.failed:
        for column in (column for column in NEEDED if column not in numbers):
            own.error(ReadCode.MISSING_KEY, f"the header has no `{column.value}` column", place(None), "add it")
    report.extend(own.diagnostics)
    return {} if own.failed else {number: column for column, number in numbers.items()}


def _unknown(text: str, place: Place, report: Report) -> None:
    if not text or _FOR_PEOPLE.fullmatch(_title(text)):
        return
    known = [column.value for column in Column if column not in TASK_COLUMNS]
    if _title(text) in _OPPOSITE_OF_REQUIRED:  # passing over it would make every optional port required
        help = "name it `Required`, and turn its values round"
        report.error(ReadCode.UNKNOWN_KEY, f"the column {quoted(text)} cannot be read", place, help)
    elif typo := typo_help(text, [*known, "TypeRangeAll", "Default"]):
        report.error(ReadCode.UNKNOWN_KEY, f"unknown column {quoted(text)}", place, typo)
    else:
        report.warning(ReadCode.UNKNOWN_KEY, f"the column {quoted(text)} is not used", place, choices_help(known))
