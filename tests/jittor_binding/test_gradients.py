import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import msopgen
from tests.support.projects import make_project

pytestmark = pytest.mark.slow

X = np.float32([0.5, -1])


def test_from_an_output_with_the_forward_default_and_to_the_second_order(jt, ops):
    x = jt.array(X)
    first = jt.grad(ops.exp(x), x)
    assert_allclose(first.numpy(), 2 * np.exp(2 * X), rtol=1e-6)
    assert_allclose(jt.grad(first, x).numpy(), 4 * np.exp(2 * X), rtol=1e-6)


def test_each_gradient_goes_to_its_own_input(jt, ops):
    x, w = jt.array(X), jt.array([3.0, 4.0])
    dx, dw = jt.grad(ops.times(x, w, rate=10), [x, w])
    assert (dx.numpy().tolist(), dw.numpy().tolist()) == ([30, 40], [5, -10])
    assert jt.grad(ops.times([3, 4], x), x).numpy().tolist() == [3, 4]
    assert jt.grad(ops.times(x, x), x).numpy().tolist() == [1, -2]


def test_the_gradient_reads_the_values_of_the_forward_call(jt, ops):
    x, w = jt.array(X), jt.array([3.0, 4.0])
    y = ops.times(x, w)
    ops.axpy(w, w, jt.array(0.0))
    assert jt.grad(y, x).numpy().tolist() == [3, 4]


def test_dynamic_inputs_scalar_outputs_and_an_unused_output(jt, ops):
    xs = [jt.array(X), jt.array([[1.0]])]
    total, twice = ops.sums(xs)
    assert total.item() == 0.5
    assert [grad.numpy().tolist() for grad in jt.grad(twice, xs)] == [[2, 2], [[2]]]


def test_mixed_dtypes_reach_the_gradient_as_attributes(jt, ops):
    xs = [jt.array(X), jt.array64(np.float64([[3, 4]]))]
    ys = ops.casts(xs, Tout=[jt.float64, jt.float32])
    assert [(str(y.dtype), y.numpy().tolist()) for y in ys] == [("float64", [0.5, -1]), ("float32", [[3, 4]])]
    grads = jt.grad(ys[1], xs)
    assert [(str(grad.dtype), grad.numpy().tolist()) for grad in grads] == [("float32", [0, 0]), ("float64", [[1, 1]])]


@pytest.mark.parametrize(("name", "message"), [("scale", "Scale has no gradient"), ("orphan", "OrphanGrad, which is")])
def test_a_missing_gradient_is_an_error_and_not_zero(jt, ops, name, message):
    x = jt.array(X)
    with pytest.raises(RuntimeError, match=message):
        jt.grad(ops[name](x), x)


def test_an_operator_without_a_gradient_may_stand_beside_the_path(jt, ops, examples):
    x = jt.array(X)
    assert jt.grad(ops.times(x, ops.scale(x).stop_grad()), x).numpy().tolist() == [1, -2]
    assert jt.grad(ops.times(x, ops.scale(jt.array(X))), x).numpy().tolist() == [1, -2]
    with jt.no_grad():
        assert not ops.exp(x).requires_grad


def test_training_lowers_the_loss_and_keeps_nothing_alive(jt, ops):
    x = jt.array(X)
    optimizer = jt.optim.SGD([x], 0.1)
    losses, alive = [], []
    gc.collect()
    gc.disable()
    try:
        for _ in range(6):
            loss = ops.sums([ops.exp(x)])[0]
            optimizer.step(loss)
            losses.append(loss.item())
            alive.append(jt.liveness_info()["lived_vars"])
    finally:
        gc.enable()
    assert losses == sorted(set(losses), reverse=True)
    assert alive[-1] == alive[2]


def test_a_derived_gradient(jt, tmp_path):
    ports = [{"name": "x", "type": "float32"}, {"name": "bias", "type": "float32", "param_type": "optional"}]
    bowl = {"op": "Bowl", "input_desc": ports, "output_desc": [{"name": "y", "type": "float32"}], "gradient": "auto"}
    bowl["compute"] = "y = x * x * bias if present(bias) else x * x"
    ops, x, bias = (
        msopgen.load(make_project(tmp_path, bowl), "jittor"),
        jt.array(np.stack([X, X])),
        jt.array([3.0, 4.0]),
    )
    dx, dbias = jt.grad(ops.bowl(x, bias), [x, bias])
    assert (dx.numpy().tolist(), dbias.numpy().tolist()) == ([[3, -8]] * 2, [0.5, 2])
    assert jt.grad(ops.bowl(x), x).numpy().tolist() == [[1, -2]] * 2
