"""Three-way merge of text. It is as strict as git's, except about the layout of code and neighbouring `.ini` keys.

Merge libraries trust one reading of a diff, and so can misplace a change among repeated lines: see `matching`.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msopgen.syntax.text import normalise, split_lines
from msopgen.workspace.ini_merge import merge_ini
from msopgen.workspace.matching import certain_matches
from msopgen.workspace.pieces import Piece, Splitter, layout_free, lines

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


def merge_file(path: str, base: str, mine: str, new: str) -> Merge:
    """By lines, and where those conflict, in the way that suits the kind of file. All three texts are normalised."""
    by_lines = merge(base, mine, new)
    if by_lines.conflicts and (statements := layout_free(path)):
        by_statements = _merge_statements(statements, base, mine, new)
        if by_statements and _extent(by_statements) < _extent(by_lines):
            return by_statements
    if by_lines.conflicts and path.endswith(".ini") and (text := merge_ini(base, mine, new)) is not None:
        return Merge(text, ())
    return by_lines


def merge(base: str, mine: str, new: str) -> Merge:
    return _assemble(_merge_pieces(*map(lines, (base, mine, new))))


def as_conflict(base: str, mine: str, new: str) -> Merge:
    """One conflict from the first line that differs to the last, for changes that only look independent."""
    versions = [split_lines(text) for text in (base, mine, new)]
    head = _common_length(versions)
    tail = _common_length([version[head:][::-1] for version in versions])
    was, ours, theirs = ("".join(version[head : len(version) - tail]) for version in versions)
    conflict = Conflict(head + 1, ours, was, theirs)
    first = versions[0]
    return Merge("".join([*first[:head], str(conflict), *first[len(first) - tail :]]), (conflict,))


def merge_renaming(path: str, base: str, mine: str, new: str) -> str | None:
    """If `new` is `base` with some words replaced, `mine` with its generated parts replaced likewise.

    This spares a renamed function from conflicting with its body. None if an old word would be left in the user's own
    lines, where only they can tell what it means.
    """
    old_parts, new_parts = _WORD.split(base), _WORD.split(new)
    if old_parts[::2] != new_parts[::2]:
        return None
    replaced = {old for old, word in zip(old_parts, new_parts, strict=True) if old != word}
    for split in filter(None, (lines, layout_free(path))):
        words = {old.key: _WORD.findall(piece.text) for old, piece in zip(split(base), split(new), strict=True)}
        result = _reworded(mine, split, words)
        if _reworded(base, split, words) == new and replaced.isdisjoint(_WORD.findall(result)):
            return result
    return None


def _reworded(text: str, split: Splitter, words: Mapping[Hashable, list[str]]) -> str:
    result: list[str] = []
    for piece in split(text):
        parts = _WORD.split(piece.text)
        parts[1::2] = words.get(piece.key, parts[1::2])
        result += parts
    return "".join(result)


def _merge_statements(statements: Splitter, base: str, mine: str, new: str) -> Merge | None:
    """None if the joined text reads differently from its pieces, as when a directive would not start its line."""
    parts = list(_merge_pieces(*map(statements, (base, mine, new))))
    merged = _assemble(parts)
    pieces = [part for part in parts if isinstance(part, Piece)]
    return merged if merged.conflicts or _keys(statements(merged.text)) == _keys(pieces) else None


def _extent(merged: Merge) -> int:
    return sum(str(conflict).count("\n") for conflict in merged.conflicts)


def _merge_pieces(base: list[Piece], mine: list[Piece], new: list[Piece]) -> Iterator[Piece | Conflict]:
    """Whatever the generator has not changed comes from the user's text."""
    in_mine, in_new = (certain_matches(_keys(base), _keys(other)) for other in (mine, new))
    anchors = [(index, in_mine[index], in_new[index]) for index in sorted(in_mine.keys() & in_new.keys())]
    versions, starts = (base, mine, new), [0, 0, 0]
    for ends in (*anchors, tuple(map(len, versions))):
        was, ours, theirs = (pieces[i:j] for pieces, i, j in zip(versions, starts, ends, strict=True))
        if _keys(theirs) in (_keys(was), _keys(ours)):
            yield from ours
        elif _keys(ours) == _keys(was):
            yield from theirs
        else:
            line = _text(mine[: starts[1]]).count("\n") + 1
            yield Conflict(line, *(normalise(_text(side)) for side in (ours, was, theirs)))
        yield from mine[ends[1] : ends[1] + 1]
        starts = [end + 1 for end in ends]


def _assemble(parts: Iterable[Piece | Conflict]) -> Merge:
    text, conflicts = "", []
    for part in parts:
        if isinstance(part, Conflict):
            conflicts.append(part)
            text = normalise(text) + str(part)
        else:
            text += part.text
    return Merge(normalise(text), tuple(conflicts))


def _keys(pieces: Iterable[Piece]) -> list[Hashable]:
    return [piece.key for piece in pieces]


def _text(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def _common_length(versions: Sequence[Sequence[str]]) -> int:
    differing = (index for index, row in enumerate(zip(*versions, strict=False)) if len(set(row)) > 1)
    return next(differing, min(map(len, versions)))
