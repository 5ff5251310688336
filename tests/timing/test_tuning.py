"""docs/tuning.md, followed as a reader would."""

import re
from pathlib import Path

import pytest

from tests.support.projects import run_cli

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_each_step_prints_what_the_page_shows(tmp_path):
    source = tmp_path / "polynomial.asc"
    text = (ROOT / "examples/direct_launch" / source.name).read_text()
    blocks = re.findall(r"```(diff|text)\n(.*?)```", (ROOT / "docs/tuning.md").read_text("utf-8"), re.S)
    assert len(blocks) == 7
    for kind, block in blocks:
        lines = block.splitlines(keepends=True)
        if kind == "diff":
            old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
            assert text.count(old) == 1
            text = text.replace(old, new)
            continue
        source.write_text(text)
        run = run_cli("run", "--estimate", source)
        assert run.code == 0
        assert [line for line in lines if line not in run.err] == []
