"""Build a project's kernels together with the runtime, as a library, a program, or objects for a binding."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msopgen.diagnostics import MsopgenError
from msopgen.host.aicpu.explain import explained
from msopgen.host.aicpu.sources import KernelFolder, original_support
from msopgen.host.build.builder import Builder, Progress, Source
from msopgen.host.build.compiler import Variant, find_compiler, user_flags
from msopgen.host.errors import NameClashError
from msopgen.locations import COMMON, RUNTIME, TEMPLATES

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
        runner = self._runtime(RUNTIME / "runner.cc", f"-I{COMMON}")
        return self.link("runner", signatures, [runner], (*static, "-Wl,--wrap=__cxa_throw"))

    def inference(self, signatures: Signatures) -> Path:
        """A library that can only work out the outputs of a call, since it has no kernel."""
        objects = self.builder.compile(self._runtime_sources(signatures))
        return self.builder.link("libinference.so", objects, [*self.variant.flags, *SHARED])

    def sources(self) -> list[Source]:
        """Every kernel's source, with flags that are enough to compile it."""
        return [self._plain(path) for path in self.folder.all_sources]

    def link(self, name: str, signatures: Signatures, extra: Sequence[Source], flags: Sequence[str]) -> Path:
        """The kernels, the runtime, and the `extra` sources of a binding, in one file."""
        flags = [*self.variant.flags, *flags]
        try:
            return self._link(name, signatures, extra, flags)
        except MsopgenError as error:
            raise explained(error, self.folder.impl) from None

    def _link(self, name: str, signatures: Signatures, extra: Sequence[Source], flags: Sequence[str]) -> Path:
        own = self.folder.sources(signatures)
        objects = self._objects(signatures, own, extra)
        try:
            return self.builder.link(name, objects, flags)
        except MsopgenError as error:
            if own == self.folder.all_sources or isinstance(error, NameClashError):
                raise
        # A kernel may call a function that another operator's source defines.
        return self.builder.link(name, self._objects(signatures, self.folder.all_sources, extra), flags)

    def _objects(self, signatures: Signatures, paths: Sequence[Path], extra: Sequence[Source]) -> list[Path]:
        kernels = [self._kernel(path) for path in paths]
        preludes = {kernel.prelude.path.parent for kernel in kernels if kernel.prelude}
        flags = (*self._kernel_flags, self._level, *user_flags())
        others = [
            *(Source(at / "aicpu_support.cc", flags) for at in preludes),
            *self._runtime_sources(signatures),
            *extra,
        ]
        # While the first kernel makes the precompiled header, the other kernels could only wait for it.
        order = [*kernels[:1], *others, *kernels[1:]]
        made = dict(zip(order, self.builder.compile(order), strict=True))
        return [made[source] for source in (*kernels, *others)]

    @property
    def _kernel_flags(self) -> tuple[str, ...]:
        return (*_COMMON, *self.variant.flags, *self.variant.kernel_flags)

    @property
    def _level(self) -> str:
        """For the code around a kernel. Tests wait for the compiler, and a caller for the call."""
        return "-O0" if self.variant.checked else "-O2"

    def _plain(self, path: Path) -> Source:
        own = (f"-I{self.folder.impl}", *self.folder.options.flags([path], self.builder))
        return Source(path, (*_COMMON, *own, *self._kernel_flags[len(_COMMON) :]))

    @cached_property
    def _support(self) -> Path | None:
        """Most of a generated kernel is its support headers. Unless they were changed, all projects share one build."""
        originals = original_support()
        if not self.folder.has_support(originals):
            return None
        own = {path.name: path.read_bytes() for path in RUNTIME.parent.glob("aicpu_*")}
        return self.builder.tree({name: data.decode() for name, data in (originals | own).items()})

    def _kernel(self, path: Path) -> Source:
        if not (self._support and self.folder.begins_with_support(path)):
            return self._plain(path)
        any_views = ["-DMSOPGEN_ANY_VIEWS"] if self.folder.includes_any_views(path) else []
        prelude = Source(self._support / "aicpu_prelude.h", (*self._kernel_flags, *any_views))
        return Source(path, (*self._plain(path).flags, *any_views), prelude)

    def _runtime_sources(self, signatures: Signatures) -> list[Source]:
        described = [self.builder.text(f"{name}_signature.cc", text) for name, text in signatures.items() if text]
        return [self._runtime(path) for path in (RUNTIME / "runtime.cc", *described)]

    def _runtime(self, path: Path, *flags: str) -> Source:
        return Source(path, (*_COMMON, *_RUNTIME_INCLUDES, *self.variant.flags, self._level, *flags))
