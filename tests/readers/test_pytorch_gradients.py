"""What a function says about its backward pass. Autograd judges each derived gradient."""

import subprocess
import sys

import numpy as np
import pytest

from msopgen.formula.reference import evaluate
from msopgen.readers import read_definitions
from tests.readers.test_pytorch import written
from tests.support.frameworks import need
from tests.support.projects import run_cli

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:To copy construct")]
EXAMPLES = "\nget_inputs = lambda: [torch.rand(4, 6)]"
REVERSED = """
class Reversed(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x * 1.0)
    backward = staticmethod(lambda ctx, g: -g)
reverse = Reversed.apply
"""


def function(body):
    return "def f(x):\n    " + body.replace("\n", "\n    ") + EXAMPLES


def generated(folder, text, *options):
    need("torch")
    return run_cli("gen", "-i", f"{written(folder, text)}:f", "-c", "aicpu", *options, "-out", folder / "project")


@pytest.mark.parametrize(
    ("body", "compute"),
    [
        ("q = x.round()\nreturn x + (q - x).detach()", "q = rint(x)\ny = x + detach(q - x)"),
        ("return x * x.data.sin() * x.exp().detach_()[:, :1] + torch.tensor(x)", None),
        (
            "with torch.no_grad():\n    s = x.abs().amax(-1, True)\n    s += 1\nreturn x / s",
            "s = amax(abs(x), -1, true)\ns = s + 1\ny = x / detach(s)",
        ),
        (
            "with torch.no_grad():\n    a = x.sin()\n    with torch.enable_grad():\n        b = a * x\n"
            "return b * x.sin()",
            None,
        ),
        ("s = x.abs().detach().clamp_(min=0.5).add_(1)\nz = x.detach().clone()\nz[0] = x[1]\nreturn x * z / s", None),
        ("return F.embedding(torch.arange(3), x, padding_idx=1)", None),
    ],
)
def test_a_derived_gradient_stops_where_autograd_does(tmp_path, body, compute):
    assert (result := generated(tmp_path, function(body), "--gradient")).code == 0, result.err
    import torch

    forward, backward = (read_definitions(tmp_path / f"project/ops/{n}.yaml").operators[0] for n in ("f", "f_grad"))
    assert compute in (None, forward.compute.strip())
    exec((tmp_path / "f.py").read_text(), names := {})
    x = torch.linspace(-2, 3, 24).reshape(4, 6).requires_grad_()
    y = names["f"](x)
    y.backward(g := torch.linspace(1, 2, y.numel()).view_as(y))
    arrays = {"x": x.detach().numpy(), backward.inputs[0].name: g.numpy()}
    for op, want in ((forward, y.detach()), (backward, x.grad)):
        (got,) = evaluate(op, [port.dtypes[-1] for port in op.ports], arrays, {}, slack=False)
        np.testing.assert_allclose(got.value, want, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (REVERSED + function("return reverse(x).tanh()"), "Reversed.backward at f.py:8"),
        (function("y = x * 2\nif y.requires_grad:\n    y.register_hook(torch.neg)\nreturn y"), "the hook at f.py:8"),
        (function("y = x * 2\ny.data = y.data.sign()\nreturn y"), "does not see at f.py:7"),
        (function("y = x * 2\nwith torch.no_grad():\n    y[0].clamp_(0, 1)\nreturn y"), "does not see at f.py:8"),
        ("f = nn.Tanh()\nf.register_full_backward_hook(lambda *_: None)" + EXAMPLES, "the hook at f.py:6"),
    ],
)
def test_a_backward_of_the_users_own_is_refused_then_and_later(tmp_path, text, words):
    refused = generated(tmp_path, text, "--gradient")
    assert refused.code == 1 and words in refused.out + refused.err
    assert generated(tmp_path, text).code == 0
    definition = tmp_path / "project/ops/f.yaml"
    definition.write_text(definition.read_text() + "gradient: auto\n")
    refused = run_cli("update", tmp_path / "project")
    assert refused.code == 1 and words in refused.out + refused.err


def test_the_gradient_is_tested_against_autograd(tmp_path):
    body = "return F.hardtanh(x) + x + (x.round() - x).detach()"
    assert generated(tmp_path, function(body), "--gradient").code == 0

    def tested():
        command = [sys.executable, "-m", "msopgen", "test", tmp_path / "project", "-k", "gradient and float"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert (right := tested()).returncode == 0 and "2 passed" in right.stdout, right.stdout
    written(tmp_path, function(body.replace(".detach()", "")))
    assert (wrong := tested()).returncode == 1 and "but autograd gives" in wrong.stdout
    test_file = tmp_path / "project/tests/test_f.py"
    test_file.write_text(test_file.read_text().replace("check(reference)", "check()"))
    assert "finite differences see no `detach`" in (by_formula := tested()).stdout and "failed" not in by_formula.stdout
