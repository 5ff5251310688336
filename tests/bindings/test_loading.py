"""Loading again, loading several projects, and building a binding where there is no msopgen."""

import shutil
import subprocess
import sys

import pytest

import msopgen
from tests.bindings.calls import one_node
from tests.bindings.kernels import fill_in
from tests.support.frameworks import unavailable
from tests.support.kernels import replace
from tests.support.projects import make_project, run_cli, snapshot

pytestmark = pytest.mark.slow

SHIFT = {
    "op": "Shift",
    "input_desc": [{"name": "x", "type": "float32"}],
    "output_desc": [{"name": "y", "type": "float32", "infer_shape": "x"}],
}


def shift_project(folder, amount, vendor):
    project = make_project(folder, SHIFT, "--vendor", vendor, "--bind", "torch,onnxruntime")
    fill_in(project, "shift", f"for (int64_t i = 0; i < args.x.size(); ++i) args.y[i] = args.x[i] + {amount};")
    return project


def test_pytorch_follows_edits_and_keeps_projects_apart(torch, tmp_path):
    project, x = shift_project(tmp_path / "first", 1, "reloaded"), torch.zeros(1)
    before = snapshot(project)
    first = msopgen.load(project, "torch")
    assert msopgen.load(project, "torch") is first
    assert first.shift(x).item() == 1
    assert snapshot(project) == before

    replace(project / "cpukernel/impl/shift_kernel.cc", "+ 1;", "+ 2;")
    replace(project / "bindings/torch/python/operators/shift_op.py", '"reloaded", "Shift"', '"reloaded", "Moved"')
    edited = msopgen.load(project, "torch")
    assert edited.shift(x).item() == first.shift(x).item() == torch.ops.reloaded.shift(x).item() == 2
    module = type("Model", (torch.nn.Module,), {"forward": lambda self, x: edited.shift(x)})().eval()
    assert [node.op_type for node in edited.export_onnx(module, (x,), None).model.graph] == ["Moved"]

    with pytest.warns(UserWarning, match=r"torch\.ops\.reloaded_2, because torch\.ops\.reloaded is taken"):
        other = msopgen.load(shift_project(tmp_path / "second", 7, "reloaded"), "torch")
    assert (other.shift(x).item(), edited.shift(x).item(), other.namespace) == (7, 2, "reloaded_2")

    replace(project / "bindings/torch/python/operators/shift_op.py", '"Moved"', '"Shift"')
    with (project / "ops/shift.yaml").open("a") as definition:
        definition.write("attr:\n  - {name: by, param_type: required, type: int}\n")
    with pytest.raises(RuntimeError, match="run `msopgen update`"):
        msopgen.load(project, "torch")
    assert run_cli("update", project).code == 0
    replace(project / "cpukernel/impl/shift_kernel.cc", "+ 2;", "+ args.by;")
    with pytest.warns(UserWarning, match="reloaded_3"):
        changed = msopgen.load(project, "torch")
    assert (changed.shift(x, 5).item(), edited.shift(x).item()) == (5, 2)


def test_onnx_runtime_sessions_keep_the_library_they_started_with(onnx, ort_headers, tmp_path):
    import numpy as np

    project = shift_project(tmp_path, 1, "twice")
    model, feed = one_node("Shift", [np.zeros(1, "f4")], domain="twice")
    first = msopgen.load(project, "onnxruntime").session(model)
    replace(project / "cpukernel/impl/shift_kernel.cc", "+ 1;", "+ 2;")
    second = msopgen.load(project, "onnxruntime", include_dir=ort_headers).session(model)
    assert [session.run(None, feed)[0].item() for session in (first, second)] == [1, 2]
    replace(project / "bindings/onnxruntime/node.h", "class Node {", "#error edited\nclass Node {")
    with pytest.raises(RuntimeError, match=r"node\.h:\d+:\d+: error: #error edited"):
        msopgen.load(project, "onnxruntime")


WITHOUT_MSOPGEN = """
import sys
sys.modules["msopgen"] = None
import onnxruntime, torch, shipped_ops

ops = shipped_ops.load()
class Model(torch.nn.Module):
    def forward(self, x):
        return torch.ops.shipped.shift(x)
ops.export_onnx(Model().eval(), (torch.zeros(1),), "model.onnx", input_names=["x"])
options = onnxruntime.SessionOptions()
options.register_custom_ops_library("./libshipped_ort.so")
session = onnxruntime.InferenceSession("model.onnx", options)
print(ops.shift(torch.ones(1)).item(), session.run(None, {"x": torch.zeros(1).numpy()})[0].item())
"""


def test_the_bindings_build_and_run_without_msopgen(torch, ort_headers, tmp_path):
    if not shutil.which("cmake"):
        unavailable("cmake is not installed")
    project, sources, site = shift_project(tmp_path, 3, "shipped"), tmp_path / "a [b] c", tmp_path / "site"
    for folder in ("bindings", "cpukernel/impl"):
        shutil.copytree(project / folder, sources / folder)
    options = {
        "torch": f"-DPython3_EXECUTABLE={sys.executable}",
        "onnxruntime": f"-DONNXRUNTIME_INCLUDE_DIR={ort_headers}",
    }
    for name, option in options.items():
        configure = ["-S", sources / "bindings" / name, "-B", tmp_path / name, option, "-DCMAKE_BUILD_TYPE=None"]
        for arguments in ([*configure, "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"], ["--build", tmp_path / name]):
            done = subprocess.run(["cmake", *arguments], capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
    shutil.copytree(tmp_path / "torch/shipped_ops", site / "shipped_ops")
    shutil.copy(tmp_path / "onnxruntime/libshipped_ort.so", site)
    for folder in (project, sources, tmp_path / "torch", tmp_path / "onnxruntime"):
        shutil.rmtree(folder)
    done = subprocess.run([sys.executable, "-c", WITHOUT_MSOPGEN], cwd=site, capture_output=True, text=True)
    assert done.stdout.split() == ["4.0", "3.0"], done.stderr
