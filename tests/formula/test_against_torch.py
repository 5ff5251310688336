"""The contests' operators against PyTorch's own, on AI CPU and on the three chips.

Each dtype is a build for a chip, so the chips share an operator's dtypes out. FORMULA_ALL_DTYPES=1 gives each all.
"""

import os
import warnings

import ml_dtypes  # noqa: F401
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from tests.formula.contest_operators import OPERATORS  # noqa: E402
from tests.formula.support import CHIPS, TARGETS, Loader  # noqa: E402

pytestmark = pytest.mark.slow

TOLERANCES = {"float32": 2e-5, "float16": 1e-3, "bfloat16": 8e-3}
SPECIAL = [np.inf, -np.inf, np.nan, 0, -0.0, 1, -1, 2, -0.5]
SHAPES = [(3, 1031), (), (0,), (2, 0, 3), (5, 7, 9), (2, 20011)]


def random_array(shape, dtype, rng):
    if dtype == "bool":
        return np.asarray(rng.random(shape) < 0.5)
    return np.asarray(rng.normal(size=shape) * (40 if "int" in dtype else 2)).astype(int if "int" in dtype else float)


def arguments(operator, dtypes, rng):
    """Every shape; then the later inputs as rows, columns and scalars; then every pair of special values."""
    count = len(dtypes)
    shapes = [[shape] * count for shape in SHAPES] + [
        [(33, 67), *[part] * (count - 1)] for part in [(67,), (33, 1), ()]
    ]
    for row in [*shapes[: len(SHAPES) if count == 1 else None], [(12, 9)] * count]:
        row = [row[0], *[row[0][-1:]] * (count - 1)] if operator.is_rowwise else row
        arrays = [random_array(shape, dtype, rng) for shape, dtype in zip(row, dtypes, strict=True)]
        floats = [array for array in arrays if array.shape == (12, 9) and array.dtype.kind == "f"]
        for array, values in zip(floats, np.meshgrid(SPECIAL, SPECIAL, indexing="ij"), strict=False):
            array[:9] = values
        if len(floats) == 1:
            floats[0][9, :3] = SPECIAL[:3]
        yield [array.astype(dtype) for array, dtype in zip(arrays, dtypes, strict=True)]


def rows_of(definition, target):
    rows = list(zip(*(port["type"] for port in definition["input_desc"]), strict=True))
    if target == "aicpu":
        return rows
    if os.environ.get("FORMULA_ALL_DTYPES"):
        return [row for row in rows if target != "ascend310p" or "bfloat16" not in row]
    # The third is bfloat16, if any is, which the 310P lacks.
    return (rows * 2)[: max(len(rows), 3)][("ascend310p", *CHIPS[:2]).index(target) :: 3]


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("torch"), [operator.definition for operator in OPERATORS], CHIPS[:2])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.definition["op"])
def test_agrees_with_torch(operators, operator, target):
    # A project that names the 310P may not have bfloat16. The code is the same, so this one serves for the rest.
    warnings.filterwarnings("ignore", "(?s).*would build no kernel")
    function, rng = operators(target)[operator.definition["op"]], np.random.default_rng(0)
    for dtypes in rows_of(operator.definition, target):
        for arrays in arguments(operator, dtypes, rng):
            tensors = [torch.from_numpy(a if a.dtype.kind in "biu" else a.astype(np.float32)) for a in arrays]
            for options in operator.options:
                label = f"{dtypes} {[array.shape for array in arrays]} {options}"
                if isinstance(options.get("dim"), list) and not arrays[0].ndim:
                    continue  # PyTorch lets a scalar have an axis, and the rule `reduce` does not
                got, want = function(*arrays, **options), operator.reference(*tensors, **options).numpy()
                assert got.shape == want.shape, label
                tolerance = TOLERANCES.get(got.dtype.name, 0)
                with np.errstate(all="ignore"):
                    want = want.astype(got.dtype).astype(np.float64)
                if target == "ascend310p" and not all(np.isfinite(np.asarray(each)).all() for each in (want, *tensors)):
                    continue  # it has no infinity and no NaN
                np.testing.assert_allclose(got.astype(np.float64), want, tolerance, tolerance / 10, err_msg=label)
