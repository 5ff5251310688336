"""The graph engine's API (`namespace ge`)."""

from __future__ import annotations

from msopgen.model.dtypes import DType
from msopgen.model.operator import Value
from msopgen.spelling import cpp

_IRREGULAR = {DType.FLOAT32: "FLOAT", DType.FLOAT64: "DOUBLE", DType.BFLOAT16: "BF16"}


def dtype(value: DType) -> str:
    return "DT_" + _IRREGULAR.get(value, value.name)


def literal(value: Value) -> str:
    return cpp.literal(value, dtype)
