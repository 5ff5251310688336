"""`math` and NumPy on sizes and attributes, which would fix or refuse a symbol."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from msopgen.readers.pytorch.subject import Subject
from msopgen.readers.pytorch.symbols import SYMBOLIC


def _log2(value: Any) -> Any:
    return torch.sym_float(value).__sym_log2__() if isinstance(value, SYMBOLIC) else math.log2(value)


_SYMBOLIC: dict[str, Callable[..., Any]] = {
    "sqrt": torch.sym_sqrt,
    "pow": lambda base, exponent: torch.sym_float(base) ** exponent,
    "log2": _log2,
    "log10": lambda value: _log2(value) * math.log10(2),
    "log": lambda value, base=None: _log2(value) * math.log(2) if base is None else _log2(value) / _log2(base),
}


def _in_math(name: str) -> Callable[..., Any]:
    plain = getattr(math, name)
    return lambda *args: (_SYMBOLIC[name] if any(isinstance(arg, SYMBOLIC) for arg in args) else plain)(*args)


def _as_method(name: str) -> Callable[..., Any]:
    """NumPy calls an object's method of the function's name. `float` fixes the symbol, which gets a note."""
    return lambda *args: _SYMBOLIC[name](*args) if name in _SYMBOLIC else float(getattr(np, name)(*map(float, args)))


_MATH = {name: _in_math(name) for name in _SYMBOLIC}
_SWAPS = {id(math): SimpleNamespace(**vars(math) | _MATH)} | {id(getattr(math, k)): v for k, v in _MATH.items()}
_UFUNCS = {item.__name__ for item in vars(np).values() if isinstance(item, np.ufunc)}
_METHODS: dict[str, Any] = {
    name: _as_method(name) for name in _UFUNCS if not any(hasattr(kind, name) for kind in SYMBOLIC)
}


@contextmanager
def symbolic_math(subject: Subject) -> Iterator[None]:
    names = vars(subject.file)
    swapped = {name: _SWAPS[id(value)] for name, value in names.items() if id(value) in _SWAPS}
    whole, real = (patch.multiple(kind, create=True, **_METHODS) for kind in SYMBOLIC)
    with patch.dict(names, swapped), whole, real:
        yield
