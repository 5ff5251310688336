"""Tests of TopK. Run them with `msopgen test`."""

import numpy as np
import pytest

from msopgen.testing import cases


def reference(args):
    indices = np.argsort(-args.x, axis=-1, kind="stable")[..., : args.k.item()]
    return np.take_along_axis(args.x, indices, axis=-1), indices


PAIRS = [((3, 100), 7), ((2, 3, 5), 5), ((4,), 0), ((0, 6), 2)]
CASES = cases(__file__, "TopK", shapes=[{"x": x, "k": np.array(k)} for x, k in PAIRS], grow=True)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_top_k(case):
    case.check(reference)
