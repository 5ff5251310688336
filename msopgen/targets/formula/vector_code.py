"""One pass of a formula as Ascend C vector calls, in as few tensors of the Unified Buffer as are live at once."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, groupby

from msopgen.formula.functions import FUNCTIONS
from msopgen.formula.lower import Program
from msopgen.formula.nodes import Constant, Convert, Value, function_of
from msopgen.formula.scalar_code import float_literal, indented
from msopgen.formula.schedule import Pass
from msopgen.model.dtypes import DType

TYPES = {DType.FLOAT32: "float", DType.INT32: "int32_t", DType.BOOL: "uint8_t"}

_FLOAT, _INT, _MASK = TYPES
_UNARY = {"exp": "Exp", "log": "Ln", "sqrt": "Sqrt", "abs": "Abs"}
_BINARY = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "quotient": "Div", "maximum": "Max", "minimum": "Min"}
_MODES = {"==": "EQ", "!=": "NE", "<": "LT", "<=": "LE", ">": "GT", ">=": "GE"}
_MIRRORED = {"LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE", "EQ": "EQ"}
# How many scratch tensors each function of templates/formula/ascendc takes, on the chip where it takes most.
SCRATCH = {
    name: tensors
    for tensors, names in {
        0: "Abs Sign IsNan FromMask",
        1: "Rsqrt Sigmoid Cosh IsInf",
        2: "Floor Ceil Rint ToInt Compare",
        3: "Expm1 Log1p Tanh Sinh Erf Sin Cos Arctan",
        4: "Tan Arcsin Arccos Arcsinh Pow",
        6: "Mod FloorDiv Quotient",
    }.items()
    for name in names.split()
}


@dataclass(eq=False)
class _Tensor:
    type: DType
    name: str = ""  # the formula's, if it has one
    source: str = ""  # the call that gives it, up to the argument that names its work tensor
    is_loaded: bool = False
    slot: int = -1
    same_as: _Tensor | None = None

    @property
    def home(self) -> _Tensor:
        tensor = self
        while tensor.same_as:
            tensor = tensor.same_as
        return tensor

    def __str__(self) -> str:
        home = self.home
        return home.name or {_FLOAT: "t", _INT: "i", _MASK: "m"}[home.type] + str(home.slot)


@dataclass
class _Statement:
    """In `lines`, {0} is the result and the arguments follow."""

    lines: list[str]
    result: _Tensor | None
    args: list[_Tensor | str] = field(default_factory=list)
    in_place: bool = False  # the result may be an argument's memory
    guard: str = ""

    @property
    def read(self) -> list[_Tensor]:
        return [arg.home for arg in self.args if isinstance(arg, _Tensor)]


class VectorCode:
    """`handles` names the global tensor of each operand, and `outputs` that of each stored port."""

    def __init__(self, program: Program, item: Pass, handles: dict[Value, str], outputs: dict[int, str]) -> None:
        self._program, self._handles = program, handles
        self._statements: list[_Statement] = []
        self._tensors: dict[Value, _Tensor] = {}
        self._guard = ""
        self.functions: set[str] = set()
        roots = [*(item.reduction.args if item.reduction else ()), *(step for _, step in item.stores)]
        guards = self._guards(item.steps, roots)
        titles = {step: program.names[step] for step in item.steps if step.name and step in program.names}
        titles |= {step: program.written[port] for port, step in item.stores if step not in titles}
        waiting = [step for step in item.steps if step in titles]
        for previous, step in zip([None, *item.steps], item.steps, strict=False):
            if waiting and (previous is None or previous in titles):
                title = waiting.pop(0)
                self._comment(f"{titles[title]} = {program.text(title)}")
            for arg in step.args:
                self._load(arg)
            self._guard = guards[step]
            self._tensors[step] = self._compute(step)
            self._guard = ""
        for root in roots:
            self._load(root)
        for port, step in item.stores:
            self._store(step, program.written[port], outputs[port])
        if item.reduction:
            self._emit(["pass.Take({1});"], None, self._tensors[roots[0]])
        self._merge()
        self.work = self._allocate()

    @property
    def scratch(self) -> int:
        return max((SCRATCH.get(name, 0) for name in self.functions), default=0)

    def lines(self) -> Iterator[str]:
        homes = (statement.result.home for statement in self._statements if statement.result)
        for tensor in {str(tensor): tensor for tensor in homes if not tensor.is_loaded}.values():
            yield f"const auto {tensor} = {tensor.source or f'pass.Work<{TYPES[tensor.type]}>('}{tensor.slot});"
        for guard, statements in groupby(self._statements, lambda statement: statement.guard):
            lines = [
                line.format(statement.result, *statement.args, slot=statement.result and statement.result.slot)
                for statement in statements
                for line in statement.lines
            ]
            yield from [f"if ({guard}) {{", *indented(lines), "}"] if guard else lines

    def _guards(self, steps: list[Value], roots: list[Value]) -> dict[Value, str]:
        """The single conditions without which a step is not needed."""
        needs: dict[Value, set[str]] = {root: set() for root in roots}
        for step in reversed(steps):
            for position, arg in enumerate(step.args):
                tests = set(needs[step])
                if function_of(step) == "where" and position > 0 and not step.args[0].varies:
                    tests.add(("" if position == 1 else "!") + self._scalar(step.args[0]))
                needs[arg] = needs.get(arg, tests) & tests
        return {step: " && ".join(sorted(tests)) for step, tests in needs.items()}

    def _comment(self, text: str) -> None:
        self._emit(["", f"// {text}".replace("{", "{{").replace("}", "}}")], None)

    def _emit(self, lines: list[str], result: _Tensor | None, *args: _Tensor | str, in_place: bool = False) -> None:
        self._statements.append(_Statement(lines, result, list(args), in_place, self._guard))

    def _instruction(self, name: str, result: _Tensor, *args: _Tensor | str, in_place: bool = True) -> _Tensor:
        self._emit([_call(f"AscendC::{name}", len(args), "pass.n")], result, *args, in_place=in_place)
        return result

    def _function(self, name: str, result: _Tensor, *args: _Tensor | str, in_place: bool = False) -> _Tensor:
        self.functions.add(name)
        self._emit([_call(f"formula::{name}", len(args), "pass")], result, *args, in_place=in_place)
        return result

    def _load(self, step: Value) -> None:
        if step.varies and step not in self._tensors:
            tensor = self._tensors[step] = _Tensor(step.types[0], self._program.names[step], is_loaded=True)
            self._emit(
                [f"const auto {{0}} = pass.Load<{TYPES[tensor.type]}>({self._handles[step]}, {{slot}});"], tensor
            )

    def _store(self, step: Value, name: str, handle: str) -> None:
        tensor = self._tensor(step)
        if tensor.type is not _MASK:
            if tensor.is_loaded or tensor.source:
                tensor = self._function("Copy", _Tensor(tensor.type), tensor)
            tensor.source = f"pass.Result<{TYPES[tensor.type]}>({handle}, "
        tensor.name = tensor.name or name
        self._emit([f"pass.Store({handle}, {{1}});"], None, tensor)

    def _scalar(self, step: Value, negated: bool = False) -> str:
        if not isinstance(step, Constant):
            return ("-" if negated else "") + self._program.names[step]
        assert isinstance(step.value, (int, float))
        if step.types[0] is _MASK:
            return "true" if step.value else "false"
        if step.types[0] is _INT:
            number = (int(-step.value if negated else step.value) + 2**31) % 2**32 - 2**31
            return "-2147483647 - 1" if number == -(2**31) else str(number)
        text = float_literal(-float(step.value) if negated else float(step.value), single=True)
        return text.replace("inf", "formula::kInfinity").replace("nan", "formula::kNan")

    def _tensor(self, step: Value) -> _Tensor:
        if step.varies:
            return self._tensors[step]
        if step.types[0] is _MASK:
            return self._function("Fill", _Tensor(_MASK), self._scalar(step))
        return self._instruction("Duplicate", _Tensor(step.types[0]), self._scalar(step))

    def _compute(self, step: Value) -> _Tensor:
        name, args, dtype = function_of(step), step.args, step.args[-1].types[0]
        result = _Tensor(step.types[0], self._program.names.get(step, ""))
        if isinstance(step, Convert):
            return self._convert(result, self._tensors[args[0]])
        if name in _MODES:
            return self._compare(result, _MODES[name], *args)
        if name == "where":
            return self._choose(result, *args)
        if name in _BINARY and (name, dtype) != ("quotient", _INT):
            return self._arithmetic(result, _BINARY[name], *args)
        tensors = [self._tensor(arg) for arg in args]
        if name in ("and", "or", "not"):
            return self._function(name.title(), result, *tensors, in_place=True)
        if name == "neg":
            return self._instruction("Muls", result, *tensors, "-1.0f" if dtype is _FLOAT else "-1")
        if name == "square":
            return self._instruction("Mul", result, *tensors, *tensors)
        if name in _UNARY and dtype is _FLOAT:
            return self._instruction(_UNARY[name], result, *tensors)
        if name in ("floor", "ceil", "rint") and dtype is _INT:
            return self._function("Copy", result, *tensors, in_place=True)
        return self._function(FUNCTIONS[name].body, result, *tensors)

    def _arithmetic(self, result: _Tensor, name: str, left: Value, right: Value) -> _Tensor:
        if name == "Div" and isinstance(right, Constant) and isinstance(right.value, (int, float)):
            fraction, exponent = math.frexp(right.value)
            if abs(fraction) == 0.5 and abs(exponent) < 100:  # only then is the reciprocal exact
                return self._instruction("Muls", result, self._tensor(left), float_literal(1 / right.value, True))
        if name == "Div" or (left.varies and right.varies):
            return self._instruction(name, result, self._tensor(left), self._tensor(right))
        if name == "Sub" and left.varies:
            return self._instruction("Adds", result, self._tensor(left), self._scalar(right, negated=True))
        tensor, scalar = (self._tensor(left), right) if left.varies else (self._tensor(right), left)
        if name == "Sub":
            name = "Add"
            tensor = self._instruction("Muls", _Tensor(result.type), tensor, "-1.0f" if result.type is _FLOAT else "-1")
        return self._instruction(f"{name}s", result, tensor, self._scalar(scalar))

    def _compare(self, result: _Tensor, mode: str, left: Value, right: Value) -> _Tensor:
        if left.types[0] is _INT:
            return self._function(
                "Compare", result, self._tensor(left), self._tensor(right), f"AscendC::CMPMODE::{mode}"
            )
        if mode == "NE":  # the manual does not say what NE gives for NaN
            return self._function("Not", result, self._compare(_Tensor(_MASK), "EQ", left, right), in_place=True)
        if not left.varies:
            left, right, mode = right, left, _MIRRORED[mode]
        name, other = ("Compare", self._tensor(right)) if right.varies else ("CompareScalar", self._scalar(right))
        return self._instruction(name, result, self._tensor(left), other, f"AscendC::CMPMODE::{mode}", in_place=False)

    def _convert(self, result: _Tensor, source: _Tensor) -> _Tensor:
        if source.type is _MASK:
            return self._function("FromMask", result, source)
        if result.type is _INT:
            return self._function("ToInt", result, source)
        if source.type is _INT:
            floats = result if result.type is _FLOAT else _Tensor(_FLOAT)
            source = self._instruction("Cast", floats, source, "AscendC::RoundMode::CAST_NONE", in_place=False)
        if result.type is _FLOAT:
            return result
        zero = self._instruction(
            "CompareScalar", _Tensor(_MASK), source, "0.0f", "AscendC::CMPMODE::EQ", in_place=False
        )
        return self._function("Not", result, zero, in_place=True)

    def _choose(self, result: _Tensor, condition: Value, first: Value, second: Value) -> _Tensor:
        if not condition.varies:
            sides = [self._tensor(first), self._tensor(second)]
            line = f"formula::Copy({{0}}, {self._scalar(condition)} ? {{1}} : {{2}}, pass);"
            self._emit([line], result, *sides, in_place=True)
            return result
        mask = self._tensor(condition)
        if result.type is _MASK:
            taken = self._function("And", _Tensor(_MASK), mask, self._tensor(first), in_place=True)
            others = self._function("Not", _Tensor(_MASK), mask, in_place=True)
            others = self._function("And", _Tensor(_MASK), others, self._tensor(second), in_place=True)
            return self._function("Or", result, taken, others, in_place=True)
        otherwise = self._scalar(second) if result.type is _FLOAT and not second.varies else self._tensor(second)
        return self._function("Where", result, mask, self._tensor(first), otherwise, in_place=True)

    def _merge(self) -> None:
        """A value without a name is computed where the one statement that reads it puts its result."""
        readers = Counter(tensor for statement in self._statements for tensor in set(statement.read))
        for statement in self._statements:
            if statement.in_place and statement.result:
                spare = (
                    t for t in statement.read if not t.name and readers[t] == 1 and t.type is statement.result.type
                )
                if tensor := next(spare, None):
                    tensor.same_as = statement.result

    def _allocate(self) -> int:
        last: dict[_Tensor, _Statement] = {}
        for statement in self._statements:
            last |= dict.fromkeys([*statement.read, *([statement.result.home] if statement.result else [])], statement)
        live: set[_Tensor] = set()
        for statement in self._statements:
            result = statement.result and statement.result.home
            if result and result.slot < 0:
                ending = {t for t in live if statement.in_place and last[t] is statement and t.type is result.type}
                taken = {tensor.slot for tensor in live - ending}
                result.slot = next(slot for slot in count() if slot not in taken)
                live.add(result)
            live = {tensor for tensor in live if last[tensor] is not statement}
        return max(tensor.slot for tensor in last) + 1


def _call(function: str, arguments: int, last: str) -> str:
    return f"{function}({', '.join(f'{{{position}}}' for position in range(arguments + 1))}, {last});"
