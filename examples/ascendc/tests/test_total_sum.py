import pytest

from msopgen.testing import cases


def reference(args):
    return args.x.sum()


@pytest.mark.parametrize("case", cases(__file__, "TotalSum"), ids=str)
def test_total_sum(case):
    case.check(reference)
