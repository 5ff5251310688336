"""The graph engine's API (`namespace ge`)."""

from __future__ import annotations

from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator, Value
from msopgen.spelling import cpp

# A list_int attribute that inference leaves for the kernel: how many tensors each input, then each output, has.
PORT_COUNTS = "msopgen_port_counts"

_IRREGULAR = {DType.FLOAT32: "FLOAT", DType.FLOAT64: "DOUBLE", DType.BFLOAT16: "BF16"}


def dtype(value: DType) -> str:
    return "DT_" + _IRREGULAR.get(value, value.name)


def literal(value: Value) -> str:
    return cpp.literal(value, dtype)


def needs_port_counts(op: Operator) -> bool:
    """A kernel sees only flat lists of tensors, which are ambiguous once two ports of a side can vary in number."""
    inputs = sum(tensor.optional or tensor.dynamic for tensor in op.inputs)
    return max(inputs, sum(tensor.dynamic for tensor in op.outputs)) > 1
