"""A formula as it is being written: lines for the values of another formula, and lines from templates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import count

from msopgen.expr.functions import READERS
from msopgen.expr.parser import FLAGS, ExprError
from msopgen.expr.text import unparse
from msopgen.formula import Formula
from msopgen.formula.nodes import Cast, Constant, Load, Value
from msopgen.formula.printing import tree_of
from msopgen.formula.shapes import Shapes, split_of
from msopgen.formula.signatures import NONE, lines_of, parameters_of
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Name, Node, walk

_LONGEST = 100  # characters, up to which a line takes in those that only it uses


class Lines:
    """Each distinct tree once. `text` names those that are long, shared or kept, and writes the others in place."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {*taken, *FLAGS, "pi", "inf", "nan", "None"}
        self._lines: dict[str, Node] = {}
        self._keys: dict[str, str] = {}  # by text
        self._wanted: dict[str, str] = {}  # the name that a line is to have, if it stays
        self._own: set[str] = set()  # the lines that stay

    def reserve(self, names: Iterable[str]) -> None:
        self._taken.update(names)

    def tree(self, node: Node) -> Node:
        """What a line stands for."""
        return self._lines.get(node.name, node) if isinstance(node, Name) else node

    def keep(self, line: Node, wanted: str) -> None:
        if isinstance(line, Name) and line.name in self._lines:
            self.line(self._lines[line.name], wanted, stays=True)

    def line(self, tree: Node, wanted: str = "t", stays: bool = False) -> Node:
        if not isinstance(tree, Call):
            return tree
        key = self._keys.setdefault(unparse(tree), f"%{len(self._lines)}")
        if key in self._lines and not stays:
            return Name(key)
        self._lines[key], self._wanted[key] = tree, wanted
        self._own |= {key} if stays else set()
        return Name(key)

    def filled(self, template: str, **names: Node) -> Node:
        *lines, (_, result) = lines_of(template)
        for target, tree in lines:
            assert isinstance(target, Name)
            names[target.name] = self.line(substituted(tree, names), target.name)
        return substituted(result, names)

    def text(self, outputs: Mapping[str, Node], changed: Collection[str] = ()) -> str:
        """The `changed` outputs are inputs too, whose names stand for their old values in the trees."""
        outputs = {name: self.line(tree) for name, tree in outputs.items()}
        stated = self._stated(outputs)
        place = {key: number for number, key in enumerate(stated)}
        last_read = {name: place[key] for key, tree in stated.items() for name in _names(tree)}
        # An output takes its name at its own line, unless that name's old value is read later.
        own_line: dict[str, str] = {}
        for name, tree in outputs.items():
            if isinstance(tree, Name) and tree.name in place and tree.name not in own_line.values():
                is_read = last_read.get(name, 0) > place[tree.name] or Name(name) in outputs.values()
                own_line |= {} if name in changed and is_read else {name: tree.name}
        last_read |= {tree.name: len(place) for tree in outputs.values() if isinstance(tree, Name)}
        holders, spelled, found = {name: name for name in changed}, dict[str, Node](), []
        for key, tree in stated.items():
            name = next((name for name, own in own_line.items() if own == key), "")
            if not name:
                name = next((f"new_{name}" for name in changed if outputs[name] == Name(key)), self._wanted[key])
                is_spent = last_read.get(holders.get(name, ""), 0) <= place[key]
                is_brief = name not in outputs or last_read[key] <= place.get(own_line.get(name, ""), -1)
                if not (key in self._own and (name in holders or name in outputs) and is_spent and is_brief):
                    name = self.fresh(name)
            found.append((name, substituted(tree, spelled)))
            holders[name], spelled[key] = key, Name(name)
        rest = {name: substituted(tree, spelled) for name, tree in outputs.items() if name not in own_line}
        for name, tree in rest.items():
            if isinstance(tree, Name) and tree.name in changed and tree.name in rest:
                if tree.name not in spelled:
                    spelled[tree.name] = Name(self.fresh(f"old_{tree.name}"))
                    found.append((unparse(spelled[tree.name]), tree))
                rest[name] = spelled[tree.name]
        return "\n".join(f"{name} = {unparse(tree)}" for name, tree in (*found, *rest.items()))

    def _stated(self, outputs: Mapping[str, Node]) -> dict[str, Node]:
        """The lines that are written, with the others in their place."""
        uses = Counter(key for tree in outputs.values() for key in _names(tree))
        for key, tree in reversed(self._lines.items()):
            uses.update(_names(tree) if uses[key] else ())
        stated, within = dict[str, Node](), dict[str, Node]()
        for key, tree in self._lines.items():
            if uses[key]:
                tree, wanted = substituted(tree, within), self._wanted[key]
                is_named = key in self._own and (wanted not in self._taken or wanted in outputs)
                is_short = uses[key] == 1 and len(unparse(tree)) <= _LONGEST // 2
                (within if is_short and not is_named and Name(key) not in outputs.values() else stated)[key] = tree
        return stated

    def fresh(self, wanted: str) -> str:
        names = (
            wanted if number == 0 else f"{wanted}{'_' * wanted[-1].isdigit()}{number}"
            for number in count(wanted == "t")
        )
        self._taken.add(name := next(name for name in names if name not in self._taken))
        return name


class Script(Lines):
    """`like` names, for each output of `op`, a port of the new operator that has its dtype."""

    def __init__(self, op: Operator, formula: Formula, ports: list[str], like: Mapping[str, str]) -> None:
        super().__init__([*ports, *(each.name for side in (op.attrs, op.lets) for each in side)])
        self._op, self._uses, self._like = op, formula.uses, like
        self._shapes = Shapes(op)
        self._values: dict[Value, Node] = {}

    def value(self, value: Value) -> Node:
        if value not in self._values:
            self._values[value] = self.line(self._spelled(value), value.name or "t", bool(value.name))
        return self._values[value]

    def sizes(self, tree: Node) -> Node:
        """A tree in the language of shapes, so that it means the same among values."""
        if tree == NONE:
            return Name("None")
        if isinstance(tree, Name) and self._op.input(tree.name):
            return Call("shape", (tree,))
        if not isinstance(tree, Call) or tree.function in READERS:
            return tree
        is_pair = tree.function in ("min", "max") and len(tree.args) == 2
        args = tuple(
            arg if arg == NONE and tree.function in ("slice", "span") else self.sizes(arg) for arg in tree.args
        )
        return replace(tree, function=f"{tree.function}imum" if is_pair else tree.function, args=args)

    def _spelled(self, value: Value) -> Node:
        if use := self._uses.get(value):
            name = {"_gelu_tanh": "gelu", "_torch_sign": "torch.sign"}.get(use.function, use.function.lstrip("_"))
            args = (use.args[key] for key in parameters_of(use.function) if key in use.args)
            trees = [self.value(arg) if isinstance(arg, Value) else self.sizes(arg) for arg in args]
            return Call(name, (*trees, *[Literal("tanh")] * (use.function == "_gelu_tanh")))
        if isinstance(value, Load) and (part := split_of(self._shapes, value)):
            parts = Call("split", (self.value(value.source), Literal(part.parts), self.sizes(part.axis)))
            return Call("index", (parts, Literal(part.number)))
        if isinstance(value, Constant) and isinstance(value.value, int) and abs(value.value) >= 10**18:
            return Literal(float(value.value))
        if isinstance(value, Cast) and isinstance(value.to, int):
            return Call("astype", (self.value(value.source), self._dtype(value, value.to)))
        if not value.args and value.varies and isinstance(tree := tree_of(self._op, value), Name):
            return tree
        holes = {arg: f"%{arg.order}" for arg in value.args}
        tree = self.sizes(tree_of(self._op, value, holes.__getitem__))
        return substituted(tree, {hole: self.value(arg) for arg, hole in holes.items()})

    def _dtype(self, value: Cast, port: int) -> Node:
        tensor = self._op.ports[port]
        if len(tensor.dtype_set) == 1:
            return Literal(tensor.dtypes[0].value)
        if not (self._op.input(tensor.name) or tensor.name in self._like):
            raise ExprError(
                f"the gradient has no port with the dtype of `{tensor.name}`", value.offset, "name an input"
            )
        return Name(self._like.get(tensor.name, tensor.name))


def substituted(tree: Node, names: Mapping[str, Node]) -> Node:
    if isinstance(tree, Call):
        return replace(tree, args=tuple(substituted(arg, names) for arg in tree.args))
    return names.get(tree.name, tree) if isinstance(tree, Name) else tree


def _names(tree: Node) -> list[str]:
    return [node.name for node in walk(tree) if isinstance(node, Name)]
