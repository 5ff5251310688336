"""Tests of Knn. Run them with `msopgen test`."""

import numpy as np
import pytest

from msopgen.testing import cases


def reference(args):
    distances = np.linalg.norm(args.queries[:, None] - args.points, axis=2)
    indices = np.argsort(distances, axis=1, kind="stable")[:, : args.k]
    return np.take_along_axis(distances, indices, axis=1), indices


SHAPES = [{"queries": (m, 3), "points": (n, 3)} for m, n in [(50, 131), (1, 40)]]
CASES = cases(__file__, "Knn", shapes=SHAPES, attrs=[{"k": 1}, {"k": 10}, {"k": 40}])


@pytest.mark.parametrize("case", CASES, ids=str)
def test_knn(case):
    case.check(reference)
