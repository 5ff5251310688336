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


@pytest.mark.parametrize("half", [0, 1])
def test_torch_with_released_templates_as_overrides(release, released_examples, half):
    """Every other one, so that each meets today's."""
    need("torch")
    import torch

    vendor = f"mixed_{release.commit}_{half}"
    root = released_examples(["MaxPool", "MaxPoolGrad"], "-c", "aicpu", "--bind", "torch", "--vendor", vendor)
    templates = release.root / "templates"
    for path in sorted([*templates.glob("torch_binding/*.py.j2"), *templates.glob("torch_binding/python/*.py*")])[
        half::2
    ]:
        (copy := root / "ours" / path.relative_to(templates)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())
    with (root / "msopgen.yaml").open("a") as settings:
        settings.write("templates: ours\n")
    assert msopgen.update(root).ok
    ops, x = msopgen.load(root, "torch"), torch.arange(4.0).reshape(1, 1, 2, 2).requires_grad_()
    with torch.autocast("cpu"):
        assert ops.max_pool(x).item() == 3
    torch.library.opcheck(ops.max_pool, (x,))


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
