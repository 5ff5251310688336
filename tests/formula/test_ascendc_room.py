"""Long formulas are planned at every shape, in tiling data that fits the chips' stacks."""

from inspect import signature

import numpy as np
import pytest

from tests.formula.support import Loader, assert_close, define
from tests.support.projects import run_cli, write_definition

DISTIL = "y = mean(sum(softmax(t / p, -1) * (log_softmax(t / p, -1) - log_softmax(x / p, -1)), -1))"
NORM = "s = x + r\ny = silu((s - mean(s, -1, true)) * rsqrt(var(s, -1, true) + 1e-5) * g + b)"
MIXED = "y = cumsum(softmax(x * g, -1), -1) * amax(x, -1, true) + x / sqrt(var(x, 0, true) + 1)"
DEFINITIONS = [
    define("Distil", DISTIL, "x t p", gradient="auto"),
    define("Norm", NORM, "x r g b", gradient="auto"),
    define("Mixed", MIXED, "x g", gradient="auto"),
]
CALLS = {
    "DistilGrad": [
        *([(), shape, shape, p] for shape in [(8, 16), (33, 17), (64, 1000), (4, 32000)] for p in [(), (1,)]),
        [(), (4, 32000), (4, 32000), (4, 1)],
    ],
    "NormGrad": [
        [(2, 3, 20001), (2, 3, 20001), (3, 20001), (3, 1), (3, 1)],
        [(2, 20001), (2, 20001), (2, 1), (1,), (1,)],
    ],
    "MixedGrad": [[(2, n), (2, n), (2, 1)] for n in (12000, 20001)],
}


# Beside a 310P there is less room, so the 910B's cores share no terms where that would take too much.
@pytest.fixture(scope="module", params=[["ascend910b"], ["ascend910b", "ascend310p"]], ids=["alone", "beside-310p"])
def operators(request, tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("room"), DEFINITIONS, request.param)("ascend910b")


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_gradients_are_planned_where_few_jobs_share_a_pass(operators, name):
    function = operators[name]
    for shapes in CALLS[name]:
        arrays = (np.ones(shape, np.float32) for shape in shapes)
        tiling = function.executor.plan(
            function.request(**dict(zip(signature(function).parameters, arrays, strict=False)))
        )
        assert 0 < len(tiling.data) < 0.8 * 32768


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "p_shape"), [((33, 17), ()), ((4, 32000), (1,)), ((4, 32000), (4, 1))])
def test_a_long_plan_agrees_with_autograd(operators, shape, p_shape):
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    arrays = [np.asarray(each, np.float32) for each in (*rng.normal(size=(2, *shape)), rng.uniform(1, 2, p_shape))]
    x, t, p = (torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in arrays)
    loss = ((t / p).softmax(-1) * ((t / p).log_softmax(-1) - (x / p).log_softmax(-1))).sum(-1).mean()
    wanted = torch.autograd.grad(loss, (x, t, p))
    for got, want in zip(operators["DistilGrad"](np.float32(1), *arrays), wanted, strict=True):
        assert_close(got, want.numpy(), rtol=1e-4, atol=1e-5 * float(want.abs().max()))


@pytest.mark.parametrize(("chip", "warns"), [("ascend910b", False), ("ascend310b", True)])
def test_gen_warns_of_a_plan_that_may_outgrow_the_stack(tmp_path, chip, warns):
    path = write_definition(tmp_path, DEFINITIONS[0])
    run = run_cli("gen", "-i", path, "--all", "-c", f"ai_core-{chip}", "-lan", "cpp", "-out", tmp_path / "p")
    assert run.code == 0 and ("outgrows a chip's stack" in run.err) == warns
