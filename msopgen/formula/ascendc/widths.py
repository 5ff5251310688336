"""Chooses the types that a chip computes in. It has 32-bit lanes, so 64-bit integers take two tensors and many calls,
and are avoided wherever 32 bits give the same result. float64 steps take float32, and `loss` says where that shows.
"""

from __future__ import annotations

from dataclasses import replace

from msopgen.formula.dispatch import dtypes_for
from msopgen.formula.dtypes import INTEGERS, Variant
from msopgen.formula.lower import Path
from msopgen.formula.nodes import (
    Cast,
    Constant,
    Contract,
    Convert,
    Gather,
    Graph,
    Input,
    Join,
    Load,
    Map,
    Position,
    Reduce,
    Result,
    Scan,
    Scatter,
    Value,
    values_of,
    with_args,
)
from msopgen.model.dtypes import UNSIGNED, DType
from msopgen.model.operator import Operator

Bounds = tuple[int, int]

_MOST_POSITIONS = 2**30  # the tiling function refuses more positions, and more terms of a count
# The low 32 bits of these depend only on those of their operands.
_WRAPPING = ("+", "-", "*", "neg", "square", "sum", "prod", "&", "|", "^", "~", "where")
_CHOOSING = ("where", "maximum", "minimum", "amax", "amin", "floor", "ceil", "rint", "trunc")
# A relative error in an operand is no worse in the result than the function's own rounding.
_SCALING = (
    *("*", "/", "quotient", "square", "prod", "**", "sign", "sqrt", "rsqrt", "exp", "expm1", "log", "log1p", "log2"),
    *("sinh", "cosh", "tanh", "arcsin", "arccos", "arctan", "arcsinh", "erf", "sigmoid", "hypot", "arctan2"),
)
# The result is still such an integer, rounded.
_SMOOTH = ("neg", "abs", "where", "maximum", "minimum", "amax", "amin", "sum", "mean", "isnan", "isinf", "copysign")


def range_of(dtype: DType) -> Bounds:
    bits = 8 * (dtype.size or 1)
    return (
        (0, 1)
        if dtype is DType.BOOL
        else (0, 2**bits - 1)
        if dtype in UNSIGNED
        else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    )


def is_count(value: Value) -> bool:
    terms = value.terms if isinstance(value, Reduce | Scan) and value.function.name == "sum" else None
    return isinstance(terms, Convert) and terms.source.types == (DType.BOOL,) and value.types[0] in INTEGERS


def _name(value: Value) -> str:
    return value.function.name if isinstance(value, Map | Reduce | Scan) else "*" if isinstance(value, Contract) else ""


def _within(bounds: Bounds, limits: Bounds) -> bool:
    return limits[0] <= bounds[0] and bounds[1] <= limits[1]


class Widths:
    def __init__(self, op: Operator, variant: Variant, path: Path) -> None:
        self._op, self._variant, self._path = op, variant, path
        self._values = values_of(result.value for result in path.results)
        # Without a 64-bit port, a size or an attribute must fit in 32 bits, as it must beside an int32 tensor.
        self._has_small_singles = {DType.INT64, DType.UINT64}.isdisjoint(variant.ports.values())
        self._bounds: dict[Value, Bounds] = {}
        for value in self._values:
            if value.types[0] in (*INTEGERS, DType.BOOL):
                limits, found = range_of(value.types[0]), self._bounds_of(value)
                self._bounds[value] = found if found and _within(found, limits) else limits

    def narrowed(self, graph: Graph) -> Path:
        """The path with no float64 tensor, and with int32 in place of int64 where that is exact."""
        whole = {value for _, value in self._path.results}  # those of which more than the low word is used
        for value in reversed(self._values):
            wraps = _name(value) in _WRAPPING or isinstance(value, Load | Join | Convert)
            is_low = value.types[0] is DType.INT32 if isinstance(value, Convert) else False
            if not is_low and (value in whole or not wraps or value.types[0] is not DType.INT64):
                whole.update(value.args)
        new: dict[Value, Value] = {}
        for value in self._values:
            new[value] = self._narrow(value, [new[arg] for arg in value.args], value not in whole, graph)
        results = [Result(port, _as(new[value], value.types[0], graph)) for port, value in self._path.results]
        return Path(self._path.conditions, results)

    def loss(self) -> Value | None:
        """A step whose result would change if integers of more than 24 bits were rounded to float32 before it."""
        rounded: set[Value] = set()
        scaled: set[Value] = set()
        for value in self._values:
            if (
                isinstance(value, Convert)
                and value.varies
                and value.types == (DType.FLOAT64,)
                and self._is_long_data(value.source)
            ):
                rounded.add(value)
            elif rounded.isdisjoint(value.args) and scaled.isdisjoint(value.args):
                continue
            elif self._is_sensitive(value, not rounded.isdisjoint(value.args)):
                return value
            elif value.types[0] is not DType.BOOL:
                is_scaled = _name(value) in _SCALING or rounded.isdisjoint(value.args)
                (scaled if is_scaled else rounded).add(value)
        return None

    def _is_long_data(self, value: Value) -> bool:
        if _within(self._bounds.get(value, (0, 0)), (-(2**24), 2**24)):
            return False
        reached = values_of(
            [value], lambda each: each.args if each.types[0] in INTEGERS and _name(each)[:3] != "arg" else ()
        )
        return any(isinstance(each, Input | Cast) and each.types[0] in INTEGERS for each in reached)

    def _is_sensitive(self, value: Value, is_unscaled: bool) -> bool:
        """Multiplied by a float, a rounded integer is like any product of floats, until it is made whole."""
        name = _name(value)
        if isinstance(value, Convert):
            return value.types[0] in INTEGERS
        if (value.types[0] is DType.BOOL and name not in _SMOOTH) or (name in ("+", "-") and is_unscaled):
            return not any(isinstance(arg, Constant) and abs(float(arg.value)) < 2**22 for arg in value.args)
        if name in ("floor", "ceil", "rint", "trunc", "//", "%", "argmax", "argmin"):
            return True
        return is_unscaled and bool(name) and name not in (*_SCALING, *_SMOOTH)

    def _bounds_of(self, value: Value) -> Bounds | None:
        name, known = _name(value), [self._bounds[arg] for arg in value.args if arg in self._bounds]
        if isinstance(value, Constant):
            return int(value.value), int(value.value)
        if not value.varies:
            return range_of(DType.INT32) if self._has_small_singles else None
        if isinstance(value, Input):
            known = [range_of(dtype) for dtype in dtypes_for(self._op, self._variant, value.port)]
        elif isinstance(value, Cast):
            return range_of(value.stored[0])
        elif isinstance(value, Position) or name in ("argmax", "argmin") or is_count(value):
            return 0, _MOST_POSITIONS
        elif name == "where" or isinstance(value, Gather):
            known = known[1:] if name == "where" else known[:1]
        elif name in ("+", "-", "*") and isinstance(value, Map):
            ends = [a + b if name == "+" else a - b if name == "-" else a * b for a in known[0] for b in known[1]]
            return min(ends), max(ends)
        elif name == "%" and not isinstance(value.args[1], Constant) and not _within(known[0], range_of(DType.INT32)):
            return None  # in a step of 64 bits, nothing checks that a single divisor is small
        elif name in ("neg", "abs", "sign", "//", "%", "quotient") and isinstance(value, Map):
            most = max(map(abs, known[-1] if name == "%" else known[0])) - (name == "%")
            return -most, most
        elif name in ("&", "|", "^", "~", ">>"):
            most = 1 << max(abs(end).bit_length() for bounds in known for end in bounds)
            return -most, most - 1
        elif name not in _CHOOSING and not isinstance(value, Load | Join | Convert):
            return None
        return (min(low for low, _ in known), max(high for _, high in known)) if known else None

    def _narrow(self, value: Value, args: list[Value], is_low: bool, graph: Graph) -> Value:
        if not value.varies or isinstance(value, Input):
            return value
        longs = [each for each in (value, *value.args) if each.types[0] is DType.INT64]
        fits = all(_within(self._bounds[each], range_of(DType.INT32)) for each in longs)
        wraps = is_low and (_name(value) in _WRAPPING or isinstance(value, Load | Join | Convert))
        narrows = (
            (fits or (wraps and value in longs)) and not isinstance(value, Cast) and _name(value) not in ("<<", ">>")
        )
        types = {DType.FLOAT64: DType.FLOAT32, DType.INT64: DType.INT32 if narrows else DType.INT64}
        own = DType.INT32 if _name(value) in ("argmax", "argmin") else types.get(value.types[0], value.types[0])
        if isinstance(value, Convert):
            return _as(args[0], own, graph)
        wanted = [types.get(arg.types[0], arg.types[0]) for arg in value.args]
        if isinstance(value, Gather | Scatter):
            wanted[1] = args[1].types[0]
        args = [_as(arg, dtype, graph, exact=fits) for arg, dtype in zip(args, wanted, strict=True)]
        if isinstance(value, Join):
            args = [_members(self._op, arg, value, graph) for arg in args]
        if isinstance(value, Cast):
            return graph.add(
                with_args(value, args, types=(own,), stored=(types.get(value.stored[0], value.stored[0]),))
            )
        return graph.add(with_args(value, args, types=(own,)))


def _as(value: Value, dtype: DType, graph: Graph, exact: bool = False) -> Value:
    if value.types == (dtype,):
        return value
    if isinstance(value, Constant):
        return graph.add(replace(value, types=(dtype,)))
    exact = exact and not value.varies and dtype is DType.INT32
    return graph.add(Convert(value, exact, offset=value.offset, types=(dtype,)))


def _members(op: Operator, part: Value, join: Join, graph: Graph) -> Value:
    """A dynamic port's tensors are joined by themselves first, in their own dtype."""
    if isinstance(part, Convert):
        return graph.add(with_args(part, [_members(op, part.source, join, graph)]))
    if isinstance(part, Input) and op.inputs[part.port].dynamic:
        return graph.add(Join((part,), join.axis, offset=join.offset, types=part.types))
    return part


def dynamic_port(op: Operator, value: Value) -> int | None:
    """The port whose tensors the value joins, and nothing else."""
    part = value.parts[0] if isinstance(value, Join) and len(value.parts) == 1 else None
    return part.port if isinstance(part, Input) and op.inputs[part.port].dynamic else None
