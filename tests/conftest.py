import compileall
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_configure(config):
    """As an install would. Under PYTHONDONTWRITEBYTECODE, each of hundreds of child processes compiles it all again."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(Path(__file__).parents[1] / "msopgen", quiet=2)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One cache per run, shared by its workers, and never the user's own. `MSOPGEN_TEST_CACHE` names one to keep."""
    base = tmp_path_factory.getbasetemp()
    fresh = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MSOPGEN_CACHE", os.environ.get("MSOPGEN_TEST_CACHE", str(fresh)))
        yield


@pytest.fixture(scope="session")
def corpus():
    """Other people's definition files, which stay outside the repository."""
    folder = os.environ.get("MSOPGEN_CORPUS")
    if not folder:
        pytest.skip("MSOPGEN_CORPUS is not set")
    return Path(folder)
