import pytest

from msopgen.testing import cases


def reference(args):
    return args.x + args.y


@pytest.mark.parametrize("case", cases(__file__, "AddCustom"), ids=str)
def test_add_custom(case):
    case.check(reference)
