"""Plant faults in the examples' kernels by rule, and count those that `msopgen test` catches.

python benchmarks/mutants.py [--count N] [--seed N] [--results FILE]

Whether a mutant changes a result is decided without the cases under test: `mutant_trials.py` runs it beside the
unchanged kernel. With `--results`, a second run repeats only the mutants that were missed.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import os
import random
import re
import runpy
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import mutant_trials
from first_test import EXAMPLES

import msopgen
import msopgen.testing  # once, and not in the process of each mutant

CHIP, TIMEOUT = "ascend910b", "10"
SOURCES = {
    **{
        f"operators/cpukernel/impl/{file}": op
        for file, op in {
            "add_kernel.cc": "Add",
            "group_norm_kernel.cc": "GroupNorm",
            "knn_kernel.cc": "Knn",
            "max_pool_kernel.cc": "MaxPool",
            "max_pool_grad_kernel.cc": "MaxPoolGrad",
            "pool_window.h": "MaxPoolGrad",
            "min_max_kernel.cc": "MinMax",
            "reshape_kernel.cc": "Reshape",
            "split_by_sign_kernel.cc": "SplitBySign",
            "top_k_kernel.cc": "TopK",
        }.items()
    },
    **{
        f"ascendc/{side}/{stem}.cpp": op
        for stem, op in {"add_custom": "AddCustom", "row_softmax": "RowSoftmax", "total_sum": "TotalSum"}.items()
        for side in ("op_kernel", "op_host")
    },
}
# A pattern, and what may stand in its place.
RULES: dict[str, list[tuple[str, str]]] = {
    "operator": [
        *((f" {re.escape(old)} ", f" {new} ") for old, new in ["+-", "-+", "*+", "/*", "%/"]),
        *((f" {re.escape(old)} ", f" {new} ") for old, new in [("+=", "="), ("==", "!="), ("!=", "==")]),
        (" && ", " || "),
        (r" \|\| ", " && "),
        (r"::Add\(", "::Max("),
        (r"::Muls\(", "::Adds("),
        (r"::ReduceSum\(", "::ReduceMax("),
        ("std::min", "std::max"),
    ],
    "bound": [(" < ", " <= "), (" <= ", " < "), (" > ", " >= "), (" >= ", " > ")],
    "offset": [(r"(?<=\w)\[([a-z][^\[\]]*)\]", r"[\1 + 1]"), (r"(?<=\w)\[[a-z][^\[\]]*\]", "[0]")],
    "constant": [(r"(?<![\w.])(\d+)(?![\w.])", r"(\1 + 1)"), (r"(?<![\w.])([1-9]\d*)(?![\w.])", r"(\1 - 1)")],
    "cast": [
        (r"\bdouble\b", "Half"),
        (r"\bint64_t\b", "int16_t"),
        (r"\buint(32|64)_t\b", "uint16_t"),
        (r"\bfloat total", "half total"),
        (r"\bAccumulator<T>", "T"),
        (r"\bT (?=\w+ [=:])", "int "),
        (r"static_cast<T>\(([^()]*)\)", r"static_cast<T>(static_cast<int>(\1))"),
    ],
    "dropped line": [(r"^ +(?!return|const |using |}|[\w:<>, *&]+ \w+( =|[;,(\[]))\S.*;$", "")],
}
# What follows these in a file only registers the operator.
_END = re.compile(r"CpuKernel::Compute|^}  // namespace optiling")
_NOT_CODE = re.compile(r'//.*|^#.*|"[^"]*"')


class Mutant(NamedTuple):
    file: str
    line: int
    rule: str
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line + 1}: {self.rule}: {self.text.strip()}"


def mutants() -> Iterator[Mutant]:
    for file in SOURCES:
        for number, line in enumerate((EXAMPLES / file).read_text().splitlines()):
            if _END.search(line):
                break
            code = _NOT_CODE.sub(lambda match: "\0" * len(match[0]), line)
            for rule, changes in RULES.items():
                for pattern, new in changes:
                    for match in re.finditer(pattern, code):
                        yield Mutant(
                            file, number, rule, line[: match.start()] + match.expand(new) + line[match.end() :]
                        )


def exit_code(job: Callable[..., object], *arguments: Any) -> int | None:
    """In a process of its own, whose output is dropped."""

    def quietly() -> None:
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        sys.exit(job(*arguments))

    process = multiprocessing.get_context("fork").Process(target=quietly)
    process.start()
    process.join()
    return process.exitcode


def run_tests(root: Path, op: str) -> None:
    chip = ["--chip", CHIP] if root.name == "ascendc" else []
    sys.argv = ["msopgen", "test", str(root), "-op", op, *chip, "--", "-x"]
    runpy.run_module("msopgen", run_name="__main__")


def judge(folder: Path, mutant: Mutant) -> str:
    path, op = folder / mutant.file, SOURCES[mutant.file]
    root, original = folder / mutant.file.partition("/")[0], path.read_text()
    mutant_trials.record(root, op)
    lines = original.splitlines()
    lines[mutant.line] = mutant.text
    path.write_text("\n".join([*lines, ""]))
    try:
        effect = mutant_trials.Effect(exit_code(mutant_trials.effect, root, op))
        if effect is mutant_trials.Effect.NO_BUILD:
            return "does not compile"
        fails = exit_code(run_tests, root, op) != 0
    finally:
        path.write_text(original)
    if effect is mutant_trials.Effect.NONE:
        return "fails only the cases" if fails else "changes nothing"
    return "caught" if fails else "missed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=250)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--results", type=Path)
    options = parser.parse_args()
    every = list(dict.fromkeys(mutants()))
    chosen = random.Random(options.seed).sample(every, min(options.count, len(every)))
    kept = options.results
    results: dict[str, str] = json.loads(kept.read_text()) if kept and kept.exists() else {}
    os.environ.update(MSOPGEN_ISOLATE="1", MSOPGEN_TIMEOUT=TIMEOUT)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        msopgen.generate(EXAMPLES / "operators.yaml", folder / "operators", compute_unit="aicpu", all_operators=True)
        for kind in ("operators", "ascendc"):
            shutil.copytree(EXAMPLES / kind, folder / kind, dirs_exist_ok=True)
        for op, file in {op: file for file, op in SOURCES.items()}.items():
            assert exit_code(run_tests, folder / file.partition("/")[0], op) == 0, f"{op} fails unchanged"
        for mutant in (mutant for mutant in chosen if results.get(str(mutant), "missed") == "missed"):
            results[str(mutant)] = judge(folder, mutant)
            print(f"{results[str(mutant)]:20} {mutant}", flush=True)
            if kept:
                kept.write_text(json.dumps(results, indent=1))
    print(f"\n{len(chosen)} of {len(every)} mutants")
    groups = {"AI CPU": "operators/", "Ascend C": "ascendc/", **{rule: f": {rule}: " for rule in RULES}, "all": ""}
    for title, mark in groups.items():
        counts = Counter(results[str(mutant)] for mutant in chosen if mark in str(mutant))
        share = counts["caught"] / max(counts["caught"] + counts["missed"], 1)
        print(f"{title:13} {share:6.1%}  {', '.join(f'{count} {word}' for word, count in sorted(counts.items()))}")


if __name__ == "__main__":
    main()
