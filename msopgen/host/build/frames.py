"""From addresses of code, as `native/common/frames.h` writes them, to files and lines."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from msopgen.diagnostics import Place

_SOURCE_LINE = re.compile(r"(/[^:\n]+):(\d+)")
# Their lines are known where their debugging symbols are installed, and would pass for the user's.
_SYSTEM_LIBRARY = re.compile(
    r"lib(c|m|pthread|gcc_s|stdc\+\+|asan|ubsan|ffi|c10|torch_(cpu|npu|python))(-[\d.]+)?\.so|(lib)?python3|_ctypes\."
)


def places_in(text: str) -> list[Place]:
    return [Place(os.path.normpath(file), int(line)) for file, line in _SOURCE_LINE.findall(text) if int(line)]


def look_up(frames: Iterable[str]) -> dict[str, list[Place]]:
    """Each frame's line, and then those into which it was inlined. Code that was built without `-g1` has none."""
    modules: dict[str, dict[str, str]] = {}
    found: dict[str, list[Place]] = {}
    for frame in frames:
        address, _, module = frame.partition(" ")
        modules.setdefault(module, {})[frame] = address
        found[frame] = []
    for module, addresses in modules.items():
        if Path(module).is_file() and not _SYSTEM_LIBRARY.match(Path(module).name):
            answers = _addr2line(module, Path(module).stat().st_mtime_ns, tuple(addresses.values()))
            found |= zip(addresses, map(places_in, answers), strict=False)
    return found


@lru_cache(maxsize=256)
def _addr2line(module: str, _modified: int, addresses: tuple[str, ...]) -> list[str]:
    if not (tool := shutil.which("addr2line")):
        return []
    command = [tool, "--addresses", "--inlines", "--exe", module]
    done = subprocess.run(command, input="\n".join([*addresses, ""]).encode(), capture_output=True, check=False)
    return re.split(r"(?m)^0x[0-9a-f]+\n", os.fsdecode(done.stdout))[1:]
