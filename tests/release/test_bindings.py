"""The bindings that a release wrote into a project still load."""

import os

import numpy as np
import pytest

import msopgen
from tests.bindings.calls import one_node
from tests.jittor_binding.conftest import OFFLINE
from tests.support.frameworks import need, unavailable

pytestmark = pytest.mark.slow

X, Y, SUM = np.float32([[1], [2]]), np.float32([10, 20]), [[11, 21], [12, 22]]


@pytest.fixture
def project(release, released_examples):
    def make(binding):
        vendor = f"release_{release.commit}"
        return released_examples(["Add"], "-c", "aicpu", "-f", "onnx", "--bind", binding, "--vendor", vendor), vendor

    return make


def test_torch(project):
    need("torch")
    import torch

    ops = msopgen.load(project("torch")[0], "torch")
    assert ops.add(torch.from_numpy(X), torch.from_numpy(Y)).tolist() == SUM
    assert ops.add(torch.empty(3, 1, device="meta"), torch.empty(4, device="meta")).shape == (3, 4)


def test_onnxruntime(project):
    need("onnx", "onnxruntime")
    if "ONNXRUNTIME_INCLUDE_DIR" not in os.environ:
        unavailable("ONNXRUNTIME_INCLUDE_DIR is not set")
    root, vendor = project("onnxruntime")
    model, feed = one_node("Add", [X, Y], domain=vendor)
    assert msopgen.load(root, "onnxruntime").session(model).run(None, feed)[0].tolist() == SUM


def test_jittor(project):
    need("jittor")
    os.environ.update(OFFLINE)
    os.environ.setdefault("cache_name", "msopgen")
    import jittor

    ops = msopgen.load(project("jittor")[0], "jittor")
    assert ops.add(jittor.array(X), jittor.array(Y)).numpy().tolist() == SUM
