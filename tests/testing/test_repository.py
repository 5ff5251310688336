"""`check` and `test` on a folder of many operators."""

import io
import json
import re
import shutil
import time
from pathlib import Path

import pytest

import msopgen
from msopgen.cli.many import for_each
from tests.support.kernels import msopgen_test, replace
from tests.support.projects import run_cli, snapshot
from tests.testing.test_verdicts import TEST, TILED


@pytest.fixture
def repository(tmp_path):
    for name in ("math/right", "math/wrong", "nn/idle"):
        shutil.copytree(TILED, tmp_path / name)
    for name, text in (("right", TEST), ("wrong", TEST.replace("2 * args.x", "args.x"))):
        (tmp_path / "math" / name / "tests").mkdir()
        (tmp_path / "math" / name / "tests/test_twice.py").write_text(text)
    return tmp_path


def table(output, rows):
    return [" ".join(line.split()) for line in output.splitlines()[-rows - 1 :]]


def test_check_takes_every_operator(repository):
    replace(repository / "math/wrong/op_kernel/twice.cpp", "void twice(", "void thrice(")
    run = run_cli("check", repository)
    *rows, failed, verdict = table(run.out, 3)
    assert (run.code, rows) == (1, ["math/right passed", "nn/idle passed"])
    assert failed.startswith("math/wrong failed ") and verdict == "Check failed: of 3 folders, 2 passed, 1 failed."
    (error,) = (item for item in msopgen.check(repository) if item.severity is msopgen.Severity.ERROR)
    listed = json.loads(run_cli("check", repository, "--format", "json").out)
    assert [item["file"] for item in listed if item["severity"] == "error"] == [error.place.file]
    assert Path(error.place.file) == repository / "math/wrong/op_kernel/twice.cpp"


def test_a_repository_without_tests_is_no_pass(repository):
    run = run_cli("test", repository / "nn")
    assert (run.code, table(run.out, 0)) == (1, ["Test incomplete: of 1 folder, 1 not tested."])
    assert "no folder has a kernel `Nope`" in run_cli("test", repository, "-op", "Nope").err


def slowly(folder):
    time.sleep(1.3 * (folder.name == "slow"))
    return folder.name


def test_a_terminal_gets_a_progress_bar_before_the_first_folder_is_done(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    assert list(for_each("Testing", slowly, [Path("slow"), Path("quick")], workers=1).values()) == ["slow", "quick"]
    assert re.search(r"(?s)Testing.*0/2.*Testing.*2/2", terminal.getvalue())


@pytest.mark.slow
def test_test_takes_every_operator(repository):
    before = snapshot(repository)
    run = msopgen_test(repository)
    assert table(run.stdout, 3) == [
        "math/right passed 12 passed",
        "nn/idle not tested there are no tests here",
        "math/wrong failed 10 failed, 2 skipped",
        "Test failed: of 3 folders, 1 passed, 1 not tested, 1 failed.",
    ]
    assert run.returncode == 1 and "differs from the reference" in run.stdout and "tiling key 20" in run.stdout
    assert snapshot(repository) == before
    shutil.rmtree(repository / "math/wrong")
    run = msopgen_test(repository)
    assert (run.returncode, table(run.stdout, 0)) == (1, ["Test incomplete: of 2 folders, 1 passed, 1 not tested."])
    assert msopgen_test(repository, "-k", "384").returncode == 0  # as `-op` does, it asks for less
    shutil.rmtree(repository / "nn")
    assert msopgen_test(repository).returncode == 0
    assert msopgen_test(repository, "-k", "nothing").returncode == 1
