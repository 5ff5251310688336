"""What `msopgen test` adds to each pytest process that runs cases: one build first, and case files.

It is loaded by name, so that xdist's workers have it too, and tells `summary` through the run's log.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from msopgen.diagnostics import KernelWarning, MsopgenError
from msopgen.host import run_log
from msopgen.running.discovery import is_case_file
from msopgen.running.isolation import chosen_isolation
from msopgen.testing.case import subjects_of
from msopgen.testing.subject import Subject

VARIABLE = "MSOPGEN_SELECTION"  # the file that holds it, as JSON


class Selection(NamedTuple):
    paths: Sequence[str]  # absolute, each with any `::name` that the user gave
    op_types: Sequence[str]  # those that were named
    names_files: bool
    keyword: str | None = None
    verbose: bool = False
    workers: str | None = None  # as xdist's `-n`
    start: str = "."  # the user's options and tests name files from there
    counts: str | None = None  # the folder for gcov's


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.register(_Plugin(Selection(*json.loads(Path(os.environ[VARIABLE]).read_bytes()))))


class _Plugin:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        known = early_config.known_args_namespace
        known.file_or_dir = known.file_or_dir or list(map(os.path.relpath, self._selection.paths))

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if config.args_source is not pytest.Config.ArgsSource.ARGS:
            config.args = list(map(os.path.relpath, self._selection.paths))
        os.chdir(self._selection.start)

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self, session: pytest.Session) -> Iterator[None]:
        """Workers begin here, and must begin in the folder in which this process did."""
        with pytest.MonkeyPatch.context() as patch:
            if session.config.pluginmanager.has_plugin("dsession"):
                patch.chdir(session.config.invocation_params.dir)
            return (yield)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix.lower() == ".json" and (parent.session.isinitpath(file_path) or is_case_file(file_path)):
            from msopgen.testing.msopst import CaseFile

            return CaseFile.from_parent(parent, path=file_path)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> Iterator[None]:
        if named := set(self._selection.op_types):
            items[:] = [item for item in items if not (own := _op_types(item)) or own & named]
        yield
        if chosen_isolation().debug and items[1:]:
            print(f"{len(items)} cases match. Debugging the first, {items[0].name}; `-k` chooses another.")
            config.hook.pytest_deselected(items=items[1:])
            del items[1:]

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        run_log.note("deselected", [item.nodeid for item in items])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """One build for all operators keeps every core busy."""
        run_log.note("collected", [item.nodeid for item in session.items])
        if self._selection.counts:  # what ran while the cases were chosen does not count
            os.environ["GCOV_PREFIX"] = self._selection.counts
        subjects = list(dict.fromkeys(subject for item in session.items for subject in _subjects(item)))
        if session.config.option.collectonly:
            return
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
                    run_log.note("stopped", str(error))
                    session.items.clear()
                    return

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, object, object]:
        """A test that is given a case and leaves it alone has not passed."""
        calls = run_log.NOTED["called"]
        result = yield
        if run_log.NOTED["called"] == calls and _subjects(pyfuncitem):
            run_log.note("gap", f"cases of {pyfuncitem.originalname}, which did not call `check` on them")
            pytest.skip("the test did not call `check` on its case")
        return result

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
                        run_log.note("finding", f"{found.code.slug} {found.place}", str(found))
                else:
                    warnings.showwarning(item.message, item.category, item.filename, item.lineno)


def _subjects(item: pytest.Item) -> list[Subject]:
    return subjects_of(item.callspec.params.values()) if hasattr(item, "callspec") else []


def _op_types(item: pytest.Item) -> set[str]:
    """Those that the item is known to test, which for the user's own tests is none."""
    return {item.op_type} if hasattr(item, "op_type") else {subject.op.name for subject in _subjects(item)}
