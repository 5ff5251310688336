"""The arrays and attribute values of one case."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from msopgen.host.calls.arrays import has_numpy_dtype, named_dtype, numpy_dtype
from msopgen.host.calls.request import Array
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind, Operator, Tensor
from msopgen.spelling import host
from msopgen.testing.compare import widened
from msopgen.testing.setups import Setup, attribute_values

_INTEGER_RANGES = {"b": (0, 2), "u": (0, 10), "i": (-9, 10)}
_WORDS = ("", "a", "Ab", "a b", "7", "é", "算子", "longer than a small string")
_WITH_ZERO = 100


class Arguments(SimpleNamespace):
    """What a reference gets. The operator is in a slot, so that `vars(args)` holds only inputs and attributes."""

    __slots__ = ("_operator",)
    _operator: Operator


def make_arguments(
    op: Operator, dtypes: Sequence[DType], setup: Setup, values: Mapping[str, Any], rng: np.random.Generator
) -> dict[str, Any]:
    """By the names of the operator's Python parameters."""
    inputs, attrs = host.parameters(op)
    chosen = attribute_values(op, setup)
    for tensor, dtype in zip(op.ports, dtypes, strict=True):
        if selector := op.selector(tensor):
            chosen[selector.name] = (dtype,) * (len(chosen[selector.name]) or 2) if selector.kind.is_list else dtype
    chosen |= setup.attrs
    arguments: dict[str, Any] = {}
    for (name, tensor), dtype in zip(inputs.items(), dtypes, strict=False):
        spec, make = setup.inputs[tensor.name], values.get(tensor.name)
        arrays = [_array(item, dtype, make, rng) for item in tensor_specs(op, tensor, spec, chosen)]
        arguments[name] = arrays if tensor.dynamic else next(iter(arrays), None)
    return arguments | {name: chosen[attr.name] for name, attr in attrs.items()}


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


def for_reference(op: Operator, arguments: Mapping[str, Any], widen: bool = True) -> Arguments:
    """Copies of the arrays, and the attributes as the kernel sees them."""
    inputs, attrs = host.parameters(op)
    given = {name: _each(widened if widen else np.copy, arguments[name]) for name in inputs}
    convert = {AttrKind.FLOAT: _single, AttrKind.TYPE: _numpy_type}
    for name, attr in attrs.items():
        given[name] = _each(convert.get(attr.kind.element, lambda value: value), arguments[name])
    namespace = Arguments(**given)
    namespace._operator = op
    return namespace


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


def _array(spec: Any, dtype: DType, make: Any, rng: np.random.Generator) -> Array:
    wanted = numpy_dtype(dtype)
    if isinstance(spec, np.ndarray):
        data = spec
    elif make is not None:
        data = np.broadcast_to(make(rng, spec) if callable(make) else make, spec)
    elif dtype is DType.STRING:
        data = np.array(_WORDS, object)[rng.integers(len(_WORDS), size=spec)]
    elif wanted.kind in _INTEGER_RANGES:
        data = rng.integers(*_INTEGER_RANGES[wanted.kind], size=spec)
    else:
        data = rng.normal(size=spec) + (1j * rng.normal(size=spec) if wanted.kind == "c" else 0)
        # One zero, at the same place in every input, tries `x == 0` and `x == y` and makes no tie within a tensor.
        if np.size(data) >= _WITH_ZERO:
            data.flat[1] = 0
    array = np.asarray(data)
    if dtype is DType.STRING and array.dtype.kind in "biufc":
        array = array.astype(str)  # values that were stated with the other dtypes in mind
    return array.astype(wanted, order="C")
