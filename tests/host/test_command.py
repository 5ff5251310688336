"""`msopgen test`, on right kernels and on planted faults."""

import re

import numpy as np
import pytest

from msopgen.testing import cases
from msopgen.testing.compare import mismatch
from tests.support.kernels import (
    ADD,
    EXAMPLES,
    attr,
    make_examples,
    msopgen_test,
    operator,
    port,
    replace,
    write_kernel,
    write_reference,
)
from tests.support.projects import make_project, run_cli, snapshot

COPY = "for (int64_t i = 0; i < args.x.size(); ++i) args.y[i] = args.x[i];"


def planted(tmp_path, body):
    root = make_project(tmp_path, operator("Copy", [port("x")], [port("y")]))
    write_kernel(root, "copy", body)
    write_reference(root, "copy", "args.x")
    return root


def test_from_unwritten_to_passing(tmp_path):
    root = make_project(tmp_path, EXAMPLES / "add.json")
    run = msopgen_test(root, "-k", "2x3x4x6")
    assert run.returncode == 1
    assert run.stdout.count("the kernel is not implemented") == 1
    assert "Compiling add_kernel.cc" in run.stdout

    write_kernel(root, "add", ADD)
    run = msopgen_test(root, "-op", "add", "-k", "scalar")
    assert run.returncode == 1
    assert "the reference of Add is not written: make it return z" in run.stdout

    write_reference(root, "add", "args.x + args.y")
    before = snapshot(root)
    run = msopgen_test(root)
    assert (run.returncode, "30 passed" in run.stdout, "Compiling" in run.stdout) == (0, True, False)
    assert snapshot(root) == before
    assert msopgen_test(root, "-k", "nothing").returncode == 1


def test_each_kind_of_fault_is_a_failed_case(tmp_path):
    faults = """
        const int64_t n = args.x.size();
        if (n == 144) args.y(1, 2, 0, 3) += 1;
        if (n == 35) *const_cast<T*>(args.x.data()) += 1;
        if (n == 1031) args.y.data()[n] = 0;
        if (n == 1 && args.x.rank() == 1) args.y[n] = 0;
        if (args.x.rank() == 0) __builtin_trap();
        for (volatile bool forever = args.x.rank() == 3; forever;) {}
    """
    root = planted(tmp_path, COPY + faults)
    (root / "tests/test_own.py").write_text(
        f"import msopgen\ndef test_crash_through_load():\n    msopgen.load({str(root)!r}).copy(1.0)\n"
    )
    run = msopgen_test(root, "-v", "--timeout", "2")
    assert (run.returncode, "7 failed, 1 passed" in run.stdout) == (1, True), run.stdout
    for report in (
        r"in 1 of 144 elements.*\n  worst: y\[1, 2, 0, 3\] is .*off by 1\n",
        "changed input tensor 0",
        "wrote outside the memory of a tensor",
        r"index \[1\] does not fit y, of shape \[1\]",
        "the kernel crashed",
        "did not finish in 2 s",
    ):
        assert re.search(report, run.stdout)


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    ["args.y.data()[args.y.size()] = 0;", "args.y[args.y.size()] = 0;", "args.y[0] = INT32_MAX + int(args.x.rank());"],
)
def test_the_sanitizers_point_at_the_line(tmp_path, fault):
    root = planted(tmp_path, f"{COPY}\n{fault}")
    line = (root / "cpukernel/impl/copy_kernel.cc").read_text().splitlines().index(fault) + 1
    run = msopgen_test(root, "--sanitize", "-k", "5x7")
    assert run.returncode == 1
    assert f"copy_kernel.cc:{line}: error[kernel-crashed]: Copy: the kernel was stopped by the sanitizer" in run.stdout


@pytest.mark.slow
def test_qemu_runs_arm_code(tmp_path):
    root = planted(tmp_path, f"#ifdef __aarch64__\n{COPY}\nif (args.x.rank() == 2) __builtin_trap();\n#endif")
    run = msopgen_test(root, "--arch", "aarch64")
    assert "1 failed, 6 passed" in run.stdout


@pytest.mark.parametrize(
    "flags",
    [
        (),
        pytest.param(["--sanitize"], marks=pytest.mark.slow),
        pytest.param(["--arch", "aarch64"], marks=pytest.mark.slow),
    ],
    ids=["native", "sanitized", "qemu"],
)
def test_the_examples_pass(tmp_path, flags):
    run = msopgen_test(make_examples(tmp_path), *flags)
    assert run.returncode == 0, run.stdout
    assert re.search(r"^1\d\d passed in", run.stdout, re.MULTILINE)


def test_generated_cases_cover_every_kind_of_port(tmp_path):
    definitions = [
        operator(
            "Spread",
            [
                port("xs", "float32 int8 qint8", param_type="dynamic", count="N"),
                port("bias", "float32 int8 qint8", param_type="optional"),
            ],
            [port("ys", "float32 int8 qint8", param_type="dynamic", count="N", infer_shape="xs")],
            [attr("N", "int", minimum=3), attr("negate", "bool", False)],
        ),
        operator(
            "Tally",
            [port("x"), port("total", "int64", mutable=True)],
            [port("rows", "int32 int64", group="dtype", infer_shape="[x[1]]"), port("free", infer_shape="unknown()")],
            [attr("dtype", "type", "int32")],
        ),
    ]
    root = make_project(tmp_path, definitions)
    spread = "args.ys[k][i] = (args.negate ? -1 : 1) * args.xs[k][i] + (args.bias ? args.bias[i] : 0);"
    write_kernel(
        root, "spread", f"for (int k = 0; k < args.N; ++k) for (int i = 0; i < args.ys[k].size(); ++i) {spread}"
    )
    write_reference(
        root, "spread", "[(-x if args.negate else x) + (0 if args.bias is None else args.bias) for x in args.xs]"
    )
    write_kernel(
        root,
        "tally",
        "for (T& row : args.rows) row = sizeof(T);\nfor (auto& n : args.total) ++n;\nargs.free(0, 0) = 7;",
    )
    write_reference(root, "tally", "np.full(args.x.shape[1], args.dtype.itemsize), [[7]], args.total + 1")
    replace(
        root / "tests/test_tally.py",
        "def reference(args):",
        "def reference(args):\n    if args.x.ndim < 2:\n        return 0, [[0]], 0",
    )
    run = msopgen_test(root, "-v")
    assert "33 passed, 8 skipped" in run.stdout, run.stdout
    for name in ("[int8-scalar]", "[float32-2x3x4x6,absent]", "negate=True]", "tally[int64-5x7]"):
        assert name in run.stdout


def test_cases_are_seeded_and_follow_the_options(tmp_path):
    root = make_project(tmp_path, EXAMPLES / "add.json")
    file = root / "tests/test_add.py"
    shapes = [(2,), {"x": (3, 1), "y": np.arange(4)}]
    options = {"shapes": shapes, "values": {"x": lambda rng, shape: rng.uniform(5, 6, shape)}}
    first, again = (cases(file, "Add", **options) for _ in range(2))
    assert list(map(str, first)) == [f"{d}-{s}" for d in ("float16", "float32", "int32") for s in ("2", "3x1,4")]
    x, y = first[3]._arguments().values()
    assert (x.dtype, y.tolist(), bool(((x >= 5) & (x <= 6)).all())) == (np.float32, [0, 1, 2, 3], True)
    assert again[3]._arguments()["x"].tolist() == x.tolist()
    with pytest.raises(pytest.fail.Exception, match="no input `xx`: did you mean `x`"):
        cases(file, "Add", shapes=[{"xx": (1,)}])


def test_an_operator_that_cannot_run_here_does_not_pass(tmp_path):
    root = make_project(tmp_path, operator("Text", [port("x", "string")], [port("y")]))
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
        (np.ones(()), 2, r"y\[\(\)\] is 1.0"),
    ],
)
def test_mismatch_reports(actual, expected, report):
    found = mismatch("y", actual, expected, None, None)
    assert found is None if report is None else re.search(report, found)


def test_what_cannot_be_tested_is_said(tmp_path):
    root = make_project(tmp_path, EXAMPLES / "add.json")
    tbe = make_project(tmp_path / "tbe", EXAMPLES / "add.json", "-c", "ai_core-ascend910b1")
    (root / "tests/test_add.py").unlink()
    for arguments, status, text in [
        ([tmp_path], 1, "not-a-project"),
        ([tbe], 1, "AI Core kernels need a device"),
        ([root, "-op", "Ad"], 1, "did you mean `Add`?"),
        ([root, "--arch", "arch64"], 2, "did you mean `aarch64`?"),
        ([root], 1, "msopgen update --restore"),
    ]:
        run = run_cli("test", *arguments)
        assert (run.code, text in run.err) == (status, True), run.err
