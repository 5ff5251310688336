"""Each case also runs the project's own prototype, edits included."""

import re
import shutil

import pytest

from msopgen.testing import cases, untested
from tests.support.kernels import operator, port, write_kernel
from tests.support.projects import make_project
from tests.testing.outcomes import outcome

TAIL = "for (int64_t i = 0; i < args.y.size(); ++i) args.y[i] = args.x[i + 1];"
# One prototype with a fault for each length of x, so that it is compiled once.
BY_HAND = """
#include "tail.h"
namespace ge {
IMPLEMT_COMMON_INFERFUNC(TailInferShape) {
  const int64_t n = op.GetInputDescByName("x").GetShape().GetDim(0);
  const bool is_matrix = op.GetInputDescByName("x").GetShape().GetDimNum() == 2;
  if (n == 3) return GRAPH_FAILED;
  if (n == 7) __builtin_trap();
  TensorDesc y = op.GetOutputDescByName("y");
  y.SetShape(Shape({n == 4 ? 2 : n == 6 ? -1 : n < 0 && !is_matrix ? -1 : n < 0 ? 5 : n - 1}));
  y.SetDataType(n == 5 ? DT_INT32 : DT_FLOAT);
  return op.UpdateOutputDesc("y", y);
}
COMMON_INFER_FUNC_REG(Tail, TailInferShape);
}
"""


def project(folder, rule):
    root = make_project(folder, operator("Tail", [port("x")], [port("y", infer_shape=rule)]))
    write_kernel(root, "tail", TAIL)
    (root / "op_proto/tail.cc").write_text(BY_HAND)
    return root


def result(root, shape):
    case, *_ = cases(root / "tests/test_tail.py", "Tail", shapes=[shape])
    return outcome(case, lambda args: args.x.reshape(-1)[1 : shape[0]])


@pytest.fixture(scope="module")
def tail(tmp_path_factory):
    return project(tmp_path_factory.mktemp("tail"), "[x[0] - 1]")


@pytest.mark.parametrize(
    ("shape", "report"),
    [
        ((2,), "^Passed"),
        ((3,), "tail.cc: with the real shapes, the prototype of Tail fails, though the kernel ran"),
        ((4,), r"gives `y` the shape \[2\], but the kernel's is \[3\]"),
        ((5,), "makes `y` int32, but the kernel writes float32"),
        ((6,), r"allocate \[-1\] for `y`, but its rule needs \[5\]"),
        ((7,), "the prototype crashed"),
        ((2, 1), r"with unknown sizes, .* the shape \[5\], but the kernel's is \[1\]"),
    ],
)
def test_a_fault_in_the_prototype_fails_the_case(tail, shape, report):
    assert re.search(report, result(tail, shape))


@pytest.mark.slow
def test_with_no_rule_the_prototype_sizes_the_outputs(tmp_path):
    root = project(tmp_path, "unknown()")
    untested.RECORD.clear()
    assert result(root, (2,)) == "Passed"
    assert "fails, though the kernel ran" in result(root, (3,))
    assert "`y` has shape (2,), but the reference's has (3,)" in result(root, (4,))
    assert any("`y` in Tail, which has no rule" in line for line in untested.RECORD.lines(True))


@pytest.mark.slow
def test_a_prototype_that_cannot_be_built(tail, tmp_path):
    untested.RECORD.clear()
    for name, text, report in [
        ("typo", "int f() { return 1 }", "Failed: .*tail.cc:1:"),
        ("foreign", '#include "graph/utils/node_utils.h"', "Passed"),
    ]:
        root = shutil.copytree(tail, tmp_path / name)
        (root / "op_proto/tail.cc").write_text(text)
        assert re.match(report, result(root, (2,)))
    gaps = [line for line in untested.RECORD.lines(True) if "prototype" in line]
    assert gaps == ["Not tested: the prototype of Tail, since the stand-in headers have no `graph/utils/node_utils.h`"]
