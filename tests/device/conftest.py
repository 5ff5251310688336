import shlex
import shutil
import sys

import pytest

from tests.device.machine import MOCK
from tests.package.conftest import no_active_toolkit  # noqa: F401
from tests.support.cpp import compile_cpp


@pytest.fixture(scope="session")
def acl(tmp_path_factory):
    """A toolkit that has only the mock ACL."""
    root = tmp_path_factory.mktemp("cann")
    shutil.copytree(MOCK / "include", root / "include")
    (root / "lib64").mkdir()
    flags = ("-std=c++17", "-shared", "-fPIC", "-o")
    compile_cpp(MOCK / "acl.cc", *flags, root / "lib64/libascendcl.so", includes=[MOCK / "include"])
    for name in ("nnopbase", "acl_op_compiler"):
        compile_cpp("-xc++", "/dev/null", *flags, root / f"lib64/lib{name}.so")
    return root


@pytest.fixture
def device(acl, tmp_path, monkeypatch):
    """Returns a function that gives the device a project's kernels, and returns the folder to install into."""
    (tmp_path / "mock").mkdir()
    variables = {"ASCEND_HOME_PATH": acl, "ASCEND_OPP_PATH": tmp_path / "opp", "MOCK_FOLDER": tmp_path / "mock"}
    for name, value in (variables | {"MOCK_CHIP": "Ascend910B4"}).items():
        monkeypatch.setenv(name, str(value))

    def run_as(project):
        monkeypatch.setenv("MOCK_EXECUTE", shlex.join([sys.executable, str(MOCK / "execute.py"), str(project)]))
        return tmp_path / "opp"

    return run_as
