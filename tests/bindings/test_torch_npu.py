"""The makers' torch-npu wheel on the ACL stand-in. MSOPGEN_TORCH_NPU names the folder that pip has put it in."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.frameworks import need, unavailable
from tests.support.projects import snapshot
from tests.support.walkthroughs import ROOT, follow

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheel(torch):
    if not (folder := os.environ.get("MSOPGEN_TORCH_NPU")):
        unavailable("MSOPGEN_TORCH_NPU is not set")
    return Path(folder).absolute()


def run(project, paths, *command, **variables):
    command = [sys.executable, "-m", "msopgen", "run", "--project", project, "--", sys.executable, *command]
    variables = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")} | variables
    variables["PYTHONPATH"] = os.pathsep.join(map(str, paths))
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, timeout=900)


@pytest.fixture(scope="module")
def package(ascendc, tmp_path_factory):
    need("hatchling")
    site, before = tmp_path_factory.mktemp("site"), snapshot(ascendc / "bindings")
    install = ["install", "-q", "--no-index", "--no-build-isolation", "--target", site, ascendc / "bindings/torch"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    assert snapshot(ascendc / "bindings") == before
    return site


def test_the_installed_package_on_npu_tensors(wheel, ascendc, package):
    files = ["tests/bindings/test_ascendc.py", "tests/bindings/on_npu.py"]
    quietly = ["-q", "--tb=short", "--disable-warnings", "-p", "no:cacheprovider"]
    variables = {"MSOPGEN_TEST_DEVICE": "npu", "MSOPGEN_TEST_CACHE": os.environ["MSOPGEN_CACHE"]}
    done = run(ascendc, [wheel, package], "-m", "pytest", "--slow", *quietly, *files, **variables)
    assert " passed" in done.stdout and not {"failed,", "skipped"} & {*done.stdout.split()}, done.stdout + done.stderr
    # Only the mistakes that those tests make on purpose.
    found = [line for line in done.stderr.splitlines() if "error[" in line or "warning[" in line]
    expected = ["Kinds: the ", "Accumulate: the ", "rtKernelLaunch is not emulated", "kernel `FastGelu`"]
    assert len(found) == len(expected) and all(map(str.__contains__, found, expected)), done.stderr
    assert done.returncode == 1


SHIPPED = """
import sys
sys.modules["msopgen"] = None
import torch_npu, torch, core_ops
print(core_ops.load().affine(torch.ones(2).npu() + 2).tolist())
core_ops.load().doubles([torch.ones(1, 1, 2).npu()])  # into memory that has held a result
"""
BARE = """
import msopgen, torch
ops = msopgen.load("examples/ascendc", "torch")
print(torch.compile(lambda x: ops.total_sum(x + 1), backend="aot_eager", fullgraph=True)(torch.ones(3, 8).npu()))
"""


def test_without_msopgen_in_the_other_queue_and_with_an_unwritten_output(wheel, ascendc, package):
    done = run(ascendc, [wheel, package], "-c", SHIPPED, TASK_QUEUE_ENABLE="2")
    assert (done.returncode, done.stdout) == (1, "[18.0, 18.0]\n"), done.stderr
    [error] = (line for line in done.stderr.splitlines() if "error[" in line)
    assert "error[never-written]: Doubles" in error


def test_a_bare_folder(wheel):
    done = run("examples/ascendc", [wheel], "-c", BARE)
    assert (done.returncode, done.stdout) == (0, "tensor(48., device='npu:0')\n"), done.stderr


def test_the_walkthrough(wheel, tmp_path):
    (tmp_path / "npu").symlink_to(wheel)
    follow("pytorch", tmp_path)
