"""Build a project's own prototype source, edits included, and run its verifier and its inference."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.compiler import find_compiler, user_flags
from msopgen.host.graph import script
from msopgen.host.graph.script import Command, Desc, Node
from msopgen.locations import COMMON, STANDIN
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind, Operator

_FLAGS = ("-std=c++17", "-w", f"-I{STANDIN / 'graph'}")
_TIMEOUT = 20.0
_CONSTANT_BYTES = 2**20  # a larger input is never offered as a constant, unless a rule reads it


class Given(NamedTuple):
    """One input tensor. `data` is its dense bytes, if inference may see them."""

    dims: tuple[int, ...]
    dtype: DType
    data: bytes | None = None


class Answers(NamedTuple):
    """One call, inferred in the three ways that CANN's graph engine does. A failure is a node that is not `ok`."""

    static: Node  # at compile time, with every size known and every input with `data` a constant
    unknown: Node  # at compile time, with every size -1 and no constant
    at_run_time: Node  # that node again, with the real sizes and the values that it has declared a dependency on


class Prototype:
    """`sources` are compiled apart and cached by content. Raises MsopgenError if they do not compile or link."""

    def __init__(self, sources: Sequence[Path], includes: Sequence[Path] = ()) -> None:
        builder = Builder(find_compiler())
        flags = (*_FLAGS, *(f"-I{folder}" for folder in includes), *user_flags())
        driver = Source(STANDIN / "programs" / "graph_driver.cc", (*_FLAGS, f"-I{COMMON}"))
        objects = builder.compile([*(Source(path, flags) for path in sources), driver])
        self._program = builder.link("prototype", objects, user_flags())

    def run(self, op_type: str, commands: Sequence[Command]) -> list[Node]:
        """A node for each `print`. Raises MsopgenError if the prototype crashes or hangs."""
        nodes, ending = script.run(self._program, commands, _TIMEOUT)
        if ending.status != 0 or ending.timeout is not None:
            raise ending.error(f"{op_type}: the prototype", None, "look at its verifier and its inference function")
        return nodes

    def infer(
        self,
        op: Operator,
        inputs: Mapping[str, Sequence[Given]],
        attrs: Mapping[str, Any],
        outputs: Mapping[str, Sequence[DType | None]],
    ) -> Answers:
        """In one short process. `inputs` may lack absent ones, and `attrs` those that keep their defaults.

        `outputs` has an item for each tensor of a dynamic output, and any dtype that a model would declare.
        """

        def node(known: bool) -> Iterator[Command]:
            yield "create", op.name
            yield from _attributes(op, inputs, attrs)
            yield from _inputs(op, inputs, known)
            declared = {name: [Desc((), dtype or DType.FLOAT32) for dtype in each] for name, each in outputs.items()}
            yield from script.ports("output", dict(declared))

        printed: list[Command] = [("print", "")]
        commands = [*node(True), ("infer", ""), *printed, *node(False), ("infer", ""), *printed]
        return Answers(*self.run(op.name, [*commands, *_inputs(op, inputs, True), ("rerun", ""), *printed]))


def allocated(op: Operator, output: Desc) -> tuple[int, ...]:
    """The shape that the engine allocates at run time for an output that `Answers.unknown` left unknown, or beside one.

    Once one output has a bound, it sizes every output by its range, and one with no range becomes a scalar.
    """
    by_range = any(op.rule_of(tensor).bounded for tensor in op.outputs)
    return tuple(greatest for _, greatest in output.ranges) if by_range else output.dims


def _attributes(op: Operator, inputs: Mapping[str, Sequence[Given]], attrs: Mapping[str, Any]) -> Iterator[Command]:
    """A plugin also states those that the inputs imply."""
    values = dict(attrs)
    for tensor in op.inputs:
        given = inputs.get(tensor.name, ())
        if (counter := op.attr(tensor.count)) and op.is_implied(counter):
            values.setdefault(counter.name, [item.dtype for item in given] if counter.kind.is_list else len(given))
        if (selector := op.selector(tensor)) and given and not selector.kind.is_list:
            values.setdefault(selector.name, given[0].dtype)
    for attr in op.attrs:
        if (value := values.get(attr.name)) is not None and attr.kind.element is not AttrKind.TENSOR:
            yield script.attribute(attr.name, attr.kind, _of_kind(attr.kind, value))


def _of_kind(kind: AttrKind, value: Any) -> Any:
    if kind.is_list:
        return [_of_kind(kind.element, item) for item in value]
    return float(value) if kind is AttrKind.FLOAT else DType(value) if kind is AttrKind.TYPE else value


def _inputs(op: Operator, inputs: Mapping[str, Sequence[Given]], known: bool) -> Iterator[Command]:
    for tensor in op.inputs:
        given = inputs.get(tensor.name, ())
        if given or tensor.dynamic:
            descs = [Desc(item.dims if known else (-1,) * len(item.dims), item.dtype) for item in given]
            yield from script.ports("input", {tensor.name: descs})
        for index, item in enumerate(given if known else ()):
            if item.data is not None and (len(item.data) <= _CONSTANT_BYTES or tensor in op.value_inputs):
                yield "constant", f"{tensor.name}{index}" if tensor.dynamic else tensor.name, item.data
