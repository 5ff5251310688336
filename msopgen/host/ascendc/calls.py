"""One call of an operator: inference, tiling, the build that they select, and the launch."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import compress
from math import prod

import numpy as np

from msopgen.diagnostics import Diagnostic, KernelWarning, MsopgenError, Report, Severity
from msopgen.host.ascendc import glue, tiling_keys, verdicts
from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.codes import EmulatorCode, KernelCode
from msopgen.host.ascendc.fractals import Fractals, fractals_of
from msopgen.host.ascendc.host import Node, Shape, Tiling
from msopgen.host.ascendc.launches import Argument, Counts, Launcher, Recorded, closing_arguments
from msopgen.host.ascendc.messages import Role, Writer
from msopgen.host.ascendc.outputs import SHAPE_WORDS, Inference, reported_shapes
from msopgen.host.ascendc.programs import Built, Programs
from msopgen.host.ascendc.sources import KernelSource
from msopgen.host.calls.arrays import blank, numpy_dtype
from msopgen.host.calls.request import Array, Output, Request, trimmed
from msopgen.host.calls.starts import fill
from msopgen.host.errors import HostCode, HostError, KernelUnwrittenError, host_error

_MOST_BLOCKS = 65535
_MOST_BYTES = 64 << 30  # more than any of the chips has


class Caller:
    """An `Executor`. `counts`, `recorded` and `findings` are those of the last call; the findings include the notes."""

    def __init__(
        self, inference: Inference, launcher: Launcher, programs: Programs, cautions: list[Diagnostic]
    ) -> None:
        self._inference = inference
        self._launcher = launcher
        self._programs = programs
        self._cautions = cautions
        self._op = inference.op_def.operator
        self._built: dict[tuple[str, bool], Built | MsopgenError] = {}
        self._allow = launcher.conditions.allow
        self._writers: list[Writer] | None = None
        self.manner = launcher.conditions.manner
        self.counts: Counts | None = None
        self.recorded: Recorded | None = None
        self.findings: tuple[Diagnostic, ...] = ()
        tiling_keys.note_built(inference.op_def, launcher.kernel)

    def __call__(self, request: Request) -> list[Output]:
        self.counts, self.recorded, self.findings = None, None, ()
        self._allow = (*self._launcher.conditions.allow, *verdicts.allowed(request.allow))
        report = Report(list(self._cautions))
        node = self._inference.node(request, report)
        rooms = [self._rooms(node, port) for port in range(len(node.outputs))]
        filled = {port for port, arrays in enumerate(rooms) if self._start(node, port, arrays, request)}
        shapes = node.outputs
        # As in CANN, nothing runs for outputs that are all empty.
        if not rooms or node.op_def.launches_empty or any(room.size for arrays in rooms for room in arrays):
            shapes = self._launch(node, rooms, filled, report)
        self._conclude(report)
        if doubts := [item for item in report.diagnostics if item.severity is Severity.WARNING]:
            warnings.warn(KernelWarning(doubts), stacklevel=4)
        return [
            Output(port, trimmed(room, shape))
            for port, arrays in enumerate(rooms)
            for room, shape in zip(arrays, shapes[port], strict=True)
        ]

    @property
    def chip(self) -> Chip:
        return self._launcher.chip

    @property
    def kernel(self) -> KernelSource:
        return self._launcher.kernel

    @property
    def tiles_products(self) -> bool:
        return self._inference.host.tiles_products

    def plan(self, request: Request) -> Tiling:
        """What the project's tiling makes of a call. No kernel is built or run."""
        return self._tile(self._inference.node(request, Report()), Report())

    def writers_in(self, call: Callable[[], object]) -> list[Writer]:
        """Who writes which bytes of the results, while `call` calls the operator."""
        self._writers = writers = list[Writer]()
        try:
            call()
        finally:
            self._writers = None
        return writers

    def _rooms(self, node: Node, port: int) -> list[Array]:
        tensor, slot = self._op.outputs[port], node.column[len(node.inputs) + port]
        if source := self._op.input(tensor.name):
            return node.inputs[self._op.inputs.index(source)]
        dtype = numpy_dtype(slot.dtype)
        if (size := sum(map(prod, node.outputs[port])) * dtype.itemsize) > _MOST_BYTES:
            message = (
                f"{self._op.name}: `{tensor.name}` would take {size} bytes, with shape {list(node.outputs[port][0])}"
            )
            raise host_error(HostCode.BAD_SHAPE, message, "check InferShape and the attributes")
        return [(np.zeros if self.manner.computes else blank)(shape, dtype) for shape in node.outputs[port]]

    def _start(self, node: Node, port: int, rooms: list[Array], request: Request) -> bool:
        """Whether the output has contents before the kernel. CANN sets an `InitValue` after the caller's turn."""
        if self._op.input(self._op.outputs[port].name):
            return True
        if not self.manner.computes:
            return False
        if (initial := node.column[len(node.inputs) + port].initial) is None:
            return sum(fill(room, request, port, number) for number, room in enumerate(rooms)) > 0
        for room in rooms:
            room[...] = initial
        return True

    def _launch(self, node: Node, rooms: list[list[Array]], filled: set[int], report: Report) -> list[list[Shape]]:
        tiling = self._tile(node, report)
        tiling_keys.note_chosen(node.op_def, tiling)
        arguments, packed = [], list[tuple[Fractals, Array, Array]]()
        for index, (tensor, arrays) in enumerate(zip(self._op.ports, node.inputs + rooms, strict=True)):
            is_bound, role, stored = node.op_def.facts[index].shaped_by_kernel, self._role(index, filled), arrays
            is_output = index >= len(node.inputs) and not self._op.input(tensor.name)
            if fractals := fractals_of(node.column[index], is_output=is_output):
                stored = [self._packed(fractals, array, packed) for array in arrays]
                # Its padding need not be written.
                is_bound |= sum(array.size for array in stored) > sum(array.size for array in arrays)
            arguments.append(Argument(tensor.name, role, stored, tensor.dynamic, is_bound))
        words = np.full(SHAPE_WORDS * sum(map(len, rooms)), 2**64 - 1, np.uint64)
        is_shaped = any(facts.shaped_by_kernel for facts in node.op_def.facts)
        if is_shaped:
            arguments.append(Argument("shape_out", Role.IN_OUT, [words]))
        arguments += closing_arguments(tiling)
        built = self._program(node, tiling)
        report.extend(built.refusals)
        findings, self.counts, self.recorded = self._launcher.launch(
            built, tiling, arguments, self._writers, self.manner
        )
        results = [array for each in arguments if each.role in (Role.OUTPUT, Role.IN_OUT) for array in each.arrays]
        for fractals, kept, plain in packed:
            if self.manner.computes and any(kept is array for array in results):
                fractals.unpack(kept, plain)
        report.extend(findings)
        self._conclude(report)
        return reported_shapes(node, words, report) if is_shaped and self.manner.computes else node.outputs

    @staticmethod
    def _packed(fractals: Fractals, plain: Array, packed: list[tuple[Fractals, Array, Array]]) -> Array:
        """An array that is both an input and an output stays one."""
        if (kept := next((kept for _, kept, known in packed if known is plain), None)) is None:
            packed.append((fractals, kept := fractals.packed(plain), plain))
        return kept

    def _role(self, index: int, filled: set[int]) -> Role:
        defined = self._inference.definition
        if index < len(defined.inputs):
            return Role.IN_OUT if defined.writes(defined.inputs[index]) else Role.INPUT
        return Role.IN_OUT if index - len(defined.inputs) in filled else Role.OUTPUT

    def _conclude(self, report: Report) -> None:
        report.diagnostics = verdicts.settled(report.diagnostics, self._allow)
        self.findings = tuple(report.diagnostics)
        if errors := report.errors:
            doubts = [item for item in report.diagnostics if item.severity is Severity.WARNING]
            is_skeleton = errors[0].code is KernelCode["KERNEL_UNWRITTEN"]
            raise KernelUnwrittenError(errors[:1]) if is_skeleton else HostError(errors + doubts)

    def _tile(self, node: Node, report: Report) -> Tiling:
        name, place, chip, kernel = self._op.name, self._op.place, self._launcher.chip, self._launcher.kernel
        if "tiling" not in node.op_def.functions:
            remedy = "register one with `AICore().SetTiling(…)` or `IMPL_OP_OPTILING`"
            raise host_error(EmulatorCode.UNUSABLE_TILING, f"{name} has no tiling function", remedy, place)
        tiling = self._inference.host.tile(chip, node)
        if not kernel.is_template:  # then a template that the host knows is another operator's
            tiling = tiling._replace(instance=None)
        if not 1 <= tiling.blocks <= _MOST_BLOCKS:
            remedy = f"call `context->SetBlockDim(…)` with 1 to {_MOST_BLOCKS}"
            raise host_error(
                EmulatorCode.UNUSABLE_TILING, f"{name}: tiling asks for {tiling.blocks} blocks", remedy, place
            )
        if tiling.workspace > _MOST_BYTES:
            message = f"{name}: tiling asks for a workspace of {tiling.workspace} bytes"
            raise host_error(EmulatorCode.UNUSABLE_TILING, message, "look for a negative size", place)
        if tiling.instance and not tiling.instance["selected"]:
            message = f"{name}: no ASCENDC_TPL_ARGS_SEL allows the template arguments that tiling chose"
            raise host_error(EmulatorCode.NO_KERNEL_FOR_KEY, message, "add the combination to ASCENDC_TPL_SEL", place)
        if kernel.keys and tiling.key not in kernel.keys and not tiling.instance:
            message = f"{name}: tiling chose the key {tiling.key}, but the kernel is built for {sorted(kernel.keys)}"
            remedy = f"add a branch with `TILING_KEY_IS({tiling.key})`; the toolkit builds nothing for a bare `else`"
            raise host_error(EmulatorCode.NO_KERNEL_FOR_KEY, message, remedy, kernel.place)
        ports = [port for port, arrays in enumerate(node.inputs) for _ in arrays]
        for port in dict.fromkeys(compress(ports, tiling.inputs_read)):
            if not node.op_def.facts[port].read_by_tiling:
                message = f"{name}: tiling reads `{self._op.inputs[port].name}`, which lies in the device's memory"
                remedy = (
                    "only a host that shares that memory can: add `.ValueDepend(OPTIONAL)`, or read it in the kernel"
                )
                found = Diagnostic(Severity.WARNING, EmulatorCode.VALUE_DEPEND_MISSING, message, place, remedy)
                report.extend([replace(found, port=self._op.inputs[port].name)])
        self._tile_flat(node, report)
        if not tiling.data and node.op_def.tiling_classes.get(name, {}).get("fields"):
            remedy = "end with `SaveToBuffer(…)` and `GetRawTilingData()->SetDataSize(…)`"
            report.warning(EmulatorCode.UNUSABLE_TILING, f"{name}: tiling saves no data for the kernel", place, remedy)
        return tiling

    def _tile_flat(self, node: Node, report: Report) -> None:
        """aclnn takes an input with ValueDepend as an array, and gives tiling no other shape of it."""
        pairs = list(zip(node.inputs, node.op_def.facts, strict=False))
        if all(array.ndim == 1 for arrays, facts in pairs if facts.read_by_tiling for array in arrays):
            return
        inputs = [[array.ravel() for array in arrays] if facts.read_by_tiling else arrays for arrays, facts in pairs]
        try:
            with redirect_stdout(None):
                self._inference.host.tile(self._launcher.chip, replace(node, inputs=inputs))
        except MsopgenError as error:
            remedy = "aclnn flattens an input with ValueDepend: check its number of elements, and not its shape"
            report.warning(EmulatorCode.REFUSED_THROUGH_ACLNN, error.diagnostics[0].message, self._op.place, remedy)

    def _program(self, node: Node, tiling: Tiling) -> Built:
        """A failure is kept too, or every case of a test would compile the same broken source."""
        kernel = self._launcher.kernel
        text = glue.source(node.op_def, kernel, node.column, tiling.key, tiling.instance)
        build = text, self.manner.records
        if build not in self._built:
            try:
                name, chip = glue.name(kernel, node.column), self._launcher.chip
                programs = self._programs.tallying(self.manner.records)
                self._built[build] = programs.kernel(self._op.name, kernel, chip, name, text, tiling.key)
            except MsopgenError as error:
                self._built[build] = error
        if isinstance(built := self._built[build], MsopgenError):
            raise built.with_traceback(None)
        return built
