"""The formula of an operator's gradient, from the last step back to the inputs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from itertools import takewhile
from typing import NamedTuple

from msopgen.expr.text import unparse
from msopgen.expr.typer import scope_of, typed
from msopgen.formula import derivatives, formula_of
from msopgen.formula.dtypes import REALS
from msopgen.formula.nodes import (
    Branch,
    Cast,
    Contract,
    Gather,
    Input,
    Join,
    Load,
    Map,
    Pick,
    Present,
    Reduce,
    Scan,
    Scatter,
    Span,
    Transpose,
    Value,
    View,
    function_of,
    values_of,
)
from msopgen.formula.script import Script, substituted
from msopgen.formula.shapes import Shapes, single_tree, split_of, viewed
from msopgen.formula.signatures import NONE, lines_of
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Name, Node, Sort, walk

Guard = tuple[tuple[Value, bool], ...]  # the conditionals that must go this way for a gradient to count


class Flow(NamedTuple):
    """A gradient. Unless it `is_full`, it only broadcasts to the shape of its value."""

    tree: Node
    is_full: bool = True
    guard: Guard = ()


class Backward:
    """`arriving` and `leaving` name the gradients of the outputs and of the inputs."""

    def __init__(self, op: Operator, arriving: Mapping[str, str], leaving: Mapping[str, str]) -> None:
        self._op, self._formula, self._shapes = op, formula_of(op, marked=True), Shapes(op)
        ports = [*(tensor.name for tensor in op.inputs), *arriving.values(), *leaving.values()]
        self._script = Script(op, self._formula, ports, arriving)
        self._scope = replace(scope_of(op.inputs, op.attrs, op.lets), conditional=True)
        self._flows: dict[Value, list[Flow]] = {}
        # The gradients of the parts of each `split` of a value.
        self._parts: dict[Value, dict[tuple[int, Node, Guard], dict[int, Node]]] = {}
        # And of what lies before and after each cut, as in `x[:h]` and `x[h:]`.
        self._sides: dict[Value, dict[tuple[Node, Node, Guard], dict[bool, tuple[Value, Node]]]] = {}
        self._active = active_values(op, leaving)
        self.requirements: list[str] = []
        for port, value in self._formula.results:
            if (name := op.ports[port].name) in arriving:
                self._send(value, Flow(self._arrived(name, Name(arriving[name]), value)))
        results: dict[str, Node] = dict.fromkeys(leaving.values(), Literal(0))
        for value in reversed(self._formula.values):
            self._join_parts(value)
            if value in self._flows and isinstance(value, Input):
                results[leaving[op.ports[value.port].name]] = self._full(value, self._total(value, ()))
            elif value in self._flows:
                self._step(value, self._total(value, None))
        self.compute = self._script.text(results)

    def _arrived(self, name: str, gradient: Node, value: Value) -> Node:
        """An output's own rule may reshape or broadcast its values."""
        tensor = self._op.output(name)
        if not (tensor and tensor.rule) or tensor.rule.derived or tensor.rule.text == unparse(self._shapes.of(value)):
            return gradient
        template = "sum_to_size(reshape(g, dims if numel(g) == numel(dims) else shape(g)), dims)"
        return self._script.filled(template, g=gradient, dims=self._dims(value))

    def _send(self, value: Value, flow: Flow) -> None:
        if value in self._active:
            self._flows.setdefault(value, []).append(flow)

    def _total(self, value: Value, guard: Guard | None) -> Flow:
        flows = self._flows[value]
        columns = zip(*(flow.guard for flow in flows), strict=False)
        guard = (
            tuple(same[0] for same in takewhile(lambda same: len(set(same)) == 1, columns)) if guard is None else guard
        )
        trees = (self._guarded(value, flow, len(guard)) for flow in flows)
        tree = reduce(lambda a, b: Call("+", (a, b)), trees)
        is_full = any(flow.is_full and flow.guard == guard for flow in flows)
        stays = bool(value.name) and not self._op.output(value.name)
        return Flow(self._script.line(tree, f"grad_{value.name}" if value.name else "g", stays), is_full, guard)

    def _guarded(self, value: Value, flow: Flow, depth: int) -> Node:
        # With a view in it, only the chosen side is computed.
        branches = any(isinstance(choice, Branch) for choice, _ in flow.guard[depth:])
        tree = self._full(value, Flow(flow.tree, not branches))
        for choice, holds in reversed(flow.guard[depth:]):
            sides = (self._script.line(tree, "g"), Literal(0))[:: 1 if holds else -1]
            tree = Call("if" if isinstance(choice, Branch) else "where", (self._script.value(choice.args[0]), *sides))
        return tree

    def _full(self, value: Value, flow: Flow) -> Node:
        return (
            flow.tree if flow.is_full else self._script.line(Call("broadcast_to", (flow.tree, self._dims(value))), "g")
        )

    def _dims(self, value: Value) -> Node:
        shape = self._shapes.of(value)
        return self._script.sizes(shape) if isinstance(shape, Name) else Call("shape", (self._script.value(value),))

    def _step(self, value: Value, flow: Flow) -> None:
        if self._function(value, flow):
            return
        if isinstance(value, Branch) or (function_of(value) == "where" and _asks_presence(value.args[0])):
            for side, holds in ((value.args[1], True), (value.args[2], False)):
                inner = flow._replace(guard=(*flow.guard, (value, holds)))
                self._send(side, inner) if isinstance(value, Branch) else self._unbroadcast(value, side, inner)
        elif isinstance(value, Map):
            names = dict(zip("abc", value.args, strict=False)) | {"y": value}
            for arg, rule in zip(value.args, derivatives.ELEMENTS[value.function.name], strict=True):
                if rule and arg in self._active:
                    self._unbroadcast(value, arg, self._applied(rule, flow, value, names))
        elif isinstance(value, Load) and (part := split_of(self._shapes, value)):
            parts = self._parts.setdefault(value.source, {}).setdefault((part.parts, part.axis, flow.guard), {})
            parts[part.number] = self._full(value, flow)
        elif isinstance(value, Load) and (cut := _cut_of(value)):
            sides = self._sides.setdefault(value.source, {}).setdefault((*cut[:2], flow.guard), {})
            sides[cut[2]] = value, self._full(value, flow)
        elif isinstance(value, Cast):
            self._send(value.source, flow)
        elif isinstance(value, Reduce):
            over = value.axes.written, value.keep_dims.written
            self._reduction(derivatives.REDUCTIONS[value.function.name], value, {"x": value.terms}, *over, flow)
        else:
            self._move_back(value, self._full(value, flow), flow.guard)

    def _move_back(self, value: Value, g: Node, guard: Guard) -> None:
        for arg, tree in self._moved(value, g, guard):
            self._send(arg, Flow(self._script.line(tree, "g"), True, guard))

    def _join_parts(self, value: Value) -> None:
        for (count, axis, guard), parts in self._parts.get(value, {}).items():
            zero = Call("zeros_like", (next(iter(parts.values())),))
            listed = Call("list", tuple(parts.get(number, zero) for number in range(count)))
            self._send(value, Flow(Call("concatenate", (listed, self._script.sizes(axis))), True, guard))
        for (axis, _, guard), sides in self._sides.get(value, {}).items():
            if len(sides) == 1:
                self._move_back(*sides.popitem()[1], guard)
            else:
                listed = Call("list", (sides[False][1], sides[True][1]))
                self._send(value, Flow(Call("concatenate", (listed, self._script.sizes(axis))), True, guard))

    def _function(self, value: Value, flow: Flow) -> bool:
        """Whether the value comes from a function with a rule of its own, which then is applied."""
        use = self._formula.uses.get(value)
        names = {key: arg for key, arg in use.args.items() if isinstance(arg, Value)} if use else {}
        if use and use.function == "clip":
            for arg, rule in zip(names.values(), derivatives.CLIP[tuple(names)[1:]], strict=True):
                self._unbroadcast(value, arg, self._applied(rule, flow, value, names))
            return True
        if not use or not (rule := (derivatives.FUNCTIONS | derivatives.REDUCTIONS).get(use.function, "")):
            return False
        x, *others = names.values()
        if any(other in self._active for other in others):
            return False
        sizes = {key: arg for key, arg in use.args.items() if not isinstance(arg, Value)}
        if "axes" in sizes:
            self._reduction(rule, value, names, sizes["axes"], sizes["keep_dims"], flow)
        else:
            flow = flow._replace(tree=self._full(value, flow), is_full=True) if sizes else flow
            sizes = {key: self._script.sizes(tree) for key, tree in sizes.items()}
            self._unbroadcast(value, x, self._applied(rule, flow, value, names | {"y": value}, **sizes))
        return True

    def _applied(self, rule: str, flow: Flow, like: Value, values: Mapping[str, Value], **sizes: Node) -> Flow:
        used = {node.name for _, tree in lines_of(rule) for node in walk(tree) if isinstance(node, Name)}
        values = {name: value for name, value in values.items() if name in used}
        tree = self._script.filled(rule, g=flow.tree, **{n: self._script.value(v) for n, v in values.items()}, **sizes)
        fills = self._shapes.union(*map(self._shapes.terms, values.values())) == self._shapes.terms(like)
        return Flow(self._script.line(tree, "g"), flow.is_full or fills, flow.guard)

    def _unbroadcast(self, value: Value, arg: Value, flow: Flow) -> None:
        """From the shape of a value to that of an argument."""
        whole, own = self._shapes.terms(value), self._shapes.terms(arg)
        if own == whole or arg not in self._active:
            self._send(arg, flow)
            return
        tree = self._full(value, flow)
        statistics = (
            each for each in values_of([arg]) if isinstance(each, Reduce) and each.keep_dims.typed == Literal(True)
        )
        over = next(
            (each for each in statistics if (self._shapes.terms(each), self._shapes.terms(each.terms)) == (own, whole)),
            None,
        )
        if over:
            tree = Call("sum", (tree, self._script.sizes(over.axes.written), Literal(True)))
        else:
            tree = Call("sum_to_size", (tree, self._dims(arg))) if own else Call("sum", (tree,))
        self._send(arg, Flow(self._script.line(tree, "g"), True, flow.guard))

    def _reduction(
        self, rule: str, value: Value, names: Mapping[str, Value], axes: Node, keeps: Node, flow: Flow
    ) -> None:
        script, terms, g, over = self._script, names["x"], flow.tree, self._script.sizes(axes)
        is_all, is_one = axes in (NONE, Call("list", ())), axes != NONE and typed(axes, self._scope).sort is Sort.INT
        if not is_all and keeps != Literal(True):
            kept = (
                "expand_dims(g, axes)"
                if is_one and keeps == Literal(False)
                else "reshape(g, shape(sum(x, axes, true)))"
            )
            g = script.line(script.filled(kept, g=self._full(value, flow), x=script.value(terms), axes=over), "g")
        count = "dims[axes]" if is_one else "numel(dims)" if is_all else "numel(dims) / numel(y)"
        n = script.filled(count, dims=self._dims(terms), y=script.value(value), axes=over)
        self._send(terms, self._applied(rule, Flow(g, False, flow.guard), terms, names, axes=over, n=n))

    def _moved(self, value: Value, g: Node, guard: Guard) -> Iterator[tuple[Value, Node]]:
        """The gradient of each argument, for the kinds that need the whole of their own."""
        script, fill = self._script, self._script.filled
        axis = script.sizes(value.axis.written) if isinstance(value, Scan | Gather | Scatter | Join) else NONE
        match value:
            case Scan(function, terms):
                yield (
                    terms,
                    fill(
                        derivatives.SCANS[function.name], g=g, x=script.value(terms), y=script.value(value), axis=axis
                    ),
                )
            case Load(source, views):
                shapes = [self._shapes.of(source)]
                for view in views[:-1]:
                    shapes.append(viewed(shapes[-1], view))
                dims = [self._dims(source), *map(script.sizes, shapes[1:])]
                for view, own in zip(reversed(views), reversed(dims), strict=True):
                    g = script.line(self._unviewed(view, g, own), "g")
                yield source, g
            case Gather(source, ids):
                rule = derivatives.TAKE_ALONG_AXIS if value.along else derivatives.TAKE
                yield source, fill(rule, g=g, ids=script.value(ids), dims=self._dims(source), axis=axis)
            case Scatter(base, ids, terms):
                yield base, g
                if terms in self._active:
                    self._require_fit(value, guard)
                    yield (
                        terms,
                        fill(derivatives.SCATTERED, g=g, ids=script.value(ids), dims=self._dims(terms), axis=axis),
                    )
            case Join(parts):
                start: Node = Name("None")
                for position, part in enumerate(parts):
                    size = Call("index", (self._dims(part), axis))
                    stop = script.line(Call("+", (start, size)) if position else size, "end")
                    yield part, Call("sliced", (g, axis, start, stop))
                    start = stop
            case Contract(left, right):
                for arg, rule in zip(value.args, derivatives.PRODUCT, strict=True):
                    yield arg, fill(rule, g=g, a=script.value(left), b=script.value(right))
            case _:
                raise AssertionError(f"no gradient reaches {value!r}")

    def _unviewed(self, view: View, g: Node, dims: Node) -> Node:
        sizes, kind, names = self._script.sizes, type(view).__name__, {}
        if isinstance(view, Span):
            start, stop, step = (part.written if part else NONE for part in (view.start, view.stop, view.step))
            if step in (NONE, Literal(1)):
                kind, start = "Run", Literal(0) if start == NONE else start
            kind = "Flip" if (start, stop, step) == (NONE, NONE, Literal(-1)) else kind
            names = {"axis": sizes(view.axis.written), "start": sizes(start), "stop": sizes(stop), "step": sizes(step)}
        elif isinstance(view, Pick):
            names = {"axis": sizes(view.axis.written), "at": sizes(view.at.written)}
        elif isinstance(view, Transpose):
            names = {"inverse": self._inverse(view.permutation.written)}
        return self._script.filled(derivatives.VIEWS[kind], g=g, dims=dims, **names)

    def _inverse(self, order: Node) -> Node:
        items = order.args if isinstance(order, Call) and order.function == "list" else ()
        numbers = [
            item.value % len(items) for item in items if isinstance(item, Literal) and isinstance(item.value, int)
        ]
        if items and len(numbers) == len(items):
            return Call("list", tuple(Literal(at) for at in sorted(range(len(items)), key=numbers.__getitem__)))
        if isinstance(order, Call) and order.function == "with_dim" and _is_swap(order):
            return self._script.sizes(order)
        return self._script.filled(derivatives.INVERSE, order=self._script.line(self._script.sizes(order), "order"))

    def _require_fit(self, value: Scatter, guard: Guard) -> None:
        shapes = dict(zip(("base", "ids", "terms"), map(self._shapes.of, value.args), strict=True))
        tree = substituted(lines_of(derivatives.SCATTER_FITS)[0][1], shapes | {"axis": value.axis.written})
        for choice, holds in reversed(guard):
            condition = single_tree(self._op, choice.args[0])
            tree = Call("or", (Call("not", (condition,)) if holds else condition, tree))
        self.requirements.append(unparse(tree))


def active_values(op: Operator, inputs: Collection[str]) -> set[Value]:
    """The floats that change with those inputs."""
    formula, active = formula_of(op, marked=True), set[Value]()
    for value in formula.values:
        rules = derivatives.ELEMENTS.get(function_of(value), [""] * len(value.args))
        follows = any(arg in active and rule is not None for arg, rule in zip(value.args, rules, strict=True))
        is_input = isinstance(value, Input) and op.ports[value.port].name in inputs
        if (follows or is_input) and any(variant.types[value] in REALS for variant in formula.variants):
            active.add(value)
    return active


def _cut_of(value: Load) -> tuple[Node, Node, bool] | None:
    """The axis and the place, if it is all on one side of that, and whether it is the later side."""
    match value.index:
        case (Span(axis, start, stop, None),) if (place := start or stop) and not (start and stop):
            return axis.written, place.written, stop is None
    return None


def _asks_presence(condition: Value) -> bool:
    return not condition.varies and any(isinstance(value, Present) for value in values_of([condition]))


def _is_swap(order: Call) -> bool:
    match order:
        case Call(_, (Call("with_dim", (Call("range", (_,)), first, second)), at, to)):
            return (at, to) == (second, first)
    return False
