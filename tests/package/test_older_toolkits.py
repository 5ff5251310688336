"""The `opbuild` layout, and `compile` on folders that have only sources."""

import json
import shutil
from pathlib import Path

import pytest

from msopgen.project.package import prepare
from tests.aicore.definitions import operator
from tests.aicore.machine import STANDIN
from tests.package.helpers import ADD, files_in, package_of, succeed
from tests.support.kernels import replace
from tests.support.projects import make_project, run_cli, snapshot, write_definition
from tests.support.toolkits import mock_toolkit, needs_build_tools

CPP = ("-c", "ai_core-ascend310b4", "-lan", "cpp", "-f", "aclnn")
PLACES = ("op_project_templates/ascendc", "msopgen/template/operator_demo_projects")
BUILD_FILES = {
    "build.sh", "CMakePresets.json", "CMakeLists.txt", "cmake/config.cmake", "cmake/util/describe.py",
    "scripts/install.sh", "framework/CMakeLists.txt", "op_host/CMakeLists.txt", "op_kernel/CMakeLists.txt",
}  # fmt: skip
OP_DEF = """
#define OP_ADD(name)
struct OpDef { OpDef& AICore() { return *this; } void AddConfig(const char*) {} };
class Foo : public OpDef { public: explicit Foo(const char*) { this->AICore().AddConfig("ascend310p"); } };
OP_ADD(Foo);
"""


def old_toolkit(root, place=PLACES[0]):
    """Read-only, and with a link into the shared folder, as an installed one is."""
    templates = shutil.copytree(Path(__file__).with_name("old_template"), root / "tools" / place)
    (templates / "customize/cmake/util").mkdir(exist_ok=True)
    (templates / "customize/cmake/util/describe.py").symlink_to("../../../common/util/describe.py")
    for path in files_in(templates):
        (templates / path).chmod((templates / path).stat().st_mode & 0o555)
    if place != PLACES[0]:
        (templates / "customize").rename(templates / "ascendc_operator_sample")
    return root


@pytest.fixture
def active(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(old_toolkit(tmp_path / "cann")))
    return tmp_path / "cann"


def presets(project):
    variables = json.loads((project / "CMakePresets.json").read_text())["configurePresets"][0]["cacheVariables"]
    return {name: variable["value"] for name, variable in variables.items()}


def compiled(project, *flags):
    run = run_cli("compile", "-i", project, "-q", *flags)
    assert run.code == 0, run.err
    return package_of(project).read_text().strip(), run.err


def only_sources(project, *folders):
    bare = project.with_name("bare")
    for folder in folders:
        shutil.copytree(project / folder, bare / folder, ignore=shutil.ignore_patterns("CMakeLists.txt", "*.cmake"))
    return bare


def test_a_toolkit_without_asc_gives_its_own_build_files(tmp_path, active):
    flags = (*CPP[:4], "-f", "tf", "--vendor", "acme")
    run = run_cli("gen", "-i", write_definition(tmp_path, operator()), "-out", tmp_path / "project", *flags)
    project = tmp_path / "project"
    assert run.code == 0 and "note[opbuild-layout]" in run.err
    assert files_in(project) > BUILD_FILES and not any(path.is_symlink() for path in project.rglob("*"))
    assert "BEGIN_TILING_DATA_DEF" in (project / "op_host/foo_tiling.h").read_text()
    assert presets(project)["OF_THIS_RELEASE"] == "True"
    assert "cannot-build" not in run_cli("check", project).err
    (project / "framework/tf_plugin/tensorflow_foo_plugin.cc").write_text("")
    assert compiled(project) == ("acme ascend310b tensorflow foo.cpp", "")
    assert (project / "build_out/framework/tf_plugin/libcust_tf_parsers.so").is_file()


def test_the_layout_follows_the_toolkit_unless_it_is_stated(tmp_path, active):
    assert not (make_project(tmp_path / "stated", operator(), *CPP, "--layout", "asc") / "cmake").exists()
    (active / "compiler/tikcpp/ascendc_kernel_cmake").mkdir(parents=True)
    (active / "compiler/tikcpp/ascendc_kernel_cmake/asc-config.cmake").touch()
    assert not (make_project(tmp_path / "newer", operator(), *CPP) / "cmake").exists()
    assert (make_project(tmp_path / "both", operator(), *CPP, "--layout", "opbuild") / "cmake").is_dir()


def test_chips_and_vendor_follow_into_the_presets_and_edits_stay(tmp_path, active):
    project = make_project(tmp_path, operator(), *CPP)
    replace(project / "CMakePresets.json", '"ascend310b"', '"ascend310b;ascend610"')
    replace(project / "CMakePresets.json", '"customize"', '"edited"')
    make_project(tmp_path, operator("Bar"), "-m", "1", "-c", "ai_core-ascend310p")
    assert presets(project)["ASCEND_COMPUTE_UNIT"] == "ascend310b;ascend310p;ascend610"
    assert run_cli("remove", "Foo", "-out", project).code == 0
    assert (presets(project)["ASCEND_COMPUTE_UNIT"], presets(project)["vendor_name"]) == (
        "ascend310p;ascend610",
        "edited",
    )
    replace(project / "msopgen.yaml", "vendor: customize", "vendor: acme")
    assert run_cli("update", project).code == 0
    assert presets(project)["vendor_name"] == "acme"


@pytest.mark.parametrize("place", PLACES)
def test_with_no_toolkit_the_build_files_come_when_it_is_compiled(tmp_path, place):
    project = make_project(tmp_path, operator(), *CPP, "--layout", "opbuild")
    assert not files_in(project) & BUILD_FILES
    assert run_cli("check", project).code == 0
    package, notes = compiled(project, "-c", old_toolkit(tmp_path / "cann", place))
    assert package == "customize ascend310b plugin foo.cpp" and "note[build-files-added]" in notes
    before = snapshot(project)
    assert run_cli("update", project).code == 0 and snapshot(project) == before
    other = run_cli("compile", "-i", project, "-q", "-c", old_toolkit(tmp_path / "other"))
    assert "warning[other-toolkit]" in other.err


def test_a_toolkit_with_neither_says_so_and_nothing_is_written(tmp_path, monkeypatch):
    (tmp_path / "runtime").mkdir()
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "runtime"))
    run = run_cli("gen", "-i", write_definition(tmp_path, operator()), "-out", tmp_path / "project", *CPP)
    assert run.code == 0 and "warning[no-build-template]" in run.err
    before = snapshot(tmp_path / "project")
    run = run_cli("compile", "-i", tmp_path / "project")
    assert run.code == 1 and "error[no-build-template]" in run.err and snapshot(tmp_path / "project") == before


def test_bare_ascend_c_sources_get_the_build_that_the_toolkit_has(tmp_path, active):
    bare = only_sources(make_project(tmp_path, operator(), *CPP), "op_host", "op_kernel")
    newer, sources = shutil.copytree(bare, tmp_path / "newer"), snapshot(bare)
    (bare / "op_host/CMakeLists.txt").write_text("target_sources(op_host_aclnn PRIVATE foo.cpp)\n")
    assert "does not call `opbuild`" in run_cli("compile", "-i", bare).err and not (bare / "build.sh").exists()
    (bare / "op_host/CMakeLists.txt").unlink()
    assert compiled(bare)[0] == "customize ascend310b plugin foo.cpp"
    assert sources.items() <= snapshot(bare).items() and not (bare / ".msopgen").exists()

    # As it comes from a repository that leaves out the toolkit's files.
    shutil.rmtree(bare / "cmake")
    replace(bare / "CMakePresets.json", '"customize"', '"theirs"')
    assert compiled(bare)[0].startswith("theirs ")

    shutil.copytree(STANDIN / "ASC", active / "lib64/cmake/ASC")
    (newer / "op_host/foo.cpp").write_text(OP_DEF)
    assert compiled(newer)[0].startswith("package customize ascend310p\n")


@needs_build_tools
def test_bare_tbe_sources_build(tmp_path):
    bare = only_sources(make_project(tmp_path, ADD, "-c", "ai_core-ascend310p"), "tbe", "op_proto")
    (bare / "op_proto/add.cc").write_text("")
    toolkit = mock_toolkit(tmp_path / "cann", "2023")
    (bare / "CMakeLists.txt").write_text("project(theirs)\n")
    run = run_cli("compile", "-i", bare, "-c", toolkit)
    assert run.code == 1 and "error[no-build-script]" in run.err and not (bare / "build.sh").exists()

    (bare / "CMakeLists.txt").unlink()
    (bare / "op_proto/util").mkdir()
    (bare / "op_proto/util/util.cc").touch()
    run = run_cli("compile", "-i", bare, "-c", toolkit, "-q")
    assert run.code == 0 and "util.cc: warning[step-left]" in run.err
    assert "vendors/customize/op_impl/ai_core/tbe/customize_impl/add.py" in succeed(package_of(bare), "--list").stdout

    succeed("sed", "-i", "s/vendor_name=customize/vendor_name=acme/", bare / "build.sh")
    assert run_cli("compile", "-i", bare, "-c", toolkit, "-q").code == 0
    assert "vendors/acme/op_impl/ai_core/tbe/acme_impl/add.py" in succeed(package_of(bare), "--list").stdout


def test_a_deleted_script_of_msopgens_own_is_not_replaced_behind_its_back(tmp_path, active):
    project = make_project(tmp_path, ADD)
    (project / "build.sh").unlink()
    assert "update --restore" in run_cli("compile", "-i", project).err


def test_the_layout_is_switched_in_the_settings_and_edits_are_saved(tmp_path, active):
    root = make_project(tmp_path, operator(), *CPP, "--layout", "asc")
    replace(root / "CMakeLists.txt", "project(", "# mine\nproject(")
    (kernel,) = root.glob("op_kernel/*.cpp")
    kernel.write_text(kernel.read_text() + "// mine\n")
    for old, new in [("ascendc", "opbuild"), ("opbuild", "asc")]:
        replace(root / "msopgen.yaml", f"layout: {old}", f"layout: {new}")
        run = run_cli("update", root)
        assert run.code == 0, run.err
        if new == "opbuild":
            assert "# mine" in (root / "CMakeLists.txt.orig").read_text()
            prepare(root)
        fresh = snapshot(make_project(tmp_path / new, operator(), *CPP, "--layout", new))
        ours = snapshot(root)
        differing = [path for path in fresh if fresh[path] != ours.get(path) and not path.startswith(".msopgen")]
        assert differing == ["msopgen.yaml", f"op_kernel/{kernel.name}"] and "// mine" in kernel.read_text()
        assert run_cli("check", root).code == 0 and "up to date" in run_cli("update", root).out
