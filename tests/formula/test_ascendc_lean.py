"""What the kernels of common operators copy and compute, from the emulator's counts."""

import numpy as np
import pytest

from tests.formula.support import CHIPS, Loader, assert_close, define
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
MOMENTS = """
spread = var(x, axes, true)
y = (x - mean(x, axes, true)) * rsqrt(spread + 1e-5)
"""
QUANTISE = """
full = astype(clip(rint(x), -128, 127), "int8")
even = rint(clip(x, -127, 100))
low = clip(rint(x), 0, 255)
wrapped = rint(clip(x, -1000, 1000))
turned = clip(rint(swapaxes(x, 0, -1)), -128, 127)
"""
DEFINITIONS = [
    define("Norm", NORM, "a b gamma", "x rstd:float32 scale:float32 q:int8", "float16"),
    define("Softmax", "y = softmax(x, axis)", dtypes="float16", attrs=[attr("axis", "int")]),
    define("Rotary", ROTARY, "x cos sin", "y z", "float16"),
    define("Store", "y = x", outputs="y:float16"),
    define("Moments", MOMENTS, outputs="y spread:float32", dtypes="float16 float32", attrs=[attr("axes", "list_int")]),
    define("Shifted", "y = sum(exp(x - amax(x, -1, true)), -1)"),
    define("Quantise", QUANTISE, "x", "full:int8 even:int8 low:uint8 wrapped:int8 turned:int8"),
]


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("lean"), DEFINITIONS, CHIPS)


def counted(function, *shapes, **attrs):
    """Its inputs, its outputs, and its counts over all cores."""
    inputs = [np.random.default_rng(n).normal(size=shape).astype(np.float16) for n, shape in enumerate(shapes)]
    outputs, cores = function(*inputs, **attrs), function.executor.counts.cores
    names = ("bytes_in", "bytes_out", "vector_calls", "scalar_reads", "copies")
    return inputs, outputs, {name: sum(getattr(core, name) for core in cores) for name in names} | {"cores": len(cores)}


@pytest.mark.parametrize("shape", [(200, 4096), (100, 8192), (3, 1500, 96), (9001, 17), (500, 1001)])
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
    ("shape", "axis", "reads"),
    [((300, 1000), 1, 1), ((50, 20001), 1, 1), ((40, 30, 200), 1, 1), ((3, 150001), 1, 2), ((2000, 300), 0, 2)],
)
def test_a_softmax_reads_once_or_twice(operators, shape, axis, reads):
    (x,), y, counts = counted(operators("ascend910b").softmax, shape, axis=axis)
    assert reads <= counts["bytes_in"] / x.nbytes < 1.15 * reads
    assert_close(y, np.exp(x, dtype=float) / np.exp(x, dtype=float).sum(axis, keepdims=True), rtol=1e-3, atol=6e-8)


@pytest.mark.parametrize(("shape", "cores"), [((64, 20016), 8), ((21, 30000), 3), ((203, 4096), 7), ((3, 50, 1001), 5)])
def test_the_cores_of_the_310p_keep_their_rows_through_all_passes(operators, shape, cores):
    (a, b, gamma), outputs, counts = counted(operators("ascend310p").norm, shape, shape, shape[-1:])
    x = a.astype(float) + b
    n = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * gamma
    assert_close(outputs[0], x)
    assert_close(outputs[2], abs(n).max(-1) / 127, rtol=1e-5)
    assert abs(outputs[3] - n / outputs[2][..., None]).max() < 0.501
    assert counts["cores"] == cores


def test_cores_that_share_a_row_keep_its_maximum_for_the_sum(operators):
    x = np.random.default_rng(0).normal(size=(2, 100003)).astype(np.float32)
    assert_close(operators("ascend910b").shifted(x), np.exp(x - x.max(1, keepdims=True), dtype=float).sum(1))


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((50, 30001), [1]),
        ((3, 150001), [1]),
        ((1, 700001), [1]),
        ((9001, 300), [0]),
        ((40, 6, 4099), [0, 2]),
        ((3001, 3, 49), [0, 2]),
        ((2, 700, 40, 9), [1, 3]),
    ],
)
def test_a_long_variance_shares_the_pass_of_its_mean(operators, shape, axes):
    (x,), _, counts = counted(moments := operators("ascend910b").moments, shape, axes=axes)
    assert counts["bytes_in"] < (2.3 if shape[-1] > 99 else 3) * x.nbytes and counts["copies"] < x.size / 100
    # Far from zero, where the mean of the squares would cancel, and with a drift from tile to tile.
    # As with Welford's method, the means' rounding (6e-5 here) shows in the result.
    x = np.float32(1000 + x + np.linspace(0, 3, x.size).reshape(shape))
    (y, spread), exact = moments(x, axes=axes), x.astype(float)
    assert_close(spread, exact.var(tuple(axes), keepdims=True), rtol=1.2e-4)
    assert_close(y, (exact - exact.mean(tuple(axes), keepdims=True)) / np.sqrt(spread + 1e-5), atol=4e-4)


@pytest.mark.parametrize("chip", CHIPS)
def test_clipped_bytes_saturate_and_others_wrap_around(operators, chip):
    x = np.float32([*np.arange(-300, 300, 0.25), 0.49999997, 2.5000002, 7e4, -7e4, 1e9, -3e38]).reshape(6, -1)
    whole = np.rint(x.astype(float))
    wanted = (whole.clip(*ends) for ends in ((-128, 127), (-127, 100), (0, 255), (-1000, 1000)))
    for got, want in zip(operators(chip).quantise(x), [*wanted, whole.clip(-128, 127).T], strict=True):
        assert_close(got, want.astype(int))


@pytest.mark.parametrize(("shape", "table"), [((2, 96, 32, 128), (96, 1, 128)), ((2, 16, 1536, 32), (1536, 32))])
def test_halves_and_pairs_come_in_one_reading(operators, shape, table):
    (x, *_), _, counts = counted(operators("ascend910b").rotary, shape, table, table)
    assert counts["bytes_in"] < 2.25 * x.nbytes and counts["copies"] < x.size / 250


@pytest.mark.parametrize("chip", ["ascend910b", "ascend310b"])
def test_float16_overflows_where_rounding_does(operators, chip):
    x = np.float32([65504, 65519.996, 65520, 65525, -65535, -1e30, np.nan, 1e-7])
    assert_close(operators(chip).store(x), x, rtol=0)
