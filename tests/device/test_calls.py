"""The runners on a mock ACL, which runs the kernels on the host back ends."""

import shutil
import subprocess

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.host.backend import Conditions
from msopgen.host.errors import KernelRefusedError
from msopgen.running.kernels import Kernels
from tests.aicore.machine import write_calculate
from tests.device.machine import MOCK, install, install_aclnn, load_in_order
from tests.support.cpp import compile_cpp
from tests.support.kernels import ADD, attr, msopgen_test, operator, port, replace, write_kernel, write_reference
from tests.support.projects import make_project

pytestmark = pytest.mark.slow

SUM = operator("Sum2", [port("x"), port("y")], [port("z", infer_shape="broadcast(x, y)")])
SCALARS = [attr("k", "int", 2), attr("f", "float", 0.5), attr("b", "bool", True), attr("s", "string", "ab")]
LISTS = [attr("ks", "list_int", [7]), attr("fs", "list_float", [0.25])]
INPUTS = [port("acc"), port("xs", param_type="dynamic"), port("bias", param_type="optional")]
KEPT = port("kept", infer_shape="[at_most(numel(x))]")
RANGE = operator("Ramp", [port("n", "int64")], [port("y", infer_shape="[value(n)]")])
RICH = """
  args.acc[0] += args.k * args.f;
  for (size_t k = 0; k < args.xs.size(); ++k) {
    for (int64_t i = 0; i < args.xs[k].size(); ++i) args.ys[k][i] = -args.xs[k][i];
  }
"""
KEEP = """
  int64_t count = 0;
  for (int64_t i = 0; i < args.x.size(); ++i) {
    if (args.x[i] > 0) args.kept[count++] = args.x[i];
  }
  args.kept.Resize({count});
"""


def on_device(project, op_type, **conditions):
    return Kernels(project, Conditions(device=True, timeout=120, **conditions)).function(op_type)


def installed(opp, op_types, series=None):
    load_in_order(opp, "customize")
    return install(opp / "vendors/customize", op_types, series)


@pytest.fixture(scope="module")
def classic(tmp_path_factory):
    more = [attr("t", "type", "int8"), attr("ts", "list_type", []), attr("ss", "list_string", ["c", "", "de"])]
    more += [attr("rows", "list_list_int", [[1, 2], [], [3]]), attr("N", "int")]
    inputs = [INPUTS[0], INPUTS[1] | {"count": "N"}, INPUTS[2]]
    outputs = [port("acc"), port("ys", param_type="dynamic", infer_shape="xs")]
    rich, keep = operator("Rich", inputs, outputs, SCALARS + LISTS + more), operator("Keep", [port("x")], [KEPT])
    project = make_project(tmp_path_factory.mktemp("classic"), [SUM, rich, keep, RANGE])
    write_kernel(project, "sum2", ADD)
    write_reference(project, "sum2", "args.x + args.y")
    write_kernel(project, "rich", RICH)
    write_kernel(project, "keep", KEEP)
    write_kernel(
        project, "ramp", "for (int64_t i = 0; i < args.y.size(); ++i) args.y[i] = i + (args.y[i] == 7 ? 100 : 0);"
    )
    return project


def test_ai_cpu_operators_go_through_the_single_operator_api(classic, device, tmp_path):
    installed(device(classic), ["Rich", "Keep", "Ramp"])
    acc, xs = np.float32([1]), [np.float32([[1, 2]]), np.zeros((0, 3), np.float32)]
    same, ys = on_device(classic, "Rich")(acc, xs, k=6, ks=[])
    assert same is acc and acc.tolist() == [4] and [y.tolist() for y in ys] == [[[-1, -2]], []]
    call = (tmp_path / "mock/call").read_text()
    assert "b=True, s='ab', ks=[], fs=[float.fromhex('0x1p-2'), ], t=DTYPES[2], ts=[], ss=['c', '', 'de', ]" in call
    assert "rows=[[1, 2, ], [], [3, ], ], N=2" in call
    assert on_device(classic, "Keep")(np.float32([3, -1, 5])).tolist() == [3, 5]
    assert on_device(classic, "Ramp")(np.int64(2), out_values=[[0, 7]]).tolist() == [0, 101]
    assert on_device(classic, "Ramp")(np.int64(3)).tolist() == [0, 1, 2]


def test_the_command_runs_a_tbe_operators_cases_and_finds_a_wrong_package(classic, device, tmp_path):
    project = make_project(tmp_path, SUM, "-c", "ai_core-ascend910b4")
    write_reference(project, "sum2", "args.x + args.y")
    replace(project / "tests/test_sum2.py", '"Sum2")', '"Sum2", shapes=[(2, 3)])')
    installed(device(classic), ["Sum2"], "ascend910b")
    run = msopgen_test(project, "--device", "-k", "2x3")
    assert run.returncode == 0 and "1 passed" in run.stdout, run.stdout
    replace(project / "tests/test_sum2.py", "args.x + args.y", "args.x - args.y")
    (project / "tbe/impl/sum2.py").touch()
    run = msopgen_test(project, "--device", "-k", "2x3")
    assert run.returncode == 1 and "1 failed" in run.stdout and "old-package" in run.stdout, run.stdout


def test_ascend_c_operators_go_through_aclnn(acl, device, tmp_path):
    attrs = [*SCALARS, *LISTS, attr("bs", "list_bool", [True, False])]
    rich = operator("Rich", INPUTS, [port("y", infer_shape="acc"), port("acc")], attrs)
    keep = operator("Keep", [port("x")], [port("copy", infer_shape="x"), KEPT])
    project = make_project(tmp_path, [rich, keep, RANGE], "-c", "ai_core-ascend910b4", "-lan", "cpp", "-f", "aclnn")
    bodies = {
        "rich": "AscendC::Muls(out.y, in.acc, tiling_.f, tile.count);"
        "AscendC::Adds(out.acc_ref, in.acc, 1.0f, tile.count);",
        "keep": "AscendC::Adds(out.copy, in.x, 0.0f, tile.count); kept_gm_.SetValue(0, 9);"
        "msopgen::ReportShape(shape_out_gm_, 0, 1);",
        "ramp": "AscendC::Duplicate(out.y, 2.0f, tile.count);",
    }
    for stem, body in bodies.items():
        write_calculate(project, stem, body)
    opp = device(project)
    load_in_order(opp, "customize")
    signatures = {
        "Rich": "aclTensor* accRef, const aclTensorList* xs, const aclTensor* biasOptional, int64_t k, double f, "
        "bool b, char* sOptional, const aclIntArray* ksOptional, const aclFloatArray* fsOptional, "
        "const aclBoolArray* bsOptional, const aclTensor* yOut",
        "Keep": "aclTensor* x, aclTensor* copyOut, aclTensor* keptOut",
        "Ramp": "const aclIntArray* n, const aclTensor* y",
    }
    install_aclnn(opp / "vendors/customize", acl, signatures)

    acc = np.float32([[2, 4, 6]])
    y, same = on_device(project, "Rich")(acc, [np.float32([[1, 1, 1]])], ks=[])
    assert y.tolist() == [[1, 2, 3]] and same is acc and acc.tolist() == [[3, 5, 7]]
    assert "None, 2, float.fromhex('0x1p-1'), True, 'ab', [], " in (tmp_path / "mock/call").read_text()
    assert [each.tolist() for each in on_device(project, "Keep")(np.float32([1, 2]))] == [[1, 2], [9]]
    assert on_device(project, "Ramp")(np.int64([3])).tolist() == [2, 2, 2]

    # A folder with no definitions: the signature and the shapes come from its own sources.
    bare = tmp_path / "bare"
    for folder in ("op_host", "op_kernel"):
        shutil.copytree(project / folder, bare / folder)
    assert [each.tolist() for each in on_device(bare, "Keep")(np.float32([5, 6]))] == [[5, 6], [9]]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KernelRefusedError, match="GetWorkspaceSize returned"):
        patch.setenv("MOCK_FAIL", "GetWorkspaceSize 561002")
        on_device(project, "Keep")(np.float32([1]))


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        ("aclrtSetDevice 507033", r"no-driver.*aclrtSetDevice returned 507033\n  EZ9999"),
        ("aclopCompileAndExecute 100024", "not-installed.*returned 100024"),
        ("aclrtSynchronizeStream 507018", "device-failed.*aclrtSynchronizeStream returned 507018"),
    ],
)
def test_a_failed_call_is_named_and_everything_is_still_released(classic, device, monkeypatch, planted, expected):
    installed(device(classic), ["Sum2"])
    monkeypatch.setenv("MOCK_FAIL", planted)
    with pytest.raises(MsopgenError, match=expected):
        on_device(classic, "Sum2")(np.float32([1]), np.float32([1]))


def test_a_missing_toolkit_driver_or_chip_is_named(classic, acl, device, tmp_path, monkeypatch):
    def problem(**conditions):
        with pytest.raises(MsopgenError) as error:
            on_device(classic, "Sum2", **conditions)(np.float32([1]), np.float32([1]))
        return str(error.value)

    assert "[wrong-chip]: the device is an Ascend910B4" in problem(chip="ascend310b")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    assert "[no-toolkit]: the toolkit has no acl/acl.h" in problem()

    # ACL needs a library of the driver's, which is not there.
    lib = shutil.copytree(acl, tmp_path / "driverless") / "lib64"
    compile_cpp("-xc++", "/dev/null", "-shared", "-o", tmp_path / "libascend_hal.so")
    needs = ("-Wl,--no-as-needed", f"-L{tmp_path}", "-lascend_hal")
    compile_cpp(
        MOCK / "acl.cc",
        "-std=c++17",
        "-shared",
        "-fPIC",
        *needs,
        "-o",
        lib / "libascendcl.so",
        includes=[MOCK / "include"],
    )
    monkeypatch.setenv("ASCEND_HOME_PATH", str(lib.parent))
    assert "[no-driver]" in problem() and "libascend_hal.so" in problem()

    for name in ("ASCEND_HOME_PATH", "ASCEND_OPP_PATH"):
        monkeypatch.delenv(name)
    run = msopgen_test(classic, "--device")
    assert run.returncode != 0 and run.stdout.count("[no-toolkit]") == 1, run.stdout


MISTAKES = """
#include "launch.h"
int main(int, char** argv) {
  const std::string mistake = argv[1];
  char host[4] = {};
  void *memory = nullptr, *stream = nullptr;
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtCreateStream(&stream);
  aclrtMalloc(&memory, 4096, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(mistake == "host pointer" ? host : memory, 4, host, 4, ACL_MEMCPY_HOST_TO_DEVICE);
  if (mistake == "wrong order") MockLaunch(memory, 4096, new aclOpExecutor, stream);
  if (mistake != "leak") aclrtFree(memory);
  aclrtDestroyStream(stream);
  aclrtResetDevice(0);
  return aclFinalize();
}
"""


def test_the_mock_catches_what_it_is_there_for(acl, tmp_path):
    (tmp_path / "main.cc").write_text(MISTAKES)
    flags = ("-std=c++17", f"-L{acl}/lib64", f"-Wl,-rpath={acl}/lib64", "-lascendcl", "-o", tmp_path / "main")
    compile_cpp(tmp_path / "main.cc", *flags, includes=[MOCK, MOCK / "include"])
    for mistake in ("none", "leak", "wrong order", "host pointer"):
        done = subprocess.run([tmp_path / "main", mistake], capture_output=True, text=True)
        assert done.returncode == 0 if mistake == "none" else mistake in done.stderr
