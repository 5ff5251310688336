"""Ascend C operators in PyTorch. test_torch_npu.py runs these again under `msopgen run`, on `npu` tensors."""

import os

import pytest

import msopgen

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::msopgen.diagnostics.KernelWarning")]

DEVICE = os.environ.get("MSOPGEN_TEST_DEVICE", "cpu")


@pytest.fixture(scope="module")
def ops(torch, ascendc):
    if DEVICE == "cpu":
        return msopgen.load(ascendc, "torch")
    import core_ops  # as pip has installed it

    return core_ops.load()


@pytest.fixture
def ramp(torch):
    return lambda *shape: torch.arange(torch.Size(shape).numel()).float().reshape(shape).to(DEVICE)


def assert_equal(ours, theirs):
    assert (ours.device.type, ours.dtype, ours.shape) == (DEVICE, theirs.dtype, theirs.shape)
    assert ours.cpu().tolist() == theirs.cpu().tolist()


def test_views_scalars_and_empty_tensors(ops, ramp):
    x = ramp(4, 6)
    for view in (x, x.T, x[1:, ::2], x[0].expand(3, 6), x.view(-1)[3:], x[1, 2], x[:0], x[:, :0]):
        assert_equal(ops.affine(view), 2 * view.cpu() ** 2)
    assert_equal(ops.affine(x, x[1], scale=0.5), x.cpu() ** 2 / 2 + x.cpu()[1])
    x.resize_(100)  # as if NumPy had never seen it


def test_bfloat16_and_autocast(torch, ops, ramp):
    x = ramp(5).bfloat16()
    assert_equal(ops.affine(x, x), (2 * x.cpu() ** 2 + x.cpu()))
    with torch.autocast(DEVICE, torch.bfloat16):
        assert ops.affine(x, x).dtype == torch.bfloat16
        assert_equal(ops.affine(x.half(), x), (2 * x.cpu() ** 2 + x.cpu()).float())


def test_every_kind_of_attribute_arrives(ops, ramp):
    assert ops.kinds(ramp(1), 1).item() == 3001.5
    assert ops.kinds(ramp(1), 2, True, "é", [], [1, 0.25], [False, True]).item() == 10112.25


def test_lists_of_tensors(torch, ops, ramp):
    a, b = ramp(2, 3), ramp(3, 4).T
    assert_equal(ops.join([a, b, a[:0]]), torch.cat([a.cpu(), b.cpu()]))
    for ours, theirs in zip(ops.doubles([a, b]), (a, b), strict=True):
        assert_equal(ours, 2 * theirs.cpu())


@pytest.mark.parametrize("backend", [None, "aot_eager"])
def test_in_place_operators_change_the_callers_view(torch, ops, ramp, backend):
    def step(x):
        return ops.accumulate(x[:, 1], x[:, 0])

    x = ramp(2, 2)
    result = (torch.compile(step, backend=backend, fullgraph=True) if backend else step)(x)
    assert x.tolist() == [[0, 1], [2, 5]] and result.data_ptr() == x[:, 1].data_ptr()


def test_shapes_from_values_and_from_the_kernel(torch, ops, ramp):
    def both(sizes, x):
        return ops.ramp(sizes), ops.head(x)[1]

    graphs = []
    compiled = torch.compile(both, backend=lambda graph, _: graphs.append(graph) or graph, fullgraph=True)
    for function in (both, compiled, torch.compile(lambda *args: both(*args), backend="eager")):
        for sizes in ([3, 4], [5, 0]):
            filled, first = function(torch.tensor(sizes).to(DEVICE), ramp(9)[4:])
            assert_equal(filled, torch.full((2, *sizes), 7.0))
            assert_equal(first, torch.tensor([4.0]))
    assert len(graphs) == 1
    assert ops.ramp(torch.zeros(0, dtype=torch.int64).to(DEVICE)).tolist() == [7, 7]


def test_a_derived_gradient_is_pytorchs(torch, ops, ramp):
    for shapes in ([(2, 3), (3,)], [(2, 3)]):
        ours, theirs = ([ramp(*shape).to(device).requires_grad_() for shape in shapes] for device in (DEVICE, "cpu"))
        (ops.affine(*ours, scale=3) * ramp(2, 3)).sum().backward()
        theirs = [tensor.detach().requires_grad_() for tensor in theirs]
        ((3 * theirs[0] ** 2 + sum(theirs[1:])) * ramp(2, 3).cpu()).sum().backward()
        for own, other in zip(ours, theirs, strict=True):
            assert_equal(own.grad, other.grad)
    x = ramp(2).requires_grad_()
    with pytest.raises(NotImplementedError, match="Kinds has no gradient"):
        ops.kinds(x, 1).sum().backward()
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        ops.affine(torch.autograd.forward_ad.make_dual(ramp(2), ramp(2)))


@pytest.mark.parametrize("name", ["affine", "kinds", "join", "doubles", "accumulate", "ramp", "head"])
def test_opcheck(torch, ops, ramp, name):
    x = ramp(2, 3)
    arguments = {
        "affine": (ramp(2, 3).requires_grad_(), ramp(3).requires_grad_()),
        "kinds": (x, 3),
        "join": ([x, ramp(1, 3)],),
        "doubles": ([x, ramp(4)],),
        "accumulate": (x, ramp(2, 3)),
        "ramp": (torch.tensor([3, 4]).to(DEVICE),),
        "head": (x,),
    }
    checks = ["test_schema", "test_faketensor", "test_aot_dispatch_dynamic"]
    if DEVICE == "cpu":  # PyTorch refuses this one on any device but its own
        checks.append("test_autograd_registration")
    assert torch.library.opcheck(ops[name], arguments[name], test_utils=checks) == dict.fromkeys(checks, "SUCCESS")


def test_compile_and_export_keep_sizes_symbolic(torch, ops, ramp):
    class Model(torch.nn.Module):
        def forward(self, x):
            return ops.join([ops.affine(x, x[0]), x])

    graphs = []

    def backend(graph, inputs):
        return graphs.append(graph) or torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    compiled = torch.compile(Model(), backend=backend, dynamic=True, fullgraph=True)
    sizes = [dict.fromkeys(range(2), torch.export.Dim.DYNAMIC)]
    exported = torch.export.export(Model(), (ramp(7, 5),), dynamic_shapes=sizes).module()
    for shape in [(2, 3), (4, 6)]:
        x = ramp(*shape).cpu()
        for model in (compiled, exported):
            assert_equal(model(ramp(*shape)), torch.cat([2 * x**2 + x[0], x]))
    assert len(graphs) == 1


def test_errors_are_raised_at_the_call_and_leave_no_trace(torch, ops, ramp):
    x = ramp(2, 3)
    with pytest.raises(TypeError, match=r"x is float16, but \(x, bias, y\) must be one of \(float32, "):
        ops.affine(x.half())
    with pytest.raises(ValueError, match=r"cannot be broadcast together \(x is \[2, 3\], bias is \[3, 2\]\)"):
        ops.affine(x, x.T)
    with pytest.raises((ValueError, RuntimeError), match="k must be at least 1, not 0"):
        ops.kinds(x, 0)
    with pytest.raises((ValueError, RuntimeError), match="total == x"):
        ops.accumulate(x, x[0])
    assert_equal(ops.affine(x), 2 * torch.arange(6.0).reshape(2, 3) ** 2)
