"""Run the command line in this process, and make projects with it."""

import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from msopgen.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str


def run_cli(*args, stdin=""):
    out, err, code = io.StringIO(), io.StringIO(), 0
    with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", io.StringIO(stdin)):
        try:
            main([str(arg) for arg in args])
        except SystemExit as stop:
            code = stop.code or 0
    return Run(code, out.getvalue(), err.getvalue())


def write_definition(folder, definition, name="definition.json"):
    """A path is returned as it is; a dict or a list is saved as IR JSON."""
    if isinstance(definition, str | os.PathLike):
        return Path(definition)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(json.dumps(definition), encoding="utf-8")
    return folder / name


def make_project(tmp_path, definition, *flags):
    """Generate into `tmp_path / "project"`: every operator and for AI CPU, unless the flags say otherwise."""
    root = tmp_path / "project"
    if not {"-c", "--compute_unit", "-m"} & set(flags):
        flags += ("-c", "aicpu")
    if not {"-op", "--all"} & set(flags):
        flags += ("--all",)
    run = run_cli("gen", "-i", write_definition(tmp_path, definition), "-out", root, *flags)
    assert run.code == 0, run.err
    return root


def snapshot(root):
    """Everything below a folder: a file's bytes, a link's target, or None for a folder."""
    return {
        path.relative_to(root).as_posix(): (
            path.readlink() if path.is_symlink() else None if path.is_dir() else path.read_bytes()
        )
        for path in sorted(root.rglob("*"))
    }
