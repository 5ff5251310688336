"""A formula's values with each step rounded once, and with the errors that a sound kernel may add."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from msopgen.formula.dtypes import COMPUTED_IN, INTEGERS, REALS
from msopgen.formula.nodes import Contract, Map, Reduce, Scan, Scatter, Value, function_of
from msopgen.formula.numpy_moves import Array
from msopgen.formula.numpy_values import Computed, Plain, wrapped
from msopgen.model.dtypes import COMPLEX, DType

_SPREAD = 4  # times what rounding does, so that a few trials with random errors are enough
_INEXACT = (*REALS, *COMPLEX)
_DOUBLE = (DType.FLOAT64, DType.COMPLEX128)
_RANGES = {DType.INT32: (-(2.0**31), 2.0**31), DType.INT64: (-(2.0**63), 2.0**63), DType.UINT64: (-(2.0**63), 2.0**64)}
_ROUNDED_ONCE = ("+", "-", "*", "/", "quotient", "square", "sqrt", "abs", "sign")


class Precise(Plain):
    """Each step in double precision, and then rounded to the type that the kernel computes it in."""

    def stored(self) -> dict[int, tuple[Array, Array]]:
        """Each result, with floats not yet rounded, and where it is a float that no integer stands for."""
        found = {}
        for port, value in self.results().items():
            kind, undefined = COMPUTED_IN[self._dtypes[port]], np.zeros((), bool)
            if kind in (*INTEGERS, *REALS) and value.dtype.kind == "c":
                value = value.real
            if kind in INTEGERS and value.dtype.kind == "f":
                value, undefined = wrapped(value), _outside(value, kind)
            if kind in _INEXACT:
                value = (
                    value
                    if value.dtype.kind == np.dtype(kind.value).kind
                    else value.astype(np.result_type(kind.value, float))
                )
            else:
                value = value.astype(object if kind is DType.STRING else self._dtypes[port].value, copy=False)
            found[port] = value, undefined
        return found

    def _computed(self, step: Computed, args: list[Array]) -> Array:
        is_plain = isinstance(step, Map) and (step.function.name in _ROUNDED_ONCE or not step.function.error)
        return super()._computed(step, [arg if is_plain and arg.dtype.kind != "c" else widened(arg) for arg in args])


class Straying(Precise):
    """As a chip might compute it. With `rng`, each step that rounds errs at random, times `sign`."""

    rng: np.random.Generator | None = None
    sign = 0
    _clips = True

    def _is_single(self, dtype: DType, step: Value) -> bool:
        # Without a port of 64 bits, a chip computes everything in 32.
        narrows = {*_DOUBLE, DType.INT64, DType.UINT64}.isdisjoint(self.variant.ports.values())
        return dtype not in _DOUBLE or (narrows and step.varies)

    def _as(self, value: Any, dtype: DType, step: Value) -> Array:
        if dtype in _DOUBLE and self._is_single(dtype, step):
            value = np.asarray(value).astype(np.complex64 if dtype in COMPLEX else np.float32)
        return super()._as(value, dtype, step)

    def _stored(self, value: Array, dtype: DType, step: Value) -> Array:
        stored = super()._stored(value, dtype, step)
        if self.rng is None or COMPUTED_IN[dtype] not in INTEGERS or value.dtype.kind != "f":
            return stored
        anything = self.rng.integers(-(2**63), 2**63, value.shape).astype(stored.dtype)
        return np.where(_outside(value, COMPUTED_IN[dtype]), anything, stored)

    def _computed(self, step: Computed, args: list[Array]) -> Array:
        args = list(map(widened, args))
        value, dtype = super()._computed(step, args), self.variant.types[step]
        error = step.function.error if isinstance(step, Map | Reduce) else 2
        if self.rng is None or not error or dtype not in _INEXACT:
            return value
        noise = self.rng.standard_normal(value.shape, np.float32)
        if dtype in COMPLEX:
            noise = noise + 1j * self.rng.standard_normal(value.shape, np.float32)
        unit = float(np.finfo(np.float32 if self._is_single(dtype, step) else np.float64).eps)
        offset = noise * (self._scale(step, args, value) * (self.sign * _SPREAD * error * unit))
        value = np.where(
            np.isfinite(offset), value + (np.trunc(offset) if function_of(step) == "//" else offset), value
        )
        if not isinstance(step, Contract | Scatter):
            return value
        # These add in their own type, where a term or a partial sum may overflow although the total does not.
        sizes = [arg if arg.dtype.kind in "iu" else abs(arg) for arg in args]
        bound = Plain._computed(self, step, sizes)
        if isinstance(step, Scatter):  # one term after another, so that equal terms round the same way
            counts = Plain._computed(self, step, [np.zeros(value.shape), args[1], np.ones(())])
            value = value + np.nan_to_num(noise * (self.sign * unit * bound * counts / 8), posinf=0, neginf=0)
        overflows = ~np.isfinite(self._as(bound, dtype, step))
        return np.where(overflows, self.rng.choice([np.nan, np.inf, -np.inf], value.shape), value)

    def _scale(self, step: Computed, args: list[Array], value: Array) -> Any:
        """The size that the step's rounding errors go by."""
        first = args[0]
        name = step.function.name if isinstance(step, Map | Reduce | Scan) else "sum"
        each = first.size // max(value.size, 1) if isinstance(step, Reduce) else 2
        if name == "**":  # as exp(b * log(a))
            return abs(value) * (1 + abs(np.log(value + 0j)))
        if name == "prod":
            return abs(value) * math.sqrt(first.shape[self._known(step.axis)] if isinstance(step, Scan) else each)
        floats = [arg for arg in args if arg.dtype.kind in "fc"]
        if not isinstance(step, Map) and each > 1 and not all(map(_are_few_and_whole, floats)):
            # The errors of a pairwise sum grow with its partial sums, and mostly cancel.
            squares = [arg if isinstance(step, Scatter) and arg.dtype.kind in "iu" else abs(arg) ** 2 for arg in args]
            return abs(value) + np.sqrt(Plain._computed(self, step, squares) / (each if name == "mean" else 1))
        if first.dtype.kind == "c":
            return abs(value) + 1 if name == "log1p" else abs(value)
        if isinstance(step, Map) and step.function.error > 1 and name != "log2":
            return abs(value)
        return 0 if name in ("abs", "sign") else np.where(value == value.astype(np.float32), 0, abs(value))


def widened(array: Array) -> Array:
    return array.astype(np.result_type(array.dtype, float), copy=False) if array.dtype.kind in "fc" else array


def _outside(floats: Array, kind: DType) -> Array:
    return np.asarray(~((floats >= _RANGES[kind][0]) & (floats < _RANGES[kind][1])))


def _are_few_and_whole(terms: Array) -> bool:
    return bool(np.all(terms == np.rint(terms)) and np.sum(abs(terms)) < 2**24)
