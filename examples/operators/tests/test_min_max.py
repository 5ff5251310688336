"""Tests of MinMax. Run them with `msopgen test`."""

from pathlib import Path

import numpy as np
import pytest

import msopgen
from msopgen.testing import cases


def reference(args):
    return np.min(args.x, args.axis, keepdims=args.keep_dims), np.max(args.x, args.axis, keepdims=args.keep_dims)


SHAPES = [(3, 4, 5), (1031,), (1,), (2, 0, 3)]
CASES = cases(__file__, "MinMax", shapes=SHAPES, attrs=[{}, {"axis": 0, "keep_dims": True}])


@pytest.mark.parametrize("case", CASES, ids=str)
def test_min_max(case):
    case.check(reference)


def test_nan_wins():
    ops = msopgen.load(Path(__file__).parents[1])
    assert np.isnan(ops.min_max(np.float32([1, np.nan, 2]))).all()
