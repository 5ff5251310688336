"""Ports, attributes and dtypes."""

import copy
import inspect
import logging
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.slow

f32 = np.float32


def values(var):
    return var.numpy().tolist()


def seen(ops, *args, **kwargs):
    with pytest.raises(RuntimeError) as raised:
        ops.attrs(*args, **kwargs)
    return re.search("<(.*)>", str(raised.value), re.DOTALL)[1]


def test_every_kind_of_attribute(jt, ops):
    assert ops.attrs(0) is None
    assert seen(ops, 1) == '1 0.5 1 é"\\ complex64 [1, -2][][a, b][bool][[1, -2], []]'
    given = {
        "f": 3,
        "self": False,
        "s": "路 @x",
        "t": jt.float16,
        "li": jt.array([[1.0]]).shape,
        "lf": np.array([0.25]),
    }
    given |= {"ls": ("", "é"), "lt": [np.int8, "float", jt.array([1]).dtype], "ll": [[], range(2)]}
    expected = f"{2**63 - 1} 3 0 路 @x float16 [1, 1][0.25][, é][int8, float32, int32][[], [0, 1]]"
    assert seen(ops, lambda_=2**63 - 1, **given) == expected


def test_no_value_shape_or_other_kernel_makes_jittor_compile(jt, ops):
    def compiled():
        return {path: path.stat().st_mtime_ns for path in Path(jt.flags.cache_path, "jit").iterdir()}

    ops.scale(jt.array([1.0, 2.0]))
    ops.attrs(0)
    before = compiled()
    ops.attrs(0, s="another", li=[1, 2, 3], ll=[[4]], t="int8")
    assert values(ops.scale(jt.array([[[1.0, 2.0, 3.0]]]), by=7)) == [[[7, 14, 21]]]
    assert values(ops.copy(jt.array([[5.0], [6.0]]))) == [[5], [6]]
    assert compiled() == before


def test_optional_and_dynamic_ports(jt, ops):
    vector, matrix = jt.array([1.0, 2.0]), jt.array([[1.0, 2.0]])
    assert values(ops.ranks(xs=[vector, matrix])) == [-1, 2, 2, -1]
    assert values(ops.ranks(None, (vector,), matrix)) == [-1, 1, 1, 2]
    assert values(ops.ranks(matrix, [vector])) == [2, 1, 1, -1]
    parts = ops.sums_grad(1, 2, N=2, out_shapes=[(2,), (1, 1)])
    assert [values(part) for part in parts] == [[5, 5], [[5]]]


def test_scalars_reach_the_kernel_with_rank_0(jt, ops):
    one = jt.array(1.0)
    assert values(ops.ranks(one, [ops.Scalar(one)])) == [1, 1, 0, -1]
    assert values(ops.ranks(2, [f32(1)])) == [0, 1, 0, -1]
    assert values(ops.scale(4)) == [8]


@pytest.mark.parametrize("array", [np.array([1 + 2.0**-40, 1e300]), np.array([[2**62 + 1, 0, -(2**63)]] * 2).T])
def test_64_bits_are_kept(ops, array):
    assert_array_equal(ops.copy(array).numpy(), array, strict=True)
    assert_array_equal(ops.copy(array.tolist()).numpy(), array, strict=True)
    assert_array_equal(ops.copy(array.astype(array.dtype.newbyteorder())).numpy(), array, strict=True)


def test_numbers_take_the_dtype_beside_them(jt, examples):
    assert_array_equal(examples.add(jt.array([1.0, 2.0]), 1).numpy(), f32([2, 3]), strict=True)
    with pytest.raises(TypeError, match="`y` does not fit into int32"):
        examples.add(jt.array([1]), 2**40)


def test_bfloat16_is_rounded_to_nearest(jt, ops, examples):
    import ml_dtypes

    x = ops.copy(np.array([[-1, 1]], ml_dtypes.bfloat16))
    y = examples.group_norm(x, [1.006, -3.0], groups=1, eps=0)
    assert (str(y.dtype), values(y.float32())) == ("bfloat16", [[-1.0078125, -3]])


def test_nan_and_denormals_survive_fast_math(jt, ops):
    (jt.array([1.0, 2.0]) * 2).sync()
    # As bits, since Jittor's operator may have made this process flush denormals.
    bits = np.uint32([0x7FC00000, 3, 0x80000001, 0x7F800000])
    assert ops.scale(bits.view(f32)).numpy().view(np.uint32).tolist() == [0xBF800000, 6, 0x80000002, 0x7F800000]
    assert ops.scale(f32([1, 2]), by=-(2.0**-149)).numpy().view(np.uint32).tolist() == [0x80000001, 0x80000002]


def test_in_place_ports_change_the_var_and_no_other(jt, ops):
    y, steps = jt.array([[1.0, 2.0]]), jt.array(0.0)
    sharing, pending = y.reshape(-1), y * 2
    assert ops.axpy(y, y, steps) is y
    with jt.no_grad():
        ops.axpy(y, [[10, 20]], ops.Scalar(steps))
    assert (values(y), values(steps)) == ([[12, 24]], [2])
    assert (values(sharing), values(pending)) == ([1, 2], [[2, 4]])
    assert y.requires_grad


def test_a_size_that_depends_on_the_data(jt, ops, caplog):
    x = jt.array([0.0] * 5)
    with caplog.at_level(logging.INFO, "msopgen.kernel"):
        assert values(ops.rows(x, 2)) == [[0, 1], [2, 3]]
    assert "room for 10" in caplog.text
    assert ops.rows(x, 0).shape == [2, 0]
    with pytest.raises(RuntimeError, match="Rows: "):
        ops.rows(x, 6)


def test_the_caller_states_what_the_definition_leaves_open(jt, ops):
    assert_array_equal(ops.ones(out_shapes=[(1, 2)]).numpy(), f32([[1, 1]]), strict=True)
    assert ops.ones(jt.float64, out_shapes=[()]).dtype == "float64"
    assert ops.ones(out_shapes=[(2,)], out_dtypes=[np.float64]).dtype == "float64"


def test_eager_mode_and_mixed_precision_change_nothing(jt, ops):
    with jt.flag_scope(lazy_execution=0, auto_mixed_precision_level=5):
        y = ops.scale(f32([[1 + 2.0**-20, 2]]))
    assert_array_equal(y.numpy(), f32([[2 + 2.0**-19, 4]]), strict=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda ops: ops.scale(), TypeError, r"Scale: missing 1 .*'x'; call it as scale\(x, by=2.0"),
        (lambda ops: ops.scale(1, factor=2), TypeError, "unexpected keyword argument 'factor'"),
        (lambda ops: ops.scale(None), TypeError, "input x is missing"),
        (lambda ops: ops.scale(np.ones(2)), TypeError, "x is float64, but .* float32"),
        (lambda ops: ops.scale("text"), TypeError, "`x` has dtype <U4, which Jittor lacks"),
        (lambda ops: ops.scale([[1], [2, 3]]), TypeError, "`x` is not an array"),
        (lambda ops: ops.scale(np.ones((1,) * 11, f32)), TypeError, "`x` has the shape .* Jittor cannot hold"),
        (lambda ops: ops.copy(np.complex64(1)), TypeError, "`x` has dtype complex64, which Jittor lacks"),
        (lambda ops: ops.scale(1, by="2"), TypeError, "attribute `by` must be of kind float, not '2'"),
        (lambda ops: ops.attrs(2**63), TypeError, "attribute `lambda` must be of kind int"),
        (lambda ops: ops.attrs(0, li=[1.5]), TypeError, "attribute `li` must be of kind list_int"),
        (lambda ops: ops.attrs(0, t="flaot"), TypeError, "attribute `t` must be of kind type"),
        (lambda ops: ops.attrs(0, f=-1), RuntimeError, "at least 0"),
        (lambda ops: ops.ranks(xs=f32([1])), TypeError, "`xs` takes a list"),
        (lambda ops: ops.axpy(f32([1]), 1, 1), TypeError, "`y` is changed in place, so it must be a Var"),
        (lambda ops: ops.Scalar(1), TypeError, "a Var of one element"),
        (lambda ops: ops.ones(), ValueError, "the shape of `y` is not known: .*`out_shapes`"),
        (lambda ops: ops.ones(out_shapes=(2, 3)), TypeError, "one item for each output tensor"),
        (lambda ops: ops.ones(out_shapes=[(2,), (3,)]), TypeError, "one item for each output tensor"),
        (lambda ops: ops.ones(out_shapes=[(-2,)]), TypeError, "one item for each output tensor"),
        (lambda ops: ops.ones(out_shapes=[(1,) * 11]), ValueError, "Jittor cannot hold"),
        (lambda ops: ops.ones("complex64", out_shapes=[()]), TypeError, "`y` has dtype complex64, which Jittor lacks"),
        (lambda ops: ops.scale([1, 2], out_shapes=[(3,)]), ValueError, "the shape of y is x"),
        (lambda ops: ops.words, AttributeError, "Jittor cannot run `Words`: it lacks string"),
        (lambda ops: ops.scael, AttributeError, "did you mean `scale`"),
    ],
)
def test_bad_calls(ops, call, error, message):
    with pytest.raises(error, match=message):
        call(ops)


def test_functions_describe_themselves(examples):
    assert examples["MaxPool"] is examples.max_pool is copy.deepcopy(examples.max_pool)
    assert str(inspect.signature(examples.max_pool)) == "(x, size=2, stride=2, *, out_shapes=None, out_dtypes=None)"
    assert examples.max_pool.__doc__.startswith("The greatest element")
