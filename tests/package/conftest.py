import os

import pytest

from tests.support.toolkits import VARIABLES


@pytest.fixture(autouse=True)
def no_active_toolkit(monkeypatch, tmp_path):
    """No test may build with, or install into, a toolkit of this machine."""
    if os.access("/usr/local/Ascend", os.F_OK):
        pytest.skip("a toolkit is installed in the usual place")
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
