"""Give a folder that has only sources the files that build them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from msopgen.diagnostics import Code, Report, failure
from msopgen.host.build.toolkit import Toolkit
from msopgen.model.files import File
from msopgen.model.settings import Layout
from msopgen.project import toolkit_build
from msopgen.project.build_files import PRESETS, BuildFiles
from msopgen.project.codes import ProjectCode
from msopgen.project.reading import Project, find_project
from msopgen.targets import build
from msopgen.targets.ascendc import build as ascendc_build
from msopgen.workspace import journal
from msopgen.workspace.changes import Action, Change
from msopgen.workspace.lock import write_lock
from msopgen.workspace.tree import Tree


class BareSourcesCode(Code):
    NO_BUILD_SCRIPT = "The folder to compile has no build.sh, and none can be added."
    BUILD_FILES_ADDED = "The folder had only sources, and now has build files."


def add_build_files(tree: Tree, require_toolkit: Callable[[], Toolkit], report: Report) -> None:
    """Nothing that the folder has is changed."""
    if tree.exists("build.sh") and not _lacks_toolkit_files(tree):
        return
    with write_lock(tree, report, dry_run=False):
        project = find_project(tree, Report())
        if project is None or project.settings.generates_build:
            remedy = "`msopgen update --restore` brings it back" if project else "give `-i` the project's own folder"
            raise failure(BareSourcesCode.NO_BUILD_SCRIPT, "there is no build.sh here", tree.place(""), remedy)
        toolkit, classic = require_toolkit(), project.settings.layout is Layout.CLASSIC
        changes = _classic(project, report) if classic else _ascendc(project, toolkit)
        journal.commit(tree, changes, "add build files", report)
    names = dict.fromkeys(re.sub("^(cmake|scripts)/.*", r"\1/", change.path) for change in changes)
    message = f"added build files for vendor `{project.settings.vendor}`: {', '.join(names)}"
    report.note(BareSourcesCode.BUILD_FILES_ADDED, message, tree.place(""))


def _lacks_toolkit_files(tree: Tree) -> bool:
    """People keep the toolkit's `cmake` and `scripts` folders out of version control."""
    return bool(BuildFiles(tree).calls("opbuild")) and not (tree.exists("cmake") and tree.exists("scripts"))


def _classic(project: Project, report: Report) -> list[Change]:
    for folder in ("op_proto", "cpukernel/impl"):
        for path in project.tree.walk(folder):
            if path.endswith((".cc", ".cpp")) and path.rpartition("/")[0] != folder:
                message = "the added build files compile only the sources that stand directly in their folder"
                report.warning(ProjectCode.STEP_LEFT, message, project.tree.place(path), f"move it into {folder}")
    context = replace(project.context, settings=replace(project.settings, adopted=False))
    files = list(build.project_files(context, aicpu=bool(project.tree.names("cpukernel/impl"))))
    return _own_files(project.tree, files, needed=[file.path for file in files])


def _ascendc(project: Project, toolkit: Toolkit) -> list[Change]:
    tree, settings, entries = project.tree, project.settings, project.entries()
    units = [unit for entry in entries for unit in entry.units] + (list(settings.units) if settings.adopted else [])
    series = sorted({unit.series for unit in units})
    if not series and not tree.exists(PRESETS):
        remedy = 'name one in the operator\'s definition in op_host, as in `AICore().AddConfig("ascend910b")`'
        raise failure(BareSourcesCode.NO_BUILD_SCRIPT, "the sources name no chip to build for", tree.place(""), remedy)
    wants_opbuild = bool(BuildFiles(tree).calls("opbuild")) or not toolkit.has_asc
    # The ASC package also builds tiling data of the older style.
    opbuild = wants_opbuild or (settings.opbuild and toolkit.project_template is not None)
    _require_fitting_files(tree, opbuild=opbuild)
    context = replace(project.context, settings=replace(settings, opbuild=opbuild))
    plugins = [each for each in ascendc_build.PLUGINS if tree.names(f"framework/{each.value}_plugin")]
    files = list(ascendc_build.plugin_files(plugins, context))
    if opbuild:
        return _own_files(tree, files) + toolkit_build.missing_files(tree, toolkit, context, series)
    return _own_files(tree, [*files, *ascendc_build.project_files(series, context)])


def _require_fitting_files(tree: Tree, *, opbuild: bool) -> None:
    """An operator from a larger repository has CMake files that work only there."""
    build = BuildFiles(tree)
    for path, call in (
        ("CMakeLists.txt", "project"),
        ("op_host/CMakeLists.txt", "opbuild" if opbuild else "npu_op_code_gen"),
    ):
        if tree.exists(path) and not any(command.path == path for command in build.calls(call)):
            message = f"there is no build.sh, and this does not call `{call}`, as the build for this toolkit needs"
            remedy = "move the folder's CMakeLists.txt files away to get a whole build, or build it where it belongs"
            raise failure(BareSourcesCode.NO_BUILD_SCRIPT, message, tree.place(path), remedy)


def _own_files(tree: Tree, files: list[File], needed: Sequence[str] = ()) -> list[Change]:
    """Another file can stand in for one of msopgen's, unless that one is `needed`."""
    for file in files:
        if file.path in needed and tree.exists(file.path) and tree.text(file.path) != file.text:
            message = "there is no build.sh, and the one that msopgen can add does not go with this file"
            remedy = "restore build.sh, or move this file away to get a whole build"
            raise failure(BareSourcesCode.NO_BUILD_SCRIPT, message, tree.place(file.path), remedy)
    missing = (file for file in files if not tree.exists(file.path))
    return [Change(file.path, Action.CREATED, "", None, file.text.encode(), file.executable) for file in missing]
