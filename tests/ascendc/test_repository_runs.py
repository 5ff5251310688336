"""Operators that are built as a part of `repository/`, which is laid out like Huawei's own."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import msopgen
from msopgen.checking import check
from msopgen.cli import main
from msopgen.host.ascendc.backend import Emulator
from msopgen.host.ascendc.programs import host_flags
from msopgen.host.backend import Conditions
from msopgen.host.build.compiler import find_compiler, run_compiler
from msopgen.locations import HOST_INCLUDES
from tests.ascendc.test_repository import write
from tests.support.kernels import msopgen_test, replace
from tests.testing.test_verdicts import TILED

pytestmark = pytest.mark.slow
REPOSITORY = Path(__file__).with_name("repository")
X = np.arange(16, dtype=np.float32).reshape(2, 8)
STEP = float(np.float16(0.1))


@pytest.mark.parametrize(("chip", "expected"), [(None, X * 48 * STEP), ("ascend950", X * -64 * STEP + np.pi)])
def test_each_chip_gets_its_own_tiling_and_options(chip, expected):
    scale = msopgen.load(REPOSITORY / "norm/scale", chip=chip)["Scale"]
    np.testing.assert_allclose(scale(X, X[0]), expected, rtol=1e-6, atol=1e-6)
    with pytest.raises(msopgen.MsopgenError, match="invalid rank of x: 3; expected 1 or 2"):
        scale(X[None], X[0])
    with pytest.raises(msopgen.MsopgenError, match="do not broadcast"):
        scale(X, X[:, 0])


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(REPOSITORY, tmp_path / "ops") / "norm/scale"


def test_a_missing_header_is_the_repositorys_or_canns(copy):
    (copy / "op_host/own.cpp").write_text('#include "shared/gone.h"\n')
    (copy / "op_host/theirs.cpp").write_text('#include "exe_graph/lowering/unknown.h"\n')
    (copy / "op_kernel/scale.cpp").write_text('#include "../tools/plan.h"\n')
    found = {Path(item.place.file).name: item.code.slug for item in check(copy, compile=True)}
    assert (found["own.cpp"], found["theirs.cpp"]) == ("does-not-compile", "not-checked")
    assert "scale_tiling.h" not in found and "scale_tiling_arch38.cpp" not in found


@pytest.mark.parametrize("tiling", ["", "#error it needs a library for registers\n"])
def test_registers_get_one_error(copy, tiling):
    kernel, host = copy / "op_kernel/scale.cpp", copy / "op_host/arch35/scale_tiling.cpp"
    kernel.write_text("#if __NPU_ARCH__ == 3510\nAscendC::MicroAPI::RegTensor<float> r;\n#endif\n" + kernel.read_text())
    host.write_text(tiling + host.read_text())
    with pytest.raises(msopgen.MsopgenError) as caught:
        Emulator(copy, Conditions(chip="ascend950")).compile("Scale")
    [found] = caught.value.diagnostics
    assert (found.code.slug, found.place.line) == ("not-emulated", 2) and "`MicroAPI`" in found.message


def team_files(folder):
    """The tiling's struct and a function of its own lie outside the operator's folder."""
    host, kernel = ((TILED / side / "twice.cpp").read_text() for side in ("op_host", "op_kernel"))
    host = host.replace('"../op_kernel/twice_tiling.h"', '"team/plan.h"\nint Blocks();').replace(
        "Dim(4)", "Dim(Blocks())"
    )
    return {
        "src/ops/twice/op_host/twice.cpp": host,
        "src/ops/twice/op_kernel/twice.cpp": kernel.replace("twice_tiling.h", "team/plan.h"),
        f"{folder}/headers/team/plan.h": (TILED / "op_kernel/twice_tiling.h").read_text(),
        f"{folder}/src/blocks.cc": "int Blocks() { return 4; }",
    }


@pytest.mark.parametrize(
    "files",
    [
        {**team_files("src/common"), ".git/HEAD": "", "setup.py": ""},
        {
            **team_files("libs/plans"),
            "CMakeLists.txt": "project(team)\nadd_subdirectory(libs/plans)\nadd_subdirectory(src/ops/twice)",
            "libs/plans/CMakeLists.txt": "add_library(plans src/blocks.cc)\n"
            "target_include_directories(plans PUBLIC headers)",
        },
        {
            **team_files("base"),
            ".git/HEAD": "",
            "src/ops/twice/CMakeLists.txt": "project(twice)\nset(BASE ${CMAKE_SOURCE_DIR}/../../../base)\n"
            "find_package(ASC REQUIRED)\nnpu_op_kernel_options(kernels ALL OPTIONS -I${BASE}/headers)",
            "src/ops/twice/op_host/CMakeLists.txt": "aux_source_directory(. OWN)\n"
            "add_library(cust_optiling SHARED ${OWN} ${BASE}/src/blocks.cc)\n"
            "target_include_directories(cust_optiling PRIVATE ${BASE}/headers)",
        },
    ],
    ids=["built by a script", "a library beside the operators", "a project for each operator"],
)
def test_a_teams_own_repository(tmp_path, files):
    root, x = write(tmp_path, files), np.arange(128, dtype=np.float32)
    assert msopgen.load(root / "src/ops/twice")["Twice"](x).tolist() == (2 * x).tolist()
    assert [str(item) for item in check(root, compile=True) if item.severity.value == "error"] == []


MIX_DEF = """namespace ops { struct Mix : OpDef { explicit Mix(const char* name) : OpDef(name) {
  Input("a").DataType({ge::DT_FLOAT, ge::DT_INT32}); Input("b").DataType({ge::DT_INT32, ge::DT_FLOAT});
  Output("y").DataType({ge::DT_DOUBLE, ge::DT_INT8, ge::DT_BOOL}); AICPU();
}}; OP_ADD(Mix); }"""
MIX_PROTO = """REG_OP(Mix).INPUT(a, TensorType({DT_FLOAT, DT_BF16})).INPUT(b, TensorType({DT_FLOAT, DT_BF16}))
  .OUTPUT(y, TensorType({DT_DOUBLE})).OP_END_FACTORY_REG(Mix)"""
MIX_TEST = """import pytest
from msopgen.testing import cases

@pytest.mark.parametrize("case", cases(__file__, "Mix", shapes=[{"a": (2, 3), "b": (3,)}], rtol=1e-5, atol=1e-3%s))
def test(case):
    case.check(lambda args: 1000 * args.a + args.b)
"""


@pytest.mark.parametrize("source", ["OpDef", "prototype"])
def test_an_ai_cpu_operator_gets_cases(copy, source):
    mix = copy.parents[1] / "math/mix"
    if source == "OpDef":
        chosen = ', dtypes=[{"a": "float32", "y": "float64"}]'
        write(mix, {"op_kernel_aicpu/mix_aicpu_def.cpp": MIX_DEF, "tests/test_mix.py": MIX_TEST % chosen})
    else:
        replace(mix / "op_kernel_aicpu/mix.json", '"output0"', '"input0": {"name": "a", "type": "DT_FLOAT"}, "output0"')
        write(mix, {"op_graph/mix_proto.h": MIX_PROTO, "tests/test_mix.py": MIX_TEST % ""})
        (mix / "op_kernel_aicpu/mix_aicpu_def.cpp").unlink()
    run = msopgen_test(mix)
    assert (run.returncode, "12 passed" in run.stdout) == (0, True), run.stdout
    replace(mix / "op_kernel_aicpu/mix_aicpu.cpp", "XIndex(i)", "XIndex(i % 4096)")
    assert "2 failed, 10 passed" in msopgen_test(mix).stdout


@pytest.mark.parametrize(
    "shapes", [((2, 3), (2, 3)), ((), ()), ((4, 1, 1, 5), (3, 2, 5)), ((2, 3, 1, 4), (1, 1, 6, 1))]
)
def test_an_ai_cpu_operator_runs_with_canns_helpers(shapes):
    a, b = (np.arange(np.prod(shape), dtype=np.float32).reshape(shape) for shape in shapes)
    result = msopgen.load(REPOSITORY / "math/mix")["Mix"](a, b, out_shapes=[np.broadcast_shapes(*shapes)])
    assert result.dtype == np.float64
    np.testing.assert_array_equal(result, 1000 * a + b)


def test_check_compiles_an_ai_cpu_operator(copy):
    mix = copy.parents[1] / "math/mix"
    assert [item for item in check(mix, compile=True) if item.severity.value != "note"] == []
    (mix / "op_kernel_aicpu/more.cpp").write_text("int wrong = nullptr;")
    assert "does-not-compile" in [item.code.slug for item in check(mix, compile=True)]


def test_an_ai_cpu_project_gets_its_own_sources_and_headers(tmp_path):
    files = {
        "cpukernel/CMakeLists.txt": "aux_source_directory(../lib OWN)\nadd_library(k SHARED ${OWN})\n"
        "target_include_directories(k PRIVATE ../lib)\ntarget_compile_definitions(k PRIVATE FACTOR=3)",
        "cpukernel/op_info_cfg/aicpu_kernel/a.ini": "[A]\nopInfo.engine=DNN_VM_AICPU\n",
        "lib/times.h": "float Times(float);",
        "lib/times.cc": "float Times(float x) { return FACTOR * x; }",
        "cpukernel/impl/a.cc": """#include "cpu_kernel.h"\n#include "times.h"
            namespace aicpu {
            struct A : CpuKernel {
              uint32_t Compute(CpuKernelContext& c) override {
                return *(float*)c.Output(0)->GetData() = Times(*(float*)c.Input(0)->GetData()), 0;
              }
            };
            const char* kA = "A";
            REGISTER_CPU_KERNEL(kA, A);
            }""",
    }
    assert msopgen.load(write(tmp_path, files))["A"](np.float32([2]), out_shapes=[(1,)]) == [6]


def test_the_stand_ins_of_the_host_compile_together(tmp_path):
    headers = [path for path in sorted(HOST_INCLUDES[0].rglob("*.h")) if "op_kernel" not in path.parts]
    (tmp_path / "all.cc").write_text("".join(f'#include "{path}"\n' for path in headers))
    assert run_compiler([*find_compiler(), *host_flags(), "-fsyntax-only", str(tmp_path / "all.cc")]) == (False, "")


def test_what_only_the_950_has_is_not_emulated(copy):
    kernel = copy / "op_kernel/scale.cpp"
    call = "const auto wide = a.ReinterpretCast<int64_t>(); Add(wide, wide, wide, 4);\n  Adds("
    kernel.write_text(kernel.read_text().replace("Adds(", call))
    with pytest.raises(msopgen.MsopgenError, match=r"not-emulated.*Add on int64 is not emulated"):
        msopgen.load(copy, chip="ascend950")["Scale"](X, X)


def test_a_formula_runs_on_the_950(tmp_path):
    ports = "input_desc: [{name: x, type: float32}], output_desc: [{name: y, type: float32}]"
    (tmp_path / "op.yaml").write_text(f'{{op: Share, {ports}, compute: "y = x / sum(x, -1, true)"}}')
    with pytest.raises(SystemExit, match="0"):
        main(["gen", "-i", f"{tmp_path}/op.yaml", "-c", "ai_core-ascend950", "-lan", "cpp", "-out", f"{tmp_path}/p"])
    np.testing.assert_allclose(msopgen.load(tmp_path / "p")["Share"](X), X / X.sum(-1, keepdims=True), rtol=1e-6)


def test_a_copy_of_a_built_in_gets_the_built_ins_compile_info(tmp_path):
    """On a device, an operator of another name has none."""

    def factor(op_type):
        root = shutil.copytree(TILED, tmp_path / op_type)
        replace(root / "op_kernel/twice.cpp", "is_faulty ? 3.0f : 2.0f", "float(plan.mode)")
        host = root / "op_host/twice.cpp"
        info = "struct OwnCompileInfo {\n  int32_t coreNum = 0;  // vector\n  uint64_t ubSize = 0;\n};\n"
        text = host.read_text().replace("static ge::graphStatus Tile", f"{info}static ge::graphStatus Tile")
        read = "const auto* info = context->GetCompileInfo<OwnCompileInfo>();\n  if (!info || size"
        text = text.replace("if (size", read).replace("{size, mode}", "{size, info->coreNum + int(info->ubSize >> 10)}")
        host.write_text(re.sub(r"\bTwice\b", op_type, text))
        return msopgen.load(root, allow=["misnamed-kernel"])[op_type](np.ones(128, np.float32))[0]

    assert factor("Abs") == 48 + 191
    with pytest.raises(msopgen.MsopgenError, match="tiling function refuses"):
        factor("Mine")


def test_a_kernel_may_include_host_headers_and_overload_its_entry(copy):
    kernel, host = copy / "op_kernel/scale.cpp", copy / "op_host/scale_tiling.h"
    twin = "template <int kMode>\n__global__ __aicore__ void scale(GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR) {}\n"
    kernel.write_text(f'#include "register/op_impl_registry.h"\n{kernel.read_text()}{twin}')
    named = 'if (std::string(ge::GetFormatName(ge::FORMAT_FRACTAL_NZ)) != "FRACTAL_NZ") return ge::GRAPH_FAILED;'
    replace(host, 'OP_LOGD("tiling");', named)
    np.testing.assert_allclose(msopgen.load(copy)["Scale"](X, X), X * 48 * STEP, rtol=1e-6)


@pytest.mark.parametrize("header", ["c_api/asc_simd.h", "atvoss/util/dag.h"])
def test_another_kernel_api_gets_one_error(copy, header):
    replace(copy / "op_kernel/scale.cpp", "#ifndef SHIFT", f'#include "{header}"\n#ifndef SHIFT')
    with pytest.raises(msopgen.MsopgenError, match=rf"scale.cpp:3.*not-emulated.*`{header}` is not emulated"):
        Emulator(copy).compile("Scale")
