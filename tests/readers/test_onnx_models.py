import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.diagnostics import Severity
from msopgen.model.operator import OnnxOrigin, Presence
from msopgen.readers import limits
from tests.readers.helpers import codes, dtypes, errors, only, read, warnings
from tests.readers.test_properties import assert_answered, mutations
from tests.support.projects import make_project

onnx = pytest.importorskip("onnx")
helper, T = onnx.helper, onnx.TensorProto


def value(name, dtype=T.FLOAT, shape=("n", 4)):
    return helper.make_tensor_value_info(name, dtype, shape)


def custom(inputs, outputs, op_type="Norm", domain="com.example", **attributes):
    return helper.make_node(op_type, inputs, outputs, domain=domain, **attributes)


def model(nodes, inputs, outputs, weights=(), functions=()):
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.example", 2), helper.make_opsetid("other", 1)]
    graph = helper.make_graph(nodes, "g", inputs, outputs, list(weights))
    return helper.make_model(graph, opset_imports=opsets, functions=list(functions)).SerializeToString()


def network(elements=4):
    nodes = [
        helper.make_node("Cast", ["in"], ["half"], to=T.FLOAT16),
        custom(["half", "w", "half"], ["a"], groups=2, eps=1e-5, mode="中", axes=[0, 1]),
        custom(["in", "w"], ["b"], groups=4, eps=0.1, mode="b"),
    ]
    weight = helper.make_tensor("w", T.INT8, [elements], bytes(elements), raw=True)
    return model(nodes, [value("in")], [value("a", T.FLOAT16), value("b")], [weight])


def test_a_definition_is_derived_from_every_node_of_the_type(tmp_path):
    reading = read(tmp_path, "m.onnx", network())
    op = only(reading)
    both = ["float16", "float32"]
    assert [(port.name, dtypes(port), port.optional) for port in op.ports] == [
        ("x1", both, False), ("x2", ["int8", "int8"], False), ("x3", both, True), ("y", both, False),
    ]  # fmt: skip
    assert {attr.name: (attr.kind.value, attr.required, attr.default) for attr in op.attrs} == {
        "groups": ("int", True, 2),
        "eps": ("float", True, 1e-5),
        "mode": ("string", True, "中"),
        "axes": ("list_int", False, ()),
    }
    assert op.origin.onnx == OnnxOrigin("com.example", None, (2, 2))
    assert "model-gap" in codes(reading, Severity.NOTE)


def test_the_exporters_own_port_counts_are_not_an_attribute(tmp_path):
    node = custom(["in"], ["out"], groups=2, msopgen_port_counts=[1, 1])
    op = only(read(tmp_path, "m.onnx", model([node], [value("in")], [value("out")])))
    assert [attr.name for attr in op.attrs] == ["groups"]


def test_the_plugin_registers_the_models_own_domain_and_opset(tmp_path):
    (tmp_path / "m.onnx").write_bytes(network())
    (plugin,) = make_project(tmp_path, tmp_path / "m.onnx", "-f", "onnx").glob("framework/onnx_plugin/norm*.cc")
    assert '"com.example::2::Norm"' in plugin.read_text()


def test_weights_do_not_count_and_are_not_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GRAPH_BYTES", 10_000)
    assert only(read(tmp_path, "m.onnx", network(1_000_000))) == only(read(tmp_path, "m.onnx", network()))
    external = onnx.load_from_string(network())
    onnx.external_data_helper.set_external_data(external.graph.initializer[0], "absent.bin")
    external.graph.initializer[0].ClearField("raw_data")
    assert only(read(tmp_path, "m.onnx", external.SerializeToString())).name == "Norm"


@pytest.mark.parametrize("limit", ["GRAPH_BYTES", "MODEL_BYTES"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 100)
    assert codes(read(tmp_path, "m.onnx", network())) == ["input-limit"]


def test_subgraphs_and_function_bodies_are_searched(tmp_path):
    branch = helper.make_graph([custom(["in"], ["t"], "InBranch")], "branch", [], [value("t", T.INT64)])
    body = helper.make_function("other", "Block", ["p"], ["q"], [custom(["p"], ["q"], "InBody")], [])
    nodes = [
        helper.make_node("If", ["c"], ["a"], then_branch=branch, else_branch=branch),
        custom(["in"], ["b"], "Block", "other"),
    ]
    reading = read(tmp_path, "m.onnx", model(nodes, [value("in", T.INT64), value("c", T.BOOL)], [], functions=[body]))
    assert [(op.name, dtypes(op.inputs[0])) for op in reading.operators] == [
        ("InBranch", ["int64"]), ("InBody", ["int64"]),
    ]  # fmt: skip
    assert warnings(reading) == ["model-gap"] * 2  # the dtype and the shape of `InBody.y`


@pytest.mark.parametrize(
    ("shape", "rule"),
    [(["n", 4], None), ([7], "x2"), *((shape, "unknown()") for shape in (["m"], ["m", 4], [2, 2, 2], None))],
)
def test_a_shape_that_the_graph_does_not_show_is_never_assumed(tmp_path, shape, rule):
    data = model([custom(["a", "b"], ["c"])], [value("a"), value("b", shape=[7])], [value("c", shape=shape)])
    (output,) = only(read(tmp_path, "m.onnx", data)).outputs
    assert (output.rule and output.rule.text) == rule


def test_a_standard_type_can_be_picked(tmp_path):
    nodes = [helper.make_node("Concat", ["a", "a"], ["b"], axis=1), helper.make_node("LeakyRelu", ["b"], ["c"])]
    data = model(nodes, [value("a")], [])
    assert "pick one with `-op`: `Concat`, `LeakyRelu`" in errors(read(tmp_path, "m.onnx", data))[0].help
    assert "did you mean `Concat`" in errors(read(tmp_path, "m.onnx", data, wanted="Concta"))[0].help
    concat = only(read(tmp_path, "m.onnx", data, wanted="Concat"))
    assert (concat.inputs[0].presence, concat.origin.onnx) == (Presence.DYNAMIC, OnnxOrigin("ai.onnx", None, (17, 17)))
    (alpha,) = only(read(tmp_path, "m.onnx", data, wanted="leakyrelu")).attrs
    assert (alpha.name, alpha.required, alpha.default) == ("alpha", False, 0.01)


def test_a_standard_type_takes_its_whole_schema(tmp_path):
    graph = helper.make_graph([helper.make_node("DeformConv", ["a"] * 3, ["b"])], "g", [value("a", T.DOUBLE)], [])
    data = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)]).SerializeToString()
    op = only(read(tmp_path, "m.onnx", data, wanted="DeformConv"))
    assert [port.name for port in op.inputs if port.optional] == ["B", "mask"]
    assert {(*dtypes(port), port.group) for port in op.ports} == {("float64", "float16", "float32", "T")}
    lists = dict.fromkeys(("dilations", "kernel_shape", "pads", "strides"), ())
    assert {attr.name: attr.default for attr in op.attrs} == {"group": 1, "offset_group": 1, **lists}


def test_type_parameters_vary_on_their_own(tmp_path):
    data = model([helper.make_node("Gather", ["a", "i"], ["b"])], [value("a"), value("i", T.INT64)], [])
    op = only(read(tmp_path, "m.onnx", data, wanted="Gather"))
    assert [group.ports for group in op.groups] == [(0, 2), (1,)] and dtypes(op.inputs[1]) == ["int64", "int32"]


@pytest.mark.parametrize(
    ("between", "dtype"),
    [
        ([helper.make_node("Identity", ["t"], ["u"])], "float16"),
        ([helper.make_node("Add", ["t", "i"], ["u"])], "int32"),
        ([], "float16"),
    ],
)
def test_a_tensor_between_two_custom_nodes_gets_one_dtype(tmp_path, between, dtype):
    nodes = [custom(["h"], ["t"], "First"), *between, custom(["f", "u" if between else "t"], ["out"], "Second")]
    inputs = [value("h", T.FLOAT16), value("f"), value("i", T.INT32)]
    first, second = read(tmp_path, "m.onnx", model(nodes, inputs, [value("out")])).operators
    assert dtypes(first.outputs[0]) == dtypes(second.inputs[1]) == [dtype]


def test_a_type_that_onnx_defines_only_in_a_later_opset_is_custom(tmp_path):
    data = model([helper.make_node("Gelu", ["a"], ["b"])], [value("a")], [value("b")])
    assert only(read(tmp_path, "m.onnx", data)).origin.onnx == OnnxOrigin("ai.onnx", None, (17, 17))


def test_an_attribute_that_is_whole_in_some_nodes_is_a_float(tmp_path):
    data = model([custom(["a"], ["b"], scale=2), custom(["a"], ["c"], scale=0.5)], [value("a")], [])
    assert repr(only(read(tmp_path, "m.onnx", data)).attrs[0].default) == "2.0"


def test_one_type_in_two_domains_is_two_operators(tmp_path):
    data = model([custom(["a"], ["b"]), custom(["a"], ["c"], domain="other")], [value("a")], [value("b"), value("c")])
    found = [(op.name, op.origin.onnx.domain, op.origin.onnx.name) for op in read(tmp_path, "m.onnx", data).operators]
    assert found == [("ComExampleNorm", "com.example", "Norm"), ("OtherNorm", "other", "Norm")]


def test_what_cann_cannot_take_is_refused(tmp_path):
    nodes = [
        custom(["s"], ["a"], "OnSequence"),
        custom(["x"], ["b"], "WithGraph", body=helper.make_graph([], "body", [], [])),
        custom(["x"], ["c"], "Unsure", k=1),
        custom(["x"], ["d"], "Unsure", k="1"),
        custom(["x"], ["e"], "Dashed", **{"max-out": 1}),
    ]
    inputs = [value("x"), helper.make_tensor_sequence_value_info("s", T.FLOAT, None)]
    reading = read(tmp_path, "m.onnx", model(nodes, inputs, []))
    assert codes(reading) == ["not-in-cann", "not-in-cann", "conflicting-types", "bad-name"]
    assert all(error.operator in error.message for error in errors(reading))


@pytest.mark.parametrize("content", [b"", b"not a model", b"PK\x03\x04 a checkpoint"])
def test_other_files(tmp_path, content):
    assert codes(read(tmp_path, "m.onnx", content)) == ["wrong-file-kind"]


def test_a_missing_package_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    for name in [name for name in sys.modules if name.startswith("msopgen.readers.onnx.")]:
        monkeypatch.delitem(sys.modules, name)
    (error,) = errors(read(tmp_path, "m.onnx", b""))
    assert (error.code.slug, "pip install onnx" in error.help) == ("missing-reader", True)


@given(data=st.data())
def test_a_mutated_model_is_answered(tmp_path_factory, data):
    clean = bytearray(network(2000))
    for position in data.draw(st.lists(st.integers(0, 300), max_size=3)):
        clean[position] = data.draw(st.integers(0, 255))
    content = data.draw(st.just(bytes(clean)) | mutations(network()))
    assert_answered(read(tmp_path_factory.getbasetemp(), "m.onnx", content))
