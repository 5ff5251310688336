"""Default cases satisfy `requires`, and never invent the values that a rule reads."""

import numpy as np
import pytest

from msopgen.testing import cases
from tests.support.kernels import attr, operator, port
from tests.support.projects import make_project
from tests.testing.outcomes import single


@pytest.fixture
def arguments(tmp_path):
    def make(inputs, rule, requires=(), attrs=(), let=None, **options):
        inputs = [port(name) if isinstance(name, str) else name for name in inputs]
        keys = {"requires": list(requires)} | ({"let": let} if let else {})
        root = tmp_path / "project"
        if not root.exists():
            make_project(tmp_path, operator("Own", inputs, [port("out", infer_shape=rule)], attrs, **keys))
        return {str(case): case._arguments() for case in single(cases(root / "tests/test_own.py", "Own", **options))}

    return make


def test_a_transposed_matmul(arguments):
    let = {"m": "a[1] if flip else a[0]", "k": "a[0] if flip else a[1]"}
    requires = ["rank(a) == 2 and rank(b) == 2", "k == b[0]"]
    found = arguments("ab", "[m, b[1]]", requires, [attr("flip", "bool", False)], let).values()
    products = [(args["a"].T if args["flip"] else args["a"]) @ args["b"] for args in found]
    assert {args["flip"] for args in found} == {False, True}
    assert len({product.shape for product in products}) >= 4 and products[0].size > 1
    assert all(product.ndim == 2 for product in products)


@pytest.mark.parametrize(
    ("names", "requires", "holds"),
    [
        ("xg", ["rank(x) >= 2", "g == [x[1]]", "x[1] % 5 == 0"], lambda x, g: g == (x[1],) and x[1] % 5 == 0),
        ("xw", ["rank(x) == 4 and rank(w) == 4", "x[3] == w[2]", "x[1] >= w[0] + 3"], lambda x, w: x[3] == w[2]),
        ("pq", ["rank(p) == 3 and p[2] == 3", "rank(q) == 3 and q[2] == 3 and p[0] == q[0]"], lambda p, q: q[2] == 3),
        ("xb", ["b == x[-1:]"], lambda x, b: b == x[-1:]),
        ("xs", ["s == []", "rank(x) == 5", "x[-1] == 128"], lambda x, s: (len(x), x[-1], s) == (5, 128, ())),
        (
            "xy",
            ["all([n == m * 2 for n, m in zip(x, y)])", "rank(x) == 1 and rank(y) == 1"],
            lambda x, y: x[0] == 2 * y[0],
        ),
    ],
)
def test_only_shapes_that_satisfy_the_requirements(arguments, names, requires, holds):
    shapes = [[array.shape for array in args.values()] for args in arguments(names, names[0], requires).values()]
    assert len(shapes) >= 2 and 0 not in shapes[0][0]
    assert [found for found in shapes if not holds(*found)] == []


def test_requirements_that_nothing_satisfies(arguments):
    with pytest.raises(pytest.fail.Exception, match=r"no shapes were found.*requires rank\(x\) == 2"):
        arguments("x", "x", ["rank(x) == 2", "rank(x) == 3"])


def test_values_are_asked_for(arguments):
    definition = (["x", port("shape", "int32")], "reshape(x, values(shape))")
    for options in ({}, {"shapes": [{"x": (2, 3), "shape": (2,)}]}):
        with pytest.raises(pytest.fail.Exception, match=r'reads the values of `shape`(.|\n)*values=\{"shape"'):
            arguments(*definition, **options)
    found = arguments(*definition, values={"shape": [5, -1]})
    assert all(args["x"].size % 5 == 0 and args["shape"].tolist() == [5, -1] for args in found.values())
    stated = [{"x": (2, 3), "shape": np.array(sizes)} for sizes in ([3, 2], [6])]
    assert list(arguments(*definition, shapes=stated)) == ["float32-2x3-shape=[3, 2]", "float32-2x3-shape=[6]"]
