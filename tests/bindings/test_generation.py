"""What needs no framework: the files, the diagnostics, and the messages for what is not installed."""

import ast
import re
import sys
from pathlib import Path

import pytest

import msopgen
from msopgen.bindings.onnxruntime import spelling as onnxruntime
from msopgen.bindings.onnxruntime.loader import find_headers
from msopgen.bindings.torch import spelling as torch
from msopgen.diagnostics import MsopgenError
from msopgen.expr.typer import parse_rule
from msopgen.locations import TEMPLATES
from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Operator, Presence, Tensor
from msopgen.spelling import onnx, python_rules
from tests.support.projects import make_project, run_cli
from tests.support.rules import scope

DEFINITIONS = Path(__file__).with_name("operators.yaml")
F32, I32 = DType.FLOAT32, DType.INT32


def port(name, *dtypes, **fields):
    return Tensor(name, dtypes, ("ND",) * len(dtypes), **fields)


def test_gen_says_what_each_framework_leaves_out(tmp_path):
    run = run_cli("gen", "-i", DEFINITIONS, "-c", "aicpu", "--all", "-out", tmp_path, "--bind", "torch,onnxruntime")
    assert run.code == 0
    for framework in ("PyTorch", "ONNX Runtime"):
        assert f"warning[not-bound]: {framework} cannot run `Words`: it lacks string" in run.err
        assert f"note[dtype-not-bound]: {framework} lacks qint8" in run.err
    assert "in ONNX Runtime `Tick` changes a copy of `counter`" in run.err
    assert {path.name for path in tmp_path.glob("bindings/**/words*")} == {"words_signature.cc"}
    modules = list(tmp_path.glob("bindings/torch/python/operators/*_op.py"))
    assert len(modules) == 14
    for module in modules:
        ast.parse(module.read_text())


@pytest.mark.parametrize(
    ("output", "reason"),
    [({"infer_shape": "unknown()"}, "the shape of `y` is unknown"), ({"param_type": "dynamic"}, "nothing counts")],
)
def test_pytorch_needs_to_know_its_outputs(tmp_path, output, reason):
    ports = {"input_desc": [{"name": "x", "type": "int8"}], "output_desc": [{"name": "y", "type": "int8", **output}]}
    project = make_project(tmp_path, {"op": "Open", **ports}, "--bind", "torch")
    assert f"PyTorch cannot run `Open`: {reason}" in run_cli("check", project).err
    assert not list(project.glob("bindings/torch/**/open_op.py"))


def test_a_schema_keeps_the_order_of_the_definition():
    inputs = (
        port("bias", F32, presence=Presence.OPTIONAL),
        port("in", F32),
        port("mask", F32, presence=Presence.OPTIONAL),
    )
    attrs = (
        Attribute("k", AttrKind.INT),
        Attribute("mode", AttrKind.STRING, False, "same"),
        Attribute("limit", AttrKind.FLOAT, False, float("inf")),
        Attribute("pads", AttrKind.LIST_INT, False, (0, -1)),
    )
    assert torch.schema(Operator("Op", inputs, (port("in", F32), port("y", F32)), attrs)) == (
        "(Tensor? bias, Tensor(a!) in_, Tensor? mask=None, int? k=None, str mode='same', float? limit=None, "
        "int[] pads=[0, -1]) -> (Tensor(a!), Tensor)"
    )


def test_names_that_pytorch_cannot_take_get_an_underscore():
    assert [torch.namespace(vendor) for vendor in ("class", "acme")] == ["class_", "acme"]
    assert [torch.function_name(stem) for stem in ("name", "if", "add")] == ["name_", "if_", "add"]


def test_onnx_runtime_gets_one_kernel_for_each_combination_of_inputs():
    op = Operator("Op", (port("x", F32, F32, I32), port("i", I32, DType.INT64, group="I")), (port("y", I32, F32, I32),))
    assert onnxruntime.kernels(op) == (
        2,
        1,
        [(F32, I32, I32), (F32, DType.INT64, I32), (I32, I32, I32), (I32, DType.INT64, I32)],
    )


def test_too_many_combinations_leave_the_last_inputs_to_the_kernel():
    inputs = tuple(port(f"x{n}", *onnxruntime.DTYPES, group=f"T{n}") for n in range(4))
    outputs = (port("a", *onnxruntime.DTYPES, group="T0"), port("b", *onnxruntime.DTYPES, group="T3"))
    typed_inputs, typed_outputs, rows = onnxruntime.kernels(Operator("Op", inputs, outputs))
    assert (typed_inputs, typed_outputs, len(rows)) == (2, 1, len(onnxruntime.DTYPES) ** 2)


@pytest.mark.parametrize(
    "text",
    ["[x[0] - (n - 1), x[-1] // (n * 2) * 3, (n + 1) * -2]", "(x + [n])[1:] + x[:-2]", "[1 - (n + x[n - 1])]"],
)
def test_a_rule_that_is_valid_python_keeps_its_meaning(text):
    rule = parse_rule(text, scope("x", n="int"))
    assert python_rules.expression(rule.tree, lambda name: name.name) == text


def test_the_shipped_tables_of_dtypes_agree_with_the_spellings():
    source = "".join(path.read_text() for path in (TEMPLATES / "onnxruntime_binding").glob("*.h"))
    for dtype, name in onnxruntime.DTYPES.items():
        assert re.search(rf"{name} = {onnx.ELEMENT_TYPES[dtype]}\b", source)
        assert f'{{{name}, DTypeNumber("{dtype.value}"), {dtype.size}}}' in source


@pytest.mark.parametrize("backend", ["torch", "onnxruntime"])
def test_a_missing_framework_or_a_wrong_option_is_named(tmp_path, monkeypatch, backend):
    project = make_project(tmp_path, DEFINITIONS, "-op", "Iota")
    with pytest.raises(TypeError, match="has no option `verbose`"):
        msopgen.load(project, backend, verbose=True)
    monkeypatch.setitem(sys.modules, backend, None)
    with pytest.raises(ImportError, match=re.escape(f"pip install '.[{backend}]'")):
        msopgen.load(project, backend)


def test_the_header_is_found_by_option_then_environment_then_conda(tmp_path, monkeypatch):
    places = {"option": "", "variable": "include", "conda": "include/onnxruntime/core/session"}
    for root, inner in places.items():
        (tmp_path / root / inner).mkdir(parents=True)
        (tmp_path / root / inner / "onnxruntime_c_api.h").touch()
    monkeypatch.delenv("ONNXRUNTIME_INCLUDE_DIR", raising=False)
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    assert find_headers() == tmp_path / "conda" / places["conda"]
    monkeypatch.setenv("ONNXRUNTIME_INCLUDE_DIR", str(tmp_path / "variable"))
    assert find_headers() == tmp_path / "variable/include"
    assert find_headers(tmp_path / "option") == tmp_path / "option"
    with pytest.raises(MsopgenError, match=r"(?s)is not in .*elsewhere.*onnxruntime-cpp"):
        find_headers(tmp_path / "elsewhere")
