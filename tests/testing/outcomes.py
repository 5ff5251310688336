import pytest


def outcome(case, reference=None):
    try:
        case.check(reference)
    except (pytest.fail.Exception, pytest.skip.Exception) as ending:
        return f"{type(ending).__name__}: {ending}"
    return "Passed"
