"""A project's AI CPU kernels as they are on the disk, whoever wrote them."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msopgen.model.dtypes import DType
from msopgen.spelling import aicpu, ge
from msopgen.syntax import ini
from msopgen.syntax.text import decode

# The files that the device's build takes, which does not look into subfolders either.
_SUFFIXES = (".cc", ".cpp")
_INI_DTYPES = {ge.dtype(dtype): dtype for dtype in aicpu.CODES}


class KernelInfo(NamedTuple):
    """What an operator's `.ini` tells the device about calling it."""

    placeholders: bool
    parallel: bool
    output_dtypes: dict[int, DType]  # of the outputs that have only one


class KernelFolder:
    def __init__(self, root: Path, left_out: Collection[Path] = ()) -> None:
        self._left_out = left_out
        self.impl = root / "cpukernel" / "impl"
        self._info = root / "cpukernel" / "op_info_cfg" / "aicpu_kernel"

    @cached_property
    def _texts(self) -> dict[Path, bytes]:
        found = (path for path in sorted(self.impl.glob("*")) if path.suffix in _SUFFIXES and path.is_file())
        return {path: path.read_bytes() for path in found if path.name[0] != "." and path not in self._left_out}

    @property
    def all_sources(self) -> list[Path]:
        return list(self._texts)

    def sources(self, op_types: Collection[str]) -> list[Path]:
        """Those that register these operators, and those that register none. If that is unclear, all of them."""
        kernels = {path for path, text in self._texts.items() if b"REGISTER_CPU_KERNEL" in text}
        owned = [{path for path in kernels if f'"{name}"'.encode() in self._texts[path]} for name in op_types]
        wanted = set().union(*owned) if all(owned) else kernels
        return [path for path in self._texts if path in wanted or path not in kernels]

    @cached_property
    def operators(self) -> dict[str, KernelInfo]:
        sections: dict[str, dict[str, str]] = {}
        for path in sorted(set(self._info.glob("*.ini")).difference(self._left_out)):
            for name, keys in ini.sections(decode(path.read_bytes())[0]).items():
                sections.setdefault(name, {}).update(keys)
        return {name: _info(keys) for name, keys in sections.items()}


def _info(keys: dict[str, str]) -> KernelInfo:
    def flag(key: str) -> bool:
        return keys.get(f"opInfo.{key}", "").lower() == "true"

    outputs = ((re.fullmatch(r"output(\d+)\.type", key), value) for key, value in keys.items())
    return KernelInfo(
        flag("optionalInputPlaceholder"),
        flag("flagSupportBlockDim") and keys.get("opInfo.functionName") == "RunCpuKernelWithBlock",
        {int(match[1]): _INI_DTYPES[value] for match, value in outputs if match and value in _INI_DTYPES},
    )
