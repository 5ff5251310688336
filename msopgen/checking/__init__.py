"""`check`: find what is wrong with definition files, projects and templates. It writes to none of them."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from msopgen.checking.accepting import accepted, as_error, stated_waivers, with_waivers
from msopgen.checking.codes import CheckCode
from msopgen.checking.kernels import check_kernels
from msopgen.checking.paths import sort_paths
from msopgen.diagnostics import Diagnostic, MsopgenError, Place, Report, UsageError
from msopgen.project.codes import ProjectCode
from msopgen.project.options import Options, Words
from msopgen.project.reading import open_project
from msopgen.project.result import Result
from msopgen.waivers import Waiver
from msopgen.workspace.lock import read_lock
from msopgen.workspace.tree import Tree, os_errors

__all__ = ["check"]


def check(
    *paths: str | os.PathLike[str],
    compile: bool = False,
    templates: bool | str | os.PathLike[str] = False,
    strict: bool = False,
    allow: Words = None,
    compute_unit: Words = None,
    framework: Words = None,
    language: str | None = None,
    layout: str | None = None,
    operator: Words = None,
    naming: str | None = None,
    bind: Words = None,
    defines: Mapping[str, str] | None = None,
) -> tuple[Diagnostic, ...]:
    """Check definition files and projects, by default the project in the current folder. A finding is an error.

    The options are those of `msopgen check`. `templates` is True for the built-in templates, or a folder of overrides.
    Faults in what is checked are returned; only a bad option raises `MsopgenError`.
    """
    from msopgen.project.generation import generate

    Options.parse(
        framework=framework, compute_unit=compute_unit, language=language, layout=layout, naming=naming, bind=bind
    )
    waivers, report = stated_waivers(allow), Report()
    subjects = sort_paths(
        [*map(Path, paths)] or ([] if templates else [Path()]), report, folders_are_overrides=templates is True
    )
    overrides: list[Path | None] = [*subjects.overrides]
    if not isinstance(templates, bool):
        overrides += sort_paths([Path(templates)], report, folders_are_overrides=True).overrides
    gen = partial(
        generate,
        compute_unit=compute_unit or "aicpu",
        framework=framework,
        language=language,
        layout=layout,
        operator=operator,
        all_operators=not operator,
        keep_going=True,
        runs_python=False,
        naming=naming,
        bind=bind,
        defines=defines,
        waivers=waivers,
    )
    for path in subjects.definitions:
        with _collecting(path, report) as own:
            _check_definitions(path, gen, own, compile=compile)
    for path, sources in subjects.kernels.items():
        with _collecting(path, report) as own:
            check_kernels(sources, own, compile=compile)
    for root in chain(subjects.projects, *subjects.repositories.values()):
        with _collecting(Tree(root).shown(), found := Report()) as own:
            folder = _check_project(Tree(root), own, waivers, compile=compile)
            overrides += [folder] if templates is True and folder else []
        report.extend(with_waivers(Tree(root), found.diagnostics))
    if not subjects.definitions and any((compute_unit, framework, language, layout, operator, naming, bind, defines)):
        remedy = "a project has its options in msopgen.yaml"
        report.warning(ProjectCode.NO_EFFECT, "the options of `gen` apply only to definition files", help=remedy)
    if templates is True and not overrides and not subjects.missing:
        overrides = [None]
    for folder in dict.fromkeys(overrides):
        from msopgen.checking.templates import check_templates

        with _collecting(folder or Path(), report) as own:
            check_templates(folder, own)
    judged = accepted(dict.fromkeys(report.diagnostics), waivers)
    return tuple(map(as_error, judged) if strict else judged)


@contextmanager
def _collecting(subject: Path, report: Report) -> Iterator[Report]:
    """A fault in one subject does not keep the others from being checked. It is the place of what has no other."""
    own = Report()
    try:
        with os_errors(Tree(subject), "remove the cause and run the check again"):
            yield own
    except UsageError:
        raise
    except MsopgenError as error:
        own.extend(error.diagnostics)
    report.extend(item if item.place else replace(item, place=Place(str(subject))) for item in own.diagnostics)


def _check_definitions(path: Path, gen: Callable[..., Result], report: Report, *, compile: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="msopgen-") as scratch:
        tree = Tree(Path(scratch, "project"))
        report.extend(gen(path, tree.root, dry_run=not compile).diagnostics)
        if compile:
            from msopgen.checking.compiling import compile_kernels, compile_project
            from msopgen.checking.files import Files

            compile_project(files := Files(tree, compiled := Report()), compiled)
            compile_kernels(open_project(tree.root), files, compiled)
            for item in compiled.diagnostics:
                generated = str(item.place).removeprefix(str(tree.shown())).lstrip("/") if item.place else ""
                message = f"{item.message}, in the generated {generated}" if generated else item.message
                report.extend([replace(item, message=message, place=Place(str(path)))])


def _check_project(tree: Tree, report: Report, waivers: Sequence[Waiver], *, compile: bool) -> Path | None:
    """Returns the project's folder of overrides."""
    from msopgen.checking.whole_project import check_project

    with read_lock(tree):
        project, files = check_project(tree, report, waivers)
        if compile:
            from msopgen.checking.compiling import compile_kernels, compile_project

            left = () if project.settings.adopted else project.left_behind
            compile_project(files, report, wanted=lambda each: [p for p in each.sources if tree.full(p) not in left])
            compile_kernels(project, files, report)
            if not report.failed and not any(item.code is CheckCode.CHECKED_WITH for item in report.diagnostics):
                message = "nothing was compiled, since no C++ source was found in the folders that CANN builds"
                report.error(
                    CheckCode.NOT_CHECKED, message, tree.place(""), "leave out `--compile`, or name another folder"
                )
    folder = project.settings.templates and Tree(tree.root / project.settings.templates).shown()
    return folder if folder and folder.is_dir() else None
