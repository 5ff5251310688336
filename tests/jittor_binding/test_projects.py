"""Edits, several projects, and a machine without msopgen."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import msopgen
from tests.jittor_binding.definitions import make_kernels
from tests.support.frameworks import unavailable
from tests.support.kernels import replace
from tests.support.projects import run_cli

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs/jittor.md"


def scaled(ops):
    return ops.scale([1, 2]).numpy().tolist()


def test_two_projects_and_their_edits_stay_apart(jt, ops, tmp_path):
    root = make_kernels(tmp_path, "scale")
    replace(root / "cpukernel/impl/scale_kernel.cc", "* args.by", "+ args.by")
    first = msopgen.load(root, "jittor")
    assert scaled(first) == [3, 4]
    replace(root / "cpukernel/impl/scale_kernel.cc", "+ args.by", "- args.by")
    replace(root / "ops/scale.yaml", "2.0", "5.0")
    with pytest.raises(msopgen.MsopgenError, match="msopgen update"):
        msopgen.load(root, "jittor")
    assert run_cli("update", root).code == 0
    assert [scaled(each) for each in (msopgen.load(root, "jittor"), first, ops)] == [[-4, -3], [3, 4], [2, 4]]
    assert not list(root.rglob("__pycache__"))


def test_a_broken_kernel_is_reported_with_its_line(jt, tmp_path):
    root = make_kernels(tmp_path, "scale")
    replace(root / "cpukernel/impl/scale_kernel.cc", "args.by", "args.typo")
    with pytest.raises(msopgen.MsopgenError, match=r"scale_kernel.cc:\d+:\d+: error\[compile-failed\]"):
        scaled(msopgen.load(root, "jittor"))
    with pytest.raises(TypeError, match="no option `threads`"):
        msopgen.load(root, "jittor", threads=2)


def test_the_manual_ships_a_binding_that_needs_no_msopgen(jt, tmp_path):
    if not shutil.which("cmake"):
        unavailable("cmake is not installed")
    root = make_kernels(tmp_path, "exp", "times")
    (commands,) = re.findall(r"```sh\n(cmake .*?)```", MANUAL.read_text(), re.DOTALL)
    subprocess.run(["sh", "-ec", commands], cwd=root, check=True, capture_output=True)
    shutil.move(root / "bindings/jittor/jittor_ops", tmp_path / "renamed")
    shutil.rmtree(root)
    script = """
import sys
sys.modules["msopgen"] = None
import renamed, jittor as jt
x = jt.array([0.0, 0.0])
print(jt.grad(renamed.load().exp(x, rate=3), x).numpy())
for attempt in (lambda: renamed.load("absent.so"), lambda: renamed.load().log):
    try:
        attempt()
    except (FileNotFoundError, AttributeError) as error:
        print(error)
"""
    *_, gradient, absent, unknown = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, text=True
    ).splitlines()
    assert gradient == "[3. 3.]"
    assert "absent.so does not exist: build it" in absent
    assert unknown == "there is no operator `log` among exp, times"
