"""The Matmul object against NumPy, and its planted faults. Small whole numbers keep every sum exact."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from msopgen.locations import STANDIN
from tests.emulator.harness import launch
from tests.emulator.matrices import BFLOAT16, check_fault, joined, nibbles, nz, quantised, quantisers, up

pytestmark = pytest.mark.slow

_STRUCTS = (STANDIN / "ascendc/kernel_tiling/library_structs.h").read_text()
FIELDS = re.findall(r"F\(int32_t, (\w+)\)", _STRUCTS.partition("define MSOPGEN_CUBE_FIELDS")[2])
ALL, TILES, PACKED, ASYNC, TWICE, LOCAL, LOCAL_ASYNC, LOCAL_AWAITED = range(8)
CORES = {"vector": {}, "cube": {"cubes": 1, "vectors": 0}}
# A and B, the bias, C, and the transpositions that the kernel's types allow.
KERNELS = {
    "half": (np.float16, np.float16, np.float32, [(0, 0), (0, 1), (1, 0), (1, 1)]),
    "bfloat16": (BFLOAT16, np.float32, BFLOAT16, [(0, 0)]),
    "float": (np.float32, np.float32, np.float16, [(1, 0)]),
    "int8": (np.int8, np.int32, np.int32, [(0, 1)]),
    "int4": (np.int8, np.int32, np.int32, [(0, 0)]),
}


def tiling(m, n, k, **stated):
    whole = {"M": m, "N": n, "Ka": k, "Kb": k, "singleCoreM": m, "singleCoreN": n, "singleCoreK": k}
    fields = whole | {"baseM": 16, "baseN": 32, "baseK": 32} | stated
    return [fields.get(name, 0) for name in FIELDS]


def run(kernel, a, b, out, p, bias=(0,), words=(0,), **options):
    outcome = launch(
        "matmul.cc", kernel, a.ravel(), joined(bias, words, b, each=4096), out=out, p=p, fresh=False, **options
    )
    assert outcome.alarms == []
    return outcome.out.reshape(out.shape)


def draw(rng, *shapes, dtype=np.float16):
    return [rng.integers(-7, 8, shape).astype(dtype) for shape in shapes]


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_share_of_larger_matrices(rng, kernel, core):
    factor, bias_type, result, transpositions = KERNELS[kernel]
    stored = nibbles if kernel == "int4" else np.ascontiguousarray
    for across_a, across_b in transpositions:
        for way in (ALL, TILES, ASYNC):
            m, n, k = rng.integers(1, [35, 45, 80]) * 2 - (kernel != "int4")
            a, b = draw(rng, (70, 160), (164, 90), dtype=factor)
            [bias], expected = draw(rng, n, dtype=bias_type), np.full((70, 90), -1, result)
            expected[:m, :n] = product(a[:m, :k], b[:k, :n]) + bias
            p = [*tiling(m, n, k, M=70, N=90, Ka=160, Kb=164, isBias=1), way, across_a, across_b]
            a, b = stored(a.T if across_a else a), stored(b.T if across_b else b)
            assert_array_equal(run(kernel, a, b, np.full_like(expected, -1), p, bias, **CORES[core]), expected)


# For 3 x 3 tiles, each numbered row by row.
ORDERS = [
    ({}, [0, 3, 6, 1, 4, 7, 2, 5, 8]),
    ({"iterateOrder": 1}, list(range(9))),
    ({"stepN": 2}, [0, 1, 3, 4, 6, 7, 2, 5, 8]),
    ({"iterateOrder": 1, "stepM": 2}, [0, 3, 1, 4, 2, 5, 6, 7, 8]),
]


@pytest.mark.parametrize(("stated", "order"), ORDERS)
@pytest.mark.parametrize(
    ("kernel", "way", "unit"),
    [("half", PACKED, 1), ("local", LOCAL, 8), ("local", LOCAL_ASYNC, 8), ("local", LOCAL_AWAITED, 8)],
)
def test_tiles_come_in_order_at_their_own_width(rng, stated, order, kernel, way, unit):
    a, b = draw(rng, (37, 20), (20, 75))
    got = run(kernel, a, b, np.zeros((9, 512), np.float32), [*tiling(37, 75, 20, **stated), way], workspace=9 * 2048)
    for packed, (row, column) in zip(got, (divmod(number, 3) for number in order), strict=True):
        tile = product(a, b)[16 * row :, 32 * column :][:16, :32]
        width = up(tile.shape[1], unit)
        assert_array_equal(packed[: len(tile) * width].reshape(-1, width)[:, : tile.shape[1]], tile)


@pytest.mark.parametrize(("mode", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
def test_atomic_results(rng, mode, combine):
    (a, b), [old] = draw(rng, (21, 4200), (4200, 9)), draw(rng, (21, 9), dtype=np.float32)
    assert_array_equal(
        run("half", a, b, old, [*tiling(21, 9, 4200), ASYNC, 0, 0, 0, mode]), combine(old, product(a, b))
    )


def test_partial_sums_take_the_bias_once(rng):
    a, b, bias = draw(rng, (11, 40), (40, 30), 30)
    got = run("half", a, b, np.zeros((11, 30), np.float32), [*tiling(11, 30, 40, isBias=1), TWICE], bias)
    assert_array_equal(got, 2 * product(a, b) + bias)


@pytest.mark.parametrize("form", [1, 2])
@pytest.mark.parametrize(
    ("kernel", "factor", "result"), [("dequantised", np.int8, np.float16), ("quantised", np.float16, np.int8)]
)
def test_quantised_results(rng, kernel, factor, result, form):
    (a, b), (words, scales, offsets) = draw(rng, (19, 500), (500, 70), dtype=factor), quantisers(rng, 70)
    got = run(kernel, a, b, np.zeros((19, 70), result), [*tiling(19, 70, 500), ALL, 0, 0, form], words=words)
    chosen = slice(70 if form == 2 else 1)
    assert_array_equal(got, quantised(product(a, b), scales[chosen], offsets[chosen], result))


@pytest.mark.parametrize("across", [0, 1])
def test_nz(rng, across):
    a, b = draw(rng, (48, 80), (80, 96))
    got = run(
        "nz",
        nz(a.T if across else a),
        nz(b.T if across else b),
        np.zeros(48 * 96, np.float32),
        [*tiling(48, 96, 80), ALL, across, across],
    )
    assert_array_equal(got, nz(product(a, b)))


@pytest.mark.parametrize("through_ub", [0, 1])
def test_factors_in_local_memory(rng, through_ub):
    a, b = draw(rng, (23, 41), (41, 50))
    p = [*tiling(23, 50, 41), through_ub]
    outcome = launch("matmul.cc", "from_local", a, b, out=np.zeros(23 * 50, np.float32), p=p)
    assert outcome.alarms == []
    assert_array_equal(outcome.out, product(a, b).ravel())


def test_constant_tiling_and_a_triangle(rng):
    a, b = draw(rng, (48, 32), (32, 48))
    outcome = launch("matmul.cc", "constant", a, b, out=np.zeros(48 * 48, np.float32), fresh=False)
    assert_array_equal(outcome.out, (product(a, b) * np.kron(np.triu(np.ones((3, 3))), np.ones((16, 16)))).ravel())


@pytest.mark.parametrize(
    ("layout", "of_b", "rounds", "core"),
    [
        ("NORMAL", 4, 1, "vector"),
        ("NORMAL", 1, 1, "cube"),
        ("BSNGD", 2, 1, "vector"),
        ("BSNGD", 4, 2, "vector"),
        ("SBNGD", 4, 2, "vector"),
    ],
)
def test_batches(rng, layout, of_b, rounds, core):
    (m, n, k), order = (
        rng.integers(1, 40, 3),
        {"NORMAL": (0, 1, 2, 3), "BSNGD": (0, 2, 1, 3), "SBNGD": (2, 0, 1, 3)}[layout],
    )
    (a, b), [bias] = draw(rng, (rounds, 4, m, k), (rounds, of_b, n, k)), draw(rng, (rounds, 4, 1, n), dtype=np.float32)
    axes = {"A": (rounds, m, 1, 4, k), "B": (rounds, n, 1, of_b, k), "C": (rounds, m, 1, 4, n)}
    stated = dict(zip([name for name in FIELDS if "LayoutInfo" in name], sum(axes.values(), ()), strict=True))
    expected = product(a, np.repeat(b, 4 // of_b, 1).swapaxes(2, 3)) + bias
    expected = expected.transpose(order) if layout == "SBNGD" else expected
    p = [*tiling(m, n, k, isBias=1, **stated), 4, of_b, rounds]
    got = run(
        layout, a.transpose(order), b.transpose(order), np.zeros(expected.shape, np.float32), p, bias, **CORES[core]
    )
    assert_array_equal(got, expected)


def test_the_kernel_restates_the_whole_shape_and_drops_the_bias(rng):
    (a, b), expected = draw(rng, (30, 50), (50, 70)), np.full((30, 70), -1, np.float32)
    expected[:9, :21] = product(a[:9, :17], b[:17, :21])
    p = [*tiling(9, 21, 17, isBias=1), 30, 70, 50]
    assert_array_equal(run("changed_settings", a, b, np.full_like(expected, -1), p, np.ones(21, np.float32)), expected)


@pytest.mark.parametrize("rounds", [1, 3])
def test_batches_that_are_waited_for(rng, rounds):
    a, b = draw(rng, (2 * rounds, 11, 19), (2 * rounds, 19, 24))
    expected = product(a, b)
    p = [*tiling(11, 24, 19, BatchNum=2), rounds]
    assert_array_equal(run("awaited_batches", a, b, np.zeros_like(expected), p, workspace=expected.nbytes), expected)


FAULTS = {
    "no_tail": ("error", "global-overrun", "IterateAll"),
    "unregistered": ("error", "matmul-misuse", "has not registered"),
    "no_workspace": ("error", "workspace-overrun", "the system's workspace"),
    "empty_tiling": ("error", "matmul-misuse", "empty tiling"),
    "large_base": ("error", "buffer-overflow", "of the L0C Buffer"),
    "bias": ("error", "matmul-misuse", "the tiling has no bias"),
    "transposed": ("error", "matmul-misuse", "true for the transposition, its MatmulType false"),
    "transposed_on_host": ("error", "matmul-misuse", "the host's tiling false"),
    "unstated_half": ("warning", "matmul-misuse", "the host's tiling true"),
    "unstated_float": ("error", "matmul-misuse", "the host's tiling true"),
    "no_factor": ("error", "matmul-misuse", "has no B"),
    "no_tile": ("error", "matmul-misuse", "finds no tile"),
    "dtypes": ("error", "unsupported-dtype", "with a bias of int32"),
    "no_quantiser": ("error", "matmul-misuse", "SetQuantScalar"),
    "unready": ("error", "missing-sync", "WaitIterateAll"),
    "not_awaitable": ("error", "hang", "WaitIterateAll never returns"),
    "async_workspace": ("error", "matmul-misuse", "needs a workspace"),
    "uncleared": ("error", "uninitialised", "not cleared"),
    "batches": ("error", "matmul-misuse", "2 and 3"),
    "callback": ("error", "not-emulated", "MatmulCallBackFunc"),
    "no_end": ("warning", "matmul-misuse", "no End"),
    "early_buffer": ("warning", "matmul-misuse", "InitBuffer comes before"),
    "flag_clash": ("warning", "matmul-misuse", "objects use 0 to 1"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_and_its_near_miss(name):
    x, y = np.ones(256, np.float16), np.ones(256, np.float32)
    check_fault(
        "matmul.cc",
        name,
        FAULTS[name],
        lambda on: launch("matmul.cc", name, x, y, out=y, p=[*tiling(16, 16, 16), on], workspace=1024),
    )
