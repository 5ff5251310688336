"""The manual's operators have the shapes of NumPy and PyTorch, wherever a rule is evaluated."""

import pytest

import msopgen
from msopgen.expr.evaluate import Evaluation, RuleFault
from msopgen.host.graph.prototypes import Given, Prototype
from msopgen.model.dtypes import DType
from msopgen.readers import read_definitions
from tests.expr.cookbook import DEFINITIONS, NEED_TORCH, PAGE, REFERENCES, calls
from tests.support.frameworks import need
from tests.support.kernels import write_kernel
from tests.support.projects import make_project, write_definition

NAMES = [pytest.param(name, marks=[pytest.mark.slow] if name in NEED_TORCH else []) for name in REFERENCES]


@pytest.fixture(scope="module")
def ops(tmp_path_factory):
    reading = read_definitions(write_definition(tmp_path_factory.mktemp("cookbook"), DEFINITIONS))
    assert [str(item) for item in reading.diagnostics] == [] and set(reading.names) == set(REFERENCES)
    return {op.name: op for op in reading.operators}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("cookbook"), DEFINITIONS, "-f", "pytorch", "--vendor", "cookbook")


@pytest.fixture(scope="module")
def prototype(root, tmp_path_factory):
    joined = tmp_path_factory.mktemp("joined") / "all.cc"
    joined.write_text("".join(f'#include "{path}"\n' for path in sorted(root.glob("op_proto/*.cc"))))
    return Prototype([joined])


def evaluation(op, inputs, attrs):
    shapes = {name: [array.shape] for name, array in inputs.items()}
    return Evaluation(op, shapes, attrs, {name: array.flat for name, array in inputs.items()})


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_python_and_the_prototype(ops, prototype, name):
    need(*(["torch"] if name in NEED_TORCH else []))
    op, found = ops[name], list(calls(name))
    assert sum(shape is not None for _, _, shape in found) >= 3
    for inputs, attrs, shape in found:
        python = evaluation(op, inputs, attrs)
        try:
            assert (None if python.unmet() else tuple(python.shape(op.outputs[0]))) == shape, (inputs, attrs)
        except RuleFault:
            assert shape is None, (inputs, attrs)
        given = {key: [Given(a.shape, DType(a.dtype.name), a.tobytes())] for key, a in inputs.items()}
        static, unknown, late = prototype.infer(op, given, attrs, {})
        assert [node.outputs["y"].dims if node.ok else None for node in (static, late)] == [shape, shape]
        assert (python.unmet() or "") in static.log
        if shape is not None and (dims := unknown.outputs["y"].dims) != (-2,):
            assert unknown.ok and all(dim in (size, -1) for dim, size in zip(dims, shape, strict=True))


def test_the_message_on_the_page_is_the_real_one(ops):
    message = Evaluation(ops["MatMul"], {"a": [(2, 3)], "b": [(4, 5)]}).unmet()
    assert f"MatMul: {message}\n" in PAGE


def taking_a_list(function):
    return lambda tensors: function(*tensors)


@pytest.mark.slow
def test_pytorch_eager_and_with_symbolic_sizes(root):
    need("torch")
    import torch
    from torch.fx.experimental.proxy_tensor import make_fx

    for path in root.glob("ops/*.yaml"):
        write_kernel(root, path.stem, "(void)args;")
    functions = msopgen.load(root, "torch")
    for name in REFERENCES:
        solved = 0
        for inputs, attrs, shape in calls(name):
            tensors = [torch.from_numpy(array) for array in inputs.values()]

            def call(*tensors, name=name, attrs=attrs):
                return functions[name](*tensors, **attrs)

            if shape is None:
                with pytest.raises(ValueError, match=name):
                    call(*tensors)
                continue
            assert call(*tensors).shape == shape
            # These cannot be traced: Sum's axes may repeat, and Gather's rule cuts a shape at a value.
            if (solved := solved + 1) <= 4 and name != "Gather" and not (name == "Sum" and len(inputs["axes"]) > 1):
                graph = make_fx(taking_a_list(call), tracing_mode="symbolic")(tensors).graph
                traced = graph.output_node().args[0][0].meta["val"].shape
                hints = [size if isinstance(size, int) else size.node.hint for size in traced]
                assert all(hint in (size, None) for hint, size in zip(hints, shape, strict=True)), (name, traced)
                # A size is unknown only if it comes from an input's values or from floating-point arithmetic.
                reads_values = any(array.dtype == int for array in inputs.values())
                assert None not in hints or reads_values or name in ("Range", "Resize")
