"""Wall time of `msopgen run` on the one-file Add: with an empty cache, after an edit, and unchanged.

python benchmarks/direct_launch.py
"""

from __future__ import annotations

import shutil
import statistics
import tempfile
from pathlib import Path

from first_test import EXAMPLES, ROUNDS, timed


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = Path(shutil.copy(EXAMPLES / "direct_launch/add.asc", folder))
        text, edited, unchanged = source.read_text(), [], []
        print(f"empty cache      {timed(folder, 'run', source):5.2f} s")
        for number in range(1, ROUNDS + 1):
            source.write_text(text.replace("kTile = 1024", f"kTile = {1024 + 64 * number}"))
            edited.append(timed(folder, "run", source))
            unchanged.append(timed(folder, "run", source))
    print(
        f"after an edit    {statistics.median(edited):5.2f} s\nnothing changed  {statistics.median(unchanged):5.2f} s"
    )


if __name__ == "__main__":
    main()
