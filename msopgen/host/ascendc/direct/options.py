"""Read a command line of the toolkit's compiler, and keep what g++ needs of it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from msopgen.host.ascendc import chips
from msopgen.host.ascendc.options import has_auto_sync

SOURCES = (".asc", ".cce", ".cpp", ".cc", ".cxx")
_WITH_VALUE = {
    "-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include", "-o", "-MF", "-MT", "-MQ", "-L", "-l", "-x",
    "-Xlinker", "-mllvm", "-Xclang", "-z", "--launch-headers",
}  # fmt: skip
_PREPROCESSOR = re.compile(r"-(D|U|I|isystem|iquote|idirafter|include)")
_KEPT = re.compile(r"-f(visibility|openmp$)")
_LINKER = re.compile(r"-(l|L|Wl,|Xlinker|z$|shared|static-lib|pie|no-pie|rdynamic|pthread|fopenmp$|fsanitize)")
_CHIP = re.compile(r"(?:--npu-soc=|--npu-arch=|--cce-soc-version=|--cce-aicore-arch=|-DMSOPGEN_CHIP=)(.+)")
_CPU_MACROS = ("ASCENDC_CPU_DEBUG", "__CCE_KT_TEST__")
# The emulator's headers define these for the chip that it runs as.
_OURS = ("__NPU_ARCH__", "__CCE_AICORE__", "_FORTIFY_SOURCE")


@dataclass
class Options:
    sources: list[Path] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # for the preprocessor and the compiler
    linking: list[str] = field(default_factory=list)  # with the objects and libraries, in their order
    listing: list[str] = field(default_factory=list)  # ask for a file of dependencies
    output: Path | None = None
    compiles_only: bool = False
    standard: int = 17
    chip: str | None = None
    auto_sync: bool = True
    for_cpu_debugger: bool = False
    stubs: bool = False
    header_folder: Path | None = None  # write only the aclrtlaunch headers, there

    def defines(self, name: str) -> bool:
        return any(flag.partition("=")[0] == f"-D{name}" for flag in self.flags)

    @property
    def workspace(self) -> int:
        """As in `rewriting.Build`."""
        takes = self.defines("HAVE_WORKSPACE") and not self.for_cpu_debugger
        return takes + (takes and self.defines("HAVE_TILING"))

    @property
    def late_macros(self) -> str:
        """What would spoil the precompiled header if it stood on the command line."""
        return "".join(f"#define {name} 1\n" for name in _CPU_MACROS if self.for_cpu_debugger)


def parse(arguments: Iterable[str]) -> Options:
    """Levels of optimisation and warnings are left out, and so is whatever only the device's compiler knows."""
    arguments = list(arguments)
    options, words = Options(auto_sync=has_auto_sync(arguments)), iter(arguments)
    for word in words:
        value = next(words, "") if word in _WITH_VALUE else ""
        joined = word + value
        macro = joined[2:].partition("=")[0] if joined.startswith("-D") else ""
        if chip := _CHIP.fullmatch(joined):
            # A model says more than an architecture.
            options.chip = (options.chip or chips.of_architecture(chip[1])) if "arch=" in word else chip[1]
        elif word == "--run-mode=cpu" or macro in _CPU_MACROS:
            options.for_cpu_debugger = True
        elif (_PREPROCESSOR.match(word) and macro not in _OURS) or _KEPT.match(word):
            options.flags.append(joined)
        elif standard := re.fullmatch(r"-std=\w+\+\+(\d)(\w)", word):
            options.standard = max(17, int(standard[1] + (standard[2] if standard[2].isdigit() else "0")) % 98)
        elif re.fullmatch(r"-M(M?D|[FTQP]).*", word):
            options.listing += [word, value] if value else [word]
        elif word.startswith("-o"):
            options.output = Path(joined[2:])
        elif word == "--launch-headers":
            options.header_folder = Path(value)
        elif word.endswith(SOURCES) and not word.startswith("-"):
            options.sources.append(Path(word))
        if _LINKER.match(word) or not (word.startswith("-") or word.endswith(SOURCES)):
            options.linking += [word, value] if value else [word]
        options.compiles_only |= word == "-c"
        options.stubs |= word == "--launch-stubs"
    return options
