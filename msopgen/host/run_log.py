"""What the processes of one `msopgen test` tell the one that reports: pytest, its workers, and tests' children."""

from __future__ import annotations

import json
import os
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

VARIABLE = "MSOPGEN_RUN_LOG"
NOTED: Counter[str] = Counter()  # by this process, of each kind


class Fact(NamedTuple):
    test: str  # pytest's name of the one that was running, or empty
    kind: str
    values: list[Any]


def note(kind: str, *values: object) -> None:
    """The values must suit JSON. Outside `msopgen test`, this does nothing."""
    if path := os.environ.get(VARIABLE):
        NOTED[kind] += 1
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
        # One unbuffered write at the end, so that the lines of several processes do not mix.
        with Path(path).open("ab", buffering=0) as file:
            file.write(f"{json.dumps([test, kind, values])}\n".encode())


def read(path: Path) -> list[Fact]:
    return [Fact(*json.loads(line)) for line in dict.fromkeys(path.read_bytes().splitlines())]
