"""`msopgen test` on the case files of the vendor's system test tool."""

import json
import re
import shutil

import numpy as np
import pytest

from msopgen.readers.msopst import read_cases, runs_of
from msopgen.readers.tree import Invalid
from msopgen.testing.compare import threshold_mismatch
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
    assert "3 failed, 10 passed" in run.stdout, run.stdout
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
    assert (threshold_mismatch("y", actual, np.ones(100), 0.01, 0.05) is None) == passes
