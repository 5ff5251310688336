"""Finds outputs of bytes that one chain of casts can round and store.

A chip's casts stop at the ends of a type, where a formula wraps around. So they serve only for a value that is clipped,
or that is a fraction of its row's largest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from msopgen.formula.ascendc.widths import range_of
from msopgen.formula.nodes import Cast, Constant, Convert, Load, Map, NewAxis, Reduce, Value, function_of, with_args
from msopgen.model.dtypes import DType
from msopgen.model.rules import Call, Literal

_LAST = (Literal(-1), Call("list", (Literal(-1),)))


def saturated(value: Value, dtypes: Sequence[DType]) -> Value | None:
    """The float of which the nearest byte is the value, as a port of those dtypes holds it."""
    if list(dtypes) not in ([DType.INT8], [DType.UINT8]):
        return None
    while value.types == (DType.INT32,) and (
        isinstance(value, Convert) or (isinstance(value, Cast) and value.stored == tuple(dtypes))
    ):
        value = value.source
    least, most = range_of(dtypes[0])
    low, high, clips, is_rounded = -math.inf, math.inf, [], False
    # Rounding and clipping at whole numbers can be done in either order.
    while value.varies and value.types == (DType.FLOAT32,):
        name, bound = function_of(value), _number(value.args[-1]) if value.args else math.nan
        if name == "maximum" and bound.is_integer() and least <= bound <= min(high, most):
            low = max(low, bound)
        elif name == "minimum" and bound.is_integer() and max(low, least) <= bound <= most:
            high = min(high, bound)
        elif name != "rint":
            break
        is_rounded |= name == "rint"
        if name != "rint" and bound != (least if name == "maximum" else most):
            clips.append(value)
        value = value.args[0]
    size = _largest(value)
    if not (is_rounded and value.varies and max(low, -size) > least - 0.25 and min(high, size) < most + 0.25):
        return None
    for clip in reversed(clips):
        value = with_args(clip, [value, clip.args[1]], name="")
    return value


def _number(value: Value) -> float:
    """NaN for anything else."""
    return float(value.value) if isinstance(value, Constant) else math.nan


def _scaled(value: Value) -> tuple[Value, float]:
    """As another value times a positive number."""
    name = function_of(value)
    if name in ("*", "/") and 0 < (number := _number(value.args[1])) < math.inf:
        inner, factor = _scaled(value.args[0])
        return inner, factor * number if name == "*" else factor / number
    if name == "*" and 0 < (number := _number(value.args[0])) < math.inf:
        inner, factor = _scaled(value.args[1])
        return inner, factor * number
    return value, 1.0


def _largest(value: Value) -> float:
    """A bound on its size, if it is `x / scale` or `x * (number / scale)`."""
    value, factor = _scaled(value)
    if function_of(value) == "*" and function_of(value.args[1]) == "/":
        (number, scale), top = value.args[1].args, value.args[0]
        factor *= abs(_number(number))
    elif function_of(value) == "/":
        top, scale = value.args
    else:
        return math.inf
    top, own = _scaled(top)
    share = _share(scale, top, is_kept=True)
    return factor * own / share if share > 0 and factor > 0 else math.inf


def _share(scale: Value, x: Value, is_kept: bool) -> float:
    """The scale is at least that much of the largest size in x's row. Without `is_kept`, it lacks the last axis."""
    scale, factor = _scaled(scale)
    name = function_of(scale)
    if name == "maximum" or (name == "+" and _number(scale.args[1]) >= 0):
        return factor * max(_share(arg, x, is_kept) for arg in scale.args)
    if isinstance(scale, Load) and is_kept and len(scale.index) == 1:
        (view,) = scale.index
        return factor * _share(scale.source, x, False) if isinstance(view, NewAxis) and view.axis.typed in _LAST else 0
    if not isinstance(scale, Reduce) or scale.function.name != "amax" or scale.keep_dims.typed != Literal(is_kept):
        return 0
    of_sizes = isinstance(scale.terms, Map) and function_of(scale.terms) == "abs" and scale.terms.args[0] is x
    return factor if of_sizes and (is_kept or scale.axes.typed in _LAST) else 0
