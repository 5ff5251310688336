"""Run pytest on a project, alike from any folder, and leave nothing in it."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

from msopgen.running.kernels import CALLED, Kernels
from msopgen.testing import untested
from msopgen.testing.plugin import Plugin, Selection
from msopgen.testing.subject import forget_projects

_CONFIG_FILES = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


def run(kernels: Kernels, selection: Selection, variables: dict[str, str], arguments: Sequence[str]) -> bool:
    """Whether there were tests, and all passed. `arguments` are the user's own for pytest."""
    root = kernels.project.root.absolute()
    config = _own_config(root)
    conftests = root / "conftest.py", root / "tests" / "conftest.py"
    # Looking for plugins costs more than a project's tests. Whoever sets pytest up may want them.
    is_set_up = config or os.environ.get("PYTEST_ADDOPTS") or any(map(Path.is_file, conftests))
    quick = {} if is_set_up or arguments else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    # A test's own child processes must not find the toolkit's package of the same name.
    search = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    ours = Path(__file__).resolve().parents[2]
    search = [item for item in search if item and (Path(item).resolve() == ours or not Path(item, "msopgen").is_dir())]
    # pytest expands variables in the root's name, once. A `$` in the folder's own name survives that way.
    variables = variables | quick | {"PYTHONPATH": os.pathsep.join(search), "MSOPGEN_ROOT": str(root)}
    options = ["-q", "--tb=short", "-rN", "-p", "no:cacheprovider", "--import-mode=importlib"]
    # The settings of a repository around the project, or of the current folder, are meant for other tests.
    options += ["--rootdir=$MSOPGEN_ROOT", "-c", str(config or os.devnull), f"--confcutdir={root}"]
    options += ["--continue-on-collection-errors", *(["-k", selection.keyword] if selection.keyword else ())]
    options += [*(["-vv"] if selection.verbose else ()), *(["--capture=no"] if kernels.conditions.debug else ())]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.syspath_prepend(root / "tests")  # for helper modules, as plain pytest does
        plugin = Plugin(kernels, selection, Path.cwd())
        # In a path that pytest is given, these begin the name of a test. From the root there is none to give.
        if any(mark in os.path.relpath(root) for mark in ("[", "::")):
            patch.chdir(root)
        forget_projects()
        untested.RECORD.clear()
        CALLED.clear()
        gc.freeze()  # pytest ends with full collections, which need not visit all that has been imported
        try:
            status = pytest.main([*options, *arguments], plugins=[plugin])
        finally:
            gc.unfreeze()
    return status == pytest.ExitCode.OK and not plugin.is_stopped


def _own_config(root: Path) -> Path | None:
    files = (folder / name for folder in (root / "tests", root) for name in _CONFIG_FILES)
    return next(
        (path for path in files if path.is_file() and b"pytest" in path.name.encode() + path.read_bytes()), None
    )
