"""The shape rules that a `SetShapeFn` argument amounts to, where that is certain.

A lambda counts only if it is a straight line of calls that are known here. Its statements are respelt for Python's
parser and followed as trees, never run.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence

from msopgen.model.rule_parser import RuleError, parse_rule
from msopgen.model.rules import UNKNOWN, Symbol
from msopgen.readers.tf.tokens import Token, is_string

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
    ("MakeShape", 1): "{0}",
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
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "//"}
_LONGEST_LAMBDA = 1000  # tokens
_LONGEST_RULE = 200  # characters; each statement could double one
_LONGEST_TOKEN = 100

_QUALIFIER = re.compile(r"(?:\b(?!return )\w+ )?:: ")
_LAMBDA = re.compile(r"\[ (?:[=&] )?\] \( InferenceContext \* (\w+) \) (?:-> \w+ )?\{ (.*?) ?return ([^;]*) ; \}")
_GUARD = re.compile(r"\bif \((?:(?! [&=] )[^;{}])*\) (\{ )?return InvalidArgument[^;]*; (?(1)\} )")
_SUCCESS = re.compile(r"\w*(?:OK|Ok)\w*(?: \( \))?|Status \( \)")
_DECLARATION = re.compile(r"(?!return\b|else\b)\w+ \w+(?: , \w+)*")
_WHOLE_TYPES = re.compile(r"^(?:(?:const|auto|u?int\d*(?:_t)?|long|size_t|ShapeHandle|DimensionHandle) )+")


class _Unsure(Exception):
    """The function does something that is not followed here."""


class _Term(str):
    """A size or a shape, as the text of a rule."""

    @property
    def operand(self) -> str:
        return f"({self})" if re.search(r" [-+*/]", self) else self


def shape_rules(
    function: list[Token], inputs: Sequence[str], outputs: int, scope: Mapping[str, Symbol]
) -> dict[int, str]:
    """A rule by output number. `inputs` are the names of the tensors that TensorFlow numbers from 0."""
    if len(function) > _LONGEST_LAMBDA:
        return {}
    reader = _Reader(inputs, outputs, scope)
    try:
        reader.function(_QUALIFIER.sub("", " ".join(map(_spelling, function))))
        for rule in reader.rules.values():
            parse_rule(rule, scope)
    except (_Unsure, RuleError, SyntaxError, RecursionError, MemoryError):  # the last is the parser's "too deep"
        return {}
    return reader.rules


def _spelling(token: Token) -> str:
    """Of strings, only an attribute's name matters."""
    if is_string(token):
        return token.text if re.fullmatch(r'"\w{1,100}"', token.text, re.ASCII) else '""'
    plain = token.text.isascii() and token.text.isprintable() and len(token.text) <= _LONGEST_TOKEN
    return token.text if plain and (token.kind in ("name", "mark") or token.text.isdigit()) else "?"


class _Reader:
    def __init__(self, inputs: Sequence[str], outputs: int, scope: Mapping[str, Symbol]) -> None:
        self.inputs, self.outputs, self.scope = inputs, outputs, scope
        self.context = ""
        self.variables = {"_kUnknownDim": _Term(_UNKNOWN)}
        self.rules: dict[int, str] = {}

    def function(self, text: str) -> None:
        if not (match := _LAMBDA.fullmatch(_GUARD.sub("", text))):
            self.named(text.removeprefix("& "))
            return
        context, body, result = match.groups()
        self.context = f"_{context}"
        for statement in map(str.strip, body.split(";")):
            if statement and not _DECLARATION.fullmatch(statement):
                self.statement(_WHOLE_TYPES.sub("", statement))
        if not _SUCCESS.fullmatch(result):
            self.named(result.removesuffix(f" ( {context} )"))

    def named(self, name: str) -> None:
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
                self.variables[name] = self.value(value)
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
                self.rules[number] = self.value(shape)
            case "GetAttr", [ast.Constant(str(name)), ast.Name(variable)]:
                self.variables.pop(variable, None)
                if self.scope.get(name) is Symbol.INT:
                    self.variables[variable] = _Term(name)
            case _, [*given, ast.Name(variable)] if (method, len(given)) in _STORING:
                self.variables[variable] = self.filled(_STORING[method, len(given)], given)
            case _:
                raise _Unsure

    def value(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(int(number)):
                return _Term(number)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return _Term(-number)
            case ast.Name(name) if name in self.variables:
                return self.variables[name]
            case ast.List(sizes):
                return self.filled(f"[{', '.join(f'{{{index}}}' for index in range(len(sizes)))}]", sizes)
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return self.filled(f"{{0.operand}} {_SIGNS[type(sign)]} {{1.operand}}", [left, right])
        match self.method(node):
            case "input", [ast.Constant(int(number))] if number < len(self.inputs):
                return _Term(self.inputs[number])
            case method, arguments if (method, len(arguments)) in _RETURNING:
                return self.filled(_RETURNING[method, len(arguments)], arguments)
        raise _Unsure

    def filled(self, form: str, arguments: list[ast.expr]) -> _Term:
        """A rule cannot leave one size open, so that makes the whole shape unknown. TensorFlow writes it as -1."""
        terms = [self.value(argument) for argument in arguments]
        text = form.format(*terms)
        if _UNKNOWN in text or (form.startswith("[") and "-1" in terms):
            return _Term(_UNKNOWN)
        if len(text) > _LONGEST_RULE:
            raise _Unsure
        return _Term(text)
