"""ONNX Runtime: its dtypes, and how much of an operator's signature a custom op can declare."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product, takewhile
from math import prod
from typing import NamedTuple

from msopgen.model.dtypes import FLOATS, SIGNED, UNSIGNED, DType
from msopgen.model.operator import Group, Operator, Presence, Tensor

# With their names in `templates/onnxruntime_binding/operator.h`.
DTYPES = {
    **{dtype: f"k{dtype.value.capitalize()}" for dtype in (*FLOATS, *SIGNED, *UNSIGNED, DType.BOOL)},
    DType.FLOAT8_E4M3FN: "kFloat8E4M3Fn",
    DType.FLOAT8_E5M2: "kFloat8E5M2",
}
# ONNX Runtime compares each kernel of a name with every other, whenever a session starts.
MAX_KERNELS = 256


class Kernels(NamedTuple):
    """The dtypes of the first few inputs and outputs, for each kernel. The other ports are declared as any."""

    typed_inputs: int
    typed_outputs: int
    rows: list[tuple[DType, ...]]


def kernels(op: Operator) -> Kernels:
    """One for each combination of input dtypes. As in CANN, the first row that fits gives the outputs."""
    inputs = _declarable(op.inputs)
    while prod(len(_choices(group, inputs)) for group in op.groups) > MAX_KERNELS:
        inputs -= 1
    first = len(op.inputs)
    candidates = range(first, first + _declarable(op.outputs))
    outputs = list(takewhile(lambda port: _follows_inputs(op, port, inputs), candidates))
    rows = []
    for choice in product(*(_choices(group, inputs) for group in op.groups)):
        chosen = {port: dtype for row in choice for port, dtype in row.items()}
        rows.append(tuple(chosen[port] for port in (*range(inputs), *outputs)))
    return Kernels(inputs, len(outputs), rows)


def _declarable(ports: Sequence[Tensor]) -> int:
    """Only the last port can be a list, and its tensors then have one dtype."""
    return len(list(takewhile(lambda port: not port.mixed and (not port.dynamic or port is ports[-1]), ports)))


def _choices(group: Group, typed_inputs: int) -> list[dict[int, DType]]:
    """The usable rows that differ in the typed inputs."""
    found: dict[tuple[DType, ...], dict[int, DType]] = {}
    for row in group.rows:
        if all(dtype in DTYPES for dtype in row):
            dtypes = dict(zip(group.ports, row, strict=True))
            found.setdefault(tuple(dtype for port, dtype in dtypes.items() if port < typed_inputs), dtypes)
    return list(found.values())


def _follows_inputs(op: Operator, port: int, typed_inputs: int) -> bool:
    """ONNX Runtime chooses a kernel by the inputs alone, so an attribute cannot choose a declared dtype."""
    group = op.group_of(port)
    inputs = [index for index in group.ports if index < len(op.inputs)]
    if len(op.ports[port].dtype_set) == 1:
        return True
    always = [index for index in inputs if index < typed_inputs and op.inputs[index].presence is Presence.REQUIRED]
    if group.selector:
        return bool(always)
    by_always = {tuple(row[group.ports.index(index)] for index in always) for row in group.rows}
    return len(by_always) == len(group.rows) or all(index < typed_inputs for index in inputs)
