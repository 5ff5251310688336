"""What the build files of AI CPU kernels add to the sources in their folder."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msopgen.host.build.builder import Builder
from msopgen.host.repository.build import Build
from msopgen.host.repository.headers import Headers
from msopgen.host.repository.layout import Repository
from msopgen.locations import RUNTIME, STANDIN

IN_REPOSITORY = "op_kernel_aicpu"
# The repositories build with the helpers of CANN's own kernels, and with Eigen.
_HELPERS = (STANDIN / "aicpu", STANDIN / "aicpu/utils", STANDIN / "ascendc")
_EIGEN = ("/usr/local/include/eigen3", "/usr/include/eigen3")
_FOR_ALL = ("include_directories", "add_definitions", "add_compile_definitions")


class BuildOptions:
    def __init__(self, impl: Path) -> None:
        self._impl = impl.resolve()
        self._in_repository = impl.name == IN_REPOSITORY
        self._home = self._impl if self._in_repository else self._impl.parent
        self._repository = Repository(self._home.parent)

    @cached_property
    def sources(self) -> list[Path]:
        """Those outside the kernels' own folder. A copy of CANN's `context` is what the host runtime stands in for."""
        calls = (call for call in self._build.named("add_library", "target_sources") if call.folder == self._home)
        paths = dict.fromkeys(path for call in calls if call.runs for path in call.sources())
        return [path for path in paths if path.parent != self._impl and not path.is_relative_to(self._home / "context")]

    def flags(self, sources: Sequence[Path], builder: Builder) -> list[str]:
        calls = [call for call in self._build.calls if call.folder == self._home or call.name in _FOR_ALL]
        defining = (call for call in calls if call.runs and call.name.endswith("_definitions"))
        macros = [flag for call in defining for flag in call.macros() if not flag.startswith("-D_")]
        folders = self._build.include_folders(lambda call: call in calls or "aicpu" in call.target.lower())
        if not self._in_repository:
            own = (folder for folder in folders if folder != self._impl)
            return [*macros, *(f"-idirafter{folder}" for folder in (*own, *sorted(self._impl.glob("third_party/*/"))))]
        headers = Headers(sources, self._repository, folders, (RUNTIME / "include", *_HELPERS))
        helpers = [*(f"-I{folder}" for folder in _HELPERS), *(f"-idirafter{folder}" for folder in _EIGEN)]
        return ["-std=gnu++17", "-w", *macros, *helpers, *headers.flags(builder)]

    @cached_property
    def _build(self) -> Build:
        return Build([*self._repository.way_down, self._home], {"CMAKE_BUILD_TYPE": "Release"})
