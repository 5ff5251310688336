"""The stage that types: what each value of a formula is computed in, for each combination of the ports' dtypes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msopgen.expr.parser import ExprError
from msopgen.formula.functions import FUNCTIONS, Function, Typing
from msopgen.formula.narrow import HALVES, MODULAR, NARROW_INTEGERS, WITHIN_UINT32, narrowed_by, overflows, sources_of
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
    Result,
    Scan,
    Scatter,
    Value,
    assert_never,
    function_of,
    values_of,
)
from msopgen.model.dtypes import COMPLEX, UNSIGNED, DType
from msopgen.model.operator import Operator

INTEGERS = (DType.INT32, DType.INT64, DType.UINT64)
REALS = (DType.FLOAT32, DType.FLOAT64)
COMPUTED_IN = {
    **{dtype: dtype for dtype in (DType.BOOL, *INTEGERS, *REALS, *COMPLEX, DType.STRING)},
    **dict.fromkeys((DType.FLOAT16, DType.BFLOAT16), DType.FLOAT32),
    **dict.fromkeys((DType.INT8, DType.UINT8, DType.INT16), DType.INT32),
    **dict.fromkeys((DType.UINT16, DType.UINT32), DType.INT64),
}
_DOUBLE = (DType.FLOAT64, DType.COMPLEX128)
_INEXACT = (*REALS, *COMPLEX)
_ARITHMETIC = ("+", "-", "*", "**", "neg", "abs", "maximum", "minimum")
# By the name of a Python type, an attribute's kind or a sort.
_SCALARS = {"bool": DType.BOOL, "int": DType.INT64, "float": DType.FLOAT64, "str": DType.STRING, "string": DType.STRING}


class Variant:
    """The formula for all dtype combinations that are computed alike.

    For each used port, `ports` has the type that it is computed in. `stored` has the same, or its very dtype where that
    is among those that the formula must tell `apart`.
    """

    def __init__(
        self, op: Operator, results: Sequence[Result], stored: Mapping[int, DType], apart: Mapping[int, set[DType]]
    ) -> None:
        self.stored, self._apart = stored, apart
        self.ports = ports = {port: COMPUTED_IN[dtype] for port, dtype in stored.items()}
        self.types: dict[Value, DType] = {}
        self.operands: dict[Value, tuple[DType, ...]] = {}  # what its arguments are converted to
        self.signed: dict[Value, int] = {}  # of each comparison of uint64 with a signed tensor, which side that is
        self._op = op
        held = set(ports.values())
        single = held.isdisjoint(_DOUBLE) and not held.isdisjoint((DType.FLOAT32, DType.COMPLEX64))
        # For values made of conditions, positions and plain numbers alone.
        self._float = DType.FLOAT32 if single else DType.FLOAT64
        self._integer = DType.INT32 if held.isdisjoint(INTEGERS[1:]) else DType.INT64
        self._exact = {value for port, value in results if function_of(value) == "quotient" and ports[port] in INTEGERS}
        values = values_of(result.value for result in results)
        self._fractions = {value for value in values if _is_power(value) and function_of(value.args[1]) == "neg"}
        self._type_all(values)
        if powers := self._powers_for_floats(values, results):
            self._fractions |= powers
            self._type_all(values)
        self._wrapped = self._wraps(values, results)
        for port, value in results:
            if (ports[port] is DType.STRING) != (self.types[value] is DType.STRING):
                message = f"`{op.ports[port].name}` cannot hold this value: strings and numbers do not convert"
                raise ExprError(message, value.offset, "change the dtypes of the output")

    def serves(self, port: int, dtype: DType) -> bool:
        return self.stored[port] is (dtype if dtype in self._apart[port] else COMPUTED_IN[dtype])

    def dtype_of(self, target: DType | int) -> DType:
        """Of a dtype or a port that a value is cast to."""
        return self.stored[target] if isinstance(target, int) else target

    def narrowing(self, value: Value) -> DType | None:
        """The narrow dtype that a comparison rounds its number to, or that a step wraps around in."""
        if overflows(value):
            return DType.UINT32 if value in self._wrapped else None
        if function_of(value) in ("<<", "~") and self._is_uint32(value):
            return DType.UINT32
        dtypes = {self.dtype_of(source) for source in narrowed_by(value)}
        wanted = HALVES if self.types[value] is DType.BOOL else NARROW_INTEGERS
        return (
            dtype
            if len(dtypes) == 1 and (dtype := dtypes.pop()) in wanted and self.operands[value][0] is COMPUTED_IN[dtype]
            else None
        )

    def _is_uint32(self, value: Value) -> bool:
        dtypes = set(map(self.dtype_of, narrowed_by(value))) if self.types[value] is DType.INT64 else set()
        return DType.UINT32 in dtypes and dtypes <= WITHIN_UINT32

    def _wraps(self, values: list[Value], results: Sequence[Result]) -> set[Value]:
        """The steps of uint32 arithmetic whose high bits would show: more of it, or a narrow output, drops them."""
        steps = {value for value in values if overflows(value) and self._is_uint32(value)}
        read = {arg for value in values if not (value in steps and function_of(value) in MODULAR) for arg in value.args}
        kept = {each for port, each in results if self.stored[port] is not DType.UINT32}
        return steps & (read | kept)

    def _is_unsigned(self, value: Value) -> bool:
        ports, sources = self._op.ports, sources_of(value, computes=True)
        dtypes = {dtype for each in sources for dtype in (ports[each].dtype_set if isinstance(each, int) else (each,))}
        return bool(dtypes) and dtypes.issubset(UNSIGNED)

    def _type_all(self, values: list[Value]) -> None:
        self._from_integers: set[Value] = set()
        for value in values:
            self.types[value] = self._type(value)
            is_data = isinstance(value, Input) or not self._from_integers.isdisjoint(value.args)
            if isinstance(value, Cast):  # float32 holds a quantised value exactly
                is_data = value.varies and (self.dtype_of(value.to).size or 0) > 2
            if is_data and self.types[value] in INTEGERS:
                self._from_integers.add(value)

    def _powers_for_floats(self, values: list[Value], results: Sequence[Result]) -> set[Value]:
        """The powers of whole numbers that only floats are made from. As in Python, they may be large or fractions."""
        whole = {value for port, value in results if self.ports[port] not in _INEXACT}
        for value in reversed(values):
            hands_on = not value.varies and value not in whole and function_of(value) in _ARITHMETIC
            pairs = zip(value.args, self.operands.get(value, ()), strict=True)
            whole.update(arg for arg, dtype in pairs if dtype not in _INEXACT and not hands_on)
        return {value for value in values if _is_power(value) and value not in whole}

    def _type(self, value: Value) -> DType:
        match value:
            case Constant(int(number)) if not -(2**63) <= number < 2**63:
                return DType.UINT64 if 0 < number < 2**64 else DType.FLOAT64
            case Constant():
                return _SCALARS[type(value.value).__name__]
            case Attribute():
                attr = self._op.attr(value.attribute)
                assert attr is not None
                return _SCALARS[attr.kind.value]
            case Present():
                return DType.BOOL
            case Measure():
                assert value.expression.typed.sort is not None
                return _SCALARS[value.expression.typed.sort.name.lower()]
            case Input():
                return self.ports[value.port]
            case Position():
                return DType.INT64
            case Map() | Reduce() | Scan():
                return self._call(value, value.function)
            case Branch():
                return self._call(value, FUNCTIONS["where"])
            case Contract():
                return self._call(value, FUNCTIONS["*"])
            case Cast():
                dtype = self._cast(value)
                self.operands[value] = (dtype,)
            case Load() | Convert():
                dtype = self._spread(value.source)
                self.operands[value] = (dtype,)
            case Gather():
                dtype = self._spread(value.source)
                self.operands[value] = (dtype, self._ids(value.ids))
            case Join():
                self._check(value, FUNCTIONS["where"], 0, "concatenate")
                dtype = self._common(value, value.parts)
                self.operands[value] = (dtype,) * len(value.parts)
                for part in value.parts:
                    self._check_dynamic(part, dtype)
            case Scatter():
                self._check(value, FUNCTIONS["-"], 0, "scatter_add")
                dtype = self._common(value, (value.base, value.terms))
                dtype = self._integer if dtype is DType.BOOL else dtype
                self.operands[value] = (dtype, self._ids(value.ids), dtype)
            case _:
                assert_never(value)
        return dtype

    def _check_dynamic(self, part: Value, dtype: DType) -> None:
        tensor = self._op.ports[part.port] if isinstance(part, Input) else None
        if tensor and tensor.dynamic and self.types[part] is not dtype:
            message = f"dynamic input `{tensor.name}` can be joined only with tensors of its own dtype"
            raise ExprError(
                message,
                part.offset,
                f"convert the others with `astype`, or write `concatenate({tensor.name}, axis)` first",
            )

    def _cast(self, value: Cast) -> DType:
        dtype = self.dtype_of(value.to)
        if dtype not in COMPUTED_IN:
            raise ExprError(f"a formula cannot compute with {dtype.value}", value.offset, "choose another dtype")
        if (dtype is DType.STRING) != (self.types[value.source] is DType.STRING):
            raise ExprError("strings and numbers do not convert", value.offset, "write the kernel by hand")
        return COMPUTED_IN[dtype]

    def _spread(self, source: Value) -> DType:
        """The type of a tensor with those elements."""
        dtype = self.types[source]
        if source.varies or isinstance(source, Cast):
            return dtype
        is_small = isinstance(source, Constant) and isinstance(source.value, int) and abs(source.value) < 2**31
        return self._float if dtype in REALS else self._integer if is_small and dtype is DType.INT64 else dtype

    def _ids(self, ids: Value) -> DType:
        if self.types[ids] is DType.BOOL:
            help = "a result's size cannot depend on data: choose elements with `where(mask, a, b)`"
            raise ExprError("a mask cannot be an index", ids.offset, help)
        if self.types[ids] not in INTEGERS:
            help = 'give the port integer dtypes, or write `astype(ids, "int32")`'
            raise ExprError(f"an index must be an integer, and this is {self.types[ids].value}", ids.offset, help)
        return self.types[ids]

    def _call(self, value: Value, function: Function) -> DType:
        typing = function.typing
        conditions = {Typing.LOGIC: len(value.args), Typing.CHOICE: 1}.get(typing, 0)
        self._check(value, function, conditions, "@" if isinstance(value, Contract) else "")
        dtype = DType.FLOAT64 if value in self._fractions else self._common(value, value.args[conditions:])
        if typing in (Typing.BITS, Typing.SHIFT) and dtype in _INEXACT:
            help = {"^": "for a power, write `**`"}.get(
                function.name, "put comparisons in parentheses, or convert with `astype`"
            )
            raise ExprError(f"`{function.name}` takes integers and bools, and not {dtype.value}", value.offset, help)
        if typing is Typing.COMPARISON and set(map(type, value.args)) == {Attribute, Constant}:
            # A float attribute has 32 bits, and would never equal 0.1 in 64.
            is_float = any(isinstance(arg, Attribute) and self.types[arg] is DType.FLOAT64 for arg in value.args)
            dtype = DType.FLOAT32 if is_float else dtype
        if typing is Typing.COMPARISON:
            for side, (arg, other) in enumerate((value.args, value.args[::-1])):
                if arg.varies and self.types[arg] in INTEGERS[:2] and self.types[other] is DType.UINT64:
                    dtype, self.signed[value] = DType.UINT64, side
        exact = value in self._exact and dtype in INTEGERS
        if typing in (Typing.FLOAT, Typing.TEST) and dtype in (DType.BOOL, *INTEGERS) and not exact:
            dtype = self._float_for(value, value.args)
        elif dtype is DType.BOOL and typing not in (Typing.CHOICE, Typing.LOGIC, Typing.BITS):
            dtype = self._integer if value.varies else DType.INT64
        if typing is Typing.TOTAL and dtype is DType.INT32:
            dtype = DType.INT64
        self.operands[value] = (DType.BOOL,) * conditions + (dtype,) * (len(value.args) - conditions)
        if typing is Typing.MAGNITUDE and dtype in COMPLEX:
            return REALS[COMPLEX.index(dtype)]
        if typing is Typing.POSITION:
            return DType.INT64
        return DType.BOOL if typing in (Typing.COMPARISON, Typing.TEST) else dtype

    def _common(self, value: Value, args: Sequence[Value]) -> DType:
        """As in NumPy, a plain number or an attribute takes the precision of the tensor beside it."""
        kinds = {self.types[arg] for arg in args}
        tensors = {self.types[arg] for arg in args if arg.varies}
        if kinds <= {DType.BOOL} or DType.STRING in kinds:
            return DType.STRING if DType.STRING in kinds else DType.BOOL
        if not kinds.isdisjoint((*REALS, *COMPLEX)):
            double = not tensors.isdisjoint(_DOUBLE) or not self._from_integers.isdisjoint(args)
            if not tensors.isdisjoint(COMPLEX):
                return DType.COMPLEX128 if double else DType.COMPLEX64
            return (
                DType.FLOAT64 if double else DType.FLOAT32 if DType.FLOAT32 in tensors else self._float_for(value, args)
            )
        numbers = [arg.value for arg in args if isinstance(arg, Constant) and isinstance(arg.value, int)]
        if DType.UINT64 in tensors:
            others = [arg for arg in args if arg in self._from_integers and self.types[arg] is not DType.UINT64]
            signed = not all(map(self._is_unsigned, others))
            return DType.FLOAT64 if signed or min(numbers, default=0) < 0 else DType.UINT64
        if DType.UINT64 in kinds:
            return DType.FLOAT64
        if DType.INT64 in tensors or not value.varies or any(not -(2**31) <= number < 2**31 for number in numbers):
            return DType.INT64
        return DType.INT32 if DType.INT32 in tensors else self._integer

    def _float_for(self, value: Value, args: Sequence[Value]) -> DType:
        return self._float if value.varies and self._from_integers.isdisjoint(args) else DType.FLOAT64

    def _check(self, value: Value, function: Function, conditions: int, name: str) -> None:
        name = name or {"neg": "-", "square": "**", "quotient": "/"}.get(function.name, function.name)
        strings = [self.types[arg] is DType.STRING for arg in value.args]
        for position, arg in enumerate(value.args):
            if strings[position] and (position < conditions or not function.takes_strings):
                raise ExprError(f"`{name}` cannot take a string", arg.offset, self._remedy(arg))
            if strings[position] and not all(strings[conditions:]):
                raise ExprError(f"`{name}` cannot combine a string with a number", arg.offset, self._remedy(arg))
            if self.types[arg] in COMPLEX and not function.takes_complex:
                raise ExprError(f"`{name}` cannot take a complex number", value.offset, self._remedy(arg))

    def _remedy(self, arg: Value) -> str:
        kinds = COMPLEX if self.types[arg] in COMPLEX else (DType.STRING,)
        sources = [value for value in values_of([arg]) if isinstance(value, Input) and self.types[value] in kinds]
        if not sources:
            return 'compare a string with another, as in `mode == "mean"`'
        return f"remove {self.types[sources[0]].value} from the dtypes of `{self._op.ports[sources[0].port].name}`"


def holds_if_negative(comparison: Value, side: int) -> bool:
    """Its result where that side is negative, and the other is unsigned."""
    return function_of(comparison) in ("!=", *(("<", "<="), (">", ">="))[side])


def _is_power(value: Value) -> bool:
    return function_of(value) == "**" and not value.varies
