import random
import shutil
import subprocess
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.workspace.matching import certain_matches
from msopgen.workspace.merge import as_conflict, merge, merge_renaming

texts = st.lists(st.sampled_from(["a\n", "b\n", "}\n", "\n"]), max_size=8).map("".join)


def lines(letters):
    return "".join(f"{letter}\n" for letter in letters)


@pytest.mark.parametrize(
    ("mine", "new", "merged"),
    [
        ("aXcde", "abcYe", "aXcYe"),
        ("Xabcde", "abcdeY", "XabcdeY"),
        ("acde", "abcd", "acd"),
        ("aXcde", "aXcdY", "aXcdY"),
    ],
)
def test_separate_changes_are_both_kept(mine, new, merged):
    assert merge(lines("abcde"), lines(mine), lines(new)) == (lines(merged), ())


@pytest.mark.parametrize(("mine", "new"), [("abXde", "abYde"), ("aXcde", "abYde"), ("abXcde", "abYcde"), ("", "abYde")])
def test_changes_that_touch_conflict(mine, new):
    assert len(merge(lines("abcde"), lines(mine), lines(new)).conflicts) == 1


def test_a_conflict_shows_all_three_versions_and_its_line():
    merged = merge(lines("abc"), lines("ZaXc"), lines("aYc"))
    assert merged.conflicts[0].line == 3
    assert merged.text == "Z\na\n<<<<<<< yours\nX\n||||||| last generated\nb\n=======\nY\n>>>>>>> newly generated\nc\n"


def test_a_forced_conflict_spans_both_changes():
    (conflict,) = as_conflict(lines("abcd"), lines("aXbcd"), lines("abcYd")).conflicts
    assert conflict == (2, lines("Xbc"), lines("bc"), lines("bcY"))


@pytest.mark.parametrize(
    ("mine", "new", "merged"),
    [
        ("def old():\n  mine\n", "def new():\n  todo new\n", "def new():\n  mine\n"),
        ("def old():\n  old()\n", "def new():\n  todo new\n", None),
        ("def old(x):\n  mine\n", "def new():\n  todo new\n", None),
        ("def old():\n  mine\n", "def new(x):\n  todo new\n", None),
    ],
)
def test_a_pure_renaming_passes_over_edits_that_do_not_use_the_name(mine, new, merged):
    assert merge_renaming("a.py", "def old():\n  todo old\n", mine, new) == merged


@given(texts, texts)
def test_a_change_on_one_side_or_the_same_on_both_is_taken(base, other):
    assert merge(base, other, base) == merge(base, base, other) == merge(base, other, other) == (other, ())


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_anchors_are_what_all_longest_matchings_share(a, b):
    @cache
    def longest(i, j):
        if i == len(a) or j == len(b):
            return {frozenset()}
        found = longest(i + 1, j) | longest(i, j + 1)
        if a[i] == b[j]:
            found |= {rest | {(i, j)} for rest in longest(i + 1, j + 1)}
        return {matching for matching in found if len(matching) == max(map(len, found))}

    assert set(certain_matches(a, b).items()) == frozenset.intersection(*longest(0, 0))


def edited(rng, base, vocabulary):
    result = list(base)
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(result))
        result[start : start + rng.randint(0, 3)] = rng.choices(vocabulary, k=rng.randint(0, 3))
    return result


@pytest.mark.skipif(not shutil.which("git"), reason="git is the reference")
@pytest.mark.parametrize("cases", [300, pytest.param(10_000, marks=pytest.mark.slow)])
def test_a_clean_merge_is_the_one_git_makes(tmp_path, cases):
    rng, ours_clean, gits_clean = random.Random(cases), 0, 0
    for _ in range(cases):
        # From nothing but repeated lines, where diffs are most ambiguous, to code-like text.
        vocabulary = ["}\n", "\n"] * rng.randint(1, 8) + [f"line {n}\n" for n in range(rng.choice([1, 4, 40, 200]))]
        base = rng.choices(vocabulary, k=rng.randint(0, 60))
        versions = {"mine": edited(rng, base, vocabulary), "base": base, "new": edited(rng, base, vocabulary)}
        for name, version in versions.items():
            (tmp_path / name).write_text("".join(version))
        git = subprocess.run(["git", "merge-file", "-p", *versions], cwd=tmp_path, capture_output=True, text=True)
        merged = merge(*("".join(versions[name]) for name in ("base", "mine", "new")))
        if not merged.conflicts:
            assert (git.returncode, git.stdout) == (0, merged.text), versions
        ours_clean += not merged.conflicts
        gits_clean += git.returncode == 0
    print(f"clean: {ours_clean} here, {gits_clean} in git, of {cases}")
    assert ours_clean >= 0.8 * gits_clean > 0.3 * cases
