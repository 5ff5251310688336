"""A standard ONNX operator as the reference."""

import numpy as np
import pytest

from msopgen.project import open_project
from msopgen.testing import onnx_reference
from msopgen.testing.arguments import for_reference
from tests.support.frameworks import need
from tests.support.kernels import attr, operator, port
from tests.support.projects import make_project

pytestmark = pytest.mark.slow

X = np.float32([[1, -2, 3], [0, 5, -6]])


@pytest.fixture
def given(tmp_path):
    need("onnx")

    def make(definition, **arguments):
        return for_reference(open_project(make_project(tmp_path, definition)).entry("Own").op, arguments)

    return make


def test_attributes_go_by_name_and_may_fill_an_input(given):
    attrs = [attr("axes", "list_int"), attr("keep_dims", "bool", False)]
    args = given(operator("Own", [port("x")], [port("y")], attrs), x=X, axes=(1,), keep_dims=False)
    for opset in (11, 13, None):  # `axes` became an input at 13
        assert onnx_reference("ReduceSum", opset)(args).tolist() == [2, -1]
    assert onnx_reference("ReduceSum", keepdims=1)(args).tolist() == [[2], [-1]]


def test_an_attribute_that_onnx_lacks_is_never_dropped_in_silence(given):
    args = given(operator("Own", [port("x")], [port("y")], [attr("slope", "float", 0.5)]), x=X, slope=0.5)
    with pytest.raises(pytest.fail.Exception, match=r"no attribute `slope`.*one of alpha"):
        onnx_reference("LeakyRelu")(args)
    assert onnx_reference("LeakyRelu", rename={"slope": "alpha"})(args).min() == -3
    assert onnx_reference("Relu", rename={"slope": ""})(args).min() == 0


def test_optional_inputs_several_outputs_and_functions(given):
    inputs = [port("x"), port("low", param_type="optional"), port("high", param_type="optional")]
    args = given(operator("Own", inputs, [port("y")]), x=X, low=None, high=np.float32(2))
    assert onnx_reference("Clip")(args).tolist() == np.minimum(X, 2).tolist()
    args.high = None
    assert np.allclose(onnx_reference("Gelu")(args), [[0.8413, -0.0455, 2.996], [0, 5, 0]], atol=1e-3)


def test_several_outputs(given):
    args = given(operator("Own", [port("x")], [port("top"), port("at", "int64")], [attr("k", "int")]), x=X, k=1)
    top, at = onnx_reference("TopK", 1)(args)
    assert (top.tolist(), at.tolist()) == ([[3], [5]], [[2], [1]])
    with pytest.raises(pytest.fail.Exception, match="did you mean `Softmax`"):
        onnx_reference("SoftMaxx")
