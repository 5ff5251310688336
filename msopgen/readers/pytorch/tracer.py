"""One run of the user's function on tensors that have no data, which writes a line for each call that it makes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch._decomp import decomposition_table
from torch._subclasses.fake_tensor import FakeTensor
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map_only

from msopgen.formula.script import Lines
from msopgen.formula.signatures import lines_of
from msopgen.model.rules import Call, Literal, Name, Node, walk
from msopgen.readers.pytorch import backwards, moves
from msopgen.readers.pytorch.symbols import SYMBOLIC, Symbols, Unstatable, hint
from msopgen.readers.pytorch.table import KEEP_SHAPE, ROWS

_MOST_CALLS, _LARGEST_CONSTANT = 2000, 16
_OPERANDS = ("x", "other", "exponent", "tensor1", "tensor2", "end", "min", "max", "tensors", "target", "vec2")
_TAKE_ANY_DTYPE = ("to", "_to_copy", "type_as", "convert_element_type", "nll_loss", "nll_loss_nd", "expand_as")
_MAY_WRAP = ("add", "sub", "rsub", "mul", "neg", "pow", "square", "abs")
READS_DATA = ("item", "_local_scalar_dense", "is_nonzero", "equal", "allclose", "tolist", "numpy", "__array__")
_QUERIES = ("device", "layout", "size", "stride", "numel", "dim", "is_contiguous", "storage_offset")
_PRIMS = ("convert_element_type", "broadcast_in_dim", "transpose", "squeeze", "cat")
# Their rows refuse calls whose results PyTorch cannot size without data.
_ASKED_FIRST = ("index", "index_put", "where", "one_hot", "masked_scatter")
DATA = "it brings a tensor's values into Python", "keep them in tensors, and choose with `torch.where`"
_NO_FORMULA = "a formula has no such step", "state it with other calls, or write the kernel by hand"


@dataclass
class _Known:
    tensor: Any  # kept, so that no other gets its id
    node: Node
    view: tuple[str, Any, Node] | None = None  # the call that made it, and the value that it saw
    is_detached: bool = False  # written as `detach` only where a step that autograd records reads it
    is_input: bool = False


class Tracer(TorchDispatchMode):
    def __init__(self, symbols: Symbols, lines: Lines, floats: torch.dtype, broadcasts: bool, limits_of: str) -> None:
        super().__init__()
        self.symbols, self.lines = symbols, lines
        self.call = ""  # the user's, which is running
        self.detaches = False  # autograd does not record it
        self.in_forward = 0  # of how many `autograd.Function`s
        self.own_backwards: list[str] = []
        self.held: dict[str, Any] = {}
        self.axes: set[Any] = set()  # the symbols that choose an axis
        self.not_one: list[Any] = []
        self._floats, self._broadcasts = floats, broadcasts
        limits = ("min", "max", "eps", "tiny") if limits_of else ()
        self._limits = {getattr(torch.finfo(floats), k): Call("finfo", (Name(limits_of), Literal(k))) for k in limits}
        self._known: dict[int, _Known] = {}
        self._calls = 0

    def add(self, tensor: Any, node: Node) -> None:
        self._known[id(tensor)] = _Known(tensor, node, is_input=True)

    def detach(self, tensor: Any) -> None:
        if known := self._known.get(id(tensor)):
            known.is_detached = True

    def marked(self, node: Node, place: str) -> Node:
        return self.lines.line(Call("own_backward", (node, Literal(place))))

    def knows(self, value: Any) -> bool:
        return id(value) in self._known

    def last_node(self, tensor: Any) -> Node:
        """Makes no call, so it is safe between any two lines of the user's."""
        return self._known[id(tensor)].node

    def node(self, value: Any) -> Node:
        if isinstance(value, torch.Tensor):
            if not (known := self._known.get(id(value))):
                return self._constant(value)
            if known.view and (base := self.node(known.view[1].x)) != known.view[2]:
                name, a, _ = known.view
                known.node, known.view = self._filled(_chosen(name, a), a), (name, a, base)
                known.is_detached |= name == "detach"
            if known.is_detached and not self.detaches and _is_float(value):
                return self.lines.line(Call("detach", (known.node,)))
            return known.node
        if isinstance(value, list | tuple):
            shape, count = self.symbols.as_shape(value) or (None, 0)
            rest = Call("list", tuple(map(self.node, value[count:])))
            return rest if not shape else Call("+", (shape, rest)) if rest.args else shape
        if isinstance(value, SYMBOLIC):
            return self.symbols.in_formula(value)
        if isinstance(value, float) and value in self._limits:
            return self._limits[value]
        if isinstance(value, complex):
            raise Unstatable("it has a complex number", "work with the two parts")
        return value if isinstance(value, Call | Name) else Name("None") if value is None else Literal(value)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, func.overloadpacket.__name__
        if name.removeprefix("sym_") in _QUERIES:
            return func(*args, **kwargs)
        if name in READS_DATA:
            raise Unstatable(*DATA)
        self._calls += 1
        if self._calls > _MOST_CALLS:
            raise Unstatable(f"there are more than {_MOST_CALLS:,} calls", "replace loops by calls on whole tensors")
        in_place = name.endswith("_") and not name.endswith("__")
        name = name.removesuffix("_") if in_place else name
        if in_place and torch.Tag.inplace_view in func.tags and name != "detach":
            raise Unstatable("it changes a shape in place", f"use `{name}`")
        has_row = name in ROWS and func.namespace in ("aten", "prims") and "out" not in kwargs
        if has_row and (result := self._by_row(func, name, in_place, args, kwargs)) is not NotImplemented:
            return result
        with self:
            return self._decomposed(func, name, in_place, args, kwargs)

    def _by_row(self, func: Any, name: str, in_place: bool, args: Any, kwargs: Any) -> Any:
        parameters = func._schema.arguments
        given = dict(zip((parameter.name for parameter in parameters), args, strict=False)) | kwargs
        values = {parameter.name: given.get(parameter.name, parameter.default_value) for parameter in parameters}
        if func.namespace == "prims" and name not in _PRIMS and len(parameters) > 1 and "other" not in values:
            return NotImplemented
        a = SimpleNamespace(**{"x" if key in ("self", "input", "a") else key: item for key, item in values.items()})
        for key in [key for key in self.held if key in values and name == self.call.rpartition(".")[2].rstrip("_")]:
            held = self.held.pop(key)
            setattr(a, key, [held] if isinstance(values[key], list) and isinstance(held, SYMBOLIC) else held)
            self.axes |= symbols_in(held) if key.startswith("dim") else set()
        a.from_end, a.floats = self.symbols.from_end, self._floats
        if name in _ASKED_FIRST and _chosen(name, a) is None:
            return NotImplemented
        # Working out the result's shape must not fix a number to its example.
        numbers = {p.name for p in parameters if "number" in str(p.type) or "Tensor" in str(p.type)}
        plain = {
            k: hint(v) if k in numbers and isinstance(v, SYMBOLIC) and name != "arange" else v for k, v in given.items()
        }
        is_free = self._broadcasts and (torch.Tag.pointwise in func.tags or name == "matmul")
        with self.symbols.env.suppress_guards() if is_free else nullcontext():
            shaping = (lambda x, *_, **__: x.new_empty(x.shape)) if name in KEEP_SHAPE else func
            result = shaping(*list(plain.values())[: len(args)], **{key: plain[key] for key in kwargs})
        results = tree_leaves(result)
        a.result = results[0]
        for operand in args if is_free and name != "matmul" else ():
            if isinstance(operand, torch.Tensor):
                self.symbols.broadcasts(operand, result)
        if (texts := _chosen(name, a)) is None:
            return NotImplemented
        self.not_one += getattr(a, "not_one", [])
        for tensor, text in zip(results, (texts,) if isinstance(texts, str) else texts, strict=True):
            self._record(
                tensor, self._filled(self._narrowed(name, text, a), a, self._promoted(name, a)), name, a, in_place
            )
        return result

    def _record(self, tensor: Any, node: Node, name: str, a: Any, in_place: bool) -> None:
        source = getattr(a, "x", None)
        if in_place:
            self._write(source, node, self.detaches)
        elif tensor is not source:
            is_view = self.knows(source) and torch._C._is_alias_of(source, tensor)
            view = (name, a, self.node(source)) if is_view else None
            self._known[id(tensor)] = _Known(tensor, node, view, self.detaches)

    def _write(self, tensor: Any, node: Node, is_unseen: bool) -> None:
        """After a write that autograd does not see, the new values have the gradient of the old."""
        known = self._known.setdefault(id(tensor), _Known(tensor, node, is_detached=True))
        was_detached = known.is_detached
        known.node, known.is_detached = node, was_detached and is_unseen
        if is_unseen and not (was_detached or known.is_input) and _is_float(tensor):
            known.node = self.marked(node, backwards.running("the write that autograd does not see"))
        if known.view:
            name, a, _ = known.view
            a.new_tree = self.lines.tree(node)
            whole = self._filled(moves.written(name, a), a, {"new": node})
            self._write(a.x, whole, is_unseen or was_detached or name == "detach")
            known.view = name, a, self.node(a.x)

    def _decomposed(self, func: Any, name: str, in_place: bool, args: Any, kwargs: Any) -> Any:
        if torch.Tag.nondeterministic_seeded in func.tags and not func._can_decompose():
            raise Unstatable("it is random", "pass the random numbers in as a tensor")
        if name in moves.DECOMPOSITIONS:
            return moves.DECOMPOSITIONS[name](*args, **kwargs)
        if "out" in kwargs:
            others = {key: value for key, value in kwargs.items() if key != "out"}
            return kwargs["out"].copy_(func.overloadpacket(*args, **others))
        if in_place and hasattr(torch.ops.aten, name) and isinstance(args[0], torch.Tensor):
            return args[0].copy_(getattr(torch.ops.aten, name)(*args, **kwargs))
        result = func.decompose(*args, **kwargs)
        if result is NotImplemented and func in decomposition_table:
            result = decomposition_table[func](*args, **kwargs)
        if result is NotImplemented:
            raise Unstatable(*_NO_FORMULA)
        return result

    def _promoted(self, name: str, a: Any) -> dict[str, Node]:
        """Beside a float, PyTorch takes an integer to float32, and a formula to float64."""
        if name in _TAKE_ANY_DTYPE or name.endswith("_like") or name.startswith("new_"):
            return {}
        operands = {key: getattr(a, key) for key in _OPERANDS if hasattr(a, key)}
        if not any(map(_is_float, tree_leaves([a.result, operands]))):
            return {}

        def as_float(tensor: Any) -> Any:
            return tensor if _is_float(tensor) else self._filled("astype(x, 'float32')", SimpleNamespace(x=tensor))

        return {key: tree_map_only(torch.Tensor, as_float, value) for key, value in operands.items()}

    @staticmethod
    def _narrowed(name: str, text: str, a: Any) -> str:
        """A formula computes small integers in 32 bits."""
        dtype = a.result.dtype
        if name not in _MAY_WRAP or dtype.is_floating_point or dtype.itemsize > 2:
            return text
        return f"({text}) != 0" if dtype == torch.bool else f"astype({text}, '{str(dtype).removeprefix('torch.')}')"

    def _filled(self, text: Any, a: Any, instead: Mapping[str, Any] | None = None) -> Node:
        values = vars(a) | dict(instead or {})
        read = {node.name for _, tree in lines_of(text) for node in walk(tree) if isinstance(node, Name)}
        nodes = {name: self.node(values[name]) for name in sorted(read & values.keys())}
        return self.lines.line(self._plainer(self.lines.filled(text, **nodes)))

    def _plainer(self, tree: Node) -> Node:
        """PyTorch takes `1 / x` apart, and a row may start with the sign that the user then turns."""
        if isinstance(tree, Call) and tree.args and isinstance(last := self.lines.tree(tree.args[-1]), Call):
            if (tree.function, last.function) == ("neg", "neg"):
                return last.args[0]
            if tree.function in ("+", "-") and last.function == "neg":
                return Call("-" if tree.function == "+" else "+", (tree.args[0], *last.args))
            if (tree.function, last.function) == ("*", "reciprocal") and self.call.endswith("div__"):
                return Call("/", (tree.args[0], *last.args))
        return tree

    def _constant(self, tensor: Any) -> Node:
        real = tensor.constant if isinstance(tensor, FakeTensor) else tensor
        if real is None or real.is_meta or real.numel() > _LARGEST_CONSTANT:
            raise Unstatable("it uses a tensor from outside the function", "pass that in, or make it a module's buffer")
        with _disable_current_modes(), torch._C.DisableTorchFunction():
            items = real.detach().flatten().tolist()
        if real.dtype == torch.float32:
            items = [float(str(np.float32(item))) for item in items]
        if not real.ndim:
            return self.node(items[0])
        parts = ", ".join(f"broadcast_to({item}, [1])" for item in items)
        return self._filled(f"reshape(concatenate([{parts}]), {list(real.shape)})", SimpleNamespace())


def _chosen(name: str, a: Any) -> Any:
    return row if isinstance(row := ROWS[name], str) else row(a)


def symbols_in(value: Any) -> set[Any]:
    items: Collection[Any] = tree_leaves(value)
    return {symbol for item in items if isinstance(item, SYMBOLIC) for symbol in item.node.expr.free_symbols}


def _is_float(value: Any) -> bool:
    return value.is_floating_point() if isinstance(value, torch.Tensor) else isinstance(value, float | torch.SymFloat)
