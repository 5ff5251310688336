"""Views, joins, gathers, scans and 64-bit integers on the emulated chips, against NumPy on seeded shapes.

Each operator has many outputs, since each build takes seconds. All run with automatic synchronisation off.
FORMULA_SEEDS="0 50" tries more random formulas.
"""

import os

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.targets.formula.ascendc_hooks import Hooks
from tests.formula.random_formulas import check, random_operator
from tests.formula.support import WHOLE, Loader, assert_close, check_whole, define, read
from tests.support.kernels import attr

pytestmark = pytest.mark.slow

CHIPS = ("ascend910b", "ascend310p")
SEEDS = range(*map(int, os.environ.get("FORMULA_SEEDS", "0 3").split()))
AXIS = [attr("axis", "int")]
VIEWS = """
sliced = x[..., a:b:c] * 2
turned = transpose(x, order) + 1
both = (x + w)[::-1][..., None] - index(x, -1)[..., None]
flat = reshape(transpose(x * w, order), [-1]) - arange(numel(x))
row = broadcast_to(x[0], [2] + shape(x[0]))
"""
JOINS = """
h = size(x, -1) // 2
rotated = x * w + concatenate([-x[..., h:], x[..., :h]], -1)
joined = concatenate([x, 2 * x, x], axis)
stacked = stack([x[..., 0:2 * h:2] - x[..., 1::2], x[..., 1::2]], axis)
total = sum(concatenate([x, -x * x], axis), -1)
woven = reshape(stack([x, -w * x], -1), [-1])
"""
ORDERS = """
top = argmax(x, axis)
bottom = argmin(i, axis, true)
running = cumsum(x, axis)
counted = cumsum(i, axis)
signs = cumprod(1 - 2 * (i < 0), axis)
soft = softmax(x, axis)
"""
LONGS = """
total = a + b - 3
larger = where(a < b, b, a) ^ (a & ~b)
flags = (a == b) + 2 * (a >= b) + 4 * (a != 0)
summed = sum(a, -1)
most = amax(a, 0)
product = a * b + a // b + a % b + abs(a) + (a >> (b & 63)) + (a << (b & 63))
"""
DEFINITIONS = [
    define("Views", VIEWS, "x w", "sliced turned both flat row", "float16 int32",
           [attr(name, "int") for name in "abc"] + [attr("order", "list_int")]),
    define("Joins", JOINS, "x w", "rotated joined stacked total woven", "float32 int8", AXIS),
    define("Orders", ORDERS, "x i:int16", "top:int64 bottom:int32 running counted:int64 signs:int8 soft", attrs=AXIS),
    define("Takes", "y = 2 * take(x, ids, axis)", "x ids:int64", dtypes="float16", attrs=AXIS),
    define("Along", "y = take_along_axis(x, ids, axis)\nz = scatter_add(x, ids, y + 1, axis)", "x ids:int32", "y z",
           "float32 int64", AXIS),
    define("Longs", LONGS, "a b", "total larger flags:uint8 summed most product", "int64 uint64 uint16 uint32"),
    WHOLE,
    define("Turn", "y = m[::-1]\nm = m + 1\nv = v[::-1]", "m v", "m v y"),
    define("Edge", "y = concatenate([x, x[..., :1]], -1)"),
    define("Members", "y = concatenate(xs, axis)\nz = concatenate(xs, axis) * 2", "xs*", "y z", "float16", AXIS),
]  # fmt: skip
SHAPES = [
    (5,),
    (70001,),
    (3, 20011),
    (2311, 3),
    (257, 129),
    (64, 512),
    (5, 3, 231),
    (9, 130, 7),
    (4, 6, 8, 128),
    (2, 0, 3),
]


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("language"), DEFINITIONS, CHIPS)


def whole(shape, rng, dtype):
    """Small, so that every order of adding them gives the same."""
    return np.asarray(rng.integers(-4, 5, shape)).astype(dtype)


def compare(got, want, label, **tolerances):
    for number, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        assert_close(ours, theirs, label=f"output {number} of {label}", **tolerances)


@pytest.mark.parametrize(("chip", "dtype"), [("ascend910b", "float16"), ("ascend310p", "int32")])
def test_views(operators, chip, dtype):
    rng = np.random.default_rng(0)
    for shape in SHAPES * 2:
        x, w, order = whole(shape, rng, dtype), whole(shape[-1:], rng, dtype), rng.permutation(len(shape)).tolist()
        step = int(rng.choice([1, 1, 2, 3, 19, -1, -2, -40]))
        a, b = sorted(rng.integers(0, shape[-1] + 1, 2).tolist(), reverse=step < 0)
        want = (
            x[..., a:b:step] * 2,
            x.transpose(order) + 1,
            (x + w)[::-1][..., None] - np.arange(shape[-1])[:, None],
            (x * w).transpose(order).reshape(-1) - np.arange(x.size),
            np.stack([x[0], x[0]]),
        )
        if chip == "ascend310p" or x.size < 65000:  # beyond that, a position is no float16
            compare(operators(chip).views(x, w, a=a, b=b, c=step, order=order), want, f"{shape} {a}:{b}:{step} {order}")


@pytest.mark.parametrize(("chip", "dtype"), [("ascend910b", "float32"), ("ascend310p", "int8")])
def test_joins(operators, chip, dtype):
    rng = np.random.default_rng(1)
    for shape in SHAPES:
        x, w, h = whole(shape, rng, dtype), whole(shape[-2:], rng, dtype), shape[-1] // 2
        for axis in {0, len(shape) - 1, -1} if x.size < 40000 else (0,):
            want = (
                x * w + np.concatenate([-x[..., h:], x[..., :h]], -1),
                np.concatenate([x, 2 * x, x], axis),
                np.stack([x[..., 0 : 2 * h : 2] - x[..., 1::2], x[..., 1::2]], axis),
                np.concatenate([x, -x * x], axis).sum(-1),
                np.stack([x, -w * x], -1).reshape(-1),
            )
            compare(operators(chip).joins(x, w, axis=axis), want, f"{shape} {axis}")


@pytest.mark.parametrize("chip", CHIPS)
def test_positions_of_extremes_scans_and_softmax(operators, chip):
    rng = np.random.default_rng(2)
    for shape in [*SHAPES[:-1], (100, 20011)[chip == "ascend310p" :]]:
        x, i = whole(shape, rng, "float32"), rng.integers(-(2**15), 2**15, shape).astype("int16")
        for axis in range(len(shape))[-1 if x.size > 10**6 else 0 :]:
            e = np.exp(x - x.max(axis, keepdims=True), dtype=float)
            want = (
                *(x.argmax(axis), i.argmin(axis, keepdims=True), x.cumsum(axis), i.cumsum(axis)),
                *((1 - 2 * (i < 0)).cumprod(axis), e / e.sum(axis, keepdims=True)),
            )
            compare(operators(chip).orders(x, i, axis=axis), want, f"{shape} {axis}", rtol=5e-6)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("shape", [(4, 9), (4, 30011), (60, 30011)])
def test_a_long_softmax_meets_infinities_as_a_short_one_does(operators, shape):
    x = whole(shape, np.random.default_rng(3), "float32")
    x[0, : shape[1] * 2 // 3], x[1], x[2, -2], x[3, 1] = -np.inf, -np.inf, np.inf, np.nan
    e = np.exp(x - x.max(1, keepdims=True), dtype=float)
    top, *_, soft = operators("ascend910b").orders(x, np.zeros((1, 1), "int16"), axis=1)
    assert_close(soft, e / e.sum(1, keepdims=True), rtol=5e-6)
    assert_close(top, x.argmax(1))


@pytest.mark.parametrize("chip", CHIPS)
def test_take(operators, chip):
    rng = np.random.default_rng(4)
    for shape, taken in [
        ((50, 768), (4, 33)),
        ((7, 20011), (5,)),
        ((100,), (3000,)),
        ((5, 9, 3), (2, 7)),
        ((6, 4), ()),
    ]:
        x = whole(shape, rng, "float16")
        for axis in range(len(shape)):
            ids = np.asarray(rng.integers(-shape[axis], shape[axis], taken))
            assert_close(operators(chip).takes(x, ids, axis=axis), 2 * x.take(ids, axis), label=f"{shape} {axis}")
    for wrong in (6, -7, 2**32, -(2**63)):
        with pytest.raises(MsopgenError, match="an index is out of range") as failure:
            operators(chip).takes(x, np.array([0, wrong]), axis=0)
        assert "overrun" not in str(failure.value)
        with pytest.raises(MsopgenError, match="an index is out of range"):
            operators(chip).takes(x.T.copy(), np.array([0, 5, -6] * 99 + [wrong]), axis=1)


def test_uint32_wraps_around_and_64_bits_compare_exactly(operators):
    check_whole(operators("ascend910b").whole)


def test_a_gather_within_rows_copies_them_whole(operators):
    rng = np.random.default_rng(9)
    takes = operators("ascend910b").takes
    for rows, length in [(300, 1000), (40, 16001)]:
        x, ids = whole((rows, length), rng, "float16"), rng.integers(-length, length, 777)
        assert_close(takes(x, ids, axis=1), 2 * x[:, ids])
        assert sum(core.copies + core.scalar_reads for core in takes.executor.counts.cores) < 1000


@pytest.mark.parametrize(
    ("chip", "dtype"), [("ascend910b", "float32"), ("ascend910b", "int64"), ("ascend310p", "float32")]
)
def test_take_along_an_axis_and_scatter(operators, chip, dtype):
    rng = np.random.default_rng(5)
    for shape in [(9,), (40, 67), (3, 5, 130), (3, 20011)]:
        x = whole(shape, rng, dtype)
        for axis in range(len(shape) if x.size < 10**4 else 0, -1, -1):
            axis = min(axis, len(shape) - 1) if x.size < 10**4 else 1
            ids = rng.integers(0, shape[axis], (*shape[:axis], 11, *shape[axis + 1 :])).astype("int32")
            y, z, places = np.take_along_axis(x, ids, axis), x.copy(), list(np.indices(ids.shape))
            places[axis] = ids
            np.add.at(z, tuple(places), y + 1)
            compare(operators(chip).along(x, ids, axis=axis), (y, z), f"{shape} {axis}")
    with pytest.raises(MsopgenError, match="an index is out of range"):
        operators(chip).along(x, np.full((3, 1), -1, "int32"), axis=1)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("chip", "dtype"),
    [("ascend910b", "int64"), ("ascend910b", "uint16"), ("ascend310p", "uint64"), ("ascend310p", "uint32")],
)
def test_long_and_unsigned_integers_are_exact(operators, chip, dtype):
    rng = np.random.default_rng(6)
    edges = np.array([0, 1, -1, 2**31 - 1, 2**31, -(2**31), 2**32 - 1, 2**32, 2**63 - 1, -(2**63)])
    for shape in [(10, 10), (3, 9001), (700, 5)]:
        a, b = (rng.integers(-(2**63), 2**63, (2, *shape)) >> rng.integers(0, 64, (2, *shape))).astype(dtype)
        if shape == (10, 10):
            a, b = (grid.astype(dtype) for grid in np.meshgrid(edges, edges))
        got = operators(chip).longs(a, b)
        product = a * b + a // b + a % b + abs(a) + (a >> (b & 63)) + (a << (b & 63))
        want = (
            a + b - 3,
            np.maximum(a, b) ^ (a & ~b),
            (a == b) + 2 * (a >= b) + 4 * (a != 0),
            a.sum(-1),
            a.max(0),
            product,
        )
        compare(got, want, f"{shape}")


def test_an_input_changes_only_after_its_views_are_read(operators):
    m, v = whole((2, 300, 257), np.random.default_rng(11), "float32")
    compare(operators("ascend910b").turn(m.copy(), v.copy()), (m + 1, v[::-1], m[::-1]), "turn")


def test_a_short_part_does_not_overwrite_its_neighbour_on_the_310p(operators):
    x = whole((300, 257), np.random.default_rng(12), "float32")
    assert_close(operators("ascend310p").edge(x), np.concatenate([x, x[:, :1]], -1))


@pytest.mark.parametrize("chip", CHIPS)
def test_a_dynamic_port_is_joined(operators, chip):
    rng = np.random.default_rng(8)
    for shapes, axis in [([(3,), (0,), (70001,)], 0), ([(90, 5), (90, 128), (90, 1)], -1), ([(2, 3, 4)] * 40, 1)]:
        xs = [whole(shape, rng, "float16") for shape in shapes]
        compare(
            operators(chip).members(xs, axis=axis), (np.concatenate(xs, axis), 2 * np.concatenate(xs, axis)), shapes
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_random_formulas_agree_with_numpy(tmp_path, seed):
    chip = ("ascend910b", "ascend310b", "ascend950", "ascend910b", "ascend310p")[seed % 5]
    # A formula whose integers could be rounded wrongly is refused, and so is a gather on the 310B.
    without = r"take|scatter|ids" if chip == "ascend310b" else "^$"
    for number in range(100 * seed, 100 * seed + 100):
        definition, calls = random_operator(number, 12, without)
        if not any(code.loss for code in Hooks(read(tmp_path, definition), "random").codes):
            break
    kernel = Loader(tmp_path, [definition], [chip])(chip)[definition["op"]]
    check(definition, calls, lambda inputs, attrs: kernel(**inputs, **attrs))
