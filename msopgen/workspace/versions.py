"""The least version of msopgen that may change a project: the latest one that has changed it.

An older one would put back its own support files, and delete those that it does not know. Each version leaves a note
in `.msopgen/shared`, and none is ever deleted, so branches merge without a conflict. Releases that know nothing of
these notes read that folder before they write, and stop at the note's first line with an error that shows its name.
"""

from __future__ import annotations

import re

from msopgen import __version__
from msopgen.diagnostics import failure
from msopgen.workspace.codes import WorkspaceCode
from msopgen.workspace.tree import STATE, Tree

NOTE = re.compile(r"needs-msopgen-(\d{1,9}(?:\.\d{1,9})*)\.base", re.ASCII)
_FOLDER = f"{STATE}/shared"


def require_version(tree: Tree) -> None:
    needed = [match[1] for match in map(NOTE.fullmatch, tree.names(_FOLDER)) if match]
    if needed and _numbers(least := max(needed, key=_numbers)) > _numbers(_own()):
        message = f"the project needs msopgen {least} or later, and this is {__version__}"
        raise failure(WorkspaceCode.NEWER_STATE, message, tree.place(""), f"upgrade msopgen to {least}")


def is_from_earlier_version(tree: Tree) -> bool:
    """Whether the project has generated files, and this version has never changed it."""
    return bool(version_note(tree) and tree.names(_FOLDER))


def version_note(tree: Tree) -> dict[str, bytes]:
    """What to write with any change."""
    path = f"{_FOLDER}/needs-msopgen-{_own()}.base"
    text = f"msopgen state, format 2\n\nOnly msopgen {_own()} or later may change this project.\n"
    return {} if tree.exists(path) else {path: text.encode()}


def _own() -> str:
    """Without a suffix such as `rc1` or `.dev0`."""
    return re.split(r"\.?[^\d.]", __version__)[0]


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]
