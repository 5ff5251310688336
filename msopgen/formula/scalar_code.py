"""A formula's values as C++11 on single values, over `templates/formula/formula_math.h`.

AI CPU computes every value so, and Ascend C's tiling function those that are the same for all elements.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial

from msopgen.formula.functions import FUNCTIONS
from msopgen.formula.lower import Path, Program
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
    Shaped,
    Value,
    assert_never,
    expressions_of,
)
from msopgen.model.dtypes import COMPLEX, DType
from msopgen.model.rules import Call, Literal, Name, Node, Sort, Symbol
from msopgen.spelling import aicpu, cpp, cpp_rules

WIDTH = 120
# What generated code mentions, and a variable must therefore not hide.
TAKEN = frozenset({
    *(function.body for function in FUNCTIONS.values()), "To", "Known", "Dims", "Tensor", "Status", "Program",
    "Planner", "Arguments", "args", "attrs", "context", "core", "formula", "host", "node", "pass", "pipe", "plan",
    "planner", "program", "rules", "std", "workspace", "int32_t", "int64_t", "uint8_t", "uint64_t", "T",
    "Decimal", "Stored", "AsHalf", "AsBFloat16", "ExactMul", "ExactPow", "ExactShiftLeft", "kOmitted", "int8_t",
    "int16_t", "uint16_t", "uint32_t",
    *(f"{letter}{number}" for letter in "Ttim" for number in range(64)),
})  # fmt: skip
_TYPES = {DType.STRING: "std::string", DType.FLOAT16: "AsHalf", DType.BFLOAT16: "AsBFloat16"}
_ORDERS = ("<", "<=", ">", ">=")
_LEVELS = {"?": 1, "||": 2, "&&": 3, "==": 4, "!=": 4, **dict.fromkeys(_ORDERS, 4), "+": 5, "-": 5, "*": 6, "/": 6}
_UNARY, _ATOM = 7, 8


def float_literal(value: float, single: bool) -> str:
    """Without the sign or the spelling of a value that is not finite, for which it gives `inf` or `nan`."""
    try:
        rounded = struct.unpack("f", struct.pack("f", value))[0] if single else value
    except OverflowError:
        rounded = math.copysign(math.inf, value)
    if not math.isfinite(rounded):
        return repr(rounded)
    return cpp.float32(value) if single else repr(value)


class ScalarCode:
    """`owner` is the variable that takes failures. `access` reads the node, and its attributes."""

    def __init__(self, program: Program, owner: str, access: cpp_rules.Access) -> None:
        self.program, self.owner, self._access = program, owner, access
        self.parameters: dict[tuple[DType, ...], str] = {}  # the types that differ between the variants
        for value in program.inputs:
            self.type(value.types)
        parts = [part for value in program.values for part in expressions_of(value)]
        trees = [part.typed for part in parts if self._plain(part.typed) is None]
        taken = {*TAKEN, *program.written.values(), *program.names.values()}
        self._rules = cpp_rules.Variables(program.op, access, trees, (), partial(cpp.identifiers, taken=taken))
        self.uses_rules = bool(trees)

    def type(self, types: tuple[DType, ...]) -> str:
        if len(set(types)) == 1:
            return type_name(types[0])
        return self.parameters.setdefault(types, f"T{len(self.parameters) or ''}")

    def scalars(self, only: Container[Value] | None = None) -> list[str]:
        named = [value for value in self.program.names if not value.varies and (only is None or value in only)]
        return [*self._rules.declarations(), *map(self.declaration, named)]

    def declaration(self, value: Value) -> str:
        return f"const {self.type(value.types)} {self.program.names[value]} = {self._spelled(value)[0]};"

    def value(self, value: Value, least: int = 0) -> str:
        """In parentheses unless it binds at that level."""
        code, level = (self.program.names[value], _ATOM) if value in self.program.names else self._spelled(value)
        return code if level >= least else f"({code})"

    def expression(self, value: Value) -> str:
        """How it is computed, even if it has a variable."""
        return self._spelled(value)[0]

    def shaped(self, part: Shaped) -> str:
        return self._shaped(part.typed)

    def over(self, reduction: Reduce) -> list[str]:
        """The first arguments of `Reduce`."""
        axes, keep_dims = (self._shaped(part.typed) for part in (reduction.axes, reduction.keep_dims))
        label = "/*keep_dims=*/" if keep_dims in ("true", "false") else ""
        return [cpp.string(reduction.within or self.program.text(reduction, 60)), axes, label + keep_dims]

    def _spelled(self, value: Value) -> tuple[str, int]:
        match value:
            case Constant():
                code = self._constant(value.value, value.types)
                return code, _UNARY if code.startswith("-") else _ATOM
            case Attribute():
                code = self._attribute(value)
                return f"Decimal({code})" if DType.FLOAT64 in value.types else code, _ATOM
            case Present():
                return self._access.input(self.program.op.inputs[value.port], Symbol.PRESENT, False), _ATOM
            case Measure():
                return f"To<{self.type(value.types)}>({self._shaped(value.expression.typed)})", _ATOM
            case Convert(source, exact=True):
                label = cpp.string(self.program.text(source))
                return f"{self.owner}.Fit<{self.type(value.types)}>({label}, {self.value(source)})", _ATOM
            case Convert(source):
                is_direct = isinstance(source, Attribute) and set(value.types) == {DType.FLOAT32}
                code = self._attribute(source) if isinstance(source, Attribute) and is_direct else self.value(source)
                return f"To<{self.type(value.types)}>({code})", _ATOM
            case Map():
                return self._mapped(value)
            case Cast(source):
                if value.stored == value.types:
                    return self.value(source, _ATOM), _ATOM
                return f"Stored<{self.type(value.stored)}>({self.value(source)})", _ATOM
            case (
                Input()
                | Position()
                | Branch()
                | Load()
                | Gather()
                | Scatter()
                | Join()
                | Reduce()
                | Scan()
                | Contract()
            ):
                raise AssertionError("only a pass gives this value")
            case _:
                assert_never(value)

    def _attribute(self, value: Attribute) -> str:
        attr = self.program.op.attr(value.attribute)
        assert attr is not None
        return self._access.attribute(attr)

    def _mapped(self, value: Map) -> tuple[str, int]:
        name, args = value.function.name, value.args
        if name == "where" and not args[0].varies:
            return "{} ? {} : {}".format(*(self.value(arg, _LEVELS["||"]) for arg in args)), _LEVELS["?"]
        types = set(args[0].types)
        if name in ("*", "**", "<<") and not value.varies and types == {DType.INT64}:
            return f"Exact{FUNCTIONS[name].body}({self.owner}, {', '.join(map(self.value, args))})", _ATOM
        wraps = name in ("+", "-", "*", "neg", "quotient") and not types.isdisjoint(
            (DType.INT32, DType.INT64, DType.UINT64)
        )
        sign = {"quotient": "/", **({} if value.varies else {"and": "&&", "or": "||"})}.get(name, name)
        if name in _ORDERS and not types.isdisjoint(COMPLEX):
            name, args = name.replace(">", "<"), args[::-1] if ">" in name else args
        elif name in ("neg", "not") and not wraps:
            return ("-" if name == "neg" else "!") + self.value(args[0], _ATOM), _UNARY
        elif sign in _LEVELS and not wraps:
            level = _LEVELS[sign]
            least = _LEVELS["=="] if sign in ("&&", "||") else level
            return f"{self.value(args[0], least)} {sign} {self.value(args[1], max(least, level + 1))}", level
        return f"{FUNCTIONS[name].body}({', '.join(map(self.value, args))})", _ATOM

    def _constant(self, value: float | str, types: tuple[DType, ...]) -> str:
        name = self.type(types)
        if isinstance(value, str):
            return f"std::string({cpp.string(value)})"
        if name == "bool":
            return "true" if value else "false"
        if isinstance(value, int) and name not in ("float", "double") and -(2**63) <= value < 2**64:
            digits = "INT64_MIN" if value == -(2**63) else f"{int(value)}{'u' if value >= 2**63 else ''}"
            return digits if name == "int32_t" and abs(value) < 2**31 else f"{name}({digits})"
        text = float_literal(float(value), single=name == "float")
        limits = f"std::numeric_limits<{'float' if name == 'float' else 'double'}>::"
        text = text.replace("inf", f"{limits}infinity()").replace("nan", f"{limits}quiet_NaN()")
        return text if name in ("float", "double") else f"{name}({text})"

    def _shaped(self, tree: Node) -> str:
        return self._plain(tree) or f"Known({self.owner}, {self._rules.spell(tree)})"

    def _plain(self, tree: Node) -> str | None:
        """Whole numbers, attributes and lists of these need none of the rules' machinery."""
        if isinstance(tree, Literal):
            return aicpu.literal(tree.value) if isinstance(tree.value, int) else None
        if isinstance(tree, Name):
            attr = self.program.op.attr(tree.name) if tree.symbol is Symbol.ATTRIBUTE else None
            return self._access.attribute(attr) if attr and tree.sort in (Sort.INT, Sort.BOOL, Sort.INTS) else None
        items = [self._plain(arg) for arg in tree.args]
        is_list = isinstance(tree, Call) and tree.function == "list" and None not in items
        return "{" + ", ".join(map(str, items)) + "}" if is_list else None


def type_name(dtype: DType) -> str:
    return _TYPES.get(dtype) or aicpu.element(dtype)


def along_paths(
    paths: list[Path], value: Callable[[Value], str], lines: Callable[[Path], Iterable[str]]
) -> Iterator[str]:
    """The lines of each path, which start with an empty one, under its conditions."""
    for number, path in enumerate(paths):
        passes = list(lines(path))
        if len(paths) == 1:
            yield from passes
            return
        test = f"if ({' && '.join(map(value, path.conditions))}) " if path.conditions else ""
        yield from (f"}} else {test}{{",) if number else ("", f"{test}{{")
        yield from indented(passes[1:])
    yield "}"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" if line else "" for line in lines]


def folded(lines: Iterable[str]) -> str:
    """A function's body, with long lines broken after a comma or an operator outside strings and comments."""
    result = []
    for line in indented(lines):
        margin = " " * (len(line) - len(line.lstrip()) + 4)
        while len(line) > WIDTH and (cut := _break_in(line, len(margin))):
            result.append(line[:cut])
            line = margin + line[cut + 1 :]
        result.append(line)
    return "\n".join(result)


def _break_in(line: str, margin: int) -> int:
    """The best space to break at: a shallow one, late in the line."""
    depth, quoted, places = 0, False, []
    for index, char in enumerate(line[: WIDTH + 1]):
        if line.startswith("//", index) and not quoted:
            return 0
        quoted ^= char == '"' and line[index - 1] != "\\"
        depth += 0 if quoted else {"(": 1, "{": 1, ")": -1, "}": -1}.get(char, 0)
        if char == " " and not quoted and index > margin + 20 and line[index - 1] in ",+-*/?:=&|":
            places.append((index - 12 * depth, index))
    return max(places, default=(0, 0))[1]
