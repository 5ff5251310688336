"""What can be wrong in a project, beyond what the readers find in a single definition."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from msopgen.diagnostics import Report, Severity
from msopgen.model.operator import Gradient, Operator, Presence
from msopgen.model.settings import Entry, Framework, Layout
from msopgen.project.codes import ProjectCode
from msopgen.readers import entry_from_text, settings_from_text
from msopgen.targets import target, targets_for
from msopgen.targets.base import Context
from msopgen.workspace.state import Record


def check_regenerated(entry: Entry, record: Record, settings: str | None, context: Context, report: Report) -> None:
    """As `check_entry`, but what an earlier release accepted and generated here is only a warning.

    `record` and `settings` are stored with the files. An error that they give too cannot have been one at the time.
    """
    own, earlier = Report(), Report()
    check_entry(entry, context, own)
    before = settings_from_text(settings, "", Report()) if own.failed and settings else None
    if before and (applied := entry_from_text(record.applied, "", before, Report())):
        renamed = replace(applied, op=replace(applied.op, name=entry.op.name))
        check_entry(renamed, replace(context, settings=before), earlier)
    accepted = {(item.code, item.message) for item in earlier.errors}
    for item in own.diagnostics:
        report.extend([replace(item, severity=Severity.WARNING) if (item.code, item.message) in accepted else item])


def check_entry(entry: Entry, context: Context, report: Report) -> None:
    """Everything that the layout and the targets have to say about one operator."""
    op, own = entry.op, Report(operator=entry.op.name)
    if context.settings.layout is Layout.ASCENDC and entry.on_aicpu:
        message = f"`{op.name}` is for AI CPU, and AI CPU and Ascend C in one project is not offered"
        remedy = "generate the AI CPU kernel into a folder of its own; TBE (`-lan py`) can share a project with it"
        own.error(ProjectCode.NOT_OFFERED, message, op.place, remedy)
    if context.settings.layout is Layout.ASCENDC and Framework.CAFFE in entry.frameworks:
        message = "Caffe with Ascend C is not offered: its build has no Caffe plugins"
        own.error(ProjectCode.NOT_OFFERED, message, op.place, "use TBE (`-lan py`) or AI CPU, or another framework")
    if not own.failed:
        for name in targets_for(entry, context.settings):
            target(name).check(entry, context, own)
    report.extend(dict.fromkeys(own.diagnostics))


def note_preferred_kernel(entry: Entry, report: Report) -> None:
    if entry.on_aicpu and entry.core_units:
        message = f"`{entry.op.name}` has an AI CPU and a TBE kernel; CANN prefers the TBE one wherever that applies"
        report.note(ProjectCode.TBE_PREFERRED, message, entry.op.place)


def check_gradient(op: Operator, backward: Operator | None, report: Report) -> None:
    """`backward` is the operator that `op.gradient` names. It may still be appended, so its absence is no error."""
    if op.gradient is None:
        return
    if backward is None:
        message = f"the gradient of `{op.name}` is `{op.gradient.op}`, which the project has no definition of"
        remedy = "append it with `msopgen gen -m 1`, or correct the name; until then a backward pass fails"
        report.warning(ProjectCode.MISSING_GRADIENT, message, op.place, remedy)
        return
    for problem in _mismatches(op, op.gradient, backward):
        message = f"`{backward.name}` cannot be the gradient of `{op.name}`: {problem}"
        report.error(ProjectCode.GRADIENT_MISMATCH, message, op.place, "change `gradient`, or one of the signatures")


def _mismatches(op: Operator, gradient: Gradient, backward: Operator) -> Iterator[str]:
    given = [
        op.output(item.name) if item.is_gradient else op.input(item.name) or op.output(item.name)
        for item in gradient.inputs
    ]
    if len(given) > len(backward.inputs) or not all(tensor.optional for tensor in backward.inputs[len(given) :]):
        yield f"it takes {len(backward.inputs)} inputs, and `gradient` passes {len(given)}"
    elif len(gradient.outputs) != len(backward.outputs):
        yield f"it has {len(backward.outputs)} outputs, and `gradient` names {len(gradient.outputs)}"
    else:
        pairs = [*zip(given, backward.inputs, strict=False)]
        pairs += zip(map(op.input, gradient.outputs), backward.outputs, strict=True)
        for ours, theirs in pairs:
            if ours and (ours.presence is Presence.DYNAMIC) != (theirs.presence is Presence.DYNAMIC):
                yield f"only one of its `{theirs.name}` and `{ours.name}` is dynamic"
            elif ours and not set(ours.dtypes) & set(theirs.dtypes):
                yield f"its `{theirs.name}` has no dtype in common with `{ours.name}`"
    for attr in backward.attrs:
        source = op.attr(attr.name)
        if source and source.kind is not attr.kind:
            yield f"its attribute `{attr.name}` is {attr.kind.value}, not {source.kind.value}"
        elif not source and attr.required and not backward.is_implied(attr):
            yield f"it needs the attribute `{attr.name}`, which `{op.name}` does not have"
