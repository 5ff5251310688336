"""The parts of a formula that are in the language of shapes: axes, sizes and bounds.

There `size(v, axis)`, `shape(v)` and the formula's own names are replaced by what they stand for.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace

from msopgen.expr.functions import FUNCTIONS, READERS
from msopgen.expr.overloads import expect
from msopgen.expr.parser import FLAGS, FORMULA_LEVELS, LEVELS, ExprError
from msopgen.expr.typer import scope_of, typed
from msopgen.formula.nodes import Input, Shaped, Value
from msopgen.formula.shapes import Shapes, limited, single_tree
from msopgen.formula.signatures import NONE, bound, placed, without_module
from msopgen.model.dtypes import SIGNED, UNSIGNED
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Name, Node, Sort

# What a name stands for: a value, several things, or an expression in the language of shapes.
Named = Value | list["Named"] | Node

_OF_TENSORS = ("shape", "size", "numel", "rank")
_LISTS = ("list", "for", "shape", "range", "values", "shapes", "broadcast", "reduce", "with_dim", "spliced")
# These give a list if their first argument is one, and else a tensor.
_EITHER = ("slice", "reshape", "sliced", "split", "expand_dims", "transpose", "matmul", "concat", "broadcast_axes")


class Sizes:
    def __init__(self, op: Operator, value: Callable[[Node], Value]) -> None:
        self.names: dict[str, Named] = {}
        self.shapes = Shapes(op)
        self.read: set[str] = set()  # the inputs that the formula has used as data so far
        self._op, self._value = op, value
        self._scope = replace(scope_of(op.inputs, op.attrs, op.lets), conditional=True)

    def is_list(self, node: Node) -> bool:
        """Whether it is a list in the language of shapes, where it stands among values."""
        if isinstance(node, Name) and node.name in self.names:
            return isinstance(self.names[node.name], Call | Name)
        if isinstance(node, Name):
            known = self._scope.names.get(node.name)
            return bool(known and known.sort and known.sort.item and not self._op.input(node.name))
        if isinstance(node, Literal):
            return False
        if node.function in ("+", "if"):
            return all(map(self.is_list, node.args[-2:]))
        if node.function == "*":
            return any(isinstance(arg, Call) and arg.function == "list" for arg in node.args)
        if node.function == "concat" and not self._is_join(node):
            return True
        if node.function == "index" and not node.by_name:
            return isinstance(inner := node.args[0], Call) and inner.function == "shapes"
        has_list = node.function in _EITHER and node.function != "concat" and any(map(self.is_list, node.args[:1]))
        return has_list or without_module(node.function) in _LISTS

    @staticmethod
    def _is_join(node: Call) -> bool:
        return len(node.args) <= 2 and not any(isinstance(arg, Call) and arg.function == "shape" for arg in node.args)

    def argument(self, parameter: str, node: Node) -> Node:
        """By itself, an input of integers gives its values."""
        if isinstance(node, Name) and node.name not in self.names and self._holds_integers(node.name):
            is_list = parameter in ("axes", "dims", "perm")
            return Call("values" if is_list else "value", (node,), offset=node.offset)
        if isinstance(node, Name) and node.name not in self.names and self._op.input(node.name) and parameter == "axes":
            return Call("values", (node,), offset=node.offset)
        return self.tree(node)

    def shaped(self, tree: Node, word: str) -> Shaped:
        """`word` is as in a signature of the language of shapes."""
        if tree == NONE:
            raise ExprError("this cannot be None", tree.offset, "give a number")
        found = self.typed(tree)
        if word == "axes" and found.sort in (Sort.FLOAT, Sort.FLOATS):
            raise ExprError("an axis is an integer", tree.offset, "write it as in `-1`, or several as in `[0, 2]`")
        if word == "ints" and found.sort is Sort.INT:
            return self.shaped(Call("list", (tree,), offset=tree.offset), word)
        return Shaped(tree, expect(found, word))

    def typed(self, tree: Node) -> Node:
        return typed(tree, self._scope)

    def shape(self, value: Value, offset: int) -> Node:
        return placed(self.shapes.of(value), offset)

    def tree(self, node: Node, local: Collection[str] = ()) -> Node:
        if isinstance(node, Literal) or (isinstance(node, Name) and node.name in local):
            return node
        if isinstance(node, Name):
            return self._name(node)
        name = node.function
        if without_module(name) in _OF_TENSORS:
            return limited(self._measure(node, local))
        if name in READERS:
            return node
        if name == "for":
            item, target, source, condition = node.args
            inner = {*local, *(part.name for part in _names(target))}
            args = self.tree(item, inner), target, self.tree(source, local), self.tree(condition, inner)
            return replace(node, args=args)
        if name in ("subscript", "=") or (name in FORMULA_LEVELS and name not in LEVELS):
            what = {"subscript": "several indices", "=": "keywords"}.get(name, f"`{name}`")
            raise ExprError(f"axes and sizes are in the language of shapes, which has no {what}", node.offset, _SIZE)
        name = {"maximum": "max", "minimum": "min"}.get(name, name)
        if name not in FUNCTIONS and name not in ("neg", "zip", "enumerate") and bound(node):
            raise ExprError(f"an axis or a size cannot come from `{name}`, which works on data", node.offset, _SIZE)
        return limited(replace(node, function=name, args=tuple(self.tree(arg, local) for arg in node.args)))

    def _measure(self, node: Call, local: Collection[str]) -> Node:
        call = bound(node)
        assert call is not None
        subject, offset = call.args["x"], node.offset
        is_slice = isinstance(subject, Call) and subject.function == "slice" and call.name in ("numel", "rank")
        is_local = isinstance(subject, Name) and subject.name in local
        if is_local or self.is_list(subject) or (is_slice and self._is_input(subject.args[0])):  # type: ignore[union-attr]
            shape = self.tree(subject, local)
        elif isinstance(subject, Name) and self._is_input(subject):
            tensor = self._op.input(subject.name)
            is_scalar_if_absent = tensor and tensor.optional and call.name == "shape"
            shape = Call("broadcast", (subject, Call("list", ())), offset=offset) if is_scalar_if_absent else subject
        else:
            shape = self.shape(self._value(subject), offset)
        if call.name == "size" and call.args["axis"] != NONE:
            return Call("index", (shape, self.tree(call.args["axis"], local)), offset=offset)
        return shape if call.name == "shape" else Call(call.name.replace("size", "numel"), (shape,), offset=offset)

    def _is_input(self, node: Node) -> bool:
        return isinstance(node, Name) and node.name not in self.names and bool(self._op.input(node.name))

    def _name(self, node: Name) -> Node:
        name = node.name
        if name in self.names:
            return self._spelled(self.names[name], node)
        if name in FLAGS and name not in self._scope.names:
            return Literal(FLAGS[name], node.offset)
        if self._holds_integers(name) and name not in self.read:
            help = f"write `shape({name})` for its shape, or `values({name})` for its elements"
            raise ExprError(f"`{name}` could stand for its shape or for its elements here", node.offset, help)
        return node

    def _spelled(self, named: Named, node: Name) -> Node:
        if isinstance(named, list):
            return limited(Call("list", tuple(self._spelled(item, node) for item in named), offset=node.offset))
        if not isinstance(named, Value):
            return named
        if named.varies:
            help = f"write `values({self._op.ports[named.port].name})`" if isinstance(named, Input) else _SIZE
            raise ExprError(f"an axis or a size cannot come from `{node.name}`, which is data", node.offset, help)
        return placed(single_tree(self._op, named), node.offset)

    def _holds_integers(self, name: str) -> bool:
        tensor = self._op.input(name)
        return bool(tensor and not tensor.dynamic and {*SIGNED, *UNSIGNED}.issuperset(tensor.dtypes))


_SIZE = "use `size(x, axis)`, `shape(x)`, an attribute, or `value(k)` of an input"


def _names(target: Node) -> list[Name]:
    if isinstance(target, Call):
        return [name for part in target.args for name in _names(part)]
    return [target] if isinstance(target, Name) else []
