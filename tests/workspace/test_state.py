import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.diagnostics import MsopgenError
from msopgen.syntax.text import normalise
from msopgen.workspace.state import Record, State
from msopgen.workspace.tree import Tree

# Format 1, as released. Projects hold this text, so it must stay readable.
NAME = "Add.c5573507.base"
RECORD = r"""msopgen state, format 1

388923fb ["facts", "{\"aicpu\": \"\"}"]

df861720 ["path", "ops/add.yaml"]

5c2c65a4 ["imported", "op: Add\n"]

48ada953 ["applied", "op: Add\n"]

0b697268 ["./a/b.h", "one\n\ntwo\n"]

4b9cb28e ["./empty", ""]
"""


def store(root, op_type, facts, record):
    state = State(Tree(root))
    state.store_operator(op_type, facts, record)
    for path, data in state.writes.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).unlink(missing_ok=True)
        if data is not None:
            (root / path).write_bytes(data)
    return State(Tree(root))


def stored(root, text):
    (root / ".msopgen/operators").mkdir(parents=True)
    (root / ".msopgen/operators" / NAME).write_bytes(text.encode())
    return State(Tree(root))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_format_1_is_read(tmp_path, newline):
    state = stored(tmp_path, RECORD.replace("\n", newline))
    assert state.facts() == {"Add": {"aicpu": ""}}
    assert state.record("Add") == Record(
        {"a/b.h": "one\n\ntwo\n", "empty": ""}, "ops/add.yaml", "op: Add\n", "op: Add\n"
    )


@given(st.lists(st.sampled_from(["\n", "|", '00000000 ["./x", ""]', " ", "é", "\x0c", "\u2028", "\r|", "<<<<<<< "])))
def test_any_text_comes_back(tmp_path_factory, pieces):
    text = normalise("".join(pieces))
    record = Record({"a": text, "b": text}, "ops/a.yaml", text, text)
    state = store(tmp_path_factory.mktemp("state"), "A", {"key": text}, record)
    assert (state.record("A"), state.facts()) == (record, {"A": {"key": text}})


@pytest.mark.parametrize("damage", ["three", "t\nwo"])
def test_an_altered_base_counts_as_absent_and_spares_the_others(tmp_path, damage):
    assert stored(tmp_path, RECORD.replace("two", damage)).record("Add").bases == {"empty": ""}


@pytest.mark.parametrize(
    "path", ["../x", "/etc/x", "a/../../x", ".git/config", "a/.GIT/x", ".msopgen/x", "a\\..\\x", ""]
)
def test_an_unsafe_stored_path_is_ignored(tmp_path, path):
    assert store(tmp_path, "A", {}, Record({path: "x\n", "safe": "x\n"})).record("A").bases == {"safe": "x\n"}


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(MsopgenError, match="format 2"):
        stored(tmp_path, RECORD.replace("format 1", "format 2")).facts()


def test_names_that_differ_in_case_get_records_that_do_not(tmp_path):
    for name in ("HardTanh", "Hardtanh"):
        store(tmp_path, name, {}, Record({}))
    assert len({path.name.lower() for path in tmp_path.rglob("operators/*.base")}) == 2
