"""Compare a kernel's output with the reference's, and say where they differ most."""

from __future__ import annotations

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


def _scale(want: Array) -> float:
    """Where all values are small, as probabilities are, the usual atol would let zeros pass.

    A few values can be small by chance, and tiny ones are the reference's rounding of zero.
    """
    largest = float(np.abs(want[np.isfinite(want)]).max(initial=0))
    return min(max(float(f"{largest:.1g}"), 1e-4), 1) if want.size >= _MANY and largest > 1e-12 else 1


def _string_mismatch(name: str, actual: Array, expected: Any) -> str | None:
    want = np.asarray(expected, object)
    if not strings.holds_text(want):
        return f"the reference's `{name}` is not an array of strings: {expected!r:.80}"
    if actual.shape != want.shape:
        return f"`{name}` has shape {actual.shape}, but the reference's has {want.shape}"
    wrong = np.flatnonzero(strings.encoded(actual) != strings.encoded(want))
    if not wrong.size:
        return None
    index = ", ".join(str(at) for at in np.unravel_index(wrong[0], actual.shape)) or "()"
    return (
        f"`{name}` differs from the reference in {wrong.size} of {actual.size} elements\n"
        f"  first: {name}[{index}] is {actual.flat[wrong[0]]!r:.80}, expected {want.flat[wrong[0]]!r:.80}"
    )


def mismatch(
    name: str, actual: Array, expected: Any, rtol: float | None, atol: float | None, slack: Array | None = None
) -> str | None:
    """`slack` widens the tolerance element by element, and lets anything pass where it is infinite."""
    if actual.dtype.hasobject:
        return _string_mismatch(name, actual, expected)
    numbers = _numbers(expected)
    if numbers is None:
        return f"the reference's `{name}` is not an array of numbers: {expected!r:.80}"
    if actual.shape != numbers.shape:
        return f"`{name}` has shape {actual.shape}, but the reference's has {numbers.shape}"
    if actual.dtype.kind in "iu" and numbers.dtype.kind in "iu":
        numbers = numbers.astype(actual.dtype)  # NumPy adds up in 64 bits, and the kernel can only wrap around
    want = widened(numbers).reshape(-1)
    usual = TOLERANCES.get(actual.dtype.name, (0.0, 0.0))
    rtol, atol = usual[0] if rtol is None else rtol, usual[1] * _scale(want) if atol is None else atol
    # A bool that is neither 0 nor 1 is not true: it was never written.
    got = widened(actual.view(np.uint8) if actual.dtype == bool else actual).reshape(-1)
    with np.errstate(all="ignore"):
        same = (got == want) | ((got != got) & (want != want))
        if got.dtype.kind == want.dtype.kind == "f":
            same |= got == widened(want.astype(actual.dtype))  # a float16 rightly overflows to infinity
        error = np.abs(got.astype(np.clongdouble) - want)
        allowed = np.where(np.isfinite(want), atol + rtol * np.abs(want.astype(np.clongdouble)), 0)
        if slack is not None:
            allowed = allowed + slack.reshape(-1)
            same |= np.isinf(allowed)
        wrong = ~same & ~(error <= allowed)
        badness = np.where(wrong, np.nan_to_num(error - allowed, nan=np.inf), -1)
    if not wrong.any():
        return None
    worst = int(badness.argmax())
    index = ", ".join(str(at) for at in np.unravel_index(worst, actual.shape)) or "()"
    lines = [
        f"`{name}` differs from the reference in {wrong.sum()} of {wrong.size} elements (rtol {rtol:g}, atol {atol:g})",
        f"  worst: {name}[{index}] is {got[worst]}, expected {want[worst]}, off by {float(error[worst]):.3g}",
    ]
    pattern = np.ascontiguousarray(actual).reshape(-1).view(np.uint8).reshape(wrong.size, -1) == UNWRITTEN
    if unwritten := int((pattern.all(axis=1) & wrong).sum()):
        lines.append(f"  {unwritten} of them look unwritten: an output does not start as zeros")
    return "\n".join(lines)
