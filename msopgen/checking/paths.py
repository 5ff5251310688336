"""What each path given to `check` stands for. A commit hook passes any number of a project's files, and means it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from msopgen.checking.files import is_project_file
from msopgen.checking.kernels import is_kernel_source, kernel_sources
from msopgen.diagnostics import Place, Report
from msopgen.host.aicpu.options import IN_REPOSITORY
from msopgen.project import vendor
from msopgen.project.codes import ProjectCode
from msopgen.project.reading import SETTINGS_FILE
from msopgen.project.repository import operator_folders
from msopgen.workspace.tree import STATE, Tree


@dataclass
class Subjects:
    definitions: list[Path] = field(default_factory=list)
    projects: list[Path] = field(default_factory=list)
    repositories: dict[Path, list[Path]] = field(default_factory=dict)  # each with the projects below it
    kernels: dict[Path, list[Path]] = field(default_factory=dict)  # the Ascend C sources of no project
    overrides: list[Path] = field(default_factory=list)
    missing: list[Path] = field(default_factory=list)  # folders of overrides that do not exist


def sort_paths(paths: Iterable[Path], report: Report, *, folders_are_overrides: bool) -> Subjects:
    subjects = Subjects()
    for path in dict.fromkeys(paths):
        is_folder = os.path.isdir(path)  # noqa: PTH112 - pathlib raises on a folder that may not be entered
        is_absent = not os.path.lexists(path) and not path.suffix
        if root := (path if _is_project(path) else None) if is_folder else _project_of(path):
            subjects.projects.append(root.resolve().parent if root.resolve().name == IN_REPOSITORY else root)
        elif folders_are_overrides and is_folder:
            subjects.overrides.append(path)
        elif folders_are_overrides and is_absent:
            subjects.missing.append(path)
            message = "this folder of templates does not exist"
            report.error(ProjectCode.NO_TEMPLATES, message, Place(str(path)), "correct the path")
        elif is_folder and (below := operator_folders(path)):
            subjects.repositories[path] = below
        elif sources := kernel_sources(path) if is_folder else [path] * is_kernel_source(path):
            subjects.kernels[path] = sources
        else:
            (subjects.projects if is_folder or is_absent else subjects.definitions).append(path)
    subjects.projects = list(dict.fromkeys(Tree(root).root for root in subjects.projects))
    return subjects


def _is_project(folder: Path) -> bool:
    tree = Tree(folder)
    try:
        return tree.exists(SETTINGS_FILE) or tree.exists(STATE) or vendor.layout_of(tree) is not None
    except OSError:
        return False


def _project_of(file: Path) -> Path | None:
    """The project that a file is part of. A definition that merely lies in its folder is not."""
    file = Path(os.path.abspath(file))  # noqa: PTH100 - a link in a project is the project's, wherever it leads
    if not os.path.lexists(file) or not (root := next(filter(_is_project, file.parents), None)):
        return None
    return root if is_project_file(file.relative_to(root).as_posix()) else None
