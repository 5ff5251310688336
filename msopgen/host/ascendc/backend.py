"""Ascend C operators, run on this machine."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from msopgen.diagnostics import Diagnostic, MsopgenError, Report
from msopgen.host.ascendc import chips as chip_table
from msopgen.host.ascendc import glue
from msopgen.host.ascendc.calls import Caller
from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.host.ascendc.host import HostProgram
from msopgen.host.ascendc.host_sources import HostSources
from msopgen.host.ascendc.launches import Launcher
from msopgen.host.ascendc.opdef import Column, Json, OpDef, PortFacts
from msopgen.host.ascendc.options import KernelOptions, same_name
from msopgen.host.ascendc.outputs import Inference
from msopgen.host.ascendc.programs import KERNEL_PRELUDE, Programs
from msopgen.host.ascendc.registers import refuse_registers
from msopgen.host.ascendc.sketch import Sketch, tiling_classes
from msopgen.host.ascendc.sources import KernelSource, SourceFolder
from msopgen.host.backend import Conditions
from msopgen.host.build.builder import Progress, Source
from msopgen.host.calls.functions import DefinedFunction
from msopgen.host.calls.request import Expected, Request
from msopgen.host.errors import HostCode, host_error
from msopgen.model.chips import series_of
from msopgen.model.operator import Operator
from msopgen.spelling import ascendc
from msopgen.syntax.text import decode


class _Declared(NamedTuple):
    host: HostProgram
    op_def: OpDef
    chip: Chip


class Emulator:
    """A `Backend`. `chips` are the project's, where its settings name them; the sources tell otherwise.

    With `any_chip`, a project whose chips are not emulated is taken for one that is.
    """

    has_aclnn = True

    def __init__(
        self,
        root: Path,
        conditions: Conditions | None = None,
        progress: Progress | None = None,
        chips: Sequence[str] = (),
        left_out: Collection[Path] = (),
        *,
        any_chip: bool = False,
    ) -> None:
        self._folder = SourceFolder(root, left_out)
        self._conditions = conditions = conditions or Conditions()
        self._progress = progress
        self._project_chips = chips
        self._last_resort = ["ascend910b"] if any_chip else []
        self._chosen = None if conditions.chip is None else chip_table.named(conditions.chip, conditions.cores)
        self._declared: dict[str, _Declared | MsopgenError] = {}

    @property
    def operators(self) -> Collection[str]:
        return self._folder.operators

    @property
    def built_chips(self) -> Sequence[str]:
        return self._project_chips or self._folder.options().chips

    def with_cores(self, op_type: str, cores: int) -> Emulator:
        """For one operator. It shares what has been read and built, none of which depends on the cores."""
        declared, other = self._declare(op_type), copy(self)
        other._conditions, other._programs = replace(self._conditions, cores=cores), self._programs
        other._declared = {op_type: declared._replace(chip=replace(declared.chip, cores=cores))}
        return other

    def prepare(self, op_types: Sequence[str], progress: Progress | None) -> None:
        """The kernels wait until a call says which dtypes and key it needs."""
        chip = self._chosen
        with suppress(MsopgenError):
            if not chip and (names := self.built_chips):
                chip = chip_table.first_emulated(names)
        hosts = {op_type: self.host_sources(op_type) for op_type in op_types}
        Programs(self._folder, self._conditions.built_as, progress).compile_shared(hosts, chip)

    def definition(self, op_type: str) -> Operator:
        """The signature that the OpDef declares."""
        if op_type not in self._declared:
            self.prepare([op_type], self._progress)
        return self._declare(op_type).op_def.operator

    def function(self, op_type: str, op: Operator | None) -> Callable[..., Any]:
        op = op or self.definition(op_type)
        return DefinedFunction(op, partial(self._caller, op))

    def compile(self, op_type: str) -> list[Diagnostic]:
        """Compile the host's sources, and the kernel for each combination of dtypes. Returns the findings."""
        _, op_def, chip = self._declare(op_type)
        kernel = self._kernel(op_def)
        columns, key = list(op_def.columns({})), min(kernel.keys or [0])
        instances = _instances(op_def, kernel)
        # The branches of every key are compiled in any build. A template's combinations go with the first dtypes.
        builds = [*((column, instances[0]) for column in columns), *((columns[0], each) for each in instances)]
        texts = {glue.source(op_def, kernel, column, key, each): glue.name(kernel, column) for column, each in builds}
        for other in kernel.keys or () if self._conditions.variant.coverage else ():  # but they are not all counted
            texts[glue.source(op_def, kernel, columns[0], other, instances[0])] = glue.name(kernel, columns[0])
        objects = self._programs.both_sides(op_type, kernel, chip, [(name, text) for text, name in texts.items()])
        return [*self._programs.refusals(objects, kernel, chip), *self._cautions(op_def, kernel, chip)]

    def outputs(self, op_type: str, op: Operator | None, request: Request) -> list[Expected]:
        """What to allocate for a call, from inference alone."""
        op = op or self.definition(op_type)
        host, op_def, chip = self._declare(op_type)
        node = Inference(op_def, op, host, chip).node(request, Report())
        slots = node.column[len(op.inputs) :]
        return [
            Expected(port, slots[port].dtype, shape) for port, shapes in enumerate(node.outputs) for shape in shapes
        ]

    def chips(self, op_type: str) -> list[str]:
        """One name for each series that the operator is built for, beginning with the one that it runs as."""
        host, _, chip = self._declare(op_type)
        added = [config["chip"] for config in host.describe()["configs"]]
        built = self.built_chips
        names = [name for name in built if series_of(name) in map(series_of, added)] or added
        by_series = {series_of(name) or name: name for name in reversed(names)}
        return [by_series.pop(chip.series, chip.series), *sorted(by_series.values(), key=names.index)]

    def facts(self, op_type: str) -> Sequence[PortFacts]:
        return self._declare(op_type).op_def.facts

    def reports_shapes(self, op: Operator) -> bool:
        return any(facts.shaped_by_kernel for facts in self._declare(op.name).op_def.facts)

    def value_inputs(self, op_type: str) -> list[str]:
        """Those with ValueDepend."""
        op_def = self._declare(op_type).op_def
        return [
            port.name for port, facts in zip(op_def.operator.inputs, op_def.facts, strict=False) if facts.read_by_tiling
        ]

    def host_sources(self, op_type: str | None = None) -> HostSources:
        """For the chip that the operator will most likely run as. Only running its OpDef can tell for sure."""
        op_type = op_type or next(iter(self.operators), None)
        try:
            chip = self._chosen or self._first_chip(self._folder.named_chips(op_type) if op_type else [])
        except MsopgenError:
            chip = chip_table.first_emulated([])
        return HostSources(self._folder, chip.series)

    @property
    def host_flags(self) -> tuple[str, ...]:
        """Enough for each of the host's own sources."""
        sources = self.host_sources()
        return self._programs.host_flags(sources, sources.own)

    @property
    def plain_kernel_flags(self) -> tuple[str, ...]:
        """For an editor, while the host's sources do not build: the API, without dtypes and tiling data."""
        chip, options = self._chosen or self._first_chip([]), KernelOptions()
        headers = self._folder.kernel_headers(self._folder.sources("op_kernel"), options, chip.series)
        return (*self._programs.kernel_flags(chip, options, headers), "-include", str(KERNEL_PRELUDE))

    def kernel_command(self, op_type: str) -> Source:
        """The operator's kernel, with flags that are enough to compile it for its first combination of dtypes.

        The host's sources are built and run for this, since they define the dtypes and the tiling struct.
        """
        _, op_def, chip = self._declare(op_type)
        kernel = self._kernel(op_def)
        return self._command(op_def, kernel, chip, next(op_def.columns({})), _instances(op_def, kernel)[0])

    def sketched_command(self, op: Operator, stem: str) -> Source | None:
        """The same with no compiler, from a signature and the text of the sources. None where those cannot tell."""
        try:
            chip = self._chosen or self._first_chip(self._folder.named_chips(op.name))
            kernel = self._folder.kernel(op.name, stem, ascendc.entry_name(stem), chip.series)
        except MsopgenError:
            return None
        classes: dict[str, Json] | None = {}
        is_from_host = not kernel.tiling_struct and any("GET_TILING_DATA" in file.source.text for file in kernel.files)
        if is_from_host:
            host = HostSources(self._folder, chip.series)
            beside = (self._folder.root / "op_host" / f"{stem}_tiling{suffix}" for suffix in (".h", ".cpp"))
            paths = host.own_files([Path(self._folder.operators[op.name].file), *filter(Path.is_file, beside)])
            classes = tiling_classes(decode(self._folder.read(path))[0] for path in paths)
        if classes is None or kernel.is_template or (is_from_host and op.name not in classes):
            return None
        sketch = Sketch(op, classes)
        return self._command(sketch, kernel, chip, sketch.first_column, None)

    def _command(
        self, op_def: OpDef | Sketch, kernel: KernelSource, chip: Chip, column: Column, instance: Json | None
    ) -> Source:
        text = glue.preamble(op_def, kernel, column, min(kernel.keys or [0]), instance)
        preamble = self._programs.text("build.h", text)
        flags = self._programs.kernel_flags(chip, kernel.options, kernel.headers)
        return Source(kernel.path, (*flags, "-include", str(KERNEL_PRELUDE), "-include", str(preamble)))

    @cached_property
    def _programs(self) -> Programs:
        return Programs(self._folder, self._conditions.built_as, self._progress)

    def _declare(self, op_type: str) -> _Declared:
        if op_type not in self._declared:
            try:
                sources = self.host_sources(op_type)
                described = (host := self._host(op_type, sources)).describe()
                chip = self._chosen or self._first_chip([config["chip"] for config in described["configs"]])
                if chip.series != sources.series:
                    described = (host := self._host(op_type, HostSources(self._folder, chip.series))).describe()
                op_def = OpDef(op_type, described, chip.series, self._folder.operators[op_type])
                self._declared[op_type] = _Declared(host, op_def, chip)
            except MsopgenError as error:
                self._declared[op_type] = error
        if isinstance(declared := self._declared[op_type], MsopgenError):
            raise declared.with_traceback(None)
        return declared

    def _host(self, op_type: str, sources: HostSources) -> HostProgram:
        try:
            return HostProgram(self._programs.host(op_type, sources), op_type, self._folder, self._conditions)
        except MsopgenError:
            # The tiling of such a kernel is built on libraries that have no stand-in.
            refuse_registers(op_type, self._folder.kernel_files(sources.series), sources.series)
            raise

    def _first_chip(self, added: list[str]) -> Chip:
        """The first that the project builds for, among those of the operator's AddConfig."""
        # Most kernels for the 950 use registers, which are not emulated.
        added = sorted(added, key=lambda name: series_of(name) == "ascend950")
        built = self.built_chips
        both = [name for name in built if series_of(name) in map(series_of, added)]
        return chip_table.first_emulated([*both, *added, *built, *self._last_resort], self._conditions.cores)

    def _kernel(self, op_def: OpDef) -> KernelSource:
        kernel = self._folder.kernel(op_def.operator.name, op_def.stem, op_def.entry, op_def.series)
        refuse_registers(op_def.operator.name, kernel.files, op_def.series)
        return kernel

    def _cautions(self, op_def: OpDef, kernel: KernelSource, chip: Chip) -> list[Diagnostic]:
        report, op = Report(), op_def.operator
        if not op_def.has_chip:
            message = f"{op.name} runs as {chip.series}, for which the toolkit would build no kernel"
            report.warning(EmulatorCode.CHIP_NOT_ADDED, message, op.place, f'add `AICore().AddConfig("{chip.series}")`')
        is_stated = kernel.path == self._folder.options(chip.series).kernel_file(op.name)
        if not (
            (is_stated or same_name(kernel.path.stem.removesuffix("_apt"), op_def.stem.removesuffix("_apt")))
            and same_name(kernel.entry, op_def.entry)
        ):
            message = f"{op.name}: the toolkit looks for `{op_def.entry}` in op_kernel/{op_def.stem}.cpp"
            report.warning(EmulatorCode.MISNAMED_KERNEL, message, kernel.place, "rename the file and the entry")
        return report.diagnostics

    def _caller(self, op: Operator) -> Caller:
        declared = self.definition(op.name)
        if _layout(declared) != _layout(op):
            message = f"{op.name}: the OpDef has the ports {_layout(declared)}, but the definition has {_layout(op)}"
            remedy = "change the definition in ops/, not the OpDef, and run `msopgen update`"
            raise host_error(HostCode.STALE_PROJECT, message, remedy, declared.place)
        host, op_def, chip = self._declare(op.name)
        kernel = self._kernel(op_def)
        launcher = Launcher(op.name, kernel, chip, self._folder, self._conditions)
        inference = Inference(op_def, op, host, chip, self._conditions.strict)
        return Caller(inference, launcher, self._programs, self._cautions(op_def, kernel, chip))


def _instances(op_def: OpDef, kernel: KernelSource) -> Sequence[Json | None]:
    if kernel.is_template and op_def.instances:
        return op_def.instances
    return [None]


def _layout(op: Operator) -> str:
    return " -> ".join(f"({', '.join(tensor.name for tensor in side)})" for side in (op.inputs, op.outputs))
