"""A contest sheet's `Shape` and `Reference` cells. They are written for people, so only what is plain is taken."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from msopgen.diagnostics import Report
from msopgen.model.task import Form, forms_text, reference_named
from msopgen.readers.codes import ReadCode
from msopgen.readers.sheet.groups import Member
from msopgen.readers.sheet.rows import Row
from msopgen.readers.task import SIZE, forms_in
from msopgen.readers.tree import Node, quoted
from msopgen.spelling.sheet import Column
from msopgen.syntax.text import tidy

Ports = Sequence[tuple[Member, Row]]

_LONGEST = 4000
_LABEL = re.compile(r"^\s*(参考算子|reference(\s+operator)?)\s*:?", re.IGNORECASE)
_OTHER_SECTION = re.compile(r"∈|范围|说明|\brange|\bin\s*\[", re.IGNORECASE)
_CALL = re.compile(r"(?:\w+\s*=\s*)?([\w.]+)(?:\([\w\s,]*\))?[。.;]?")  # `f`, `f(x, y)` or `y = f(x)`
_RANGE = re.compile(rf"((?:\b{SIZE} *[,~] *){{0,16}}\b{SIZE}) *(?:∈| in) *\[ *(\d{{1,9}}) *, *(\d{{1,12}}) *\]", re.A)
_BROADCASTS = re.compile(r"广播|broadcast", re.IGNORECASE)
_DENIED = re.compile(r"(?i)(不支持|不需|无需|不用|不考虑|不涉及|\bnot?\b|without).{0,12}(广播|broadcast)")


def task_of(rows: Sequence[Row], inputs: Ports, outputs: Ports, report: Report) -> dict[str, Any] | None:
    """The value of `test`. An output may also get its shape rule."""
    stated = [row for row in rows if isinstance(row.cells.get(Column.REFERENCE), str)]
    if not stated:
        return None
    cell = stated[0].need(Column.REFERENCE, "")
    text = tidy("\n".join(dict.fromkeys(str(row.cells[Column.REFERENCE]) for row in stated))[:_LONGEST])
    sizes = {
        name: [int(least), int(most)]
        for names, least, most in _RANGE.findall(text)
        for name in _names(names)
        if int(least) <= int(most)
    }
    forms = [forms_in(str(row.cells.get(Column.SHAPE, ""))) for _, row in inputs]
    shapes = {_name(port): forms_text(own) for (port, _), own in zip(inputs, forms, strict=True) if own}
    if sizes and (vague := [row for (_, row), own in zip(inputs, forms, strict=True) if not own]):
        message = "this input's shapes are not given as in `(N, N2)`, so the test does not use the sheet's sizes"
        report.note(ReadCode.UNUSED_KEY, message, vague[0].place(Column.SHAPE), "give `shapes=` in the test")
    if _BROADCASTS.search(text) and not _DENIED.search(text):
        _broadcast(cell, inputs, forms, outputs, report)
    task = {"reference": _reference(text, cell, report), "shapes": shapes, "sizes": sizes}
    return {key: cell.holding(value) for key, value in task.items() if value} or None


def _name(port: Member) -> str:
    return tidy(str(port["name"] and port["name"].value))


def _names(text: str) -> list[str]:
    """`N~N3` is N, N2 and N3."""
    if run := re.fullmatch(r"([A-Za-z]+) *~ *\1([2-8])", text):
        return [run[1], *(f"{run[1]}{number}" for number in range(2, int(run[2]) + 1))]
    return re.split(" *[,~] *", text)


def _reference(text: str, cell: Node, report: Report) -> str | None:
    lines = _LABEL.sub("", text).strip().split("\n")
    said = "\n".join(takewhile(lambda line: line.strip() and not _OTHER_SECTION.search(line), lines)).strip()
    call = _CALL.fullmatch(said)
    name = reference_named(call[1]) if call else None
    if said and not name:
        message = f"{quoted(said)} is not one function of PyTorch, TensorFlow, NumPy or SciPy, and no cell is ever run"
        report.note(ReadCode.UNUSED_KEY, message, cell.place, "write the reference in the generated test")
    return name


def _broadcast(cell: Node, inputs: Ports, forms: list[tuple[Form, ...]], outputs: Ports, report: Report) -> None:
    """Only where all ports have the same shapes can the word mean nothing else."""
    if len(inputs) < 2 or len(outputs) != 1:
        return
    ((output, row),) = outputs
    alike = forms[0] and {*forms} == {forms_in(str(row.cells.get(Column.SHAPE, "")))}
    is_plain = all(port["param_type"] and port["param_type"].value == "required" for port, _ in (*inputs, *outputs))
    if alike and is_plain and Column.INFER_SHAPE not in row.cells:
        rule = f"broadcast({', '.join(_name(port) for port, _ in inputs)})"
        output["infer_shape"] = cell.holding(rule)
        message = f"the task speaks of broadcasting, so the shape of {quoted(_name(output))} is {quoted(rule)}"
        report.note(ReadCode.REPAIRED, message, cell.place, "if that is wrong, change its `infer_shape` in `ops/`")
