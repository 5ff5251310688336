"""The checks and repairs that every format shares, through IR JSON."""

import math
from pathlib import Path

import pytest

from msopgen.diagnostics import Severity
from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Gradient, GradientInput, OnnxOrigin, Origin, Presence
from msopgen.readers import read_definitions
from tests.readers.helpers import attribute, codes, dtypes, errors, only, operator, read, tensor, warnings


def test_every_key_reaches_the_model():
    op = only(read_definitions(Path(__file__).with_name("rich.yaml")))
    x, extra, state, y, mask = op.ports
    assert (op.doc, op.language, op.parallel) == ("Pools each window.\n\n最大池化。", "cpp", True)
    assert (dtypes(x), x.formats, x.doc) == (["float16", "float32"], ("NCHW", "NHWC"), "The images.")
    assert (extra.presence, extra.group, extra.count) == (Presence.DYNAMIC, "Tidx", "n")
    assert (state.mixed, state.mutable, y.rule.text, op.selector(mask).name) == (
        True,
        True,
        "x[:-1] + [n * 2]",
        "dtype",
    )
    assert [attr.default for attr in op.attrs] == [None, DType.INT64, "SAME", ((0, 0), (1,)), 1e-5]
    assert op.attrs[0] == Attribute("n", AttrKind.INT, minimum=1)
    assert op.attr("padding").allowed == ("SAME", "VALID")
    assert op.origin == Origin("Addons>Pool", "Pooling", OnnxOrigin("com.example", "MyPool", (1, 3)))
    assert op.gradient == Gradient("PoolGrad", (GradientInput("x"), GradientInput("y"), ("y", True)), ("x",))
    assert (x.place.line, x.place.column) == (10, 11)


@pytest.mark.parametrize(
    ("keys", "types", "formats"),
    [
        ({"type": ["FP16", " Half ", "DT_FLOAT", "torch.int8"]}, "float16 float16 float32 int8", "ND ND ND ND"),
        ({"type": "fp16，bf16、 double", "format": "nchw"}, "float16 bfloat16 float64", "NCHW NCHW NCHW"),
        ({"type": "float32", "format": ["NZ", "c1hwncoc0"]}, "float32 float32", "FRACTAL_NZ C1HWNCoC0"),
        ({"type": ["I8_NHWC", "F16_Default"]}, "int8 float16", "NHWC ND"),
        ({"type": "IndexNumberType", "format": []}, "int32 int64", "ND ND"),
        ({"type": ["bfloat16_t", "ACL_FLOAT"], "format": "DefaultFormat"}, "bfloat16 float32", "ND ND"),
        ({"type": "ｆｐ１６\u200b"}, "float16", "ND"),
    ],
)
def test_spellings_of_types_and_formats(tmp_path, keys, types, formats):
    reading = read(tmp_path, "op.json", operator(input_desc=[{"name": "x", **keys}]))
    (x,) = only(reading).inputs
    assert (dtypes(x), list(x.formats), warnings(reading)) == (types.split(), formats.split(), [])


@pytest.mark.parametrize(
    ("kind", "written", "value", "warning"),
    [
        ("int", "-1", -1, None),
        ("int", "0.0", 0, "repaired"),
        ("int", 2**63 - 1, 2**63 - 1, None),
        ("int64", 3, 3, "repaired"),
        ("int", None, 0, "no-default"),
        ("int", "None", 0, "no-default"),
        ("float", "1e-6f", 1e-6, None),
        ("float", 2, 2.0, None),
        ("float", "-inf", -math.inf, None),
        ("fp", 0.5, 0.5, "repaired"),
        (["float"], 0.5, 0.5, "repaired"),
        ("bool", "FALSE", False, None),
        ("string", "None", "None", None),
        ("str", " a,b ", " a,b ", "repaired"),
        ("type", "DT_INT32", DType.INT32, None),
        ("listInt", "{1，-2}", (1, -2), None),
        ("list(int)", [1], (1,), "repaired"),
        ("std::vector<int64_t>", [1], (1,), "repaired"),
        ("uint32_t", 1, 1, "repaired"),
        ("list_int", {}, (), "repaired"),
        ("list_int", 0, (0,), "repaired"),
        ("list_int", "{0}", (0,), None),
        ("list_string", "['a,]', \"b\\n\", c]", ("a,]", "b\n", "c"), None),
        ("list_bool", [True, "false"], (True, False), None),
        ("list_list_int", "{{1, 2}, {}}", ((1, 2), ()), None),
    ],
)
def test_defaults(tmp_path, kind, written, value, warning):
    reading = read(tmp_path, "op.json", operator(attr=[attribute(kind, written)]))
    assert repr(only(reading).attrs[0].default) == repr(value)
    assert warnings(reading) == [warning] * bool(warning)


def test_attributes_under_other_keys_are_kept(tmp_path):
    extra = {"attr_desc": [{"name": "a", "type": "int", "value": 2}], "required_attr": {"name": "b", "type": "bool"}}
    reading = read(tmp_path, "op.json", operator(**extra))
    assert only(reading).attrs == (Attribute("a", AttrKind.INT, False, 2), Attribute("b", AttrKind.BOOL))
    assert set(warnings(reading)) == {"repaired"}


@pytest.mark.parametrize(
    ("keys", "presence"),
    [({"optional": True}, "optional"), ({"required": "false"}, "optional"), ({"is_dynamic": True}, "dynamic")],
)
def test_a_flag_in_place_of_param_type(tmp_path, keys, presence):
    reading = read(tmp_path, "op.json", with_input(**keys))
    assert (only(reading).inputs[0].presence.value, warnings(reading)) == (presence, ["repaired"])


def test_keys_for_people_and_other_tools_only_warn(tmp_path):
    extra = {"name": "foo", "soc": "910b", "_comment": ["two", "lines"], "attr": ""}
    reading = read(tmp_path, "op.json", operator(input_desc=[tensor("x", ["float"], shape=[-1], comment="")], **extra))
    assert (only(reading), warnings(reading)) == (only(read(tmp_path, "op.json", operator())), ["unknown-key"] * 5)


def test_another_word_is_not_offered_as_a_correction(tmp_path):
    (warning,) = read(tmp_path, "op.json", with_attr("int", 1, maximum=4)).diagnostics
    assert (warning.severity, "did you mean" in warning.help) == (Severity.WARNING, False)


def test_quotes_inside_a_string_default_are_pointed_out(tmp_path):
    reading = read(tmp_path, "op.json", with_attr("string", '"SAME"'))
    assert (only(reading).attrs[0].default, codes(reading, Severity.NOTE)) == ('"SAME"', ["bad-default"])


def test_of_two_with_one_name_the_later_wins_in_the_place_of_the_first(tmp_path):
    later = operator(input_desc=[tensor("x", "nonsense"), tensor("w"), tensor("x", "int8")])
    reading = read(tmp_path, "op.json", [operator(attr=5), later])
    assert [(port.name, dtypes(port)) for port in only(reading).inputs] == [("x", ["int8"]), ("w", ["float32"])]
    assert warnings(reading) == ["duplicate-name"] * 2


def test_no_outputs_means_in_place_unless_mutable_is_stated(tmp_path):
    reading = read(tmp_path, "op.json", {"op": "Foo", "input_desc": [tensor("x"), tensor("w")]})
    assert ([port.mutable for port in only(reading).inputs], warnings(reading)) == ([True, False], ["no-outputs"])
    reading = read(tmp_path, "op.json", {"op": "Foo", "input_desc": [tensor("x"), tensor("w", mutable=True)]})
    assert ([port.mutable for port in only(reading).inputs], warnings(reading)) == ([False, True], [])


def test_an_in_place_output_follows_the_order_of_its_input(tmp_path):
    ports = {"input_desc": [tensor("x", ["half", "int8", "int8"])], "output_desc": [tensor("x", ["int8", "half"])]}
    reading = read(tmp_path, "op.json", operator(**ports))
    assert (dtypes(only(reading).outputs[0]), warnings(reading)) == (["float16", "int8", "int8"], ["repaired"])


def test_a_missing_rule_is_noted_with_the_input_that_it_follows(tmp_path):
    inputs = [tensor("bias", param_type="optional"), tensor("x")]
    (note,) = read(tmp_path, "op.json", operator(input_desc=inputs, output_desc=[tensor("y"), tensor("x")])).diagnostics
    assert (note.severity, note.code.slug) == (Severity.NOTE, "no-shape-rule")
    assert "shape of input `x`" in note.message


def with_input(**keys):
    return operator(input_desc=[tensor("x", **keys)])


def with_attr(*args, **keys):
    return operator(attr=[attribute(*args, **keys)])


SELECTOR = [attribute("type", "int8")]
REFUSALS = [
    (operator(op="My-Op"), "bad-name", "My_Op"),
    (operator(op="算子"), "bad-name", "ASCII"),
    (operator(op="Tensor"), "reserved-name", "TensorOp"),
    (operator(op="class"), "reserved-name", "Class"),
    (operator(op="_Foo"), "reserved-name", "InternalFoo"),
    (operator(op=5), "bad-value", "quotes"),
    (["a"], "bad-value", "`op`"),
    ([], "no-definitions", "msopgen new"),
    (operator(atr=[]), "unknown-key", "`attr`"),
    (operator(hyperparameters=[]), "unknown-key", ""),
    (operator(language="rust"), "bad-value", "cpp"),
    (operator(input_desc=[{"name": "x"}]), "missing-key", "type"),
    (operator(input_desc=[{"type": "float"}]), "missing-key", "name"),
    (with_input(type=["flaot16", "int8"]), "unknown-dtype", "`float16`"),
    (with_input(type="int"), "unknown-dtype", "int64"),
    (with_input(type=[]), "missing-key", "dtypes"),
    (with_input(format="NCWH"), "unknown-format", "did you mean"),
    (with_input(type="I8_NHWC", format="NCHW"), "bad-value", "remove"),
    (with_input(type=["int8"] * 3, format=["ND"] * 2), "list-lengths", "one format"),
    (with_input(param_type="optinal"), "bad-value", "`optional`"),
    (with_input(fromat="ND"), "unknown-key", "`format`"),
    (with_attr("int", 1, defualt=2), "unknown-key", "`default"),
    (with_input(dtype="int8"), "duplicate-key", "keep one"),
    (with_input(infer_shape="x"), "unused-key", "output"),
    (with_input(mixed=True), "unused-key", "dynamic"),
    (with_input(param_type="dynamic", count="n"), "unknown-reference", "declare"),
    (operator(input_desc=[tensor("x", ["int8"] * 2), tensor("w", ["int8"] * 3)]), "list-lengths", "group"),
    (operator(output_desc=[tensor("x", "int8")]), "conflicting-types", "rename"),
    (operator(output_desc=[tensor("x", param_type="dynamic")]), "conflicting-types", "dynamic"),
    (operator(output_desc=[tensor("y", mutable=True)]), "unused-key", "name"),
    (operator(output_desc=[tensor("y", infer_shape="brodcast(x, x)")]), "bad-shape-rule", "`broadcast`"),
    (operator(output_desc=[tensor("y", group="a")], attr=SELECTOR), "bad-default", "add that dtype"),
    (
        operator(output_desc=[tensor("y", "int8", group="a"), tensor("z", group="a")], attr=SELECTOR),
        "conflicting-types",
        "",
    ),
    (with_attr(["add", "multiply"]), "unknown-attr-type", "allowed"),
    (with_attr("list_itn"), "unknown-attr-type", "`list_int`"),
    (with_attr("int", "abc"), "bad-default", "digits"),
    (with_attr("int", 1.5), "bad-default", "digits"),
    (with_attr("int", True), "bad-default", "digits"),
    (with_attr("int", 2**63), "bad-default", "smaller"),
    (with_attr("float", 1e39), "bad-default", "inf"),
    (with_attr("float", "0,5"), "bad-default", "point"),
    (with_attr("bool", "maybe"), "bad-default", "true"),
    (with_attr("string", "a\0b"), "bad-default", "remove"),
    (with_attr("list_int", "[1, 2"), "bad-default", "[1, 2]"),
    (with_attr("list_list_int", [1, 2]), "bad-default", "[[1, 2], [3]]"),
    (with_attr("tensor", [1]), "not-in-cann", "input"),
    (with_attr("int", 0, minimum=1), "bad-default", "change"),
    (with_attr("list_int", [1], minimum=2), "bad-default", "change"),
    (with_attr("string", "c", allowed=["a"]), "bad-default", "change"),
    (with_attr("string", allowed=["a"]), "no-default", "required"),
    (with_attr("bool", True, minimum=0), "bad-value", "remove"),
    (operator(origin={"onnx": {"opsets": [18, 11]}}), "bad-value", "first"),
    (operator(origin={"mxnet": "foo"}), "unknown-key", "caffe"),
    (operator(origin={"torch": "foo"}), "bad-value", ".py:"),
    (operator(gradient={"op": "G", "inputs": ["grad(x)"], "outputs": ["x"]}), "unknown-reference", "grad(y)"),
    (operator(gradient={"op": "G", "inputs": ["x"], "outputs": ["y"]}), "unknown-reference", "`x`"),
]


@pytest.mark.parametrize(("definition", "code", "remedy"), REFUSALS)
def test_refusals(tmp_path, definition, code, remedy):
    reading = read(tmp_path, "op.json", definition)
    assert (codes(reading), reading.operators) == ([code], ())
    assert remedy in errors(reading)[0].help


def test_independent_problems_are_all_reported_at_their_places(tmp_path):
    text = """\
- op: Bad
  input_desc:
    - {name: 值, type: [flaot16, int23]}
  output_desc: [{name: y, type: float, format: XY, note: ignored}]
- op: Good
  input_desc: []
  output_desc: [{name: y, type: float, infer_shape: [2, 3]}]
"""
    reading = read(tmp_path, "op.yaml", text)
    assert [(item.code.slug, item.place.line, item.place.column, item.operator) for item in reading.diagnostics] == [
        ("bad-name", 3, 14, "Bad"),
        ("unknown-dtype", 3, 24, "Bad"),
        ("unknown-dtype", 3, 33, "Bad"),
        ("unknown-key", 4, 52, "Bad"),
        ("unknown-format", 4, 48, "Bad"),
    ]
    assert reading.names == ("Bad", "Good")
    assert [op.outputs[0].rule.text for op in reading.operators] == ["[2, 3]"]
    assert only(read(tmp_path, "op.yaml", text, wanted="good")).name == "Good"


def test_a_message_cannot_steer_the_terminal(tmp_path):
    (error,) = errors(read(tmp_path, "op.json", with_input(param_type="\x1b[2J" + "x" * 500)))
    assert error.message.isprintable() and len(error.message) < 150
    assert read(tmp_path, "op.json", operator(op="\x1b[2J\ud800")).names == ("\\x1b[2J\\ud800",)
