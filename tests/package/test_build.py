"""From a project to an installed package, against mock toolkits and with the real cross compiler."""

import json
import platform
import shutil

import pytest

from msopgen.diagnostics import Report
from msopgen.locations import TEMPLATES
from msopgen.model.settings import Framework
from msopgen.project.scan.tables import ToolkitTables
from tests.graph.definitions import unary
from tests.package.helpers import ADD, files_in, package_of, run, succeed
from tests.support.projects import make_project, run_cli
from tests.support.toolkits import CROSS, mock_toolkit, needs_build_tools

pytestmark = needs_build_tools

KERNELS = "op_impl/cpu/aicpu_kernel/impl/libcust_aicpu_kernels.so"
SHARED_CONTEXT = "device/libcpu_kernels_context.so"
MACHINES = {"x86_64": 62, "aarch64": 183}
slow = pytest.mark.slow


def machine(library):
    return int.from_bytes(library.read_bytes()[18:20], "little")


def exported(library):
    return succeed(f"{CROSS}nm", "-D", "--defined-only", library).stdout


def has_new_abi(library):
    return b"NSt7__cxx11" in library.read_bytes()


def built(project, name):
    return project / "build_out/packages/vendors/customize" / name


@slow
@pytest.mark.parametrize("layout", ["today", "2023", "2022"])
def test_a_package_builds_and_installs(tmp_path, monkeypatch, layout):
    toolkit = mock_toolkit(tmp_path / "CANN 工具", layout)
    folder = tmp_path / "my ops [1] 算子"
    project = make_project(folder, ADD, "-f", "tf,onnx,caffe", "--vendor", "acme")
    with (project / "ops/add.yaml").open("a") as definition:
        definition.write("origin: {tf: Acme>Add}\n")
    assert run_cli("update", project).code == 0
    # Its header is named like the C library's.
    make_project(folder, unary("Time"), "-m", "1", "-f", "pytorch", "-c", "ai_core-ascend310p,vector_core-ascend610")
    monkeypatch.setenv("ASCEND_OPP_PATH", str(toolkit / "opp"))

    result = run_cli("compile", "-i", project, "-q")
    assert result.code == 0, result.err
    package = package_of(project)
    assert package.name.endswith(f"_{platform.machine()}.run") and package.name in result.out

    succeed(package, "--quiet", f"--install-path={tmp_path}/site")
    vendor = tmp_path / "site/vendors/acme"
    host = ["op_proto/libcust_op_proto.so", "framework/tensorflow/libcust_tf_parsers.so",
            "framework/onnx/libcust_onnx_parsers.so", "framework/caffe/libcust_caffe_parsers.so"]  # fmt: skip
    assert files_in(vendor) == {
        *host,
        KERNELS,
        "bin/set_env.bash",
        "framework/caffe/custom.proto",
        "framework/tensorflow/npu_supported_ops.json",
        "op_impl/cpu/config/cust_aicpu_kernel.json",
        "op_impl/ai_core/tbe/acme_impl/time.py",
        "op_impl/ai_core/tbe/config/ascend310p/aic-ascend310p-ops-info.json",
        "op_impl/vector_core/tbe/acme_impl/time.py",
        "op_impl/vector_core/tbe/config/ascend610/aiv-ascend610-ops-info.json",
    }
    for name in host:
        assert machine(vendor / name) == MACHINES[platform.machine()] and not has_new_abi(vendor / name)
    assert machine(vendor / KERNELS) == MACHINES["aarch64"] and has_new_abi(vendor / KERNELS)
    symbols = exported(vendor / KERNELS)
    assert "RunCpuKernel" in symbols and "mock_protobuf" not in symbols

    def table(name):
        return json.loads((vendor / name).read_text())

    add = table("op_impl/cpu/config/cust_aicpu_kernel.json")["Add"]
    assert add["opInfo"]["userDefined"] == "True" and add["opInfo"]["kernelSo"] == "libcust_aicpu_kernels.so"
    assert add["input0"]["type"] == "DT_FLOAT"
    assert table("op_impl/ai_core/tbe/config/ascend310p/aic-ascend310p-ops-info.json")["Time"]["opFile"] == {
        "value": "time"
    }
    flags = {"isGray": False, "isHeavy": False}
    assert table("framework/tensorflow/npu_supported_ops.json") == dict.fromkeys(("Acme>Add", "Add", "Time"), flags)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(vendor))
    (plugin,) = ToolkitTables(toolkit).installed_plugins(Framework.ONNX, Report())["acme::Add"]
    assert (plugin.source, plugin.opsets) == ("plugin in the package `acme`", {1})


@slow
def test_rebuilds_follow_the_sources_and_a_failure_leaves_no_package(tmp_path):
    toolkit = mock_toolkit(tmp_path / "cann", "today")
    project = make_project(tmp_path, ADD)
    succeed(project / "build.sh", f"--toolkit={toolkit}")
    first = package_of(project).read_bytes()
    assert "Building CXX" not in succeed(project / "build.sh", f"--toolkit={toolkit}").stdout
    assert package_of(project).read_bytes() == first

    shutil.rmtree(project / "framework")
    project = project.rename(tmp_path / "moved")
    succeed(project / "build.sh", "--toolkit=cann", "--so_name=mine", cwd=tmp_path, SYSTEM_INFO="euler_arm")
    assert package_of(project).name == "custom_opp_euler_arm.run"
    assert not built(project, "framework").exists()
    assert files_in(built(project, "op_impl/cpu/aicpu_kernel")) == {"impl/libmine.so"}
    assert "libmine.so" in built(project, "op_impl/cpu/config/cust_aicpu_kernel.json").read_text()

    with (project / "cpukernel/impl/add_kernel.cc").open("a") as kernel:
        kernel.write("not C++\n")
    result = run_cli("compile", "-i", project, "-c", toolkit, "-q")
    assert result.code == 1 and "error[build-failed]" in result.err and "add_kernel.cc" in result.err
    assert not list(project.glob("build_out/*.run"))

    succeed(project / "build.sh", "clean")
    assert not (project / "build_out").exists()


@slow
def test_the_chip_chooses_archives_compiler_and_abi(tmp_path):
    toolkit = mock_toolkit(tmp_path / "cann", "2023", chips=("Ascend310P", "Ascend310RC"))
    project = make_project(tmp_path, ADD, "-f", "pytorch")
    result = run(project / "build.sh", ASCEND_HOME_PATH=toolkit)
    assert result.returncode and "Ascend310P, Ascend310RC" in " ".join(result.stderr.split())

    succeed(project / "build.sh", ASCEND_HOME_PATH=toolkit, AICPU_SOC_VERSION="Ascend310P", CXXFLAGS="-mtune=native")
    assert "mock_chip_Ascend310P" in exported(built(project, KERNELS)) and has_new_abi(built(project, KERNELS))

    shutil.rmtree(toolkit / "toolkit")
    succeed(project / "build.sh", "--soc=Ascend310RC", ASCEND_HOME_PATH=toolkit)
    assert "mock_chip_Ascend310RC" in exported(built(project, KERNELS)) and not has_new_abi(built(project, KERNELS))

    result = run(project / "build.sh", "--soc=Ascend310P", ASCEND_HOME_PATH=toolkit)
    assert result.returncode and "lacks aarch64-target-linux-gnu-g++" in result.stderr


@slow
def test_tbe_kernels_need_no_cross_compiler(tmp_path):
    toolkit = mock_toolkit(tmp_path / "cann", "2023")
    shutil.rmtree(toolkit / "toolkit")
    project = make_project(tmp_path, ADD, "-f", "pytorch", "-c", "ai_core-ascend310p")
    succeed(project / "build.sh", ASCEND_HOME_PATH=toolkit)
    alone = succeed(package_of(project), "--list").stdout
    assert "customize_impl/add.py" in alone

    make_project(tmp_path, unary("Neg"), "-m", "1", "-c", "aicpu")
    succeed(project / "build.sh", "-t", ASCEND_HOME_PATH=toolkit)
    assert succeed(package_of(project), "--list").stdout == alone


@pytest.mark.parametrize("context", ["Ascend/libcpu_kernels_context.a", "libcpu_kernels_context.a", SHARED_CONTEXT])
def test_the_context_library_is_found_wherever_a_toolkit_keeps_it(tmp_path, context):
    toolkit = mock_toolkit(tmp_path / "cann", "2023")
    lib = toolkit / "opp/built-in/op_impl/aicpu/aicpu_kernel/lib"
    (lib / "device").mkdir()
    (lib / "Ascend/libcpu_kernels_context.a").rename(lib / context)
    script = tmp_path / "probe.cmake"
    includes = (f'include("{TEMPLATES}/package/{name}.cmake")\n' for name in ("search", "aicpu"))
    script.write_text("cmake_minimum_required(VERSION 3.10)\n" + "".join(includes) + 'message("${aicpu_context}")')
    command = ("cmake", f"-DASCEND_TOOLKIT={toolkit}", "-DAICPU_SOC_VERSION=Ascend910B", "-P", script)
    assert succeed(*command).stderr.strip() == str(lib / context)
    (lib / context).unlink()
    assert "lacks libcpu_kernels_context.a" in run(*command).stderr


def test_a_toolkit_without_headers_is_named(tmp_path):
    (tmp_path / "runtime").mkdir()
    result = run(make_project(tmp_path, ADD) / "build.sh", ASCEND_HOME_PATH=tmp_path / "runtime")
    assert result.returncode and "lacks graph/operator_reg.h" in result.stderr and "runtime/include" in result.stderr


@slow
def test_the_edited_files_of_a_removed_operator_stay_out_of_the_package(tmp_path):
    project = make_project(tmp_path, [ADD, unary("Gone")], "-c", "aicpu,ai_core-ascend310")
    edited = [path for path in project.rglob("*gone*") if path.suffix in (".cc", ".ini", ".py")]
    for path in edited:
        path.write_text(path.read_text() + "\n\n")
    assert "warning[left-behind]" in run_cli("remove", "Gone", "-out", project).err
    assert len(edited) == 7 and all(path.exists() for path in edited)

    done = succeed(project / "build.sh", f"--toolkit={mock_toolkit(tmp_path / 'toolkit', 'today')}")
    assert "Leaving out cpukernel/impl/gone_kernel.cc" in done.stdout
    shipped = [built(project, name) for name in files_in(built(project, "")) if not name.endswith(".py")]
    assert len(shipped) == 6 and not any(b"Gone" in path.read_bytes() for path in shipped)
    assert run_cli("check", project, "--compile").code == 0
