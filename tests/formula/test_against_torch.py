"""Operators as contests and courses set them, against PyTorch's own."""

import numpy as np
import pytest

from tests.formula.support import Loader, define
from tests.support.kernels import attr

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.slow

F = torch.nn.functional
TOLERANCES = {"float32": 2e-5, "float16": 2e-3, "bfloat16": 1.6e-2}
SHAPES = [(3, 1031), (), (0,), (2, 0, 3), (5, 7, 9), (2, 9001)]
OPERATORS = [
    (
        define("Softmax", "e = exp(x - amax(x, dim, true))\ny = e / sum(e, dim, true)", attrs=[attr("dim", "int")]),
        [{"dim": -1}, {"dim": 0}],
        lambda x, dim: torch.softmax(x, dim),
    ),
    (
        define(
            "LayerNorm",
            "d = x - mean(x, -1, true)\ny = d * rsqrt(mean(d ** 2, -1, true) + 1e-5) * gamma",
            "x gamma",
            dtypes="float16",
        ),
        [{}],
        lambda x, gamma: F.layer_norm(x, x.shape[-1:]) * gamma,
    ),
    (
        define(
            "HuberLoss",
            "d = abs(x - t)\nh = where(d < delta, 0.5 * d ** 2, delta * (d - 0.5 * delta))\n"
            "y = h if reduction == 'none' else mean(h) if reduction == 'mean' else sum(h)",
            "x t",
            attrs=[attr("reduction", "string"), attr("delta", "float")],
        ),
        [{"reduction": name, "delta": 0.75} for name in ("none", "mean", "sum")],
        lambda x, t, **options: F.huber_loss(*torch.broadcast_tensors(x, t), **options),
    ),
]


def random_array(shape, dtype, rng, special):
    if np.dtype(dtype).kind in "biu":
        return np.asarray(rng.integers(0, 2, shape) if dtype == "bool" else rng.integers(-100, 100, shape)).astype(
            dtype
        )
    values = np.asarray(rng.normal(size=shape) * 2)
    if special and values.size > 20:
        values.flat[rng.choice(20, 5, replace=False)] = [np.inf, -np.inf, np.nan, 0, 60]
    return values.astype(dtype)


def compare_with_torch(function, dtypes, attrs, reference, shapes=SHAPES, make=random_array):
    """Gives the number of calls compared. The last input is broadcast in some."""
    rng, calls = np.random.default_rng(0), 0
    for shape, special in [(shapes[0], True), *((shape, False) for shape in shapes)]:
        arrays = [make(shape, dtype, rng, special) for dtype in dtypes]
        if len(arrays) > 1 and shape == shapes[-1]:
            arrays[-1] = arrays[-1][0]
        tensors = [torch.from_numpy(a if a.dtype.kind in "biu" else a.astype(np.float32)) for a in arrays]
        for options in attrs:
            try:
                wanted = reference(*tensors, **options)
            except (RuntimeError, IndexError):
                assert 0 in shape or not shape
                continue
            found = function(*arrays, **options)
            for got, want in zip(
                *(item if isinstance(item, tuple) else (item,) for item in (found, wanted)), strict=True
            ):
                tolerance = TOLERANCES.get(got.dtype.name, 0)
                with np.errstate(all="ignore"):
                    want = want.numpy().astype(got.dtype).astype(np.float64)
                assert got.shape == want.shape, f"{shape} {options}"
                got = got.astype(np.float64)
                np.testing.assert_allclose(got, want, tolerance, tolerance / 10, err_msg=f"{shape} {options}")
            calls += 1
    return calls


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("torch"), [definition for definition, _, _ in OPERATORS])


@pytest.mark.parametrize("target", ["aicpu", "ascend310b"])
@pytest.mark.parametrize(("definition", "attrs", "reference"), OPERATORS, ids=[row[0]["op"] for row in OPERATORS])
def test_agrees_with_torch(operators, target, definition, attrs, reference):
    for dtypes in zip(*(port["type"] for port in definition["input_desc"]), strict=True):
        assert compare_with_torch(operators(target)[definition["op"]], dtypes, attrs, reference) >= 4
