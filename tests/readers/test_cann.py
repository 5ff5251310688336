"""`OpDef` classes and `REG_OP` prototypes as definitions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.diagnostics import Report
from msopgen.model.operator import Presence
from msopgen.readers import read_definitions
from msopgen.readers.cann.sources import declarations
from tests.readers.helpers import codes, dtypes, errors, only, read, warnings
from tests.support.projects import make_project, run_cli

PORT = ".ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_NCHW});"
PLAIN = f'this->Input("x"){PORT} this->Output("y"){PORT} this->AICore().AddConfig("ascend910b");'
PROTOTYPE = """\
namespace ge {
const int kAxis = -1;
REG_OP(Foo)
    .INPUT(x, "T")
    .OPTIONAL_INPUT(index, TensorType::IndexNumberType())
    .DYNAMIC_OUTPUT(y, "T")
    .DATATYPE(T, TensorType({FloatingDataType, DT_INT8}))
    .ATTR(axis, Int, kAxis)
    .ATTR(dtype, Type, DT_INT32)
    .ATTR(pads, ListListInt, {{1, 2}, {}})
    .REQUIRED_ATTR(mode, String)
    .OP_END_FACTORY_REG(Foo)
}
"""


def op_def(body, before=""):
    head = "class Foo : public OpDef {\npublic:\n  explicit Foo(const char* name) : OpDef(name) {"
    return f"{before}\nnamespace ops {{\n{head}\n{body}\n}}\n}};\nOP_ADD(Foo);\n}}\n"


def test_an_op_def(tmp_path):
    attrs = """Attr("eps").AttrType(OPTIONAL).Float(1e-5f); this->Attr("axes").ListInt();
    this->Attr("mode").AttrType(OPTIONAL).String("a" "b"); this->Attr("n").AttrType(OPTIONAL).Int();"""
    reading = read(tmp_path, "foo.cpp", op_def(PLAIN + attrs))
    op = only(reading)
    assert [(port.name, dtypes(port), port.formats) for port in op.ports] == [
        (name, ["float16", "float32"], ("ND", "NCHW")) for name in "xy"
    ]
    assert [(attr.kind.value, attr.required, attr.default) for attr in op.attrs] == [
        ("float", False, 1e-5),
        ("list_int", True, None),
        ("string", False, "ab"),
        ("int", False, 0),
    ]
    assert (reading.chips, op.inputs[0].place.line) == ({"Foo": ("ascend910b",)}, 6)


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", 'auto& x = Input("x"); x.DataType({DT_FLOAT16, DT_FLOAT}); x.Format({FORMAT_ND, FORMAT_NCHW});'),
        ("static const std::vector<ge::DataType> kTypes = {ge::DT_FLOAT16, ge::DT_FLOAT};",
         'std::vector<ge::Format> f(kTypes.size(), FORMAT_ND); f[1] = FORMAT_NCHW;'
         'Input("x").DataType(kTypes).Format(f);'),
        ("", f'for (const char* port : {{"x"}}) {{ this->Input(port){PORT} }}'),
        (f"static void Add(OpDef& op, const char* port) {{ op.Input(port){PORT} }}", 'Add(*this, "x");'),
        (f"#define IN(name) this->Input(#name){PORT}", "IN(x)"),
        ("", f'#if 0\nthis->Input("old"){PORT}\n#endif\nthis->Input("x"){PORT}'),
        ("ge::DataType Wide(ge::DataType d) { switch (d) { case DT_BF16: return DT_FLOAT; default: return d; } }",
         "std::vector<DataType> a{DT_FLOAT16, DT_BF16}, b;"
         "std::for_each(a.cbegin(), a.cend(), [&b](DataType d) { b.push_back(Wide(d)); });"
         'Input("x").DataType(b).Format({FORMAT_ND, FORMAT_NCHW});'),
    ],
)  # fmt: skip
def test_the_constructor_is_followed(tmp_path, before, body):
    text = op_def(f'{body} this->Output("y"){PORT}', before)
    assert only(read(tmp_path, "a.cpp", text)) == only(read(tmp_path, "b.cpp", op_def(PLAIN)))


@pytest.mark.parametrize(
    "body",
    ["ADD_PORTS(x);", "MORE_PORTS;", "MORE_PORTS", f'if (FLAG) this->Input("z"){PORT}', f"this->Input(kName){PORT}",
     'Input("z").DataType({ALL_TYPES});', 'Attr("k").AttrType(OPTIONAL).Int(LIMIT);', "while (true) {}"],
)  # fmt: skip
def test_what_cannot_be_followed_is_an_error_at_its_line(tmp_path, body):
    (error,) = errors(read(tmp_path, "a.cpp", op_def(f"{PLAIN}\n{body}")))
    assert (error.code.slug, error.place.line) == ("unknown-macro", 7)


def test_lists_vary_on_their_own_and_a_follower_with_its_source(tmp_path):
    body = """Input("x").DataTypeList({DT_FLOAT, DT_INT8}).FormatList({FORMAT_ND, FORMAT_NHWC});
    Input("k").DataTypeList({DT_INT32, DT_INT64}); Output("y").Follow("x");"""
    op = only(read(tmp_path, "a.cpp", op_def(body)))
    columns = set(op.columns())
    assert len(columns) == 8 and all(x == y for x, _, y in columns)
    assert op.outputs[0].rule.text == "x"


def test_a_chip_with_dtypes_of_its_own_is_named(tmp_path):
    config = 'OpAICoreConfig own; own.Input("x").DataType({DT_INT8, DT_INT8}); AICore().AddConfig("ascend310p", own);'
    reading = read(tmp_path, "a.cpp", op_def(config + PLAIN))
    assert dtypes(only(reading).inputs[0]) == ["float16", "float32"]
    assert warnings(reading) == ["not-carried"] and "ascend310p differ" in str(reading.diagnostics[0])


def test_a_prototype(tmp_path):
    op = only(read(tmp_path, "foo.h", PROTOTYPE))
    assert [port.presence for port in op.ports] == [Presence.REQUIRED, Presence.OPTIONAL, Presence.DYNAMIC]
    assert dtypes(op.inputs[0]) == ["float16", "float32", "float64", "int8"]
    assert [group.ports for group in op.groups] == [(0, 2), (1,)]
    assert [attr.default for attr in op.attrs] == [-1, op.inputs[1].dtypes[0], ((1, 2), ()), None]


@pytest.mark.parametrize(("wrong", "right"), [("DT_FLOAT64", "DT_DOUBLE"), ("DT_BFLOAT16", "DT_BF16")])
def test_a_dtype_by_its_usual_name_gets_canns(tmp_path, wrong, right):
    for text in (PROTOTYPE.replace("DT_INT8", wrong), op_def(PLAIN.replace("DT_FLOAT16", wrong, 1))):
        (error,) = errors(read(tmp_path, "foo.h", text))
        assert error.help == f"write `{right}`"


def test_a_slip_in_a_dtype_is_named(tmp_path):
    (error,) = errors(read(tmp_path, "foo.h", PROTOTYPE.replace("DT_INT8", "DI_INT8")))
    assert ("`DI_INT8`" in error.message, error.help) == (True, "did you mean `DT_INT8`?")


def test_convert_takes_a_folder_and_more_files(tmp_path):
    (tmp_path / "foo/op_host").mkdir(parents=True)
    (tmp_path / "foo/op_host/foo.cpp").write_text(op_def(PLAIN))
    (tmp_path / "bar.h").write_text(PROTOTYPE.replace("Foo", "Bar"))
    sources = [tmp_path / "foo", tmp_path / "bar.h"]
    assert run_cli("convert", "-i", *sources, "-out", tmp_path / "ops.json").code == 0
    assert read_definitions(tmp_path / "ops.json").operators == read_definitions(sources).operators != ()


def test_a_folder_with_a_shared_header_a_prototype_and_a_build(tmp_path):
    for path, text in {
        "common/inc/ports.h": f"#define PORTS {PLAIN}",
        "foo/op_host/foo.cpp": op_def("PORTS", '#include "ports.h"\n#include "absent.h"'),
        "foo/op_proto/foo.h": PROTOTYPE + PROTOTYPE.replace("Foo", "Bar").replace("kAxis", "kDim"),
        "foo/build_out/autogen/op_proto.h": PROTOTYPE.replace("Foo", "Stale"),
    }.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    reading = read_definitions(tmp_path / "foo")
    assert [(op.name, len(op.inputs)) for op in reading.operators] == [("Foo", 1), ("Bar", 2)]


def test_a_generated_op_def_reads_back(tmp_path):
    source = tmp_path / "a.cpp"
    source.write_text(op_def(PLAIN + 'Attr("axes").AttrType(OPTIONAL).ListInt({1, -2});'))
    project = make_project(tmp_path, source, "-c", "ai_core-ascend910b4", "-lan", "cpp")
    op = only(read_definitions(source))
    from_source = only(read_definitions(project / "op_host"))
    assert (list(from_source.columns()), from_source.attrs) == (list(op.columns()), op.attrs)
    assert only(read_definitions(project)) == op


INFER = "graphStatus Infer(gert::InferShapeContext* c) {{ auto x = c->GetInputShape(0);\n{} return GRAPH_SUCCESS; }}"


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("*y = *x;", "x"),
        ("if (!x) return GRAPH_FAILED; *y = *x; y->SetDim(0, *c->GetAttrs()->GetInt(0));", "with_dim(x, 0, k)"),
        ("y->SetDimNum(2); y->SetDim(0, x->GetShapeSize()); y->SetDim(1, 3);", "[numel(x), 3]"),
        ("for (size_t i = 1; i < x->GetDimNum(); i++) y->AppendDim(x->GetDim(i));", "x[1:]"),
        ("*y = gert::Shape({1});", "[1]"),
        ("", None),
        ("*y = *x; Adjust(y);", None),
        ("*y = *x; ADJUST_OUTPUT();", None),
    ],
)
def test_infer_shape_becomes_a_rule_or_a_warning(tmp_path, body, rule):
    infer = INFER.format(f"gert::Shape* y = c->GetOutputShape(0); {body}")
    reading = read(tmp_path, "a.cpp", op_def(f'{PLAIN} Attr("k").Int(); SetInferShape(Infer);', infer))
    (y,) = only(reading).outputs
    assert (y.rule and y.rule.text, y.guessed) == (rule, not rule)


def test_infer_shape_may_be_registered_in_another_file(tmp_path):
    (tmp_path / "def.cpp").write_text(op_def(PLAIN))
    infer = INFER.format("c->GetOutputShape(0)->SetScalar();")
    (tmp_path / "infer.cpp").write_text(f"{infer}\nIMPL_OP_INFERSHAPE(Foo).InferDataType(Other).InferShape(Infer);")
    assert only(read_definitions(tmp_path)).outputs[0].rule.text == "[]"


def test_several_files_and_cuda_sources(tmp_path):
    (tmp_path / "a.cu").write_text('__global__ void K() {}\nREGISTER_OP("Gpu").Output("y: float");')
    (tmp_path / "b.h").write_text(PROTOTYPE)
    assert read_definitions([tmp_path / "a.cu", tmp_path / "b.h"]).names == ("Gpu", "Foo")
    assert codes(read_definitions([tmp_path / "c.h", tmp_path / "d.h"])) == ["unreadable-input"] * 2


@given(
    st.sampled_from([PROTOTYPE, op_def(PLAIN)]),
    st.integers(0, 400),
    st.integers(0, 30),
    st.text('(){};,.<"x', max_size=3),
)
def test_damaged_code_gives_diagnostics(tmp_path_factory, text, start, length, added):
    folder = tmp_path_factory.getbasetemp()
    reading = read(folder, "a.cpp", text[:start] + added + text[start + length :])
    assert reading.operators or errors(reading)


def test_text_may_stand_in_for_the_file(tmp_path):
    (found,) = declarations(tmp_path / "a.h", Report(), text=PROTOTYPE.replace("REG(Foo)", "REG(Bar)"))
    assert (found.op_type, found.end_name, found.end_place.line) == ("Foo", "Bar", 12)
