"""A project on the disk: its settings and definitions. Nothing here writes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msopgen.diagnostics import MsopgenError, Report, did_you_mean, failure
from msopgen.model.settings import Entry, Settings
from msopgen.project.codes import ProjectCode
from msopgen.readers import entry_from_text, read_entry, read_settings
from msopgen.readers.encodings import refuse_guesses
from msopgen.syntax.codes import SyntaxCode
from msopgen.workspace.codes import WorkspaceCode
from msopgen.workspace.lock import read_lock
from msopgen.workspace.state import State
from msopgen.workspace.tree import Tree, is_safe
from msopgen.workspace.versions import require_version
from msopgen.writers import definitions_yaml

if TYPE_CHECKING:
    from msopgen.targets.base import Context

SETTINGS_FILE = "msopgen.yaml"
DEFINITIONS = "ops"
# Without one of these, a folder holds no project that another tool made.
_SOURCE_FOLDERS = frozenset(("op_host", "op_kernel_aicpu", "cpukernel", "tbe"))


class Definition(NamedTuple):
    entry: Entry
    path: str  # normally `ops/<stem>.yaml`, but users may name the file as they like


class Project:
    def __init__(self, tree: Tree, settings: Settings) -> None:
        self.tree = tree
        self.settings = settings

    @property
    def root(self) -> Path:
        return self.tree.root

    @cached_property
    def context(self) -> Context:
        from msopgen.targets.base import Context
        from msopgen.targets.render import Renderer

        overrides = None if self.settings.templates is None else self.root / self.settings.templates
        if overrides and not overrides.is_dir():
            message = f"the template folder `{os.path.normpath(overrides)}` does not exist"
            remedy = f"correct `--templates`, or `templates` in {SETTINGS_FILE}, which is relative to the project"
            raise failure(ProjectCode.NO_TEMPLATES, message, help=remedy)
        if not self.settings.adopted:
            return Context(self.settings, Renderer(overrides))
        from msopgen.project import vendor

        return Context(self.settings, Renderer(overrides), vendor.kernel_library(self.tree) or Context.kernel_library)

    def entries(self) -> tuple[Entry, ...]:
        """Every operator that has a definition, in the order of the files."""
        report = Report()
        definitions = self.definitions(report)
        report.raise_if_failed()
        return tuple(definition.entry for definition in definitions.values())

    def entry(self, op_type: str) -> Entry:
        """One operator. The others are read only if its file has an unusual name."""
        if op_type.isidentifier() and self.tree.exists(path := self.usual_path(op_type)):
            report = Report()
            found = self.definitions(report, [path])
            report.raise_if_failed()
            if op_type in found:
                return found[op_type].entry
        entries = {entry.op.name: entry for entry in self.entries()}
        if op_type not in entries:
            raise self.no_such_operator(op_type, entries)
        return entries[op_type]

    def op_types(self) -> list[str]:
        """The operators that have a definition. Only files that the stored state does not account for are read."""
        paths = set(self.definition_paths())
        known = {path: name for name in State(self.tree).operators if (path := self.usual_path(name)) in paths}
        return sorted({*known.values(), *self.definitions(Report(), sorted(paths - known.keys()))})

    def is_current(self, op_type: str) -> bool:
        """False if the definition means something else than when the files were generated; newer templates aside."""
        generated = self._generated(op_type)
        # NaN, a possible default, is unequal to itself, so compare what is printed.
        return generated is None or definitions_yaml([generated.op]) == definitions_yaml([self.entry(op_type).op])

    def _generated(self, op_type: str) -> Entry | None:
        """The definition that the operator's files were generated from."""
        return entry_from_text(State(self.tree).record(op_type).applied, op_type, self.settings, Report())

    def definitions(self, report: Report, paths: Iterable[str] | None = None) -> dict[str, Definition]:
        """The files that can be read, by OpType."""
        found: dict[str, Definition] = {}
        for path in self.definition_paths() if paths is None else paths:
            own = Report()
            if self.tree.full(path).is_fifo():  # the reader would wait on it
                report.error(
                    WorkspaceCode.IN_THE_WAY, "this has to be a plain file", self.tree.place(path), "delete it"
                )
                continue
            entry = read_entry(self.tree.shown(path), self.settings, own)
            if entry and any(item.code is SyntaxCode.GUESSED_ENCODING for item in own.diagnostics):
                own.operator = entry.op.name
                generated = self._generated(entry.op.name)
                refuse_guesses(entry.op, own.diagnostics[:], own, generated.op if generated else None)
            report.extend(own.diagnostics)
            if (
                entry
                and not own.failed
                and (first := found.setdefault(entry.op.name, Definition(entry, path))).path != path
            ):
                message = f"`{entry.op.name}` is also defined in {first.path}"
                report.error(ProjectCode.DEFINED_TWICE, message, self.tree.place(path), "delete or rename one of them")
        return found

    def definition_paths(self) -> list[str]:
        names = self.tree.names(DEFINITIONS)
        return [f"{DEFINITIONS}/{n}" for n in names if n.endswith((".yaml", ".yml")) and n[0] != "." and is_safe(n)]

    def usual_path(self, op_type: str) -> str:
        return f"{DEFINITIONS}/{self.settings.naming.stem(op_type)}.yaml"

    @cached_property
    def vendor_operators(self) -> Mapping[str, str]:
        """The operators that the vendor's tool made here: each OpType with a file that declares it."""
        if not self.settings.adopted:
            return {}
        from msopgen.project import vendor

        ours = State(self.tree).operators
        stems = {*map(self.settings.naming.stem, ours), *(Path(path).stem for path in self.definition_paths())}
        return {name: path for name, path in vendor.operators(self.tree, stems).items() if name not in ours}

    @cached_property
    def left_behind(self) -> frozenset[Path]:
        """The edited files that are no longer generated, which builds and tests leave out."""
        return frozenset(map(self.tree.full, State(self.tree).kept))

    def warn_left_behind(self, path: str, report: Report) -> None:
        message = "this file is no longer generated, and is kept because you edited it"
        remedy = "builds and tests leave it out; delete it when you no longer need it, or rename it to go on using it"
        if not self.settings.generates_build or path.startswith("bindings/"):
            remedy = "delete it or move it out of the project, since every source in its folder is used"
        report.warning(ProjectCode.LEFT_BEHIND, message, self.tree.place(path), remedy)

    def no_such_operator(self, op_type: str, known: Iterable[str]) -> MsopgenError:
        if op_type in self.vendor_operators:
            message = f"`{op_type}` was made by the vendor's tool, so msopgen has no record of its files"
            place = self.tree.place(self.vendor_operators[op_type])
            return failure(ProjectCode.VENDOR_OPERATOR, message, place, "change or delete them by hand")
        message = f"the project has no operator `{op_type}`"
        return failure(ProjectCode.NO_SUCH_OPERATOR, message, self.tree.place(""), did_you_mean(op_type, known))


def open_project(folder: str | os.PathLike[str] = ".") -> Project:
    """A project made by msopgen or by the vendor's tool, or a folder of bare sources. Nothing is written."""
    tree = Tree(folder)
    with read_lock(tree):
        return require_project(tree, Report())


def require_project(tree: Tree, report: Report) -> Project:
    if project := find_project(tree, report):
        return project
    remedy = f"a project has {SETTINGS_FILE}, or sources in op_host, cpukernel or tbe; `msopgen gen -m 0` creates one"
    if above := next((folder for folder in tree.root.parents if os.path.lexists(folder / SETTINGS_FILE)), None):
        remedy = f"did you mean the project in `{above}`?"
    message = "this folder holds no operator project" if tree.root.is_dir() else "there is no such folder"
    raise failure(ProjectCode.NOT_A_PROJECT, message, tree.place(""), remedy)


def find_project(tree: Tree, report: Report) -> Project | None:
    if tree.exists(SETTINGS_FILE):
        tree.read(SETTINGS_FILE)  # refuses a pipe, which the reader would wait on
        own = Report()
        settings = read_settings(tree.shown(SETTINGS_FILE), own)
        if settings is None:
            require_version(tree)  # the keys of a later version would only give misleading errors
            raise MsopgenError(own.diagnostics)
        report.extend(own.diagnostics)
        return Project(tree, settings)
    # `rm -r *` leaves the records of a project that is otherwise gone.
    state = State(tree)
    records = map(state.record, state.operators)
    if any(tree.exists(path) for record in records for path in (record.path, *record.bases) if is_safe(path)):
        remedy = "restore it from version control"
        if last := state.settings:
            remedy += ", or write it again:" + f"\n{last.rstrip()}".replace("\n", "\n    ")
        raise failure(ProjectCode.NOT_A_PROJECT, "the project has lost this file", tree.place(SETTINGS_FILE), remedy)
    if tree.root.name not in _SOURCE_FOLDERS and _SOURCE_FOLDERS.isdisjoint(tree.names("")):
        return None
    from msopgen.project import vendor

    settings = vendor.settings(tree)
    return Project(tree, settings) if settings else None
