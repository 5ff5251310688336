"""The stored state through commits, checkouts and merges."""

import os
import shutil
import subprocess
from contextlib import suppress

import pytest

from tests.projects.samples import ALPHA, BODY, KERNEL, append, edit, operator, refused, update
from tests.support.projects import make_project, run_cli, snapshot

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=root, env=environment, check=True, capture_output=True)


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-m", "step")


@needs_git
def test_a_crlf_checkout_is_up_to_date_and_merges(project, tmp_path):
    git(project, "init")
    (project / ".git/info").mkdir(exist_ok=True)
    (project / ".git/info/exclude").write_text("*.base\nshared/\n")
    edit(project / "op_proto/add.h", "#include", "// mine\n#include")
    commit(project)
    git(tmp_path, "clone", "-c", "core.autocrlf=true", project, "clone")
    clone = tmp_path / "clone"
    assert b"\r\n" in (clone / ".msopgen/settings.base").read_bytes()
    assert b"\r" not in (clone / "build.sh").read_bytes()
    before = snapshot(clone)
    assert "up to date" in update(clone).out and snapshot(clone) == before
    append(clone, operator(attr=[ALPHA]))
    proto = (clone / "op_proto/add.h").read_bytes()
    assert b"// mine" in proto and b"alpha" in proto and proto.count(b"\n") == proto.count(b"\r\n")


@needs_git
@pytest.mark.parametrize("flags", [["-c", "aicpu", "--bind", "torch"], ["-c", "ai_core-ascend910b4", "-lan", "cpp"]])
def test_two_branches_that_each_append_merge(tmp_path, flags):
    root = make_project(tmp_path, operator(), *flags)
    git(root, "init", "-b", "main")
    commit(root)
    for name in ("Mul", "Mum"):
        git(root, "checkout", "-b", name, "main")
        append(root, operator(name), "-f", "onnx")
        commit(root)
    git(root, "merge", "Mul")
    assert "up to date" in update(root).out


@needs_git
@pytest.mark.parametrize("side", ["--ours", "--theirs"])
def test_update_completes_either_side_of_a_file_that_lists_all_operators(tmp_path, side):
    root = make_project(tmp_path, operator(), "-f", "caffe")
    git(root, "init", "-b", "main")
    commit(root)
    for name in ("Mul", "Sub"):
        git(root, "checkout", "-b", name, "main")
        append(root, operator(name))
        commit(root)
    with pytest.raises(subprocess.CalledProcessError):
        git(root, "merge", "Mul")
    git(root, "checkout", side, "custom.proto")
    update(root)
    assert all(f"message {name}Parameter" in (root / "custom.proto").read_text() for name in ("Add", "Mul", "Sub"))


@needs_git
@pytest.mark.parametrize("side", ["--ours", "--theirs", None])
def test_two_branches_change_one_operator(project, tmp_path, side):
    """Whichever way a generated file was merged, `update` completes it."""
    changed = {"attribute": operator(attr=[ALPHA]), "dtype": operator(types=("float", "int32", "int8"))}
    edit(project / "op_proto/add.h", "#include", "// mine\n#include")
    git(project, "init", "-b", "main")
    commit(project)
    for branch, definition in changed.items():
        git(project, "checkout", "-b", branch, "main")
        append(project, definition)
        commit(project)
    with suppress(subprocess.CalledProcessError):
        git(project, "merge", "attribute")
    assert not any(b"<<<<<<<" in (data or b"") for data in snapshot(project / ".msopgen").values())
    both = operator(types=("float", "int32", "int8"), attr=[ALPHA])
    expected = make_project(tmp_path / "expected", both)
    edit(expected / "op_proto/add.h", "#include", "// mine\n#include")
    for path in ("ops/add.yaml", "op_proto/add.h", "cpukernel/impl/add_args.h"):
        if side and path != "ops/add.yaml":
            git(project, "checkout", "dtype" if side == "--ours" else "attribute", "--", path)
        else:
            shutil.copy(expected / path, project / path)
    update(project)
    assert snapshot(project / "op_proto") == snapshot(expected / "op_proto")
    assert BODY in (project / KERNEL).read_text() and run_cli("check", project).code == 0


@needs_git
def test_committing_only_tracked_files_loses_no_base(project, tmp_path):
    append(project, operator(), "-f", "caffe")
    git(project, "init")
    commit(project)
    append(project, operator(attr=[ALPHA]))
    git(project, "commit", "-am", "step")
    git(tmp_path, "clone", project, "clone")
    assert not append(tmp_path / "clone", operator("Mul")).err.count("not-generated")
    append(tmp_path / "clone", operator())
    assert BODY in (tmp_path / "clone" / KERNEL).read_text()
    assert "alpha" not in (tmp_path / "clone/custom.proto").read_text()


def test_no_tool_takes_the_state_for_a_source(project):
    names = {path.suffix or path.name for path in (project / ".msopgen").rglob("*") if path.is_file()}
    assert names == {".base", ".gitignore", ".gitattributes", ".ignore"}


def test_lost_state_is_rebuilt_and_edits_need_a_word(project):
    before = snapshot(project)
    shutil.rmtree(project / ".msopgen")
    assert KERNEL in refused(project, "would-overwrite", lambda: run_cli("update", project)).err
    update(project, "--on-conflict", "keep")
    assert {path: data for path, data in snapshot(project).items() if "/Add." not in path}.items() <= before.items()
    append(project, operator(attr=[ALPHA]))
    assert BODY in (project / KERNEL).read_text() and "alpha" in (project / "op_proto/add.h").read_text()


@pytest.mark.parametrize("lost", [".msopgen", ".msopgen/operators", ".msopgen/shared"])
def test_an_append_works_without_the_state(project, lost):
    shutil.rmtree(project / lost)
    before = {path: data for path, data in snapshot(project).items() if not path.startswith(".msopgen")}
    append(project, operator("Mul"), "-f", "onnx")
    assert before.items() <= snapshot(project).items()


def test_lost_settings_are_shown(project):
    (project / "msopgen.yaml").unlink()
    assert "\n    units: [aicpu]\n" in refused(project, "not-a-project", lambda: run_cli("update", project)).err


def test_remove_works_without_the_state(project):
    append(project, operator("Mul"))
    shutil.rmtree(project / ".msopgen")
    assert f"kept     {KERNEL}" in run_cli("remove", "Add", "-out", project).out
    assert {path for path in snapshot(project) if "add" in path and path[0] != "."} == {KERNEL, "ops/add.yaml.orig"}


def test_an_operator_without_a_record_stays_in_the_shared_files(tmp_path):
    root = make_project(tmp_path, operator(), "-f", "caffe")
    shutil.rmtree(root / ".msopgen/operators")
    append(root, operator("Mul"))
    assert "message AddParameter" in (root / "custom.proto").read_text()


def test_a_replacement_across_the_project_is_not_undone(project):
    for path in project.rglob("*"):
        if path.is_file():
            path.write_text(path.read_text().replace("opInfo.computeCost=100", "opInfo.computeCost=7"))
    run_cli("update", project)
    assert "computeCost=7" in (project / "cpukernel/op_info_cfg/aicpu_kernel/add.ini").read_text()
