"""Matrix products on the emulated chips, against NumPy. On the 910B they take the cube."""

import math

import ml_dtypes
import numpy as np
import pytest

from tests.formula.support import Loader, assert_close, define
from tests.formula.test_ascendc_language import CHIPS, compare, whole
from tests.support.kernels import attr

pytestmark = pytest.mark.slow

MLP = """
y = gelu(x @ w1 + bias)
gated = (silu(x @ w1) * (x @ w2)) @ swapaxes(w2, -1, -2)
n = x * rsqrt(mean(x * x, -1, true) + 1)
normed = n @ w1
rounded = astype(x / 3, x) @ w2[:, 1:]
"""
ATTENTION = """
scores = transpose(q, [0, 2, 1, 3]) @ swapaxes(swapaxes(k, 1, 2), -1, -2)
y = scores if scores_only else softmax(scores / 8, -1) @ swapaxes(v, 1, 2)
"""
MIXED = """
f = astype(x, "float32")
y = f @ w + f @ (codes * 0.5)
z = w[ids] @ swapaxes(w, 0, 1)[::-1]
turned = swapaxes(w * 2, 0, 1) @ w + swapaxes(w, 0, 1) @ swapaxes(swapaxes(w, 0, 1), 0, 1)
"""
DEFINITIONS = [
    define("Product", "y = relu(a @ b + 1)", "a b"),
    define("Linear", "y = x @ swapaxes(w, -1, -2) + sum(x, -1, true)", "x w", dtypes="float16 float32"),
    define("Attention", ATTENTION, "q k v", dtypes="float16", attrs=[attr("scores_only", "bool")]),
    define("Mixed", MIXED, "x w:float32 codes:int8 ids:int32", "y z turned", "float16 int32"),
]
ON_THE_910B = [
    define("Mlp", MLP, "x w1 w2 bias", "y gated normed rounded:float32", "float16 bfloat16 float32"),
    define("Layer", "y = silu(x @ w1) * (x @ w2) + bias", "x w1 w2 bias", dtypes="float16 float32", gradient="auto"),
]


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("products"), DEFINITIONS, CHIPS)


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("layers"), ON_THE_910B, ["ascend910b"])("ascend910b")


@pytest.mark.parametrize("chip", CHIPS)
def test_matrix_products(operators, chip):
    rng = np.random.default_rng(7)
    for left, right in [
        ((33, 70), (70, 129)),
        ((2, 1, 5, 9), (3, 9, 4)),
        ((300,), (300, 7)),
        ((5, 8), (8,)),
        ((3, 0), (0, 2)),
    ]:
        a, b = whole(left, rng, "float32"), whole(right, rng, "float32")
        assert_close(operators(chip).product(a, b), np.maximum(a @ b + 1, 0), label=f"{left} {right}")


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_the_cube_multiplies_on_the_910b(operators, dtype):
    rng, linear = np.random.default_rng(10), operators("ascend910b").linear
    for left, right in [((1, 5), (1, 5)), ((3, 1, 17, 33), (2, 9, 33)), ((2, 0), (3, 0)), ((300, 200), (515, 200))]:
        x, w = whole(left, rng, dtype), whole(right, rng, dtype)
        assert_close(linear(x, w), x.astype(float) @ w.swapaxes(-1, -2) + x.sum(-1, keepdims=True), label=str(left))
    assert sum(core.vector_elements for core in linear.executor.counts.cores) < 10 * 300 * 515


def on_the_cube(function, products):
    """Whether the vector unit did far less than that many multiplications."""
    return sum(core.vector_elements for core in function.executor.counts.cores) < products


@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "float32"])
def test_several_products_with_computed_sides_take_the_cube(layers, dtype):
    rng, mlp = np.random.default_rng(13), layers.mlp
    for rows, k, n in [((), 9, 5), ((1,), 1, 2), ((3, 1), 40, 17), ((0,), 4, 4), ((5, 61), 500, 300)]:
        given = [rng.normal(size=shape).astype(dtype) for shape in ((*rows, k), (k, n), (k, n), (n,))]
        x, w1, w2, bias = (each.astype(float) for each in given)
        h, gate = x @ w1 + bias, x @ w1
        third = (given[0].astype(np.float32) / np.float32(3)).astype(dtype).astype(float)
        want = (
            h * (1 + np.vectorize(math.erf, otypes=[float])(h / 2**0.5)) / 2,
            (gate / (1 + np.exp(-gate)) * (x @ w2)) @ w2.T,
            x / np.sqrt((x * x).mean(-1, keepdims=True) + 1) @ w1,
            third @ w2[:, 1:],
        )
        for got, exact in zip(mlp(*given), want, strict=True):
            rtol, atol = ml_dtypes.finfo(got.dtype).eps, 2e-6 * abs(exact).max(initial=0)
            assert_close(got.astype(float), exact, rtol=float(rtol), atol=atol, label=str(rows))
    assert on_the_cube(mlp, 305 * 500 * 300)


@pytest.mark.parametrize("chip", CHIPS)
def test_heads_are_multiplied_where_they_lie(operators, chip):
    rng, attention = np.random.default_rng(14), operators(chip).attention
    given = [whole((2, length, 3, 64), rng, "float16") for length in (70, 131, 131)]
    q, k, v = (each.astype(float).swapaxes(1, 2) for each in given)
    scores = q @ k.swapaxes(-1, -2)
    assert_close(attention(*given, scores_only=True), scores)
    e = np.exp((scores - scores.max(-1, keepdims=True)) / 8)
    assert_close(attention(*given, scores_only=False), e / e.sum(-1, keepdims=True) @ v, rtol=1e-3, atol=1e-5)
    assert on_the_cube(attention, scores.size * 64) == (chip == "ascend910b")


@pytest.mark.parametrize("dtype", ["float16", "int32"])
def test_sides_of_other_dtypes_and_layouts_are_staged(operators, dtype):
    rng, mixed = np.random.default_rng(15), operators("ascend910b").mixed
    x, w, codes = whole((270, 400), rng, dtype), whole((400, 350), rng, "float32"), 2 * whole((400, 350), rng, "int8")
    ids = rng.integers(0, 400, (2, 133)).astype("int32")
    want = x @ w + x @ (codes * 0.5), w[ids] @ w.T[::-1], 3 * w.T @ w
    compare(mixed(x, w, codes, ids), want, dtype)
    assert on_the_cube(mixed, 266 * 400 * 350)


def test_a_derived_gradient_takes_the_cube(layers):
    rng = np.random.default_rng(16)
    shapes = (2, 150, 260), (2, 150, 300), (300, 260), (300, 260), (260,)
    given = [rng.normal(size=shape).astype(np.float16) / 4 for shape in shapes]
    g, x, w1, w2, _ = (each.astype(float) for each in given)
    a, b = x @ w1, x @ w2
    s = 1 / (1 + np.exp(-a))
    to_a, to_b, turned = g * b * s * (1 + a * (1 - s)), g * a * s, x.swapaxes(1, 2)
    want = to_a @ w1.T + to_b @ w2.T, (turned @ to_a).sum(0), (turned @ to_b).sum(0), g.sum((0, 1))
    compare(layers.layer_grad(*given), want, "gradients", rtol=1e-3, atol=1e-5)
    assert on_the_cube(layers.layer_grad, 300 * 300 * 260)
