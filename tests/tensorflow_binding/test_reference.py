import pytest

from tests.support.kernels import msopgen_test, replace, write_kernel
from tests.support.projects import make_project, run_cli
from tests.support.walkthroughs import follow

pytestmark = pytest.mark.slow

SOURCE = """
REGISTER_OP("Softsign").Input("features: T").Output("activations: T").Attr("T: {half, float}");
REGISTER_OP("LRN").Input("input: T").Output("output: T").Attr("T: {float}").Attr("bias: float = 1.0");
REGISTER_OP("AssignAdd").Input("ref: Ref(T)").Input("value: T").Output("output_ref: Ref(T)").Attr("T: {int32}");
REGISTER_OP("Invert").Input("x: T").Output("y: T").Attr("T: {int32, float}");
"""
OWN = """
import numpy as np, pytest
from msopgen.testing import exact_case, tf_reference

def check(reference):
    exact_case(__file__, "LRN", inputs={"input": np.float32([[[[3, 4]]]])}, attrs={"bias": 11.0}).check(reference)

def test_a_narrower_kernel_and_fixed_attributes():
    check(tf_reference("LRN", alpha=0.0, beta=-1.0))

def test_an_attribute_fills_an_input():
    check(tf_reference("Mul", rename={"bias": "y"}))

@pytest.mark.parametrize(("reference", "said"), [
    (tf_reference("LRN"), "differs from the reference"),
    (tf_reference("Softsing"), "did you mean `Softsign`"),
    (tf_reference("Softsign"), "has no attribute `bias`"),
    (tf_reference("Snake", library="absent.so"), "cannot load the library"),
])
def test_refused(reference, said):
    with pytest.raises(pytest.fail.Exception, match=said):
        check(reference)
"""


def test_built_in_operators_need_no_reference(tf, tmp_path):
    (tmp_path / "ops.cc").write_text(SOURCE)
    root = make_project(tmp_path, tmp_path / "ops.cc")
    assert 'tf_reference("Softsign")' in (root / "tests/test_softsign.py").read_text()
    # The formula is wrong, and would agree with itself.
    replace(
        root / "ops/softsign.yaml",
        "op: Softsign\n",
        "op: Softsign\ncompute: activations = features / (2 + abs(features))\n",
    )
    replace(root / "ops/lrn.yaml", "op: LRN\n", "op: LRN\ncompute: output = input * bias\n")
    assert run_cli("update", root).code == 0
    each = "for (int64_t i = 0; i < args.{}.size(); ++i)".format
    write_kernel(root, "assign_add", f"{each('value')} args.output_ref[i] = args.ref[i] += args.value[i];")
    write_kernel(root, "invert", f"{each('x')} args.y[i] = ~static_cast<int32_t>(args.x[i]);")
    (root / "tests/test_lrn.py").write_text(OWN)
    run = msopgen_test(root, "-k", "2x3x4x6 or test_lrn", "-v")
    failed = {
        line.split("::")[1].split("[")[0] for line in run.stdout.splitlines() if "FAILED" in line and "::" in line
    }
    assert failed == {"test_softsign"}, run.stdout
    assert "Not tested: Invert where TensorFlow has no kernel" in run.stdout


def test_the_walkthrough(tf, tmp_path):
    (report,) = (text for text in follow("tensorflow", tmp_path) if " passed" in text)
    assert "Not tested" not in report and "skipped" not in report, report
