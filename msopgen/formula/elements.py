"""Building the values that are computed element by element, and conditionals."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable

from msopgen.diagnostics import did_you_mean
from msopgen.expr.parser import ExprError
from msopgen.formula.functions import FUNCTIONS
from msopgen.formula.nodes import (
    Attribute,
    Branch,
    Cast,
    Constant,
    Contract,
    Graph,
    Input,
    Map,
    Moved,
    Position,
    Reduce,
    Scan,
    Value,
    function_of,
    values_of,
)
from msopgen.model.dtypes import COMPLEX, FLOATS
from msopgen.model.operator import Operator
from msopgen.model.rules import Node

MAX_STEPS = 600
_MAX_BITS = 1023  # of the largest float

_FOLDED: dict[str, Callable[[int, int], int | float]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "**": operator.pow, "<<": operator.lshift},
}


class Elements:
    def __init__(self, op: Operator) -> None:
        self._op, self._graph = op, Graph()

    def add(self, value: Value) -> Value:
        known = self._graph.add(value)
        if len(self._graph) > MAX_STEPS:
            raise ExprError(f"it has more than {MAX_STEPS} steps", value.offset, "split it into several operators")
        return known

    def map(self, function: str, args: Iterable[Value], offset: int) -> Value:
        return self.add(Map(FUNCTIONS[function], tuple(args), offset=offset))

    def call(self, name: str, args: list[Value], offset: int) -> Value:
        """Of an operator."""
        if name == "if":
            return self.add(Branch(*args, offset=offset)) if _branches(*args) else self.map("where", args, offset)
        whole = [arg.value for arg in args if isinstance(arg, Constant) and type(arg.value) is int]
        if len(whole) == len(args) and name in (*_FOLDED, "neg"):
            return self.add(
                Constant(-whole[0] if name == "neg" else _folded(name, whole[0], whole[1], offset), offset=offset)
            )
        if name == "**" and isinstance(args[1], Constant) and args[0].varies:
            return self._power(args[0], args[1], offset)
        if name in ("==", "!="):
            self._check_choice(*args)
        return self.map(name, args, offset)

    def clip(self, offset: int, x: Value, low: Value | Node, high: Value | Node) -> Value:
        if not isinstance(low, Value) and not isinstance(high, Value):
            raise ExprError("`clip` has no bound", offset, "write `clip(x, low, high)`")
        for name, bound in (("maximum", low), ("minimum", high)):
            x = self.map(name, (x, bound), offset) if isinstance(bound, Value) else x
        return x

    def squared(self, x: Value, offset: int) -> Value:
        """The square of its magnitude."""
        is_complex = any(dtype in COMPLEX for tensor in self._op.inputs for dtype in tensor.dtypes)
        return self.map("square", [self.map("abs", [x], offset) if is_complex else x], offset)

    def _power(self, base: Value, exponent: Constant, offset: int) -> Value:
        """The common powers need no logarithm."""
        power = exponent.value
        if power in (0.5, -0.5):
            return self.map("sqrt" if power == 0.5 else "rsqrt", [base], offset)
        # An integer to the power of 2.0 is a float.
        if isinstance(power, float) and power.is_integer() and all(map(self._keeps_floats, values_of([base]))):
            power = int(power)
        if type(power) is not int or not 2 <= power <= 8:
            return self.map("**", (base, exponent), offset)
        result = base
        for bit in f"{power:b}"[1:]:
            result = self.map("square", [result], offset)
            result = self.map("*", (result, base), offset) if bit == "1" else result
        return result

    def _keeps_floats(self, value: Value) -> bool:
        if isinstance(value, Input):
            return {*FLOATS, *COMPLEX}.issuperset(self._op.inputs[value.port].dtypes)
        if isinstance(value, Reduce):
            return not value.function.name.startswith("arg")
        return not isinstance(value, Position | Cast) and function_of(value) not in ("<", "<=", ">", ">=", "==", "!=")

    def _check_choice(self, left: Value, right: Value) -> None:
        attr = self._op.attr(left.attribute) if isinstance(left, Attribute) else None
        text = right.value if isinstance(right, Constant) else None
        if attr and attr.allowed and isinstance(text, str) and text not in attr.allowed:
            help = did_you_mean(text, map(str, attr.allowed))
            raise ExprError(f"attribute `{attr.name}` is never `{text}`", right.offset, help)


def _branches(condition: Value, *sides: Value) -> bool:
    """Whether only the chosen side can be computed, since the other may have another shape, or none."""
    if condition.varies:
        return False
    inside = values_of(sides)
    if any(isinstance(value, Moved | Position | Scan | Contract) for value in inside):
        return True
    return all(side.varies for side in sides) and any(isinstance(value, Reduce) for value in inside)


def _folded(name: str, a: int, b: int, offset: int) -> int | float:
    """Whole numbers that are written out are exact, as in Python."""
    if (name == "<<" and b < 0) or (name == "**" and a == 0 and b < 0):
        raise ExprError("this has no value", offset, "correct its numbers")
    grows = a != 0 if name == "<<" else name == "**" and abs(a) > 1
    if (grows and b > _MAX_BITS) or abs(result := _FOLDED[name](a, b)) >= 2**_MAX_BITS:
        raise ExprError("this number is too large", offset, "write `inf` if that is meant")
    return result
