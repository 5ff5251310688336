import pytest

from msopgen.host.build import toolkit


@pytest.fixture(autouse=True)
def no_toolkit(tmp_path, monkeypatch):
    """The verdicts must not depend on what this machine has installed."""
    for variable in (*toolkit._ROOT_VARIABLES, "ASCEND_OPP_PATH", "ASCEND_CUSTOM_OPP_PATH"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(toolkit, "_USUAL_PLACES", ())
    monkeypatch.chdir(tmp_path)
