"""Compile a source with kernels, host code or both: preprocess and rewrite it, and build it for each kind of core."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Diagnostic, MsopgenError
from msopgen.host.ascendc import chips, kinds
from msopgen.host.ascendc.device_compiler import refusals
from msopgen.host.ascendc.direct.options import Options
from msopgen.host.ascendc.direct.rewriting import Build, Kernel, rewritten
from msopgen.host.ascendc.findings import is_the_users
from msopgen.host.ascendc.glue import leaked_constants
from msopgen.host.ascendc.programs import (
    alias_headers,
    as_the_device_compiler,
    chip_flags,
    cube_source,
    explained,
    host_flags,
    level_flags,
    tallying_flags,
    with_hooks,
)
from msopgen.host.ascendc.registers import refuse_registers
from msopgen.host.ascendc.varying import varied
from msopgen.host.build.builder import Builder, Progress, Source
from msopgen.host.build.compiler import Variant, find_compiler
from msopgen.locations import ACL, EMULATOR, HOST_INCLUDES
from msopgen.syntax.cpp_file import CppFile
from msopgen.syntax.text import Source as Text
from msopgen.syntax.text import decode

PRELUDE = ACL / "kernel" / "direct_prelude.h"
INCLUDES = (ACL / "include", *HOST_INCLUDES, EMULATOR / "api")
_KERNEL_CODE = re.compile(r'\b__(global|aicore)__\b|/kernel_operator\.h"')
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)
# How a kernel launches itself, which is no recursion.
_LAUNCH = re.compile(r"(?<=\] )_ZN7msopgen3acl8Instance\w+5Start")
_MISSING = re.compile(r"fatal error: (.*): No such file")


class Compiled(NamedTuple):
    path: Path
    kernels: list[Kernel]
    refusals: Sequence[Diagnostic] = ()  # what the device's compiler would not take


class Compiler:
    """`chip` overrules the one that a build's options name."""

    def __init__(self, variant: Variant, chip: str | None, progress: Progress | None = None) -> None:
        self.builder = Builder(find_compiler(), progress)
        self.variant = variant
        self._chip = chip

    def chip_name(self, options: Options) -> str:
        return self._chip or options.chip or chips.DEFAULT

    def compile(self, source: Path, options: Options) -> Compiled:
        try:
            try:
                return self._compile(source, options)
            except MsopgenError as error:
                # The compiler quotes the lines in question.
                lenient = as_the_device_compiler([str(error)], str(error))
                undeclared = re.findall(r"'(\w+)' (?:was not declared|is not a member)", str(error))
                if borrowed := leaked_constants(undeclared, ()):
                    lenient += ["-include", str(self.builder.text("borrowed.h", "\n".join(borrowed)))]
                if not lenient:
                    raise
            return self._compile(source, replace(options, flags=[*options.flags, *lenient]))
        except MsopgenError as error:
            own = CppFile(Text(str(source), _text(source)))
            refuse_registers(source.name, [own], chips.named(self.chip_name(options)).series)
            raise explained(error, is_the_users) from None

    def kernels(self, source: Path, options: Options) -> list[Kernel]:
        """Those that it defines. Nothing is compiled."""
        # It may include the very headers that are to be made from this.
        early = {name: "" for name in _INCLUDE.findall(_text(source)) if re.fullmatch(r"aclrtlaunch_\w+\.h", name)}
        options = replace(options, flags=[*options.flags, f"-idirafter{self.builder.tree(early)}"])
        return rewritten(self._preprocessed(source, options, self._kernel_flags(options)), self._build(options)).kernels

    def _compile(self, source: Path, options: Options) -> Compiled:
        if (host_text := self._host_text(source, options)) is not None:
            return Compiled(self._object(source, host_text, self._flags(host_flags(), options)), [])
        flags = self._kernel_flags(options)
        text, kernels = rewritten(self._preprocessed(source, options, flags), self._build(options))
        tallying = tallying_flags(self.variant)
        # The sanitizers add conversions of their own.
        is_listed = bool(kernels) and not self.variant.sanitize
        own = self._object(source, text, [*flags, *tallying], is_listed=is_listed)
        chip, listing = chips.named(self.chip_name(options)), _LAUNCH.sub("", self.builder.listing(own))
        refused = refusals(listing, "msopgen_kernel_entered", is_the_users, chip.has_scalar_half)
        own = varied(self.builder, own, lambda: text, [*flags, *tallying], is_the_users)
        parts = [own]
        if chip.cores_per_cube > 1 and any(kernel.kind.cubes != kinds.VECTOR.cubes for kernel in kernels):
            # All that is left of this build is its kernels' registration. The host's code and constructors are dead.
            flags = (*flags, kinds.CUBE_MACRO)
            text = rewritten(self._preprocessed(source, replace(options, listing=[]), flags), self._build(options)).text
            cube = self._object(source, text, [*flags, *tallying], is_listed=is_listed)
            cube = varied(self.builder, cube, lambda: text, [*flags, *tallying], is_the_users)
            parts.append(self.builder.isolated(cube))
        if any(map(kinds.needs_cube_unit, parts)):
            parts += map(self.builder.weakened, self.builder.compile([cube_source()]))
        return Compiled(self.builder.link("all.o", parts, ["-r", "-nostdlib"]) if parts[1:] else own, kernels, refused)

    def _host_text(self, source: Path, options: Options) -> str | None:
        """None unless it is all host code. That must not see the kernels' API, whose names clash with the host's."""
        if "kernel_operator.h" in _INCLUDE.findall(_text(source)):
            return None
        try:
            text = self._preprocessed(source, options, self._flags(host_flags(), options), has_kernels=False)
        except MsopgenError:
            return None
        return None if _KERNEL_CODE.search(text) else text

    def _build(self, options: Options) -> Build:
        return Build(self.chip_name(options), options.auto_sync, options.workspace, options.stubs)

    def _flags(self, base: Sequence[str], options: Options) -> tuple[str, ...]:
        """Those that a precompiled header must share with its users."""
        shared = (flag for flag in options.flags if flag.startswith(("-f", "-std", "-D_GLIBCXX", "-DMSOPGEN_")))
        includes = (f"-I{folder}" for folder in INCLUDES)
        level = level_flags(self.variant, "-O1")
        return (
            *base,
            *includes,
            f"-std=gnu++{options.standard}",
            "-fPIC",
            "-fno-semantic-interposition",
            *level,
            *shared,
        )

    def _kernel_flags(self, options: Options) -> tuple[str, ...]:
        chip = chips.named(self.chip_name(options))
        base = [f"-I{PRELUDE.parent}", *chip_flags(chip), "-fno-gnu-unique", "-ffunction-sections"]
        return with_hooks(self._flags(base, options))

    def _preprocessed(self, source: Path, options: Options, flags: tuple[str, ...], *, has_kernels: bool = True) -> str:
        command = [*options.flags, *flags, *options.listing]
        if has_kernels:
            first = self.builder.precompiled(Source(PRELUDE, flags)), PRELUDE.with_name("announcements.h")
            command = ["-include", str(first[0]), "-include", str(first[1]), "-fpch-preprocess", *command]
        if options.late_macros:
            at = 2 * has_kernels
            command[at:at] = ["-include", str(self.builder.text("mode.h", options.late_macros))]
        return _with_aliases(
            lambda aliases: self.builder.preprocessed(source, [*command, f"-idirafter{self.builder.tree(aliases)}"]),
            _INCLUDE.findall(_text(source)),
        )

    def _object(self, source: Path, text: str, flags: Sequence[str], *, is_listed: bool = False) -> Path:
        arguments = [*flags, "-fpch-preprocess", "-c", str(self.builder.text(f"{source.stem}.ii", text))]
        return self.builder.make("object.o", arguments, f"{source.name} does not compile", is_listed=is_listed)


def _with_aliases(preprocess: Callable[[dict[str, str]], str], names: list[str]) -> str:
    """Which of the toolkit's other headers the headers want shows only when one is missing."""
    while True:
        try:
            return preprocess(_aliases(names))
        except MsopgenError as error:
            missing = _aliases(_MISSING.findall(str(error)))
            if missing.keys() <= set(names):
                raise
            names = [*names, *missing]


def _aliases(names: list[str]) -> dict[str, str]:
    return alias_headers(names) | alias_headers(names, of_host=True)


def _text(source: Path) -> str:
    try:
        return decode(source.read_bytes())[0]
    except OSError:
        return ""  # the compiler says why
