import pytest

from msopgen.testing.series import Series


def single(found):
    """The cases that are one call each."""
    return [case for case in found if not isinstance(case, Series)]


def outcome(case, reference=None):
    try:
        case.check(reference)
    except (pytest.fail.Exception, pytest.skip.Exception) as ending:
        return f"{type(ending).__name__}: {ending}"
    return "Passed"
