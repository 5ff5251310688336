"""Compare a kernel's output with the reference's, and say where they differ most."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from msopgen.host.aicpu.program import UNWRITTEN
from msopgen.host.calls import strings
from msopgen.host.calls.request import Array

# Relative and absolute. Other dtypes must match exactly.
TOLERANCES = {
    "float16": (2e-3, 1e-3),
    "bfloat16": (1.6e-2, 1e-2),
    "float32": (1e-5, 1e-5),
    "float64": (1e-10, 1e-10),
    "complex64": (1e-5, 1e-5),
    "complex128": (1e-10, 1e-10),
}
_MANY = 100
_BLOCK = 1 << 15  # the temporaries of one block stay in the processor's cache


@dataclass(frozen=True)
class Difference:
    """The elements of one output that are outside the tolerance."""

    name: str
    actual: Array
    at: Array  # flat positions
    got: Array
    want: Array
    rtol: float
    atol: float

    def __bool__(self) -> bool:
        return bool(self.at.size)

    @property
    def excess(self) -> Array:
        """By how much each is outside. It is infinite where one side has no finite value."""
        excess: Array = np.nan_to_num(distance(self.got, self.want) - self.allowed, nan=np.inf, posinf=np.inf)
        return excess

    @property
    def allowed(self) -> Array:
        return np.where(np.isfinite(self.want), self.atol + self.rtol * np.abs(self.want + 0.0), 0)

    @property
    def worst(self) -> int:
        return int(self.at[self.excess.argmax()])

    def without(self, excused: Any) -> Difference:
        kept = ~np.broadcast_to(excused, self.at.shape)
        return replace(self, at=self.at[kept], got=self.got[kept], want=self.want[kept])

    def within(self, slack: Any) -> Difference:
        """Without those that this much more tolerance covers. An infinite slack lets anything pass."""
        return self.without(self.excess <= slack)

    def __str__(self) -> str:
        name, actual, worst = self.name, self.actual, int(self.excess.argmax())
        got, want = self.got[worst : worst + 1], self.want[worst : worst + 1]
        lines = [
            f"`{name}` differs from the reference in {self.at.size} of {actual.size} elements "
            f"(rtol {self.rtol:g}, atol {self.atol:g})",
            f"  worst: {name}[{_index(self.at[worst], actual)}] is {got[0]}, expected {want[0]}, "
            f"off by {float(distance(got, want)[0]):.3g}",
        ]
        pattern = actual.reshape(-1)[self.at].view(np.uint8).reshape(self.at.size, -1) == UNWRITTEN
        if (unwritten := self.at[pattern.all(axis=1)]).size:
            first = f"{name}[{_index(unwritten.min(), actual)}]"
            lines.append(f"  {unwritten.size} of them look unwritten, from {first}: an output does not start as zeros")
        return "\n".join(lines)


def widened(array: Array) -> Array:
    """Floats in double precision, so that the reference adds no rounding of its own."""
    if array.dtype.kind in "biuO":
        return array.copy()
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def _numbers(expected: Any) -> Array | None:
    try:
        array = np.asarray(expected)
    except ValueError:
        return None
    return None if array.dtype.kind in "OSU" else array


def distance(a: Array, b: Array) -> Array:
    """0 between equal infinities and between NaNs."""
    exact = np.clongdouble if {a.dtype.kind, b.dtype.kind} & set("biu") else np.result_type(a, b)
    with np.errstate(all="ignore"):
        gap = np.abs(a.astype(exact) - b.astype(exact)).astype(np.float64)
        return np.where((a == b) | ((a != a) & (b != b)), 0, gap)


def mismatch(
    name: str, actual: Array, expected: Any, rtol: float | None, atol: float | None
) -> Difference | str | None:
    """Text, where the two cannot be compared as numbers."""
    if actual.dtype.hasobject:
        return _string_mismatch(name, actual, expected)
    numbers = _numbers(expected)
    if numbers is None:
        return f"the reference's `{name}` is not an array of numbers: {expected!r:.80}"
    if actual.shape != numbers.shape:
        return f"`{name}` has shape {actual.shape}, but the reference's has {numbers.shape}"
    # A bool that is neither 0 nor 1 is not true: it was never written.
    got, want = (actual.view(np.uint8) if actual.dtype == bool else actual).reshape(-1), numbers.reshape(-1)
    if actual.dtype.kind in "iu" and numbers.dtype.kind in "iu":
        want = want.astype(actual.dtype, copy=False)  # NumPy adds up in 64 bits, and the kernel can only wrap around
    usual = TOLERANCES.get(actual.dtype.name, (0.0, 0.0))
    rtol = usual[0] if rtol is None else rtol
    atol = (usual[1] and usual[1] * _scale(want)) if atol is None else atol
    starts = range(0, got.size, _BLOCK)
    found = [
        start + _outside(got[start : start + _BLOCK], want[start : start + _BLOCK], rtol, atol) for start in starts
    ]
    at = np.concatenate([np.empty(0, np.intp), *found])
    return Difference(name, actual, at, widened(got[at]), widened(want[at]), rtol, atol) or None


def _outside(actual: Array, expected: Array, rtol: float, atol: float) -> Array:
    """Positions in one block. Most elements are settled by the first, plain test."""
    got, want = widened(actual), widened(expected)
    with np.errstate(all="ignore"):
        is_plain = got.dtype.kind in "fc" and want.dtype.kind in "fc"
        at = np.flatnonzero(~(np.abs(got - want) < atol + rtol * np.abs(want)) if is_plain else got != want)
        if not at.size:
            return at
        got, want = got[at], want[at]
        allowed = np.where(np.isfinite(want), atol + rtol * np.abs(want + 0.0), 0)
        same = distance(got, want) <= allowed
        if got.dtype.kind == want.dtype.kind == "f":
            same |= got == widened(want.astype(actual.dtype))  # a float16 rightly overflows to infinity
    wrong: Array = at[~same]
    return wrong


def _scale(want: Array) -> float:
    """Where all values are small, as probabilities are, the usual atol would let zeros pass.

    A few values can be small by chance, and tiny ones are the reference's rounding of zero.
    """
    largest = 0.0
    for start in range(0, want.size, _BLOCK):
        block = widened(want[start : start + _BLOCK]) + 0.0
        if (largest := max(largest, float(np.abs(block[np.isfinite(block)]).max(initial=0)))) >= 1:
            return 1
    return max(float(f"{largest:.1g}"), 1e-4) if want.size >= _MANY and largest > 1e-12 else 1


def _index(position: int, array: Array) -> str:
    return ", ".join(str(at) for at in np.unravel_index(position, array.shape)) or "()"


def _string_mismatch(name: str, actual: Array, expected: Any) -> str | None:
    want = np.asarray(expected, object)
    if not strings.holds_text(want):
        return f"the reference's `{name}` is not an array of strings: {expected!r:.80}"
    if actual.shape != want.shape:
        return f"`{name}` has shape {actual.shape}, but the reference's has {want.shape}"
    wrong = np.flatnonzero(strings.encoded(actual) != strings.encoded(want))
    if not wrong.size:
        return None
    first = wrong[0]
    return (
        f"`{name}` differs from the reference in {wrong.size} of {actual.size} elements\n"
        f"  first: {name}[{_index(first, actual)}] is {actual.flat[first]!r:.80}, expected {want.flat[first]!r:.80}"
    )
