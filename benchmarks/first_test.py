"""Wall time from a finished definition of Add to its passing test: with an empty cache, after an edit, and unchanged.

python benchmarks/first_test.py
"""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
KERNEL, TEST = "cpukernel/impl/add_kernel.cc", "tests/test_add.py"
ROUNDS = 5


def timed(folder: Path, *arguments: object) -> float:
    environment = os.environ | {"MSOPGEN_CACHE": str(folder / "cache")}
    started = time.perf_counter()
    command = [sys.executable, "-m", "msopgen", *map(str, arguments)]
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def one_round(folder: Path) -> dict[str, float]:
    generation = timed(folder, "gen", "-i", EXAMPLES / "add.json", "-c", "aicpu", "-out", "ops")
    for name in (KERNEL, TEST):
        shutil.copy(EXAMPLES / "operators" / name, folder / "ops" / name)
    times = {"gen and test, empty cache": generation + timed(folder, "test", "ops")}
    with (folder / "ops" / KERNEL).open("a") as kernel:
        kernel.write("// An edit.\n")
    times["test, after an edit of the kernel"] = timed(folder, "test", "ops")
    times["test, nothing changed"] = timed(folder, "test", "ops")
    return times


def main() -> None:
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            rounds.append(one_round(Path(folder)))
    for case in rounds[0]:
        print(f"{case:36} {statistics.median(times[case] for times in rounds):5.2f} s")


if __name__ == "__main__":
    main()
