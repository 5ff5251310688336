"""Timelines in Chrome's trace format, which Perfetto reads. A core is a process, and each pipe a thread."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msopgen.diagnostics import Place
from msopgen.host.errors import HostCode, host_error
from msopgen.timing import constants
from msopgen.timing.model import PIPES, Model
from msopgen.timing.text import JOBS, core_name, short

_MOST_SPANS = 200_000  # a viewer opens these in seconds


def write_trace(path: Path, launches: Sequence[tuple[str, Model]]) -> str:
    """The launches follow each other. Returns a line for the user."""
    events: list[dict[str, Any]] = []
    start, is_whole, named = 0.0, True, dict[str, int]()
    digits = max(len(str(len(model.recording.tracks))) for _, model in launches)  # Perfetto sorts by name
    for title, model in launches:
        most = max(_MOST_SPANS // len(launches) // len(model.recording.tracks), 1)
        (run,) = model.replay([replace(model.scenario, traced=most)])
        cores = run.spans[:, 0].astype(int).tolist()
        is_whole &= max(Counter(cores).values(), default=0) < most
        events.append({"name": title, "ph": "X", "pid": 0, "tid": 0, "ts": start, "dur": round(run.microseconds, 3)})
        for core, (_, number, begin, end) in zip(cores, run.spans.tolist(), strict=True):
            form, place = model.forms[int(number)], model.places[int(number)]
            process = named.setdefault(core_name(model, core, digits), len(named) + 1)
            # Viewers keep nanoseconds, and take spans that overlap by rounding for nested ones.
            first, last = (round(start + constants.LAUNCH + time, 3) for time in (begin, end))
            span = {"name": form.call, "ph": "X", "pid": process, "tid": process * len(PIPES) + form.pipe}
            events.append(span | {"ts": first, "dur": round(last - first, 3), "args": {"line": short(place)}})
        start = round(start + run.microseconds, 3)
    threads = {(event["pid"], event["tid"]) for event in events}
    trace = {"displayTimeUnit": "ns", "traceEvents": [*_names(named, sorted(threads)), *events]}
    try:
        path.write_text(json.dumps(trace, separators=(",", ":")), "utf-8")
    except OSError as error:
        message = f"the trace cannot be written: {error.strerror}"
        raise host_error(HostCode.BAD_ARGUMENT, message, "choose another file", Place(str(path))) from None
    return f"wrote {path}, for Perfetto" + (
        "" if is_whole else "; a long launch has only each core's first instructions"
    )


def _names(cores: dict[str, int], threads: Sequence[tuple[int, int]]) -> Iterator[dict[str, Any]]:
    for name, process in {"estimate": 0, **cores}.items():
        yield {"name": "process_name", "ph": "M", "pid": process, "args": {"name": name}}
        yield {"name": "process_sort_index", "ph": "M", "pid": process, "args": {"sort_index": process}}
    for process, thread in threads:
        pipe = PIPES[thread % len(PIPES)].name
        name = f"{pipe} {JOBS[pipe]}" if process else "launches"
        yield {"name": "thread_name", "ph": "M", "pid": process, "tid": thread, "args": {"name": name}}
