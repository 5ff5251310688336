"""REGISTER_OP among the other sources of a TensorFlow library."""

import pytest

from msopgen.diagnostics import said_once
from msopgen.readers import read_definitions
from tests.readers.helpers import codes, dtypes, only, read, warnings

OP = 'REGISTER_OP("Foo").Attr("T: type").Input("x: T").Output("y: T");\n'
MACRO = """#define CPU(t) \\
  REGISTER_KERNEL_BUILDER(Name("Foo").Device(DEVICE_CPU).TypeConstraint<t>("T"), FooOp<t>)
"""
USUAL = 15


def builder(constraint, name="Foo"):
    return f'REGISTER_KERNEL_BUILDER(Name("{name}").Device(DEVICE_CPU){constraint}, FooOp);\n'


@pytest.mark.parametrize(
    ("kernels", "expected"),
    [
        (MACRO + "CPU(float); CPU(tstring); CPU(Eigen::half);", "float32 string float16"),
        (MACRO + "CPU(::tensorflow::int64) CPU(std::complex<float>) CPU(std::string)", "int64 complex64 string"),
        (MACRO + "TF_CALL_FLOAT_TYPES(CPU); TF_CALL_int32(CPU);", "float16 bfloat16 float32 float64 int32"),
        (MACRO + "using Real = double; CPU(Real);\n#if GOOGLE_CUDA\nCPU(uint8_t);\n#endif", "float64 uint8"),
        (
            builder('.TypeConstraint("T", {DT_BOOL, DT_HALF})') + builder('.TypeConstraint<int>("T")', "Bar"),
            "bool float16",
        ),
        (builder('.TypeConstraint<int>("Tidx").TypeConstraint<float>("T").HostMemory("x")'), "float32"),
    ],
)
def test_an_open_type_takes_the_dtypes_of_the_kernels(tmp_path, kernels, expected):
    reading = read(tmp_path, "foo.cc", OP + kernels)
    assert dtypes(only(reading).inputs[0]) == expected.split() and only(reading).origin.tf == "Foo"
    assert "those of its kernels" in reading.diagnostics[0].message


@pytest.mark.parametrize("more", ["CPU(Unheard);", "MY_CALL_ALL(CPU);", builder("")])
def test_kernels_that_cannot_all_be_followed_only_add(tmp_path, more):
    found = dtypes(only(read(tmp_path, "foo.cc", OP + MACRO + "CPU(tstring);" + more)).inputs[0])
    assert (len(found), found[-1]) == (USUAL + 1, "string")


def test_a_stated_list_stands(tmp_path):
    text = OP.replace("type", "{float, int32}") + MACRO + "CPU(float);"
    assert dtypes(only(read(tmp_path, "foo.cc", text)).inputs[0]) == ["float32", "int32"]


def test_a_folder_of_sources(tmp_path):
    files = {
        "cc/ops/foo_ops.cc": OP,
        "cc/kernels/foo.cc": MACRO + "CPU(double);",
        "cc/ops/bar.cu": OP.replace("Foo", "Bar"),
        "cc/ops/util.h": "// see REGISTER_OP(name)\n",
        "cc/ops/broken.cc": "#if 1\n" + OP,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    reading = read_definitions(tmp_path)
    assert {op.name: len(dtypes(op.inputs[0])) for op in reading.operators} == {"Bar": USUAL, "Foo": 1}
    assert (codes(reading), warnings(reading)) == ([], ["bad-syntax"])
    assert codes(read_definitions(tmp_path / "cc/kernels")) == ["no-definitions"]


def test_operators_that_get_the_same_dtypes_share_a_note_that_names_them(tmp_path):
    text = "".join(
        f'REGISTER_OP("{name}").Attr("T: type").Input("x: T").Output("y: T");\n'
        f'REGISTER_KERNEL_BUILDER(Name("{name}").Device(DEVICE_CPU).TypeConstraint<float>("T"), Kernel);\n'
        for name in ("One", "Two")
    )
    (note,) = (item for item in said_once(read(tmp_path, "op.cc", text).diagnostics) if item.code.slug == "any-dtype")
    assert note.message.endswith("those of its kernels (float32): `One.T`, `Two.T`")
