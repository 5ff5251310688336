"""What a command does to each file. What is printed and what is written both come from these values."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum

from msopgen.syntax.text import decode, split_lines

# Of a conflict. A lone `=======` may be the underline of a heading.
MARKER = re.compile(r"^(<{7}|\|{7}|>{7})(?: |$)", re.MULTILINE)


class OnConflict(Enum):
    STOP = "stop"
    KEEP = "keep"
    TAKE = "take"
    MARKERS = "markers"


class Action(Enum):
    CREATED = "created"
    UPDATED = "updated"  # it held no edits
    MERGED = "merged"
    DELETED = "deleted"
    REPLACED = "replaced"  # after a conflict, with a backup
    MARKED = "marked"  # it now holds conflict markers
    SAVED = "saved"  # a backup
    KEPT = "kept"  # left as the user has it
    ABSENT = "absent"  # the user deleted it
    SKIPPED = "skipped"  # the user has a file of their own for the purpose
    CONFLICT = "conflict"  # unresolved, so the command writes nothing


@dataclass(frozen=True)
class Change:
    """`before` and `after` are the file's bytes, or None where there is no file."""

    path: str
    action: Action
    reason: str = ""
    before: bytes | None = field(default=None, repr=False)
    after: bytes | None = field(default=None, repr=False)
    executable: bool = False

    @property
    def writes(self) -> bool:
        return self.before != self.after

    def diff(self) -> str:
        """The change as a unified diff, line ends aside."""
        from difflib import unified_diff

        old, new = (split_lines(decode(data or b"")[0]) for data in (self.before, self.after))
        source = "/dev/null" if self.before is None else f"a/{self.path}"
        return "".join(unified_diff(old, new, source, "/dev/null" if self.after is None else f"b/{self.path}"))
