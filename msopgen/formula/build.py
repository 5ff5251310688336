"""The first stage: a formula's assignments as one graph, with the names resolved and each distinct value once."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from msopgen.diagnostics import correction, did_you_mean
from msopgen.expr.parser import FLAGS, ExprError, parse_assignments
from msopgen.formula import hints
from msopgen.formula.elements import Elements
from msopgen.formula.functions import CALLS, FUNCTIONS, MARKS, OPERATORS, REDUCTIONS
from msopgen.formula.moves import Moves, is_new_axis
from msopgen.formula.nodes import (
    Attribute,
    Cast,
    Constant,
    Contract,
    Input,
    Map,
    Measure,
    Present,
    Reduce,
    Result,
    Shaped,
    Value,
)
from msopgen.formula.signatures import NONE, SHAPED, Bound, bound, definition, limit_of, placed, without_module
from msopgen.formula.sizes import Named, Sizes
from msopgen.model.dtypes import FLOATS, SIGNED, UNSIGNED, DType
from msopgen.model.operator import AttrKind, Operator, Tensor
from msopgen.model.rules import Call, Literal, Name, Node, Sort, Symbol, walk

_CONSTANTS: dict[str, bool | float] = {**FLAGS, "pi": math.pi, "inf": math.inf, "nan": math.nan}
_SCALAR_KINDS = (AttrKind.INT, AttrKind.FLOAT, AttrKind.BOOL, AttrKind.STRING)
_SCALAR_SORTS = (Sort.INT, Sort.FLOAT, Sort.BOOL, Sort.STRING)
_DTYPES = {dtype.value: dtype for dtype in DType} | {
    "half": DType.FLOAT16,
    "double": DType.FLOAT64,
    "long": DType.INT64,
}
# Of a list that these make, none is an answer like any other.
_MAKE_LISTS = ("range", "for", "slice", "broadcast_axes")


class Use(NamedTuple):
    """The call that a value came from, where the function is itself a formula."""

    function: str
    args: dict[str, Value | Node]


def built(op: Operator, marked: bool = False) -> tuple[list[Result], dict[Value, Use]]:
    builder = _Builder(op, marked)
    lines = _lines(op.compute)
    for target, tree in lines:
        builder.assign(target, builder.meaning(tree))
    results = []
    for port, tensor in enumerate(op.ports):
        is_output = port >= len(op.inputs)
        if tensor.name in builder.targets and (is_output or (op.input(tensor.name) and not op.output(tensor.name))):
            results.append(Result(port, builder.stored(tensor)))
        elif is_output:
            spare = [name for name in builder.targets if not op.output(name)]
            slip = spare and correction(tensor.name, spare) and f"an assignment to `{tensor.name}` may be misspelt"
            offset = lines[-1][0].offset if lines else 0
            raise ExprError(f"output `{tensor.name}` is never assigned", offset, slip or f"add `{tensor.name} = …`")
    if not results:
        raise ExprError("it assigns to no output", 0, "declare an output, or make an input `mutable` and assign to it")
    return results, builder.uses


def _lines(text: str) -> list[tuple[Node, Node]]:
    try:
        return parse_assignments(text)
    except ExprError as error:
        error.help = hints.for_syntax(text[: error.offset], text[error.offset :]) or error.help
        raise


class _Builder:
    def __init__(self, op: Operator, marked: bool) -> None:
        self.op, self._marked = op, marked
        self.targets: dict[str, Name] = {}  # the last assignment to each name
        self.uses: dict[Value, Use] = {}
        self._within = ""  # the outermost function that is being expanded
        self._elements = Elements(op)
        self._add, self._map = self._elements.add, self._elements.map
        self._sizes = Sizes(op, self.value)

    def assign(self, target: Node, named: Named) -> None:
        if isinstance(target, Call) and target.function == "list":
            for part, item in zip(target.args, self._unpacked(named, target), strict=True):
                self.assign(part, item)
            return
        if not isinstance(target, Name):
            raise ExprError("only a name can be assigned to", target.offset, "write `name = …`")
        name, tensor = target.name, self.op.input(target.name)
        if tensor and not self.op.writes(tensor):
            help = "choose a new name; to change it in place, give the operator an output of its name"
            raise ExprError(f"input `{name}` cannot be assigned to", target.offset, help)
        self._sizes.names[name], self.targets[name] = named, target
        if isinstance(named, Value) and named.args and not named.name:
            named.name = name

    def _unpacked(self, named: Named, target: Call) -> list[Named]:
        count = len(target.args)
        if isinstance(named, Value) or (isinstance(named, list) and len(named) != count):
            given = f"{len(named)} values" if isinstance(named, list) else "one value"
            raise ExprError(f"{count} names get {given}", target.offset, f"write as in `split(x, {count}, axis)`")
        if isinstance(named, list):
            return named
        # Past the end, so that a list of another length fails the call.
        fits = Call("==", (Call("len", (named,)), Literal(count)))
        places = (Call("if", (fits, Literal(number), Call("len", (named,)))) for number in range(count))
        return [self._single(placed(Call("index", (named, place)), target.offset)) for place in places]

    def stored(self, tensor: Tensor) -> Value:
        self._check_port(tensor, self.targets[tensor.name].offset)
        value = self.value(self.targets[tensor.name])
        divides = isinstance(value, Map) and value.function.name == "/"
        if not divides or {*SIGNED, *UNSIGNED}.isdisjoint(tensor.dtypes):
            return value
        # Not shared, since each output's dtypes decide whether it is exact.
        return Map(FUNCTIONS["quotient"], value.args, offset=value.offset, name=tensor.name)

    def value(self, node: Node) -> Value:
        found = self.meaning(node)
        if isinstance(found, Value):
            return found
        if isinstance(node, Name) and (attr := self.op.attr(node.name)) and node.name not in self._sizes.names:
            help = f"take one item, as in `{node.name}[0]`"
            raise ExprError(f"attribute `{node.name}` is a {attr.kind.value}, not one value", node.offset, help)
        if found == NONE:
            raise ExprError("this cannot be None", node.offset, "give a number or a tensor")
        raise ExprError("this is a list, and not one value", node.offset, "take one item, as in `sizes[0]`")

    def meaning(self, node: Node) -> Named:
        if isinstance(node, Literal):
            return node if node.value is None else self._add(Constant(node.value, offset=node.offset))
        if isinstance(node, Name):
            return self._named(node)
        name, offset = node.function, node.offset
        if name == "list" and not node.by_name:
            return [self.meaning(item) for item in node.args]
        if self._sizes.is_list(node):
            return self._sizes.tree(node)
        if not node.by_name and name in ("index", "slice", "subscript"):
            return self._indexed(node)
        if name in ("in", "value") or (name in ("len", "min", "max", "sum", "prod") and self._takes_list(node)):
            return self._single(self._sizes.tree(node))
        match node:
            case Call("float", (Literal(str(text)),)) if re.fullmatch(r"(?ai)[-+]?(inf|infinity|nan)", text):
                return self._add(Constant(float(text), offset=offset))
        if name == "_squared":
            return self._elements.squared(self.value(node.args[0]), offset)
        if not node.by_name and name in (*OPERATORS, "if", "@"):
            args = [self.value(arg) for arg in node.args]
            return self._add(Contract(*args, offset=offset)) if name == "@" else self._elements.call(name, args, offset)
        if not (call := bound(node)):
            raise hints.unknown_function(node, {*self._sizes.names, *(tensor.name for tensor in self.op.inputs)})
        return self._called(call, node)

    def _takes_list(self, node: Call) -> bool:
        return len(node.args) == 1 and (
            self._sizes.is_list(only := node.args[0])
            or (isinstance(only, Name) and isinstance(self._sizes.names.get(only.name), list))
        )

    def _called(self, call: Bound, node: Call) -> Named:
        name, offset = call.name, call.offset
        if name == "present":
            return self._presence(call.args["x"])
        if name in ("size", "numel", "rank"):
            hints.check_measure(call, self.op)
            return self._single(self._sizes.tree(node))
        if name == "finfo":
            port = self._dtype(call.args["x"])
            if not {*FLOATS}.issuperset(self.op.ports[port].dtypes if isinstance(port, int) else [port]):
                raise ExprError("`finfo` is of floats", offset, "name a port whose dtypes are all floats")
            return self.value(limit_of(call.args["x"], call.args["limit"]))
        if name == "astype":
            return self._add(Cast(self.value(call.args["x"]), self._dtype(call.args["dtype"]), offset=offset))
        args: dict[str, Any] = {key: self._argument(call, key, arg) for key, arg in call.args.items()}
        if name in CALLS:
            return self._map(name, args.values(), offset)
        if name in REDUCTIONS:
            return self._reduction(name, offset, **args)
        if name == "arange":
            return self._arange(offset, **args)
        if name == "var" and not (isinstance(args["ddof"], Constant) and args["ddof"].value == 0):
            name = "_var"
        if name == "clip":
            value = self._elements.clip(offset, **args)
        elif name in MARKS and self._marked and args["x"].varies:
            value = self._add(Map(MARKS[name], (args["x"],), offset=offset))
        elif lines := definition(name):
            outer, self._within = self._within, self._within or node.function
            value = self._defined(lines, args, offset)
            self._within = outer
        else:
            moved: Named = getattr(Moves(self.op, self._sizes, self._add, offset), name)(**args)
            return moved
        if all(arg.order < value.order for arg in args.values() if isinstance(arg, Value)):
            self.uses[value] = Use(name, args)
        return value

    def _argument(self, call: Bound, parameter: str, node: Node) -> Named:
        if parameter in SHAPED:
            return self._sizes.argument(parameter, node)
        if parameter in ("low", "high") and node == NONE:
            return node
        if parameter != "tensors":
            return self.value(node)
        found = list(self._parts(node, call.name == "concatenate"))
        if not found:
            raise ExprError("there is nothing to join", node.offset, f"write `{call.name}([a, b], axis)`")
        return [*found]

    def _parts(self, node: Node, may_be_dynamic: bool) -> Iterable[Value]:
        is_list = isinstance(node, Call) and node.function == "list"
        for item in node.args if isinstance(node, Call) and is_list else (node,):
            tensor = self.op.input(item.name) if isinstance(item, Name) else None
            if tensor and tensor.dynamic and may_be_dynamic and not tensor.mixed:
                yield self._add(Input(self.op.inputs.index(tensor), offset=item.offset))
            elif is_list:
                yield self.value(item)
            elif isinstance(parts := self.meaning(item), list) and all(isinstance(part, Value) for part in parts):
                yield from (part for part in parts if isinstance(part, Value))
            else:
                raise ExprError("expected a list of tensors", item.offset, "put them in brackets, as in `[a, b]`")

    def _defined(self, lines: list[tuple[Node, Node]], args: dict[str, Named], offset: int) -> Value:
        outer, self._sizes.names = self._sizes.names, dict(args)
        for target, tree in lines[:-1]:
            assert isinstance(target, Name)
            self._sizes.names[target.name] = self.meaning(placed(tree, offset))
        value = self.value(placed(lines[-1][1], offset))
        self._sizes.names = outer
        return value

    def _indexed(self, node: Call) -> Named:
        subject, *items = node.args
        items = [Call("span", tuple(items), offset=node.offset)] if node.function == "slice" else items
        x = self.meaning(subject)
        if isinstance(x, list) and isinstance(only := items[0], Literal) and type(only.value) is int:
            if len(items) > 1 or not -len(x) <= only.value < len(x):
                raise ExprError(f"this list has {len(x)} items", only.offset, "take one of them")
            return x[only.value]
        if not isinstance(x, Value):
            tree = self._sizes.tree(node)
            return tree if node.function == "slice" else self._single(tree)
        if not x.varies:
            raise ExprError("this is one value, which has no axes", subject.offset, "remove the index")
        indices = {}
        for position, item in enumerate(items):
            if isinstance(item, Name) and not self._knows(item.name) and item.name != "..." and not is_new_axis(item):
                raise ExprError(f"unknown name `{item.name}`", item.offset, hints.NO_LOOPS)
            if not (is_new_axis(item) or item == Name("...") or (isinstance(item, Call) and item.function == "span")):
                indices[position] = self.value(item)
        return Moves(self.op, self._sizes, self._add, node.offset).subscript(x, items, indices)

    def _known(self) -> list[str]:
        op = self.op
        return [*self._sizes.names, *(each.name for side in (op.inputs, op.attrs, op.lets) for each in side)]

    def _knows(self, name: str) -> bool:
        return name in self._known() or self.op.output(name) is not None

    def _named(self, node: Name) -> Named:
        name, op = node.name, self.op
        if name in self._sizes.names:
            return self._sizes.names[name]
        if tensor := op.input(name):
            self._check_port(tensor, node.offset)
            self._sizes.read.add(name)
            return self._add(Input(op.inputs.index(tensor), offset=node.offset))
        if self._sizes.is_list(node):
            return node
        if attr := op.attr(name):
            if attr.kind not in _SCALAR_KINDS:
                help = "use a number, bool or string"
                raise ExprError(f"attribute `{name}` is a {attr.kind.value}, not one value", node.offset, help)
            return self._add(Attribute(name, offset=node.offset))
        if any(part.name == name for part in op.lets):
            return self._single(node)
        if without_module(name) in _CONSTANTS:
            return self._add(Constant(_CONSTANTS[without_module(name)], offset=node.offset))
        if op.output(name):
            raise ExprError(f"output `{name}` has no value yet", node.offset, "assign to it on an earlier line")
        raise hints.unknown_name(node, self._known())

    def _check_port(self, tensor: Tensor, offset: int) -> None:
        if tensor.dynamic:
            message = f"`{tensor.name}` is dynamic, and only `concatenate` takes several tensors, of one dtype"
            raise ExprError(message, offset, "use one port for each tensor, or write the kernel by hand")

    def _presence(self, arg: Node) -> Value:
        tensor = self.op.input(arg.name) if isinstance(arg, Name) else None
        if tensor is None:
            raise ExprError("`present` takes the name of one input", arg.offset, "write it as in `present(bias)`")
        if tensor.dynamic:
            return self._single(Call("present", (arg,), offset=arg.offset))
        if not tensor.optional:
            return self._add(Constant(True, offset=arg.offset))
        return self._add(Present(self.op.inputs.index(tensor), offset=arg.offset))

    def _dtype(self, node: Node) -> DType | int:
        names = [tensor.name for tensor in self.op.ports]
        if isinstance(node, Name) and node.name in names and not self.op.ports[names.index(node.name)].dynamic:
            return names.index(node.name)
        word = without_module(node.name) if isinstance(node, Name) else node.value if isinstance(node, Literal) else ""
        if word not in _DTYPES:
            close = correction(str(word), _DTYPES) if word else None
            help = did_you_mean(str(word), _DTYPES) if close else 'write as in `astype(v, "int8")` or `astype(v, x)`'
            raise ExprError("`astype` takes a dtype, or an input or output to take it from", node.offset, help)
        return _DTYPES[str(word)]

    def _single(self, tree: Node) -> Value:
        """A measure of an absent input is 0, since it is taken whether or not a conditional chooses it."""
        found = self._sizes.typed(tree)
        if found.sort not in _SCALAR_SORTS:
            raise ExprError("this is a list, and not one value", tree.offset, "take one item, as in `sizes[0]`")
        optional = (
            node.name for node in walk(found, False) if isinstance(node, Name) and node.symbol is Symbol.OPTIONAL_INPUT
        )
        guarded = any(isinstance(node, Call) and node.function == "given" for node in walk(found, False))
        for name in dict.fromkeys(optional) if guarded and found.sort is not Sort.STRING else ():
            tree = Call("if", (Call("present", (Name(name),)), tree, Literal(0)), offset=tree.offset)
        return self._add(Measure(Shaped(tree, self._sizes.typed(tree)), offset=tree.offset))

    def _reduction(self, name: str, offset: int, x: Value, axes: Node, keep_dims: Node) -> Value:
        if not x.varies:
            raise ExprError(f"`{name}` reduces a tensor, and this is one value", offset, "use an input")
        over = self._sizes.shaped(Call("list", ()) if axes == NONE else axes, "axes")
        is_one = isinstance(over.typed, Call) and over.typed.function == "list" and bool(over.typed.args)
        is_made = any(isinstance(node, Call) and node.function in _MAKE_LISTS for node in walk(over.typed))
        keeps = self._sizes.shaped(keep_dims, "flag")
        flags = is_one or not is_made, name == "amax" and without_module(self._within) == "logsumexp"
        return self._add(Reduce(REDUCTIONS[name], x, over, keeps, *flags, offset=offset, within=self._within))

    def _arange(self, offset: int, start: Node, stop: Node, step: Node) -> Value:
        start, stop = (Literal(0, offset), start) if stop == NONE else (start, stop)
        for bound_ in (start, stop, step):
            self._sizes.shaped(bound_, "int")
        count = Call("len", (Call("range", (start, stop, step), offset=offset),), offset=offset)
        value = Moves(self.op, self._sizes, self._add, offset).positions(Call("list", (count,)), Literal(0))
        for sign, number, neutral in (("*", step, 1), ("+", start, 0)):
            if number != Literal(neutral):
                value = self._map(
                    sign, (value, self.value(number) if isinstance(number, Literal) else self._single(number)), offset
                )
        return value
