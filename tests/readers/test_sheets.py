import datetime

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.styles import Font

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


def test_a_header_and_cells_in_chinese(tmp_path):
    header = ["算子名称", "参数类别", "参数名", "类型", "数据类型", "是否必选", "描述", "默认值"]
    rows = [
        ["Foo", "输入", "x", "张量", "fp16，fp32。", "√"],
        [None, "可选输入", "b", "张量", "int8"],
        [None, "输出", "y", "张量", "fp16、fp32"],
        [None, "属性", "k", "int", None, "×", None, 3],
    ]
    clean = [X, [None, "OPTIONAL_INPUT", "b", "tensor", "int8"], Y, [None, "ATTR", "k", "int", None, False, None, 3]]
    assert only(read_rows(tmp_path, rows, header)) == only(read_rows(tmp_path, clean))
    for first, second in ((header[:5], HEADER), (HEADER, header[:5])):
        assert only(read_rows(tmp_path, [second, *clean], first)) == only(read_rows(tmp_path, clean))


def test_each_header_governs_the_rows_under_it(tmp_path):
    swapped = [*HEADER[:6], "Attr_Default_value", "Doc"]
    rows = [X, Y, swapped, ["Bar", *Y[1:]], [None, "ATTR", "mode", "string", None, None, "same", "The padding"]]
    (mode,) = read_rows(tmp_path, rows).operators[1].attrs
    assert (mode.default, mode.doc) == ("same", "The padding")


def test_a_row_is_not_taken_for_a_header_or_its_explanation(tmp_path):
    op = only(read_rows(tmp_path, [X, Y, [None, "ATTR", "dtype", "type", None, None, "Name"]]))
    assert [attr.name for attr in op.attrs] == ["dtype"]
    assert codes(read_rows(tmp_path, [["Foo", "入", "第一个", "tensor", "fp16"], ["Foo", *Y[1:]]])) == ["bad-value"]


def test_a_columns_own_heading_comes_before_a_synonym(tmp_path):
    reading = read_rows(tmp_path, [["int8", *X], ["int8", *Y]], ["TypeRangeAll", *HEADER])
    assert (dtypes(only(reading).inputs[0]), warnings(reading)) == (["float16", "float32"], ["unused-key"])
    assert codes(read_rows(tmp_path, [X, Y], [*HEADER, "typerange"])) == ["duplicate-key"]


@pytest.mark.parametrize(
    ("classify", "kind", "presence"),
    [("Input (optional)", "Tensor", "optional"), ("inputs", "Tensor[]", "dynamic"),
     ("INPUT", "List[Tensor]", "dynamic"), ("REQUIRED_INPUT", "scalar", "required")],
)  # fmt: skip
def test_other_words_for_a_port(tmp_path, classify, kind, presence):
    assert only(read_rows(tmp_path, [["Foo", classify, "x", kind, "int8"], Y])).inputs[0].presence.value == presence


@pytest.mark.parametrize("kind", [None, "scalar"])
def test_an_attributes_type_may_stand_among_the_dtypes(tmp_path, kind):
    (attr,) = only(read_rows(tmp_path, [X, Y, [None, "ATTR", "a", kind, "float", None, None, 2]])).attrs
    assert (attr.kind.value, attr.default, attr.doc) == ("float", 2.0, "")


@pytest.mark.parametrize(("merges", "expected"), [(["B2:B3", "C2:C3", "B4:B5", "C4:C5"], []), ([], ["repaired"] * 2)])
def test_a_port_with_a_dtype_in_each_of_its_rows(tmp_path, merges, expected):
    more = [None] * 4 + ["fp32"]
    reading = read_rows(tmp_path, [[*X[:4], "fp16"], more, [*Y[:4], "fp16"], more], merges=merges)
    assert (only(reading), warnings(reading)) == (only(read_rows(tmp_path, [X, Y])), expected)


def test_a_sorted_sheet_keeps_each_operator_whole(tmp_path):
    foo, bar = ([[name, *row[1:]] for row in (X, Y)] for name in ("Foo", "Bar"))
    reading = read_rows(tmp_path, [foo[0], bar[0], foo[1], bar[1]])
    assert (reading.operators, warnings(reading)) == (read_rows(tmp_path, foo + bar).operators, [])


@pytest.mark.parametrize("merges", [[], ["A2:A3", "A4:A5"]])
def test_of_two_definitions_in_a_row_the_later_wins(tmp_path, merges):
    reading = read_rows(tmp_path, [port("old", "int8"), Y, X, Y], merges=merges)
    assert ([port.name for port in only(reading).ports], warnings(reading)) == (["x", "y"], ["duplicate-name"])


def test_an_output_that_follows_no_input_is_pointed_out(tmp_path):
    (warning, _) = read_rows(tmp_path, [X, port("y", "fp32,fp16", side="OUTPUT")]).diagnostics
    assert (warning.code.slug, warning.place.cell) == ("open-dtype", "E3")


def test_a_struck_cell_is_pointed_out(tmp_path):
    read_rows(tmp_path, [X, Y])
    book = load_workbook(tmp_path / "ops.xlsx")
    book.active["C2"].font = Font(strike=True)
    book.save(tmp_path / "ops.xlsx")
    (warning, _) = read_definitions(tmp_path / "ops.xlsx").diagnostics
    assert (warning.code.slug, warning.place.cell, warning.operator) == ("struck-through", "C2", "Foo")


def test_a_repeated_format_adds_no_combination(tmp_path):
    assert only(read_rows(tmp_path, [port("x", "fp16,fp32", "ND,ND,ND"), Y])) == only(read_rows(tmp_path, [X, Y]))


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
    rows = [X, [*Y, None, 5], [None, None, None, None, "tbd"], ["Checked in May"]]
    assert sorted(warnings(read_rows(tmp_path, rows, [*HEADER, "Owner"]))) == ["unknown-key"] + ["unused-key"] * 3
    assert codes(read_rows(tmp_path, [X, Y], [*HEADER, "Infer_Shap"])) == ["unknown-key"]
    assert codes(read_rows(tmp_path, [X, Y], [*HEADER[:5], "Optional"])) == ["unknown-key"]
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
