"""The arrays and attribute values of one case."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from math import inf, prod
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from msopgen.host.calls.arrays import blank, has_numpy_dtype, named_dtype, numpy_dtype
from msopgen.host.calls.request import Array
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind, Operator, Tensor
from msopgen.spelling import host
from msopgen.testing.compare import widened
from msopgen.testing.setups import Setup, attribute_values, bounds_among, shapes_in
from msopgen.testing.values import Draw, drawn, suits

_POSITIONS = re.compile(
    r"ind(ex|ice)|idx|(^|_)ids?($|_)|label|target|offset|length|count|shape|size|ax[ie]s|perm", re.I
)


class Arguments(SimpleNamespace):
    """What a reference gets. The rest is in slots, so that `vars(args)` holds only inputs and attributes."""

    __slots__ = ("_operator", "_read", "_stored")
    _operator: Operator
    _read: set[str]
    _stored: Mapping[str, Any]  # the same, in the dtypes that the kernel gets

    def __getattribute__(self, name: str) -> Any:
        object.__getattribute__(self, "_read").add(name)
        return object.__getattribute__(self, name)

    def __new__(cls, /, **_: Any) -> Arguments:
        made = super().__new__(cls)
        made._read = set()
        return made


def make_arguments(
    op: Operator,
    dtypes: Sequence[DType],
    setup: Setup,
    values: Mapping[str, Any],
    rng: np.random.Generator | None,
    most_bytes: float = inf,
) -> dict[str, Any]:
    """By the names of the operator's Python parameters. Without `rng`, zeros, which cost nothing at any size.

    So are the tensors of more than `most_bytes`.
    """
    inputs, attrs = host.parameters(op)
    chosen = attribute_values(op, setup)
    for tensor, dtype in zip(op.ports, dtypes, strict=True):
        if selector := op.selector(tensor):
            chosen[selector.name] = (dtype,) * (len(chosen[selector.name]) or 2) if selector.kind.is_list else dtype
    for tensor in op.inputs:
        counter, spec = op.attr(tensor.count), setup.inputs[tensor.name]
        if counter and counter.kind is AttrKind.INT and isinstance(spec, list):
            chosen[counter.name] = len(spec)
    chosen |= setup.attrs
    arguments: dict[str, Any] = {}
    varied, earlier = varied_inputs(op, dtypes, setup, values), list[Array]()
    for (name, tensor), dtype in zip(inputs.items(), dtypes, strict=False):
        make, arrays = values.get(tensor.name), []
        for spec in tensor_specs(op, tensor, setup.inputs[tensor.name], chosen):
            if isinstance(spec, tuple) and prod(spec) * numpy_dtype(dtype).itemsize > most_bytes:
                arrays.append((np.zeros if op.writes(tensor) else blank)(spec, numpy_dtype(dtype)))
            elif rng is None and isinstance(spec, tuple):
                arrays.append(np.zeros(spec, numpy_dtype(dtype)))
            elif rng is None or make is not None or isinstance(spec, np.ndarray):
                arrays.append(_stated(spec, dtype, make, rng))
            else:
                draw = setup.draw if tensor.name in varied else Draw()
                arrays.append(drawn(draw, numpy_dtype(dtype), spec, rng, earlier))
                earlier += arrays[-1:] if tensor.name in varied else ()
        arguments[name] = arrays if tensor.dynamic else next(iter(arrays), None)
    free = [name for name, t in inputs.items() if isinstance(setup.inputs[t.name], tuple) and t.name not in values]
    for pair in bounds_among(free) if rng and not op.compute and most_bytes == inf else ():
        _order(*map(arguments.get, pair))
    return arguments | {name: chosen[attr.name] for name, attr in attrs.items()}


def _order(low: Any, high: Any) -> None:
    if isinstance(low, np.ndarray) and isinstance(high, np.ndarray) and low.shape == high.shape:
        is_crossed = low > high
        low[...], high[...] = np.where(is_crossed, high, low), np.where(is_crossed, low, high)


def varied_inputs(op: Operator, dtypes: Sequence[DType], setup: Setup, values: Mapping[str, Any]) -> list[str]:
    """Those that get the setup's kind of value. Indices and counts keep small ones, and stated values stay."""
    data = [tensor.dtypes for tensor in (*op.inputs[:1], *op.outputs)]
    found = []
    for tensor, dtype in zip(op.inputs, map(numpy_dtype, dtypes), strict=False):
        is_index = dtype.kind in "iu" and (
            _POSITIONS.search(tensor.name) or (dtype.itemsize > 2 and tensor.dtypes not in data)
        )
        is_drawn = shapes_in(Setup({tensor.name: setup.inputs[tensor.name]}, {})) and tensor.name not in values
        if is_drawn and not is_index and suits(setup.draw.kind, dtype):
            found.append(tensor.name)
    return found[:1] if setup.draw.only_first else found


def tensor_specs(op: Operator, tensor: Tensor, spec: Any, attrs: Mapping[str, Any]) -> list[Any]:
    """A shape or an array for each tensor of an input."""
    if spec is None or isinstance(spec, list):
        return spec or []
    return [spec] * (_count(op, tensor, attrs) if tensor.dynamic else 1)


def by_definition_name(op: Operator, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    inputs, attrs = host.parameters(op)
    return (
        {tensor.name: arguments[name] for name, tensor in inputs.items()},
        {attr.name: arguments[name] for name, attr in attrs.items()},
    )


def for_reference(op: Operator, arguments: Mapping[str, Any], convert: Callable[[Array], Array] = widened) -> Arguments:
    """The arrays as `convert` copies them, and the attributes as the kernel sees them."""
    inputs, attrs = host.parameters(op)
    given = {name: each_array(convert, arguments[name]) for name in inputs}
    seen = {AttrKind.FLOAT: _single, AttrKind.TYPE: _numpy_type}
    for name, attr in attrs.items():
        given[name] = _each(seen.get(attr.kind.element, lambda value: value), arguments[name])
    namespace = Arguments(**given)
    namespace._operator, namespace._stored = op, arguments
    return namespace


def arrays_in(arguments: Mapping[str, Any]) -> list[Array]:
    items = (item for value in arguments.values() for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if isinstance(item, np.ndarray)]


def each_array(convert: Callable[[Array], Array], value: Any) -> Any:
    """Of one argument."""
    if isinstance(value, list):
        return [each_array(convert, item) for item in value]
    return convert(value) if isinstance(value, np.ndarray) else value


def _each(convert: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_each(convert, item) for item in value]
    return None if value is None else convert(value)


def _single(value: Any) -> Any:
    """A float attribute has 32 bits, even beside tensors of 64."""
    return float(np.float32(value)) if isinstance(value, Real) else value


def _numpy_type(value: Any) -> Any:
    dtype = named_dtype(value)
    return value if dtype is None else numpy_dtype(dtype) if has_numpy_dtype(dtype) else dtype.value


def _count(op: Operator, tensor: Tensor, attrs: Mapping[str, Any]) -> int:
    """At least two tensors for a dynamic input, unless an attribute fixes their number."""
    counter = op.attr(tensor.count)
    if counter is None:
        return 2
    stated: int = len(attrs[counter.name]) if counter.kind.is_list else attrs[counter.name]
    return max(stated, 2) if op.is_implied(counter) and not counter.allowed else stated


def _stated(spec: Any, dtype: DType, make: Any, rng: np.random.Generator | None) -> Array:
    array = spec if isinstance(spec, np.ndarray) else np.broadcast_to(make(rng, spec) if callable(make) else make, spec)
    if dtype is DType.STRING and array.dtype.kind in "biufc":
        array = array.astype(str)  # values that were stated with the other dtypes in mind
    return array.astype(numpy_dtype(dtype), order="C")
