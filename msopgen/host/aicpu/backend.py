"""AI CPU kernels, run on this machine."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msopgen.diagnostics import MsopgenError
from msopgen.host.aicpu.kernels import KernelBuild, Signatures
from msopgen.host.aicpu.sources import KernelFolder, KernelInfo
from msopgen.host.backend import Conditions
from msopgen.host.build.builder import Progress
from msopgen.host.build.compiler import Variant
from msopgen.host.errors import HostCode, NameClashError, host_error
from msopgen.model.operator import Operator

if TYPE_CHECKING:
    from msopgen.host.aicpu.library import Library
    from msopgen.host.calls.request import Executor, Expected, Request


class AiCpu:
    """A `Backend`."""

    has_aclnn = False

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
        self._inferences: dict[str, Library] = {}

    @property
    def operators(self) -> Collection[str]:
        return self._folder.operators

    def definition(self, op_type: str) -> None:
        """An AI CPU kernel declares no signature."""

    def prepare(self, op_types: Sequence[str], progress: Progress | None) -> None:
        """They go into one program, as they share one library on the device."""
        try:
            self._programs |= dict.fromkeys(op_types, self._program(op_types, progress))
        except NameClashError:
            raise
        except MsopgenError:
            pass  # it is one operator's, and is met again when that one is built alone

    def function(self, op_type: str, op: Operator | None) -> Callable[..., Any]:
        from msopgen.host.calls.functions import DefinedFunction, PlainFunction

        build = partial(self._executor, op_type, op)
        if op:
            return DefinedFunction(op, build)
        return PlainFunction(op_type, self._folder.operators[op_type].output_dtypes, build)

    def reports_shapes(self, op: Operator) -> bool:
        return any(op.rule_of(tensor).bounded for tensor in op.outputs)

    def outputs(self, op_type: str, op: Operator | None, request: Request) -> list[Expected]:
        """What to allocate for a call, from inference alone. The operator need not have a kernel."""
        from msopgen.host.aicpu.library import Library

        if op_type not in self._inferences:
            build = KernelBuild(self._folder, Variant(), self._progress)
            self._inferences[op_type] = Library(build.inference(self._signatures([op_type])), KernelInfo())
        return self._inferences[op_type].outputs(request)

    def _executor(self, op_type: str, op: Operator | None) -> Executor:
        if self._conditions.timeout is None and not self._conditions.debug:
            from msopgen.host.aicpu.library import Library

            build = KernelBuild(self._folder, replace(self._conditions.variant, tuned=True), self._progress)
            return Library(build.library(self._signatures([op_type])), self._folder.operators[op_type])
        from msopgen.host.aicpu.program import Program

        path = self._programs.get(op_type) or self._program([op_type], self._progress)
        return Program(path, op, self._folder, self._conditions)

    def _program(self, op_types: Sequence[str], progress: Progress | None) -> Path:
        variant = self._conditions.built_as
        if variant.debug and variant.arch:
            message = "gdb cannot run a kernel of another architecture"
            raise host_error(HostCode.BAD_ARGUMENT, message, "remove `--arch`")
        return KernelBuild(self._folder, variant, progress).program(self._signatures(op_types))
