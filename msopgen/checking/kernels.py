"""Ascend C sources that belong to no operator: their own programs, or a framework's extension, launch them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from msopgen.checking.codes import CheckCode
from msopgen.diagnostics import Diagnostic, MsopgenError, Place, Report
from msopgen.host.errors import HostCode
from msopgen.host.repository.layout import walk

if TYPE_CHECKING:
    from msopgen.host.ascendc.direct.compiling import Compiled

_OWN_SUFFIXES, _SHARED_SUFFIXES = (".asc", ".cce"), (".cpp", ".cc", ".cxx")
_MARK = rb"__(aicore|vector|cube|mix)__"
_KERNEL = re.compile(rb"^[^/\n]*(__global__\s+%b|%b\S*\s+__global__)[^;]*\{" % (_MARK, _MARK), re.MULTILINE)


def is_kernel_source(path: Path) -> bool:
    with suppress(OSError):
        if path.suffix in _SHARED_SUFFIXES:
            return bool(_KERNEL.search(path.read_bytes()))
    return path.suffix in _OWN_SUFFIXES


def kernel_sources(folder: Path) -> list[Path]:
    return [
        path for inner, _, names in walk(folder) for name in sorted(names) if is_kernel_source(path := inner / name)
    ]


def self_contained_kernels(folder: Path) -> list[Path]:
    """None, if any needs what only an `OpDef` gives."""
    sources = kernel_sources(folder)
    return (
        [] if any(re.search(rb"\bDTYPE_[A-Z]|\bGET_TILING_DATA\(", path.read_bytes()) for path in sources) else sources
    )


def check_kernels(sources: Sequence[Path], report: Report, *, compile: bool) -> None:
    """A template's body is compiled for the instances that its file launches."""
    if not compile:
        message = "these kernels belong to no operator, so compiling is all that can be checked"
        report.error(CheckCode.NOT_CHECKED, message, Place(str(sources[0])), "add `--compile`")
        return
    from msopgen.host.ascendc.direct.compiling import Compiler
    from msopgen.host.ascendc.direct.files import options_of
    from msopgen.host.ascendc.verdicts import settled
    from msopgen.host.build.compiler import Variant, in_parallel

    compiler = Compiler(Variant(), None)

    built: dict[Path, Compiled] = {}

    def compile_one(source: Path) -> Sequence[Diagnostic]:
        try:
            built[source] = compiler.compile(source.absolute(), options_of(compiler, source, []))
        except MsopgenError as error:
            return error.diagnostics
        return settled(built[source].refusals, ())

    for source, problems in zip(sources, in_parallel(compile_one, sources), strict=True):
        for item in problems:
            code = CheckCode.DOES_NOT_COMPILE if item.code is HostCode.COMPILE_FAILED else item.code
            report.extend([replace(item, code=code, place=item.place or Place(str(source)))])
    _report_uncompiled({source: built[source] for source in sources if source in built}, report)
    message = "Ascend C kernels were compiled against msopgen's emulator"
    report.note(CheckCode.CHECKED_WITH, message, Place(str(sources[0])))


def _report_uncompiled(built: Mapping[Path, Compiled], report: Report) -> None:
    """A header's template may get its instance from any of the sources."""
    templates = {kernel.tag: kernel for each in built.values() for kernel in each.kernels if kernel.is_template}
    for source, compiled in built.items():
        symbols = compiled.path.read_bytes()
        templates = {tag: kernel for tag, kernel in templates.items() if tag.encode() not in symbols}
        if not compiled.kernels and _KERNEL.search(source.read_bytes()):
            message = f"the preprocessor leaves out every kernel of {source.name}, so none was compiled"
            remedy = "define the macros that they need in a CMakeLists.txt, or give them to `msopgen run` with `-D`"
            report.error(CheckCode.NOT_CHECKED, message, Place(str(source)), remedy)
    for kernel in templates.values():
        message = f"nothing instantiates the template `{kernel.name}`, so its body was not compiled"
        remedy = (
            f'launch an instance from a function here, or build one with `msopgen.kernel(FILE, "{kernel.name}<…>")`'
        )
        report.error(CheckCode.NOT_CHECKED, message, kernel.place, remedy)
