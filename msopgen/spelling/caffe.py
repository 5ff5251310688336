"""Caffe: an operator's message in `custom.proto`."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from msopgen.model.naming import Naming
from msopgen.model.operator import AttrKind, Operator

INT_LIST = "MsopgenIntList"

_FIELD_TYPES = {
    AttrKind.INT: "int64",
    AttrKind.FLOAT: "float",
    AttrKind.BOOL: "bool",
    AttrKind.STRING: "string",
    AttrKind.TYPE: "string",
    AttrKind.LIST_INT: INT_LIST,
}
# CANN flattens a layer's fields, so a parameter could not be told from one of these.
_LAYER_FIELDS = frozenset(
    {"name", "type", "bottom", "top", "phase", "loss_weight", "param", "blobs", "propagate_down", "include", "exclude"}
)
# Clear of Caffe's own numbers, those that people pick by hand and protobuf's reserved block.
_NUMBERS = range(100_000, 2**29)


class Layer(NamedTuple):
    message: str
    field: str  # of LayerParameter: what a prototxt writes
    declarations: tuple[str, ...]  # the message's fields, without their numbers


def layer(op: Operator) -> Layer:
    """Named as Caffe's convention has it, after the layer's type."""
    origin = op.origin.caffe or op.name
    name = origin if re.fullmatch(r"[A-Za-z]\w*", origin, re.ASCII) else op.name
    # CANN looks for the words `message`, `LayerParameter` and `NetParameter` anywhere in a line.
    message = re.sub(r"(Layer|Net)Parameter", r"\1Params", f"{name}Parameter").replace("message", "msg")
    field = f"{Naming.MANUAL.stem(name)}_param".replace("message", "msg")
    fields = field_names(op)
    declarations = tuple(
        f"{'repeated' if attr.kind.is_list else 'optional'} {_FIELD_TYPES[attr.kind.element]} {fields[attr.name]}"
        for attr in op.attrs
    )
    return Layer(message, field, declarations)


def field_names(op: Operator) -> dict[str, str]:
    """Each attribute's field: its own name, unless the layer has a field of that name."""
    fields = {}
    for attr in op.attrs:
        field = attr.name
        while field in _LAYER_FIELDS or (field != attr.name and op.attr(field)):
            field += "_value"
        fields[attr.name] = field
    return fields


def numbered(layers: Iterable[Layer]) -> list[tuple[Layer, int]]:
    """A layer's field number comes from its name, so it stays put as other layers come and go."""
    taken: dict[int, Layer] = {}
    for item in layers:
        position = zlib.crc32(item.field.encode())
        while _NUMBERS[position % len(_NUMBERS)] in taken:
            position += 1
        taken[_NUMBERS[position % len(_NUMBERS)]] = item
    return [(item, number) for number, item in taken.items()]
