"""Run one launch of a kernel (`runtime/kernel_main.cc`), and turn what the emulator found into diagnostics."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msopgen.diagnostics import Diagnostic, Place, Severity
from msopgen.host.ascendc import glue
from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.codes import KernelCode
from msopgen.host.ascendc.host import Tiling
from msopgen.host.ascendc.opdef import Json
from msopgen.host.ascendc.sources import KernelSource, SourceFolder
from msopgen.host.backend import Conditions
from msopgen.host.build import process
from msopgen.host.calls.request import Array
from msopgen.host.calls.wire import Exchange, exchange
from msopgen.host.errors import HostCode, host_error
from msopgen.locations import EMULATOR

_SERIES = {220: 0, 300: 1, 200: 2}  # as launch.h numbers them
_SEVERITIES = (Severity.NOTE, Severity.WARNING, Severity.ERROR)
_NOTHING = np.empty(0, np.uint8)


class Role(IntEnum):
    INPUT = 0
    OUTPUT = 1
    IN_OUT = 2
    WORKSPACE = 3
    TILING = 4


class Argument(NamedTuple):
    """One address that the entry takes."""

    name: str
    role: Role
    arrays: Sequence[Array]
    is_list: bool = False
    is_bound: bool = False  # the kernel may write only a part


@dataclass(frozen=True)
class CoreCounts:
    unified_buffer: int  # the most bytes in use
    copies: int
    bytes_in: int
    bytes_out: int
    vector_calls: int
    vector_elements: int
    scalar_reads: int
    scalar_writes: int


@dataclass(frozen=True)
class Counts:
    """The work of one call."""

    chip: str
    available_cores: int
    available_buffer: int
    tiling_key: int
    workspace: int
    cores: tuple[CoreCounts, ...]  # one for each block


@dataclass(frozen=True)
class Launcher:
    op_type: str
    kernel: KernelSource
    chip: Chip
    folder: SourceFolder
    conditions: Conditions

    def launch(self, program: Path, tiling: Tiling, arguments: Sequence[Argument]) -> tuple[list[Diagnostic], Counts]:
        """What the kernel writes ends up in the arguments' arrays."""
        chip = self.chip
        with exchange() as call:
            call.add(_SERIES[chip.architecture], chip.series, chip.cores, chip.buffer, chip.system_workspace)
            call.add(tiling.blocks, tiling.key, self.kernel.options.auto_sync, self.kernel.orders_pipes)
            written = _add_arguments(call, arguments, tiling.workspace)
            reply = self._debug(call, program) if self.conditions.debug else self._run(call, program)
            for offset, array in written:
                call.read_back(offset, array)
        print(reply["log"], end="")
        cores = tuple(CoreCounts(**core) for core in reply["cores"])
        counts = Counts(chip.series, chip.cores, chip.buffer, tiling.key, tiling.workspace, cores)
        return list(map(self._diagnostic, reply["findings"])), counts

    def _run(self, call: Exchange, program: Path) -> Json:
        ending = process.run(call.command(program), self.conditions.timeout)
        if ending.status != 0 or (reply := call.reply()) is None:
            place = ending.place(program, self.folder.owns) or self.kernel.place
            remedy = None if self.conditions.variant.sanitize else "`msopgen test --sanitize` may say more"
            raise ending.error(f"{self.op_type}: the kernel", place, remedy)
        print(ending.printed, end="")
        return reply

    def _debug(self, call: Exchange, program: Path) -> Json:
        """It stops as the first core enters the kernel, and again at each error that the emulator finds."""
        setup = [f"source {EMULATOR / 'addresses.gdb'}", f"tbreak {glue.renamed_entry(self.kernel)}"]
        process.debug(call.command(program), ["msopgen_kernel_fault"], setup, ["list"])
        if (reply := call.reply()) is None:
            raise host_error(HostCode.KERNEL_CRASHED, f"{self.op_type}: the debugger ended before the kernel did")
        return reply

    def _diagnostic(self, finding: Json) -> Diagnostic:
        circumstances = [f"core {finding['core']}"] if finding["core"] >= 0 else []
        if finding["count"] > 1:
            circumstances.append(f"{finding['count']} times in all")
        message = f"{self.op_type}: {finding['message']} ({', '.join([self.chip.series, *circumstances])})"
        place = Place(os.path.normpath(finding["file"]), finding["line"]) if finding["file"] else self.kernel.place
        code = KernelCode[finding["code"].upper().replace("-", "_")]
        return Diagnostic(_SEVERITIES[finding["severity"]], code, message, place, finding["remedy"] or None)


def _add_arguments(call: Exchange, arguments: Sequence[Argument], workspace: int) -> list[tuple[int, Array]]:
    """Returns the arrays that the kernel may write, each with its offset in the request."""
    memories = {id(array): array for argument in arguments for array in argument.arrays}
    writable = {
        id(array) for argument in arguments if argument.role in (Role.OUTPUT, Role.IN_OUT) for array in argument.arrays
    }
    call.add(len(memories))
    offsets = {identity: call.add_array(array) for identity, array in memories.items()}
    numbers = {identity: number for number, identity in enumerate(memories)}
    call.add(len(arguments))
    for name, role, arrays, is_list, is_bound in arguments:
        call.add(role, is_list, len(arrays))
        for index, array in enumerate(arrays):
            size = workspace if role is Role.WORKSPACE else array.nbytes
            call.add(f"{name}[{index}]" if is_list else name, numbers[id(array)], size, array.itemsize, is_bound)
            call.add_ints(array.shape)
    return [(offsets[identity], memories[identity]) for identity in writable]


def closing_arguments(tiling: Tiling) -> list[Argument]:
    """A kernel may read a larger struct than its key needs, so the tiling data is padded."""
    data = np.frombuffer(tiling.data + bytes(8192), np.uint8)
    return [Argument("workspace", Role.WORKSPACE, [_NOTHING]), Argument("tiling", Role.TILING, [data])]
