"""From the rows of one operator to a definition's tree."""

from __future__ import annotations

from typing import Any

from msopgen.diagnostics import Report, did_you_mean
from msopgen.model.operator import AttrKind
from msopgen.readers import scalars
from msopgen.readers.codes import ReadCode
from msopgen.readers.sheet.groups import Member, assign_groups
from msopgen.readers.sheet.rows import Row, class_named
from msopgen.readers.sheet.task import task_of
from msopgen.readers.tree import Invalid, Node
from msopgen.readers.type_names import kind_named
from msopgen.spelling.sheet import CLASSES, GUESSED, LET, OPTION, OPTIONS, REPEATED, Column

_PORT_KEYS = {
    "name": Column.NAME,
    "format": Column.FORMAT,
    "group": Column.TYPE_GROUP,
    "count": Column.COUNT,
    "mixed": Column.MIXED,
    "mutable": Column.MUTABLE,
    "infer_shape": Column.INFER_SHAPE,
}
_PORT_ONLY = (Column.INFER_SHAPE, Column.TYPE_GROUP, Column.COUNT, Column.MIXED, Column.MUTABLE)
_ATTR_ONLY = (Column.DEFAULT, Column.ALLOWED, Column.MINIMUM)
_REQUIRED_WORDS = {
    **dict.fromkeys(("required", "必选", "必填", "必须", "√", "✓", "✔"), True),
    **dict.fromkeys(("optional", "可选", "选填", "×", "✗", "✘"), False),
}


def definition(name: Node, rows: list[Row], report: Report) -> Node | None:
    lists: dict[str, list[Member]] = {"input_desc": [], "output_desc": [], "attr": []}
    options: dict[str, Any] = {}
    sides: dict[str, list[tuple[Member, Row]]] = {key: [] for key in lists}
    for row in rows:
        row.warn_if_struck(report)
        try:
            if (word := _classify(row)) == OPTION:
                _set_option(row, options)
            else:
                key, presence = CLASSES[word]
                lists[key].append((_attribute if key == "attr" else _port)(row, presence, report))
                sides[key].append((lists[key][-1], row))
        except Invalid as problem:
            problem.add_to(report)
    if report.failed:
        # Rules and counts may refer to the rows that were lost; the other cells can still be checked.
        options = {key: value for key, value in options.items() if key not in ("gradient", "let", *REPEATED)}
        for port in lists["input_desc"] + lists["output_desc"]:
            port.update(infer_shape=None, count=None, mutable=name.holding(False))
    else:
        options["test"] = task_of(rows, sides["input_desc"], sides["output_desc"], sides["attr"], report)
    assign_groups(lists["input_desc"], lists["output_desc"], lists["attr"], report)
    wrapped = {key: [(item["name"] or name).holding(item) for item in items] for key, items in lists.items()}
    return name.holding({"op": name, **options, **wrapped})


def _classify(row: Row) -> str:
    cell = row.need(Column.CLASSIFY, "INPUT")
    if word := class_named(str(cell.value)):
        return word
    help = did_you_mean(str(cell.value), [*CLASSES, OPTION])
    raise Invalid(ReadCode.BAD_VALUE, f"unknown `Classify` {cell.describe()}", cell.place, help)


def _set_option(row: Row, options: dict[str, Any]) -> None:
    name = row.need(Column.NAME, "parallel")
    if (path := scalars.tidy(str(name.value))).lower().startswith(LET):
        parents, key = ["let"], path[len(LET) :]
    else:
        choices = {option: option for option in (*OPTIONS, f"{LET}NAME")}
        *parents, key = scalars.choice(name, choices, "option").split(".")
    if key in REPEATED and not parents:
        options.setdefault(key, []).append(_expression(row))
        return
    for parent in parents:
        if isinstance(options.get(parent), Node):
            raise Invalid(ReadCode.DUPLICATE_KEY, f"the option `{parent}` is set twice", name.place, "remove one")
        options = options.setdefault(parent, {})
    if key in options:
        raise Invalid(ReadCode.DUPLICATE_KEY, f"the option {name.describe()} is set twice", name.place, "remove one")
    if parents == ["let"]:
        options[key] = _expression(row)
    else:
        options[key] = (key == "doc" and row.text(Column.DOC)) or row.text(Column.DEFAULT)


def _expression(row: Row) -> Node:
    """Quotes are part of it."""
    return row.get(Column.INFER_SHAPE) or row.need(Column.DEFAULT, "rank(x) == 2")


def _required(row: Row) -> bool | None:
    node = row.get(Column.REQUIRED)
    if node is None:
        return None
    word = scalars.tidy(str(node.value)).lower()
    return _REQUIRED_WORDS[word] if word in _REQUIRED_WORDS else scalars.flag(node)


def _warn_unused(row: Row, columns: tuple[Column, ...], noun: str, report: Report) -> None:
    for column in columns:
        if column in row.cells:
            message = f"`{column.value}` does not apply to {noun}, and is not used"
            report.warning(ReadCode.UNUSED_KEY, message, row.place(column), "clear the cell")


def _presence(row: Row, implied: str | None, report: Report) -> str | None:
    required = _required(row)
    if required is None or implied == "dynamic":
        return implied
    stated = "required" if required else "optional"
    if implied not in (None, stated):
        message = f"`Required` contradicts `Classify`, so this is read as {implied}"
        report.warning(ReadCode.REPAIRED, message, row.place(Column.REQUIRED), "correct one of the two")
    return implied or stated


def _port(row: Row, implied: str | None, report: Report) -> Member:
    name = row.need(Column.NAME, "x")
    _warn_unused(row, _ATTR_ONLY, "a tensor", report)
    if (kind := row.get(Column.TYPE)) and _is_tensor_list(kind):
        implied = "dynamic"
    port = {key: row.get(column) for key, column in _PORT_KEYS.items()}
    if scalars.tidy(str(row.cells.get(Column.INFER_SHAPE))) == GUESSED:
        port |= {"infer_shape": None, "shape_guessed": name.holding(True)}
    return port | {
        "type": row.need(Column.TYPE_RANGE, "float16, float32"),
        "param_type": name.holding(_presence(row, implied, report) or "required"),
        "doc": row.text(Column.DOC),
    }


def _is_tensor_list(cell: Node) -> bool:
    text = str(cell.value)
    kind = AttrKind.TENSOR if scalars.squashed(text) in ("scalar", "张量", "标量") else kind_named(text)
    if kind not in (AttrKind.TENSOR, AttrKind.LIST_TENSOR):
        help = "write `tensor`, or `tensor_list` for any number of them; dtypes go in `TypeRange`"
        raise Invalid(ReadCode.BAD_VALUE, f"unknown tensor `Type` {cell.describe()}", cell.place, help)
    return kind is AttrKind.LIST_TENSOR


def _attribute(row: Row, implied: str | None, report: Report) -> Member:
    name, remark = row.need(Column.NAME, "axis"), row.get(Column.TYPE_RANGE)
    # The type may stand where a tensor has its dtypes.
    vague = scalars.squashed(str(row.cells.get(Column.TYPE, ""))) in ("", "attr", "scalar", "属性", "标量")
    if vague and remark and kind_named(str(remark.value)):
        kind, remark = remark, None
    else:
        kind = row.need(Column.TYPE, "int")
    _warn_unused(row, _PORT_ONLY, "an attribute", report)
    known = kind_named(str(kind.value))
    default = row.get(Column.DEFAULT) if known and known.is_list else row.text(Column.DEFAULT)
    if default and known and known.is_list and isinstance(default.value, (int, float)) and abs(default.value) >= 1000:
        message = f"the number {default.describe()} may be a list that the spreadsheet read as one number"
        raise Invalid(ReadCode.BAD_DEFAULT, message, default.place, "put the list in brackets, as in `[1, 224]`")
    # With no `Required` column, `ATTR` and no default is how task sheets write an attribute that must be given.
    presence = _presence(row, implied, report) or ("optional" if default else "required")
    doc = row.text(Column.DOC)
    # People describe an attribute's range in their own words, so the cell is documentation.
    if remark:
        doc = remark.holding([*filter(None, [doc]), f"Range: {str(remark.value).strip()}"])
    return {
        "name": name,
        "type": kind,
        "param_type": name.holding(presence),
        "default_value": default,
        "allowed": row.get(Column.ALLOWED),
        "minimum": row.get(Column.MINIMUM),
        "doc": doc,
    }
