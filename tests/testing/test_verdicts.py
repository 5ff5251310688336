"""A run of `msopgen test` passes only if what it was asked for was compared, and it names what it did not reach."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import msopgen
from msopgen.host.ascendc.messages import CoreKind, Writer
from msopgen.running.isolation import chosen_isolation
from msopgen.running.kernels import Kernels
from msopgen.testing import cases
from msopgen.testing.origins import describe
from tests.support.kernels import msopgen_test, operator, port, replace, write_kernel, write_reference
from tests.support.projects import make_project, run_cli, snapshot
from tests.testing.outcomes import outcome

COPY = "for (int64_t i = 0; i < args.x.size(); ++i) args.y[i] = args.x[i];"
SIDES = (("input", "x"), ("output", "y"))
TILED = Path(__file__).with_name("tiled")
TEST = """
import pytest
from msopgen.testing import cases

@pytest.mark.parametrize("case", cases(__file__, "Twice", shapes=[(384,)], attrs=[{"mode": 0}]), ids=str)
def test_plain(case):
    case.check(lambda args: 2 * args.x)
"""
ONTO = """
@pytest.mark.parametrize("case", cases(__file__, "Twice", shapes=[(128,)], attrs=[{"mode": 1}], out_values=[0]))
def test_onto(case):
    case.check(lambda args: 2 * args.x)
"""
TEMPLATE = """
#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Twice, ASCENDC_TPL_UINT_DECL(kWay, 8, ASCENDC_TPL_UI_LIST, 10, 20, 30));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(kWay, ASCENDC_TPL_UI_LIST, 10, 20, 30)));
"""
CHILD = """
import subprocess, sys

def test_in_a_child():
    subprocess.run([sys.executable, "-c", "import msopgen; assert msopgen.load(%r).two([3.0]) == 3"], check=True)
"""


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    ops = [operator(name, [port("x")], [port("y")]) for name in ("One", "Two")]
    root = make_project(tmp_path_factory.mktemp("pair"), ops)
    for stem in ("one", "two"):
        write_kernel(root, stem, COPY)
        write_reference(root, stem, "args.x")
    return root


@pytest.fixture(scope="module")
def tiled(tmp_path_factory):
    root = shutil.copytree(TILED, tmp_path_factory.mktemp("tiled") / "project")
    (root / "tests").mkdir()
    return root


def line_with(path, text):
    return next(number for number, line in enumerate((TILED / path).read_text().splitlines(), 1) if text in line)


def twice(mode, **options):
    chosen = cases(TILED / "test.py", "Twice", shapes=[(384,)], attrs=[{"mode": mode}], **options)
    return outcome(chosen[0], lambda args: 2 * args.x)


@pytest.mark.slow
def test_an_operator_of_which_nothing_was_compared_fails(pair):
    test = pair / "tests/test_two.py"
    generated = test.read_text()
    for text, arguments, status in [
        (generated + "\npytest.importorskip('a_framework_that_is_absent')\n", [], 1),
        (generated + "\npytestmark = pytest.mark.skip\n", [], 1),
        (generated + "\npytestmark = pytest.mark.skip\n", ["-op", "One"], 0),
        (generated.replace("case.check(reference)", "case.check"), [], 1),
        (generated, [pair / "tests/test_one.py", "-op", "Two"], 1),
        (CHILD % str(pair), [], 0),
    ]:
        test.write_text(text)
        run = msopgen_test(pair, *arguments)
        assert (run.returncode, "nothing was compared for Two:" in run.stdout) == (status, bool(status)), run.stdout
    test.write_text(generated.replace("case.check(reference)", "'scalar' in str(case) or case.check(reference)"))
    assert "Not tested: cases of test_two, which did not call `check`" in msopgen_test(test).stdout
    test.write_text("def test_nothing():\n    pass\n")
    run = msopgen_test(test)
    assert (run.returncode, "error[nothing-compared]" in run.stdout) == (1, True), run.stdout
    assert msopgen_test(test, "--", "--collect-only").returncode == 0
    test.write_text(generated)


@pytest.mark.slow
def test_workers_give_the_report_of_a_serial_run(pair, tmp_path):
    root = shutil.copytree(pair, tmp_path / "v[1]")
    write = "def reference(args):\n    args.x.max()\n    return args.x + (args.x.ndim == 2)\n\n\ndef unused(args):"
    replace(root / "tests/test_two.py", "def reference(args):", write)
    before = snapshot(root)
    for arguments in ([], ["-k", "not scalar"]):
        runs = [msopgen_test(root, *arguments, *more) for more in ([], ["-n", "2"])]
        serial, parallel = (re.sub(r" in [\d.]+s.*", "", run.stdout.partition("= FAILURES =")[2]) for run in runs)
        assert "differs from the reference" in serial and "Two: the reference refuses 0; 2x0x3" in serial
        assert (parallel, runs[1].returncode) == (serial, 1)
    assert snapshot(root) == before


@pytest.mark.parametrize("arguments", [["-n", "many"], ["-n", "2", "--debug"]])
def test_workers_that_cannot_be(pair, arguments):
    assert run_cli("test", pair, *arguments).code == 2


def test_an_option_that_would_be_ignored_is_refused():
    run = run_cli(
        "test", TILED, "--arch", "x86_64" if chosen_isolation({"MSOPGEN_ARCH": "x86_64"}).variant.arch else "aarch64"
    )
    assert (run.code, "only for AI CPU" in run.err) == (1, True)


def test_an_untranslated_shape_is_unknown_and_stops_tests_and_packages(tmp_path):
    source = tmp_path / "op.cc"
    source.write_text('REGISTER_OP("Odd").Input("x: float").Output("y: float").SetShapeFn(Elsewhere);')
    root = make_project(tmp_path, source)
    op = Kernels(root).signature("Odd")
    assert op.rule_of(op.outputs[0]).unknown
    assert "its rank is unknown" in (root / "op_proto/odd.cc").read_text()
    with pytest.raises(msopgen.MsopgenError, match=r"odd.yaml:\d+.*untranslated-shape"):
        Kernels(root, chosen_isolation()).function("Odd")
    assert "untranslated-shape" in run_cli("compile", "-i", root).err
    replace(root / "ops/odd.yaml", "# infer_shape:", "infer_shape: x")
    msopgen.update(root)
    assert Kernels(root, chosen_isolation()).function("Odd")
    assert "no-toolkit" in run_cli("compile", "-i", root).err


@pytest.mark.slow
def test_a_wrong_infer_shape_fails():
    assert twice(0) == "Passed"
    assert "error[wrong-in-graph]: Twice: InferShape gives `y` the shape [384, 2], not [384]" in twice(2)


@pytest.mark.slow
def test_a_kernel_may_add_onto_what_its_caller_put_in_the_output():
    assert "uninitialised" in twice(1)
    assert twice(1, out_values=[0]) == "Passed"
    x, start = np.arange(128, dtype=np.float32), np.linspace(5, 6, 128, dtype=np.float32)
    kept = start.copy()
    assert np.array_equal(msopgen.load(TILED).twice(x, 1, out_values=[start]), 2 * x + kept)
    assert np.array_equal(start, kept)


@pytest.mark.slow
def test_tiling_keys_that_no_case_chose_are_named(tiled):
    line = "Not tested: Twice with the tiling key 20, which no case chose"
    for text, is_named in ((TEST, True), (TEST + ONTO, False)):
        (tiled / "tests/test_twice.py").write_text(text)
        run = msopgen_test(tiled)
        assert (run.returncode, line in run.stdout) == (0, is_named), run.stdout


@pytest.mark.slow
def test_template_instances_that_no_case_chose_are_named(tmp_path):
    root = shutil.copytree(TILED, tmp_path / "project")
    header, kernel = root / "op_kernel/twice_tiling.h", root / "op_kernel/twice.cpp"
    header.write_text(header.read_text() + TEMPLATE)
    replace(kernel, 'extern "C"', "template <int kWay>")
    kernel.write_text(re.sub(r"TILING_KEY_IS\((\d+)\)", r"kWay == \1", kernel.read_text()))
    replace(root / "op_host/twice.cpp", "(mode == 1 ? 20 : 10)", "(GET_TPL_TILING_KEY(mode == 1 ? 20 : 10))")
    (root / "tests").mkdir()
    for text, named in ((TEST, ["instances <20>, <30>"]), (TEST + ONTO, ["instance <30>"])):
        (root / "tests/test_twice.py").write_text(text)
        run = msopgen_test(root)
        assert (run.returncode, re.findall("with the template (.*), which no case", run.stdout)) == (0, named), (
            run.stdout
        )


@pytest.mark.slow
def test_a_chip_that_is_built_for_and_not_emulated_is_no_pass(tmp_path):
    root = shutil.copytree(TILED, tmp_path / "project")
    replace(root / "op_host/twice.cpp", 'AddConfig("ascend910b")', 'AddConfig("ascend910b").AddConfig("ascend910")')
    (root / "tests").mkdir()
    (root / "tests/test_twice.py").write_text(TEST)
    run = msopgen_test(root)
    assert (run.returncode, "Not tested: Twice on ascend910," in run.stdout) == (0, True), run.stdout
    (root / "CMakeLists.txt").write_text("project(p)\nset(ASCEND_COMPUTE_UNIT ascend910b ascend910)")
    run = msopgen_test(root)
    assert (run.returncode, "error[chip-not-emulated]: Twice is built for ascend910," in run.stdout) == (1, True)
    assert msopgen_test(root, "--chip", "ascend910b").returncode == 0


@pytest.mark.slow
def test_a_shape_that_cann_cannot_launch_is_skipped_by_name(tmp_path):
    root = make_project(tmp_path, operator("One", [port("x")], [port("y")], parallel=True))
    write_kernel(root, "one", COPY)
    stated, default = (cases(root / "tests/test.py", "One", **options) for options in ({"shapes": [(0,)]}, {}))
    empty = next(case for case in default if str(case) == "float32-0")
    assert {outcome(case, lambda args: args.x) for case in (stated[0], empty)} == {"Skipped: One: CANN refuses 0"}


@pytest.mark.slow
def test_an_operator_that_is_yet_to_be_generated_is_no_pass(pair, tmp_path):
    root = shutil.copytree(pair, tmp_path / "project")
    (root / "ops/three.yaml").write_text((root / "ops/two.yaml").read_text().replace("Two", "Three"))
    run = msopgen_test(root)
    assert (run.returncode, "nothing was compared for Three, whose kernel" in run.stdout) == (1, True), run.stdout


@pytest.mark.slow
def test_coverage_names_the_lines_of_kernel_and_tiling_that_no_case_ran(tiled):
    (tiled / "tests/test_twice.py").write_text(TEST.replace("shapes=", "grow=False, shapes="))
    before = snapshot(tiled)
    run = msopgen_test(tiled, "--coverage")
    refused, onto = line_with("op_host/twice.cpp", "// refused"), line_with("op_kernel/twice.cpp", "// onto")
    expected = [f"op_host/twice.cpp:{refused}", f"op_kernel/twice.cpp:{onto}-{onto + 2}"]
    assert (run.returncode, re.findall("Not run: (.*)", run.stdout)) == (0, expected), run.stdout
    assert snapshot(tiled) == before


@pytest.mark.slow
def test_coverage_of_an_ai_cpu_kernel_adds_up_over_workers(pair, tmp_path):
    root = shutil.copytree(pair, tmp_path / "project")
    branches = "if (args.x.rank() == 0)\n  args.y[0] = args.x[0];\nif (args.x.rank() == 9)\n  args.y[0] = 9;\n"
    replace(source := root / "cpukernel/impl/one_kernel.cc", COPY, branches + COPY)
    run = msopgen_test(root, "--coverage", "-op", "One", "-n", "2")
    expected = [f"cpukernel/impl/one_kernel.cc:{line_with(source, '= 9;')}"]
    assert (run.returncode, re.findall("Not run: (.*)", run.stdout)) == (0, expected), run.stdout


@pytest.mark.slow
def test_a_wrong_result_says_where_it_came_from(tiled, tmp_path):
    origin = f"wrong: only the last tile of core 3, written at twice.cpp:{line_with('op_kernel/twice.cpp', '// plain')}"
    assert origin in twice(3)
    (tmp_path / "golden.py").write_text("def golden(x, mode):\n    return [2 * x]\n")
    ports = {f"{side}_desc": [{"name": name, "data_type": "float", "shape": [384]}] for side, name in SIDES}
    stated = {"case_name": "A", "op_name": "Twice", "expect_func": "golden.py", **ports}
    (tmp_path / "cases.json").write_text(json.dumps([stated | {"attr_desc": [{"name": "mode", "value": 3}]}]))
    assert origin in msopgen_test(tiled, tmp_path / "cases.json").stdout


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (range(18), "every tile of every core"),
        ([2, 5, 8, 11, 14, 17], "only the last tile of every core"),
        ([at for at in range(18) if at % 3], "every tile but the first of every core"),
        ([3], "only the first tile of core 1"),
        ([4, 7], "only tile 1 (counted from 0) of core 1, core 2"),
        ([0, 4, 8, 9, 12], "only 5 of the 15 tiles of 5 of 6 cores"),
        ([18], "elements that no copy and no SetValue wrote"),
    ],
)
def test_wrong_tiles_are_put_into_words(wrong, words):
    """Six cores write three tiles each, of four bytes."""
    spans = [[n for at in range(3 * core, 3 * core + 3) for n in (at, 4 * at, 4 * at + 4)] for core in range(6)]
    writers = [Writer("y", "", CoreKind.VECTOR, core, False, own) for core, own in enumerate(spans)]
    assert describe(writers, 4 * np.array(wrong)) == words


@pytest.mark.slow
def test_a_check_compiles_the_kernel_for_every_chip(tmp_path):
    root = shutil.copytree(TILED, tmp_path / "project")
    replace(root / "op_host/twice.cpp", 'AddConfig("ascend910b")', 'AddConfig("ascend910b").AddConfig("ascend310p")')
    replace(root / "op_kernel/twice.cpp", "  TPipe", "#if __CCE_AICORE__ == 200\n  nowhere = 1;\n#endif\n  TPipe")
    (found,) = (item for item in msopgen.check(root, compile=True) if item.severity is msopgen.Severity.ERROR)
    assert "nowhere" in found.message and found.message.endswith("(for ascend310p)")
