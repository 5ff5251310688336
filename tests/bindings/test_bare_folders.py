"""PyTorch on Ascend C sources that have no definition, or no shape rule: OpDef and InferShape tell."""

import shutil

import pytest

import msopgen
from tests.aicore.definitions import operator
from tests.aicore.machine import write_calculate
from tests.support.kernels import EXAMPLES, replace
from tests.support.projects import make_project, run_cli, snapshot

pytestmark = pytest.mark.slow

CPP = ("-c", "ai_core-ascend910b4", "-lan", "cpp", "-f", "aclnn")


def test_a_folder_runs_from_its_op_def(torch):
    before, ops, x = snapshot(EXAMPLES / "ascendc"), msopgen.load(EXAMPLES / "ascendc", "torch"), torch.rand(3, 8)
    assert str(ops.row_softmax.default._schema).endswith("::row_softmax(Tensor x, float scale=1.) -> Tensor")

    def model(x):
        return ops.total_sum(ops.row_softmax(x, 2.0) * x)

    compiled = torch.compile(model, backend="aot_eager", dynamic=True, fullgraph=True)
    for rows in (x, x[:2]):
        for function in (model, compiled):
            torch.testing.assert_close(function(rows), ((2 * rows).softmax(-1) * rows).sum())
    torch.library.opcheck(ops.total_sum, (x,))
    with pytest.raises(RuntimeError, match="the tiling function refuses"):
        ops.row_softmax(x[0, 0])
    assert snapshot(EXAMPLES / "ascendc") == before


@pytest.mark.filterwarnings("ignore:these operators are torch.ops")
def test_findings_are_errors_and_edits_take_effect(torch, tmp_path):
    folder, x = tmp_path / "mine", torch.ones(64)
    shutil.copytree(EXAMPLES / "ascendc", folder, ignore=shutil.ignore_patterns("total_sum*", "tests"))
    replace(folder / "op_host/row_softmax.cpp", "OP_ADD(", "oops\nOP_ADD(")
    replace(folder / "op_kernel/add_custom.cpp", "AscendC::DataCopy(y, y_[offset], count);", "")
    ops = msopgen.load(folder, "torch", cores=1)
    with pytest.raises(AttributeError, match=r"row_softmax\.cpp:\d+.*compile-failed"):
        ops.row_softmax(x)
    with pytest.raises(RuntimeError, match=r"add_custom\.cpp:\d+.*error\[uninitialised\]"):
        ops.add_custom(x, x)
    shutil.copy(EXAMPLES / "ascendc/op_kernel/add_custom.cpp", folder / "op_kernel")
    assert msopgen.load(folder, "torch") is ops
    assert ops.add_custom(x, x).tolist() == [2] * 64


def test_infer_shape_outranks_a_guess_that_is_not_shipped(torch, tmp_path):
    project = make_project(tmp_path, operator("Widen"), *CPP, "--vendor", "guessed")
    write_calculate(project, "widen", "AscendC::Duplicate(out.y, 1.0f, tile.count);")
    replace(
        project / "op_host/widen.cpp",
        'host::Output("y", 0), x);',
        'host::Output("y", 0), x); context->GetOutputShape(0)->AppendDim(2);',
    )
    assert msopgen.load(project, "torch").widen(torch.ones(1)).shape == (1, 2)
    replace(project / "msopgen.yaml", "bindings: []", "bindings: [torch]")
    assert "PyTorch takes `y` of `Widen` to have the shape of `x`" in run_cli("update", project).err
    with pytest.raises(ValueError, match=r"the shape \[1, 2\], but the binding would allocate \[1\]"):
        msopgen.load(project, "torch").widen(torch.ones(1))
