"""From PyTorch through ONNX, to ONNX Runtime and to the CANN plugin on the stand-in headers."""

import numpy as np
import pytest

from msopgen.model.dtypes import DType
from tests.bindings.calls import ECHO_DEFAULTS, EXAMPLE_CALLS, assert_same, label, listed, text_of
from tests.support.cpp import Desc, Graph

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]
both_exporters = pytest.mark.parametrize("dynamo", [True, False], ids=["dynamo", "traced"])


@pytest.fixture(scope="module")
def plugins(awkward, tmp_path_factory):
    return Graph(awkward, tmp_path_factory.mktemp("plugins"))


@pytest.fixture
def export(torch, onnx, tmp_path):
    def export(ops, function, *tensors, **options):
        module = type("Model", (torch.nn.Module,), {"forward": lambda self, *args: function(*args)})().eval()
        ops.export_onnx(module, tuple(tensor.clone() for tensor in tensors), tmp_path / "model.onnx", **options)
        assert [path.name for path in tmp_path.iterdir()] == ["model.onnx"]
        return onnx.load(tmp_path / "model.onnx")

    return export


def run(ort, model, *tensors):
    session = ort.session(model)
    return session.run(None, {item.name: t.numpy() for item, t in zip(session.get_inputs(), tensors, strict=True)})


def node_of(model, name):
    (node,) = (node for node in model.graph.node if node.op_type == name)
    return node, next(opset.version for opset in model.opset_import if opset.domain == node.domain)


@both_exporters
@pytest.mark.parametrize(
    ("name", "inputs", "attrs"), {call[0]: call for call in EXAMPLE_CALLS[::-1]}.values(), ids=label
)
def test_examples_match_in_onnx_runtime(torch, onnx, export, example_ops, example_ort, dynamo, name, inputs, attrs):
    tensors = [torch.tensor(array) for array in inputs]
    model = export(example_ops, lambda *args: example_ops[name](*args, **attrs), *tensors, dynamo=dynamo)
    onnx.checker.check_model(model, full_check=True)
    assert (node_of(model, name)[0].domain, node_of(model, name)[1]) == ("examples", 1)
    assert_same(run(example_ort, model, *tensors), example_ops[name](*tensors, **attrs))


@both_exporters
def test_the_plugin_reads_each_kind_of_attribute(torch, export, awkward_ops, awkward_ort, plugins, dynamo):
    attrs = {"lambda_": 0, "scale": 0.25, "flag": False, "NoneType_": 'a "ü"\n', "dtype": torch.int64, "floats": [1.5]}
    # TorchScript cannot trace the other kinds of list.
    attrs |= {"ints": []} | ({"types": [torch.bfloat16], "rows": [[], [7, -8]]} if dynamo else {})
    x = torch.ones(1)
    model = export(awkward_ops, lambda x: awkward_ops.echo(x, **attrs), x, dynamo=dynamo)
    assert_same(run(awkward_ort, model, x), awkward_ops.echo(x, **attrs))
    node = plugins.parse_onnx_node(*node_of(model, "Echo"))
    assert node.ok and not node.log
    assert node.attrs == {
        **{"lambda": 0, "scale": 0.25, "flag": False, "NoneType": 'a "ü"\n', "dtype": DType.INT64, "ints": []},
        **{"floats": [1.5], "names": ["a", "b"], "rows": attrs.get("rows", [[1], [2, 3]])},
        "types": [DType.BFLOAT16 if dynamo else DType.FLOAT16],
    }


@both_exporters
def test_defaults_survive_export(torch, export, awkward_ops, awkward_ort, dynamo):
    model = export(awkward_ops, awkward_ops.echo, torch.ones(1), dynamo=dynamo)
    assert text_of(run(awkward_ort, model, torch.ones(1))[0]) == ECHO_DEFAULTS


def test_a_list_of_strings_reaches_the_plugin(torch, export, awkward_ops, plugins):
    model = export(awkward_ops, lambda x: awkward_ops.echo(x, names=["c", ""]), torch.ones(1))
    assert plugins.parse_onnx_node(*node_of(model, "Echo")).attrs["names"] == ["c", ""]


@both_exporters
def test_optional_dynamic_and_in_place_ports(torch, onnx, export, awkward_ops, awkward_ort, plugins, dynamo):
    ops = awkward_ops

    def function(x, ints):
        y, _ = ops.gaps(x, hundreds=x)
        doubled, count = ops.lists([y, x[:1]], [ints])
        wide = ops.convert(doubled[0])
        ops.scale(wide, ops.sum(ops.copies(wide, 2)))
        return wide, doubled[1], count + ops.convert(x, torch.int32), ops.iota(2) + ints

    tensors = torch.tensor([1.0, 2.0]), torch.tensor([3, 4], dtype=torch.int32)
    model = export(ops, function, *tensors, dynamo=dynamo)
    assert_same(run(awkward_ort, model, *tensors), listed(function(*tensors)))
    versions = {opset.domain: opset.version for opset in model.opset_import}
    assert versions == {"": 18, "awkward": 1, "org.example": 3}
    for node in model.graph.node:
        if node.domain or node.op_type == "Iota":
            parsed = plugins.parse_onnx_node(node, versions[node.domain])
            assert parsed.ok and not parsed.log, node
    assert [bool(name) for name in node_of(model, "Gaps")[0].input] == [True, False, True]
    inputs = {"first": [Desc((2,)), Desc((1,))], "second": [Desc((2,), DType.INT32)]}
    assert plugins.parse_onnx_node(*node_of(model, "Lists"), inputs).outputs["doubled"] == inputs["first"]


@both_exporters
def test_data_dependent_sizes_stay_open(torch, export, example_ops, example_ort, dynamo):
    def function(x):
        positive, rest = example_ops.split_by_sign(x)
        return positive.relu(), example_ops.split_by_sign(-rest - 1)[0] * 2, rest.new_ones(rest.shape[0])

    model = export(example_ops, function, torch.tensor([1.0, -3, 4, -2]), dynamo=dynamo)
    x = torch.tensor([-0.5, -3, 4, -2])
    assert_same(run(example_ort, model, x), function(x))


@both_exporters
def test_what_onnx_cannot_say_is_refused(torch, export, awkward_ops, dynamo):
    counter = torch.zeros(1, dtype=torch.int32)
    with pytest.raises(Exception, match="changes `counter` in place"):
        export(awkward_ops, awkward_ops.tick, counter, dynamo=dynamo)
    with pytest.raises(Exception, match=r"opset 5 of org\.example, but Convert is registered for 3 to 4"):
        export(awkward_ops, awkward_ops.convert, torch.ones(1), dynamo=dynamo, custom_opsets={"org.example": 5})


@both_exporters
def test_the_pieces_serve_a_direct_export(torch, onnx, example_ops, example_ort, tmp_path, dynamo):
    class Model(torch.nn.Module):
        def forward(self, x):
            pooled = example_ops.max_pool(x)
            return pooled.reshape(pooled.shape[0], -1)

    sizes = {"dynamic_shapes": [{0: "n"}]} if dynamo else {"input_names": ["x"], "dynamic_axes": {"x": {0: "n"}}}
    options = example_ops.onnx_options(dynamo=dynamo, **sizes)
    torch.onnx.export(Model().eval(), (torch.ones(2, 1, 4, 4),), tmp_path / "model.onnx", **options)
    x = torch.randn(5, 1, 4, 4)
    np.testing.assert_array_equal(run(example_ort, tmp_path / "model.onnx", x)[0], Model()(x))
    assert not onnx.defs.has("MaxPool", "examples")
