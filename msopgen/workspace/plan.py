"""Decide what happens to each file from its base, the disk and the new output. Nothing is written here."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from msopgen.diagnostics import Report
from msopgen.model.files import File
from msopgen.syntax.text import Style, decode
from msopgen.workspace.changes import MARKER, Action, Change, OnConflict
from msopgen.workspace.codes import WorkspaceCode
from msopgen.workspace.tree import Tree

if TYPE_CHECKING:
    from msopgen.workspace.merge import Merge

_HUNK_LINES = 40
_OWN_MARKER = b"<<<<<<< yours"
# The line that stands for an Ascend C kernel's arithmetic. It names the ports, and was once an `#error`.
_STUB = r'(?m)^ *(#error ".* is not implemented|MSOPGEN_NOT_IMPLEMENTED\().*$'
_CHOICES = "run again with `--on-conflict keep` (your file), `take` (the new one, with a backup) or `markers`"


@dataclass
class Plan:
    """Texts given to a plan are normalised."""

    tree: Tree
    report: Report
    on_conflict: OnConflict = OnConflict.STOP
    restore: bool = False  # bring back the files that the user deleted
    renaming: bool = False  # the operator has a new name, so generated words may change beside an edit
    changes: list[Change] = field(default_factory=list)

    def trial(self, operator: str) -> Plan:
        """An empty plan for one operator, which can be accepted or set aside whole."""
        return replace(self, report=Report(operator=operator), changes=[])

    def generate(self, file: File, base: str | None) -> None:
        before = self.tree.read(file.path)
        if before is None:
            if base is None or self.restore:
                self._create(file.path, Action.CREATED, Style().encode(file.text), executable=file.executable)
            else:
                self.leave(file.path, Action.ABSENT, "you deleted it; `msopgen update --restore` brings it back")
            return
        if _has_markers(before, file.text) and decode(before)[0] != base and self._settle_markers(file, before):
            return
        if file.text == base:
            return
        mine, _ = decode(before)
        if mine == file.text:
            return
        if base is None:
            self._refuse_overwrite(file.path)
        elif mine == base:
            self.rewrite(file.path, file.text, Action.UPDATED)
        else:
            self.changes.append(self._merge(file.path, base, before, file.text, renaming=self.renaming))

    def move(self, source: str, base: str, file: File) -> None:
        """Carry the edits in `source` to the file that takes its place under another name."""
        before = self.tree.read(source) or b""
        merged = self._merge(source, base, before, file.text, renaming=True)
        if merged.action is Action.CONFLICT:
            self.changes.append(merged)
            return
        self.changes.append(Change(source, Action.DELETED, f"now {file.path}", before))
        self._create(file.path, merged.action, merged.after or before, f"was {source}", executable=file.executable)

    def retire(self, path: str, base: str) -> bool:
        """Delete a file that is no longer generated, unless it is edited. Returns whether it stays."""
        before = self.tree.read(path)
        if before is None:
            return False
        if decode(before)[0] == base and self.tree.resolve(path) == path:
            self.changes.append(Change(path, Action.DELETED, "", before))
            return False
        self.leave(path, Action.KEPT, "no longer generated, but you edited it")
        return True

    def rewrite(self, path: str, text: str, action: Action) -> None:
        """Give a file a text that the caller has merged itself."""
        before = self.tree.read(path)
        mine, style = decode(before or b"")
        if mine != text:
            reason = f"yours is in {self.back_up(path, before or b'')}" if action is Action.REPLACED else ""
            self.changes.append(Change(path, action, reason, before, style.encode(text, self.tree.place(path))))

    def displace(self, file: File, problem: str) -> None:
        """For a file that is wrong as it is, so that no merge can serve."""
        if self.on_conflict is OnConflict.TAKE:
            self.rewrite(file.path, file.text, Action.REPLACED)
        else:
            remedy = "run again with `--on-conflict take`, which replaces it and keeps a backup"
            self.report.error(WorkspaceCode.CONFLICT, problem, self.tree.place(file.path), remedy)
            self.leave(file.path, Action.CONFLICT, problem)

    def back_up(self, path: str, data: bytes) -> str:
        names = (f"{path}.orig{number or ''}" for number in count())
        backup = next(name for name in names if not self.tree.exists(name))
        self._create(backup, Action.SAVED, data, f"your version of {path}")
        return backup

    def leave(self, path: str, action: Action, reason: str) -> None:
        self.changes.append(Change(path, action, reason))

    def is_edited(self, path: str, base: str) -> bool:
        data = self.tree.read(path)
        return data is not None and decode(data)[0] != base

    def _create(self, path: str, action: Action, data: bytes, reason: str = "", *, executable: bool = False) -> None:
        self.changes.append(Change(path, action, reason, None, data, executable))

    def _settle_markers(self, file: File, before: bytes) -> bool:
        """Returns whether the file is dealt with. Markers that the user asked msopgen for stop nothing."""
        if self.on_conflict is OnConflict.TAKE:
            self.rewrite(file.path, file.text, Action.REPLACED)
            return True
        text, _ = decode(before)
        place = self.tree.place(file.path, MARKER.split(text, 1)[0].count("\n") + 1)
        message = "this file still has conflict markers"
        remedy = "keep the lines that you want and delete the rest, or run again with `--on-conflict take`"
        if _OWN_MARKER in before:
            self.report.warning(WorkspaceCode.CONFLICT, message, place, remedy)
            return False
        self.report.error(WorkspaceCode.CONFLICT, message, place, remedy)
        self.leave(file.path, Action.CONFLICT, message)
        return True

    def _refuse_overwrite(self, path: str) -> None:
        if self.on_conflict is OnConflict.KEEP:
            self.leave(path, Action.KEPT, "yours; later changes are merged into it")
            return
        self.leave(path, Action.CONFLICT, "msopgen has no record of writing it")
        self.report.error(
            WorkspaceCode.WOULD_OVERWRITE,
            "this file differs from the one to be generated, and msopgen has no record of writing it",
            self.tree.place(path),
            "move it away to get the generated file, or keep it in that file's place with `--on-conflict keep`",
        )

    def _merge(self, path: str, base: str, before: bytes, new: str, *, renaming: bool) -> Change:
        from msopgen.workspace.merge import Merge, as_conflict, merge_file, merge_renaming
        from msopgen.workspace.syntax import fault

        mine, style = decode(before)
        style.warn_if_guessed(self.tree.place(path), self.report)
        encode = partial(style.encode, place=self.tree.place(path))
        was, stub = re.search(_STUB, base), re.search(_STUB, new)
        if was and stub and was[0] not in mine:  # the user has replaced the line, so a change to it is no conflict
            base = base.replace(was[0], stub[0])
        renamed = merge_renaming(path, base, mine, new) if renaming else None
        merged = merge_file(path, base, mine, new) if renamed is None else Merge(renamed, ())
        problem = "your edit and a generated change touch the same lines"
        if not merged.conflicts:
            # A file that did not parse before the merge is the user's own business.
            if not (found := fault(path, merged.text)) or fault(path, mine):
                return Change(path, Action.MERGED, "", before, encode(merged.text))
            merged = as_conflict(base, mine, new)
            problem = f"your edit and a generated change do not fit together ({found})"
        if self.on_conflict is OnConflict.KEEP:
            return Change(path, Action.KEPT, "the generated change conflicts with your edit, and is left out")
        if self.on_conflict is OnConflict.TAKE:
            return Change(path, Action.REPLACED, f"yours is in {self.back_up(path, before)}", before, encode(new))
        if self.on_conflict is OnConflict.MARKERS:
            return Change(path, Action.MARKED, "resolve the conflict markers", before, encode(merged.text))
        self._report_conflicts(path, merged, problem)
        return Change(path, Action.CONFLICT, problem)

    def _report_conflicts(self, path: str, merged: Merge, problem: str) -> None:
        for conflict in merged.conflicts:
            shown = conflict._replace(mine=_cut(conflict.mine), base=_cut(conflict.base), new=_cut(conflict.new))
            hunk = "".join(f"\n    {line}".rstrip(" ") for line in str(shown).split("\n")[:-1])
            self.report.error(WorkspaceCode.CONFLICT, problem + hunk, self.tree.place(path, conflict.line), _CHOICES)


def _has_markers(data: bytes, generated: str) -> bool:
    suspect = b"<<<<<<<" in data or b">>>>>>>" in data
    return suspect and bool(MARKER.search(decode(data)[0])) and not MARKER.search(generated)


def _cut(text: str) -> str:
    lines = text.split("\n")[:-1]
    if len(lines) <= _HUNK_LINES:
        return text
    return "\n".join([*lines[:_HUNK_LINES], f"… and {len(lines) - _HUNK_LINES} more lines", ""])
