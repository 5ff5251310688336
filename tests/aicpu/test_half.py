"""The 16-bit floats of generated kernels, against NumPy and ml_dtypes."""

import ctypes

import ml_dtypes
import numpy as np
import pytest

from msopgen.locations import TEMPLATES
from tests.support.cpp import compile_cpp

SOURCE = """
#include "half.h"
template <typename T> void Widen(const T* in, float* out, int n) { for (int i = 0; i < n; ++i) out[i] = in[i]; }
template <typename T> void Narrow(const double* in, T* out, int n) { for (int i = 0; i < n; ++i) out[i] = in[i]; }
template <typename T> void Round(const float* in, T* out, int n) { for (int i = 0; i < n; ++i) out[i] = in[i]; }
template <typename T> void Limits(double* out) {
  using L = std::numeric_limits<T>;
  for (T value : {L::max(), L::lowest(), L::min(), L::epsilon(), L::denorm_min(), L::infinity()}) *out++ = value;
}
#define EXPORT(name, T) \\
  extern "C" void widen_##name(const T* in, float* out, int n) { Widen(in, out, n); } \\
  extern "C" void narrow_##name(const double* in, T* out, int n) { Narrow(in, out, n); } \\
  extern "C" void round_##name(const float* in, T* out, int n) { Round(in, out, n); } \\
  extern "C" void limits_##name(double* out) { Limits<T>(out); }
EXPORT(float16, msopgen::Half)
EXPORT(bfloat16, msopgen::BFloat16)
"""
pytestmark = pytest.mark.parametrize("dtype", [np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16)], ids=str)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("half")
    (folder / "half.cc").write_text("#include <initializer_list>\n" + SOURCE)
    compile_cpp(
        "-O3", "-shared", "-fPIC", folder / "half.cc", "-o", folder / "half.so", includes=[TEMPLATES / "aicpu/support"]
    )
    return ctypes.CDLL(str(folder / "half.so"))


def convert(function, values, dtype):
    out = np.empty(values.shape, dtype)
    function(ctypes.c_void_p(values.ctypes.data), ctypes.c_void_p(out.ctypes.data), values.size)
    return out


def test_every_value_widens_exactly(library, dtype):
    values = np.arange(2**16, dtype=np.uint16).view(dtype)
    wide, expected = convert(library[f"widen_{dtype}"], values, np.float32), values.astype(np.float32)
    np.testing.assert_array_equal(wide, expected)
    np.testing.assert_array_equal(np.signbit(wide), np.signbit(expected))


def test_every_tie_rounds_to_even_and_its_neighbours_away(library, dtype):
    infinity = int(np.array(np.inf, dtype).view(np.uint16))
    bits = np.arange(infinity, dtype=np.uint16)
    exact = bits.view(dtype).astype(np.float64)
    ties = (exact + np.append(exact[1:], 2 * exact[-1] - exact[-2])) / 2
    # One step of a double from a tie is lost by a conversion that goes through float.
    values = np.stack([exact, np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf)])
    expected = np.stack([bits, bits, bits + bits % 2, bits + 1])
    narrow = library[f"narrow_{dtype}"]
    np.testing.assert_array_equal(convert(narrow, values, np.uint16), expected)
    np.testing.assert_array_equal(convert(narrow, -values, np.uint16), expected | 0x8000)
    special = convert(narrow, np.array([np.nan, np.inf, 1e300, 1e-300, 5e-324]), dtype).astype(np.float64)
    np.testing.assert_array_equal(special, [np.nan, np.inf, np.inf, 0, 0])


def test_a_float_rounds_as_its_double_does(library, dtype):
    # Every sign, exponent and leading fraction, with trailing bits at and around each tie.
    tails = [
        0,
        1,
        0xFFF,
        0x1000,
        0x1001,
        0x2000,
        0x3000,
        0x4000,
        0x6000,
        0x7FFF,
        0x8000,
        0x8001,
        0xC000,
        0xF000,
        0xFFFF,
    ]
    values = (np.arange(2**16, dtype=np.uint32)[:, None] << 16 | np.uint32(tails)).view(np.float32)
    with np.errstate(invalid="ignore"):
        expected = convert(library[f"narrow_{dtype}"], values.astype(np.float64), np.uint16)
    np.testing.assert_array_equal(convert(library[f"round_{dtype}"], values, np.uint16), expected)


def test_limits(library, dtype):
    info, limits = ml_dtypes.finfo(dtype), np.empty(6)
    library[f"limits_{dtype}"](ctypes.c_void_p(limits.ctypes.data))
    expected = [info.max, info.min, info.smallest_normal, info.eps, info.smallest_subnormal, np.inf]
    assert limits.tolist() == [float(value) for value in expected]
