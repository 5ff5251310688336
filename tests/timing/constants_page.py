"""The table of constants in docs/timing.md. After a change to one, run `python -m tests.timing.constants_page`."""

import re
from pathlib import Path

from msopgen.timing.constants import TABLE

PAGE = Path(__file__).parents[2] / "docs/timing.md"
_HEAD = "| Constant | Value | Published | Source |\n|---|---|---|---|\n"


def table():
    def published(ends):
        return " to ".join(f"{end:g}" for end in dict.fromkeys(ends)) if ends else "none"

    rows = (
        f"| {c.meaning} | {f'{c.value:g} {c.unit}'.strip()} | {published(c.published)} | {c.source} |\n" for c in TABLE
    )
    return _HEAD + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(re.sub(re.escape(_HEAD) + r"(\|.*\n)*", table(), PAGE.read_text("utf-8")), "utf-8")
