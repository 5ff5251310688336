"""Copies, atomics and barriers against NumPy, with seeded lengths, gaps and numbers of cores."""

import numpy as np
import pytest

from tests.emulator.harness import launch
from tests.emulator.operands import BYTES, DTYPES, call, data, f16, f32

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kernel", ["copy_in", "copy_out", "copy_within", "pad_out"])
def test_strided_copies(kernel, rng):
    for _ in range(4):
        a, dst = data(rng, np.uint8), data(rng, np.uint8)
        p = count, length, source_gap, gap = [
            int(rng.integers(1, 6)),
            int(rng.integers(1, 40)),
            *map(int, rng.integers(0, 5, 2)),
        ]
        unit, expected = 1 if kernel == "pad_out" else 32, dst.copy()
        for i in range(count):
            start, to = i * (-(-length * unit // 32) + source_gap) * 32, i * (length + gap) * unit
            expected[to : to + length * unit] = a[start : start + length * unit]
        np.testing.assert_array_equal(call(kernel, a, dst=dst, p=p), expected)


@pytest.mark.parametrize(("left", "right"), [(0, 0), (3, 0), (0, 16), (5, 2)])
def test_padded_copy(left, right, rng):
    a, length = data(rng, np.int16), 23
    result = call("pad_in", a, p=[3, 2 * length, 6, 1, left, right])
    span = -(-(left + length + right) // 16) * 16
    for i in range(3):
        row = a[i * (length + 3) :][:length]
        expected = np.pad(row, (left, span - left - length), constant_values=-9 if left + right else row[0])
        np.testing.assert_array_equal(result[i * (span + 16) :][: span + 16], [*expected, *[0] * 16])


def test_other_copies(rng):
    a, h = data(rng, f32), data(rng, f16)
    rows = a[:261].reshape(3, 87)[::2]
    np.testing.assert_array_equal(call("slices", a)[:96], np.hstack([rows[:, 16:40], rows[:, 47:71]]).ravel())
    np.testing.assert_array_equal(
        call("nd_to_nz", h)[:128], h[:160].reshape(4, 40)[:, :32].reshape(4, 2, 16).swapaxes(0, 1).ravel()
    )
    np.testing.assert_array_equal(call("nz_to_nd", h)[:128], h[:128].reshape(2, 4, 16).swapaxes(0, 1).ravel())
    assert list(call("fill", a)[:18]) == [0] * 3 + [1.5] * 11 + [2.5] * 3 + [0]
    assert list(call("pad_value", a)[:9]) == [*a[:5], 7, 7, 7, 0]
    np.testing.assert_array_equal(call("stack_buffer", a), np.abs(a))


@pytest.mark.parametrize("name", ["half", "float", "int16_t"])
@pytest.mark.parametrize(("mode", "combine"), list(enumerate([np.add, np.maximum, np.minimum])))
def test_atomic_copies(name, mode, combine, rng):
    a, old = (data(rng, DTYPES.get(name, np.int16)) for _ in range(2))
    start, count = map(int, rng.integers(1, 900, 2))
    expected = old.copy()
    expected[start : start + count] = combine(old[start : start + count], a[:count])
    np.testing.assert_array_equal(call(f"atomic_{name}", a, dst=old, p=[mode, start, count]), expected)


@pytest.mark.parametrize("chip", ["910b", "310p"])
def test_after_a_barrier_each_core_sees_what_the_others_wrote(chip, rng):
    for _ in range(3):
        x, blocks, share = data(rng, f32), int(rng.integers(2, 9)), 8 * int(rng.integers(1, 20))
        out, p = np.zeros(blocks * share, f32), [share, chip == "310p"]
        outcome = launch("vector.cc", "exchange", x, out=out, p=p, chip=chip, blocks=blocks, workspace=BYTES)
        assert outcome.alarms == []
        np.testing.assert_array_equal(outcome.out, np.roll(x[: out.size], -share))
