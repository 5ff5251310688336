"""`msopgen bench` on an AI CPU kernel. No time is asserted: only what is measured, and how it is reported."""

import json
import re
import shutil

import pytest

from tests.support.kernels import replace, write_reference
from tests.support.projects import run_cli, snapshot

INLINE = """
import pytest
from msopgen.testing import cases

@pytest.mark.parametrize("case", cases(__file__, "Axpy", shapes=[(3, 5)], attrs=[{"alpha": 2}], dtypes="float32"))
def test(case):
    pass
"""


@pytest.mark.slow
def test_the_kernel_beside_its_reference(axpy, tmp_path):
    root = shutil.copytree(axpy, tmp_path / "project")
    run = run_cli("bench", root, "--dtype", "float32")
    assert re.fullmatch(r"Axpy float32-1024x1024 +kernel [\d.]+ .?s, no reference to time\n", run.out), run.err

    write_reference(root, "axpy", "args.alpha * args.x + args.y, args.x.size")
    replace(root / "tests/test_axpy.py", '"Axpy")', '"Axpy", shapes=[{"x": (2,)}, {"x": (7, 9)}])')
    before = snapshot(root)
    options = ("--shape", "x=4x8, y=8", "--shape", "(3, 5)", "--attr", "alpha=1e-2", "--dtype", "half")
    rows = json.loads(run_cli("bench", root, *options, "--format", "json").out)
    assert [row["case"] for row in rows] == ["float16-4x8,8,absent-alpha=0.01", "float16-3x5-alpha=0.01"]
    assert all(row["kernel_seconds"] > 0 < row["reference_seconds"] for row in rows)
    assert re.findall(r"Axpy (\S+) .*, ratio \d", run_cli("bench", root).out) == [
        f"{dtype}-7x9,7x9,absent" for dtype in ("float16", "float32")
    ]
    assert snapshot(root) == before
    (root / "tests/test_axpy.py").write_text(INLINE)
    assert run_cli("bench", root).out.startswith("Axpy float32-3x5-alpha=2 ")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--shape", "big"], 2, "`big` is not a shape"),
        (["--shape", "w=3"], 1, "no input `w`"),
        (["--attr", "alpah=1"], 1, "did you mean `alpha`"),
        (["--attr", "alpha"], 2, "has no value"),
        (["--dtype", "int8"], 1, "`x` takes float16, float32"),
        (["--shape", "9999999x9999999x99"], 1, "memory"),
        (["--chip", "ascend310b"], 1, "only for Ascend C"),
    ],
)
def test_mistakes(axpy, options, status, message):
    run = run_cli("bench", axpy, *options)
    assert (run.code, message in run.err) == (status, True), run.err
