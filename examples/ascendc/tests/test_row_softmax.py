import numpy as np
import pytest

from msopgen.testing import cases


def reference(args):
    if args.x.ndim == 0:
        raise ValueError("a scalar has no rows")
    scaled = args.x * args.scale
    powers = np.exp(scaled - scaled.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


@pytest.mark.parametrize("case", cases(__file__, "RowSoftmax"), ids=str)
def test_row_softmax(case):
    case.check(reference)
