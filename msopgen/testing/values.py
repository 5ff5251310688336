"""The kinds of value that inputs are filled with."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from msopgen.host.calls.request import Array

_MILD_INTEGERS = {"b": (0, 2), "u": (0, 10), "i": (-9, 10)}
_WORDS = ("", "a", "Ab", "a b", "7", "é", "算子", "longer than a small string")
_WITH_ZERO = 100
_BLOCK = 1 << 16
# Cubes of the largest still fit in float32, and a few of float16's largest can be added.
_LARGE, _HUGE, _LARGE_HALF = 3e4, 1e10, 4e3
_TINY, _TINIEST, _TINY_HALF = 1e-12, 1e-30, 1e-4
_HEAD, _HEAD_VALUE = 8, 2048
_NAN_EVERY = 37  # rows and windows seldom get two, and in short rows every position gets one


class Kind(Enum):
    """The value follows "with" in a failure."""

    ORDINARY = "ordinary values"
    POSITIVE = "positive values, whose sums keep growing"
    SPREAD = "values on both sides of the operator's constants"
    LARGE = "large magnitudes"
    HUGE = "very large magnitudes"
    TINY = "tiny magnitudes"
    ABOVE = "values that are all far above zero"
    BELOW = "values that are all far below zero"
    DROWNED = "a few large values and then many small ones, which a sum in 16 bits loses"
    TIES = "ties: halves, repeated values and equal operands"
    CONSTANTS = "the operator's constants and attributes as values, and their neighbours"
    ZEROS = "zeros of both signs"
    INTEGER_LIMITS = "the least and greatest integers"
    FLOAT_LIMITS = "the largest and smallest floats"
    INFINITIES = "infinities"
    NAN = "NaN"


SPECIAL = (Kind.FLOAT_LIMITS, Kind.INFINITIES, Kind.NAN)
_OF_ALL = (Kind.ORDINARY, Kind.ABOVE, Kind.BELOW)
_OF_NUMBERS = (*_OF_ALL, Kind.POSITIVE, Kind.LARGE, Kind.HUGE, Kind.TIES, Kind.CONSTANTS, Kind.ZEROS)


class Draw(NamedTuple):
    kind: Kind = Kind.ORDINARY
    constants: tuple[float, ...] = ()
    only_first: bool = False  # the other inputs keep ordinary values


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fV"  # ml_dtypes' floats are of kind V


def float_info(dtype: np.dtype[Any]) -> Any:
    """NumPy's own does not know bfloat16."""
    if np.dtype(dtype).kind != "V":
        return np.finfo(dtype)
    import ml_dtypes  # takes a third of a second

    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def suits(kind: Kind, dtype: np.dtype[Any]) -> bool:
    """Whether the dtype has such values."""
    if dtype.kind in "iu":
        return kind in (*_OF_NUMBERS, Kind.INTEGER_LIMITS)
    if kind is Kind.DROWNED:
        return is_float(dtype) and dtype.itemsize == 2
    if is_float(dtype):
        return kind is not Kind.INTEGER_LIMITS and (kind is not Kind.HUGE or _is_wide(dtype))
    return kind in {"c": (*_OF_NUMBERS, Kind.TINY), "b": _OF_ALL}.get(dtype.kind, ())


def drawn(
    draw: Draw, dtype: np.dtype[Any], shape: Sequence[int], rng: np.random.Generator, earlier: Sequence[Array] = ()
) -> Array:
    """`earlier` are the inputs of this call that were drawn so before."""
    kind = draw.kind if suits(draw.kind, dtype) else Kind.ORDINARY
    size = int(np.prod(shape))
    if kind in (Kind.ORDINARY, Kind.POSITIVE):
        flat = _mild(dtype, size, rng, kind is Kind.POSITIVE)
    elif kind is Kind.DROWNED:
        flat = _drowned(dtype, shape, rng)
    elif dtype.kind == "b":
        flat = np.full(size, kind is Kind.ABOVE)
    elif dtype.kind in "iu":
        flat = _integers(draw, dtype, size, rng)
    elif dtype.kind == "c":
        real, imaginary = (_floats(draw, np.finfo(dtype).dtype, size, rng, 0) for _ in range(2))
        flat = (real + 1j * imaginary).astype(dtype)
    else:
        with np.errstate(over="ignore"):
            flat = _floats(draw, dtype, size, rng, len(earlier)).astype(dtype)
    array = flat.view(dtype).reshape(shape)  # arithmetic drops the mark of a quantized dtype
    for other in (other for other in earlier if other.dtype == dtype):
        if kind is Kind.TIES and other.shape == array.shape:
            np.copyto(array, other, where=rng.random(shape) < 1 / 3)
        # The least integer divided by -1 stops an x86 processor, and no chip.
        if kind is Kind.INTEGER_LIMITS and dtype.kind == "i" and dtype.itemsize >= 4:
            is_least = other == np.iinfo(dtype).min
            array[(array == -1) & (is_least if other.shape == array.shape else is_least.any())] = -2
    return array


def _is_wide(dtype: np.dtype[Any]) -> bool:
    return float(float_info(dtype).max) > _HUGE


def _mild(dtype: np.dtype[Any], size: int, rng: np.random.Generator, positive: bool) -> Array:
    """In blocks, since a real size leaves no room for a copy in double precision."""
    flat = np.empty(size, dtype)
    for block in (flat[start : start + _BLOCK] for start in range(0, size, _BLOCK)):
        if dtype.hasobject:
            block[:] = np.array(_WORDS, object)[rng.integers(len(_WORDS), size=block.size)]
        elif dtype.kind in _MILD_INTEGERS:
            low, high = _MILD_INTEGERS[dtype.kind]
            block[:] = rng.integers(1 if positive else low, high, block.size, np.int8)
        elif positive:
            block[:] = rng.uniform(0.05, 0.95, block.size)
        elif dtype.kind == "c":
            block[:] = rng.standard_normal(2 * block.size).view(np.complex128)
        else:
            block[:] = rng.standard_normal(block.size, np.float64 if dtype.itemsize == 8 else np.float32)
    # One zero, at the same place in every input, tries `x == 0` and `x == y` and makes no tie within a tensor.
    if size >= _WITH_ZERO and dtype.kind in "fVc" and not positive:
        flat[1] = 0
    return flat


def _drowned(dtype: np.dtype[Any], shape: Sequence[int], rng: np.random.Generator) -> Array:
    """Along the longest axis. The small ones add up to twice what rounding excuses, and a 17th of them to nothing."""
    array = _mild(dtype, int(np.prod(shape)), rng, positive=True).reshape(shape)
    if (length := max(shape, default=0)) > _HEAD * _HEAD:
        rows = np.moveaxis(array, int(np.argmax(shape)), -1)
        rows *= dtype.type(16 * float(float_info(dtype).eps) * _HEAD * _HEAD_VALUE / length)
        rows[..., :_HEAD] = _HEAD_VALUE
    return array.reshape(-1)


def _floats(draw: Draw, dtype: np.dtype[Any], size: int, rng: np.random.Generator, earlier: int) -> Array:
    """Magnitudes change slowly along the tensor, so that each row has terms of like size."""
    kind, info, is_wide = draw.kind, float_info(dtype), _is_wide(dtype)
    normal, where = rng.standard_normal(size), np.arange(size) / max(size, 1)
    largest = float(info.max)

    def mixed(pool: Any, share: Any) -> Array:
        signed = rng.choice(np.asarray(pool, np.float64), size) * rng.choice([-1.0, 1.0], size)
        return np.where(rng.random(size) < share, signed, normal)

    def ramp(first: float, last: float) -> Array:
        scaled: Array = normal * np.geomspace(last, first, size)[::-1]
        return scaled

    if kind is Kind.LARGE:
        return np.clip(ramp(2, _LARGE if is_wide else _LARGE_HALF), -largest, largest)
    if kind is Kind.HUGE:
        return ramp(_LARGE, _HUGE)
    if kind is Kind.TINY:
        least = normal * _TINIEST if is_wide else np.sign(normal) * float(info.tiny)
        return np.where(where < 0.9, ramp(1, _TINY if is_wide else _TINY_HALF), least)
    if kind in (Kind.ABOVE, Kind.BELOW):
        top = _HUGE if is_wide else min(_LARGE_HALF, largest)
        return rng.uniform(0.1, 1, size) * (top if kind is Kind.ABOVE else -top)
    if kind is Kind.TIES:
        halves = np.rint(normal * np.where(where < 0.75, 3, 200)) / 2
        return np.where(where < 0.1, 1.5, halves)
    if kind is Kind.SPREAD:
        return normal * max([2, *(abs(constant) for constant in draw.constants if abs(constant) < 100)])
    if kind is Kind.CONSTANTS:
        constants = np.array([1, *(abs(constant) for constant in draw.constants if 0 < abs(constant) < largest / 4)])
        exact = constants.astype(dtype).astype(np.float64)
        steps = [step * sign for step in (float(info.eps), 2**-14, 2**-8, 0.25) for sign in (1, -1)]
        return mixed([0, *np.outer(exact, [1, 1, 1, 1, 2, *np.add(1, steps)]).flat], 0.8)
    if kind is Kind.ZEROS:
        return mixed([0], np.where(where < 0.25, 1, 0.3))
    if kind is Kind.FLOAT_LIMITS:
        ends = [largest, largest, largest / 2, largest**0.5, float(info.tiny), float(info.smallest_subnormal)]
        return mixed(ends, 0.6)
    if kind is Kind.INFINITIES:
        scattered = mixed([np.inf, np.inf, 0], np.where(where < 0.5, 0.5, 0.05))
        return np.where((where > 0.8) & (where < 0.9), -np.inf, np.where(where >= 0.9, np.inf, scattered))
    # Each input has places of its own, and shares some with the first.
    normal[min(earlier * 5 + 1, size // 2) :: _NAN_EVERY] = np.nan
    normal[1 :: 4 * _NAN_EVERY] = np.nan
    return normal


def _integers(draw: Draw, dtype: np.dtype[Any], size: int, rng: np.random.Generator) -> Array:
    kind, info = draw.kind, np.iinfo(dtype)

    def among(pool: Sequence[int]) -> Array:
        fitting = [number for number in pool if info.min <= number <= info.max]
        return np.array(fitting, dtype)[rng.integers(len(fitting), size=size)]

    if kind in (Kind.LARGE, Kind.HUGE):
        # Every length in bits is as likely. Products of the large ones still fit.
        shifts = rng.integers(info.bits // 2 if kind is Kind.LARGE else 0, info.bits - 1, size).astype(dtype)
        shifted: Array = rng.integers(info.min, info.max, size, dtype, endpoint=True) >> shifts
        return shifted
    if kind is Kind.ABOVE:
        return rng.integers(info.max // 2, info.max, size, dtype)
    if kind is Kind.BELOW:
        return rng.integers(info.min + 1, info.min // 2 if info.min else 3, size, dtype)
    if kind is Kind.TIES:
        return among(range(-4, 5))
    if kind is Kind.ZEROS:
        return np.where(np.arange(size) < size / 4, 0, among([0, 0, -1, 1, 5])).astype(dtype)
    if kind is Kind.CONSTANTS:
        near = [int(constant) + step for constant in draw.constants if np.isfinite(constant) for step in (-1, 0, 0, 1)]
        return among([0, 1, -1, *near, *(-number for number in near)])
    narrower = [2**bits + step for bits in (7, 8, 15, 16, 24, 31, 32, 53) for step in (0, 1)]
    return among([*[info.min, info.min + 1, info.max - 1, info.max, -1, 0, 1, 2] * 3, *narrower])
