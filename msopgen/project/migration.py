"""Bring what an earlier release stored up to date, before `update` plans anything."""

from __future__ import annotations

import os

from msopgen.diagnostics import Report
from msopgen.project.reading import Project
from msopgen.targets.overrides import MOVED
from msopgen.workspace import journal
from msopgen.workspace.changes import Action, Change


def move_overrides(project: Project, report: Report) -> list[Change]:
    """Give overrides their templates' present names. A folder outside the project is not msopgen's to write in."""
    tree, changes = project.tree, []
    folder = os.path.relpath(tree.root / (project.settings.templates or ".."), tree.root)
    if folder.partition("/")[0] == ".." or tree.resolve(folder) is None:
        return []
    for old, new in MOVED.items():
        source, destination = (os.path.normpath(f"{folder}/{name}") for name in (old, new))
        if (data := tree.read(source)) is None or tree.exists(destination):
            continue
        is_now_jinja = new.endswith(".j2") and not old.endswith(".j2")
        moved = b"{% raw %}" + data + b"{% endraw %}" if is_now_jinja else data
        changes.append(Change(source, Action.DELETED, f"now {destination}", data))
        changes.append(Change(destination, Action.CREATED, f"was {source}", None, moved))
    journal.commit(tree, changes, "move overrides", report)
    return changes
