"""A project's AI CPU kernels with their definitions: what `load`, the bindings and the tests all start from."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from msopgen.diagnostics import MsopgenError, Place, did_you_mean
from msopgen.host.aicpu.explain import is_name_clash
from msopgen.host.aicpu.kernels import KernelBuild
from msopgen.host.aicpu.sources import KernelFolder, KernelInfo
from msopgen.host.build import Progress
from msopgen.host.compiler import Variant
from msopgen.host.errors import HostCode, host_error, require
from msopgen.model.operator import Operator
from msopgen.project.reading import open_project
from msopgen.running.isolation import Isolation
from msopgen.spelling import host
from msopgen.targets.host_binding import signature

if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

    from msopgen.host.request import Executor


class Kernels:
    """Definitions are read, and kernels built, only for the operators that are used."""

    def __init__(self, folder: str | os.PathLike[str], isolation: Isolation | None = None) -> None:
        self.project = open_project(os.path.abspath(folder))  # noqa: PTH100 - resolving links would rename the files
        self.folder = KernelFolder(self.project.root.absolute(), self.project.left_behind)
        self._isolation = isolation
        self._definitions: dict[str, Operator | None] = {}
        self._programs: dict[str, Path] = {}
        self._defined = set(self.project.op_types())

    @cached_property
    def op_types(self) -> dict[str, str]:
        """Every operator that has a kernel, by the name of its Python function."""
        return {host.function_name(self.project.settings.naming.stem(name)): name for name in self.folder.operators}

    def definition(self, op_type: str) -> Operator | None:
        """None for a kernel that msopgen did not generate."""
        if op_type not in self._definitions:
            op = self.project.entry(op_type).op if op_type in self._defined else None
            if op and not self.project.is_current(op_type):
                message = f"the definition of `{op_type}` has changed since its kernel's files were generated"
                raise host_error(HostCode.STALE_PROJECT, message, "run `msopgen update`", op.place)
            self._definitions[op_type] = op
        return self._definitions[op_type]

    def operators(self) -> list[Operator]:
        """Those that have both a kernel and a definition."""
        return [op for name in self.op_types.values() if (op := self.definition(name))]

    def info(self, op_type: str) -> KernelInfo:
        if op_type not in self.folder.operators:
            message = f"the project has no AI CPU kernel `{op_type}`"
            remedy = did_you_mean(op_type, self.op_types)
            if op_type in self._defined or not self.op_types:
                remedy = "only AI CPU operators run on this machine: generate with `-c aicpu`, or run `msopgen update`"
            raise host_error(HostCode.NO_KERNEL, message, remedy, Place(str(self.project.root)))
        return self.folder.operators[op_type]

    def signatures(self, op_types: Iterable[str]) -> dict[str, str | None]:
        definitions = {name: self.definition(name) for name in op_types}
        return {name: signature(op, self.project.context).text if op else None for name, op in definitions.items()}

    def build(self, progress: Progress | None = None, *, tuned: bool = False) -> KernelBuild:
        variant = self._isolation.variant if self._isolation else Variant(tuned=tuned)
        return KernelBuild(self.folder, variant, progress or _progress_on_a_terminal)

    def link_together(self, op_types: Sequence[str], progress: Progress | None = None) -> None:
        """Test these in one program, as they share one library on the device. Only a clash between them is raised."""
        try:
            self._programs |= dict.fromkeys(op_types, self.build(progress).program(self.signatures(op_types)))
        except MsopgenError as error:
            # Any other failure is one operator's, and is met again when that one is built alone.
            if is_name_clash(error):
                raise

    def function(self, op_type: str) -> Callable[..., Any]:
        """The operator on NumPy arrays."""
        require("numpy", "host")
        from msopgen.host.functions import DefinedFunction, PlainFunction

        info, op, build = self.info(op_type), self.definition(op_type), partial(self._executor, op_type)
        return DefinedFunction(op, info, build) if op else PlainFunction(op_type, info, build)

    def _executor(self, op_type: str) -> Executor:
        if self._isolation is None:
            from msopgen.host.aicpu.library import Library

            return Library(self.build().library(self.signatures([op_type])))
        from msopgen.host.aicpu.program import Program

        program = self._programs.get(op_type) or self.build().program(self.signatures([op_type]))
        return Program(program, self._isolation.variant, self.folder.impl, self._isolation.timeout)


def _progress_on_a_terminal(done: int, total: int, name: str) -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        sys.stderr.write(f"msopgen: [{done + 1}/{total}] compiling {name}\n")
