"""The runners on the ACL stand-in, which runs the kernels on the host back ends."""

import shutil

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.host.ascendc.direct.toolkit import runtime_sources
from msopgen.host.backend import Conditions
from msopgen.host.build.builder import Builder
from msopgen.host.build.compiler import find_compiler
from msopgen.host.errors import KernelRefusedError
from msopgen.running.kernels import Kernels
from tests.aicore.machine import write_calculate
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


def test_ai_cpu_operators_go_through_the_single_operator_api(classic, device):
    device.serve(classic).install(["Rich", "Keep", "Ramp"])
    acc, xs = np.float32([1]), [np.float32([[1, 2]]), np.zeros((0, 3), np.float32)]
    same, ys = on_device(classic, "Rich")(acc, xs, k=6, ks=[])
    assert same is acc and acc.tolist() == [4] and [y.tolist() for y in ys] == [[[-1, -2]], []]
    given = {value.name: value for value in device.uses[-1].arguments[2:]}
    assert {name: value.wholes or value.reals or value.texts for name, value in given.items()} == {
        **{"k": [6], "f": [0.5], "b": [1], "s": ["ab"], "ks": [], "fs": [0.25], "t": [2], "ts": []},
        **{"ss": ["c", "", "de"], "rows": [1, 2, 3], "N": [2]},
    }
    assert given["rows"].lengths == [2, 0, 1]
    assert on_device(classic, "Keep")(np.float32([3, -1, 5])).tolist() == [3, 5]
    assert on_device(classic, "Ramp")(np.int64(2), out_values=[[0, 7]]).tolist() == [0, 101]
    assert on_device(classic, "Ramp")(np.int64(3)).tolist() == [0, 1, 2]


def test_the_command_runs_a_tbe_operators_cases_and_finds_a_wrong_package(classic, device, tmp_path):
    project = make_project(tmp_path, SUM, "-c", "ai_core-ascend910b4")
    write_reference(project, "sum2", "args.x + args.y")
    replace(project / "tests/test_sum2.py", '"Sum2")', '"Sum2", shapes=[(2, 3)])')
    device.serve(classic).install(["Sum2"], "ascend910b")
    run = msopgen_test(project, "--device", "-k", "2x3")
    assert run.returncode == 0 and "1 passed" in run.stdout, run.stdout
    replace(project / "tests/test_sum2.py", "args.x + args.y", "args.x - args.y")
    (project / "tbe/impl/sum2.py").touch()
    run = msopgen_test(project, "--device", "-k", "2x3")
    assert run.returncode == 1 and "1 failed" in run.stdout and "old-package" in run.stdout, run.stdout


def test_ascend_c_operators_go_through_aclnn(device, tmp_path):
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
    signatures = {
        "Rich": "aclTensor* accRef, const aclTensorList* xs, const aclTensor* biasOptional, int64_t k, double f, "
        "bool b, char* sOptional, const aclIntArray* ksOptional, const aclFloatArray* fsOptional, "
        "const aclBoolArray* bsOptional, const aclTensor* yOut",
        "Keep": "aclTensor* x, aclTensor* copyOut, aclTensor* keptOut",
        "Ramp": "const aclIntArray* n, const aclTensor* y",
    }
    device.serve(project).install_aclnn(signatures)

    acc = np.float32([[2, 4, 6]])
    y, same = on_device(project, "Rich")(acc, [np.float32([[1, 1, 1]])], ks=[])
    assert y.tolist() == [[1, 2, 3]] and same is acc and acc.tolist() == [[3, 5, 7]]
    given = [value.wholes or value.reals or value.texts for value in device.uses[-1].arguments[2:-1]]
    assert given == [[], [2], [0.5], [1], ["ab"], [], [0.25], [1, 0]]
    assert [each.tolist() for each in on_device(project, "Keep")(np.float32([1, 2]))] == [[1, 2], [9]]
    assert on_device(project, "Ramp")(np.int64([3])).tolist() == [2, 2, 2]

    # A folder with no definitions: the signature and the shapes come from its own sources.
    bare = tmp_path / "bare"
    for folder in ("op_host", "op_kernel"):
        shutil.copytree(project / folder, bare / folder)
    assert [each.tolist() for each in on_device(bare, "Keep")(np.float32([5, 6]))] == [[5, 6], [9]]
    device.plant("aclnnKeepGetWorkspaceSize", 561002)
    with pytest.raises(KernelRefusedError, match="GetWorkspaceSize returned"):
        on_device(project, "Keep")(np.float32([1]))


@pytest.mark.parametrize(
    ("function", "status", "expected"),
    [
        ("aclrtSetDevice", 507033, r"no-driver.*aclrtSetDevice returned 507033\n  EZ9999"),
        ("aclopCompileAndExecute", 100024, "not-installed.*returned 100024"),
        ("aclrtSynchronizeStream", 507018, "device-failed.*aclrtSynchronizeStream returned 507018"),
    ],
)
def test_a_failed_call_is_named_and_everything_is_still_released(classic, device, function, status, expected):
    device.serve(classic).install(["Sum2"])
    device.plant(function, status)
    with pytest.raises(MsopgenError, match=expected):
        on_device(classic, "Sum2")(np.float32([1]), np.float32([1]))


def test_a_missing_toolkit_driver_or_chip_is_named(classic, device, tmp_path, monkeypatch):
    def problem(**conditions):
        with pytest.raises(MsopgenError) as error:
            on_device(classic, "Sum2", **conditions)(np.float32([1]), np.float32([1]))
        return str(error.value)

    device.serve(classic)
    assert "[wrong-chip]: the device is an Ascend910B4" in problem(chip="ascend310b")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    assert "[no-toolkit]: the toolkit has no acl/acl.h" in problem()

    # ACL needs a library of the driver's, which is not there.
    (lib := tmp_path / "driverless/lib64").mkdir(parents=True)
    (lib.parent / "include").symlink_to(device.toolkit / "include")
    compile_cpp("-xc++", "/dev/null", "-shared", "-o", tmp_path / "libascend_hal.so")
    needs = ("-Wl,--no-as-needed", f"-L{tmp_path}", "-lascend_hal")
    objects = (builder := Builder(find_compiler())).compile(runtime_sources())
    shutil.copy(builder.link("libascendcl.so", objects, ["-shared", *needs]), lib)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(lib.parent))
    assert "[no-driver]" in problem() and "libascend_hal.so" in problem()

    for name in ("ASCEND_HOME_PATH", "ASCEND_OPP_PATH"):
        monkeypatch.delenv(name)
    run = msopgen_test(classic, "--device")
    assert run.returncode != 0 and run.stdout.count("[no-toolkit]") == 1, run.stdout
