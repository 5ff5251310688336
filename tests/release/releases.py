"""Released versions, taken from git history and run as their users ran them."""

import io
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import NamedTuple

import pytest

# One line for each release: its commit.
RELEASES = [
    "bc2db9e",
    "fd0dcf1",
]
FIRST = RELEASES[0]  # it had no formulas, and its AI CPU kernels need an update before they run

REPOSITORY = Path(__file__).parents[2]
CHIPS = "ai_core-ascend910b1,ai_core-ascend310p3"
# The flags of `gen` for each kind of project. Together they use every target and binding.
KINDS = {
    "aicpu": ("-c", "aicpu", "-f", "tf,onnx,caffe", "--bind", "torch,onnxruntime,jittor"),
    "tbe": ("-c", CHIPS, "-f", "tf,onnx"),
    "ascendc": ("-c", CHIPS, "-lan", "cpp", "-f", "tf,onnx"),
}


class Release(NamedTuple):
    commit: str
    root: Path

    def python(self, *arguments):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=self.root,
            env=environment | {"PYTHONPATH": str(self.root)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def gen(self, definition, project, *flags):
        self.python("-m", "msopgen", "gen", "-i", definition, "-out", project, *flags)
        return project

    def vendor_made(self, project, layout):
        """The imitation of a vendor-made project that the release's own tests use: `CLASSIC` or `ASCENDC`."""
        script = "import pathlib, sys, tests.projects.test_vendor_projects as t"
        self.python("-c", f"{script}; t.write(pathlib.Path(sys.argv[1]), t.{layout})", project)
        return project


def fill(kernel, body):
    """Replace the line that stands for an Ascend C kernel's arithmetic."""
    text, stubs = re.subn(r"(?m)^ *(#error|MSOPGEN_NOT_IMPLEMENTED).*\n", lambda _: body, kernel.read_text())
    assert stubs == 1
    kernel.write_text(text)


def check_out(commit, folder):
    archive = subprocess.run(["git", "-C", REPOSITORY, "archive", commit], capture_output=True)
    if archive.returncode != 0:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"release {commit} is not in this copy's git history; `git fetch --unshallow` brings it")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(folder)
    release = Release(commit, folder)
    assert release.python("-c", "import msopgen; print(msopgen.__file__)").startswith(str(folder))
    return release
