"""Nothing is written outside the project, whatever links or stored state say."""

import json
import shutil

import pytest

from msopgen.workspace.state import State
from msopgen.workspace.tree import Tree
from tests.projects.samples import ALPHA, append, gen, operator, refused, update
from tests.support.projects import run_cli, snapshot


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/victim").write_text("text\n")
    return tmp_path / "outside"


def link(path, target):
    shutil.move(path, target)
    path.symlink_to(target)


@pytest.mark.parametrize("path", ["op_proto", "op_proto/add.h", "ops/add.yaml", ".msopgen", ".msopgen/operators"])
def test_a_link_out_of_the_project_is_not_written_through(project, outside, path):
    link(project / path, outside / "moved")
    before = snapshot(outside)
    refused(project, "outside-project", lambda: gen(project, operator(attr=[ALPHA]), "-m", "1"))
    run_cli("remove", "Add", "-out", project)
    assert snapshot(outside) == before


def test_a_dangling_link_is_not_written_through(project, outside):
    (project / "op_proto/mul.h").symlink_to(outside / "new")
    refused(project, "outside-project", lambda: gen(project, operator("Mul"), "-m", "1"))
    assert not (outside / "new").exists()


@pytest.mark.parametrize("path", ["op_proto", "op_proto/add.h"])
def test_a_link_inside_the_project_is_followed(project, path):
    link(project / path, project / "moved")
    append(project, operator(attr=[ALPHA]))
    assert (project / path).is_symlink() and "alpha" in (project / "op_proto/add.h").read_text()


def test_the_project_itself_may_be_behind_a_link(project, tmp_path):
    (tmp_path / "alias").symlink_to(project)
    append(tmp_path / "alias", operator("Mul"))
    assert (project / "op_proto/mul.h").exists()


def test_stored_paths_cannot_delete_outside(project, outside):
    (project / "door").symlink_to(outside)
    state = State(Tree(project))
    record = state.record("Add")
    extra = dict.fromkeys(["../outside/victim", str(outside / "victim"), "door/victim"], "text\n")
    state.store_operator("Add", state.facts()["Add"], record._replace(bases={**record.bases, **extra}))
    for path, data in state.writes.items():
        (project / path).write_bytes(data)
    update(project)
    assert snapshot(outside) == {"victim": b"text\n"}


@pytest.mark.parametrize("trick", ["parent", "absolute", "through a link", "staged link", "git", "garbage"])
def test_a_journal_that_came_with_a_checkout_is_not_obeyed(project, outside, trick):
    pending = project / ".msopgen/pending"
    (pending / "old/door").mkdir(parents=True)
    (pending / "old/door/victim").write_text("text\n")
    (project / "door").symlink_to(outside)
    paths = {"parent": "../outside/victim", "absolute": str(outside / "victim"), "through a link": "door/victim"}
    journal = {"format": 1, "intent": "update", "delete": [paths[trick]] if trick in paths else []}
    (pending / "journal.json").write_text("[" if trick == "garbage" else json.dumps(journal))
    if trick == "staged link":
        (pending / "new").symlink_to(outside)
    if trick == "git":
        (pending / "new/.git/hooks").mkdir(parents=True)
    refused(project, "bad-journal", lambda: run_cli("update", project))
    assert snapshot(outside) == {"victim": b"text\n"}


def test_leftover_staging_is_removed_without_following_it(project, outside):
    (project / ".msopgen/staging").symlink_to(outside)
    append(project, operator("Mul"))
    assert snapshot(outside) == {"victim": b"text\n"}
