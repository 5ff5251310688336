"""What a project's build files say about compiling an operator for one chip."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msopgen.host.repository.build import Build, Call, text_of
from msopgen.host.repository.layout import Repository
from msopgen.model.chips import series_of

_PRESET_CHIPS = re.compile(r'"ASCEND_COMPUTE_UNIT"\s*:\s*(?:\{[^{}]*?"value"\s*:\s*)?"([^"]*)"')
_KEYWORDS = (
    "OP_NAME", "OP_TYPE", "OPTYPE", "ACLNNTYPE", "DEPENDENCIES", "COMPUTE_UNIT", "COMPUTE_UNITS", "TILING_DIR",
    "DISABLE_IN_OPP", "HOSTCPU", "DIR", "MODE", "HOSTNAME", "OPTIONS", "KERNEL_SRC", "KERNEL_FILE", "KERNEL_DIR",
    "SIMPLIFIED_KEY", "AUTO_SYNC", "IMPL_MODE",
)  # fmt: skip
_CONFIG = "scripts/kernel/binary_config/ascendc_config.json"
_AUTO_SYNC = re.compile(r"--?cce-auto-sync(?:=(\w+))?")
_OFF = ("off", "false", "0", "no")
# The libraries of a build that hold no OpDef, inference or tiling.
_OTHER_TARGET = re.compile(r"api|plugin|aicpu|kernel|test|(\b|_)ut(\b|_)", re.IGNORECASE)


class KernelOptions(NamedTuple):
    macros: tuple[str, ...] = ()  # as -D and -U flags
    includes: tuple[Path, ...] = ()
    auto_sync: bool = True


def has_auto_sync(flags: Iterable[str]) -> bool:
    """The toolkit leaves it off if any of the options says so."""
    return not any((found[1] or "on").lower() in _OFF for flag in flags if (found := _AUTO_SYNC.search(flag)))


def same_name(one: str, other: str) -> bool:
    """Toolkits differ in where they put the underscores."""
    return one.replace("_", "").lower() == other.replace("_", "").lower()


class BuildOptions:
    """Without a series, for the chips that the build files name themselves."""

    def __init__(self, repository: Repository, series: str | None = None) -> None:
        self._repository, self._root, self._series = repository, repository.root, series

    @cached_property
    def chips(self) -> list[str]:
        words = self._presets or self._build.variables.get("ASCEND_COMPUTE_UNIT", "").split(";")
        chips = [word.strip() for word in words if word.strip() and "$" not in word]
        # A repository lists every chip that some operator has, and its operators are written for the 910B first.
        is_part = self._repository.top != self._root
        return sorted(chips, key=lambda chip: is_part and series_of(chip) != "ascend910b")

    @cached_property
    def host_includes(self) -> list[Path]:
        return self._build.include_folders(lambda call: self._is_own(call) or not _OTHER_TARGET.search(call.target))

    @cached_property
    def host_macros(self) -> list[str]:
        """The C++ library's own switches are left out: all that is linked here has to agree on them."""
        calls = [call for call in self._build.named("add_definitions", "add_compile_definitions") if call.runs]
        targeted = self._build.named("target_compile_definitions")
        calls += (call for call in targeted if call.runs and self._is_own(call) and self._is_for_host(call))
        return [flag for call in calls for flag in call.macros() if not flag.startswith("-D_")]

    @cached_property
    def host_sources(self) -> list[Path]:
        """Those that the operator's own files name."""
        return self._sources(call for call in self._build.calls if self._is_own(call))

    @cached_property
    def shared_sources(self) -> list[Path]:
        """Those that the build compiles for all operators, and those of the operator's own libraries."""
        makers = self._build.named("add_library", "npu_op_library")
        own = (path for call in makers if self._is_own(call) and self._is_for_host(call) for path in call.sources())
        return [*own, *self._sources(call for call in self._build.calls if not self._is_own(call))]

    @cached_property
    def dependencies(self) -> list[Path]:
        """The folders of the operators that this one names."""
        own = [call for call in self._build.calls if self._is_own(call)]
        names = [name for call in own for name in call.after("DEPENDENCIES", _KEYWORDS)]
        names += self._build.variables.get(f"{self._root.name}_depends", "").split(";")
        return [folder for name in names if name for folder in self._repository.operators(name)[:1]]

    @cached_property
    def tiling_folders(self) -> dict[str, bool]:
        """The folders of op_host that are for some chips only, and whether this one is among those."""
        taken: dict[str, bool] = {}
        for call in (call for call in self._build.calls if call.runs and self._is_own(call)):
            chips, folders = call.after("COMPUTE_UNIT", _KEYWORDS), call.after("TILING_DIR", _KEYWORDS)
            for chip, folder in zip(chips, folders, strict=False):
                taken[folder] = taken.get(folder, False) or self._is_for([chip])
        return taken

    def kernel_file(self, op_type: str) -> Path | None:
        """The kernel's source, if the build files name one."""
        for call in self._kernel_calls(op_type, "add_kernel_sources", "npu_op_kernel_sources"):
            folder = Path(self._root, "op_kernel", *call.after("KERNEL_DIR", _KEYWORDS)[:1])
            for name in (*call.after("KERNEL_SRC", _KEYWORDS), *call.after("KERNEL_FILE", _KEYWORDS)):
                if (path := folder / f"{name.removesuffix('.cpp')}.cpp").is_file():
                    return path.resolve()
        return None

    def kernel(self, op_type: str, source: Path) -> KernelOptions:
        """For an operator's kernel, or for one that is launched directly and so has no OpType."""
        flags, includes = list(self._configured(op_type)), list[Path]()
        for call in self._kernel_calls(
            op_type, "add_ops_compile_options", "npu_op_kernel_options", "add_kernel_sources"
        ):
            own = [flag for word in call.after("OPTIONS", _KEYWORDS) for flag in re.split(r"\s+(?=-)", word)]
            flags += [*own, *(f"--cce-auto-sync={value}" for value in call.after("AUTO_SYNC", _KEYWORDS))]
            includes += call.paths(flag[2:] for flag in own if flag.startswith("-I"))
        for call in self._of_libraries_with(source):
            if call.name.endswith("_include_directories"):
                includes += call.paths(call.arguments[1:])
            else:
                flags += call.macros() if call.name.endswith("_definitions") else call.arguments[1:]
        macros = (flag for flag in flags if re.match(r"-[DU]\w", flag) and "$" not in flag)
        return KernelOptions(tuple(macros), tuple(includes), has_auto_sync(flags))

    @cached_property
    def _presets(self) -> list[str]:
        found = _PRESET_CHIPS.search(text_of(self._repository.top / "CMakePresets.json"))
        return found[1].split(";") if found else []

    @cached_property
    def _build(self) -> Build:
        given = {"CMAKE_BUILD_TYPE": "Release"}
        if self._series:
            # A build for several chips is configured once, for all of them.
            chips = self._presets if self._presets and self._is_for(self._presets) else [self._series]
            given |= {"ASCEND_COMPUTE_UNIT": ";".join(chips), "SOC_VERSION": self._series}
        return Build([*self._repository.way_down, self._root / "op_host", self._root / "op_kernel"], given)

    def _is_own(self, call: Call) -> bool:
        return call.folder.is_relative_to(self._root)

    @staticmethod
    def _is_for_host(call: Call) -> bool:
        return not _OTHER_TARGET.search(call.target)

    def _is_for(self, chips: Iterable[str]) -> bool:
        return any(chip.upper() == "ALL" or series_of(chip.strip()) == self._series for chip in chips)

    def _sources(self, calls: Iterable[Call]) -> list[Path]:
        wanted = (call for call in calls if call.name == "target_sources" and re.search("tiling|infer", call.target))
        return list(dict.fromkeys(path for call in wanted for path in call.sources()))

    def _kernel_calls(self, op_type: str, *names: str) -> Iterator[Call]:
        """Those for this operator and this chip."""
        for call in (call for call in self._build.named(*names) if call.runs):
            unnamed = {"add_ops_compile_options": call.arguments[:1], "npu_op_kernel_options": call.arguments[1:2]}
            owners = call.after("OP_NAME", _KEYWORDS) or call.after("OP_TYPE", _KEYWORDS) or unnamed.get(call.name)
            chips = call.after("COMPUTE_UNIT", _KEYWORDS) or call.after("COMPUTE_UNITS", _KEYWORDS)
            is_meant = not owners or owners[0] in ("ALL", *_KEYWORDS) or same_name(owners[0], op_type)
            if is_meant and self._is_for(chips or ["ALL"]):
                yield call

    def _of_libraries_with(self, source: Path) -> Iterator[Call]:
        """The settings of the targets that compile this kernel. Any build of the project may be meant."""
        makers = self._build.named("ascendc_library", "ascendc_fatbin_library", "add_library", "add_executable")
        targets = {call.target for call in makers if source in call.sources()}
        pattern = r"(ascendc|target)_(include_directories|compile_definitions|compile_options)"
        calls = (call for call in self._build.calls if call.target in targets and re.fullmatch(pattern, call.name))
        return (call for call in calls if call.runs or call.name.endswith("_directories"))

    def _configured(self, op_type: str) -> Iterator[str]:
        """The options that a repository keeps in one table. A value there is for all chips, or given chip by chip."""

        def for_chip(value: Any) -> Any:
            return next((value[chip] for chip in value if self._is_for([chip])), None) if type(value) is dict else value

        # The build takes an operator's line by itself, so a mistake in another one does not matter.
        for line in re.findall(r"\{(?:[^{}]|\{[^{}]*\})*\}", text_of(self._repository.top / _CONFIG)):
            try:
                entry = json.loads(line) if f'"{op_type}"' in line else {}
                if entry.get("name") == op_type and self._is_for(map(str, entry.get("compute_units", ["ALL"]))):
                    yield f"--cce-auto-sync={for_chip(entry.get('auto_sync'))}"
                    yield from map(str, for_chip(entry.get("compile_options")) or ())
            except (ValueError, TypeError):
                continue
