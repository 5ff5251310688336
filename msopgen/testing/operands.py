"""Whether a reference computes with an integer attribute, or counts by it. Only an operand can take a wide value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from msopgen.testing.arguments import Arguments


class _Operand(np.ndarray[Any, Any]):
    """A number for arithmetic alone: no size, axis, count, exponent or choice. So is a number made from it."""

    met: list[np.ufunc]  # those that have joined it with an array

    def _refuse(self) -> NoReturn:
        raise TypeError

    __bool__ = __int__ = __float__ = __index__ = _refuse

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if ufunc in (np.power, np.float_power, np.ldexp, np.exp2):
            self._refuse()
        result = getattr(ufunc, method)(*map(np.asarray, inputs), **keywords)
        if np.ndim(result):
            self.met.append(ufunc)
            return result
        return _operand(result, self.met)


def _operand(value: Any, met: list[np.ufunc]) -> _Operand:
    made = np.array(value).view(_Operand)
    made.met = met
    return made


def is_operand(reference: Callable[[Any], Any], given: Arguments, name: str) -> bool:
    """It is given as a float, which no shift, slice or `range` takes."""
    met: list[np.ufunc] = []
    setattr(given, name, _operand(float(getattr(given, name)), met))
    try:
        with np.errstate(all="ignore"):
            reference(given)
    except Exception:
        return False
    return bool(met)
