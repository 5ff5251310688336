"""The OpTypes that CANN has itself. docs/ci.md says where the names come from."""

from __future__ import annotations

from functools import cache
from pathlib import Path


@cache
def built_in_op_types() -> frozenset[str]:
    return frozenset(Path(__file__).with_suffix(".txt").read_text("ascii").split())
