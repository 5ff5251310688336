import numpy as np
import pytest

import msopgen
from tests.support.kernels import attr, operator, port
from tests.support.projects import make_project

pytestmark = pytest.mark.slow


def gradients(tf, function, *inputs):
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        loss = tf.reduce_sum(tf.square(function(*inputs)))
    return tape.gradient(loss, list(inputs))


def test_values_and_a_declared_gradient_agree_with_tensorflows(tf, example_ops, staged):
    x = tf.constant(np.random.default_rng(0).normal(size=(2, 3, 6, 6)), tf.float32)

    def theirs(x):
        return tf.transpose(tf.nn.max_pool2d(tf.transpose(x, [0, 2, 3, 1]), 3, 2, "VALID"), [0, 3, 1, 2])

    ours = staged(lambda x: example_ops.max_pool(x, size=3))
    np.testing.assert_array_equal(ours(x), theirs(x))
    np.testing.assert_allclose(gradients(tf, ours, x), gradients(tf, theirs, x), 1e-6)


@pytest.mark.parametrize(
    "unit", [("-c", "aicpu"), ("-c", "ai_core-ascend910b4", "-lan", "cpp")], ids=["aicpu", "ascendc"]
)
def test_a_derived_gradient(tf, tmp_path, unit):
    gated = operator("Gated", [port("x"), port("w")], [port("y")], [attr("beta", "float", 1.0)], gradient="auto")
    ops = msopgen.load(make_project(tmp_path, gated | {"compute": "y = w * sigmoid(beta * x)"}, *unit), "tensorflow")
    x, w = tf.reshape(tf.linspace(-2.0, 2.0, 12), [3, 4]), tf.Variable([1.0, 2.0, 3.0, 4.0])
    expected = gradients(tf, lambda x, w: w * tf.sigmoid(2 * x) + w * tf.sigmoid(x), x, w)
    for staged in (lambda function: function, tf.function):
        found = staged(lambda x: gradients(tf, lambda x, w: ops.gated(x, w, beta=2) + ops["Gated"](x, w), x, w))(x)
        for got, want in zip(found, expected, strict=True):
            np.testing.assert_allclose(got, want, 1e-4)


def test_lists_and_second_derivatives(tf, ops, staged):
    @staged
    def second(x):
        with tf.GradientTape() as outer:
            outer.watch(x)
            (first,) = gradients(tf, lambda x: ops.sum([*ops.copies(x, N=3)[:2], x]), x)
        return first, outer.gradient(first, x)

    assert [t.numpy().tolist() for t in second(tf.constant([1.0, 2.0], tf.float64))] == [[18, 36], [18, 18]]


def test_a_gradient_that_is_not_defined_raises_only_if_asked_for(tf, example_ops, tmp_path):
    link = {"op": "Times", "inputs": ["grad(y)", "tens"], "outputs": ["x"]}
    times = operator("Times", [port("x"), port("tens")], [port("y")], compute="y = x * tens", gradient=link)
    times = msopgen.load(make_project(tmp_path, times), "tensorflow").times
    x, tens = tf.constant([1.0]), tf.constant([2.0])
    with pytest.raises(LookupError, match="Add has no `gradient` for `x`"):
        gradients(tf, lambda x: example_ops.add(x, 1) + x, x)
    with pytest.raises(LookupError, match="Times has no `gradient` for `tens`"):
        gradients(tf, lambda tens: times(x, tens), tens)
    assert gradients(tf, lambda x: times(x, tens), x)[0].numpy().tolist() == [8]
    assert gradients(tf, lambda x: example_ops.add(tens, 1) * x, x)[0].numpy().tolist() == [18]


def test_awkward_signatures(tf, ops, staged):
    @staged
    def calls(x, i):
        doubled, count = ops.lists([x, x[:1]], [i, i, i])
        converted = ops.convert(x, to=tf.int32), ops.convert(x)
        return [ops.gaps(x, hundreds=[x[1] - 1, 2])[0], *doubled, count, *ops.mixed([i, x]), *converted, ops.iota(n=2)]

    found = calls(tf.constant([1.5, 2.0]), tf.constant([7]))
    assert [(t.dtype.name, t.numpy().tolist()) for t in found] == [
        ("float32", [101.5, 202]), ("float32", [3, 4]), ("float32", [3]), ("int32", 3), ("int32", [8]),
        ("float32", [2.5, 3]), ("int32", [1, 2]), ("float64", [1.5, 2]), ("int64", [0, 1]),
    ]  # fmt: skip


def test_only_variables_change(tf, ops, staged):
    counter, x = tf.Variable([5]), tf.constant([2.0], tf.float64)
    assert staged(lambda: ops.tick(counter))().numpy().tolist() == [5] and counter.numpy().tolist() == [6]
    scale = staged(lambda x, factor: ops.scale(x, factor))
    assert scale(x, x + 1).numpy().tolist() == [6] and x.numpy().tolist() == [2]
    assert [g.numpy().tolist() for g in gradients(tf, scale, x, x + 1)] == [[36], [24]]
    with pytest.raises(TypeError, match=r"pass a `tf\.Variable`"):
        ops.tick(tf.constant([5]))


def test_static_shapes(tf, ops, example_ops):
    def shapes(function, *specs):
        outputs = tf.function(function).get_concrete_function(*map(tf.TensorSpec, specs)).structured_outputs
        return [t.shape.as_list() if t.shape.rank is not None else None for t in tf.nest.flatten(outputs)]

    assert shapes(example_ops.max_pool, [2, 3, 8, 8]) == [[2, 3, 4, 4]]
    assert shapes(example_ops.max_pool, [None, 3, None, 8]) == [[None, 3, None, 4]]
    assert shapes(example_ops.max_pool, None) == [None]
    assert shapes(example_ops.add, [None, None, 1], [5, None]) == [[None, 5, None]]
    assert shapes(lambda x: ops.shapes(x, axes=[1], keep=False, n=1), [None, 9]) == [
        [None],
        [None, None],
        [9, 7, 9, None],
    ]
    assert shapes(ops.echo, [1]) == [[None]]
    assert shapes(lambda x: example_ops.reshape(x, [3, 4]), [2, 6]) == [[3, 4]]
    assert shapes(lambda x: example_ops.reshape(x, tf.shape(x)[::-1]), [None, 6]) == [None]


def test_wrong_calls_are_named(tf, example_ops):
    with pytest.raises(TypeError, match="x is float32, y is float16"):
        example_ops.add(tf.ones(2), tf.ones(2, tf.float16))
    with pytest.raises(TypeError, match="call it as"):
        example_ops.add(tf.ones(2))
    with pytest.raises(ValueError, match="broadcast"):
        example_ops.add(tf.ones(2), tf.ones(3))
    with pytest.raises(tf.errors.OpError, match="broadcast"):
        tf.function(example_ops.add)(tf.ones(2), tf.ones(3))
