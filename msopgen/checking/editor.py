"""`editor`: the commands that compile each source, as clangd and other editors' tools read them."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msopgen.checking.codes import CheckCode
from msopgen.checking.files import SOURCES, Files
from msopgen.checking.libraries import emulator_of, libraries
from msopgen.diagnostics import Diagnostic, MsopgenError, Report, failure
from msopgen.host.build.compiler import find_compiler, user_flags
from msopgen.host.build.toolkit import find_toolkit
from msopgen.model.operator import Operator
from msopgen.project.reading import Project, open_project
from msopgen.readers import read_definitions
from msopgen.syntax.text import decode
from msopgen.workspace.codes import WorkspaceCode
from msopgen.workspace.single_file import write_file
from msopgen.workspace.tree import Tree, os_errors

DATABASE = "compile_commands.json"
_MARK = "msopgen-editor"  # each command's `output`, by which the file is known to be replaceable


class Written(NamedTuple):
    path: Path
    sources: int
    diagnostics: tuple[Diagnostic, ...]


def write_compile_commands(folder: str | os.PathLike[str], *, force: bool = False) -> Written:
    """`force` replaces a file that something else wrote."""
    project, report = open_project(folder), Report()
    tree, compiler = project.tree, find_compiler()
    with os_errors(tree):
        if tree.resolve(DATABASE) != DATABASE:
            message = "this is a symbolic link, and msopgen does not write through it"
            raise failure(WorkspaceCode.IN_THE_WAY, message, tree.place(DATABASE), "delete the link")
        commands = [
            {
                "directory": str(tree.root),
                "file": str(tree.full(path)),
                "arguments": [*compiler, *flags, "-c", str(tree.full(path))],
                "output": _MARK,
            }
            for path, flags in _flags(project, Files(tree, Report()), report)
        ]
        data = (json.dumps(commands, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "surrogateescape")
        before = tree.text(DATABASE)
        write_file(tree.shown(DATABASE), data, replace=force or _MARK in before or before == "[]\n", dry_run=False)
        _ignore_in_git(tree, report)
    return Written(tree.shown(DATABASE), len(commands), tuple(report.diagnostics))


def _flags(project: Project, files: Files, report: Report) -> Iterator[tuple[str, Sequence[str]]]:
    for library in (library for library in libraries(files, find_toolkit()) if library.sources):
        if not library.headers.folders:
            message = f"the sources in {library.folder} are left out, since the framework's headers were not found"
            report.note(CheckCode.NOT_CHECKED, message, files.place(""), library.headers.description)
            continue
        if library.headers.description:
            report.note(CheckCode.CHECKED_WITH, f"the commands use {library.headers.description}", files.place(""))
        yield from ((path, [*library.arguments, *user_flags()]) for path in library.sources)
    if files.below("op_kernel", SOURCES):
        yield from _kernel_flags(project, files, report).items()


def _kernel_flags(project: Project, files: Files, report: Report) -> dict[str, Sequence[str]]:
    """Always with the emulator's headers, since only the toolkit's own compiler reads the toolkit's."""
    from msopgen.host.ascendc.programs import POISONING

    emulator = emulator_of(project)
    flags = dict.fromkeys(files.below("op_kernel", SOURCES), emulator.plain_kernel_flags)
    signatures = {op.name: op for op in _signatures(project, emulator.operators)}
    for op_type in emulator.operators:
        try:
            op = signatures.get(op_type)
            sketched = emulator.sketched_command(op, project.settings.stem(op)) if op else None
            source = sketched or emulator.kernel_command(op_type)
            flags[os.path.relpath(source.path, project.root)] = source.flags
        except MsopgenError as error:
            message = f"the kernel of `{op_type}` gets no dtypes and no tiling data, since its host code does not run"
            remedy = "`msopgen check --compile` says why; then run `msopgen editor` again"
            report.warning(CheckCode.NOT_CHECKED, message, error.diagnostics[0].place or files.place(""), remedy)
    # These act only when a kernel runs, and clangd refuses one of them.
    return {path: [flag for flag in each if flag not in POISONING] for path, each in flags.items()}


def _signatures(project: Project, op_types: Collection[str]) -> Sequence[Operator]:
    """From the definitions, or else as far as the sources can be read."""
    defined = project.definitions(Report())
    if defined.keys() >= set(op_types):
        return [definition.entry.op for definition in defined.values()]
    return read_definitions(project.root).operators


def _ignore_in_git(tree: Tree, report: Report) -> None:
    """The file holds this machine's paths."""
    data = tree.read(".gitignore") or b""
    text, style = decode(data)
    if any(line.strip().lstrip("/") == DATABASE for line in text.split("\n")):
        return
    if tree.resolve(".gitignore") is None or (data and not os.access(tree.full(".gitignore"), os.W_OK)):
        message = f"{DATABASE} is not ignored, and this file cannot be changed"
        report.warning(WorkspaceCode.READ_ONLY, message, tree.place(".gitignore"), f"add the line `/{DATABASE}`")
        return
    write_file(tree.shown(".gitignore"), style.encode(f"{text}/{DATABASE}\n"), replace=True, dry_run=False)
    report.note(CheckCode.IGNORED_IN_GIT, f"added `/{DATABASE}`", tree.place(".gitignore"))
