"""Seeded operands for the kernels of `kernels/vector.cc`, and one call of such a kernel."""

import numpy as np

from tests.emulator.harness import launch

BYTES = 8192
COUNT, LEADING, BITS, COUNTER = range(4)
DTYPES = {"float": np.float32, "half": np.float16}
f16, f32, f64 = np.float16, np.float32, np.float64


def data(rng, dtype, low=-4, high=4):
    count = BYTES // np.dtype(dtype).itemsize
    if np.issubdtype(dtype, np.integer):
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)
    return rng.uniform(low, high, count).astype(dtype)


def filled(values, dtype):
    return np.resize(np.asarray(values, dtype), BYTES // np.dtype(dtype).itemsize)


def call(kernel, a, b=None, dst=None, p=(), chip="910b", warns=False, source="vector.cc"):
    b, dst = a.copy() if b is None else b, np.zeros_like(a) if dst is None else dst
    outcome = launch(source, kernel, a, b, out=dst, p=p, chip=chip, fresh=False, workspace=BYTES)
    assert (outcome.errors if warns else outcome.alarms) == []
    return outcome.out


def lanes(rng, form, *sizes):
    """The kernel's parameters, and for operands of these element sizes, the elements that they select."""
    per_repeat, repeats = 256 // max(sizes), int(rng.integers(1, 5))
    if form == COUNT:
        count = int(rng.integers(1, 1000))
        return [form, count, *[0] * 8], [np.arange(count)] * 3
    sizes = (*sizes, sizes[-1], sizes[-1])[:3]
    blocks = [int(rng.integers(1, 4)), *map(int, rng.integers(0, 4, 2))]
    strides = [8 * blocks[0] + int(rng.integers(3)), *map(int, rng.integers(0, 20, 2))]
    on = np.zeros((repeats, per_repeat), bool)
    if form == BITS:
        on[:] = rng.random(per_repeat) < 0.6
        bits = sum(1 << int(lane) for lane in np.flatnonzero(on[0]))
        mask = [bits % 2**64, bits >> 64]
    else:
        mask = [int(rng.integers(1, (per_repeat if form == LEADING else on.size) + 1)), 0]
        (on if form == LEADING else on.reshape(1, -1))[:, : mask[0]] = True
    repeat, lane = np.nonzero(on)
    places = [
        ((repeat * stride + lane * size // 32 * block) * 32 + lane * size % 32) // size
        for size, block, stride in zip(sizes, blocks, strides, strict=True)
    ]
    return [form, *mask, repeats, *blocks, *strides], places
