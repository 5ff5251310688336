"""Expressions in definitions: their mistakes and places, and their way through every format."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import msopgen
from msopgen.expr import bodies
from msopgen.expr.evaluate import Evaluation
from msopgen.expr.parser import ExprError, parse
from msopgen.expr.typer import parse_rule
from msopgen.model.rules import Call, Literal
from msopgen.readers import read_definitions
from msopgen.spelling import python_rules
from tests.expr.evaluators import SCOPE, in_python
from tests.expr.random_rules import random_case, random_rules
from tests.readers.helpers import errors, only, read, read_rows, warnings
from tests.support.kernels import attr, operator, port, write_kernel
from tests.support.projects import make_project, run_cli
from tests.support.rules import scope

HEAD = """\
op: Foo
input_desc:
  - {name: x, type: float32}
  - {name: axes, type: int64}
  - {name: bias, type: float32, param_type: optional}
  - {name: words, type: string}
attr: [{name: k, type: int}, {name: mode, type: string}, {name: to, type: type}]
output_desc:
  - name: y
    type: float32
"""


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("    infer_shape: x[:-1] + [§kk]", "`kk` is not an input"),
        ('    infer_shape: "§[x[0] / 2]"', "round each with `floor` or `ceil`"),
        ("    infer_shape: [k, §valeu(axes)]", "did you mean `value`"),
        ("    infer_shape: x + §k", "expected a shape, found a whole number"),
        ("    infer_shape: x if §mode else []", "compare it"),
        ("    infer_shape: x if k else §k", "expected a shape"),
        ("    infer_shape: x if k §= 1 else []", "compare with `==`"),
        ("    infer_shape: x[:1] + §bias", "present(bias)"),
        ("    infer_shape: values(§words)", "may be string"),
        ("    infer_shape: §values(k)", "an attribute's own name is its value"),
        ("    infer_shape: x[§to:]", "of type `type`"),
        ("    infer_shape: §range(1000000000000)", "more than 4096 items"),
        ("    infer_shape: x[::§0]", "the step is zero"),
        ("    infer_shape: x + [1 + §at_most(k)]", "a whole dimension"),
        ("    infer_shape: x + [a for §a in zip(x, x)]", "do not match the lists of `zip`"),
        ("    infer_shape: x + [d for d in §k]", "expected a list"),
        ("    infer_shape: §list(x)", "unknown function `list`"),
        ("    infer_shape: x§.shape", "there are no methods"),
        ("    infer_shape: broadcast(x, x§", "it ends too early"),
        ("    infer_shape: 'x if mode == ''a'' else §y'", "`y` is not an input"),
        ('    infer_shape: "x if mode == \\"a\\"\\n else §nn"', "`nn` is not an input"),
        ("    infer_shape: >-  # the rule\n      x[:1] +\n\n      [k, k // §0]", "division by zero"),
        ("let:\n  a: §b + 1\n  b: 2", "in `a`: `b` is not an input"),
        ("let:\n  §k: 2", "already an input, an attribute or a part"),
        ("let:\n  n: at_most(k)\nrequires: §n > 1", "a whole dimension"),
        ("let: §m = 2", "as a mapping"),
        ("requires:\n  - k > 0\n  - §x", "expected a condition, found a shape"),
        ("requires:\n  - k == §mode", "found a string"),
        ("requires: |\n  k > 0\n  # and\n  k < §n", "`n` is not an input"),
        ("compute: |\n  e = exp(x)\n  y = e * §f", "in its formula"),
        ("compute:\n  - e = exp(x)\n  - y = e * §f", "in its formula"),
    ],
)
def test_a_mistake_is_named_at_its_line_and_column(tmp_path, tail, message):
    before = HEAD + tail.partition("§")[0]
    (error,) = errors(read(tmp_path, "foo.yaml", HEAD + tail.replace("§", "") + "\n"))
    assert message in str(error)
    assert (error.place.line, error.place.column) == (before.count("\n") + 1, len(before) - before.rfind("\n"))


def test_a_text_of_requirements_has_one_a_line(tmp_path):
    tail = "requires: |\n  k > 0  # (\n  -3 < k and\n  k < 3\n    or k == 9\n\n  all(d > 0\n  for d in x)\n"
    op = only(read(tmp_path, "foo.yaml", HEAD + tail))
    assert [rule.text for rule in op.requires] == ["k > 0", "-3 < k and k < 3 or k == 9", "all(d > 0 for d in x)"]


def test_in_a_cell_the_message_counts_the_characters(tmp_path):
    rows = [
        ["Foo", "INPUT", "x", "tensor", "float32"],
        [None, "OUTPUT", "y", "tensor", "float32"],
        [None, "OPTION", "requires", None, None, None, None, "rank(x) == n"],
    ]
    (error,) = errors(read_rows(tmp_path, rows))
    assert error.place.cell == "H4" and "at character 12 of its requirement" in error.message


@pytest.mark.parametrize(
    ("rule", "warned"),
    [
        ("reduce(x, axes, 0)", 1),
        ("reshape(x, axes)", 1),
        ("reshape(x, x)", 0),
        ("'[x[p] for p in axes]'", 1),
        ("'[d for i, d in enumerate(x) if i not in axes]'", 1),
        ("'[x[i] + d for i, d in enumerate(axes)] + x[axes[-1]:]'", 0),
    ],
)
def test_a_shape_where_values_were_meant_gets_a_warning(tmp_path, rule, warned):
    reading = read(tmp_path, "foo.yaml", f"{HEAD}    infer_shape: {rule}\n")
    assert warnings(reading).count("shape-for-values") == warned
    assert sum("values(axes)" in (item.help or "") for item in reading.diagnostics) == warned


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("    infer_shape: '[x[0], §-1]'", "a size is negative"),
        ("    infer_shape: x + §[3, 1 - 2]", "a size is negative"),
        ("    infer_shape: '[x[0] + §2 ** 64]'", "overflows"),
        ("    infer_shape: x + §range(10 ** 12)", "too long"),
        ('    infer_shape: x if mode == §"same" else []', 'one of "SAME", "VALID"'),
        ('requires: mode in ["SAME", §"FULL"]', 'never "FULL"'),
        ("    infer_shape: reshape(x, [-1, 2]) + [x[-1] + -1] + x[:-1]", None),
        ('    infer_shape: x if mode != "SAME" else [-1]', None),
        ("let: {dims: '[-1, 2]'}", None),
    ],
)
def test_what_is_legal_but_cannot_be_meant_gets_a_warning(tmp_path, tail, message):
    head = HEAD.replace("mode, type: string", "mode, type: string, allowed: [SAME, VALID]")
    reading = read(tmp_path, "foo.yaml", head + tail.replace("§", "") + "\n")
    found = [item for item in reading.diagnostics if item.code.name == "DOUBTFUL_RULE"]
    assert (errors(reading), len(found)) == ([], int(bool(message)))
    assert all(message in str(item) and item.place.column == tail.index("§") + 1 for item in found)


@pytest.mark.parametrize("extension", ["json", "yaml", "xlsx"])
@pytest.mark.parametrize("formula", [None, "e = x * n  # scaled\ny = sum(e, values(axes), true)"])
def test_the_keys_survive_every_format(tmp_path, extension, formula):
    definition = operator(
        "Foo",
        [port("x"), port("axes", "int64")],
        [port("y", shape_guessed=True)],
        [attr("mode", "string", "a")],
        let={"n": "x[0] # rows\n + 1", "both": [1, 2], "on": '"a  b" == mode', "label": '"#: x"'},
        requires=["on or mode != label", "-1 < n"],
        compute=formula,
    )
    op = only(read(tmp_path, "foo.json", definition))
    assert [part.text for part in op.lets] == ["x[0] + 1", "[1, 2]", '"a  b" == mode', '"#: x"']
    assert (op.outputs[0].guessed, [tensor.name for tensor in op.value_inputs]) == (
        not formula,
        ["axes"] if formula else [],
    )
    assert run_cli("convert", "-i", tmp_path / "foo.json", "-out", tmp_path / f"copy.{extension}").code == 0
    assert only(read_definitions(tmp_path / f"copy.{extension}")) == op


@pytest.mark.parametrize("name", ["in", "if", "not", "for", "true", "lambda", "range", "value"])
def test_an_input_may_have_any_name(name):
    rule = parse_rule(f"broadcast({name}, {name}[1:] + {name}) + {name}", scope(name))
    assert [found.name for found in rule.names] == [name]


def as_python(node):
    """With parentheses around everything, which leaves nothing to precedence."""
    if not isinstance(node, Call):
        return f"({node.value})" if isinstance(node, Literal) else node.name
    args = list(map(as_python, node.args))
    forms = {"neg": "(-{0})", "not": "(not {0})", "if": "({1} if {0} else {2})"}
    return forms.get(node.function, f"({{0}} {node.function} {{1}})").format(*args)


def test_precedence_is_pythons():
    rng = random.Random(0)
    signs = ["+", "-", "*", "/", "//", "%", "** -", "<", "==", ">=", "and", "or", "and not", "if b else", "- -"]
    for _ in range(1000):
        text = (
            rng.choice(["", "-", "not "])
            + " ".join(f"{rng.choice('ab2')} {rng.choice(signs)}" for _ in range(4))
            + " 3"
        )

        def value(source):
            try:
                return eval(source, {"a": 5, "b": 0.5})
            except (ArithmeticError, TypeError):
                return None

        assert value(as_python(parse(text))) == value(text), text


def test_the_python_that_pytorch_gets_has_the_same_value():
    rng, solved = random.Random(0), 0
    for text in random_rules(seed=2, count=182):
        spelled = python_rules.expression(
            parse_rule(text, SCOPE).tree, lambda name: name.label.replace("(", "_").rstrip(")")
        )
        for case in (random_case(rng, text) for _ in range(5)):
            if (dims := in_python(case)) is not None:
                names = case | {"o": case["o"] or [], "t": [len(case["t"])], "present_o": case["o"] is not None}
                names |= {"values_t": case["t"], "values_f": case["f"], "rules": bodies}
                names |= {f"shapes_{name}": [] if case[name] is None else [case[name]] for name in "xyo"}
                assert eval(spelled, names) == dims, (text, spelled)
                solved += 1
    assert solved > 300


WORDS = "x t o k mode scale d ( ) [ ] , : + - * / // % ** == < if else for in not and 1 0.5 'a' values zip range len"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join) | st.text(max_size=12))
def test_any_text_is_a_rule_or_an_error(text):
    try:
        parse_rule(text, SCOPE)
    except ExprError as error:
        assert 0 <= error.offset <= len(text)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 5000,
        "[" + "-" * 3000 + "k]",
        "x" + " + x" * 2000,
        "x" + " if k else x" * 1000,
        "[" + "(" * 25 + "k" + " or 1)" * 25 + "]",
        "[" + "(0 < " * 25 + "k" + " < 2)" * 25 + "]",
        "[d for i, d in enumerate(" * 25 + "x" + ")]" * 25,
    ],
    ids=range(7),
)
def test_what_would_take_for_ever_is_refused(text):
    with pytest.raises(ExprError):
        parse_rule(text, SCOPE)


def test_a_long_chain_of_parts_is_worked_out_once_each(tmp_path):
    parts = {"p0": "x[0]"} | {f"p{n + 1}": f"p{n} + p{n} - p{n}" for n in range(250)}
    op = only(read(tmp_path, "foo.json", operator("Foo", [port("x")], [port("y", infer_shape="[p250]")], let=parts)))
    assert Evaluation(op, {"x": [[7]]}).shape(op.outputs[0]) == [7]


@pytest.mark.slow
def test_the_host_names_a_minimum_first_and_follows_each_tensor_through_parts(tmp_path):
    definition = operator(
        "Shrink",
        [port("xs", param_type="dynamic"), port("extra", "float16 bfloat16", param_type="optional", group="E")],
        [port("ys", param_type="dynamic", infer_shape="[rows + more]")],
        [attr("k", "int", 2, minimum=1)],
        let={"rows": "xs[0] // k", "more": "floor(sum(values(extra))) if present(extra) else 0"},
        requires="all(len(shape) == 1 for shape in shapes(xs))",
    )
    root = make_project(tmp_path, definition)
    write_kernel(root, "shrink", "for (const auto& y : args.ys) std::fill(y.begin(), y.end(), 0);")
    shrink, xs = msopgen.load(root).shrink, [np.ones(4, "f"), np.ones(9, "f")]
    assert [len(y) for y in shrink(xs)] == [2, 4]
    for dtype in ("float16", pytest.importorskip("ml_dtypes").bfloat16):
        assert [len(y) for y in shrink(xs, np.array([2.75, -0.5, 1e-6], dtype))] == [4, 6]
    with pytest.raises(msopgen.MsopgenError, match="attribute k must be at least 1, not 0"):
        shrink(xs, k=0)
    with pytest.raises(ValueError, match=r"but shapes\(xs\) is \[\[4\], \[\]\]"):
        shrink([xs[0], np.ones((), "f")])
