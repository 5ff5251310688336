"""The dtypes that both PyTorch and CANN have, with their numbers."""

from typing import NamedTuple

import torch

from .codes import CODES


class DType(NamedTuple):
    torch: torch.dtype
    scalar_type: int  # how PyTorch passes it inside a list, and in a traced graph
    cann: int
    onnx: int | None


# c10::ScalarType, which Python cannot ask for.
_SCALAR_TYPES = {
    **{"uint8": 0, "int8": 1, "int16": 2, "int32": 3, "int64": 4, "float16": 5, "float32": 6, "float64": 7},
    **{"complex32": 8, "complex64": 9, "complex128": 10, "bool": 11, "bfloat16": 15, "float8_e5m2": 23},
    **{"float8_e4m3fn": 24, "uint16": 27, "uint32": 28, "uint64": 29, "float8_e8m0fnu": 44},
}
DTYPES = tuple(
    DType(getattr(torch, name), number, *CODES[name]) for name, number in _SCALAR_TYPES.items() if hasattr(torch, name)
)


def find(value, numbering="scalar_type"):
    """By a torch.dtype, or by a number of that numbering."""
    field = "torch" if isinstance(value, torch.dtype) else numbering
    for dtype in DTYPES:
        if getattr(dtype, field) == value:
            return dtype
    raise TypeError(f"PyTorch and CANN do not both have the dtype {value}")
