"""The operator under test, and how a test gives up."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from msopgen.diagnostics import MsopgenError, did_you_mean
from msopgen.host.backend import Conditions
from msopgen.model.chips import series_of
from msopgen.model.operator import Operator, Tensor
from msopgen.running.discovery import project_of
from msopgen.running.isolation import chosen_isolation, waivers_of
from msopgen.running.kernels import Kernels
from msopgen.testing import untested
from msopgen.testing.prototype import GraphTrial

if TYPE_CHECKING:
    from msopgen.host.ascendc.calls import Caller

# Other axes and dtypes need no more cores to reach their second tile, and cost a twelfth as much on these.
FEW_CORES = 4


def fail(message: str) -> NoReturn:
    raise pytest.fail.Exception(message, pytrace=False) from None


@dataclass(eq=False)
class Subject:
    kernels: Kernels
    op: Operator
    label: str = ""  # in the names of its cases: the chip, unless that is the first

    @cached_property
    def on_every_chip(self) -> list[Subject]:
        """Itself, and then on each further chip that the operator is built for, unless the run has chosen one."""
        kernels = self.kernels
        if not kernels.is_ascendc or kernels.conditions.device or kernels.conditions.chip:
            return [self]
        from msopgen.host.ascendc.chips import CHIPS

        names = kernels.chips(self.op.name)
        emulated = [name for name in names if series_of(name) in CHIPS]
        if emulated and (others := [name for name in names if name not in emulated]):
            untested.RECORD.unemulated(self.op, others, kernels.is_built_for(self.op.name, others))
        return [self, *(replace(self.under(chip=name), label=name) for name in emulated[1:])]

    def check_every_chip(self, check: Callable[[Subject], None]) -> None:
        """For a case that is one test, however many chips there are."""
        __tracebackhide__ = True
        for subject in self.on_every_chip:
            try:
                check(subject)
            except pytest.fail.Exception as failure:
                fail(f"On {subject.label}: {failure}" if subject.label else str(failure))

    @cached_property
    def on_few_cores(self) -> Subject:
        return replace(self, kernels=self.kernels.with_cores(self.op.name, FEW_CORES))

    def under(self, **conditions: Any) -> Subject:
        root = self.kernels.project.root
        return find_subject(root, replace(self.kernels.conditions, **conditions), self.op.name)

    @property
    def emulator(self) -> Caller | None:
        if not self.kernels.is_ascendc or self.kernels.conditions.device:
            return None
        caller: Caller = self.function.executor  # type: ignore[attr-defined]
        return caller

    @property
    def saturates(self) -> bool:
        """Whether the chip has no infinity and no NaN."""
        if self.emulator:
            return self.emulator.chip.saturates
        return self.kernels.is_ascendc and series_of(self.kernels.conditions.chip or "") == "ascend310p"

    @cached_property
    def function(self) -> Callable[..., Any]:
        kernels = self.kernels
        if kernels.is_ascendc or self.has_definition:
            return kernels.function(self.op.name)
        untested.RECORD.gap(f"the shape function of {self.op.name}: the reference gave the outputs' shapes")
        return kernels.backend.function(self.op.name, self.op)

    @cached_property
    def has_definition(self) -> bool:
        """Otherwise the signature is the `OpDef`'s, and there is no shape rule."""
        return self.kernels.definition(self.op.name) is not None

    @cached_property
    def graph(self) -> GraphTrial | None:
        """Ascend C's inference runs with each call, and a device or a debugger is about the kernel alone."""
        kernels = self.kernels
        if kernels.is_ascendc or kernels.conditions.device or kernels.conditions.debug or not self.has_definition:
            return None
        stem = kernels.project.settings.stem(self.op)
        return GraphTrial(self.op, kernels.project.root.absolute() / "op_proto" / f"{stem}.cc")

    @cached_property
    def results(self) -> list[Tensor]:
        """The outputs, then the inputs that change without being outputs."""
        op = self.op
        return [*op.outputs, *(tensor for tensor in op.inputs if tensor.mutable and not op.output(tensor.name))]

    def check_names(self, kind: str, names: Iterable[str]) -> None:
        op = self.op
        ports = {"input": op.inputs, "port": op.ports, "output": self.results}
        known = [member.name for member in ports.get(kind, op.attrs)]
        for name in names:
            if name not in known:
                fail(f"{op.name} has no {kind} `{name}`: {did_you_mean(name, known)}")


def subject_of(
    test_file: str | os.PathLike[str], op_type: str, repeatable: bool = True, allow: Iterable[str] | None = None
) -> Subject:
    try:
        chosen = chosen_isolation()
        conditions = replace(chosen, repeat=repeatable, allow=(*chosen.allow, *waivers_of(allow)))
        return find_subject(project_of(Path(test_file)), conditions, op_type)
    except MsopgenError as error:
        fail(str(error))


@cache
def find_subject(root: Path, conditions: Conditions, op_type: str) -> Subject:
    kernels = _project_kernels(root, conditions)
    if op_type not in kernels.backend.operators and op_type in kernels.device_only():
        pytest.skip(f"{op_type} is a TBE operator, which runs only with `--device`", allow_module_level=True)
    return Subject(kernels, kernels.signature(op_type))


@cache
def _project_kernels(root: Path, conditions: Conditions) -> Kernels:
    return Kernels(root, conditions)


def forget_projects() -> None:
    """A new run in the same process must see the files as they now are."""
    find_subject.cache_clear()
    _project_kernels.cache_clear()
