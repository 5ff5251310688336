"""Loops over Broadcast: they visit what NumPy would, and compilers vectorise them."""

import re
import shutil
import subprocess

import pytest

from msopgen.host.aicpu.kernels import API_HEADERS
from msopgen.host.build.compiler import VECTORISING
from msopgen.locations import TEMPLATES
from tests.support.cpp import STRICT
from tests.support.kernels import ADD, operator, port, write_kernel
from tests.support.projects import make_project

# Every triple of shapes with up to three axes that broadcast to one of these, against indexing by position.
PROGRAM = """
#include "kernel.h"
using namespace msopgen;
int64_t numbers[100];
detail::Slot SlotOf(const Shape& shape) {
  const int64_t size = detail::Count(shape);
  return {"t", reinterpret_cast<aicpu::Tensor*>(numbers), aicpu::DT_INT64, numbers, shape, size, size, false, false};
}
int main() {
  std::iota(numbers, numbers + 100, 0);
  int64_t visited = 0;
  for (const Shape& full : {Shape{2, 3, 2, 4}, Shape{3, 1, 2}, Shape{2, 0, 2}}) {
    std::vector<detail::Slot> slots;
    for (size_t rank = 0; rank <= full.size(); ++rank) {
      for (size_t ones = 0; ones < 1u << rank; ++ones) {
        Shape shape(full.end() - static_cast<int64_t>(rank), full.end());
        for (size_t axis = 0; axis < rank; ++axis) shape[axis] = ones >> axis & 1 ? 1 : shape[axis];
        slots.push_back(SlotOf(shape));
      }
    }
    for (detail::Slot& a : slots) for (detail::Slot& b : slots) for (detail::Slot& c : slots) {
      detail::Slot twin = b;
      const View<int64_t> x(&a), y(&b), z(&c), unlisted(&twin);
      const auto loop = Broadcast(x, y, z);
      Positions positions(loop.shape());
      auto slow = positions.begin();
      for (const auto& at : loop) {
        const Position &position = *slow, &converted = at;
        if (at.flat() != position.flat() || x[at] != x[position] || y[at] != y[position]) return 1;
        if (z[at] != z[position] || unlisted[at] != y[position] || z[converted] != z[position]) return 2;
        if (!loop.shape().empty() && (at[0] != position[0] || at[-1] != position[-1])) return 3;
        ++slow;
        ++visited;
      }
      if (slow != positions.end()) return 4;
    }
  }
  detail::Slot small = SlotOf({2}), large = SlotOf({3});
  try {
    for (const auto& at : Broadcast(View<int64_t>(&large))) View<int64_t>{&small}[at] = 0;
  } catch (const Status& status) {
    std::printf("%d %s", visited > 100000, status.message.c_str());
  }
}
"""
LOOPS = {
    "add": ("float16 bfloat16 float32 float64 int8 int32 int64", ADD),
    "choose": (
        "float32",
        "for (const auto& at : Broadcast(args.x, args.y, args.w))"
        " args.z[at] = args.y[at] * (args.w[at] > 0 ? 1.0f : 0.5f) + args.x[at];",
    ),
    "flat": ("float16 float32", "for (int64_t i = 0; i < args.x.size(); ++i) args.z[i] = args.x[i] * 2;"),
    "axes": (
        "float32",
        "for (int64_t i = 0; i < args.x.dim(0); ++i) for (int64_t j = 0; j < args.x.dim(1); ++j)"
        " args.z(i, j) = args.x(i, j) * 2;",
    ),
}


@pytest.mark.parametrize("flags", [["-DMSOPGEN_CHECK_INDICES"], pytest.param(VECTORISING, marks=pytest.mark.slow)])
def test_a_cursor_agrees_with_a_position(tmp_path, flags):
    (tmp_path / "main.cc").write_text(PROGRAM)
    includes = [f"-I{TEMPLATES / 'aicpu/support'}", f"-I{TEMPLATES / 'common'}", f"-I{API_HEADERS}"]
    subprocess.run(["g++", *STRICT, *flags, *includes, "main.cc"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out") == b"1 t has shape [2], which does not broadcast to [3]"


@pytest.mark.slow
@pytest.mark.parametrize("stem", LOOPS)
def test_loops_vectorise_for_the_device_with_the_packages_flags(tmp_path, stem):
    compiler = shutil.which("aarch64-linux-gnu-g++") or pytest.skip("needs aarch64-linux-gnu-g++")
    dtypes, body = LOOPS[stem]
    root = make_project(tmp_path, operator(stem.title(), [port(name, dtypes) for name in "xyw"], [port("z", dtypes)]))
    write_kernel(root, stem, body)
    build_files = "".join(path.read_text() for path in [*root.rglob("CMakeLists.txt"), *root.rglob("*.cmake")])
    assert [flag for flag in VECTORISING if flag not in build_files] == []
    flags = ["-std=c++11", "-fPIC", "-fstack-protector-strong", *VECTORISING, "-fdump-tree-vect-optimized=report"]
    source = root / f"cpukernel/impl/{stem}_kernel.cc"
    subprocess.run([compiler, *flags, f"-I{API_HEADERS}", "-S", source], cwd=tmp_path, check=True)
    functions = re.split(r"^;; Function ", (tmp_path / "report").read_text(), flags=re.MULTILINE)
    kernels = [text for text in functions if text.startswith("msopgen::RunKernel")]
    assert ["loop vectorized" in text for text in kernels] == [True] * len(dtypes.split())
