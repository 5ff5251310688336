"""Run an operator's own OpDef, inference and tiling (`runtime/host_main.cc`), each in a process of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from msopgen.diagnostics import Place
from msopgen.host.ascendc.chips import CHIPS, Chip
from msopgen.host.ascendc.codes import EmulatorCode, KernelCode
from msopgen.host.ascendc.opdef import Column, Json, OpDef
from msopgen.host.ascendc.sources import SourceFolder
from msopgen.host.build import process
from msopgen.host.calls.request import Array, code_of
from msopgen.host.calls.wire import Exchange, exchange
from msopgen.host.errors import HostCode, KernelRefusedError, host_error
from msopgen.model.dtypes import FORMATS, DType
from msopgen.model.operator import AttrKind

Shape = tuple[int, ...]
_LINES_SHOWN = 25


@dataclass
class Node:
    """One call, as the host's functions see it. Each port has a list of tensors."""

    op_def: OpDef
    column: Column
    inputs: list[list[Array]]
    outputs: list[list[Shape]]
    attrs: Mapping[str, Any]


class Tiling(NamedTuple):
    blocks: int
    key: int
    workspace: int
    data: bytes
    instance: Json | None  # of a kernel that is a template
    inputs_read: Sequence[bool] = ()  # for each input tensor, whether tiling looked at its contents


class HostProgram:
    def __init__(self, path: Path, op_type: str, folder: SourceFolder, timeout: float | None) -> None:
        self._path = path
        self._op_type = op_type
        self._folder = folder
        self._timeout = timeout

    @property
    def _place(self) -> Place:
        return self._folder.operators[self._op_type]

    def describe(self) -> Json:
        described: Json | None = self._run("OpDef", next(iter(CHIPS.values())), None)[0]
        if described is None:
            message = f"{self._op_type}: running op_host registers no OpDef of this name"
            raise host_error(EmulatorCode.UNUSABLE_OP_DEF, message, "look for an `#if` around OP_ADD", self._place)
        return described

    def infer(self, function: str, chip: Chip, node: Node) -> list[list[Any]]:
        """For each output port, the dtype numbers or the shapes that `function` gives its tensors."""
        answers = iter(self._answer(function, chip, node))
        return [[next(answers) for _ in tensors] for tensors in node.outputs]

    def tile(self, chip: Chip, node: Node) -> Tiling:
        answer = self._answer("tiling", chip, node)
        return Tiling(**answer | {"data": bytes(answer["data"])})

    def _answer(self, function: str, chip: Chip, node: Node) -> Any:
        answer, printed = self._run(function, chip, node)
        if answer is None:
            shapes = ", ".join(str(list(array.shape)) for tensors in node.inputs for array in tensors)
            lines = (f"  {line}" for line in printed.splitlines()[-_LINES_SHOWN:])
            message = f"{self._op_type}: the {function} function refuses inputs of shapes {shapes}"
            message = "\n".join([message, *lines])
            if function == "tiling":
                raise host_error(HostCode.KERNEL_FAILED, message, None, self._place, KernelRefusedError)
            raise host_error(HostCode.BAD_SHAPE, message, None, self._place)
        print(printed, end="")
        return answer

    def _run(self, function: str, chip: Chip, node: Node | None) -> tuple[Any, str]:
        with exchange() as call:
            call.add(function, self._op_type)
            _add_platform(call, chip)
            if node:
                _add_node(call, node, function, chip)
            ending = process.run(call.command(self._path), self._timeout)
            reply = call.reply()
        if ending.status != 0 or reply is None:
            place = ending.place(self._folder.owns) or self._place
            raise ending.error(f"{self._op_type}: the {function} function", place, None)
        if call_name := reply.get("not_emulated"):
            message = f"{self._op_type}: Matmul is not emulated, and its tiling calls `{call_name}`"
            raise host_error(KernelCode["NOT_EMULATED"], message, "run this operator on a device", self._place)
        return reply["answer"], ending.printed


def _add_platform(call: Exchange, chip: Chip) -> None:
    cubes = max(chip.cores // chip.cores_per_cube, 1)
    call.add("Ascend" + chip.series.removeprefix("ascend").upper(), chip.cores, cubes, chip.separate_vector_cores)
    call.add(chip.system_workspace, chip.buffer - chip.withheld, chip.l0_c, chip.l1, chip.l2)


def _add_node(call: Exchange, node: Node, function: str, chip: Chip) -> None:
    def add_tensor(port: int, shape: Sequence[int], contents: Array | None) -> None:
        call.add(code_of(node.column[port].dtype), FORMATS.index(node.column[port].format))
        call.add_ints(shape)
        call.add(contents is not None)
        if contents is not None:
            call.add_array(contents)

    call.add_ints(map(len, node.inputs))
    for port, (arrays, facts) in enumerate(zip(node.inputs, node.op_def.facts, strict=False)):
        is_read = (facts.read_by_tiling or chip.shares_memory) if function == "tiling" else facts.read_by_inference
        for array in arrays:
            add_tensor(port, array.shape, array if is_read else None)
    call.add_ints(map(len, node.outputs))
    for port, shapes in enumerate(node.outputs, len(node.inputs)):
        for shape in shapes:
            add_tensor(port, shape, None)
    for attr in node.op_def.operator.attrs:
        _add_value(call, attr.kind, node.attrs[attr.name])


def _add_value(call: Exchange, kind: AttrKind, value: Any) -> None:
    items = list(value) if kind.is_list else [value]
    lists = items if kind is AttrKind.LIST_LIST_INT else []
    if kind is AttrKind.STRING:
        call.add(value)
    elif kind.element is AttrKind.FLOAT:
        call.add_array(np.array(items, np.float32))
    elif kind is AttrKind.LIST_LIST_INT:
        call.add_ints(item for inner in lists for item in inner)
    else:
        call.add_ints(code_of(item) if isinstance(item, DType) else item for item in items)
    call.add_ints(map(len, lists))
