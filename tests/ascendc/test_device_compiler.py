"""C++ that only the device's compiler refuses is reported at its line, and what it takes is not."""

import re

import numpy as np
import pytest

import msopgen
from tests.ascendc.bare import bare_project

pytestmark = pytest.mark.slow

HEAD = """
#include <cmath>
#include <vector>
struct Shape { virtual int Sides() { return 0; } };
template <typename T> __aicore__ inline T Square(T a) { return a * a; }  // arithmetic on `half`
template <typename T> __aicore__ inline T Cube(T a) { return a * a * a; }
template <int n> __aicore__ inline int Unrolled() { if constexpr (n) return Unrolled<n - 1>(); return 0; }
__aicore__ inline int Down(int n) { return n ? Down(n - 1) : 0; }  // recursion
double OnTheHost(unsigned n) { return std::exp(double(n)); }
"""
BODY = """
  const uint32_t count = data.size;
  const half h = x.GetValue(0);
  float f = Cube(x.GetValue(1)) * 0.5 + float(int32_t(count)) + float(h) * float(h) + float(8u) + sqrt(z.GetValue(0));
  f += Square(h) == Square(f) + Unrolled<2>() + Down(count);
  f += (float)data.size / count;
  f = count;
  f = float(count);  // unsigned
  f += 1.0f / static_cast<float>(count + 1);  // unsigned
  f += int32_t((uint32_t)f + count);  // unsigned
  f += bfloat16_t(f) * bfloat16_t(f);  // arithmetic on `half`
  double wide = f;  // `double`
  f += expf(float(wide));  // mathematics
  Shape* shape = new Shape;  // `new`
  f += shape->Sides();  // virtual
  f += std::vector<int>(count).size() > 0 ? 1.0f : 2.0f;  // container
  f = float(count);  // msopgen: allow(device-compiler)
  for (int i = 0; GetBlockIdx() == 0 && i < 8; ++i) y.SetValue(i, f);
"""


def test_each_kind_is_found_at_its_line_by_a_call_and_by_check(tmp_path):
    kernel = bare_project(tmp_path, BODY, HEAD) / "op_kernel/bare.cpp"
    marks = (re.search(r"  // (?!msopgen)(.*)", line) for line in kernel.read_text().splitlines())
    expected = {number: mark[1] for number, mark in enumerate(marks, 1) if mark}
    x = np.ones(8, np.float32)
    with pytest.raises(msopgen.MsopgenError) as caught:
        msopgen.load(tmp_path).bare(x, x)
    for diagnostics in (caught.value.diagnostics, msopgen.check(tmp_path, compile=True)):
        errors = [item for item in diagnostics if item.code.slug == "device-compiler" and not item.accepted]
        found = {item.place.line: item.message for item in errors}
        assert sorted(found) == sorted(expected)
        assert [words for line, words in expected.items() if words not in found[line]] == []
    assert (msopgen.load(tmp_path, allow="device-compiler").bare(x, x) == 8).all()


def test_a_variable_that_is_never_set_spoils_the_result(tmp_path):
    head = "struct Total { float sum; __aicore__ inline Total() {} };"
    body = """
  float alone, array[2], cleared = 0;
  Total member;
  for (int i = 0; i < 8; ++i) for (float* sum : {&alone, array + 1, &member.sum, &cleared}) *sum += z.GetValue(i);
  const float sums[] = {alone, array[1], member.sum, cleared};
  for (int i = 0; GetBlockIdx() == 0 && i < 8; ++i) y.SetValue(i, sums[i % 4]);
"""
    x = np.ones(8, np.float32)
    *unset, cleared = msopgen.load(bare_project(tmp_path, body, head), allow="uninitialised").bare(x, x)[:4]
    assert (max(unset) < -1e38, cleared) == (True, 8)


def test_a_test_of_an_unset_variable_is_an_error_and_a_variable_that_is_set_in_time_is_not(tmp_path):
    body = """
  bool first;
  int16_t top;
  int32_t most, later, chosen, passed;
  float total = 0;
  for (int i = 0; i < 8; ++i) {
    const int32_t value = z.GetValue(i);
    if (!first) total += value;  // unset
    first = false;
    if (value > top) top = value;  // unset
    most = value > most ? value : most;  // unset
    if (i == 0 || value > later) later = value;
    switch (i) { case 0: chosen = 1; break; case 5: chosen = 2; break; default: if (chosen > 1) total += 1; }
    int32_t given, given_1;
    Fill(given), Fill(given_1);
    if (given > 0) total += given_1 > 1 ? 1.0f : z.GetValue(1);
    do passed = i; while (passed > 9);
  }
  for (int i = 0; GetBlockIdx() == 0 && i < 8; ++i) y.SetValue(i, total + top + most + later + passed);
"""
    kernel = bare_project(tmp_path, body, "inline void Fill(int32_t& to) { to = 1; }") / "op_kernel/bare.cpp"
    marked = [number for number, line in enumerate(kernel.read_text().splitlines(), 1) if line.endswith("// unset")]
    with pytest.raises(msopgen.MsopgenError) as caught:
        msopgen.load(tmp_path).bare(np.ones(8, np.float32), np.ones(8, np.float32))
    assert sorted({(item.code.slug, item.place.line) for item in caught.value.diagnostics}) == [
        ("uninitialised", line) for line in marked
    ]


def test_a_flag_that_only_some_attributes_set_is_an_error_with_the_others(tmp_path):
    body = """
  bool twice;
  if (data.mode) twice = true;
  for (int i = 0; GetBlockIdx() == 0 && i < 8; ++i) y.SetValue(i, twice ? 2.0f : 3.0f);
"""
    bare, x = msopgen.load(bare_project(tmp_path, body)).bare, np.ones(8, np.float32)
    assert (bare(x, x, mode=1) == 2).all()
    with pytest.raises(msopgen.MsopgenError, match=r"bare\.cpp:\d+: .*`twice` is used before it is set"):
        bare(x, x)


def test_check_compiles_the_cube_side_of_a_mixed_kernel(tmp_path):
    body = """
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
#ifdef __DAV_C220_CUBE__
  double wide = x.GetValue(0);
  y.SetValue(0, wide);
#endif
"""
    diagnostics = msopgen.check(bare_project(tmp_path, body), compile=True)
    assert any("`double`" in item.message for item in diagnostics), diagnostics
