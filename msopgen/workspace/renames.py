"""Tell which new file is an old one under another name, as after a change of naming scheme or of OpType."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from msopgen.model.files import File
from msopgen.workspace.plan import Plan
from msopgen.workspace.state import Bases


def edited_predecessors(plan: Plan, vanished: Bases, fresh: Collection[File]) -> dict[str, str]:
    """Pair one operator's new files with its vanished ones, the most alike first. Maps each new path to the old."""
    moves: dict[str, str] = {}
    for _, new, old in sorted(_likenesses(plan, vanished, fresh), reverse=True):
        if new not in moves and old not in moves.values():
            moves[new] = old
    return {
        new: old for new, old in moves.items() if plan.is_edited(old, vanished[old]) and plan.tree.resolve(old) == old
    }


def _likenesses(plan: Plan, vanished: Bases, fresh: Collection[File]) -> Iterator[tuple[float, str, str]]:
    def kind(path: str) -> tuple[str, str]:
        return path.rpartition("/")[0], path.rpartition(".")[2]

    for old, base in vanished.items():
        from difflib import SequenceMatcher

        for file in fresh:
            if kind(file.path) == kind(old) and not plan.tree.exists(file.path):
                yield SequenceMatcher(None, base.split(), file.text.split()).ratio(), file.path, old
