"""Seeded random formulas, judged by running their own text with NumPy. FORMULA_SEEDS="0 50" tries more kernels."""

import os
from functools import cache

import pytest

from msopgen.formula.reference import evaluate
from tests.formula.random_formulas import check, random_operator
from tests.formula.support import Loader, read

SEEDS = range(*map(int, os.environ.get("FORMULA_SEEDS", "0 2").split()))
seeded = cache(random_operator)


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 40))])
def test_the_reference_agrees_with_numpy(tmp_path, seed):
    definition, calls = seeded(seed)
    op = read(tmp_path, definition)
    dtypes = [port.dtypes[0] for port in op.ports]
    check(definition, calls, lambda *given: [item.value for item in evaluate(op, dtypes, *given, slack=False)])


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_ai_cpu_agrees_with_numpy(tmp_path, seed):
    definition, calls = seeded(seed, 30)
    kernel = Loader(tmp_path, [definition])("aicpu")[definition["op"]]
    check(definition, calls, lambda inputs, attrs: kernel(**inputs, **attrs))
