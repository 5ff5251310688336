"""Each rule fails on a project that is broken for it, at the right line, and no other rule joins in."""

import shutil

import pytest

import msopgen
from msopgen.checking.codes import CheckCode
from tests.checking import vendor_style as vendor
from tests.checking.helpers import (
    CORE,
    HOST,
    INI,
    KERNEL,
    ONNX,
    OTHER_TBE_INI,
    PROTO,
    TBE,
    TBE_INI,
    TF,
    append,
    both,
    checked,
    copy,
    delete,
    drop_lines,
    line_of,
    move,
    sub,
    summary,
    write,
)  # fmt: skip
from tests.support.projects import run_cli

CONFLICT = "<<<<<<< yours\na\n||||||| last generated\nb\n=======\nc\n>>>>>>> newly generated\n"
GIT_CONFLICT = "<<<<<<< HEAD\r\na\r\n=======\r\nc\r\n>>>>>>> topic\r\n"
ALL_TYPES = "DT_FLOAT16,DT_FLOAT,DT_INT32"
Y_INPUT = "    .INPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32}))\n"
REGISTRATION = "REGISTER_CPU_KERNEL(kAddOpType, AddCpuKernel);"
OLD_SOURCE = "cpukernel/impl/old.cc"
LISTS, HOST_LISTS, PRESETS = "CMakeLists.txt", "op_host/CMakeLists.txt", "CMakePresets.json"
SPELT_OUT = "op_kernel/s_cale_custom.cpp"
OLD_TILING = "BEGIN_TILING_DATA_DEF(Data)\nEND_TILING_DATA_DEF;\nREGISTER_TILING_DATA_CLASS(Add, Data)\n"


def in_utf16(path):
    return lambda root: write(path, (root / path).read_text().encode("utf-16"))(root)


# For each code: a name, the kind of project, the edit, the file that is blamed, and a part of the line, if it has one.
CASES = {
    "conflict-marker": [
        ("kernel", "aicpu", sub(KERNEL, "  (void)args;\n", CONFLICT), KERNEL, "<<<<<<<"),
        ("ini", "aicpu", append(INI, GIT_CONFLICT), INI, "<<<<<<<"),
        ("definition", "aicpu", append("ops/add.yaml", GIT_CONFLICT), "ops/add.yaml", "<<<<<<<"),
        ("settings", "aicpu", append("msopgen.yaml", GIT_CONFLICT), "msopgen.yaml", "<<<<<<<"),
        ("last marker left", "aicpu", append("build.sh", ">>>>>>> topic\n"), "build.sh", ">>>>>>>"),
        ("prototype source", "aicpu", append("op_proto/add.cc", CONFLICT), "op_proto/add.cc", "<<<<<<<"),
        ("tbe", "tbe", append(TBE, CONFLICT), TBE, "<<<<<<<"),
        ("ascendc", "ascendc", append(CORE, CONFLICT), CORE, "<<<<<<<"),
        ("vendor", "vendor", append(vendor.PROTO, GIT_CONFLICT), vendor.PROTO, "<<<<<<<"),
    ],
    "definition-mismatch": [
        (
            "dtype",
            "aicpu",
            both(
                sub(INI, "input1.type=" + ALL_TYPES, "input1.type=DT_INT8"),
                sub(PROTO, Y_INPUT, ".INPUT(y, TensorType({DT_INT8}))\n"),
            ),
            PROTO,
            "DT_INT8",
        ),
        ("dropped input", "aicpu", both(drop_lines(INI, "put[01]"), sub(PROTO, Y_INPUT, "")), PROTO, "REG_OP"),
        ("gone from the ini", "aicpu", drop_lines(INI, "input1"), INI, "[Add]"),
        ("default", "aicpu", sub(PROTO, "Float, 1.0", "Float, 2.0"), PROTO, "alpha"),
        ("kind", "aicpu", sub(PROTO, "Float, 1.0", "Int, 1"), PROTO, "alpha"),
        ("dropped attribute", "aicpu", drop_lines(PROTO, "alpha"), PROTO, "REG_OP"),
    ],
    "cannot-build": [
        ("old host", "ascendc", append(HOST, OLD_TILING), CORE, "REGISTER_TILING_DEFAULT"),
        ("no tiling type", "ascendc", drop_lines(CORE, "REGISTER_TILING_DEFAULT"), CORE, "GET_TILING_DATA"),
        ("old subfolder", "ascendc", write(HOST_LISTS, "\nopbuild(OPS_SRC a.cpp)\n"), HOST_LISTS, "opbuild"),
        ("old top", "ascendc", write(LISTS, "project(opp)\ninclude(cmake/func.cmake)\n"), LISTS, "func.cmake"),
        ("no package", "ascendc", write(LISTS, "project(opp)\nnpu_op_package(a)\n"), LISTS, "npu_op_package"),
        ("chip", "ascendc", sub(PRESETS, "ascend910b", "ascend910b;ascend310p"), PRESETS, "ASCEND_COMPUTE_UNIT"),
    ],
    "bad-encoding": [
        ("ini", "aicpu", in_utf16(INI), INI, None),
        ("source", "vendor", in_utf16(vendor.KERNEL), vendor.KERNEL, None),
    ],
    "op-type-mismatch": [
        ("kernel", "aicpu", sub(KERNEL, '"Add"', '"Ad"'), KERNEL, "REGISTER_CPU_KERNEL"),
        ("kernel in another case", "aicpu", sub(KERNEL, '"Add"', '"ADD"'), KERNEL, "REGISTER_CPU_KERNEL"),
        ("kernel pasted from another", "aicpu", sub(KERNEL, '"Add"', '"Sub"'), KERNEL, "REGISTER_CPU_KERNEL"),
        ("prototype", "aicpu", sub(PROTO, "(Add)", "(Plus)"), PROTO, "REG_OP"),
        ("end of prototype", "aicpu", sub(PROTO, "REG(Add)", "REG(Plus)"), PROTO, "OP_END"),
        ("ini", "aicpu", sub(INI, "[Add]", "[add]"), INI, "[add]"),
        ("tf plugin", "aicpu", sub(TF, 'OP("Add")', 'OP("AddV2")'), TF, "REGISTER_CUSTOM_OP"),
        ("onnx plugin", "aicpu", sub(ONNX, 'OP("Add")', 'OP("Sub")'), ONNX, "REGISTER_CUSTOM_OP"),
        ("one chip", "tbe", sub(TBE_INI, "[Add]", "[Adder]"), TBE_INI, "[Adder]"),
        ("tbe compute", "tbe", sub(TBE, 'compute("Add")', 'compute("Sub")'), TBE, "register_op_compute"),
        ("OpDef", "ascendc", both(sub(HOST, "(Add)", "(Plus)"), sub(HOST, " Add", " Plus")), HOST, "OP_ADD"),
        ("vendor kernel", "vendor", sub(vendor.KERNEL, '"ClipCust"', '"Clip"'), vendor.KERNEL, "REGISTER_CPU"),
        ("vendor ini", "vendor", sub(vendor.AICPU_INI, "ClipCust", "Clipcust"), vendor.AICPU_INI, "[Clipcust]"),
        ("vendor prototype", "vendor", sub(vendor.PROTO, "ClipCust", "Clip"), vendor.PROTO, "REG_OP(Clip)"),
    ],
    "missing-deliverable": [
        ("kernel", "aicpu", delete(KERNEL), KERNEL, None),
        ("registration commented out", "aicpu", sub(KERNEL, REGISTRATION, f"// {REGISTRATION}"), KERNEL, None),
        ("registration in #if 0", "aicpu", sub(KERNEL, REGISTRATION, f"#if 0\n{REGISTRATION}\n#endif"), KERNEL, None),
        ("ini", "aicpu", delete(INI), INI, None),
        ("empty ini", "aicpu", write(INI, ""), INI, None),
        ("prototype", "aicpu", delete(PROTO, "op_proto/add.cc"), PROTO, None),
        ("prototype source", "aicpu", delete("op_proto/add.cc"), PROTO, "REG_OP"),
        ("plugin", "aicpu", delete(ONNX), ONNX, None),
        ("included header", "aicpu", delete("cpukernel/impl/add_args.h"), KERNEL, "add_args.h"),
        ("support header", "aicpu", delete("cpukernel/impl/msopgen/loops.h"), "cpukernel/impl/msopgen/call.h", "loops"),
        ("build script", "aicpu", delete("build.sh"), "build.sh", None),
        ("cmake module", "aicpu", delete("cmake/flags.cmake"), "cmake/flags.cmake", None),
        ("python helper", "aicpu", delete("scripts/op_info.py"), "scripts/op_info.py", None),
        ("caffe schema", "aicpu", delete("custom.proto"), "custom.proto", None),
        ("tbe kernel", "tbe", delete(TBE), TBE, None),
        ("one chip", "tbe", delete(OTHER_TBE_INI), OTHER_TBE_INI, None),
        ("opFile", "tbe", sub(TBE_INI, "opFile.value=add", "opFile.value=plus"), "tbe/impl/plus.py", None),
        ("ascendc kernel", "ascendc", delete(CORE), CORE, None),
        ("ascendc host", "ascendc", delete(HOST), HOST, None),
        ("presets", "ascendc", delete("CMakePresets.json"), "CMakePresets.json", None),
        ("vendor kernel", "vendor", delete(vendor.KERNEL), vendor.AICPU_INI, "[ClipCust]"),
        ("vendor header", "vendor", delete("cpukernel/impl/clip_cust_kernels.h"), vendor.KERNEL, "#include"),
        ("vendor ini", "vendor", delete(vendor.AICPU_INI), vendor.KERNEL, "REGISTER_CPU_KERNEL"),
        ("vendor prototype", "vendor", delete(vendor.PROTO, "op_proto/clip_cust.cc"), vendor.KERNEL, "REGISTER"),
        ("vendor prototype alone", "vendor", delete(vendor.KERNEL, vendor.AICPU_INI), vendor.PROTO, "REG_OP"),
        ("vendor ascendc host", "vendor-ascendc", delete(vendor.HOST), vendor.CORE, None),
        ("vendor tbe kernel", "vendor", delete(vendor.TBE), vendor.TBE, None),
        (
            "vendor ascendc kernel",
            "vendor-ascendc",
            both(copy(vendor.CORE, "op_kernel/x.cpp"), delete(vendor.CORE)),
            vendor.CORE,
            None,
        ),
    ],
    "declared-twice": [
        ("kernel", "aicpu", copy(KERNEL, OLD_SOURCE), OLD_SOURCE, "REGISTER_CPU_KERNEL"),
        ("section", "vendor", append(vendor.AICPU_INI, "\n" + vendor.plain_ini("ClipCust")), vendor.AICPU_INI, "[Clip"),
    ],
    "port-mismatch": [
        ("renamed in the ini", "aicpu", sub(INI, "name=y", "name=other"), INI, "name=other"),
        ("renamed in the prototype", "aicpu", sub(PROTO, "OUTPUT(z", "OUTPUT(sum"), INI, "name=z"),
        ("gone from the prototype", "aicpu", sub(PROTO, Y_INPUT, ""), INI, "name=y"),
        ("renumbered", "aicpu", sub(INI, "input1", "input2"), INI, "input2.name"),
        ("dynamic", "aicpu", sub(INI, "output0", "dynamic_output0"), INI, "dynamic_output0.name"),
        ("optional", "tbe", sub(TBE_INI, "input1.paramType=required", "input1.paramType=optional"), TBE_INI, "name=y"),
        ("vendor", "vendor", sub(vendor.TBE_INI, "name=y", "name=out"), vendor.TBE_INI, "name=out"),
    ],
    "dtype-mismatch": [
        (
            "wider ini",
            "aicpu",
            sub(INI, f"input1.type={ALL_TYPES}", f"input1.type={ALL_TYPES},DT_BOOL"),
            INI,
            "input1.type",
        ),
        ("narrower ini", "aicpu", sub(INI, f"input1.type={ALL_TYPES}", "input1.type=DT_FLOAT"), INI, "input1.type"),
        ("wider prototype", "aicpu", sub(PROTO, "(z, TensorType({", "(z, TensorType({DT_INT8, "), INI, "output0.type"),
        ("tbe", "tbe", sub(TBE_INI, "input0.dtype=float16", "input0.dtype=int8"), TBE_INI, "input0.dtype"),
        (
            "type class",
            "vendor",
            sub(vendor.TBE_INI, "input0.dtype=float16", "input0.dtype=bfloat16"),
            vendor.TBE_INI,
            "bfloat16",
        ),
    ],
    "attr-mismatch": [
        ("name", "tbe", sub(TBE_INI, "alpha", "beta"), TBE_INI, "attr_beta.type"),
        ("kind", "tbe", sub(TBE_INI, ".type=float", ".type=int"), TBE_INI, "attr_alpha.type"),
    ],
    "entry-mismatch": [
        ("order", "ascendc", sub(CORE, "add(GM_ADDR x, GM_ADDR y", "add(GM_ADDR y, GM_ADDR x"), CORE, "__global__"),
        ("tbe order", "tbe", sub(TBE, "add(\n    x,\n    y,", "add(\n    y,\n    x,"), TBE, "def add("),
        ("tbe name", "tbe", sub(TBE, "def add(", "def plus("), TBE, None),
        ("tbe parameters", "vendor", sub(vendor.TBE, "strides, ", ""), vendor.TBE, "def conv2d_tik"),
        ("tbe without kernel_name", "vendor", sub(vendor.TBE, ', strides, kernel_name="conv"', ""), vendor.TBE, "def "),
        ("ascendc name", "ascendc", sub(CORE, "void add(", "void plus("), CORE, "__global__"),
        ("ascendc too few", "vendor-ascendc", sub(vendor.CORE, "GM_ADDR y, ", ""), vendor.CORE, "__global__"),
        (
            "ascendc too many",
            "vendor-ascendc",
            sub(vendor.CORE, "GM_ADDR y", "GM_ADDR b, GM_ADDR y"),
            vendor.CORE,
            "__global__",
        ),
    ],
    "unequal-columns": [
        ("tbe", "tbe", sub(TBE_INI, "input1.format=ND,ND,ND", "input1.format=ND"), TBE_INI, "input1.format"),
        (
            "OpDef",
            "vendor-ascendc",
            sub(vendor.HOST, "UnknownShapeFormat({ge::FORMAT_ND, ", "UnknownShapeFormat({"),
            vendor.HOST,
            "Unknown",
        ),
    ],
    "bad-ini-line": [
        ("no dot", "aicpu", append(INI, "computeCost=1\n"), INI, "computeCost=1"),
        ("set twice", "aicpu", append(INI, "opInfo.computeCost=1\n"), INI, "computeCost=1"),
        ("no section", "aicpu", sub(INI, "[Add]", "[Add"), INI, "[Add"),
    ],
    "bad-ini-value": [
        ("engine", "aicpu", sub(INI, "DNN_VM_AICPU", "AIcoreEngine"), INI, "engine"),
        ("missing key", "aicpu", drop_lines(INI, "flagAsync"), INI, "[Add]"),
        ("boolean", "aicpu", sub(INI, "flagAsync=False", "flagAsync=0"), INI, "flagAsync"),
        ("comment after a value", "aicpu", sub(INI, "computeCost=100", "computeCost=100 # cheap"), INI, "cheap"),
        ("shape type", "aicpu", sub(INI, "InferShape=1", "InferShape=5"), INI, "InferShape"),
        ("negative workspace", "aicpu", sub(INI, "workspaceSize=100", "workspaceSize=-1"), INI, "workspaceSize"),
        ("topic", "aicpu", append(INI, "opInfo.topicType=DEVICE\n"), INI, "topicType"),
        ("format", "aicpu", append(INI, "input0.format=NC1HWC0\n"), INI, "format"),
        ("list of formats", "aicpu", append(INI, "input0.format=ND,ND\n"), INI, "format"),
        ("dtype for type", "aicpu", sub(INI, "input0.type", "input0.dtype"), INI, "input0.dtype"),
        ("name without type", "aicpu", drop_lines(INI, "input0.type"), INI, "input0.name"),
        ("unknown dtype", "aicpu", sub(INI, "input0.type=DT_FLOAT16", "input0.type=DT_HALF"), INI, "DT_HALF"),
        ("spaced dtypes", "aicpu", sub(INI, "input0.type=DT_FLOAT16,", "input0.type=DT_FLOAT16, "), INI, "input0.type"),
        ("unknown group", "aicpu", append(INI, "attr.list=alpha\n"), INI, "attr.list"),
        ("kernel library", "aicpu", sub(INI, "CUSTAICPUKernel", "AICPUKernel"), INI, "opKernelLib"),
        ("library file", "aicpu", sub(INI, "libcust_aicpu_kernels", "libmine"), INI, "kernelSo"),
        ("not user-defined", "aicpu", append(INI, "opInfo.userDefined=False\n"), INI, "userDefined"),
        ("blocks", "aicpu", append(INI, "opInfo.flagSupportBlockDim=True\n"), INI, "functionName"),
        ("tbe dtype", "tbe", sub(TBE_INI, "input0.dtype=float16", "input0.dtype=fp16"), TBE_INI, "fp16"),
        ("tbe format", "tbe", sub(TBE_INI, "input0.format=ND", "input0.format=NZ"), TBE_INI, "NZ"),
        ("tbe presence", "tbe", sub(TBE_INI, "input0.paramType=required", "input0.paramType=yes"), TBE_INI, "yes"),
        ("tbe no presence", "tbe", drop_lines(TBE_INI, "input0.paramType"), TBE_INI, "input0.name"),
        ("tbe attribute", "tbe", sub(TBE_INI, ".type=float", ".type=tensor"), TBE_INI, "tensor"),
        ("tbe flag", "vendor", sub(vendor.TBE_INI, "flag=true", "flag=on"), vendor.TBE_INI, "heavyOp"),
    ],
    "bad-declaration": [
        (
            "invented dtype",
            "aicpu",
            sub(PROTO, "(z, TensorType({DT_FLOAT16", "(z, TensorType({DT_FP16"),
            PROTO,
            "DT_FP16",
        ),
        ("framework", "aicpu", sub(TF, "TENSORFLOW", "ONNX"), TF, "FrameworkType"),
        ("onnx origin", "aicpu", sub(ONNX, "customize::1::Add", "Add"), ONNX, "OriginOpType"),
    ],
    "does-not-parse": [
        ("python", "tbe", sub(TBE, "def _flatten(tensors):", "def _flatten(tensors)"), TBE, "_flatten"),
        ("presets", "ascendc", append("CMakePresets.json", "}\n"), "CMakePresets.json", "}"),
    ],
    "does-not-compile": [("literal", "aicpu", sub(KERNEL, "KERNEL(kAddOpType", 'KERNEL("Add"'), KERNEL, "REGISTER")],
    "bad-syntax": [("endless comment", "aicpu", append(KERNEL, "/* note\n"), KERNEL, "/* note")],
}
WARNINGS = {
    "op-type-mismatch": [
        ("vendor plugin", "vendor", sub(vendor.PLUGIN, 'OP("ClipCust")', 'OP("Clip")'), vendor.PLUGIN, "REGISTER"),
    ],
    "definition-mismatch": [
        ("own attribute", "aicpu", sub(PROTO, "    .OP_END", "    .ATTR(mine, Int, 1)\n    .OP_END"), PROTO, "mine"),
        ("OpDef", "ascendc", sub(HOST, '"alpha").AttrType(OPTIONAL)', '"alpha").AttrType(REQUIRED)'), HOST, "alpha"),
    ],
    "cannot-build": [
        (
            "two headers",
            "ascendc",
            both(append(HOST, OLD_TILING), drop_lines(CORE, "(_tiling.h|_TILING_DEFAULT)")),
            "op_kernel/add_tiling.h",
            None,
        ),
        ("in a branch", "ascendc", append(HOST_LISTS, "if(OLD)\nopbuild(a.cpp)\nendif()\n"), HOST_LISTS, "opbuild"),
    ],
    "entry-mismatch": [
        ("order", "vendor-ascendc", sub(vendor.CORE, "x, GM_ADDR y", "y, GM_ADDR x"), vendor.CORE, "void")
    ],
    "bad-ini-line": [("blank line", "vendor", append(vendor.AICPU_INI, "\n\n"), vendor.AICPU_INI, "")],
    "bad-ini-value": [("mistyped key", "aicpu", append(INI, "opInfo.formatAgnostik=True\n"), INI, "Agnostik")],
    "bad-declaration": [
        ("the vendor's dtype", "vendor", sub(vendor.PROTO, "DT_FLOAT,", "DT_FLOAT32,"), vendor.PROTO, "INPUT"),
        ("empty origin", "vendor", sub(vendor.PLUGIN, 'Type("ClipCust")', 'Type("")'), vendor.PLUGIN, "Origin"),
    ],
    "port-mismatch": [
        (
            "the vendor's optional input",
            "vendor",
            sub(vendor.TBE_INI, "input0.paramType=required", "input0.paramType=optional"),
            vendor.TBE_INI,
            "name=x",
        ),
    ],
    "missing-deliverable": [
        ("underscores", "vendor-ascendc", move(vendor.CORE, SPELT_OUT), SPELT_OUT, None),
        (
            "built-in operator",
            "vendor",
            delete(vendor.TBE, "op_proto/conv2_d_tik.cc"),
            vendor.TBE_INI,
            "[Conv2DTik]",
        ),
    ],
}


@pytest.mark.parametrize(
    ("finding", "kind", "edit", "path", "text"),
    [
        pytest.param(f"{severity} {code}", *case, id=f"{code}: {name}")
        for severity, table in (("error", CASES), ("warning", WARNINGS))
        for code, cases in table.items()
        for name, *case in cases
    ],
)
def test_a_broken_project_gives_one_finding(project, finding, kind, edit, path, text):
    root = project(kind, edit)
    found = checked(root)
    assert summary(root, found) == [f"{finding} {path}"], "\n".join(map(str, found))
    assert found[0].place.line is None if text is None else text in line_of(found[0])


def test_every_rule_has_a_case():
    elsewhere = {"out-of-date", "checked-with", "not-checked", "unstated-shape", "ignored-in-git"}
    assert {code.slug for code in CheckCode} - CASES.keys() == elsewhere


@pytest.mark.parametrize("kind", ["aicpu", "tbe", "ascendc"])
@pytest.mark.parametrize(
    "edit",
    [
        sub("ops/add.yaml", "alpha", "beta"),
        sub("ops/add.yaml", "op: Add", "op: Plus"),
        sub("msopgen.yaml", "customize", "acme"),
        delete("ops/sub.yaml"),
        both(copy("ops/add.yaml", "ops/mul.yaml"), sub("ops/mul.yaml", "op: Add", "op: Mul")),
    ],
    ids=["changed", "renamed", "settings", "deleted", "added"],
)
def test_exactly_the_files_that_update_changes_are_out_of_date(project, kind, edit):
    root = project(kind, edit)
    found = summary(root, checked(root))
    changed = [change.path for change in msopgen.update(root).changes if change.writes]
    assert changed
    assert found == [f"error out-of-date {path}" for path in changed]
    assert checked(root) == []


def test_a_pending_change_is_shown_at_its_line(project):
    root = project("small", sub("ops/add.yaml", "default_value: 1", "default_value: 2"))
    (prototype,) = [item for item in checked(root) if item.place.file.endswith(PROTO)]
    assert ".ATTR(alpha" in line_of(prototype)


def test_a_conflict_is_a_finding_until_its_markers_are_resolved(project):
    root = project("small", sub(PROTO, "1.0f", "3.0f"), sub("ops/add.yaml", "default_value: 1", "default_value: 2"))
    (conflict,) = [item for item in checked(root) if item.code.slug == "conflict"]
    assert "`msopgen update` with `--on-conflict keep`" in conflict.help
    assert run_cli("update", root, "--on-conflict", "markers").code == 1
    assert summary(root, checked(root)) == [f"error conflict-marker {PROTO}"]


def test_a_bad_definition_does_not_hide_other_findings(project):
    root = project("aicpu", sub("ops/sub.yaml", "type: float\n", "type: flaot\n"), delete(INI))
    found = summary(root, checked(root))
    assert [line.split()[-1] for line in found] == [INI, "ops/sub.yaml"]


def test_an_edited_file_that_outlives_its_operator_is_a_warning(project):
    root = project("aicpu", append(KERNEL, "// mine\n"))
    assert run_cli("remove", "Add", "-out", root).code == 0
    assert summary(root, checked(root)) == [f"warning left-behind {KERNEL}"]


def test_an_interrupted_write_is_reported_and_not_finished(project):
    root = project("small", write(".msopgen/pending/x", ""))
    assert summary(root, checked(root)) == ["error interrupted ."]


def test_a_checkout_without_the_stored_state_is_still_compared(project):
    root = project("aicpu", lambda root: shutil.rmtree(root / ".msopgen"))
    assert checked(root) == []
    sub(KERNEL, '"Add"', '"Ad"')(root)
    assert f"error op-type-mismatch {KERNEL}" in summary(root, checked(root))


@pytest.mark.parametrize(
    ("suffix", "fills", "clashes"),
    [("_apt", "", False), ("", "c->GetTilingData<Plain>();", False), ("", "c->GetTilingData<Other>();", True)],
)
def test_each_architecture_may_have_its_own_style_of_tiling(project, suffix, fills, clashes):
    def mixed(root):
        kernel = (root / vendor.CORE).read_text() + "\nvoid Read() { REGISTER_TILING_DEFAULT(Plain); }\n"
        (root / vendor.CORE).unlink()
        (root / vendor.CORE.replace(".cpp", f"{suffix}.cpp")).write_text(kernel)
        (root / "op_host/older.h").write_text(OLD_TILING.replace("Add", "ScaleCustom"))
        (root / "op_host/newer.cpp").write_text(f"void Fill(Context* c) {{ {fills} }}\n")

    found = checked(project("vendor-ascendc", mixed))
    assert any("reads a plain struct" in item.message for item in found) == clashes
