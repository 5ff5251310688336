"""Broadcasting and reductions on seeded shapes: tails, long rows, many cores, empty and scalar tensors."""

import numpy as np
import pytest

from tests.formula.support import DISTINCT, Loader, assert_close, define
from tests.support.kernels import attr

pytestmark = pytest.mark.slow

AXES = [attr("axes", "list_int"), attr("keep", "bool")]
DEFINITIONS = [
    define("Mixed", "y = a * b + c\nless = a < b", "a b:int8 c:bool", "y less:bool", "float16", parallel=True),
    define("Totals", "s = sum(a * b, axes, keep)\nm = mean(a, axes, keep)", "a b", "s m", attrs=AXES, parallel=True),
    define(
        "Chained",
        "d = a - amax(a, axes, true)\ny = d + amin(sum(d, first, true)) + prod(sign(a) + (a == 0), axes, true)",
        "a",
        dtypes="int32",
        attrs=[AXES[0], attr("first", "int")],
        parallel=True,
    ),
    define(
        "Rows",
        "y = a - amax(a, axes, true)\nn = sum(a > 0, axes, false)",
        "a",
        "y n:int8",
        attrs=AXES[:1],
        parallel=True,
    ),
    define("Step", "old = m * g\nm = m / 2 + g\nw = w - m * sum(g) + (b if present(b) else 1)", "w m g b?", "w m old"),
]
LARGE = [(70001,), (3, 20011), (20011, 3), (257, 129), (5, 3, 2311), (9, 1030, 7), (64, 512), (2, 2, 2, 2, 3, 2, 2, 67)]
EDGES = [(), (1,), (0,), (2, 0, 3), (33,), (1, 1, 5)]


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("passes"), DEFINITIONS)


def shapes(rng, count=25):
    small = [tuple(rng.choice([1, 2, 3, 5, 8, 17, 40], rng.integers(1, 5))) for _ in range(count)]
    return [*EDGES, *LARGE, *(tuple(map(int, shape)) for shape in small if np.prod(shape) < 100_000)]


def part_of(shape, rng):
    """A shape that broadcasts to it."""
    return tuple(size if rng.random() < 0.6 else 1 for size in shape[rng.choice([0, 0, 1]) :])


def axes_of(shape, rng):
    return [axis - len(shape) * int(rng.integers(2)) for axis in range(len(shape)) if rng.random() < 0.5]


def numbers(shape, rng, dtype=np.float32):
    """Small and whole, so that every order of adding them gives the same."""
    return np.asarray(rng.integers(-4, 5, shape)).astype(dtype)


@pytest.mark.parametrize("target", DISTINCT)
def test_any_broadcast(operators, target):
    rng = np.random.default_rng(0)
    for shape in shapes(rng) + LARGE:
        a, b, c = (numbers(part_of(shape, rng), rng, dtype) for dtype in (np.float16, np.int8, bool))
        y, less = operators(target).mixed(a, b, c)
        assert_close(y, a * b + c, label=f"{a.shape} {b.shape} {c.shape}")
        assert_close(less, a < b, label=f"{a.shape} {b.shape}")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("target", DISTINCT)
def test_reductions_over_any_axes(operators, target):
    rng = np.random.default_rng(1)
    for shape in shapes(rng) + LARGE * 2 + [(2, 0, 3)] * 4:
        a, b = numbers(shape, rng), numbers(part_of(shape, rng), rng)
        axes, keep = axes_of(shape, rng), bool(rng.integers(2))
        s, m = operators(target).totals(a, b, axes=axes, keep=keep)
        label = f"{shape} {b.shape} {axes} {keep}"
        assert_close(s, np.sum(a * b, tuple(axes) or None, keepdims=keep), label=label)
        if a.size or target != "ascend310p":  # which has no NaN
            assert_close(m, np.mean(a, tuple(axes) or None, np.float64, keepdims=keep), label=label)


@pytest.mark.parametrize("target", DISTINCT)
def test_reductions_feed_one_another(operators, target):
    rng = np.random.default_rng(2)
    for shape in (shape for shape in shapes(rng, 10) if shape and all(shape)):
        a, axes, first = numbers(shape, rng, np.int32), axes_of(shape, rng), int(rng.integers(len(shape)))
        over = tuple(axes) or None
        below = a - a.max(over, keepdims=True)
        want = below + below.sum(first).min() + np.where(a < 0, -1, 1).prod(over, keepdims=True)
        assert_close(operators(target).chained(a, axes=axes, first=first), want, label=f"{shape} {axes} {first}")


@pytest.mark.parametrize("target", DISTINCT)
def test_cores_take_whole_rows_with_outputs_of_a_few_bytes_each(operators, target):
    rng = np.random.default_rng(3)
    for shape in [(9, 1030), (67, 515), (300, 41), (4099, 3), (40, 9001), (35, 7, 99), (3, 20011)]:
        a = numbers(shape, rng)
        y, n = operators(target).rows(a, axes=[1])
        assert_close(y, a - a.max(1, keepdims=True), label=str(shape))
        assert_close(n, (a > 0).sum(1), label=str(shape))


@pytest.mark.parametrize("target", DISTINCT)
def test_long_sums_are_accurate_and_keep_infinities(operators, target):
    a, one = np.full((3000, 300), 0.1, np.float32), np.float32(1)
    for axes in ([], [0]):
        want = a.sum(tuple(axes) or None, np.float64)
        assert_close(operators(target).totals(a, one, axes=axes, keep=False)[0], want, rtol=3e-7)
    a[5, :3], a[2000, 1:3] = np.inf, (-np.inf, np.nan)
    if target != "ascend310p":  # which saturates
        assert_close(operators(target).totals(a, one, axes=[0], keep=False)[0][:4], [np.inf, np.nan, np.nan, 300])


@pytest.mark.parametrize("target", DISTINCT)
def test_inputs_change_in_place_after_all_reading(operators, target):
    rng = np.random.default_rng(4)
    for shape, b in [((7,), None), ((131, 77), numbers((77,), rng))]:
        w, m, g = (numbers(shape, rng) for _ in range(3))
        new_m, product = m / 2 + g, m * g
        new_w = w - new_m * g.sum() + (1 if b is None else b)
        got_w, got_m, before = operators(target).step(w, m, g, b)
        assert_close(got_m, new_m)
        assert_close(before, product)
        assert_close(got_w, new_w)
