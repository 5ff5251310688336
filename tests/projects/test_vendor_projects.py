"""Appending to projects in the layouts of the vendor's tool. The files here hold only what msopgen looks at."""

import json

import pytest

from msopgen.model.settings import AICPU, Core, Framework, Layout, Unit
from msopgen.project import open_project
from tests.projects.samples import ALPHA, append, gen, operator, refused, update
from tests.support.projects import run_cli, snapshot

CLASSIC = {
    "CMakeLists.txt": "add_subdirectory(op_proto)\nadd_subdirectory(cpukernel)\nadd_subdirectory(framework)\n",
    "build.sh": "vendor_name=acme\n",
    "custom.proto": "message LayerParameter {\n}\n",
    "cpukernel/CMakeLists.txt": "aux_source_directory(impl SOURCES)\n",
    "cpukernel/impl/old_kernels.cc": "// 旧\n",
    "cpukernel/op_info_cfg/aicpu_kernel/old.ini": "[Old]\n",
    "op_proto/CMakeLists.txt": "aux_source_directory(. SOURCES)\n",
    "op_proto/old.h": "// REG_OP(Commented)\nREG_OP(Old)\n",
    "op_proto/misnamed.h": "REG_OP(Other)\n",
    "framework/CMakeLists.txt": "add_subdirectory(tf_plugin)\n# add_subdirectory(onnx_plugin)\n",
    "framework/tf_plugin/CMakeLists.txt": "aux_source_directory(. SOURCES)\n",
    "framework/tf_plugin/tensorflow_old_plugin.cc": "\n",
}
VARIABLES = {"ASCEND_COMPUTE_UNIT": {"type": "STRING", "value": "ascend910b"}, "vendor_name": {"value": "acme"}}
ASCENDC = {
    "CMakeLists.txt": "add_subdirectory(op_host)\nadd_subdirectory(op_kernel)\nadd_subdirectory(framework)\n",
    "CMakePresets.json": json.dumps({"configurePresets": [{"cacheVariables": VARIABLES}]}, indent=2),
    "build.sh": "\n",
    "op_host/CMakeLists.txt": "aux_source_directory(. SOURCES)\n",
    "op_host/old.cpp": "OP_ADD(Old);\n",
    "op_kernel/CMakeLists.txt": "\n",
    "op_kernel/old.cpp": "\n",
}


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode("gbk"))
    return snapshot(root)


def test_it_is_opened_without_writing(root):
    before = write(root, CLASSIC)
    project = open_project(root)
    settings = project.settings
    assert (settings.vendor, settings.frameworks, settings.units) == ("acme", (Framework.TF,), (AICPU,))
    assert (set(project.vendor_operators), project.entries()) == ({"Old", "Other"}, ())
    update(root)
    assert snapshot(root) == before


def test_an_append_follows_its_naming_and_overwrites_nothing(root):
    before = write(root, CLASSIC)
    assert "step-left" not in append(root, operator("Conv2D")).err
    after = snapshot(root)
    assert {"cpukernel/impl/conv2_d_kernels.cc", "framework/tf_plugin/tensorflow_conv2_d_plugin.cc"} <= after.keys()
    assert before.items() <= after.items() and "README.md" not in after
    assert "up to date" in update(root).out
    append(root, operator("Conv2D", attr=[ALPHA]))
    assert run_cli("remove", "Conv2D", "-out", root).code == 0
    assert {path: data for path, data in snapshot(root).items() if "msopgen" not in path} == before


def test_what_its_build_lacks_is_added_or_named(root):
    before = write(root, CLASSIC)
    run = append(root, operator(attr=[ALPHA]), "-f", "onnx,caffe", "-c", "ai_core-ascend310")
    assert {"framework/onnx_plugin/CMakeLists.txt", "tbe/CMakeLists.txt"} <= snapshot(root).keys()
    for step in ("add_subdirectory(onnx_plugin)", "add_subdirectory(tbe)", "message AddParameter {", "float alpha"):
        assert step in run.err and step in update(root).err
    assert before.items() <= snapshot(root).items()


@pytest.mark.parametrize("files", [CLASSIC, ASCENDC])
def test_its_operators_are_recognised_and_left_alone(root, files):
    write(root, files)
    refused(root, "project-exists", lambda: gen(root, operator(), "-c", "aicpu"))
    refused(root, "shared-file-name", lambda: gen(root, operator("OLD"), "-m", "1"))
    append(root, operator())
    refused(root, "vendor-operator", lambda: gen(root, operator("Old"), "-m", "1", "--on-conflict", "take"))
    refused(root, "vendor-operator", lambda: run_cli("remove", "Old", "-out", root))


def test_an_operator_is_recognised_by_type_and_not_by_file(root):
    write(root, CLASSIC)
    assert "misnamed.h" in refused(root, "vendor-operator", lambda: gen(root, operator("Other"), "-m", "1")).err


@pytest.mark.parametrize(
    ("folder", "files"),
    [
        ("op_host", {"op_host/data.h": "BEGIN_TILING_DATA_DEF(Data)\n", "op_kernel/old_tiling.h": "\n"}),
        ("op_host", {"op_host/CMakeLists.txt": "aux_source_directory(. ALL)\nopbuild(OPS_SRC ${ALL})\n"}),
        ("op_kernel", {"op_kernel/old.cpp": "REGISTER_TILING_DEFAULT(Data);\n"}),
        ("op_kernel", {"op_host/old_tiling.h": "// BEGIN_TILING_DATA_DEF(Data)\n"}),
    ],
)
def test_ascend_c_follows_the_style_of_the_tiling_data(root, folder, files):
    before = write(root, ASCENDC | files)
    assert "step-left" not in append(root, operator()).err
    settings = open_project(root).settings
    assert (settings.layout, settings.units) == (Layout.ASCENDC, (Unit(Core.AI_CORE, "ascend910b"),))
    assert [path.parent.name for path in root.glob("*/add_tiling.h")] == [folder]
    assert before.items() <= snapshot(root).items()


def test_ascend_c_names_a_missing_chip_and_listed_sources(root):
    before = write(root, ASCENDC | {"op_host/CMakeLists.txt": "set(SOURCES old.cpp)\n"})
    run = append(root, operator(), "-c", "ai_core-ascend310p3", "-f", "onnx")
    assert "add `;ascend310p` to ASCEND_COMPUTE_UNIT" in run.err and "add `add.cpp`" in run.err
    assert (root / "framework/onnx_plugin/CMakeLists.txt").exists() and before.items() <= snapshot(root).items()


def test_a_tbe_project_gives_its_chips(root):
    write(root, {"tbe/impl/old.py": "\n", "tbe/op_info_cfg/vector_core/ascend610/old.ini": "[Old]\n"})
    assert "no CMakeLists.txt" in append(root, operator()).err
    assert (root / "tbe/op_info_cfg/vector_core/ascend610/add.ini").exists()
