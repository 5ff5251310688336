import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scan.models import graph, node, onnx_model, placeholder, scanned, verdicts
from tests.support.projects import run_cli

MIXED = (
    "a = acme.Snake(x) b = acme.Snake(a) d = Relu(b) e = HannWindow(d) f = npu.NPUFastGelu(e) z = acme.FusedRMSNorm(f)"
)


def test_each_type_gets_a_verdict_a_count_and_a_source():
    found = scanned(onnx_model(MIXED))
    assert [(name, item["verdict"], item["count"]) for name, item in found.items()] == [
        ("Snake", "lacking", 2), ("FusedRMSNorm", "lacking", 1), ("HannWindow", "unknown", 1),
        ("Relu", "supported", 1), ("NPUFastGelu", "supported", 1),
    ]  # fmt: skip
    assert (found["Relu"]["source"], found["Relu"]["opset"]) == ("plugin in ops-math 9.1.0", 17)
    assert found["FusedRMSNorm"]["similar"][0] == "RmsNorm"
    lines = run_cli("scan", "m.onnx").out.splitlines()
    assert lines[0].split()[:3] == ["acme::Snake", "2", "lacking"]
    assert lines[-2] == "2 lacking, 1 unknown, 2 supported." and "gen -i m.onnx --missing" in lines[-1]


def test_the_open_lists_never_call_a_standard_operator_lacking():
    onnx = pytest.importorskip("onnx")
    names = {
        schema.name
        for schema in onnx.defs.get_all_schemas_with_history()
        if not schema.domain and schema.since_version <= 21
    }
    model = onnx.load(onnx_model("z = Relu(x)", opset=21))
    model.graph.node.extend(onnx.helper.make_node(name, [], []) for name in names)
    onnx.save(model, "m.onnx")
    found = scanned("m.onnx")
    assert {name for name, item in found.items() if item["verdict"] != "unknown"} == {"Constant"}
    assert found["Relu"]["source"].endswith("only for opsets 8-18, not 21")


def test_a_name_of_canns_in_another_domain_is_lacking_and_suggested():
    found = scanned(onnx_model("a = acme.Gelu(x) b = npu.NPUUnheardOf(a) z = RmsNorm(b)"))
    assert [found[name]["verdict"] for name in ("Gelu", "NPUUnheardOf", "RmsNorm")] == ["lacking", "unknown", "unknown"]
    assert found["Gelu"]["similar"] == ["Gelu"]


def test_subgraphs_and_functions_are_counted():
    branch = "b () => (float[3,3] t) { t = acme.Inner(x) }"
    function = '<domain: "local", opset_import: ["": 19]> Block (p) => (q) { r = acme.Inner(p) q = Tanh(r) }'
    model = onnx_model(f"a = If(c) <then_branch = {branch}, else_branch = {branch}> z = local.Block(a)", 17, function)
    assert verdicts(model) == {"Inner": ("lacking", 3), "Tanh": ("unknown", 1), "If": ("supported", 1)}
    assert "inline_local_functions" in run_cli("scan", model).err


def test_external_data_is_not_opened():
    onnx = pytest.importorskip("onnx")
    model = onnx.load(onnx_model("z = Add(x, w)"))
    weight = model.graph.initializer.add(name="w", data_type=1, dims=[3], data_location=onnx.TensorProto.EXTERNAL)
    weight.external_data.add(key="location", value="absent.bin")
    Path("m.onnx").write_bytes(model.SerializeToString())
    assert verdicts("m.onnx") == {"Add": ("supported", 1)}


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("absent.onnx", None, "cannot read"),
        ("m.onnx", b"\x08\x08\x3a\xff\x01cut short", "damaged"),
        ("m.pb", b"", "damaged"),
        ("m.pb", b"\x0a\x7f\x0a\x01a\x12", "damaged"),
        ("m.pb", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("m.pbtxt", b"item { id: 1 name: 'cat' }", "not a TensorFlow"),
        ("m.pbtxt", b'node { name: "a" op: "Relu" }\nnode { name: "b" op: Relu }', "m.pbtxt:2:"),
        ("m.pbtxt", b'node { name: "a" opp: "Relu" }', "`a` has no `op`"),
        ("m.pbtxt", b"node {" + b"a {" * 5000, "nests deeper"),
        ("m.keras", b"PK", "model.export"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_model_is_named(name, content, said):
    pytest.importorskip("onnx")
    if content is not None:
        Path(name).write_bytes(content)
    run = run_cli("scan", name)
    assert (run.code, run.out) == (1, "") and said in run.err


def test_a_wrong_chip_or_folder():
    assert "did you mean `ascend910b4`" in run_cli("scan", "m.onnx", "--chip", "910b4").err
    assert "no saved_model.pb" in run_cli("scan", ".").err


def test_tensorflow_is_not_imported():
    model = graph(placeholder("x"), node("y", "Snake", "x"))
    call = f"msopgen.generate({model!r}, 'p', compute_unit='aicpu', missing=True)"
    code = f"import sys, msopgen; {call}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert Path("p/ops/snake.yaml").exists() and not {"tensorflow", "numpy", "onnx"} & set(loaded)


def table(path, *names):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps({name: {} for name in names}))


def library(path, *origins):
    """The plugins' string constants, as a compiler lays them out."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    source = "#include <string>\n#include <vector>\nstd::vector<std::string> origins = " + json.dumps(origins)
    source = source.replace("[", "{").replace("]", "}") + ";"
    subprocess.run(["g++", "-O2", "-shared", "-fPIC", "-xc++", "-", "-o", path], input=source.encode(), check=True)


@pytest.mark.slow
def test_a_toolkits_onnx_plugins_and_kernels_decide(monkeypatch):
    origins = ["ai.onnx::17::Abs", "ai.onnx::17::Softmax", "ai.onnx::17::Erf", "ai.onnx::17::HannWindow"]
    library("cann/opp/built-in/framework/onnx/liboponnx_plugin_math.so", *origins, "ai.onnx::9::Tanh")
    library("cann/opp/vendors/mine/framework/onnx/libcust_onnx_parsers.so", "acme::1::Snake", "acme::2::Snake")
    config = "cann/opp/built-in/op_impl/ai_core/tbe/config"
    table(f"{config}/ascend910b/aic-ascend910b-ops-info-nn.json", "SoftmaxV2")
    table(f"{config}/ascend950/aic-ascend950-ops-info.json", "Erf", "Abs")
    table("cann/opp/built-in/op_impl/aicpu/config/aicpu_math.json", "Abs")
    body = "a = Abs(x) b = Softmax(a) d = Erf(b) e = HannWindow(d) f = Tanh(e) g = Relu(f) z = acme.Snake(g)"
    model = onnx_model(body + " k = Constant<value_int = 1>()")
    assert {name: (item["verdict"], item["source"]) for name, item in scanned(model, "--cann", "cann").items()} == {
        "Relu": ("lacking", "no plugin in the toolkit"),
        "Tanh": ("lacking", "plugin in the toolkit only for opsets 9, not 17"),
        "Erf": ("unknown", "plugin in the toolkit, but kernels only for other chips than ascend910b"),
        "Abs": ("supported", "plugin in the toolkit; AI CPU kernel"),
        "Softmax": ("supported", "plugin in the toolkit; AI Core kernel"),
        "HannWindow": ("supported", "plugin in the toolkit"),
        "Constant": ("supported", "CANN's parser"),
        "Snake": ("supported", "plugin in the package `mine`"),
    }
    monkeypatch.setenv("ASCEND_HOME_PATH", "cann")
    assert run_cli("gen", "-i", model, "--missing", "-c", "aicpu", "-out", "p").code == 0
    assert sorted(path.stem for path in Path("p/ops").iterdir()) == ["relu", "tanh"]


@pytest.mark.parametrize("folder", ["built-in/framework", "framework/built-in"])
def test_a_toolkits_tensorflow_table_decides(folder, monkeypatch):
    model = graph(placeholder("x"), *(node(op.lower(), op, "x") for op in ("Relu", "Conv2D", "Snake")))
    table(f"cann/opp/{folder}/tensorflow/npu_supported_ops.json", "Conv2D")
    table("mine/framework/tensorflow/npu_supported_ops.json", "Snake")
    monkeypatch.setenv("ASCEND_OPP_PATH", "cann/opp")
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", "mine:")
    assert [name for name, (verdict, _) in verdicts(model).items() if verdict != "supported"] == ["Relu"]
    assert (
        verdicts(model)["Relu"] == ("lacking", 1)
        and "no kernels for ascend910b" in run_cli("scan", model, "--chip", "ascend910b1").err
    )


def test_a_toolkit_with_a_damaged_table_lacks_nothing_standard():
    table(path := "cann/opp/built-in/framework/tensorflow/npu_supported_ops.json")
    Path(path).write_text('{"Relu": ')
    model = graph(placeholder("x"), node("y", "Conv2D", "x"))
    assert verdicts(model, "--cann", "cann")["Conv2D"] == ("unknown", 1)
    assert "npu_supported_ops.json: warning[no-table]" in run_cli("scan", model, "--cann", "cann").err


def generated(*flags):
    run = run_cli("gen", *flags, "-c", "aicpu", "-out", "p")
    assert run.code == 0, run.err
    return (
        run,
        sorted(path.stem for path in Path("p").glob("ops/*")),
        sorted(p.name for p in Path("p").glob("framework/*/")),
    )


def test_missing_takes_the_lacking_ones_and_the_models_plugin():
    run, ops, plugins = generated("-i", onnx_model(MIXED), "--missing")
    assert (ops, plugins) == (["fused_rms_norm", "snake"], ["onnx_plugin"])
    assert "is unknown: `HannWindow`" in run.err
    other = graph(placeholder("x"), node("y", "Wave", "x"))
    assert generated("-i", other, "--missing", "-m", "1")[2] == ["onnx_plugin", "tf_plugin"]
    assert [path.name for path in Path("p").glob("framework/tf_plugin/*.cc")] == ["wave_kernel_plugin.cc"]


def test_missing_with_more_by_name_and_several_models():
    first, second = onnx_model(MIXED), onnx_model("z = Relu(x)", name="plain.onnx")
    assert generated("-i", first, second, "--missing", "-op", "hannwindow")[1] == [
        "fused_rms_norm",
        "hann_window",
        "snake",
    ]


def test_missing_with_nothing_lacking_writes_nothing():
    run, _, _ = generated("-i", onnx_model("z = Relu(x)"), "--missing")
    assert "nothing was written" in run.out and not Path("p").exists()
    assert run_cli("gen", "-i", "m.onnx", "--missing", "--all", "-c", "aicpu").code == 2


def test_op_takes_a_list_of_standard_and_custom_types():
    model = onnx_model("a = acme.Snake(x) b = Softsign(a) d = acme.Other(b) z = Det(d)")
    assert generated("-i", model, "-op", "Det,Softsign,acme::Snake")[1] == ["det", "snake", "softsign"]
    assert "did you mean `Det`" in run_cli("gen", "-i", model, "-op", "Snake,Dett", "-c", "aicpu", "-out", "q").err
    assert run_cli("convert", "-i", model, "-op", "Det,Snake", "-out", "two.yaml").out.startswith("Wrote 2 operators")
    assert run_cli("gen", "-i", "two.yaml", "--all", "-c", "aicpu", "-out", "q").code == 0
    assert Path("q/framework/onnx_plugin").is_dir()


def test_what_holds_for_several_operators_is_said_once():
    run, _, _ = generated("-i", onnx_model("a = acme.One(x) b = acme.Two(a, x) z = acme.Three(b)"), "--all")
    messages = [line for line in run.err.splitlines() if not line.startswith("  help")]
    assert len(messages) == 4 and all(f"`{name}" in line for line in messages for name in ("One", "Two", "Three"))
