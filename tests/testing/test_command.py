"""`msopgen test`, on right kernels and on planted faults."""

import os
import re

import pytest

from msopgen.testing.series import VALUE_CASES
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
ONE_CALL = "not (" + " or ".join([*VALUE_CASES, "tiles", "axes"]) + ")"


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
    line = (root / "tests/test_add.py").read_text().splitlines().index("    raise NotImplementedError") + 1
    assert f"test_add.py:{line}: the reference of Add is not written: make it return z" in run.stdout

    write_reference(root, "add", "args.x + args.y")
    before = snapshot(root)
    run = msopgen_test(root)
    assert (run.returncode, "66 passed" in run.stdout, "Compiling" in run.stdout) == (0, True, False)
    assert snapshot(root) == before
    assert msopgen_test(root, "-k", "nothing").returncode == 1


@pytest.mark.slow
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
    run = msopgen_test(root, "-v", "--timeout", "2", "-k", f"{ONE_CALL} or load")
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
    [
        "args.y.data()[args.y.size()] = 0;",
        "args.y[args.y.size()] = 0;",
        "args.y[0] = INT32_MAX + int(args.x.rank());",
        "args.y[0] = static_cast<uint8_t>(-1.5f * args.x.rank());",
    ],
)
def test_the_sanitizers_point_at_the_line(tmp_path, fault):
    root = planted(tmp_path, f"{COPY}\n{fault}")
    line = (root / "cpukernel/impl/copy_kernel.cc").read_text().splitlines().index(fault) + 1
    run = msopgen_test(root, "--sanitize", "-k", "5x7")
    assert run.returncode == 1
    assert f"copy_kernel.cc:{line}: error[kernel-crashed]: Copy: the kernel was stopped by the sanitizer" in run.stdout


@pytest.mark.slow
def test_qemu_runs_arm_code(tmp_path):
    # Only a fused multiply and add keeps the last bit of this square.
    fused = "volatile float a = 4097; if (args.x.rank() == 2 && a * a - 16785408.f != 0) __builtin_trap();"
    root = planted(tmp_path, f"#ifdef __aarch64__\n{COPY}\n{fused}\n#endif")
    run = msopgen_test(root, "--arch", "aarch64", "-k", ONE_CALL)
    assert "1 failed, 6 passed" in run.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "least"),
    # The cases that search take minutes under the sanitizers and qemu.
    [((), 450), (["--sanitize", "-k", ONE_CALL], 100), (["--arch", "aarch64", "-k", ONE_CALL], 100)],
    ids=["native", "sanitized", "qemu"],
)
def test_the_examples_pass(tmp_path, flags, least):
    run = msopgen_test(make_examples(tmp_path), *flags)
    assert run.returncode == 0, run.stdout
    passed, skipped = map(int, re.search(r"^(\d+) passed(?:, (\d+) skipped)?", run.stdout, re.MULTILINE).groups("0"))
    assert passed >= least
    assert skipped <= passed / 8


@pytest.mark.slow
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
    run = msopgen_test(root, "-v")
    assert "82 passed, 8 skipped" in run.stdout, run.stdout
    for name in ("[int8-scalar]", "[float32-2x3x4x6,absent]", "negate=True]", "tally[int64-5x7]"):
        assert name in run.stdout


@pytest.mark.slow
def test_the_project_is_tested_alike_from_anywhere(tmp_path, monkeypatch):
    root = planted(tmp_path, COPY)
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    (tmp_path / "elsewhere").mkdir()
    for folder in (tmp_path, tmp_path / "elsewhere"):
        (folder / "conftest.py").write_text("raise SystemExit(9)\n")
    (root / "tests/helpers.py").write_text("def same(x):\n    x.max()\n    return x\n")
    replace(root / "tests/test_copy.py", "return args.x", "from helpers import same\n    return same(args.x)")
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert "Copy: the reference refuses 0; 2x0x3\n16 passed, 2 skipped" in msopgen_test(root).stdout

    (root / "pyproject.toml").write_text("[tool.pytest.ini_options]\naddopts = '-k 5x7 --mine'\n")
    option = "def pytest_addoption(parser):\n    parser.addoption('--mine', action='store_true')\n"
    (root / "tests/conftest.py").write_text(option)
    (root / "tests/test_other.py").write_text("def test_5x7():\n    assert False\n")
    assert "1 passed, 17 deselected" in msopgen_test(root / "tests/test_copy.py").stdout


@pytest.mark.slow
def test_helpers_that_would_clash_on_the_device_do_not_pass(tmp_path):
    root = make_project(tmp_path, [operator(name, [port("x")], [port("y")]) for name in ("One", "Two")])
    for stem in ("one", "two"):
        write_kernel(root, stem, COPY)
        write_reference(root, stem, "args.x")
        replace(
            root / f"cpukernel/impl/{stem}_kernel.cc", "using namespace", "int Help() { return 1; }\nusing namespace"
        )
    run = msopgen_test(root)
    assert run.returncode == 1
    assert re.search(r"(?s)multiple definition of `aicpu::Help.*help: all kernels share one library", run.stdout)


def test_what_cannot_be_tested_is_said(tmp_path):
    root = make_project(tmp_path, EXAMPLES / "add.json")
    tbe = make_project(tmp_path / "tbe", EXAMPLES / "add.json", "-c", "ai_core-ascend910b1")
    (root / "tests/test_add.py").unlink()
    for arguments, status, text in [
        ([root / "op_proto"], 1, "not-a-project"),
        ([tbe], 1, "a TBE kernel runs only with `--device`"),
        ([root, "-op", "Ad"], 1, "did you mean `Add`?"),
        ([root, "--arch", "arch64"], 2, "did you mean `aarch64`?"),
        ([root], 1, "msopgen update --restore"),
    ]:
        run = run_cli("test", *arguments)
        assert (run.code, text in run.err) == (status, True), run.err


def test_what_was_not_tried_is_named(tmp_path):
    types = "float32 int32 resource"
    ops = [operator("Copy", [port("x", types)], [port("y", types)]), operator("Idle", [port("x")], [port("y")])]
    root = make_project(tmp_path, ops)
    tbe = operator("Core", [port("x")], [port("y")])
    make_project(tmp_path, tbe, "-m", "1", "-c", "ai_core-ascend910b1")
    write_kernel(root, "copy", COPY)
    write_reference(root, "copy", "args.x")
    replace(root / "tests/test_copy.py", '"Copy")', '"Copy", shapes=[(2,)], dtypes=["float32"])')
    (root / "tests/test_idle.py").unlink()
    run = msopgen_test(root)
    assert (run.returncode, "nothing was compared for Idle:" in run.stdout) == (1, True), run.stdout
    assert msopgen_test(root, "-op", "Copy").returncode == 0
    assert re.findall("Not tested: (.*)", run.stdout) == [
        "Copy with int32, for which no case ran",
        "Copy with resource, which NumPy cannot hold",
        "Idle, which no test ran",
        "the TBE kernel of Core, which runs only with `--device`",
    ]


@pytest.mark.slow
def test_any_folder_name(tmp_path):
    root = planted(tmp_path / "c$HOME v[1] 路径", COPY)
    report = tmp_path / "report.xml"
    run = msopgen_test(
        root / "tests/test_copy.py::test_copy[float32-5x7]", "--", f"--junitxml={os.path.relpath(report)}"
    )
    assert ("1 passed" in run.stdout, report.is_file()) == (True, True), run.stdout
