"""A generated file: what targets produce and the workspace writes."""

from __future__ import annotations

from typing import NamedTuple


class File(NamedTuple):
    path: str  # relative to the project, with `/`
    text: str  # with `\n` line ends; stored as UTF-8
    executable: bool = False
