"""The calls of `kernels/norms.cc` against NumPy."""

from functools import partial

import numpy as np
import pytest

from tests.emulator import operands
from tests.emulator.harness import launch
from tests.emulator.operands import data, f16, f32, f64

pytestmark = pytest.mark.slow

call = partial(operands.call, source="norms.cc")
close = partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-5)


def rows(values):
    return values[:128].reshape(4, 32)


def units(x):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 0.01)


def test_normalisations(rng):
    a, b = data(rng, f32), data(rng, f32, 1, 2)
    x, result = 0.3 * rows(a) + rows(a[128:]), call("DeepNorm", a, b)
    close(rows(result), units(x) * b[:32] + b[32:64])
    close([result[128:132], result[136:140]], [x.mean(1), x.var(1)])
    result, rstd = call("Normalize", a, b), 1 / np.sqrt(b[64:68] + 0.01)
    close(rows(result), (rows(a) - b[72:76, None]) * rstd[:, None] * b[:32] + b[32:64])
    close(result[128:132], rstd)
    close(call("Welford", a)[[0, 8]], [rows(a).mean(), rows(a).var()])


def test_batches_and_groups(rng):
    a, b = data(rng, f32), data(rng, f32)
    result, x = call("BatchNorm", a, b), rows(a)
    close(rows(result), units(x.T).T * b[:4, None] + b[8:12, None])
    close([result[128:160], result[160:192]], [x.mean(0), x.var(0)])
    a[:128].reshape(16, 8)[:, 6:] = 0
    result, x = call("GroupNorm", a, b), a[:128].reshape(16, 8)[:, :6].reshape(4, 24)
    close(result[:128].reshape(2, 8, 8)[..., :6], units(x).reshape(2, 8, 6) * b[:8, None] + b[8:16, None])
    close([result[128:132], result[136:140]], [x.mean(1), x.var(1)])


@pytest.mark.parametrize("count", [37, 4000])
def test_a_sum_of_xors_saturates(rng, count):
    a, b = rng.integers(0, 200, (2, 4096), dtype=np.int16)
    assert call("ReduceXorSum", a, b, p=[count])[0] == min((a ^ b)[:count].sum(), 32767)


def test_softmax_in_two_parts(rng):
    a, b = data(rng, f32), data(rng, f32)
    both = np.hstack([rows(b), rows(a)])
    powers = np.exp(both - both.max(1, keepdims=True))
    result, sums = call("SoftmaxFlash", a, b), powers.sum(1)
    close(rows(result), powers[:, 32:] / sums[:, None])
    close(result[128:224:8].reshape(3, 4), [sums, both.max(1), powers[:, :32].sum(1) / sums])
    result = call("SoftmaxFlash", a, b, p=[1])
    close(rows(result), powers[:, 32:])
    close(result[128:224].reshape(3, 32)[:, :4], [sums, both.max(1), np.exp(rows(b).max(1) - both.max(1))])


def test_a_pool_of_the_kernels_own(rng):
    a = data(rng, f32)
    close(call("OwnPool", a, p=[768])[:128], 3 * a[:128] + 1)
    [error] = launch("norms.cc", "OwnPool", a, a, out=a, fresh=False, p=[512]).errors
    assert error.code == "buffer-overflow" and "its pool" in error.message


def test_tensors_that_are_placed_by_hand(rng):
    a = data(rng, f32)
    close(call("PlacedByHand", a)[:128], [*a[:64], *(a[:64] + 48)])


def test_gradients_against_differences(rng):
    a, b = data(rng, f32), data(rng, f32)
    x, dy = f64(rows(a)), f64(rows(a[128:]))
    b[32:36], b[40:44] = x.var(1), x.mean(1)
    slopes = [((units(x + step) - units(x - step)) * b[:32] * dy).sum(1) / 2e-5 for step in 1e-5 * np.eye(32)]
    result = call("LayerNormGrad", a, b)
    close([rows(result), rows(result[128:])], [np.transpose(slopes), units(x)])
    close(call("LayerNormGradBeta", a)[:64], [*(x * dy).sum(0), *dy.sum(0)])


def test_softmax_of_shifted_blocks(rng):
    """Each part of 64 comes with 15/16 of its mean taken off, and the call undoes that."""
    a, b = data(rng, f16), data(rng, f16)
    result = call("SoftmaxFlashV3", a, b)
    parts = np.concatenate([f64(each[:1024]).reshape(2, 8, 64) for each in (b, a)], 1)
    powers = np.exp(parts + 15 * parts.mean(2, keepdims=True)).reshape(2, -1)
    sums = result[2048:].view(f32)[16:32:8, None]
    close(result[:1024].reshape(2, -1) / sums, (powers / powers.sum(1, keepdims=True))[:, 512:], rtol=5e-3, atol=1e-7)


def test_rows_are_replaced_dropped_and_padded(rng):
    a, maxima = data(rng, f32), np.zeros(2048, f32)
    maxima[16:24] = np.finfo(f32).min
    close(rows(call("AdjustSoftMaxRes", a, maxima, a.copy())), np.where(np.arange(4)[:, None] == 2, 7, rows(a)))
    kept = rng.random(8192) < 0.5
    for width, mask in [(32, np.uint8(kept)), (4, np.resize(np.packbits(kept, bitorder="little"), 8192))]:
        close(rows(call("DropOut", a, mask, p=[width])), rows(kept) * rows(a) / 0.8)
    close(rows(call("Pad", a, p=[29, 29, 1, 2])), np.pad(a[:116].reshape(4, 29), [(0, 0), (1, 2)], constant_values=9))
    close(rows(call("Pad", a, p=[32, 28, 0, 4])), np.where(np.arange(32) < 28, rows(a), 9))
    close(call("UnPad", a)[:104], a[:128].reshape(8, 16)[:, :13].ravel())


def strips(x):
    return x.reshape(*x.shape[:-1], -1, 16).swapaxes(-2, -3)


@pytest.mark.parametrize("kind", range(1, 8))
def test_transposes(kind, rng):
    n, w = (16, 16) if kind == 2 else (2, 32)
    x = data(rng, f16)[: n * 16 * w].reshape(n, 16, w)
    joined = x.swapaxes(0, 1).reshape(16, -1)
    source, expected = {
        2: (strips(x), strips(x.swapaxes(0, 1))),
        3: (strips(joined), strips(x)),
        4: (strips(joined), x),
        6: (strips(x), strips(joined)),
        7: (joined, joined.T),
    }.get(kind, (strips(x), joined))
    sizes = [16, *joined.shape, 0] if kind == 7 else [1, *x.shape]
    for name in ("Transpose", "ConfusionTranspose"):
        assert np.array_equal(call(name, np.resize(source, 4096), p=[kind, *sizes])[: x.size], expected.ravel())


def test_formats_are_converted(rng):
    a = data(rng, f16)
    x, result = np.pad(a[:160].reshape(2, 5, 16), [(0, 14), (0, 11), (0, 0)]), call("TransData", a, p=[0])
    assert np.array_equal(result[:672], [*x[:2].swapaxes(1, 2).ravel(), *a[:160]])
    assert np.array_equal(call("TransData", a, p=[1]), x.transpose(2, 0, 1).ravel())


def test_dequantisation(rng):
    a, b = data(rng, np.int32), data(rng, f32)
    close(call("AscendDequant", a, b, np.zeros_like(b))[:256], np.ravel([rows(a) * b[:32], rows(a) / 2]))
    a, b = data(rng, np.int8), data(rng, f16)
    for transposed, shape in [(0, (1, 32)), (1, (32, 1))]:
        x = a[:2048].reshape((32, 64) if transposed else (64, 32))
        expected = (x + b[64:96].reshape(shape)) * b[:32].reshape(shape)
        assert np.array_equal(call("AscendAntiQuant", a, b, np.zeros_like(b), [transposed])[:2048], expected.ravel())


def test_a_group_barrier_orders_cores():
    flags, out = np.zeros(256, np.int32), np.zeros(16, f32)
    meet = partial(launch, "norms.cc", "GroupBarrier", None, flags, out=out, blocks=3, workspace=64)
    outcome = meet(p=[1])
    assert outcome.alarms == [] and outcome.out.tolist() == [1] * 8 + [2] * 8
    assert any("race" in finding.code for finding in meet(p=[0]).alarms)
