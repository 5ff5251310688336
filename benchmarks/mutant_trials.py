"""Whether a mutant changes a result: it runs beside the unchanged kernel, on calls that are written out here.

Nothing of `msopgen.testing` is used. The sizes were chosen by reading each kernel, which default cases cannot do.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from enum import IntEnum
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import msopgen

Call = tuple[Any, ...]  # a tuple among the arguments is the shape of a random tensor
F16, F32, F64, I32, I64 = np.float16, np.float32, np.float64, np.int32, np.int64
_BROADCASTS = [((7, 9), (7, 9)), ((4, 1, 5), (3, 1)), ((), (6,)), ((0, 2), (2,)), ((300, 300), (300,))]
_NORMS = [((3, 4, 5), 4, 2), ((2, 6), 6, 3), ((1, 8, 3, 3), 8, 8), ((0, 4, 2), 4, 1), ((2, 2, 40000), 2, 1)]
_POOLS = [((2, 2, 9, 6), 2, 2), ((1, 3, 6, 11), 3, 1), ((2, 1, 5, 5), 1, 3), ((1, 2, 150, 160), 4, 3)]
_LENGTHS = [1, 9, 100, 4096, 4097, 8176 * 48, 200_003, 1_300_001]


def _pooled(shape: tuple[int, ...], size: int, stride: int) -> tuple[int, ...]:
    return (*shape[:2], *((length - size) // stride + 1 for length in shape[2:]))


CALLS: dict[str, tuple[list[Any], list[Call]]] = {
    "Add": ([F16, F32, I32], _BROADCASTS),
    "GroupNorm": (
        [F16, F32],
        [(x, (c,), beta, groups, eps) for x, c, groups in _NORMS for beta, eps in (((c,), 1e-5), (None, 0.3))],
    ),
    "Knn": (
        [F32, F64],
        [((m, 3), (n, 3), k) for m, n, k in [(9, 1, 1), (20, 32, 32), (40, 97, 5), (7, 200, 70), (3, 40000, 3)]]
        + [((40000, 3), (4, 3), 2)],
    ),
    "MaxPool": ([F16, F64], _POOLS),
    "MaxPoolGrad": ([F16, F64], [(call[0], _pooled(*call), *call[1:]) for call in _POOLS]),
    "MinMax": (
        [F16, F32, I64],
        [((4, 3, 6), axis, axis == 1) for axis in (0, 1, 2, -1, -3)]
        + [((1,), 0, False), ((0, 4), 1, False), ((2, 40000), 0, False), ((2, 40000), 1, False)],
    ),
    "Reshape": ([F32, I32], [((4, 6), I32([3, -1])), ((70000,), I64([7, -1]))]),
    "SplitBySign": ([F32, I32], [((n,),) for n in (0, 1, 50, 100_000)]),
    "TopK": (
        [F16, F32, I32],
        [(x, np.array(k)) for x, k in [((5, 20), 4), ((9,), 9), ((3, 4), 0), ((2, 40000), 3), ((40000, 3), 1)]],
    ),
    "AddCustom": ([F16, F32, I32], [((n,), (n,)) for n in (*_LENGTHS, 3_500_003)]),
    "RowSoftmax": (
        [F16, F32],
        [(x, scale) for x in [(5,), (130, 17), (2, 50, 64), (3, 9000), (70000, 2)] for scale in (1.0, -2.5)],
    ),
    "TotalSum": ([F32], [((n,),) for n in (0, *_LENGTHS)]),
}
_STYLES: list[Callable[[np.random.Generator, tuple[int, ...]], Any]] = [
    lambda rng, shape: rng.uniform(-20, 20, shape),
    lambda rng, shape: rng.integers(-2, 3, shape),
    lambda rng, shape: rng.uniform(300, 900, shape),
    lambda rng, shape: rng.uniform(-1e-3, 0, shape),
    lambda rng, shape: rng.uniform(-2e9, 2e9, shape),
    lambda rng, shape: np.where(
        rng.random(shape) < 0.1, rng.choice([np.nan, np.inf, -np.inf], shape), rng.random(shape)
    ),
]
_SMALL = 5000  # larger tensors get only the first two styles
_RECORDED: dict[str, list[tuple[list[Any], Any]]] = {}


class Effect(IntEnum):
    NONE = 10
    CHANGES = 11
    NO_BUILD = 12


def _calls(op: str) -> Iterator[list[Any]]:
    rng = np.random.default_rng(1)
    dtypes, calls = CALLS[op]
    for call, dtype in product(calls, dtypes):
        is_small = max(np.prod(item) for item in call if isinstance(item, tuple)) <= _SMALL
        for style in _STYLES if is_small else _STYLES[:2]:
            with np.errstate(all="ignore"):
                yield [np.asarray(style(rng, item)).astype(dtype) if isinstance(item, tuple) else item for item in call]


def record(root: Path, op: str) -> None:
    """What the unchanged kernel gives, smallest call first."""
    if op not in _RECORDED:
        function = msopgen.load(root)[op]
        calls = sorted(_calls(op), key=lambda call: sum(map(np.size, call)))
        _RECORDED[op] = [(call, function(*call)) for call in calls]


def effect(root: Path, op: str) -> Effect:
    warnings.simplefilter("ignore")
    try:
        function = msopgen.load(root)[op]
        is_same = all(_is_same(function(*call), before, call[0]) for call, before in _RECORDED[op])
    except msopgen.MsopgenError as error:
        return Effect.NO_BUILD if error.diagnostics[0].code.slug == "compile-failed" else Effect.CHANGES
    return Effect.NONE if is_same else Effect.CHANGES


def _is_same(got: Any, before: Any, first: Any) -> bool:
    """Beyond a few units of the last place. A total may also be added up in another order."""
    if isinstance(before, tuple):
        return all(_is_same(*pair, first) for pair in zip(got, before, strict=True))
    if got.shape != before.shape or before.dtype.kind != "f":
        return np.array_equal(got, before)
    tolerance = {2: 2e-3, 4: 1e-5, 8: 1e-10}[before.itemsize]
    order = 1e-7 * np.nan_to_num(np.abs(first.astype(F64)).sum(), posinf=0) if before.ndim == 0 else 0
    return bool(np.allclose(got.astype(F64), before.astype(F64), tolerance, tolerance + order, equal_nan=True))
