"""What holds without Jittor."""

import os
import subprocess
import sys

import pytest

from msopgen.bindings.jittor import spelling as jittor
from msopgen.model.dtypes import DType
from msopgen.spelling import host
from tests.jittor_binding.definitions import KERNELS, make_kernels
from tests.support.kernels import attr, operator, port, replace
from tests.support.projects import make_project, run_cli

PACKAGE = "bindings/jittor/jittor_ops"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_kernels(tmp_path_factory.mktemp("target"), *KERNELS)


def python(code, numpy_version, folder, *paths):
    """Any import of Jittor is refused, with the word TRIED."""
    (folder / "jittor.py").write_text("raise ImportError('TRIED')")
    script = f"import numpy; numpy.__version__ = {numpy_version!r}\n{code}"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, (folder, *paths)))}
    return subprocess.run([sys.executable, "-Bc", script], env=environment, capture_output=True, text=True).stderr


@pytest.mark.parametrize("code", ["import jittor_ops", "import msopgen; msopgen.load({root!r}, 'jittor')"])
def test_numpy_2_is_refused_before_jittor_is_imported(root, tmp_path, code):
    printed = python(code.format(root=str(root)), "2.0.0", tmp_path, root / "bindings/jittor")
    assert "wrong numbers with NumPy 2.0.0" in printed
    assert "numpy<2" in printed
    assert "TRIED" not in printed


def test_a_missing_jittor_names_the_extra(root, tmp_path):
    printed = python(f"import msopgen; msopgen.load({str(root)!r}, 'jittor')", "1.26.4", tmp_path)
    assert "MissingPackageError" in printed
    assert "`jittor` extra" in printed


def test_check_reports_the_dtypes_that_jittor_lacks(root):
    run = run_cli("check", root)
    assert "note[dtype-not-bound]: Jittor lacks complex64, so there `Copy` takes only" in run.err
    assert "warning[not-bound]: Jittor cannot run `Words`: it lacks string" in run.err
    assert not any("Jittor" in line and "`Scale`" in line for line in run.err.splitlines())
    assert not list((root / PACKAGE).glob("words_*"))


def test_an_optional_input_of_a_lacking_dtype_does_not_exclude_its_operator(tmp_path):
    definition = operator("Named", [port("x"), port("name", "string", param_type="optional")], [port("y")])
    assert (make_project(tmp_path, definition, "--bind", "jittor") / PACKAGE / "named_op.py").is_file()


def test_cuda_source_survives_a_change_of_the_definition(tmp_path):
    root = make_kernels(tmp_path, "scale")
    cuda = root / PACKAGE / "scale_cuda.py"
    replace(cuda, 'CUDA_SRC = r"""\n', 'CUDA_SRC = r"""\nMine<<<1, 1>>>();\n')
    mine = cuda.read_text()
    replace(root / "ops/scale.yaml", "name: by", "name: factor")
    assert run_cli("update", root).code == 0
    assert cuda.read_text() == mine
    assert "def bind(x, factor=2.0, *" in (root / PACKAGE / "scale_op.py").read_text()


def test_awkward_names_and_text_stay_what_they_are(tmp_path):
    doc = 'Ends in a quote """ \\N{x} "'
    attrs = [attr("in", "string", "'\"\n"), attr("out_shapes", "float", "inf"), attr("long_" * 20, "int")]
    definition = operator("Import", [port("in"), port("float")], [port("y")], attrs, doc=doc)
    text = (make_project(tmp_path, definition, "--bind", "jittor") / PACKAGE / "import_op.py").read_text()
    names = {"Operator": object, "Port": lambda *args, **keys: args, "Attr": lambda *args: args}
    exec("\n".join(line for line in text.splitlines() if not line.startswith("from .")), names)
    op = names["Op"]
    assert (op.function, op.__doc__.strip()) == ("import_", doc)
    given = {"in": "'\"\n", "out_shapes": float("inf"), "long_" * 20: None}
    assert op.bind(1, 2) == ([1, 2], given, None, None)


def test_the_package_agrees_with_the_runtime(root):
    names = {}
    exec((root / PACKAGE / "_dtypes.py").read_text(), names)
    assert tuple(map(DType, names["JITTOR"])) == jittor.DTYPES
    assert (names["CODES"]["float32"], names["NAMES"][27]) == (0, "bfloat16")
    assert list(names["KINDS"]) == [kind.value for kind in host.KINDS]
