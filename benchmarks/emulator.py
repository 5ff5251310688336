"""Wall times of the emulator on the example AddCustom: a first test, a test after an edit, and a million elements.

python benchmarks/emulator.py
"""

from __future__ import annotations

import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from first_test import EXAMPLES, timed

import msopgen

TEST = ("test", "ops", "-op", "AddCustom", "--chip", "ascend910b")
EDITED = {"kernel": "op_kernel/add_custom.cpp", "tiling function": "op_host/add_custom.cpp"}


def call_time(project: Path) -> float:
    add = msopgen.load(project)["AddCustom"]
    x, y = np.random.default_rng(0).standard_normal((2, 1_000_000), np.float32)
    times = []
    for _ in range(10):
        started = time.perf_counter()
        z = add(x, y)
        times.append(time.perf_counter() - started)
        assert np.array_equal(z, x + y)
    return statistics.median(times[1:])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(EXAMPLES / "ascendc", folder / "ops")
        times = {"test, empty cache": timed(folder, *TEST)}
        for part, path in EDITED.items():
            with (folder / "ops" / path).open("a") as source:
                source.write("// An edit.\n")
            times[f"test, after an edit of the {part}"] = timed(folder, *TEST)
        times["test, nothing changed"] = timed(folder, *TEST)
        os.environ["MSOPGEN_CACHE"] = str(folder / "cache")
        times["one call on a million float32"] = call_time(folder / "ops")
    for case, seconds in times.items():
        print(f"{case:44} {seconds:5.2f} s")


if __name__ == "__main__":
    main()
