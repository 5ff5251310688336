import pytest

from msopgen.testing import cases


def reference(args):
    return args.x + args.y


# Less than a block, a tail after whole blocks, and several tiles on each core.
@pytest.mark.parametrize("case", cases(__file__, "AddCustom", shapes=[(3,), (37, 101), (1000, 1003)]), ids=str)
def test_add_custom(case):
    case.check(reference)
