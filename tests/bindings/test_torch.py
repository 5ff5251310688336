import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import msopgen
from tests.bindings.calls import ECHO_DEFAULTS, EXAMPLE_CALLS, assert_same, label, listed, normal, text_of

pytestmark = pytest.mark.slow


def test_operators_are_registered_under_the_vendor(torch, example_ops):
    assert example_ops.max_pool is example_ops["MaxPool"] is torch.ops.examples.max_pool
    assert (
        str(example_ops.max_pool.default._schema) == "examples::max_pool(Tensor x, int size=2, int stride=2) -> Tensor"
    )


@pytest.mark.parametrize(("name", "inputs", "attrs"), EXAMPLE_CALLS, ids=label)
def test_examples_equal_numpy_and_pass_opcheck(torch, example_ops, examples, name, inputs, attrs):
    tensors = [torch.tensor(array) for array in inputs]
    assert_same(example_ops[name](*tensors, **attrs), msopgen.load(examples)[name](*inputs, **attrs))
    torch.library.opcheck(example_ops[name], tensors, attrs)


def test_a_module_that_holds_the_operators_can_be_copied(torch, example_ops):
    module = torch.nn.Module()
    module.ops = example_ops
    assert copy.deepcopy(module).ops is example_ops


def test_bfloat16(torch, example_ops):
    x, gamma = torch.randn(2, 4, 3).bfloat16(), torch.ones(4).bfloat16()
    torch.testing.assert_close(example_ops.group_norm(x, gamma, None, 2), torch.group_norm(x, 2, gamma))


def test_views_are_read_by_value(torch, example_ops):
    x = torch.arange(24.0).reshape(4, 6)
    for view in (x.T, x[1:, ::2], x[0].expand(3, 6), x[2:], torch.complex(x, x).conj().imag):
        assert torch.equal(example_ops.add(view, view), view + view)


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_bad_calls_raise_what_python_would(torch, example_ops, device):
    x = torch.ones(2, 3, device=device)
    with pytest.raises(TypeError, match="x is float64"):
        example_ops.add(x.double(), x.double())
    with pytest.raises(TypeError, match="attribute groups is missing"):
        example_ops.group_norm(x, x[0])
    with pytest.raises(ValueError, match="cannot be broadcast"):
        example_ops.add(x, x.T)


def test_what_the_kernel_cannot_take_is_refused(torch, example_ops):
    x = torch.ones(2, 3)
    with pytest.raises(RuntimeError, match="cannot find 5 of 2 points"):
        example_ops.knn(x, x, 5)
    with pytest.raises(RuntimeError, match="takes dense tensors on the CPU"):
        example_ops.add(x.to_sparse(), x)


def test_an_operator_that_is_left_out_says_why(awkward_ops):
    with pytest.raises(AttributeError, match="PyTorch cannot run `Words`: it lacks string"):
        awkward_ops.words()


def test_max_pool_has_the_gradient_of_pytorch(torch, example_ops):
    x = torch.tensor(normal(2, 2, 5, 6, dtype=np.float64), requires_grad=True)
    assert torch.autograd.gradcheck(example_ops.max_pool, (x, 3, 1))
    ours, theirs = (
        torch.autograd.grad(pool(x, 3, 2).square().sum(), x) for pool in (example_ops.max_pool, torch.max_pool2d)
    )
    assert_same(ours, theirs)
    torch.library.opcheck(example_ops.max_pool, (x,))


def test_a_missing_gradient_fails_in_the_backward_pass_only(torch, example_ops, awkward_ops):
    x = torch.ones(2, requires_grad=True)
    for add in (
        example_ops.add,
        torch.compile(lambda a, b: example_ops.add(a, b), backend="aot_eager", fullgraph=True),
    ):
        y = add(x, x) + x
        assert y.tolist() == [3, 3]
        with pytest.raises(NotImplementedError, match="Add has no gradient"):
            y.sum().backward()
    with pytest.raises(NotImplementedError, match="GapsGrad, which is not loaded"):
        awkward_ops.gaps(x)[0].sum().backward()
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        example_ops.add(torch.autograd.forward_ad.make_dual(x.detach(), x.detach()), x.detach())


def test_gradients_flow_through_lists_and_in_place_operators(torch, awkward_ops):
    a, b = (torch.randn(3, dtype=torch.float64, requires_grad=True) for _ in range(2))
    assert torch.autograd.gradcheck(lambda a, b: awkward_ops.sum([a, b.detach() * 0, b, a]), (a, b))
    assert torch.autograd.gradcheck(lambda a: tuple(awkward_ops.copies(a, 3)), (a,))
    assert torch.autograd.gradcheck(lambda a, b: awkward_ops.scale(a.clone(), b), (a, b))


def test_a_derived_gradient(torch, awkward_ops):
    x, bias = (torch.tensor(normal(*shape, dtype=np.float64), requires_grad=True) for shape in [(2, 3), (3,)])
    assert torch.autograd.gradcheck(lambda x, bias: awkward_ops.bowl(x, bias, 0.5)[0], (x, bias))
    assert torch.autograd.gradcheck(lambda x: awkward_ops.bowl(x)[0], (x,))
    torch.library.opcheck(awkward_ops.bowl, (x, bias))


def test_attributes_have_defaults(torch, awkward_ops):
    assert text_of(awkward_ops.echo(in_=torch.ones(1))) == ECHO_DEFAULTS


def test_every_kind_of_attribute_arrives(torch, awkward_ops):
    attrs = {"lambda_": 2**40, "scale": 2, "flag": False, "NoneType_": "ü", "dtype": torch.int64, "ints": []}
    attrs |= {"floats": (1.5, 2), "names": ["", "c"], "types": [torch.bfloat16, torch.int32], "rows": [[], [7, -8]]}
    expected = f"{2**40}|2.000000|0|ü|9||1.500000,2.000000,|,c,|27,3,|;7,-8,;"
    assert text_of(awkward_ops.echo(torch.ones(1), **attrs)) == expected
    torch.library.opcheck(awkward_ops.echo, (torch.ones(1),), attrs)


def awkward_calls(torch):
    x, ints = torch.tensor([1.0, 2.0]), torch.tensor([3, 4], dtype=torch.int32)
    return {
        "gaps": ((x, None, x), [101 * x, -101 * x]),
        "sum": (([ints, ints],), 2 * ints),
        "copies": ((ints, 2), [ints, ints]),
        "lists": (([x, x[:1]], [ints]), [2 * x, 2 * x[:1], np.int32(1)]),
        "scale": ((x.double(), x.double()), x.double() ** 2),
        "tick": ((ints.clone(),), ints),
        "convert": ((x, torch.int32), x.int()),
        "mixed": (([ints, x],), [ints + 1, x + 1]),
        "iota": ((3,), torch.arange(3)),
    }


@pytest.mark.parametrize("name", ["gaps", "sum", "copies", "lists", "scale", "tick", "convert", "mixed", "iota"])
def test_awkward_signatures(torch, awkward_ops, name):
    args, expected = awkward_calls(torch)[name]
    torch.library.opcheck(awkward_ops[name], args)
    assert_same(awkward_ops[name](*args), expected)


@pytest.mark.parametrize("backend", [None, "aot_eager"])
def test_in_place_operators_change_the_callers_tensor(torch, awkward_ops, backend):
    def step(x, counter):
        return awkward_ops.scale(x[:, 1], x[:, 0]), awkward_ops.tick(counter)

    x, counter = torch.full((2, 2), 3.0, dtype=torch.float64), torch.zeros(1, dtype=torch.int32)
    scaled, before = (torch.compile(step, backend=backend, fullgraph=True) if backend else step)(x, counter)
    assert (x.tolist(), counter.item(), before.item()) == ([[3, 9], [3, 9]], 1, 0)
    assert scaled.data_ptr() == x[:, 1].data_ptr() and x._version > 0
    assert str(awkward_ops.scale.default._schema) == "awkward::scale(Tensor(a!) x, Tensor factor) -> Tensor(a!)"


@st.composite
def shape_calls(draw):
    shape = draw(st.lists(st.integers(0, 4), min_size=1, max_size=4))
    other = draw(st.none() | st.just([1, *shape]) | st.just([1]))
    axes = draw(st.lists(st.integers(-len(shape), len(shape) - 1), max_size=3))
    return shape, other, (axes, draw(st.booleans()), draw(st.integers(1, len(shape))))


@given(call=shape_calls())
def test_the_fake_function_agrees_with_the_runtime(torch, awkward_ops, call):
    shape, other, attrs = call

    def shapes(device):
        tensors = [sizes and torch.empty(sizes, device=device) for sizes in (shape, other)]
        return [result.shape for result in awkward_ops.shapes(*tensors, *attrs)]

    assert shapes("meta") == shapes("cpu")


def test_the_rules_work_on_symbolic_sizes(torch, awkward_ops):
    class Model(torch.nn.Module):
        def forward(self, x):
            return [torch.zeros(result.shape) for result in awkward_ops.shapes(x, x[0], [-1], True, 2)]

    sizes = [dict.fromkeys(range(3), torch.export.Dim.DYNAMIC)]
    program, x = torch.export.export(Model(), (torch.ones(6, 3, 4),), dynamic_shapes=sizes), torch.ones(9, 5, 2)
    assert_same(program.module()(x), Model()(x))


def network(torch, ops):
    class Network(torch.nn.Module):
        def forward(self, x):
            low, high = ops.min_max(ops.max_pool(x, 3), 1, True)
            return ops.split_by_sign(ops.add(low, high[:, :, :1]))

    return Network()


def test_one_compiled_graph_serves_every_size(torch, example_ops):
    graphs, model = [], network(torch, example_ops)
    compiled = torch.compile(
        model, backend=lambda graph, _: graphs.append(graph) or graph, dynamic=True, fullgraph=True
    )
    for shape in [(2, 3, 9, 11), (4, 5, 12, 7)]:
        x = torch.randn(shape)
        assert_same(compiled(x), model(x))
    assert len(graphs) == 1


def test_torch_export_keeps_sizes_symbolic(torch, example_ops):
    model, dynamic = network(torch, example_ops), torch.export.Dim.DYNAMIC
    program = torch.export.export(model, (torch.randn(2, 3, 9, 11),), dynamic_shapes=[{0: dynamic, 2: dynamic}])
    x = torch.randn(5, 3, 14, 11)
    assert_same(listed(program.module()(x)), model(x))
