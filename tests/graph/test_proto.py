"""Prototypes, compiled and run on the stand-in headers."""

import re

import pytest

from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind
from msopgen.spelling import ge
from tests.graph.definitions import DEFAULTS, attr, dynamic, op, port, unary
from tests.support.cpp import DTYPE_NUMBERS, Desc, Empty, Graph, compile_cpp, graph_sources
from tests.support.projects import make_project, run_cli, write_definition

F16, F32, I8, I16, I32 = DType.FLOAT16, DType.FLOAT32, DType.INT8, DType.INT16, DType.INT32
X = {"x": Desc((2, 3))}


def test_every_dtype_and_kind_has_its_own_spelling():
    assert len(set(DTYPE_NUMBERS.values())) == len(DType)
    assert [ge.attr_kind(kind) for kind in (AttrKind.STRING, AttrKind.LIST_LIST_INT)] == ["String", "ListListInt"]
    assert len({ge.value_type(kind) for kind in AttrKind}) == len(AttrKind)


def test_each_port_gets_its_macro(project):
    def macros(stem):
        return re.findall(r"\.(\w+PUT)\((\w+)", (project / f"op_proto/{stem}.h").read_text())

    assert macros("bias") == [
        ("INPUT", "x"), ("OPTIONAL_INPUT", "bias"), ("OPTIONAL_INPUT", "class"), ("OUTPUT", "y"), ("OUTPUT", "aux")
    ]  # fmt: skip
    assert macros("each") == [("DYNAMIC_INPUT", "x"), ("DYNAMIC_OUTPUT", "x")]


def test_defaults_keep_their_values(graph):
    wanted = {name: default for name, (_, default) in DEFAULTS.items()} | {"t": DType.INT64, "lt": [F16]}
    assert graph.infer("Kinds", X).attrs == wanted


@pytest.mark.parametrize(
    ("x", "y", "z"),
    [
        (Desc((2, 1), I32), Desc((3,), I32), Desc((2, 3), I32)),
        (Desc((), F16), Desc((), F16), Desc((), F16)),
        (Desc((-1, 1)), Desc((1, 4)), Desc((-1, 4), ranges=((0, -1), (4, 4)))),
        (Desc((-1,), ranges=((1, 8),)), Desc(()), Desc((-1,), ranges=((0, 8),))),
        (Desc((-2,)), Desc((3,)), Desc((-2,))),
    ],
)
def test_shape_and_dtype_are_inferred(graph, x, y, z):
    stale = {"z": Desc((-1,), ranges=((0, 9),))}
    assert graph.infer("Add", {"x": x, "y": y}, outputs=stale).outputs == {"z": z}


def test_a_data_dependent_size_has_a_range(graph):
    assert graph.infer("Select", X).outputs["y"] == Desc((-1, 2), ranges=((0, 6), (2, 2)))


def test_a_missing_rule_is_marked_and_falls_back(graph, project):
    assert graph.infer("Noise", {}).outputs["y"].dims == (-2,)
    marked = {path.stem for path in project.glob("op_proto/*.cc") if "TODO" in path.read_text()}
    assert marked == {"noise", "widen", "identity_n"}


def test_attributes_may_be_named_like_the_locals(graph):
    assert graph.infer("Time", X, {"op": 7}).outputs["y"].dims == (1, 7, 3)


def test_an_attribute_selects_the_dtype(graph):
    assert graph.infer("Cast", {"x": Desc((2,), F16)}).outputs["y"] == Desc((2,), F32)
    assert graph.infer("Cast", X, {"to": DType.BOOL}, {"y": Desc((), I32)}).outputs["y"].dtype is DType.BOOL


@pytest.mark.parametrize(("x", "declared", "y"), [(I8, F32, I16), (I8, I32, I32), (F16, I32, F32)])
def test_an_open_dtype_is_the_declared_one_or_the_first(graph, x, declared, y):
    node = graph.infer("Widen", {"x": Desc((4,), x), "k": Desc((), I32)}, outputs={"y": Desc((), declared)})
    assert node.outputs["y"] == Desc((4,), y)


def test_optional_inputs_are_counted_even_when_scalar(graph):
    absent = graph.infer("Bias", {"x": Desc((3,), F16)})
    assert absent.attrs[ge.PORT_COUNTS] == [1, 0, 0, 1, 1]
    assert absent.outputs == {"y": Desc((3,), F16), "aux": Desc((), F16)}
    assert graph.infer("Bias", X | {"class": Desc(())}).attrs[ge.PORT_COUNTS] == [1, 0, 1, 1, 1]
    assert graph.infer("Bias", X | {"bias": Desc((4, 1, 1))}).outputs["y"].dims == (4, 2, 3)


def test_dynamic_ports(graph):
    concat = graph.infer("Concat", {"values": [Desc((2, 5), F16)] * 3, "axis": Desc((), I32)}, {"N": 0})
    assert (concat.outputs["y"], concat.attrs) == (Desc((6, 5), F16), {"N": 3})
    assert graph.infer("Split", X, {"sizes": [1, 1]}, {"parts": [Desc()] * 2}).outputs["parts"] == [Desc((3,))] * 2
    pairs = graph.infer("Pairs", {"a": [], "b": [Desc()] * 2})
    assert pairs.attrs[ge.PORT_COUNTS] == [0, 2, 1] and pairs.outputs["y"].dims == (-2,)


def test_a_dynamic_output_follows_its_input_tensor_by_tensor(graph):
    tensors = [Desc((1,), F16), Desc((2, 2), I32)]
    node = graph.infer("IdentityN", {"x": tensors}, {"T": Empty(AttrKind.LIST_TYPE)}, {"y": [Desc()] * 2})
    assert node.outputs["y"] == tensors and node.attrs["T"] == [F16, I32]
    assert graph.infer("Copies", {"x": tensors}, outputs={"y": [Desc()] * 2}).outputs["y"] == tensors
    longer = graph.infer("Copies", {"x": tensors}, outputs={"y": [Desc(), Desc(), Desc((), I32)]})
    assert longer.outputs["y"] == [Desc((1,), F16), Desc((1,), F16), Desc((1,), I32)]


@pytest.mark.parametrize(
    ("op_type", "inputs", "attrs", "message"),
    [
        ("Add", X | {"y": Desc((4,))}, {}, "output z has no shape for these inputs: the shapes cannot be broadcast"),
        ("Add", X | {"y": Desc((), F16)}, {}, "x is float32, y is float16, but (x, y, z) must be one of"),
        ("Add", {"x": Desc((), I8), "y": Desc()}, {}, "x is int8, y is float32, but"),
        ("Bias", X | {"bias": Desc((), I32)}, {}, "x is float32, bias is int32, but"),
        ("Widen", {"x": Desc((), I8), "k": Desc()}, {}, "k is float32, but k must be one of int32"),
        ("Cast", X, {"to": F16}, "to is float16, but y must be one of int32, float32, bool"),
        ("Limits", X, {"k": 0}, "attribute k must be at least 1, not 0"),
        ("Limits", X, {"k": 1, "eps": -0.5}, "attribute eps must be at least 0, not -0.5"),
        ("Limits", X, {"k": 1, "eps": float("nan")}, "attribute eps must be at least 0, not nan"),
        ("Limits", X, {"k": 1, "mode": "same"}, 'attribute mode must be one of ["SAME", "VALID"], not "same"'),
        ("Limits", X, {"k": 1, "axes": [0, 2]}, "attribute axes must be one of [0, 1], not 2"),
        ("Limits", X, {"k": 1, "axes": Empty(AttrKind.LIST_INT)}, "attribute axes must have at least 1 items"),
        ("Limits", X, {"k": "1"}, "attribute k is missing or of another type"),
        ("Concat", {"values": [Desc((1,))], "axis": Desc((), I32)}, {"N": 2}, "attribute N must be at least 2"),
        ("Concat", {"values": [Desc(), Desc((), F16)], "axis": Desc((), I32)}, {"N": 2}, "values is float32, values"),
        ("Stitch", {"indices": [Desc((), I32)], "data": []}, {"N": 1}, "input data has 0 tensors, but attribute N"),
        ("Split", X, {"sizes": [1, 1]}, "output parts has 0 tensors, but attribute sizes calls for 2"),
    ],
)
def test_a_bad_node_is_refused_with_the_reason(graph, op_type, inputs, attrs, message):
    node = graph.infer(op_type, inputs, attrs)
    assert not node.ok and node.log.count("\n") == 1 and f'{op_type} node "node": {message}' in node.log


def test_values_at_their_limits_pass(graph):
    assert graph.infer("Limits", X, {"k": 1, "eps": 0.0, "mode": "VALID", "axes": [0]}).ok


@pytest.mark.parametrize(
    ("definition", "code", "exit_code"),
    [
        (unary("OpListInt"), "error[reserved-name]", 1),
        (unary("Foo", [attr("errno", "string", "")]), "error[macro-attribute]", 1),
        (op("Foo", [dynamic("x"), port("x1")], [port("y")]), "warning[dynamic-port-name]", 0),
        (op("Foo", [port("x")], [port("y", "int8 int16")]), "note[ambiguous-dtype]", 0),
    ],
)
def test_diagnostics(tmp_path, definition, code, exit_code):
    result = run_cli("gen", "-i", write_definition(tmp_path, definition), "-c", "aicpu", "-out", tmp_path / "out")
    assert result.code == exit_code and code in result.err


@pytest.mark.slow
def test_each_source_compiles_by_itself(project):
    names = ("kinds", "time", "each")
    compile_cpp("-fsyntax-only", *(path for path in graph_sources(project) if path.name.startswith(names)))


@pytest.mark.slow
def test_kinds_that_only_ai_core_takes_under_the_sanitizers(tmp_path):
    attrs = [attr("flags", "list_bool", [True]), attr("rows", "list_list_int", []), attr("mode", "string", "a")]
    definition = op("Flags", [dynamic("x")], [port("y", infer_shape="x[1:]")], attrs)
    project = make_project(tmp_path, definition, "-f", "onnx,caffe", "-c", "ai_core-ascend310p")
    graph = Graph(project, tmp_path, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    node = graph.parse_onnx("ai.onnx::13::Flags", "ab", "y", {"flags": [0, 2], "mode": "é"}, {"x": [X["x"]] * 2})
    assert node.outputs["y"].dims == (3,)
    assert [node.attrs[name] for name in ("flags", "rows", "mode")] == [[False, True], [], "é"]
    assert graph.parse("caffe", "Flags", {"flags": [False], "bottom": ["a"]}).attrs["flags"] == [False]
