"""Run an operator's own OpDef, inference and tiling (`host_main.cc`), each in a process of its own."""

from __future__ import annotations

import json
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msopgen.diagnostics import Place
from msopgen.host.ascendc.chips import CHIPS, Chip, spelled
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.host.ascendc.fractals import fractals_of
from msopgen.host.ascendc.host_messages import Answer, HostAttr, HostTensor, Job, Platform
from msopgen.host.ascendc.opdef import Column, Json, OpDef
from msopgen.host.ascendc.sources import SourceFolder
from msopgen.host.backend import Conditions
from msopgen.host.build import process
from msopgen.host.calls.request import Array, code_of
from msopgen.host.calls.wire import NO_BYTES, exchange
from msopgen.host.errors import HostCode, KernelRefusedError, host_error
from msopgen.model.dtypes import FORMATS, DType
from msopgen.model.operator import AttrKind

Shape = tuple[int, ...]
_LINES_SHOWN = 25
_MOST_KEPT = 1024  # answers, and elements of an input that one depends on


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
    starts_together: bool = False  # by SetScheduleMode(1)


class HostProgram:
    def __init__(self, path: Path, op_type: str, folder: SourceFolder, conditions: Conditions) -> None:
        self._path = path
        self._op_type = op_type
        self._folder = folder
        self._conditions = conditions
        self._answers: dict[bytes, tuple[Answer, str]] = {}

    @cached_property
    def tiles_products(self) -> bool:
        """Whether its tiling asks Matmul's library."""
        return b"MatmulApiTilingBase4Plan" in self._path.read_bytes()

    @property
    def _place(self) -> Place:
        return self._folder.operators[self._op_type]

    def describe(self) -> Json:
        answer = self._run("OpDef", next(iter(CHIPS.values())), None)[0]
        if not answer.succeeded:
            message = f"{self._op_type}: running op_host registers no OpDef of this name"
            raise host_error(EmulatorCode.UNUSABLE_OP_DEF, message, "look for an `#if` around OP_ADD", self._place)
        described: Json = json.loads(answer.declared)
        return described

    def infer(self, function: str, chip: Chip, node: Node) -> list[list[Any]]:
        """For each output port, the dtype numbers or the shapes that `function` gives its tensors."""
        answer = self._answer(function, chip, node)
        answers = iter(answer.dtypes or answer.shapes)
        return [[next(answers) for _ in tensors] for tensors in node.outputs]

    def tile(self, chip: Chip, node: Node) -> Tiling:
        answer = self._answer("tiling", chip, node)
        tiled, instance = answer.tiled, json.loads(answer.declared)
        key, workspace = tiled.key % 2**64, tiled.workspace % 2**64
        read = list(map(bool, tiled.inputs_read))
        return Tiling(tiled.blocks, key, workspace, tiled.data, instance, read, tiled.starts_together)

    def _answer(self, function: str, chip: Chip, node: Node) -> Answer:
        answer, printed = self._run(function, chip, node)
        if not answer.succeeded:
            shapes = ", ".join(str(list(array.shape)) for tensors in node.inputs for array in tensors)
            lines = (f"  {line}" for line in printed.splitlines()[-_LINES_SHOWN:])
            message = f"{self._op_type}: the {function} function refuses inputs of shapes {shapes}"
            message = "\n".join([message, *lines])
            if function == "tiling":
                raise host_error(HostCode.KERNEL_FAILED, message, None, self._place, KernelRefusedError)
            raise host_error(HostCode.BAD_SHAPE, message, None, self._place)
        print(printed, end="")
        return answer

    def _run(self, function: str, chip: Chip, node: Node | None) -> tuple[Answer, str]:
        """A model makes the same calls again and again. A test wants to see every run."""
        job = _job(function, self._op_type, chip, node)
        if self._conditions.strict or any(tensor.contents.size > _MOST_KEPT for port in job.inputs for tensor in port):
            return self._ask(job)
        key = pickle.dumps(job)
        if (answer := self._answers.get(key)) is None:
            if len(self._answers) >= _MOST_KEPT:
                self._answers.clear()
            answer = self._answers[key] = self._ask(job)
        return answer

    def _ask(self, job: Job) -> tuple[Answer, str]:
        with exchange() as call:
            call.send(replace(job, tiles_awkwardly=self._conditions.tiles_awkwardly))
            ending = process.run(call.command(self._path), self._conditions.timeout)
            reply = call.receive(Answer)
        if ending.status != 0 or reply is None:
            place = ending.place(self._folder.owns) or self._place
            raise ending.error(f"{self._op_type}: the {job.function} function", place, None)
        return reply, ending.printed


def platform(chip: Chip) -> Platform:
    cores = chip.cores, max(chip.cores // chip.cores_per_cube, 1), chip.separate_vector_cores
    memories = chip.system_workspace, chip.buffer - chip.withheld, chip.l0_c, chip.l1, chip.l2
    return Platform(spelled(chip.series), *cores, *memories)


def _job(function: str, op_type: str, chip: Chip, node: Node | None) -> Job:
    if node is None:
        return Job(function, op_type, platform(chip), [], [], [])

    def tensor(port: int, shape: Sequence[int], contents: Array | None) -> HostTensor:
        kind = code_of(node.column[port].dtype), FORMATS.index(node.column[port].format)
        fractals = fractals_of(node.column[port], is_output=port >= len(node.inputs)) if function == "tiling" else None
        shapes = list(shape), list(fractals.shape(shape) if fractals else shape)
        return HostTensor(*kind, *shapes, contents is not None, NO_BYTES if contents is None else contents)

    inputs = []
    for port, (arrays, facts) in enumerate(zip(node.inputs, node.op_def.facts, strict=False)):
        is_read = (facts.read_by_tiling or chip.shares_memory) if function == "tiling" else facts.read_by_inference
        inputs.append([tensor(port, array.shape, array if is_read else None) for array in arrays])
    ports = enumerate(node.outputs, len(node.inputs))
    outputs = [[tensor(port, shape, None) for shape in shapes] for port, shapes in ports]
    attrs = [_attr(attr.kind, node.attrs[attr.name]) for attr in node.op_def.operator.attrs]
    return Job(function, op_type, platform(chip), inputs, outputs, attrs)


def _attr(kind: AttrKind, value: Any) -> HostAttr:
    items = list(value) if kind.is_list else [value]
    if kind is AttrKind.STRING:
        return HostAttr(value, [], [], [])
    if kind.element is AttrKind.FLOAT:
        return HostAttr("", [], items, [])
    if kind is AttrKind.LIST_LIST_INT:
        return HostAttr("", [], [], items)
    return HostAttr("", [code_of(item) if isinstance(item, DType) else item for item in items], [], [])
