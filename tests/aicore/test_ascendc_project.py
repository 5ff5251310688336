"""An Ascend C project over its life: building it, extending it, and editing it."""

import json
import os
import shutil
import subprocess

import pytest

from msopgen.host.ascendc.backend import Emulator
from tests.aicore.definitions import ADD, EVERY, KINDS, NAMES, NUMBERS, as_released, attr, operator, port
from tests.aicore.machine import INCLUDES, STANDIN, STUB, Host, tensor
from tests.support.cpp import compile_cpp
from tests.support.projects import make_project, run_cli

CPP = ("-c", "ai_core-ascend910b4", "-lan", "cpp")

OWN_TILING = """
#include "register/tilingdata_base.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(TilingData)
  TILING_DATA_FIELD_DEF(uint32_t, totalLength);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Foo, TilingData)
}
"""
OWN_HOST = """
#include "foo_tiling.h"
#include "graph/utils/type_utils.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
namespace optiling {
static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  TilingData tiling;
  uint32_t bytes = 0;
  ge::TypeUtils::GetDataTypeLength(context->GetInputDesc(0)->GetDataType(), bytes);
  tiling.set_totalLength(context->GetInputTensor(0)->GetShapeSize() * bytes);
  context->SetBlockDim(platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNum());
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  return ge::GRAPH_SUCCESS;
}
}
namespace ops {
class Foo : public OpDef {
 public:
  explicit Foo(const char* name) : OpDef(name) {
    this->AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
  }
};
OP_ADD(Foo);
}
"""
OWN_TOP = """
cmake_minimum_required(VERSION 3.16)
project(theirs)
find_package(ASC REQUIRED PATHS $ENV{ASCEND_HOME_PATH}/lib64/cmake)
npu_op_package(${vendor_name} TYPE RUN)
foreach(folder framework op_host op_kernel)
  add_subdirectory(${folder})
endforeach()
"""


@pytest.fixture
def toolkit(tmp_path):
    shutil.copytree(STANDIN / "ASC", tmp_path / "toolkit/lib64/cmake/ASC")
    return tmp_path / "toolkit"


def build(project, toolkit, *arguments, path=os.environ["PATH"]):
    environment = {"PATH": path, "ASCEND_HOME_PATH": str(toolkit), "STANDIN_INCLUDES": ";".join(map(str, INCLUDES))}
    command = [project / "build.sh", *arguments]
    return subprocess.run(command, env=environment, cwd=project.parent, capture_output=True, text=True)


def packaged(project, done):
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("Built build_out/custom_opp_standin.run\n")
    return (project / "build_out/custom_opp_standin.run").read_text().splitlines()


def preset(project, key):
    (default,) = json.loads((project / "CMakePresets.json").read_text())["configurePresets"]
    return default["cacheVariables"][key]["value"]


def copy_own_files(project):
    (project / "op_host/foo_tiling.h").write_text(OWN_TILING)
    (project / "op_host/foo.cpp").write_text(OWN_HOST)
    (project / "op_kernel/foo.cpp").write_text('#include "kernel_operator.h"\n')


@pytest.mark.slow
def test_the_build_packages_generated_and_copied_operators_together(tmp_path, toolkit):
    project = make_project(tmp_path, [operator(), operator("Bar")], *CPP, "-f", "tf,onnx", "--vendor", "acme")
    copy_own_files(project)
    assert packaged(project, build(project, toolkit)) == [
        "package acme ascend910b",
        "TF_PLUGIN tensorflow_bar_plugin.cc tensorflow_foo_plugin.cc",
        "add cust_tf_parsers",
        "ONNX_PLUGIN bar_plugin.cc foo_plugin.cc",
        "add cust_onnx_parsers",
        "GRAPH bar.cpp foo.cpp op_proto.cc",
        "TILING bar.cpp foo.cpp",
        "ACLNN aclnn_standin.cpp",
        *(f"add {name}" for name in ("cust_op_proto", "cust_optiling", "cust_opapi", "ascendc_kernels")),
    ]
    assert build(project, toolkit, "clean").returncode == 0
    assert not (project / "build_out").exists()


def test_a_cmake_without_presets_gets_the_same_settings(tmp_path, toolkit):
    project = make_project(
        tmp_path, operator(), "-c", "ai_core-ascend910b4,ai_core-ascend310p1", "-lan", "cpp", "-f", "aclnn"
    )
    (project / "op_host/foo.cpp").write_text("")
    old = tmp_path / "bin/cmake"
    old.parent.mkdir()
    old.write_text(f'#!/bin/sh\ncase "$*" in --help | *--preset*) exit ;; esac\nexec {shutil.which("cmake")} "$@"\n')
    old.chmod(0o755)
    done = build(project, toolkit, "-DCMAKE_BUILD_TYPE=Debug", path=f"{old.parent}:{os.environ['PATH']}")
    assert {"package customize ascend310p ascend910b", "options ALL OPTIONS -g -O0"} <= set(packaged(project, done))


def test_compile_builds_with_the_toolkit_that_it_is_given(tmp_path, toolkit, monkeypatch):
    project = make_project(tmp_path, operator(), *CPP, "-f", "aclnn")
    (project / "op_host/foo.cpp").write_text("")
    (toolkit / "opp").mkdir()
    monkeypatch.setenv("BASE_LIBS_PATH", str(tmp_path / "another"))
    run = run_cli("compile", "-i", project, "-c", toolkit, "-q")
    assert run.code == 0, run.err
    assert "custom_opp_standin.run" in run.out


def test_a_failed_build_exits_with_an_error_and_leaves_no_package(tmp_path, toolkit):
    project = make_project(tmp_path, operator(), *CPP)
    (project / "op_host/foo.cpp").write_text("#error broken\n")
    (project / "build_out").mkdir()
    (project / "build_out/stale.run").touch()
    done = build(project, toolkit)
    assert (done.returncode != 0, "#error broken" in done.stderr) == (True, True)
    assert not list(project.glob("build_out/*.run"))


def test_the_edited_files_of_a_removed_operator_are_not_built(tmp_path, toolkit):
    project = make_project(tmp_path, [operator(), operator("Bar")], *CPP)
    for path in ("op_host/foo.cpp", "framework/tf_plugin/tensorflow_foo_plugin.cc"):
        (project / path).write_text("")
    for path in ("op_host/bar.cpp", "framework/tf_plugin/tensorflow_bar_plugin.cc"):
        (project / path).write_text("#error left behind\n")
    assert run_cli("remove", "Bar", "-out", project).code == 0
    assert "bar" not in "".join(packaged(project, build(project, toolkit)))


def test_an_empty_default_list_gets_the_length_0_in_the_aclnn_api(tmp_path, toolkit):
    project = make_project(tmp_path, operator(), *CPP, "-f", "aclnn")
    (project / "op_host/foo.cpp").write_text("")
    packaged(project, build(project, toolkit))
    compile_cpp(project / "build_out/autogen/aclnn_standin.cpp", "-o", tmp_path / "lengths")
    assert subprocess.run([tmp_path / "lengths"], capture_output=True, text=True).stdout == "0 1"


def test_the_folders_build_under_a_top_file_of_the_users(tmp_path, toolkit):
    project = make_project(tmp_path, operator(), *CPP, "-f", "tf", "--vendor", "acme")
    assert not (project / "cmake").exists()
    (project / "op_host/foo.cpp").write_text("")
    (project / "CMakeLists.txt").write_text(OWN_TOP)
    assert "add cust_tf_parsers" in packaged(project, build(project, toolkit))


def test_a_path_that_the_toolkit_would_split_is_refused_before_anything_is_written(tmp_path, toolkit):
    project = make_project(tmp_path, operator(), *CPP)
    for name in ("a;b", "a b", "a$b", "a'b", "a[b]", "a\\b"):
        project = project.rename(tmp_path / name)
        done = build(project, toolkit)
        assert done.returncode == 1 and f"holds '{name[1]}'" in done.stderr
        assert not (project / "build_out").exists()


def test_a_toolkit_without_the_asc_package_is_named_plainly(tmp_path):
    project = make_project(tmp_path, operator(), *CPP)
    done = build(project, tmp_path)
    assert done.returncode == 1
    assert f"build.sh: the toolkit at {tmp_path} has no ASC CMake package" in done.stderr.splitlines()[-2]
    assert "there is no CANN toolkit at" in build(project, tmp_path / "absent").stderr


def test_appending_for_another_chip_extends_the_list(tmp_path):
    project = make_project(tmp_path, operator(), *CPP)
    make_project(tmp_path, operator("Bar"), "-m", "1", "-c", "ai_core-Ascend910_9392")
    assert preset(project, "ASCEND_COMPUTE_UNIT") == "ascend910_93;ascend910b"
    make_project(tmp_path, operator(), "-m", "1", "-c", "ai_core-ascend999-series")
    assert run_cli("update", project).code == 0
    assert preset(project, "ASCEND_COMPUTE_UNIT") == "ascend910_93;ascend910b;ascend999"
    host = (project / "op_host/foo.cpp").read_text()
    assert ('AddConfig("ascend910b")' in host, 'AddConfig("ascend999")' in host) == (True, True)


def test_the_manuals_names_are_passed_on_to_the_build(tmp_path):
    project = make_project(tmp_path, operator("Conv2DTik"), *CPP, "--naming", "manual")
    host = (project / "op_host/conv2d_tik.cpp").read_text()
    assert '("opFile.value", "conv2d_tik").ExtendCfgInfo("opInterface.value", "conv2d_tik")' in host
    assert "void conv2d_tik(" in (project / "op_kernel/conv2d_tik.cpp").read_text()


@pytest.mark.parametrize(
    "changed",
    [
        operator(attrs=[attr("alpha", "float", 0.5)]),
        operator(inputs=[port("w", param_type="optional"), port("x"), port("more", param_type="dynamic")]),
        operator(inputs=[port("x", NUMBERS)], outputs=[port("y", NUMBERS), port("count", ["int32"], infer_shape="[]")]),
    ],
    ids=["attribute", "inputs", "dtypes and an output"],
)
@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_new_signature_merges_with_what_the_user_wrote(tmp_path, changed, compiled):
    project = make_project(tmp_path, operator(), *CPP)
    edits = {
        "op_kernel/foo.cpp": [
            (STUB.search((project / "op_kernel/foo.cpp").read_text())[0], "    out.y.SetValue(0, in.x.GetValue(0));\n"),
            ("out_queue_;\n", "out_queue_;\n  int own_member_;\n"),
        ],
        "op_kernel/foo_tiling.h": [("tile_length;\n", "tile_length;\n  uint32_t own_field;\n")],
        "op_host/foo.cpp": [("  CheckTiles(node, shapes);\n", "  tiling.own_field = 1;\n")],
    }
    for path, pairs in edits.items():
        for old, new in pairs:
            (project / path).write_text((project / path).read_text().replace(old, new))
    make_project(tmp_path, changed, "-m", "1")
    assert all(new in (project / path).read_text() for path, pairs in edits.items() for _, new in pairs)
    if compiled:
        assert Emulator(project).compile("Foo") == []


@pytest.mark.slow
def test_an_older_project_gets_tiling_in_its_own_style(tmp_path):
    project = tmp_path / "project"
    for folder in ("op_host", "op_kernel"):
        (project / folder).mkdir(parents=True)
    copy_own_files(project)
    (project / "CMakeLists.txt").write_text("include(cmake/func.cmake)\n")
    with as_released():
        make_project(tmp_path, [ADD, KINDS, NAMES], *CPP, "-m", "1")
    assert not list(project.glob("op_kernel/*_tiling.h"))
    assert not (project / "build.sh").exists()
    kernel = (project / "op_kernel/kinds.cpp").read_text()
    assert ("REGISTER_TILING_DEFAULT" in kernel, "_tiling.h" in kernel) == (False, False)

    host = Host(project, tmp_path)
    tiling = host.run("Kinds", [tensor(7919)], k=4, axes=[1, -1]).tiling
    assert (tiling.size, tiling.k, tiling.axes[: tiling.axes_count], tiling.x_dims[0]) == (7919, 4, [1, -1], 7919)
    # The macros would turn `data_size` and `offset` into members that they use themselves.
    tiling = host.run("Switch", [tensor(4)] * 9, 2).tiling
    assert (tiling.data_size_, tiling.offset_[0]) == (4, 3)


@pytest.mark.slow
def test_each_host_source_stands_alone_and_they_link_together(tmp_path):
    with as_released():
        project = make_project(tmp_path, EVERY, *CPP)
    sources = sorted(project.glob("op_host/*.cpp"))
    assert len(sources) == len(EVERY)
    compile_cpp(*sources, "-shared", "-fPIC", "-Wl,--no-undefined", "-o", tmp_path / "host.so", includes=INCLUDES)
