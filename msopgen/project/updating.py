"""`update` and `remove`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from msopgen.diagnostics import Report, did_you_mean
from msopgen.locations import TEMPLATES
from msopgen.project.catalogue import Catalogue
from msopgen.project.codes import ProjectCode
from msopgen.project.folder import SETTINGS_FILE, Definition, Project, require_project
from msopgen.project.options import conflict_choice
from msopgen.project.planner import GRADIENT, Planner, Progress
from msopgen.project.result import Result
from msopgen.project.validation import check_entry, check_gradient
from msopgen.workspace.changes import Action, Change
from msopgen.workspace.lock import reading, writing
from msopgen.workspace.plan import Plan
from msopgen.workspace.state import State
from msopgen.workspace.tree import Tree


def update(
    project: str | os.PathLike[str] = ".",
    *,
    on_conflict: str = "stop",
    restore: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Bring the generated files in line with `ops/*.yaml`, `msopgen.yaml` and the templates, keeping edits."""
    plan = Plan(Tree(project), Report(), conflict_choice(on_conflict), restore)
    with session(plan, dry_run=dry_run):
        planner = _plan_update(require_project(plan.tree, plan.report), plan, progress)
        plan.report.raise_if_failed()
        planner.commit("update", dry_run=dry_run)
    return planner.result(sorted(planner.facts))


def pending(project: Project) -> Result:
    """What `update` would do. Conflicts and the errors of single operators are in the result, and not raised."""
    plan = Plan(project.tree, Report())
    with reading(project.tree):
        planner = _plan_update(project, plan, None)
    return planner.result(sorted(planner.facts))


def remove(
    operator: str, project: str | os.PathLike[str] = ".", *, on_conflict: str = "stop", dry_run: bool = False
) -> Result:
    """Take an operator out of a project. Files that hold edits stay."""
    plan, intent = Plan(Tree(project), Report(), conflict_choice(on_conflict)), f"remove {operator}"
    with session(plan, dry_run=dry_run) as recovered:
        opened, state = require_project(plan.tree, plan.report), State(plan.tree)
        catalogue = Catalogue(opened, state, plan.report)
        planner = Planner(opened, state, plan, catalogue.facts)
        if recovered == intent:
            return planner.result([operator])
        name = _spelled_as(operator, catalogue.names)
        if name is None:
            raise opened.no_such_operator(operator, catalogue.names)
        path = catalogue.path(name)
        imported = planner.drop(name).imported
        if path:
            _remove_definition(plan, path, imported)
        plan_others(planner, catalogue, {}, skipped_path=path)
        for other in (other for other, facts in planner.facts.items() if facts.get(GRADIENT) == name):
            if definition := catalogue.get(other):
                check_gradient(definition.entry.op, None, plan.report)
        if not plan.report.failed:
            planner.finish()
        plan.report.raise_if_failed()
        planner.commit(intent, dry_run=dry_run)
    return planner.result([name])


@contextmanager
def session(plan: Plan, *, dry_run: bool, create: bool = False) -> Iterator[str | None]:
    """Hold the project's lock. Yields the intent of an interrupted write that was finished first."""
    if dry_run:
        with reading(plan.tree):
            yield None
    else:
        with writing(plan.tree, plan.report, create=create) as recovered:
            yield recovered


def _spelled_as(word: str, names: list[str]) -> str | None:
    """The OpType that a word means. Case is ignored as long as that leaves no doubt."""
    matches = [word] if word in names else [name for name in names if name.lower() == word.lower()]
    return matches[0] if len(matches) == 1 else None


def plan_others(
    planner: Planner, catalogue: Catalogue, planned: Mapping[str, Definition], skipped_path: str | None = None
) -> None:
    """Deal with the operators that a command does not name. They are left alone unless the settings have changed."""
    project, report = planner.project, planner.plan.report
    if planner.settings_changed:
        settled = {skipped_path, *(definition.path for definition in planned.values())}
        _plan_all(planner, [path for path in project.definition_paths() if path not in settled], planned, None)
        return
    for name in catalogue.names:
        if name not in planner.facts and name not in planner.done and (definition := catalogue.get(name)):
            _summarise_unrecorded(planner, definition)
    for path in catalogue.unreadable:
        if path != skipped_path:
            message = "this is not a definition that can be used, so it is left out"
            report.warning(ProjectCode.NOT_GENERATED, message, project.tree.place(path), "`msopgen check` says why")


def _summarise_unrecorded(planner: Planner, definition: Definition) -> None:
    """Its files may well exist, as in a checkout without `.msopgen/`, so the shared files must go on serving it."""
    own = Report()
    check_entry(definition.entry, planner.project.context, own)
    if not own.failed:
        planner.summarise(definition.entry)
    message = f"`{definition.entry.op.name}` has no record of generated files, and is left as it is"
    place = planner.project.tree.place(definition.path)
    planner.plan.report.note(ProjectCode.NOT_GENERATED, message, place, "run `msopgen update`")


def check_overrides(project: Project, report: Report) -> None:
    """An override with a mistyped name would be ignored without a word."""
    folder = project.context.renderer.overrides
    for path in sorted(folder.rglob("*.j2")) if folder else ():
        name = os.path.relpath(path, folder)
        if not (TEMPLATES / name).exists():
            remedy = did_you_mean(name, (os.path.relpath(each, TEMPLATES) for each in TEMPLATES.rglob("*.j2")))
            report.warning(ProjectCode.NO_EFFECT, f"`{name}` overrides no built-in template", help=remedy)


def _plan_update(project: Project, plan: Plan, progress: Progress | None) -> Planner:
    state = State(plan.tree)
    planner = Planner(project, state, plan, state.facts())
    if plan.tree.exists(SETTINGS_FILE):  # or else the vendor's tool made all of it
        check_overrides(project, plan.report)
        if _plan_all(planner, project.definition_paths(), {}, progress):
            planner.finish()
    return planner


def _plan_all(planner: Planner, paths: list[str], planned: Mapping[str, Definition], progress: Progress | None) -> bool:
    """Plan the operators in these files, and drop those that have lost theirs. False if a file cannot be read."""
    plan, reading = planner.plan, Report()
    definitions = planner.project.definitions(reading, paths)
    plan.report.extend(reading.diagnostics)
    recorded, everything = set(planner.state.operators), {**definitions, **planned}
    # An unreadable definition must not pass for a deleted one.
    gone = set() if reading.failed else recorded - definitions.keys() - planner.done
    former = {record.path: record for record in map(planner.drop, sorted(gone))}
    for number, (name, definition) in enumerate(definitions.items(), 1):
        trial, op = plan.trial(name), definition.entry.op
        backward = everything.get(op.gradient.op) if op.gradient else None
        check_gradient(op, backward.entry.op if backward else None, trial.report)
        planner.add(definition, trial, former=None if name in recorded else former.get(definition.path))
        if progress:
            progress(number, len(definitions))
    planner.record_settings()
    return not reading.failed


def _remove_definition(plan: Plan, path: str, imported: str) -> None:
    """An edited definition cannot stay under its name, since `update` would generate the operator again."""
    data = plan.tree.read(path) or b""
    if plan.tree.resolve(path) != path:
        remedy = "delete the link, and run `msopgen update`"
        plan.report.error(ProjectCode.NOT_GENERATED, "this is a symbolic link", plan.tree.place(path), remedy)
    reason = f"kept as {plan.back_up(path, data)}, because you edited it" if plan.is_edited(path, imported) else ""
    plan.changes.append(Change(path, Action.DELETED, reason, data))
