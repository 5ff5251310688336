"""Tests of SplitBySign. Run them with `msopgen test`."""

import pytest

from msopgen.testing import cases


def reference(args):
    x = args.x.ravel()
    return x[x > 0], x[~(x > 0)]


CASES = cases(__file__, "SplitBySign")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_split_by_sign(case):
    case.check(reference)
