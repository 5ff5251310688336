"""Settle the dtypes and shapes of a call's outputs, before the kernel runs and after it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from msopgen.diagnostics import MsopgenError, Place, Report
from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.host.ascendc.host import HostProgram, Node, Shape
from msopgen.host.ascendc.opdef import OpDef
from msopgen.host.calls.request import DTYPES, Array, Expected, Request
from msopgen.host.errors import HostCode, host_error
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator

SHAPE_WORDS = 9  # in `shape_out`, for each output: the rank and eight sizes
_WIDE = 1 << 31  # in the rank's word: the sizes have 64 bits
_RANK = 0x7F
_GRAPHS_ASK = "a call through aclnn states its outputs, but a graph takes them from this function"
_GIVE_SHAPES = "pass the shapes of the outputs, as in `out_shapes=[(2, 3)]`"


@dataclass(frozen=True)
class Inference:
    """What the caller states counts first, as through aclnn. The project's own functions supply the rest."""

    op_def: OpDef
    definition: Operator
    host: HostProgram
    chip: Chip
    strict: bool = False  # inference must be right even where the caller states the outputs

    def node(self, request: Request, report: Report) -> Node:
        op, inputs = self.op_def.operator, self._inputs(request)
        attrs = self._attributes(request.values, inputs)
        stated = [self._stated(port, request, inputs) for port in range(len(op.outputs))]
        typed = [(item.port, item.dtype) for item in request.inputs]
        typed += [(len(inputs) + item.port, item.dtype) for items in stated for item in items if item.dtype]
        known: dict[int, DType] = {}
        for port, dtype in typed:
            if known.setdefault(port, dtype) is not dtype:
                message = f"{op.name}: the tensors of `{op.ports[port].name}` differ in dtype"
                raise host_error(HostCode.BAD_DTYPE, message, "a kernel is built for one dtype of each port")
        if (column := next(self.op_def.columns(known), None)) is None:
            raise self.op_def.unsupported(known)
        node = Node(self.op_def, column, inputs, [[() for _ in items] for items in stated], attrs)
        self._settle_dtypes(node, known, report)
        node.outputs = self._shapes(node, stated, report)
        return node

    def _inputs(self, request: Request) -> list[list[Array]]:
        op = self.op_def.operator
        inputs: list[list[Array]] = [[] for _ in op.inputs]
        for item in request.inputs:
            if item.array is not None:
                inputs[item.port].append(item.array)
        for tensor, arrays in zip(op.inputs, inputs, strict=True):
            if not arrays and not tensor.optional:
                raise host_error(HostCode.BAD_ARGUMENT, f"{op.name}: input `{tensor.name}` is missing")
        return inputs

    def _attributes(self, given: Mapping[str, Any], inputs: list[list[Array]]) -> dict[str, Any]:
        defined = self.definition
        implied = {tensor.count: len(arrays) for tensor, arrays in zip(defined.inputs, inputs, strict=True)}
        values = {}
        for attr in self.op_def.operator.attrs:
            values[attr.name] = given.get(attr.name, implied.get(attr.name, attr.default))
            if values[attr.name] is None:
                raise host_error(HostCode.BAD_ARGUMENT, f"{defined.name}: attribute `{attr.name}` is missing")
        return values

    def _stated(self, port: int, request: Request, inputs: list[list[Array]]) -> list[Expected]:
        op, tensor = self.definition, self.definition.outputs[port]
        if source := op.input(tensor.name):
            position = op.inputs.index(source)
            return [Expected(port, None, array.shape) for array in inputs[position]]
        if items := [item for item in request.expected if item.port == port]:
            return items
        return [Expected(port, None, None)] * (self._count(tensor.count, request, inputs) if tensor.dynamic else 1)

    def _count(self, counter: str | None, request: Request, inputs: list[list[Array]]) -> int:
        op = self.definition
        if (attr := op.attr(counter)) and (value := request.values.get(attr.name, attr.default)) is not None:
            return len(value) if isinstance(value, Sequence) else int(value)
        lists = (arrays for tensor, arrays in zip(op.inputs, inputs, strict=True) if tensor.dynamic)
        if (paired := next(lists, None)) is None:
            raise host_error(
                HostCode.BAD_SHAPE, f"{op.name}: nothing counts the tensors of a dynamic output", _GIVE_SHAPES
            )
        return len(paired)

    @property
    def _is_defined(self) -> bool:
        """Whether the project has a definition beside its OpDef."""
        return self.definition is not self.op_def.operator

    def _ask(self, function: str, node: Node, is_needed: bool, report: Report) -> list[list[Any]] | None:
        """aclnn calls no inference. So where the caller has said enough, a failure only concerns graphs."""
        if function not in self.op_def.functions:
            return None
        try:
            return self.host.infer(function, self.chip, node)
        except MsopgenError as error:
            if is_needed or self._is_defined:
                raise
            failure = error.diagnostics[0]
            self._wrong(failure.message, failure.place, report)
            return None

    def _settle_dtypes(self, node: Node, known: dict[int, DType], report: Report) -> None:
        op, first = self.op_def.operator, len(node.inputs)
        choices = {tuple(slot.dtype for slot in column[first:]) for column in self.op_def.columns(known)}
        if codes := self._ask("InferDataType", node, len(choices) > 1, report):
            inferred = {first + port: DTYPES.get(items[0]) for port, items in enumerate(codes) if items}
            for column in self.op_def.columns(known):
                if all(column[port].dtype is dtype for port, dtype in inferred.items()):
                    node.column = column
                    return
            given = ", ".join(dtype.value if dtype else "no dtype" for dtype in inferred.values())
            used = " or ".join(sorted(", ".join(dtype.value for dtype in choice) for choice in choices))
            message = f"{op.name}: InferDataType gives {given}, but the outputs of this call are {used}"
            self._wrong(message, op.place, report)
        if len(choices) > 1:
            message = f"{op.name}: the inputs do not settle the dtypes of the outputs"
            raise host_error(HostCode.BAD_DTYPE, message, "pass them, as in `out_dtypes=[np.float32]`")

    def _shapes(self, node: Node, stated: list[list[Expected]], report: Report) -> list[list[Shape]]:
        is_needed = any(item.shape is None for items in stated for item in items)
        inferred = self._ask("InferShape", node, is_needed, report) or self._followed(node)
        if any(_first_definite(shape) is None for shapes in inferred for shape in shapes):
            for shapes, bounds in zip(inferred, self._ask("InferShapeRange", node, False, report) or (), strict=False):
                shapes[:] = map(_first_definite, shapes, bounds)
        return [
            [self._shape(item, _first_definite(shape), report) for item, shape in zip(items, shapes, strict=True)]
            for items, shapes in zip(stated, inferred, strict=True)
        ]

    def _followed(self, node: Node) -> list[list[Any]]:
        """The shapes that `Follow` gives."""
        op = self.op_def.operator
        shapes = {
            tensor.name: [array.shape for array in arrays]
            for tensor, arrays in zip(op.inputs, node.inputs, strict=True)
        }
        return [
            (shapes.get(facts.shape_leader, []) + [None] * len(tensors))[: len(tensors)]
            for facts, tensors in zip(self.op_def.facts[len(op.inputs) :], node.outputs, strict=True)
        ]

    def _shape(self, stated: Expected, inferred: Shape | None, report: Report) -> Shape:
        op, tensor = self.op_def.operator, self.definition.outputs[stated.port]
        if stated.shape is None:
            if inferred is not None:
                return inferred
            cause = (
                "InferShape leaves a size unknown"
                if "InferShape" in self.op_def.functions
                else "there is no InferShape"
            )
            message = f"{op.name}: the shape of `{tensor.name}` is not known, since {cause}"
            raise host_error(EmulatorCode.NO_OUTPUT_SHAPE, message, _GIVE_SHAPES, op.place)
        if inferred is None or inferred == stated.shape or op.input(tensor.name):
            return stated.shape
        if self.op_def.facts[len(op.inputs) + stated.port].shaped_by_kernel:
            return max(inferred, stated.shape, key=prod)  # both are only room
        message = f"{op.name}: InferShape gives `{tensor.name}` the shape {list(inferred)}, not {list(stated.shape)}"
        if tensor.rule:
            raise host_error(HostCode.BAD_SHAPE, message, "correct `infer_shape`, or the stated shape", op.place)
        # CANN's own operators give a scalar the shape [1] as often as [].
        self._wrong(message, op.place, report, harmless={inferred, stated.shape} == {(), (1,)})
        return stated.shape

    def _wrong(self, message: str, place: Place | None, report: Report, harmless: bool = False) -> None:
        add = report.error if self.strict and not harmless else report.warning
        add(EmulatorCode.WRONG_IN_GRAPH, message, place, _GRAPHS_ASK)


def _first_definite(*shapes: Sequence[int] | None) -> Shape | None:
    return next((tuple(shape) for shape in shapes if shape is not None and min(shape, default=0) >= 0), None)


def reported_shapes(node: Node, words: Array, report: Report) -> list[list[Shape]]:
    """Read `shape_out` as aclnn does: one slot for each output that the kernel shapes."""
    op = node.op_def.operator
    slots = iter(words.reshape(-1, SHAPE_WORDS).tolist())
    shapes: list[list[Shape]] = []
    for tensor, facts, rooms in zip(op.outputs, node.op_def.facts[len(op.inputs) :], node.outputs, strict=True):
        shapes.append([_slot_shape(next(slots)) for _ in rooms] if facts.shaped_by_kernel else rooms)
        for shape, room in zip(shapes[-1], rooms, strict=True):
            if len(shape) >= SHAPE_WORDS or prod(shape) > prod(room):
                what = "no valid shape" if len(shape) >= SHAPE_WORDS else f"the shape {list(shape)}"
                message = (
                    f"{op.name}: the kernel wrote {what} to shape_out for `{tensor.name}`, whose room is {list(room)}"
                )
                remedy = "write nine uint64 for each such output: `0x80000000 | rank`, then the sizes"
                raise host_error(EmulatorCode.BAD_REPORTED_SHAPE, message, remedy, op.place)
    # The graph engine expects a slot for every output, of 32-bit words unless the first says otherwise.
    flat = [shape for port in shapes for shape in port]
    in_graph = words if int(words[0]) & _WIDE else words.view(np.uint32)[: words.size]
    if list(map(_slot_shape, in_graph.reshape(-1, SHAPE_WORDS).tolist())) != flat:
        message = f"{op.name}: a graph would read other shapes from shape_out than aclnn does"
        remedy = "mark every output with OutputShapeDependOnCompute, and write each rank as `0x80000000 | rank`"
        report.warning(EmulatorCode.WRONG_IN_GRAPH, message, op.place, remedy)
    return shapes


def _slot_shape(slot: list[int]) -> Shape:
    """One that is invalid comes out with too many sizes."""
    rank = slot[0] & _RANK
    return tuple(slot[1 : 1 + rank] if rank < SHAPE_WORDS else slot)
