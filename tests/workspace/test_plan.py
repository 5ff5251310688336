"""Each row of the table in docs/edits.md, on one file."""

import pytest

from msopgen.diagnostics import Report
from msopgen.model.files import File
from msopgen.workspace.changes import Action, OnConflict
from msopgen.workspace.journal import commit
from msopgen.workspace.plan import Plan
from msopgen.workspace.tree import Tree

BASE, MINE, NEW, BOTH, CLASHING = "a\nb\nc\n", "mine\nb\nc\n", "a\nb\nnew\n", "mine\nb\nnew\n", "new\nb\nc\n"


@pytest.fixture
def apply(tmp_path):
    """Returns the actions, the error codes and the files afterwards."""

    def run(base, disk, new, name="f.cc", **options):
        if disk is not None:
            (tmp_path / name).write_bytes(disk if isinstance(disk, bytes) else disk.encode())
        plan = Plan(Tree(tmp_path), Report(), **options)
        if new is None:
            plan.retire(name, base)
        else:
            plan.generate(File(name, new), base)
        if not plan.report.failed:
            commit(plan.tree, [change for change in plan.changes if change.writes], "test", plan.report)
        files = {path.name: path.read_bytes().decode("latin-1") for path in tmp_path.iterdir()}
        return [change.action for change in plan.changes], [item.code.slug for item in plan.report.errors], files

    return run


@pytest.mark.parametrize(
    ("base", "disk", "new", "action", "after"),
    [
        (None, None, NEW, Action.CREATED, NEW),
        (BASE, MINE, BASE, None, MINE),
        (BASE, BASE, NEW, Action.UPDATED, NEW),
        (BASE, NEW, NEW, None, NEW),
        (BASE, MINE, NEW, Action.MERGED, BOTH),
        (BASE, None, NEW, Action.ABSENT, None),
        (BASE, None, BASE, Action.ABSENT, None),
        (BASE, BASE, None, Action.DELETED, None),
        (BASE, BASE.replace("\n", "\r\n"), None, Action.DELETED, None),
        (BASE, MINE, None, Action.KEPT, MINE),
        (BASE, None, None, None, None),
        (None, NEW, NEW, None, NEW),
    ],
)
def test_the_table(apply, base, disk, new, action, after):
    assert apply(base, disk, new) == ([action] if action else [], [], {"f.cc": after} if after else {})


def test_a_conflict_writes_nothing(apply):
    assert apply(BASE, MINE, CLASHING) == ([Action.CONFLICT], ["conflict"], {"f.cc": MINE})


def test_keep_leaves_the_file(apply):
    assert apply(BASE, MINE, CLASHING, on_conflict=OnConflict.KEEP) == ([Action.KEPT], [], {"f.cc": MINE})


def test_take_never_replaces_an_earlier_backup(apply):
    apply(BASE, MINE, CLASHING, on_conflict=OnConflict.TAKE)
    files = apply(BASE, "other\nb\nc\n", CLASHING, on_conflict=OnConflict.TAKE)[2]
    assert files == {"f.cc": CLASHING, "f.cc.orig": MINE, "f.cc.orig1": "other\nb\nc\n"}


def test_markers_hold_both_sides(apply):
    actions, _, files = apply(BASE, MINE, CLASHING, on_conflict=OnConflict.MARKERS)
    assert actions == [Action.MARKED]
    assert files["f.cc"].startswith("<<<<<<< yours\nmine\n") and "=======\nnew\n>>>>>>>" in files["f.cc"]


@pytest.mark.parametrize("choice", OnConflict)
def test_no_flag_overwrites_a_file_without_a_base(apply, choice):
    _, errors, files = apply(None, MINE, NEW, on_conflict=choice)
    assert files == {"f.cc": MINE}
    assert errors == ([] if choice is OnConflict.KEEP else ["would-overwrite"])


def test_restore_brings_a_deleted_file_back(apply):
    assert apply(BASE, None, BASE, restore=True)[2] == {"f.cc": BASE}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_merge_keeps_the_encoding_and_line_ends(apply, encoding, newline):
    def saved(text):
        return text.replace("mine", "// 我的注释").replace("\n", newline).encode(encoding)

    assert apply(BASE, saved(MINE), NEW)[2] == {"f.cc": saved(BOTH).decode("latin-1")}


def test_a_missing_last_newline_is_no_edit(apply):
    assert apply(BASE, BASE.rstrip(), NEW)[0] == [Action.UPDATED]


@pytest.mark.parametrize(
    ("name", "pattern", "mine", "new"),
    [
        ("f.ini", "[Op]\n{}a=1\nb=2\n{}c=3\n", "key=1\n", "key=2\n"),
        ("f.json", '{{\n{}"a": 1,\n"b": 2,\n{}"c": 3\n}}\n', '"key": 1,\n', '"key": 2,\n'),
        ("f.py", "def f(\n{}    a,\n    b,\n{}):\n    pass\n", "    key=1,\n    *,\n", "    *rest,\n"),
    ],
)
def test_a_merge_that_no_longer_parses_is_a_conflict(apply, name, pattern, mine, new):
    versions = pattern.format("", ""), pattern.format(mine, ""), pattern.format("", new)
    assert apply(*versions, name=name) == ([Action.CONFLICT], ["conflict"], {name: versions[1]})
    assert "<<<<<<<" in apply(*versions, name=name, on_conflict=OnConflict.MARKERS)[2][name]


def test_a_replaced_file_keeps_its_mode(apply, tmp_path):
    (tmp_path / "f.cc").touch(0o700)
    apply(BASE, MINE, NEW)
    assert (tmp_path / "f.cc").stat().st_mode & 0o777 == 0o700
