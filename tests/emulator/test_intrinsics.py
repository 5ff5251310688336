"""The compiler's intrinsics against NumPy."""

import numpy as np
import pytest

from tests.emulator.harness import launch

pytestmark = pytest.mark.slow
X, Y = np.random.default_rng(0).integers(-400, 400, (2, 128)).astype(np.float32) / 8
# In the order of the kernel's cases: where in the output each writes, and what.
EXPECTED = {
    "vsub": (slice(None), X - np.tile(Y[:64], 2)),
    "vmuls": (slice(64), 3 * X.reshape(16, 8)[::2].ravel()),
    "vabs": ([5, 69], abs(X[[5, 69]])),
    "vcadd": ([0, 3], X.reshape(2, 64).sum(1)),
    "vcmax": ([0, 1], X.reshape(2, 64).max(1)),
    "vcgmin": (slice(16), X.reshape(16, 8).min(1)),
    "vbrcb": (slice(None), X[:16].repeat(8)),
    "vconv": (slice(None), np.floor(X)),
    "vcmp": (slice(64), np.minimum(X, Y)[:64]),
    "vcmpvs": (slice(64), np.where(X > 0, X, Y)[:64]),
    "copy_ubuf_to_ubuf": (np.r_[0:8, 16:24], X[np.r_[0:8, 32:40]]),
    "padding": (slice(8), [2, *X[:5], 2, 2]),
    "vgather": (slice(64), Y[::-2]),
    "vreducev2": (slice(10), X[1:20:2]),
    "get_para_base": (slice(8), Y[:8]),
}


def run(case):
    return launch("intrinsics.cc", "intrinsics", X, Y, out=X * 0, p=[case])


@pytest.mark.parametrize("name", EXPECTED)
def test_results(name):
    expected, (where, values) = np.full(128, 7.0), EXPECTED[name]
    expected[where] = values
    outcome = run(list(EXPECTED).index(name))
    assert outcome.alarms == []
    np.testing.assert_array_equal(outcome.out, expected)


def test_they_are_checked_like_the_api():
    assert [finding.code for finding in run(len(EXPECTED)).errors] == ["local-overrun"]


def test_a_reserve_that_holds_no_data_is_only_a_warning():
    outcome = launch("intrinsics.cc", "select_in_whole_memory", X, out=X, fresh=False)
    assert [(finding.severity, finding.code) for finding in outcome.alarms] == [("warning", "reserved-buffer")]
