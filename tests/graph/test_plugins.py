"""The TensorFlow, ONNX and Caffe plugins, compiled and run on the stand-in headers."""

import json
import math
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind, OnnxOrigin, Operator, Origin
from msopgen.spelling import caffe, ge, onnx
from tests.graph.definitions import attr, dynamic, op, port, unary
from tests.support.cpp import Desc, Empty
from tests.support.projects import make_project, run_cli, snapshot, write_definition

pytestmark = pytest.mark.slow
F16, I32 = DType.FLOAT16, DType.INT32


def lengths(node):
    sides = (node.inputs, node.outputs)
    assert node.ok, node.log
    return [len(tensors) for side in sides for tensors in side.values() if isinstance(tensors, list)]


def from_onnx(graph, op_type, attrs=None, inputs="x", outputs="y", **more):
    """One letter for each tensor; a dash is an empty name."""
    names = ([letter.strip("-") for letter in side] for side in (inputs, outputs))
    return graph.parse_onnx(f"customize::1::{op_type}", *names, attrs, **more)


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (("-c", "aicpu"), ["conv2d_kernel_plugin.cc"] * 3),
        (("-c", "ai_core-ascend310p"), ["conv2d_plugin.cc"] * 3),
        (("--naming", "toolkit"), ["caffe_conv2_d_plugin.cc", "conv2_d_plugin.cc", "tensorflow_conv2_d_plugin.cc"]),
    ],
)
def test_file_names(tmp_path, flags, names):
    plugins = sorted(make_project(tmp_path, unary("Conv2D"), "-f", "tf,onnx,caffe", *flags).glob("framework/*/*.cc"))
    assert [path.name for path in plugins] == names
    assert all(("ImplyType::TVM" in path.read_text()) == ("ai_core" in flags[1]) for path in plugins)


def test_tf_copies_attributes_under_the_origin_name(graph):
    assert graph.parse("tf", "Addons>Shape", {}).type == "Shape"
    attrs = graph.parse("tf", "Limits", {"k": 3, "mode": "VALID"}).attrs
    assert attrs == {"k": 3, "mode": "VALID", "eps": 0.5, "axes": [1]}


@pytest.mark.parametrize(
    ("origin", "attrs", "counts"),
    [
        ("Concat", {"N": 3}, [3]),
        ("Stitch", {"N": 2}, [2, 2]),
        ("Split", {"sizes": [4, 5, 6]}, [3]),
        ("IdentityN", {"T": [F16, I32]}, [2, 2]),
        ("IdentityN", {}, [0, 0]),
        ("Each", {"N": 2}, [2, 2]),
    ],
)
def test_tf_creates_dynamic_ports(graph, origin, attrs, counts):
    assert lengths(graph.parse("tf", origin, attrs)) == counts


def test_tf_fails_when_the_assumed_count_is_missing(graph):
    node = graph.parse("tf", "Pairs", {"n": 2})
    assert not node.ok and "no int attribute N" in node.log


@pytest.mark.parametrize(
    ("origin", "exported", "registered"),
    [
        (OnnxOrigin(), ("acme", "Foo", 1), [f"ai.onnx::{n}::Foo" for n in onnx.STANDARD_OPSETS] + ["acme::1::Foo"]),
        (OnnxOrigin(opsets=(11, 11), name="Bar"), ("acme", "Bar", 1), ["ai.onnx::11::Bar", "acme::1::Bar"]),
        (OnnxOrigin("ai.onnx", opsets=(11, 12)), ("", "Foo", 12), ["ai.onnx::11::Foo", "ai.onnx::12::Foo"]),
        (OnnxOrigin("org.x"), ("org.x", "Foo", 1), ["org.x::1::Foo"]),
    ],
)
def test_onnx_origins_include_what_is_exported(origin, exported, registered):
    operator = Operator("Foo", origin=Origin(onnx=origin))
    domain, name, opsets = onnx.exported_as(operator, "acme")
    assert (domain, name, opsets[-1]) == exported and onnx.origins(operator, "acme") == registered


def test_onnx_is_registered_for_each_opset(graph):
    found = [graph.parse_onnx(key, "x", "y").ok for key in ("ai.onnx::11::Add", "org.x::3::Shape", "org.x::4::Shape")]
    assert found == [True, True, False]


def test_onnx_reads_every_kind(graph):
    same = {"i": 2**63 - 1, "f": 0.25, "s": 'a"\\\n\t中1', "li": [-1, 0], "lf": [0.5, 2.0], "ls": ['\\"', "😀é"]}
    node = from_onnx(graph, "Kinds", same | {"b": 1, "t": 16, "lt": [10, 6], "lli": "[[1, 2], [], [-3]]"})
    assert node.attrs == same | {"b": True, "t": DType.BFLOAT16, "lt": [F16, I32], "lli": [[1, 2], [], [-3]]}


def test_onnx_zero_is_not_the_default(graph):
    zeros = {"i": 0, "f": 0.0, "b": False, "s": "", "li": [], "lf": [], "ls": [], "lt": []}
    defaults = from_onnx(graph, "Kinds").attrs
    assert defaults == graph.infer("Kinds", {"x": Desc()}).attrs and all(defaults[name] for name in zeros)
    assert from_onnx(graph, "Kinds", zeros).attrs == defaults | zeros


@pytest.mark.parametrize("value", [1e-5, -1.23457e-05, 1e-40, 3e38, math.inf, -math.inf, 3])
def test_onnx_floats_come_as_text_or_numbers(graph, value):
    assert from_onnx(graph, "Kinds", {"f": value}).attrs["f"] == pytest.approx(value, rel=1e-5, abs=0)


def test_onnx_and_caffe_know_every_dtype(graph):
    names = [dtype.value for dtype in DType]
    assert from_onnx(graph, "Kinds", {"lt": names}).attrs["lt"] == list(DType)
    assert graph.parse("caffe", "Kinds", {"lt": names}).attrs["lt"] == list(DType)
    assert from_onnx(graph, "Kinds", {"lt": list(onnx.ELEMENT_TYPES.values())}).attrs["lt"] == list(onnx.ELEMENT_TYPES)


def test_a_real_onnx_node_reaches_inference(graph):
    real = pytest.importorskip("onnx")
    for dtype, number in onnx.ELEMENT_TYPES.items():
        name = {"float32": "float", "float64": "double"}.get(dtype.value, dtype.value)
        assert real.TensorProto.DataType.Name(number) == name.upper().replace("_", "")
    node = real.helper.make_node("Cast", ["a"], ["b"], to=real.TensorProto.INT32)
    assert graph.parse_onnx_node(node, 13, {"x": Desc((4,))}).outputs["y"] == Desc((4,), I32)


@given(st.lists(st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"])), min_size=1, max_size=3))
def test_onnx_text_survives_both_escapings(graph, texts):
    attrs = from_onnx(graph, "Kinds", {"s": texts[0], "ls": texts}).attrs
    assert (attrs["s"], attrs["ls"]) == (texts[0], texts)


@given(st.data())
def test_damaged_json_is_refused_and_never_crashes(graph, data):
    text = json.dumps({"attribute": [{"name": "s", "type": 3, "s": "é😀\\n"}, {"name": "li", "type": 7, "ints": [1]}]})
    node = graph.parse("onnx", "customize::1::Kinds", {"attribute": text[: data.draw(st.integers(0, len(text) - 1))]})
    assert not node.ok and "not valid JSON" in node.log


@pytest.mark.parametrize("attrs", [{"i": 1.5}, {"s": 1}, {"li": 1}, {"t": 99}, {"t": "fp"}, {"lli": "[1]"}])
def test_onnx_refuses_a_value_of_the_wrong_kind(graph, attrs):
    node = from_onnx(graph, "Kinds", attrs)
    assert not node.ok and f"attribute {next(iter(attrs))} (ONNX type" in node.log


def test_onnx_names_missing_and_unknown_attributes(graph):
    assert "lacks the required attribute k" in from_onnx(graph, "Limits").log
    node = from_onnx(graph, "Limits", {"k": 1, "epsilon": 0.1})
    assert node.ok and "ignoring unknown attribute epsilon" in node.log


@pytest.mark.parametrize(
    ("op_type", "inputs", "outputs", "attrs", "result"),
    [
        ("Concat", "abck", "y", {}, [3]),
        ("Concat", "abck", "y", {"N": 3}, [3]),
        ("Concat", "abck", "y", {"N": 2}, "do not fit"),
        ("Concat", "abck", "y", {"N": 2**63 - 1}, "do not fit"),
        ("Stitch", "abcd", "y", {}, [2, 2]),
        ("Stitch", "abc", "y", {}, "do not fit"),
        ("Split", "x", "abr", {"sizes": [1, 2]}, [2]),
        ("Split", "x", "abcr", {"sizes": [1, 2]}, "do not fit"),
        ("IdentityN", "ab", "cd", {}, [2, 2]),
        ("IdentityN", "ab", "c", {}, "do not fit"),
        ("Each", "abc", "def", {}, [3, 3]),
        ("Pairs", "abcd", "y", {}, "several ways"),
        ("Pairs", "abcd", "y", {ge.PORT_COUNTS: [1, 3, 1]}, [1, 3]),
        ("Pairs", "abcd", "y", {ge.PORT_COUNTS: [1, 3]}, "one number for each"),
        ("Tail", "ab-", "y", {}, [2]),
        ("Tail", "ab", "y", {}, "several ways"),
        ("Tail", "ab", "y", {ge.PORT_COUNTS: [2, 0, 1]}, [2]),
    ],
)
def test_onnx_shares_tensors_out_among_dynamic_ports(graph, op_type, inputs, outputs, attrs, result):
    node = from_onnx(graph, op_type, attrs, inputs, outputs)
    assert lengths(node) == result if isinstance(result, list) else not node.ok and result in node.log


def test_onnx_derives_the_attributes_that_count_inputs(graph):
    assert from_onnx(graph, "Concat", inputs="abck").attrs["N"] == 3
    tensors = [Desc((1,), F16), Desc((2,), I32)]
    node = graph.parse_onnx("customize::1::IdentityN", "ab", "cd", inputs={"x": tensors})
    assert node.attrs["T"] == [F16, I32] and node.outputs["y"] == tensors


def test_caffe_maps_what_the_prototxt_writes(graph):
    same = {"i": 0, "f": 0.25, "b": False, "s": "a", "li": [1, 2], "ls": ["x"]}
    nested = json.dumps({"lli": [{"value": [1, 2]}, None]})
    node = graph.parse("caffe", "Kinds", same | {"t": "float16", "lli": nested, "name": "layer"})
    assert node.attrs == same | {"t": F16, "lli": [[1, 2], []], "lf": [1, math.inf], "lt": [F16]}
    assert graph.parse("caffe", "Time", {"type": "Time", "type_value": 9}).attrs["type"] == 9
    assert graph.parse("caffe", "MyLayer", {}).type == "Shape"
    assert graph.parse("caffe", "Split", {"top": ["rest"]}).attrs["sizes"] == []
    assert "lacks the required parameter k" in graph.parse("caffe", "Limits", {"eps": Empty(AttrKind.LIST_INT)}).log
    assert '"half", not a dtype' in graph.parse("caffe", "Kinds", {"t": "half"}).log


def as_cann_reads(project, **fields):
    """The fields that every layer has. One with a parameter is read with custom.proto alone."""
    declared = re.search(r"message LayerParameter \{(.*?)\}", (project / "custom.proto").read_text(), re.DOTALL)[1]
    return {name: value for name, value in fields.items() if f" {name} =" in declared}


def test_caffe_counts_the_blobs_of_a_layer_that_has_a_parameter(project, graph):
    common = as_cann_reads(project, name="layer", type="Concat", bottom=list("abk"), top=["y"])
    assert lengths(graph.parse("caffe", "Concat", common | {"N": 2})) == [2]
    node = graph.parse("caffe", "Concat", {"name": "layer"})
    assert not node.ok and "repeated string bottom = 3" in node.log


def test_caffe_declares_the_blobs_only_where_needed_since_that_affects_other_layers(tmp_path):
    project = make_project(
        tmp_path, [unary("Plain", [attr("k", "int")]), op("Sum", [dynamic("x")], [port("y")])], "-f", "caffe"
    )
    assert as_cann_reads(project, bottom=[], top=[]) == {}
    join = write_definition(tmp_path, op("Join", [dynamic("x")], [port("y")], [attr("axis", "int")]))
    assert "warning[caffe-blob-fields]" in run_cli("gen", "-i", join, "-m", "1", "-out", project).err
    assert len(as_cann_reads(project, bottom=[], top=[])) == 2


def test_onnx_objects_to_an_output_that_cann_would_feed_to_omitted_inputs(graph):
    node = from_onnx(graph, "Tail", inputs="ab-", outputs="-")
    assert not node.ok and "this node's own" in node.log
    node = from_onnx(graph, "Add", inputs="ab", outputs="-")
    assert node.ok and "every omitted input" in node.log
    assert from_onnx(graph, "Tail", inputs="ab-").log == ""


@pytest.mark.skipif(not shutil.which("protoc"), reason="needs protoc")
def test_protoc_reads_a_prototxt_with_the_schema(project):
    def protoc(mode, data):
        command = ["protoc", f"--{mode}=domi.caffe.NetParameter", "custom.proto"]
        return subprocess.run(command, cwd=project, input=data, capture_output=True, check=True).stdout

    text = """layer { type: "Kinds" kinds_param { i: -5 f: 0.5 b: true t: "int8" li: 1 li: 2 lli { value: 3 } } }
              layer { time_param { type_value: 1 } } layer { my_layer_param { } }"""
    assert protoc("decode", protoc("encode", text.encode())).decode().split() == text.split()


def test_the_schema_survives_canns_merge_by_lines(project):
    lines = (project / "custom.proto").read_text().splitlines()
    assert [line for line in lines if "message" in line and "LayerParameter" in line] == ["message LayerParameter {"]
    assert "message" not in caffe.layer(Operator("MessagePassing")).field


def test_caffe_field_numbers_stay_put(tmp_path):
    def numbers():
        return dict(re.findall(r"(\w+)_param = (\d+)", (project / "custom.proto").read_text()))

    project = make_project(tmp_path, unary("Middle"), "-f", "caffe")
    first = numbers()
    make_project(tmp_path, [unary("Above"), unary("Zulu")], "-m", "1")
    three = numbers()
    assert run_cli("remove", "Above", "-out", project).code == 0
    assert len(set(three.values())) == 3 and numbers() == first | {"zulu": three["zulu"]}


def test_caffe_field_numbers_never_coincide():
    # These two have one CRC-32.
    numbers = [number for _, number in caffe.numbered(caffe.Layer("M", name, ()) for name in ("plumless", "buckeroo"))]
    assert numbers[1] == numbers[0] + 1


@pytest.mark.parametrize(
    ("definition", "code"),
    [
        (unary("Other", origin={"caffe": "First"}), "shared-caffe-layer"),
        (op("Other", [port("k"), dynamic("x")], [dynamic("x")]), "unmappable-port"),
        (unary("Other", [attr("weights", "tensor")]), "unmappable-attribute"),
    ],
)
def test_what_cannot_be_mapped_is_refused(tmp_path, definition, code):
    project = make_project(tmp_path, unary("First"), "-f", "caffe")
    before = snapshot(project)
    result = run_cli("gen", "-i", write_definition(tmp_path, definition), "-out", project, "-m", "1")
    assert result.code == 1 and f"error[{code}]" in result.err and snapshot(project) == before
