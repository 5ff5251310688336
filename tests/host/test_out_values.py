"""`out_values` on the AI CPU runtime, in this process and in one of its own."""

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.host.backend import Conditions
from msopgen.running.kernels import Kernels
from tests.support.kernels import operator, port, write_kernel
from tests.support.projects import make_project

TYPES = "float32 int8"
ONTO = operator(
    "Onto",
    [port("x", TYPES), port("xs", "int32", param_type="dynamic")],
    [port("y", TYPES, infer_shape="x"), port("ys", "int32", param_type="dynamic", infer_shape="xs")],
)
BODY = """
  for (int64_t i = 0; i < args.x.size(); ++i) args.y[i] += args.x[i];
  for (size_t k = 0; k < args.xs.size(); ++k) args.ys[k][0] += args.xs[k][0];
"""
X, XS = np.int8([1, 2]), [np.int32([10]), np.int32([20, 0])]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = make_project(tmp_path_factory.mktemp("onto"), ONTO)
    write_kernel(root, "onto", BODY)
    return root


@pytest.mark.slow
@pytest.mark.parametrize("conditions", [Conditions(), Conditions(timeout=60)], ids=["library", "process"])
def test_outputs_start_with_the_given_contents(project, conditions):
    onto = Kernels(project, conditions).function("Onto")
    for starts, expected in [
        ([3, 4], ([4, 5], [[14], [24, 4]])),
        ([3, 4], ([4, 5], [[14], [24, 4]])),
        ([[5, 6], 1, np.int32([7, 8])], ([6, 8], [[11], [27, 8]])),
    ]:
        y, ys = onto(X, XS, out_values=starts)
        assert (y.dtype, y.tolist(), [each.tolist() for each in ys]) == (np.int8, *expected)
    assert onto(np.float32([1]), XS, out_values=[0.5, 0])[0] == 1.5
    with pytest.raises(ValueError, match=r"gives \[2\], not \[3\]"):
        onto(X, XS, out_values=[[1, 2, 3], 0, 0])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"out_values": 0}, "does not fit the outputs"),
        ({"out_values": np.zeros(2)}, "does not fit the outputs"),
        ({"out_values": []}, "does not fit the outputs"),
        ({"out_values": [300, 0]}, "does not fit int8"),
        ({"out_values": [0.5, 0]}, "does not fit int8"),
        ({"out_values": ["zero", 0]}, "which is no number"),
        ({"out_values": [[1, 2], 0, 0], "out_shapes": [(3,), None, None]}, "`out_shapes` differ"),
    ],
)
def test_contents_that_cannot_be_are_refused(project, keywords, message):
    with pytest.raises(MsopgenError, match=message):
        Kernels(project).function("Onto")(X, XS, **keywords)
