"""A formula's assignments as one graph of steps, with the names resolved and each distinct step once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msopgen.diagnostics import correction, did_you_mean
from msopgen.expr.formula.functions import CALLS, OPERATORS, REDUCTIONS
from msopgen.expr.formula.hints import for_function, for_syntax
from msopgen.expr.parser import FLAGS, ExprError, parse_assignments
from msopgen.expr.typer import scope_of, typed
from msopgen.model.dtypes import SIGNED, UNSIGNED, DType
from msopgen.model.operator import AttrKind, Operator, Tensor
from msopgen.model.rules import Call, Literal, Name, Node, Sort

MAX_STEPS = 300

_CONSTANTS: dict[str, bool | float] = {**FLAGS, "pi": math.pi, "inf": math.inf, "nan": math.nan}
_SCALAR_KINDS = (AttrKind.INT, AttrKind.FLOAT, AttrKind.BOOL, AttrKind.STRING)
_SCALAR_SORTS = (Sort.INT, Sort.FLOAT, Sort.BOOL, Sort.STRING)
# What a formula leaves to the language of shapes.
_ABOUT_SHAPES = ("numel", "rank", "len", "index", "in")


class Shaped(NamedTuple):
    """An expression in the language of shapes, as it was written and with its sorts."""

    written: Node
    typed: Node


class Over(NamedTuple):
    axes: Shaped
    keep_dims: Shaped


@dataclass(eq=False)
class Step:
    """`function` is a key of `FUNCTIONS`, or a leaf: `constant`, `shaped`, or `input`, `attribute` or `present`,
    whose `detail` is a name. A reduction's `detail` is an `Over`.
    """

    function: str
    args: tuple[Step, ...] = ()
    detail: bool | int | float | str | Shaped | Over | None = None
    order: int = 0  # above that of its arguments
    offset: int = 0
    name: str = ""  # the first that the formula gives it
    types: tuple[DType, ...] = ()  # once a target has settled them: one for each variant that it compiles together
    varies: bool = field(init=False)  # it is a tensor, and not one number for the whole call

    def __post_init__(self) -> None:
        self.varies = self.function == "input" or any(arg.varies for arg in self.args)

    @property
    def reduces(self) -> bool:
        return self.function in REDUCTIONS


class Result(NamedTuple):
    port: int  # in `Operator.ports`: an output, or an input that changes
    step: Step


def steps_of(roots: Iterable[Step], inner: Callable[[Step], Iterable[Step]] = lambda step: step.args) -> list[Step]:
    """What the roots are computed from, and themselves, with arguments first."""
    found, waiting = set(), list(roots)
    while waiting:
        if (step := waiting.pop()) not in found:
            found.add(step)
            waiting += inner(step)
    return sorted(found, key=lambda step: step.order)


def results_of(op: Operator) -> list[Result]:
    builder = _Builder(op)
    lines = _lines(op.compute)
    for target, tree in lines:
        builder.assign(target, tree)
    results = []
    for port, tensor in enumerate(op.ports):
        is_output = port >= len(op.inputs)
        if tensor.name in builder.assigned and (is_output or (op.input(tensor.name) and not op.output(tensor.name))):
            target = next(target for target, _ in reversed(lines) if target.name == tensor.name)
            results.append(Result(port, builder.stored(tensor, target.offset)))
        elif is_output:
            spare = [name for name in builder.assigned if not op.output(name)]
            slip = spare and correction(tensor.name, spare) and f"an assignment to `{tensor.name}` may be misspelt"
            offset = lines[-1][0].offset if lines else 0
            raise ExprError(f"output `{tensor.name}` is never assigned", offset, slip or f"add `{tensor.name} = …`")
    if not results:
        raise ExprError("it assigns to no output", 0, "declare an output, or make an input `mutable` and assign to it")
    return results


def _lines(text: str) -> list[tuple[Name, Node]]:
    try:
        return parse_assignments(text)
    except ExprError as error:
        error.help = for_syntax(text[: error.offset], text[error.offset :]) or error.help
        raise


class _Builder:
    def __init__(self, op: Operator) -> None:
        self.op = op
        self.assigned: dict[str, Step] = {}
        self._steps: dict[tuple[object, ...], Step] = {}

    def assign(self, target: Name, tree: Node) -> None:
        name, tensor = target.name, self.op.input(target.name)
        if tensor and not self.op.writes(tensor):
            help = "choose a new name; to change it in place, give the operator an output of its name"
            raise ExprError(f"input `{name}` cannot be assigned to", target.offset, help)
        step = self.assigned[name] = self._value(tree)
        if step.args and not step.name:
            step.name = name

    def stored(self, tensor: Tensor, offset: int) -> Step:
        self._check_port(tensor, offset)
        step = self.assigned[tensor.name]
        if step.function != "/" or {*SIGNED, *UNSIGNED}.isdisjoint(tensor.dtypes):
            return step
        quotient = self._step("quotient", step.args, step.offset, tensor.name)
        quotient.name = tensor.name
        return quotient

    def _step(
        self, function: str, args: Iterable[Step], offset: int, detail: float | str | Shaped | Over | None = None
    ) -> Step:
        args = tuple(args)
        key = (function, args, repr(detail) if isinstance(detail, (int, float)) else detail)
        if key not in self._steps:
            if len(self._steps) == MAX_STEPS:
                raise ExprError(f"it has more than {MAX_STEPS} steps", offset, "split it into several operators")
            self._steps[key] = Step(function, args, detail, len(self._steps), offset)
        return self._steps[key]

    def _value(self, node: Node) -> Step:
        if isinstance(node, Literal):
            return self._step("constant", (), node.offset, node.value)
        if isinstance(node, Name):
            return self._named(node)
        name = node.function
        if name in REDUCTIONS:
            return self._reduction(node)
        if name == "present":
            return self._presence(node)
        if name in _ABOUT_SHAPES:
            return self._scalar(node)
        if name in ("list", "slice", "for"):
            raise ExprError("a list can only be the axes of a reduction", node.offset, "use one value here")
        if name not in (*CALLS, *OPERATORS, "if", "clip"):
            raise ExprError(f"unknown function `{name}`", node.offset, for_function(name))
        arity = CALLS[name].arity if name in CALLS else 3 if name == "clip" else len(node.args)
        if len(node.args) != arity:
            usage = {"where": "condition, a, b", "clip": "x, low, high"}.get(name, "x" if arity == 1 else "a, b")
            raise ExprError(f"wrong number of arguments for `{name}`", node.offset, f"write `{name}({usage})`")
        return self._call(name, [self._value(arg) for arg in node.args], node.offset)

    def _call(self, name: str, args: list[Step], offset: int) -> Step:
        if name == "clip":
            return self._step("minimum", (self._step("maximum", args[:2], offset), args[2]), offset)
        if name == "if":
            condition, *sides = args
            reduces = any(step.reduces for step in steps_of(sides))
            name = "branch" if reduces and not condition.varies and all(side.varies for side in sides) else "where"
        if name == "**" and args[1].function == "constant":
            return self._power(args[0], args[1], offset)
        if name in ("==", "!="):
            self._check_choice(*args)
        return self._step(name, args, offset)

    def _power(self, base: Step, exponent: Step, offset: int) -> Step:
        """The common powers need no logarithm."""
        power = exponent.detail
        if power in (0.5, -0.5):
            return self._step("sqrt" if power == 0.5 else "rsqrt", [base], offset)
        # An integer to the power of 2.0 is a float.
        has_integers = any(dtype in (*SIGNED, *UNSIGNED) for tensor in self.op.inputs for dtype in tensor.dtypes)
        if isinstance(power, float) and power.is_integer() and not has_integers and base.varies:
            power = int(power)
        if type(power) is not int or not 2 <= power <= 8:
            return self._step("**", (base, exponent), offset)
        result = base
        for bit in f"{power:b}"[1:]:
            result = self._step("square", [result], offset)
            result = self._step("*", (result, base), offset) if bit == "1" else result
        return result

    def _check_choice(self, left: Step, right: Step) -> None:
        attr = self.op.attr(str(left.detail)) if left.function == "attribute" else None
        is_text = right.function == "constant" and isinstance(right.detail, str)
        if attr and attr.allowed and is_text and right.detail not in attr.allowed:
            help = did_you_mean(str(right.detail), map(str, attr.allowed))
            raise ExprError(f"attribute `{attr.name}` is never `{right.detail}`", right.offset, help)

    def _named(self, node: Name) -> Step:
        name, op = node.name, self.op
        if name in self.assigned:
            return self.assigned[name]
        if tensor := op.input(name):
            self._check_port(tensor, node.offset)
            return self._step("input", (), node.offset, name)
        if attr := op.attr(name):
            if attr.kind not in _SCALAR_KINDS:
                help = f"take one item, as in `{name}[0]`" if attr.kind.is_list else "use a number, bool or string"
                raise ExprError(f"attribute `{name}` is a {attr.kind.value}, not one value", node.offset, help)
            return self._step("attribute", (), node.offset, name)
        if any(part.name == name for part in op.lets):
            return self._scalar(node)
        if name in _CONSTANTS:
            return self._step("constant", (), node.offset, _CONSTANTS[name])
        if op.output(name):
            raise ExprError(f"output `{name}` has no value yet", node.offset, "assign to it on an earlier line")
        known = [*self.assigned, *scope_of(op.inputs, op.attrs, op.lets).names]
        raise ExprError(f"unknown name `{name}`", node.offset, did_you_mean(name, known))

    def _check_port(self, tensor: Tensor, offset: int) -> None:
        if tensor.dynamic:
            message = f"`{tensor.name}` is dynamic, and a formula works on single tensors"
            raise ExprError(message, offset, "use one port for each tensor, or write the kernel by hand")

    def _presence(self, node: Call) -> Step:
        (arg, *others) = node.args or (node,)
        tensor = self.op.input(arg.name) if isinstance(arg, Name) and not others else None
        if tensor is None:
            raise ExprError("`present` takes the name of one input", arg.offset, "write it as in `present(bias)`")
        if not tensor.optional:
            return self._step("constant", (), node.offset, True)
        return self._step("present", (), node.offset, tensor.name)

    def _scalar(self, node: Node) -> Step:
        if isinstance(node, Call) and node.function in ("index", "in", "len"):
            subject = node.args[0] if node.args else None
            if isinstance(subject, Name) and (self.op.input(subject.name) or subject.name in self.assigned):
                help = f"a formula takes whole tensors; for a size, name it in `let`, as in `n: {subject.name}[-1]`"
                raise ExprError(f"`{subject.name}` is data here, and not a shape", node.offset, help)
        tree = typed(node, scope_of(self.op.inputs, self.op.attrs, self.op.lets))
        if tree.sort not in _SCALAR_SORTS:
            raise ExprError("this is a list, and not one value", node.offset, "take one item, as in `sizes[0]`")
        return self._step("shaped", (), node.offset, Shaped(node, tree))

    def _reduction(self, node: Call) -> Step:
        name = node.function
        if not 1 <= len(node.args) <= 3:
            help = f"write `{name}(x, axes, keep_dims)`, or `{name}(x)` for all axes"
            raise ExprError(f"wrong number of arguments for `{name}`", node.offset, help)
        terms = self._value(node.args[0])
        if not terms.varies:
            raise ExprError(f"`{name}` reduces a tensor, and this is one value", node.args[0].offset, "use an input")
        everything = Call("list", ())
        axes = node.args[1] if len(node.args) > 1 else everything
        if isinstance(axes, Name) and self.op.input(axes.name):
            axes = Call("values", (axes,), offset=axes.offset)
        keep = node.args[2] if len(node.args) > 2 else Literal(False)
        tree = typed(
            Call("reduce", (everything, axes, keep), offset=node.offset),
            scope_of(self.op.inputs, self.op.attrs, self.op.lets),
        )
        assert isinstance(tree, Call)
        over = Over(Shaped(axes, tree.args[1]), Shaped(keep, tree.args[2]))
        return self._step(name, [terms], node.offset, over)
