"""Rewrite the tables of docs/emulated-api.md from the code: `python -m tests.emulator.api_page`."""

import re
import subprocess
from collections import defaultdict

from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.compiler import find_compiler
from msopgen.locations import EMULATOR
from tests.emulator.harness import HERE

PAGE = HERE.parents[1] / "docs" / "emulated-api.md"
CHIPS = ["910B, 910_93, 950", "310B", "310P"]


def _rows():
    builder = Builder(find_compiler())
    objects = builder.compile([Source(HERE / "tables.cc", ("-std=c++17", f"-I{EMULATOR}"))])
    text = subprocess.check_output([builder.link("tables", objects, [])], encoding="utf-8")
    rows = defaultdict(list)
    for kind, *cells in (line.split("|") for line in text.splitlines() if line):
        rows[kind].append([cell.strip() for cell in cells])
    return rows


def _table(head, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *rows))


def _per_chip(first, *others):
    return [first, *("same" if cell == first else "same †" if cell == f"{first} †" else cell for cell in others)]


def _names(names):
    return ", ".join(f"`{name}`" for name in names)


def _tables():
    rows, alike, refused = _rows(), defaultdict(list), defaultdict(list)
    for family, name, *types in rows["call"]:
        alike[(family, *types)].append(name)
    for kind, name in rows["refused"]:
        refused[kind].append(name)
    calls = [[family, _names(names), *_per_chip(*types)] for (family, *types), names in alike.items()]
    checks = [[f"`{code}`", meaning, f"{remedy[0].upper()}{remedy[1:]}."] for code, meaning, remedy in rows["check"]]
    return {
        "calls": _table(["Family", "Calls", *CHIPS], calls),
        "casts": _table(["From", "To", *CHIPS], [[*row[:2], *_per_chip(*row[2:])] for row in rows["cast"]]),
        "checks": _table(["Code", "Meaning", "Remedy"], checks),
        "refused": _table(["Kind", "Names"], [[kind, _names(names)] for kind, names in refused.items()]),
    }


def current():
    tables, pattern = _tables(), r"(<!-- (\w+) -->\n).*?(<!-- end -->)"
    return re.sub(pattern, lambda m: f"{m[1]}{tables[m[2]]}\n{m[3]}", PAGE.read_text(encoding="utf-8"), flags=re.S)


if __name__ == "__main__":
    PAGE.write_text(current(), encoding="utf-8")
