"""Small models as text, and what `scan` says of them."""

import json
from pathlib import Path

import pytest

from tests.support.projects import run_cli


def scanned(model, *flags):
    run = run_cli("scan", model, "--chip", "Ascend910B4", "--format", "json", *flags)
    assert run.code == 0, run.err
    return {item["type"]: item for item in json.loads(run.out)["operators"]}


def verdicts(model, *flags):
    return {name: (item["verdict"], item["count"]) for name, item in scanned(model, *flags).items()}


def onnx_model(body, opset=17, functions="", name="m.onnx"):
    onnx = pytest.importorskip("onnx")
    imports = f'["": {opset}, "acme": 1, "npu": 1, "local": 1]'
    text = f"<ir_version: 8, opset_import: {imports}> g (float[3,3] x, bool c) => (float[3,3] z) {{ {body} }}"
    onnx.save(onnx.parser.parse_model(text + functions), name)
    return name


def node(name, op, *inputs, kind="node", **attrs):
    listed = "".join(f' input: "{each}"' for each in inputs)
    values = "".join(f' attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items())
    return f'{kind} {{ name: "{name}" op: "{op}"{listed}{values} }}\n'


def placeholder(name, dtype="FLOAT", **attrs):
    return node(name, "Placeholder", dtype=f"type: DT_{dtype}", **attrs)


def graph(*parts, name="g.pbtxt"):
    pytest.importorskip("google.protobuf")
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(parts))
    return name
