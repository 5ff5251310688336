"""Three-way merge of lines.

Repeated lines let a diff be read in several ways, and a merge that trusts one reading can put a change in the wrong
place. `difflib` and the libraries built on it pick one. Here a line anchors the merge only if every shortest diff
keeps it, so a merge is either clean under all readings or a conflict.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msopgen.workspace.text import split_lines

_WORD = re.compile(r"(\w+)")


class Conflict(NamedTuple):
    line: int  # in the user's file, from 1
    mine: str
    base: str
    new: str

    def __str__(self) -> str:
        return (
            f"<<<<<<< yours\n{self.mine}||||||| last generated\n{self.base}=======\n{self.new}>>>>>>> newly generated\n"
        )


class Merge(NamedTuple):
    text: str  # with markers around each conflict
    conflicts: tuple[Conflict, ...]


def merge(base: str, mine: str, new: str) -> Merge:
    """All three texts are normalised."""
    versions = [split_lines(text) for text in (base, mine, new)]
    base_lines, my_lines, new_lines = versions
    in_mine, in_new = _certain_matches(base_lines, my_lines), _certain_matches(base_lines, new_lines)
    anchors = [(index, in_mine[index], in_new[index]) for index in sorted(in_mine.keys() & in_new.keys())]
    pieces: list[str] = []
    conflicts = []
    starts = [0, 0, 0]
    for ends in (*anchors, tuple(map(len, versions))):
        was, ours, theirs = ("".join(lines[i:j]) for lines, i, j in zip(versions, starts, ends, strict=True))
        if theirs in (was, ours):
            pieces.append(ours)
        elif ours == was:
            pieces.append(theirs)
        else:
            conflicts.append(Conflict(starts[1] + 1, ours, was, theirs))
            pieces.append(str(conflicts[-1]))
        pieces += base_lines[ends[0] : ends[0] + 1]
        starts = [end + 1 for end in ends]
    return Merge("".join(pieces), tuple(conflicts))


def as_conflict(base: str, mine: str, new: str) -> Merge:
    """One conflict from the first line that differs to the last, for changes that only look independent."""
    versions = [split_lines(text) for text in (base, mine, new)]
    head = _common_length(versions)
    tail = _common_length([lines[head:][::-1] for lines in versions])
    was, ours, theirs = ("".join(lines[head : len(lines) - tail]) for lines in versions)
    conflict = Conflict(head + 1, ours, was, theirs)
    lines = versions[0]
    return Merge("".join([*lines[:head], str(conflict), *lines[len(lines) - tail :]]), (conflict,))


def merge_renaming(base: str, mine: str, new: str) -> str | None:
    """If `new` is `base` with some words replaced, `mine` with its generated lines replaced likewise.

    This spares a renamed function from conflicting with its body. None if an old word would be left in the user's own
    lines, where only they can tell what it means.
    """
    old_parts, new_parts = _WORD.split(base), _WORD.split(new)
    if old_parts[::2] != new_parts[::2]:
        return None
    replaced = {old for old, word in zip(old_parts, new_parts, strict=True) if old != word}
    lines = dict(zip(split_lines(base), split_lines(new), strict=True))
    again, result = ("".join(lines.get(line, line) for line in split_lines(text)) for text in (base, mine))
    return result if again == new and replaced.isdisjoint(_WORD.findall(result)) else None


def _common_length(versions: Sequence[Sequence[str]]) -> int:
    differing = (index for index, lines in enumerate(zip(*versions, strict=False)) if len(set(lines)) > 1)
    return next(differing, min(map(len, versions)))


def _certain_matches(base: Sequence[str], other: Sequence[str]) -> dict[int, int]:
    """The pairs of lines that every longest common subsequence has. All of them lie between the two outermost."""
    rows = _length_rows(base, other)
    return dict(
        set(_outermost(base, other, rows, drop_base=True)) & set(_outermost(base, other, rows, drop_base=False))
    )


def _length_rows(base: Sequence[str], other: Sequence[str]) -> list[int]:
    """The table of common lengths, a bit per cell: bit i of row j is set if `base[i]` adds nothing to `other[:j]`."""
    positions: dict[str, int] = {}
    for index, line in enumerate(base):
        positions[line] = positions.get(line, 0) | 1 << index
    everything = (1 << len(base)) - 1
    rows = [everything]
    for line in other:
        row = rows[-1]
        matches = row & positions.get(line, 0)
        rows.append((row + matches | row - matches) & everything)
    return rows


def _outermost(
    base: Sequence[str], other: Sequence[str], rows: Sequence[int], *, drop_base: bool
) -> Iterator[tuple[int, int]]:
    """Walk the table back, dropping a line of the chosen side whenever that costs nothing."""

    def length(i: int, j: int) -> int:
        return i - (rows[j] & (1 << i) - 1).bit_count()

    i, j = len(base), len(other)
    while i and j:
        preferred, fallback = ((i - 1, j), (i, j - 1)) if drop_base else ((i, j - 1), (i - 1, j))
        if length(*preferred) == length(i, j):
            i, j = preferred
        elif base[i - 1] == other[j - 1]:
            i, j = i - 1, j - 1
            yield i, j
        else:
            i, j = fallback
