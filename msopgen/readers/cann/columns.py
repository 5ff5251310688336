"""The dtypes and formats of a declaration's ports, as the groups of a definition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple

from msopgen.model.dtypes import DType
from msopgen.readers import limits
from msopgen.readers.cann.declared import Port
from msopgen.readers.cann.dtypes import is_known, remedy
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import Invalid

FOLLOW_IT = "write the values out in braces, or make the header that defines them lie beside this file"


class Column(NamedTuple):
    dtypes: Sequence[str]
    formats: Sequence[str]
    group: str


class _Factor(NamedTuple):
    """A list, and the name of the choice that picks from it. All plain lists share the choice with no name."""

    choice: str
    items: Sequence[str]


def merged(general: list[Port], own: list[Port]) -> list[Port]:
    """The ports on one chip, whose own lists replace the general ones."""
    ports = {port.name: port for port in general}
    for port in own:
        base = ports.get(port.name, port)
        restated = {call.removesuffix("List") for call in port.lists}
        kept = {call: items for call, items in base.lists.items() if call.removesuffix("List") not in restated}
        dtypes = port.dtypes if "DataType" in restated else base.dtypes
        ports[port.name] = replace(port, lists=kept | port.lists, dtypes=dtypes, doc=base.doc or port.doc)
    return list(ports.values())


def op_def_columns(inputs: list[Port], outputs: list[Port]) -> list[Column]:
    """`DataType` and `Format` pair up by position, while each `DataTypeList` and `FormatList` varies on its own."""
    sources = {port.name: port for port in inputs}
    factors = [(_factor(port, "DTYPE", sources), _factor(port, "FORMAT", sources)) for port in (*inputs, *outputs)]
    sizes: dict[str, int] = {}
    for port, pair in zip((*inputs, *outputs), factors, strict=True):
        for choice, items in pair:
            if len(items) > 1 and sizes.setdefault(choice, len(items)) != len(items):
                message = f"`{port.name}` has a list of {len(items)}, but an earlier list has {sizes[choice]}"
                help = "position k of every `DataType` and `Format` is one combination: make them equally long"
                raise Invalid(ReadCode.LIST_LENGTHS, message, port.dtypes_place, help)
    # Choices that meet in one port must be multiplied out into one group.
    groups = {choice: {choice} for choice in sizes}
    for pair in factors:
        joined = set().union(*(groups[choice] for choice, items in pair if len(items) > 1))
        groups |= dict.fromkeys(joined, joined)
    columns = []
    for port, pair in zip((*inputs, *outputs), factors, strict=True):
        choices = sorted(set().union(*(groups[choice] for choice, items in pair if len(items) > 1)))
        if prod(sizes[choice] for choice in choices) > limits.COMBINATIONS:
            message = f"`{port.name}` has more than {limits.COMBINATIONS:,} combinations"
            raise Invalid(ReadCode.INPUT_LIMIT, message, port.place, "list fewer formats")
        rows = [dict(zip(choices, row, strict=True)) for row in product(*(range(sizes[name]) for name in choices))]
        dtypes, formats = ([items[row[choice] if len(items) > 1 else 0] for row in rows] for choice, items in pair)
        columns.append(Column(dtypes, formats, choices[0] if choices else ""))
    return columns


def _factor(port: Port, aspect: str, inputs: dict[str, Port]) -> _Factor:
    for _ in inputs:
        port = inputs.get(port.follows.get(aspect, ""), port)
    call = "DataType" if aspect == "DTYPE" else "Format"
    choice = "" if call in port.lists else f"{port.name}_{aspect.lower()}"
    if aspect == "DTYPE":
        return _Factor(choice, [dtype.value for dtype in dtypes_of(port)])
    if not (listing := port.lists.get(call) or port.lists.get("FormatList")):
        return _Factor(choice, ["ND"])
    if listing.names is None:
        message = f"the formats of `{port.name}` cannot be worked out"
        raise Invalid(ReadCode.UNKNOWN_MACRO, message, listing.place, FOLLOW_IT)
    return _Factor(choice, listing.names or ["ND"])


def dtypes_of(port: Port) -> tuple[DType, ...]:
    if port.dtypes:
        return port.dtypes
    if listing := port.lists.get("DataType") or port.lists.get("DataTypeList"):
        if name := next((name for name in listing.names or () if not is_known(name)), None):
            message = f"`{name}` is no dtype of CANN's, and no macro or constant that was found"
            raise Invalid(ReadCode.UNKNOWN_DTYPE, message, listing.place, remedy(name))
        message = f"the dtypes of `{port.name}` cannot be worked out"
        raise Invalid(ReadCode.UNKNOWN_MACRO, message, port.dtypes_place, FOLLOW_IT)
    raise Invalid(ReadCode.MISSING_KEY, f"`{port.name}` has no dtypes", port.place, "add `.DataType({ge::DT_FLOAT})`")


def prototype_columns(ports: list[Port]) -> list[Column]:
    """A prototype lists each port's dtypes as a set. Ports with the same set are taken to have the same dtype."""
    found: dict[object, Column] = {}
    columns: list[Column] = []
    for port in ports:
        dtypes = tuple(dict.fromkeys(dtypes_of(port)))
        if DType.COMPLEX32 in dtypes and "DT_COMPLEX32" not in (port.lists["DataType"].names or ()):
            dtypes = tuple(dtype for dtype in dtypes if dtype is not DType.COMPLEX32)  # older toolkits lack it
        is_first = all(len(column.dtypes) == 1 for column in columns)
        column = Column([dtype.value for dtype in dtypes], ["ND"], "" if is_first else f"{port.name}_dtype")
        columns.append(found.setdefault(port.group or frozenset(dtypes), column))
    return columns
