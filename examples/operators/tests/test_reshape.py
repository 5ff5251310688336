"""Tests of Reshape. Run them with `msopgen test`."""

import numpy as np
import pytest

from msopgen.testing import cases


def reference(args):
    return args.x.reshape(args.shape)


PAIRS = [((2, 3, 4), [4, 6]), ((2, 3, 4), [3, -1, 2]), ((), [1, 1]), ((1,), []), ((0, 3), [3, -1])]
CASES = cases(__file__, "Reshape", shapes=[{"x": x, "shape": np.array(shape, int)} for x, shape in PAIRS])


@pytest.mark.parametrize("case", CASES, ids=str)
def test_reshape(case):
    case.check(reference)
