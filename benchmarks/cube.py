"""Seconds for a 1024 x 1024 x 1024 product of float16 on the emulator, with all checks on.

python benchmarks/cube.py
"""

from __future__ import annotations

import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from first_test import EXAMPLES

import msopgen

SIZE = 1024


def seconds(call: Callable[[], object]) -> str:
    """The medians of five calls, after one that builds."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    spans = []
    for _ in range(6):
        started = clocks()
        call()
        spans.append(np.subtract(clocks(), started))
    wall, processor = (statistics.median(column) for column in zip(*spans[1:], strict=True))
    return f"{wall:5.2f} s, {processor:5.2f} s of CPU"


def main() -> None:
    a, b = np.random.default_rng(0).integers(-3, 4, (2, SIZE, SIZE)).astype(np.float16)
    product = a.astype(np.float32) @ b.astype(np.float32)
    bias, c = np.zeros(SIZE, np.float32), np.zeros_like(product)

    linear_relu = msopgen.load(EXAMPLES / "cube")["LinearRelu"]
    print("a Matmul object ", seconds(lambda: linear_relu(a, b, bias)))
    assert np.array_equal(linear_relu(a, b, bias), np.maximum(product, 0))

    kernel = msopgen.kernel(Path(__file__).with_name("product.asc"), "product")
    print("the instructions", seconds(lambda: kernel[16](a, b, c, SIZE)))
    assert np.array_equal(c, product)


if __name__ == "__main__":
    main()
