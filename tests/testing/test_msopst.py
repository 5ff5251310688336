"""`msopgen test` on the case files of the vendor's system test tool."""

import json
import re
import shutil

import numpy as np
import pytest

from msopgen.diagnostics import Report
from msopgen.readers.msopst import Dialect, Threshold, read_cases, runs_of
from msopgen.readers.tree import Invalid
from msopgen.running.discovery import is_case_file
from msopgen.testing.thresholds import threshold_mismatch
from tests.support.kernels import msopgen_test
from tests.support.projects import snapshot

SCRIPT = """
import os, numpy as np

def right(x, y, z, count, alpha=2.0, bias=None):
    assert x["value"].dtype == x["dtype"] and list(x["value"].shape) == x["shape"] and "value" not in z
    assert 1 <= y["value"].min() <= y["value"].max() <= 3
    return [alpha * x["value"] + y["value"] + (bias["value"][0] if bias else 0), np.prod(z["shape"])]

def slightly_off(x, y, **rest):
    return [(2 * x["value"] + y["value"]) * 1.03, 6]

def plain(x, y, alpha):
    return [alpha * x + y, np.int32(x.size)]

def by_position(a, b, scale):
    return plain(a, b, scale)

def fuzz_branch():
    shape = [int(np.random.randint(1, 9)), 3]
    os.mkdir("input")
    np.full(shape, 7, np.float32).tofile("input/x.bin")
    tensors = {"x": {"shape": shape, "value": "input/x.bin"}}
    return {"input_desc": tensors, "output_desc": {"z": {"shape": shape}}, "attr": {"alpha": {"value": 0.5}}}
"""


def tensor(name, shape, types=("float",), **keys):
    return {"name": name, "format": ["ND"], "type": list(types), "shape": shape, **keys}


def case(name, function="right", x=None, more=(), z=None, **keys):
    x = x or tensor("x", [2, 3])
    y = tensor("y", [3], x["type"], value_range=[[1, 3]], data_distribute=["laplace"])
    return {
        "case_name": name,
        "op": "Axpy",
        "calc_expect_func_file": function and f"/home/someone/st/test_data.py:{function}",
        "input_desc": [x, y, *more],
        "output_desc": [z or tensor("z", [2, 3], x["type"]), tensor("count", [], ["int32"])],
        **keys,
    }


def alpha(value):
    return [{"name": "alpha", "type": "float", "value": value}]


@pytest.mark.slow
def test_a_file_of_cases(axpy, tmp_path):
    root = shutil.copytree(axpy, tmp_path / "project", ignore=shutil.ignore_patterns("test_axpy.py"))
    folder = root / "tests/st"
    folder.mkdir()
    (folder / "test_data.py").write_text(SCRIPT)
    absent = {"format": "RESERVED", "type": "UNDEFINED"}
    fuzzed = {"x": tensor("x", "fuzz", value="fuzz"), "z": tensor("z", "fuzz"), "attr": alpha("fuzz")}
    cases = [
        case("Types", x=tensor("x", [2, 3], ["float16", "float"]), more=[absent]),
        case("Values", more=[tensor("bias", [1], value=[5])], attr=alpha(3)),
        case("Unknown", x=tensor("x", [-1, 3], typical_shape=[2, 3])),
        case("Fuzzed", **fuzzed, fuzz_impl="test_data.py", fuzz_case_num=3),
        case("Loose", "slightly_off", error_threshold=[0.05, 0]),
        case("Refused", attr=alpha(-1), expect="failed"),
        case("Unchecked", ""),
        case("BadStrict", "slightly_off"),
        case("BadNotRefused", expect="failed"),
        case("BadFunction", "nothing"),
    ]
    (folder / "cases.json").write_text(json.dumps(cases, indent=1), encoding="utf-8-sig")
    before = snapshot(root)
    run = msopgen_test(root, "-v")
    assert "3 failed, 9 passed, 1 skipped" in run.stdout, run.stdout
    assert re.findall(r"::(\w+) FAILED", run.stdout) == ["BadStrict", "BadNotRefused", "BadFunction"]
    for report in (
        "`z` is off by more than 0.01 in 6 of 6 elements; 5% may be",
        "but the operator took it",
        "test_data.py has no function `nothing`",
        "Not tested: the values of Unchecked",
    ):
        assert report in run.stdout
    assert snapshot(root) == before
    outside = shutil.copytree(folder, tmp_path / "elsewhere") / "cases.json"
    assert "2 passed, 11 deselected" in msopgen_test(root, outside, "-k", "Types").stdout


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (case("A", x=tensor("x", [-1])), "unknown size"),
        (case("A", x=tensor("x", [2], ["flaot"])), "flaot"),
        (case("A", x=tensor("x", "fuzz")), "nothing gives this `fuzz` a value"),
        (case("A", x=tensor("x", [[1], [2], [3]]), z=tensor("z", [[1], [2]])), "2 combinations, and another's give 3"),
        (case("A", x=tensor("x", [2], data_distribute=["unifrom"])), "unifrom"),
        (case("A", error_threshold=[1]), "two numbers"),
        ({"case_name": "A"}, "`op` is missing"),
        (case("A", calc_expect_func="a.py"), "unknown key `calc_expect_func`"),
        (case("A", error_treshold=[0, 0]), "unknown key `error_treshold`"),
        (case("A", x=tensor("x", [2], value_rang=[1, 2])), "unknown key `value_rang`"),
        (case("A", attr=[{"name": "alpha", "vaule": 1}]), "unknown key `vaule`"),
        (case("A", value_range=[1, 2]), "does not belong here"),
        (case("A", error_threshold=[0.01, 1]), "cannot tell right from wrong"),
        (case("A", op_name="Axpy"), "gives `op` again"),
    ],
)
def test_a_mistake_has_its_place(tmp_path, broken, message):
    (tmp_path / "cases.json").write_text(json.dumps([broken], indent=1))
    with pytest.raises(Invalid) as raised:
        runs_of(read_cases(tmp_path / "cases.json")[0])
    assert message in raised.value.message and raised.value.place.line > 1


@pytest.mark.parametrize(
    ("misses", "by", "passes"),
    [(5, 0.05, True), (6, 0.05, False), (100, 0.009, True), (1, 0.2, False), (1, np.nan, False)],
)
def test_the_default_threshold(misses, by, passes):
    actual = np.float32([1 + by] * misses + [1] * (100 - misses))
    assert (threshold_mismatch("y", actual, np.ones(100), None) is None) == passes


@pytest.mark.parametrize("dialect", Dialect)
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("expected", [[0.004], [1e-4, -2e-4], [1.0] + [0.005] * 9], ids=["one", "tiny", "beside one"])
def test_zeros_do_not_pass_by_a_default_threshold(expected, dtype, dialect):
    zeroed = np.array([value if value == 1 else 0 for value in expected], dtype)
    assert threshold_mismatch("y", zeroed, expected, None, dialect)
    assert threshold_mismatch("y", np.nextafter(np.array(expected, dtype), dtype(1)), expected, None, dialect) is None
    assert threshold_mismatch("y", zeroed, expected, Threshold(0.01, 0.05), dialect) is None


@pytest.mark.parametrize(
    ("actual", "expected", "passes"), [(50.04, 50, False), (5002, 5000, True), (5020, 5000, False), (0.0009, 0, True)]
)
def test_a_community_threshold_is_relative_only_for_errors_of_one_or_more(actual, expected, passes):
    found = threshold_mismatch("y", np.float32([actual]), [expected], Threshold(0.001, 0), Dialect.COMMUNITY)
    assert (found is None) == passes


def test_a_key_of_the_authors_own_is_only_warned_of(tmp_path):
    (tmp_path / "cases.json").write_text(json.dumps([case("A", author="someone")]))
    assert len(read_cases(tmp_path / "cases.json", report := Report())) == 1
    assert [item.message for item in report.diagnostics] == ["unknown key `author` is not used"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("old", "new"), [("case_name", "casename"), ('"op"', '"Op"'), ("calc_expect_func", "calc")])
def test_one_misspelt_key_does_not_hide_a_file(tmp_path, old, new, encoding):
    (tmp_path / "cases.json").write_text(json.dumps([case("A")]).replace(old, new), encoding)
    assert is_case_file(tmp_path / "cases.json")


def task(name, function="", x=None, z=None):
    """A case as the community tasks write it. The optional `bias` is left out."""
    common = {"format": "ND", "data_type": "float", "param_type": "required", "shape": [2], "data_path": ""}
    return {
        "case_name": name,
        "op_name": "Axpy",
        "case_path": "",
        "expect_func": function and f"/home/someone/golden.py:{function}",
        "input_desc": [common | {"name": "x"} | (x or {}), common | {"name": "y", "data_path": "/data/y.bin"}],
        "output_desc": [
            common | {"name": "z", "golden_path": "z.bin", "err_threshold": []} | (z or {}),
            common | {"name": "count", "data_type": "int32", "shape": [], "golden_path": "count.bin"},
        ],
        "attr_desc": [{"name": "alpha", "param_type": "optional", "type": "float", "value": 3}],
    }


@pytest.mark.slow
def test_the_cases_of_a_community_task(axpy, tmp_path):
    (tmp_path / "golden.py").write_text(SCRIPT)
    for name, values in {"x": [1, 2], "y": [10, 20], "z": [13, 26], "near": [13, 26.01]}.items():
        np.float32(values).tofile(tmp_path / f"{name}.bin")
    np.int32(2).tofile(tmp_path / "count.bin")
    stored = {"data_path": "x.bin"}
    cases = [
        task("Named", "plain"),
        task("Positional", "by_position"),
        task("Stored", x=stored),
        task("Loose", x=stored, z={"golden_path": "near.bin", "err_threshold": [0.1, 0]}),
        task("BadNear", x=stored, z={"golden_path": "near.bin"}),
        task("BadRandom"),
    ]
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    run = msopgen_test(axpy, tmp_path / "cases.json", "-v")
    assert "2 failed, 4 passed" in run.stdout, run.stdout
    assert re.findall(r"::(\w+) FAILED", run.stdout) == ["BadNear", "BadRandom"]
    assert "this input needs its `data_path`" in run.stdout


def test_a_value_must_not_depend_on_a_guessed_encoding(tmp_path):
    path = tmp_path / "cases.json"
    text = '{"case_name": "用例", "op": "Add", "attr": [{"name": "mode", "type": "string", "value": "fast"}]}'
    path.write_bytes(text.encode("gbk"))
    assert read_cases(path, report := Report())[0].name == "用例"
    assert [item.code.slug for item in report.diagnostics] == ["guessed-encoding"]
    path.write_bytes(text.replace("fast", "快速").encode("gbk"))
    with pytest.raises(Invalid, match="may have been misread as"):
        read_cases(path)
