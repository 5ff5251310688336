import numpy as np
import pytest

from msopgen.testing import cases

SHAPES = [{"x": (m, k), "w": (k, n), "bias": (n,)} for m, n, k in [(64, 96, 48), (1, 7, 5), (200, 333, 70)]]


def reference(args):
    return np.maximum(args.x @ args.w + args.bias, 0)


@pytest.mark.parametrize("case", cases(__file__, "LinearRelu", shapes=SHAPES), ids=str)
def test_linear_relu(case):
    case.check(reference)
