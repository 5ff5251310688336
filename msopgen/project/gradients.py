"""Keep the file in `ops/` of an operator that `gradient: auto` derives in step with the formula."""

from __future__ import annotations

from dataclasses import replace

from msopgen.diagnostics import Report
from msopgen.model.operator import Operator
from msopgen.model.settings import Entry
from msopgen.project.codes import ProjectCode
from msopgen.project.planner import Planner
from msopgen.project.reading import Definition
from msopgen.readers import entry_from_text
from msopgen.workspace.changes import Action
from msopgen.workspace.plan import Plan
from msopgen.writers import entry_yaml


def with_gradient(op: Operator, report: Report) -> Operator:
    """As if it stated `gradient: auto`."""
    from msopgen.expr.parser import ExprError
    from msopgen.formula.gradient import DERIVED, link_of

    try:
        if not op.compute:
            raise ExprError("it has no formula", 0, "add `compute`, or leave out `--gradient`")
        return op if DERIVED in op.doc else replace(op, gradient=link_of(op))
    except ExprError as error:
        message = f"the gradient of `{op.name}` cannot be derived, since {error.message}"
        report.error(ProjectCode.NO_GRADIENT, message, op.place, error.help)
        return op


def derive(
    planner: Planner, forward: Entry, current: Definition | None, trial: Plan, given: Definition | None = None
) -> tuple[Definition, str] | None:
    """Returns what to generate from, and the text as it was derived. Edits to the file are merged, as for any source.

    `current` is the project's operator of that name, and `given` the one in the source that is being read.
    """
    from msopgen.expr.parser import ExprError
    from msopgen.formula.gradient import DERIVED, backward_of
    from msopgen.project.redefinition import redefine

    op, project, problems = forward.op, planner.project, Report()
    assert op.gradient is not None
    name, base = op.gradient.op, planner.state.record(op.gradient.op).imported
    path = current.path if current else project.usual_path(name)
    is_free = DERIVED in base + current.entry.op.doc if current else not project.tree.exists(path)
    if not is_free or (given and DERIVED not in given.entry.op.doc):
        message = f"`gradient: auto` of `{op.name}` would replace `{name}`, which it did not derive"
        remedy = "remove that operator, or name it in `gradient` with its `inputs` and `outputs`"
        trial.report.error(ProjectCode.NO_GRADIENT, message, project.tree.place(path), remedy)
        return None
    try:
        text = entry_yaml(replace(forward, op=backward_of(op)), project.settings)
        entry = entry_from_text(text, str(project.tree.shown(path)), project.settings, problems)
    except ExprError as error:
        problems.error(ProjectCode.NO_GRADIENT, error.message)
        entry = None
    if entry is None:
        message = f"the gradient of `{op.name}` cannot be derived: {problems.errors[0].message}"
        remedy = "split the operator, or write its gradient yourself and name it in `gradient`"
        trial.report.error(ProjectCode.NO_GRADIENT, message, op.place, remedy)
        return None
    text = entry_yaml(entry, project.settings)
    if current is None:
        trial.rewrite(path, text, Action.CREATED)
        trial.restore = True
        return Definition(entry, path), text
    # It runs where the forward operator does, unless its file has been given other units.
    was = entry_from_text(base, path, project.settings, Report())
    if was and (was.frameworks, was.units) != (current.entry.frameworks, current.entry.units):
        entry = replace(current.entry, op=entry.op)
    return Definition(redefine(trial, project.settings, current, entry, base), path), text
