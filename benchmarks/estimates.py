"""Time and memory of `msopgen bench` on the Ascend C example, once it is built.

python benchmarks/estimates.py
"""

from __future__ import annotations

import os
import statistics
import sys
import time

from first_test import EXAMPLES, ROUNDS

CASES = [("AddCustom", "4096x4096"), ("RowSoftmax", "4096x4096"), ("AddCustom", "4096x393216")]


def once(operator: str, shape: str) -> tuple[float, float, float]:
    """Wall seconds, processor seconds, and the largest process's megabytes."""
    options = ["-op", operator, "--shape", shape, "--dtype", "float32"]
    command = [sys.executable, "-m", "msopgen", "bench", str(EXAMPLES / "ascendc"), *options]
    started, silent = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=silent), 0)
    if status:
        sys.exit(status)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    for case in CASES:
        once(*case)
        wall, used, memory = map(statistics.median, zip(*(once(*case) for _ in range(ROUNDS)), strict=True))
        print(f"{case[0]:12}{case[1]:13}{wall:6.2f} s, {used:5.2f} s of processor time, {memory:4.0f} MB")


if __name__ == "__main__":
    main()
