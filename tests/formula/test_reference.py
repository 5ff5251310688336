"""The reference that generated tests use: exact where it can be, and lenient only where rounding decides."""

import math
import re
import tracemalloc

import numpy as np
import pytest

from msopgen.formula.hints import RECIPES
from msopgen.formula.reference import evaluate, into_domain, plain
from tests.formula.support import define, read
from tests.support.kernels import attr


def call(function, tmp_path, compute, dtype, *more, **inputs):
    op = read(tmp_path, define("Op", compute, " ".join(inputs), dtypes=dtype, attrs=[attr("k", "int", 2)]))
    arrays = {name: np.asarray(values, dtype) for name, values in inputs.items()}
    return function(op, [port.dtypes[0] for port in op.ports], arrays, {}, *more)


def test_slack_is_large_only_at_a_cancellation_or_a_tie(tmp_path):
    (plain_sum,) = call(evaluate, tmp_path, "y = exp(x) + 1", "float32", x=[0.3, 2])
    assert np.all(plain_sum.slack < 2e-5 * plain_sum.value)
    (cancelled,) = call(evaluate, tmp_path, "y = 1 / (exp(x) - 1)", "float32", x=[1e-4, 1])
    assert cancelled.slack[0] > 1e-3 * cancelled.value[0] and cancelled.slack[1] < 2e-5
    (tied,) = call(evaluate, tmp_path, "y = floor(x / 3 * 3)", "float32", x=[7, 7.5, 6])
    assert list(tied.slack > 0) == [True, False, False]


def test_integers_and_selections_have_no_slack(tmp_path):
    (whole,) = call(evaluate, tmp_path, "y = (x + x) // k", "int64", x=[2**61 + 1, -3])
    assert list(whole.value) == [2**61 + 1, -3] and not whole.slack.any()
    (narrow,) = call(evaluate, tmp_path, "y = (x + x) // k", "int8", x=[100])
    assert list(narrow.value) == [100]
    (picked,) = call(evaluate, tmp_path, "y = where(x == amax(x), x, -0.1)", "float32", x=[0.1, 0.3])
    assert list(picked.value) == [np.float32(-0.1), np.float32(0.3)] and not picked.slack.any()


def test_it_overflows_where_float32_does(tmp_path):
    (result,) = call(evaluate, tmp_path, "y = log(exp(x))", "float16", x=[20, 100])
    np.testing.assert_allclose(result.value, [20, np.inf], rtol=1e-6)


@pytest.mark.parametrize("compute", ["y = amax(x)", "y = x - sum(x, k, true)"])
def test_no_answer_is_a_value_error(tmp_path, compute):
    with pytest.raises(ValueError, match=r"no elements|lacks an axis"):
        call(evaluate, tmp_path, compute, "float32", x=[])


@pytest.mark.parametrize("compute", ["sum(log(x)) * w", "arcsin(x) + w", "log(x) + arccos(x) + w", "sqrt(x - 1) * w"])
def test_inputs_move_into_the_domain_only_where_they_must(tmp_path, compute):
    x, w = np.random.default_rng(0).normal(size=(2, 200)).astype(np.float32) * 2
    moved = call(into_domain, tmp_path, f"y = {compute}", "float32", ["x", "w"], x=x, w=w)
    assert np.array_equal(moved["w"], w)
    assert np.isfinite(call(evaluate, tmp_path, f"y = {compute}", "float32", **moved)[0].value).all()
    assert np.array_equal(call(into_domain, tmp_path, f"y = {compute}", "float32", ["w"], x=x, w=w)["x"], x)


def test_indices_are_drawn_within_their_axes(tmp_path):
    op = read(tmp_path, define("Op", "y = sqrt(x[ids]) + x[0][at]", "x ids:int32 at:int8"))
    given = {"x": -np.ones((300, 2), "f"), "ids": np.full((900, 1), 1000, "i"), "at": np.int8([5, -9])}
    moved = into_domain(op, [port.dtypes[0] for port in op.ports], given, {}, list(given))
    assert moved["x"].min() > 0 and 200 < moved["ids"].max() < 300 and set(moved["at"]) <= {0, 1}


def test_a_large_reference_needs_little_more_memory_than_its_result(tmp_path):
    x = np.random.default_rng(0).normal(size=(700, 1500)).astype(np.float16)
    tracemalloc.start()
    (y,) = call(evaluate, tmp_path, "y = softmax(x, 0) * tanh(x) + amax(x, -1, true)", "float16", False, x=x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    e = np.exp(wide := x.astype(float))
    np.testing.assert_allclose(y.value, e / e.sum(0) * np.tanh(wide) + wide.max(-1, keepdims=True), rtol=1e-6)
    assert peak < 8 * x.size


def test_the_plain_form_gives_the_outputs_dtype(tmp_path):
    (y,) = call(plain, tmp_path, "y = x / mean(x) + k", "float16", x=[1, 3])()
    assert y.dtype == np.float16 and list(y) == [2.5, 3.5]


def test_a_float_attribute_equals_the_number_that_it_was_given(tmp_path):
    op = read(tmp_path, define("Op", "y = x if p == 0.1 else -x", attrs=[attr("p", "float", 0.1)]))
    assert evaluate(op, [port.dtypes[0] for port in op.ports], {"x": np.float32(2)}, {})[0].value == 2


@pytest.mark.parametrize("name", RECIPES)
def test_what_is_offered_for_a_missing_function_means_the_same(tmp_path, name):
    others = {"ln": np.log, "erfc": np.vectorize(math.erfc)}
    values = np.array([-2.5, -0.75, -0.0, 0.25, 1, 1.5, 3])
    arrays = {"x": values, "a": values, "b": values[:, None]}
    inputs = {key: array for key, array in arrays.items() if re.search(rf"\b{key}\b", RECIPES[name])}
    (got,) = call(evaluate, tmp_path, f"y = {RECIPES[name]}", "float64", **inputs)
    with np.errstate(all="ignore"):
        want = (others.get(name) or getattr(np, name))(*inputs.values())
    np.testing.assert_allclose(got.value, want, rtol=1e-9, atol=1e-15)
