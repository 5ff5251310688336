import shutil

import pytest

import msopgen
from tests.release.releases import FIRST, RELEASES, check_out


@pytest.fixture(
    scope="session", params=[*(pytest.param(old, marks=pytest.mark.slow) for old in RELEASES[:-1]), RELEASES[-1]]
)
def release(request, tmp_path_factory):
    return check_out(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    return check_out(FIRST, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session", params=RELEASES[1:])
def later_release(request, tmp_path_factory):
    return check_out(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture
def released_examples(release, tmp_path):
    """Makes a project with the release, and fills it in with the release's example kernels and tests.

    It is updated only if it has to be.
    """

    def make(names, *flags):
        root = tmp_path / "project"
        for number, name in enumerate(names):
            options = ("-m", "1") if number else flags
            release.gen(release.root / "examples/operators.yaml", root, "-op", name, *options)
        for path in (*root.glob("cpukernel/impl/*_kernel.cc"), *root.glob("tests/*.py")):
            shutil.copy(release.root / "examples/operators" / path.relative_to(root), path)
        shutil.copy(release.root / "examples/operators/cpukernel/impl/pool_window.h", root / "cpukernel/impl")
        if release.commit == FIRST:
            assert msopgen.update(root).ok
        return root

    return make
