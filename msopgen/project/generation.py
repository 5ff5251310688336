"""`gen`: take operators from a definition file into a new project or an existing one."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from msopgen.diagnostics import MsopgenError, Report, failure
from msopgen.model.operator import Operator
from msopgen.model.settings import Entry, Settings
from msopgen.project.built_in import warn_of_built_in
from msopgen.project.codes import ProjectCode
from msopgen.project.operator_index import OperatorIndex
from msopgen.project.options import Options, Words, bad_usage, conflict_choice, split
from msopgen.project.planner import GRADIENT, Planner, Progress
from msopgen.project.reading import SETTINGS_FILE, Definition, Project, find_project, require_project
from msopgen.project.replanning import plan_others
from msopgen.project.result import Result
from msopgen.project.selection import Chooser, frameworks_for, select
from msopgen.project.validation import note_preferred_kernel
from msopgen.readers import ReadCode
from msopgen.readers.links import moved_to
from msopgen.waivers import Waiver
from msopgen.workspace.changes import Action
from msopgen.workspace.lock import write_lock
from msopgen.workspace.plan import Plan
from msopgen.workspace.state import State
from msopgen.workspace.tree import Tree
from msopgen.writers import entry_yaml, settings_yaml

if TYPE_CHECKING:
    from msopgen.project.build_files import BuildFiles

_SOURCE_FOLDERS = ("op_host/", "op_kernel/", "op_proto/", "cpukernel/", "tbe/")


def generate(
    source: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str] = ".",
    *,
    compute_unit: Words = None,
    framework: Words = None,
    append: bool = False,
    operator: Words | Chooser = None,
    all_operators: bool = False,
    missing: bool = False,
    keep_going: bool = False,
    language: str | None = None,
    layout: str | None = None,
    naming: str | None = None,
    vendor: str | None = None,
    bind: Words = None,
    gradient: bool = False,
    defines: Mapping[str, str] | None = None,
    templates: str | os.PathLike[str] | None = None,
    on_conflict: str = "stop",
    dry_run: bool = False,
    progress: Progress | None = None,
    runs_python: bool = True,
    waivers: Sequence[Waiver] = (),
) -> Result:
    """Create a project in `output` from the definitions in `source`, or with `append` add them to one.

    `source` is a file, a folder of operator sources, or a sequence of these. `FILE.py:NAME` is run as Python, or
    refused if `runs_python` is false.
    The options are those of `msopgen gen`. Raises `MsopgenError` with nothing written if any cannot be met.
    """
    options = Options.parse(
        framework=framework,
        compute_unit=compute_unit,
        language=language,
        layout=layout,
        naming=naming,
        vendor=vendor,
        bind=bind,
        templates=templates,
    )._replace(gradient=gradient)
    if not append and not options.units:
        raise bad_usage(
            "a new project needs a compute unit", "give `-c aicpu`, or a chip as in `-c ai_core-ascend910b4`"
        )
    if all_operators and operator and not callable(operator):
        raise bad_usage("`-op` and `--all` do not go together", "leave out one of them")
    if all_operators and missing:
        raise bad_usage("`--missing` and `--all` do not go together", "leave out one of them")
    plan = Plan(Tree(output), Report(list(options.notes)), conflict_choice(on_conflict))
    sources = [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))
    if not sources:
        raise bad_usage("no definition file is given", "name one with `-i`")
    if missing:
        from msopgen.project.scan.missing import lacking_in

        added = [] if callable(operator) else split(operator)
        lacking = {path: lacking_in(path, options.units, plan.report) for path in sources}
        sources = [path for path in sources if lacking[path] or added]
        operator = [*(name for own in lacking.values() for name in own), *added]
        if not sources:
            return Result(Path(output), (), (), tuple(plan.report.diagnostics))
    names, operators = select(
        sources, defines or {}, None if all_operators else operator or (), plan.report, runs_python
    )
    if not operators:
        raise MsopgenError(plan.report.diagnostics)
    options = options._replace(frameworks=options.frameworks or frameworks_for(sources, operators, append=append))
    operators = [moved_to(op, Path(output, "ops")) for op in operators]
    intent = "append" if append else f"create {' '.join(names)}"
    with write_lock(plan.tree, plan.report, dry_run=dry_run, create=not append) as recovered:
        run = _Generation(options, plan, operators, append=append or recovered == intent)
        allowed = (*waivers, *run.planner.project.settings.allow)
        warn_of_built_in({op.name: op.place for op in operators}, plan.report, allowed)
        generated = run.plan_operators(operators, sources, progress)
        if not (keep_going and generated):
            plan.report.raise_if_failed()
        run.finish(tolerated=set(names) - set(generated))
        run.planner.commit(intent, dry_run=dry_run)
    return run.planner.result(generated, skipped=[name for name in names if name not in run.planned])


class _Generation:
    """One `gen` under the project's lock."""

    def __init__(self, options: Options, plan: Plan, operators: Sequence[Operator], *, append: bool) -> None:
        tree, state, own = plan.tree, State(plan.tree), Report()
        found = require_project(tree, own) if append else find_project(tree, own)
        # Scripts delete what was generated, and generate again.
        emptied = bool(state.operators) and all(_has_lost_sources(state, name) for name in state.operators)
        if found and append:
            before = found.settings
            settings = options.settings_after(_with_vendor(found, options, own), tree, operators, own)
        elif found and emptied and tree.exists(SETTINGS_FILE) and not found.settings.adopted:
            before, settings = found.settings, options.new_settings(tree, operators, own)
        elif found and (tree.exists(SETTINGS_FILE) or _build_files(tree).present):
            remedy = "add to it with `-m 1`, or choose another folder with `-out`"
            if state.operators:
                remedy += "; `msopgen update --restore` brings back generated files that you deleted"
            raise failure(ProjectCode.PROJECT_EXISTS, "this folder already holds a project", tree.place(""), remedy)
        else:
            before = settings = options.new_settings(tree, operators, own)
        own.raise_if_failed()
        plan.report.extend(own.diagnostics)
        self.is_new = not tree.exists(SETTINGS_FILE)  # msopgen writes here for the first time
        if self.is_new:
            plan.rewrite(SETTINGS_FILE, settings_yaml(settings), Action.CREATED)
        elif settings != before:
            from msopgen.project.redefinition import change_settings

            change_settings(plan, before, settings)
        project = Project(tree, settings)
        self.options = options
        self.index = OperatorIndex(project, state, plan.report)
        self.planner = Planner(project, state, plan, self.index.facts)
        self.planner.settings_changed |= not self.is_new and settings != before
        self.planned: dict[str, Definition] = {}
        plan.restore = self.is_new or emptied
        if self.is_new:
            # Any records are those of a project that was deleted around them.
            for name in state.operators:
                self.planner.drop(name)

    def plan_operators(
        self, operators: Sequence[Operator], sources: list[Path], progress: Progress | None
    ) -> list[str]:
        """Returns the OpTypes that can be generated."""
        trials = {op.name: self.planner.plan.trial(op.name) for op in operators}
        imports = {op.name: self._import(op, sources, trials[op.name]) for op in operators}
        for name, (forward, _) in list(imports.items()):
            if (link := forward.entry.op.gradient) and link.derived and not trials[name].report.failed:
                self._derive(forward.entry, link.op, imports, trials)
        self._check_gradients({name: definition.entry.op for name, (definition, _) in imports.items()}, trials)
        for number, (name, (definition, imported)) in enumerate(imports.items(), 1):
            if self.planner.add(definition, trials.pop(name), imported=imported):
                self.planned[name] = definition
            if progress:
                progress(number, len(imports))
        return list(self.planned)

    def finish(self, tolerated: set[str]) -> None:
        """Plan the rest of the project. Errors of the `tolerated` operators are those that `keep_going` passes over."""
        planner, report = self.planner, self.planner.plan.report

        def raise_if_failed() -> None:
            if any(item.operator not in tolerated for item in report.errors):
                raise MsopgenError(report.diagnostics)

        plan_others(planner, self.index, self.planned)
        raise_if_failed()
        planner.finish()
        raise_if_failed()
        if planner.project.settings.opbuild:
            from msopgen.project.toolkit_build import add_if_possible

            add_if_possible(planner.plan, planner.project.context, planner.facts)
        planner.plan.changes[:] = [change for change in planner.plan.changes if change.action is not Action.CONFLICT]
        if self.is_new:
            planner.record_settings()
        entries = [definition.entry for definition in self.planned.values()]
        for entry in entries:
            note_preferred_kernel(entry, report)
        if planner.project.settings.adopted and any(entry.on_aicpu for entry in entries):
            _note_assumed_library(planner.project, report)
        # The source may lack the shape rules that the user has since written in `ops/`.
        ruled = {entry.op.name for entry in entries if all(output.rule for output in entry.op.outputs)}
        report.diagnostics[:] = [
            item for item in report.diagnostics if not (item.code is ReadCode.NO_SHAPE_RULE and item.operator in ruled)
        ]
        for binding in self.options.bindings:
            if not any(f"{binding.value}_binding" in facts for facts in planner.facts.values()):
                kinds = "AI CPU or Ascend C" if binding.value == "torch" else "AI CPU"
                message = f"`--bind {binding.value}` runs {kinds} kernels, and the project has none"
                report.warning(ProjectCode.NO_EFFECT, message)

    def _import(self, op: Operator, sources: list[Path], trial: Plan) -> tuple[Definition, str | None]:
        """Plan the operator's file in `ops/`. Returns what to generate from, and the text that the source gave."""
        project = self.planner.project
        self.index.check_defined_once(op.name, trial.report)
        current = self.index.get(op.name, trial.report)
        # A function cannot state `gradient`, so reading it again keeps what its operator has.
        had = op.origin.torch and current and (link := current.entry.op.gradient) and link.derived
        if (self.options.gradient or had) and not op.gradient:
            from msopgen.project.gradients import with_gradient

            op = with_gradient(op, trial.report)
        entry = self.options.entry(op, project.settings, current.entry if current else None)
        path, text = current.path if current else project.usual_path(op.name), entry_yaml(entry, project.settings)
        if current:
            from msopgen.project.redefinition import redefine

            trial.restore |= _has_lost_sources(self.planner.state, op.name)
            base = self.planner.state.record(op.name).imported
            itself = os.path.realpath(project.tree.full(path)) in map(os.path.realpath, sources)
            entry = redefine(trial, project.settings, current, entry, base=text if itself else base)
            return Definition(entry, path), None if itself else text
        if not project.tree.exists(path):
            trial.rewrite(path, text, Action.CREATED)
            trial.restore = True  # whoever deleted the operator by hand now asks for it again
        elif not trial.report.failed:
            owner = next((name for name in self.index.names if self.index.path(name) == path), None)
            message = f"`{op.name}` needs this file name, which is taken" + (f" by `{owner}`" if owner else "")
            remedy = "move the file away, or correct it"
            if owner:
                usual = project.usual_path(owner)
                remedy = "rename one of the operators" if usual == path else f"rename the file to {usual}"
            trial.report.error(ProjectCode.SHARED_FILE_NAME, message, project.tree.place(path), remedy)
        return Definition(entry, path), text

    def _derive(
        self, forward: Entry, name: str, imports: dict[str, tuple[Definition, str | None]], trials: dict[str, Plan]
    ) -> None:
        """Adds the operator of `gradient: auto`. A source may define it too, as one that `convert` wrote does."""
        from msopgen.project.gradients import derive

        given = imports[name][0] if name in imports else None
        trial = self.planner.plan.trial(name)
        trial.restore |= _has_lost_sources(self.planner.state, name)
        if found := derive(self.planner, forward, self.index.get(name, trial.report), trial, given):
            imports[name], trials[name] = found, trial
        else:
            trials[forward.op.name].report.extend(
                replace(item, operator=forward.op.name) for item in trial.report.diagnostics
            )

    def _check_gradients(self, batch: Mapping[str, Operator], trials: Mapping[str, Plan]) -> None:
        def stored(name: str) -> Operator | None:
            definition = self.index.get(name, Report())
            return definition.entry.op if definition else None

        for name, op in batch.items():
            if op.gradient:
                backward, trial = op.gradient.op, trials[name]
                self.planner.check_gradient(op, batch.get(backward) or stored(backward), trial)
                if backward in batch:  # generating it alone would leave the two at odds
                    moved = (item for item in trial.report.errors if item.code is ProjectCode.POSITIONS_CHANGED)
                    trials[backward].report.extend(moved)
        for name, facts in self.index.facts.items():
            backward = facts.get(GRADIENT, "")
            forward = stored(name) if backward in batch and name not in batch else None
            if forward and forward.gradient and forward.gradient.op == backward:
                self.planner.check_gradient(forward, batch[backward], trials[backward])


def _has_lost_sources(state: State, op_type: str) -> bool:
    sources = [path for path in state.record(op_type).bases if path.startswith(_SOURCE_FOLDERS)]
    return bool(sources) and not any(map(state.tree.exists, sources))


def _build_files(tree: Tree) -> BuildFiles:
    from msopgen.project.build_files import BuildFiles

    return BuildFiles(tree)


def _with_vendor(project: Project, options: Options, report: Report) -> Settings:
    """The settings. `--vendor` serves where the files of a project that is being adopted name none."""
    if project.tree.exists(SETTINGS_FILE):
        return project.settings
    from msopgen.project.vendor import stated_vendor

    if stated_vendor(_build_files(project.tree)):
        return project.settings
    if not options.vendor:
        message = f"the project's files name no vendor, so `{project.settings.vendor}` is taken"
        report.note(ProjectCode.ASSUMED, message, project.tree.place(""), f"change `vendor` in {SETTINGS_FILE}")
    return replace(project.settings, vendor=options.vendor or project.settings.vendor)


def _note_assumed_library(project: Project, report: Report) -> None:
    if not _build_files(project.tree).kernel_library:
        message = f"the build files do not show the kernels' library, so `{project.context.kernel_library}` is taken"
        remedy = "if the build makes another, correct `opInfo.kernelSo` in the new `.ini`"
        report.note(ProjectCode.ASSUMED, message, project.tree.place("cpukernel"), remedy)
