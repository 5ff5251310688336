"""Run one launch of a kernel (`kernel_main.cc`), and turn what the emulator found into diagnostics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msopgen.diagnostics import Diagnostic
from msopgen.host.ascendc import glue
from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.findings import Placed, placed
from msopgen.host.ascendc.host import Tiling
from msopgen.host.ascendc.messages import (
    CoreCounts,
    Device,
    OperatorCall,
    Outcome,
    Parameter,
    Recording,
    Role,
    Series,
    Settings,
    Tensor,
    Writer,
)
from msopgen.host.ascendc.programs import Built
from msopgen.host.ascendc.sources import KernelSource, SourceFolder, is_for_another_chip
from msopgen.host.backend import Conditions, Manner
from msopgen.host.build import process, resident
from msopgen.host.calls.request import Array
from msopgen.host.calls.wire import NO_BYTES, Exchange, exchange
from msopgen.host.errors import HostCode, host_error
from msopgen.locations import EMULATOR
from msopgen.syntax.cpp_file import Call
from msopgen.syntax.kernel_entries import outlined

LARGEST_GIVEN = 1 << 20  # a launch that does not compute gets no data for a tensor of more bytes
_SERIES = {220: Series._910B, 310: Series._910B, 300: Series._310B, 200: Series._310P}


class Argument(NamedTuple):
    """One address that the entry takes."""

    name: str
    role: Role
    arrays: Sequence[Array]
    is_list: bool = False
    is_bound: bool = False  # the kernel may write only a part


@dataclass(frozen=True)
class Counts:
    """The work of one call."""

    chip: str
    available_cores: int
    available_buffer: int
    tiling_key: int
    workspace: int
    cores: tuple[CoreCounts, ...]  # block by block, the cube first


class Recorded(NamedTuple):
    recording: Recording
    completed: bool
    needs_data: bool


@dataclass(frozen=True)
class Launcher:
    op_type: str
    kernel: KernelSource
    chip: Chip
    folder: SourceFolder
    conditions: Conditions

    def launch(
        self, built: Built, tiling: Tiling, arguments: Sequence[Argument], writers: list[Writer] | None, manner: Manner
    ) -> tuple[list[Diagnostic], Counts, Recorded]:
        """What the kernel writes ends up in the arguments' arrays, and who wrote it in `writers`, if that is given."""
        chip, program, kind = self.chip, built.program, built.kind
        auto_sync = self.kernel.options.auto_sync and not self._outlined
        settings = Settings(device(chip), tiling.blocks, tiling_key=tiling.key, auto_sync=auto_sync)
        settings = replace(settings, notes_writers=writers is not None, starts_together=tiling.starts_together)
        settings = replace(settings, cubes=int(kind.cubes), vectors=int(kind.vectors), has_cross_flags=kind.has_flags)
        parameters = [_parameter(argument, tiling.workspace, manner.computes) for argument in arguments]
        with exchange() as call:
            call.send(OperatorCall(replace(settings, **asdict(manner)), parameters))
            outcome = self._debug(call, program) if self.conditions.debug else self._run(call, program)
            for argument in arguments if manner.computes else ():
                for array in argument.arrays if argument.role in (Role.OUTPUT, Role.IN_OUT) else ():
                    call.refresh(array)
        print(outcome.log, end="")
        if writers is not None:
            writers += outcome.writers
        counts = Counts(chip.series, chip.cores, chip.buffer, tiling.key, tiling.workspace, tuple(outcome.cores))
        findings = [self._diagnostic(item, outcome.completed) for item in placed(outcome.findings)]
        return findings, counts, Recorded(outcome.recording, outcome.completed, outcome.needs_data)

    @cached_property
    def _outlined(self) -> Call | None:
        """The compiler adds no synchronisation to a kernel that calls a function that is not inline."""
        files = [
            file for file in self.kernel.files if not is_for_another_chip(Path(file.source.name), self.chip.series)
        ]
        functions = (function for file in files for function in outlined(file))
        return next((each for each in functions if sum(1 for file in files for _ in file.calls(each.name)) > 1), None)

    def _diagnostic(self, item: Placed, completed: bool) -> Diagnostic:
        diagnostic = item.diagnostic(self.op_type, self.chip.series, self.kernel.place, completed)
        if self._outlined and self.kernel.options.auto_sync and "automatic sync is off" in diagnostic.message:
            name, place = self._outlined.name, self._outlined.place
            return replace(diagnostic, help=f"declare `{name}` at {place} inline: the compiler adds no sync otherwise")
        return diagnostic

    def _run(self, call: Exchange, program: Path) -> Outcome:
        # A model launches one kernel again and again. A test gains from the other addresses of each fresh process.
        variant = self.conditions.variant
        is_plain = not (self.conditions.strict or variant.sanitize or variant.coverage)
        ending = (resident if is_plain else process).run(call.command(program), self.conditions.timeout)
        if ending.status != 0 or (reply := call.receive(Outcome)) is None:
            place = ending.place(self.folder.owns) or self.kernel.place
            remedy = None if self.conditions.variant.sanitize else "`msopgen test --sanitize` may say more"
            raise ending.error(f"{self.op_type}: the kernel", place, remedy)
        print(ending.printed, end="")
        return reply

    def _debug(self, call: Exchange, program: Path) -> Outcome:
        """It stops as the first core enters the kernel, and again at each error that the emulator finds."""
        setup = [f"source {EMULATOR / 'addresses.gdb'}", f"tbreak {glue.renamed_entry(self.kernel)}"]
        process.debug(call.command(program), ["msopgen_kernel_fault"], setup, ["list"])
        if (reply := call.receive(Outcome)) is None:
            raise host_error(HostCode.KERNEL_CRASHED, f"{self.op_type}: the debugger ended before the kernel did")
        return reply


def device(chip: Chip) -> Device:
    cubes = max(chip.cores // chip.cores_per_cube, 1)
    memories = (chip.buffer, chip.l1, chip.l0_c, chip.skipped_workspace or chip.system_workspace)
    return Device(_SERIES[chip.architecture], chip.series, chip.cores, cubes, *memories, chip.has_cube)


def _parameter(argument: Argument, workspace: int, computes: bool) -> Parameter:
    name, role, arrays, is_list, is_bound = argument
    tensors = []
    for index, array in enumerate(arrays):
        size = workspace if role is Role.WORKSPACE else array.nbytes
        shown = f"{name}[{index}]" if is_list else name
        data = array if computes or (role is not Role.OUTPUT and size <= LARGEST_GIVEN) else NO_BYTES
        tensors.append(Tensor(shown, data, size, array.itemsize, list(array.shape), is_bound))
    return Parameter(role, tensors, is_list)


def closing_arguments(tiling: Tiling) -> list[Argument]:
    """A kernel may read a larger struct than its key needs, so the tiling data is padded."""
    data = np.frombuffer(tiling.data + bytes(8192), np.uint8)
    return [Argument("workspace", Role.WORKSPACE, [NO_BYTES]), Argument("tiling", Role.TILING, [data])]
