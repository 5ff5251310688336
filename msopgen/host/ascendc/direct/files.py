"""Sources that are named one by one, with no build of their own to run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Place
from msopgen.host.ascendc import chips
from msopgen.host.ascendc.direct.compiling import Compiled, Compiler
from msopgen.host.ascendc.direct.options import Options, parse
from msopgen.host.ascendc.direct.rewriting import launch_headers
from msopgen.host.ascendc.sources import SourceFolder
from msopgen.host.build.compiler import in_parallel
from msopgen.host.errors import HostCode, host_error


def options_of(compiler: Compiler, source: Path, flags: Sequence[str]) -> Options:
    """The user's flags, after the macros and include folders that the build files around the source give it."""
    if not source.is_file():
        raise host_error(HostCode.UNREADABLE_KERNEL, "this file does not exist", "correct the path", Place(str(source)))
    given = parse(flags)
    source, series = source.resolve(), chips.named(compiler.chip_name(given)).series
    folder = SourceFolder(source.parent.parent if source.parent.name == "op_kernel" else source.parent)
    built = folder.options(series).kernel("", source)
    headers = folder.kernel_headers([source], built, series)
    stated = parse([*built.macros, *flags])
    found = headers.flags(compiler.builder)
    # The files may name a macro that only a build for the CPU debugger has.
    chosen = replace(given, flags=[*stated.flags, *found], auto_sync=built.auto_sync and given.auto_sync)
    return replace(chosen, stubs=any(name.startswith("aclrtlaunch_") for name in headers.missing))


def compile_all(compiler: Compiler, sources: Sequence[Path], flags: Sequence[str]) -> list[Compiled]:
    """As one program's, so that any of them may include the `aclrtlaunch_` header of another's kernel."""
    options = {source.absolute(): options_of(compiler, source, flags) for source in sources}
    if any(each.stubs for each in options.values()):
        kernels = [kernel for source, each in options.items() for kernel in compiler.kernels(source, each)]
        headers = f"-I{compiler.builder.tree(dict(launch_headers(kernels)))}"
        options = {source: replace(each, flags=[*each.flags, headers], stubs=True) for source, each in options.items()}
    return in_parallel(lambda source: compiler.compile(source, options[source]), options)


def program(compiler: Compiler, compiled: Sequence[Compiled], libraries: Sequence[str]) -> Path:
    objects = [each.path for each in compiled]
    try:
        return compiler.builder.link("program", objects, [*libraries, *compiler.variant.flags])
    except MsopgenError as error:
        if "undefined reference to `main'" not in str(error):
            raise
    remedy = "name the source that has it too, or call a kernel from Python with `msopgen.kernel`"
    raise host_error(HostCode.COMPILE_FAILED, "the program has no `main`", remedy)
