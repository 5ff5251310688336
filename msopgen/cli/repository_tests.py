"""`msopgen test` on a repository's root. Each operator's folder gets a run of its own, as pytest needs."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msopgen.cli.many import FAILED, PASSED, Row, for_each, print_table, totals
from msopgen.diagnostics import MsopgenError, Place, UsageError, failure
from msopgen.host.aicpu.options import IN_REPOSITORY
from msopgen.host.errors import HostCode, has_code
from msopgen.running.discovery import find_tests, open_for_tests
from msopgen.running.isolation import chosen_isolation

_UNTESTED, _NOT_EMULATED, _UNMATCHED = "not tested", "not emulated", "not chosen"
_COUNTS = re.compile(r"^(?:=+ )?(\d+ \w+(?:, \d+ \w+)*) in \d", re.MULTILINE)
_ROUTINE = re.compile(r"\S+ +\[ *\d+%\]|\[\d+/\d+\] Compiling |\d+ \w+(, \d+ \w+)* in \d")
_CODE = re.compile(r"\berror\[([\w-]+)\]")


class Request(NamedTuple):
    variables: dict[str, str]
    operators: Sequence[str]
    options: Sequence[str]  # for each run


class _Run(NamedTuple):
    row: Row
    output: str = ""
    op_types: Sequence[str] = ()


def run_all(root: Path, folders: Sequence[Path], request: Request, workers: int, verbose: bool) -> bool:
    """Whether every operator that was asked for has tests, and they passed."""
    # An operator that has both kinds of kernel keeps the tests of its AI CPU kernel beside that.
    folders = [*folders, *(folder / IN_REPOSITORY for folder in folders if (folder / IN_REPOSITORY / "tests").is_dir())]
    runs = for_each("Testing", partial(_test, request), folders, workers)
    found = {name.lower() for run in runs.values() for name in run.op_types}
    if unknown := next((name for name in request.operators if name.lower() not in found), None):
        message = f"no folder has a kernel `{unknown}`"
        raise failure(HostCode.NO_KERNEL, message, Place(str(root)), "give its OpType, or name its folder")
    runs = {folder: run for folder, run in runs.items() if run.op_types or not request.operators}
    for folder, run in runs.items():
        is_shown = verbose or run.row.outcome == FAILED
        said = run.output.splitlines() if is_shown or run.row.outcome == PASSED else ()
        if lines := [line for line in said if is_shown or not _ROUTINE.match(line)]:
            print(f"{folder}:", *(f"  {line}" for line in lines), "", sep="\n")
    rows = {folder: run.row for folder, run in runs.items()}
    outcomes = {row.outcome for row in rows.values()}
    # `-k` asks for cases, and a folder without tests has none.
    is_owed = _UNTESTED in outcomes and (request.operators or "-k" not in request.options)
    is_done = PASSED in outcomes and _NOT_EMULATED not in outcomes and not is_owed
    if is_owed and PASSED in outcomes:
        print("Write the missing tests, or name the operators to test with `-op`.\n")
    print_table(rows)
    print(f"Test {FAILED if FAILED in outcomes else PASSED if is_done else 'incomplete'}: {totals(rows)}.")
    return is_done and FAILED not in outcomes


def _test(request: Request, folder: Path) -> _Run:
    named: list[str] = []
    try:
        kernels = open_for_tests(folder, chosen_isolation(request.variables))
        wanted = {name.lower() for name in request.operators}
        named = [name for name in kernels.op_types.values() if name.lower() in wanted]
        if wanted and not named:
            return _Run(Row(_UNMATCHED))
        find_tests(kernels, named)
    except UsageError:
        raise
    except MsopgenError as error:
        reason = error.diagnostics[0].message.partition("\n")[0]
        if has_code(error, HostCode.NO_TESTS) or has_code(error, HostCode.NO_KERNEL):
            return _Run(Row(_UNTESTED, reason), "", named)
        return _Run(Row(_outcome(str(error)), reason), str(error), named)
    # The launcher sees past a toolkit's package of the same name.
    command = [sys.executable, "-c", "import msopgen_launcher; msopgen_launcher.main()", "test", str(folder.absolute())]
    command += [*(word for name in named for word in ("-op", name)), *request.options]
    done = subprocess.run(
        command, env=os.environ | request.variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    output = done.stdout.decode(errors="replace")
    counts = "".join(_COUNTS.findall(output)[-1:])
    is_unmatched = not named and re.fullmatch(r"\d+ deselected", counts)
    outcome = PASSED if done.returncode == 0 else _UNMATCHED if is_unmatched else _outcome(output)
    return _Run(Row(outcome, counts), output, named)


def _outcome(output: str) -> str:
    """Of a run that did not pass."""
    codes = _CODE.findall(output)
    is_ours = codes and all(code.endswith("not-emulated") for code in codes) and "  worst: " not in output
    return _NOT_EMULATED if is_ours else FAILED
