"""Runs docs/tutorial.md as written, and then the CANN plugin on the model that it exports."""

import os
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from tests.support.cpp import Desc, Graph
from tests.support.kernels import EXAMPLES

pytestmark = pytest.mark.slow

PAGE = (EXAMPLES.parent / "docs/tutorial.md").read_text()
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
INTERPRETERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}


@pytest.fixture(scope="module")
def folder(torch, ort_headers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    (folder / "examples").symlink_to(EXAMPLES)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, blocks in groupby(BLOCKS, lambda block: block[0]):
        if language in INTERPRETERS:
            command = [*INTERPRETERS[language], "\n".join(text for _, text in blocks)]
            done = subprocess.run(command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
    return folder


def test_the_page_shows_the_real_definitions(folder):
    given, derived = (text for language, text in BLOCKS if language == "yaml")
    assert given in (EXAMPLES / "operators.yaml").read_text()
    assert derived in (folder / "from_model/ops/group_norm.yaml").read_text()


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
