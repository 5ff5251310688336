"""Which `SetShapeFn` arguments become rules."""

import math
import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.expr.evaluate import Evaluation
from tests.readers.helpers import only, read


def translated(folder, function, first="float", number="int", before=""):
    ports = f'.Input("a: {first}").Input("b: float").Output("y: float").Output("z: float")'
    text = f'{before} REGISTER_OP("Foo"){ports}.Attr("N: {number}").Attr("f: float").SetShapeFn({function});'
    return only(read(folder, "op.cc", text))


def rules_of(*args, **options):
    return [output.rule and output.rule.text for output in translated(*args, **options).outputs]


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
     "[(a[-1] + 1) // 2, 2]"),
    ("::tf::ShapeHandle s; c->Subshape(A, 0, -1, &s); c->Concatenate(s, c->Vector(2), &s); OUT(s);", "a[:-1] + [2]"),
    ("ShapeHandle s; c->Concatenate(A, A, &s); c->Subshape(s, 1, &s); OUT(s);", "(a + a)[1:]"),
    ("DimensionHandle d; c->Add(c->Rank(A), 1, &d); c->Multiply(d, 2, &d); OUT(c->Vector(d));", "[2 * rank(a) + 2]"),
    ("ShapeHandle s; c->ReplaceDim(A, 1, c->NumElements(A), &s); OUT(s);", "with_dim(a, 1, numel(a))"),
    ('if (c->Rank(A) == 0) { return errors::InvalidArgument("; }"); } OUT(c->Scalar());', "[]"),
    ("if (InferenceContext::Rank(A) == 0) return errors::InvalidArgument(); OUT(c->Scalar());", "[]"),
    ("OUT(c->Matrix(c->UnknownDim(), 2));", "unknown()"),
    ("OUT(c->Vector(InferenceContext::kUnknownDim));", "unknown()"),
    ("OUT(c->MakeShape({-1, 2}));", "unknown()"),
    ("if (c->Rank(A) == 0) return OkStatus(); OUT(A);", None),
    ("ShapeHandle s = A; if (!Widen(c, &s)) return errors::InvalidArgument(); OUT(s);", None),
    ("ShapeHandle s = A; Widen(c, &s); OUT(s);", None),
    ("int n = 1; n += 1; OUT(c->Vector(n));", "[2]"),
    ('float f = 1; c->GetAttr("f", &f); OUT(c->Vector(f));', None),
    ("OUT(c->Vector(c->Dim(A, 0) * 0.5));", None),
    ("OUT(c->Vector(010));", "[8]"),
    ("OUT(c->Vector(A));", None),
    ("int n = 1; if (++n > 5) return errors::InvalidArgument(); OUT(c->Vector(n));", "[2]"),
    ("int n = 1; if (n-- > 5) return errors::InvalidArgument(); OUT(c->Vector(n));", "[0]"),
    ("if (!c->RankKnown(A)) return shape_inference::UnknownShape(c); OUT(A);", "a"),
    ("if (c->Rank(A) > 0) OUT(A); else OUT(c->UnknownShape());", "a"),
    ("auto last = [&](int i) { return c->Dim(c->input(i), -1); }; OUT(c->Matrix(last(0), last(1)));", "[a[-1], b[-1]]"),
    ("std::vector<DimensionHandle> v; for (int i = 0; i < c->Rank(A) - 1; ++i) v.push_back(c->Dim(A, i));"
     "OUT(c->MakeShape(v));", "a[:-1]"),
    ("int n = std::ceil(float(c->Value(c->Dim(A, 0))) / 2); OUT(c->Vector(n));", "[ceil(a[0] / 2)]"),
    ("int n = c->Value(c->Dim(A, 0)) / 4.0; OUT(c->Vector(n));", "[a[0] // 4]"),
    ("while (true) {} OUT(A);", None),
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
    "ShapeHandle s = A; if (!WidenByReference(c, s)) return errors::InvalidArgument(); OUT(s);",
    "OUT(A); if (!SetOutputs(c).ok()) return errors::InvalidArgument();",
    "OUT(A); if (!Set<2>(c).ok()) return errors::InvalidArgument();",
    "if (c->RelaxInput(0, c->Scalar())) return errors::InvalidArgument(); OUT(A);",
    "OUT(A); if (c->Rank(A) > 1) return InvalidArgumentOrScalar(c);",
    # Code that may set an output out of sight
    "OUT(A); FIX_OUTPUTS();",
    "OUT(A); FIX_OUTPUTS;",
    "Helper helper(c); OUT(A); helper.Run();",
    # A variable that does not hold every size
    "double h; h = c->Value(c->Dim(A, 0)); OUT(c->Vector(h / 2 * 2));",
    "uint8_t n = c->Value(c->Dim(A, 0)); OUT(c->Vector(n));",
    "global = 3; OUT(c->Vector(global / 2 * 2));",
    # A name that is not the local one
    "int size = 1; OUT(c->Vector(Config::size));",
    "int size = 1; OUT(c->Vector(::size));",
    "OUT(c->Vector(Config::kUnknownDim));",
    # A divisor that may be negative
    "OUT(c->Vector(c->Value(c->Dim(A, 0)) / -2 + 9));",
    'int n; c->GetAttr("N", &n); OUT(c->Vector(9 / n + 9));',
    # A loop that ends early, moves its own counter, or reads what the last turn left
    "int n = 0; for (int i = 0; i < c->Rank(A); ++i) { if (i == 2) break; n++; } OUT(c->Vector(n));",
    "int n = 0; for (int i = 0; i < c->Rank(A); ++i) { n++; i++; } OUT(c->Vector(n));",
    "int n = 1; for (int i = 0; i < c->Rank(A); ++i) n = n * 2 + 1; OUT(c->Vector(n));",
    "int n = 0, m = 0; for (int i = 0; i < c->Rank(A); ++i) { m += n; n += 2; } OUT(c->Vector(m));",
    "std::vector<int> v{2, 1}; std::sort(v.begin(), v.end()); OUT(c->Vector(v[0]));",
    # An empty handle, not a scalar
    "OUT({});",
]


@pytest.mark.parametrize("body", DECEPTIVE)
def test_a_lambda_that_only_looks_simple_gives_no_rule(tmp_path, body):
    assert rules_of(tmp_path, lambda_of(body)) == [None, None]


@pytest.mark.parametrize(
    ("spec", "body", "rule"),
    [
        ("int >= 1", "OUT(c->Vector((c->Value(c->Dim(A, 0)) + n - 1) / n));", "[(a[0] + N - 1) // N]"),
        ("int >= 2", "OUT(c->Vector((n * 3 / 2 - 1) / 2));", "[(3 * N // 2 - 1) // 2]"),
        ("int = -1", "OUT(c->Vector(n));", "[N] if N >= 0 else unknown()"),
        ("int >= -1", "OUT(c->MakeShape({2, n}));", "[2, N] if N >= 0 else unknown()"),
        ("int = -1", "OUT(c->Vector(c->Dim(A, n)));", "[a[N]]"),
        ("int", "OUT(c->Vector(1 - 2));", "unknown()"),
        ("int", "ShapeHandle s; c->ReplaceDim(A, -1, c->MakeDim(-1), &s); OUT(s);", "unknown()"),
        ("int", "ShapeHandle s; c->ReplaceDim(A, -1, c->MakeDim(2), &s); OUT(s);", "with_dim(a, -1, 2)"),
        ("int", "DimensionHandle d; c->Add(c->Dim(A, 0), -1, &d); OUT(c->Vector(d));", "unknown()"),
        ("int", "OUT(c->Vector(c->Value(c->Dim(A, 0)) + -1));", "[a[0] - 1]"),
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
    op = translated(tmp_path, lambda_of(body), number="int >= 1")
    assert [Evaluation(op, {"a": [[d]]}, {"N": 2}).shape(op.outputs[0])[0] for d in range(5)] == expected


SHAPES = [list(shape) for rank in range(4) for shape in product((1, 2, 3), repeat=rank)]
LOOPS = {
    "for (int i = 0; i < r; ++i) v.push_back(i == n ? 7 : D(i));": lambda a, n: [
        7 if i == n else d for i, d in enumerate(a)
    ],
    "for (int i = r - 1; i >= 0; --i) if (D(i) != 1) v.push_back(D(i));": lambda a, n: [d for d in a[::-1] if d != 1],
    "for (int i = 0; i < r; i++) { if (i == n) continue; v.push_back(D(i) * 2); }": lambda a, n: [
        2 * d for i, d in enumerate(a) if i != n
    ],
    "v.resize(r); for (int i = 0; i < r; ++i) v[i] = D(i) + i;": lambda a, n: [d + i for i, d in enumerate(a)],
    "int p = 1, s = 0; for (int i = 1; i < r; ++i) { p *= D(i); s += D(i); } v = {p, s};": lambda a, n: [
        math.prod(a[1:]),
        sum(a[1:]),
    ],
    "for (int i = 0; i < n; ++i) { if (i >= r) FAIL; v.push_back(D(i)); }": lambda a, n: (
        a[: max(n, 0)] if n <= len(a) else None
    ),
    "if (n < 0) n += r; if (n < 0 || n >= r) FAIL; v.push_back(D(n));": lambda a, n: (
        [a[n]] if -len(a) <= n < len(a) else None
    ),
    "for (int i = 0; i < r; ++i) if (D(i) % 2) FAIL; switch (r) { case 1: v = {4}; case 2: v.push_back(5); }": (
        lambda a, n: None if any(d % 2 for d in a) else {1: [4, 5], 2: [5]}.get(len(a), [])
    ),
}


@pytest.mark.parametrize("body", LOOPS)
def test_branches_and_loops_give_what_the_code_would(tmp_path, body):
    code = re.sub(r"D\((\w)\)", r"c->Value(c->Dim(A, \1))", body).replace("FAIL", 'return errors::Internal("")')
    start = 'int n, r = c->Rank(A); c->GetAttr("N", &n); std::vector<DimensionHandle> v;'
    op = translated(tmp_path, lambda_of(f"{start} {code} OUT(c->MakeShape(v));"))
    for a, n in product(SHAPES, range(-4, 5)):
        evaluation = Evaluation(op, {"a": [a]}, {"N": n})
        assert (None if evaluation.unmet() else evaluation.shape(op.outputs[0])) == LOOPS[body](a, n), (a, n)


def test_checks_become_requirements_through_helpers_and_templates(tmp_path):
    helper = """template <int kRank> static Status Check(InferenceContext* c, int i, ShapeHandle* out) {
      return c->WithRank(c->input(i), kRank, out);
    }"""
    body = """ShapeHandle s, t; DimensionHandle d;
    TF_RETURN_IF_ERROR(Check<2>(c, 0, &s)); TF_RETURN_IF_ERROR(Check<1>(c, 1, &t));
    TF_RETURN_IF_ERROR(c->Merge(c->Dim(t, 0), c->Dim(s, 1), &d)); OUT(c->Vector(d));"""
    op = translated(tmp_path, lambda_of(body), before=helper)
    assert [item.text for item in op.requires] == ["rank(a) == 2", "b == [a[1]]"]


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("ShapeHandle s; TF_RETURN_IF_ERROR(c->MakeShapeFromShapeTensor(0, &s)); OUT(s);", "values(a)"),
        ("DimensionHandle d; TF_RETURN_IF_ERROR(c->MakeDimForScalarInput(0, &d)); OUT(c->Vector(d));", "[value(a)]"),
        ("const Tensor* t = c->input_tensor(0); OUT(c->Vector(t ? t->vec<int32>()(1) : -1));", "[values(a)[1]]"),
        ("OUT(c->Vector(c->input_tensor(1)->scalar<float>()()));", None),
    ],
)
def test_the_values_of_an_input(tmp_path, body, rule):
    assert rules_of(tmp_path, lambda_of(body), first="int32") == [rule, None]


@pytest.mark.parametrize(
    ("body", "rules"),
    [
        ("for (int i = 0; i < c->num_outputs(); ++i) c->set_output(i, c->input(i));", ["xs", "last"]),
        ("for (int i = 0; i < c->num_outputs(); ++i) c->set_output(i, c->input(0));", [None, "xs"]),
        ("c->set_output(1, c->input(1));", [None, None]),
    ],
)
def test_tensors_are_numbered_across_lists(tmp_path, body, rules):
    ports = '.Input("xs: N * float").Input("last: float").Output("ys: N * float").Output("z: float").Attr("N: int")'
    op = only(read(tmp_path, "op.cc", f'REGISTER_OP("Foo"){ports}.SetShapeFn({LAMBDA.format(body)});'))
    assert [output.rule and output.rule.text for output in op.outputs] == rules


@pytest.mark.parametrize(
    ("attrs", "shape"),
    [
        ({"padding": "SAME"}, [1, 5, 4, 6]),
        ({"padding": "VALID", "dilations": [1, 2, 1, 1]}, [1, 3, 4, 6]),
        ({"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 3, 0, 0, 0, 0]}, [1, 6, 4, 6]),
        ({"padding": "VALID", "data_format": "NCHW", "strides": [1, 1, 2, 1]}, [1, 6, 3, 2]),
    ],
)
def test_convolution(tmp_path, attrs, shape):
    text = """REGISTER_OP("Conv").Input("x: float").Input("w: float").Output("y: float")
    .Attr("strides: list(int) = [1, 2, 2, 1]").Attr("dilations: list(int) = [1, 1, 1, 1]")
    .Attr(GetPaddingAttrStringWithExplicit()).Attr(GetExplicitPaddingsAttrString())
    .Attr(GetConvnetDataFormatAttrString()).SetShapeFn(shape_inference::Conv2DShapeWithExplicitPadding);"""
    op = only(read(tmp_path, "op.cc", text))
    evaluation = Evaluation(op, {"x": [[1, 9, 8, 3]], "w": [[3, 2, 3, 6]]}, attrs)
    assert (evaluation.unmet(), evaluation.shape(op.outputs[0])) == (None, shape)
    assert {"height", "width"} <= {part.name for part in op.lets}


@pytest.mark.parametrize(("axes", "shape"), [([], [2, 3]), ([-1], [2]), ([0, 1], [])])
@pytest.mark.parametrize(
    ("function", "inputs"), [("ReductionShape", ["x", "axes"]), ("SparseReduceShapeFn", ["i", "v", "dense", "axes"])]
)
def test_a_reduction_over_no_axes_keeps_the_shape(tmp_path, function, inputs, axes, shape):
    ports = "".join(f'.Input("{name}: int64")' for name in inputs)
    text = f'REGISTER_OP("Foo"){ports}.Output("y: float").Attr("keep_dims: bool = false").SetShapeFn({function});'
    op = only(read(tmp_path, "op.cc", text))
    shapes = {"x": [[2, 3]], "dense": [[2]], "axes": [[len(axes)]]}
    assert Evaluation(op, shapes, values={"dense": [2, 3], "axes": axes}).shape(op.outputs[0]) == shape


def test_a_function_that_is_only_declared_is_found_in_the_next_file(tmp_path):
    (tmp_path / "other.cc").write_text("Status Mine(InferenceContext* c) { return ScalarShape(c); }")
    assert rules_of(tmp_path, "Mine", before="Status Mine(InferenceContext* c);") == ["[]", None]


def test_open3d(tmp_path):
    body = """using namespace open3d::ml::op_util; Dim n("n"); CHECK_SHAPE_HANDLE(c, A, n + 1, 3);
    CHECK_SHAPE_HANDLE(c, c->input(1), 0 || n); OUT(MakeShapeHandle(c, n));"""
    op = translated(tmp_path, lambda_of(body))
    assert op.outputs[0].rule.text == "[a[0] - 1]"
    assert [bool(Evaluation(op, {"a": [[5, 3]], "b": [[n]]}).unmet()) for n in (0, 4, 5)] == [False, False, True]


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
    assert [op.outputs[0].guessed for op in read(tmp_path, "op.cc", text).operators] == [False, True]
    assert found == {"Plain": ("note", "no-shape-rule"), "Coded": ("warning", "no-shape-rule")}
