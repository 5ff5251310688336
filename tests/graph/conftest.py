import pytest

from tests.graph.definitions import OPERATORS
from tests.support.cpp import Graph
from tests.support.projects import make_project


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("graph"), OPERATORS, "--all", "-f", "tf,onnx,caffe", "-c", "aicpu")


@pytest.fixture(scope="session")
def graph(project, tmp_path_factory):
    return Graph(project, tmp_path_factory.mktemp("program"))
