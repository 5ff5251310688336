"""AI CPU kernels, run on this machine."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msopgen.diagnostics import MsopgenError
from msopgen.host.aicpu.kernels import KernelBuild, Signatures
from msopgen.host.aicpu.sources import KernelFolder
from msopgen.host.backend import Conditions
from msopgen.host.build import Progress
from msopgen.host.errors import NameClashError
from msopgen.model.operator import Operator

if TYPE_CHECKING:
    from msopgen.host.request import Executor


class AiCpu:
    """A `Backend`."""

    def __init__(
        self,
        folder: KernelFolder,
        signatures: Callable[[Sequence[str]], Signatures],
        conditions: Conditions,
        progress: Progress,
    ) -> None:
        self._folder = folder
        self._signatures = signatures
        self._conditions = conditions
        self._progress = progress
        self._programs: dict[str, Path] = {}

    @property
    def operators(self) -> Collection[str]:
        return self._folder.operators

    def prepare(self, op_types: Sequence[str], progress: Progress | None) -> None:
        """They go into one program, as they share one library on the device."""
        build = KernelBuild(self._folder, self._conditions.variant, progress)
        try:
            self._programs |= dict.fromkeys(op_types, build.program(self._signatures(op_types)))
        except NameClashError:
            raise
        except MsopgenError:
            pass  # it is one operator's, and is met again when that one is built alone

    def function(self, op_type: str, op: Operator | None) -> Callable[..., Any]:
        from msopgen.host.functions import DefinedFunction, PlainFunction

        info, build = self._folder.operators[op_type], partial(self._executor, op_type)
        return DefinedFunction(op, info, build) if op else PlainFunction(op_type, info, build)

    def _executor(self, op_type: str) -> Executor:
        from msopgen.host.aicpu.library import Library
        from msopgen.host.aicpu.program import Program

        variant, timeout = self._conditions.variant, self._conditions.timeout
        build = KernelBuild(self._folder, variant, self._progress)
        if timeout is None:
            return Library(build.library(self._signatures([op_type])))
        program = self._programs.get(op_type) or build.program(self._signatures([op_type]))
        return Program(program, variant, self._folder.impl, timeout)
