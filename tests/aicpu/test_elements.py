"""Everyday C++ on the element types and views of generated kernels."""

import shutil
import subprocess

import pytest

from msopgen.host.aicpu.kernels import API_HEADERS
from msopgen.host.build.compiler import find_emulator
from msopgen.locations import TEMPLATES
from tests.support.cpp import STRICT

# Statements, and then what `Text` gives for the expression after the last of them.
HALF = {
    "Half x = -1.5; x < 0 ? -x : x": "1.5",
    "Half x = 0; std::signbit(-x)": "1",
    "BFloat16 x = 2; const float before = x++; --x; ++x; before * 10 + x": "23",
    "Half x = 4; std::pow(x, 0.5) + std::pow(2.0, x) + std::pow(x, 2) + std::pow(x, x) + std::pow(x, 0.5f)": "292",
    "std::unordered_map<Half, int> seen; for (Half x : {0.f, -0.f, 1.f}) ++seen[x]; seen[0]": "2",
    "constexpr Half x = std::numeric_limits<Half>::lowest(); x + std::numeric_limits<Half>::round_error()": "-65503.5",
}
CASTS = {
    "Convert<uint8_t>(-3.7)": "253",
    "Convert<int8_t>(Half(200))": "-56",
    "Convert<int32_t>(4294967301.0L)": "5",
    "Convert<uint64_t>(1e19)": "10000000000000000000",
    "Shape({Convert<int64_t>(NAN), Convert<int64_t>(-1e30f), Convert<int64_t>(INFINITY)})": "[0, 0, 0]",
    "Convert<bool>(std::complex<float>(0, 1)) + Convert<bool>(0.25)": "2",
    "Convert<std::complex<float>>(Half(2)) + Convert<std::complex<float>>(std::complex<double>(1, 3))": "(3, 3)",
    "Convert<Half>(std::complex<double>(2.5, 1))": "2.5",
    "Accumulator<uint8_t> sum = 255; sum += 255; Accumulator<bool> count = true; count += true; sum + count": "512",
}
# `bytes` is a uint8 matrix {{3, 1}, {2, 9}} behind a converting view, and `z` holds one complex64.
VIEWS = {
    "Shape(bytes.begin(), bytes.end())": "[3, 1, 2, 9]",
    "std::sort(bytes.begin(), bytes.end()); Shape(bytes.begin(), bytes.end())": "[1, 2, 3, 9]",
    "std::stable_sort(bytes.begin(), bytes.end(), std::greater<int>()); bytes[0] * 10 + bytes[3]": "91",
    "std::iota(bytes.begin(), bytes.end(), 254); std::accumulate(bytes.begin(), bytes.end(), 0)": "510",
    "int sum = 0; for (int64_t item : AnyIn<int64_t>(&slot)) sum += item; sum": "15",
    "const int64_t before = bytes[0]++; --bytes[3]; bytes[3] *= 0.5; Shape({before, bytes[0], bytes[3]})": "[3, 4, 4]",
    "AnyOut<long double> wide(&slot); wide[0] = -3; wide[0]": "253",
    "z[0] = bytes[0]; z[0] *= Half(2); z[0] += std::complex<float>(0, 1); Convert<std::complex<float>>(z[0])": "(6, 1)",
    "Shape at = {1, 0}; bytes(at) + View<uint8_t>(&slot)(at) + bytes.empty()": "4",
    "Invalid('n', int8_t(65)).message": "n65",
}
CHECKS = HALF | CASTS | VIEWS
PROGRAM = """
#include <unordered_map>
#include "any_views.h"
#include "kernel.h"
using namespace msopgen;
int main() {
  uint8_t data[4];
  std::complex<float> number;
  detail::Slot slot{"bytes", nullptr, aicpu::DT_UINT8, data, {2, 2}, 4, 4, false, false};
  detail::Slot complex_slot{"z", nullptr, aicpu::DT_COMPLEX64, &number, {}, 1, 1, false, false};
  const AnyOut<int64_t> bytes(&slot);
  const AnyOut<std::complex<double>> z(&complex_slot);
  bytes.Resize({sizeof data / 2, bytes.dim(1)});
"""


@pytest.mark.parametrize("arch", [None, pytest.param("aarch64", marks=pytest.mark.slow)])
def test_results_are_the_same_on_every_machine(tmp_path, arch):
    compiler = f"{arch}-linux-gnu-g++" if arch else "g++"
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    blocks = []
    for check in CHECKS:
        statements, _, expression = check.rpartition(";")
        shown = f"std::puts(detail::Text({expression}).c_str());"
        blocks.append(f'{{ std::memcpy(data, "\\3\\1\\2\\11", 4); {statements}; {shown} }}')
    (tmp_path / "main.cc").write_text("\n".join([PROGRAM, *blocks, "}"]))
    includes = [f"-I{TEMPLATES / 'aicpu/support'}", f"-I{TEMPLATES / 'common'}", f"-I{API_HEADERS}"]
    subprocess.run([compiler, *STRICT, *includes, "main.cc"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([*(find_emulator(arch) if arch else ()), tmp_path / "a.out"], text=True)
    assert dict(zip(CHECKS, printed.splitlines(), strict=True)) == CHECKS
