"""Which dtypes, shapes and attributes an operator is tested with, from its definition alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import product
from math import isfinite, prod
from typing import Any, NamedTuple

from msopgen.host.calls.arrays import has_numpy_dtype, named_dtype
from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Operator
from msopgen.model.rules import Call, Name, walk

# Past this, every dtype of every port still runs, but not with every dtype of the others.
MAX_COMBINATIONS = 256

_ORDINARY = (2, 3, 4, 6)
_OTHERS = ((5, 7), (1031,), (1,), (), (0,), (2, 0, 3))
# For kernels that split their work: many whole tiles, and then a tail on every core.
_LARGE = ((8, 2048), (3, 33331))
_BROADCASTS = (((2, 3, 4), (4,)), ((3, 1), (2, 1, 4)), ((), (2, 3)))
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
    for shape in (*_OTHERS, *(_LARGE if tiled else ())) if names else ():
        yield Setup(dict.fromkeys(names, shape), {}, Standing.EDGE)
    if broadcast := _broadcast_inputs(op):
        for first, rest in _BROADCASTS:
            yield Setup({name: rest if name in broadcast[1:] else first for name in names}, {}, Standing.EDGE)
    for absent in (tensor.name for tensor in op.inputs if tensor.optional):
        yield Setup({name: None if name == absent else _ORDINARY for name in names}, {})


def other_attrs(op: Operator, setup: Setup, any_shape: bool) -> Iterator[Setup]:
    """One attribute at a time at another value, or a kernel that ignores it would pass.

    An int often goes with the shapes, so it varies only where the test has not chosen them.
    """
    selectors = {group.selector for group in op.groups}
    for attr in op.attrs:
        if attr.kind.is_list or attr in selectors or op.is_implied(attr):
            continue
        usual = example(op, attr)
        choices = attr.allowed or ((False, True) if attr.kind is AttrKind.BOOL else ())
        yield from (setup._replace(attrs={attr.name: value}) for value in choices if value != usual)
        if not choices and (attr.kind is AttrKind.FLOAT or (attr.kind is AttrKind.INT and any_shape)):
            guesses = (value for value in _neighbours(attr.kind, usual) if value != usual and isfinite(value))
            guess = next((value for value in guesses if attr.minimum is None or value >= attr.minimum), None)
            if guess is not None:
                yield Setup(setup.inputs, {attr.name: guess}, Standing.GUESS)


def _neighbours(kind: AttrKind, value: Any) -> tuple[Any, ...]:
    if kind is AttrKind.INT:
        return (value + 1,) if value < 2**31 - 1 else (value - 1,)
    # The first keeps a probability between 0 and 1, and makes an epsilon large enough to show.
    return float(f"{value * 0.75 + 0.125:.3g}"), float(f"{value * 1.25:.3g}")


def _broadcast_inputs(op: Operator) -> list[str]:
    nodes = (node for output in op.outputs for node in walk(op.rule_of(output).tree))
    calls = (node for node in nodes if isinstance(node, Call) and node.function == "broadcast")
    names = list(dict.fromkeys(arg.name for call in calls for arg in call.args if isinstance(arg, Name)))
    return names if len(names) > 1 else []
