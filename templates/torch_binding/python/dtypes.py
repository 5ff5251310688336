"""The dtypes that both PyTorch and CANN have, with their numbers."""

from typing import NamedTuple

import torch


class DType(NamedTuple):
    torch: torch.dtype
    scalar_type: int  # how PyTorch passes it inside a list, and in a traced graph
    cann: int
    onnx: int | None


DTYPES = (
    DType(torch.uint8, 0, 4, 2),
    DType(torch.int8, 1, 2, 3),
    DType(torch.int16, 2, 6, 5),
    DType(torch.int32, 3, 3, 6),
    DType(torch.int64, 4, 9, 7),
    DType(torch.float16, 5, 1, 10),
    DType(torch.float32, 6, 0, 1),
    DType(torch.float64, 7, 11, 11),
    DType(torch.complex32, 8, 33, None),
    DType(torch.complex64, 9, 16, 14),
    DType(torch.complex128, 10, 17, 15),
    DType(torch.bool, 11, 12, 9),
    DType(torch.bfloat16, 15, 27, 16),
    DType(torch.float8_e5m2, 23, 35, 19),
    DType(torch.float8_e4m3fn, 24, 36, 17),
    DType(torch.uint16, 27, 7, 4),
    DType(torch.uint32, 28, 8, 12),
    DType(torch.uint64, 29, 10, 13),
    DType(torch.float8_e8m0fnu, 44, 37, 24),
)


def find(value, numbering="scalar_type"):
    """By a torch.dtype, or by a number of that numbering."""
    field = "torch" if isinstance(value, torch.dtype) else numbering
    for dtype in DTYPES:
        if getattr(dtype, field) == value:
            return dtype
    raise TypeError(f"PyTorch and CANN do not both have the dtype {value}")
