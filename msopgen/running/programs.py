"""`msopgen run`: a command, or a program built from sources, with the emulator as its toolkit and its device."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msopgen.diagnostics import Diagnostic
from msopgen.host.ascendc import chips
from msopgen.host.ascendc.direct import files, toolkit
from msopgen.host.ascendc.direct.compiling import Compiler
from msopgen.host.ascendc.direct.messages import Launched, OperatorAnswer, OperatorUse
from msopgen.host.ascendc.direct.session import Report, Session
from msopgen.host.ascendc.verdicts import settled
from msopgen.host.backend import Conditions
from msopgen.host.build import process
from msopgen.host.build.builder import Progress
from msopgen.host.errors import HostCode, host_error

if TYPE_CHECKING:
    from msopgen.host.ascendc.calls import Caller
    from msopgen.running.kernels import Kernels

_USUAL_VENDOR = "customize"


class EmulatedMachine:
    """`project` has the operators that are installed on it. `show` gets each finding as it happens."""

    def __init__(
        self,
        conditions: Conditions,
        show: Callable[[Diagnostic], None],
        project: Path | None = None,
        progress: Progress | None = None,
    ) -> None:
        chips.named(conditions.chip or chips.DEFAULT, conditions.cores)
        if conditions.debug:
            process.debugger([], [], [])
        self._conditions = conditions
        self._compiler = Compiler(conditions.built_as, conditions.chip, progress)
        self._kernels = _opened(project, conditions) if project else None
        self._installed: Callable[[OperatorUse, Report], OperatorAnswer] | None = None
        self.session = Session(conditions, show, self._call_operator)
        self._library = toolkit.runtime_library(self._compiler.builder)
        self._packages = self._install(self._kernels) if self._kernels else {}

    def build(self, sources: Sequence[Path], flags: Sequence[str]) -> Path:
        apis = [folder / "op_api" for folder in {*self._packages.values()}]
        libraries = [*(str(api / "lib/libcust_opapi.so") for api in apis), *toolkit.linking_flags(self._library)]
        compiled = files.compile_all(self._compiler, sources, [*flags, *(f"-I{api}/include" for api in apis)])
        self.session.report(settled((item for each in compiled for item in each.refusals), self._conditions.allow))
        return files.program(self._compiler, compiled, libraries)

    @contextmanager
    def environment(self) -> Iterator[dict[str, str]]:
        """The variables under which a process uses this machine, for as long as the block lasts."""
        key = str(self._kernels.project.root) if self._kernels else ""
        root = toolkit.lay_out(self._library, self._conditions, self._packages, key)
        with self.session.serving() as variables:
            yield toolkit.environment(root, self._conditions, self._packages) | variables

    def run(self, command: Sequence[str]) -> int:
        """Returns its status, which is negative for a signal."""
        with self.environment() as variables:
            if not shutil.which(command[0], path=variables["PATH"]):
                if len(command) == 1 and len(command[0].split()) > 1:
                    return process.on_terminal(["/bin/sh", "-c", command[0]], variables)
                remedy = f"run it as `bash {command[0]}`" if os.access(command[0], os.R_OK) else "correct its name"
                raise host_error(HostCode.MISSING_TOOL, f"`{command[0]}` is no program", remedy)
            return process.on_terminal(command, variables)

    def _install(self, kernels: Kernels) -> dict[str, Path]:
        from msopgen.host.ascendc.backend import Emulator
        from msopgen.host.ascendc.direct.package import Api, installed

        apis, backend = [], kernels.backend
        # An AI CPU operator is called through the single-operator API, and has no aclnn function.
        if isinstance(backend, Emulator):
            backend.prepare(list(backend.operators), None)
            for name in backend.operators:
                op = kernels.signature(name)
                apis.append(Api(op, backend.value_inputs(name), backend.reports_shapes(op)))
        folder = installed(self._compiler.builder, self._library, apis)
        return dict.fromkeys([kernels.vendor or _USUAL_VENDOR, _USUAL_VENDOR], folder)

    def _call_operator(self, use: OperatorUse, report: Report) -> OperatorAnswer:
        from msopgen.host.ascendc.direct.operators import Installed, nothing_installed

        if self._installed is None and (kernels := self._kernels):
            self._function = cache(kernels.function)
            self._installed = Installed(lambda name: (kernels.signature(name), self._function(name)))
        answer = (self._installed or Installed(nothing_installed))(use, report)
        is_recorded = self._conditions.manner.records and use.runs and not answer.status
        if is_recorded and self._kernels and self._kernels.is_ascendc:
            caller: Caller = self._function(use.op_type).executor  # type: ignore[attr-defined]
            if (recorded := caller.recorded) and recorded.completed:
                self.session.on_recorded(Launched(use.op_type, recorded.recording, recorded.needs_data), caller.chip)
        return answer


def _opened(project: Path, conditions: Conditions) -> Kernels:
    """Each of its calls runs in a process of its own, as under test."""
    from msopgen.model.settings import Layout
    from msopgen.project.reading import open_project
    from msopgen.running.isolation import chosen_isolation
    from msopgen.running.kernels import Kernels

    if open_project(project.absolute()).settings.layout is Layout.CLASSIC:
        conditions = replace(conditions, chip=None, cores=None)
    timeout = conditions.timeout or chosen_isolation().timeout
    kernels = Kernels(project, replace(conditions, timeout=timeout, repeat=False))
    if not kernels.backend.operators:
        message = f"{project} has no operator with a kernel"
        raise host_error(HostCode.NO_KERNEL, message, "name the folder that has op_host and op_kernel")
    return kernels
