"""The nodes of a TensorFlow model, and what the graph knows of their tensors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from msopgen.readers import limits
from msopgen.readers.models.gaps import Shape
from msopgen.readers.tf.messages import dtype_word
from msopgen.readers.tf.specs import NUMBERED
from msopgen.spelling import tensorflow

Output = tuple[str, str, int]  # a node; in a function's body, the name of its port; a position


class Tensor(NamedTuple):
    dtype: str | None = None
    shape: Shape | None = None
    assumed: bool = False  # its dtype


def attributes(node: Any) -> dict[str, Any]:
    return {entry.key: entry.value for entry in node.attr}


def scopes(meta: Any) -> list[Scope]:
    """The graph and its functions, without what only saves and restores checkpoints: that stays on the host."""
    graph, saver = meta.graph_def, meta.saver_def
    functions = {function.signature.name: function for function in graph.library.function}
    nodes = list(graph.node)
    if roots := {name.partition(":")[0] for name in (saver.save_tensor_name, saver.restore_op_name) if name}:
        by_name = {node.name: node for node in nodes}
        saving, saving_functions = _reached(roots, (), by_name, functions)
        others = by_name.keys() - saving, functions.keys() - saving_functions
        kept, kept_functions = _reached(*others, by_name, functions)
        nodes = [node for node in nodes if node.name in kept]
        functions = {name: function for name, function in functions.items() if name in kept_functions}
    return [Scope(nodes, functions), *(Scope(each.node_def, functions, each) for each in functions.values())]


def _reached(
    names: Iterable[str], called: Iterable[str], nodes: Mapping[str, Any], functions: Mapping[str, Any]
) -> tuple[set[str], set[str]]:
    """These nodes of the graph and these functions, with all that they need."""

    def calls(node: Any) -> list[str]:
        named = (each.name for entry in node.attr for each in (entry.value.func, *entry.value.list.func))
        return [name for name in (node.op, *named) if name in functions]

    found, pending, pending_functions = set[str](), list(names), list(called)
    while pending:
        if (name := pending.pop()) in nodes and name not in found:
            found.add(name)
            pending += (text.lstrip("^").partition(":")[0] for text in nodes[name].input)
            pending_functions += calls(nodes[name])
    found_functions = set[str]()
    while pending_functions:
        if (name := pending_functions.pop()) not in found_functions:
            found_functions.add(name)
            pending_functions += (each for node in functions[name].node_def for each in calls(node))
    return found, found_functions


class Scope:
    """The main graph, or the body of a function."""

    def __init__(self, nodes: Sequence[Any], functions: Mapping[str, Any], function: Any = None) -> None:
        self.nodes, self.functions, self._function = nodes, functions, function

    def inputs(self, node: Any) -> list[Tensor]:
        return [self._tensor(_output(text)) for text in node.input if not text.startswith("^")]

    def outputs(self, node: Any) -> list[tuple[str, Tensor]]:
        """Of an operator that is not TensorFlow's: those that the graph shows, each with its port's name if any."""
        used = [output for output in self._consumed.get(node.name, {}) if output[2] < limits.MEMBERS]
        stated = min(len(output_shapes(node)), limits.MEMBERS)
        if not any(port for _, port, _ in used):
            used = [(node.name, "", k) for k in range(max([stated, 1, *(output[2] + 1 for output in used)]))]
        return [(output[1], self._tensor(output)) for output in used]

    def standard_ports(self, node: Any, side: int) -> Iterator[tuple[str, int, str | None]]:
        """Each tensor of a known operator's inputs (0) or outputs (1): its port, its position there, and its dtype."""
        if function := self.functions.get(node.op):
            args = function.signature.output_arg if side else function.signature.input_arg
            yield from ((arg.name, 0, dtype_word(arg.type)) for arg in args)
            return
        attrs = attributes(node)
        for port in (tensorflow.ports(node.op) or ([], []))[side]:
            value = attrs.get(port.type)
            if value is not None and value.WhichOneof("value") == "list":
                dtypes = [dtype_word(number) for number in value.list.type]
            else:
                fixed = port.default or (port.type if port.type in NUMBERED else None)
                count = min(attrs[port.counter].i, limits.VALUES) if port.counter in attrs else 1
                dtypes = [fixed if value is None else dtype_word(value.type)] * count
            yield from ((port.name, position, dtype) for position, dtype in enumerate(dtypes))

    def _is_known(self, node: Any) -> bool:
        return node.op in self.functions or tensorflow.ports(node.op) is not None

    @cached_property
    def _by_name(self) -> dict[str, Any]:
        return {node.name: node for node in self.nodes}

    @cached_property
    def _consumed(self) -> dict[str, dict[Output, str | None]]:
        """For each node of an unknown operator: its outputs that are read, with the dtype that a reader gives them."""
        found: dict[str, dict[Output, str | None]] = {node.name: {} for node in self.nodes if not self._is_known(node)}

        def add(output: Output, dtype: str | None) -> None:
            if output[0] in found:
                found[output[0]][output] = found[output[0]].get(output) or dtype

        for node in self.nodes:
            read = [_output(text) for text in node.input if not text.startswith("^")]
            if any(output[0] in found for output in read):
                dtypes = (dtype for _, _, dtype in self.standard_ports(node, 0))
                for output in read:
                    add(output, next(dtypes, None))
        if self._function is not None:
            returned = {arg.name: dtype_word(arg.type) for arg in self._function.signature.output_arg}
            for entry in self._function.ret:
                add(_output(entry.value), returned.get(entry.key))
        return found

    def _tensor(self, output: Output, depth: int = 0) -> Tensor:
        name, port, position = output
        if (node := self._by_name.get(name)) is None:
            args = self._function.signature.input_arg if self._function is not None else ()
            return Tensor(next((dtype_word(arg.type) for arg in args if arg.name == name), None))
        shapes, attrs = output_shapes(node), attributes(node)
        if self._is_known(node):
            for flat, (own, within, dtype) in enumerate(self.standard_ports(node, 1)):
                if (own, within) == (port, position) if port else flat == position:
                    return Tensor(dtype, shapes[flat] if flat < len(shapes) else None)
            return Tensor()
        shape = shapes[position] if position < len(shapes) and (not port or len(shapes) == 1) else None
        if dtype := self._consumed[name].get(output):
            return Tensor(dtype, shape)
        typed = [attrs[key].type for key in ("out_type", "output_type", "Tout", "dtype", "T") if key in attrs]
        if guess := next(filter(None, map(dtype_word, typed)), None):
            return Tensor(guess, shape, assumed=True)
        first = node.input[:1] if depth < limits.NESTING else ()
        return Tensor(next((self._tensor(_output(text), depth + 1).dtype for text in first), None), shape, assumed=True)


def _output(text: str) -> Output:
    """From `node`, `node:1` or `node:port:1`."""
    name, *rest = text.split(":")
    position = int(rest.pop()) if rest and rest[-1].isdecimal() and len(rest[-1]) < 10 else 0
    return name, rest[0] if rest else "", position


def output_shapes(node: Any) -> list[Shape | None]:
    attrs = attributes(node)
    stated = list(attrs["_output_shapes"].list.shape) if "_output_shapes" in attrs else []
    if not stated and node.op == "Placeholder" and "shape" in attrs:
        stated = [attrs["shape"].shape]
    return [None if s.unknown_rank else tuple(None if dim.size < 0 else dim.size for dim in s.dim) for s in stated]
