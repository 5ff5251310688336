"""The manual's cookbook and the contests' tasks against PyTorch's own operators.

Each dtype is a build, so the targets share an operator's dtypes out. FORMULA_ALL_DTYPES=1 gives each all.
"""

import os
import re
from pathlib import Path

import ml_dtypes  # noqa: F401
import numpy as np
import pytest
import yaml

torch = pytest.importorskip("torch")

from tests.formula.contest_tasks import FOR_310B, TASKS, Task, along_axes, ids  # noqa: E402
from tests.formula.support import Loader  # noqa: E402

pytestmark = pytest.mark.slow

F = torch.nn.functional
EVERYTHING = bool(os.environ.get("FORMULA_ALL_DTYPES"))
TOLERANCES = {"float32": 2e-5, "float16": 1e-3, "bfloat16": 8e-3}
PAGE = (Path(__file__).parents[2] / "docs/formulas.md").read_text(encoding="utf-8")
RECIPES = {item["op"]: item for item in yaml.safe_load(re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[-1])}
ROWS = [(3, 64), (2, 37, 130), (2, 20010)]


def add_rms_norm(x1, x2, gamma):
    x = x1 + x2
    return F.rms_norm(x, gamma.shape, gamma, 1e-6), torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6), x


def rotary_embedding(x, cos, sin):
    a, b = x.chunk(2, -1)
    return x * cos + torch.cat([-b, a], -1) * sin


def per_token_quant(x):
    scale = x.float().abs().amax(-1, keepdim=True) / 127
    return (x.float() / scale).round(), scale


def rms_norm_grad(grad_y, x, gamma):
    x, gamma = x.requires_grad_(), gamma.requires_grad_()
    return torch.autograd.grad(F.rms_norm(x, gamma.shape, gamma, 1e-6), (x, gamma), grad_y)


def by_rows(name, reference, tensors=1, rows=0):
    calls = [([shape] * tensors + [shape[-1:]] * rows, {}) for shape in ROWS]
    return Task(
        RECIPES.get(name) or RECIPES["RmsNorm"] | {"op": name, "input_desc": RECIPES["AddRmsNorm"]["input_desc"]},
        reference,
        calls,
    )


COOKBOOK = [
    by_rows("Softmax", lambda x: torch.softmax(x, -1)),
    by_rows("CausalSoftmax", lambda x: torch.softmax(x.masked_fill(torch.ones_like(x).triu(1) > 0, -torch.inf), -1)),
    by_rows("LayerNorm", lambda x, gamma, beta: F.layer_norm(x, gamma.shape, gamma, beta, 1e-6), rows=2),
    by_rows("RmsNorm", lambda x, gamma: F.rms_norm(x, gamma.shape, gamma, 1e-6), rows=1),
    by_rows("RmsNormGrad", rms_norm_grad, 2, 1),
    by_rows("AddRmsNorm", add_rms_norm, 2, 1),
    by_rows("SwiGlu", lambda x: F.silu(x.chunk(2, -1)[0]) * x.chunk(2, -1)[1]),
    Task(RECIPES["RotaryEmbedding"], rotary_embedding, [([shape, shape[-2:], shape[-2:]], {}) for shape in ROWS]),
    by_rows("PerTokenQuant", per_token_quant),
    Task(RECIPES["ArgMax"], lambda x, axis: x.argmax(axis), [(x, {"axis": on["dim"]}) for x, on in along_axes()]),
    Task(
        RECIPES["Embedding"],
        lambda table, at: F.embedding(at, table),
        [([(50, n), ids(50, (3, 9))], {}) for n in (1, 70, 9000)],
    ),
]


@pytest.fixture(scope="module")
def cookbook(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("cookbook"), list(RECIPES.values()), ["ascend910b"])


def filled(given, dtype, rng):
    if isinstance(given, list):
        return [filled(shape, dtype, rng) for shape in given]
    if isinstance(given, np.ndarray):
        return given.astype(dtype)
    numbers = np.asarray(rng.normal(size=given))
    return (numbers > 0 if dtype == "bool" else (numbers * 20).astype(int) if "int" in dtype else numbers).astype(dtype)


def in_torch(array):
    if isinstance(array, list):
        return list(map(in_torch, array))
    return torch.from_numpy(array.astype(np.int64 if array.dtype.kind in "biu" else np.float64))


def compare(function, task, turn):
    types = [
        [port["type"]] * 16 if isinstance(port["type"], str) else port["type"] for port in task.definition["input_desc"]
    ]
    rows, rng = list(zip(*types, strict=False)), np.random.default_rng(0)
    for dtypes in rows if EVERYTHING else [rows[turn % len(rows)]]:
        for given, attrs in task.calls:
            arrays = [filled(item, dtype, rng) for item, dtype in zip(given, dtypes, strict=True)]
            wanted = task.reference(*map(in_torch, arrays), **attrs)
            results = function(*arrays, **attrs)
            pairs = zip(results, wanted, strict=True) if isinstance(wanted, tuple) else [(results, wanted)]
            for got, want in pairs:
                tolerance, label = TOLERANCES.get(got.dtype.name, 0), f"{dtypes} {given} {attrs}"
                assert got.shape == want.shape, label
                want = want.numpy().astype(got.dtype).astype(float)
                if task.definition["op"] == "PerTokenQuant" and got.dtype == np.int8:  # a tie may round either way
                    assert np.mean(got != want) < 1e-3 and np.all(abs(got - want) <= 1), label
                else:
                    np.testing.assert_allclose(got.astype(float), want, tolerance, tolerance / 2, err_msg=label)


@pytest.mark.parametrize("target", ["aicpu", "ascend910b"])
@pytest.mark.parametrize("recipe", COOKBOOK, ids=lambda recipe: recipe.definition["op"])
def test_the_cookbook(cookbook, recipe, target):
    assert RECIPES.keys() < {each.definition["op"] for each in COOKBOOK}
    compare(cookbook(target)[recipe.definition["op"]], recipe, target == "aicpu")


@pytest.mark.parametrize("target", ["aicpu", "chip"] if EVERYTHING else ["chip"])
@pytest.mark.parametrize("turn", range(len(TASKS)), ids=[task.definition["op"] for task in TASKS])
def test_a_contests_task(tmp_path, turn, target):
    definition = TASKS[turn].definition
    if target == "chip":
        target = "ascend310b" if definition["op"] in FOR_310B else "ascend910b"
    compare(Loader(tmp_path, [definition], [target])(target)[definition["op"]], TASKS[turn], turn)
