"""On models written as text. tests/tensorflow_binding has those that TensorFlow itself writes."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.readers import read_definitions
from tests.readers.helpers import codes, dtypes, only, read, warnings
from tests.readers.test_properties import assert_answered, mutations
from tests.scan.models import graph, node, placeholder, verdicts

FLOAT, HALF = "type: DT_FLOAT", "type: DT_HALF"
FUNCTION = f"""library {{ function {{
  signature {{ name: "body" input_arg {{ name: "p" type: DT_HALF }} output_arg {{ name: "q" type: DT_INT64 }} }}
  {node("inner", "Rank3", "p", kind="node_def", T=HALF)} ret {{ key: "q" value: "inner:ranks:0" }}
}} function {{ signature {{ name: "save" }} {node("s", "SaveV2", kind="node_def")} }} }}"""
SAVED = f"""saved_model_schema_version: 1
meta_graphs {{
  meta_info_def {{ tags: "serve" stripped_op_list {{ op {{
    name: "Addons>Pool"
    input_arg {{ name: "values" type_attr: "T" number_attr: "N" }} input_arg {{ name: "ids" type_attr: "I" }}
    output_arg {{ name: "pooled" type_attr: "T" }}
    attr {{ name: "T" type: "type" }} attr {{ name: "N" type: "int" has_minimum: true minimum: 2 }}
    attr {{ name: "I" type: "type" allowed_values {{ list {{ type: [DT_INT32, DT_INT64, DT_UINT4] }} }} }}
    attr {{ name: "mode" type: "string" default_value {{ s: "sum" }} allowed_values {{ list {{ s: "sum" s: "max" }}}} }}
    attr {{ name: "eps" type: "float" default_value {{ f: 1e-05 }} }}
    attr {{ name: "skip" type: "bool" default_value {{ b: false }} }}
    attr {{ name: "axes" type: "list(int)" default_value {{ list {{ }} }} }}
    attr {{ name: "k" type: "int" }}
  }} }} }}
  graph_def {{
    {placeholder("x", "HALF")} {placeholder("i", "INT32")}
    {node("y", "Addons>Pool", "x", "x", "i", T=HALF, N="i: 2", I="type: DT_INT32", k="i: 7")}
    {node("name", "Const")} {node("saving", "StatefulPartitionedCall", "name", "x", f='func { name: "save" }')}
    {node("z", "body", "x")} {FUNCTION}
  }}
  saver_def {{ save_tensor_name: "saving:0" }}
}}"""


def ports(op):
    return [(port.name, *dtypes(port)) for port in op.ports]


@pytest.mark.parametrize("path", ["model", "model/saved_model.pbtxt"])
def test_a_saved_model_counts_its_functions_but_not_its_saver(path):
    graph(SAVED, name="model/saved_model.pbtxt")
    assert verdicts(path) == {"Addons>Pool": ("lacking", 1), "Rank3": ("lacking", 1), "Placeholder": ("supported", 2)}


def test_the_op_list_gives_the_signature():
    op = only(read_definitions(graph(SAVED), wanted="Addons>Pool"))
    assert (op.name, op.origin.tf, op.inputs[0].count) == ("AddonsPool", "Addons>Pool", "N")
    assert ports(op) == [("values", "float16"), ("ids", "int32", "int64"), ("pooled", "float16")]
    assert {attr.name: (attr.required, attr.default) for attr in op.attrs} == {
        "N": (True, 2), "mode": (False, "sum"), "eps": (False, 1e-5), "skip": (False, False), "axes": (False, ()),
        "k": (True, 7),
    }  # fmt: skip
    assert (op.attr("mode").allowed, op.attr("N").minimum) == (("sum", "max"), 2)


def test_a_function_gives_the_dtypes_of_its_ends():
    assert ports(only(read_definitions(graph(FUNCTION)))) == [("x", "float16"), ("ranks", "int64")]


def test_nodes_give_ports_dtypes_and_attributes():
    model = graph(
        placeholder("f"),
        placeholder("h", "HALF"),
        node("top", "TopKV2", "f", "f", T=FLOAT),
        node("less", "Less", "f", "f", T=FLOAT),
        node("a", "Mix", "f", "top:1", "less", "^h", T=FLOAT, eps="f: 0.1", axes="list { i: 1 }", _class='s: "x"'),
        node("b", "Mix", "h", "top:1", "less", T=HALF, eps="f: 2", axes="list { }", exact="b: true"),
        node("r", "Relu", "a", T=FLOAT),
        node("g", "GatherV2", "f", "b:1", "b:1", Tindices="type: DT_INT64", Taxis="type: DT_INT64"),
    )
    op = only(read_definitions(model))
    both = ("float32", "float16")
    assert ports(op) == [("x1", *both), ("x2", "int32"), ("x3", "bool"), ("y1", *both), ("y2", "int64")]
    assert {attr.name: (attr.kind.value, attr.required, attr.default) for attr in op.attrs} == {
        "axes": ("list_int", True, (1,)), "eps": ("float", True, 0.1), "exact": ("bool", False, False),
    }  # fmt: skip


def test_n_counts_a_list_of_inputs():
    nodes = [node(f"n{n}", "Join", "i", *["f"] * n, N=f"i: {n}", T=FLOAT) for n in (2, 3)]
    op = only(read_definitions(graph(placeholder("f"), placeholder("i", "INT32"), *nodes)))
    assert [(port.count, *dtypes(port)) for port in op.inputs] == [(None, "int32"), ("N", "float32")]


def test_a_standard_operator_has_tensorflows_ports():
    model = graph(placeholder("f"), node("c", "ConcatV2", "f", "f", "f", N="i: 2", T=FLOAT))
    assert "`ConcatV2`" in read_definitions(model).diagnostics[0].help
    reading = read_definitions(model, wanted="concatv2")
    assert ports(only(reading)) == [("values", "float32"), ("axis", "int32"), ("output", "float32")]
    assert warnings(reading) == ["no-shape-rule"]


@pytest.mark.parametrize(("size", "rule"), [(4, None), (7, "x2"), (9, "unknown()")])
def test_a_shape_that_the_graph_contradicts_is_never_assumed(size, rule):
    inputs = [placeholder(name, shape=f"shape {{ dim {{ size: {n} }} }}") for name, n in (("a", 4), ("b", 7))]
    model = graph(*inputs, node("y", "Mix", "a", "b", _output_shapes=f"list {{ shape {{ dim {{ size: {size} }} }} }}"))
    (output,) = only(read_definitions(model)).outputs
    assert (output.rule and output.rule.text) == rule


def test_what_nodes_cannot_give_is_refused():
    model = graph(
        placeholder("f"),
        placeholder("h", "HALF"),
        node("a", "Calls", "f", f='func { name: "g" }'),
        *(node(f"b{k}", "Ragged", *["f"] * k) for k in (1, 2)),
        *(node(f"c{k}", "Untyped", k) for k in "fh"),
        *(node(f"d{k}", "Unsure", "f", k=f"{k}: 1") for k in "if"),
    )
    assert codes(read_definitions(model)) == ["not-in-cann", *["conflicting-types"] * 3]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_is_read_however_it_is_saved_or_named(encoding):
    text = Path(graph("# 模型\n", placeholder("x"), node("y", "Snake", "x"))).read_text()
    Path("m.PB").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert verdicts("m.PB") == verdicts("g.pbtxt") == {"Snake": ("lacking", 1), "Placeholder": ("supported", 1)}


def test_weights_do_not_count_against_the_limits(monkeypatch):
    monkeypatch.setattr("msopgen.readers.limits.FILE_BYTES", 1000)
    weights = node("w", "Const", value='tensor {\n  tensor_content: "' + r"\000\"" * 1000 + '"\n}')
    assert verdicts(graph(weights)) == {"Const": ("supported", 1)}
    assert codes(read_definitions(graph(placeholder("x") * 100))) == ["input-limit"]


@given(data=st.data(), binary=st.booleans())
def test_a_mutated_model_is_answered(tmp_path_factory, data, binary):
    text_format = pytest.importorskip("google.protobuf.text_format")
    from msopgen.readers.tf.messages import new

    content = SAVED.encode()
    if binary:
        content = bytearray(text_format.Parse(SAVED, new("SavedModel"), allow_unknown_field=True).SerializeToString())
        for position in data.draw(st.lists(st.integers(0, len(content) - 1), max_size=3)):
            content[position] = data.draw(st.integers(0, 127))
    content = bytes(content) if binary else data.draw(mutations(content))
    assert_answered(read(tmp_path_factory.getbasetemp(), "m.pb", content))
