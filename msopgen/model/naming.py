"""From an OpType to the stem of its files and functions."""

from __future__ import annotations

import re
from enum import Enum


class Naming(Enum):
    """The manual's scheme and the toolkit's differ in whether a digit ends a word."""

    MANUAL = "manual"
    TOOLKIT = "toolkit"

    def stem(self, op_type: str) -> str:
        return _WORD_START[self].sub("_", op_type).lower()


_WORD_START = {
    Naming.MANUAL: re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])"),
    Naming.TOOLKIT: re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"),
}
