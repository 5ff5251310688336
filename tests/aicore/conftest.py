import pytest

from tests.aicore.definitions import EVERY, as_released
from tests.aicore.machine import Host
from tests.support.projects import make_project


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Every test operator in Ascend C. Tests leave it as it is."""
    flags = ("-c", "ai_core-ascend910b4,ai_core-ascend310p3", "-lan", "cpp", "-f", "aclnn")
    with as_released():
        return make_project(tmp_path_factory.mktemp("ascendc"), EVERY, *flags)


@pytest.fixture(scope="session")
def host(project, tmp_path_factory):
    return Host(project, tmp_path_factory.mktemp("host"), "-Wfloat-conversion", "-D_GLIBCXX_ASSERTIONS")
