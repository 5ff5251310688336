"""Between NumPy's dtypes and CANN's."""

from __future__ import annotations

import mmap
from collections.abc import Collection, Sequence
from functools import cache
from math import prod
from typing import Any

import numpy as np

from msopgen.host.errors import HostCode, host_error, require
from msopgen.model.dtypes import COMPLEX, QUANTIZED, SIGNED, UNSIGNED, DType

_NUMPY = {
    **{dtype: dtype.value for dtype in (DType.FLOAT16, DType.FLOAT32, DType.FLOAT64, DType.BOOL)},
    **{dtype: dtype.value for dtype in (*SIGNED, *UNSIGNED, *COMPLEX)},
    **{dtype: dtype.value.removeprefix("q") for dtype in QUANTIZED},
    DType.STRING: "object",
}
_ML_DTYPES = {
    DType.BFLOAT16: "bfloat16",
    DType.FLOAT8_E5M2: "float8_e5m2",
    DType.FLOAT8_E4M3FN: "float8_e4m3fn",
    DType.FLOAT8_E8M0: "float8_e8m0fnu",
}
_NAMES = _NUMPY | _ML_DTYPES
_MARK = "cann"
_TEXT_KINDS = "SUT"  # bytes, str, and NumPy 2's strings of any length


def has_numpy_dtype(dtype: DType) -> bool:
    return dtype in _NAMES


@cache
def numpy_dtype(dtype: DType) -> np.dtype[Any]:
    if dtype not in _NAMES:
        raise host_error(HostCode.BAD_DTYPE, f"NumPy cannot hold CANN's {dtype.value}", "run this dtype on a device")
    base = _NUMPY.get(dtype) or getattr(require("ml_dtypes", "host"), _NAMES[dtype])
    # The mark keeps qint8 apart from int8, for a port that takes both.
    found: np.dtype[Any] = np.dtype(base, metadata={_MARK: dtype.value}) if dtype in QUANTIZED else np.dtype(base)
    return found


@cache
def _meanings(dtype: np.dtype[Any]) -> tuple[DType, ...]:
    if dtype.kind in _TEXT_KINDS:
        return (DType.STRING,)
    return tuple(ours for ours, name in _NAMES.items() if name == dtype.name)


def cann_dtype(dtype: np.dtype[Any], among: Collection[DType] = ()) -> DType | None:
    """NumPy's integers also stand for the quantized dtypes, if so marked or if only those are `among` the choices."""
    meanings = _meanings(dtype)
    if mark := dtype.metadata and dtype.metadata.get(_MARK):
        meanings = tuple(sorted(meanings, key=lambda meaning: meaning.value != mark))
    return next((meaning for meaning in meanings if meaning in among), meanings[0] if meanings else None)


def named_dtype(value: object) -> DType | None:
    """From our name for it, or from anything that NumPy takes as a dtype."""
    if isinstance(value, DType):
        return value
    if isinstance(value, str):
        name = {"float": "float32"}.get(value, value)  # CANN's meaning, not NumPy's
        if found := next((dtype for dtype in DType if dtype.value == name), None):
            return found
    try:
        return None if value is None else cann_dtype(np.dtype(value))  # type: ignore[call-overload]
    except (TypeError, ValueError):
        return None


def overlaps_itself(array: np.ndarray[Any, Any]) -> bool:
    """Whether two elements may be at one address, as in a sliding window. Slices and transposes never are."""
    reach = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride < reach:
            return array.size > 0
        reach += stride * (size - 1)
    return False


def blank(shape: Sequence[int], dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    """Read-only zeros that take no memory, however many they are."""
    try:
        pages = mmap.mmap(-1, max(prod(shape) * dtype.itemsize, 1), mmap.MAP_PRIVATE, mmap.PROT_READ)
    except (OSError, OverflowError):
        raise MemoryError from None
    return np.frombuffer(pages, dtype, prod(shape)).reshape(shape)
