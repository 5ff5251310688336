import warnings

import pytest

from msopgen.diagnostics import KernelWarning


@pytest.fixture(autouse=True)
def clean_under_every_check():
    """Even the emulator's warnings fail a formula's kernel."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", KernelWarning)
        yield
