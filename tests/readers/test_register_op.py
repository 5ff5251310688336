import json
import math
from pathlib import Path

import pytest

from msopgen.diagnostics import MsopgenError, Severity
from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind
from msopgen.readers import parse_defines, read_definitions
from msopgen.readers.tf.signature import ANY_TYPE
from msopgen.readers.tree import node_at
from msopgen.readers.type_names import dtype
from tests.readers.helpers import codes, dtypes, errors, only, read, warnings

SOURCE = Path(__file__).with_name("rich.cc")


def block(tmp_path, calls, before="", **options):
    return read(tmp_path, "op.cc", f'{before}\nREGISTER_OP("Foo"){calls};', **options)


def test_a_whole_source_file():
    reading = read_definitions(SOURCE)
    square, uniform, pack = reading.operators
    assert reading.names == ("AddonsSquare", "Uniform", "InternalPack")
    assert (square.origin.tf, uniform.origin.tf, reading.find("_Pack")) == ("Addons>Square", None, "InternalPack")
    assert (dtypes(square.inputs[0])[:3], square.outputs[0].group) == (["float16", "float32", "float64"], "T")
    assert square.attrs == (
        Attribute("mode", AttrKind.STRING, False, "a", ("a", "b")),
        Attribute("padding", AttrKind.STRING, allowed=("SAME", "VALID")),
        Attribute("shape", AttrKind.LIST_INT, False, (2,)),
    )
    assert (square.doc, square.inputs[0].doc) == ('Squares. // kept "as is";\n#if 0', "The input,\non two lines.")
    assert uniform.selector(uniform.outputs[0]).default is DType.INT32
    assert uniform.attr("seeds") == Attribute("seeds", AttrKind.LIST_INT, False, (1, -2), minimum=1)
    xs, ys = pack.ports
    assert (xs.dynamic, xs.mutable, xs.count, ys.mixed, ys.count) == (True, True, "N", True, "L")
    assert [(attr.kind.value, attr.minimum) for attr in pack.attrs] == [("int", 1), ("list_type", 1)]


@pytest.mark.parametrize(
    ("options", "fast"),
    [
        (["FAST"], True),
        (["FAST=0"], True),
        (["VERSION=2"], True),
        (["VERSION=1"], False),
        (["VERSION=3", "SLOW"], False),
    ],
)
def test_defines(options, fast):
    square = read_definitions(SOURCE, parse_defines(options)).operators[0]
    assert [attr.name for attr in square.attrs[2:]] == ["fast" if fast else "shape"]


def test_a_macro_from_a_header_can_be_given_as_an_option(tmp_path):
    text = 'REGISTER_OP(PREFIX(Find)).Output("y: float");'
    assert codes(read(tmp_path, "op.cc", text)) == ["unknown-macro"]
    assert only(read(tmp_path, "op.cc", text, defines=parse_defines(['PREFIX(x)="TFRA>" #x']))).origin.tf == "TFRA>Find"
    with pytest.raises(MsopgenError, match="not a macro"):
        parse_defines(["1=2"])


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("1 + 2 * 3 == 7", True), ("7 - 2 - 1 == 4", True), ("-7 / 2 == -3 && -7 % 2 == -1", True),
        ("0x10 == 020", True), ("1 << 3 > 8L", False), ("0 ? 1 : 2 == 2", True), ("UNSET", False),
        ("defined TWO && not defined(UNSET)", True), ("TWICE(TWO) == 4", True), ("__has_include(<a/b.h>)", False),
        ("'a' == 97", True), ("UNSET && 1 / UNSET", False),
    ],
)  # fmt: skip
def test_conditions(tmp_path, condition, holds):
    calls = (
        f'\n#if 0\n#if 1\n#else\nit\'s\n#endif\n#elif {condition}\n.Attr("a: int")\n#else\n.Attr("b: int")\n#endif\n'
    )
    op = only(block(tmp_path, calls, "#define TWO 2\n#define TWICE(x) (2 * (x))"))
    assert [attr.name for attr in op.attrs] == ["a" if holds else "b"]


def test_registrations_that_are_compiled_out_are_noted(tmp_path):
    reading = block(tmp_path, "", '#ifdef MKL\nREGISTER_OP("Mkl");\n#endif')
    assert (reading.names, codes(reading, Severity.NOTE)) == (("Foo",), ["compiled-out"])
    (error,) = read(tmp_path, "op.cc", '#if CUDA\n#if 1\nREGISTER_OP("Gpu");\n#endif\n#endif').diagnostics
    assert (error.severity, error.code.slug, error.place.line) == (Severity.ERROR, "compiled-out", 3)
    assert "-D CUDA" in error.help
    assert only(read(tmp_path, "op.h", '#ifdef __cplusplus\nREGISTER_OP("A");\n#endif')).name == "A"


def test_a_call_that_is_compiled_out_is_noted(tmp_path):
    text = 'REGISTER_OP("A");\n#if 0\nf(Input);\n#endif\nREGISTER_OP("B")\n#ifdef MKL\n.Input("w: float")\n#endif\n;'
    (note,) = read(tmp_path, "op.cc", text).diagnostics
    assert (note.code.slug, note.operator, note.place.line) == ("compiled-out", "B", 7)


def test_calls_after_a_stray_semicolon_are_not_lost(tmp_path):
    reading = block(tmp_path, '.Attr("a: int");\n.Attr("b: int")')
    assert ([attr.name for attr in only(reading).attrs], warnings(reading)) == (["a", "b"], ["repaired"])


@pytest.mark.parametrize(
    ("before", "use", "name"),
    [
        ('const char k[] = "a: int"; void f() { const char* k = "b: int"; }', "k", "a"),
        ('namespace { constexpr char k[]{"a: int"}; }', "k", "a"),
        ('namespace x { const auto k = "a: int"; } namespace y { const auto k = "b: int";', "k", "b"),
        ('namespace x { const auto k = "a: int"; } namespace y { const auto k = "b: int";', "x::k", None),
        ('const char* k = "a: int" DEFAULT;', "k", None),
    ],
)
def test_a_constant_is_the_one_in_scope_or_is_refused(tmp_path, before, use, name):
    reading = block(tmp_path, f".Attr({use})", before)
    found = [attr.name for op in reading.operators for attr in op.attrs]
    assert (found, codes(reading)) == (([name], []) if name else ([], ["unknown-macro"]))


def test_macros_that_recur_or_are_redefined(tmp_path):
    before = '#define Attr(x) Attr(x ": int")\n#define K "a"\n#undef K\n#define K "b"'
    assert only(block(tmp_path, ".Attr(K)", before)).attrs == (Attribute("b", AttrKind.INT),)


@pytest.mark.parametrize(
    ("spec", "default"),
    [
        ("a: int = 010", 10), ("a : int>=-1=-1 ", -1), ("a: float = -inf", -math.inf), ("a: float = 1e-3", 0.001),
        ("a: bool = True", True), (r"a: string = ':,{//\\t\\303\\251'", ":,{//\té"), (r"a: string = \"\"", ""),
        ("a: type = 1", DType.FLOAT32), ("a: list(type) = [DT_HALF]", (DType.FLOAT16,)), ("a: list(int) = []", ()),
        ("a: shape = {}", ()), ("a: shape = { unknown_rank: true }", (-2,)),
        ("a: list(shape) = [{ dim { size: -1 } }, {}]", ((-1,), ())), (" a： list(string) = [‘x’， 'y']", ("x", "y")),
    ],
)  # fmt: skip
def test_defaults(tmp_path, spec, default):
    reading = block(tmp_path, f'.Attr("{spec}")')
    assert (only(reading).attrs[0].default, warnings(reading)) == (default, [])


def test_what_tensorflow_refuses_is_repaired_where_the_intent_is_plain(tmp_path):
    reading = block(tmp_path, '.Input(“x: FP16”).Attr("a: float = 1.5f").Attr("b: bool = TRUE").Attr("c: int64 = 2")')
    op = only(reading)
    assert (dtypes(op.inputs[0]), [attr.default for attr in op.attrs]) == (["float16"], [1.5, True, 2])
    assert (warnings(reading), op.inputs[0].mutable) == (["repaired"] * 4, False)


def test_variant_is_left_out_of_a_set_with_a_warning(tmp_path):
    reading = block(tmp_path, '.Input("x: T").Output("y: T").Attr("T: {float, variant, int8}")')
    assert (dtypes(only(reading).inputs[0]), warnings(reading)) == (["float32", "int8"], ["not-in-cann"])


@pytest.mark.parametrize(
    ("call", "code", "text"),
    [
        (".UNARY()", "unknown-macro", "copy its definition"),
        (" MORE_ATTRS", "unknown-macro", "copy its definition"),
        ('.Ouput("y: float")', "unknown-macro", "`Output`"),
        (".Attr(GetMyAttrString())", "unknown-macro", "GetMyAttrString"),
        ('.Input("x: float)', "bad-syntax", "add the quote"),
        ('.Input("x: float"', "bad-syntax", "add `)`"),
        ('.Input("x float")', "bad-spec", "expected `:`"),
        ('.Input("x: flaot")', "unknown-reference", "`float`"),
        ('.Input("x: numbertype")', "unknown-reference", '"T: numbertype"'),
        ('.Input("x: 2 * float")', "unknown-reference", "N * T"),
        ('.Input("x: k").Attr("k: int")', "unknown-reference", "names no dtype"),
        ('.Input("x: N * L").Attr("N: int").Attr("L: list(type)")', "bad-spec", "remove `N *`"),
        ('.Input("x: float").Output("x: float")', "duplicate-name", "twice"),
        ('.Input("x: T").Attr("T: {float} = DT_INT32")', "bad-default", "int32"),
        ('.Attr("a: list(list(int))")', "unknown-attr-type", "`list(shape)`"),
        ('.Attr("a: int", " = 1")', "bad-syntax", "one string"),
        ('.Input("x: int")', "unknown-reference", "how wide"),
        ('.Attr("a: string = abc")', "bad-spec", "in quotes"),
        ('.Attr("a: int >= 1 = 0")', "bad-default", "minimum"),
        ('.Input("x: variant")', "not-in-cann", "variant"),
        ('.Input("x: uint4")', "not-in-cann", "uint4"),
        ('.Attr("f: list(func) = []")', "not-in-cann", "function"),
        ('.Attr("t: tensor = { dtype: DT_INT32 }")', "not-in-cann", "tensor"),
    ],
)
def test_a_bad_block_is_refused_at_its_line_and_spares_the_others(tmp_path, call, code, text):
    reading = read(tmp_path, "op.h", f'REGISTER_OP("A");\nREGISTER_OP("Bad")\n{call}\nREGISTER_OP("B")')
    (error,) = errors(reading)
    assert (error.code.slug, error.operator, error.place.line) == (code, "Bad", 3)
    assert text in str(error)
    assert [op.name for op in reading.operators] == ["A", "B"]


@pytest.mark.parametrize(
    "text", ["/* open", 'R"x(open', "#if 1", "#endif", "#if 1 +\n#endif", "#define F(a) a\nF(1, 2)"]
)
def test_broken_cpp_spoils_the_file(tmp_path, text):
    (error,) = errors(block(tmp_path, "", text))
    assert (error.code.slug, error.operator) == ("bad-syntax", None)


def test_two_names_never_share_an_op_type_silently(tmp_path):
    reading = read(tmp_path, "op.cc", 'REGISTER_OP("If"); REGISTER_OP("_If"); REGISTER_OP("A>B"); REGISTER_OP("AB");')
    assert ([op.name for op in reading.operators], codes(reading)) == (["If", "InternalIf"], ["duplicate-name"])


# TensorFlow refuses these, though each has only one reading.
HARMLESS = ("T: realnumerictype", "T: {float8_e4m3fn, int4}", "a: list(int) = [1,]", " a: int", "X: float")


def as_tensorflow_reads(value, kind):
    if isinstance(value, list):
        return tuple(as_tensorflow_reads(item, kind) for item in value)
    if "type" in kind:
        return dtype(node_at(None, value))
    return pytest.approx(float(value), nan_ok=True) if kind == "float" else value


def test_the_grammar_probes_read_as_in_tensorflow(tmp_path, corpus):
    for probe in json.loads((corpus / "tf" / "grammar-probes.json").read_text()):
        reading = block(tmp_path, "".join(f".{call}({json.dumps(spec)})" for call, spec in probe["specs"]))
        result = probe["result"]
        if "error" in result:
            assert errors(reading) or warnings(reading) or probe["specs"][0][1] in HARMLESS, probe["specs"]
        elif any(attr["type"] in ("func", "list(func)", "tensor") for attr in result["attrs"]):
            assert codes(reading) == ["not-in-cann"]
        else:
            op = only(reading)
            for port, arg in zip(op.ports, result["inputs"] + result["outputs"], strict=True):
                assert (port.name, port.count) == (arg["name"], arg["number_attr"] or arg["type_list_attr"] or None)
                assert port.dtypes == ((dtype(node_at(None, arg["type"])),) if arg["type"] else ANY_TYPE)
            implied = {arg["type_attr"] for arg in result["inputs"]}
            for attr, want in zip(op.attrs, (a for a in result["attrs"] if a["name"] not in implied), strict=True):
                kind = want["type"].replace("shape", "list_int").replace("(", "_").rstrip(")")
                assert (attr.kind.value, attr.required, attr.minimum) == (
                    kind,
                    not want["has_default"],
                    want["minimum"],
                )
                assert attr.allowed == tuple(dict.fromkeys(as_tensorflow_reads(want["allowed"] or [], kind)))
                assert attr.required or attr.default == as_tensorflow_reads(want["default"], kind)
