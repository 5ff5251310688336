"""What the tests of the cube share: layouts and quantisers in NumPy, and the check of a planted fault."""

import ml_dtypes
import numpy as np

from tests.emulator.harness import HERE

BFLOAT16 = ml_dtypes.bfloat16


def up(count, unit):
    return -(-count // unit) * unit


def fractals(matrix, rows, columns, pad=0):
    """By fractal row, fractal column, row and column."""
    height, width = up(matrix.shape[0], rows), up(matrix.shape[1], columns)
    padded = np.full((height, width), pad, matrix.dtype)
    padded[: matrix.shape[0], : matrix.shape[1]] = matrix
    return padded.reshape(height // rows, rows, width // columns, columns).swapaxes(1, 2)


def zz(matrix, columns):
    return fractals(matrix, 16, columns).ravel()


def nz(matrix, columns=16):
    return fractals(matrix, 16, columns).swapaxes(0, 1).ravel()


def nibbles(values):
    return (values.ravel()[::2] & 15 | values.ravel()[1::2] << 4).astype(np.uint8)


def joined(*parts, each):
    """The bytes of each part but the last, padded to `each`, and then those of the last."""
    raw = [np.ascontiguousarray(part).reshape(-1).view(np.uint8) for part in parts]
    return np.concatenate([*(np.pad(part, (0, each - part.size)) for part in raw[:-1]), raw[-1]])


def quantisers(rng, count):
    """The words, the scales that they keep, and their offsets."""
    bits, offsets = rng.uniform(0.01, 0.3, count).astype(np.float32).view(np.uint32), rng.integers(-20, 20, count)
    words = bits.astype(np.uint64) | (offsets & 511).astype(np.uint64) << np.uint64(37) | np.uint64(1 << 46)
    return words, (bits & ~np.uint32(0x1FFF)).view(np.float32), offsets


def quantised(sums, scales, offsets, dtype):
    scaled = sums.astype(np.float32) * scales
    return scaled.astype(dtype) if dtype is np.float16 else np.clip(np.rint(scaled) + offsets, -128, 127).astype(dtype)


def check_fault(source, name, expected, run):
    """`run(1)` has the finding at the line that ends with the kernel's name, and `run(0)` has none."""
    severity, code, words = expected
    lines = (HERE / "kernels" / source).read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if text.endswith(f"// {name}"))
    alarms = run(1).alarms
    found = [each for each in alarms if (each.severity, each.code, each.line) == (severity, code, line)]
    assert found and words in found[0].message and found[0].remedy and found[0].core >= 0, alarms
    assert run(0).alarms == []
