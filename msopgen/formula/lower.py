"""The stage that makes a typed formula ready for code: each value carries its types, each conversion is a value, and
each way through the branches is a path of its own.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from msopgen.expr.text import unparse
from msopgen.formula import Formula
from msopgen.formula.dtypes import INTEGERS, Variant, holds_if_negative
from msopgen.formula.functions import FUNCTIONS
from msopgen.formula.names import word_for
from msopgen.formula.narrow import overflows
from msopgen.formula.nodes import (
    Branch,
    Cast,
    Constant,
    Convert,
    Graph,
    Input,
    Map,
    Result,
    Value,
    function_of,
    values_of,
    with_args,
)
from msopgen.formula.printing import tree_of
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator


class Path(NamedTuple):
    """One way through the branches. The first path whose conditions all hold is taken."""

    conditions: list[Value]
    results: list[Result]


def paths_of(
    formula: Formula, variants: Sequence[Variant], narrowed: Mapping[DType, DType] | None = None
) -> list[Path]:
    """For variants that are compiled together. `narrowed` gives the types in which the target computes tensors."""
    return list(_Lowering(formula, variants, narrowed or {}).paths({}))


class _Lowering:
    def __init__(self, formula: Formula, variants: Sequence[Variant], narrowed: Mapping[DType, DType]) -> None:
        self._formula, self._variants, self._narrowed = formula, variants, narrowed
        self._graph = Graph()

    def paths(self, choices: Mapping[Value, bool]) -> Iterator[Path]:
        def taken(value: Value) -> Sequence[Value]:
            if not isinstance(value, Branch):
                return value.args
            if value.condition not in choices:
                return []
            return [value.chosen if choices[value.condition] else value.otherwise]

        results = self._formula.results
        values = values_of([*choices, *(result.value for result in results)], taken)
        if undecided := [value.condition for value in values if isinstance(value, Branch) and not taken(value)]:
            for holds in (True, False):
                yield from self.paths({**choices, undecided[-1]: holds})
            return
        lowered: dict[Value, Value] = {}
        for value in values:
            lowered[value] = self._lower(value, [lowered[arg] for arg in taken(value)])
        truth = (DType.BOOL,) * len(self._variants)
        yield Path(
            [self._as(lowered[value], truth) for value in choices if choices[value]],
            [Result(port, self._as(lowered[value], port_types(self._variants, port))) for port, value in results],
        )

    def _lower(self, value: Value, args: list[Value]) -> Value:
        types = self._types(value, (variant.types[value] for variant in self._variants))
        if isinstance(value, Branch):
            return self._operand(args[0], types)
        columns = zip(*(variant.operands.get(value, ()) for variant in self._variants), strict=True)
        operands = [self._operand(arg, self._types(value, wanted)) for arg, wanted in zip(args, columns, strict=True)]
        if isinstance(value, Cast):
            stored = self._types(value, (variant.dtype_of(value.to) for variant in self._variants))
            return self._graph.add(with_args(value, operands, types=types, stored=stored))
        narrow = [variant.narrowing(value) for variant in self._variants]
        if function_of(value) in ("<<", "~") or overflows(value):
            return self._narrow(self._graph.add(with_args(value, operands, types=types)), narrow)
        operands = [
            new if old.varies else self._narrow(new, narrow) for old, new in zip(value.args, operands, strict=True)
        ]
        lowered: Value = self._graph.add(with_args(value, operands, types=types))
        for side in sorted({variant.signed[value] for variant in self._variants if value in variant.signed}):
            lowered = self._with_sign(lowered, value, side, args[side])
        return lowered

    def _with_sign(self, unsigned: Value, comparison: Value, side: int, arg: Value) -> Value:
        """Corrects a comparison in uint64 where that side is negative. In the other variants, it never is."""

        def call(name: str, *args: Value) -> Value:
            return self._graph.add(Map(FUNCTIONS[name], args, offset=comparison.offset, types=unsigned.types))

        pairs = zip(self._variants, arg.types, strict=True)
        types = tuple(own if variant.signed.get(comparison) == side else DType.UINT64 for variant, own in pairs)
        sides = self._as(arg, types), self._graph.add(Constant(0, types=types))
        if holds_if_negative(comparison, side):
            return call("or", call("<", *sides), unsigned)
        return call("and", call(">=", *sides), unsigned)

    def _narrow(self, value: Value, dtypes: Sequence[DType | None]) -> Value:
        if not any(dtypes):
            return value
        stored = tuple(dtype or own for dtype, own in zip(dtypes, value.types, strict=True))
        return self._graph.add(Cast(value, stored[0], stored, offset=value.offset, types=value.types))

    def _types(self, value: Value, types: Iterable[DType]) -> tuple[DType, ...]:
        return tuple(self._narrowed.get(dtype, dtype) if value.varies else dtype for dtype in types)

    def _operand(self, arg: Value, types: tuple[DType, ...]) -> Value:
        loses = isinstance(arg, Constant) and DType.FLOAT64 in arg.types and not set(INTEGERS).isdisjoint(types)
        if isinstance(arg, Constant) and DType.BOOL not in types and not loses:
            return self._graph.add(replace(arg, types=types))
        narrows = (
            not arg.varies and set(arg.types) == {DType.INT64} and not {DType.INT32, DType.UINT64}.isdisjoint(types)
        )
        return self._as(arg, types, exact=narrows and DType.BOOL not in types)

    def _as(self, value: Value, types: tuple[DType, ...], exact: bool = False) -> Value:
        if value.types == types:
            return value
        return self._graph.add(Convert(value, exact, offset=value.offset, types=types))


def port_types(variants: Sequence[Variant], port: int) -> tuple[DType, ...]:
    return tuple(variant.ports[port] for variant in variants)


class Program:
    """Lowered paths, with the variable of each value that has one, and of each port that is written."""

    def __init__(
        self,
        op: Operator,
        variants: Sequence[Variant],
        paths: list[Path],
        identifiers: Callable[[Iterable[str]], list[str]],
        kept: Container[Value] = (),
    ) -> None:
        self.op, self.variants, self.paths = op, variants, paths
        conditions = [value for path in paths for value in path.conditions]
        stored = [result.value for result in dict.fromkeys(result for path in paths for result in path.results)]
        self.values = values_of([*conditions, *stored])
        self.inputs = sorted((value for value in self.values if isinstance(value, Input)), key=lambda item: item.port)
        read = {*conditions, *stored, *(arg for value in self.values if value.varies for arg in value.args)}
        # The single values that tensors are computed from, and the conditions.
        self.scalars = [
            each for each in self.values if each in read and not (each.varies or isinstance(each, Constant))
        ]
        uses = Counter([*conditions, *stored, *(arg for value in self.values for arg in value.args)])
        self.names, self.written = self._named(uses, identifiers, kept)

    def types_of(self, port: int) -> tuple[DType, ...]:
        return port_types(self.variants, port)

    def changes(self, port: int) -> str:
        """The last argument of `Input`, for an input that the formula overwrites."""
        written = (self.op.ports[other].name for other in self.written)
        return ", /*changes=*/true" if port < len(self.op.inputs) and self.op.ports[port].name in written else ""

    def text(self, value: Value, limit: int = 90) -> str:
        """For comments and messages."""

        def name_of(arg: Value) -> str:
            return self.names.get(arg, "") if arg.varies else arg.name

        text = unparse(tree_of(self.op, value, name_of))
        return text if len(text) <= limit else text[: limit - 3] + "..."

    def _named(
        self, uses: Counter[Value], identifiers: Callable[[Iterable[str]], list[str]], kept: Container[Value]
    ) -> tuple[dict[Value, str], dict[int, str]]:
        outputs = {port: self.op.ports[port].name for port, _ in self.paths[0].results}
        # A single value lends its name to its conversion.
        lent = {value.source for value in self.values if isinstance(value, Convert) and not value.varies}
        wanted: dict[Value, str] = {value: word_for(self.op, value) for value in self.inputs}
        for value in self.values:
            is_named = value.name and value.name not in outputs.values() and value not in lent
            is_operand = value in kept or (value.varies and not isinstance(value, Map | Cast | Convert))
            if is_named or is_operand or value in self.scalars or (uses[value] > 1 and value.args):
                wanted[value] = word_for(self.op, value)
        written = [f"{name}_out" if name in wanted.values() else name for name in outputs.values()]
        names = identifiers([*wanted.values(), *written])
        return dict(zip(wanted, names, strict=False)), dict(zip(outputs, names[len(wanted) :], strict=True))
