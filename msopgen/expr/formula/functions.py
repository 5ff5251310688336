"""The functions and operators of formulas. A new one is a row here, and a body in each target's C++."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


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


class Function(NamedTuple):
    typing: Typing
    arity: int
    body: str  # its name in both targets' C++
    numpy: str
    error: int = 0  # how many units in the last place a sound implementation may be off
    takes_complex: bool = True
    takes_strings: bool = False


def _elementary(name: str) -> Function:
    return Function(Typing.FLOAT, 1, name.capitalize(), name, 4)


def _comparison(body: str, numpy: str) -> Function:
    return Function(Typing.COMPARISON, 2, body, numpy, takes_strings=True)


_ELEMENTARY = "exp expm1 log log1p sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh sigmoid rsqrt"
CALLS = {
    **{name: _elementary(name) for name in _ELEMENTARY.split()},
    "erf": _elementary("erf")._replace(takes_complex=False),
    "sqrt": Function(Typing.FLOAT, 1, "Sqrt", "sqrt", 1),
    "abs": Function(Typing.MAGNITUDE, 1, "Abs", "absolute", 1),
    "sign": Function(Typing.NUMBER, 1, "Sign", "sign", 1),
    "floor": Function(Typing.NUMBER, 1, "Floor", "floor", takes_complex=False),
    "ceil": Function(Typing.NUMBER, 1, "Ceil", "ceil", takes_complex=False),
    "rint": Function(Typing.NUMBER, 1, "Rint", "rint"),
    "isnan": Function(Typing.TEST, 1, "IsNan", "isnan"),
    "isinf": Function(Typing.TEST, 1, "IsInf", "isinf"),
    "maximum": Function(Typing.NUMBER, 2, "Maximum", "maximum"),
    "minimum": Function(Typing.NUMBER, 2, "Minimum", "minimum"),
    "where": Function(Typing.CHOICE, 3, "Where", "where", takes_strings=True),
}
REDUCTIONS = {
    "sum": Function(Typing.TOTAL, 1, "Sum", "sum", 1),
    "mean": Function(Typing.FLOAT, 1, "Mean", "mean", 1),
    "prod": Function(Typing.TOTAL, 1, "Prod", "prod", 1),
    "amax": Function(Typing.NUMBER, 1, "Amax", "amax"),
    "amin": Function(Typing.NUMBER, 1, "Amin", "amin"),
}
OPERATORS = {
    "+": Function(Typing.NUMBER, 2, "Add", "add", 1, takes_strings=True),
    "-": Function(Typing.NUMBER, 2, "Sub", "subtract", 1),
    "*": Function(Typing.NUMBER, 2, "Mul", "multiply", 1),
    "/": Function(Typing.FLOAT, 2, "Div", "divide", 1),
    "//": Function(Typing.NUMBER, 2, "FloorDiv", "floor_divide", 1, takes_complex=False),
    "%": Function(Typing.NUMBER, 2, "Mod", "remainder", 1, takes_complex=False),
    "**": Function(Typing.NUMBER, 2, "Pow", "power", 4),
    "neg": Function(Typing.NUMBER, 1, "Neg", "negative"),
    "==": _comparison("Equal", "equal"),
    "!=": _comparison("NotEqual", "not_equal"),
    "<": _comparison("Less", "less"),
    "<=": _comparison("LessEqual", "less_equal"),
    ">": _comparison("Greater", "greater"),
    ">=": _comparison("GreaterEqual", "greater_equal"),
    "and": Function(Typing.LOGIC, 2, "And", "logical_and"),
    "or": Function(Typing.LOGIC, 2, "Or", "logical_or"),
    "not": Function(Typing.LOGIC, 1, "Not", "logical_not"),
}
FUNCTIONS = {
    **CALLS,
    **REDUCTIONS,
    **OPERATORS,
    "square": Function(Typing.NUMBER, 1, "Square", "square", 1),
    # A division that an output stores. Between integers it stays exact, by never being a float.
    "quotient": Function(Typing.FLOAT, 2, "Quotient", "divide", 1),
    # A conditional of which only one side is computed, and gives the shape.
    "branch": CALLS["where"],
}
