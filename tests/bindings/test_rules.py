"""Rules that read values, requirements, formulas and autocast, through the frameworks."""

import numpy as np
import pytest

import msopgen
from tests.bindings.calls import assert_same, normal, one_node
from tests.bindings.conftest import FLAGS, shared_project
from tests.support.kernels import attr, operator, port, replace, write_kernel
from tests.support.projects import make_project

pytestmark = pytest.mark.slow

FORMULAS = [
    operator("Lerp", [port("x"), port("y")], [port("z")], [attr("weight", "float", 0.5)])
    | {"compute": "z = x + weight * (y - x)"},
    operator("Total", [port("x"), port("axes", "int64")], [port("y")]) | {"compute": "y = sum(x, values(axes), false)"},
]
AXPY = operator("Axpy", [port("acc"), port("x"), port("calls", mutable=True)], [port("acc")])


@pytest.fixture(scope="module")
def project(private_cache):
    def make(folder):
        root = make_project(folder, [*FORMULAS, AXPY], *FLAGS, "--vendor", "ruled")
        write_kernel(root, "axpy", "for (int64_t i = 0; i < args.acc.size(); ++i) args.acc[i] += args.x[i];")

    return shared_project("bound-ruled", make)


@pytest.fixture(scope="module")
def ops(torch, project):
    return msopgen.load(project, "torch")


@pytest.fixture
def model(torch, example_ops):
    class Model(torch.nn.Module):
        def forward(self, x, k, shape):
            values, indices = example_ops.top_k(x, k)
            return example_ops.reshape(values * 2, shape) + 1, indices

    return Model()


def arguments(torch, rows, k):
    x = torch.randn(rows, 9)
    values, indices = x.topk(k)
    return (x, torch.tensor(k), torch.tensor([k, -1])), ((values * 2).reshape(k, -1) + 1, indices)


@pytest.mark.parametrize("fullgraph", [False, True])
def test_compile_follows_the_values(torch, model, fullgraph):
    torch.compiler.reset()
    compiled = torch.compile(model, backend="aot_eager", dynamic=True, fullgraph=fullgraph)
    for given, wanted in (arguments(torch, 4, 3), arguments(torch, 6, 2)):
        assert_same(compiled(*given), wanted)


def test_export_keeps_the_sizes_that_values_do_not_decide(torch, model):
    sizes = ({0: torch.export.Dim("rows")}, None, None)
    program = torch.export.export(model, arguments(torch, 4, 3)[0], dynamic_shapes=sizes)
    x, indices = next(iter(program.graph.nodes)), program.graph.output_node().args[0][1]
    assert str(indices.meta["val"].shape[0]) == str(x.meta["val"].shape[0])
    given, wanted = arguments(torch, 7, 5)
    assert_same(program.module()(*given), wanted)


@pytest.mark.parametrize("dynamo", [False, True])
def test_an_exported_model_runs_in_onnx_runtime(torch, example_ops, example_ort, model, tmp_path, dynamo):
    example_ops.export_onnx(model.eval(), arguments(torch, 4, 3)[0], tmp_path / "model.onnx", dynamo=dynamo)
    session = example_ort.session(str(tmp_path / "model.onnx"))
    given, wanted = arguments(torch, 4, 2)
    feed = {item.name: tensor.numpy() for item, tensor in zip(session.get_inputs(), given, strict=True)}
    assert_same(session.run(None, feed), wanted)


def test_top_k_puts_nan_first_as_pytorch_does(torch, example_ops):
    x = torch.tensor([1, torch.nan, torch.inf, -2.0])
    assert_same(example_ops.top_k(x, torch.tensor(3)), tuple(x.topk(3)))


def test_a_requirement_is_quoted(torch, example_ops, example_ort):
    message = r"requires 0 <= value\(k\) <= x\[-1\], but values\(k\) is \[4\], x is \[3\]"
    with pytest.raises(ValueError, match=message):
        example_ops.top_k(torch.ones(3), torch.tensor(4))
    onnx_model, feed = one_node("TopK", [normal(3), np.array(4)], 2, domain="examples")
    with pytest.raises(Exception, match=message):
        example_ort.session(onnx_model).run(None, feed)


def test_formulas(torch, ops, project, ort_headers):
    x, y, axes = torch.randn(2, 3, 4), torch.randn(4), torch.tensor([0, 2])
    torch.testing.assert_close(ops.lerp(x, y, 0.25), torch.lerp(x, y, 0.25))
    torch.library.opcheck(ops.lerp, (x, y))
    # The rank depends on the values, so this one call runs eagerly.
    compiled = torch.compile(lambda x, axes: ops.total(x + 1, axes) * 2, backend="aot_eager")
    torch.testing.assert_close(compiled(x, axes), (x + 1).sum((0, 2)) * 2)
    onnx_model, feed = one_node("Total", [x.numpy(), axes.numpy()], domain="ruled")
    (total,) = msopgen.load(project, "onnxruntime").session(onnx_model).run(None, feed)
    torch.testing.assert_close(torch.from_numpy(total), x.sum((0, 2)))


@pytest.mark.parametrize("step", [1, 2])
def test_overlapping_tensors_give_one_result_for_any_strides(torch, ops, step):
    a = torch.ones(5 * step)[::step]
    ops.axpy(a[1:], a[:-1], torch.zeros(1))
    assert a.tolist() == [1, 2, 2, 2, 2]
    with pytest.raises(TypeError, match="two tensors that it changes share memory"):
        ops.axpy(a[1:], torch.ones(4), a[2::2])
    ops.axpy(a[::2], torch.ones(3), a[1::2])


@pytest.mark.parametrize("compiled", [False, True])
def test_autocast_casts_only_what_the_operator_cannot_take(torch, example_ops, compiled):
    layer, gamma = torch.nn.Linear(4, 4), torch.ones(4)

    def forward(x):
        with torch.autocast("cpu", torch.bfloat16):
            low = layer(x)
            norms = (example_ops.group_norm(low, weights, None, 2) for weights in (gamma.bfloat16(), gamma))
            return example_ops.max_pool(low[None, None]), example_ops.top_k(low, torch.tensor(1))[1], *norms

    x = torch.randn(4, 4)
    results = (torch.compile(forward, backend="aot_eager") if compiled else forward)(x)
    assert [result.dtype for result in results] == [torch.float32, torch.int64, torch.bfloat16, torch.float32]
    torch.testing.assert_close(results[0], torch.max_pool2d(layer(x)[None, None], 2), atol=0.05, rtol=0.05)
    if not compiled:
        results[0].sum().backward()
        assert layer.weight.grad.dtype is torch.float32 and layer.weight.grad.any()


def test_a_module_from_another_signature_is_refused(torch, tmp_path):
    root = make_project(tmp_path, FORMULAS[0], "--bind", "torch", "--vendor", "stale")
    replace(root / "bindings/torch/python/operators/lerp_op.py", '"(x, y;', '"(y, x;')
    with pytest.raises(RuntimeError, match=r"lerp_op\.py: Lerp"):
        msopgen.load(root, "torch")
