"""What `msopgen test` adds to pytest: one build first, msopst files, and a short report that names the gaps."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from msopgen.diagnostics import Diagnostic, KernelWarning, MsopgenError
from msopgen.running.discovery import is_case_file
from msopgen.running.kernels import CALLED, Kernels
from msopgen.testing import untested
from msopgen.testing.case import subjects_of

_SHOWN_PER_FILE = 3


class Selection(NamedTuple):
    paths: Sequence[str]  # absolute, each with any `::name` that the user gave
    is_whole: bool  # no operator or file was chosen
    keyword: str | None
    verbose: bool


class Plugin:
    def __init__(self, kernels: Kernels, selection: Selection, start: Path) -> None:
        self._kernels, self._selection, self._start = kernels, selection, start
        self._findings: dict[object, Diagnostic] = {}
        self.is_stopped = False  # by an error that no case could get past

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        known = early_config.known_args_namespace
        known.file_or_dir = known.file_or_dir or list(map(os.path.relpath, self._selection.paths))

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if config.args_source is not pytest.Config.ArgsSource.ARGS:
            config.args = list(map(os.path.relpath, self._selection.paths))
        os.chdir(self._start)  # the user's options and tests name files from there

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix == ".json" and (parent.session.isinitpath(file_path) or is_case_file(file_path)):
            from msopgen.testing.msopst import CaseFile

            return CaseFile.from_parent(parent, path=file_path)
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        if self._kernels.conditions.debug and items[1:]:
            print(f"{len(items)} cases match. Debugging the first, {items[0].name}; `-k` chooses another.")
            config.hook.pytest_deselected(items=items[1:])
            del items[1:]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """One build for all operators keeps every core busy."""
        calls = (item.callspec for item in session.items if hasattr(item, "callspec"))
        values = (value for call in calls for value in call.params.values())
        subjects = [] if session.config.option.collectonly else subjects_of(values)
        terminal: Any = session.config.pluginmanager.get_plugin("terminalreporter")

        def show(done: int, total: int, name: str) -> None:
            terminal.write(f"[{done + 1}/{total}] Compiling {name}\n", flush=True)

        with ThreadPoolExecutor(1) as pool:
            for subject in subjects:
                pool.submit(getattr, subject, "graph")  # the prototypes are built meanwhile
            for kernels in dict.fromkeys(subject.kernels for subject in subjects):
                op_types = sorted(subject.op.name for subject in subjects if subject.kernels is kernels)
                try:
                    kernels.backend.prepare(op_types, show if terminal else None)
                except MsopgenError as error:
                    pool.shutdown(cancel_futures=True)
                    # Not pytest.exit, which would wrap the message in the name of its exception.
                    self._findings = dict(enumerate(error.diagnostics))
                    self.is_stopped = True
                    session.items.clear()
                    return

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        """Dozens of cases meet the same doubtful line. It is shown once, at the end."""
        caught: list[warnings.WarningMessage] = []
        try:
            with warnings.catch_warnings(record=True) as caught:
                return (yield)
        finally:
            for item in caught:
                if isinstance(item.message, KernelWarning):
                    for found in item.message.diagnostics:
                        self._findings.setdefault((found.code, found.place), found)
                else:
                    warnings.showwarning(item.message, item.category, item.filename, item.lineno)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> Iterator[None]:
        """One fault fails dozens of cases. Show the first few different reports of each file, unless `-v` asks."""
        failed = terminalreporter.stats.get("failed", [])
        everything = list(failed)
        if config.option.verbose < 0:
            failed[:] = _first_different(everything)
        yield
        if hidden := len(everything) - len(failed):
            terminalreporter.write_line(f"\n{hidden} more failures are not shown; `-v` shows all.")
        failed[:] = everything
        for line in (*map(str, self._findings.values()), *self._gaps(terminalreporter.stats, config)):
            terminalreporter.write_line(line)

    def _gaps(self, stats: dict[str, Any], config: pytest.Config) -> Iterator[str]:
        if config.option.collectonly or self.is_stopped:
            return
        if config.pluginmanager.has_plugin("dsession"):
            yield "What was not tested is listed only in a run without `-n`."
            return
        chosen = config.args_source is pytest.Config.ArgsSource.ARGS or "deselected" in stats or config.option.maxfail
        yield from untested.RECORD.lines(whole_run=not chosen)
        if self._selection.is_whole and not chosen:
            runnable = list(self._kernels.op_types.values())
            if missing := [name for name in runnable if name not in CALLED]:
                yield f"Not tested: {', '.join(missing)}, which no test ran"
            if elsewhere := self._kernels.device_only():
                yield f"Not tested: the TBE kernel of {', '.join(elsewhere)}, which runs only with `--device`"


def _first_different(reports: Sequence[Any]) -> list[Any]:
    kept: dict[str, Any] = {}
    files: Counter[str] = Counter()
    for report in reports:
        if report.longreprtext not in kept and files[report.fspath] < _SHOWN_PER_FILE:
            kept[report.longreprtext] = report
            files[report.fspath] += 1
    return list(kept.values())
