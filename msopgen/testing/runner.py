"""Run pytest on a project, alike from any folder, and leave nothing in it."""

from __future__ import annotations

import gc
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pytest

from msopgen.host import run_log
from msopgen.running.kernels import Kernels
from msopgen.testing import plugin, untested
from msopgen.testing.plugin import Selection
from msopgen.testing.subject import forget_projects
from msopgen.testing.summary import Summary

_CONFIG_FILES = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def run(kernels: Kernels, selection: Selection, variables: dict[str, str], arguments: Sequence[str]) -> bool:
    """Whether all tests passed. `arguments` are the user's own for pytest. Raises if that proves nothing."""
    root = kernels.project.root.absolute()
    with tempfile.TemporaryDirectory(prefix="msopgen-") as scratch, pytest.MonkeyPatch.context() as patch:
        log, stated = Path(scratch, "log"), Path(scratch, "selection.json")
        log.touch()
        if kernels.conditions.variant.coverage:
            from msopgen.testing import coverage

            coverage.find_gcov(kernels.conditions.variant.arch)
            selection = selection._replace(counts=tempfile.mkdtemp(dir=scratch))
            variables = variables | {"GCOV_PREFIX": str(Path(scratch, "uncounted")), "GCOV_PREFIX_STRIP": "0"}
        stated.write_text(json.dumps(selection._replace(start=str(Path.cwd()))), "ascii")
        variables = variables | {run_log.VARIABLE: str(log), plugin.VARIABLE: str(stated)}
        for name, value in (variables | _variables(root, arguments)).items():
            patch.setenv(name, value)
        patch.delenv("PYTEST_CURRENT_TEST", raising=False)
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.syspath_prepend(root / "tests")  # for helper modules, as plain pytest does
        summary = Summary(kernels, selection, log)
        # In a path that pytest is given, these begin the name of a test. From the root there is none to give.
        if any(mark in os.path.relpath(root) for mark in ("[", "::")):
            patch.chdir(root)
        forget_projects()
        untested.RECORD.clear()
        gc.freeze()  # pytest ends with full collections, which need not visit all that has been imported
        try:
            status = pytest.main([*_options(kernels, selection), *arguments], plugins=[summary])
        finally:
            gc.unfreeze()
        if selection.counts and summary.has_passes:
            print(*coverage.report(kernels, log, Path(selection.counts)), sep="\n")
    if summary.is_stopped:
        return False
    if summary.has_run and status in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        sys.stdout.flush()
        summary.require_comparisons()
    return status == pytest.ExitCode.OK


def _variables(root: Path, arguments: Sequence[str]) -> dict[str, str]:
    conftests = root / "conftest.py", root / "tests" / "conftest.py"
    # Looking for plugins costs more than a project's tests. Whoever sets pytest up may want them.
    is_set_up = _own_config(root) or os.environ.get("PYTEST_ADDOPTS") or any(map(Path.is_file, conftests))
    quick = {} if is_set_up or arguments else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    # A test's own child processes must not find the toolkit's package of the same name.
    search = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    ours = Path(__file__).resolve().parents[2]
    search = [item for item in search if item and (Path(item).resolve() == ours or not Path(item, "msopgen").is_dir())]
    # pytest expands variables in the root's name, once. A `$` in the folder's own name survives that way.
    return quick | {"PYTHONPATH": os.pathsep.join(search), "PYTHONDONTWRITEBYTECODE": "1", "MSOPGEN_ROOT": str(root)}


def _options(kernels: Kernels, selection: Selection) -> list[str]:
    root = kernels.project.root.absolute()
    options = ["-q", "--tb=short", "-rN", "-p", "no:cacheprovider", "-p", plugin.__name__, "--import-mode=importlib"]
    # The settings of a repository around the project, or of the current folder, are meant for other tests.
    options += ["--rootdir=$MSOPGEN_ROOT", "-c", str(_own_config(root) or os.devnull), f"--confcutdir={root}"]
    options += ["--continue-on-collection-errors", *(["-k", selection.keyword] if selection.keyword else ())]
    options += [*(["-vv"] if selection.verbose else ()), *(["--capture=no"] if kernels.conditions.debug else ())]
    if selection.workers:
        # Each worker then starts with a stretch of its own, so that they build for different dtypes.
        options += ["-p", "xdist", "-n", selection.workers, "--dist=worksteal"]
    return options


def _own_config(root: Path) -> Path | None:
    files = (folder / name for folder in (root / "tests", root) for name in _CONFIG_FILES)
    return next(
        (path for path in files if path.is_file() and b"pytest" in path.name.encode() + path.read_bytes()), None
    )
