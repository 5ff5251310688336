"""A contest sheet's reference operator and sizes, on their way to the generated test."""

import ast
import os
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import msopgen
from msopgen.readers import read_definitions
from msopgen.readers.sheet.ranges import ranges_in
from msopgen.testing import library_reference
from msopgen.testing.arguments import for_reference
from tests.readers.helpers import attribute, codes, only, operator, read, read_rows, tensor
from tests.support.kernels import msopgen_test, replace
from tests.support.projects import make_project, run_cli

HEADER = ["序号", "Op", "Classify", "Name", "Type", "Shape", "TypeRangeAll", "参考算子&算子输入说明", "参考资料"]
REMARKS = "参考算子：\nnp.copysign\n\n算子输入取值范围：\nN∈[2,5000]\nN2 ∈ [1, 300]\n\n说明:\n需考虑广播场景"


def sheet(folder, remarks=REMARKS, shapes=("（...,N2,N)",) * 3):
    ports = zip(("INPUT", "INPUT", "OUTPUT"), ("a", "b", "out"), shapes, strict=True)
    rows = [[None, None, side, name, "tensor", shape, "float32"] for side, name, shape in ports]
    rows[0] = [1, "WithSign", *rows[0][2:], remarks, "https://example.invalid"]
    return read_rows(folder, rows, HEADER, merges=["B2:B4", "H2:H4"], title="赛题")


def stated_shapes(root):
    text = (root / "tests/test_with_sign.py").read_text()
    return ast.literal_eval(re.search(r"SHAPES = (\[.*?\n\])", text, re.DOTALL)[1]), text


def test_the_reference_and_the_sizes_reach_the_test(tmp_path):
    assert only(sheet(tmp_path)).outputs[0].rule.text == "broadcast(a, b)"
    shapes, text = stated_shapes(make_project(tmp_path, tmp_path / "ops.xlsx"))
    assert shapes == [(2,), (37,), (5000,), (7, 37), (300, 37)]
    assert 'library_reference("numpy.copysign")' in text and "more_shapes=SHAPES" in text


def test_inputs_of_different_shapes_get_only_the_sheets_and_none_is_too_large(tmp_path):
    sheet(tmp_path, "N~N2∈[1000,9000]\n不需要考虑广播", ("[N,N2]\n[N,N2,N]", "(N2, 3)", "由a决定"))
    shapes, text = stated_shapes(make_project(tmp_path, tmp_path / "ops.xlsx"))
    assert shapes == [{"a": (n, n), "b": (n, 3)} for n in (1000, 1001)]
    assert ", shapes=SHAPES" in text and "raise NotImplementedError" in text


@pytest.mark.parametrize("kind", ["yaml", "json", "xlsx"])
def test_they_survive_a_conversion(tmp_path, kind):
    op = only(sheet(tmp_path, REMARKS.replace("copysign", "copysign(b, a)")))
    assert run_cli("convert", "-i", tmp_path / "ops.xlsx", "-out", tmp_path / f"other.{kind}").code == 0
    assert only(read_definitions(tmp_path / f"other.{kind}")) == op and all(op.task)


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("tf.raw_ops.SelectV2", "tf.raw_ops.SelectV2"),
        ("参考算子: y = torch.sub(a, b)\n输入范围：", "torch.sub"),
        ("torch.sub(b,a)", "torch.sub(b, a)"),
        ("out = torch.sub（other=a， input = b）。", "torch.sub(other=a, input=b)"),
        ("torch.sub\n1 ≤ N ≤ 64\n见 https://example.invalid/torch.rsub.html", "torch.sub"),
        ("torch.sub(x, y)", None),
        ("torch.mul(a, a)", None),
        ("-torch.sub(a, b)", None),
        ("torch.sub(a, b) + 1", None),
        ("torch.sub(a, b, alpha=2)", None),
        ("torch.sub(a, b, None)", None),
        ("torch.sub(input=a, b)", None),
        ("torch.abs(torch.sub(a, b))", None),
        ("torch.sub(a, b)\n\ntorch.abs(out)", None),
        ("t = torch.sub(a, b)\n\nout = t * 2", None),
        ("torch.sub\n说明: 即 torch.sub(b, a)", None),
        ("torch.sub(a, b) 取反, N∈[1, 8]", None),
        ("torch.sum(X**2, dim=axis)", None),
        ("y = torch.nonzero(x)\nif transpose:\n    y = y.T", None),
        ("torch.nn.functional.glu 反向", None),
        ("os.system", None),
        ("torch.os.system", None),
        ("torch.__import__", None),
        ("torch.load", None),
        ("numpy.savetxt", None),
        ("tf.raw_ops.WriteFile", None),
        ('torch.abs"); print("', None),
    ],
)
def test_only_a_plain_call_of_a_listed_modules_function_is_taken(tmp_path, said, name):
    reading = sheet(tmp_path, said)
    assert only(reading).task.reference == name
    assert any("no cell is ever run" in item.message for item in reading.diagnostics) == (name is None)
    if name is None:
        assert codes(read(tmp_path, "op.json", operator(test={"reference": said}))) in (
            ["bad-value"],
            ["unknown-reference"],
        )


@pytest.mark.parametrize(
    ("said", "bounds"),
    [
        *((f"N∈[1, {most}]", (1, 10000)) for most in ("10,000", "1e4", "10^4", "10**4", "10⁴", "1×10^4")),
        ("N∈[1,10,000]", (1, 10000)),
        ("N∈[1,024, 2^16 - 1]", (1024, 65535)),
        ("N∈[1,100]", (1, 100)),
        ("N∈（0，8）", (1, 7)),
        ("N in [2, 8)", (2, 7)),
        ("1 ≤ N ≤ 64", (1, 64)),
        ("0<N<=2^6, 需对齐", (1, 64)),
        ("10,000 > N >= 2", (2, 9999)),
        *((f"N∈{text}", None) for text in ("[64,128,256]", "[1, 10k]", "[9, 2]", "[1, ∞)", "{1, 2}", "[1, 99^99]")),
        *((text, None) for text in ("N ≤ 64", "2 ≤ N", "N: 1~64", "1 ≤ N ≤ 2万", "1 ≤ N ≤ 2 * N2", "1 < N > 64")),
    ],
)
def test_a_range_is_read_or_warned_of_and_keeps_the_reference(tmp_path, said, bounds):
    reading = sheet(tmp_path, f"np.copysign\n{said}")
    warned = [item for item in reading.diagnostics if "range of sizes" in item.message]
    assert only(reading).task[::2] == ("numpy.copysign", (("N", *bounds),) if bounds else ())
    assert [(item.severity.value, "H2" in str(item)) for item in warned] == ([] if bounds else [("warning", True)])


@given(st.text("N∈[]()<≤,^*e.-~ 019²", max_size=30))
def test_no_text_gives_a_range_that_is_none(text):
    assert all(0 <= item.bounds[0] <= item.bounds[1] for item in ranges_in(f"N∈[{text}", ["N"]) if item.bounds)


def called(tmp_path, name, arrays, attrs=(), **options):
    kinds = {bool: "bool", int: "int", str: "string"}
    declared = [attribute(kinds[type(value)], value, name=key) for key, value in dict(attrs).items()]
    op = only(read(tmp_path, "op.json", operator(input_desc=list(map(tensor, arrays)), attr=declared)))
    return library_reference(name, **options)(for_reference(op, {**arrays, **dict(attrs)}))


X = np.float32([[1, 5], [4, 2]])


def test_the_call_follows_the_librarys_names_and_says_what_does_not_fit(tmp_path):
    assert called(tmp_path, "np.max", {"x": X}, {"dim": 1, "keep_dims": True}).tolist() == [[5], [4]]
    assert called(tmp_path, "np.max", {"x": X}, {"fast": True}, without=["fast"]) == 5
    assert called(tmp_path, "np.modf", {"x": X / 2}, result=1).tolist() == [[0, 2], [2, 1]]
    for name, attrs, message in [
        ("np.max", {"fast": True}, "does not take x, fast(?s:.*)without="),
        ("np.modf", {}, "gives 2 results"),
        ("np.copysgn", {}, "did you mean `copysign`"),
        ("np.max", {"out": "../x"}, "only single words"),
        ("np.os.system", {}, "is not a function that computes"),
    ]:
        with pytest.raises(pytest.fail.Exception, match=message):
            called(tmp_path, name, {"x": X}, attrs)


def test_a_call_places_its_arguments(tmp_path):
    sheet(tmp_path, "np.subtract(b, a)")
    text = (make_project(tmp_path, tmp_path / "ops.xlsx") / "tests/test_with_sign.py").read_text()
    name, arrays = re.search(r'= library_reference\("(.*)"\)', text)[1], {"a": X[0], "b": X[1]}
    assert called(tmp_path, name, arrays).tolist() == [3, -3]
    assert called(tmp_path, "np.max(x, axis=along)", {"x": X}, {"along": 1, "keep_dims": True}).tolist() == [[5], [4]]
    for name, attrs, message in [
        ("np.subtract(b, c)", {}, "`c` is neither"),
        ("np.abs(a)", {}, "leaves out the input `b`"),
        ("np.append(a, b, axis=along)", {"along": 0, "axis": 0}, "does not take"),
    ]:
        with pytest.raises(pytest.fail.Exception, match=message):
            called(tmp_path, name, arrays, attrs)


def test_an_absent_input_keeps_its_place(tmp_path):
    ports = [tensor("x"), *(tensor(name, param_type="optional") for name in ("low", "high"))]
    op = only(read(tmp_path, "op.json", operator(input_desc=ports)))
    assert library_reference("np.clip")(for_reference(op, {"x": X[0], "low": None, "high": X[1]})).tolist() == [1, 2]


@pytest.mark.slow
def test_calls_of_pytorch(tmp_path):
    pytest.importorskip("torch")
    arrays = {"x": X, "index": np.int32([1]), "source": X[:1]}
    assert called(tmp_path, "torch.index_add", arrays, {"axis": 0}).tolist() == [[1, 5], [5, 7]]
    assert called(tmp_path, "torch.reshape", {"x": X, "shape": np.int32([4])}).tolist() == [1, 5, 4, 2]
    swapped = called(tmp_path, "torch.sub(b, other=a, alpha=k)", {"a": X[0], "b": X[1]}, {"k": 2})
    assert swapped.tolist() == [2, -8]
    normed = called(tmp_path, "torch.nn.GroupNorm", {"x": X}, {"num_groups": 1, "num_channels": 2})
    assert normed == pytest.approx(np.array([[-1, 1], [1, -1]]), abs=1e-4)


@pytest.mark.slow
def test_the_generated_test_tries_the_greatest_size(tmp_path):
    sheet(tmp_path)
    root = make_project(tmp_path, tmp_path / "ops.xlsx")
    body = "for (const auto& at : Broadcast(args.a, args.b)) args.out[at] = std::copysign(args.a[at], args.b[at]);"
    kernel = root / "cpukernel/impl/with_sign_kernel.cc"
    replace(kernel, "return NotImplemented();", f"{body}\n  return Ok();")
    run = msopgen_test(root)
    assert run.returncode == 0, run.stdout
    replace(kernel, "return Ok();\n}", "if (args.out.size() == 5000) args.out[0] += 1;\n  return Ok();\n}")
    run = msopgen_test(root)
    assert run.returncode == 1 and "float32-5000" in run.stdout, run.stdout


@pytest.mark.skipif(not os.environ.get("MSOPGEN_CORPUS"), reason="needs MSOPGEN_CORPUS")
def test_real_contest_sheets():
    paths = sorted(Path(os.environ["MSOPGEN_CORPUS"]).glob("xlsx/*tasks*.xlsx"))
    tasks = {op.name: op.task for path in paths for op in read_definitions(path).operators}
    assert (tasks["Copysign"].reference, tasks["Copysign"].sizes[-1]) == ("torch.copysign", ("N4", 200, 500))
    found = [item for path in paths for item in read_definitions(path).diagnostics]
    assert tasks["Sort"].reference == "torch.sort" and not [item for item in found if "range of sizes" in item.message]
    left = {name for name, task in tasks.items() if not task.reference}
    assert left == {"SquareSumV1", "NonZero", "GroupedMatmul", "GluJvp", "GluGradJvp"}


@pytest.mark.parametrize("flags", [("-c", "aicpu"), ("-c", "ai_core-ascend910b4", "-lan", "cpp")])
def test_the_shipped_templates_are_the_same_sound_definition(tmp_path, flags):
    package = Path(msopgen.__file__).parent
    paths = (package / "json_template/IR_json.json", package / "template/Ascend_IR_Template.xlsx")
    assert only(read_definitions(paths[0])) == only(read_definitions(paths[1]))
    assert run_cli("check", *paths, "--strict", *flags) == (0, "Check passed.\n", "")
