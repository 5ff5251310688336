"""The end of `msopgen test`: a short report that names the gaps, and whether a run without failures is a pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from msopgen.diagnostics import MsopgenError, Report, counted
from msopgen.host import run_log
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.host.errors import HostCode
from msopgen.running.discovery import tests_by_operator
from msopgen.running.kernels import Kernels
from msopgen.testing.plugin import Selection
from msopgen.testing.setups import combinations
from msopgen.testing.untested import Record
from msopgen.workspace.state import State

_SHOWN_PER_FILE = 3
_INTERFACE_FOLDERS = ("op_api", "op_host", "op_host/op_api")
_WHY_SKIPPED = "`-- -rs` says why cases were skipped; to test only some operators, name them with `-op`"
_CHOOSE_CHIP = "test it there with `--device`, and name a chip for this machine with `--chip`"
_WRITE_TESTS = "write a test for each operator, or name those to test with `-op`"


class Summary:
    """A pytest plugin. It knows the run only by its reports and its log, so workers make no difference to it."""

    def __init__(self, kernels: Kernels, selection: Selection, log: Path) -> None:
        self._kernels, self._selection, self._log = kernels, selection, log
        self._passed: set[str] = set()
        self._facts: list[run_log.Fact] = []
        self._order: dict[str, int] = {}  # of the tests, as they were collected
        self._record = Record()
        self._is_whole = False  # every case of the chosen files and operators was to run
        self.has_run = False  # pytest did more than list something
        self.is_stopped = False  # by an error that no case could get past

    @property
    def has_passes(self) -> bool:
        return bool(self._passed)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self._passed.add(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        config, facts = session.config, run_log.read(self._log)
        collected = next((fact.values[0] for fact in facts if fact.kind == "collected"), ())
        self._order = {name: number for number, name in enumerate(collected)}
        self._facts = sorted(facts, key=lambda fact: self._order.get(fact.test, -1))
        self._record = record = Record(self._facts)
        self.is_stopped = bool(record.of("stopped"))
        self.has_run = not any(config.getoption(name) for name in ("collectonly", "showfixtures", "setuponly"))
        names_tests = config.args_source is pytest.Config.ArgsSource.ARGS or "::" in "".join(self._selection.paths)
        self._is_whole = not (names_tests or record.of("deselected") or session.shouldfail or session.shouldstop)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> Iterator[None]:
        """One fault fails dozens of cases. Show the first few different reports of each file, unless `-v` asks."""
        if deselected := [name for (names,) in self._record.of("deselected") for name in names]:
            terminalreporter.stats.setdefault("deselected", deselected)  # xdist keeps no count
        failed = terminalreporter.stats.get("failed", [])
        for report in failed:
            vars(report).pop("node", None)  # the worker, whose name would make like failures differ
        everything = sorted(failed, key=lambda report: self._order.get(report.nodeid, -1))
        failed[:] = _first_different(everything) if config.option.verbose < 0 else everything
        yield
        if hidden := len(everything) - len(failed):
            terminalreporter.write_line(f"\nNot shown: {counted(hidden, 'more failure')}; `-v` shows all.")
        failed[:] = everything
        for line in self._closing_lines():
            terminalreporter.write_line(line)

    def require_comparisons(self) -> None:
        """An operator was compared if a test that called it has passed. Raises for those that were to be."""
        calls = (fact for fact in self._facts if fact.kind == "called")
        compared = {fact.values[0] for fact in calls if fact.test in self._passed or (self._passed and not fact.test)}
        compared |= {name for (name,) in self._record.of("bound") if self._passed}
        report, place = Report(), self._kernels.project.tree.place("")
        if missing := [name for name in self._owed(compared) if name not in compared]:
            message = f"nothing was compared for {', '.join(missing)}: no test that ran its kernel has passed"
            has_tests = all(tests_by_operator(self._kernels, missing).values())
            report.error(HostCode.NOTHING_COMPARED, message, place, _WHY_SKIPPED if has_tests else _WRITE_TESTS)
        elif not compared:
            remedy = "`-- --collect-only` lists the cases, and `-- -rs` says why any were skipped"
            report.error(
                HostCode.NOTHING_COMPARED, "nothing was compared: no test ran a kernel and passed", place, remedy
            )
        for name, chips in self._record.of("unemulated") if self._is_whole else ():
            if name in compared:
                message = f"{name} is built for {chips}, which is not emulated, so nothing was compared there"
                report.error(EmulatorCode.CHIP_NOT_EMULATED, message, place, _CHOOSE_CHIP)
        if self._is_of_project and (new := self._ungenerated()):
            message = f"nothing was compared for {', '.join(new)}, whose kernel has yet to be generated"
            report.error(HostCode.NOTHING_COMPARED, message, place, "run `msopgen update`")
        report.raise_if_failed()

    @property
    def _is_of_project(self) -> bool:
        return self._is_whole and not (self._selection.op_types or self._selection.names_files)

    def _ungenerated(self) -> list[str]:
        generated = State(self._kernels.project.tree).operators
        return [name for name in self._kernels.project.op_types() if generated and name not in generated]

    def _owed(self, compared: set[str]) -> Sequence[str]:
        """The operators that were named; else, unless some cases were chosen, those that have tests or could have."""
        if self._selection.op_types or not self._is_whole:
            return self._selection.op_types
        planned = [name for name, *_ in self._record.of("operator")]
        others = [] if self._selection.names_files else self._kernels.op_types.values()
        tests = tests_by_operator(self._kernels, [name for name in others if name not in compared])
        return list(dict.fromkeys([*planned, *(name for name, paths in tests.items() if paths or self._can_run(name))]))

    def _can_run(self, op_type: str) -> bool:
        """Not if NumPy cannot hold its dtypes. One whose signature cannot be read is mended, or called by `load`."""
        try:
            return bool(combinations(self._kernels.signature(op_type)))
        except MsopgenError:
            return True

    def _closing_lines(self) -> Iterator[str]:
        record = self._record
        yield from (text for (text,) in record.of("stopped")[:1])
        findings: dict[str, str] = {}
        for key, text in (*record.of("finding"), *(record.of("note") if self._selection.verbose else ())):
            findings.setdefault(key, text)
        yield from findings.values()
        if self.is_stopped or not self.has_run:
            return
        yield from record.lines(self._is_whole)
        root = self._kernels.project.root
        interfaces = (path for folder in _INTERFACE_FOLDERS for path in sorted(root.glob(f"{folder}/aclnn_*.cpp")))
        if not self._kernels.conditions.device and (interface := next(interfaces, None)):
            name = interface.relative_to(root).as_posix()
            yield f"Not tested: {name}, which may cast or broadcast; the kernel got each case's arguments as they are"
        if self._is_of_project:
            reached = {name for kind in ("called", "bound", "ran") for name, *_ in record.of(kind)}
            if missing := [name for name in self._kernels.op_types.values() if name not in reached]:
                yield f"Not tested: {', '.join(missing)}, which no test ran"
            if new := self._ungenerated():
                yield f"Not tested: {', '.join(new)}, which `msopgen update` has yet to generate"
            if self._kernels.is_ascendc and (others := self._kernels.folder.operators):
                yield f"Not tested: the AI CPU kernel of {', '.join(others)}, which runs from its own folder"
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
