"""The functions and operators of formulas. A new one is a row here, and a body in each target's C++."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto


class Typing(Enum):
    """What a function computes in, given the common type of its operands."""

    NUMBER = auto()  # that type, where a bool counts as an integer
    FLOAT = auto()  # a float or complex type
    MAGNITUDE = auto()  # as NUMBER, with a real result
    TEST = auto()  # as FLOAT, with a bool result
    COMPARISON = auto()
    LOGIC = auto()
    CHOICE = auto()  # a condition, and two values of any type
    TOTAL = auto()  # as NUMBER, with integers in 64 bits
    POSITION = auto()  # as NUMBER, with an int64 result
    BITS = auto()  # an integer type, or bool
    SHIFT = auto()  # an integer type


@dataclass(frozen=True)
class Function:
    name: str
    typing: Typing
    arity: int
    body: str  # its name in both targets' C++
    numpy: str
    error: int = 0  # how many units in the last place a sound implementation may be off
    takes_complex: bool = True
    takes_strings: bool = False


def _table(*rows: Function) -> dict[str, Function]:
    return {row.name: row for row in rows}


def _elementary(name: str, takes_complex: bool = True) -> Function:
    return Function(name, Typing.FLOAT, 1, name.capitalize(), name, 4, takes_complex)


def _comparison(name: str, body: str, numpy: str) -> Function:
    return Function(name, Typing.COMPARISON, 2, body, numpy, takes_strings=True)


_ELEMENTARY = "exp expm1 log log1p sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh sigmoid rsqrt"
CALLS = _table(
    *map(_elementary, _ELEMENTARY.split()),
    _elementary("erf", takes_complex=False),
    _elementary("log2", takes_complex=False),
    Function("arctan2", Typing.FLOAT, 2, "Arctan2", "arctan2", 4, takes_complex=False),
    Function("hypot", Typing.FLOAT, 2, "Hypot", "hypot", 4, takes_complex=False),
    Function("copysign", Typing.FLOAT, 2, "Copysign", "copysign", takes_complex=False),
    Function("trunc", Typing.NUMBER, 1, "Trunc", "trunc", takes_complex=False),
    Function("sqrt", Typing.FLOAT, 1, "Sqrt", "sqrt", 1),
    Function("abs", Typing.MAGNITUDE, 1, "Abs", "absolute", 1),
    Function("sign", Typing.NUMBER, 1, "Sign", "sign", 1),
    Function("floor", Typing.NUMBER, 1, "Floor", "floor", takes_complex=False),
    Function("ceil", Typing.NUMBER, 1, "Ceil", "ceil", takes_complex=False),
    Function("rint", Typing.NUMBER, 1, "Rint", "rint"),
    Function("isnan", Typing.TEST, 1, "IsNan", "isnan"),
    Function("isinf", Typing.TEST, 1, "IsInf", "isinf"),
    Function("maximum", Typing.NUMBER, 2, "Maximum", "maximum"),
    Function("minimum", Typing.NUMBER, 2, "Minimum", "minimum"),
    Function("where", Typing.CHOICE, 3, "Where", "where", takes_strings=True),
)
REDUCTIONS = _table(
    Function("sum", Typing.TOTAL, 1, "Sum", "sum", 1),
    Function("mean", Typing.FLOAT, 1, "Mean", "mean", 1),
    Function("prod", Typing.TOTAL, 1, "Prod", "prod", 1),
    Function("amax", Typing.NUMBER, 1, "Amax", "amax"),
    Function("amin", Typing.NUMBER, 1, "Amin", "amin"),
    Function("argmax", Typing.POSITION, 1, "Argmax", "argmax", takes_complex=False),
    Function("argmin", Typing.POSITION, 1, "Argmin", "argmin", takes_complex=False),
)
OPERATORS = _table(
    Function("+", Typing.NUMBER, 2, "Add", "add", 1, takes_strings=True),
    Function("-", Typing.NUMBER, 2, "Sub", "subtract", 1),
    Function("*", Typing.NUMBER, 2, "Mul", "multiply", 1),
    Function("/", Typing.FLOAT, 2, "Div", "divide", 1),
    Function("//", Typing.NUMBER, 2, "FloorDiv", "floor_divide", 1, takes_complex=False),
    Function("%", Typing.NUMBER, 2, "Mod", "remainder", 1, takes_complex=False),
    Function("**", Typing.NUMBER, 2, "Pow", "power", 4),
    Function("neg", Typing.NUMBER, 1, "Neg", "negative"),
    _comparison("==", "Equal", "equal"),
    _comparison("!=", "NotEqual", "not_equal"),
    _comparison("<", "Less", "less"),
    _comparison("<=", "LessEqual", "less_equal"),
    _comparison(">", "Greater", "greater"),
    _comparison(">=", "GreaterEqual", "greater_equal"),
    Function("and", Typing.LOGIC, 2, "And", "logical_and"),
    Function("or", Typing.LOGIC, 2, "Or", "logical_or"),
    Function("not", Typing.LOGIC, 1, "Not", "logical_not"),
    Function("&", Typing.BITS, 2, "BitAnd", "bitwise_and"),
    Function("|", Typing.BITS, 2, "BitOr", "bitwise_or"),
    Function("^", Typing.BITS, 2, "BitXor", "bitwise_xor"),
    Function("~", Typing.BITS, 1, "Invert", "invert"),
    Function("<<", Typing.SHIFT, 2, "ShiftLeft", "left_shift"),
    Function(">>", Typing.SHIFT, 2, "ShiftRight", "right_shift"),
)
# These give their argument, and only say how its gradient flows. So no target sees them.
MARKS = _table(*(Function(name, Typing.NUMBER, 1, "", "positive") for name in ("detach", "own_backward")))
FUNCTIONS = {
    **CALLS,
    **REDUCTIONS,
    **OPERATORS,
    **_table(
        Function("square", Typing.NUMBER, 1, "Square", "square", 1),
        # A division that an output stores. Between integers it stays exact, by never being a float.
        Function("quotient", Typing.FLOAT, 2, "Quotient", "divide", 1),
    ),
}
