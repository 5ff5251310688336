"""`update` and `remove`."""

from __future__ import annotations

import os

from msopgen.diagnostics import Report
from msopgen.model.settings import Entry
from msopgen.project.codes import ProjectCode
from msopgen.project.migration import move_overrides
from msopgen.project.operator_index import OperatorIndex
from msopgen.project.options import conflict_choice
from msopgen.project.planner import GRADIENT, Planner, Progress
from msopgen.project.reading import SETTINGS_FILE, Project, require_project
from msopgen.project.replanning import plan_all, plan_others
from msopgen.project.result import Result
from msopgen.project.validation import check_gradient
from msopgen.workspace.changes import Action, Change
from msopgen.workspace.lock import read_lock, write_lock
from msopgen.workspace.plan import Plan
from msopgen.workspace.state import State
from msopgen.workspace.tree import Tree
from msopgen.workspace.versions import require_version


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
    with write_lock(plan.tree, plan.report, dry_run=dry_run):
        opened = require_project(plan.tree, plan.report)
        require_version(plan.tree)
        moved = [] if dry_run else move_overrides(opened, plan.report)
        planner = _plan_update(opened, plan, progress)
        plan.report.raise_if_failed()
        planner.commit("update", dry_run=dry_run)
    plan.changes += moved
    return planner.result(sorted(planner.facts))


def pending(project: Project) -> tuple[Result, list[Entry]]:
    """What `update` would do, and to which operators. Conflicts and errors of single operators are not raised."""
    plan = Plan(project.tree, Report())
    with read_lock(project.tree):
        planner = _plan_update(project, plan, None)
    return planner.result(sorted(planner.facts)), planner.entries


def remove(
    operator: str, project: str | os.PathLike[str] = ".", *, on_conflict: str = "stop", dry_run: bool = False
) -> Result:
    """Take an operator out of a project. Files that hold edits stay."""
    plan, intent = Plan(Tree(project), Report(), conflict_choice(on_conflict)), f"remove {operator}"
    with write_lock(plan.tree, plan.report, dry_run=dry_run) as recovered:
        opened, state = require_project(plan.tree, plan.report), State(plan.tree)
        index = OperatorIndex(opened, state, plan.report)
        planner = Planner(opened, state, plan, index.facts)
        if recovered == intent:
            return planner.result([operator])
        name = _spelled_as(operator, index.names)
        if name is None:
            raise opened.no_such_operator(operator, index.names)
        index.check_defined_once(name, plan.report)
        path = index.path(name)
        record = planner.drop(name)
        if not record.bases and (definition := index.get(name)):
            planner.retire_unrecorded(definition.entry)
        if path:
            _remove_definition(plan, path, record.imported)
        plan_others(planner, index, {}, skipped_path=path)
        for other in (other for other, facts in planner.facts.items() if facts.get(GRADIENT) == name):
            if definition := index.get(other):
                check_gradient(definition.entry.op, None, plan.report)
        if not plan.report.failed:
            planner.finish()
        plan.report.raise_if_failed()
        planner.commit(intent, dry_run=dry_run)
    return planner.result([name])


def _spelled_as(word: str, names: list[str]) -> str | None:
    """The OpType that a word means. Case and `_` are ignored as long as that leaves no doubt."""
    letters = word.replace("_", "").lower()
    matches = [word] if word in names else [name for name in names if name.replace("_", "").lower() == letters]
    return matches[0] if len(matches) == 1 else None


def _plan_update(project: Project, plan: Plan, progress: Progress | None) -> Planner:
    state = State(plan.tree)
    planner = Planner(project, state, plan, state.facts())
    # Without settings, the vendor's tool made all of it.
    if plan.tree.exists(SETTINGS_FILE) and plan_all(planner, project.definition_paths(), {}, progress):
        planner.finish(thorough=True)
    return planner


def _remove_definition(plan: Plan, path: str, imported: str) -> None:
    """An edited definition cannot stay under its name, since `update` would generate the operator again."""
    data = plan.tree.read(path) or b""
    if plan.tree.resolve(path) != path:
        remedy = "delete the link, and run `msopgen update`"
        plan.report.error(ProjectCode.NOT_GENERATED, "this is a symbolic link", plan.tree.place(path), remedy)
    reason = f"kept as {plan.back_up(path, data)}, because you edited it" if plan.is_edited(path, imported) else ""
    plan.changes.append(Change(path, Action.DELETED, reason, data))
