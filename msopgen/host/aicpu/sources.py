"""A project's AI CPU kernels as they are on the disk, whoever wrote them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.host.aicpu.options import IN_REPOSITORY, BuildOptions
from msopgen.host.errors import HostCode, host_error
from msopgen.locations import TEMPLATES
from msopgen.model.dtypes import DType
from msopgen.model.files import unmarked
from msopgen.spelling import aicpu, ge
from msopgen.syntax import ini
from msopgen.syntax.text import SAVE_AS_UTF8, decode

# The files that the device's build takes, which does not look into subfolders either.
_SUFFIXES = (".cc", ".cpp")
_OPTIONAL = {"msopgen/any_views.h", "msopgen/string_ports.h"}
_COMMON = ("checks.h", "dtype_names.h")
_INI_DTYPES = {ge.dtype(dtype): dtype for dtype in aicpu.CODES}
_REGISTRATION = re.compile(r"REGISTER_CPU_KERNEL\w*\s*\(\s*(\w+)\s*,\s*(\w+)")
# Only comments and an include guard may come before it.
_FIRST_INCLUDE = re.compile(
    rb"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/|#pragma once|#ifndef \w+_H_?\s+#define \w+_H_?\s)*"
    rb'#include "([^"\n]+)"'
)


class KernelInfo(NamedTuple):
    """What an operator's `.ini` tells the device about calling it."""

    placeholders: bool = False
    parallel: bool = False
    shape_type: int = 1  # `subTypeOfInferShape`
    output_dtypes: Mapping[int, DType] = {}  # of the outputs that have only one
    input_dtypes: Mapping[str, Collection[DType]] = {}  # by name
    input_formats: Mapping[int, str] = {}


class KernelFolder:
    def __init__(self, root: Path, left_out: Collection[Path] = ()) -> None:
        self._left_out = left_out
        self.impl = root / "cpukernel" / "impl"
        if not self.impl.exists() and (root.name == IN_REPOSITORY or (root / IN_REPOSITORY).is_dir()):
            self.impl = root if root.name == IN_REPOSITORY else root / IN_REPOSITORY
        self._info = root / "cpukernel" / "op_info_cfg" / "aicpu_kernel"
        self.options = BuildOptions(self.impl)

    @cached_property
    def _texts(self) -> dict[Path, bytes]:
        found = (path for path in sorted(self.impl.glob("*")) if path.suffix in _SUFFIXES and path.is_file())
        # A repository keeps an OpDef for the host beside the kernel.
        own = (path for path in found if path.name[0] != "." and not path.name.endswith("_aicpu_def.cpp"))
        return {path: _read(path) for path in (*own, *self.options.sources) if path not in self._left_out}

    @property
    def all_sources(self) -> list[Path]:
        return list(self._texts)

    @property
    def declarations(self) -> list[Path]:
        """The files in which a repository may state the kernels' signatures, the surest first."""
        if self.impl.name != IN_REPOSITORY:
            return []
        return [*sorted(self.impl.glob("*_aicpu_def.cpp")), *sorted(self.impl.parent.glob("op_graph/*.h"))]

    def sources(self, op_types: Collection[str]) -> list[Path]:
        """Those that register these operators, and those that register none. If that is unclear, all of them."""
        kernels = {path for path, text in self._texts.items() if b"REGISTER_CPU_KERNEL" in text}
        owned = [{path for path in kernels if f'"{name}"'.encode() in self._texts[path]} for name in op_types]
        wanted = set().union(*owned) if all(owned) else kernels
        return [path for path in self._texts if path in wanted or path not in kernels]

    def entries(self, op_type: str) -> list[str]:
        """The functions in which the user's code for the operator begins."""
        found: list[str] = []
        for path in self.sources([op_type]):
            text = decode(self._texts[path])[0]
            for _, name in _REGISTRATION.findall(text):
                found += dict.fromkeys(re.findall(rf"\b{name}::Run(?:Strings|Raw)?\b", text)) or [f"{name}::Compute"]
        return found

    def includes_any_views(self, path: Path) -> bool:
        """Whether a generated source's arguments do. It brings in <complex>, which is slow to compile."""
        headers = (
            self.impl / os.fsdecode(name) for name in re.findall(rb'#include "(\w+_args\.h)"', self._texts[path])
        )
        return any(header.is_file() and b"msopgen/any_views.h" in _read(header) for header in headers)

    def has_support(self, headers: Mapping[str, bytes]) -> bool:
        """A project has some of the headers only if it uses them."""
        found = {name: unmarked(_read(self.impl / name)) for name in headers if (self.impl / name).is_file()}
        return found.items() <= headers.items() and headers.keys() - found.keys() <= _OPTIONAL

    def begins_with_support(self, path: Path) -> bool:
        """Whether the source reads msopgen/kernel.h before anything else, as a generated one does."""
        first = _FIRST_INCLUDE.match(self._texts[path])
        header = self.impl / os.fsdecode(first[1]) if first else None
        second = _FIRST_INCLUDE.match(_read(header)) if header and header.is_file() else None
        return bool(second and second[1] == b"msopgen/kernel.h")

    @cached_property
    def operators(self) -> dict[str, KernelInfo]:
        sections: dict[str, dict[str, str]] = {}
        for path in sorted(set(self._info.glob("*.ini")).difference(self._left_out)):
            for name, keys in ini.sections(_ini_text(path)).items():
                sections.setdefault(name, {}).update(keys)
        if self.impl.name == IN_REPOSITORY:
            described = {name: keys for path in self.impl.glob("*.json") for name, keys in _json_sections(path).items()}
            sections = {name: described.get(name, {}) for name in self._registered()}
        return {name: _info(keys) for name, keys in sections.items()}

    def _registered(self) -> list[str]:
        """The OpTypes, which the macro takes as named constants."""
        headers = "".join(decode(_read(path))[0] for path in sorted(self.impl.glob("*.h")))
        names = []
        for text in (re.sub(r"(?m)^\s*//.*", "", decode(data)[0]) for data in self._texts.values()):
            for constant, _ in _REGISTRATION.findall(text):
                found = re.search(rf'\b{constant}\b[\s\[\]]*[={{(]\s*"(\w+)"', text + headers)
                names += [found[1]] if found else []
        return names


def original_support() -> dict[str, bytes]:
    """The support headers of AI CPU kernels, by their paths in cpukernel/impl."""
    paths = [*(TEMPLATES / "aicpu" / "support").glob("*.h"), *(TEMPLATES / "common" / name for name in _COMMON)]
    return {f"msopgen/{path.name}": path.read_bytes() for path in paths if path.name != "requirements.h"}


def _info(keys: dict[str, str]) -> KernelInfo:
    def flag(key: str) -> bool:
        return keys.get(f"opInfo.{key}", "").lower() == "true"

    def of_ports(side: str, key: str) -> dict[int, str]:
        matches = ((re.fullmatch(rf"{side}([0-9]{{1,9}})\.{key}", name), value) for name, value in keys.items())
        return {int(match[1]): value for match, value in matches if match}

    types = {port: value.split(",") for port, value in of_ports("input", "type").items()}
    return KernelInfo(
        flag("optionalInputPlaceholder"),
        flag("flagSupportBlockDim") and keys.get("opInfo.functionName") == "RunCpuKernelWithBlock",
        {"2": 2, "3": 3, "4": 4}.get(keys.get("opInfo.subTypeOfInferShape", ""), 1),
        {port: _INI_DTYPES[value] for port, value in of_ports("output", "type").items() if value in _INI_DTYPES},
        {
            name: [_INI_DTYPES[item] for item in types.get(port, ()) if item in _INI_DTYPES]
            for port, name in of_ports("input", "name").items()
        },
        of_ports("input", "format"),
    )


def _json_sections(path: Path) -> dict[str, dict[str, str]]:
    """With the keys that an `.ini` would have."""
    try:
        return {
            name: {f"{part}.{key}": str(value) for part, keys in parts.items() for key, value in keys.items()}
            for name, parts in json.loads(decode(_read(path))[0]).items()
        }
    except (ValueError, AttributeError) as error:
        message, remedy = (
            f"this is no table of operators: {error}",
            "write `{OpType: {opInfo: {…}, input0: {…}}}` in JSON",
        )
        raise host_error(HostCode.UNREADABLE_KERNEL, message, remedy, Place(str(path))) from None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        message, remedy = f"the file cannot be read: {error.strerror}", "correct its permissions, or remove it"
        raise host_error(HostCode.UNREADABLE_KERNEL, message, remedy, Place(str(path))) from None


def _ini_text(path: Path) -> str:
    text, style = decode(_read(path))
    if style.encoding.startswith(("utf_16", "utf_32")):
        message = (
            f"the file is in {style.encoding[:6].upper().replace('_', '-')}, which the package's build cannot read"
        )
        raise host_error(HostCode.UNREADABLE_KERNEL, message, SAVE_AS_UTF8, Place(str(path)))
    return text
