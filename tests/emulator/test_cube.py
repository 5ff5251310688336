"""The cube's instructions against NumPy, and their planted faults. Small whole numbers keep every sum exact."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

from tests.emulator.harness import launch
from tests.emulator.matrices import (
    BFLOAT16,
    check_fault,
    fractals,
    joined,
    nibbles,
    nz,
    quantised,
    quantisers,
    up,
    zz,
)

pytestmark = pytest.mark.slow

DTYPES = {4: np.int8, 8: np.int8, 16: np.float16, 32: np.float32}
ROOM = 1 << 16


def on_cube(kernel, x, y=None, **options):
    outcome = launch("cube.cc", kernel, x, y, cubes=1, vectors=0, fresh=False, **options)
    assert outcome.alarms == []
    return outcome.out


def load(form, bits, source, expected, numbers, right=False):
    """Where nothing is to arrive, `expected` is -1."""
    stored = nibbles if bits == 4 else np.ravel
    x, want = stored(source), stored(expected)
    out = stored(np.full(expected.shape, -1, expected.dtype))
    assert_array_equal(on_cube("load", x, out=out, p=[form, bits, right, x.nbytes, out.nbytes, *numbers]), want)


def values(rng, bits, *shape):
    return rng.integers(-7, 8, shape).astype(DTYPES[bits])


@pytest.mark.parametrize(("form", "bits", "transposes"), [(0, 4, 0), (0, 16, 1), (0, 32, 0), (1, 8, 0), (2, 16, 0)])
def test_load_by_fractals(rng, form, bits, transposes):
    for right in (False, True):
        first, count, stride, gap = rng.integers([0, 1, 0, 0], [4, 7, 4, 3])
        source = values(rng, bits, 24, 16, 256 // bits)
        expected, taken = np.full_like(source, -1), source[first + stride * np.arange(count)]
        expected[(gap + 1) * np.arange(count)] = taken.swapaxes(1, 2) if transposes else taken
        load(form, bits, source, expected, [first, count, stride, gap, transposes], right)


@pytest.mark.parametrize("bits", DTYPES)
def test_load_with_transpose(rng, bits):
    columns = 256 // bits
    side = max(columns, 16)
    parts, squares = side * side // (16 * columns), values(rng, bits, 8, side, side)
    first, count, stride = rng.integers([0, 2, 1], [3, 4, 3])
    for gap, apart in [(parts - 1, 0), (0, count - 1)]:
        expected = np.full((16, 16 * columns), -1, squares.dtype)
        for i in range(count):
            turned = zz(squares[first + i * stride].T, columns).reshape(parts, -1)
            expected[i * (gap + 1) + (apart + 1) * np.arange(parts)] = turned
        source = np.concatenate([zz(square, columns) for square in squares])
        load(3, bits, source, expected, [first, count, stride, gap, apart], right=True)


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_rows_to_strips(rng, bits):
    for step in (1, 2):
        count, rows, columns, extra = rng.integers([1, 1, 1, 0], [3, 30, 70, 5])
        block, source = 256 // bits, values(rng, bits, count, rows + 1, columns + extra)
        expected = np.full((count, up(columns, block) // block, 64, block), -1, source.dtype)
        for matrix, strips in zip(source, expected, strict=True):
            strips[:, : rows * step : step] = fractals(matrix[:rows, :columns], rows, block)[0]
        load(
            5,
            bits,
            source,
            expected,
            [count, rows, columns, source[0].size, columns + extra, 64, step, expected[0].size],
        )


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("way", ["left", "transposed", "right"])
def test_load_of_a_filters_windows(rng, bits, way):
    block, pads = 256 // bits, rng.integers(0, 3, 4)
    (height, width), stride, size, dilation = (
        rng.integers(14, 18, 2),
        *rng.integers([[1], [2], [1]], [[3], [4], [3]], (3, 2)),
    )
    planes = values(rng, bits, 2, height, width, block)
    padded = np.pad(planes, [(0, 0), pads[2:], pads[:2], (0, 0)], constant_values=3)
    windows = sliding_window_view(padded, dilation * (size - 1) + 1, (1, 2))
    windows = windows[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    matrix = windows.transpose(1, 2, 0, 4, 5, 3).reshape(windows.shape[1] * windows.shape[2], -1)
    part = matrix[3:19, block : block + 48]
    expected = zz(part, block) if way == "left" else zz(part.T, block) if way == "transposed" else nz(part.T, block)
    numbers = [*pads, height, width, 2 * block, 48, 16, block, 3, *stride[::-1], *size[::-1], *dilation[::-1]]
    load(4, bits, planes, expected, [*numbers, way == "transposed"], way == "right")


def test_repeats_and_the_boundary_of_the_3d_form(rng):
    matrix = values(rng, 16, 48, 48)
    strips = nz(matrix)
    load(7, 16, strips, zz(matrix[np.r_[:16, 32:48], :16], 16), [0, 0, 0, 0, 48, 2, 0, 0, 48])
    load(7, 16, strips, zz(matrix[:16, np.r_[:16, 32:48]], 16), [0, 0, 0, 0, 48, 2, 1, 0, 48])
    load(7, 16, strips, zz(matrix[np.r_[:16, :16], :16], 16), [0, 0, 0, 0, 48, 2, 0, 1024, 48])


def test_constant_blocks(rng):
    expected = np.full((3, 4, 256), -1, np.float16)
    expected[:, :3] = 3
    load(6, 16, expected, expected, [3, 3, 1])


@pytest.mark.parametrize("start", ["zero", "sums", "bias", "table"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int8", "int4"])
def test_mmad(rng, dtype, start):
    number = ["float16", "bfloat16", "float32", "int8", "int4"].index(dtype)
    element, block = [(np.float16, 16), (BFLOAT16, 16), (np.float32, 8), (np.int8, 32), (np.int8, 64)][number]
    stored, total = nibbles if dtype == "int4" else np.ravel, np.int32 if "int" in dtype else np.float32
    for m, aligns in [(1, 0), (rng.integers(2, 70), 0), (rng.integers(2, 70), 1)]:
        n, k = rng.integers(1, 100), rng.integers(1, 75) * 2
        a, b, bias = (rng.integers(-7, 8, shape) for shape in [(m, k), (k, n), 128])
        # What pads K is ignored.
        wide = fractals(a, m, 16 if aligns and dtype == "float32" else block, pad=5)[0].swapaxes(0, 1).reshape(m, -1)
        left, right = stored((a if m == 1 else zz(wide, block)).astype(element)), stored(nz(b.T, block).astype(element))
        y = joined(right, bias.astype(np.float16 if number == 0 else total), np.zeros(ROOM, np.uint8), each=ROOM)
        p = [number, m, n, k, ["zero", "sums", "bias", "table"].index(start), aligns]
        got = on_cube("mmad", joined(left, np.zeros(1), each=ROOM), y, out=np.zeros((m, n), total), p=p)
        assert_array_equal(got.reshape(m, n), a @ b + {"zero": 0, "sums": a @ b}.get(start, bias[:n]))


def test_hf32_keeps_eleven_bits():
    x = np.zeros(ROOM // 2, np.float32)
    y, x[0] = x.copy(), 1
    y[:24:8] = 1 + 2.0**-11, 1 + 2.0**-12, 1 + 3 * 2.0**-12
    got = on_cube("mmad", x, y, out=np.zeros(3, np.float32), p=[2, 1, 3, 1, 0, 0, 1])
    assert list(got) == [1 + 2.0**-11, 1, 1 + 2.0**-10]


MODES = [np.float32, np.float16, BFLOAT16, np.float16, np.float16, np.int8, np.int8, np.int8, np.int8]


@pytest.mark.parametrize("by_copy", [0, 1])
@pytest.mark.parametrize("mode", range(len(MODES)))
def test_fixpipe(rng, mode, by_copy):
    dtype, (words, scales, offsets) = MODES[mode], quantisers(rng, 128)
    sums = rng.normal(0, 300, (2, 48, 96)).astype(np.int32 if mode in (3, 4, 7, 8) else np.float32)
    x = joined(np.concatenate([nz(each) for each in sums]), np.zeros(1), each=ROOM)
    chosen = slice(96 if mode % 2 == 0 else 1)
    for by_rows, relu, splits in [(1, 0, 0), (0, 1, 0), *[(0, 0, 1)] * (mode == 0)]:
        kept = np.maximum(sums, 0) if relu else sums
        results = quantised(kept, scales[chosen], offsets[chosen], dtype) if mode > 2 else kept.astype(dtype)
        m, n = rng.integers(1, 48), rng.integers(1, 96) if by_rows else 64
        strip = 8 if splits else 32 if dtype is np.int8 else 16
        expected = np.full((2, 50, 100) if by_rows else (n // strip, 50, strip), -1, dtype)
        if by_rows:
            expected[:, :m, :n] = results[:, :m, :n]
        else:
            expected[:, :m] = fractals(results[0, :m, :n], m, strip)[0]
        stride = 100 if by_rows else expected[0].nbytes // 32
        p = [mode, by_rows, by_copy, n, m, 48, stride, relu, 2, 18, 5000, splits]
        assert_array_equal(on_cube("fixpipe", x, words, out=np.full_like(expected, -1), p=p), expected.ravel())


@pytest.mark.parametrize(("mode", "cubes", "vectors"), [(0, 0, 1), (0, 1, 1), (0, 1, 2), (0, 1, 0), (1, 1, 2)])
def test_a_flag_joins_the_cores_of_its_mode(mode, cubes, vectors):
    x = np.arange(3 * max(vectors, 1) * 8, dtype=np.float32).reshape(-1, 8)
    options = {"out": np.zeros_like(x), "blocks": 3, "cubes": cubes, "vectors": vectors, "workspace": 512}
    outcome = launch("cube.cc", "neighbours", x, p=[mode, 0, not vectors], **options)
    assert outcome.alarms == []
    assert_array_equal(outcome.out, (x[np.arange(len(x)) ^ 1] if mode else np.roll(x, -1, 0)).ravel())
    assert launch("cube.cc", "neighbours", x, p=[mode, 1, not vectors], **options).errors
    only = launch("cube.cc", "neighbours", x, p=[mode, 0, not vectors], has_cross_flags=False, **options)
    assert {found.code for found in only.errors} == {"hang"}


FAULTS = {
    "l0_overflow": ("error", "buffer-overflow", "L0B Buffer has 65536"),
    "l0a_misaligned": ("error", "misaligned", "no multiple of 512"),
    "l0c_misaligned": ("error", "misaligned", "no multiple of 1024"),
    "l0_overrun": ("error", "local-overrun", "Mmad"),
    "position": ("error", "wrong-memory", "is in the L0B Buffer, and must be in the L0A Buffer"),
    "wrong_core": ("error", "wrong-memory", "it is for cube cores"),
    "mmad_dtypes": ("error", "unsupported-dtype", "no half x half into half"),
    "no_cast": ("error", "unsupported-dtype", "float into half with quantPre NoQuant"),
    "repeats": ("error", "out-of-range", "257"),
    "unstarted": ("error", "uninitialised", "no Mmad has started"),
    "unfilled": ("error", "uninitialised", "never filled"),
    "uncleared": ("error", "uninitialised", "not cleared"),
    "mte2_mte1": ("error", "missing-sync", "no MTE2_MTE1 event"),
    "mte1_m": ("error", "missing-sync", "no MTE1_M event"),
    "m_mte1": ("error", "missing-sync", "no M_MTE1 event"),
    "m_fix": ("error", "missing-sync", "no M_FIX event"),
    "fix_m": ("error", "missing-sync", "no FIX_M event"),
    "flag_not_set": ("error", "unit-flag", "Fixpipe never starts"),
    "flag_not_cleared": ("error", "unit-flag", "Mmad never starts"),
    "small_sums": ("error", "missing-sync", "PipeBarrier<PIPE_M>"),
    "no_flag": ("error", "read-race", "a cube core wrote"),
    "wrong_pipe": ("error", "read-race", "a cube core wrote"),
    "one_answer": ("error", "hang", "core 0 waits in CrossCoreWaitFlag(5)"),
    "many_sets": ("error", "flag-overflow", "16 times"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_and_its_near_miss(name):
    x, options = np.ones(256, np.float16), {"cubes": 1, "vectors": 2, "workspace": 1024}
    check_fault(
        "cube.cc",
        name,
        FAULTS[name],
        lambda on: launch("cube.cc", name, x, out=np.zeros(256, np.float32), p=[on], **options),
    )


def test_another_chips_cube_is_not_emulated():
    device = {"out": np.zeros(256, np.float32), "cubes": 1, "chip": "310b"}
    assert [found.code for found in launch("cube.cc", "m_fix", np.ones(256, np.float16), **device).alarms] == [
        "not-emulated"
    ]
