"""The high-level API and sorting against NumPy, with seeded shapes and counts."""

import math

import numpy as np
import pytest

from tests.emulator.operands import DTYPES, call, data, f16, f32, f64, filled

pytestmark = pytest.mark.slow


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


lgamma = np.vectorize(math.lgamma)
SAME_NAME = ["Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh", "Log", "Log2", "Log10", "Floor", "Ceil", "Trunc", "Sign"]
LIBRARY = {
    **{name: getattr(np, name.lower()) for name in SAME_NAME},
    **{name: getattr(np, f"arc{name[1:]}") for name in ("Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh")},
    "Erf": np.vectorize(math.erf),
    "Erfc": np.vectorize(math.erfc),
    "Lgamma": lgamma,
    "Digamma": lambda x: (lgamma(x + 1e-7) - lgamma(x - 1e-7)) / 2e-7,
    "Round": np.rint,
    "Frac": lambda x: np.modf(x)[0],
    "Sigmoid": sigmoid,
    "Silu": lambda x: x * sigmoid(x),
    "Swish": lambda x: x * sigmoid(2 * x),
    "Gelu": gelu,
    "ClampMax": lambda x: np.minimum(x, 0.5),
    "ClampMin": lambda x: np.maximum(x, 0.5),
    "ArithProgression": lambda x: 1 + np.arange(len(x)) / 2,
}
LIBRARY_OF_TWO = {
    "Power": np.power,
    "Fmod": np.fmod,
    "GeGLU": lambda a, b: a * gelu(b),
    "ReGlu": lambda a, b: a * np.maximum(b, 0),
    "SwiGLU": lambda a, b: a * b * sigmoid(2 * b),
}


@pytest.mark.parametrize("name", [*LIBRARY, *LIBRARY_OF_TWO])
def test_library_functions(name, rng):
    a, b, count = data(rng, f32), data(rng, f32), int(rng.integers(1, 1000))
    with np.errstate(all="ignore"):
        expected = LIBRARY[name](f64(a)) if name in LIBRARY else LIBRARY_OF_TWO[name](f64(a), f64(b))
    result = call(name, a, b, p=[count])
    np.testing.assert_allclose(result[:count], expected[:count], rtol=1e-5, atol=1e-7)
    assert not result[count:].any()


def test_the_faster_gelus_give_the_manuals_figures():
    for name, values, expected in [
        ("FasterGelu", [-1.83887, 3.12891, -0.620605], [-0.0769653, 3.11328, -0.160034]),
        ("FasterGeluV2", [-1.251, 1.074, 0.0841, 5.633], [-0.1411, 0.916, 0.0486, 5.633]),
    ]:
        np.testing.assert_allclose(call(name, filled(values, f32), p=[8])[: len(values)], expected, rtol=3e-3)


def test_library_rows(rng):
    a, b = data(rng, f32), data(rng, f32)

    def matrix(values):
        return f64(values[:120].reshape(5, 24)[:, :21])

    def close(actual, expected):
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)

    x, other = matrix(a), matrix(b)
    close(call("Sum", a)[:5], x.sum(1))
    close(call("Mean", a)[:5], x.mean(1))
    close(matrix(call("CumSum", a)), np.cumsum(f32(x), 1))
    result, powers = call("SoftMax", a), np.exp(x - x.max(1, keepdims=True))
    close(matrix(result), powers / powers.sum(1, keepdims=True))
    close(result[128:168], np.repeat(powers.sum(1), 8))
    close(result[256:296], np.repeat(x.max(1), 8))
    result, both = call("SoftmaxFlashV2", a, b), np.hstack([x, other])
    close(matrix(result) / result[128:168:8, None], np.exp(x) / np.exp(both).sum(1, keepdims=True))
    close(result[384:424:8], np.exp(other.max(1) - both.max(1)))
    close(matrix(call("SoftmaxGrad", a, b)), (other - (other * x).sum(1, keepdims=True)) * x)
    close(call("SoftmaxGradFront", a, b)[:40], np.repeat((other * x).sum(1), 8))
    close(matrix(call("SimpleSoftMax", a)), powers / powers.sum(1, keepdims=True))
    close(matrix(call("LogSoftMax", a)), np.log10(powers / powers.sum(1, keepdims=True)))
    result, centred = call("LayerNorm", a, b), x - x.mean(1, keepdims=True)
    close(matrix(result), centred / np.sqrt(x.var(1, keepdims=True) + 0.01) * other[0] + other[1])
    close(result[256:261], x.var(1))
    close(matrix(call("RmsNorm", a, b)), x / np.sqrt((x * x).mean(1, keepdims=True) + 0.01) * other[0])
    flags = data(rng, np.uint8) % 2
    close(matrix(call("SelectWithBytesMask", a, flags)), np.where(flags[:160].reshape(5, 32)[:, :21], 9, x))
    h = data(rng, f16, -10, 10)
    close(call("AscendQuant", h, dst=filled([0], np.int8))[:256], np.clip(np.rint(h * 16 + 1), -128, 127)[:256])


def test_sorting(rng):
    a = np.rint(data(rng, f32, -20, 20))
    result = call("Sort", a, filled(np.arange(128), np.uint32))
    np.testing.assert_array_equal(result[:128], np.sort(a[:128])[::-1])
    np.testing.assert_array_equal(result[128:256].view(np.uint32), np.argsort(-a[:128], kind="stable"))
    for largest, sign in [(1, -1), (0, 1)]:
        result, rows = call("TopK", a, p=[largest]), a[:160].reshape(5, 32)[:, :21]
        order = np.argsort(sign * rows, kind="stable")[:, :3]
        np.testing.assert_array_equal(result[128:168].view(np.int32).reshape(5, 8)[:, :3], order)
        np.testing.assert_array_equal(result[:40].reshape(5, 8)[:, :3], np.take_along_axis(rows, order, 1))


def test_xor(rng):
    a, b, count = data(rng, np.uint16), data(rng, np.uint16), int(rng.integers(1, 1000))
    np.testing.assert_array_equal(call("Xor", a, b, p=[count])[: count + 1], [*(a ^ b)[:count], 0])


def shape_of_rows(rng, dtype):
    """The number of rows, their length, and that length padded to a block."""
    rows, length, block = int(rng.integers(1, 9)), int(rng.integers(1, 100)), 32 // np.dtype(dtype).itemsize
    return rows, length, -(-length // block) * block


@pytest.mark.parametrize("name", DTYPES)
def test_broadcast(name, rng):
    for _ in range(3):
        a, (rows, length, padded) = data(rng, DTYPES[name]), shape_of_rows(rng, DTYPES[name])
        for source, columns in [((rows, 1), length), ((1, padded), padded)]:
            expected = np.broadcast_to(a[: math.prod(source)].reshape(source), (rows, columns))
            result = call(f"BroadCast_{name}", a, p=[rows, columns, *source])
            np.testing.assert_array_equal(result[: expected.size + 1], [*expected.flat, 0])


@pytest.mark.parametrize("name", DTYPES)
def test_softmax(name, rng):
    for _ in range(4):
        a, (rows, length, padded) = data(rng, DTYPES[name]), shape_of_rows(rng, DTYPES[name])
        powers = np.exp(f64(a[: rows * padded].reshape(rows, padded)[:, :length]))
        result = call(f"SoftMax_{name}", a, p=[rows, padded, length])[: rows * padded].reshape(rows, padded)
        np.testing.assert_allclose(
            result[:, :length], powers / powers.sum(1, keepdims=True), np.finfo(a.dtype).eps, 1e-7
        )


@pytest.mark.parametrize("name", ["Sum", "Max", "Min", "Mean", "Prod", "Any", "All"])
def test_reductions_along_either_axis(name, rng):
    for axis in (0, 1, 0, 1):
        rows, length, padded = shape_of_rows(rng, f32)
        a = data(rng, f32, 0.5, 1.5)
        if name in ("Any", "All"):
            a = f32(a > (1.4 if name == "Any" else 0.6))
        expected = getattr(np, name.lower())(f64(a[: rows * padded].reshape(rows, padded)[:, :length]), axis)
        result = call(f"Reduce{name}_rows", a, p=[rows, length, axis])
        np.testing.assert_allclose(result[: len(expected) + 1], [*expected, 0], 1e-6)


@pytest.mark.parametrize("name", DTYPES)
def test_sort32_makes_records_of_a_score_and_an_index(name, rng):
    a, indices, repeats = np.rint(data(rng, DTYPES[name], -9, 9)), data(rng, np.uint32), int(rng.integers(1, 20))
    records = call(f"Sort32_{name}", a, indices, p=[repeats])
    order = np.argsort(-a[: 32 * repeats].reshape(-1, 32), kind="stable") + 32 * np.arange(repeats)[:, None]
    np.testing.assert_array_equal(records[:: 8 // a.itemsize][: order.size], a[order].ravel())
    np.testing.assert_array_equal(records.view(np.uint32)[1::2][: order.size], indices[order].ravel())


@pytest.mark.parametrize("lists", [2, 3, 4])
def test_merging_lists_of_any_length(lists, rng):
    records = np.rint(data(rng, f32, -20, 20)).reshape(4, -1, 2)
    records[:, :, 0] = -np.sort(-records[:, :, 0])
    lengths = rng.integers(1, 200, 4)
    joined = np.vstack([each[:length] for each, length in zip(records[:lists], lengths, strict=False)])
    result = call("MrgSort", records.ravel(), p=[*lengths, 2**lists - 1])
    np.testing.assert_array_equal(result[: joined.size], joined[np.argsort(-joined[:, 0], kind="stable")].ravel())


def test_the_310p_sorts_region_proposals(rng):
    a = data(rng, f16)
    np.testing.assert_array_equal(call("proposals", a, chip="310p")[:64], -np.sort(-a[:64]))
