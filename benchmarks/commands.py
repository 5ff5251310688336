"""Whole-process time of every command, on a small and a large input, once its caches are filled.

    python benchmarks/commands.py [--rounds N] [--large N] [-k TEXT]

Figures are medians. `gen` itself, and the first builds, have benchmarks of their own.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from generation import AICPU, ASCEND_C, FORMULA, OURS, Sample, measure, write_definitions

LAUNCH = Path(__file__).parents[1] / "examples/direct_launch/add.asc"


def commands(count: int) -> Iterator[tuple[str, list[str]]]:
    """For so many operators, in the current folder. Each command can be repeated."""
    names = [f"ScaleAdd{number}" for number in range(count)]
    write_definitions(Path("ops.json"), names, FORMULA)
    for extension in ("yaml", "xlsx"):
        measure([*OURS, "convert", "-i", "ops.json", "-out", f"ops.{extension}"])
    for project, flags in (("cpu", AICPU), ("core", ASCEND_C)):
        measure([*OURS, "gen", "-i", "ops.json", "--all", "-out", project, *flags])

    if count == 1:
        yield "--help", ["--help"]
        yield "new", ["new", "new.json", "--force"]
        yield "run", ["run", str(LAUNCH)]
    for source, target in (("json", "yaml"), ("yaml", "xlsx"), ("xlsx", "json")):
        yield f"convert, {source} to {target}", ["convert", "-i", f"ops.{source}", "-out", f"to.{target}", "--force"]
    yield "check, definitions", ["check", "ops.json"]
    for project, kind in (("cpu", "AI CPU"), ("core", "Ascend C")):
        yield f"update, {kind}", ["update", project]
        yield f"remove --dry-run, {kind}", ["remove", names[0], "-out", project, "--dry-run"]
        yield f"check, {kind}", ["check", project]
        yield f"editor, {kind}", ["editor", project]
        yield f"test of one case, {kind}", ["test", project, "-op", names[0], "-k", "float32-5x7 and not alpha"]
        yield f"bench of one call, {kind}", ["bench", project, "-op", names[0], "--dtype", "float32", "--shape", "4096"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--large", type=int, default=200, metavar="N", help="operators in the large input")
    parser.add_argument("-k", default="", metavar="TEXT", help="only the cases with this in their name")
    options = parser.parse_args()
    if options.rounds < 1 or options.large < 2:
        parser.error("--rounds must be at least 1, and --large at least 2")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    rows: dict[str, list[str]] = {}
    for count in (1, options.large):
        os.chdir(folder := tempfile.mkdtemp())
        try:
            for name, arguments in (item for item in commands(count) if options.k in item[0]):
                taken = [measure([*OURS, *arguments]) for _ in range(options.rounds + 1)][1:]
                median = Sample(*map(statistics.median, zip(*taken, strict=True)))
                rows.setdefault(name, []).append(f"{median.wall:.2f} ({median.cpu:.2f})")
        except subprocess.CalledProcessError as error:
            raise SystemExit(f"`{' '.join(error.cmd[len(OURS) :])}` failed:\n{error.output}") from None
        finally:
            shutil.rmtree(folder)
    print(f"| Seconds (CPU) | 1 operator | {options.large} operators |\n|---|---|---|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join([*cells, ''][:2])} |")


if __name__ == "__main__":
    main()
