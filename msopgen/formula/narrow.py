"""Narrow dtypes are computed in wider ones. Here are the steps at which that would give another answer than NumPy's."""

from __future__ import annotations

import math

from msopgen.formula.functions import Typing
from msopgen.formula.nodes import (
    Branch,
    Cast,
    Constant,
    Contract,
    Gather,
    Input,
    Join,
    Load,
    Map,
    Reduce,
    Scatter,
    Value,
    function_of,
    values_of,
)
from msopgen.model.dtypes import DType

# Integers of 8 and 16 bits are widened for these, as in C. uint32 wraps around, as in both C and NumPy.
MODULAR = ("+", "-", "*", "neg", "square")
HALVES = (DType.FLOAT16, DType.BFLOAT16)
NARROW_INTEGERS = (DType.INT8, DType.UINT8, DType.INT16, DType.UINT16, DType.UINT32)
WITHIN_UINT32 = {DType.BOOL, DType.UINT8, DType.UINT16, DType.UINT32}


def overflows(value: Value) -> bool:
    return function_of(value) in (*MODULAR, "**") or isinstance(value, Contract | Scatter)


def narrowed_by(value: Value) -> set[DType | int]:
    """The dtypes and ports that decide the width of a step, if it has to be narrow.

    A number is rounded before it is compared with stored elements, and `<<`, `~` and arithmetic wrap around.
    """
    if value.varies and overflows(value):
        return sources_of(value, computes=True, fits=range(2**32))
    if not (isinstance(value, Map) and value.varies):
        return set()
    if value.function.name in ("<<", "~"):
        return sources_of(value, computes=True)
    numbers = [arg for arg in value.args if not arg.varies and not _is_exact(arg)]
    if value.function.typing is Typing.COMPARISON and numbers:
        return sources_of(next(arg for arg in value.args if arg.varies), computes=False)
    return set()


def sources_of(root: Value, computes: bool, fits: range | None = None) -> set[DType | int]:
    """Nothing, unless each step from them only moves or chooses elements, or with `computes` keeps their type.

    A step with a whole number outside `fits` keeps no type.
    """

    def inner(value: Value) -> list[Value]:
        name = value.function.name if isinstance(value, Map | Reduce) else ""
        numbers = (arg.value for arg in value.args if isinstance(arg, Constant))
        if fits and any(type(number) is int and number not in fits for number in numbers):
            return []
        if isinstance(value, Branch) or name == "where":
            args = value.args[1:]
        elif isinstance(value, Load | Gather):
            args = value.args[:1]
        elif computes and isinstance(value, Scatter):
            args = value.base, value.terms
        elif (
            isinstance(value, Join)
            or (computes and isinstance(value, Contract))
            or name in ("neg", "abs", "maximum", "minimum", "amax", "amin")
            or (
                computes
                and isinstance(value, Map)
                and value.function.typing in (Typing.NUMBER, Typing.BITS, Typing.SHIFT)
            )
        ):
            args = value.args
        else:
            return []
        return [arg for arg in args if arg.varies or not (computes or _is_exact(arg))]

    ends = [value for value in values_of([root], inner) if not (value.varies and inner(value))]
    # A condition is narrower than any integer.
    ends = [end for end in ends if not (computes and function_of(end) in ("<", "<=", ">", ">=", "==", "!="))]
    found = {end.port if isinstance(end, Input) else end.to for end in ends if isinstance(end, Input | Cast)}
    return found if all(isinstance(end, Input | Cast) for end in ends) else set()


def _is_exact(value: Value) -> bool:
    """Whether both float16 and bfloat16 hold it."""
    if not isinstance(value, Constant) or isinstance(value.value, str):
        return isinstance(value, Constant)
    number = abs(value.value)
    if not 2**-14 <= number <= 2**15:
        return number in (0, math.inf)
    return (math.frexp(number)[0] * 256).is_integer()
