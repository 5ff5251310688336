"""Plan operators from their files in `ops/`: all of them, or those that a command does not name."""

from __future__ import annotations

from collections.abc import Mapping

from msopgen.diagnostics import Report
from msopgen.project.codes import ProjectCode
from msopgen.project.operator_index import OperatorIndex
from msopgen.project.planner import Planner, Progress
from msopgen.project.reading import Definition
from msopgen.project.validation import check_entry
from msopgen.targets.support import PARTS


def plan_all(planner: Planner, paths: list[str], planned: Mapping[str, Definition], progress: Progress | None) -> bool:
    """Plan the operators in these files, and drop those that have lost theirs. False if a file cannot be read."""
    plan, reading = planner.plan, Report()
    definitions = planner.project.definitions(reading, paths)
    plan.report.extend(reading.diagnostics)
    trials, derived = {}, {}
    for forward in [definition.entry for definition in definitions.values()]:
        if (link := forward.op.gradient) and link.derived and link.op not in planned and not reading.failed:
            from msopgen.project.gradients import derive

            trial = trials[link.op] = plan.trial(link.op)
            if found := derive(planner, forward, definitions.get(link.op), trial):
                definitions[link.op], derived[link.op] = found
            elif link.op not in definitions:
                plan.report.extend(trial.report.diagnostics)
    recorded, everything = set(planner.state.operators), {**definitions, **planned}
    # An unreadable definition must not pass for a deleted one.
    gone = set() if reading.failed else recorded - definitions.keys() - planner.done
    dropped = {name: planner.drop(name) for name in sorted(gone)}
    former = {record.path: record for record in dropped.values()}
    for name in (name for name, record in dropped.items() if record.path not in paths):
        plan.report.note(ProjectCode.DEFINITION_GONE, f"no file in ops/ defines `{name}` any more, so it is removed")
    for number, (name, definition) in enumerate(definitions.items(), 1):
        trial, op = trials.get(name) or plan.trial(name), definition.entry.op
        backward = everything.get(op.gradient.op) if op.gradient else None
        planner.check_gradient(op, backward.entry.op if backward else None, trial)
        renamed = None if name in recorded else former.get(definition.path)
        planner.add(definition, trial, imported=derived.get(name), former=renamed)
        if progress:
            progress(number, len(definitions))
    planner.record_settings()
    return not reading.failed


def plan_others(
    planner: Planner, index: OperatorIndex, planned: Mapping[str, Definition], skipped_path: str | None = None
) -> None:
    """Deal with the operators that a command does not name. Only new settings or a new msopgen change them."""
    project, report = planner.project, planner.plan.report
    if planner.settings_changed or planner.upgrades:
        settled = {skipped_path, *(definition.path for definition in planned.values())}
        plan_all(planner, [path for path in project.definition_paths() if path not in settled], planned, None)
        return
    for name in index.names:
        if name not in planner.facts and name not in planner.done and (definition := index.get(name)):
            _summarise_unrecorded(planner, definition)
    for path in index.unreadable:
        if path != skipped_path:
            message = "this is not a definition that can be used, so it is left out"
            report.warning(ProjectCode.NOT_GENERATED, message, project.tree.place(path), "`msopgen check` says why")


def _summarise_unrecorded(planner: Planner, definition: Definition) -> None:
    """Its files may well exist, as in a checkout without `.msopgen/`, so the shared files must go on serving it."""
    own = Report()
    check_entry(definition.entry, planner.project.context, own)
    if not own.failed:
        planner.summarise(definition.entry, (part for part in PARTS if planner.project.tree.exists(part.path)))
    message = f"`{definition.entry.op.name}` has no record of generated files, and is left as it is"
    place = planner.project.tree.place(definition.path)
    planner.plan.report.note(ProjectCode.NOT_GENERATED, message, place, "run `msopgen update`")
