import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from msopgen.workspace.yaml_merge import merge_documents, rewrite


def named(*names):
    return {"items": [{"name": name} for name in names]}


def merged(base, mine, new, prefer_new=False):
    clashes = []
    return merge_documents(base, mine, new, clashes, prefer_new=prefer_new), [clash.path for clash in clashes]


@pytest.mark.parametrize(
    ("mine", "new", "result"),
    [("abX", "abY", "abXY"), ("aXb", "Yab", "YaXb"), ("baX", "abY", "baXY"), ("abX", "ba", "baX"), ("abX", "b", "bX")],
)
def test_lists_merge_by_name(mine, new, result):
    assert merged(named(*"ab"), named(*mine), named(*new)) == (named(*result), [])


def test_both_sides_can_start_a_list():
    assert merged({}, named("a"), named("b")) == (named("a", "b"), [])


@pytest.mark.parametrize("prefer_new", [False, True])
def test_two_values_for_one_key_clash(prefer_new):
    assert merged({"k": [1]}, {"k": [1, 2]}, {"k": [1, 3]}, prefer_new) == ({"k": [1, 2 + prefer_new]}, [("k",)])


def test_deleting_what_the_user_changed_clashes():
    mine = {"items": [{"name": "a", "doc": "mine"}]}
    assert merged(named("a"), mine, named()) == (mine, [("items", "a")])


def meaning(path, key):
    return {"dtype": "type", "shape": None}.get(key, key)


def test_a_rewrite_keeps_comments_spellings_and_unknown_keys():
    mine = """\
# top
doc: |  # on a block
  # not a comment
items:
  # above a
  - name: a  # beside a
    shape: [8]
    dtype: [x]
  - {name: gone, shape: [2]}  # orphan
"""
    before = "doc: '# not a comment'\nitems: [{name: a, type: [x]}, {name: gone}]\n"
    after = "doc: '# not a comment'\nitems:\n  - name: a\n    type: [x, y]\n  - name: new\n"
    kept = mine[: mine.index("  - {")].replace("[x]", "[x, y]")
    assert rewrite(mine, before, after, meaning) == f"{kept}  - name: new\n# orphan\n# gone.shape: [2]\n"


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=6), st.lists(st.sampled_from("abc"), unique=True))
def test_no_comment_is_lost_and_the_meaning_stays(comments, names):
    lines = ["op: A", "items:", "  - name: a", "    type: [x]", "  - name: b", "    doc: 'a # b'"]
    for number, (line, trailing) in enumerate(comments):
        lines[line] = f"{lines[line]} # note {number}." if trailing else f"# note {number}.\n{lines[line]}"
    target = yaml.safe_dump({"op": "A", **named(*names)})
    mine = "\n".join(lines) + "\n"
    result = rewrite(mine, yaml.safe_dump(yaml.safe_load(mine)), target, meaning)
    assert yaml.safe_load(result) == yaml.safe_load(target)
    assert all(result.count(f"# note {number}.") == 1 for number in range(len(comments)))
