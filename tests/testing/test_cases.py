"""Which cases an operator gets, and when one passes, fails or is skipped."""

import re

import ml_dtypes
import numpy as np
import pytest

from msopgen.testing import cases
from msopgen.testing.compare import mismatch
from tests.support.kernels import EXAMPLES, attr, operator, port, write_kernel
from tests.support.projects import make_project
from tests.testing.outcomes import outcome, single


@pytest.fixture(scope="module")
def scale(tmp_path_factory):
    """The test file of a kernel that forgets `shift`, and takes only one axis and no empty tensor."""
    attrs = [attr("alpha", "float", 0.1), attr("shift", "float", 0.0), attr("axis", "int", 0)]
    root = make_project(
        tmp_path_factory.mktemp("scale"), operator("Scale", [port("x", "float64")], [port("y", "float64")], attrs)
    )
    body = """
        if (args.axis != 0 || args.x.empty()) return Invalid("not for ", args.x.shape());
        for (int64_t i = 0; i < args.x.size(); ++i) args.y[i] = args.x[i] * args.alpha;
        if (args.x.rank() == 0) args.y[1] = 0;
    """
    write_kernel(root, "scale", body)
    return root / "tests/test_scale.py"


@pytest.mark.slow
def test_who_may_refuse_a_default_case(scale):
    def reference(args):
        if args.x.ndim < 2:
            raise ValueError
        return args.x * args.alpha + args.shift

    expected = {
        "2x3x4x6": "Passed",  # only if the reference gets alpha with 32 bits too
        "5x7": "Passed",
        "1031": "Skipped: Scale: the reference refuses 1031",
        "1": "Skipped",
        "scalar": r"(?s)Failed.*index \[1\] does not fit y",
        "0": "Skipped: Scale: the reference refuses 0",
        "2x0x3": r"Failed.* status 1\n  Scale: not for \[2, 0, 3\]\n  help: .*raise ValueError",
        "2x3x4x6-alpha=0.2": "Passed",
        "2x3x4x6-shift=0.125": "Failed: `y` differs from the reference in 144 of 144",
        "2x3x4x6-axis=1": "Skipped: Scale: the kernel refuses 2x3x4x6-axis=1",
    }
    named = {str(case).removeprefix("float64-"): case for case in cases(scale, "Scale")}
    found = {name: outcome(named[name], reference) for name in expected}
    assert {name: text for name, text in found.items() if not re.match(expected[name], text)} == {}


def test_large_random_inputs_hold_one_zero(scale):
    assert [np.count_nonzero(case._arguments()["x"] == 0) for case in cases(scale, "Scale")[:3]] == [1, 0, 1]


def test_a_stated_case_is_never_skipped(scale):
    case, *_ = cases(scale, "Scale", shapes=[(2,)], attrs={"axis": 1})
    assert outcome(case, lambda args: args.x).startswith("Failed")
    with pytest.raises(IndexError):
        cases(scale, "Scale", shapes=[(2,)])[0].check(lambda args: args.x[5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shapes": (2, 3)}, "2 in `shapes` is neither a shape nor a NumPy array"),
        ({"shapes": [{"x": [1.5]}]}, r"\[1.5\] in `shapes`"),
        ({"shapes": []}, "`shapes` is empty"),
        ({"attrs": ["axis"]}, "`attrs` takes a list of dicts"),
        ({"values": {"y": 1}}, "no input `y`"),
    ],
)
def test_mistaken_options(scale, options, message):
    with pytest.raises(pytest.fail.Exception, match=message):
        cases(scale, "Scale", **options)


def test_a_type_attribute_selects_its_cases_and_lists_serve_as_shapes(tmp_path):
    inputs = [port("xs", param_type="dynamic"), port("like")]
    root = make_project(tmp_path, operator("To", inputs, [port("y", "int8 int32", group="to")], [attr("to", "type")]))
    file, shapes = root / "tests/test_to.py", [{"xs": [2, 1]}, {"xs": [[1], np.ones(3)], "like": [2]}]
    found = cases(file, "To", shapes=shapes, attrs=[{"to": "int32"}], values={"like": 7})
    assert list(map(str, single(found))) == ["int32-2x1-to=int32", "int32-1+3,2-to=int32"]
    assert found[1]._arguments()["like"].tolist() == [7, 7]
    with pytest.raises(pytest.fail.Exception, match="no dtype combination for"):
        cases(file, "To", attrs=[{"to": np.float32}])


def test_cases_are_seeded_and_follow_the_options(tmp_path):
    root = make_project(tmp_path, EXAMPLES / "add.json")
    file = root / "tests/test_add.py"
    shapes = [(2,), {"x": (3, 1), "y": np.arange(4)}]
    options = {"shapes": shapes, "values": {"x": lambda rng, shape: rng.uniform(5, 6, shape)}}
    first, again = (single(cases(file, "Add", **options)) for _ in range(2))
    assert list(map(str, first)) == [f"{d}-{s}" for d in ("float16", "float32", "int32") for s in ("2", "3x1,4")]
    x, y = first[3]._arguments().values()
    assert (x.dtype, y.tolist(), bool(((x >= 5) & (x <= 6)).all())) == (np.float32, [0, 1, 2, 3], True)
    assert again[3]._arguments()["x"].tolist() == x.tolist()
    with pytest.raises(pytest.fail.Exception, match="no input `xx`: did you mean `x`"):
        cases(file, "Add", shapes=[{"xx": (1,)}])


def test_an_operator_that_cannot_run_here_does_not_pass(tmp_path):
    root = make_project(tmp_path, operator("Text", [port("x", "resource")], [port("y")]))
    with pytest.raises(pytest.fail.Exception, match="NumPy cannot hold its dtypes"):
        cases(root / "tests/test_text.py", "Text")


@pytest.mark.parametrize(
    ("actual", "expected", "report"),
    [
        (np.float16([1, np.inf, np.nan]), [1.0004, 1e6, np.nan], None),
        (np.float32([1, 2]), [1, 2.001], r"y\[1\] is 2.0, expected 2.001"),
        (np.float32([1, np.nan]), [5, 2], r"2 of 2.*\n.*y\[1\] is nan"),
        (np.float32([1e30]), [np.inf], "expected inf"),
        (np.int64([2**62]), np.int64([2**62 + 1]), "off by 1$"),
        (np.complex64([1j]), [-1j], "off by 2"),
        (np.uint8([0xCD]).view(bool), [True], "1 of them look unwritten"),
        (np.ones((2, 1)), [1, 1], r"shape \(2, 1\), but the reference's has \(2,\)"),
        (np.ones(()), None, "not an array of numbers"),
        (np.ones(2), [1, [2, 3]], "not an array of numbers"),
        (np.int8([-128]), np.int64([128]), None),
        (np.int8([2]), [2.5], "expected 2.5"),
        (np.zeros(500, ml_dtypes.bfloat16), np.full(500, 0.002), "500 of 500 .*atol 2e-05"),
        (np.full(500, 1e-7, np.float32), np.full(500, 1e-17), None),
        (np.ones(()), 2, r"y\[\(\)\] is 1.0"),
    ],
)
def test_mismatch_reports(actual, expected, report):
    found = mismatch("y", actual, expected, None, None)
    assert found is None if report is None else re.search(report, str(found))


def test_dtypes_choose_the_cases(tmp_path):
    inputs = [port("x", "float16 float32 int32"), port("at", "int32 int64", group="I")]
    file = make_project(tmp_path, operator("Pick", inputs, [port("y", "float16 float32 int32")])) / "tests/test_pick.py"

    def chosen(dtypes):
        return [str(case).removesuffix("-2") for case in single(cases(file, "Pick", shapes=[(2,)], dtypes=dtypes))]

    assert chosen("half") == ["float16,int32,float16", "float16,int64,float16"]
    assert chosen([{"x": np.int32, "at": "int64"}, {"y": "float", "at": "int32"}]) == [
        "int32,int64,int32",
        "float32,int32,float32",
    ]
    for dtypes, message in [
        (["int64"], "with `x` as int64: `x` takes float16, float32, int32"),
        ({"x": "float16", "y": "int32"}, "no dtype combination"),
        (["flaot16"], "did you mean `float16`"),
        ([{"xx": "int32"}], "no port `xx`"),
        ([], "`dtypes` is empty"),
    ]:
        with pytest.raises(pytest.fail.Exception, match=message):
            chosen(dtypes)
