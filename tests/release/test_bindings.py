"""The bindings that a release wrote into a project still load, before and after an update."""

import os

import numpy as np
import pytest

import msopgen
from tests.bindings.calls import one_node
from tests.jittor_binding.conftest import OFFLINE
from tests.support.frameworks import need, unavailable

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("updated", [False, True], ids=["as it is", "updated"])]

X, Y, SUM = np.float32([[1], [2]]), np.float32([10, 20]), [[11, 21], [12, 22]]


def project(released_examples, binding, updated):
    vendor = "updated" if updated else "released"
    root = released_examples(["Add"], "-c", "aicpu", "-f", "onnx", "--bind", binding, "--vendor", vendor)
    if updated:
        assert msopgen.update(root).ok
    return root, vendor


def test_torch(released_examples, updated):
    need("torch")
    import torch

    ops = msopgen.load(project(released_examples, "torch", updated)[0], "torch")
    assert ops.add(torch.from_numpy(X), torch.from_numpy(Y)).tolist() == SUM
    assert ops.add(torch.empty(3, 1, device="meta"), torch.empty(4, device="meta")).shape == (3, 4)


def test_onnxruntime(released_examples, updated):
    need("onnx", "onnxruntime")
    if "ONNXRUNTIME_INCLUDE_DIR" not in os.environ:
        unavailable("ONNXRUNTIME_INCLUDE_DIR is not set")
    root, vendor = project(released_examples, "onnxruntime", updated)
    model, feed = one_node("Add", [X, Y], domain=vendor)
    assert msopgen.load(root, "onnxruntime").session(model).run(None, feed)[0].tolist() == SUM


def test_jittor(released_examples, updated):
    need("jittor")
    os.environ.update(OFFLINE)
    os.environ.setdefault("cache_name", "msopgen")
    import jittor

    ops = msopgen.load(project(released_examples, "jittor", updated)[0], "jittor")
    assert ops.add(jittor.array(X), jittor.array(Y)).numpy().tolist() == SUM
