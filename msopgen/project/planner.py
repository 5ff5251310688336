"""From operators to a plan for the whole project. Creating, appending, updating, removing and checking share it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from msopgen import __version__
from msopgen.diagnostics import Report, Severity
from msopgen.model.files import File, has_mark, marked
from msopgen.model.operator import Operator
from msopgen.model.settings import Entry, Layout
from msopgen.project.codes import ProjectCode
from msopgen.project.kernel_files import is_for_another_signature, is_tuned, written_kernel
from msopgen.project.own_support import OwnCode
from msopgen.project.reading import SETTINGS_FILE, Definition, Project
from msopgen.project.result import Result
from msopgen.project.validation import check_entry, check_gradient, check_regenerated
from msopgen.readers import entry_from_text
from msopgen.syntax.text import normalise
from msopgen.targets import TARGETS, target, targets_for
from msopgen.targets.support import PARTS, Part, parts_for, without
from msopgen.waivers import judged
from msopgen.workspace import journal
from msopgen.workspace.changes import Action, Change
from msopgen.workspace.plan import Plan
from msopgen.workspace.renames import edited_predecessors
from msopgen.workspace.state import Bases, Facts, Record, State
from msopgen.workspace.tree import Tree
from msopgen.workspace.versions import is_from_earlier_version, require_version, version_note
from msopgen.writers import entry_yaml, settings_yaml

Progress = Callable[[int, int], None]  # operators done, and in all

# An operator's facts are the summary for each of its targets, and under this key the OpType of its gradient.
GRADIENT = "@gradient"
# The optional support headers that its files use. Where that is not recorded, they may use any.
_SUPPORT = "@support"

_SHARED = "the project"
_OPTIONAL_FILES = ("README.md", ".gitignore", ".gitattributes")


class Planner:
    """Call `drop` and `add` for the operators that change, then `finish`. The others are known by their `facts`."""

    def __init__(self, project: Project, state: State, plan: Plan, facts: Mapping[str, Facts]) -> None:
        require_version(project.tree)
        self.project = project
        self.state = state
        self.plan = plan
        self.facts = dict(facts)
        self._facts_before = facts
        # Whether the operators on the disk were generated with other settings.
        self.settings_changed = state.settings not in (None, settings_yaml(project.settings))
        # Ascend C formulas without a summary were generated for shared headers that today's replace.
        self.settings_changed |= any(each.get("formula.ascendc") == "" for each in facts.values())
        # So were those for AI CPU whose summary does not name the header of stages.
        self.settings_changed |= any("stages" not in each.get("formula.aicpu", "stages") for each in facts.values())
        self.upgrades = is_from_earlier_version(project.tree) and project.tree.exists(SETTINGS_FILE)
        self.done: set[str] = set()
        self.entries: list[Entry] = []  # those that have been planned
        self._paths: list[str] = []  # of the files of those entries
        self._withheld: list[File] = []  # shared files that are not written, since the project has its own
        self._stems = {project.settings.naming.stem(name): name for name in (*project.vendor_operators, *facts)}
        self._claims: dict[str, str] = {}  # each planned path, in lower case, and whose it is
        self._retiring: dict[str, str] = {}  # bases of the files that go, unless they are claimed

    def drop(self, op_type: str) -> Record:
        """Forget an operator, and return its record. Its files go in `finish`, unless another operator takes them."""
        record = self.state.record(op_type)
        self.facts.pop(op_type, None)
        if self._stems.get(stem := self.project.settings.naming.stem(op_type)) == op_type:
            del self._stems[stem]
        self._retiring |= record.bases
        self.state.forget_operator(op_type)
        self.done.add(op_type)
        return record

    def retire_unrecorded(self, entry: Entry) -> None:
        """For a dropped operator whose record is lost: its files are unedited if they equal the present output."""
        problems = Report()
        check_entry(entry, self.project.context, problems)
        if not problems.failed:
            self._retiring |= {path: file.text for path, file in self._render(entry, problems).items()}

    def add(
        self, definition: Definition, trial: Plan, *, imported: str | None = None, former: Record | None = None
    ) -> bool:
        """Plan an operator's files on top of `trial`, and accept that only if it has no errors.

        `imported` is the definition as its source file gave it; `former` is the record under an earlier name.
        """
        entry, name = definition.entry, definition.entry.op.name
        record = former or self.state.record(name)
        trial.renaming = former is not None
        self.done.add(name)
        if not trial.report.failed:
            self._check_stem(entry, trial.report)
        check_regenerated(entry, record, self.state.settings, self.project.context, trial.report)
        applied = entry_yaml(entry, self.project.settings)
        if record.applied != applied and (was := self._applied(record)):
            from msopgen.project.pairing import check_look_ups

            check_look_ups(entry.op, was, record.bases, trial)
        tuned = bool(entry.op.compute) and is_tuned(record.bases, self.project.tree)
        files = {} if trial.report.failed else self._render(entry, trial.report, tuned)
        if entry.op.compute and (kernel := written_kernel(record.bases, self.project.tree)) and files:
            # The files that go with a written kernel stay those of an operator without a formula.
            plain = self._render(replace(entry, op=replace(entry.op, compute="")), Report())
            files |= {path: file for path, file in plain.items() if not path.startswith("tests/")}
            if record.applied != applied:
                message = f"your kernel stays, and the formula of `{name}` is the reference of its tests"
                remedy = "for the formula's own kernel, move this file away and run `msopgen update --restore`"
                trial.report.note(ProjectCode.OWN_KERNEL, message, self.project.tree.place(kernel), remedy)
        moved = [] if trial.report.failed else self._place(files, record.bases, trial, name)
        self.plan.report.extend(trial.report.diagnostics)
        if trial.report.failed:
            self.plan.changes += (change for change in trial.changes if change.action is Action.CONFLICT)
            for path in record.bases:
                self._retiring.pop(path, None)
            return False
        self.plan.changes += trial.changes
        self._retiring |= record.bases
        self._claims.update((path.lower(), f"`{name}`") for path in (*files, *moved))
        self._stems[self.project.settings.stem(entry.op)] = name
        self.entries.append(entry)
        self._paths += files
        self.summarise(entry, parts_for(entry.op, files.values()))
        bases = {path: file.text for path, file in files.items()}
        record = Record(bases, definition.path, imported or record.imported, applied)
        self.state.store_operator(name, self.facts[name], record)
        return True

    def check_gradient(self, op: Operator, backward: Operator | None, trial: Plan) -> None:
        """`backward` is the operator that `op.gradient` names, if the project has it."""
        check_gradient(op, backward, trial.report)
        if backward and not trial.report.failed:
            was, backward_was = (self._applied(self.state.record(each.name)) for each in (op, backward))
            if was and backward_was:
                from msopgen.project.pairing import check_gradient_order

                check_gradient_order(op, was, backward, backward_was, trial)

    def summarise(self, entry: Entry, support: Iterable[Part]) -> None:
        """Let the shared files know of an operator."""
        context = self.project.context
        facts = {name: target(name).summary(entry, context) for name in targets_for(entry, context.settings)}
        facts[_SUPPORT] = " ".join(part.path for part in support)
        self.facts[entry.op.name] = facts | ({GRADIENT: entry.op.gradient.op} if entry.op.gradient else {})

    def record_settings(self) -> None:
        self.state.store_settings(settings_yaml(self.project.settings))

    def finish(self, *, thorough: bool = False) -> None:
        """Plan the shared files, and the end of those that nothing generates any more.

        Only if `thorough` is every source searched for support that it has begun to use.
        """
        if overrides := self.project.context.renderer.overrides:
            from msopgen.targets.overrides import check_overrides

            check_overrides(Tree(overrides).shown(), self.plan.report)
        files = self._shared_files()
        if not overrides:  # which may use anything
            files = without(files, self._unused_support(files, thorough or self.upgrades))
        shared = {file.path: file for file in map(self._marked, files.values()) if not self._user_has_own(file)}
        displaced = self._switch_build()
        for path, file in shared.items():
            self._generate(self.plan, file, displaced.get(path, self.state.shared.get(path)), _SHARED)
            self._claims[path.lower()] = _SHARED
        self.state.store_shared({path: file.text for path, file in shared.items()})
        self._retire(displaced)
        if self.project.settings.opbuild and not displaced:
            from msopgen.project.toolkit_build import follow

            follow(self.plan, self.project.settings, self.state.settings, self._facts_before, self.facts)
        if self.project.settings.adopted:
            from msopgen.project.steps_left import report_steps_left

            report_steps_left(self.project, self.entries, self._paths, self._withheld, self.plan.report)

    def commit(self, intent: str, *, dry_run: bool) -> None:
        tree = self.project.tree
        changes = [change for change in self.plan.changes if change.action is not Action.CONFLICT]
        changes += (Change(path, Action.UPDATED, "", tree.read(path), data) for path, data in self.state.writes.items())
        if writes := [change for change in changes if change.writes]:
            writes += (Change(path, Action.CREATED, "", None, data) for path, data in version_note(tree).items())
            if self.upgrades:
                message = f"this upgrades the whole project to msopgen {__version__}, and older versions then refuse it"
                self.plan.report.note(ProjectCode.UPGRADED, message, tree.place(""), "upgrade the whole team")
        if dry_run:
            journal.verify(tree, writes)
        else:
            journal.commit(tree, writes, intent, self.plan.report)

    def result(self, operators: Iterable[str], skipped: Iterable[str] = ()) -> Result:
        changes = tuple(sorted(self.plan.changes, key=lambda change: change.path))
        found, waivers = dict.fromkeys(self.plan.report.diagnostics), self.project.settings.allow
        diagnostics = tuple(judged(item, waivers) if item.severity is Severity.WARNING else item for item in found)
        return Result(self.project.root, tuple(operators), changes, diagnostics, tuple(skipped))

    def _applied(self, record: Record) -> Operator | None:
        """The operator that a record's files were generated from."""
        entry = entry_from_text(record.applied, "", self.project.settings, Report()) if record.applied else None
        return entry.op if entry else None

    def _switch_build(self) -> Bases:
        """The build files that give way to those of another layout, each with its present text as its base."""
        if not (self.settings_changed and self.project.settings.layout is Layout.ASCENDC):
            return {}
        from msopgen.project.toolkit_build import switch

        return switch(self.plan, self.project.settings, self.state)

    def _retire(self, displaced: Bases) -> None:
        tree = self.project.tree
        kept = {
            path: base
            for path, base in self.state.kept.items()
            if path.lower() not in self._claims and tree.exists(path)
        }
        for path, base in sorted({**self._retiring, **self.state.shared, **displaced}.items()):
            if path.lower() not in self._claims and self.plan.retire(path, base):
                kept[path] = base
                self.project.warn_left_behind(path, self.plan.report)
        self.state.store_kept(kept)

    def _check_stem(self, entry: Entry, report: Report) -> None:
        name, stem = entry.op.name, self.project.settings.stem(entry.op)
        if path := self.project.vendor_operators.get(name):
            message = (
                f"the project already has `{name}`, made by the vendor's tool, and its files are never overwritten"
            )
            remedy = "move that operator's files out of the project, append it again, and bring your kernel code over"
            report.error(ProjectCode.VENDOR_OPERATOR, message, self.project.tree.place(path), remedy)
        elif (other := self._stems.get(stem, name)) != name:
            message = f"`{name}` and `{other}` would both have their files named `{stem}`"
            report.error(ProjectCode.SHARED_FILE_NAME, message, entry.op.place, "rename one of the operators")

    def _render(self, entry: Entry, report: Report, tuned: bool = False) -> dict[str, File]:
        context = replace(self.project.context, is_tuned=tuned)
        targets = targets_for(entry, context.settings)
        files = _by_path(file for name in targets for file in target(name).files(entry, context))
        for path in files:
            if other := self._claims.get(path.lower()):
                message = f"`{entry.op.name}` and {other} would both write {path}"
                report.error(ProjectCode.SHARED_FILE_NAME, message, entry.op.place, "rename one of the operators")
        return files

    def _place(self, files: Mapping[str, File], bases: Bases, plan: Plan, owner: str) -> list[str]:
        """Plan one operator's files. Returns the former paths of those that are renamed with their edits."""
        vanished = {path: base for path, base in bases.items() if path not in files}
        moves = edited_predecessors(plan, vanished, [file for path, file in files.items() if path not in bases])
        for path, file in files.items():
            if path in moves:
                plan.move(moves[path], vanished[moves[path]], file)
            else:
                self._generate(plan, file, bases.get(path), owner)
        return list(moves.values())

    def _generate(self, plan: Plan, file: File, base: str | None, owner: str) -> None:
        path, tree = file.path, self.project.tree
        other = self._claims.get(path.lower())
        if base is None and not other and tree.exists(path):
            base = self._retiring.get(path, self.state.kept.get(path))
            if base is None and (stored := self.state.owner(path)) not in (None, owner):
                other = f"`{stored}`"
        if other:
            message = f"this file of {other} is also needed by {owner if owner == _SHARED else f'`{owner}`'}"
            plan.report.error(ProjectCode.SHARED_FILE_NAME, message, tree.place(path), "rename one of the operators")
        elif base and is_for_another_signature(file, base, tree):
            plan.displace(file, "this file was generated for other ports or attributes than the definition has")
        else:
            plan.generate(file, base)

    def _shared_files(self) -> dict[str, File]:
        names = sorted(self.facts)
        files: list[File] = []
        for name in TARGETS:
            if summaries := {op_type: self.facts[op_type][name] for op_type in names if name in self.facts[op_type]}:
                files += target(name).shared(summaries, self.project.context)
        return _by_path(files)

    def _unused_support(self, files: Mapping[str, File], thorough: bool) -> Iterable[Part]:
        uses, own = {facts.get(_SUPPORT) for facts in self.facts.values()}, OwnCode(self.state)
        for part in PARTS:
            if part.path in files and not any(used is None or part.path in used for used in uses):
                is_there = self.project.tree.exists(part.path)
                if not (own.may_rely_on(part) if is_there else thorough and own.user_of(part)):
                    yield part

    def _marked(self, file: File) -> File:
        """A file that was edited before there were marks gets none: it could conflict with a licence header."""
        with_mark, base = marked(file), self.state.shared.get(file.path)
        if with_mark is file or base is None or has_mark(base) or not self.plan.is_edited(file.path, base):
            return with_mark
        return file

    def _user_has_own(self, file: File) -> bool:
        """Whether a file of the user's own, or of the vendor's tool, serves in place of this one."""
        path, tree = file.path, self.project.tree
        if path in self.state.shared or path in self.state.kept:
            return False
        theirs = path if tree.exists(path) else None
        if path == "README.md" and not theirs:
            theirs = next((name for name in tree.names("") if name.lower().partition(".")[0] == "readme"), None)
        if not theirs or not (path in _OPTIONAL_FILES or self.project.settings.adopted):
            return False
        if theirs == path and not self.plan.is_edited(path, file.text):
            return False
        if path in _OPTIONAL_FILES and not self.state.shared:
            self.plan.leave(path, Action.SKIPPED, f"you have your own {theirs}")
        self._withheld.append(file)
        return True


def _by_path(files: Iterable[File]) -> dict[str, File]:
    """Targets may share a file, as long as they agree on it."""
    found: dict[str, File] = {}
    for file in files:
        file = file._replace(text=normalise(file.text))
        if found.setdefault(file.path, file) != file:
            raise RuntimeError(f"two targets give different texts for {file.path}")
    return found
