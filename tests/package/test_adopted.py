"""Appending to a project whose build is not msopgen's."""

import json

import pytest

from tests.package.helpers import ADD, files_in, succeed
from tests.support.projects import make_project
from tests.support.toolkits import mock_toolkit, needs_build_tools

# The variables and target names that the vendor's root build shares with its folders.
ROOT = """
cmake_minimum_required(VERSION 3.10)
project(theirs CXX)
add_definitions(-D_GLIBCXX_USE_CXX11_ABI=0)
set(ASCEND_INC "$ENV{ASCEND_AICPU_PATH}/compiler/include")
include_directories(${ASCEND_INC})
set(OUT ${CMAKE_BINARY_DIR}/out)
foreach(name OP_PROTO ONNX_PLUGIN)
  set(${name}_TARGET ${name})
  set(${name}_TARGET_OUT_DIR ${OUT})
endforeach()
set(AICPU_KERNEL_TARGET kernels)
set(AICPU_CONFIG_JSON_TARGET aicpu_config_json)
foreach(name AICPU_OP_IMPL AICPU_OP_INFO_CFG AIC_OP_INFO_CFG)
  set(${name}_OUT_DIR ${OUT})
endforeach()
set(INI_2_JSON_PY ${CMAKE_SOURCE_DIR}/convert.py)
set(AICPU_INI_2_JSON_PY ${INI_2_JSON_PY})
foreach(folder cpukernel framework op_proto tbe)
  add_subdirectory(${folder})
endforeach()
add_custom_target(everything ALL DEPENDS OP_PROTO ONNX_PLUGIN kernels aicpu_config_json config_json)
"""
CONVERT = "import json, os, sys; json.dump([os.path.basename(p) for p in sys.argv[1:-1]], open(sys.argv[-1], 'w'))"
THEIRS = {"CMakeLists.txt": ROOT, "convert.py": CONVERT, "tbe/op_info_cfg/ai_core/ascend310p/old.ini": "[Old]\n"}


@pytest.fixture
def project(tmp_path):
    for name, text in THEIRS.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    return make_project(tmp_path, ADD, "-m", "1", "-f", "onnx", "-c", "aicpu,ai_core-ascend310p")


def test_only_the_folders_build_files_are_added(project):
    assert all((project / name).read_text() == text for name, text in THEIRS.items())
    assert not any((project / name).exists() for name in ("build.sh", "cmake", "scripts"))


@pytest.mark.slow
@needs_build_tools
def test_their_build_takes_the_operator_in(project, tmp_path):
    toolkit = mock_toolkit(tmp_path / "cann", "2023")
    succeed("cmake", "-S", project, "-B", tmp_path / "build", ASCEND_AICPU_PATH=toolkit)
    succeed("cmake", "--build", tmp_path / "build")
    out, table = tmp_path / "build/out", "ascend310p/aic-ascend310p-ops-info.json"
    assert files_in(out) == {"libOP_PROTO.so", "libONNX_PLUGIN.so", "libkernels.so", "cust_aicpu_kernel.json", table}
    assert json.loads((out / table).read_text()) == ["add.ini", "old.ini"]
    kernels = (out / "libkernels.so").read_bytes()
    assert kernels[18] == 183 and b"NSt7__cxx11" in kernels  # AArch64, and its own ABI
