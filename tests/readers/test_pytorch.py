"""`-i FILE.py:NAME`. PyTorch's own results judge each formula."""

import subprocess
import sys
from itertools import compress, product
from textwrap import dedent

import numpy as np
import pytest

from msopgen.formula.reference import evaluate
from msopgen.readers import read_definitions
from tests.support.frameworks import need
from tests.support.projects import run_cli

HEAD = "import math\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
RMS_NORM = """
def rms_norm(x, weight, eps=1e-6):
    variance = x.float().pow(2).mean(-1, keepdim=True)
    return weight * (x * torch.rsqrt(variance + eps)).to(x.dtype)

def get_inputs():
    return [torch.rand(1, 1 << 20, 1 << 20, device="cuda"), torch.rand(1 << 20)]
"""


def written(folder, text):
    (folder / "f.py").write_text(HEAD + dedent(text))
    return folder / "f.py"


def reading_of(folder, text, name="f"):
    need("torch")
    return read_definitions(f"{written(folder, text)}:{name}", runs_python=True)


def operator_of(folder, text, name="f"):
    reading = reading_of(folder, text, name)
    assert reading.operators, reading.diagnostics
    return reading.operators[0]


def test_nothing_runs_the_file_unasked(tmp_path):
    (tmp_path / "f.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    (tmp_path / "f.yaml").write_text(
        "{op: F, input_desc: [{name: x, type: float}], output_desc: [{name: y, type: float}], compute: y = x,"
        " origin: {torch: 'f.py:f'}}"
    )
    project = tmp_path / "deep" / "project"
    for command in (["check", f"{tmp_path}/f.py:f"], ["gen", "-i", tmp_path / "f.py", "-c", "aicpu", "-out", project]):
        result = run_cli(*command)
        assert result.code == 1 and "-i FILE.py:NAME" in result.out + result.err
    assert run_cli("convert", "-i", tmp_path, "-out", tmp_path / "none.yaml").code == 1
    assert run_cli("convert", "-i", tmp_path / "f.yaml", "-out", tmp_path / "f.xlsx").code == 0
    assert run_cli("gen", "-i", tmp_path / "f.xlsx", "-c", "aicpu", "-out", project).code == 0
    assert run_cli("update", project).code == run_cli("check", project).code == 0
    assert 'torch_reference(__file__, "../../../f.py:f")' in (project / "tests/test_f.py").read_text()
    assert not (tmp_path / "ran").exists()


def test_tests_of_other_operators_do_not_import_torch():
    code = "import sys, msopgen.testing, msopgen.project.generation; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_the_formula_has_the_functions_names_and_no_size_of_its_examples(tmp_path):
    op = operator_of(tmp_path, RMS_NORM, "rms_norm")
    assert op.name == "RmsNorm"
    assert op.compute == "variance = mean(x ** 2, -1, true)\ny = weight * (x * rsqrt(variance + eps))"
    assert [rule.text for rule in op.requires] == ["weight == x[-1:]"]
    assert [(attr.name, attr.default) for attr in op.attrs] == [("eps", 1e-6)]
    assert {tuple(dtype.value for dtype in port.dtypes) for port in op.ports} == {("float16", "float32")}
    assert [path.name for path in tmp_path.iterdir()] == ["f.py"]


@pytest.mark.slow
def test_a_modules_weights_are_inputs_and_its_sizes_follow_them(tmp_path):
    text = "Model = nn.LayerNorm\nget_init_inputs = lambda: [768]\nget_inputs = lambda: [torch.rand(4, 768)]"
    op = operator_of(tmp_path, text, "Model")
    assert [port.name for port in op.inputs] == ["input", "weight", "bias"]
    assert [(part.name, part.text) for part in op.lets] == [("normalized_shape", "input[-1]")]
    assert [attr.name for attr in op.attrs] == ["eps"]


@pytest.mark.slow
def test_what_the_trace_assumed_is_required(tmp_path):
    text = """
    def f(x, k=2.0):
        return x * k / len(x) if x.size(1) > 4 and k > 1 else x

    get_inputs = lambda: [torch.rand(3, 8)]
    """
    requires = [rule.text for rule in operator_of(tmp_path, text).requires]
    assert requires == ["rank(x) == 2 and x[0] == 3", "x[1] > 4", "k > 1.0"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    [
        "x @ y.T / math.sqrt(x.size(-1)) + F.scaled_dot_product_attention(x, y, y, is_causal=True)[:, :1]",
        "F.glu(x), torch.cat(x.chunk(2, -1)[::-1], -1), x.roll(1, 1), F.pad(x, (1, -2), value=3), x.repeat(2, 1)",
        "F.cross_entropy(x, ids), x[ids % 2], x.gather(1, ids[:, None]), x[torch.arange(x.size(0)), ids]",
        "x.std(1), *x.max(0), x.norm(3), F.normalize(x), F.huber_loss(x, y), F.group_norm(x, 2), x.flip(0).cumsum(1)",
        "torch.einsum('ij,kj->ki', x, y), torch.einsum('ij,ik->jk', x, y), torch.einsum('ij,ij->i', x, y)",
        "(x * 2).erfc().log(), x.log().sign()",
        "F.softshrink(x), F.selu(x), F.mish(x), torch.lerp(x, y, 0.3), x.fmod(y), (x > y) * ids[:, None] / 2",
        "(z := x.clone(), z[:, 1::2].mul_(y[:, ::2]), z[1:].add_(1), z[0].zero_(), z.masked_fill_(z > 1, 7))[0]",
    ],
)
def test_formulas_agree_with_pytorch_at_other_sizes(tmp_path, body):
    examples = "get_inputs = lambda: [torch.rand(16, 64), torch.rand(16, 64), torch.randint(0, 64, (16,))]"
    op = operator_of(tmp_path, f"def f(x, y, ids):\n    return {body}\n{examples}")
    import torch

    exec((tmp_path / "f.py").read_text(), names := {})
    rng = np.random.default_rng(0)
    arrays = {"x": rng.normal(size=(5, 12)), "y": rng.normal(size=(5, 12))}
    arrays = {name: array.astype(np.float32) for name, array in arrays.items()} | {"ids": rng.integers(0, 12, 5)}
    wanted = names["f"](*map(torch.from_numpy, arrays.values()))
    found = evaluate(op, [port.dtypes[-1] for port in op.ports], arrays, {}, slack=False)
    assert not any("64" in rule.text or "16" in rule.text for rule in op.requires)
    for got, want in zip(found, wanted if isinstance(wanted, tuple) else [wanted], strict=True):
        np.testing.assert_allclose(got.value, want.numpy(), rtol=1e-4, atol=1e-5, strict=True)


OPTIONAL = """
def f(q, k=None, bias: torch.Tensor | None = None, mask=None, *, normalize=False, scale=None):
    s = (q if k is None else k) * 2
    if bias is not None:
        s = s + bias
    if mask is not None:
        s = s.masked_fill(mask, torch.finfo(s.dtype).min)
    s = s.softmax(-1) if normalize else s
    return s, s.amax(-1)
"""


@pytest.mark.slow
def test_one_formula_serves_every_choice_of_optional_arguments(tmp_path):
    op = operator_of(tmp_path, OPTIONAL)
    import torch

    assert [port.optional for port in op.inputs] == [False, True, True, True]
    assert [(attr.name, attr.default) for attr in op.attrs] == [("normalize", False)]
    assert "(bias if present(bias) else 0)" in op.compute and op.compute.count("softmax") == 1
    exec((tmp_path / "f.py").read_text(), names := {})
    rng = np.random.default_rng(0)
    for column, dtype in enumerate((np.float16, np.float32)):
        # `k` would broadcast with `q`, which it only replaces.
        given = {name: rng.normal(size=shape).astype(dtype) for name, shape in {"k": (1, 5), "bias": 5}.items()}
        given |= {"mask": np.arange(5) < 2, "normalize": True}
        for chosen in product((False, True), repeat=4):
            arrays = dict(compress(given.items(), chosen), q=rng.normal(size=(3, 5)).astype(dtype))
            attrs = {"normalize": arrays.pop("normalize", False)}
            wanted = names["f"](**{name: torch.from_numpy(array) for name, array in arrays.items()}, **attrs)
            found = evaluate(op, [port.dtypes[column % len(port.dtypes)] for port in op.ports], arrays, attrs, False)
            for got, want in zip(found, wanted, strict=True):
                np.testing.assert_allclose(got.value.astype(dtype), want.numpy(), rtol=1e-2, atol=1e-3, strict=True)


@pytest.mark.slow
def test_an_argument_that_changes_the_outputs_stays_required(tmp_path):
    reading = reading_of(
        tmp_path, "def f(x, residual=None):\n    return x * 2 if residual is None else (x, residual + x)"
    )
    assert not any(port.optional for port in reading.operators[0].inputs)
    assert any("`residual` is a required input" in item.message for item in reading.diagnostics)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "compute", "requires"),
    [
        (
            "def f(x, n=32):\n    g = x.view(*x.shape[:-1], -1, n)\n    g = 1 / g\n    return g.view_as(x)",
            "g = reshape(x, shape(x)[:-1] + [-1, n])\ng = 1 / g\ny = reshape(g, shape(x))",
            ["rank(x) >= 2", "n >= 0", "x[-1] % n == 0"],
        ),
        (
            "def f(x, labels):\n    return x.gather(-1, labels.unsqueeze(-1))",
            "y = take_along_axis(x, expand_dims(labels, -1), -1)",
            ["rank(x) >= 2", "labels == x[:-1]"],
        ),
        (
            "def f(a, b):\n    old = a.clone()\n    a.copy_(b)\n    b.mul_(old)",
            "new_b = b * a\nold_b = b\na = old_b\nb = new_b",
            ["b == a"],
        ),
    ],
)
def test_the_text_is_plain_and_takes_any_rank(tmp_path, text, compute, requires):
    op = operator_of(tmp_path, text)
    assert (op.compute, [rule.text for rule in op.requires]) == (compute, requires)


@pytest.mark.slow
def test_nothing_stays_of_a_guess_at_a_modules_sizes(tmp_path):
    text = """
    class M(nn.Module):
        def __init__(self, dim):
            super().__init__()
            self.scale, self.eps, self.hidden = dim ** -0.5, 0.5, lambda: dim

        def forward(self, x):
            return x * self.scale + self.eps
    """
    attrs = operator_of(tmp_path, text, "M").attrs
    assert [(attr.name, attr.required, attr.default) for attr in attrs] == [("scale", True, None), ("eps", False, 0.5)]
    (error,) = reading_of(tmp_path, text.replace("+ self.eps", "+ self.hidden()"), "M").diagnostics
    assert "get_init_inputs" in error.help


@pytest.mark.slow
def test_a_function_with_no_examples_may_change_its_arguments(tmp_path):
    op = operator_of(tmp_path, "def f(p, m, lr: float):\n    old = m.clone()\n    m.mul_(2)\n    p -= lr * old")
    assert [port.name for port in op.outputs] == ["p", "m"] and op.attrs[0].required
    arrays = {"p": np.float32([1]), "m": np.float32([4])}
    found = evaluate(op, [port.dtypes[-1] for port in op.ports], arrays, {"lr": 0.5}, slack=False)
    assert [item.value.tolist() for item in found] == [[-1], [8]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("x.sort().values", "`torch.Tensor.sort` cannot be stated"),
        ("x if x.sum() > 0 else -x", "values into Python"),
        ("F.conv1d(x, x[..., None])", "conv1d` cannot be stated"),
        ("x[x > 0]", "depends on the mask"),
        ("F.dropout(x)", "dropout` cannot be stated: it is random"),
        ("x + missing", "NameError"),
        ("x +", "SyntaxError"),
    ],
)
def test_an_error_is_at_the_users_line(tmp_path, body, words):
    reading = reading_of(tmp_path, f"def f(x):\n    x = x + 1\n    return {body}")
    (error,) = reading.diagnostics
    assert not reading.operators and words in error.message
    assert (error.place.file, error.place.line) == (str(tmp_path / "f.py"), 7)


@pytest.mark.slow
def test_the_function_stays_the_reference(tmp_path):
    need("torch")
    source, project = written(tmp_path, RMS_NORM), tmp_path / "project"
    assert run_cli("gen", "-i", f"{source}:rms_norm", "-c", "aicpu", "-out", project).code == 0
    command = [sys.executable, "-m", "msopgen", "test", project, "-k", "float32 and x"]
    passed = subprocess.run(command, capture_output=True, text=True, check=False)
    assert passed.returncode == 0, passed.stdout
    written(tmp_path, RMS_NORM.replace("variance + eps", "variance + 1"))
    failed = subprocess.run(command, capture_output=True, text=True, check=False)
    assert failed.returncode == 1 and "differs from the reference" in failed.stdout


@pytest.mark.slow
def test_the_gradient_follows_the_function(tmp_path):
    need("torch")
    source, project = written(tmp_path, "def f(x):\n    return x.sin()"), tmp_path / "project"
    assert run_cli("gen", "-i", f"{source}:f", "-c", "aicpu", "--gradient", "-out", project).code == 0
    written(tmp_path, "def f(x):\n    return x.exp()")
    assert run_cli("gen", "-i", f"{source}:f", "-m", "1", "-out", project).code == 0
    assert "exp(x)" in (project / "ops/f_grad.yaml").read_text()


@pytest.mark.slow
def test_float_costs_the_reference_no_digits(tmp_path):
    need("torch")
    from msopgen.readers.pytorch.running import results_of
    from msopgen.readers.pytorch.subject import Subject

    subject = Subject(written(tmp_path, "def f(x):\n    return x.float().mul_(2), x.to(torch.float32)"), "f")
    for floats, factor in (("float16", 1), ("float32", 2)):  # only a narrower float is copied
        found = results_of(subject, {"x": np.array([1 + 2.0**-40])}, {}, [], floats)
        assert [item.item() for item in found] == [2 + 2.0**-39, factor * (1 + 2.0**-40)]


@pytest.mark.slow
def test_the_examples_own_dtypes_are_listed(tmp_path):
    text = """
    class M(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(torch.ones(8))

        def forward(self, x):
            return self.weight * x

    get_inputs = lambda: [torch.rand(2, 8, dtype=torch.bfloat16)]
    """
    rows = list(
        zip(*([dtype.value for dtype in port.dtypes] for port in operator_of(tmp_path, text, "M").ports), strict=True)
    )
    assert ("bfloat16", "float32", "float32") in rows and ("bfloat16",) * 3 in rows


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "compute", "note"),
    [
        ("x / np.sqrt(x.shape[-1])", "y = x / sqrt(size(x, -1))", ""),
        ("x / np.log2(x.shape[-1]) / math.log2(x.shape[-1])", "y = x / log2(size(x, -1)) / log2(size(x, -1))", ""),
        ("x / np.cbrt(x.shape[-1])", "y = x / 2.0", "only where `x[-1]` is 8"),
        ("x * 2 if x.shape[-1] > 128 else x + 1", "y = x + 1", "only where `x[-1] <= 128`"),
        ("x - F.logsigmoid(x)", "y = x + softplus(-x)", ""),
        ("(y := x.clone(), y.__setitem__((..., 0), 0))[0]", "y = where(index(x, -1) == 0, 0.0, x)", ""),
    ],
)
def test_sizes_stay_open_or_get_a_note(tmp_path, body, compute, note):
    text = f"import numpy as np\ndef f(x):\n    return {body}\nget_inputs = lambda: [torch.rand(3, 8)]"
    reading = reading_of(tmp_path, text)
    assert reading.operators, reading.diagnostics
    assert reading.operators[0].compute == compute and "rank(x) ==" not in str(reading.operators[0].requires)
    assert [note in item.message for item in reading.diagnostics] == [True] * bool(note)
