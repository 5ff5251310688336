"""Seeded random formulas, compiled for every target and compared with NumPy."""

import os
import random

import numpy as np
import pytest

from msopgen.formula.reference import evaluate
from tests.formula.support import TARGETS, Loader, define, read
from tests.support.kernels import attr

SEEDS = range(*map(int, os.environ.get("FORMULA_SEEDS", "0 1").split()))
OUTPUTS = 12
SHAPES = [((5, 3, 67), (3, 1), (67,)), ((2, 1, 1301), (2, 3, 1301), (1, 1))]
UNARY = "abs sign sqrt exp expm1 log log1p sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh floor ceil rint"
FORMS = [
    *(f"{name}({{}})" for name in UNARY.split()),
    *[f"({{}} {sign} {{}})" for sign in "+-*/"] * 5,
    *["({} // {})", "({} % {})", "({} ** 2)", "({} ** 3)", "(abs({}) ** {})", "(-{})", "clip({}, -1, {})"],
    *["maximum({}, {})", "minimum({}, {})", "where({} < {}, {}, {})", "where({} != {}, {}, 0.5)"] * 2,
    *["(({} >= {}) * {})", "where(isnan({}), 1.5, {})"],
]
# The same text, as NumPy reads it.
NAMES = {
    **{name: getattr(np, name) for name in (*UNARY.split(), "maximum", "minimum", "where", "clip", "isnan")},
    **{
        name: lambda x, axes, keep, name=name: getattr(np, name)(x, tuple(axes), keepdims=keep)
        for name in ("sum", "mean", "amax", "amin")
    },
}


def expression(rng, depth, names, reductions):
    if depth == 0:
        return rng.choice(names)
    if reductions and rng.random() < 0.15:
        name, axes = reductions.pop(), rng.choice([[0], [-1], [1], [0, 2], [1, -1]])
        return f"{name}(a * {expression(rng, depth - 1, names, reductions)}, {axes}, True)"
    form = rng.choice(FORMS)
    # The first operand is a tensor, since Python's own numbers raise where NumPy's give NaN.
    operands = [expression(rng, depth - 1, names, reductions)]
    for _ in range(form.count("{}") - 1):
        other = expression(rng, rng.randrange(depth), names, reductions)
        operands.append(rng.choice(["2", "0.75", "(-3)", "k"]) if rng.random() < 0.25 else other)
    return form.format(*operands)


def definition(seed):
    rng, names, lines = random.Random(seed), ["a", "b", "c"], []
    reductions = rng.choices(["sum", "mean", "amax", "amin"], k=5)
    for name in ("p", "q", *(f"y{number}" for number in range(OUTPUTS))):
        lines.append(f"{name} = {expression(rng, rng.randint(1, 3), names, reductions)}")
        names += [name] if name in "pq" or rng.random() < 0.2 else []
    outputs = " ".join(f"y{number}" for number in range(OUTPUTS))
    return define(f"Random{seed}", "\n".join(lines), "a b:float16 c", outputs, attrs=[attr("k", "float", 1.25)])


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("random"), [definition(seed) for seed in SEEDS])


def compare(op, compute_with):
    rng, tight = np.random.default_rng(0), []
    for shapes in SHAPES:
        inputs = {
            port.name: rng.normal(size=shape).astype(port.dtypes[0].value)
            for port, shape in zip(op.inputs, shapes, strict=True)
        }
        inputs["a"].flat[:2] = 0, 1
        scope = {**NAMES, **{name: array.astype(np.float32) for name, array in inputs.items()}, "k": 1.25}
        expected = evaluate(op, [port.dtypes[0] for port in op.ports], inputs, {})
        with np.errstate(all="ignore"):
            exec(op.compute, scope)
            for port, got, (_, slack) in zip(op.outputs, compute_with(inputs, expected), expected, strict=True):
                want = scope[port.name]
                assert got.shape == want.shape
                allowed = slack + 1e-6 + 1e-5 * abs(np.nan_to_num(want, posinf=0, neginf=0))
                right = (
                    (got == want) | (np.isnan(got) & np.isnan(want)) | (abs(got - want) <= allowed) | np.isinf(slack)
                )
                assert right.all(), f"{port.name}: {got[~right][:3]} for {want[~right][:3]} in\n{op.compute}"
                tight.append(np.mean(slack <= 1e-3 * (1 + abs(np.nan_to_num(want)))))
    assert np.mean(tight) > 0.75


@pytest.mark.parametrize("seed", range(8))
def test_the_reference_agrees_with_numpy(tmp_path, seed):
    compare(read(tmp_path, definition(seed)), lambda inputs, expected: [value for value, _ in expected])


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("seed", SEEDS)
def test_kernels_agree_with_numpy(tmp_path, operators, seed, target):
    compare(read(tmp_path, definition(seed)), lambda inputs, expected: operators(target)[f"Random{seed}"](**inputs))
