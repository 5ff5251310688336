"""Run pytest on a project: build the kernels first, and keep the report short."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.testing.suite import operators_of, project_kernels

_SHOWN_PER_FILE = 3


def run(root: Path, paths: Sequence[Path], variables: dict[str, str], arguments: Sequence[str]) -> bool:
    """Whether there were tests, and all passed. Nothing is left in the project."""
    # Looking for plugins costs more than a project's tests. Whoever passes options may want them.
    quick = {} if arguments else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    # A test's own child processes must not find the toolkit's package of the same name.
    search = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    ours = Path(__file__).resolve().parents[2]
    search = [item for item in search if item and (Path(item).resolve() == ours or not Path(item, "msopgen").is_dir())]
    options = ["-q", "--tb=short", "-rN", "-p", "no:cacheprovider", "--import-mode=importlib", f"--rootdir={root}"]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (variables | quick | {"PYTHONPATH": os.pathsep.join(search)}).items():
            patch.setenv(name, value)
        patch.setattr(sys, "dont_write_bytecode", True)
        project_kernels.cache_clear()
        status = pytest.main([*options, "--continue-on-collection-errors", *arguments], plugins=[_Plugin(paths)])
    return status == pytest.ExitCode.OK


class _Plugin:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def pytest_configure(self, config: pytest.Config) -> None:
        if config.args_source is not pytest.Config.ArgsSource.ARGS:
            config.args = [os.path.relpath(path) for path in self._paths]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """One build for all operators keeps every core busy. A failure is left for the tests to report."""
        calls = (item.callspec for item in session.items if hasattr(item, "callspec"))
        wanted = operators_of(value for call in calls for value in call.params.values())
        terminal: Any = session.config.pluginmanager.get_plugin("terminalreporter")

        def show(done: int, total: int, name: str) -> None:
            terminal.write(f"[{done + 1}/{total}] Compiling {name}\n", flush=True)

        for kernels, op_types in wanted.items() if not session.config.option.collectonly else ():
            with suppress(MsopgenError):
                kernels.build(show if terminal else None).compile(kernels.signatures(sorted(op_types)))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> Iterator[None]:
        """One fault fails dozens of cases. Show the first few different reports of each file, unless `-v` asks."""
        failed = terminalreporter.stats.get("failed", [])
        everything = list(failed)
        if config.option.verbose < 0:
            seen: set[str] = set()
            files: Counter[str] = Counter()
            failed.clear()
            for report in everything:
                if report.longreprtext not in seen and files[report.fspath] < _SHOWN_PER_FILE:
                    seen.add(report.longreprtext)
                    files[report.fspath] += 1
                    failed.append(report)
        yield
        if hidden := len(everything) - len(failed):
            terminalreporter.write_line(f"\n{hidden} more failures are not shown; `-v` shows all.")
        failed[:] = everything
