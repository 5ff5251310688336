"""Each function of formulas against NumPy, over its range and at its special values."""

import math

import numpy as np
import pytest

from tests.formula.support import DISTINCT, Loader, assert_close, define, within_reach
from tests.support.kernels import attr

pytestmark = pytest.mark.slow

SAME_NAME = "abs sign sqrt exp expm1 log log1p sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh floor ceil rint"
UNARY = {
    **{f"{name}(a)": getattr(np, name) for name in (*SAME_NAME.split(), "isnan", "isinf", "log2", "trunc")},
    "erf(a)": np.vectorize(math.erf),
    "sigmoid(a)": lambda a: 1 / (1 + np.exp(-a)),
    "rsqrt(a)": lambda a: 1 / np.sqrt(a),
    "2 - a": lambda a: 2 - a,
    "a / 4": lambda a: a / 4,
    "not a": np.logical_not,
    "0.5 >= a": lambda a: 0.5 >= a,  # noqa: SIM300
}
BINARY = {
    "a // b": np.floor_divide,
    "a % b": np.remainder,
    "maximum(a, b)": np.maximum,
    "minimum(a, b)": np.minimum,
    "a == b": np.equal,
    "a != b": np.not_equal,
    "a < b": np.less,
    "a <= b": np.less_equal,
    "a > b": np.greater,
    "a >= b": np.greater_equal,
    "a and b": np.logical_and,
    "a or b": np.logical_or,
    "(a > 0 if a < b else b > 0)": lambda a, b: np.where(a < b, a > 0, b > 0),
    "where(a < b, 3, a)": lambda a, b: np.where(a < b, 3, a),
    "clip(a, -2, b)": lambda a, b: np.clip(a, -2, b),
    "a - b": np.subtract,
}
REAL = {f"{name}(a, b)": getattr(np, name) for name in ("hypot", "arctan2", "copysign")}
WHOLE = {
    "abs(a)": lambda a, b: np.abs(a),
    "sign(a)": lambda a, b: np.sign(a),
    "-a": lambda a, b: -a,
    "a * b + 7": lambda a, b: a * b + 7,
    "a ** abs(b % 40)": lambda a, b: a ** (b % 40),
    "a << b % 40 - 3": lambda a, b: a << b % 40 - 3,
    "a >> b % 40 - 3": lambda a, b: a >> b % 40 - 3,
    "a >> 7 ^ b": lambda a, b: a >> 7 ^ b,
    "a ** -3": lambda a, b: np.where(np.abs(a) == 1, a, 0),
}
SPECIAL = np.array([0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 2, -3, 1e-30, 8388609, np.inf, -np.inf, np.nan], "f")


def chosen(name, table, dtypes):
    """One operator for a whole table, since each costs a compilation."""
    lines = [f"r{k} = {text} if k == {k} else {f'r{k - 1}' if k else 0}" for k, text in enumerate(table)]
    compute = "\n".join([*lines, f"y = r{len(table) - 1}"])
    return define(name, compute, "a" if table is UNARY else "a b", "y", dtypes, [attr("k", "int")])


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    definitions = [
        chosen("Unary", UNARY, "float32"),
        chosen("Binary", {**BINARY, "a ** b": None, **REAL}, "float32"),
        chosen("Whole", {**BINARY, **WHOLE}, "int32"),
        define("Narrow", "q = a / b\ns = a * b - 5\nf = a * 0.5", "a b", "q s f:float32", "int8 uint8 int16 int32"),
    ]
    return Loader(tmp_path_factory.mktemp("functions"), definitions)


def pairs(values):
    return [grid.ravel() for grid in np.meshgrid(values, values)]


@pytest.mark.parametrize("target", DISTINCT)
def test_functions_of_one_float(operators, target):
    rng = np.random.default_rng(1)
    wide = rng.choice([-1, 1], 3000) * 10 ** rng.uniform(-37, 38, 3000)
    a = np.concatenate([SPECIAL, rng.uniform(-1, 1, 2000), rng.uniform(-10, 10, 2000), np.linspace(-89, 89, 999), wide])
    a = a.astype(np.float32)
    for k, (text, function) in enumerate(UNARY.items()):
        with np.errstate(all="ignore"):
            want = function(a.astype(np.float64))
        kept = within_reach(target, a, want)
        assert_close(operators(target).unary(a, k=k)[kept], want[kept], rtol=1e-6, atol=1e-38, label=text)


@pytest.mark.parametrize("target", DISTINCT)
def test_functions_of_two_floats(operators, target):
    rng = np.random.default_rng(2)
    spread = rng.normal(size=(2, 3000)) * 10 ** rng.uniform(-4, 7, (2, 3000))
    far = rng.choice([-1, 1], (2, 2000)) * 10 ** rng.uniform(-37, 38, (2, 2000))
    a, b = np.concatenate([pairs(SPECIAL), spread, far], axis=1).astype(np.float32)
    with np.errstate(all="ignore"):
        for k, (text, function) in enumerate(BINARY.items()):
            rtol = 3e-7 if text == "a // b" else 0
            kept = within_reach(target, a, b, function(a, b))
            assert_close(operators(target).binary(a, b, k=k)[kept], function(a, b)[kept], rtol=rtol, label=text)
        # Bases of every size, and some near 1, with exponents that take them all over the range of floats.
        bases = np.concatenate([10 ** rng.uniform(-44, 38, 2000), 1 + rng.uniform(-1, 1, 4000) ** 7 / 2 + 1e-6])
        steep = bases, rng.uniform(-95, 92, 6000) / np.log(bases)
        a, b = np.concatenate([pairs(SPECIAL), rng.normal(size=(2, 2000)) * 3, steep], axis=1).astype(np.float32)
        got = operators(target).binary(a, b, k=len(BINARY))
        want = a.astype(np.float64) ** b
        kept = within_reach(target, a, b, want)
        assert_close(got[kept], want[kept], rtol=4e-7, atol=1e-38, label="a ** b")
        exact = [(2, n) for n in range(-126, 128)] + [(m, n) for m in range(-11, 12) for n in range(7)]
        bases, exponents = np.float32(exact).T.copy()
        got = operators(target).binary(bases, exponents, k=len(BINARY))
        assert_close(got, bases.astype(np.float64) ** exponents, rtol=0, label="exact powers")
        for k, (text, function) in enumerate(REAL.items(), len(BINARY) + 1):
            kept = within_reach(target, a, b, want := function(a, b))
            assert_close(operators(target).binary(a, b, k=k)[kept], want[kept], rtol=1e-6, label=text)


def integers(dtype):
    limits, rng = np.iinfo(dtype), np.random.default_rng(3)
    edges = np.array([0, 1, -1, 2, -2, 3, 7, 2**24 + 1, limits.min, limits.min + 1, limits.max - 1, limits.max])
    spread = rng.integers(limits.min, limits.max, (2, 3000)) >> rng.integers(0, limits.bits, (2, 3000))
    return np.concatenate([pairs(edges), spread], axis=1).astype(dtype)


@pytest.mark.parametrize("target", DISTINCT)
def test_integers_stay_exact_to_their_limits(operators, target):
    a, b = integers(np.int32)
    for k, (text, function) in enumerate({**BINARY, **WHOLE}.items()):
        with np.errstate(all="ignore"):
            assert_close(operators(target).whole(a, b, k=k), function(a, b), label=text)


@pytest.mark.parametrize(
    ("target", "dtype"),
    [("aicpu", "int8"), ("aicpu", "int32"), ("ascend910b", "uint8"), ("ascend910b", "int32"), ("ascend310p", "int16")],
)
def test_integer_outputs_truncate_and_wrap_around(operators, target, dtype):
    a, b = integers(dtype)
    q, s, f = operators(target).narrow(a, b)
    a, b = a.astype(np.int64), b.astype(np.int64)
    assert_close(q, np.sign(a) * np.sign(b) * (abs(a) // np.maximum(abs(b), 1)))
    assert_close(s, a * b - 5)
    assert_close(f, a * 0.5)
