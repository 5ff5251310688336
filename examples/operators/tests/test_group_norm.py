"""Tests of GroupNorm. Run them with `msopgen test`."""

import numpy as np
import pytest

from msopgen.testing import cases


def reference(args):
    x = args.x
    grouped = x.reshape(len(x), args.groups, np.prod(x.shape[1:]) // args.groups)
    normal = (grouped - grouped.mean(axis=2, keepdims=True)) / np.sqrt(grouped.var(axis=2, keepdims=True) + args.eps)
    per_channel = (-1,) + (1,) * (x.ndim - 2)
    y = normal.reshape(x.shape) * args.gamma.reshape(per_channel)
    return y if args.beta is None else y + args.beta.reshape(per_channel)


SHAPES = [
    {"x": (2, 6, 4, 5), "gamma": (6,), "beta": (6,)},
    {"x": (3, 6), "gamma": (6,)},
    {"x": (0, 6, 2), "gamma": (6,), "beta": (6,)},
]
CASES = cases(__file__, "GroupNorm", shapes=SHAPES, attrs=[{"groups": 1}, {"groups": 3, "eps": 0.1}])


@pytest.mark.parametrize("case", CASES, ids=str)
def test_group_norm(case):
    case.check(reference)
