"""From the rows of one operator to a definition's tree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from msopgen.diagnostics import Place, Report
from msopgen.readers import limits, scalars, values
from msopgen.readers.attributes import kind_named
from msopgen.readers.codes import ReadCode
from msopgen.readers.sheet.workbook import Cell, Unusable
from msopgen.readers.tree import Invalid, Node, node_at
from msopgen.readers.type_names import memory_format, port_types
from msopgen.spelling.sheet import CLASSES, OPTION, OPTIONS, PAIRED, Column

Member = dict[str, Node | None]

_CLASSES: dict[str, tuple[str, str | None]] = {**CLASSES, OPTION: (OPTION, None)}
_PORT_KINDS = {"tensor": False, "tensor_list": True, "list_tensor": True, "scalar": False}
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
_REQUIRED_WORDS = {"required": True, "optional": False, "必选": True, "可选": False}


class Row(NamedTuple):
    cells: dict[Column, Cell]
    place: Callable[[Column], Place]

    def get(self, column: Column) -> Node | None:
        cell = self.cells.get(column)
        if isinstance(cell, Unusable):
            raise Invalid(ReadCode.BAD_VALUE, f"this cell holds {cell.what}", self.place(column), cell.help)
        return None if cell is None else Node(cell, lambda _: self.place(column))

    def need(self, column: Column, example: str) -> Node:
        if node := self.get(column):
            return node
        raise Invalid(
            ReadCode.MISSING_KEY, f"`{column.value}` is empty", self.place(column), f"write as in `{example}`"
        )

    def text(self, column: Column) -> Node | None:
        """Quotes are how a cell holds text that would otherwise be trimmed or taken for empty."""
        node = self.get(column)
        return node.holding(values.unquoted(node.value.strip())) if node and isinstance(node.value, str) else node


def definition(name: Node, rows: list[Row], report: Report) -> Node | None:
    lists: dict[str, list[Member]] = {"input_desc": [], "output_desc": [], "attr": []}
    options: dict[str, Any] = {}
    for row in rows:
        try:
            key, presence = scalars.choice(row.need(Column.CLASSIFY, "INPUT"), _CLASSES, "`Classify`")
            if key == OPTION:
                _set_option(row, options)
            else:
                lists[key].append((_attribute if key == "attr" else _port)(row, presence, report))
        except Invalid as problem:
            problem.add_to(report)
    if report.failed:
        # Rules and counts may refer to the rows that were lost; the other cells can still be checked.
        options.pop("gradient", None)
        for port in lists["input_desc"] + lists["output_desc"]:
            port.update(infer_shape=None, count=None, mutable=name.holding(False))
    _group(lists["input_desc"] + lists["output_desc"], lists["attr"])
    wrapped = {key: [(item["name"] or name).holding(item) for item in items] for key, items in lists.items()}
    return name.holding({"op": name, **options, **wrapped})


def _set_option(row: Row, options: dict[str, Any]) -> None:
    name = row.need(Column.NAME, "parallel")
    *parents, key = scalars.choice(name, {option: option for option in OPTIONS}, "option").split(".")
    for parent in parents:
        options = options.setdefault(parent, {})
    if key in options:
        raise Invalid(ReadCode.DUPLICATE_KEY, f"the option {name.describe()} is set twice", name.place, "remove one")
    options[key] = (key == "doc" and row.text(Column.DOC)) or row.text(Column.DEFAULT)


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
    kind = row.get(Column.TYPE)
    if kind and scalars.choice(kind, _PORT_KINDS, "tensor `Type`"):
        implied = "dynamic"
    return {key: row.get(column) for key, column in _PORT_KEYS.items()} | {
        "type": row.need(Column.TYPE_RANGE, "float16, float32"),
        "param_type": name.holding(_presence(row, implied, report) or "required"),
        "doc": row.text(Column.DOC),
    }


def _attribute(row: Row, implied: str | None, report: Report) -> Member:
    name, kind = row.need(Column.NAME, "axis"), row.need(Column.TYPE, "int")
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
    if remark := row.get(Column.TYPE_RANGE):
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


def _group(ports: list[Member], attrs: list[Member]) -> None:
    """Tensors with the same list vary together, and the others independently, unless `Type_Group` says otherwise."""
    taken = {str(node.value).strip() for member in ports if (node := member["group"])}
    taken |= {str(node.value).strip() for attr in attrs if (node := attr["name"])}
    alike: dict[tuple[str, ...], list[tuple[Member, list[str]]]] = {}
    for port in ports:
        if group := port["group"]:
            port["group"] = None if scalars.tidy(str(group.value)) == PAIRED else group
        elif (dtypes := _dtypes(port)) and (formats := _formats(port)) is not None:
            alike.setdefault(dtypes, []).append((port, formats))
    varying = [members for dtypes, members in alike.items() if _line_up(dtypes, members)]
    if len(varying) == 1 and PAIRED not in taken:
        return
    names = (name for number in range(1, 3 * limits.MEMBERS + len(ports)) if (name := f"T{number}") not in taken)
    for members, group_name in zip(varying, names, strict=False):
        for port, _ in members:
            port["group"] = node_at(_cell(port, "type").place, group_name)


def _cell(port: Member, key: str) -> Node:
    node = port[key]
    assert node is not None
    return node


def _dtypes(port: Member) -> tuple[str, ...]:
    """Empty if the cell is bad, which is reported when the tree is checked."""
    try:
        found = [port_types(item) for item in scalars.words(_cell(port, "type"))[: limits.COMBINATIONS + 1]]
    except Invalid:
        port["type"] = _as_one_remark(_cell(port, "type"))
        return ()
    return tuple(f"{dtype.value}_{own}" if own else dtype.value for dtypes, own in found for dtype in dtypes)


def _as_one_remark(cell: Node) -> Node:
    """Prose is one mistake, not one for each of its words."""
    try:
        bad = [item for item in scalars.words(cell) if not str(item.value).isidentifier()]
    except Invalid:
        return cell
    return bad[0] if bad else cell


def _formats(port: Member) -> list[str] | None:
    try:
        return [memory_format(item) for item in scalars.words(port["format"])] if port["format"] else []
    except Invalid:
        return None


def _line_up(dtypes: tuple[str, ...], members: list[tuple[Member, list[str]]]) -> bool:
    """Gives ports of one dtype list columns of one length, and tells whether there is more than one column.

    As many formats as dtypes pair up by position; any other number means each format with each dtype.
    """
    width = max((len(formats) for _, formats in members if len(formats) != len(dtypes)), default=1) or 1
    if width * len(dtypes) > limits.COMBINATIONS:
        return True
    types = [dtype for dtype in dtypes for _ in range(width)]
    length = 1
    for port, formats in members:
        if len(formats) == len(dtypes):
            formats = [name for name in formats for _ in range(width)]
        elif len(formats) == width:
            formats = formats * len(dtypes)
        # `int32, int32, int32` pads a list to the length of the others, and varies with nothing.
        fixed = len(set(types)) == 1 and len(set(formats)) <= 1
        port["type"] = _cell(port, "type").holding(types[:1] if fixed else types)
        port["format"] = port["format"] and port["format"].holding(formats[:1] if fixed else formats)
        length = max(length, 1 if fixed else len(types))
    return length > 1
