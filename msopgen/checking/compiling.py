"""A syntax check of a project's C++, on every core."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msopgen.checking.codes import CheckCode
from msopgen.checking.files import SOURCES, Files
from msopgen.checking.foreign_names import is_mistyped_header, lacking_name, missing_header
from msopgen.checking.kernels import check_kernels, self_contained_kernels
from msopgen.checking.libraries import Headers, Library, emulator_of, libraries
from msopgen.diagnostics import Diagnostic, MsopgenError, Place, Report, Severity
from msopgen.host.build.compiler import find_compiler, in_parallel, run_compiler, user_flags
from msopgen.host.build.toolkit import find_toolkit
from msopgen.host.errors import HostCode
from msopgen.host.repository.headers import is_foreign_header, missing_header_remedy
from msopgen.host.repository.layout import Repository
from msopgen.model.chips import series_of
from msopgen.project.reading import Project

if TYPE_CHECKING:
    from msopgen.host.ascendc.backend import Emulator

_MESSAGE = re.compile(r"^(.+?):(\d+):(?:(\d+):)? (?:fatal )?(error|warning): (.*)")
_CONTEXT = re.compile(r"^(?:In file included from | +from )?(.+?):(\d+)[:,](?:(\d+)[:,])?")
_CLASS = re.compile(r"\b(?:class|struct|BEGIN_TILING_DATA_DEF\s*\()\s*(\w+)")
_CAUSES = (CheckCode.DOES_NOT_COMPILE, CheckCode.NOT_CHECKED)
_KERNELS = Library("op_kernel", [], Headers((), "", stand_in=True), ("-std=c++17",))
_WITH_TOOLKIT = "`msopgen compile` builds it with a toolkit"
_SHOWN_PER_FILE = 3
# Precompiling the common headers costs as much as this many sources.
_WORTH_PRECOMPILING = 5


@dataclass(frozen=True)
class _Job:
    library: Library
    command: tuple[str, ...]
    source: str
    precompiled: Path | None


def compile_project(
    files: Files, report: Report, *, strict: bool = False, wanted: Callable[[Library], Iterable[str]] | None = None
) -> None:
    """`strict` also reports warnings. `wanted` picks among each library's sources."""
    compiler = find_compiler()
    chosen = []
    for library in libraries(files, find_toolkit()):
        sources = [path for path in (wanted(library) if wanted else library.sources) if path not in files.unreadable]
        if sources and library.headers.folders:
            chosen.append(library._replace(sources=sources))
        elif sources:
            message = f"the C++ in {library.folder} was not compiled, since the framework's headers were not found"
            report.error(CheckCode.NOT_CHECKED, message, files.place(""), library.headers.description)
    _say_which_headers(chosen, files, report)
    commands = [(*compiler, *_flags(library, strict)) for library in chosen]
    with tempfile.TemporaryDirectory(prefix="msopgen-") as scratch:
        common = [_common_headers(library, files, Path(scratch, f"{n}.h")) for n, library in enumerate(chosen)]
        precompiled = in_parallel(lambda n: _precompile(commands[n], common[n]), range(len(chosen)))
        # A library's first source goes without, which shows that its includes are enough and in a working order.
        jobs = [
            _Job(library, command, source, header if number else None)
            for library, command, header in zip(chosen, commands, precompiled, strict=True)
            for number, source in enumerate(library.sources)
        ]
        results = in_parallel(lambda job: _compile(job, files), jobs)
    for job, (failed, output) in zip(jobs, results, strict=True):
        found = list(_findings(job.library, job.source, output, files, strict))[:_SHOWN_PER_FILE]
        if failed and not found:
            message = f"the compiler failed: {output.strip()[:500] or 'it printed nothing'}"
            report.error(CheckCode.DOES_NOT_COMPILE, message, files.place(job.source), "check `CXX`")
        report.extend(found)


def compile_kernels(project: Project, files: Files, report: Report, op_types: Collection[str] | None = None) -> None:
    """Ascend C kernels, against the emulator. Their `OpDef` is built and run for this, since it gives their dtypes.

    With `op_types`, only those, and for their first chip.
    """
    if not files.below("op_kernel", SOURCES) or any(path.startswith("op_") for path in files.unreadable):
        return
    from msopgen.host.ascendc.chips import CHIPS, named

    emulator = emulator_of(project)
    if not emulator.operators and (sources := self_contained_kernels(files.tree.root / "op_kernel")):
        check_kernels(sources, report, compile=True)
    elif not emulator.operators:
        message = "no kernel in op_kernel was compiled, since no `OpDef` in op_host gives its dtypes"
        report.error(CheckCode.NOT_CHECKED, message, files.place("op_kernel"), "register each operator with `OP_ADD`")
    on_chip = cache(partial(emulator_of, project))
    for op_type in (name for name in emulator.operators if op_types is None or name in op_types):
        if not _compile_kernel(emulator, op_type, files, report) or op_types is not None:
            continue
        # Code for one chip may lie under an `#if`, or in a file of its own.
        first, *others = emulator.chips(op_type)
        seen = {named(first).architecture}
        for name in others:
            if series_of(name) not in CHIPS:
                message = (
                    f"the kernel of `{op_type}` was compiled for {first}, and not for {name}, which is not emulated"
                )
                report.note(CheckCode.NOT_CHECKED, message, files.place(""), _WITH_TOOLKIT)
            elif (architecture := named(name).architecture) not in seen:
                seen.add(architecture)
                _compile_kernel(on_chip(name), op_type, files, report, f" (for {name})")


def _compile_kernel(emulator: Emulator, op_type: str, files: Files, report: Report, suffix: str = "") -> bool:
    host_runs = False
    try:
        emulator.definition(op_type)
        host_runs = True
        refused = (item for item in emulator.compile(op_type) if item.severity is Severity.ERROR)
        report.extend(
            replace(item, place=item.place and files.tree.place(item.place.file, item.place.line)) for item in refused
        )
    except MsopgenError as error:
        problem, found = error.diagnostics[0], []
        if host_runs and problem.code is HostCode.COMPILE_FAILED:
            source = os.path.relpath(emulator.kernel_command(op_type).path, files.tree.root)
            found = list(_findings(_KERNELS, source, problem.message, files, strict=False))
        found = found[:_SHOWN_PER_FILE] or [_not_compiled(op_type, problem, files, report)]
        report.extend(replace(item, message=item.message + suffix) for item in found)
        return False
    report.note(CheckCode.CHECKED_WITH, "Ascend C kernels were compiled against msopgen's emulator", files.place(""))
    return True


def _not_compiled(op_type: str, problem: Diagnostic, files: Files, report: Report) -> Diagnostic:
    """Only a note, where a mistake in the host's sources is the cause and has been reported."""
    host = files.place("op_host").file
    causes = {item.code for item in report.errors if item.place and item.place.file.startswith(host)}
    told = problem.code is HostCode.COMPILE_FAILED and not causes.isdisjoint(_CAUSES)
    message = (
        f"the kernel of `{op_type}` was not compiled: {'its host code does not build' if told else problem.message}"
    )
    remedy = problem.help or _WITH_TOOLKIT
    severity = Severity.NOTE if told and CheckCode.DOES_NOT_COMPILE in causes else Severity.ERROR
    return Diagnostic(severity, CheckCode.NOT_CHECKED, message, files.place(""), remedy)


def _say_which_headers(chosen: list[Library], files: Files, report: Report) -> None:
    for description in dict.fromkeys(filter(None, (library.headers.description for library in chosen))):
        report.note(CheckCode.CHECKED_WITH, f"C++ was compiled against {description}", files.place(""))


def _flags(library: Library, strict: bool) -> list[str]:
    return [*library.arguments, *(["-Wall", "-Wextra"] if strict else []), "-fdiagnostics-color=never", *user_flags()]


def _common_headers(library: Library, files: Files, header: Path) -> Path | None:
    """Write a header that includes what every source of the library does, itself or through a header of its own."""
    if len(library.sources) < _WORTH_PRECOMPILING:
        return None
    lists = [list(_includes(source, files)) for source in library.sources]
    common = [name for name in dict.fromkeys(lists[0]) if all(name in others for others in lists)]
    header.write_text("".join(f'#include "{name}"\n' for name in common), "utf-8", "surrogateescape")
    return header if common else None


def _includes(source: str, files: Files) -> Iterator[str]:
    for path in files.reached_from(source):
        for (name, _), (beside, _) in zip(files.cpp(path).includes, files.includes(path), strict=True):
            yield str(files.tree.full(beside)) if beside in files.texts else name


def _precompile(command: tuple[str, ...], header: Path | None) -> Path | None:
    if header is None:
        return None
    failed, output = run_compiler([*command, "-xc++-header", str(header), "-o", f"{header}.gch"])
    return None if failed or output else header


def _compile(job: _Job, files: Files) -> tuple[bool, str]:
    """Whatever goes wrong with precompiled headers is tried again without, so they never cause a finding."""
    command = [*job.command, "-fsyntax-only", str(files.tree.full(job.source))]
    if job.precompiled and run_compiler([*command, "-include", str(job.precompiled)]) == (False, ""):
        return False, ""
    return run_compiler(command)


def _findings(library: Library, source: str, output: str, files: Files, strict: bool) -> Iterator[Diagnostic]:
    """An error deep in a header is shown at the last line of the project's own that the compiler names before it."""
    own = files.place(source)
    for line in output.split("\n"):
        position = _CONTEXT.match(line)
        here = _place(position, files) if position else None
        if here and "/msopgen/" not in os.path.relpath(position[1] if position else "", files.tree.root):
            own = here
        found = _MESSAGE.match(line)
        if not found or (found[4] == "warning" and not strict):
            continue
        place = here if here and (strict or here is own) else own
        message = found[5] if place is here else f"{found[5]} (in {Path(found[1]).name}:{found[2]})"
        if library.headers.stand_in and (name := _lacking_in_stand_ins(found[5], library, files)):
            message = f"{source} was not compiled: the stand-in headers have no `{name}`"
            remedy = "run the check where a toolkit is installed, or add `-I<folder>` to MSOPGEN_CXXFLAGS"
            remedy = missing_header_remedy(name) if missing_header(found[5]) and is_foreign_header(name) else remedy
            yield Diagnostic(Severity.ERROR, CheckCode.NOT_CHECKED, message, place, remedy)
            return  # the errors after it follow from it
        yield Diagnostic(Severity(found[4]), CheckCode.DOES_NOT_COMPILE, message, place, _remedy(library, found[5]))


def _lacking_in_stand_ins(message: str, library: Library, files: Files) -> str | None:
    if header := missing_header(message):
        # Bare sources, and an operator's folder without its repository, share headers that are kept elsewhere.
        is_part = not files.build.is_whole and Repository(root := files.tree.root.resolve()).top == root
        elsewhere = library.is_ascendc and is_part and not is_mistyped_header(header, files.texts)
        return header if is_foreign_header(header) or elsewhere else None
    own = {name for text in files.texts.values() for name in _CLASS.findall(text)}
    return lacking_name(message, own, unqualified=library.is_ascendc)


def _remedy(library: Library, message: str) -> str:
    if missing_header(message):
        return "correct the name, or add the header's folder to MSOPGEN_CXXFLAGS as `-I<folder>`"
    if library.headers.stand_in and re.search("declared|member named|not a member|name a type", message):
        return "correct the code; if the name is CANN's, the stand-ins lack it, so check where a toolkit is installed"
    return f"correct the code, which is compiled with {library.flags[0]}"


def _place(position: re.Match[str], files: Files) -> Place | None:
    path = os.path.relpath(position[1], files.tree.root)
    if path not in files.texts:
        return None
    return Place(files.place(path).file, int(position[2]), int(position[3]) if position[3] else None)
