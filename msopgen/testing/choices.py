"""The `dtypes=` and `shapes=` options of a test file, as people write them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from msopgen.diagnostics import did_you_mean
from msopgen.host.calls.arrays import named_dtype
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.testing import setups, untested
from msopgen.testing.setups import Setup
from msopgen.testing.subject import Subject, fail

_SHAPES_EXAMPLE = '`shapes=[(2, 3), (5,), {"x": (4, 5)}]`'


def items(option: Any) -> list[Any]:
    """A single dict may come without its brackets."""
    return [option] if isinstance(option, Mapping) else list(option)


def chosen_dtypes(subject: Subject, option: Any) -> list[tuple[DType, ...]]:
    """A bare dtype is that of the first port that has a choice. A dict names its ports."""
    op = subject.op
    if option is None:
        if found := setups.combinations(op):
            return found
        fail(f"{op.name} cannot run on this machine, since NumPy cannot hold its dtypes: delete its test")
    leader = next((tensor for tensor in op.ports if len(tensor.dtype_set) > 1), op.ports[0] if op.ports else None)
    chosen: dict[tuple[DType, ...], None] = {}
    for item in option if isinstance(option, list | tuple) else [option]:
        by_port = item if isinstance(item, Mapping) else {leader.name: item} if leader else {}
        subject.check_names("port", by_port)
        fixed = {port: _dtype(by_port[t.name]) for port, t in enumerate(op.ports) if t.name in by_port}
        if not (rows := setups.combinations(op, fixed)):
            stated = ", ".join(f"`{op.ports[port].name}` as {dtype.value}" for port, dtype in fixed.items())
            listed = "; ".join(
                f"`{op.ports[port].name}` takes {', '.join(dtype.value for dtype in op.ports[port].dtype_set)}"
                for port in fixed
            )
            fail(f"{op.name} has no dtype combination that can run here with {stated}: {listed}")
        chosen |= dict.fromkeys(rows)
    if not chosen:
        fail(f"{op.name} has no case, since `dtypes` is empty")
    return list(chosen)


def _dtype(value: object) -> DType:
    aliases: dict[object, str] = {"half": "float16", "fp16": "float16", "fp32": "float32", "bf16": "bfloat16"}
    found = named_dtype(aliases.get(value, value) if isinstance(value, str) else value)
    return found or fail(f"{value!r:.80} is not a dtype: {did_you_mean(str(value), (dtype.value for dtype in DType))}")


def stated_setup(subject: Subject, item: Any, values: Mapping[str, Any]) -> Setup:
    """An item of `shapes`. A required input that a dict leaves out gets its first shape, so adding one is safe."""
    op = subject.op
    if not isinstance(item, Mapping):
        return with_values(op, Setup(dict.fromkeys((t.name for t in op.inputs), _shape_or_array(item)), {}), values)
    subject.check_names("input", item)
    given: dict[str, Any] = {}
    for tensor in op.inputs:
        value = item.get(tensor.name)
        if tensor.dynamic and isinstance(value, list | tuple) and (value == [] or not _is_shape(value)):
            given[tensor.name] = list(map(_shape_or_array, value))
        elif tensor.name in item:
            given[tensor.name] = None if value is None else _shape_or_array(value)
    first = next((given[name] for name in item if isinstance(given[name], tuple)), ())
    setup = Setup({t.name: given.get(t.name, None if t.optional else first) for t in op.inputs}, {})
    return with_values(op, setup, values, shaped=given)


def with_values(op: Operator, setup: Setup, values: Mapping[str, Any], shaped: Collection[str] = ()) -> Setup:
    """An input that a rule reads gets the array that `values` has for it, and never random numbers.

    That keeps its own shape, unless the test has stated one for this very input.
    """
    inputs = dict(setup.inputs)
    for tensor in op.value_inputs:
        name, spec = tensor.name, inputs[tensor.name]
        if not isinstance(spec, tuple):
            continue
        if name in values:
            make, shape = values[name], spec if name in shaped else ()
            array = np.asarray(make(np.random.default_rng(0), shape) if callable(make) else make)
            try:
                inputs[name] = np.broadcast_to(array, spec) if name in shaped else array
            except ValueError:
                fail(f"the values of `{name}` have shape {array.shape}, and `shapes` gives it {spec}")
        elif tensor.optional and name not in shaped:
            untested.RECORD.gap(f'{op.name} with `{name}`, whose values it reads: give `values={{"{name}": ...}}`')
            inputs[name] = None
        else:
            first = next((other.name for other in op.inputs if other not in op.value_inputs), None)
            in_shapes = ", ".join([*([f'"{first}": (2, 3)'] if first else ()), f'"{name}": np.array(...)'])
            fail(
                f"{op.name} reads the values of `{name}`, and random ones would make no sense\n"
                f'  help: give them to `cases`, as `values={{"{name}": ...}}` or as `shapes=[{{{in_shapes}}}]`'
            )
    return setup._replace(inputs=inputs)


def _is_shape(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(size, Integral) and int(size) >= 0 for size in value)


def _shape_or_array(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    if not _is_shape(value):
        fail(f"{value!r:.80} in `shapes` is neither a shape nor a NumPy array: write {_SHAPES_EXAMPLE}")
    return tuple(map(int, value))
