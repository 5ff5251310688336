"""What generated code calls a value that the formula gives no name."""

from __future__ import annotations

from msopgen.formula.nodes import (
    Attribute,
    Branch,
    Cast,
    Constant,
    Contract,
    Convert,
    Gather,
    Input,
    Join,
    Load,
    Map,
    Measure,
    Position,
    Present,
    Reduce,
    Scan,
    Scatter,
    Value,
    assert_never,
    function_of,
)
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.model.rules import Name

_WORDS = {
    "+": "total", "-": "difference", "*": "product", "/": "ratio", "//": "quotient", "%": "rest", "**": "power",
    "neg": "negated", "where": "choice", "quotient": "ratio", "square": "square", "~": "inverted",
}  # fmt: skip


def word_for(op: Operator, value: Value) -> str:
    if value.name:
        return value.name
    match value:
        case Constant():
            return "constant"
        case Attribute():
            return value.attribute
        case Present():
            return f"has_{op.ports[value.port].name}"
        case Measure():
            return value.expression.written.name if isinstance(value.expression.written, Name) else "size"
        case Input():
            return op.ports[value.port].name
        case Position():
            return "position"
        case Convert() | Cast():
            return word_for(op, value.source) + ("_cast" if value.varies else "")
        case Map():
            return _of_map(op, value)
        case Reduce():
            return f"{_subject(op, value.terms)}_{value.function.name}"
        case Scan():
            return f"{_subject(op, value.terms)}_running"
        case Load():
            return f"{_subject(op, value.source)}_view"
        case Gather():
            return f"{_subject(op, value.source)}_taken"
        case Branch():
            return "choice"
        case Scatter():
            return "scattered"
        case Join():
            return "joined"
        case Contract():
            return "product"
        case _:
            assert_never(value)


def _of_map(op: Operator, value: Map) -> str:
    name, last = value.function.name, value.args[-1]
    if name == "==" and isinstance(last, Constant) and isinstance(text := last.value, str):
        return f"is_{text}" if text.isascii() and text.isalnum() else "condition"
    if name in _WORDS or value.types[0] is DType.BOOL or not name.isidentifier():
        return _WORDS.get(name, "condition" if value.types[0] is DType.BOOL else "bits")
    return f"{_subject(op, value.args[0])}_{name}"


def _subject(op: Operator, value: Value) -> str:
    value = value.source if isinstance(value, Convert) else value
    if value.name or not isinstance(value, Map):
        return word_for(op, value)
    word = _WORDS.get(function_of(value), function_of(value))
    return word if word.isidentifier() else "condition"
