"""The commands that `driver.h` reads, and the nodes that it prints."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind

Command = Sequence[Any]  # its word, a name, and its values
_UNDEFINED = 28  # ge::DT_UNDEFINED
_DTYPES = {dtype.code: dtype for dtype in DType}
_START, _END = "\x02", "\x03"  # around a node, among whatever the prototype prints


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


def encode(commands: Iterable[Command]) -> bytes:
    return "\n".join(" ".join([command[0], *map(_word, command[1:])]) for command in commands).encode()


def decode(printed: str) -> list[Node]:
    nodes = []
    for part in printed.split(_END)[:-1]:
        log, _, text = part.rpartition(_START)
        (ok, op_type, inputs, outputs), *attrs = (json.loads(line, object_hook=_value) for line in text.split())
        nodes.append(Node(ok, op_type, _descs(inputs), _descs(outputs), dict(attrs), log))
    return nodes


def _word(value: Any) -> str:
    if isinstance(value, Desc):
        return " ".join(map(_word, (value.dtype or _UNDEFINED, value.dims, value.ranges)))
    if isinstance(value, (list, tuple)):
        return " ".join([str(len(value)), *map(_word, value)])
    if isinstance(value, (str, float, bytes)):
        return "x" + (value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")).hex()
    return str(value.code if isinstance(value, DType) else int(value))


def _value(tagged: dict[str, Any]) -> Any:
    ((tag, value),) = tagged.items()
    if tag == "dtype":
        return _DTYPES.get(value)
    return float.fromhex(value) if tag == "float" else bytes.fromhex(value).decode(errors="surrogateescape")


def _descs(side: list[Any]) -> dict[str, Any]:
    found = {}
    for name, dynamic, tensors in side:
        descs = [Desc(tuple(dims), dtype, tuple(map(tuple, ranges))) for dims, dtype, ranges in tensors]
        found[name] = descs if dynamic else descs[0]
    return found
