"""Tests of MaxPool. Run them with `msopgen test`."""

import numpy as np
import pytest

from msopgen.testing import cases


def reference(args):
    windows = np.lib.stride_tricks.sliding_window_view(args.x, (args.size, args.size), axis=(2, 3))
    return windows[:, :, :: args.stride, :: args.stride].max(axis=(4, 5))


SHAPES = [(2, 3, 7, 8), (1, 1, 3, 3), (0, 2, 4, 4)]
CASES = cases(__file__, "MaxPool", shapes=SHAPES, attrs=[{}, {"size": 3, "stride": 1}])


@pytest.mark.parametrize("case", CASES, ids=str)
def test_max_pool(case):
    case.check(reference)
