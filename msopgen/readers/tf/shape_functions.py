"""The shape rules that a `SetShapeFn` argument amounts to, where that is certain.

A lambda counts only if it is a straight line of calls that are known here. Its statements are respelt for Python's
parser and followed as trees, never run.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from msopgen.expr.parser import ExprError
from msopgen.expr.typer import parse_rule, scope_of
from msopgen.model.operator import Attribute, AttrKind, Tensor
from msopgen.model.rules import UNKNOWN
from msopgen.syntax.cpp import Token, is_string

_UNKNOWN = UNKNOWN.text
# The first output's rule, from the inputs.
_NAMED = {
    "UnchangedShape": "{0}",
    "MergeBothInputsShapeFn": "{0}",
    "ScalarShape": "[]",
    "BroadcastBinaryOpShapeFn": "broadcast({0}, {1})",
}
# Methods of `InferenceContext`, by name and number of arguments: those that return their result,
_RETURNING = {
    ("Scalar", 0): "[]",
    ("Vector", 1): "[{0}]",
    ("Matrix", 2): "[{0}, {1}]",
    ("Dim", 2): "{0.operand}[{1}]",
    ("MakeDim", 1): "{0}",
    ("Value", 1): "{0}",
    ("Rank", 1): "rank({0})",
    ("NumElements", 1): "numel({0})",
    ("UnknownDim", 0): _UNKNOWN,
    ("UnknownShape", 0): _UNKNOWN,
    ("UnknownShapeOfRank", 1): _UNKNOWN,
}
# and those that store it through one more argument.
_STORING = {
    **{(name, 2): "{0}" for name in ("WithRank", "WithRankAtLeast", "WithRankAtMost", "WithValue", "Merge")},
    ("Subshape", 2): "{0.operand}[{1}:]",
    ("Subshape", 3): "{0.operand}[{1}:{2}]",
    ("Concatenate", 2): "{0} + {1}",
    ("ReplaceDim", 3): "with_dim({0}, {1}, {2})",
    ("Add", 2): "{0} + {1.operand}",
    ("Subtract", 2): "{0} - {1.operand}",
    ("Multiply", 2): "{0.operand} * {1.operand}",
}
# These take sizes, of which -1 is an unknown one. To the others it is the last axis.
_TAKE_SIZES = {"Vector", "Matrix", "MakeDim", "Value", "Add", "Subtract", "Multiply"}
# What a condition may call, since it changes nothing.
_QUERIES = [
    *(name for name, _ in _RETURNING),
    *("input", "input_tensor", "num_inputs", "num_outputs", "FullyDefined"),
]
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "//"}
_LONGEST_LAMBDA = 1000  # tokens
_LONGEST_RULE = 200  # characters; each statement could double one
_LONGEST_TOKEN = 100

_QUALIFIER = re.compile(r"(?:\b(?!return )\w+ )?:: ")
_FOREIGN = re.compile(r"(?<!\bshape_inference )(?<!\bInferenceContext ):: (\w+)")
_LAMBDA = re.compile(r"\[ (?:[=&] )?\] \( InferenceContext \* (\w+) \) (?:-> \w+ )?\{ (.*?) ?return ([^;]*) ; \}")
_GUARD = re.compile(r"\bif (\([^;{}]*\)) (\{ )?return InvalidArgument(?:Error)? \([^;]*\) ; (?(2)\} )")
_QUERY = re.compile(rf"(?:-> (?:{'|'.join(_QUERIES)})|\b(?:Rank|Value)(?:Known)?) \(|\. \w+ \( \)")
# Any other call may take a variable by reference, or set an output.
_SIDE_EFFECT = re.compile(r" (?:[&=]|>>|\+ \+|- -) |(?:\w|[)\]]|<[^&|]*>) \(")
_SUCCESS = re.compile(r"\w*(?:OK|Ok)\w*(?: \( \))?|Status \( \)")
_DECLARATION = re.compile(r"(?!return\b|else\b)\w+ \w+(?: , \w+)*")
# A variable of another type would round or wrap what it is given.
_WHOLE_TYPES = re.compile(r"(?:(?:const|auto|int|(?:int32|u?int64)(?:_t)?|long|size_t|(?:Shape|Dimension)Handle) )+")


class _Unsure(Exception):
    """The function does something that is not followed here."""


class IntAttribute(NamedTuple):
    minimum: int | None
    negative_default: bool


@dataclass(frozen=True)
class _Term:
    """A size or a shape, as the text of a rule."""

    text: str
    least: int | None = None  # a number is never below it
    may_be_open: bool = False  # whether it may well be the -1 that stands for an unknown size

    def __str__(self) -> str:
        return self.text

    @property
    def operand(self) -> str:
        return f"({self})" if re.search(r" [-+*/]", self.text) else self.text


def redefined_names(tokens: Sequence[Token]) -> set[str]:
    """The names of TensorFlow's shape functions that a file declares for itself."""
    names = {*_NAMED, "UnknownShape"}
    return {
        token.text
        for index, token in enumerate(tokens[1:])
        if token.text in names and tokens[index].kind == "name" and tokens[index].text not in ("return", "else")
    }


def shape_rules(
    function: list[Token], inputs: Sequence[str], outputs: int, numbers: Mapping[str, IntAttribute], redefined: Set[str]
) -> dict[int, str]:
    """A rule by output number. `inputs` are the names of the tensors that TensorFlow numbers from 0."""
    if len(function) > _LONGEST_LAMBDA:
        return {}
    text = " ".join(map(_spelling, function))
    reader = _Reader(inputs, outputs, numbers, {*redefined, *_FOREIGN.findall(text)})
    scope = scope_of([Tensor(name, (), ()) for name in inputs], [Attribute(name, AttrKind.INT) for name in numbers])
    try:
        reader.function(_QUALIFIER.sub("", text))
        for rule in reader.rules.values():
            parse_rule(rule, scope)
    except (_Unsure, ExprError, SyntaxError, RecursionError, MemoryError):  # the last is the parser's "too deep"
        return {}
    return reader.rules


def _spelling(token: Token) -> str:
    """Of strings, only an attribute's name matters."""
    if is_string(token):
        return token.text if re.fullmatch(r'"\w{1,100}"', token.text, re.ASCII) else '""'
    plain = token.text.isascii() and token.text.isprintable() and len(token.text) <= _LONGEST_TOKEN
    return token.text if plain and (token.kind in ("name", "mark") or token.text.isdigit()) else "?"


def _without_guard(guard: re.Match[str]) -> str:
    if _SIDE_EFFECT.search(_QUERY.sub("?", guard[1])):
        raise _Unsure
    return ""


def _constant(number: int) -> _Term:
    return _Term(str(number), number, number < 0)


def _filled(form: str, terms: Sequence[_Term], are_sizes: bool = False, least: int | None = None) -> _Term:
    """A rule cannot leave one size open, so that makes the whole shape unknown."""
    text = form.format(*terms)
    if _UNKNOWN in text or (are_sizes and any(term.may_be_open for term in terms)):
        return _Term(_UNKNOWN)
    if len(text) > _LONGEST_RULE:
        raise _Unsure
    return _Term(text, least)


def _least(left: _Term, sign: str, right: _Term) -> int | None:
    if left.least is None or right.least is None:
        return None
    by_constant = right.text == str(right.least)
    if sign == "+":
        return left.least + right.least
    if sign == "-":
        return left.least - right.least if by_constant else None
    if min(left.least, right.least) < 0:
        return None
    if sign == "*":
        return left.least * right.least
    return left.least // right.least if by_constant and right.least else 0


def _arithmetic(left: _Term, sign: str, right: _Term) -> _Term:
    if _UNKNOWN in (left.text, right.text):
        return _Term(_UNKNOWN)
    least = _least(left, sign, right)
    form = f"{{0.operand}} {sign} {{1.operand}}"
    if sign == "//" and least is None:  # C++ rounds toward zero and a rule rounds down, which differs below zero
        if right.least is None or right.least < 0:
            raise _Unsure
        form = "max({0}, 0) // {1.operand} - max(-{0.operand}, 0) // {1.operand}"
    text = _filled(form, [left, right]).text
    is_constant = not re.search(r"[A-Za-z_]", left.text + right.text)
    return _Term(text, least, is_constant and (least is None or least < 0))


class _Reader:
    def __init__(
        self, inputs: Sequence[str], outputs: int, numbers: Mapping[str, IntAttribute], foreign: Set[str]
    ) -> None:
        self.inputs, self.outputs, self.numbers = inputs, outputs, numbers
        self.foreign = foreign  # names that may be neither TensorFlow's nor the lambda's own
        self.context = ""
        self.declared: set[str] = set()
        self.variables = {"_kUnknownDim": _Term(_UNKNOWN)}
        self.rules: dict[int, str] = {}

    def function(self, text: str) -> None:
        if not (match := _LAMBDA.fullmatch(_GUARD.sub(_without_guard, text))):
            self.named(text.removeprefix("& "))
            return
        context, body, result = match.groups()
        self.context = f"_{context}"
        for statement in map(str.strip, body.split(";")):
            if whole := _WHOLE_TYPES.match(statement):
                statement = statement[whole.end() :]
                names, is_assigned, _ = statement.partition(" = ")
                self.declare(names)
                if is_assigned:
                    self.statement(statement)
            elif statement and not _DECLARATION.fullmatch(statement):
                self.statement(statement)
        if not _SUCCESS.fullmatch(result):
            self.named(result.removesuffix(f" ( {context} )"))

    def declare(self, names: str) -> None:
        for name in names.split(" , "):
            if not name.isidentifier():
                raise _Unsure
            self.declared.add(f"_{name}")

    def store(self, variable: str, term: _Term) -> None:
        if variable not in self.declared:
            raise _Unsure
        self.variables[variable] = term

    def named(self, name: str) -> None:
        if name in self.foreign:
            raise _Unsure
        if name == "UnknownShape":
            self.rules = dict.fromkeys(range(self.outputs), _UNKNOWN)
        elif name in _NAMED and _NAMED[name].count("{") <= len(self.inputs):
            self.rules[0] = _NAMED[name].format(*self.inputs)
        else:
            raise _Unsure

    def statement(self, text: str) -> None:
        text = text.replace("->", ".").replace("{", "[").replace("}", "]").replace(", &", ",")
        # The underscore keeps a C++ name from being a Python keyword.
        match ast.parse(re.sub(r'(?<![\w"])(?=[A-Za-z_])', "_", text)).body:
            case [ast.Assign([ast.Name(name)], value)]:
                self.store(name, self.value(value))
            case [ast.Expr(ast.Call(ast.Name("_TF_RETURN_IF_ERROR"), [call])) | ast.Expr(call)]:
                self.effect(*self.method(call))
            case _:
                raise _Unsure

    def method(self, node: ast.expr) -> tuple[str, list[ast.expr]]:
        match node:
            case ast.Call(ast.Attribute(ast.Name(self.context), name), arguments, []):
                return name[1:], arguments
        raise _Unsure

    def effect(self, method: str, arguments: list[ast.expr]) -> None:
        match method, arguments:
            case "set_output", [ast.Constant(int(number)), shape]:
                self.rules[number] = self.value(shape).text
            case "GetAttr", [ast.Constant(str(name)), ast.Name(variable)]:
                self.variables.pop(variable, None)
                if (attr := self.numbers.get(name)) and variable in self.declared:
                    self.store(variable, _Term(name, attr.minimum, attr.negative_default or (attr.minimum or 0) < 0))
            case _, [*given, ast.Name(variable)] if (method, len(given)) in _STORING:
                self.store(variable, self.result(method, _STORING[method, len(given)], given))
            case _:
                raise _Unsure

    def value(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(int(number)):
                return _constant(number)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return _constant(-number)
            case ast.Name(name) if name in self.variables and name[1:] not in self.foreign:
                return self.variables[name]
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return _arithmetic(self.value(left), _SIGNS[type(sign)], self.value(right))
        match self.method(node):
            case "input", [ast.Constant(int(number))] if number < len(self.inputs):
                return _Term(self.inputs[number])
            case "MakeShape", [ast.List(sizes)]:
                form = f"[{', '.join(f'{{{index}}}' for index in range(len(sizes)))}]"
                return _filled(form, [self.value(size) for size in sizes], are_sizes=True)
            case method, arguments if (method, len(arguments)) in _RETURNING:
                return self.result(method, _RETURNING[method, len(arguments)], arguments)
        raise _Unsure

    def result(self, method: str, form: str, arguments: list[ast.expr]) -> _Term:
        """A number that the context returns is never negative: that would be an error, or an unknown size."""
        terms = [self.value(argument) for argument in arguments]
        return _filled(form, terms, method in _TAKE_SIZES, least=0)
