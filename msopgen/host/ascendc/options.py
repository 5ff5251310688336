"""What a project's build files say about compiling its sources. They are read as text and never run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msopgen.syntax import cmake
from msopgen.syntax.text import decode

_KERNEL_OPTIONS = ("add_ops_compile_options", "npu_op_kernel_options")
_PRESET_CHIPS = re.compile(r'"ASCEND_COMPUTE_UNIT"\s*:\s*(?:\{[^{}]*?"value"\s*:\s*)?"([^"]*)"')


@dataclass
class BuildOptions:
    chips: list[str] = field(default_factory=list)
    host_sources: list[Path] = field(default_factory=list)
    host_includes: list[Path] = field(default_factory=list)
    kernel_includes: list[Path] = field(default_factory=list)
    # Each with the OpType that it is for, or "ALL".
    kernel_options: list[tuple[str, str]] = field(default_factory=list)

    def for_kernel(self, op_type: str) -> list[str]:
        return [option for owner, option in self.kernel_options if owner in (op_type, "ALL")]


def read_options(root: Path) -> BuildOptions:
    options = BuildOptions()
    if chips := _PRESET_CHIPS.search(_text(root / "CMakePresets.json")):
        options.chips = [chip.strip() for chip in chips[1].split(";") if chip.strip()]
    # An operator of cann-ops shares code through `src/common`, two or three folders up.
    common = next((parent / "common" for parent in root.parents[:3] if (parent / "common").is_dir()), None)
    top = common.parents[1] if common and common.parent.name == "src" else root
    for folder in (root, root / "op_host", root / "op_kernel"):
        variables = {"CMAKE_CURRENT_SOURCE_DIR": folder, "CMAKE_SOURCE_DIR": top, "OP_COMMON_DIR": common}
        for command, words, _, is_conditional in cmake.commands(_text(folder / "CMakeLists.txt")):
            if is_conditional:  # for another kind of build, such as Debug
                continue
            if command in _KERNEL_OPTIONS and "OPTIONS" in words:
                start = words.index("OPTIONS")
                owner = next((word for word in words[:start] if word[:1].isupper() and word != "OP_NAME"), "ALL")
                options.kernel_options += [(owner, word) for word in words[start + 1 :] if "$" not in word]
                options.kernel_includes += _paths([word[2:] for word in words if word.startswith("-I")], variables)
            elif command == "target_sources" and words[:1] == ["optiling"]:
                options.host_sources += filter(Path.is_file, _paths(words, variables))
            elif command == "target_include_directories":
                options.host_includes += filter(Path.is_dir, _paths(words, variables))
    # All operators of cann-ops go into one library, so each has the folder that the others name.
    if common and (common / "inc").exists():
        options.host_includes.append((common / "inc").resolve())
    return options


def _paths(words: list[str], variables: Mapping[str, Path | None]) -> Iterator[Path]:
    for word in words:
        variable, _, rest = word[2:].partition("}") if word.startswith("${") else ("CMAKE_CURRENT_SOURCE_DIR", "", word)
        if (base := variables.get(variable)) and (path := base / rest.lstrip("/")).exists():
            yield path.resolve()


def _text(path: Path) -> str:
    return decode(path.read_bytes())[0] if path.is_file() else ""
