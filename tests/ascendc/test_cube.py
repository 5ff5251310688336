"""The cube in projects and direct launches: the examples, the kinds of core, Matmul's tiling and FRACTAL_NZ."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import msopgen
from msopgen.host.ascendc.fractals import Fractals
from msopgen.host.ascendc.programs import host_flags
from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.compiler import find_compiler
from tests.ascendc.test_examples import ROOT, msopgen_test, replace
from tests.emulator.matrices import nz

EXAMPLE = ROOT / "examples/cube"
HOST, KERNEL = "op_host/linear_relu.cpp", "op_kernel/linear_relu.cpp"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "cube")


@pytest.mark.parametrize("shape", [(5,), (16, 32), (2, 3, 17, 40)])
def test_fractals_hold_each_matrix_in_strips(shape):
    plain, fractals = np.arange(np.prod(shape), dtype=np.int16).reshape(shape), Fractals(16)
    packed, back = fractals.packed(plain), np.zeros_like(plain)
    matrices = plain.reshape(-1, *np.atleast_2d(plain).shape[-2:])
    assert packed.ravel().tolist() == np.concatenate([nz(matrix) for matrix in matrices]).tolist()
    fractals.unpack(packed, back)
    assert np.array_equal(back, plain)


@pytest.mark.slow
def test_the_example_passes_and_says_what_that_leaves_out():
    done = msopgen_test(EXAMPLE)
    assert done.returncode == 0 and "warning" not in done.stdout and "CANN's own Matmul tiling" in done.stdout, (
        done.stdout
    )


@pytest.mark.slow
def test_the_mixed_example_runs():
    command = [sys.executable, "-m", "msopgen", "run", ROOT / "examples/direct_launch/scores.asc"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "0 of 6144 scores are wrong\n" and "warning" not in done.stderr


@pytest.mark.slow
def test_only_the_awkward_tiling_finds_a_kernel_that_assumes_even_shares(copy):
    replace(copy / KERNEL, "Smaller(top + t.singleCoreM, t.M)", "top + t.singleCoreM")
    replace(copy / "tests/test_linear_relu.py", "[(64, 96, 48), (1, 7, 5), (200, 333, 70)]", "[(384, 256, 16)]")
    assert msopgen_test(copy, "-k", "384").returncode == 0
    done = msopgen_test(copy, "-k", "awkward")
    assert done.returncode == 1 and "legal but awkward" in done.stdout and "call SetTail" in done.stdout, done.stdout


CUBE_ONLY = """
#define ASCENDC_CUBE_ONLY
#include "lib/matmul_intf.h"
#include "linear_relu_tiling.h"
using namespace AscendC;
template <typename T> using Nz = MatmulType<TPosition::GM, CubeFormat::NZ, T>;
template <typename T> __aicore__ inline GlobalTensor<T> At(GM_ADDR at) {
  GlobalTensor<T> t; t.SetGlobalBuffer((T*)at); return t; }
extern "C" __global__ __aicore__ void linear_relu(
    GM_ADDR x, GM_ADDR w, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  /* type */
  REGISTER_TILING_DEFAULT(LinearReluTilingData);
  GET_TILING_DATA(data, tiling);
  TPipe pipe;
  Matmul<MatmulType<TPosition::GM, CubeFormat::ND, half>, Nz<half>, Nz<float>> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &data.product);
#ifdef __DAV_C220_CUBE__
  mm.SetTensorA(At<half>(x)), mm.SetTensorB(At<half>(w)), mm.IterateAll(At<float>(y));
#endif
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stated", "cores"), [("", ["CUBE"]), ("KERNEL_TASK_TYPE(0, KERNEL_TYPE_MIX_AIC_1_1);", ["CUBE", "VECTOR"])]
)
def test_a_kernel_on_cube_cores_with_ports_in_fractals(copy, stated, cores):
    (copy / KERNEL).write_text(CUBE_ONLY.replace("/* type */", stated))
    for port, dtype in [('Input("w")', "FLOAT16"), ('Output("y")', "FLOAT")]:
        declared = f"{port}.ParamType(REQUIRED).DataType({{ge::DT_{dtype}}}).Format({{ge::FORMAT_"
        replace(copy / HOST, f"{declared}ND", f"{declared}FRACTAL_NZ")
    checked = "if (context->GetInputShape(1)->GetStorageShape() != gert::Shape({3, 2, 16, 16})) return 1;"
    replace(copy / HOST, "Shape(1)->GetStorageShape();", f"Shape(1)->GetOriginShape(); {checked}")
    replace(copy / HOST, "SetDim(platform.GetCoreNumAiv())", "SetDim(1)")
    x, w = (np.random.default_rng(0).integers(-5, 6, shape).astype(np.float16) for shape in [(32, 21), (21, 40)])
    function = msopgen.load(copy)["LinearRelu"]
    assert np.array_equal(function(x, w, np.zeros(40, np.float32)), x @ w)
    assert [core.kind.name for core in function.executor.counts.cores] == cores


@pytest.mark.slow
def test_every_tiling_is_legal():
    builder = Builder(find_compiler())
    program = builder.link("tilings", builder.compile([Source(ROOT / "tests/ascendc/tilings.cc", host_flags())]), [])
    rng = np.random.default_rng(0)
    asked = [(*rng.integers(1, [3000, 3000, 5000, 49]), rng.choice([0, 1, 2, 29]), i % 2) for i in range(600)]
    asked += [(512, 512, 64, 2, 1, 0), (512, 1024, 64, 32, 1, 0), (512, 1024, 64, 48, 1, 1)]
    text = "".join(" ".join(map(str, row)) + "\n" for row in asked)
    answers = np.loadtxt(subprocess.check_output([program], input=text, text=True).splitlines(), int)
    for (m, n, k, cores, dtype, _), (used, rows, columns, depth, base_m, base_n, base_k, a1, b1) in zip(
        asked, answers, strict=True
    ):
        size = {0: 4, 1: 2, 2: 1, 29: 0.5}[dtype]
        assert used == -(-m // rows) * -(-n // columns) <= cores and depth == k and rows <= m and columns <= n
        assert base_m % 16 == base_n % 16 == base_k % 16 == 0 and base_m * base_n * 4 <= 128 << 10
        assert (
            max(base_m, base_n) * base_k * size <= 64 << 10 and (a1 * base_m + b1 * base_n) * base_k * size <= 512 << 10
        )
    square, even, awkward = answers[-3:, :3].tolist()
    assert square == [2, 256, 512] and even == [32, 128, 128]
    assert awkward[0] < 48 and 512 % awkward[1] and 1024 % awkward[2]
