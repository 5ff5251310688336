"""Finding the toolkit, which build.sh and msopgen must do alike, and `msopgen compile`."""

import os
import shutil
from unittest import mock

import pytest

from msopgen.host.build.toolkit import find_toolkit
from msopgen.project.package import cautions
from tests.graph.definitions import unary
from tests.package.helpers import ADD, run, succeed
from tests.support.projects import make_project, run_cli
from tests.support.toolkits import LAYOUTS, mock_toolkit, needs_build_tools

ORDER = ("BASE_LIBS_PATH", "ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_AICPU_PATH", "ASCEND_OPP_PATH")


@pytest.mark.parametrize("flags", [(), ("-c", "ai_core-ascend310p", "-lan", "cpp")], ids=["classic", "ascendc"])
def test_the_script_and_msopgen_choose_the_same_toolkit(tmp_path, monkeypatch, flags):
    project = make_project(tmp_path, ADD, *flags)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/cmake").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    # Each outranks those before it.
    for name in ("home/Ascend/ascend-toolkit/latest", "home/Ascend/cann", *reversed(ORDER)):
        root = tmp_path / name
        root.mkdir(parents=True)
        if name in ORDER:
            monkeypatch.setenv(name, f"{root}/opp/" if name == "ASCEND_OPP_PATH" else str(root))
        assert find_toolkit().root == root
        assert f"toolkit at {root}\n" in run(project / "build.sh").stdout


@needs_build_tools
@pytest.mark.parametrize("layout", LAYOUTS)
def test_headers_are_found_in_each_layout(tmp_path, layout):
    toolkit = find_toolkit(mock_toolkit(tmp_path / "cann", layout))
    assert [(folder / "register/register.h").is_file() for folder in toolkit.graph_includes] == [True]
    for header in ("cpu_kernel.h", "cpu_tensor.h"):
        assert any((folder / header).is_file() for folder in toolkit.kernel_includes)


def test_with_no_toolkit_both_say_that_tests_need_none(tmp_path):
    project = make_project(tmp_path, ADD)
    script, command = run(project / "build.sh"), run_cli("compile", "-i", project)
    assert script.returncode == 1 and "msopgen test needs no toolkit" in script.stderr
    assert command.code == 1 and "error[no-toolkit]" in command.err and "`msopgen test` needs no toolkit" in command.err


def test_a_missing_active_toolkit_does_not_fall_back_to_another(tmp_path, monkeypatch):
    project = make_project(tmp_path, ADD)
    (tmp_path / "home/Ascend/cann").mkdir(parents=True)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "gone"))
    assert "no CANN toolkit at" in run(project / "build.sh").stderr
    assert "gone, where ASCEND_HOME_PATH points" in run_cli("compile", "-i", project).err


@pytest.fixture
def foreign(tmp_path):
    """A project whose build.sh is not msopgen's, nor executable."""
    (tmp_path / "cann").mkdir()
    (tmp_path / "theirs/build_out").mkdir(parents=True)
    return tmp_path / "theirs"


def test_compile_hands_the_chosen_toolkit_to_any_script(foreign, tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", "/other")
    monkeypatch.setenv("ASCEND_TENSOR_COMPILER_INCLUDE", "/other/include")
    monkeypatch.chdir(tmp_path)
    (foreign / "build.sh").write_text(
        'echo "$ASCEND_HOME_PATH $ASCEND_OPP_PATH $ASCEND_TENSOR_COMPILER_INCLUDE." > build_out/custom_opp_x.run'
    )
    result = run_cli("compile", "-i", "theirs", "-c", "cann")
    assert result.out == "To install the package, run: theirs/build_out/custom_opp_x.run\nCompilation completed.\n"
    assert (foreign / "build_out/custom_opp_x.run").read_text() == f"{tmp_path}/cann {tmp_path}/cann/opp .\n"


def test_a_script_that_only_claims_success_has_failed(foreign, tmp_path):
    (foreign / "build_out/custom_opp_old.run").touch()
    (foreign / "build.sh").write_text("echo 'kernel.cc: error'; exit 0")
    result = run_cli("compile", "-i", foreign, "-c", tmp_path / "cann", "-q")
    assert result.code == 1 and "wrote no package" in result.err and "kernel.cc: error" in result.err


def test_compile_warns_of_a_built_in_name_and_refuses_a_forgotten_update(tmp_path):
    project = make_project(tmp_path, ADD)
    (project / "build.sh").write_text("mkdir -p build_out; mktemp build_out/XXXX.run")
    header = tmp_path / "cann/opp/built-in/op_proto/inc/math_ops.h"
    header.parent.mkdir(parents=True)
    header.write_text("// REG_OP(Add)\nREG_OP(AddN)\n")
    assert run_cli("compile", "-i", project, "-c", tmp_path / "cann", "-q").err == ""
    header.write_text("REG_OP(Add)\n")
    result = run_cli("compile", "-i", project, "-c", tmp_path / "cann", "-q")
    assert result.code == 0 and "warning[built-in-name]" in result.err
    text = (project / "ops/add.yaml").read_text()
    for name, edited in (
        ("add", text.replace("broadcast(x, y)", "x")),
        ("other", text.replace("op: Add", "op: Other")),
    ):
        (project / f"ops/{name}.yaml").write_text(edited)
        result = run_cli("compile", "-i", project, "-c", tmp_path / "cann", "-q")
        assert result.code == 1 and f"{name}.yaml:" in result.err and "error[stale-package]" in result.err


def test_the_warnings_of_compile_list_no_folder_again_for_each_operator(tmp_path):
    def listings(count):
        project = make_project(tmp_path / str(count), [unary(f"Op{number}") for number in range(count)])
        with mock.patch("os.listdir", wraps=os.listdir) as listdir:
            assert cautions(project) == []
        return listdir.call_count

    assert listings(4) == listings(2) > 0


def test_compile_needs_a_project(tmp_path):
    for folder in (tmp_path / "nowhere", tmp_path):
        result = run_cli("compile", "-i", folder)
        assert result.code == 1 and "error[no-build-script]" in result.err


def test_a_path_that_cmake_would_misread_is_refused_before_anything_is_written(tmp_path):
    project = make_project(tmp_path, ADD)
    (tmp_path / "cann").mkdir()
    for name in ("a;b", "a${x}b", "a[b", 'a"b', "a:b", "a\nb"):
        project = project.rename(tmp_path / name)
        result = run(project / "build.sh", ASCEND_HOME_PATH=tmp_path / "cann")
        assert result.returncode == 1 and "which the build cannot handle" in result.stderr
        assert not (project / "build_out").exists()
    project = project.rename(tmp_path / "a;b")
    (project / "build.sh").write_text("touch ran")
    assert "splits a path at `;`" in run_cli("compile", "-i", project, "-c", tmp_path / "cann").err
    assert not (project / "ran").exists()


def test_an_unknown_option_is_bad_usage(tmp_path):
    assert run(make_project(tmp_path, ADD) / "build.sh", "--fast").returncode == 2


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_the_scripts_pass_shellcheck(tmp_path):
    project = make_project(tmp_path, ADD)
    core = make_project(tmp_path / "core", ADD, "-c", "ai_core-ascend310p", "-lan", "cpp")
    succeed("shellcheck", project / "build.sh", project / "scripts/install.sh", core / "build.sh")
