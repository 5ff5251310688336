import numpy as np
import pytest

from msopgen.testing import cases


def reference(args):
    scaled = args.x * args.scale
    powers = np.exp(scaled - scaled.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


CASES = cases(__file__, "RowSoftmax", shapes=[(7,), (100, 33), (2, 3, 1024)], attrs=[{}, {"scale": 0.5}])


@pytest.mark.parametrize("case", CASES, ids=str)
def test_row_softmax(case):
    case.check(reference)
