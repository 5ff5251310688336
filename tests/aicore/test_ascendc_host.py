"""The generated definition, inference and tiling, compiled and run."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.model.dtypes import DType
from tests.aicore.definitions import TEXT
from tests.aicore.machine import tensor
from tests.support.cpp import DTYPE_NUMBERS

pytestmark = pytest.mark.slow
OPTIONAL, REQUIRED, DYNAMIC = 1, 2, 3
ND = 2


def numbers(*names):
    return [DTYPE_NUMBERS[DType(name)] for name in names]


def add(host, x, y, bias=None, **more):
    return host.run("AddCustom", [tensor(*x), None if bias is None else tensor(*bias), tensor(*y)], 2, **more)


def test_columns_are_aligned_with_a_list_of_one_repeated(host):
    result = host.run("Foreach")
    varying, fixed = numbers("float32", "int8", "int64"), numbers("float32") * 3
    assert result.input_defs == [
        ["xs", DYNAMIC, varying, [ND] * 3, [ND] * 3, 0],
        ["alpha", REQUIRED, fixed, [ND] * 3, [ND] * 3, 0],
    ]
    assert [port[:3] for port in result.output_defs] == [["ys", DYNAMIC, varying], ["total", REQUIRED, fixed]]
    assert [port[1] for port in host.run("AddCustom").input_defs] == [REQUIRED, OPTIONAL, REQUIRED]


def test_every_series_is_configured_and_a_keyword_entry_is_renamed(host):
    assert host.run("AddCustom").configs == [["ascend310p", []], ["ascend910b", []]]
    names = ["switch", "switch_kernel"]
    assert host.run("Switch").configs == [["ascend310p", names], ["ascend910b", names]]


@pytest.mark.parametrize(
    ("x", "bias", "y", "expected"),
    [
        ((2, 1, 4), None, (3, 1), [2, 3, 4]),
        ((4,), (5, 1, 1), (3, 1), [5, 3, 4]),
        ((), None, (), []),
        ((-1, 1), None, (3,), [-1, 3]),
        ((-2,), None, (3,), [-2]),
    ],
)
def test_shapes_follow_the_rule_whether_or_not_an_optional_input_is_there(host, x, bias, y, expected):
    assert add(host, x, y, bias).outputs == [(expected, "float32"), (expected, "bool")]


def test_shapes_that_break_the_rule_fail_with_the_reason(host):
    result = add(host, (3,), (4,))
    assert result.outputs is None
    assert "AddCustom: the shape of output `z` cannot be inferred: the shapes cannot be broadcast" in result.log


def test_a_missing_input_fails_without_a_crash(host):
    assert "input `x` is missing" in host.run("AddCustom", [], 2).log
    assert "input `y` is missing" in host.run("AddCustom", [tensor(1), None, None], 2).log


def test_rules_read_attributes(host):
    result = host.run("ArgTop", [tensor(4, 5, 6, dtype="float16")], 2, k=3, axes=[0, -1], keep=True)
    assert result.outputs == [([4, 5, 3], "float16"), ([1, 5, 1], "int32")]


@pytest.mark.parametrize(
    ("given", "preset", "expected"),
    [("float32", "int64", "int64"), ("float32", "float32", "int32"), ("float16", "int64", "int32")],
)
def test_an_open_dtype_keeps_the_graphs_choice_only_where_it_fits(host, given, preset, expected):
    result = host.run("ArgTop", [tensor(4, dtype=given)], [tensor(), tensor(dtype=preset)])
    assert [dtype for _, dtype in result.outputs] == [given, expected]


def test_an_unsupported_dtype_fails_where_a_table_decides(host):
    result = host.run("ArgTop", [tensor(4, dtype="bool")], 2)
    assert result.outputs is None
    assert "x is bool, but (x, indices) must be one of" in result.log


def test_dynamic_ports_pair_up_and_shift_the_later_ones(host):
    xs = [tensor(0, dtype="int8"), tensor(5, 3, dtype="int8")]
    result = host.run("Foreach", [xs, tensor(7)], [[tensor()] * 2, tensor()])
    assert result.outputs == [([0], "int8"), ([5, 3], "int8"), ([7], "float32")]
    tiling = result.tiling
    assert (tiling.xs_count, tiling.xs_size, tiling.ys_size, tiling.alpha_size, tiling.size) == (2, 15, 15, 7, 7)
    unequal = host.run("Foreach", [xs[::-1], tensor(7)], [[tensor()] * 3, tensor()])
    assert [dims for dims, _ in unequal.outputs] == [[5, 3]] * 3 + [[7]]


def test_a_dynamic_input_goes_tensor_by_tensor_and_whole_into_concat(host):
    result = host.run("Stacks", [[tensor(4, 3), tensor(5, 3)]], [[tensor()] * 2])
    assert [dims for dims, _ in result.outputs] == [[4, 9, 3], [5, 9, 3]]


def test_a_data_dependent_size_is_unknown_below_its_bound(host):
    result = host.run("Where", [tensor(3, 5)])
    assert result.outputs == [([-1, 2], "int64")]
    assert result.ranges == [[[0, 2], [15, 2]]]
    assert result.tiling.size == 15


def test_every_output_is_marked_when_the_kernel_shapes_one(host):
    """A graph reads a shape for each output, and aclnn only for the marked ones."""
    assert [port[-1] for port in host.run("Keep").output_defs] == [1, 1]


def test_awkward_names_reach_cann_unchanged(host):
    result = host.run("Switch", [tensor(4, 2)] * 9, 2, default=9, data=5)
    assert [port[0] for port in result.input_defs][:4] == ["class", "lambda", "workspace", "tiling"]
    assert [dims for dims, _ in result.outputs] == [[4, 2], [9, 2]]
    assert (result.tiling.default_, result.tiling.data, result.tiling.data_size) == (9, 5, 8)


def test_every_default_reaches_the_tiling_data(host):
    tiling = host.run("Kinds", [tensor(2, 3)], k=4).tiling

    def items(name):
        return getattr(tiling, name)[: getattr(tiling, f"{name}_count")]

    assert (tiling.k, tiling.zero, tiling.lowest, tiling.flag, tiling.whole) == (4, 0, -(2**63), 0, 0)
    assert tiling.eps == np.float32(1e-6)
    assert (bytes(items("text")).decode(), items("empty"), tiling.mode) == (TEXT, [], 1)
    assert (items("axes"), items("none"), items("weights"), items("mask")) == ([0], [], [0.5, 2], [1, 0])
    assert (tiling.pads_lengths[: tiling.pads_count], tiling.pads[:4]) == ([2, 0, 1], [1, 2, 3, 0])
    assert (tiling.size_, tiling.size, tiling.x_rank, tiling.x_dims[:3]) == (7, 6, 2, [2, 3, 0])


@pytest.mark.parametrize(
    ("attrs", "problem"),
    [
        ({}, "attribute `k` is missing"),
        ({"k": 0}, "attribute k must be at least 1, not 0"),
        ({"k": 1, "mode": "mean"}, 'attribute mode must be one of ["sum", "max"], not "mean"'),
        ({"k": 1, "axes": [1, 2]}, "attribute axes must be one of [0, 1, -1], not 2"),
        ({"k": 1, "axes": []}, "attribute axes must have at least 1 items, not 0"),
        ({"k": 1, "none": [1] * 33}, "attribute `none` has 33 items, but the tiling data holds 32"),
    ],
)
def test_a_bad_attribute_stops_tiling_with_the_reason(host, attrs, problem):
    result = host.run("Kinds", [tensor(2)], **attrs)
    assert result.tiling is None
    assert result.log == f"[ERROR] Kinds: {problem}\n"


@pytest.mark.parametrize(
    ("dims", "problem"),
    [((1,) * 9, "has 9 items, but the tiling data holds 8"), ((-1,), "no definite size"), ((2**62, 4), "no definite")],
)
def test_a_shape_that_the_tiling_data_cannot_hold_is_refused(host, dims, problem):
    result = host.run("Increment", [tensor(*dims)], 0)
    assert result.tiling is None
    assert problem in result.log


def test_an_input_that_the_kernel_would_not_load_is_refused(host):
    result = host.run("Switch", [tensor(3)] + [tensor(4)] * 8, 2)
    assert result.tiling is None
    assert "input `class` [3] does not broadcast to output `data` [4]" in result.log


def check_split(result, size, cores):
    tiling = result.tiling
    assert (tiling.size, result.workspaces) == (size, 1)
    assert 1 <= result.blocks <= cores
    assert (result.blocks - 1) * tiling.core_length < max(size, 1) <= result.blocks * tiling.core_length
    assert tiling.tile_length > 0
    assert tiling.core_length % 32 == tiling.tile_length % 32 == 0


@pytest.mark.parametrize(("size", "blocks"), [(0, 1), (1, 1), (257, 2), (104729, 38), (2**40 + 15, 40)])
def test_the_split_covers_the_elements_and_leaves_no_core_idle(host, size, blocks):
    result = add(host, (size,), (size,))
    check_split(result, size, 40)
    assert result.blocks == blocks


@given(st.integers(0, 10**7), st.integers(1, 64), st.integers(8, 256))
def test_any_size_splits_on_any_chip(host, size, cores, kilobytes):
    check_split(add(host, (size,), (size,), cores=cores, buffer_bytes=kilobytes * 1024), size, cores)


def test_a_chip_that_cannot_be_asked_gets_eight_blocks(host):
    assert add(host, (104729,), (1,), cores=0).blocks == 8


def test_tiles_that_cannot_fit_are_refused(host):
    assert "do not fit in the Unified Buffer" in add(host, (5,), (5,), buffer_bytes=1024).log
