"""CPU time and peak memory of reading a definition file, at 100 and 1,000 operators.

    python benchmarks/reading.py

Times are the best of five, in this process, after the imports. Memory is what Python allocates while it reads.
"""

from __future__ import annotations

import tempfile
import time
import timeit
import tracemalloc
from dataclasses import replace
from pathlib import Path

from msopgen.readers import read_definitions
from msopgen.writers import WRITERS

ADD = Path(__file__).parents[1] / "examples" / "add.txt"


def content(extension: str, count: int) -> bytes:
    names = [f"Add{number}" for number in range(count)]
    if extension == ".txt":
        return "".join(ADD.read_text().replace('"Add"', f'"{name}"') for name in names).encode()
    (add,) = read_definitions(ADD.with_suffix(".json")).operators
    return WRITERS[extension]([replace(add, name=name) for name in names])


def milliseconds(path: Path, wanted: str | None = None) -> float:
    timer = timeit.Timer(lambda: read_definitions(path, wanted=wanted), "import gc; gc.enable()", time.process_time)
    return 1000 * min(timer.repeat(5, 1))


def peak_mib(path: Path, count: int) -> float:
    tracemalloc.start()
    assert len(read_definitions(path).operators) == count
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main() -> None:
    print("| Format | 100 operators | 1,000 operators | One of 1,000, with `-op` |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for extension in (".json", ".yaml", ".txt", ".xlsx"):
            path, cells = Path(folder, f"ops{extension}"), []
            for count in (100, 1000):
                path.write_bytes(content(extension, count))
                cells.append(f"{milliseconds(path):.0f} ms, {peak_mib(path, count):.1f} MiB")
            print(f"| `{extension}` | {' | '.join(cells)} | {milliseconds(path, 'Add0'):.0f} ms |")


if __name__ == "__main__":
    main()
