"""What the kernels of common operators copy and compute, from the emulator's counts."""

import numpy as np
import pytest

from tests.formula.support import Loader, assert_close, define
from tests.support.kernels import attr

pytestmark = pytest.mark.slow

NORM = """
x = a + b
d = x - mean(x, -1, true)
rstd = rsqrt(mean(d * d, -1, true) + 1e-5)
n = d * rstd * gamma
scale = amax(abs(n), -1) / 127
q = rint(n / scale[..., None])
"""
ROTARY = """
h = size(x, -1) // 2
y = x * cos + concatenate([-x[..., h:], x[..., :h]], -1) * sin
z = x[..., ::2] * x[..., 1::2]
"""
DEFINITIONS = [
    define("Norm", NORM, "a b gamma", "x rstd:float32 scale:float32 q:int8", "float16"),
    define("Softmax", "y = softmax(x, axis)", dtypes="float16", attrs=[attr("axis", "int")]),
    define("Rotary", ROTARY, "x cos sin", "y z", "float16"),
    define("Store", "y = x", outputs="y:float16"),
]


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("lean"), DEFINITIONS, ("ascend910b", "ascend310b"))


def counted(function, *shapes, **attrs):
    """Its inputs, its outputs, and its counts over all cores."""
    inputs = [np.random.default_rng(n).normal(size=shape).astype(np.float16) for n, shape in enumerate(shapes)]
    outputs, cores = function(*inputs, **attrs), function.executor.counts.cores
    names = ("bytes_in", "bytes_out", "vector_calls", "scalar_reads", "copies")
    return inputs, outputs, {name: sum(getattr(core, name) for core in cores) for name in names} | {"cores": len(cores)}


@pytest.mark.parametrize("shape", [(200, 4096), (100, 8192), (3, 1500, 96), (9001, 17)])
def test_rows_are_read_once_and_weights_once_for_each_core(operators, shape):
    (a, b, gamma), outputs, counts = counted(operators("ascend910b").norm, shape, shape, shape[-1:])
    assert counts["bytes_in"] == a.nbytes + b.nbytes + counts["cores"] * gamma.nbytes
    assert counts["bytes_out"] == sum(output.nbytes for output in outputs)
    assert counts["scalar_reads"] == 0 and counts["vector_calls"] < a.size / 30
    x = a.astype(float) + b
    n = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * gamma
    assert_close(outputs[2], abs(n).max(-1) / 127, rtol=1e-5)
    assert abs(outputs[3] - n / outputs[2][..., None]).max() < 0.501


@pytest.mark.parametrize(
    ("shape", "axis", "reads"), [((300, 1000), 1, 1), ((40, 30, 200), 1, 1), ((3, 150001), 1, 2), ((2000, 300), 0, 2)]
)
def test_a_softmax_reads_once_or_twice(operators, shape, axis, reads):
    (x,), y, counts = counted(operators("ascend910b").softmax, shape, axis=axis)
    assert reads <= counts["bytes_in"] / x.nbytes < 1.15 * reads
    assert_close(y, np.exp(x, dtype=float) / np.exp(x, dtype=float).sum(axis, keepdims=True), rtol=1e-3, atol=6e-8)


@pytest.mark.parametrize(("shape", "table"), [((2, 96, 32, 128), (96, 1, 128)), ((2, 16, 1536, 32), (1536, 32))])
def test_halves_and_pairs_come_in_one_reading(operators, shape, table):
    (x, *_), _, counts = counted(operators("ascend910b").rotary, shape, table, table)
    assert counts["bytes_in"] < 2.25 * x.nbytes and counts["copies"] < x.size / 250


@pytest.mark.parametrize("chip", ["ascend910b", "ascend310b"])
def test_float16_overflows_where_rounding_does(operators, chip):
    x = np.float32([65504, 65519.996, 65520, 65525, -65535, -1e30, np.nan, 1e-7])
    assert_close(operators(chip).store(x), x, rtol=0)
