"""Shape rules in C++ and in Python, against each other, and against NumPy and Python's own lists."""

import random

import pytest

from tests.expr.evaluators import Compiled, in_numpy, in_python
from tests.expr.random_rules import hiding, random_case, random_rules

# Python's `eval` means the same by these.
EXACT = [
    "x",
    "[]",
    "broadcast(x, y)",
    "broadcast(x, y, [k])",
    "[x[0], k]",
    "[x[k], y[-1]]",
    "x[:-1] + [k * 2]",
    "x[k:] + y[:k] + x[1:-1] + y[:]",
    "x[:1] + axes",
    "[(x[0] - k) // 2 + 3, 7 - x[0] * 2 + k, 9 - (k - 1), -k + 3]",
    "[x[0] // k + 5, 2 * -3 // -4]",
    "[numel(x), rank(y), numel(x[1:] + y)]",
    "[min(x[0], k), max(k, rank(x))]",
    "with_dim(x, k, y[0] * 2)",
    "reduce(x, axes, keep)",
    "reduce(x, k, 1) + reduce(y, [0], 0)",
    "(x + y)[1:]",
    "concat(x, y, k)",
    "concat(x, x, x, -1) + y",
    "x[:-1] + [value(t)]",
    "reduce(x, values(t), keep)",
    "reshape(x, values(t))",
    "with_dim(x, value(t), 5)",
    "[x[p] for p in values(t)]",
    "[d * m for d, m in zip(x, values(t))]",
    "[d for i, d in enumerate(x) if i not in axes and d != 1]",
    'x[::k] + y[k::-2] if mode == "A" or not keep else x[1:k:2]',
    "o if present(o) else [1] * rank(x)",
    "[ceil(x[0] / k) + 4, k % 3, 2 ** abs(k), floor(x[-1] * scale), sum(x), max(y + [0]), -k ** 2 + 9]",
    "[1 if all(0 < d <= 3 for d in x) else 2, k or 7, len(range(k, x[0], 2))]",
]
BOUNDED = ["[at_most(numel(x))]", "x[:1] + [at_most(k), 3]", "with_dim(x, -1, at_most(y[0]))"]
HUGE = [
    "range(k)",
    "x * k",
    "[sum(range(k)) for i in range(k)][:1]",
    "[2 ** k]",
    "[floor(scale * k)]",
    "[len(range(k))]",
]
RULES = [*EXACT, *BOUNDED, *HUGE, "unknown()", "[x[0] * x[1] + k]", "[3, x[0]] if value(t) else [3, 1]"]
RANDOM = list(random_rules(seed=0, count=91))


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    return Compiled([*RULES, *RANDOM], tmp_path_factory.mktemp("rules"))


def cases_of(rules, count):
    return [random_case(rng, rule) for rule in rules for rng in [random.Random(rule)] for _ in range(count)]


def check_agreement(evaluate, cases, reference=in_python):
    """Gives the cases that have a shape, each with it."""
    wanted = list(map(reference, cases))
    for case, dims, result in zip(cases, wanted, evaluate(*cases), strict=True):
        assert (None if isinstance(result, str) else result[0]) == dims, (case, result)
    return [(case, dims) for case, dims in zip(cases, wanted, strict=True) if dims is not None]


def check_hiding(evaluate, solved):
    rng = random.Random(0)
    hidden = [(hiding(rng, case), dims) for case, dims in solved for _ in range(3)]
    for (case, true), result in zip(hidden, evaluate(*(case for case, _ in hidden)), strict=True):
        assert not isinstance(result, str), (case, result)
        dims, ranges, _ = result
        assert dims == [-2] or len(dims) == len(true), (case, result)
        for size, dim, (low, high) in zip(true, dims, ranges, strict=False):
            assert dim in (size, -1) and low <= size and (high == -1 or size <= high), (case, result)


@pytest.mark.parametrize("rule", EXACT)
def test_both_evaluators_agree_with_numpy_and_unknowns_never_mislead(evaluate, rule):
    cases = cases_of([rule], 100)
    solved = check_agreement(evaluate, cases, in_numpy)
    assert solved and list(map(in_python, cases)) == list(map(in_numpy, cases))
    check_hiding(evaluate, solved)


def test_the_evaluators_agree_on_random_rules_and_unknowns_never_mislead(evaluate):
    solved = check_agreement(evaluate, cases_of(RANDOM, 30))
    assert len(solved) > 1000
    check_hiding(evaluate, solved)


@pytest.mark.slow
def test_the_same_on_many_more_under_the_sanitizer(tmp_path):
    rules = list(random_rules(seed=1, count=364))
    evaluate = Compiled(rules, tmp_path, "-fsanitize=undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS")
    cases = cases_of(rules, 40)
    check_hiding(evaluate, check_agreement(evaluate, cases))
    extremes = [2**63 - 1, -(2**63), 2**62, 2**32]
    check_agreement(evaluate, [case | {"k": extremes[number % 4]} for number, case in enumerate(cases[::5])])


@pytest.mark.parametrize(
    ("rule", "values", "dims"),
    [
        ("broadcast(x, y)", {"x": [-1, -1, -1, 1], "y": [-1, 1, 5, -1]}, [-1, -1, 5, -1]),
        ("broadcast(x, y)", {"x": [-2], "y": [3]}, [-2]),
        ("[x[0], k]", {"x": [-2], "k": 4}, [-1, 4]),
        ("x[:-1] + [k * 2]", {"x": [-1, 3, -1], "k": 4}, [-1, 3, 8]),
        ("x[:-1] + [k * 2]", {"x": [-2]}, [-2]),
        ("[numel(x), rank(y), numel(x[1:] + y)]", {"x": [-1, 0], "y": [-1]}, [0, 1, 0]),
        ("[numel(x), rank(y), numel(x[1:] + y)]", {"x": [-1, 2], "y": [-2]}, [-1, -1, -1]),
        ("reduce(x, axes, keep)", {"x": [-1, 3], "axes": [0], "keep": True}, [1, 3]),
        ("reduce(x, axes, keep)", {"x": [-2]}, []),
        ("unknown()", {}, [-2]),
        ("x[:-1] + [value(t)]", {"x": [2, 9], "t": [3], "hidden": "t"}, [2, -1]),
        ("reshape(x, values(t))", {"x": [2, 3], "t": [3, 2], "hidden": "t"}, [-1, -1]),
        ("reshape(x, values(t))", {"x": [2, 3], "t": [-1], "hidden": "t"}, [6]),
        ("reshape(x, values(t))", {"x": [-1, 3], "t": [-1, 2]}, [-1, 2]),
        ("reshape(x, values(t))", {"x": [6], "t": [6], "hidden": "t", "t_seen": [-1]}, [-2]),
        ("reduce(x, values(t), keep)", {"x": [2, 1, 4], "t": [0, 2], "keep": True, "hidden": "t"}, [-1, 1, -1]),
        ("reduce(x, values(t), keep)", {"x": [2, 1, 4], "t": [0], "hidden": "t"}, [-1, -1]),
        ("with_dim(x, value(t), 5)", {"x": [2, 3], "t": [0], "hidden": "t"}, [-1, -1]),
        ("[x[p] for p in values(t)]", {"x": [-2], "t": [1, 0], "hidden": "t"}, [-1, -1]),
        ("[3, x[0]] if value(t) else [3, 1]", {"x": [2], "t": [1], "hidden": "t"}, [3, -1]),
    ],
)
def test_what_can_be_known_is_known(evaluate, rule, values, dims):
    assert evaluate({"rule": rule, **values})[0][0] == dims


@pytest.mark.parametrize(
    ("rule", "values", "result"),
    [
        (BOUNDED[0], {"x": [2, 3]}, ([-1], [(0, 6)], [6])),
        (BOUNDED[0], {"x": [-1, 3]}, ([-1], [(0, -1)], [-1])),
        (BOUNDED[0], {"x": [-1, 3], "x_bounds": [4, 3]}, ([-1], [(0, 12)], [12])),
        (BOUNDED[0], {"x": [-1, -1], "x_bounds": [2**40, 2**40]}, ([-1], [(0, -1)], [-1])),
        (BOUNDED[1], {"x": [2, 9], "k": 5}, ([2, -1, 3], [(2, 2), (0, 5), (3, 3)], [2, 5, 3])),
        (BOUNDED[1], {"x": [2], "k": -1}, "a size is negative"),
        (BOUNDED[2], {"x": [2, 9], "y": [4]}, ([2, -1], [(2, 2), (0, 4)], [2, 4])),
        ("[x[0] * x[1] + k]", {"x": [2**32, 2**32]}, "a size overflows 64 bits"),
        ("[x[0] * x[1] + k]", {"x": [1, 1], "k": 2**63 - 1}, "a size overflows 64 bits"),
    ],
)
def test_bounds_and_overflow(evaluate, rule, values, result):
    assert evaluate({"rule": rule, **values}) == [result]


@pytest.mark.parametrize(
    ("rule", "values", "fault"),
    [
        (HUGE[0], {"k": 10**15}, "a list is too long"),
        (HUGE[1], {"k": 10**15, "x": [1]}, "a list is too long"),
        (HUGE[2], {"k": 4000}, "a list is too long"),
        (HUGE[3], {"k": 10**15}, "a size overflows 64 bits"),
        (HUGE[3], {"k": -1}, "an exponent is negative"),
        (HUGE[4], {"k": 10**15, "scale": 1e30}, "a size overflows 64 bits"),
        ("x[:-1] + [value(t)]", {"t": [1, 2]}, "value() needs a tensor of one element"),
        ("reshape(x, values(t))", {"x": [2, 3], "t": [4, -1]}, "the number of elements would change"),
        ("reshape(x, values(t))", {"x": [2, 3], "t": [-1, -1]}, "only one size can be negative, and it must be -1"),
    ],
)
def test_what_has_no_shape_fails_at_once(evaluate, rule, values, fault):
    assert evaluate({"rule": rule, **values}) == [fault]
    assert in_python({"rule": rule, **values}) is None


@pytest.mark.parametrize(
    ("case", "dims"),
    [({"rule": HUGE[5], "k": 10**15}, [10**15]), ({"rule": HUGE[4], "k": 10, "scale": 0.7}, [7])],
)
def test_a_long_range_has_a_length_and_a_float_attribute_is_as_typed(evaluate, case, dims):
    assert evaluate(case)[0][0] == in_python(case) == dims
