"""Projects that keep their own names and folders, or have no build files, and what `check` leaves untried."""

import pytest

import msopgen
from tests.checking import vendor_style as vendor
from tests.checking.helpers import ADD, append, both, checked, delete, move, sub, summary, write
from tests.support.projects import make_project, run_cli

OWN_NAMES = both(
    write("cmake/names.cmake", "SET(VENDOR_NAME acme)\nSET(LIBRARY acme_cpu)\n"),
    write("cpukernel/CMakeLists.txt", "FILE(GLOB ALL impl/*.cc)\nADD_LIBRARY(${LIBRARY} SHARED ${ALL})\n"),
    write("op_proto/CMakeLists.txt", "AUX_SOURCE_DIRECTORY(src ALL)\nINCLUDE_DIRECTORIES(inc)\n"),
    sub(vendor.AICPU_INI, "cust_aicpu_kernels", "acme_cpu"),
    *(move(f"op_proto/{name}.h", f"op_proto/inc/{name}.h") for name in ("clip_cust", "conv2_d_tik")),
    *(move(f"op_proto/{name}.cc", f"op_proto/src/{name}.cpp") for name in ("clip_cust", "conv2_d_tik")),
)
SOUND = {
    "own names and subfolders": ("vendor", OWN_NAMES),
    "a method named like the entry": ("vendor", append(vendor.TBE, "class A:\n    def conv2d_tik(self): pass\n")),
    "bare AI CPU and TBE": ("vendor", delete("CMakeLists.txt", "build.sh")),
    "bare Ascend C": ("vendor-ascendc", delete("CMakeLists.txt", "CMakePresets.json")),
    "another chip's version": ("vendor-ascendc", write("op_host/a5/scale.cpp", vendor.ASCENDC[vendor.HOST])),
    "tiling data from a larger build": ("vendor-ascendc", sub(vendor.CORE, "{}", "{ GET_TILING_DATA(d, tiling); }")),
}


@pytest.mark.parametrize(("kind", "edit"), SOUND.values(), ids=SOUND)
def test_a_project_that_builds_passes(project, kind, edit):
    assert checked(project(kind, edit)) == []


def test_bare_sources_are_really_checked(project):
    root = project("vendor-ascendc", delete("CMakeLists.txt", "CMakePresets.json"), sub(vendor.CORE, "scale_", "s"))
    assert summary(root, checked(root)) == [f"error entry-mismatch {vendor.CORE}"]


def test_an_append_takes_the_projects_names_and_says_what_its_build_leaves_out(project, tmp_path):
    root = project("vendor", OWN_NAMES)
    make_project(tmp_path, ADD, "-m", "1")
    assert "vendor: acme" in (root / "msopgen.yaml").read_text()
    assert "kernelSo=libacme_cpu.so" in (root / "cpukernel/op_info_cfg/aicpu_kernel/add.ini").read_text()
    assert summary(root, checked(root)) == ["warning step-left op_proto/CMakeLists.txt"]


def test_a_library_that_the_build_does_not_make(project):
    root = project("vendor", OWN_NAMES, sub(vendor.AICPU_INI, "acme_cpu", "cust_aicpu_kernels"))
    (found,) = checked(root)
    assert "libacme_cpu.so" in found.help


def test_a_usual_name_of_a_dtype_is_no_typo(project):
    (found,) = checked(project("vendor", sub(vendor.PROTO, "DT_INT32", "DT_FLOAT64")))
    assert found.help == "write `DT_DOUBLE`"


def test_an_op_type_that_cann_has(project):
    root = project("vendor-ascendc", sub(vendor.HOST, "ScaleCustom", "Gelu"), sub(vendor.CORE, "scale_custom", "gelu"))
    move(vendor.CORE, "op_kernel/gelu.cpp")(root)
    assert summary(root, checked(root)) == [f"warning built-in-name {vendor.HOST}"]


def test_an_operator_without_a_test_is_named(project):
    root = project("aicpu")
    assert "nothing tests" not in run_cli("check", root).err
    delete("tests/test_sub.py")(root)
    assert "nothing tests `Sub`\n" in run_cli("check", root).err


def test_a_guessed_shape_is_warned_of_until_a_rule_is_written(tmp_path):
    source = tmp_path / "op.cc"
    source.write_text('REGISTER_OP("Odd").Input("x: float").Output("y: float").SetShapeFn(Elsewhere);')
    root = make_project(tmp_path, source)
    assert summary(root, checked(root)) == ["warning unstated-shape ops/odd.yaml"]
    sub("ops/odd.yaml", "shape_guessed: true", "infer_shape: x")(root)
    msopgen.update(root)
    assert checked(root) == []


@pytest.mark.parametrize("kind", ["aicpu", "tbe", "ascendc"])
def test_an_unknown_shape_is_warned_of_once(project, kind):
    root = project(kind, sub("ops/add.yaml", "broadcast(x, y)", "unknown()"))
    msopgen.update(root)
    assert [(item.severity.value, "unknown" in item.message) for item in checked(root)] == [("warning", True)]
