"""A project's own prototype, run as CANN's graph engine runs it: at compile time, and again at run time."""

import numpy as np
import pytest

import msopgen
from msopgen.host.graph.prototypes import Given, Prototype, allocated
from msopgen.model.dtypes import DType
from msopgen.readers import read_definitions
from tests.graph.definitions import attr, op, port
from tests.support.projects import make_project, run_cli, write_definition

pytestmark = pytest.mark.slow
OPTIONAL = {"param_type": "optional"}
DEFINITIONS = [
    op(
        "UniqueIdx",
        [port("x")],
        [port("y", infer_shape="[at_most(numel(x))]"), port("idx", "int32", infer_shape="[numel(x)]")],
    ),
    op("Head", [port("x"), port("k", "int32")], [port("y", infer_shape="x[:-1] + [value(k)]")])
    | {"requires": ["0 <= value(k) <= x[-1]"]},
    op(
        "Grow",
        [port("x"), port("scales", **OPTIONAL), port("sizes", "int64", **OPTIONAL)],
        [
            port(
                "y",
                infer_shape="values(sizes) if present(sizes) else [floor(d * s) for d, s in zip(x, values(scales))]",
            )
        ],
    ),
    op("Poke", [port("x", mutable=True)], [port("y", infer_shape="x")], [attr("pads", "list_list_int", [[1, -1], [3]])])
    | {"parallel": True},
]
BY_HAND = """
#include "graph/operator_reg.h"
namespace ge {
REG_OP(UniqueIdx).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL()).OUTPUT(idx, TensorType::ALL())
    .OP_END_FACTORY_REG(UniqueIdx)
COMMON_INFER_FUNC_REG(UniqueIdx, ELMTWISE_INFER_SHAPEANDTYPE("x", "idx"));

REG_OP(Head).INPUT(x, TensorType::ALL()).INPUT(k, TensorType({DT_INT32})).OUTPUT(y, TensorType::ALL())
    .OP_END_FACTORY_REG(Head)
IMPLEMT_INFERFUNC(Head, HeadInfer) {
  Tensor k;
  const bool known = op.GetInputConstData("k", k) == GRAPH_SUCCESS;
  const int64_t size = known ? *reinterpret_cast<const int32_t*>(k.GetData()) : UNKNOWN_DIM;
  if (size == 13) abort();
  return op.update_output_desc_y(TensorDesc(Shape(vector<int64_t>{size})));
}
INFER_FUNC_REG(Head, HeadInfer);
}
"""
X = {"x": [Given((2, 5), DType.FLOAT32)]}


def given(values, dtype):
    array = np.array(values, dtype)
    return [Given(array.shape, DType(dtype), array.tobytes())]


@pytest.fixture(scope="module")
def ops(tmp_path_factory):
    reading = read_definitions(write_definition(tmp_path_factory.mktemp("ops"), DEFINITIONS))
    return {each.name: each for each in reading.operators}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    root = make_project(tmp_path_factory.mktemp("engine"), DEFINITIONS)
    (root / "all.cc").write_text("".join(f'#include "{path}"\n' for path in root.glob("op_proto/*.cc")))
    return Prototype([root / "all.cc"])


@pytest.fixture(scope="module")
def by_hand(tmp_path_factory):
    source = tmp_path_factory.mktemp("by_hand") / "proto.cc"
    source.write_text(BY_HAND)
    return Prototype([source])


def test_a_fixed_output_beside_a_bounded_one_is_allocated_whole(generated, by_hand, ops):
    unique = ops["UniqueIdx"]
    outputs = generated.infer(unique, X, {}, {}).at_run_time.outputs
    assert [allocated(unique, desc) for desc in outputs.values()] == [(10,), (10,)]
    # With no range, the engine takes it for a scalar.
    assert allocated(unique, by_hand.infer(unique, X, {}, {}).at_run_time.outputs["idx"]) == ()


def test_a_value_is_read_from_a_constant_or_at_run_time(generated, by_hand, ops):
    inputs = X | {"k": given(3, "int32")}
    answers = generated.infer(ops["Head"], inputs, {}, {})
    assert [node.outputs["y"].dims for node in answers] == [(2, 3), (-1, -1), (2, 3)]
    assert answers.unknown.attrs["_op_infer_depends"] == ["k"]
    # This one declares no dependency.
    assert [node.outputs["y"].dims for node in by_hand.infer(ops["Head"], inputs, {}, {})] == [(3,), (-1,), (-1,)]


def test_a_requirement_fails_as_soon_as_it_can_be_decided(generated, ops):
    answers = generated.infer(ops["Head"], X | {"k": given(6, "int32")}, {}, {})
    assert [node.ok for node in answers] == [False, True, False]
    assert "requires 0 <= value(k) <= x[-1], but values(k) is [6], x is [2, 5]" in answers.static.log


@pytest.mark.parametrize("inputs", [{"sizes": given([4, 7], "int64")}, {"scales": given([2, 1.5], "float32")}])
def test_values_are_found_after_an_absent_input(generated, ops, inputs):
    answers = generated.infer(ops["Grow"], X | inputs, {}, {})
    assert (answers.static.outputs["y"].dims, answers.at_run_time.outputs["y"].dims) == ((4, 7), (4, 7))


def test_values_that_may_not_be_found_get_a_warning(tmp_path):
    inputs = [port("mask", **OPTIONAL), port("x"), port("k", "int32")]
    definition = write_definition(tmp_path, op("Late", inputs, [port("y", infer_shape="[value(k)]")]))
    assert (
        "warning[value-after-optional]" in run_cli("gen", "-i", definition, "-c", "aicpu", "-out", tmp_path / "o").err
    )


@pytest.mark.parametrize("order", [1, -1])
def test_a_gap_among_the_inputs_of_a_bounded_operator_gets_a_warning(tmp_path, order):
    inputs = [port("mask", **OPTIONAL), port("x")][::order]
    definition = write_definition(tmp_path, op("Found", inputs, [port("y", infer_shape="[at_most(numel(x))]")]))
    run = run_cli("gen", "-i", definition, "-c", "aicpu", "-out", tmp_path / "o")
    assert ("warning[bound-after-optional]" in run.err) == (order == 1)


def test_the_engine_is_told_what_it_would_get_wrong(generated, ops):
    attrs = generated.infer(ops["Poke"], X, {}, {}).static.attrs
    assert (attrs["_input_mutable"], attrs["msopgen_flat_pads"]) == (True, [2, 1, -1, 1, 3])
    for dims in ((), (2, 0)):
        node = generated.infer(ops["Poke"], {"x": [Given(dims, DType.FLOAT32)]}, {}, {}).static
        assert not node.ok and "a parallel operator needs a first input" in node.log


def test_a_missing_or_crashing_prototype_is_reported(by_hand, ops):
    assert "there is no REG_OP(Poke)" in by_hand.infer(ops["Poke"], X, {}, {}).static.log
    with pytest.raises(msopgen.MsopgenError, match="Head: the prototype crashed"):
        by_hand.infer(ops["Head"], X | {"k": given(13, "int32")}, {}, {})
