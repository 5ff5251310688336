import pytest

from msopgen.testing import cases


def reference(args):
    return args.x.sum()


@pytest.mark.parametrize(
    "case", cases(__file__, "TotalSum", shapes=[(0,), (5,), (3, 4099), (500, 1001)], atol=1e-3), ids=str
)
def test_total_sum(case):
    case.check(reference)
