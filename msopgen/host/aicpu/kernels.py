"""Build a project's kernels together with the runtime, as a library, a program, or objects for a binding."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from msopgen.diagnostics import MsopgenError
from msopgen.host.aicpu.explain import explained
from msopgen.host.aicpu.sources import KernelFolder
from msopgen.host.build import Builder, Progress, Source
from msopgen.host.compiler import Variant, find_compiler
from msopgen.host.errors import NameClashError
from msopgen.locations import RUNTIME, TEMPLATES

API_HEADERS = RUNTIME / "include"
# Hidden symbols keep two projects, or two versions of one, apart in a process.
_COMMON = ("-std=c++11", "-fPIC", "-fvisibility=hidden", f"-I{API_HEADERS}")
_RUNTIME_INCLUDES = (f"-I{RUNTIME}", f"-I{TEMPLATES / 'common'}")
SHARED = ("-shared", "-Wl,-Bsymbolic")
# Before glibc 2.34, a static program needs all of libpthread to start a thread.
_STATIC = ("-static", "-Wl,--whole-archive", "-lpthread", "-Wl,--no-whole-archive")

# For each operator, the source that registers its definition with the runtime, or None if it has no definition.
Signatures = Mapping[str, str | None]


class KernelBuild:
    def __init__(self, folder: KernelFolder, variant: Variant, progress: Progress | None = None) -> None:
        self.folder = folder
        self.variant = variant
        self.builder = Builder(find_compiler(variant.arch), progress)

    def library(self, signatures: Signatures) -> Path:
        """A shared library with the C interface of `msopgen_host.h`."""
        return self.link("libkernels.so", signatures, (), (*SHARED, "-Wl,--no-undefined"))

    def program(self, signatures: Signatures) -> Path:
        """The runner. Under qemu a static one starts sooner, but the sanitizers cannot be linked that way."""
        static = _STATIC if self.variant.arch and not self.variant.sanitize else ()
        return self.link("runner", signatures, [self._runtime(RUNTIME / "runner.cc")], static)

    def link(self, name: str, signatures: Signatures, extra: Sequence[Source], flags: Sequence[str]) -> Path:
        """The kernels, the runtime, and the `extra` sources of a binding, in one file."""
        flags = [*self.variant.flags, *flags]
        try:
            return self._link(name, signatures, extra, flags)
        except MsopgenError as error:
            raise explained(error, self.folder.impl) from None

    def _link(self, name: str, signatures: Signatures, extra: Sequence[Source], flags: Sequence[str]) -> Path:
        own = self.folder.sources(signatures)
        objects = self.builder.compile([*self._sources(signatures, own), *extra])
        try:
            return self.builder.link(name, objects, flags)
        except MsopgenError as error:
            if own == self.folder.all_sources or isinstance(error, NameClashError):
                raise
        # A kernel may call a function that another operator's source defines.
        objects = self.builder.compile([*self._sources(signatures, self.folder.all_sources), *extra])
        return self.builder.link(name, objects, flags)

    def _sources(self, signatures: Signatures, kernels: Sequence[Path]) -> list[Source]:
        flags = (*_COMMON, f"-I{self.folder.impl}", *self.variant.flags, *self.variant.kernel_flags)
        described = [self.builder.text(f"{name}_signature.cc", text) for name, text in signatures.items() if text]
        return [
            *(Source(path, flags) for path in kernels),
            self._runtime(RUNTIME / "runtime.cc"),
            *map(self._runtime, described),
        ]

    def _runtime(self, path: Path) -> Source:
        # Tests wait for the compiler, and a caller for the call.
        level = "-O0" if self.variant.checked else "-O2"
        return Source(path, (*_COMMON, *_RUNTIME_INCLUDES, *self.variant.flags, level))
