"""A sheet's own rule for dtypes: tensors with the same list vary together, and the others independently."""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

from msopgen.diagnostics import Report
from msopgen.readers import limits, scalars
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import Invalid, Node
from msopgen.readers.type_names import memory_format, port_types
from msopgen.spelling.sheet import PAIRED

Member = dict[str, Node | None]


class _Port(NamedTuple):
    member: Member
    types: Node
    formats: list[str]
    is_input: bool


def assign_groups(inputs: list[Member], outputs: list[Member], attrs: list[Member], report: Report) -> None:
    """Rewrites `type`, `format` and `group` of the ports that have no `Type_Group`, to mean that in IR JSON."""
    taken = {scalars.tidy(str(node.value)) for port in inputs + outputs if (node := port["group"])}
    taken |= {scalars.tidy(str(node.value)) for attr in attrs if (node := attr["name"])}
    alike: dict[tuple[str, ...], list[_Port]] = {}
    for index, member in enumerate(inputs + outputs):
        if group := member["group"]:
            member["group"] = None if scalars.tidy(str(group.value)) == PAIRED else group
        elif types := member["type"]:
            try:
                dtypes = _dtypes(types)
                formats = [memory_format(item) for item in scalars.words(cell)] if (cell := member["format"]) else []
            except Invalid:  # reported when the tree is checked
                member["type"] = _as_one_remark(types)
                continue
            alike.setdefault(dtypes, []).append(_Port(member, types, formats, index < len(inputs)))
    varying = {dtypes: ports for dtypes, ports in alike.items() if dtypes and _line_up(dtypes, ports)}
    if len(varying) == 1 and PAIRED not in taken:
        return
    names = (name for number in count(1) if (name := f"T{number}") not in taken)
    for (dtypes, ports), name in zip(varying.items(), names, strict=False):
        for port in ports:
            port.member["group"] = port.types.holding(name)
        if not ports[0].is_input and len(set(dtypes)) > 1 and (output := ports[0].member["name"]):
            message = f"output {output.describe()} lists other dtypes than every input, so nothing chooses among them"
            help = "repeat an input's list in its order, or name a `type` attribute or a shared group in `Type_Group`"
            report.warning(ReadCode.OPEN_DTYPE, message, ports[0].types.place, help)


def _dtypes(cell: Node) -> tuple[str, ...]:
    found = [port_types(item) for item in scalars.words(cell)[: limits.COMBINATIONS + 1]]
    return tuple(f"{dtype.value}_{own}" if own else dtype.value for dtypes, own in found for dtype in dtypes)


def _as_one_remark(cell: Node) -> Node:
    """Prose is one mistake, not one for each of its words."""
    try:
        return next((item for item in scalars.words(cell) if not str(item.value).isidentifier()), cell)
    except Invalid:
        return cell


def _line_up(dtypes: tuple[str, ...], ports: list[_Port]) -> bool:
    """Gives ports of one dtype list columns of one length, and tells whether there is more than one column.

    As many formats as dtypes pair up by position; any other number means each format with each dtype.
    """
    width = max((len(set(port.formats)) for port in ports if len(port.formats) != len(dtypes)), default=1) or 1
    if width * len(dtypes) > limits.COMBINATIONS:
        return True
    types = [dtype for dtype in dtypes for _ in range(width)]
    varies = False
    for port in ports:
        if len(port.formats) == len(dtypes):
            formats = [name for name in port.formats for _ in range(width)]
        elif len(formats := list(dict.fromkeys(port.formats))) == width:
            formats *= len(dtypes)
        # `int32, int32, int32` pads a list to the length of the others, and varies with nothing.
        fixed = len(set(types)) == 1 and len(set(formats)) <= 1
        port.member["type"] = port.types.holding(types[:1] if fixed else types)
        if cell := port.member["format"]:
            port.member["format"] = cell.holding(formats[:1] if fixed else formats)
        varies |= not fixed
    return varies
