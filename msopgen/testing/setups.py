"""Which dtypes, shapes and attributes an operator is tested with, from its definition alone."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import product
from math import prod
from typing import Any, NamedTuple

from msopgen.host.calls.arrays import has_numpy_dtype, named_dtype
from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor
from msopgen.model.rules import Call, Name, walk
from msopgen.testing.values import Draw

# Past this, every dtype of every port still runs, but not with every dtype of the others.
MAX_COMBINATIONS = 256

_ORDINARY = (2, 3, 4, 6)
_OTHERS = ((5, 7), (1031,), (1,), (), (0,), (2, 0, 3))
_ALIGNED = (8, 2048)  # whole blocks and an even share, which many kernels have a branch for
_BROADCASTS = (((2, 3, 4), (4,)), ((3, 1), (2, 1, 4)), ((), (2, 3)))
# Shortcuts go wrong on these: as many elements in another shape, and one element that is no scalar.
_NEARLY_ALIKE = (((4, 1), (1, 4)), ((2, 3), (1,)))
_LISTS = ([(5, 7)], [(5, 7)] * 3, [(5, 7), (2, 7), (3, 7)])
_BOUNDS = (("min", "max"), ("low", "high"), ("lower", "upper"), ("lo", "hi"))
_EXAMPLES: dict[AttrKind, Any] = {
    AttrKind.INT: 1,
    AttrKind.FLOAT: 0.5,
    AttrKind.BOOL: False,
    AttrKind.STRING: "",
    AttrKind.TYPE: DType.FLOAT32,
    AttrKind.LIST_INT: (1,),
}


class Standing(Enum):
    """Who may skip a case by refusing its arguments."""

    FIRM = auto()  # nobody: a refusal fails the case
    EDGE = auto()  # the shape rule or the reference
    GUESS = auto()  # the shape rule, the reference or the kernel


class Setup(NamedTuple):
    """For each input, a shape, an array, None, or for a dynamic one a list of these. Then the attributes."""

    inputs: Mapping[str, Any]
    attrs: Mapping[str, Any]
    standing: Standing = Standing.FIRM
    draw: Draw = Draw()
    varied: tuple[str, ...] = ()  # the attributes that have been given other values than their usual ones


def combinations(op: Operator, fixed: Mapping[int, DType] | None = None) -> list[tuple[DType, ...]]:
    """A dtype for each port, with those that `fixed` states by position. Those that NumPy cannot hold are left out."""

    def fits(port: int, dtype: DType) -> bool:
        return has_numpy_dtype(dtype) and (fixed or {}).get(port, dtype) is dtype

    tables = [[row for row in group.rows if all(map(fits, group.ports, row))] for group in op.groups]
    choices: Iterable[tuple[tuple[DType, ...], ...]] = product(*tables)
    if prod(map(len, tables)) > MAX_COMBINATIONS:
        choices = [tuple(rows[step % len(rows)] for rows in tables) for step in range(max(map(len, tables)))]
    ports = [port for group in op.groups for port in group.ports]
    by_port = (dict(zip(ports, (dtype for row in rows for dtype in row), strict=True)) for rows in choices)
    found = [tuple(dtypes[port] for port in range(len(ports))) for dtypes in by_port]
    if not any(tensor.dynamic for tensor in op.outputs):
        return found
    # A case cannot ask for the dtypes of outputs that it cannot count, so the runtime takes the first that fits.
    stated = [port for port, tensor in enumerate(op.ports) if port < len(op.inputs) or op.selector(tensor)]
    firsts: dict[tuple[DType, ...], tuple[DType, ...]] = {}
    for dtypes in found:
        firsts.setdefault(tuple(dtypes[port] for port in stated), dtypes)
    return list(firsts.values())


def is_selected(op: Operator, dtypes: Sequence[DType], attrs: Mapping[str, Any]) -> bool:
    """A stated `type` attribute goes only with the dtypes that it selects."""
    return all(
        named_dtype(attrs[attr.name]) is dtype
        for tensor, dtype in zip(op.ports, dtypes, strict=True)
        if (attr := op.selector(tensor)) and attr.kind is AttrKind.TYPE and attr.name in attrs
    )


def example(op: Operator, attr: Attribute) -> Any:
    """A value that the definition allows: its default, if it has one."""
    if attr.default is not None:
        return attr.default
    is_count = any(tensor.count == attr.name for tensor in op.ports)
    item: Any = attr.allowed[0] if attr.allowed else _EXAMPLES[attr.kind.element]
    if attr.kind.is_list:
        return (item,) * max(int(attr.minimum or 0), 2 if is_count else 1)
    if attr.allowed or attr.kind not in (AttrKind.INT, AttrKind.FLOAT):
        return item
    least = 2 if is_count else item
    return least if attr.minimum is None else max(least, attr.minimum)


def attribute_values(op: Operator, setup: Setup) -> dict[str, Any]:
    return {attr.name: example(op, attr) for attr in op.attrs} | dict(setup.attrs)


def default_shapes(op: Operator, tiled: bool) -> Iterator[Setup]:
    names = [tensor.name for tensor in op.inputs]
    yield Setup(dict.fromkeys(names, _ORDINARY), {})
    for shape in (*_OTHERS, *([_ALIGNED] if tiled else ())) if names else ():
        yield Setup(dict.fromkeys(names, shape), {}, Standing.EDGE)
    if broadcast := _broadcast_inputs(op):
        for first, rest in (*_BROADCASTS, *_NEARLY_ALIKE):
            yield Setup({name: rest if name in broadcast[1:] else first for name in names}, {}, Standing.EDGE)
    for alone in broadcast if broadcast[2:] else ():
        yield Setup({name: (3, 1) if name == alone else (2, 3, 4) for name in names}, {}, Standing.EDGE)
    dynamic = [tensor for tensor in op.inputs if tensor.dynamic]
    if dynamic and all(_has_any_length(op, tensor) for tensor in dynamic):
        for shapes in _LISTS:
            yield Setup({t.name: list(shapes) if t.dynamic else shapes[0] for t in op.inputs}, {}, Standing.GUESS)
    for absent in (tensor.name for tensor in op.inputs if tensor.optional):
        yield Setup({name: None if name == absent else _ORDINARY for name in names}, {})


def bounds_among(names: Collection[str]) -> list[tuple[str, str]]:
    """Pairs of a lower and an upper bound. What a crossed pair gives is nobody's promise."""
    pairs = ((name, name.replace(low, high)) for name in names for low, high in _BOUNDS if low in name)
    return [pair for pair in pairs if pair[1] in names]


def regrown(setup: Setup, sizes: Mapping[int, int]) -> Setup:
    """With other sizes in place of these, wherever they stand: sizes that are equal mostly have to stay so."""

    def changed(spec: Any) -> Any:
        if isinstance(spec, list):
            return list(map(changed, spec))
        return tuple(sizes.get(size, size) for size in spec) if isinstance(spec, tuple) else spec

    return setup._replace(inputs={name: changed(spec) for name, spec in setup.inputs.items()})


def shapes_in(setup: Setup) -> list[tuple[int, ...]]:
    """Of the tensors whose values are drawn."""
    specs = (item for spec in setup.inputs.values() for item in (spec if isinstance(spec, list) else [spec]))
    return [spec for spec in specs if isinstance(spec, tuple)]


def elements(setup: Setup) -> int:
    """Of the largest tensor that is drawn."""
    return max(map(prod, shapes_in(setup)), default=0)


def _has_any_length(op: Operator, tensor: Tensor) -> bool:
    counter = op.attr(tensor.count)
    return counter is None or (counter.kind is AttrKind.INT and not counter.allowed and (counter.minimum or 0) <= 1)


def _broadcast_inputs(op: Operator) -> list[str]:
    nodes = (node for output in op.outputs for node in walk(op.rule_of(output).tree))
    calls = (node for node in nodes if isinstance(node, Call) and node.function == "broadcast")
    names = list(dict.fromkeys(arg.name for call in calls for arg in call.args if isinstance(arg, Name)))
    return names if len(names) > 1 else []
