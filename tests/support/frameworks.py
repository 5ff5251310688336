"""Tests that need a framework skip without it, or fail if MSOPGEN_REQUIRE_FRAMEWORKS=1 says that it must be there."""

import os
from importlib.util import find_spec

import pytest


def unavailable(reason):
    if os.environ.get("MSOPGEN_REQUIRE_FRAMEWORKS") == "1":
        pytest.fail(f"{reason}, and MSOPGEN_REQUIRE_FRAMEWORKS=1 forbids skipping")
    pytest.skip(reason)


def need(*modules):
    """Call this in a fixture or a test: at import it would also fail the runs that deselect the test."""
    for module in modules:
        if find_spec(module) is None:
            unavailable(f"{module} is not installed")
