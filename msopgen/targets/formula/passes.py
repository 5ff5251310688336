"""A formula as passes over memory: one for each reduction, and one for the outputs of each shape.

Nothing but a reduction's result is kept between passes. Each pass computes its other values again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msopgen.expr.formula import Formula
from msopgen.expr.formula.dtypes import Variant
from msopgen.expr.formula.graph import Result, Shaped, Step, steps_of
from msopgen.expr.formula.shapes import tree_of
from msopgen.expr.formula.text import unparse
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.model.rules import Name

_WORDS = {
    "+": "total", "-": "difference", "*": "product", "/": "ratio", "//": "quotient", "%": "rest", "**": "power",
    "neg": "negated", "where": "choice", "quotient": "ratio", "square": "square",
}  # fmt: skip


class Pass(NamedTuple):
    reduction: Step | None
    stores: list[Result]
    operands: list[Step]  # the inputs and earlier reductions that it reads
    steps: list[Step]  # the tensors that it computes from them


class Path(NamedTuple):
    """The passes for one way through the branches. The first path whose conditions all hold is taken."""

    conditions: list[Step]
    passes: list[Pass]


class Program:
    """Variants that are compiled together, with every conversion as a step: `convert`, or `fit` for an integer that
    must keep its value. `narrowed` gives the types in which the target computes tensors.
    """

    def __init__(
        self,
        op: Operator,
        formula: Formula,
        variants: Sequence[Variant],
        identifiers: Callable[[Iterable[str]], list[str]],
        narrowed: Mapping[DType, DType] | None = None,
    ) -> None:
        self.op, self.variants = op, variants
        self._formula, self._narrowed = formula, narrowed or {}
        self._made: dict[tuple[object, ...], Step] = {}
        self.paths = list(self._paths({}))
        conditions = [step for path in self.paths for step in path.conditions]
        self.passes = [item for path in self.paths for item in path.passes]
        stored = [store.step for item in self.passes for store in item.stores]
        steps = steps_of([*conditions, *stored])
        self.inputs = sorted((step for step in steps if step.function == "input"), key=self.port_of)
        self.leaves = [step for step in steps if not step.args or step.reduces]
        read = {*conditions, *stored, *(arg for step in steps if step.varies for arg in step.args)}
        # The single values that the passes read, and all that have a variable.
        self.scalars = [step for step in steps if step in read and not step.varies and step.function != "constant"]
        uses = Counter(
            [*conditions, *(store.step for store in {store for item in self.passes for store in item.stores})]
        )
        uses.update(arg for step in steps for arg in step.args)
        # The variable of each step that has one, and of each port that is written.
        self.names, self.written = self._named(steps, uses, identifiers)

    def types_of(self, port: int) -> tuple[DType, ...]:
        return tuple(variant.ports[port] for variant in self.variants)

    def port_of(self, step: Step) -> int:
        return [tensor.name for tensor in self.op.inputs].index(str(step.detail))

    def changes(self, port: int) -> str:
        """The last argument of `Input`, for an input that the formula overwrites."""
        written = (self.op.ports[other].name for other in self.written)
        return ", /*changes=*/true" if port < len(self.op.inputs) and self.op.ports[port].name in written else ""

    def text(self, step: Step, limit: int = 90) -> str:
        """For comments and messages."""

        def name_of(arg: Step) -> str:
            return self.names.get(arg, "") if arg.varies else arg.name

        text = unparse(tree_of(step, name_of))
        return text if len(text) <= limit else text[: limit - 3] + "..."

    def _paths(self, choices: Mapping[Step, bool]) -> Iterator[Path]:
        def taken(step: Step) -> Sequence[Step]:
            if step.function != "branch":
                return step.args
            return [step.args[1 if choices[step.args[0]] else 2]] if step.args[0] in choices else []

        roots = [*choices, *(result.step for result in self._formula.results)]
        steps = steps_of(roots, taken)
        if open_conditions := [step.args[0] for step in steps if step.function == "branch" and not taken(step)]:
            for holds in (True, False):
                yield from self._paths({**choices, open_conditions[-1]: holds})
            return
        lowered: dict[Step, Step] = {}
        for step in steps:
            lowered[step] = self._lower(step, [lowered[arg] for arg in taken(step)])
        stores = [Result(port, self._as(lowered[step], self.types_of(port))) for port, step in self._formula.results]
        truth = (DType.BOOL,) * len(self.variants)
        yield Path([self._as(lowered[step], truth) for step in choices if choices[step]], self._passes(stores))

    def _lower(self, step: Step, args: list[Step]) -> Step:
        types = self._types(step, (variant.types[step] for variant in self.variants))
        if step.function == "branch":
            return self._as(args[0], types)
        columns = zip(*(variant.operands.get(step, ()) for variant in self.variants), strict=True)
        operands = [self._operand(arg, self._types(step, wanted)) for arg, wanted in zip(args, columns, strict=True)]
        return self._make(step, step.function, operands, types, step.name)

    def _types(self, step: Step, types: Iterable[DType]) -> tuple[DType, ...]:
        return tuple(self._narrowed.get(dtype, dtype) if step.varies else dtype for dtype in types)

    def _operand(self, arg: Step, types: tuple[DType, ...]) -> Step:
        if arg.function == "constant" and DType.BOOL not in types:
            return self._make(arg, "constant", [], types)
        narrows = (
            not arg.varies and set(arg.types) == {DType.INT64} and not {DType.INT32, DType.UINT64}.isdisjoint(types)
        )
        return self._as(arg, types, "fit" if narrows and DType.BOOL not in types else "convert")

    def _as(self, step: Step, types: tuple[DType, ...], function: str = "convert") -> Step:
        return step if step.types == types else self._make(Step(function), function, [step], types)

    def _make(self, like: Step, function: str, args: list[Step], types: tuple[DType, ...], name: str = "") -> Step:
        key = (function, tuple(args), types, repr(like.detail))
        made = Step(function, tuple(args), like.detail, len(self._made), like.offset, name, types)
        return self._made.setdefault(key, made)

    def _passes(self, stores: list[Result]) -> list[Pass]:
        reductions = [step for step in steps_of(store.step for store in stores) if step.reduces]
        groups: dict[object, list[Result]] = {}
        for store in stores:
            tensor = self.op.ports[store.port]
            groups.setdefault(None if self.op.input(tensor.name) else self.op.rule_of(tensor), []).append(store)
        # Inputs change last, and together, so that every pass reads their old values.
        ordered = [group for _, group in sorted(groups.items(), key=lambda item: item[0] is None)]
        return [*(_pass(step, [], step.args) for step in reductions)] + [
            _pass(None, group, [store.step for store in group]) for group in ordered
        ]

    def _named(
        self, steps: list[Step], uses: Counter[Step], identifiers: Callable[[Iterable[str]], list[str]]
    ) -> tuple[dict[Step, str], dict[int, str]]:
        outputs = {port: self.op.ports[port].name for port, _ in self._formula.results}
        # A single value lends its name to its conversion.
        lent = {step.args[0] for step in steps if step.function in ("convert", "fit") and not step.varies}
        wanted = {step: str(step.detail) for step in self.inputs}
        for step in steps:
            is_named = step.name and step.name not in outputs.values() and step not in lent
            if is_named or step.reduces or step in self.scalars or (uses[step] > 1 and step.args):
                wanted[step] = _word(step)
        written = [f"{name}_out" if name in wanted.values() else name for name in outputs.values()]
        names = identifiers([*wanted.values(), *written])
        return dict(zip(wanted, names, strict=False)), dict(zip(outputs, names[len(wanted) :], strict=True))


def _pass(reduction: Step | None, stores: list[Result], roots: Iterable[Step]) -> Pass:
    tensors = [step for step in steps_of(roots, lambda step: () if step.reduces else step.args) if step.varies]
    operands = [step for step in tensors if step.reduces or not step.args]
    return Pass(reduction, stores, operands, [step for step in tensors if step not in operands])


def _word(step: Step) -> str:
    """A name for a step, from the formula's own where there is one."""
    if step.name:
        return step.name
    if step.function in ("convert", "fit"):
        return _word(step.args[0]) + ("_cast" if step.varies else "")
    if step.function in ("input", "attribute", "present"):
        return f"has_{step.detail}" if step.function == "present" else str(step.detail)
    if isinstance(step.detail, Shaped):
        return step.detail.written.name if isinstance(step.detail.written, Name) else "size"
    if step.function == "==" and step.args[1].function == "constant" and isinstance(text := step.args[1].detail, str):
        return f"is_{text}" if text.isascii() and text.isalnum() else "condition"
    if step.function in _WORDS or not step.args or step.types[0] is DType.BOOL:
        return _WORDS.get(step.function, "condition" if step.args else "constant")
    arg = step.args[0].args[0] if step.args[0].function == "convert" else step.args[0]
    subject = (
        _word(arg) if arg.name or arg.function in ("input", "attribute") else _WORDS.get(arg.function, arg.function)
    )
    return f"{subject if subject.isidentifier() else 'condition'}_{step.function}"
