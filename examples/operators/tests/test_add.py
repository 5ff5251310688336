"""Tests of Add. Run them with `msopgen test`."""

import pytest

from msopgen.testing import cases


def reference(args):
    return args.x + args.y


CASES = cases(__file__, "Add")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_add(case):
    case.check(reference)
