"""The basic vector calls against NumPy, with seeded masks, strides and counts."""

import math
import re

import numpy as np
import pytest

from msopgen.locations import EMULATOR
from tests.emulator.harness import HERE, SANITIZED, launch
from tests.emulator.operands import (
    BITS,
    BYTES,
    COUNT,
    COUNTER,
    DTYPES,
    LEADING,
    call,
    data,
    f16,
    f32,
    f64,
    filled,
    lanes,
)

pytestmark = pytest.mark.slow

NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)
ELEMENTWISE = {
    "Add_float": lambda a, b, d: a + b,
    "Add_half": lambda a, b, d: a + b,
    "Sub_int16_t": lambda a, b, d: a - b,
    "Mul_int32_t": lambda a, b, d: a * b,
    "Mul_half": lambda a, b, d: a * b,
    "Div_float": lambda a, b, d: a / b,
    "Max_half": lambda a, b, d: np.maximum(a, b),
    "Min_int32_t": lambda a, b, d: np.minimum(a, b),
    "And_uint16_t": lambda a, b, d: a & b,
    "Or_int16_t": lambda a, b, d: a | b,
    "AddRelu_float": lambda a, b, d: np.maximum(a + b, 0),
    "SubRelu_half": lambda a, b, d: np.maximum(a - b, 0),
    "FusedMulAdd_float": lambda a, b, d: f64(a) * d + b,
    "FusedMulAddRelu_float": lambda a, b, d: np.maximum(f64(a) * d + b, 0),
    "MulAddDst_float": lambda a, b, d: f64(a) * b + d,
    "Axpy_float": lambda a, b, d: f64(a) * 3 + d,
    "Exp_float": lambda a, b, d: np.exp(f64(a)),
    "Ln_half": lambda a, b, d: f32(np.log(f64(a))),
    "Abs_float": lambda a, b, d: np.abs(a),
    "Sqrt_float": lambda a, b, d: np.sqrt(a),
    "Rsqrt_float": lambda a, b, d: 1 / np.sqrt(f64(a)),
    "Reciprocal_half": lambda a, b, d: 1 / a,
    "Relu_int32_t": lambda a, b, d: np.maximum(a, 0),
    "Not_uint16_t": lambda a, b, d: ~a,
    "Adds_half": lambda a, b, d: a + 3,
    "Muls_int16_t": lambda a, b, d: a * 3,
    "Maxs_float": lambda a, b, d: np.maximum(a, 3),
    "Mins_int32_t": lambda a, b, d: np.minimum(a, 3),
    "LeakyRelu_float": lambda a, b, d: np.where(a < 0, a * 3, a),
    "ShiftLeft_uint32_t": lambda a, b, d: a << 3,
    "ShiftRight_int16_t": lambda a, b, d: a >> 3,
}


@pytest.mark.parametrize("kernel", ELEMENTWISE)
def test_elementwise_forms(kernel, rng):
    name = kernel.split("_")[1]
    dtype = DTYPES.get(name) or np.dtype(name)
    for form in (COUNT, LEADING, BITS, BITS, COUNTER):
        a, b, dst = (data(rng, dtype) for _ in range(3))
        if name in DTYPES:
            a[:4] = np.nan, np.inf, -np.inf, 0
        p, (to, first, second) = lanes(rng, form, a.itemsize)
        expected = dst.copy()
        with np.errstate(all="ignore"):
            expected[to] = ELEMENTWISE[kernel](a[first], b[second], dst[to])
        np.testing.assert_array_equal(call(kernel, a, b, dst, p), expected)


@pytest.mark.parametrize(("source", "target"), [("float", "half"), ("half", "float")])
def test_the_wider_type_sets_a_casts_repeat(source, target, rng):
    for form in range(4):
        a, dst = data(rng, DTYPES[source]), data(rng, DTYPES[target])
        p, (to, first, _) = lanes(rng, form, dst.itemsize, a.itemsize)
        expected = dst.copy()
        expected[to] = a[first]
        np.testing.assert_array_equal(call(f"Cast_{source}_{target}", a, dst=dst, p=p), expected)


def cast(kernel, values, source, target, mode):
    p = [COUNT, len(values), *[0] * 8, mode]
    return call(f"Cast_{kernel}", filled(values, source), dst=filled([0], target), p=p)[: len(values)]


TO_INTEGER = {
    RINT: np.rint,
    FLOOR: np.floor,
    CEIL: np.ceil,
    ROUND: lambda x: np.sign(x) * np.floor(np.abs(x) + 0.5),
    TRUNC: np.trunc,
}


@pytest.mark.parametrize("mode", TO_INTEGER)
def test_cast_to_integers_rounds_and_saturates(mode, rng):
    values = np.concatenate([np.arange(-8, 8) / 2, rng.uniform(-300, 300, 200), [np.inf, -np.inf]]).astype(f16)
    rounded = TO_INTEGER[mode](f64(values))
    for kernel, source, target in [
        ("float_int32_t", f32, np.int32),
        ("half_int8_t", f16, np.int8),
        ("half_uint8_t", f16, np.uint8),
    ]:
        limits = np.iinfo(target)
        np.testing.assert_array_equal(
            cast(kernel, values, source, target, mode), np.clip(rounded, limits.min, limits.max)
        )
    np.testing.assert_array_equal(cast("float_float", values, f32, f32, mode), rounded)


def nearest(values, grid, mode):
    """Rounds onto a sorted grid of numbers whose codes alternate between even and odd, starting with `grid[0]` odd."""
    above = np.searchsorted(grid, values)
    below = np.where(grid[above] == values, above, above - 1)
    down, up = values - grid[below], grid[above] - values
    outward, inward = np.where(values > 0, above, below), np.where(values > 0, below, above)
    even, odd = np.where(below % 2, below, above), np.where(below % 2, above, below)
    closer = np.where(down < up, below, above)
    ties = {RINT: even, ROUND: outward}
    chosen = (
        np.where(down == up, ties[mode], closer)
        if mode in ties
        else {FLOOR: below, CEIL: above, TRUNC: inward, ODD: odd}[mode]
    )
    return grid[chosen]


@pytest.mark.parametrize("mode", [RINT, FLOOR, CEIL, ROUND, TRUNC, ODD])
def test_cast_to_16_bits_in_every_mode(mode, rng):
    formats = {
        "half": (0x7C00, lambda bits: bits.view(f16)),
        "bfloat16_t": (0x7F80, lambda bits: (np.uint32(bits) << 16).view(f32)),
    }
    for name, (infinity, decode) in list(formats.items())[: 1 if mode == ODD else 2]:
        positive = f64(decode(np.arange(infinity, dtype=np.uint16)))
        grid = np.concatenate([-positive[:0:-1], positive])
        at = np.concatenate([rng.integers(0, len(grid) - 1, 900), np.arange(-50, 50) + len(positive)])
        values = f32(grid[at] + (grid[at + 1] - grid[at]) * rng.choice([0, 0.25, 0.5, 0.75], len(at)))
        result = decode(cast(f"float_{name}", values, f32, np.uint16, mode))
        np.testing.assert_array_equal(result, nearest(f64(values), grid, mode))


def test_cast_edges():
    wild = [1e6, -1e6, np.inf, np.nan]
    np.testing.assert_array_equal(cast("float_half", wild, f32, f16, NONE), [np.inf, -np.inf, np.inf, np.nan])
    assert list(cast("float_int32_t", [3e9, -3e9, np.nan], f32, np.int32, RINT)) == [2**31 - 1, -(2**31), 0]
    assert list(cast("int32_t_int16_t", [2**31 - 1, -40000, 7], np.int32, np.int16, NONE)) == [32767, -32768, 7]
    assert [cast("int32_t_float", [2**25 + 3], np.int32, f32, mode)[0] for mode in (RINT, FLOOR)] == [2**25 + 4, 2**25]
    just_above = [2**60 + 2**36 + 1, -(2**60) - 1]
    assert list(cast("int64_t_float", just_above, np.int64, f32, RINT)) == [2**60 + 2**37, -(2**60)]
    assert list(cast("int64_t_float", just_above, np.int64, f32, FLOOR)) == [2**60, -(2**60) - 2**37]
    assert list(cast("bfloat16_t_float", [0x3FC0], np.uint16, f32, NONE)) == [1.5]
    packed = cast("half_int4b_t", [1, -2, 9, -9], f16, np.uint8, RINT)
    assert list(packed[:2]) == [0xE1, 0x87]
    assert list(cast("int4b_t_half", packed, np.uint8, f16, NONE)) == [1, -2, 7, -8]


def test_fused_conversions(rng):
    whole, a, b = filled(rng.integers(-200, 200, 64), np.int32), data(rng, f32), data(rng, f32)
    np.testing.assert_array_equal(call("Cast_scaled", whole, dst=filled([0], f16), p=[64])[:64], whole[:64] / 4)
    blocks = call("CastDeq", filled(whole, np.int16), dst=filled([0], np.int8), p=[64])[:128].reshape(4, 32)
    np.testing.assert_array_equal(blocks[:, 16:].ravel(), np.rint(whole[:64] / 2) + 3)
    assert not blocks[:, :16].any()
    np.testing.assert_array_equal(
        call("AddReluCast", a, b, filled([0], f16), [99])[:99], f16(np.maximum(a + b, 0))[:99]
    )
    c, d = data(rng, f16, -15, 15), data(rng, f16, -15, 15)
    expected = np.clip(np.rint(f64(c) * d), -128, 127)
    np.testing.assert_array_equal(call("MulCast", c, d, filled([0], np.int8), [99])[:99], expected[:99])
    np.testing.assert_array_equal(call("operators", a, b), a * b - a)
    np.testing.assert_array_equal(
        call("SubReluCast", a, b, filled([0], f16), [99])[:99], f16(np.maximum(a - b, 0))[:99]
    )
    np.testing.assert_array_equal(
        call("AddDeqRelu", whole, whole, filled([0], f16), [50])[:50], np.maximum(whole[:50], 0) / 2
    )


def test_calls_can_be_template_arguments(rng):
    a = data(rng, f32)
    np.testing.assert_array_equal(call("as_template_arguments", a)[:64], (np.abs(a) - a)[:64])


def test_duplicate_and_copy(rng):
    for kernel, dtype in [("Duplicate", f16), ("Copy", np.int32)]:
        a, dst = data(rng, dtype), data(rng, dtype)
        p, (to, first, _) = lanes(rng, BITS, a.itemsize)
        expected = dst.copy()
        expected[to] = a[first] if kernel == "Copy" else 2.5
        np.testing.assert_array_equal(call(kernel, a, dst=dst, p=p), expected)


def test_the_mask_persists_until_a_count_form():
    a = filled([1], f32)
    assert list(np.flatnonzero(call("mask_persists", a, p=[0, 3]))) == [0, 1, 2, 64, 65, 66]
    assert list(np.flatnonzero(call("mask_resets", a))) == list(range(128))


def bits_of(array, count):
    return np.unpackbits(array.view(np.uint8), bitorder="little")[:count].astype(bool)


@pytest.mark.parametrize(
    ("mode", "holds"), list(enumerate([np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal]))
)
def test_compare(mode, holds, rng):
    a, b = np.rint(data(rng, f16)), np.rint(data(rng, f16))
    a[0] = np.nan  # for which nothing holds, not even "not equal"
    np.testing.assert_array_equal(
        bits_of(call("Compare", a, b, p=[mode, 384]), 400), [False, *holds(a, b)[1:384], *[False] * 16]
    )
    # The 910B ignores the mask.
    c = filled(a, f32)
    np.testing.assert_array_equal(bits_of(call("CompareScalar", c, p=[mode, 5, 3]), 192), [False, *holds(c, 0)[1:192]])


def test_select(rng):
    a, b, dst = (data(rng, f32) for _ in range(3))
    index = np.arange(len(a))
    on = (index < 192) & (index % 2 == 0)
    for mode, chosen in [(2, a < b), (0, (a < b)[index % 64])]:
        result = call("Select", a, b, dst, [BITS, 0x5555555555555555, 0, 3, *[0] * 6, mode])
        np.testing.assert_array_equal(result, np.where(on, np.where(chosen, a, b), dst))
    np.testing.assert_array_equal(call("Select_register", a, b)[:64], np.maximum(a, b)[:64])
    np.testing.assert_array_equal(call("saved_register", a, b)[:64], np.maximum(a, b)[:64])
    c, bits = data(rng, f16), data(rng, np.uint8)
    np.testing.assert_array_equal(
        call("Select_scalar", c, bits, p=[301])[:301], np.where(bits_of(bits, 301), c[:301], 7)
    )


def test_gather_mask(rng):
    a, bits = data(rng, np.uint32), data(rng, np.uint32)
    for p, expected in [([2], a[1:192:2]), ([5], a[2:192:4]), ([0, 150], a[:150][bits_of(bits, 150)])]:
        result = call("GatherMask", a, bits, p=p)
        np.testing.assert_array_equal(result[: result[-1]], expected)


def pairwise(values):
    values = np.pad(values, (0, 2 ** math.ceil(math.log2(len(values))) - len(values)))
    while len(values) > 1:
        values = values[0::2] + values[1::2]
    return values[0]


def test_a_half_sum_rounds_in_the_chips_order(rng):
    a, count = data(rng, f16, 0, 8), 1500
    repeats = np.array([pairwise(a[start : min(start + 128, count)]) for start in range(0, count, 128)])
    assert call("ReduceSum_half", a, p=[count])[3] == sum(repeats, f16(0))
    assert call("ReduceSum_half", filled([60000, 60000, -30000, 100], f16), p=[4])[3] == np.inf


def test_reductions(rng):
    a, h = np.rint(data(rng, f32, -50, 50)), data(rng, f16)
    result = call("ReduceMax", a, p=[777])
    assert (result[0], result.view(np.uint32)[1]) == (a[:777].max(), a[:777].argmax())
    result = call("ReduceMin", h, p=[3001])
    assert (result[0], result.view(np.uint16)[1]) == (h[:3001].min(), h[:3001].argmin())
    assert call("GetAccVal", a, p=[333])[0] == a[:333].sum()
    np.testing.assert_array_equal(call("PairReduceSum", a, p=[3])[:96], a[:192].reshape(-1, 2).sum(1))
    blocks = call("BlockReduceMin", h, p=[2, 40])[:16].reshape(2, 8)
    np.testing.assert_array_equal(blocks[1], [h[128:144].min(), h[144:160].min(), h[160:168].min(), *[0] * 5])


def test_masked_reductions(rng):
    for _ in range(4):
        a = np.rint(data(rng, f32, -50, 50))
        p, (_, first, _) = lanes(rng, BITS, 4)
        rows, repeats, on = a[first].reshape(p[3], -1), p[3], np.flatnonzero(bits_of(np.array(p[1:2], np.uint64), 64))
        np.testing.assert_array_equal(call("WholeReduceSum", a, p=p)[: 2 * repeats : 2], rows.sum(1))
        pairs = call("WholeReduceMax", a, p=[*p, 1])[: 2 * repeats]
        np.testing.assert_array_equal(pairs[1::2], rows.max(1))
        np.testing.assert_array_equal(pairs.view(np.uint32)[0::2], on[rows.argmax(1)])
        assert call("ReduceSum_float", a, p=p)[0] == sum(a[repeat * p[8] * 8 + on].sum() for repeat in range(repeats))


@pytest.mark.parametrize(
    ("kernel", "reduce", "width"),
    [
        ("BlockReduceSum", np.sum, 8),
        ("BlockReduceMax", np.max, 8),
        ("WholeReduceMin", np.min, 64),
        ("RepeatReduceSum", np.sum, 64),
    ],
)
def test_reductions_of_each_block_or_repeat(kernel, reduce, width, rng):
    for _ in range(4):
        a, dst = np.rint(data(rng, f32, -50, 50)), data(rng, f32)
        p, (_, first, _) = lanes(rng, LEADING, 4)
        expected = dst.copy()
        for repeat, row in enumerate(a[first].reshape(p[3], -1)):
            for start in range(0, len(row), width):
                expected[(64 * repeat + start) // width] = reduce(row[start : start + width])
        np.testing.assert_array_equal(call(kernel, a, dst=dst, p=p), expected)


def test_the_last_extreme_stays_in_a_register(rng):
    a, count = data(rng, f32), int(rng.integers(1, 65))
    result = call("GetReduceMaxMinCount", a, p=[count])
    assert (result[0], result.view(np.uint32)[1]) == (a[:count].max(), a[:count].argmax())


def test_rearranging(rng):
    a, h, words = data(rng, f32), data(rng, f16), data(rng, np.uint32)
    np.testing.assert_array_equal(call("Brcb", a, p=[2])[:256].reshape(16, 16)[:, :8], np.repeat(a[:16, None], 8, 1))
    np.testing.assert_array_equal(call("CreateVecIndex", words.view(np.int32), p=[700])[:700], np.arange(-5, 695))
    order = filled(rng.permutation(600), np.uint32)
    np.testing.assert_array_equal(call("Gather", h, order * 2, p=[600])[:600], h[32 + order[:600]])
    np.testing.assert_array_equal(
        call("Gatherb", words, order % 200 * 32, p=[2])[:128].reshape(16, 8), words.reshape(-1, 8)[order[:16] % 200]
    )
    np.testing.assert_array_equal(call("Transpose", h)[:256].reshape(16, 16), h[:256].reshape(16, 16).T)
    np.testing.assert_array_equal(
        call("Transpose_nchw", a)[:144], a[:144].reshape(2, 3, 4, 6).transpose(0, 2, 3, 1).ravel()
    )
    np.testing.assert_array_equal(call("TransDataTo5HD", a)[:384].reshape(24, 16), a[:384].reshape(16, 24).T)


def test_what_the_310p_does_otherwise(rng):
    a, order = data(rng, f32), filled(rng.permutation(600), np.uint32)
    np.testing.assert_array_equal(call("Scatter", a, order * 4, p=[600], chip="310p")[order[:600]], a[:600])
    result = call("Sort", a, filled(np.arange(128), np.uint32), chip="310p", dst=np.zeros_like(a))
    np.testing.assert_array_equal(result[128:256].view(np.uint32), np.argsort(-a[:128], kind="stable"))


WILD = [0, 1, 2, 3, 7, 8, 31, 64, 65, 128, 255, 256, 1000, 4095, 65535, 2**20, 2**31 - 1, -1, -(2**31)]


@pytest.mark.parametrize(
    "kernel",
    """Add_half Exp_float Cast_half_int4b_t Cast_int64_t_float CastDeq Duplicate Copy Compare CompareScalar Select
    Select_scalar GatherMask ReduceSum_half ReduceSum_float ReduceMin WholeReduceMax BlockReduceMin PairReduceSum Brcb
    CreateVecIndex Gather Scatter Gatherb Power copy_in copy_out copy_within pad_in pad_out Sort SoftmaxFlashV2 TopK
    LayerNorm slices nd_to_nz nz_to_nd TransDataTo5HD atomic_half BroadCast_half ReduceSum_rows MrgSort""".split(),  # noqa: SIM905
)
def test_wild_parameters_give_findings_and_never_break_the_emulator(kernel, rng):
    for _ in range(6):
        p = [int(rng.choice(WILD[: int(rng.choice([4, 11, len(WILD)]))])) for _ in range(10)] + [int(rng.integers(3))]
        a, b = data(rng, np.uint8), data(rng, np.uint8)
        outcome = launch("vector.cc", kernel, a, b, out=a, p=p, fresh=False, workspace=BYTES, build=SANITIZED)
        assert outcome.completed or outcome.errors, p


def test_every_emulated_call_is_in_a_test_kernel():
    table = (EMULATOR / "api/emulated/calls.inc").read_text()
    used = {word for path in (HERE / "kernels").iterdir() for word in re.findall(r"\w+", path.read_text())}
    assert set(re.findall(r"^[A-Z]+\((\w+),", table, re.MULTILINE)) - used == set()
