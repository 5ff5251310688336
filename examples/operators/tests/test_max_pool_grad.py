"""Tests of MaxPoolGrad. Run them with `msopgen test`."""

import numpy as np
import pytest

from msopgen.testing import cases


def reference(args):
    dx = np.zeros_like(args.x)
    for n, c, i, j in np.ndindex(args.dy.shape):
        top, left = i * args.stride, j * args.stride
        window = args.x[n, c, top : top + args.size, left : left + args.size]
        row, column = np.unravel_index(window.argmax(), window.shape)
        dx[n, c, top + row, left + column] += args.dy[n, c, i, j]
    return dx


CASES = [
    *cases(__file__, "MaxPoolGrad", shapes=[{"x": (2, 3, 7, 8), "dy": (2, 3, 3, 4)}, (0, 2, 0, 0)]),
    *cases(__file__, "MaxPoolGrad", shapes=[{"x": (1, 2, 5, 4), "dy": (1, 2, 3, 2)}], attrs=[{"size": 3, "stride": 1}]),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_max_pool_grad(case):
    case.check(reference)
