"""Compare results as the tools of case files do: a share of the elements may miss a tolerance."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from msopgen.host.calls.request import Array
from msopgen.readers.msopst import Dialect, Threshold
from msopgen.testing.compare import TOLERANCES

_MSOPST = Threshold(0.01, 0.05)
_GROSS = 0.1  # msopst lets no element be off by this much
_LEAST_DEFAULT = 1e-4  # the scripts of case files compute in the kernel's own precision
_ROUNDED_ZERO = 1e-12


def threshold_mismatch(
    name: str,
    actual: Array,
    expected: Any,
    stated: Threshold | None,
    dialect: Dialect = Dialect.MSOPST,
    origin: Callable[[Array], str] = lambda at: "",
) -> str | None:
    """A stated threshold means what it does to the file's own tool. A default one never lets zeros pass.

    `origin` gives a line on the elements at some flat positions.
    """
    try:
        numbers = np.asarray(expected)
    except ValueError:
        numbers = np.empty(0, object)
    if numbers.dtype.kind in "OSU":
        return f"the expected `{name}` is not an array of numbers: {expected!r:.80}"
    if numbers.size != actual.size:
        return f"`{name}` has shape {actual.shape}, but the expected one has {numbers.shape}"
    is_float = actual.dtype.name in TOLERANCES
    rtol, atol = TOLERANCES.get(actual.dtype.name, (0.0, 0.0))
    usual = _MSOPST if dialect is Dialect.MSOPST else Threshold(max(rtol, _LEAST_DEFAULT) if is_float else 0, 0)
    allowed, share = stated or usual
    wide: Any = (
        np.complex128 if "c" in actual.dtype.kind + numbers.dtype.kind else np.float64 if is_float else np.longdouble
    )
    with np.errstate(all="ignore"):
        rounded = numbers.astype(actual.dtype) if is_float and actual.dtype.kind == numbers.dtype.kind else numbers
        got, want = actual.reshape(-1).astype(wide), rounded.reshape(-1).astype(wide)
        is_same = (got == want) | ((got != got) & (want != want))
        absolute = np.where(is_same, 0, np.nan_to_num(np.abs(got - want), nan=np.inf, posinf=np.inf))
        error = np.nan_to_num(absolute / np.maximum(np.abs(got), np.abs(want)), nan=np.inf)
    if stated and dialect is Dialect.COMMUNITY:
        error = np.where(absolute < 1, absolute, error)
    else:
        error[absolute <= (allowed if stated or not is_float else _shrunk(allowed, want, actual.dtype))] = 0
    is_dropped = False if stated else (got == 0) & (absolute > atol)
    misses = (error > allowed) | is_dropped
    gross = max(_GROSS, allowed)
    if misses.sum() <= share * error.size and (dialect is Dialect.COMMUNITY or error.max(initial=0) < gross):
        return None
    missed, worst = int(misses.sum()), int((error + misses).argmax())
    index = ", ".join(str(at) for at in np.unravel_index(worst, actual.shape)) or "()"
    limit = f"{share * 100:g}% may be" + (f", and none by {gross:g}" if dialect is Dialect.MSOPST else "")
    lines = [
        f"`{name}` is off by more than {allowed:g} in {missed} of {error.size} elements; {limit}",
        f"  worst: {name}[{index}] is {actual.reshape(-1)[worst]}, expected {numbers.reshape(-1)[worst]}"
        + origin(np.flatnonzero(misses | (error >= gross))),
    ]
    if not stated and absolute[worst] <= allowed:
        lines.append("  help: the default threshold shrinks for small values, so that zeros cannot pass; or state one")
    return "\n".join(lines)


def _shrunk(allowed: float, want: Array, dtype: np.dtype[Any]) -> float:
    """The absolute error that is allowed, in proportion to the largest expected value if that is below 1."""
    largest = float(np.abs(want[np.isfinite(want)]).max(initial=0))
    if largest <= _ROUNDED_ZERO:
        return allowed
    step = float(np.finfo(np.float16).smallest_subnormal) if dtype == np.float16 else 0
    return max(allowed * min(largest, 1), step)
