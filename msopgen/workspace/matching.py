"""Which lines of two texts are certainly the same lines.

Repeated lines let a diff be read in several ways, and a merge that trusts one reading can put a change in the wrong
place. `difflib` and the libraries built on it pick one. Here a line anchors the merge only if every shortest diff
keeps it, so a merge is either clean under all readings or a conflict.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence


def certain_matches(base: Sequence[Hashable], other: Sequence[Hashable]) -> dict[int, int]:
    """The pairs of lines that every longest common subsequence has. All of them lie between the two outermost."""
    rows = _length_rows(base, other)
    return dict(
        set(_outermost(base, other, rows, drop_base=True)) & set(_outermost(base, other, rows, drop_base=False))
    )


def _length_rows(base: Sequence[Hashable], other: Sequence[Hashable]) -> list[int]:
    """The table of common lengths, a bit per cell: bit i of row j is set if `base[i]` adds nothing to `other[:j]`."""
    positions: dict[Hashable, int] = {}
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
    base: Sequence[Hashable], other: Sequence[Hashable], rows: Sequence[int], *, drop_base: bool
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
