import pytest

from tests.device.machine import StandIn
from tests.package.conftest import no_active_toolkit  # noqa: F401


@pytest.fixture
def device(tmp_path, monkeypatch):
    """A test fails if the ACL stand-in has a finding left, such as a leak or a missing synchronise."""
    with StandIn(tmp_path, monkeypatch) as stand_in:
        yield stand_in
    assert stand_in.findings == []
