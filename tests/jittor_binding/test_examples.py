"""The example operators give NumPy's numbers, and max pooling the right gradient."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import msopgen
from tests.bindings.calls import EXAMPLE_CALLS, assert_same, label, listed
from tests.support.kernels import operator, port, replace
from tests.support.projects import make_project

pytestmark = pytest.mark.slow


def test_every_example_has_a_call(examples, example_root):
    called = {examples[name].__name__ for name, _, _ in EXAMPLE_CALLS}
    assert sorted(called) == dir(examples) == dir(msopgen.load(example_root))


@pytest.mark.parametrize(("name", "arrays", "attrs"), EXAMPLE_CALLS, ids=label)
def test_the_same_numbers_as_numpy(jt, examples, example_root, name, arrays, attrs):
    expected = msopgen.load(example_root)[name](*arrays, **attrs)
    found = examples[name](*(jt.array64(array) for array in arrays), **attrs)
    assert_same([var.numpy() for var in listed(found)], [np.atleast_1d(array) for array in listed(expected)])


@pytest.mark.parametrize("attrs", [{}, {"size": 3, "stride": 1}])
def test_max_pool_passes_a_numeric_gradient_check(jt, examples, attrs):
    random = np.random.default_rng(0)
    x = random.permutation(60).reshape(1, 2, 5, 6) / 7
    weights = random.normal(size=examples.max_pool(x, **attrs).shape)

    def loss(x):
        return (examples.max_pool(x, **attrs).numpy() * weights).sum()

    steps = np.eye(x.size).reshape(-1, *x.shape) * 1e-6
    numeric = np.reshape([(loss(x + step) - loss(x - step)) / 2e-6 for step in steps], x.shape)
    var = jt.array64(x)
    found = jt.grad(examples.max_pool(var, **attrs) * jt.array64(weights), var).numpy()
    assert np.count_nonzero(numeric) > 5
    assert_allclose(found, numeric, atol=1e-6)


def test_results_feed_jittor_operators_and_come_from_them(jt, examples):
    positive, rest = examples.split_by_sign(jt.array([1.0, -2.0, 3.0]) * 2)
    assert (positive * 2).numpy().tolist() == [4, 12]
    assert examples.split_by_sign(rest)[0].shape == [0]


def test_a_kernel_error_is_raised_by_its_call_and_leaves_jittor_usable(jt, examples):
    points = jt.array(np.eye(3))
    with pytest.raises(RuntimeError, match=r"(?s)^Knn: the kernel returned status 1\n.*cannot find 5 of 3 points$"):
        examples.knn(points, points, k=5)
    jt.sync_all()
    assert examples.knn(points, points, k=1)[1].numpy().tolist() == [[0], [1], [2]]


def test_a_rule_reads_values_that_jittor_has_yet_to_compute(jt, examples):
    x = jt.array([3.0, 9.0, 5.0])
    assert examples.top_k(x, (x > 4).sum())[0].numpy().tolist() == [9, 5]
    assert examples.reshape(x, [3, -1]).shape == [3, 1]
    with pytest.raises(ValueError, match=r"requires 0 <= value\(k\) <= x\[-1\], but values\(k\) is \[4\]"):
        examples.top_k(x, 4)


def test_a_formula_and_a_file_from_another_signature(jt, tmp_path):
    definition = operator("Hypot", [port("x"), port("y")], [port("z")], compute="z = sqrt(x * x + y * y)")
    root = make_project(tmp_path, definition, "--bind", "jittor")
    assert msopgen.load(root, "jittor").hypot([3.0], [[4.0], [0.0]]).numpy().tolist() == [[5], [3]]
    replace(root / "bindings/jittor/jittor_ops/hypot_op.py", '"(x, y)', '"(y, x)')
    with pytest.raises(RuntimeError, match=r"\(y, x\)"):
        msopgen.load(root, "jittor").hypot([3.0], [4.0])
