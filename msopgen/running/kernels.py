"""A project's kernels with their definitions: what `load`, the bindings and the tests all start from."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from msopgen.diagnostics import MsopgenError, Place, Report, did_you_mean
from msopgen.host.aicpu.backend import AiCpu
from msopgen.host.aicpu.kernels import KernelBuild
from msopgen.host.aicpu.sources import KernelFolder, KernelInfo
from msopgen.host.backend import Backend, Conditions
from msopgen.host.build.builder import progress_on_a_terminal
from msopgen.host.build.compiler import Variant
from msopgen.host.errors import HostCode, host_error, require
from msopgen.model.operator import Operator
from msopgen.model.settings import Layout
from msopgen.project.build_files import BuildFiles
from msopgen.project.own_support import require_support
from msopgen.project.reading import open_project
from msopgen.project.untranslated import untranslated_shapes
from msopgen.project.vendor import stated_vendor
from msopgen.running.declared import declared_signature
from msopgen.spelling import aicpu, host
from msopgen.targets.host_binding import signature
from msopgen.workspace.state import State

if TYPE_CHECKING:
    from msopgen.host.ascendc.backend import Emulator


class Kernels:
    """Definitions are read, and kernels built, only for the operators that are used."""

    def __init__(self, folder: str | os.PathLike[str], conditions: Conditions | None = None) -> None:
        self.project = open_project(os.path.abspath(folder))  # noqa: PTH100 - resolving links would rename the files
        self.folder = KernelFolder(self.project.root.absolute(), self.project.left_behind)
        self.conditions = conditions or Conditions()
        self.is_ascendc = self.project.settings.layout is not Layout.CLASSIC
        self._definitions: dict[str, Operator | None] = {}
        self._defined = set(self.project.op_types())
        require_support(State(self.project.tree))
        if not self.is_ascendc and not self.conditions.device and (self.conditions.chip or self.conditions.cores):
            message = "a chip and its cores can be chosen only for Ascend C, and this project has none"
            raise host_error(HostCode.BAD_ARGUMENT, message, "leave the option out: AI CPU is alike on all chips")
        if self.is_ascendc and self.conditions.variant.arch:
            message = "another architecture can be chosen only for AI CPU, and this project is Ascend C"
            raise host_error(HostCode.BAD_ARGUMENT, message, "leave the option out: the emulator runs natively")

    @cached_property
    def backend(self) -> Backend:
        on_host, project = self._host_backend(), self.project
        if not self.conditions.device:
            return on_host
        from msopgen.host.device.backend import Device

        op_types = sorted({*on_host.operators, *self._defined, *project.vendor_operators})
        return Device(project.root.absolute(), self.vendor, op_types, self.conditions, progress_on_a_terminal, on_host)

    @property
    def vendor(self) -> str | None:
        """The build files say where the package goes, even if a script has edited them."""
        settings = self.project.settings
        return stated_vendor(BuildFiles(self.project.tree)) or (None if settings.adopted else settings.vendor)

    def _host_backend(self) -> AiCpu | Emulator:
        if not self.is_ascendc:
            return AiCpu(self.folder, self.signatures, self.conditions, progress_on_a_terminal)
        from msopgen.host.ascendc.backend import Emulator

        project = self.project
        chips = [] if project.settings.adopted else [unit.series for unit in project.settings.units]
        conditions = replace(self.conditions, allow=(*self.conditions.allow, *project.settings.allow))
        if conditions.device:
            # It only infers the outputs, which a chip that is not emulated must not prevent.
            conditions, chips = replace(conditions, chip=None), [*chips, "ascend910b"]
        return Emulator(project.root.absolute(), conditions, progress_on_a_terminal, chips, project.left_behind)

    @cached_property
    def op_types(self) -> dict[str, str]:
        """Every operator that has a kernel, by the name of its Python function."""
        return {host.function_name(self.project.settings.naming.stem(name)): name for name in self.backend.operators}

    def device_only(self) -> list[str]:
        """The operators with a TBE kernel, which this run cannot reach."""
        if self.is_ascendc or self.conditions.device or not self.project.tree.exists("tbe"):
            return []
        return [found.entry.op.name for found in self.project.definitions(Report()).values() if found.entry.core_units]

    def with_cores(self, op_type: str, cores: int) -> Kernels:
        """For one Ascend C operator."""
        other = copy(self)
        other.conditions = replace(self.conditions, cores=cores)
        other.backend = cast("Emulator", self.backend).with_cores(op_type, cores)
        return other

    def chips(self, op_type: str) -> list[str]:
        """Those that an Ascend C operator is built for."""
        if op_type in self._defined and not self.project.settings.adopted:
            return list(dict.fromkeys(unit.series for unit in self.project.entry(op_type).core_units))
        return cast("Emulator", self.backend).chips(op_type)

    def is_built_for(self, op_type: str, chips: Iterable[str]) -> bool:
        """Whether the settings or the build files name one of these `chips` of the operator."""
        is_own = op_type in self._defined and not self.project.settings.adopted
        return is_own or not set(cast("Emulator", self.backend).built_chips).isdisjoint(chips)

    def signature(self, op_type: str) -> Operator:
        """The definition, or else what the sources declare."""
        if op := self.definition(op_type):
            return op
        self._require_kernel(op_type)
        if declared := self.backend.definition(op_type) or declared_signature(self.folder, op_type):
            return declared
        message = f"`{op_type}` has no definition in ops/, from which its cases could be made"
        remedy = "test it through `msopgen.load`, which takes `out_shapes`"
        raise host_error(HostCode.NO_KERNEL, message, remedy, self.project.tree.place(""))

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
        self._require_kernel(op_type)
        return self.folder.operators[op_type]

    def _require_kernel(self, op_type: str) -> None:
        if op_type in self.backend.operators:
            return
        remedy = did_you_mean(op_type, self.op_types)
        if op_type in self._defined or not self.op_types:
            remedy = "a TBE kernel needs a device: generate with `-c aicpu` or `-lan cpp`, or run `msopgen update`"
        message = f"the project has no {'Ascend C' if self.is_ascendc else 'AI CPU'} kernel `{op_type}`"
        raise host_error(HostCode.NO_KERNEL, message, remedy, Place(str(self.project.root)))

    def signatures(self, op_types: Iterable[str]) -> dict[str, str | None]:
        definitions = {name: self.definition(name) for name in op_types}
        for op in filter(None, definitions.values()):
            self._require_checked_signature(op)
        return {name: signature(op, self.project.context).text if op else None for name, op in definitions.items()}

    def _require_checked_signature(self, op: Operator) -> None:
        """Tensors go by position, so a kernel that does not check its signature could mix them up unnoticed."""
        project = self.project
        path = f"cpukernel/impl/{project.settings.stem(op)}_args.h"
        if (header := project.tree.text(path)) and aicpu.signature_in(header) is None:
            template = project.context.renderer.source("aicpu/args.h.j2")
            if b"RequireSignature" in template.read_bytes():  # an override may do without
                message = f"this file does not say which signature of `{op.name}` it was generated for"
                raise host_error(HostCode.STALE_PROJECT, message, "run `msopgen update`", project.tree.place(path))

    def build(self, *, tuned: bool = False) -> KernelBuild:
        """For a binding, which links the kernels into a library of its own."""
        return KernelBuild(self.folder, Variant(tuned=tuned), progress_on_a_terminal)

    def function(self, op_type: str) -> Callable[..., Any]:
        """The operator on NumPy arrays."""
        require("numpy", "host")
        self._require_kernel(op_type)
        op = self.definition(op_type)
        if op and self.conditions.strict and (problems := untranslated_shapes(op)):
            raise MsopgenError(problems)
        return self.backend.function(op_type, op)
