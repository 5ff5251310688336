"""Check templates by what they render: every rule for a project, a parser for each language, and the compiler."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from msopgen.checking.agreement import check_agreement
from msopgen.checking.codes import CheckCode
from msopgen.checking.compiling import compile_kernels, compile_project
from msopgen.checking.files import CPP, SOURCES, Files
from msopgen.checking.libraries import Library
from msopgen.checking.matrix import Recorder, Rendering, operators, render_matrix
from msopgen.checking.parsers import parse_all
from msopgen.diagnostics import Diagnostic, MsopgenError, Place, Report, Severity, counted
from msopgen.locations import TEMPLATES
from msopgen.project.reading import Project
from msopgen.syntax.text import Style, decode
from msopgen.targets.overrides import check_overrides, template_names
from msopgen.workspace.tree import Tree

_MOST_KERNEL_BUILDS = 3  # an Ascend C kernel is compiled once for each combination of its dtypes


def check_templates(overrides: Path | None, report: Report) -> None:
    """With overrides, only what they can affect is parsed and compiled."""
    recorder = Recorder(overrides)
    names = template_names(overrides or TEMPLATES)
    if overrides and not names:
        remedy = "copy a built-in template here under its name, such as `aicpu/kernel.cc.j2`"
        report.warning(CheckCode.NOT_CHECKED, "the folder holds no template", Place(str(overrides)), remedy)
    elif overrides:
        names = check_overrides(overrides, report)
    examination = _Examination(recorder, set(names))
    for rendering in render_matrix(recorder, report):
        report.extend(examination.examine(rendering))
    what = counted(len(names), "override" if overrides else "built-in template")
    report.note(CheckCode.CHECKED_WITH, f"rendered {what} for {len(operators())} operators", examination.place)


class _Examination:
    def __init__(self, recorder: Recorder, subjects: set[str]) -> None:
        self.recorder = recorder
        self.subjects = subjects  # the templates under test
        self.place = Place(str(recorder.overrides or TEMPLATES))
        self._done: set[tuple[str, ...]] = set()  # paths and texts, since kinds of project have files in common
        self._reported: set[object] = set()
        self._has_failed = False  # a kernel's build starts with the host's, and would only repeat the error

    def examine(self, rendering: Rendering) -> Iterator[Diagnostic]:
        files = rendering.files.values()
        affected = {name for name in self.recorder.variables if self.recorder.parts(name) & self.subjects}
        touched = [file.path for file in files if self.recorder.sources.get(file.text) in affected]
        if not touched:
            return
        report = Report()
        with tempfile.TemporaryDirectory(prefix="msopgen-") as folder:
            tree = Tree(folder)
            for file in files:
                tree.full(file.path).parent.mkdir(parents=True, exist_ok=True)
                tree.full(file.path).write_bytes(Style().encode(file.text))
            on_disk = Files(tree, report)
            check_agreement(on_disk, rendering.generated, report, adopted=rendering.settings.adopted)
            parse_all(on_disk, self._new((path for path in touched if not path.endswith(CPP)), on_disk), report)
            self._compile(on_disk, [path for path in touched if path.endswith(CPP)], rendering, report)
            for diagnostic in report.diagnostics:
                # Nobody has every framework, and the built-in templates are no work of the user's.
                if diagnostic.code is CheckCode.NOT_CHECKED and not self.recorder.overrides:
                    diagnostic = replace(diagnostic, severity=Severity.NOTE)
                yield from self._blame(diagnostic, rendering, tree)

    def _new(self, paths: Iterable[str], files: Files) -> list[str]:
        """Those that have not been examined before, with these very headers."""
        keys = {}
        for path in filter(files.texts.__contains__, paths):
            parts = files.reached_from(path) if path.endswith(CPP) else [path]
            keys[path] = (path, *(files.texts[part] for part in parts))
        new = [path for path, key in keys.items() if key not in self._done]
        self._done.update(keys.values())
        return new

    def _compile(self, files: Files, touched: list[str], rendering: Rendering, report: Report) -> None:
        def wanted(library: Library) -> list[str]:
            # A framework that is not installed leaves the check incomplete only for its own templates.
            folders = (library.folder, *(library.borrows_from if library.headers.folders else ()))
            affected = any(path.startswith(folders) for path in touched)
            return self._new(library.sources, files) if affected else []

        try:
            if touched:
                compile_project(files, report, strict=True, wanted=wanted)
            self._has_failed |= any(item.code is not CheckCode.NOT_CHECKED for item in report.errors)
            if not self._has_failed and any(path.startswith("op_kernel/") for path in touched):
                new = self._new(files.below("op_kernel", SOURCES), files)
                cheap = (op.name for op in operators() if op.column_count <= _MOST_KERNEL_BUILDS)
                op_types = [name for name in cheap if not set(new).isdisjoint(rendering.generated.get(name, ()))]
                compile_kernels(Project(files.tree, rendering.settings), files, report, op_types)
        except MsopgenError as error:  # no compiler, or no toolkit where one is named: the other checks still count
            report.extend(error.diagnostics)

    def _blame(self, item: Diagnostic, rendering: Rendering, tree: Tree) -> Iterator[Diagnostic]:
        """Move a finding from the rendered file to its template. Of a fault that many operators show, one is enough."""
        path = os.path.relpath(item.place.file, tree.root) if item.place else ""
        file = rendering.files.get(path)
        if file is None or item.place is None:
            yield replace(item, place=self.place)
            return
        lines = file.text.split("\n")
        line = lines[item.place.line - 1] if item.place.line and item.place.line <= len(lines) else ""
        name = self.recorder.sources.get(file.text)
        place = self._line_in_template(name, line) if name in self.subjects and name else self.place
        owner = next((op_type for op_type, paths in rendering.generated.items() if path in paths), "")
        cause = item.message.replace(owner, "").partition(" (detected at line ")[0]  # Python's, of this rendering
        key = (item.severity, item.code, place, cause if place.line is None else "")
        if key in self._reported:
            return
        self._reported.add(key)
        where = ":".join(str(part) for part in (path, item.place.line) if part)
        quoted = f"\n    {line.strip()}" if line.strip() else ""
        message = f"{item.message}\n    in {where}, rendered for {rendering.kind}{quoted}"
        keeps_help = item.code in (CheckCode.BAD_INI_VALUE, CheckCode.BAD_INI_LINE, CheckCode.NOT_CHECKED)
        remedy = "correct the template; `msopgen gen --templates` on such an operator shows all that it renders"
        yield replace(item, message=message, place=place, help=item.help if keeps_help else remedy)

    def _line_in_template(self, name: str, rendered: str) -> Place:
        path = (self.recorder.overrides or TEMPLATES) / name
        lines = decode(path.read_bytes())[0].split("\n")
        return Place(str(path), lines.index(rendered) + 1 if lines.count(rendered) == 1 else None)
