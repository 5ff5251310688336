"""From a Python caller's values to attributes."""

from __future__ import annotations

import operator
import struct
from numbers import Integral, Real
from typing import Any

import numpy as np

from msopgen.host.calls.arrays import named_dtype
from msopgen.host.calls.client import encode_attr
from msopgen.host.calls.request import Request
from msopgen.host.errors import HostCode, host_error
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind
from msopgen.spelling import aicpu

_SEQUENCES = (list, tuple, range, np.ndarray)


def add_attribute(request: Request, name: str, kind: AttrKind | None, value: object) -> None:
    """Without a definition to state the `kind`, the value's type decides it."""
    try:
        kind = kind or _kind_of(value)
        request.values[name] = converted = _convert(kind, value)
        request.attrs.append(encode_attr(name, kind.value, _numbered(converted)))
    except (TypeError, ValueError, KeyError, OverflowError, struct.error):
        wanted = f"of kind {kind.value}" if kind else "a number, bool, string, dtype, or a list of one of these"
        message = f"{request.op_type}: attribute `{name}` must be {wanted}, not {value!r:.80}"
        raise host_error(HostCode.BAD_ARGUMENT, message) from None


def _numbered(value: object) -> object:
    if isinstance(value, list):
        return [_numbered(item) for item in value]
    return aicpu.CODES[value] if isinstance(value, DType) else value


def _convert(kind: AttrKind, value: Any) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if kind.is_list and isinstance(value, _SEQUENCES):
        return [_convert(kind.element, item) for item in value]
    if kind is AttrKind.INT and not isinstance(value, bool):
        return operator.index(value)
    if kind is AttrKind.FLOAT and isinstance(value, Real) and not isinstance(value, bool):
        return float(value)
    if kind is AttrKind.BOOL and isinstance(value, Integral) and value in (0, 1):
        return bool(value)
    if kind is AttrKind.STRING and isinstance(value, str):
        return value
    if kind is AttrKind.TYPE and (dtype := named_dtype(value)):
        return dtype
    raise TypeError


def _kind_of(value: object) -> AttrKind:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, _SEQUENCES):
        kinds = {_kind_of(item) for item in value} or {AttrKind.INT}
        (kind,) = {AttrKind.FLOAT} if kinds == {AttrKind.INT, AttrKind.FLOAT} else kinds
        return AttrKind(f"list_{kind.value}")
    scalars = {bool: AttrKind.BOOL, int: AttrKind.INT, float: AttrKind.FLOAT, str: AttrKind.STRING}
    if type(value) not in scalars and named_dtype(value) is None:
        raise TypeError
    return scalars.get(type(value), AttrKind.TYPE)
