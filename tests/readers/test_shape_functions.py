"""Which `SetShapeFn` arguments become rules."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.helpers import only, read


def rules_of(folder, function, first="float"):
    ports = f'.Input("a: {first}").Input("b: float").Output("y: float").Output("z: float")'
    text = f'REGISTER_OP("Foo"){ports}.Attr("N: int").Attr("f: float").SetShapeFn({function});'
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
