"""Which `SetShapeFn` arguments become rules."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.helpers import only, read


def rules_of(folder, function, first="float", number="int", before=""):
    ports = f'.Input("a: {first}").Input("b: float").Output("y: float").Output("z: float")'
    text = f'{before} REGISTER_OP("Foo"){ports}.Attr("N: {number}").Attr("f: float").SetShapeFn({function});'
    return [output.rule and output.rule.text for output in only(read(folder, "op.cc", text)).outputs]


LAMBDA = "[](::tensorflow::shape_inference::InferenceContext* c) {{ {} return absl::OkStatus(); }}"


@pytest.mark.parametrize(
    ("function", "first", "rules"),
    [
        ("shape_inference::UnchangedShape", "float", ["a", None]),
        ("::tensorflow::shape_inference::ScalarShape", "float", ["[]", None]),
        ("UnknownShape", "float", ["unknown()", "unknown()"]),
        ("BroadcastBinaryOpShapeFn", "float", ["broadcast(a, b)", None]),
        ("BroadcastBinaryOpShapeFn", "N * float", [None, None]),
        ("MatMulShape", "float", [None, None]),
        (LAMBDA.format("c->set_output(0, c->input(1)); c->set_output(1, c->Scalar());"), "float", ["b", "[]"]),
        ("[](InferenceContext* ctx) { ctx->set_output(0, ctx->input(1)); return Status(); }", "float", ["b", None]),
        (LAMBDA.format("if (f()) c->set_output(0, c->input(1));"), "float", [None, None]),
        (LAMBDA.format("c->set_output(0, c->input(2));"), "float", [None, None]),
    ],
)
def test_shape_functions(tmp_path, function, first, rules):
    assert rules_of(tmp_path, function, first) == rules


BODIES = [
    ("ShapeHandle s, t; TF_RETURN_IF_ERROR(c->WithRank(c->input(1), 3, &s)); OUT(s);", "b"),
    ('int in; c->GetAttr("N", &in); OUT(c->MakeShape({c->Dim(A, 0), in, 3}));', "[a[0], N, 3]"),
    ("const auto d = c->Value(c->Dim(A, -1)); OUT(c->Matrix((d + 1) / 2, d - (d - 2)));",
     "[(a[-1] + 1) // 2, a[-1] - (a[-1] - 2)]"),
    ("::tf::ShapeHandle s; c->Subshape(A, 0, -1, &s); c->Concatenate(s, c->Vector(2), &s); OUT(s);", "a[0:-1] + [2]"),
    ("ShapeHandle s; c->Concatenate(A, A, &s); c->Subshape(s, 1, &s); OUT(s);", "(a + a)[1:]"),
    ("DimensionHandle d; c->Add(c->Rank(A), 1, &d); c->Multiply(d, 2, &d); OUT(c->Vector(d));", "[(rank(a) + 1) * 2]"),
    ("ShapeHandle s; c->ReplaceDim(A, 1, c->NumElements(A), &s); OUT(s);", "with_dim(a, 1, numel(a))"),
    ('if (c->Rank(A) == 0) { return errors::InvalidArgument("; }"); } OUT(c->Scalar());', "[]"),
    ("if (InferenceContext::Rank(A) == 0) return errors::InvalidArgument(); OUT(c->Scalar());", "[]"),
    ("OUT(c->Matrix(c->UnknownDim(), 2));", "unknown()"),
    ("OUT(c->Vector(InferenceContext::kUnknownDim));", "unknown()"),
    ("OUT(c->MakeShape({-1, 2}));", "unknown()"),
    ("if (c->Rank(A) == 0) return OkStatus(); OUT(A);", None),
    ("ShapeHandle s = A; if (!Widen(c, &s)) return errors::InvalidArgument(); OUT(s);", None),
    ("ShapeHandle s = A; Widen(c, &s); OUT(s);", None),
    ("int n = 1; n += 1; OUT(c->Vector(n));", None),
    ('float f = 1; c->GetAttr("f", &f); OUT(c->Vector(f));', None),
    ("OUT(c->Vector(c->Dim(A, 0) * 0.5));", None),
    ("OUT(c->Vector(010));", None),
    ("OUT(c->Vector(A));", None),
    ("ShapeHandle s = A;" + "c->Concatenate(s, s, &s);" * 60 + "OUT(s);", None),
]  # fmt: skip


def lambda_of(body):
    return LAMBDA.format(re.sub(r"\bA\b", "c->input(0)", body.replace("OUT(", "c->set_output(0, ")))


@pytest.mark.parametrize(("body", "rule"), BODIES)
def test_a_lambda_is_followed_only_where_that_is_certain(tmp_path, body, rule):
    assert rules_of(tmp_path, lambda_of(body)) == [rule, None]


def test_a_lambda_may_end_in_a_named_function(tmp_path):
    function = "[](InferenceContext* c) { c->set_output(1, c->Scalar()); return shape_inference::UnchangedShape(c); }"
    assert rules_of(tmp_path, function) == ["a", "[]"]


@given(st.lists(st.sampled_from([part for body, _ in BODIES[:7] for part in body.split(";")]), max_size=8))
def test_no_lambda_costs_the_operator(tmp_path_factory, statements):
    assert rules_of(tmp_path_factory.getbasetemp(), lambda_of(";".join(statements) + ";"))[1] is None


DECEPTIVE = [
    # A condition that changes something
    "int n = 1; if (++n > 5) return errors::InvalidArgument(); OUT(c->Vector(n));",
    "int n = 1; if (n-- > 5) return errors::InvalidArgument(); OUT(c->Vector(n));",
    "ShapeHandle s = A; if (!WidenByReference(c, s)) return errors::InvalidArgument(); OUT(s);",
    "OUT(A); if (!SetOutputs(c).ok()) return errors::InvalidArgument();",
    "OUT(A); if (!Set<2>(c).ok()) return errors::InvalidArgument();",
    "if (c->RelaxInput(0, c->Scalar())) return errors::InvalidArgument(); OUT(A);",
    "OUT(A); if (c->Rank(A) > 1) return InvalidArgumentOrScalar(c);",
    # A variable that does not hold every size
    "double h; h = c->Value(c->Dim(A, 0)); OUT(c->Vector(h / 2 * 2));",
    "bool any; any = c->Rank(A); OUT(c->Vector(any));",
    "uint8_t n = c->Value(c->Dim(A, 0)); OUT(c->Vector(n));",
    "global = 3; OUT(c->Vector(global / 2 * 2));",
    # A name that is not the local one
    "int size = 1; OUT(c->Vector(Config::size));",
    "int size = 1; OUT(c->Vector(::size));",
    "OUT(c->Vector(Config::kUnknownDim));",
    # A divisor that may be negative
    "OUT(c->Vector(c->Value(c->Dim(A, 0)) / -2 + 9));",
    'int n; c->GetAttr("N", &n); OUT(c->Vector(9 / n + 9));',
    # An empty handle, not a scalar
    "OUT({});",
]


@pytest.mark.parametrize("body", DECEPTIVE)
def test_a_lambda_that_only_looks_simple_gives_no_rule(tmp_path, body):
    assert rules_of(tmp_path, lambda_of(body)) == [None, None]


@pytest.mark.parametrize(
    ("spec", "body", "rule"),
    [
        ("int >= 1", "OUT(c->Vector((c->Value(c->Dim(A, 0)) + n - 1) / n));", "[((a[0] + N) - 1) // N]"),
        ("int >= 2", "OUT(c->Vector((n * 3 / 2 - 1) / 2));", "[(((N * 3) // 2) - 1) // 2]"),
        ("int = -1", "OUT(c->Vector(n));", "unknown()"),
        ("int >= -1", "OUT(c->MakeShape({2, n}));", "unknown()"),
        ("int = -1", "OUT(c->Vector(c->Dim(A, n)));", "[a[N]]"),
        ("int", "OUT(c->Vector(1 - 2));", "unknown()"),
        ("int", "ShapeHandle s; c->ReplaceDim(A, -1, c->MakeDim(-1), &s); OUT(s);", "unknown()"),
        ("int", "ShapeHandle s; c->ReplaceDim(A, -1, c->MakeDim(2), &s); OUT(s);", "with_dim(a, -1, 2)"),
        ("int", "DimensionHandle d; c->Add(c->Dim(A, 0), -1, &d); OUT(c->Vector(d));", "unknown()"),
        ("int", "OUT(c->Vector(c->Value(c->Dim(A, 0)) + -1));", "[a[0] + -1]"),
        ("int", "if (!c->RankKnown(A) || (n < 0 && !s.empty())) return absl::InvalidArgumentError(); OUT(A);", "a"),
    ],
)
def test_numbers_mean_what_they_do_in_tensorflow(tmp_path, spec, body, rule):
    function = lambda_of(f'int n; c->GetAttr("N", &n); {body}')
    assert rules_of(tmp_path, function, number=spec) == [rule, None]


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ("(d - 1) / 2 + 1", [1, 1, 1, 2, 2]),
        ("(d - 3) / n + 1", [0, 0, 1, 1, 1]),
        ("(1 - d) / 2 + 9", [9, 9, 9, 8, 8]),
        ("(d - 1) * (d - 3) / 2 + 9", [10, 9, 9, 9, 10]),
        ("(d / 3 - 1) / 2 * 3 + 9", [9, 9, 9, 9, 9]),
        ("-3 / (d + 1) + 9", [6, 8, 8, 9, 9]),
    ],
)
def test_division_rounds_toward_zero(tmp_path, size, expected):
    body = f'int n; c->GetAttr("N", &n); int d = c->Value(c->Dim(A, 0)); OUT(c->Vector({size}));'
    rule, _ = rules_of(tmp_path, lambda_of(body), number="int >= 1")
    assert [eval(rule, {"a": [d], "N": 2})[0] for d in range(5)] == expected


@pytest.mark.parametrize(
    ("first", "number", "rule"),
    [
        ("N * float", "int", "a"),
        ("N * float", "int >= 0", None),
        ("N", "list(type)", "a"),
        ("N", "list(type) >= 0", None),
    ],
)
def test_the_first_tensor_of_a_list_that_may_be_empty_has_no_number(tmp_path, first, number, rule):
    assert rules_of(tmp_path, "UnchangedShape", first, number) == [rule, None]


@pytest.mark.parametrize(
    ("before", "function", "rule"),
    [
        ("Status ScalarShape(InferenceContext* c) { return Other(c); }", "ScalarShape", None),
        ("const auto UnknownShape = Other;", "[](InferenceContext* c) { return UnknownShape(c); }", None),
        ("", "mine::ScalarShape", None),
        ("using shape_inference::ScalarShape; Status F(Context* c) { return ScalarShape(c); }", "ScalarShape", "[]"),
    ],
)
def test_only_tensorflows_own_functions_are_known_by_name(tmp_path, before, function, rule):
    assert rules_of(tmp_path, function, before=before) == [rule, None]


def test_a_guess_in_place_of_a_shape_function_is_a_warning(tmp_path):
    ports = '.Input("x: float").Output("y: float")'
    text = f'REGISTER_OP("Plain"){ports}; REGISTER_OP("Coded"){ports}.SetShapeFn(QrShapeFn);'
    found = {item.operator: (item.severity.value, item.code.slug) for item in read(tmp_path, "op.cc", text).diagnostics}
    assert found == {"Plain": ("note", "no-shape-rule"), "Coded": ("warning", "no-shape-rule")}
