"""Tests of TopK. Run them with `msopgen test`."""

from pathlib import Path

import numpy as np
import pytest

import msopgen
from msopgen.testing import cases


def reference(args):
    indices = np.argsort(-args.x, axis=-1, kind="stable")[..., : args.k.item()]
    return np.take_along_axis(args.x, indices, axis=-1), indices


PAIRS = [((3, 100), 7), ((2, 3, 5), 5), ((4,), 0), ((0, 6), 2)]
CASES = cases(__file__, "TopK", shapes=[{"x": x, "k": np.array(k)} for x, k in PAIRS])


@pytest.mark.parametrize("case", CASES, ids=str)
def test_top_k(case):
    case.check(reference)


def test_nan_is_greatest():
    x = np.float32([1, np.nan, np.inf, -2, np.nan, 5, np.nan])
    _, indices = msopgen.load(Path(__file__).parents[1]).top_k(x, np.array(6))
    assert indices.tolist() == [1, 4, 6, 2, 5, 0]
