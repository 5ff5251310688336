"""`gradient: auto`: what it derives, against PyTorch's autograd, and how a project keeps it."""

import numpy as np
import pytest

import msopgen
from msopgen.formula.reference import evaluate
from msopgen.project.reading import open_project
from tests.formula.random_formulas import random_operator
from tests.formula.support import define, generate
from tests.support.kernels import attr, port, replace
from tests.support.projects import run_cli, snapshot, write_definition


def with_gradient(folder, definition):
    root = generate(folder, definition | {"gradient": "auto"}, "aicpu")
    forward = open_project(root).entry(definition["op"]).op
    return root, forward, open_project(root).entry(forward.gradient.op).op


def in_numpy(op):
    dtypes = [tensor.dtypes[0] for tensor in op.ports]
    names = [tensor.name for tensor in op.inputs]
    return lambda *arrays, **attrs: [
        item.value for item in evaluate(op, dtypes, dict(zip(names, arrays, strict=True)), attrs, slack=False)
    ]


def compare(forward, backward, inputs, attrs, outputs, text=None):
    from tests.formula.in_torch import gradients

    rng, link = np.random.default_rng(0), forward.gradient
    shapes = {tensor.name: np.shape(output) for tensor, output in zip(forward.outputs, outputs, strict=True)}
    arriving = {name: np.float32(rng.normal(size=shapes[name])) for name, is_gradient in link.inputs if is_gradient}
    given = {name: array for name, array in inputs.items() if array is not None}
    wanted = [name for name in link.outputs if name in given]
    found = backward(*((arriving if is_gradient else inputs)[name] for name, is_gradient in link.inputs), **attrs)
    found = dict(zip(link.outputs, [found] if isinstance(found, np.ndarray) else found, strict=True))
    for name, want in zip(wanted, gradients(text or forward.compute, given, attrs, arriving, wanted), strict=True):
        assert found[name].shape == want.shape
        tolerance = 2e-3 if found[name].dtype == np.float16 else 1e-4
        np.testing.assert_allclose(
            found[name],
            want,
            tolerance,
            tolerance * (1 + np.nanmax(abs(want), initial=0)),
            err_msg=f"{name} in\n{forward.compute}",
        )


@pytest.mark.parametrize(
    ("seed", "compiled"),
    [(0, False), (1, False), *(pytest.param(seed, seed == 2, marks=pytest.mark.slow) for seed in range(2, 30))],
)
def test_random_formulas_agree_with_autograd(tmp_path, seed, compiled):
    pytest.importorskip("torch")
    from tests.formula.in_torch import WITHOUT

    definition, calls = random_operator(seed, 10, WITHOUT, floats=50)
    # So that every formula has a gradient.
    definition["compute"] += "\nz = a * c"
    definition["output_desc"].append(port("z", "float32"))
    root, forward, backward = with_gradient(tmp_path, definition)
    for call in calls:
        call.outputs.append(call.inputs["a"])
        compare(forward, msopgen.load(root)[backward.name] if compiled else in_numpy(backward), *call)


@pytest.mark.parametrize(
    "compute",
    [
        "l = (x - w) ** 2\ny = mean(l) if k == 0 else sum(l, 0) if k == 1 else transpose(l)",
        "y = x * exp(b) if present(b) else -x",
        "s = softmax(x * w, -1)\ny = x * detach(s) + s / detach(x * x + k + 1) + detach(w)",
        "y = x * (b[::-1] if present(b) else w)",
        "y = prod(x - x[1, 1], -1) + cumprod(x - x[0, 2], 1)[:, -1] + prod(x * (index(x, 1) > k), 1)",
        "y = scatter_add(x, index(x, 1) // 2, w * x, 1) + scatter_add(x, index(x, 1) * 0, w, 1)",
        "y = w @ transpose(x) + x @ w + w @ w + (x[None] @ transpose(x))[0, 0]",
        "u, v = split(x, 2, -1); p, q, r = split(x, 3, 0); y = u * sin(v) + q[:, :2]",
        "y = abs(w) ** x + x % w + logsumexp(x, 0) + clip(x, low=0) + x / w",
    ],
)
def test_branches_optional_inputs_and_zeros(tmp_path, compute):
    pytest.importorskip("torch")
    _, forward, backward = with_gradient(tmp_path, define("Op", compute, "x w b?", attrs=[attr("k", "int")]))
    x, (w, b) = np.float32(np.random.default_rng(0).normal(size=(3, 4))), np.float32([[1, -2, 3, 4], [0.5, 1, 2, -1]])
    for k, bias in enumerate([b, None, b]):
        inputs = {"x": x, "w": w, "b": bias}
        text = compute.replace("present(b)", str(bias is not None)).replace("clip(x, low", "clamp(x, min")
        text = text.replace("* 0, w,", "* 0, w + 0 * x,")  # PyTorch does not broadcast it
        compare(forward, in_numpy(backward), inputs, {"k": k}, in_numpy(forward)(x, w, bias, k=k), text)


def test_the_derived_formula_reads_as_one_would_write_it(tmp_path):
    _, _, backward = with_gradient(
        tmp_path, define("Op", "y = softmax(x * k, -1)", dtypes="float32 int32", attrs=[attr("k", "int")])
    )
    assert backward.compute == "y = softmax(x * k, -1)\ngrad_x = y * (grad_y - sum(grad_y * y, -1, true)) * k"
    assert [(each.name, len(each.dtypes)) for each in backward.ports] == [("grad_y", 1), ("x", 1), ("grad_x", 1)]


def test_update_follows_the_formula_and_keeps_edits(tmp_path):
    root, _, _ = with_gradient(tmp_path / "edited", define("Scale", "y = 2 * x"))
    replace(root / "ops/scale.yaml", "y = 2 * x", "y = sin(x)")
    assert run_cli("check", root).code == 1
    assert run_cli("update", root).code == 0
    fresh, _, _ = with_gradient(tmp_path / "fresh", define("Scale", "y = sin(x)"))
    files = [
        {path: text for path, text in snapshot(each).items() if not path.startswith(".msopgen")}
        for each in (root, fresh)
    ]
    assert files[0] == files[1] and msopgen.update(root).changes == ()

    replace(root / "ops/scale_grad.yaml", "grad_y * cos(x)", "grad_y")
    assert run_cli("update", root).code == 0 and "Cos" not in (root / "cpukernel/impl/scale_grad_formula.h").read_text()
    replace(root / "ops/scale.yaml", "y = sin(x)", "y = exp(x)")
    run = run_cli("update", root)
    assert run.code != 0 and "definition-conflict" in run.err
    assert run_cli("update", root, "--on-conflict", "take").code == 0
    assert "exp(x)" in (root / "ops/scale_grad.yaml").read_text()

    (root / "ops/scale_grad.yaml").unlink()
    assert run_cli("update", root).code == 0 and (root / "ops/scale_grad.yaml").exists()


@pytest.mark.parametrize("suffix", ["json", "xlsx"])
def test_it_survives_a_conversion(tmp_path, suffix):
    path = write_definition(tmp_path, define("Scale", "y = 2 * x", gradient="auto"))
    assert run_cli("convert", "-i", path, "-out", tmp_path / f"again.{suffix}").code == 0
    assert run_cli("gen", "-i", tmp_path / f"again.{suffix}", "-c", "aicpu", "-out", tmp_path / "p").code == 0
    assert "grad_x = grad_y * 2" in (tmp_path / "p/ops/scale_grad.yaml").read_text()


@pytest.mark.parametrize(
    ("definitions", "words"),
    [
        ([define("Op", "", gradient="auto")], "needs a formula"),
        ([define("Op", "y = x", gradient="atuo")], "`auto` or a mapping"),
        ([define("Op", "y = floor(x)", gradient="auto")], "no output of floats changes"),
        ([define("Op", "x = 2 * x", outputs="x", gradient="auto")], "`x` changes in place"),
        ([define("Op", "y = x", dtypes="complex64", gradient="auto")], "may be complex"),
        (
            [
                define("Op", "y = concatenate(x)", gradient="auto")
                | {"input_desc": [port("x", "float32", param_type="dynamic")]}
            ],
            "is dynamic",
        ),
        ([define("Op", "y = x", gradient="auto"), define("OpGrad", "y = -x")], "which it did not derive"),
    ],
)
def test_what_cannot_be_derived_is_refused(tmp_path, definitions, words):
    run = run_cli("gen", "-i", write_definition(tmp_path, definitions), "--all", "-c", "aicpu", "-out", tmp_path / "p")
    assert run.code == 1 and words in run.err and not (tmp_path / "p").exists()


def test_it_keeps_pytorch_s_sign(tmp_path):
    _, _, backward = with_gradient(tmp_path, define("Op", "y = torch.sign(x) * x"))
    assert "torch.sign(x)" in backward.compute


def test_an_option_of_gen_asks_for_it(tmp_path):
    path = write_definition(tmp_path, define("Op", "h = size(x, -1) // 2\ny = x[..., :h] * x[..., h:]"))
    assert msopgen.generate(path, tmp_path / "p", compute_unit="aicpu", gradient=True).ok
    backward = open_project(tmp_path / "p").entry("OpGrad").op
    assert backward.compute.count("concatenate") == 1
    (found,) = in_numpy(backward)(np.float32([1, 10]), np.float32([1, 2, 3, 4]))
    assert found.tolist() == [3, 40, 1, 20]
    with pytest.raises(msopgen.MsopgenError, match="no formula"):
        msopgen.generate(
            write_definition(tmp_path, define("Op", "")), tmp_path / "q", compute_unit="aicpu", gradient=True
        )
