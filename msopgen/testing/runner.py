"""Run pytest on a project: build the kernels first, and keep the report short."""

from __future__ import annotations

import gc
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.testing.case import REFUSES, operators_of
from msopgen.testing.suite import project_kernels

_SHOWN_PER_FILE = 3
_CONFIG_FILES = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def run(
    root: Path, paths: Sequence[Path], variables: dict[str, str], selection: Sequence[str], arguments: Sequence[str]
) -> bool:
    """Whether there were tests, and all passed. Nothing is left in the project.

    `selection` holds the pytest options that stand for msopgen's own flags, and `arguments` the user's.
    """
    config = _own_config(root)
    conftests = root / "conftest.py", root / "tests" / "conftest.py"
    # Looking for plugins costs more than a project's tests. Whoever sets pytest up may want them.
    is_set_up = config or os.environ.get("PYTEST_ADDOPTS") or any(map(Path.is_file, conftests))
    quick = {} if is_set_up or arguments else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    # A test's own child processes must not find the toolkit's package of the same name.
    search = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    ours = Path(__file__).resolve().parents[2]
    search = [item for item in search if item and (Path(item).resolve() == ours or not Path(item, "msopgen").is_dir())]
    options = ["-q", "--tb=short", "-rN", "-p", "no:cacheprovider", "--import-mode=importlib", f"--rootdir={root}"]
    # The settings of a repository around the project, or of the current folder, are meant for other tests.
    options += ["-c", str(config or os.devnull), f"--confcutdir={root}", "--continue-on-collection-errors"]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (variables | quick | {"PYTHONPATH": os.pathsep.join(search)}).items():
            patch.setenv(name, value)
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.syspath_prepend(root / "tests")  # for helper modules, as plain pytest does
        project_kernels.cache_clear()
        gc.freeze()  # pytest ends with full collections, which need not visit all that has been imported
        try:
            status = pytest.main([*options, *selection, *arguments], plugins=[_Plugin(paths)])
        finally:
            gc.unfreeze()
    return status == pytest.ExitCode.OK


def _own_config(root: Path) -> Path | None:
    files = (folder / name for folder in (root / "tests", root) for name in _CONFIG_FILES)
    return next(
        (path for path in files if path.is_file() and b"pytest" in path.name.encode() + path.read_bytes()), None
    )


class _Plugin:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        known = early_config.known_args_namespace
        known.file_or_dir = known.file_or_dir or list(map(str, self._paths))

    def pytest_configure(self, config: pytest.Config) -> None:
        if config.args_source is not pytest.Config.ArgsSource.ARGS:
            config.args = [os.path.relpath(path) for path in self._paths]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """One build for all operators keeps every core busy."""
        calls = (item.callspec for item in session.items if hasattr(item, "callspec"))
        wanted = operators_of(value for call in calls for value in call.params.values())
        terminal: Any = session.config.pluginmanager.get_plugin("terminalreporter")

        def show(done: int, total: int, name: str) -> None:
            terminal.write(f"[{done + 1}/{total}] Compiling {name}\n", flush=True)

        for kernels, op_types in wanted.items() if not session.config.option.collectonly else ():
            try:
                kernels.backend.prepare(sorted(op_types), show if terminal else None)
            except MsopgenError as error:
                pytest.exit(f"\n{error}", pytest.ExitCode.TESTS_FAILED)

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
        for line in _skip_lines(terminalreporter.stats.get("skipped", [])):
            terminalreporter.write_line(line)


def _skip_lines(reports: Sequence[Any]) -> list[str]:
    """What went untested, in one line for each operator and cause."""
    refused: dict[str, dict[str, None]] = {}
    for report in reports:
        who, found, what = str(report.longrepr[-1]).partition(REFUSES)
        if found:
            refused.setdefault(who, {})[what] = None
    return [f"{who}{REFUSES}{'; '.join(labels)}" for who, labels in refused.items()]
