"""A contest sheet's `Shape` and `Reference` cells. They are written for people, so only what is plain is taken."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

from msopgen.diagnostics import Report
from msopgen.model.task import Form, forms_text, library_call
from msopgen.readers.codes import ReadCode
from msopgen.readers.sheet.groups import Member
from msopgen.readers.sheet.ranges import ranges_in, with_carets
from msopgen.readers.sheet.rows import Row
from msopgen.readers.task import forms_in
from msopgen.readers.tree import Node, quoted
from msopgen.spelling.sheet import Column
from msopgen.syntax.text import tidy

Ports = Sequence[tuple[Member, Row]]

_LONGEST = 4000
_LABEL = re.compile(r"^\s*(参考算子|reference(\s+operator)?)\s*:?", re.IGNORECASE)
_OTHER_SECTION = re.compile(r"∈|范围|说明|\brange|\bin\s*\[", re.IGNORECASE)
_STATEMENT = re.compile(r"(?:(\w+)\s*=\s*)?(.*?)[。.;]?", re.DOTALL)  # `f`, `f(x, y)` or `y = f(x)`
_LINK = re.compile(r"https?://[!-~]+")
_FUNCTION = re.compile(r"\b(?:torch|np|numpy|scipy|tf|tensorflow|F)(?:\.\w+)+(?: *\()?", re.ASCII)
_CONSTANTS = ("None", "True", "False", "pi", "e", "inf", "nan")
_BROADCASTS = re.compile(r"广播|broadcast", re.IGNORECASE)
_DENIED = re.compile(r"(?i)(不支持|不需|无需|不用|不考虑|不涉及|\bnot?\b|without).{0,12}(广播|broadcast)")


def task_of(rows: Sequence[Row], inputs: Ports, outputs: Ports, attrs: Ports, report: Report) -> dict[str, Any] | None:
    """The value of `test`. An output may also get its shape rule."""
    stated = [row for row in rows if isinstance(row.cells.get(Column.REFERENCE), str)]
    if not stated:
        return None
    cell = stated[0].need(Column.REFERENCE, "")
    text = "\n".join(dict.fromkeys(str(row.cells[Column.REFERENCE]) for row in stated))
    text = tidy(with_carets(text[:_LONGEST]))
    forms = [forms_in(str(row.cells.get(Column.SHAPE, ""))) for _, row in inputs]
    used = {size for own in forms for form in own for size in form}
    sizes = _sizes(text, used, _names([*inputs, *attrs]), cell, report)
    shapes = {_name(port): forms_text(own) for (port, _), own in zip(inputs, forms, strict=True) if own}
    if sizes and (vague := [row for (_, row), own in zip(inputs, forms, strict=True) if not own]):
        message = "this input's shapes are not given as in `(N, N2)`, so the test does not use the sheet's sizes"
        report.note(ReadCode.UNUSED_KEY, message, vague[0].place(Column.SHAPE), "give `shapes=` in the test")
    if _BROADCASTS.search(text) and not _DENIED.search(text):
        _broadcast(cell, inputs, forms, outputs, report)
    reference, problem = _reference(text, used, _names(inputs), _names(outputs), _names(attrs))
    if problem:
        message = f"{problem}, and no cell is ever run, so the test has no reference"
        report.note(ReadCode.UNUSED_KEY, message, cell.place, "write the reference in the generated test")
    task = {"reference": reference, "shapes": shapes, "sizes": sizes}
    return {key: cell.holding(value) for key, value in task.items() if value} or None


def _name(port: Member) -> str:
    return tidy(str(port["name"] and port["name"].value))


def _names(ports: Ports) -> list[str]:
    return [_name(port) for port, _ in ports]


def _sizes(text: str, used: Collection[str], members: list[str], cell: Node, report: Report) -> dict[str, list[int]]:
    found = [item for line in text.split("\n") for item in ranges_in(line, used)]
    for item in (item for item in found if not item.bounds):
        if all(name in members and name not in used for name in item.names):
            message = f"{quoted(item.text)} bounds values, and the test takes only sizes from the sheet"
            report.note(ReadCode.UNUSED_KEY, message, cell.place, "give `values=` or `attrs=` in the test")
        else:
            message = f"{quoted(item.text)} cannot be read as a range of sizes, so the test does not follow it"
            report.warning(ReadCode.UNUSED_KEY, message, cell.place, f"write as in `{item.names[0]}∈[1, 1000]`")
    return {name: list(item.bounds) for item in found if item.bounds for name in item.names}


def _reference(
    text: str, sizes: Collection[str], inputs: list[str], outputs: list[str], attrs: list[str]
) -> tuple[str | None, str | None]:
    """The call that the cell begins with, or else what is wrong with it. A cell may also name none."""
    lines = _LABEL.sub("", _LINK.sub("", text)).strip().split("\n")
    head = list(takewhile(lambda line: line.strip() and not _begins_remarks(line, sizes), lines))
    said, rest = "\n".join(head).strip(), "\n".join(lines[len(head) :])
    if not said:
        later = _FUNCTION.search(rest)
        return None, later and f"{quoted(later[0].rstrip(' ('))} does not stand alone at the start of the cell"
    statement = _STATEMENT.fullmatch(said)
    if not (statement and (call := library_call(statement[2]))):
        libraries = "PyTorch, TensorFlow, NumPy or SciPy"
        return None, f"{quoted(said)} is not one function of {libraries} with only names as arguments"
    results = "|".join(map(re.escape, filter(None, [statement[1], *outputs])))
    goes_on = results and re.search(rf"(?m)^ *(?:{results}) *[-+*/]?=(?! *\[)", rest)
    if goes_on or any(library_call(other) != (call.function, (), ()) for other in _FUNCTION.findall(rest)):
        return None, f"{quoted(said)} is not all that the cell computes"
    # Sheets write `f(x)` whatever the only input is called.
    is_any_name = len(inputs) == len(call.names) == 1 and call.names[0] not in (*outputs, *attrs, *_CONSTANTS)
    if call.positional and not call.keywords and (is_any_name or list(call.positional) == inputs):
        return call.function, None
    misfit = call.misfit(inputs, attrs)
    return (None, f"{quoted(said)} does not fit: {misfit}") if misfit else (str(call), None)


def _begins_remarks(line: str, sizes: Collection[str]) -> bool:
    return bool(_OTHER_SECTION.search(line) or any(ranges_in(line, sizes)))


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
