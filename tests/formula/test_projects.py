"""Formulas as a user meets them: `gen`, `test` with nothing else written, and `update`."""

import numpy as np
import pytest

import msopgen
from msopgen.diagnostics import MsopgenError
from tests.formula.support import Loader, assert_close, define, generate
from tests.support.kernels import EXAMPLES, attr, msopgen_test, replace
from tests.support.projects import make_project, run_cli, snapshot

CHIP = ("-c", "ai_core-ascend310b", "-lan", "cpp")
TWELVE = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 complex64 complex128 string"


@pytest.mark.parametrize(
    "flags",
    [("-c", "aicpu"), pytest.param((*CHIP, "--layout", "opbuild"), marks=pytest.mark.slow)],
    ids=["aicpu", "ascendc"],
)
def test_the_example_passes_with_nothing_else_written(tmp_path, flags):
    run = msopgen_test(make_project(tmp_path, EXAMPLES / "formula.yaml", *flags))
    assert run.returncode == 0 and " passed" in run.stdout, run.stdout


@pytest.mark.slow
def test_cases_find_the_shapes_and_indices_that_a_formula_takes(tmp_path):
    compute = "y = scatter_add(x, broadcast_to(ids, shape(x)), log(table[:, ids][0]), -1)"
    run = msopgen_test(
        generate(tmp_path, define("Lookup", compute, "x ids:int32 table", gradient="auto"), "aicpu"),
        "-k",
        "2x3x4x6 or large or gradient",
    )
    assert run.returncode == 0 and "refuses large" not in run.stdout, run.stdout


@pytest.mark.slow
def test_the_formula_stays_the_reference_of_a_tuned_kernel(tmp_path):
    root = make_project(tmp_path, EXAMPLES / "formula.yaml")
    tuned = (
        "for (int64_t i = 0; i < args.x.size(); ++i) args.y[i] = args.x[i] / (1 + std::exp(-args.x[i])); return Ok();"
    )
    replace(root / "cpukernel/impl/swish_custom_kernel.cc", "return SwishCustomFormula(args);", tuned)
    run = msopgen_test(root, "-k", "2x3x4x6")
    assert run.returncode == 1 and "6 failed, 2 passed" in run.stdout and "beta=" in run.stdout, run.stdout


@pytest.mark.parametrize("target", ["aicpu", "ascend910b"])
def test_update_follows_a_formula_that_comes_changes_and_goes(tmp_path, target):
    def files(root):
        return {
            path: text for path, text in snapshot(root).items() if text and not path.startswith((".msopgen", "ops"))
        }

    root = generate(tmp_path / "edited", define("Scale", ""), target)
    definition = (root / "ops/scale.yaml").read_text()
    for number, compute in enumerate(["y = 2 * x", "y = x / sum(x)", ""]):
        (root / "ops/scale.yaml").write_text(definition + (f"compute: {compute}\n" if compute else ""))
        run = run_cli("update", root)
        assert run.code == 0, run.err
        assert files(root) == files(generate(tmp_path / str(number), define("Scale", compute), target))


@pytest.mark.slow
def test_one_line_serves_twelve_dtypes(tmp_path):
    compute = "z = x + y\nw = x if x >= y else y"
    root = generate(tmp_path, define("Join", compute, "x y", "z w", TWELVE, parallel=True), "aicpu")
    run = msopgen_test(root)
    assert run.returncode == 0, run.stdout
    join = msopgen.load(root).join
    z, w = join(np.array([["a"], ["zz"]]), np.array(["b", ""]))
    assert z.astype(str).tolist() == [["ab", "a"], ["zzb", "zz"]] and w.astype(str).tolist() == [["b", "a"], ["zz"] * 2]
    z, w = join(np.array([1 + 2j, 1 + 0j]), np.array(1 + 1j))
    assert list(z) == [2 + 3j, 2 + 1j] and list(w) == [1 + 2j, 1 + 1j]
    assert join(np.int64(2**62 + 1), np.int64(2))[0] == 2**62 + 3


@pytest.mark.slow
@pytest.mark.parametrize("target", ["aicpu", "ascend310p"])
def test_axes_and_sizes_come_from_the_language_of_shapes(tmp_path, target):
    compute = "y = x - sum(x, axes, true) // width + amax(x, range(1, rank(x)), true) * scales[1]"
    attrs = [attr("scales", "list_int")]
    definition = define("Shaped", compute, "x axes", dtypes="int32", attrs=attrs, let={"width": "x[-1]"})
    shaped, x = Loader(tmp_path, [definition])(target).shaped, np.arange(60, dtype=np.int32).reshape(3, 4, 5)
    want = x - x.sum((0, 2), keepdims=True) // 5 + x.max((1, 2), keepdims=True) * 7
    assert_close(shaped(x, np.array([0, -1], np.int32), scales=[0, 7]), want)
    for axis, scales, words in [(3, [0, 1], r"axes \[3\]"), (0, [0], "out of range"), (0, [0, 2**40], "dtype's range")]:
        with pytest.raises(MsopgenError, match=words):
            shaped(x, np.array([axis], np.int32), scales=scales)
