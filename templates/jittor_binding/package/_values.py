"""From a caller's values to Vars and attributes."""

from __future__ import annotations

import operator
from numbers import Integral, Real
from typing import NamedTuple

import jittor as jt
import numpy as np

from ._dtypes import CODES, JITTOR

_KIND_ORDER = {"b": 0, "i": 1, "u": 1, "f": 2}


class Scalar:
    """Hands a Var of one element to a kernel with rank 0, which Jittor itself cannot express."""

    def __init__(self, var):
        if not isinstance(var, jt.Var) or var.numel() != 1:
            raise TypeError("Scalar takes a Var of one element")
        self.var = var
        self.dtype = var.dtype


class Tensor(NamedTuple):
    port: int
    var: jt.Var
    scalar: bool

    @property
    def dtype(self):
        return str(self.var.dtype)

    @property
    def shape(self):
        return () if self.scalar else tuple(self.var.shape)


def tensor(port, value, choices=()):
    """A Python number or list takes the best of the dtypes in `choices`. Anything else keeps its own."""
    if isinstance(value, jt.Var):
        return Tensor(port, value, False)
    if isinstance(value, Scalar):
        return Tensor(port, value.var, True)
    array = np.asarray(value)
    dtype = array.dtype.name if hasattr(value, "dtype") else _best(array, choices)
    if dtype not in JITTOR:
        raise TypeError(f"has dtype {array.dtype}, which Jittor lacks")
    if not can_hold(array.shape):
        raise TypeError(f"has the shape {list(array.shape)}, which Jittor cannot hold")
    return Tensor(port, _var(array, dtype), array.ndim == 0)


def can_hold(shape):
    """A Var packs up to ten signed sizes into one word."""
    return len(shape) <= 10 and sum(size.bit_length() + 1 for size in shape) < 64


def _best(array, choices):
    """As in NumPy: the widest dtype of the simplest kind that holds the values."""
    dtypes = {name: np.dtype("float16" if name == "bfloat16" else name) for name in choices}
    order = {name: (_KIND_ORDER[dtype.kind], -dtype.itemsize, dtype.kind) for name, dtype in dtypes.items()}
    fitting = [name for name in order if order[name][0] >= _KIND_ORDER.get(array.dtype.kind, len(_KIND_ORDER))]
    return min(fitting, key=order.get, default=array.dtype.name)


def _var(array, dtype):
    if dtype == "bfloat16":
        # Jittor takes no such array, and its own cast cuts off where it should round.
        bits = _var(_bfloat16_bits(array).reshape(-1), "uint16")
        copy = "std::memcpy(out0->mem_ptr, in0->mem_ptr, in0->size);"
        return jt.code(bits.shape, dtype, [bits], cpu_src=copy).reshape(array.shape or (1,))
    converted = array.astype(dtype, order="C", copy=False)
    if converted is not array and converted.dtype.kind in "iu" and (converted != array).any():
        raise TypeError(f"does not fit into {dtype}")
    # `jt.array` would narrow 64 bits to 32, and follow the mixed-precision setting.
    with jt.flag_scope(auto_convert_64_to_32=0):
        return jt.ops.array(converted)


def _bfloat16_bits(array):
    floats = array.astype(np.float32)
    bits = floats.view(np.uint32).astype(np.int64)
    return np.where(np.isnan(floats), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def dtype_name(value):
    """From a name, or from a dtype of Jittor or NumPy."""
    if isinstance(value, (str, jt.NanoString)):
        name = str(value)
    elif callable(value) and not isinstance(value, type):  # `jt.float32` is the function that casts
        name = getattr(value, "__name__", "")
    else:
        name = "" if value is None else np.dtype(value).name
    name = {"float": "float32", "double": "float64", "half": "float16"}.get(name, name)
    if name not in CODES:
        raise TypeError(f"{value!r} is not a dtype")
    return name


def attribute(kind, value):
    """As plain Python values, with dtypes by name. Raises TypeError if it is of another kind."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if kind.startswith("list_") and isinstance(value, (list, tuple, range, jt.NanoVector)):
        return [attribute(kind[len("list_") :], item) for item in value]
    if kind == "int" and not isinstance(value, bool) and -(2**63) <= operator.index(value) < 2**63:
        return operator.index(value)
    if kind == "float" and isinstance(value, Real) and not isinstance(value, bool):
        return float(value)
    if kind == "bool" and isinstance(value, Integral) and value in (0, 1):
        return bool(value)
    if kind == "string" and isinstance(value, str):
        return value
    if kind == "type":
        return dtype_name(value)
    raise TypeError
