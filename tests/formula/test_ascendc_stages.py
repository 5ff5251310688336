"""What the stages for Ascend C decide, and what they refuse, read without compiling anything."""

import pytest

from msopgen.formula.ascendc.library import body_of
from msopgen.formula.ascendc.terms import listing
from msopgen.model.dtypes import DType
from msopgen.targets.formula.ascendc_hooks import Hooks
from tests.formula.support import define, generate, read
from tests.support.kernels import attr, replace
from tests.support.projects import run_cli, write_definition


def jobs_of(tmp_path, *arguments, **keys):
    (code,) = Hooks(read(tmp_path, define("Op", *arguments, **keys)), "op").codes
    return code.schedules[0].jobs


def test_views_and_joins_move_onto_the_inputs(tmp_path):
    halves = jobs_of(tmp_path, "y = w * concatenate([-x[..., 4:], x[..., :4]], -1)", "x w")
    assert listing(halves).splitlines() == [
        "y_0[Part] = *(w[Like, Part], neg(x[Span]))",
        "y_1[Part] = *(w[Like, Part], x[Span])",
    ]
    turned = jobs_of(tmp_path, "y = exp(transpose(x + sum(w, 0), [1, 0]))[::2]", "x w")
    assert listing(turned).splitlines() == [
        "w_sum = sum of w",
        "y = exp(+(x[Like, Transpose, Span], w_sum[Like, Transpose, Span]))",
    ]


def test_only_a_softmax_follows_its_maximum(tmp_path):
    top, total, _ = jobs_of(tmp_path, "y = softmax(x, -1)")
    assert total.follows is top
    assert not any(job.follows for job in jobs_of(tmp_path, "y = sum(exp(x - amax(x, 0, true)), -1)"))


@pytest.mark.parametrize(
    ("compute", "fits"),
    [
        ("y = rint(x / (maximum(amax(abs(x), -1, true), 1e-12) / 127))", True),
        ("y = rint(x * (127 / amax(abs(x), -1))[..., None])", False),
        ("y = rint(x / (amax(abs(x), -1) / 127)[..., None])", True),
        ("y = rint(x * (127 / amax(abs(x), 0, true)))", True),
        ("y = rint(x / (amax(abs(x), -1, true) / 128))", False),
        ("y = rint(x / (amax(abs(x), 0) / 127)[..., None])", False),
        ("y = rint(x / (amax(x, -1, true) / 127))", False),
        ("y = rint((x + 1) / (amax(abs(x), -1, true) / 127))", False),
        ("y = astype(clip(rint(x), -128, 127), y)", True),
        ("y = clip(rint(x), -128, 127.5)", False),
        ("y = clip(x, -128, 127)", False),
        ("y = maximum(rint(x), -128)", False),
    ],
)
def test_a_cast_may_saturate_only_where_the_value_fits(tmp_path, compute, fits):
    assert jobs_of(tmp_path, compute, outputs="y:int8")[-1].rounds == fits


@pytest.mark.parametrize(
    ("compute", "dtypes", "is_wide"),
    [
        ("y = sum(x) * 2", "int32", False),
        ("y = sum(x) // 2", "int32", True),
        ("y = x * (index(x, -1) <= index(x, -2))", "float16", False),
        ("y = sum(x > 0) / 2", "float32", False),
        ("y = x + 1", "uint16", True),
    ],
)
def test_integers_take_64_bits_only_where_32_could_differ(tmp_path, compute, dtypes, is_wide):
    assert ("wide" in Hooks(read(tmp_path, define("Op", compute, dtypes=dtypes)), "op").includes) == is_wide


def test_scratch_tensors_are_counted_from_the_bodies():
    counts = {name: body_of(name, DType.FLOAT32).scratch for name in ("Exp", "Rsqrt", "Tanh", "Arcsinh", "Sin", "Tan")}
    assert counts == {"Exp": 0, "Rsqrt": 1, "Tanh": 3, "Arcsinh": 4, "Sin": 4, "Tan": 5}
    assert (body_of("Add", DType.INT32).scratch, body_of("Add", DType.INT64).scratch) == (0, 3)
    assert body_of("Exp", DType.INT32) is None


def test_a_project_has_only_the_headers_and_fields_that_it_uses(tmp_path):
    root = generate(tmp_path, define("Scale", "y = x * k", attrs=[attr("k", "float", 2.0)]), "ascend910b")
    kernels = "".join(path.read_text() for path in (root / "op_kernel").glob("*formula*"))
    assert "SyncAll" not in kernels and "Tanh" not in kernels and "BlockReduceSum" not in kernels
    assert "x_size" not in (root / "op_kernel/scale_tiling.h").read_text()
    replace(root / "op_kernel/scale.cpp", "ScaleFormula(x, y, workspace, tiling_data.plan)", "Mine(tiling_data.x_size)")
    assert run_cli("update", root).code == 0
    assert "x_size" in (root / "op_kernel/scale_tiling.h").read_text()


def generated(tmp_path, definition, chip):
    path = write_definition(tmp_path, definition)
    return run_cli("gen", "-i", path, "-c", f"ai_core-{chip}", "-lan", "cpp", "-out", tmp_path / "project")


@pytest.mark.parametrize(
    ("chip", "dtypes", "compute", "words"),
    [
        ("ascend310p", "bfloat16", "y = x + 1", "ascend310p cannot compute with bfloat16"),
        ("ascend310p", "float32", "y = astype(x, 'bfloat16')", "cannot convert to bfloat16"),
        ("ascend910b4", "float32 int64 float64", "y = x + 1", "ascend910b cannot compute with float64"),
        ("ascend310b", "int32", "y = take(x, x, 0)", "has no `Trap`"),
        ("ascend910", "float32", "y = x + 1", "no kernel for ascend910"),
    ],
)
def test_what_a_chip_cannot_do_is_refused(tmp_path, chip, dtypes, compute, words):
    run = generated(tmp_path, define("Op1", compute, dtypes=dtypes), chip)
    assert run.code == 1 and words in run.err and not (tmp_path / "project").exists()


@pytest.mark.parametrize(
    ("ports", "compute", "is_refused"),
    [
        ("x:int32 y:int32", "y = x * 0.5", True),
        ("x:int16 y:int16", "y = x * 0.5", False),
        ("x:int32 y:int32", "y = x / 3", False),
        ("x:int32 y:float32", "y = x - mean(x)", True),
        ("x:int32 y:float32", "y = astype(x, 'float32') - mean(x)", True),
        ("x:int32 y:float32", "f = astype(x, 'float32')\ny = f - mean(f)", False),
        ("x:int32 y:float16", "y = x * 0.25 + 1", False),
        ("x:int64 y:float32", "y = sin(x)", True),
        ("x:int64 y:bool", "y = x > 0.5", False),
    ],
)
def test_integers_are_not_rounded_into_a_wrong_number(tmp_path, ports, compute, is_refused):
    run = generated(tmp_path, define("Op1", compute, *ports.split()), "ascend310b")
    assert (run.code, "formula-precision" in run.err) == (is_refused, is_refused)
