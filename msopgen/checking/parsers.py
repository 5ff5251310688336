"""Syntax checks for everything but C++ and `.ini` files. Nothing that is checked gets run."""

from __future__ import annotations

import ast
import json
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

from msopgen.checking.codes import CheckCode
from msopgen.checking.files import Files
from msopgen.diagnostics import Report
from msopgen.workspace.syntax import fault

_TOOLS = {".sh": "bash", ".proto": "protoc", ".cmake": "cmake", "CMakeLists.txt": "cmake"}
_REMEDY = "correct the syntax"


def parse_python(files: Files, path: str, report: Report) -> ast.Module | None:
    source = files.tree.read(path) or b""  # as bytes, so that a declared encoding counts
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source, path)
            compile(tree, path, "exec", dont_inherit=True)  # finds more, such as two parameters of one name
    except (SyntaxError, ValueError, RecursionError) as error:
        place = files.place(path, getattr(error, "lineno", None) or None)
        report.error(CheckCode.DOES_NOT_PARSE, getattr(error, "msg", str(error)), place, _REMEDY)
        return None
    return tree


def parse_json(files: Files, path: str, report: Report) -> None:
    try:
        json.loads(files.texts[path])
    except (ValueError, RecursionError) as error:
        place = files.place(path, getattr(error, "lineno", None))
        report.error(CheckCode.DOES_NOT_PARSE, getattr(error, "msg", str(error)), place, _REMEDY)


def parse_all(files: Files, paths: Iterable[str], report: Report) -> None:
    for path in paths:
        tool = next((tool for ending, tool in _TOOLS.items() if path.endswith(ending)), None)
        if tool and not shutil.which(tool):
            message = f"files for `{tool}` were not parsed, since it is not installed"
            report.error(CheckCode.NOT_CHECKED, message, help=f"install `{tool}`")
        elif tool:
            _parse_with(tool, files, path, report)
        elif path.endswith(".py"):
            parse_python(files, path, report)
        elif path.endswith(".json"):
            parse_json(files, path, report)
        elif path.endswith((".yaml", ".yml")) and (problem := fault(path, files.texts[path])):
            report.error(CheckCode.DOES_NOT_PARSE, problem, files.place(path), _REMEDY)


def _parse_with(tool: str, files: Files, path: str, report: Report) -> None:
    # CMake has no option to parse only, but it parses a function's body without running it.
    before, after = ("function(unused)\n", "endfunction()\n") if tool == "cmake" else ("", "")
    flags = {"bash": ["-n"], "protoc": ["-o", os.devnull], "cmake": ["-P"]}[tool]
    with tempfile.TemporaryDirectory(prefix="msopgen-") as folder:
        Path(folder, "parsed").write_text(before + files.texts[path] + after, "utf-8", "surrogateescape")
        run = subprocess.run([tool, *flags, "parsed"], cwd=folder, capture_output=True, check=False)
    if run.returncode:
        output = " ".join(run.stderr.decode("utf-8", "replace").split())
        found = re.search(r"parsed:(?: line)? ?(\d+)[\d:]*(.*?)(?:CMake Error|parsed:|$)", output)
        line = max(int(found[1]) - before.count("\n"), 1) if found else None
        message = f"{tool}: {(found[2] if found else output).strip()}"
        report.error(CheckCode.DOES_NOT_PARSE, message, files.place(path, line), _REMEDY)
