"""The kernel skeleton on the emulator, which also refuses an output that is unwritten, or written by two cores."""

import re
import shutil

import numpy as np
import pytest

import msopgen
from msopgen.diagnostics import KernelWarning
from msopgen.host.ascendc.backend import Emulator
from msopgen.host.errors import KernelUnwrittenError
from tests.aicore.definitions import ADD, IN_PLACE, KEEP, operator, port
from tests.aicore.machine import write_calculate
from tests.support.projects import make_project

# A doubtful kernel, such as one whose shapes a graph would misread, must not pass.
pytestmark = pytest.mark.filterwarnings("error::msopgen.diagnostics.KernelWarning")
slow = pytest.mark.slow

CPP = ("-c", "ai_core-ascend910b4,ai_core-ascend310p3,ai_core-ascend310b1", "-lan", "cpp", "-f", "aclnn")
SUM = """
    AscendC::PipeBarrier<PIPE_ALL>();
    for (uint32_t i = 0; i < tile.count; ++i) {
      const auto sum = (in.x.GetValue(i) + in.y.GetValue(i) + (tiling_.has_bias ? in.bias.GetValue(i) : 0));
      out.z.SetValue(i, sum * tiling_.scale);
      out.positive.SetValue(i, sum > 0);
    }
    AscendC::PipeBarrier<PIPE_ALL>();
"""
FIRST = """
    AscendC::Adds(out.mask, in.x, 0.0f, tile.count);
    if (tile.offset == 0) {
      kept_gm_.SetValue(0, x_gm_.GetValue(0));
      msopgen::ReportShape(shape_out_gm_, 0, 1, 1);
    }
"""
HEAD = operator("Head", [port("x"), port("k", ["int32"])], [port("y", infer_shape="[value(k)]")])
HEAD["input_desc"].append(port("pads", ["int64"], param_type="optional"))
HEAD_RULES = {
    "let": {"paired": "not pads != [rank(x), 2]"},
    "requires": ["value(k) <= x[0] and rank(k) == 0", "not present(pads) or paired and sum(values(pads)) == 0"],
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    definitions = [ADD, IN_PLACE, KEEP, operator(), HEAD | HEAD_RULES]
    project = make_project(tmp_path_factory.mktemp("written"), definitions, *CPP)
    write_calculate(project, "add_custom", SUM)
    write_calculate(project, "increment", "AscendC::Adds(out.x, in.x, 1.0f, tile.count);")
    write_calculate(project, "keep", FIRST)
    write_calculate(project, "head", "AscendC::Duplicate(out.y, 1.0f, tile.count);")
    return project


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(("float32", "ascend910b"), marks=slow),
        pytest.param(("int8", "ascend310p"), marks=slow),
        pytest.param(("int64", "ascend310b"), marks=slow),
    ],
    ids=str,
)
def add(request, written):
    dtype, chip = request.param
    function = msopgen.load(written, chip=chip).add_custom

    def check(*shapes):
        random = np.random.default_rng(0)
        x, bias, y = (None if dims is None else np.array(random.integers(-9, 9, dims), dtype) for dims in shapes)
        z, positive = function(x, bias, y, scale=3)
        total = x + y + (0 if bias is None else bias)
        np.testing.assert_array_equal(z, total * 3)
        np.testing.assert_array_equal(positive, total > 0)

    return check


@pytest.mark.parametrize("size", [0, 1, 31, 32, 256, 257, 7919, 204803])
def test_each_element_is_written_once(add, size):
    add((size,), (size,), (size,))


@pytest.mark.parametrize(
    "shapes",
    [
        ((), None, ()),
        ((7, 1, 13), (), (11, 1)),
        ((13,), (5, 1, 1), (1, 11, 13)),
        ((0, 3), (1,), (3,)),
        ((1, 1), None, (9,)),
    ],
    ids=str,
)
def test_inputs_are_broadcast(add, shapes):
    add(*shapes)


@pytest.mark.slow
def test_an_unwritten_kernel_builds_and_fails_loudly(written):
    with pytest.raises(KernelUnwrittenError, match=r"op_kernel/foo\.cpp:\d+"):
        msopgen.load(written).foo(np.ones(7, np.float32))


@slow
def test_where_a_core_cannot_be_stopped_an_unwritten_kernel_gives_nan(tmp_path):
    project = make_project(tmp_path, operator(), *CPP)
    kernel = project / "op_kernel/foo.cpp"
    # Without the emulator's own definition, the kernel is as the toolkit sees it.
    kernel.write_text(
        kernel.read_text().replace('#include "msopgen_', '#undef MSOPGEN_NOT_IMPLEMENTED\n#include "msopgen_')
    )
    assert np.isnan(msopgen.load(project, chip="ascend310b").foo(np.ones(7, np.float32))).all()
    with pytest.raises(msopgen.MsopgenError, match="Trap"):
        msopgen.load(project, chip="ascend910b").foo(np.ones(7, np.float32))


@slow
def test_an_operator_without_outputs_writes_its_input(written):
    x = np.arange(7919, dtype=np.float32)
    msopgen.load(written).increment(x)
    np.testing.assert_array_equal(x, np.arange(7919) + 1)


@slow
def test_a_graph_and_aclnn_read_the_same_shapes(written):
    x = np.arange(2, 3002, dtype=np.float32).reshape(3, 1000)
    mask, kept = msopgen.load(written).keep(x)
    np.testing.assert_array_equal(mask, x)
    assert kept.tolist() == [[2]]


@slow
def test_tiling_checks_a_requirement_on_values_without_inference(written):
    head, x = msopgen.load(written).head, np.zeros(4, np.float32)
    assert head(x, np.int32(3)).tolist() == [1, 1, 1]
    with pytest.raises(msopgen.MsopgenError, match=r"value\(k\) <= x\[0\]"):
        head(x, np.int32(5), out_shapes=[(5,)], out_dtypes=[np.float32])


@slow
def test_tiling_takes_values_as_the_flat_arrays_that_aclnn_passes(written, tmp_path):
    arguments = np.zeros(4, np.float32), np.int32(2), np.int64([[0, 0]])
    assert msopgen.load(written).head(*arguments).tolist() == [1, 1]
    # With inference out of the way, tiling still counts the elements. A check of the shape itself is reported.
    edited = shutil.copytree(written, tmp_path / "edited")
    host = edited / "op_host/head.cpp"
    tiling, infer, rest = host.read_text().partition("static graphStatus InferShape")
    own = 'node.Require(context->GetInputShape(1)->GetOriginShape().GetDimNum() == 0, "k is a scalar");\n'
    tiling = tiling.replace("  const Shapes shapes =", f"{own}  const Shapes shapes =")
    host.write_text(tiling + infer + re.sub(r"(?s)rules::Require\(.*?;", "", rest))
    head = msopgen.load(edited).head
    with pytest.raises(msopgen.MsopgenError, match="requires not present"):
        head(*arguments[:2], np.int64([0, 0, 0]))
    with pytest.warns(KernelWarning, match=r"(?s)refused-through-aclnn.*k is a scalar"):
        head(*arguments)


@slow
@pytest.mark.parametrize("op_type", ["ArgTop", "Foreach", "Where", "Switch", "NoPorts"])
def test_the_skeletons_of_other_kinds_compile(project, op_type):
    assert Emulator(project).compile(op_type) == []


@pytest.mark.parametrize(
    ("stem", "entry", "parameters"),
    [("add_custom", "add_custom", "x bias y z positive"), ("where", "where", "x found shape_out")],
)
def test_the_entry_has_the_parameters_that_cann_passes(project, stem, entry, parameters):
    signature = re.search(rf"void {entry}\((.*?)\)", (project / f"op_kernel/{stem}.cpp").read_text(), re.DOTALL)[1]
    assert re.findall(r"GM_ADDR (\w+)", signature) == [*parameters.split(), "workspace", "tiling"]
