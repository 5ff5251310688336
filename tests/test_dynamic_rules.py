"""A rule over dynamic ports means the same to the prototype, the host runtime and PyTorch's fake function."""

import numpy as np
import pytest

import msopgen
from msopgen.expr.parser import ExprError
from msopgen.expr.typer import parse_rule
from tests.support.cpp import Desc, Graph
from tests.support.frameworks import need
from tests.support.kernels import attr, operator, port, write_kernel
from tests.support.projects import make_project
from tests.support.rules import scope

JOIN = operator(
    "Join",
    [port("xs", param_type="dynamic"), port("last", param_type="optional")],
    [port("all", infer_shape="concat(xs, last, axis)"), port("each", param_type="dynamic", infer_shape="xs[1:] + [2]")],
    [attr("axis", "int", -1)],
)
CASES = [
    ([(2, 3), (2, 4)], None, (2, 7), [(3, 2), (4, 2)]),
    ([(2, 3)], (2, 0), (2, 3), [(3, 2)]),
    ([(2, 1), (2, 1), (2, 5)], (2, 2), (2, 9), [(1, 2), (1, 2), (5, 2)]),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_project(tmp_path_factory.mktemp("join"), JOIN, "--vendor", "dynamic_rules", "-f", "pytorch")
    write_kernel(root, "join", "(void)args;")
    return root


@pytest.mark.slow
def test_the_prototype(root, tmp_path):
    graph = Graph(root, tmp_path)

    def infer(xs, last=None):
        inputs = {"xs": list(map(Desc, xs)), **({"last": Desc(last)} if last else {})}
        return graph.infer("Join", inputs, outputs={"each": [Desc()] * len(xs)})

    for xs, last, whole, each in CASES:
        outputs = infer(xs, last).outputs
        assert (outputs["all"].dims, [desc.dims for desc in outputs["each"]]) == (whole, each)
    assert infer([(-1, 3), (2, 4)]).outputs["all"].dims == (2, 7)
    assert infer([(-2,), (2, 4)]).outputs["all"].dims == (2, -1)
    assert infer([(-2,), (-2,)]).outputs["all"].dims == (-2,)
    assert "differ outside the axis" in infer([(2, 3), (3, 3)]).log


def test_the_host(root):
    join = msopgen.load(root).join
    for xs, last, whole, each in CASES:
        outputs = join([np.ones(shape, np.float32) for shape in xs], last and np.ones(last, np.float32))
        assert (outputs[0].shape, [array.shape for array in outputs[1]]) == (whole, each)


@pytest.mark.slow
def test_the_fake_function(root):
    need("torch")
    import torch

    join = msopgen.load(root, "torch").join
    with torch._subclasses.FakeTensorMode():
        for xs, last, whole, each in CASES:
            outputs = join(list(map(torch.ones, xs)), last and torch.ones(last))
            assert (outputs[0].shape, [tensor.shape for tensor in outputs[1]]) == (whole, each)


@pytest.mark.parametrize("text", ["concat(x)", "concat(x, x)", "concat(x[0], 0)", "concat(0)"])
def test_concat_takes_inputs_and_an_axis(text):
    with pytest.raises(ExprError):
        parse_rule(text, scope("x"))
