"""The counts and the estimate of one Ascend C call. A large one is not computed, unless it branches on its data."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from math import inf, isclose
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from msopgen.diagnostics import Diagnostic, KernelWarning, Severity
from msopgen.host.ascendc.codes import EmulatorCode, KernelCode
from msopgen.host.ascendc.launches import LARGEST_GIVEN, Counts, Recorded
from msopgen.host.ascendc.messages import Recording, Role
from msopgen.host.ascendc.programs import with_hooks
from msopgen.host.ascendc.verdicts import settled
from msopgen.host.backend import Manner
from msopgen.host.build.frames import look_up
from msopgen.host.errors import HostError, KernelUnwrittenError, has_code
from msopgen.locations import EMULATOR
from msopgen.testing.arguments import make_arguments
from msopgen.testing.case import Case
from msopgen.testing.setups import elements
from msopgen.timing.estimate import RECORDED, TIMED_SERIES, Estimate, with_library_calls
from msopgen.timing.scalars import RAW_READ

if TYPE_CHECKING:
    from msopgen.host.ascendc.calls import Caller

Shapes = Sequence[tuple[int, ...] | None]
Call = Callable[[Mapping[str, Any], Shapes | None], object]
# In bytes of all the tensors. The first takes a fraction of a second, and the second some 5 GB of memory.
_ALWAYS_COMPUTED, _MOST_COMPUTED = 32 << 20, 512 << 20
_USUAL_BYTES = 4
_NO_MATTER = 0.1
_MOST_ACCESSES = 100_000_000  # by scalar code, which then take seconds to check


class Work(NamedTuple):
    operator: str
    case: str
    counts: Counts | None  # None if there was nothing to launch
    findings: Sequence[Diagnostic] = ()  # errors, warnings, and what was accepted
    estimate: Estimate | None = None
    computed: bool = True
    assumed: Sequence[str] = ()  # the outputs that got the first input's shape, since nothing gives theirs

    @property
    def microseconds(self) -> float | None:
        return self.estimate.microseconds if self.estimate else None


def work_of(case: Case, call: Call, outputs: Shapes | None, has_reference: bool) -> Work:
    """The outputs' shapes are those stated, or the operator's own, or else the reference's, which needs data."""
    try:
        return _work(case, call, outputs, _ALWAYS_COMPUTED, _MOST_COMPUTED)
    except HostError as error:
        if has_reference and elements(case._setup) * _USUAL_BYTES <= _MOST_COMPUTED:
            return _work(case, call, outputs, inf, inf)
        first = next((spec for spec in case._setup.inputs.values() if isinstance(spec, tuple)), None)
        if first is None or not has_code(error, EmulatorCode.NO_OUTPUT_SHAPE):
            raise
    # A wrong guess would look like the kernel's fault, so nothing is computed or checked.
    stated = outputs or [None] * len(case._op.outputs)
    work = _work(case, call, [first if shape is None else shape for shape in stated], -1, -1)
    return work._replace(assumed=[t.name for t, shape in zip(case._op.outputs, stated, strict=True) if shape is None])


def _work(case: Case, call: Call, outputs: Shapes | None, always_computed: float, most_computed: float) -> Work:
    """A kernel that ran has its counts, whatever was found in it."""
    caller: Caller = case._subject.function.executor  # type: ignore[attr-defined]

    def launch(manner: Manner, arguments: Mapping[str, Any]) -> Recorded | None:
        usual, caller.manner = caller.manner, manner
        try:
            # What the operator prints must not spoil the JSON, and its warnings come back as findings.
            with redirect_stdout(sys.stderr if manner.computes else None), warnings.catch_warnings():
                warnings.simplefilter("ignore", KernelWarning)
                call(arguments, outputs if manner.computes else outputs or ())
        except HostError as error:
            if caller.counts is None or isinstance(error, KernelUnwrittenError):
                raise
        finally:
            caller.manner = usual
        return caller.recorded

    def skim(seed: int) -> Recorded | None:
        rng = np.random.default_rng(seed)
        arguments = make_arguments(case._op, case._dtypes, case._setup, case._options.values, rng, LARGEST_GIVEN)
        return launch(replace(RECORDED, computes=False, seed=seed), arguments)

    is_guessed, computes = False, True
    if always_computed < inf and (first := skim(0)):
        counts, findings = caller.counts, caller.findings
        size = sum(extent.bytes for extent in first.recording.extents if extent.role is not Role.WORKSPACE)
        accesses = sum(core.scalar_reads + core.scalar_writes for core in counts.cores) if counts else 0
        if accesses > _MOST_ACCESSES and first.completed:
            is_guessed, computes = first.needs_data, False
        elif size > always_computed:
            is_guessed = not first.completed or (first.needs_data and _may_branch(first, lambda: skim(1)))
            computes = is_guessed and size <= most_computed
        recorded: Recorded | None = first
        # An output's shape may be a guess too.
        if not (computes or is_guessed) and always_computed >= 0:
            findings += tuple(settled(_unwritten(case, first.recording), case._subject.kernels.conditions.allow))
    if computes:
        launch(RECORDED, case._arguments())
        counts, findings, recorded = caller.counts, caller.findings, caller.recorded
    shown = [item for item in findings if item.severity is not Severity.NOTE or item.accepted]
    estimate = None
    if counts and recorded:
        counts = with_library_calls(counts, recorded.recording)
        if caller.chip.series == TIMED_SERIES and recorded.completed:
            estimate = Estimate(recorded.recording, caller.chip, is_guessed and not computes)
    return Work(case._op.name, str(case), counts, shown, estimate, computes)


def _unwritten(case: Case, recording: Recording) -> Iterator[Diagnostic]:
    """Without the hooks, a write through a raw pointer is not seen."""
    remedy = "check that the cores' shares cover the output, and that no size or offset overflows 32 bits"
    for extent in recording.extents:
        if extent.unwritten and with_hooks(()):
            name, port = case._op.name, extent.name.partition("`")[2].rstrip("`").partition("[")[0]
            share = f"at least {extent.unwritten:,} of the {extent.bytes:,} bytes"
            message = f"{name}: {share} of {extent.name} are never written"
            yield Diagnostic(Severity.ERROR, KernelCode["NEVER_WRITTEN"], message, case._op.place, remedy, name, port)


def _may_branch(first: Recorded, again: Callable[[], Recorded | None]) -> bool:
    """No values can be made up for a raw pointer. A little more or less scalar work is no matter."""
    if any(form.call == RAW_READ for form in first.recording.forms) or not (second := again()):
        return True
    one, other = first.recording, second.recording
    if one.signature != other.signature or not isclose(one.scalar_steps, other.scalar_steps, rel_tol=_NO_MATTER):
        return True
    # Both runs may have gone one way by chance. The emulator's own comparisons, as in a conversion, steer nothing.
    guards = {each.frame for each in one.comparisons + other.comparisons if each.guards_root}
    lines = look_up({each.frame for each in set(one.comparisons) ^ set(other.comparisons)} - guards)
    return not all(places and Path(places[0].file).is_relative_to(EMULATOR) for places in lines.values())
