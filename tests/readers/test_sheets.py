import datetime

import pytest
from openpyxl import Workbook

from msopgen.model.operator import Presence
from msopgen.readers import read_definitions
from tests.readers.helpers import HEADER, codes, dtypes, errors, only, read_rows, warnings

X = ["Foo", "INPUT", "x", "tensor", "fp16,fp32", True]
Y = [None, "OUTPUT", "y", "tensor", "fp16,fp32", True]


def port(name, types, formats=None, side="INPUT"):
    return ["Foo", side, name, "tensor", types, True, None, None, formats]


def test_the_vendors_layout(tmp_path):
    rows = [
        [*HEADER, "Group"],
        ["算子op_type", "参数：输入输出和属性", "参数的名称", "参数的类型", "设计规格", "是否必选"],
        ["MatMul", "INPUT", "x", "tensor", "fp16,fp32,int32", True, "输入", None, "ND", "matrix_ops"],
        [None, "INPUT", "bias", "tensor", "fp32,fp16", False],
        [None, "OUTPUT", "y", "tensor", "fp16,fp32,int32", True],
        [None, "ATTR", "window", "list_int", None, False, None, "{1,1}", "ND"],
        ["Pack", "DYNAMIC_INPUT", "x", "tensor", "BasicType", True],
        [None, "DYNAMIC_OUTPUT", "y", "tensor", "BasicType", True],
        [None, "REQUIRED_ATTR", "N", "int", None, True],
    ]
    reading = read_rows(tmp_path, rows, header=["算子原型"], merges=["A1:I1", "A4:A7", "A8:A10"])
    matmul, pack = reading.operators
    assert not errors(reading) and not warnings(reading)
    assert [group.ports for group in matmul.groups] == [(0, 2), (1,)]
    assert (matmul.inputs[0].doc, matmul.inputs[1].optional, matmul.attrs[0].default) == ("输入", True, (1, 1))
    assert (pack.inputs[0].dynamic, len(pack.outputs[0].dtypes), pack.attrs[0].required) == (True, 19, True)
    assert str(pack.place).endswith("ops.xlsx:Op!A8")


def test_a_contest_sheet(tmp_path):
    header = [
        "序号",
        "Op",
        "Classify",
        "Name",
        "Type",
        "Shape",
        "TypeRangeAll",
        "Attr_Default_value",
        "Format类型",
        "参考算子",
    ]
    rows = [
        [None, None, "(参数：输入输出和属性)", "(参数的名称)", "(参数的类型)"],
        [None, "(unit)", "(unit)", "(unit)"],
        [1, "Norm", "INPUT", "xs", "tensorList", "(N,C)", " fp32、fp16， Int32", "-", "ND", "torch.norm"],
        [],
        [None, None, "OPTIONAL_INPUT", "axes ", "tensor", "[1]", "int32,int32,int32"],
        [None, None, "attr", "eps", "float", "/", "-", "1e-6f"],
        [None, None, "ATTR", "dim", "int", "/", "[-x.dim(), x.dim() - 1]"],
        [None, None, "OUTPUT", "y", "tensor", None, "float32,float16,int32"],
    ]
    reading = read_rows(tmp_path, rows, header, merges=["B1:B2"], title="基础赛题")
    op = only(reading)
    assert [port.presence for port in op.inputs] == [Presence.DYNAMIC, Presence.OPTIONAL]
    assert (dtypes(op.inputs[1]), op.column_count, warnings(reading)) == (["int32"], 3, [])
    assert [(attr.required, attr.default) for attr in op.attrs] == [(False, 1e-6), (True, None)]
    assert op.attr("dim").doc == "Range: [-x.dim(), x.dim() - 1]"


def test_columns_in_any_order_and_case_with_a_repeated_header(tmp_path):
    header = [" typerange", None, "NAME", "classify", "Op (类型)", "Required"]
    rows = [["fp16,fp32", None, "x", "input", "Foo", "是"], header, ["fp16,fp32", None, "y", "Output", "Foo", 1]]
    assert only(read_rows(tmp_path, rows, header, title="Sheet1")) == only(read_rows(tmp_path, [X, Y]))


def test_a_merged_type_cell_serves_each_of_its_rows(tmp_path):
    assert only(read_rows(tmp_path, [X, Y], merges=["E2:E3", "B2:B2"])) == only(read_rows(tmp_path, [X, Y]))


def test_formats_pair_up_or_multiply(tmp_path):
    (x, y) = only(
        read_rows(tmp_path, [port("x", "fp16,fp32", "NCHW、NHWC"), port("y", "fp16,fp32", side="OUTPUT")])
    ).ports
    assert (x.formats, y.formats) == (("NCHW", "NHWC"), ("ND", "ND"))
    op = only(
        read_rows(tmp_path, [port("x", "fp16,fp32,int8", "NCHW,NHWC"), port("y", "fp16,fp32,int8", side="OUTPUT")])
    )
    assert len(set(op.columns())) == 6
    assert all(x[0] == y[0] for x, y in op.columns())


@pytest.mark.parametrize(
    ("kind", "cell", "value"),
    [("bool", False, False), ("bool", "TRUE", True), ("int", 0, 0), ("int", 3.0, 3), ("int", " 3", 3),
     ("float", 1, 1.0), ("string", 0, "0"), ("string", '""', ""), ("string", "“SAME”", "SAME"),
     ("list_int", "1，2", (1, 2))],
)  # fmt: skip
def test_defaults_as_cells_or_text(tmp_path, kind, cell, value):
    op = only(read_rows(tmp_path, [X, Y, [None, "ATTR", "a", kind, None, "FALSE", None, cell]]))
    assert repr(op.attrs[0].default) == repr(value)


@pytest.mark.parametrize(
    ("row", "code", "cell"),
    [
        ([None, "INPUT", "w", "tensor", "complex64(默认传入bias=nullptr), or so"], "unknown-dtype", "E4"),
        ([None, "INPUT", "w", "tensor", "fp32,flaot16"], "unknown-dtype", "E4"),
        ([None, "INPUT", "w", "tensor"], "missing-key", "E4"),
        ([None, "INPUT", "w", "matrix", "fp16"], "bad-value", "D4"),
        ([None, "INPTU", "w", "tensor", "fp16"], "bad-value", "B4"),
        ([None, None, "w", "tensor", "fp16"], "missing-key", "B4"),
        ([None, "INPUT", "w", "tensor", "fp16", "perhaps"], "bad-value", "F4"),
        ([None, "ATTR", "a", "list_int", None, None, None, datetime.date(2020, 1, 2)], "bad-value", "H4"),
        ([None, "ATTR", "a", "list_int", None, None, None, 224224], "bad-default", "H4"),
        ([None, "ATTR", "a", "int", None, None, None, "=1+1"], "bad-value", "H4"),
        ([None, "ATTR", "a", "string", None, None, None, "#REF!"], "bad-value", "H4"),
        ([None, "ATTR", "a", "int", None, None, None, 1234567890123456789], "bad-default", "H4"),
        ([None, "OPTION", "paralel", None, None, None, None, True], "bad-value", "C4"),
    ],
)
def test_a_bad_cell_is_named_and_spares_the_other_operators(tmp_path, row, code, cell):
    reading = read_rows(tmp_path, [X, Y, row, ["Bar", *Y[1:]]])
    (error,) = errors(reading)
    assert (error.code.slug, error.place.sheet, error.place.cell, error.operator) == (code, "Op", cell, "Foo")
    assert [op.name for op in reading.operators] == ["Bar"]


def test_nothing_is_dropped_silently(tmp_path):
    rows = [X, [*Y, None, 5], [None, None, None, None, "int8"], ["Checked in May"]]
    assert sorted(warnings(read_rows(tmp_path, rows, [*HEADER, "Owner"]))) == ["unknown-key"] + ["unused-key"] * 3
    assert codes(read_rows(tmp_path, [X, Y], [*HEADER, "Infer_Shap"])) == ["unknown-key"]
    assert codes(read_rows(tmp_path, [X, Y], HEADER[:4])) == ["missing-key"]
    assert codes(read_rows(tmp_path, [Y])) == ["missing-key"]
    assert codes(read_rows(tmp_path, [X, Y], ["a", "b"])) == ["no-definitions"]


def test_every_sheet_with_a_table_is_read_unless_one_is_named_op(tmp_path):
    book = Workbook()
    for name in ("A", "B"):
        sheet = book.create_sheet(name)
        sheet.append(HEADER)
        sheet.append([name, *Y[1:]])
    book.save(tmp_path / "ops.xlsx")
    assert read_definitions(tmp_path / "ops.xlsx").names == ("A", "B")
    sheet.title = "op"
    book.save(tmp_path / "ops.xlsx")
    reading = read_definitions(tmp_path / "ops.xlsx")
    assert (reading.names, warnings(reading)) == (("B",), ["unused-key"])


def test_real_workbooks_are_read_but_for_prose_in_a_type_cell(corpus):
    readings = [read_definitions(path) for path in sorted((corpus / "xlsx").glob("*.xlsx"))]
    assert sum(len(reading.operators) for reading in readings) == 46
    refused = [(item.operator, item.code.slug, item.place.cell) for reading in readings for item in errors(reading)]
    assert refused == [("MatMul", "unknown-dtype", "F21")]


def test_real_look_alikes_are_named(corpus):
    found = [codes(read_definitions(path)) for path in (corpus / "not-ir").glob("*.json")]
    assert found == [["wrong-file-kind"]] * 3
