"""Runs the export to ONNX of docs/frameworks.md as written, and then the CANN plugin on its model."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support.cpp import Desc, Graph
from tests.support.kernels import EXAMPLES
from tests.support.walkthroughs import blocks

pytestmark = pytest.mark.slow

DERIVED = """\
op: GroupNorm
input_desc:
  - name: x1
    param_type: required
    type: [float32]
    format: [ND]
  - name: x2
    param_type: required
    type: [float32]
    format: [ND]
  - name: x3
    param_type: required
    type: [float32]
    format: [ND]
output_desc:
  - name: y
    param_type: required
    type: [float32]
    format: [ND]
    # infer_shape: x1  # assumed; uncomment it to set the rule
attr:
  - name: eps
    param_type: required
    type: float
    default_value: 0.001
  - name: groups
    param_type: required
    type: int
    default_value: 4
origin:
  onnx:
    domain: acme
    opsets: [1, 1]
"""


@pytest.fixture(scope="module")
def folder(torch, ort_headers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    (folder / "examples").symlink_to(EXAMPLES)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    [script] = (text for language, text in blocks("docs/frameworks.md") if language == "sh")
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def test_the_model_gives_its_definition_back(folder):
    assert DERIVED in (folder / "from_model/ops/group_norm.yaml").read_text()


@pytest.mark.parametrize(("project", "inputs"), [("norm", ["x", "gamma", "beta"]), ("from_model", ["x1", "x2", "x3"])])
def test_the_plugin_reads_the_exported_node(folder, onnx, tmp_path, project, inputs):
    model = onnx.load(folder / "net.onnx")
    (node,) = (node for node in model.graph.node if node.domain == "acme")
    (opset,) = (opset.version for opset in model.opset_import if opset.domain == "acme")
    descs = dict(zip(inputs, [Desc((-1, 8, 14, 14)), Desc((8,)), Desc((8,))], strict=True))
    parsed = Graph(folder / project, tmp_path).parse_onnx_node(node, opset, descs)
    assert parsed.ok, parsed.log
    assert (parsed.type, parsed.attrs) == ("GroupNorm", {"groups": 4, "eps": float(np.float32(1e-3))})
    assert parsed.outputs["y"].dims == (-1, 8, 14, 14)
