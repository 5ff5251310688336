"""`test --coverage`: the lines of a project's kernels and tiling that no case ran. gcov counts, and gcovr reads it."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from msopgen.diagnostics import MsopgenError
from msopgen.host import run_log
from msopgen.host.ascendc.backend import Emulator
from msopgen.host.build.builder import NOTES
from msopgen.host.build.compiler import core_count, find_compiler
from msopgen.host.errors import HostCode, host_error, require
from msopgen.running.kernels import Kernels

_COUNTS_PATH = re.compile(rb"/[^\0]*/tmp-\w+/[\w.-]+\.gcda")  # as the compiler wrote it into the object
_SUPPORT = re.compile(r"(^|/)msopgen/|_args\.h$")  # generated, and not for editing


def find_gcov(arch: str | None) -> str:
    """The one that goes with the compiler, as a command for gcovr."""
    if not find_spec("gcovr"):
        require("gcovr", "host")
    name = Path(find_compiler(arch)[-1]).name
    usual = name.replace("clang++", "llvm-cov") if "clang++" in name else name.replace("g++", "gcov")
    program = os.environ.get("GCOV") or (usual if usual != name else "gcov")
    if not shutil.which(program.partition(" ")[0]):
        message = f"`--coverage` needs `{program}`, which was not found"
        raise host_error(HostCode.MISSING_TOOL, message, "install it, or name it in the variable GCOV")
    return f"{program} gcov" if program == usual and "llvm-cov" in usual else program


def report(kernels: Kernels, log: Path, folder: Path) -> Iterator[str]:
    """`folder` was the GCOV_PREFIX of the cases, below which programs leave their counts."""
    facts = run_log.read(log)
    if isinstance(kernels.backend, Emulator):
        # A build holds one key and one combination of dtypes, so the lines of the others are known only from theirs.
        for op_type in dict.fromkeys(fact.values[0] for fact in facts if fact.kind == "called"):
            with suppress(MsopgenError):
                kernels.backend.compile(op_type)
    _place_notes((Path(fact.values[0]) for fact in run_log.read(log) if fact.kind == "counted"), folder)
    files = _lines(kernels.project.root.resolve(), folder, find_gcov(kernels.conditions.variant.arch))
    for name, lines in sorted(files.items()):
        if not all(lines.values()):
            yield f"Not run: {name}:{', '.join(_ranges(lines))}"
    ran = [has_run for lines in files.values() for has_run in lines.values()]
    yield f"Coverage: {sum(ran)} of {len(ran)} lines ran."


def _place_notes(objects: Iterable[Path], folder: Path) -> None:
    """gcov wants the compiler's notes beside the counts, and gcovr a name of its own for each pair."""
    for number, path in enumerate(dict.fromkeys(objects)):
        shutil.copyfile(path.with_name(NOTES), folder / f"{number}.gcno")
        if found := _COUNTS_PATH.search(path.read_bytes()):
            with suppress(FileNotFoundError):  # it never ran
                Path(f"{folder}{os.fsdecode(found[0])}").rename(folder / f"{number}.gcda")


def _lines(root: Path, folder: Path, gcov: str) -> dict[str, dict[int, bool]]:
    """By file and line, whether it ran in any build."""
    output = folder.with_suffix(".json")
    options = ["--root", str(root), "--config", os.devnull, "--gcov-executable", gcov, "-j", str(core_count())]
    # Without a folder to work in, gcovr would try the project's.
    options += ["--gcov-object-directory", str(folder), "--gcov-ignore-parse-errors=all", "--exclude-noncode-lines"]
    options += ["--merge-mode-functions=separate", "--json", str(output), str(folder)]
    done = subprocess.run([sys.executable, "-m", "gcovr", *options], cwd=folder, capture_output=True, check=False)
    files: dict[str, dict[int, bool]] = {}
    for file in [] if done.returncode else json.loads(output.read_bytes())["files"]:
        for line in () if _SUPPORT.search(file["file"]) else file["lines"]:
            if not (line.get("gcovr/excluded") or line.get("gcovr/noncode")):
                lines = files.setdefault(file["file"], {})
                lines[line["line_number"]] = lines.get(line["line_number"], False) or line["count"] > 0
    if not files:
        said = done.stderr.decode(errors="replace").strip().splitlines()[-10:] if done.returncode else []
        message = "\n  ".join(["no coverage was recorded", *said])
        raise host_error(HostCode.MISSING_TOOL, message, "name the gcov of your compiler in the variable GCOV")
    return files


def _ranges(lines: Mapping[int, bool]) -> Iterator[str]:
    """Of those that did not run. A line without code does not end a range."""
    for has_run, group in groupby(sorted(lines), lines.__getitem__):
        first, *rest = group
        if not has_run:
            yield f"{first}-{rest[-1]}" if rest else str(first)
