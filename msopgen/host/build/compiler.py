"""Which C++ compiler builds for the host, with which flags, and the one way to run it."""

from __future__ import annotations

import os
import platform
import re
import shlex
import shutil
import subprocess
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msopgen.host.errors import HostCode, host_error

ARCHITECTURES = ("x86_64", "aarch64")
# A float that does not fit the integer it is cast to gives one value on x86 and another on Arm.
_SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow"
# None of them changes a result. Without the two -fno, a loop with `?:` or `sqrt` is not vectorised; without the last,
# only a loop over Broadcast() with a very short body is.
VECTORISING = ("-O3", "-fno-math-errno", "-fno-trapping-math", "--param=max-unswitch-insns=300")
JOBS = "MSOPGEN_JOBS"
LENT_FOLDERS = "MSOPGEN_SESSION_FOLDERS"
COVERAGE = "--coverage"
_UNCOUNTED = "-fprofile-exclude-files=/include/c[+][+]/;/msopgen/native/"
_ALIASES = {"arm64": "aarch64", "amd64": "x86_64"}
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def native_arch() -> str:
    machine = platform.machine().lower()
    return _ALIASES.get(machine, machine)


@dataclass(frozen=True)
class Variant:
    """How kernels are built."""

    checked: bool = False  # every index is tested
    sanitize: bool = False
    arch: str | None = None  # a machine other than this one
    tuned: bool = False  # for this very processor, so the result must not be copied elsewhere
    debug: bool = False  # for gdb: nothing is optimised away
    coverage: bool = False  # gcov counts the lines that run
    tallies: bool = False  # an Ascend C kernel reports its scalar work, for an estimate

    @staticmethod
    def for_tests(sanitize: bool, arch: str | None, coverage: bool = False) -> Variant:
        arch = _ALIASES.get(arch.lower(), arch.lower()) if arch else None
        return Variant(True, sanitize, None if arch == native_arch() else arch, coverage=coverage)

    @property
    def counting(self) -> tuple[str, ...]:
        """For the project's own sources, after the level of optimisation."""
        return (COVERAGE, "-O0", "-fprofile-update=atomic", _UNCOUNTED) if self.coverage else ()

    @property
    def flags(self) -> tuple[str, ...]:
        """For every source, and for the link."""
        if not self.sanitize:
            return ("-pthread",)
        return ("-pthread", "-g", _SANITIZERS, "-fno-sanitize-recover=all", "-DMSOPGEN_SANITIZE")

    @property
    def kernel_flags(self) -> tuple[str, ...]:
        # Plain char is unsigned on the device's Arm core.
        flags = ["-funsigned-char", "-Werror=return-type"]
        if self.debug:
            # gdb cannot show the arguments of a function that was inlined.
            flags += ["-O0", "-g", "-Dalways_inline=unused", "-DMSOPGEN_CHECK_INDICES", "-D_GLIBCXX_ASSERTIONS"]
        elif self.checked:
            # Like the device's build, and unlike -O1, -O2 fuses multiply and add on Arm.
            level = "-O2" if (self.arch or native_arch()) == "aarch64" and not self.sanitize else "-O1"
            flags += [level, "-DMSOPGEN_CHECK_INDICES", "-D_GLIBCXX_ASSERTIONS"]
            flags += [] if self.sanitize else ["-g1"]  # for the line of a crash
        else:
            flags += [*VECTORISING, *(_tuning() if self.tuned else ())]
        if self.sanitize:
            flags += ["-fno-omit-frame-pointer", "-DMSOPGEN_ABORT_ON_FAULT"]
        return (*flags, *self.counting, *user_flags())


def _tuning() -> list[str]:
    """Without fused multiply-add the numbers stay the same. The macro keeps processors apart in a shared cache."""
    try:
        features = re.search(rb"^flags.*", Path("/proc/cpuinfo").read_bytes(), re.MULTILINE)
    except OSError:
        return []
    if features is None or native_arch() != "x86_64":
        return []
    return ["-march=native", "-ffp-contract=off", f"-DMSOPGEN_CPU={zlib.crc32(features[0])}"]


def user_flags() -> list[str]:
    return _words("MSOPGEN_CXXFLAGS")


def find_compiler(arch: str | None = None) -> list[str]:
    """The command, with its program as an absolute path."""
    variable = f"CXX_{arch.upper()}" if arch else "CXX"
    chosen = _words(variable)
    candidates = [chosen] if chosen else [[f"{arch}-linux-gnu-g++"]] if arch else [["g++"], ["c++"], ["clang++"]]
    for program, *arguments in candidates:
        if path := shutil.which(program):
            return [str(Path(path).absolute()), *arguments]
    package = f"g++-{arch.replace('_', '-')}-linux-gnu" if arch else "g++"
    message = f"there is no C++ compiler: `{candidates[0][0]}` was not found"
    remedy = f"install one (Debian: `apt-get install {package}`), or name it in the variable {variable}"
    raise host_error(HostCode.MISSING_TOOL, message, remedy)


def find_emulator(arch: str) -> list[str]:
    """The command that runs a program of another architecture, on the cross compiler's libraries."""
    path = shutil.which(f"qemu-{arch}") or shutil.which(f"qemu-{arch}-static")
    if path is None:
        message = f"there is no emulator: `qemu-{arch}` was not found"
        raise host_error(HostCode.MISSING_TOOL, message, "install it (Debian: `apt-get install qemu-user`)")
    _, libc = run_compiler([*find_compiler(arch), "-print-file-name=libc.so.6"])
    return [path, "-L", str(Path(libc).resolve().parent.parent)]


def search_paths() -> dict[str, str | None]:
    """The variables through which a compiler finds other files, without the folders that `msopgen run` has lent."""
    lent, names = os.getenv(LENT_FOLDERS, "").split(":"), ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")
    own = {name: [part for part in os.getenv(name, "").split(":") if not part or part not in lent] for name in names}
    return {name: ":".join(parts) or None for name, parts in own.items()}


def run_compiler(command: Sequence[str]) -> tuple[bool, str]:
    """Whether it failed, and all that it printed, in English."""
    # In its direct mode, ccache misses a new header that hides another.
    variables = {**os.environ, **search_paths(), "LC_ALL": "C", "CCACHE_NODIRECT": "1"}
    environment = {name: value for name, value in variables.items() if value is not None}
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment, check=False)
    except OSError as error:
        message = f"`{command[0]}` cannot be run: {error.strerror}"
        raise host_error(HostCode.MISSING_TOOL, message, "name another compiler in the variable CXX") from None
    return done.returncode != 0, (done.stdout + done.stderr).decode(errors="replace").rstrip()


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """On every core that this process may use. After a failure or an interrupt, no more items are begun."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(core_count()) as pool:
        return list(pool.map(work, items))


def core_count() -> int:
    """Of this process. Where several work side by side, each is told its share."""
    if (share := os.environ.get(JOBS, "")).isdecimal() and int(share):
        return int(share)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise host_error(HostCode.MISSING_TOOL, f"{variable} cannot be read: {error}", "correct its quotes") from None
