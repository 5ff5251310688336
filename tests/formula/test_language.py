"""What a formula means before any code: its mistakes, its shapes and its types."""

import pytest

from msopgen.expr.parser import parse
from msopgen.expr.text import unparse
from msopgen.formula import formula_of
from tests.formula.support import define, read
from tests.support.kernels import attr
from tests.support.projects import run_cli, write_definition

HEAD = """op: Mistake
input_desc:
  - {name: x, type: [float32, %s]}
  - {name: bias, type: [float32, float32], param_type: optional}
  - {name: xs, type: [float32, float32], param_type: dynamic}
output_desc: [{name: y, type: [float32, float32]}]
attr: [{name: sizes, type: list_int}, {name: mode, type: string, allowed: [mean, sum]}]
compute: |
  a = abs(1)
  %s
"""


@pytest.mark.parametrize(
    ("dtype", "line", "words"),
    [
        ("int8", "y = a + ^z", "unknown name `z`"),
        ("int8", "y = ^logaddexp(x, x)", "write `maximum(a, b) + log1p"),
        ("int8", "y = ^sort(x, 0)", "kernel by hand"),
        ("int8", "y = ^frobnicate(x[0])", "unknown function `frobnicate`"),
        ("int8", "y = ^torch.split(x, 2)[0]", "number of parts"),
        ("int8", "y = x[^i]", "a formula has no loop"),
        ("int8", "y^[i] = x", "assign to the whole tensor"),
        ("int8", "y = ^x.sum(-1)", "write `sum(x, …)`"),
        ("int8", "y = x / ^x.shape[0]", "write `shape(x)`"),
        ("int8", "y = x[^x > 0]", "a mask cannot be an index"),
        ("int8", "y = take(x, ^2 * x, 0)", "this is float32"),
        ("int8", "y = ^x[argmax(x, 0), :, 0]", "only index that is no slice"),
        ("int8", "y = x[..., 0, ^...]", "only one `...`"),
        ("int8", "y = x[::^0]", "step is zero"),
        ("int8", "n = sum(x); y = x[:^n]", "`n`, which is data"),
        ("int8", "y = x[:^argmax(x)]", "works on data"),
        ("int8", "y = x / ^numel(x[1:])", "a slice of `x` or of its shape"),
        ("int8", "^u, y = split(x, 3)", "2 names get 3 values"),
        ("int8", "u, y = split(x, ^sizes[0])", "known before the call"),
        ("int8", "y = concatenate(^x, 0)", "list of tensors"),
        ("int8", "y = stack(^xs, 0)", "only `concatenate`"),
        ("int8", "y = astype(x, ^'flaot16')", "did you mean `float16`"),
        ("int8", "y = x * 0.5^f", "no suffix"),
        ("int8", "y = ^x << 2", "takes integers and bools"),
        ("int8", "y = ^max(x, 0)", "`maximum(a, b)`"),
        ("int8", "y = 1 + ^clip(x)", "clip(x, low, high)"),
        ("int8", "y = ^where(x, 0)", "where(condition, a, b)"),
        ("int8", "y = ^x ^ 2", "write `**`"),
        ("int8", "y = x + ^10 ** 400", "too large"),
        ("int8", "y = x + ^0x10000000000000000", "too large"),
        ("int8", "y = x[:^9223372036854775808]", "too large"),
        ("int8", "y = sum(x, ^1.5)", "an axis is an integer"),
        ("int8", "y = sum(x, 0, keepdims=^ture)", "did you mean `true`"),
        ("int8", "y = sum(x, ^axsi=1)", "no parameter `axsi`"),
        ("int8", "y = sum(x, 0, dim=^1)", "gets `axes` twice"),
        ("int8", "a ^+= x", "write it out"),
        ("int8", "^z = x", "output `y` is never assigned"),
        ("int8", "y = ^y + 1", "has no value yet"),
        ("int8", "^x = x + 1", "cannot be assigned"),
        ("int8", "y = x + ^bias", "may be absent"),
        ("int8", "y = x if present(bias) else ^bias", "may be absent"),
        ("int8", "y = ^xs", "is dynamic"),
        ("int8", "y = x * ^sizes", "sizes[0]"),
        ("int8", "y = ^sum(a)", "this is one value"),
        ("int8", "y = sum(x, ^mode, true)", "found a string"),
        ("int8", "y = x if mode == ^'meen' else 0", "did you mean `mean`"),
        ("int8", "y = x if ^mode else 0", "cannot take a string"),
        ("string", "y = 2 * ^x", "remove string from the dtypes of `x`"),
        ("string", "y = ^x + x", "strings and numbers do not convert"),
        ("complex64", "y = 1 + ^floor(x)", "remove complex64"),
        ("qint8", "y = ^x", "may be qint8"),
    ],
)
def test_a_mistake_is_named_at_its_line_and_column(tmp_path, dtype, line, words):
    path = tmp_path / "op.yaml"
    path.write_text(HEAD % (dtype, line.replace("^", "", 1)))
    run = run_cli("check", path, "-c", "aicpu")
    assert run.code == 1
    assert f"op.yaml:10:{line.index('^') + 3}: error[bad-formula]" in run.out + run.err
    assert words in run.out + run.err


@pytest.mark.parametrize(
    ("compute", "rule"),
    [
        ("y = b * exp(a) + k", "broadcast(a, b)"),
        ("y = a - amax(a, k, true)", "a"),
        ("y = a - amax(a, k, false)", "broadcast(a, reduce(a, k, false))"),
        ("y = a - amax(a + b, k, true)", "broadcast(a, reduce(broadcast(a, b), k, true))"),
        ("y = sum(a, [0, k + 1], keep)", "reduce(a, [0, k + 1], keep)"),
        ("y = a / mean(a * b)", "a"),
        ("y = k", "[]"),
        ("y = sum(a, axes, true)", "reduce(a, values(axes), true)"),
        ("y = a + (c if present(c) else 0)", "broadcast(a, c)"),
        ("y = a if keep else b", "broadcast(a, b)"),
        ("y = a if keep else sum(a)", "a if keep else []"),
    ],
)
def test_an_output_gets_its_shape_from_the_formula(tmp_path, compute, rule):
    op = read(tmp_path, define("Op", compute, "a b axes:int32 c?", attrs=[attr("k", "int"), attr("keep", "bool")]))
    assert op.outputs[0].rule.text == rule


@pytest.mark.parametrize(
    ("compute", "computed_in"),
    [
        ("h * 0.5 + h", "float32"),
        ("i + i", "int32"),
        ("i + 5000000000", "int64"),
        ("sum(i)", "int64"),
        ("i / i", "float64"),
        ("i * h", "float64"),
        ("h * ((h > 0) - (h < 0))", "float32"),
        ("where(h > 0, 1, 0.5)", "float32"),
        ("u + 1", "uint64"),
        ("u + i", "float64"),
        ("abs(c * h)", "float32"),
        ("c * i", "complex128"),
        ("c < h or i", "bool"),
    ],
)
def test_types(tmp_path, compute, computed_in):
    formula = formula_of(read(tmp_path, define("Op", f"y = {compute}", "h:float16 i:int8 u:uint64 c:complex64")))
    assert formula.variants[0].types[formula.results[0].value].value == computed_in


@pytest.mark.parametrize(
    "text",
    ["a - (b - c) * -d ** 2", "(-2) ** (a ** b)", "(a if b else c) if not (d or e) else f[1:][::2]", "(a < b) == c",
     "[x[p] for p in range(1, n) if p != 2] + [true]"],
)  # fmt: skip
def test_a_tree_prints_as_it_was_written(text):
    assert unparse(parse(text)) == text


def generated(tmp_path, definition, unit, language="cpp"):
    path = write_definition(tmp_path, definition)
    return run_cli("gen", "-i", path, "-c", unit, "-lan", language, "-out", tmp_path / "project")


def test_tbe_keeps_its_skeleton_and_says_so(tmp_path):
    run = generated(tmp_path, define("Op1", "y = x + 1"), "ai_core-ascend310", "py")
    assert run.code == 0 and "formula-not-on-tbe" in run.err + run.out
    assert not list(tmp_path.rglob("*formula*"))
