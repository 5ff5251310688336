"""What users ordinarily do to a project is no finding."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import msopgen
from msopgen.diagnostics import MsopgenError
from msopgen.syntax.cpp_file import CppFile, string_of
from msopgen.syntax.text import Source
from tests.checking import vendor_style as vendor
from tests.checking.helpers import (
    ADD,
    CORE,
    INI,
    KERNEL,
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
    move,
    sub,
    summary,
    write,
)  # fmt: skip
from tests.support.projects import make_project, run_cli

KINDS = ["aicpu", "tbe", "ascendc", "vendor", "vendor-ascendc"]
CONSTANT = 'const char* const kAddOpType = "Add";'
REGISTRATION = "REGISTER_CPU_KERNEL(kAddOpType, AddCpuKernel);"
OTHER = 'const char* const kOld = "Old"; REGISTER_CPU_KERNEL(kOld, AddCpuKernel);'
SUB_INI = INI.replace("add", "sub")


def everywhere(change, *suffixes):
    def apply(root):
        for path in root.rglob("*"):
            if path.is_file() and (path.suffix in suffixes or not suffixes):
                path.write_bytes(change(path.read_bytes()))

    return apply


def spread(data):
    """As a formatter with other habits would, and with a comment wherever one can stand."""
    lines = (
        line
        if re.search(rb'^\s*(#|//)|\\$|//|"[^"]*[(,][^"]*"|\'|/\*|^ \*', line)
        else re.sub(rb"([(,])", rb" \1 /* ) */\n\t", line)
        for line in data.split(b"\n")
    )
    return b"\n".join(lines)


def merged(target, source):
    return lambda root: both(append(target, (root / source).read_bytes()), delete(source))(root)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "edit",
    [
        both(),
        everywhere(lambda data: data.replace(b"\n", b"\r\n")),
        everywhere(lambda data: b"\xef\xbb\xbf" + data, ".cc", ".cpp", ".h", ".py"),
        everywhere(lambda data: "// 版权所有\n".encode("gbk") + data, ".cc", ".cpp", ".h"),
        everywhere(spread, ".cc", ".cpp", ".h"),
    ],
    ids=["untouched", "CRLF", "BOM", "GBK", "reformatted"],
)
def test_the_way_files_are_saved_makes_no_difference(project, kind, edit):
    assert checked(project(kind, edit)) == []


def admissions(root):
    return [item for item in msopgen.check(root) if "was not found" in item.message]


EDITS = {
    "filled in": ("aicpu", sub(KERNEL, "return NotImplemented();", 'return Invalid("REGISTER_CPU_KERNEL(a, b)");')),
    "old registration in comments": ("aicpu", append(KERNEL, f"// {OTHER}\n/*\n{OTHER}\n*/\n")),
    "old registration in #if 0": ("aicpu", sub(KERNEL, REGISTRATION, f"#if 0\n{OTHER}\n#else\n{REGISTRATION}\n#endif")),
    "registration in both branches": (
        "aicpu",
        sub(KERNEL, REGISTRATION, f"#ifdef A\n{REGISTRATION}\n#else\n{REGISTRATION}\n#endif"),
    ),
    "constant in the header": ("aicpu", both(sub(KERNEL, CONSTANT, ""), append(KERNEL[:-2] + "h", CONSTANT))),
    "registered by a call": ("aicpu", sub(KERNEL, REGISTRATION, 'bool done = RegistCpuKernel("Add", Create);')),
    "kernel on the plain API": (
        "aicpu",
        both(
            write(KERNEL, vendor.plain_kernel("Add")),
            delete("cpukernel/impl/add_kernel.h", "cpukernel/impl/add_args.h"),
        ),
    ),
    "kernel renamed": ("aicpu", move(KERNEL, "cpukernel/impl/arithmetic.cpp")),
    "kernels in one file": ("aicpu", merged(KERNEL, KERNEL.replace("add", "sub"))),
    "helper sources": (
        "aicpu",
        both(write("cpukernel/impl/util.cc", '#include "Eigen/Core"\n'), write("op_proto/util.h", "")),
    ),
    "backups": (
        "aicpu",
        both(copy(KERNEL, f"{KERNEL}.orig"), copy(INI, f"{INI}.bak"), write("op_proto/.#add.h", "<<<<<<< a\n")),
    ),
    "build folder": (
        "aicpu",
        both(write("cpukernel/impl/b/CMakeCache.txt", ""), copy(KERNEL, "cpukernel/impl/b/k.cc")),
    ),
    "headings": ("aicpu", both(append("README.md", "Results\n=======\n"), append(KERNEL, "/*\n=======\n*/\n"))),
    "hand-written ini": ("aicpu", write(INI, vendor.plain_ini("Add"))),
    "annotated ini": ("aicpu", both(sub(INI, "=", " = "), sub(INI, "[Add]", "# ours\n\n[Add]  \n; tuned"))),
    "tuned ini": (
        "aicpu",
        both(sub(INI, "False", "FALSE"), append(INI, "opInfo.formatAgnostic=true\ninput0.format=NHWC\n")),
    ),
    "dtypes in another order": ("aicpu", sub(INI, "DT_FLOAT16,DT_FLOAT", "DT_FLOAT,DT_FLOAT16")),
    "inis in one file": ("aicpu", merged(INI, SUB_INI)),
    "own library name": (
        "aicpu",
        both(
            sub(INI, "cust_aicpu_kernels", "mine"),
            append("build.sh", "export AICPU_KERNEL_TARGET=mine\n"),
        ),
    ),
    "dtypes by a macro": ("aicpu", sub(PROTO, "{DT_FLOAT16, DT_FLOAT, DT_INT32}", "OUR_TYPES")),
    "qualified dtypes": ("aicpu", sub(PROTO, "DT_", "ge::DT_")),
    "prototype in its source": (
        "aicpu",
        both(sub("op_proto/add.cc", '#include "add.h"', ""), merged("op_proto/add.cc", PROTO)),
    ),
    "plugin through a macro": (
        "aicpu",
        sub(TF, 'REGISTER_CUSTOM_OP("Add")', '#define NAME "Add"\nREGISTER_CUSTOM_OP(NAME)'),
    ),
    "plugin for a subgraph": ("aicpu", sub(TF, 'OP("Add")', 'OP("PartitionedCall")')),
    "a copy of CANN's header": ("aicpu", write("op_proto/array_ops.h", "REG_OP(Data).OP_END_FACTORY_REG(Data)\n")),
    "a spare kernel": ("ascendc", copy(CORE, "op_kernel/add_v2.cpp")),
    "second origin": ("aicpu", both(copy(TF, "framework/tf_plugin/v2.cc"), sub(TF, 'Type("Add")', 'Type("AddV2")'))),
    "files that nothing needs": ("aicpu", delete("README.md", ".gitignore", "tests/test_add.py")),
    "a build of one's own": ("aicpu", delete("build.sh", "CMakeLists.txt", "scripts/package.py")),
    "own hand-written operator": (
        "aicpu",
        both(*(write(path, text) for path, text in vendor.CLASSIC.items() if "clip" in path)),
    ),
    "one chip with fewer dtypes": ("tbe", both(sub(TBE_INI, "float16,", ""), sub(TBE_INI, "ND,ND,ND", "ND,ND"))),
    "derived names": ("tbe", drop_lines(TBE_INI, "(opFile|opInterface)")),
    "function from elsewhere": ("tbe", write(TBE, "from ours.arithmetic import plus as add\n")),
    "further parameters": ("tbe", write(TBE, 'def add(a, b, c, d, kernel_name="add", impl_mode=None): pass\n')),
    "dynamic folder": ("tbe", move(TBE, "tbe/impl/dynamic/add.py")),
    "templated entry": ("ascendc", sub(CORE, 'extern "C" __global__', "template <int kMode>\n__global__")),
    "entry without tiling": ("vendor-ascendc", sub(vendor.CORE, ", GM_ADDR workspace, GM_ADDR tiling", "")),
    "kernel file named in CMake": (
        "ascendc",
        both(
            move(CORE, "op_kernel/plus.cpp"),
            append("op_kernel/CMakeLists.txt", "f(OP_TYPE Add KERNEL_FILE plus.cpp)\n"),
        ),
    ),
}


@pytest.mark.parametrize(("kind", "edit"), EDITS.values(), ids=EDITS)
def test_an_ordinary_edit_is_no_finding(project, kind, edit):
    root = project(kind, edit)
    assert checked(root) == [] and not admissions(root)


@pytest.mark.parametrize(
    "edit",
    [
        sub(
            KERNEL, REGISTRATION, "#define OURS(name) REGISTER_CPU_KERNEL(k##name##OpType, name##CpuKernel)\nOURS(Add);"
        ),
        sub(KERNEL, '"Add";', 'Prefixed("dd");'),
    ],
    ids=["macro", "computed"],
)
def test_a_name_that_cannot_be_followed_is_admitted(project, edit):
    root = project("aicpu", edit)
    assert summary(root, admissions(root)) == [f"note not-checked {KERNEL}"]


@pytest.mark.parametrize(("kind", "flags"), [("vendor", ("-c", "aicpu,ai_core-ascend310")), ("vendor-ascendc", ())])
def test_a_vendor_project_passes_after_an_append(project, tmp_path, kind, flags):
    root = project(kind)
    assert make_project(tmp_path, ADD, "-m", "1", *flags) == root
    assert run_cli("check", root).code == 0
    delete(CORE if "ascendc" in kind else INI)(root)
    assert "error[missing-deliverable]" in run_cli("check", root).err


@pytest.mark.parametrize(
    "definition",
    [
        'const char* k = "Add";',
        'static constexpr char k[] = "A" "dd";',
        'const char k[8] = {"Add"};',
        'const std::string k("Add");',
        'const auto k = std::string{"Add"};',
        'const char* k = R"(Add)";',
        '#define k "Add"\n',
        '#define NAME \\\n "Add"\nconst char* const k = NAME;',
        'namespace a { const char* k = "Old"; } namespace b { const char* k = "Add";',
        'namespace names { const std::string add = "Add"; } const char* k = names::add.c_str();',
    ],
)
def test_a_constant_is_followed_however_it_is_written(definition):
    file = CppFile(Source("a.cc", f'{definition} REGISTER(k); const char* k = "Later";'))
    assert [string_of(call, [file]) for call in file.calls("REGISTER")] == ["Add"]


PIECES = [
    "F",
    "k",
    "(",
    ")",
    "{",
    "}",
    ",",
    ";",
    "=",
    ".",
    '"a"',
    '"',
    "\n",
    "#",
    "if 0",
    "else",
    "endif",
    "define ",
    "/*",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_is_scanned_or_refused_with_a_place(pieces):
    try:
        file = CppFile(Source("a.cc", " ".join(pieces)))
    except MsopgenError as error:
        assert error.diagnostics[0].place.line
        return
    for call in file.calls("F"):
        assert (string_of(call, [file]) or "").strip("a ") == "" or '"' in pieces
        assert all(link.start > call.start for link in file.chain(call))
