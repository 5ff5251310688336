"""One command on each operator of a repository: side by side, with a progress bar and one table."""

from __future__ import annotations

import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple, TypeVar

from msopgen.cli.output import paint, progress_bar
from msopgen.diagnostics import counted, failure
from msopgen.host.build.compiler import JOBS, core_count
from msopgen.host.errors import HostCode

T = TypeVar("T")

PASSED, FAILED = "passed", "failed"
_COLOURS = {PASSED: "green", FAILED: "red"}
_DETAIL_WIDTH = 100
_TICK = 0.25  # seconds: the bar does not wait for the first folder


class Row(NamedTuple):
    outcome: str
    detail: str = ""


def for_each(label: str, work: Callable[[Path], T], folders: Sequence[Path], workers: int = 0) -> dict[Path, T]:
    """Each in one of a pool of processes, which share the cores among their compilers."""
    workers = min(workers or core_count(), len(folders))
    pool = ProcessPoolExecutor(workers, initializer=_begin, initargs=(max(core_count() // workers, 1),))
    try:
        with progress_bar(label) as show:
            futures = [pool.submit(work, folder) for folder in folders]
            left = set(futures)
            while left:
                left = wait(left, _TICK).not_done
                show(len(folders) - len(left), len(folders))
        return {folder: future.result() for folder, future in zip(folders, futures, strict=True)}
    except BrokenExecutor:
        message = "a process was killed before it had finished, perhaps for lack of memory"
        raise failure(HostCode.KERNEL_CRASHED, message, help=f"run fewer at once, as with {JOBS}=2") from None
    finally:
        pool.shutdown(cancel_futures=True)


def print_table(rows: Mapping[Path, Row]) -> None:
    """What needs attention comes last, where a terminal still shows it."""
    top = os.path.commonpath([folder.resolve().parent for folder in rows])
    names = {folder: os.path.relpath(folder.resolve(), top) for folder in rows}
    name_width, outcome_width = max(map(len, names.values())), max(len(row.outcome) for row in rows.values())
    for folder, row in sorted(rows.items(), key=lambda item: _rank(item[1].outcome)):
        outcome = paint(row.outcome.ljust(outcome_width), _COLOURS.get(row.outcome, "yellow"), sys.stdout)
        detail = row.detail if len(row.detail) <= _DETAIL_WIDTH else f"{row.detail[: _DETAIL_WIDTH - 1]}…"
        print(f"{names[folder]:{name_width}}  {outcome}  {detail}".rstrip())


def totals(rows: Mapping[Path, Row]) -> str:
    counts = Counter(sorted((row.outcome for row in rows.values()), key=_rank))
    return f"of {counted(len(rows), 'folder')}, {', '.join(f'{number} {name}' for name, number in counts.items())}"


def _rank(outcome: str) -> tuple[bool, bool, str]:
    return outcome != PASSED, outcome == FAILED, outcome


def _begin(cores: int) -> None:
    os.environ[JOBS] = str(cores)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # without a traceback from each
