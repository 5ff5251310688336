import shutil

import pytest

from tests.checking import vendor_style
from tests.checking.helpers import ADD, SUB, write
from tests.support.projects import make_project
from tests.support.toolkits import VARIABLES

FLAGS = {
    "aicpu": ("-c", "aicpu", "-f", "tf,onnx,caffe"),
    "tbe": ("-c", "ai_core-ascend310p,ai_core-ascend910b4"),
    "ascendc": ("-c", "ai_core-ascend910b4", "-lan", "cpp"),
    "small": ("-c", "aicpu", "-f", "pytorch", "-op", "Add"),
}
WRITTEN = {"vendor": vendor_style.CLASSIC, "vendor-ascendc": vendor_style.ASCENDC}


@pytest.fixture(autouse=True)
def no_toolkit(monkeypatch):
    for variable in (*VARIABLES, "CXX", "MSOPGEN_CXXFLAGS", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("msopgen.host.build.toolkit._USUAL_PLACES", ())


@pytest.fixture(autouse=True)
def few_built_in_operators(monkeypatch):
    """The samples are named like CANN's own."""
    monkeypatch.setattr("msopgen.project.built_in.built_in_op_types", lambda: {"Gelu"})


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    roots = {kind: make_project(tmp_path_factory.mktemp(kind), [ADD, SUB], *flags) for kind, flags in FLAGS.items()}
    for kind, files in WRITTEN.items():
        roots[kind] = tmp_path_factory.mktemp(kind)
        for path, text in files.items():
            write(path, text)(roots[kind])
    return roots


@pytest.fixture
def project(originals, tmp_path):
    """A fresh copy of one kind of project, with edits applied."""

    def make(kind, *edits, name="project"):
        root = shutil.copytree(originals[kind], tmp_path / name)
        for edit in edits:
            edit(root)
        return root

    return make
