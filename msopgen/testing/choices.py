"""The `dtypes=` and `shapes=` options of a test file, as people write them."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from msopgen.diagnostics import did_you_mean
from msopgen.host.arrays import named_dtype
from msopgen.model.dtypes import DType
from msopgen.testing import setups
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


def stated_setup(subject: Subject, item: Any) -> Setup:
    """An item of `shapes`. A required input that a dict leaves out gets its first shape, so adding one is safe."""
    op = subject.op
    if not isinstance(item, Mapping):
        return Setup(dict.fromkeys((tensor.name for tensor in op.inputs), _shape_or_array(item)), {})
    subject.check_names("input", item)
    given: dict[str, Any] = {}
    for tensor in op.inputs:
        value = item.get(tensor.name)
        if tensor.dynamic and isinstance(value, list | tuple) and (value == [] or not _is_shape(value)):
            given[tensor.name] = list(map(_shape_or_array, value))
        elif tensor.name in item:
            given[tensor.name] = None if value is None else _shape_or_array(value)
    first = next((given[name] for name in item if isinstance(given[name], tuple)), ())
    return Setup({t.name: given.get(t.name, None if t.optional else first) for t in op.inputs}, {})


def _is_shape(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(size, Integral) and int(size) >= 0 for size in value)


def _shape_or_array(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    if not _is_shape(value):
        fail(f"{value!r:.80} in `shapes` is neither a shape nor a NumPy array: write {_SHAPES_EXAMPLE}")
    return tuple(map(int, value))
