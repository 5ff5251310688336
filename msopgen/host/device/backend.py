"""Operators run on an NPU, through the package that is installed there."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msopgen.diagnostics import KernelWarning, Place, Report
from msopgen.host.backend import Conditions, LocalBackend
from msopgen.host.build.builder import Progress
from msopgen.host.build.toolkit import Toolkit, ToolkitCode, find_toolkit
from msopgen.host.calls.functions import DefinedFunction, PlainFunction
from msopgen.host.device.calls import Caller
from msopgen.host.device.codes import DeviceCode
from msopgen.host.device.installed import Package, find_package, series_of_device
from msopgen.host.device.programs import Programs
from msopgen.host.errors import host_error
from msopgen.model.chips import series_of
from msopgen.model.operator import Operator


class Device:
    """A `Backend`. `host` is the project's back end on this machine, which here only infers the outputs.

    `vendor` is None where the project's files do not name one.
    """

    def __init__(
        self,
        root: Path,
        vendor: str | None,
        op_types: Collection[str],
        conditions: Conditions,
        progress: Progress | None,
        host: LocalBackend,
    ) -> None:
        self.operators = op_types
        self._root = root
        self._vendor = vendor
        self._conditions = conditions
        self._progress = progress
        self._host = host

    def prepare(self, op_types: Sequence[str], progress: Progress | None) -> None:
        """A missing toolkit or driver is every operator's, and stops the run here."""
        _ = self._chip

    def definition(self, op_type: str) -> Operator | None:
        return self._host.definition(op_type)

    def function(self, op_type: str, op: Operator | None) -> Callable[..., Any]:
        op = op or self.definition(op_type)
        build = partial(self._caller, op_type, op)
        return DefinedFunction(op, build) if op else PlainFunction(op_type, {}, build)

    @cached_property
    def _toolkit(self) -> Toolkit:
        if toolkit := find_toolkit():
            return toolkit
        remedy = "source its set_env.sh; without `--device`, the kernels run on this machine"
        raise host_error(ToolkitCode.NO_TOOLKIT, "no CANN toolkit was found, and calling a device needs one", remedy)

    @cached_property
    def _programs(self) -> Programs:
        return Programs(self._toolkit, self._conditions.timeout, self._progress)

    @cached_property
    def _chip(self) -> str:
        chip, asked = self._programs.chip(), self._conditions.chip
        if asked and series_of(asked) != series_of_device(chip):
            remedy = "leave out `--chip`, or choose another device with ASCEND_RT_VISIBLE_DEVICES"
            raise host_error(DeviceCode.WRONG_CHIP, f"the device is an {chip}, not an {asked}", remedy)
        return chip

    def _caller(self, op_type: str, op: Operator | None) -> Caller:
        chip = self._chip
        opp = Path(os.environ.get("ASCEND_OPP_PATH") or self._toolkit.root / "opp")
        package = find_package(op_type, self._vendor, opp, self._root)
        package.require_chip(chip)
        self._warn_if_old(package)
        if op is None:
            return Caller(self._programs, self._programs.single_op(bounded=False), None, lambda call: call.expected)
        bounded = self._host.reports_shapes(op)
        if self._host.has_aclnn:
            program = self._programs.aclnn(op, package, bounded=bounded)
        else:
            program = self._programs.single_op(bounded=bounded)
        return Caller(self._programs, program, op, partial(self._host.outputs, op_type, op))

    def _warn_if_old(self, package: Package) -> None:
        if source := package.newer_source(self._root):
            report, message = Report(), f"this is newer than the package in {package.folder}, which is what runs"
            report.warning(DeviceCode.OLD_PACKAGE, message, Place(str(source)), "compile and install again")
            warnings.warn(KernelWarning(report.diagnostics), stacklevel=1)
