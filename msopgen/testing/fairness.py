"""Which differences from the reference a right kernel may have.

The reference computes in double precision, where nothing overflows and little cancels. So after a mismatch it is run
again as a kernel would run it: in single precision, in other integers, and on inputs that are off by a rounding error.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from msopgen.host.calls.request import Array
from msopgen.testing.arguments import arrays_in, each_array
from msopgen.testing.compare import Difference, distance, widened
from msopgen.testing.values import Kind, float_info, is_float

# From arguments, and whether a formula is to be worked out in 64 bits, to the results by name.
Oracle = Callable[[Mapping[str, Any], bool], Mapping[str, Any]]
Convert = Callable[[Array], Array]

_MARGIN = 2
_SINGLE, _DOUBLE, _HALF = 2.0**-23, 2.0**-52, 2.0**-10
_HAIR = 2.0**-44  # crosses a step of the operator only from exactly on it
_TRIALS, _MOST_TRIED = 12, 1 << 22  # the second is in elements, over all trials


@dataclass(frozen=True)
class Judge:
    oracle: Oracle
    arguments: Mapping[str, Any]
    kind: Kind
    is_plain: bool  # ordinary values in a small or stated call, where every element counts
    saturates: bool  # the chip has no infinity and no NaN

    def unexcused(self, found: Difference, states_tolerance: bool) -> Difference:
        steps = [self._undefined]
        if not (self.is_plain and states_tolerance):
            steps += [self._other_precision, self._other_integers, self._attributes, self._rounding]
        with np.errstate(all="ignore"):
            for step in steps:
                found = step(found) if found else found
        return found

    def _undefined(self, found: Difference) -> Difference:
        """Outside the operator's domain or the output's range, there is nothing to be right about."""
        dtype, got, want = found.actual.dtype, found.got, found.want
        if self.is_plain and not self.saturates:
            return found
        if dtype.kind in "iu":
            least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
            if want.dtype.kind == "f":
                found = found.without(~((want >= max(least, -(2**53))) & (want <= min(most, 2**53))))
            # A chip stops at the limit where NumPy wraps around. One limit for another is a wrong clip.
            converts = self.saturates or any(is_float(array.dtype) for array in arrays_in(self.arguments))
            is_capped = np.isin(found.got, (least, most)).all() and np.unique(found.want).size > 2
            return found.without(self.kind is not Kind.ORDINARY and converts and is_capped)
        if dtype.kind == "b" or (self.kind is Kind.NAN and not self.saturates):
            return found
        if self.kind in (Kind.INFINITIES, Kind.ZEROS) and not self.saturates:
            return found.without(np.isnan(want))
        is_beyond = ~(np.abs(want) <= float(float_info(dtype).max))
        return found.without(is_beyond | (~np.isfinite(got) & (self.kind is Kind.FLOAT_LIMITS)))

    def _other_precision(self, found: Difference) -> Difference:
        if self.kind is not Kind.ORDINARY:
            log = io.StringIO()
            with np.errstate(all="log", call=log):
                self._ask(found, np.copy)
            # After an overflow, what comes out depends on the order of steps and on the chip.
            is_open = self.kind is Kind.FLOAT_LIMITS or self.saturates
            if is_open and ("overflow" in log.getvalue() or (self.saturates and self._overflows(found))):
                return found.without(True)
            if "in cast" in log.getvalue() and found.actual.dtype.kind in "iu":
                return found.without(True)
        for convert, wide in ((_computed, False), (widened, True)):
            if found and (other := self._ask(found, convert, wide)) is not None:
                found = found.within(_slack(found, other))
        return found

    def _overflows(self, found: Difference) -> bool:
        """A formula raises no flag, but has no finite result somewhere that it has one in double precision."""
        everywhere = replace(found, at=np.arange(found.actual.size))
        single, double = self._ask(everywhere, _computed), self._ask(everywhere, widened, wide=True)
        return single is not None and double is not None and bool((np.isfinite(double) & ~np.isfinite(single)).any())

    def _other_integers(self, found: Difference) -> Difference:
        """The reference may wrap around where a kernel does not, or be exact where a kernel converts to float32."""
        if self.kind is Kind.ORDINARY or not any(array.dtype.kind in "iu" for array in arrays_in(self.arguments)):
            return found
        if (exact := self._ask(found, _long, wide=True)) is not None:
            found = found.without(distance(found.got, exact) <= found.allowed)
        if found and is_float(found.actual.dtype) and (rounded := self._ask(found, _as_in_float32)) is not None:
            found = found.within(_slack(found, rounded))
        return found

    def _attributes(self, found: Difference) -> Difference:
        """In double precision it shows whether a float attribute counts as its 32 bits or as its shortest decimal."""
        if found.actual.dtype not in (np.float64, np.complex128):
            return found
        slack = np.zeros(found.at.size)
        for name, value in self.arguments.items():
            if isinstance(value, float) and float(single := np.float32(value)) != float(str(single)):
                nearby = replace(self, arguments={**self.arguments, name: float(single + np.spacing(single))})
                if (other := nearby._ask(found, widened, wide=True)) is not None:
                    slack += _slack(found, other)
        return found.within(np.where(slack < _HALF * np.maximum(np.abs(found.want), 1), slack, 0))  # but no step

    def _rounding(self, found: Difference) -> Difference:
        """A right result for inputs that are off by a rounding error is right, unless they lie exactly on a step."""
        floats = [array for array in arrays_in(self.arguments) if array.dtype.kind in "fVc" and array.size]
        if not floats:
            return found
        size = max(array.size for array in floats)
        unit = _DOUBLE if all(array.dtype in (np.float64, np.complex128) for array in floats) else _SINGLE
        drift = unit * size**0.5  # of a plain running sum
        step = max(4 * unit, drift / 4, _HALF * (not self.is_plain and any(a.dtype == np.float16 for a in floats)))
        slacks = np.zeros((len(floats) + 1, found.at.size))
        slacks[-1] = drift * np.nan_to_num(np.abs(found.want), posinf=0) * (found.actual.dtype.kind not in "biu")
        for trial in range(min(_TRIALS, max(_MOST_TRIED // size, 4))):
            for slack, array in zip(slacks, floats, strict=False):
                moved = _mover(step * (-1) ** trial, trial // 2, _computed, array)
                if (other := self._ask(found, moved)) is not None:
                    np.maximum(slack, _slack(found, other), out=slack)
            if not found.within(slacks.sum(axis=0)):
                break
        excused = found.excess <= slacks.sum(axis=0)
        return found.without(excused & ~self._on_a_step(found)) if excused.any() else found

    def _on_a_step(self, found: Difference) -> Array:
        """There a hair's change of the inputs has an effect, and twice that change has the same."""
        on_step = np.zeros(found.at.size, bool)
        start = self._ask(found, widened, wide=True)
        for sign in (1, -1):
            once, twice = (self._ask(found, _mover(sign * _HAIR * times, 0, widened), wide=True) for times in (1, 2))
            if start is not None and once is not None and twice is not None:
                jump = distance(once, start)
                on_step |= (jump > found.allowed) & (distance(once, twice) <= jump / 100)
        return on_step

    def _ask(self, found: Difference, convert: Convert, wide: bool = False) -> Array | None:
        """The reference's values at the wrong elements, for converted inputs."""
        try:
            converted = {name: each_array(convert, value) for name, value in self.arguments.items()}
            answer = np.asarray(self.oracle(converted, wide)[found.name])
            if answer.shape != found.actual.shape:
                return None
            values, dtype = answer.reshape(-1)[found.at], found.actual.dtype
            if values.dtype.hasobject or (values.dtype.kind in "iu" and dtype.kind in "iu"):
                values = values.astype(dtype)
            return widened(values)
        except Exception:  # it was written for other dtypes, and owes these no answer
            return None


def _slack(found: Difference, other: Array) -> Array:
    gap = np.nan_to_num(distance(other, found.want), nan=np.inf, posinf=np.inf)
    # Between two indices or two truths, nothing is nearer or farther.
    return np.where(gap > 0, np.inf, 0) if found.actual.dtype.kind in "biu" else _MARGIN * gap


def _computed(array: Array) -> Array:
    """In the precision that a kernel computes it in."""
    return array.astype(np.float32) if is_float(array.dtype) and array.itemsize < 4 else array.copy()


def _long(array: Array) -> Array:
    if array.dtype.kind not in "iu":
        return widened(array)
    return array.astype(np.int64 if array.itemsize < 8 else object)


def _as_in_float32(array: Array) -> Array:
    return array.astype(np.float32) if array.dtype.kind in "iu" and array.itemsize >= 4 else _computed(array)


def _mover(step: float, seed: int, convert: Convert, only: Array | None = None) -> Convert:
    """It moves each element by between half of `step` and all of it, up or down, relative to its size."""
    rng = np.random.default_rng(seed)

    def moved(array: Array) -> Array:
        copy = convert(array)
        if array.dtype.kind in "fVc" and (only is None or array is only):
            factors = rng.uniform(-0.5, 0.5, array.shape)
            copy *= np.asarray(1 + step * (factors + np.copysign(0.5, factors)), copy.real.dtype)
        return copy

    return moved
