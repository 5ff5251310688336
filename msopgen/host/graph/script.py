"""The commands that `graph_driver.h` takes, and the nodes that it gives back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msopgen.host.build import process
from msopgen.host.calls.wire import exchange
from msopgen.host.graph.messages import Description, Item, Printed, Script
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind

Command = Sequence[Any]  # its word, a name, and its values
_UNDEFINED = 28  # ge::DT_UNDEFINED
_DTYPES = {dtype.code: dtype for dtype in DType}
_END = "\x03"  # of what the prototype printed for a node


class Desc(NamedTuple):
    """A tensor in a graph. A size of -1 is unknown, and `(-2,)` is an unknown rank."""

    dims: tuple[int, ...] = ()
    dtype: DType | None = DType.FLOAT32  # None is an optional input that is not connected
    ranges: tuple[tuple[int, int], ...] = ()  # the least and the greatest of each size


class Node(NamedTuple):
    """An operator after inference. A dynamic port is a list of `Desc`."""

    ok: bool
    type: str
    inputs: dict[str, Any]
    outputs: dict[str, Any]
    attrs: dict[str, Any]
    log: str  # what it printed since the node before


def ports(side: str, tensors: Mapping[str, Desc | list[Desc]]) -> list[Command]:
    return [(side, name, descs if isinstance(descs, list) else [descs]) for name, descs in tensors.items()]


def attribute(name: str, kind: AttrKind, value: Any) -> Command:
    return kind.value, name, value


def run(program: Path, commands: Iterable[Command], timeout: float) -> tuple[list[Node], process.Ending]:
    """A node for each `print`. The ending has only what was printed after the last of them."""
    with exchange() as call:
        call.send(Script([_item(*command) for command in commands]))
        ending = process.run(call.command(program), timeout)
        printed = call.receive_all(Printed)
    logs = ending.printed.split(_END)
    nodes = []
    for node, log in zip(printed, [*logs, *[""] * len(printed)], strict=False):
        attrs = {item.name: _value(item) for item in node.attrs}
        nodes.append(Node(node.ok, node.type, _descs(node.inputs), _descs(node.outputs), attrs, log))
    return nodes, ending._replace(printed=logs[-1])


def _item(word: str, name: str, value: Any = ()) -> Item:
    item = Item(word, name, [], [], [], [], [])
    for each in value if isinstance(value, (list, tuple)) else [value]:
        if isinstance(each, Desc):
            dtype = each.dtype.code if each.dtype else _UNDEFINED
            item.tensors.append(Description(list(each.dims), dtype, list(map(list, each.ranges))))
        elif isinstance(each, (list, tuple)):
            item.lists.append(list(each))
        elif isinstance(each, DType):
            item.ints.append(each.code)
        elif isinstance(each, (str, bytes)):
            item.texts.append(each if isinstance(each, bytes) else each.encode(errors="surrogateescape"))
        elif word.endswith("float"):
            item.floats.append(each)
        else:
            item.ints.append(each)
    return item


def _value(item: Item) -> Any:
    kind = AttrKind(item.word)
    readers: dict[AttrKind, Any] = {AttrKind.TYPE: _DTYPES.get, AttrKind.BOOL: bool}
    numbers = map(readers.get(kind.element, int), item.ints)
    values = [*numbers, *item.floats, *(text.decode(errors="surrogateescape") for text in item.texts), *item.lists]
    return values if kind.is_list else values[0]


def _descs(side: list[Item]) -> dict[str, Any]:
    found = {}
    for port in side:
        descs = [
            Desc(tuple(each.dims), _DTYPES.get(each.dtype), tuple((least, most) for least, most in each.ranges))
            for each in port.tensors
        ]
        found[port.name] = descs if port.word == "dynamic" else descs[0]
    return found
