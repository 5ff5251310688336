"""What the AI Core toolchains cannot build is refused or flagged at generation."""

import re

import pytest

from tests.aicore.definitions import X, attr, operator, port
from tests.support.projects import make_project, run_cli, write_definition

WIDE = ["float16", "float32", "int8", "int16", "int32", "int64"]
TOO_WIDE = operator(inputs=[port(name, WIDE, group=name) for name in "abcd"])
FOUND = port("y", infer_shape="[at_most(numel(x))]")


def optional(name):
    return port(name, param_type="optional")


def sized_by(tensor, size="value(n)"):
    return operator(inputs=[port("x", ["float16", "float32"]), tensor], outputs=[port("y", infer_shape=f"[{size}]")])


def generate(tmp_path, definition, language, *flags):
    flags = flags if "-c" in flags else ("-c", "ai_core-ascend910b4", *flags)
    return run_cli(
        "gen", "-i", write_definition(tmp_path, definition), "-lan", language, "-out", tmp_path / "out", *flags
    )


@pytest.mark.parametrize(
    ("language", "definition", "code", "reason"),
    [
        *(
            (language, TOO_WIDE, "too-many-columns", "1296 combinations of dtypes (6 × 6 × 6 × 6)")
            for language in ("py", "cpp")
        ),
        ("py", operator(attrs=[attr("a", "type")]), "ai-core-attr-kind", "`type`, which TBE does not have"),
        ("py", operator(attrs=[attr("a", "tensor")]), "ai-core-attr-kind", "make it an input"),
        ("cpp", operator(attrs=[attr("a", "list_string")]), "ai-core-attr-kind", "which Ascend C does not have"),
        ("cpp", operator(attrs=[attr("a", "list_type")]), "ai-core-attr-kind", "`list_int`"),
        (
            "cpp",
            operator(inputs=[port("x", WIDE, param_type="dynamic", mixed=True)]),
            "ai-core-mixed-port",
            "one dtype",
        ),
        *(
            ("cpp", operator(attrs=[attr(name, "int")]), "ascendc-name", f"`{name}`")
            for name in ("lambda", "src", "kernel_name")
        ),
        *(("cpp", operator(name), "ascendc-name", f"`{name}Custom`") for name in ("Input", "OpDef")),
        ("cpp", operator(inputs=[X, port("X", ["int8"])]), "ascendc-name", "`DTYPE_X` for both"),
        ("cpp", operator(attrs=[attr("a", "list_list_int")]), "ai-core-attr-kind", "aclnn API stops at it"),
        ("cpp", operator(inputs=[X, optional("y")]), "ascendc-port", "`y` is changed in place and is optional"),
        ("cpp", operator(outputs=[optional("x")]), "ascendc-port", "`x` is changed in place and is optional"),
        ("cpp", operator(inputs=[port("x", ["hifloat4"])]), "ascendc-port", "`hifloat4`"),
        ("cpp", operator(outputs=[FOUND, optional("z")]), "ascendc-port", "optional output `z`"),
        ("cpp", operator(outputs=[FOUND, port("z", param_type="dynamic")]), "ascendc-port", "dynamic output `z`"),
        *(
            ("cpp", operator(inputs=[port(name)]), "ascendc-name", f"rename `{name}`")
            for name in ("executor", "out", "workspace_size", "Class", "time_stamp")
        ),
        ("cpp", sized_by(port("n", ["float16"]), "int(value(n))"), "ascendc-port", "one read-only array"),
        ("cpp", operator(inputs=[port("a_b"), port("aB")]), "ascendc-name", "both `a_b` and `aB`"),
        ("cpp", operator(attrs=[attr("x", "int")]), "ascendc-name", "both `x` and `x`"),
        ("cpp", operator(attrs=[attr("tmp0", "float")]), "ascendc-name", "`tmp0`"),
        ("cpp", operator(inputs=[X, optional("b_")]), "ascendc-name", "ends in `_`"),
        ("cpp", operator(attrs=[attr("a", "string", 'a"b')]), "ai-core-default", "into C++"),
        ("cpp", operator(attrs=[attr("a", "list_float", ["inf"])]), "ai-core-default", "into C++"),
    ],
)
def test_a_limit_of_the_toolchain_is_named_and_nothing_is_written(tmp_path, language, definition, code, reason):
    run = generate(tmp_path, definition, language, "-f", "pytorch")
    assert run.code == 1
    assert f"error[{code}]" in run.err
    assert reason in run.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (("-c", "ai_core-ascend310"), "does not build for `ai_core-ascend310`"),
        (("-c", "ai_core-Ascend710"), "write `ai_core-ascend310p`"),
        (("-c", "vector_core-ascend610"), "write `ai_core-ascend610`"),
        (("-c", "aicpu,ai_core-ascend910b4"), "not offered"),
        (("-f", "caffe"), "not offered"),
        (("-f", "mindspore"), "not offered"),
    ],
)
def test_what_does_not_go_with_ascend_c_is_refused(tmp_path, flags, reason):
    run = generate(tmp_path, operator(), "cpp", *flags)
    assert run.code != 0
    assert reason in run.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("definition", "diagnostic"),
    [
        (operator(inputs=[port("x", ["string"])]), "warning[ascendc-dtype]"),
        (operator(attrs=[attr("a", "string", "k=v")]), "warning[ai-core-default]"),
        (operator(attrs=[attr("a", "float", "inf")]), "warning[ai-core-default]"),
        (operator(outputs=[port("y", ["int32", "int64"])]), "note[ascendc-open-dtype]"),
    ],
)
def test_what_may_fail_later_is_flagged(tmp_path, definition, diagnostic):
    run = generate(tmp_path, definition, "cpp")
    assert (run.code, diagnostic in run.err) == (0, True)


def test_names_that_the_aclnn_api_tells_apart_are_taken(tmp_path):
    inputs = [port("out"), optional("class"), port("x_"), port("workspace")]
    definition = operator(inputs=inputs, outputs=[port("executor"), port("y")], attrs=[attr("tmp0", "int")])
    assert generate(tmp_path, definition, "cpp").code == 0


def test_an_empty_default_list_is_flagged_where_the_build_is_not_ours(tmp_path):
    definition = operator(attrs=[attr("axes", "list_int", [])])
    assert "ai-core-default" not in generate(tmp_path, definition, "cpp").err
    assert "one stray item" in generate(tmp_path / "old", definition, "cpp", "--layout", "opbuild").err


def test_an_input_that_is_read_by_value_is_declared_and_gets_the_dtype_that_aclnn_passes(tmp_path):
    run = generate(tmp_path, sized_by(port("n", ["int32"])), "cpp")
    assert (run.code, "note[ascendc-added-dtype]" in run.err) == (0, True)
    declared = re.search(r'Input\("n"\).*?;', (tmp_path / "out/op_host/foo.cpp").read_text(), re.DOTALL)[0]
    assert re.findall(r"DT_(\w+)", declared) == ["INT32", "INT32", "INT64", "INT64"]
    assert ".ValueDepend(OPTIONAL)" in declared
    assert run_cli("check", tmp_path / "out").code == 0
    assert "added-dtype" not in generate(tmp_path / "wide", sized_by(port("n", ["int64"])), "cpp").err


def test_independent_type_attributes_are_expanded(tmp_path):
    (tmp_path / "gather.txt").write_text(
        'REGISTER_OP("Take").Input("x: T").Input("at: I").Output("y: T")'
        '.Attr("T: {half, float}").Attr("I: {int32, int64}");'
    )
    project = make_project(tmp_path, tmp_path / "gather.txt", "-c", "ai_core-ascend910b4", "-lan", "cpp")
    lists = re.findall(r"\.DataType\(\{(.*?)\}\)", (project / "op_host/take.cpp").read_text().replace("ge::DT_", ""))
    assert lists == ["FLOAT16, FLOAT16, FLOAT, FLOAT", "INT32, INT64, INT32, INT64", "FLOAT16, FLOAT16, FLOAT, FLOAT"]


@pytest.mark.slow
@pytest.mark.parametrize("language", ["py", "cpp"])
def test_every_readable_file_of_the_corpus_generates(tmp_path, corpus, language):
    readable = 0
    for path in sorted(corpus.glob("ir/*.json")):
        flags = ("gen", "-i", path, "--all", "--dry-run", "-out", tmp_path / "out")
        if run_cli(*flags, "-c", "aicpu", "-lan", "py").code == 0:
            readable += 1
            run = run_cli(*flags, "-c", "ai_core-ascend910b4", "-lan", language)
            assert run.code == 0, run.err
    assert readable > 0


def test_the_310b_has_no_lists_of_tensors(tmp_path):
    definition = operator(inputs=[port("x", param_type="dynamic")])
    run = generate(tmp_path, definition, "cpp", "-c", "ai_core-ascend910b4,ai_core-ascend310b1")
    assert (run.code, "no lists of tensors on `ascend310b`" in run.err) == (1, True)
    assert generate(tmp_path, definition, "cpp", "-c", "ai_core-ascend910b4,ai_core-ascend310p3").code == 0


@pytest.mark.parametrize(
    ("dtype", "chip", "lacks"),
    [("complex64", "910b", True), ("complex32", "310p", True), ("complex64", "950", False), ("uint1", "950", True)],
)
def test_a_dtype_that_only_later_chips_have_a_type_for(tmp_path, dtype, chip, lacks):
    run = generate(tmp_path, operator(inputs=[port("x", [dtype])]), "cpp", "-c", f"ai_core-ascend{chip}")
    assert (run.code, f"no C++ type for `{dtype}`" in run.err) == (0, lacks)
