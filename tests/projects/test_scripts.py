"""What people's scripts do around `gen`, and projects that keep their own names and folders."""

import shutil

import pytest

from msopgen.project import open_project
from msopgen.project.build_files import BuildFiles
from msopgen.workspace.tree import Tree
from tests.checking import vendor_style
from tests.projects.samples import append, gen, operator, refused, update
from tests.projects.test_vendor_projects import write
from tests.support.projects import make_project, run_cli, snapshot, write_definition

ASCENDC = ("-c", "ai_core-ascend910b4", "-lan", "cpp")
BARE = {path: text for path, text in vendor_style.ASCENDC.items() if "CMake" not in path}


def test_bare_sources_are_a_project_for_the_chips_that_they_configure(root):
    before = write(root, BARE)
    project = open_project(root)
    assert [unit.series for unit in project.settings.units] == ["ascend910b"]
    assert list(project.vendor_operators) == ["ScaleCustom"] and snapshot(root) == before


def test_a_new_project_can_be_made_around_bare_sources(root):
    before = write(root, BARE)
    assert gen(root, operator(), *ASCENDC).code == 0
    assert before.items() <= snapshot(root).items() and (root / "build.sh").exists()


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"cmake/config.cmake": "SET( VENDOR_NAME\n acme )  # set(vendor_name other)"}, "acme"),
        ({"cmake/a.cmake": 'set(vendor_name "$ENV{WHO}" CACHE STRING "")', "build.sh": "export WHO='acme'"}, "acme"),
        ({"CMakeLists.txt": "set(package acme)\nnpu_op_package(${package} TYPE RUN)"}, "acme"),
        ({"build.sh": "# vendor_name=old\ncmake .. -Dvendor_name=acme"}, "acme"),
        ({"build.sh": "vendor_name=$1", "CMakeLists.txt": "set(a ${b})\nset(b ${a})\nnpu_op_package(${a})"}, None),
        ({"CMakePresets.json": "{", "CMakeLists.txt": ') set( "'}, None),
    ],
)
def test_the_vendor_is_what_the_build_files_say(root, files, name):
    write(root, BARE | files)
    assert ("name no vendor" in append(root, operator()).err) == (name is None)
    assert open_project(root).settings.vendor == (name or "customize")


def test_the_vendor_can_be_given_where_they_say_nothing(root):
    write(root, BARE)
    assert "assumed" not in append(root, operator(), "--vendor", "acme").err
    assert open_project(root).settings.vendor == "acme"


@pytest.mark.parametrize(
    ("text", "compiled"),
    [
        ("aux_source_directory(. ALL)", True),
        ("AUX_SOURCE_DIRECTORY(${CMAKE_CURRENT_LIST_DIR}/src ALL)", False),
        ("file(GLOB ALL CONFIGURE_DEPENDS ./*.cc)", True),
        ("file(GLOB ALL *.cpp)", False),
        ("set(HERE ${CMAKE_SOURCE_DIR})\nfile(GLOB_RECURSE ALL ${HERE}/*.cc)", True),
        ("add_library(a SHARED old.cc)  # add.cc", False),
        ("add_library(a SHARED old.cc add.cc)", True),
        ("aux_source_directory(${ELSEWHERE} ALL)\nadd_library(a old.cc)", None),
        ("add_my_sources()", None),
    ],
)
def test_which_sources_a_build_takes(root, text, compiled):
    write(root, vendor_style.CLASSIC | {"op_proto/CMakeLists.txt": text})
    assert BuildFiles(Tree(root)).compiles("op_proto/add.cc") is compiled
    assert ("does not compile op_proto/add.cc" in append(root, operator()).err) == (compiled is False)


def delete(root, *names):
    for path in (path for name in names for path in root.glob(name)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize("mode", ["0", "1"])
@pytest.mark.parametrize("flags", [ASCENDC, ("-c", "aicpu")])
def test_generating_again_brings_back_a_project_that_was_emptied(tmp_path, flags, mode):
    root = make_project(tmp_path, operator(), *flags)
    before = snapshot(root)
    delete(root, "op_*", "cpukernel", "cmake", "scripts", "build.sh", "CMake*")
    assert gen(root, operator(), *flags, "-m", mode).code == 0
    assert snapshot(root) == before


def test_a_project_that_has_some_sources_left_says_how_to_get_the_rest(tmp_path):
    root = make_project(tmp_path, operator(), *ASCENDC)
    before = snapshot(root)
    delete(root, "op_host", "build.sh")
    assert "update --restore" in refused(root, "project-exists", lambda: gen(root, operator(), *ASCENDC)).err
    update(root, "--restore")
    assert snapshot(root) == before


def test_an_op_type_that_cann_has_is_warned_of(root):
    run = gen(root, [operator("Add"), operator("AddCustom"), operator("Gelu")], "--all", "-c", "aicpu")
    assert run.code == 0 and "warning[built-in-name]: CANN also has `Add`, `Gelu`\n" in run.err
    assert "built-in-name" not in append(root, operator("MulCustom")).err


@pytest.mark.parametrize("repeated", [False, True])
def test_every_file_after_the_input_flag_is_read(project, tmp_path, repeated):
    one, two = (write_definition(tmp_path, operator(name), f"{name}.json") for name in ("One", "Two"))
    assert run_cli("gen", "-i", one, *(["-i"] if repeated else []), two, "-m", "1", "-out", project).code == 0
    assert open_project(project).op_types() == ["Add", "One", "Two"]


def test_the_language_key_is_followed_with_a_note(root):
    run = gen(root, operator(language="cpp"), "-c", "ai_core-ascend310p")
    assert (root / "op_kernel/add.cpp").exists() and "note[assumed]" in run.err and "-lan py" in run.err


def test_the_layout_is_stored_and_cannot_change(root):
    assert gen(root, operator(), "-c", "ai_core-ascend910b4", "--layout", "OPBUILD").code == 0
    assert open_project(root).settings.opbuild and (root / "op_host/add_tiling.h").exists()
    append(root, operator("Mul"), "--layout", "opbuild")
    assert run_cli("check", root).code == 0
    refused(root, "settings-differ", lambda: gen(root, operator("Div"), "-m", "1", "--layout", "asc"))
    refused(root, "bad-option", lambda: gen(root, operator("Div"), "-m", "1", "--layout", "asc", "-lan", "py"), 2)
