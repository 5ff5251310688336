"""Several versions of msopgen meet in one project."""

import re
import shutil
import subprocess

import pytest

import msopgen
from msopgen.workspace import versions
from msopgen.workspace.state import State
from msopgen.workspace.tree import Tree
from tests.projects.samples import append, edit, gen, operator, refused, update
from tests.projects.test_version_control import commit, git, needs_git
from tests.support.projects import make_project, run_cli, snapshot, write_definition

HEADER = "cpukernel/impl/msopgen/call.h"


@pytest.mark.parametrize("command", ["gen", *(pytest.param(c, marks=pytest.mark.slow) for c in ("update", "remove"))])
def test_a_release_refuses_to_change_the_project_and_names_the_version(release, tmp_path, command):
    root = make_project(tmp_path, operator())
    another = write_definition(tmp_path, operator("Another"))
    arguments = {"gen": ("-i", another, "-m", "1", "-out"), "update": (), "remove": ("Add", "-out")}[command]
    before = snapshot(root)
    with pytest.raises(AssertionError, match=rf"needs-msopgen-{msopgen.__version__}\.base.*\n *help: upgrade msopgen"):
        release.python("-m", "msopgen", command, *arguments, root)
    assert snapshot(root) == before


def test_only_a_change_raises_the_version_and_older_ones_then_refuse(tmp_path, monkeypatch):
    root = make_project(tmp_path, operator())
    before = snapshot(root)
    with monkeypatch.context() as later:
        later.setattr(versions, "__version__", "0.10.0rc1")
        update(root)
        assert snapshot(root) == before
        append(root, operator("Mul"))
    commands = [
        lambda: gen(root, operator("Sub"), "-m", "1"),
        lambda: run_cli("update", root),
        lambda: run_cli("remove", "Add", "-out", root),
        lambda: run_cli("check", root),
    ]
    for command in commands:
        assert "needs msopgen 0.10.0 or later" in refused(root, "newer-state", command).err
    edit(root / "msopgen.yaml", "vendor:", "a_later_key: 1\nvendor:")
    assert "a_later_key" not in refused(root, "newer-state", commands[1]).err


@pytest.mark.parametrize("command", ["gen", pytest.param("remove", marks=pytest.mark.slow)])
def test_any_change_upgrades_the_whole_project_and_says_so_once(release, tmp_path, command):
    source = write_definition(tmp_path, [operator(), operator("Mul")])
    root = release.gen(source, tmp_path / "project", "-c", "aicpu", "--all")
    run = run_cli("check", root)
    assert (run.code, run.err.count("error["), "run `msopgen update`" in run.err) == (1, 1, True)
    run = append(root, operator("Sub")) if command == "gen" else run_cli("remove", "Mul", "-out", root)
    assert "note[upgraded]" in run.err and "older versions then refuse it" in run.err
    assert run_cli("check", root).code == 0 and "upgraded" not in append(root, operator("Div")).err


def test_a_stored_project_keeps_the_support_and_the_edits_that_it_may_need(release, tmp_path):
    root = release.gen(write_definition(tmp_path, operator()), tmp_path / "project", "-c", "aicpu")
    edit(root / "op_proto/add.cc", "namespace ge {", 'namespace ge {\nstatic_assert(true, "mine");')
    (root / HEADER).write_text("// Our licence\n" + (root / HEADER).read_text())
    had = {path for path in snapshot(root) if path.startswith("op_proto/")}
    update(root)
    assert had <= snapshot(root).keys() and (root / HEADER).read_text().startswith("// Our licence\n")
    assert "up to date" in update(root).out and list(root.glob(".msopgen/shared/needs-msopgen-*"))


@needs_git
@pytest.mark.slow
@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("flags", [("-c", "aicpu"), ("-c", "ai_core-ascend910b4", "-lan", "cpp")])
def test_update_settles_the_support_of_branches_by_two_versions(first_release, later_release, tmp_path, flags, style):
    root = first_release.gen(write_definition(tmp_path, operator()), tmp_path / "project", *flags)
    git(root, "init", "-b", "main")
    commit(root)
    git(root, "checkout", "-b", "older")
    later_release.gen(write_definition(tmp_path, operator("Mul")), root, "-m", "1")
    commit(root)
    git(root, "checkout", "main")
    append(root, operator("Sub"))
    commit(root)
    with pytest.raises(subprocess.CalledProcessError):
        git(root, "-c", f"merge.conflictStyle={style}", "merge", "older")
    shutil.rmtree(root / ".git")
    update(root)
    fresh = make_project(tmp_path / "fresh", [operator(name) for name in ("Add", "Mul", "Sub")], *flags)
    ours, theirs = ({k: v for k, v in snapshot(at).items() if "needs-msopgen" not in k} for at in (root, fresh))
    assert [path for path in {*ours, *theirs} if ours.get(path) != theirs.get(path) and ".msopgen/" not in path] == []


@needs_git
def test_an_edit_in_conflicted_support_is_not_settled_away(tmp_path):
    root = make_project(tmp_path, operator())
    git(root, "init", "-b", "main")
    commit(root)
    original = (root / HEADER).read_text()
    for name in ("one", "two"):
        git(root, "checkout", "-b", name, "main")
        override = tmp_path / "ours/aicpu/support/call.h"
        override.parent.mkdir(parents=True, exist_ok=True)
        override.write_text(
            original.partition("\n")[2].replace("namespace msopgen {", f"namespace msopgen {{  // {name}")
        )
        append(root, operator(), "--templates", tmp_path / "ours")
        commit(root)
    with pytest.raises(subprocess.CalledProcessError):
        git(root, "merge", "one")
    conflicted = (root / HEADER).read_text()
    for edited in (conflicted + "// mine\n", conflicted.replace('#include "ports.h"\n', "")):
        (root / HEADER).write_text(edited)
        refused(root, "conflict", lambda: run_cli("update", root))
    (root / HEADER).write_text(conflicted)
    update(root)
    assert (root / HEADER).read_text().partition("\n")[2] == override.read_text()


@needs_git
@pytest.mark.slow
def test_conflicts_between_versions_that_marked_nothing_are_settled_too(release, tmp_path):
    root = release.gen(write_definition(tmp_path, operator()), tmp_path / "project", "-c", "aicpu")
    git(root, "init", "-b", "main")
    commit(root)
    for name in ("one", "two"):
        git(root, "checkout", "-b", name, "main")
        state = State(Tree(root))
        texts = {path: f"# {name}\n{state.shared[path]}" for path in ("CMakeLists.txt", "cmake/flags.cmake")}
        state.store_shared({**state.shared, **texts})
        for path, data in [*state.writes.items(), *((path, text.encode()) for path, text in texts.items())]:
            (root / path).write_bytes(data)
        commit(root)
    with pytest.raises(subprocess.CalledProcessError):
        git(root, "merge", "one")
    update(root)
    assert [path for path in texts if re.search("<<<|# one|# two", (root / path).read_text())] == []
