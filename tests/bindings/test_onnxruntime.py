import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import msopgen
from tests.bindings.calls import ECHO_DEFAULTS, EXAMPLE_CALLS, assert_same, label, listed, one_node, text_of
from tests.bindings.kernels import fill_in
from tests.support.projects import make_project

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("onnx")]

X = np.array([1, 2], np.float32)
INTS = np.array([3, 4], np.int32)


def release():
    import onnxruntime

    return int(onnxruntime.__version__.split(".")[1])


def run(ort, *args, **options):
    model, feed = one_node(*args, **options)
    return ort.session(model).run(None, feed)


def refusal_at_load(ort, *args, **options):
    with pytest.raises(Exception, match="ONNXRuntimeError") as raised:
        ort.session(one_node(*args, **options)[0])
    return str(raised.value)


@pytest.mark.parametrize(("name", "inputs", "attrs"), EXAMPLE_CALLS, ids=label)
def test_examples_equal_numpy(example_ort, examples, name, inputs, attrs):
    expected = listed(msopgen.load(examples)[name](*inputs, **attrs))
    assert_same(run(example_ort, name, inputs, len(expected), attrs, "examples"), expected)


def test_an_unsupported_dtype_or_mix_fails_at_load(example_ort):
    assert "is invalid" in refusal_at_load(example_ort, "Add", [X.astype("f8")] * 2, domain="examples")
    assert "no kernel def matches" in refusal_at_load(example_ort, "Add", [X, INTS], domain="examples")


def test_a_failing_kernel_raises_its_message(example_ort):
    with pytest.raises(Exception, match="cannot find 5 of 2 points"):
        run(example_ort, "Knn", [np.ones((2, 3), "f4")] * 2, 2, {"k": 5}, "examples")


def test_attributes_have_defaults(awkward_ort):
    assert text_of(run(awkward_ort, "Echo", [X])[0]) == ECHO_DEFAULTS


def test_every_kind_of_attribute_arrives(awkward_ort):
    attrs = {"lambda": 2**40, "scale": 0.25, "flag": 0, "NoneType": "ü", "dtype": 7, "ints": [5], "floats": [1.5, 2.0]}
    attrs |= {"types": [1, 6], "rows": "[[], [7, -8]]", "unknown": 1}
    expected = f"{2**40}|0.250000|0|ü|9|5,|1.500000,2.000000,|a,b,|0,3,|;7,-8,;"
    assert text_of(run(awkward_ort, "Echo", [X], attrs=attrs)[0]) == expected


def test_ints_serve_as_floats_and_empty_values_stay_empty(awkward_ort):
    attrs = {"scale": 2, "floats": [3], "NoneType": "", "dtype": "bool", "ints": []}
    found = run(awkward_ort, "Echo", [X], attrs=attrs | {"rows": "[]"})
    assert text_of(found[0]) == "-3|2.000000|1||12||3.000000,|a,b,|1,|"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("lambda", 1.5), ("lambda", [1]), ("scale", "1"), ("NoneType", 1), ("ints", [1.5]), ("ints", 1)],
        *[("floats", 1.5), ("names", "c"), ("names", [1]), ("rows", "[[1,]]"), ("rows", "[[1]] 2"), ("rows", "")],
    ],
)
def test_an_attribute_of_the_wrong_type_is_not_taken_for_absent(awkward_ort, name, value):
    assert f"Echo: attribute {name} must be" in refusal_at_load(awkward_ort, "Echo", [X], attrs={name: value})


def test_lists_of_strings_arrive_or_are_refused(awkward_ort):
    attrs = {"names": ["", "ü"], "types": ["int8"]}
    if release() < 25:
        assert "only from release 1.25 on" in refusal_at_load(awkward_ort, "Echo", [X], attrs=attrs)
        return
    assert "|,ü,|2,|" in text_of(run(awkward_ort, "Echo", [X], attrs=attrs)[0])
    assert "0.500000,|||" in text_of(run(awkward_ort, "Echo", [X], attrs={"names": [], "types": []})[0])
    assert "attribute ints must be ints" in refusal_at_load(awkward_ort, "Echo", [X], attrs={"ints": ["a"]})


def test_a_missing_attribute_fails_at_load(example_ort):
    assert "attribute groups is missing" in refusal_at_load(example_ort, "GroupNorm", [X, X], domain="examples")


@pytest.mark.parametrize(
    ("inputs", "factor"), [([X], 1), ([X, X], 11), ([X, None, X], 101), ([X, X, None], 11), ([X, X, X], 111)]
)
def test_optional_inputs(awkward_ort, inputs, factor):
    assert_same(run(awkward_ort, "Gaps", inputs, 2), [X * factor, X * -factor])


@pytest.mark.parametrize("outputs", [[True], [True, None]])
def test_an_optional_output_may_be_left_out(awkward_ort, outputs):
    assert_same(run(awkward_ort, "Gaps", [INTS], outputs), [INTS])


def test_variadic_ports_count_themselves(awkward_ort):
    assert_same(run(awkward_ort, "Sum", [INTS] * 3), [INTS * 3])
    assert_same(run(awkward_ort, "Copies", [INTS], 3), [INTS] * 3)
    assert "do not fit its ports" in refusal_at_load(awkward_ort, "Sum", [INTS] * 3, attrs={"N": 2})


def test_several_lists_need_their_lengths(awkward_ort):
    counts = {"msopgen_port_counts": [2, 1, 2, 1]}
    assert_same(run(awkward_ort, "Lists", [X, X[:1], INTS], 3, counts), [2 * X, 2 * X[:1], np.int32(1)])
    typed = ["f4", "f4", "i4"]
    assert "state the length of first" in refusal_at_load(awkward_ort, "Lists", [X, X, INTS], typed)
    assert "second is float32" in refusal_at_load(awkward_ort, "Lists", [X, X, X], typed, counts)


def test_each_tensor_of_a_mixed_list_keeps_its_dtype(awkward_ort):
    assert_same(run(awkward_ort, "Mixed", [INTS, X], 2), [INTS + 1, X + 1])
    assert "xs is float64" in refusal_at_load(awkward_ort, "Mixed", [INTS, X.astype("f8")], ["i4", "f8"])


def test_the_callers_arrays_are_never_changed(awkward_ort):
    x, counter = X.astype("f8"), INTS.copy()
    assert_same(run(awkward_ort, "Scale", [x, x]), [x * x])
    assert_same(run(awkward_ort, "Tick", [counter]), [INTS])
    assert_same([x, counter], [X.astype("f8"), INTS])


def test_an_attribute_selects_the_output_dtype(awkward_ort):
    where = {"domain": "org.example", "opset": 3}
    assert_same(run(awkward_ort, "CastTo", [X], **where), [X.astype("f8")])
    assert_same(run(awkward_ort, "CastTo", [X], attrs={"to": 6}, **where), [X.astype("i4")])
    assert_same(run(awkward_ort, "CastTo", [X], ["i4"], {"to": "int32"}, shapes=[None], **where), [X.astype("i4")])
    assert "to is int32" in refusal_at_load(awkward_ort, "CastTo", [X], ["f8"], {"to": 6}, shapes=[None], **where)


def test_the_first_opset_is_enforced(awkward_ort):
    assert_same(run(awkward_ort, "CastTo", [X], domain="org.example", opset=4), [X.astype("f8")])
    assert "CastTo" in refusal_at_load(awkward_ort, "CastTo", [X], domain="org.example", opset=2)


def test_the_standard_domain_keeps_its_own_operators(awkward_ort, onnx):
    model, _ = one_node("Iota", [], attrs={"n": 3}, domain="", opset=18)
    model.graph.node.append(onnx.helper.make_node("Neg", ["y0"], ["z"]))
    model.graph.output[0].name = "z"
    assert_same(awkward_ort.session(model).run(None, {}), [-np.arange(3)])


@pytest.mark.parametrize(
    ("name", "shapes", "attrs", "expected"),
    [
        ("Add", [["n", 1], ["n", 3]], {}, ["n", 3]),
        ("Add", [["n"], ["m"]], {}, [None]),
        ("MaxPool", [["n", 2, 9, "w"]], {"size": 3}, ["n", 2, 4, None]),
        ("Add", [None, [3]], {}, []),
    ],
)
def test_shape_inference_keeps_symbolic_sizes(example_ort, name, shapes, attrs, expected):
    model, _ = one_node(name, [X] * len(shapes), 1, attrs, "examples", shapes=shapes)
    shape = example_ort.session(model).get_outputs()[0].shape
    assert [None if str(size).startswith("msopgen_") else size for size in shape] == expected


def test_an_optional_input_allows_shape_inference_in_newer_releases(example_ort):
    model, _ = one_node("GroupNorm", [X, X, None], 1, {"groups": 2}, "examples", shapes=[["n", 4], [4]])
    assert example_ort.session(model).get_outputs()[0].shape == (["n", 4] if release() >= 24 else [])


def test_data_dependent_sizes_are_not_taken_for_equal(example_ort):
    model, _ = one_node("SplitBySign", [X], 2, domain="examples")
    first, second = (output.shape for output in example_ort.session(model).get_outputs())
    assert len(first) == len(second) == 1 and first != second


def test_a_session_outlives_its_options_and_serves_threads(example_ort):
    session = example_ort.session(one_node("Add", [X, X], domain="examples")[0])
    gc.collect()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda k: session.run(None, {"x0": X * k, "x1": X})[0], range(50)))
    assert_same(found, [X * (k + 1) for k in range(50)])


def test_one_node_type_cannot_have_two_operators(ort_headers, tmp_path):
    ports = {"input_desc": [{"name": "x", "type": "float32"}], "output_desc": [{"name": "y", "type": "float32"}]}
    origins = [{"onnx": {"domain": "d", "name": "Same", "opsets": [n, n]}} for n in (1, 2)]
    project = make_project(tmp_path, [{"op": f"V{n}", "origin": origins[n], **ports} for n in (0, 1)])
    fill_in(project, "v0", "(void)args;")
    with pytest.raises(Exception, match=r"cannot tell it from V., which is also d::Same"):
        msopgen.load(project, "onnxruntime").session(one_node("Same", [X], domain="d")[0])
