"""The rules for a project's folder."""

from __future__ import annotations

import posixpath
from collections.abc import Collection
from dataclasses import replace
from itertools import zip_longest

from msopgen.checking.agreement import check_agreement
from msopgen.checking.ascendc_build import check_layout
from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import KERNEL_PARTS
from msopgen.checking.files import CPP, Files, is_build_file
from msopgen.checking.parsers import parse_json
from msopgen.checking.untried import check_shapes, note_untested
from msopgen.diagnostics import MsopgenError, Report, counted
from msopgen.model.settings import Entry
from msopgen.project.built_in import warn_of_built_in
from msopgen.project.reading import SETTINGS_FILE, Project, require_project
from msopgen.project.updating import pending
from msopgen.syntax.text import decode
from msopgen.waivers import Waiver
from msopgen.workspace.changes import Action, Change
from msopgen.workspace.codes import WorkspaceCode
from msopgen.workspace.state import State
from msopgen.workspace.tree import Tree
from msopgen.workspace.versions import is_from_earlier_version

_VERBS = {Action.CREATED: "create", Action.DELETED: "delete", Action.MERGED: "merge a change into"}
_RESTORE = "`msopgen update --restore` brings it back"
_PRESETS = "CMakePresets.json"


def check_project(tree: Tree, report: Report, waivers: Collection[Waiver] = ()) -> tuple[Project, Files]:
    """Call this under the project's lock."""
    try:
        project = require_project(tree, report)
    except MsopgenError:
        if tree.exists(SETTINGS_FILE) and SETTINGS_FILE in Files(tree, markers := Report()).unreadable:
            raise MsopgenError(markers.diagnostics) from None
        raise
    state = State(tree)
    generated = {name: bases for name in state.operators if (bases := state.record(name).bases)}
    files = Files(
        tree, report, {path: text for bases in (state.shared, *generated.values()) for path, text in bases.items()}
    )
    absent, entries = _check_pending(project, files, report)
    left = [path for path in state.kept if path in files.texts]
    for path in left:
        project.warn_left_behind(path, report)
    declarations = check_agreement(files, generated, report, adopted=project.settings.adopted, ignored=left)
    _check_includes(files, absent, left, report)
    _check_build_files(files, absent, report)
    if not any(map(is_build_file, absent)):
        check_layout(files.build, report, generated=project.settings.generates_build)
    for entry in entries:
        check_shapes(entry, report)
    note_untested(declarations, files, report)
    own = {item.op_type: item.place for item in declarations if item.slot.part in KERNEL_PARTS}
    warn_of_built_in(
        own | {entry.op.name: entry.op.place for entry in entries}, report, (*project.settings.allow, *waivers)
    )
    return project, files


def _check_pending(project: Project, files: Files, report: Report) -> tuple[set[str], list[Entry]]:
    """Returns the generated files that the user has deleted, and the operators that can be generated."""
    try:
        result, entries = pending(project)
        changes, diagnostics = result.changes, result.diagnostics
    except MsopgenError as error:
        changes, diagnostics, entries = (), error.diagnostics, []
    conflicted = {files.place(path).file for path in files.unreadable}
    for item in diagnostics:
        if item.code in (WorkspaceCode.CONFLICT, WorkspaceCode.WOULD_OVERWRITE) and item.help:
            item = replace(item, help=item.help.replace("run again with", "run `msopgen update` with"))
        if not (item.place and item.place.file in conflicted):
            report.extend([item])
    writes = [change for change in changes if change.writes]
    if writes and is_from_earlier_version(project.tree):
        message = f"an earlier msopgen made the project, which leaves {counted(len(writes), 'file')} out of date"
        remedy = "run `msopgen update`, after which older versions refuse the project; `--dry-run` shows the changes"
        report.error(CheckCode.OUT_OF_DATE, message, project.tree.place(""), remedy)
        writes = []
    for change in writes:
        message = f"`msopgen update` would {_VERBS.get(change.action, 'change')} this file"
        remedy = "run `msopgen update`; with `--dry-run` it shows the change"
        report.error(CheckCode.OUT_OF_DATE, message, files.place(change.path, _first_difference(change)), remedy)
    return {change.path for change in changes if change.action is Action.ABSENT}, entries


def _first_difference(change: Change) -> int | None:
    if change.before is None or change.after is None:
        return None
    pairs = zip_longest(*(decode(data)[0].split("\n") for data in (change.before, change.after)))
    return next((number for number, (old, new) in enumerate(pairs, 1) if old != new), None)


def _check_includes(files: Files, absent: set[str], left: Collection[str], report: Report) -> None:
    """A deleted header is a finding only while something includes it. Other headers may come from anywhere."""
    names = {posixpath.basename(path) for path in absent if path.endswith(CPP)}
    for path, text in files.texts.items():
        own = posixpath.splitext(path)[0] + ".h"
        wanted = names if own in files.texts else {*names, posixpath.basename(own)}
        if not path.endswith(CPP) or path in left or not any(f'{name}"' in text for name in wanted):
            continue
        for header, place in files.includes(path):
            if header in absent:
                report.error(CheckCode.MISSING_DELIVERABLE, f"this includes {header}, which is gone", place, _RESTORE)
            elif header == own and not any(each.endswith(f"/{posixpath.basename(own)}") for each in files.texts):
                message = f"this includes {header}, which does not exist"
                report.error(CheckCode.MISSING_DELIVERABLE, message, place, "restore it from version control")


def _check_build_files(files: Files, absent: set[str], report: Report) -> None:
    if _PRESETS in files.texts.keys() - files.unreadable:
        parse_json(files, _PRESETS, report)
    if {"build.sh", "CMakeLists.txt"} <= absent:
        return  # the user builds in a way of their own
    for path in sorted(absent):
        name = posixpath.basename(path)
        used = name in ("build.sh", "CMakeLists.txt", _PRESETS) or name.removesuffix(".py") in files.build_text
        if (is_build_file(path) and used) or path == "custom.proto":
            report.error(CheckCode.MISSING_DELIVERABLE, "the build needs this file", files.place(path), _RESTORE)
