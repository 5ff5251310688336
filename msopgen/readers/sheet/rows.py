"""One row of a table."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from msopgen.diagnostics import Place, Report
from msopgen.readers import scalars, values
from msopgen.readers.codes import ReadCode
from msopgen.readers.sheet.workbook import Cell, Unusable
from msopgen.readers.tree import Invalid, Node
from msopgen.readers.type_names import port_types
from msopgen.spelling.sheet import CLASSES, OPTION, TASK_COLUMNS, Column

_TRANSLATIONS = {
    "输入": "input", "输出": "output", "属性": "attr", "可选": "optional", "必选": "required", "动态": "dynamic",
    "attribute": "attr",
}  # fmt: skip
_FOREIGN = re.compile("|".join(_TRANSLATIONS))
_CLASSES = {scalars.squashed(word): word for word in (*CLASSES, OPTION)} | {
    "requiredinput": "INPUT",
    "requiredoutput": "OUTPUT",
}


def class_named(text: str) -> str | None:
    """The `Classify` word that `INPUT`, `Optional Input`, `input (optional)` or `可选输入` means."""
    if text in CLASSES:
        return text
    word = _FOREIGN.sub(lambda match: _TRANSLATIONS[match[0]], scalars.squashed(text))
    noun, _, adjective = word.removesuffix(")").partition("(")
    return _CLASSES.get(adjective + noun.removesuffix("s"))


class Row(NamedTuple):
    number: int
    cells: dict[Column, Cell]
    merged: set[Column]  # the cells that it shares with a row above
    struck: Column | None  # its first cell that is struck through
    place: Callable[[Column], Place]

    @property
    def own(self) -> set[Column]:
        return self.cells.keys() - self.merged - TASK_COLUMNS

    def get(self, column: Column) -> Node | None:
        cell = self.cells.get(column)
        if isinstance(cell, Unusable):
            raise Invalid(ReadCode.BAD_VALUE, f"this cell holds {cell.what}", self.place(column), cell.help)
        return None if cell is None else Node(cell, lambda _: self.place(column))

    def need(self, column: Column, example: str) -> Node:
        if node := self.get(column):
            return node
        help = f"write as in `{example}`"
        raise Invalid(ReadCode.MISSING_KEY, f"`{column.value}` is empty", self.place(column), help)

    def text(self, column: Column) -> Node | None:
        """Quotes are how a cell holds text that would otherwise be trimmed or taken for empty."""
        node = self.get(column)
        return node.holding(values.unquoted(node.value.strip())) if node and isinstance(node.value, str) else node

    def warn_if_struck(self, report: Report) -> None:
        if self.struck:
            message, help = "this cell is struck through, but it is read like any other", "delete what is not meant"
            report.warning(ReadCode.STRUCK_THROUGH, message, self.place(self.struck), help)

    def lists_dtypes(self) -> bool:
        try:
            return bool([port_types(item) for item in scalars.words(self.need(Column.TYPE_RANGE, ""))])
        except Invalid:
            return False
