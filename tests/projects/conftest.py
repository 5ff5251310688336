import pytest

from tests.projects.samples import BODY, KERNEL, STUB, edit, operator
from tests.support.projects import make_project


@pytest.fixture
def root(tmp_path):
    """Where a project would be."""
    return tmp_path / "project"


@pytest.fixture
def project(tmp_path):
    """An AI CPU project for Add, with the kernel filled in."""
    root = make_project(tmp_path, operator())
    edit(root / KERNEL, STUB, BODY)
    return root
