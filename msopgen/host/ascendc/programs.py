"""Build an operator's host program, and a kernel program for each combination of dtypes and tiling key."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Diagnostic, MsopgenError, Place
from msopgen.host.ascendc import kinds
from msopgen.host.ascendc.chips import Chip
from msopgen.host.ascendc.codes import KernelCode
from msopgen.host.ascendc.compile_info import borrowed_parse
from msopgen.host.ascendc.device_compiler import refusals
from msopgen.host.ascendc.glue import CUBE_ENTRY, renamed_entry
from msopgen.host.ascendc.host_sources import HostSources
from msopgen.host.ascendc.options import KernelOptions
from msopgen.host.ascendc.sources import KernelSource, SourceFolder
from msopgen.host.ascendc.varying import varied
from msopgen.host.build.builder import Builder, Progress, Source
from msopgen.host.build.compiler import Variant, find_compiler, user_flags
from msopgen.host.errors import HostCode, NameClashError, has_code, host_error
from msopgen.host.repository.headers import Headers, missing_header_remedy
from msopgen.locations import COMMON, EMULATOR, HOST_INCLUDES, KERNEL_INCLUDES, STANDIN

HOST_PRELUDE, KERNEL_PRELUDE = STANDIN / "programs" / "host_prelude.h", EMULATOR / "api" / "kernel_prelude.h"
KERNEL_MAIN = EMULATOR / "programs" / "kernel_main.cc"
# The same objects go into programs and into the ACL stand-in's library.
_SHAREABLE = ("-fPIC", "-fno-semantic-interposition")
EMULATOR_FLAGS = ("-std=c++17", "-pthread", *_SHAREABLE, f"-I{EMULATOR}", f"-I{EMULATOR / 'api'}", f"-I{COMMON}")
# Plain char is unsigned on the device and on an Arm host.
_COMMON = ("-std=gnu++17", "-pthread", "-funsigned-char")
# A finding is placed by return address. Kernels count on lenient aliasing and overflow.
_KERNEL = ("-fno-optimize-sibling-calls", "-fno-strict-aliasing", "-fwrapv")
# A variable that is never set must not be zero by luck. Without the second, a constructor drops the pattern.
POISONING = ("-ftrivial-auto-var-init=pattern", "-fno-lifetime-dse")
# For machine/hooks.cc, which follows raw pointers and sees an unset variable compared. The last keeps comparisons.
_HOOKS = (
    *("-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", "-U__SANITIZE_THREAD__"),
    *("-fsanitize-coverage=trace-cmp", "-fno-ssa-phiopt"),
)
# A call at each basic block, for observers/recorder.cc.
_TALLYING = ("-fsanitize-coverage=trace-pc",)
# These families are too large for not_emulated.inc to name each member.
_UNDECLARED_INTRINSIC = re.compile(
    r"'((?:vconv_|vcmp|scatter_v|asc_|(?:copy|load)_\w+_to_)\w*|get_para_base)' was not declared"
)
_OTHER_API = re.compile(r"(?:.*/)?(?:atvoss|c_api|simt_api)/.*")
_FOR_CUBE = (kinds.CUBE_MACRO, "-fno-gnu-unique")
_MATMUL_HEADER = re.compile(r"matmul|kernel_api")
_LIBRARIES = ("-pthread", "-ldl")
_REMEDIES = {
    r"'(acl(rt|mdl|op|prof|nn)?[A-Z]\w+)' (was not declared|does not name)": (
        "the stand-in for ACL lacks this name; an aclnn operator's needs its project, as in `msopgen run --project DIR`"
    ),
    "MSOPGEN_TILING_STRUCT": (
        "GET_TILING_DATA has no struct to read: name one in op_host with `REGISTER_TILING_DATA_CLASS(<OpType>, …)`, "
        "or in the kernel with `REGISTER_TILING_DEFAULT(…)`"
    ),
    r"'(?:ORIG_)?DTYPE_\w+' (?:was not declared|does not name)": "write a port's name after DTYPE_, in capitals",
}


def emulator_sources(flags: Sequence[str] = ("-O2",)) -> list[Source]:
    """What `launch.h` declares."""
    return [Source(path, (*EMULATOR_FLAGS, *flags)) for path in sorted(EMULATOR.glob("*.cc"))]


def cube_source(flags: Sequence[str] = ("-O2",)) -> Source:
    """The rest of the emulator, for the kernels that use the cube."""
    return Source(EMULATOR / "instructions" / "cube" / "all.cc", (*EMULATOR_FLAGS, "-ffp-contract=off", *flags))


def host_flags() -> tuple[str, ...]:
    return (*_COMMON, *(f"-I{folder}" for folder in HOST_INCLUDES), *user_flags())


def chip_flags(chip: Chip) -> tuple[str, ...]:
    includes = (f"-I{folder}" for folder in KERNEL_INCLUDES)
    poisoning = _if_known(POISONING, *find_compiler())
    return (*_COMMON, *_KERNEL, *poisoning, *includes, f"-D__CCE_AICORE__={chip.architecture}", *user_flags())


def with_hooks(flags: Sequence[str]) -> tuple[str, ...]:
    """For a kernel's code. A real sanitizer cannot share a program with them."""
    is_sanitized = any(flag.startswith("-fsanitize") for flag in flags)
    return (*flags, *(() if is_sanitized else _if_known(_HOOKS, *find_compiler())))


def tallying_flags(variant: Variant) -> tuple[str, ...]:
    is_plain = not (variant.sanitize or variant.debug or variant.coverage)
    return _if_known(_TALLYING, *find_compiler()) if variant.tallies and is_plain else ()


@cache
def _if_known(flags: tuple[str, ...], *compiler: str) -> tuple[str, ...]:
    """g++ has them all from version 12 on."""
    try:
        Builder(compiler).make("flags.o", [*flags, "-Werror", "-c", "-xc++", os.devnull], "the flags are refused")
    except MsopgenError:
        return ()
    return flags


def as_the_device_compiler(sources: Sequence[str], errors: str) -> list[str]:
    """Flags for a second try, where g++ refuses what that compiler takes. They cost the precompiled header."""
    # It drops ASSERT unread, so that may stand anywhere and hold anything.
    flags = ["-DMSOPGEN_DROP_ASSERT"] if any(re.search(r"\b(ASCENDC_)?ASSERT\s*\(", text) for text in sources) else []
    # It finds `Call<T>(…)` by its arguments, as g++ does only from C++20 on.
    undeclared = re.findall(r"'(\w+)' was not declared", errors)
    if any(re.search(rf"\b{name}\s*<", text) for name in set(undeclared) for text in sources):
        flags += ["-std=gnu++20", "-fno-char8_t"]
    # It lets a member take a name that its class has already used for something else.
    if "changes meaning of" in errors:
        flags.append("-fpermissive")
    return flags


def level_flags(variant: Variant, optimisation: str) -> tuple[str, ...]:
    level = ("-O0", "-g") if variant.debug else (optimisation, "-g" if variant.sanitize else "-g1")
    return ("-w", *variant.flags, *level, *variant.counting)


def alias_headers(names: Collection[str], *, of_host: bool = False) -> dict[str, str]:
    """Those of the names that are the toolkit's, each with its text. For a kernel, kernel_operator.h has all."""
    folder, text = (STANDIN, '#include "tiling/tiling_api.h"\n') if of_host else (EMULATOR / "api", "")
    patterns = [line for line in (folder / "aliases.txt").read_text("utf-8").splitlines() if not line.startswith("#")]
    known = [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]
    return {
        name: text or ('#include "emulated/matmul_names.h"\n' if _MATMUL_HEADER.search(name) else "") for name in known
    }


def explained(error: MsopgenError, owns: Callable[[str], bool]) -> MsopgenError:
    """A compiler's error, at a line of a file that the user `owns`, and with a remedy if one is known."""
    return type(error)(_placed(diagnostic, owns) for diagnostic in error.diagnostics)


def _placed(diagnostic: Diagnostic, owns: Callable[[str], bool]) -> Diagnostic:
    """An error inside one of our templates belongs to the line that used it."""
    remedy = next((text for pattern, text in _REMEDIES.items() if re.search(pattern, diagnostic.message)), None)
    if header := re.search(r"fatal error: (.*): No such file", diagnostic.message):
        remedy = missing_header_remedy(header[1])
    places = (Place(file, int(line)) for file, line in re.findall(r"^(/[^:\n]+):(\d+):", diagnostic.message, re.M))
    own = (place for place in (diagnostic.place, *places) if place and owns(place.file))
    return replace(diagnostic, place=next(own, diagnostic.place), help=diagnostic.help or remedy)


def _not_emulated(op_type: str, kernel: KernelSource, error: MsopgenError) -> MsopgenError | None:
    """Such calls are declared here, but not all their types, so a kernel that uses one may not compile."""
    listed = (EMULATOR / "api" / "emulated" / "not_emulated.inc").read_text("utf-8")
    calls = re.findall(r"\b(?:NAMESPACED|INTRINSIC)\((\w+)\)", listed)
    use = kernel.first_use({*calls, "Hccl", *_UNDECLARED_INTRINSIC.findall(str(error))})
    includes = (include for file in kernel.files for include in file.includes)
    use = next(((name, place) for name, place in includes if _OTHER_API.fullmatch(name)), use)
    if not use or not has_code(error, HostCode.COMPILE_FAILED):
        return None
    first = next((line for line in str(error).splitlines() if " error: " in line), "")
    message = f"{op_type}: `{use[0]}` is not emulated, and the kernel does not compile here:\n  {first}"
    return host_error(KernelCode["NOT_EMULATED"], message, "run it on a device, with `msopgen test --device`", use[1])


class Built(NamedTuple):
    program: Path
    refusals: list[Diagnostic]
    kind: kinds.Kind


class Programs:
    def __init__(self, folder: SourceFolder, variant: Variant, progress: Progress | None = None) -> None:
        self._folder = folder
        self._variant = variant
        self._builder = Builder(find_compiler(), progress)

    def tallying(self, tallies: bool) -> Programs:
        other = copy(self)
        other._variant = replace(self._variant, tallies=tallies)
        return other

    def compile_shared(self, hosts: Mapping[str, HostSources], chip: Chip | None) -> None:
        """Everything that needs no answer from the host program, side by side. A project's own errors can wait."""
        own = [self._host_source(host, path) for op_type, host in hosts.items() for path in host.registering(op_type)]
        preludes = [self._host_prelude, *([self._kernel_prelude(chip)] if chip else [])]
        try:
            self._builder.compile([*preludes, *self._kernel_runtime, self._host_main, *dict.fromkeys(own)])
        except MsopgenError:
            self._builder.compile([*preludes, self._host_main])

    def host(self, op_type: str, sources: HostSources) -> Path:
        try:
            paths = sources.registering(op_type)
            if parse := borrowed_parse(op_type, map(self._folder.read, sources.own_files(paths))):
                paths.append(self.text("borrowed_parse.cc", parse))
            return self._host(sources, paths)
        except MsopgenError as error:
            raise explained(error, self._folder.owns) from None

    def _host(self, sources: HostSources, paths: Sequence[Path]) -> Path:
        """Sources without a registration are added as the linker asks for what they define."""
        needed = [self._host_source(sources, path) for path in paths if not sources.is_dispensable(path)]
        objects = self._builder.compile([self._host_main, *needed])
        for path in filter(sources.is_dispensable, paths):
            with suppress(MsopgenError):
                objects += self._builder.compile([self._host_source(sources, path)])
        # A repository puts the OpDef and the tiling in different libraries, which may define the same names.
        repository = self._folder.repository
        lenient = ["-Wl,--allow-multiple-definition"] if repository.top != repository.root else []
        try:
            return self._link("host", objects, *lenient)
        except MsopgenError as error:
            if more := sources.defining(str(error), paths):
                return self._host(sources, [*paths, *more])
            if isinstance(error, NameClashError) or len(objects) > len(paths):
                raise
        # What is missing is in a source for another chip. A call of it would end the program.
        return self._link("host", objects, *lenient, "-no-pie", "-Wl,--unresolved-symbols=ignore-in-object-files")

    def host_flags(self, sources: HostSources, paths: Sequence[Path]) -> tuple[str, ...]:
        headers = sources.headers(paths)
        aliases = alias_headers(headers.missing, of_host=True)
        return (*host_flags(), *sources.options.host_macros, *headers.flags(self._builder, aliases))

    def kernel_objects(
        self,
        op_type: str,
        kernel: KernelSource,
        chip: Chip,
        builds: Sequence[tuple[str, str]],
        core: Sequence[str] = (),
    ) -> list[tuple[Path, Source]]:
        """Each build is a name to show and the text from `glue.source`. `core` has the flags for a cube core."""
        flags = with_hooks([*self.kernel_flags(chip, kernel.options, kernel.headers), *self._level("-O1"), *core])
        flags += tallying_flags(self._variant)
        is_listed = not self._variant.sanitize  # the sanitizers add conversions of their own
        prelude = self._kernel_prelude(chip, core)
        sources = [Source(self._builder.text(*build), flags, prelude, is_listed) for build in builds]
        try:
            try:
                return list(zip(self._builder.compile(sources), sources, strict=True))
            except MsopgenError as error:
                if not (lenient := as_the_device_compiler([file.source.text for file in kernel.files], str(error))):
                    raise
            flags = (*flags, *lenient, "-include", str(KERNEL_PRELUDE))
            sources = [source._replace(flags=flags, prelude=None) for source in sources]
            return list(zip(self._builder.compile(sources), sources, strict=True))
        except MsopgenError as error:
            shown = explained(error, self._folder.owns)
            raise _not_emulated(op_type, kernel, shown) or shown from None

    def both_sides(
        self, op_type: str, kernel: KernelSource, chip: Chip, builds: Sequence[tuple[str, str]]
    ) -> list[Path]:
        """The objects for vector cores, and those for cube cores where a tiling key has work for them."""
        objects, texts = self.kernel_objects(op_type, kernel, chip, builds), [file.source.text for file in kernel.files]
        mixed = [
            build
            for build, (compiled, _) in zip(builds, objects, strict=True)
            if chip.cores_per_cube > 1
            and any(kinds.VectorBuild(compiled, key, texts).wants_cube_build for key in kernel.keys or [0])
        ]
        objects += self.kernel_objects(op_type, kernel, chip, mixed, _FOR_CUBE) if mixed else []
        return [compiled for compiled, _ in objects]

    def kernel_flags(self, chip: Chip, options: KernelOptions, headers: Headers) -> tuple[str, ...]:
        return (*chip_flags(chip), *options.macros, *headers.flags(self._builder, alias_headers(headers.missing)))

    def kernel(self, op_type: str, kernel: KernelSource, chip: Chip, name: str, text: str, key: int) -> Built:
        [(vector, source)] = self.kernel_objects(op_type, kernel, chip, [(name, text)])
        objects, linked, kind = [vector], [self._varied(vector, source)], kinds.VECTOR
        if chip.cores_per_cube > 1:
            build = kinds.VectorBuild(objects[0], key, [file.source.text for file in kernel.files])
            if build.wants_cube_build:
                [(other, source)] = self.kernel_objects(op_type, kernel, chip, [(name, text)], _FOR_CUBE)
                objects.append(other)
                linked.append(self._builder.isolated(self._varied(other, source), [CUBE_ENTRY]))
            kind = build.kind(objects[1] if objects[1:] else None)
        cube = [cube_source()] if any(map(kinds.needs_cube_unit, objects)) else []
        program = self._link("kernel", linked + self._builder.compile([*self._kernel_runtime, *cube]))
        return Built(program, self.refusals(objects, kernel, chip), kind)

    def refusals(self, objects: Sequence[Path], kernel: KernelSource, chip: Chip) -> list[Diagnostic]:
        """What the device's compiler would not take of the user's code in these objects."""
        entry, owns = renamed_entry(kernel), cache(self._folder.owns)
        found = (refusals(self._builder.listing(each), entry, owns, chip.has_scalar_half) for each in objects)
        return list(dict.fromkeys(item for items in found for item in items))

    def text(self, name: str, text: str) -> Path:
        return self._builder.text(name, text)

    def _varied(self, built: Path, source: Source) -> Path:
        def text() -> str:
            first = ["-include", str(self._builder.precompiled(source.prelude))] if source.prelude else []
            return self._builder.preprocessed(source.path, [*first, "-fpch-preprocess", *source.flags])

        return varied(self._builder, built, text, source.flags, self._folder.owns)

    def _link(self, name: str, objects: Sequence[Path], *flags: str) -> Path:
        return self._builder.link(name, objects, [*self._variant.flags, *_LIBRARIES, *flags])

    def _level(self, optimisation: str) -> tuple[str, ...]:
        return level_flags(self._variant, optimisation)

    def _host_source(self, sources: HostSources, path: Path) -> Source:
        # Only the rare source that takes a ge::Operator pays for its header.
        graph = ("-include", "graph/operator_reg.h") if re.search(rb"Operator\s*&", self._folder.read(path)) else ()
        flags = (*self.host_flags(sources, [path]), "-DNO_OPERATOR_IMPL", *self._level("-O0"), *graph)
        return Source(path, flags, self._host_prelude)

    @property
    def _host_prelude(self) -> Source:
        return Source(HOST_PRELUDE, (*host_flags(), "-DNO_OPERATOR_IMPL", *self._level("-O0")))

    @property
    def _host_main(self) -> Source:
        return Source(
            HOST_PRELUDE.with_name("host_main.cc"), (*self._host_prelude.flags, f"-I{COMMON}"), self._host_prelude
        )

    def _kernel_prelude(self, chip: Chip, core: Sequence[str] = ()) -> Source:
        return Source(KERNEL_PRELUDE, with_hooks([*chip_flags(chip), *self._level("-O1"), *core]))

    @property
    def _kernel_runtime(self) -> list[Source]:
        return [*emulator_sources(), Source(KERNEL_MAIN, (*EMULATOR_FLAGS, *self._variant.flags))]
