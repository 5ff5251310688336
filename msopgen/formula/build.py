"""The first stage: a formula's assignments as one graph, with the names resolved and each distinct value once."""

from __future__ import annotations

import math
from collections.abc import Iterable

from msopgen.diagnostics import correction, did_you_mean
from msopgen.expr.parser import FLAGS, ExprError, parse_assignments
from msopgen.expr.typer import scope_of, typed
from msopgen.formula.functions import CALLS, FUNCTIONS, OPERATORS, REDUCTIONS
from msopgen.formula.hints import for_function, for_syntax
from msopgen.formula.nodes import (
    Attribute,
    Branch,
    Constant,
    Graph,
    Input,
    Map,
    Measure,
    Present,
    Reduce,
    Result,
    Shaped,
    Value,
    values_of,
)
from msopgen.model.dtypes import SIGNED, UNSIGNED
from msopgen.model.operator import AttrKind, Operator, Tensor
from msopgen.model.rules import Call, Literal, Name, Node, Sort

MAX_STEPS = 300

_CONSTANTS: dict[str, bool | float] = {**FLAGS, "pi": math.pi, "inf": math.inf, "nan": math.nan}
_SCALAR_KINDS = (AttrKind.INT, AttrKind.FLOAT, AttrKind.BOOL, AttrKind.STRING)
_SCALAR_SORTS = (Sort.INT, Sort.FLOAT, Sort.BOOL, Sort.STRING)
# What a formula leaves to the language of shapes.
_ABOUT_SHAPES = ("numel", "rank", "len", "index", "in")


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
        self.assigned: dict[str, Value] = {}
        self._graph = Graph()

    def assign(self, target: Name, tree: Node) -> None:
        name, tensor = target.name, self.op.input(target.name)
        if tensor and not self.op.writes(tensor):
            help = "choose a new name; to change it in place, give the operator an output of its name"
            raise ExprError(f"input `{name}` cannot be assigned to", target.offset, help)
        value = self.assigned[name] = self._value(tree)
        if value.args and not value.name:
            value.name = name

    def stored(self, tensor: Tensor, offset: int) -> Value:
        self._check_port(tensor, offset)
        value = self.assigned[tensor.name]
        divides = isinstance(value, Map) and value.function.name == "/"
        if not divides or {*SIGNED, *UNSIGNED}.isdisjoint(tensor.dtypes):
            return value
        # Not shared, since each output's dtypes decide whether it is exact.
        return Map(FUNCTIONS["quotient"], value.args, offset=value.offset, name=tensor.name)

    def _add(self, value: Value) -> Value:
        known = self._graph.add(value)
        if len(self._graph) > MAX_STEPS:
            raise ExprError(f"it has more than {MAX_STEPS} steps", value.offset, "split it into several operators")
        return known

    def _map(self, function: str, args: Iterable[Value], offset: int) -> Value:
        return self._add(Map(FUNCTIONS[function], tuple(args), offset=offset))

    def _value(self, node: Node) -> Value:
        if isinstance(node, Literal):
            assert node.value is not None
            return self._add(Constant(node.value, offset=node.offset))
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

    def _call(self, name: str, args: list[Value], offset: int) -> Value:
        if name == "clip":
            return self._map("minimum", (self._map("maximum", args[:2], offset), args[2]), offset)
        if name == "if":
            condition, *sides = args
            reduces = any(isinstance(value, Reduce) for value in values_of(sides))
            if reduces and not condition.varies and all(side.varies for side in sides):
                return self._add(Branch(condition, *sides, offset=offset))
            name = "where"
        if name == "**" and isinstance(args[1], Constant):
            return self._power(args[0], args[1], offset)
        if name in ("==", "!="):
            self._check_choice(*args)
        return self._map(name, args, offset)

    def _power(self, base: Value, exponent: Constant, offset: int) -> Value:
        """The common powers need no logarithm."""
        power = exponent.value
        if power in (0.5, -0.5):
            return self._map("sqrt" if power == 0.5 else "rsqrt", [base], offset)
        # An integer to the power of 2.0 is a float.
        has_integers = any(dtype in (*SIGNED, *UNSIGNED) for tensor in self.op.inputs for dtype in tensor.dtypes)
        if isinstance(power, float) and power.is_integer() and not has_integers and base.varies:
            power = int(power)
        if type(power) is not int or not 2 <= power <= 8:
            return self._map("**", (base, exponent), offset)
        result = base
        for bit in f"{power:b}"[1:]:
            result = self._map("square", [result], offset)
            result = self._map("*", (result, base), offset) if bit == "1" else result
        return result

    def _check_choice(self, left: Value, right: Value) -> None:
        attr = self.op.attr(left.attribute) if isinstance(left, Attribute) else None
        text = right.value if isinstance(right, Constant) else None
        if attr and attr.allowed and isinstance(text, str) and text not in attr.allowed:
            help = did_you_mean(text, map(str, attr.allowed))
            raise ExprError(f"attribute `{attr.name}` is never `{text}`", right.offset, help)

    def _named(self, node: Name) -> Value:
        name, op = node.name, self.op
        if name in self.assigned:
            return self.assigned[name]
        if tensor := op.input(name):
            self._check_port(tensor, node.offset)
            return self._add(Input(op.inputs.index(tensor), offset=node.offset))
        if attr := op.attr(name):
            if attr.kind not in _SCALAR_KINDS:
                help = f"take one item, as in `{name}[0]`" if attr.kind.is_list else "use a number, bool or string"
                raise ExprError(f"attribute `{name}` is a {attr.kind.value}, not one value", node.offset, help)
            return self._add(Attribute(name, offset=node.offset))
        if any(part.name == name for part in op.lets):
            return self._scalar(node)
        if name in _CONSTANTS:
            return self._add(Constant(_CONSTANTS[name], offset=node.offset))
        if op.output(name):
            raise ExprError(f"output `{name}` has no value yet", node.offset, "assign to it on an earlier line")
        known = [*self.assigned, *scope_of(op.inputs, op.attrs, op.lets).names]
        raise ExprError(f"unknown name `{name}`", node.offset, did_you_mean(name, known))

    def _check_port(self, tensor: Tensor, offset: int) -> None:
        if tensor.dynamic:
            message = f"`{tensor.name}` is dynamic, and a formula works on single tensors"
            raise ExprError(message, offset, "use one port for each tensor, or write the kernel by hand")

    def _presence(self, node: Call) -> Value:
        (arg, *others) = node.args or (node,)
        tensor = self.op.input(arg.name) if isinstance(arg, Name) and not others else None
        if tensor is None:
            raise ExprError("`present` takes the name of one input", arg.offset, "write it as in `present(bias)`")
        if not tensor.optional:
            return self._add(Constant(True, offset=node.offset))
        return self._add(Present(self.op.inputs.index(tensor), offset=node.offset))

    def _scalar(self, node: Node) -> Value:
        if isinstance(node, Call) and node.function in ("index", "in", "len"):
            subject = node.args[0] if node.args else None
            if isinstance(subject, Name) and (self.op.input(subject.name) or subject.name in self.assigned):
                help = f"a formula takes whole tensors; for a size, name it in `let`, as in `n: {subject.name}[-1]`"
                raise ExprError(f"`{subject.name}` is data here, and not a shape", node.offset, help)
        tree = typed(node, scope_of(self.op.inputs, self.op.attrs, self.op.lets))
        if tree.sort not in _SCALAR_SORTS:
            raise ExprError("this is a list, and not one value", node.offset, "take one item, as in `sizes[0]`")
        return self._add(Measure(Shaped(node, tree), offset=node.offset))

    def _reduction(self, node: Call) -> Value:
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
        over = Shaped(axes, tree.args[1]), Shaped(keep, tree.args[2])
        return self._add(Reduce(REDUCTIONS[name], terms, *over, offset=node.offset))
