"""Chooses the calls that compute a schedule's terms for one tile. Tensors have no place yet."""

from __future__ import annotations

import math
from collections.abc import Callable

from msopgen.formula.ascendc.library import body_of
from msopgen.formula.ascendc.statements import WIDE, Statement, Tensor
from msopgen.formula.ascendc.terms import Call, Job, Read, Single, Term, terms_of
from msopgen.formula.nodes import Constant, Reduce, Scan, Value, assert_never
from msopgen.formula.scalar_code import float_literal
from msopgen.model.dtypes import DType
from msopgen.spelling import ascendc

TYPES = {
    DType.FLOAT32: "float",
    DType.INT32: "int32_t",
    DType.BOOL: "uint8_t",
    DType.INT64: "int64_t",
    DType.UINT64: "uint64_t",
}

_FLOAT, _INT, _MASK = DType.FLOAT32, DType.INT32, DType.BOOL
_ARITHMETIC = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "maximum": "Max", "minimum": "Min"}
_BITS = {"and": "And", "or": "Or", "not": "Not", "&": "And", "|": "Or", "~": "Not"}
_MODES = {"==": "EQ", "!=": "NE", "<": "LT", "<=": "LE", ">": "GT", ">=": "GE"}
_MIRRORED = {"LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE", "EQ": "EQ"}
_ROUNDINGS = {"floor": "FLOOR", "ceil": "CEIL", "rint": "RINT", "trunc": "TRUNC"}


class Unsupported(Exception):
    """A function has no body for a type."""


class Selection:
    """`single` spells a value that the tiling function sends."""

    def __init__(self, jobs: list[Job], single: Callable[[Value], str]) -> None:
        self.statements: list[Statement] = []
        self._single = single
        self._tensors: dict[Term, Tensor] = {}
        self._jobs: frozenset[Job] = frozenset()
        self._conditions: frozenset[str] = frozenset()
        self._per_row = False
        order = {job: terms_of(job.term) for job in jobs}
        terms = list(dict.fromkeys(term for listed in order.values() for term in listed))
        self._uses = {term: [user for user in terms if isinstance(user, Call) and term in user.args] for term in terms}
        self._roots = {job.term for job in jobs}
        conditions = self._conditions_of(terms)
        for job in jobs:
            for term in order[job]:
                if not isinstance(term, Single) and term not in self._tensors and not self._is_absorbed(term):
                    self._jobs = frozenset(other for other in jobs if term in order[other])
                    self._conditions = conditions[term] if isinstance(term, Call) else frozenset()
                    self._per_row = term.per_row
                    self._tensors[term] = self._term(term)
                    self.statements[-1].finishes = term
            self._jobs, self._conditions = frozenset([job]), frozenset()
            self._finish(job, next((other for other in jobs if other.follows is job), None))

    def _conditions_of(self, terms: list[Term]) -> dict[Term, frozenset[str]]:
        """The single conditions without which a term is not needed."""
        needs: dict[Term, frozenset[str]] = dict.fromkeys(self._roots, frozenset())
        for term in reversed(terms):
            for position, arg in enumerate(term.args if isinstance(term, Call) else ()):
                tests = needs[term]
                if (
                    _name(term) == "where"
                    and position > 0
                    and isinstance(term, Call)
                    and isinstance(term.args[0], Single)
                ):
                    tests |= {("" if position == 1 else "!") + self._number(term.args[0])}
                needs[arg] = needs.get(arg, tests) & tests
        return needs

    def _is_absorbed(self, term: Term) -> bool:
        """Whether its only user computes it along the way: a * sigmoid(x), or a rounding that becomes an integer."""
        if term in self._roots or len(self._uses[term]) != 1 or not isinstance(term, Call):
            return False
        user = self._uses[term][0]
        if _name(term) == "sigmoid":
            return _name(user) == "*" and [_name(arg) for arg in user.args].count("sigmoid") == 1
        return _name(term) in _ROUNDINGS and term.type is _FLOAT and user.function is None and user.type is _INT

    def _finish(self, job: Job, second: Job | None) -> None:
        self._per_row = job.by is None and not isinstance(job.term, Single) and job.term.per_row
        tensor, dtype = self._tensor(job.term), job.term.type
        if isinstance(job.by, Reduce):
            name = f"Reduce<formula::k{job.by.function.body}>"
            results: list[Tensor | Job | Read | str] = [job]
            if second and second.by and second.counter:
                name, results = f"ReduceForVariance<formula::k{second.by.function.body}>", [job, second, second.counter]
            elif second:
                name, results = "ReduceForSoftmax", [job, second]
            statement = self._emit(_call(name, len(results), "tile", first=1), None, *results, tensor)
            statement.is_guarded, statement.headers = False, {"pairs" if second else "reduction"}
            return
        if job.rounds:
            spare = Tensor(dtype, tensor.per_row)
            self._emit("tile.StoreRounded({1}, {2}, {0});", spare, job, tensor).in_place = True
            return
        if isinstance(job.by, Scan):
            terms, tensor = tensor, Tensor(dtype, False)
            name = f"Scan<formula::k{job.by.function.body}, {TYPES[dtype]}>"
            self._emit(_call(name, 2, "tile"), tensor, terms, job).headers = {"reduction"}
        elif dtype in (_FLOAT, _INT) and not (tensor.read or tensor.per_row or tensor.stored_by):
            tensor.stored_by = job
        self._emit(f"tile.{'Commit' if tensor.stored_by is job else 'Store'}({{1}}, {{2}});", None, job, tensor)

    def _emit(self, line: str, result: Tensor | None, *args: Tensor | Job | Read | str) -> Statement:
        self.statements.append(Statement(line, result, list(args), self._jobs, self._conditions))
        if any(isinstance(each, Tensor) and each.type in WIDE for each in (result, *args)):
            self.statements[-1].headers.add("wide")
        return self.statements[-1]

    def _call(self, name: str, dtype: DType, *args: Tensor | str, in_place: bool = False) -> Tensor:
        """Of a function in the kernel's headers, with a result of that type."""
        tensors = [arg for arg in args if isinstance(arg, Tensor)]
        body = body_of(name.partition("<")[0], tensors[-1].type if tensors else dtype)
        if body is None:
            raise Unsupported(f"{name} of {(tensors[-1].type if tensors else dtype).value}")
        result = Tensor(dtype, self._per_row)
        statement = self._emit(_call(name, len(args), "tile.rows" if self._per_row else "tile"), result, *args)
        statement.in_place, statement.body = in_place, body
        statement.headers.add(body.header)
        return result

    def _number(self, single: Single, negated: bool = False) -> str:
        value = single.value
        if not isinstance(value, Constant):
            return ("-" if negated else "") + self._single(value)
        assert isinstance(value.value, (int, float))
        if single.type is _MASK:
            return "true" if value.value else "false"
        if single.type is _FLOAT:
            text = float_literal(-float(value.value) if negated else float(value.value), single=True)
            return text.replace("inf", "formula::kInfinity").replace("nan", "formula::kNan")
        half = 2**31 if single.type is _INT else 2**63
        number = (int(-value.value if negated else value.value) + half) % (2 * half) - half
        return f"{number + 1} - 1" if number == -half else str(number)

    def _tensor(self, term: Term) -> Tensor:
        """As the statement that is being chosen needs it: a statistic is spread out for one on whole tiles."""
        if isinstance(term, Single):
            return self._call("Fill", term.type, self._number(term))
        tensor = self._tensors[term]
        if tensor.per_row == self._per_row:
            return tensor
        if tensor.type is _MASK:
            self._per_row = True
            tensor = self._call("FromMask", _FLOAT, tensor)
            self._per_row = False
        spread = Tensor(tensor.type, False)
        self._emit(_call("Spread", 1, "tile"), spread, tensor).headers.add("reduction")
        return self._compared(spread, "0.0f", "GT") if term.type is _MASK else spread

    def _term(self, term: Read | Call) -> Tensor:
        match term:
            case Read():
                tensor = Tensor(term.type, term.per_row, term.name, term)
                self._emit("{0} = tile.Load({1}, {0});", tensor, term)
            case Call():
                tensor = self._compute(term)
                tensor.name = term.origin.name if term.origin else term.name
            case _:
                assert_never(term)
        return tensor

    def _compute(self, term: Call) -> Tensor:
        name, args, dtype = _name(term), term.args, term.args[-1].type
        if term.function is None:
            return self._converted(term)
        if name in _MODES:
            return self._compare(_MODES[name], *args)
        if name == "where":
            return self._choose(*args)
        if name == "*" and (gate := next((arg for arg in args if self._is_absorbed(arg)), None)):
            assert isinstance(gate, Call)
            return self._call("Gated", dtype, self._tensor(args[gate is args[0]]), self._tensor(gate.args[0]))
        if name in _ARITHMETIC or (name, dtype) == ("quotient", _FLOAT):
            return self._arithmetic(_ARITHMETIC.get(name, "Div"), *args)
        if name in ("<<", ">>") and dtype is _INT and (count := _constant(args[1])) in range(31):
            shift = ("Muls", str(2 ** int(count))) if name == "<<" else ("ShiftRight", str(int(count)))
            return self._call(shift[0], dtype, self._tensor(args[0]), shift[1])
        tensors = [self._tensor(arg) for arg in args]
        if name in _BITS:
            return self._call(_BITS[name], dtype, *tensors, in_place=True)
        if name == "^" and dtype is _MASK:
            return self._choice(tensors[0], self._call("Not", dtype, tensors[1], in_place=True), tensors[1])
        if name == "square":
            return self._call("Mul", dtype, *tensors, *tensors, in_place=True)
        if name == "neg":
            return self._negated(tensors[0])
        if (name in _ROUNDINGS and dtype is not _FLOAT) or (name, dtype) == ("abs", DType.UINT64):
            return self._call("Copy", dtype, *tensors, in_place=True)
        if name == "abs" and dtype in WIDE:
            return self._call("Max", dtype, *tensors, self._negated(tensors[0]), in_place=True)
        if name == "sign" and dtype in WIDE:
            least = self._call("Min", dtype, *tensors, self._call("Fill", dtype, "1"), in_place=True)
            return self._call("Max", dtype, least, self._call("Fill", dtype, "-1" if dtype is DType.INT64 else "0"))
        is_instruction = dtype is _FLOAT and name in ("exp", "log", "sqrt", "abs")
        return self._call(term.function.body, term.type, *tensors, in_place=is_instruction)

    def _negated(self, x: Tensor) -> Tensor:
        if x.type in WIDE:
            return self._call("Sub", x.type, self._call("Fill", x.type, "0"), x, in_place=True)
        return self._call("Muls", x.type, x, "-1.0f" if x.type is _FLOAT else "-1", in_place=True)

    def _arithmetic(self, name: str, left: Term, right: Term) -> Tensor:
        dtype, divisor = left.type, _constant(right)
        fraction, exponent = math.frexp(divisor)
        if name == "Div" and abs(fraction) == 0.5 and abs(exponent) < 100:  # only then is the reciprocal exact
            return self._call("Muls", dtype, self._tensor(left), float_literal(1 / divisor, True), in_place=True)
        if (
            not isinstance(left, Single)
            and not isinstance(right, Single)
            and left.per_row != right.per_row
            and dtype is _FLOAT
        ):
            whole, statistic = (right, left) if left.per_row else (left, right)
            call = f"WithRows<formula::k{name}{', /*kStatisticFirst=*/true' if left.per_row else ''}>"
            result = Tensor(dtype, False)
            statement = self._emit(_call(call, 2, "tile"), result, self._tensors[whole], self._tensors[statistic])
            statement.in_place, statement.headers = True, {"reduction"}
            return result
        single, other = (right, left) if isinstance(right, Single) else (left, right)
        if name == "Div" or dtype in WIDE or not isinstance(single, Single):
            return self._call(name, dtype, self._tensor(left), self._tensor(right), in_place=True)
        tensor = self._tensor(other)
        if name == "Sub" and single is left:
            return self._call("Adds", dtype, self._negated(tensor), self._number(single), in_place=True)
        number = self._number(single, negated=name == "Sub")
        return self._call("Adds" if name == "Sub" else f"{name}s", dtype, tensor, number, in_place=True)

    def _compared(self, left: Tensor, right: Tensor | str, mode: str) -> Tensor:
        if mode == "NE" and left.type is _FLOAT:
            return self._call("Not", _MASK, self._compared(left, right, "EQ"), in_place=True)
        return self._call("Compare", _MASK, left, right, f"AscendC::CMPMODE::{mode}")

    def _compare(self, mode: str, left: Term, right: Term) -> Tensor:
        if isinstance(left, Single) and left.type is _FLOAT:
            left, right, mode = right, left, _MIRRORED.get(mode, mode)
        is_number = isinstance(right, Single) and right.type is _FLOAT
        other = self._number(right) if isinstance(right, Single) and is_number else self._tensor(right)
        return self._compared(self._tensor(left), other, mode)

    def _converted(self, term: Call) -> Tensor:
        (arg,), dtype = term.args, term.type
        if isinstance(arg, Call) and self._is_absorbed(arg):
            return self._call(
                f"ToInt<AscendC::RoundMode::CAST_{_ROUNDINGS[_name(arg)]}>", dtype, self._tensor(arg.args[0])
            )
        source = self._tensor(arg)
        if term.stored and term.stored is not dtype:
            return self._call(f"Through<{ascendc.KERNEL_TYPES[term.stored]}>", dtype, source)
        if source.type is dtype or {source.type, dtype} <= set(WIDE):
            return self._call("Copy", dtype, source, in_place=True)
        if dtype is _MASK:
            return self._compared(
                source, "0.0f" if source.type is _FLOAT else self._call("Fill", source.type, "0"), "NE"
            )
        if source.type is _MASK:
            source = self._call("FromMask", _INT if dtype in WIDE else dtype, source)
        if source.type in WIDE:
            return self._call("ToFloat" if dtype is _FLOAT else "LowWord", dtype, source)
        if dtype in WIDE:
            return self._call("ToWide" if source.type is _FLOAT else "Extend", dtype, source)
        return source if source.type is dtype else self._call("ToInt" if dtype is _INT else "ToFloat", dtype, source)

    def _choose(self, condition: Term, first: Term, second: Term) -> Tensor:
        dtype = first.type
        if isinstance(condition, Single):
            result = self._call("Copy", dtype, self._tensor(first), self._tensor(second), in_place=True)
            self.statements[-1].line = self.statements[-1].line.replace(
                "{1}, {2}", f"{self._number(condition)} ? {{1}} : {{2}}"
            )
            return result
        mask, chosen = self._tensor(condition), self._tensor(first)
        if dtype is _MASK:
            return self._choice(mask, chosen, self._tensor(second))
        otherwise = self._number(second) if isinstance(second, Single) and dtype is _FLOAT else self._tensor(second)
        return self._call("Where", dtype, mask, chosen, otherwise, in_place=True)

    def _choice(self, mask: Tensor, first: Tensor, second: Tensor) -> Tensor:
        taken = self._call("And", _MASK, mask, first, in_place=True)
        others = self._call("And", _MASK, self._call("Not", _MASK, mask, in_place=True), second, in_place=True)
        return self._call("Or", _MASK, taken, others, in_place=True)


def _name(term: Term) -> str:
    return term.function.name if isinstance(term, Call) and term.function else ""


def _constant(term: Term) -> float:
    """NaN for anything else."""
    return float(term.value.value) if isinstance(term, Single) and isinstance(term.value, Constant) else math.nan


def _call(function: str, arguments: int, last: str, first: int = 0) -> str:
    places = ", ".join(f"{{{position}}}" for position in range(first, first + arguments + 1))
    return f"formula::{function}({places}, {last});"
