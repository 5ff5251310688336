"""What `gen` tells of its work: the few files to edit, and the next command."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msopgen.cli.output import as_argument, change_line, program
from msopgen.diagnostics import counted
from msopgen.project.kernel_files import calls_formula
from msopgen.project.result import Result
from msopgen.workspace.changes import Action, Change

_ROUTINE = (Action.CREATED, Action.UPDATED, Action.DELETED)
_KERNEL = r"cpukernel/impl/[^/]+\.cc|op_kernel/[^/]+\.cpp"
_TBE = r"tbe/impl/[^/]+\.py"


def changed_files(result: Result) -> Iterator[str]:
    """How many there are, and by name those that an edit of the user's is involved in."""
    if result.changes:
        numbers = Counter(change.action for change in result.changes)
        totals = [f"{counted(numbers[action], 'file')} {action.value}" for action in _ROUTINE if numbers[action]]
        yield f"In {result.root}:" + (f" {', '.join(totals)} (-v lists them)" if totals else "")
        yield from (change_line(change) for change in result.changes if change.action not in _ROUTINE)


def next_steps(result: Result, folder: Path) -> Iterator[str]:
    def created(pattern: str) -> list[Change]:
        return [each for each in result.changes if each.action is Action.CREATED and re.fullmatch(pattern, each.path)]

    kernels, tbe = created(_KERNEL), created(_TBE)
    unwritten = [each for each in kernels if not calls_formula((each.after or b"").decode())]
    stems = {re.sub(r"_kernels?$", "", Path(each.path).stem) for each in unwritten}
    tests = [each for each in created(r"tests/test_[^/]+\.py") if Path(each.path).stem.removeprefix("test_") in stems]
    has_formulas = len(unwritten) < len(kernels)
    jobs = {
        "the definition" + (", with its formula" if has_formulas else ""): created(r"ops/[^/]+"),
        "the kernel": unwritten,
        "the TBE kernel": tbe,
        "the tiling": [each for each in created(r"op_host/[^/]+\.cpp") if Path(each.path).stem in stems],
        "the reference and the cases": tests,
    }
    rows = {_shown(files, folder): job for job, files in jobs.items() if files}
    if rows:
        yield "Yours to edit:"
        yield from (f"  {path:{max(map(len, rows))}}  {job}" for path, job in rows.items())
    where, name = as_argument(folder), program()
    if unwritten:
        yield f"Next: fill in the kernel, then run `{name} test {where}`."
    elif kernels:
        yield f"Next: run `{name} test {where}`."
    if tbe:
        yield f"Next: fill in the TBE kernel, then run `{name} compile -i {where}`."
    if kernels:
        yield f"`{name} editor {where}` lets your editor find the headers."
    if not any(change.writes for change in result.changes):
        yield "The project already has these definitions; no file changed."


def _shown(files: list[Change], folder: Path) -> str:
    first = folder / files[0].path
    return str(first) if len(files) == 1 else f"{first} and {len(files) - 1} more"
