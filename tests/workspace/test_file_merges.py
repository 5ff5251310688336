"""Merges that know the kind of file: reformatted C++, and `.ini` keys."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.syntax.text import normalise
from msopgen.workspace.merge import merge_file, merge_renaming
from msopgen.workspace.pieces import statements

BASE = """\
#include "a.h"
// The arguments
// of Add.
struct Add {
  const char* name = "a  b";
  int k;
};
int Run(int k) {
  return 0;
}
"""
FORMATTED = """\
#  include "a.h"
// The arguments of Add.
struct Add
{
    const char *name =
        "a  b";
    int k;
};
int Run(int k) { return k * 2; }
"""
INI = "[Add]\nopInfo.cost=100\ninput0.name=x\ninput0.type=A\n"

fragments = ["a", " ", "\n", ";", "{", "}", "(", ")", "//", "/*", "*/", "#", '"', "'", "\\", 'R"(', ')"']
sources = st.lists(st.sampled_from(fragments), max_size=14).map(lambda parts: normalise("x" + "".join(parts)))


def test_a_change_goes_into_reformatted_code_and_the_rest_keeps_its_layout():
    new = BASE.replace("  int k;\n", "  int k;\n  float alpha;  // new\n")
    merged = merge_file("a.cc", BASE, FORMATTED, new)
    assert merged == (FORMATTED.replace("    int k;\n", "    int k;\n  float alpha;  // new\n"), ())
    assert merge_file("a.txt", BASE, FORMATTED, new).conflicts


@pytest.mark.parametrize(("old", "mine"), [("int k;", "long k;"), ("int k;", "int k;  // mine"), ("a  b", "a b")])
def test_an_edit_still_conflicts_in_reformatted_code_and_alone(old, mine):
    new = BASE.replace("int k;", "int j;").replace("of Add", "of Sum")
    merged = merge_file("a.cc", BASE, FORMATTED.replace(old, mine), new)
    (conflict,) = merged.conflicts
    assert mine in conflict.mine and "int j;" in conflict.new
    assert "\n<<<<<<< yours\n" in merged.text and "of Sum" in merged.text


def test_a_directive_is_never_joined_to_a_line():
    assert merge_file("a.h", "a;\nb;\n", "a; b;\n", "a;\n#if X\nb;\n#endif\n").conflicts


def test_a_renaming_passes_through_reformatted_code():
    renamed = merge_renaming("a.cc", BASE, FORMATTED, BASE.replace("Add", "Sum").replace("Run", "Go"))
    assert renamed == FORMATTED.replace("Add", "Sum").replace("Run", "Go")


@given(sources)
def test_statements_add_up_to_the_text(text):
    assert "".join(piece.text for piece in statements(text)) == text


@pytest.mark.parametrize(
    ("mine", "new", "merged"),
    [
        (INI + "op.mine=1\n", INI.replace("=A", "=B"), INI.replace("=A", "=B") + "op.mine=1\n"),
        (INI + "op.mine=1\n", INI + "input1.name=y\n", INI + "input1.name=y\nop.mine=1\n"),
        (INI.replace("100", "7"), "[Add]\nopInfo.cost=100\n", "[Add]\nopInfo.cost=7\n"),
        (INI.replace("=", " = "), INI.replace("=A", "=B"), INI.replace("=", " = ").replace(" = A", "=B")),
        (INI.replace("=A", "=C"), INI.replace("=A", "=B"), None),
        (INI.replace("input0.type=A\n", ""), INI.replace("=A", "=B"), None),
        # The user's key would pass to another port.
        (INI.replace("=x\n", "=x\ninput0.format=ND\n"), INI.replace("=x", "=w"), None),
        (INI + "input0.format=ND\n", "[Add]\nopInfo.cost=100\n", None),
        (INI.replace("100", "7"), INI.replace("Add", "Sum"), None),
    ],
)
def test_neighbouring_keys_merge_and_one_key_conflicts(mine, new, merged):
    result = merge_file("a.ini", INI, mine, new)
    assert (None if result.conflicts else result.text) == merged
