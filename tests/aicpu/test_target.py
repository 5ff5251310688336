import configparser
import re
import subprocess

import pytest

from msopgen.host.aicpu.kernels import API_HEADERS
from msopgen.model.dtypes import DType
from msopgen.spelling import aicpu
from msopgen.targets.aicpu_args import _identifiers
from tests.support.cpp import build_program, compile_cpp
from tests.support.kernels import EXAMPLES, attr, operator, port
from tests.support.projects import make_project, run_cli, snapshot, write_definition

NUMBERS = "float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint64 bool complex64"


def ini(root, stem):
    parser = configparser.ConfigParser()
    parser.optionxform = str
    parser.read(root / f"cpukernel/op_info_cfg/aicpu_kernel/{stem}.ini")
    (section,) = parser.sections()
    return dict(parser[section])


def test_the_three_add_files_give_the_same_code(tmp_path):
    trees = [snapshot(make_project(tmp_path / kind, EXAMPLES / f"add.{kind}")) for kind in ("json", "txt", "xlsx")]
    code = [{path: text for path, text in tree.items() if path.startswith(("cpukernel", "op_proto"))} for tree in trees]
    assert {"op_proto/add.cc", "cpukernel/impl/add_args.h", "cpukernel/op_info_cfg/aicpu_kernel/add.ini"} <= {*code[0]}
    assert code[0] == code[1] == code[2]


def test_ini_states_ports_and_mechanisms(tmp_path):
    inputs = [
        port("x", "float16 float16 bfloat16", format=["NHWC"]),
        port("bias", param_type="optional", format=["NC1HWC0"]),
        port("packed", "int4"),
        port("rest", "int32", param_type="dynamic"),
    ]
    definitions = [
        operator("Wide", inputs, [port("y", infer_shape="[at_most(4)]")]),
        operator("Blocks", [port("x")], [port("y")], parallel=True),
    ]
    root = make_project(tmp_path, definitions)
    wide, blocks = ini(root, "wide"), ini(root, "blocks")
    assert {key: value for key, value in wide.items() if not key.startswith("opInfo")} == {
        "input0.name": "x",
        "input0.type": "DT_FLOAT16,DT_BF16",
        "input0.format": "NHWC",
        "dynamic_input3.name": "rest",
        "dynamic_input3.type": "DT_INT32",
        "output0.name": "y",
        "output0.type": "DT_FLOAT",
    }
    keys = ("subTypeOfInferShape", "optionalInputPlaceholder", "functionName", "flagSupportBlockDim")
    assert [wide.get(f"opInfo.{key}") for key in keys] == ["3", "True", "RunCpuKernel", None]
    assert [blocks.get(f"opInfo.{key}") for key in keys] == ["1", None, "RunCpuKernelWithBlock", "True"]


@pytest.mark.parametrize(
    ("changes", "code", "status"),
    [
        ({"attr": [attr("flags", "list_bool")]}, "error[attr-cannot-reach-kernel]", 1),
        ({"attr": [attr("table", "tensor")]}, "error[attr-cannot-reach-kernel]", 1),
        ({"attr": [attr("kernelSo", "string")]}, "error[reserved-kernel-attr]", 1),
        ({"attr": [attr("block_num", "int")], "parallel": True}, "error[reserved-kernel-attr]", 1),
        ({"attr": [attr("to", "type", "hifloat4")]}, "error[dtype-cannot-reach-kernel]", 1),
        ({"input_desc": [port("x", "variant")]}, "error[dtype-cannot-reach-kernel]", 1),
        ({"input_desc": [port("x", format=["FRACTAL_NZ"])]}, "note[format-not-enforced]", 0),
        ({"output_desc": [port("y", infer_shape="unknown()")]}, "warning[unbounded-output]", 0),
        ({"output_desc": [port("y", infer_shape="[at_most(2)]")], "parallel": True}, "[parallel-dynamic-size]", 0),
        ({"parallel": True}, "note[parallel-first-input]", 0),
        ({"input_desc": [port("x", param_type="dynamic", format=["NHWC"])]}, "warning[format-by-position]", 0),
        ({"output_desc": [port("y", "string")]}, "warning[strings-cannot-leave-kernel]", 0),
    ],
)
def test_what_the_device_cannot_do_is_said(tmp_path, changes, code, status):
    definition = write_definition(tmp_path, operator("Foo", [port("x")], [port("y")]) | changes)
    run = run_cli("gen", "-i", definition, "-c", "aicpu", "-out", tmp_path / "out")
    assert (run.code, (tmp_path / "out").exists()) == (status, status == 0)
    assert re.search(rf"definition.json:\d+:\d+: .*{re.escape(code)}", run.err)


def test_independent_dtype_lists_do_not_multiply_the_instantiations(tmp_path):
    inputs = [port(name, NUMBERS, group=name) for name in "abcd"]
    root = make_project(tmp_path, operator("Many", inputs, [port("y", NUMBERS, group="b")]))
    header = (root / "cpukernel/impl/many_args.h").read_text()
    assert header.count("RunKernel<Kernel, ") == len(NUMBERS.split())
    assert "T is the element type of b" in header
    compile_cpp("-fsyntax-only", root / "cpukernel/impl/many_kernel.cc", includes=[API_HEADERS])


def test_awkward_names_compile(tmp_path):
    names = ["T", "T1", "block", "context", "call", "class", "int64_t", "DT_FLOAT", "msopgen", "std", "DataType"]
    attrs = [attr(name, "type", "int32") for name in names] + [attr("text", "string", 'a"??/\\\n*/')]
    definitions = [
        operator(name, [port(item, "float16 int32") for item in names], [port("y", "int8 bool")], attrs, doc="ends \\")
        for name in ("Common", "Cpu", "Regist")
    ]
    root = make_project(tmp_path, definitions)
    (tmp_path / "main.cc").write_text("int main() {}\n")
    impl = root / "cpukernel/impl"
    build_program([*sorted(impl.glob("*.cc")), tmp_path / "main.cc"], tmp_path, includes=[impl, API_HEADERS])


def test_no_macro_of_the_headers_stays_a_members_name(tmp_path):
    impl = make_project(tmp_path, EXAMPLES / "add.json") / "cpukernel/impl"
    command = [
        "g++",
        "-std=c++11",
        "-O2",
        "-dM",
        "-E",
        f"-I{API_HEADERS}",
        "-include",
        "complex",
        impl / "add_kernel.cc",
    ]
    macros = re.findall(r"#define (\w+)", subprocess.check_output(command, text=True))
    assert "offsetof" in macros
    assert set(macros) & set(_identifiers(macros, set())) == set()


def test_dtype_numbers_and_names_agree_everywhere(tmp_path):
    root = make_project(tmp_path, EXAMPLES / "add.json")
    lines = "".join(
        f'printf("%d %s %d\\n", {name}, msopgen::detail::Text({name}).c_str(), GetSizeByDataType({name}));\n'
        for name in map(aicpu.dtype, aicpu.CODES)
    )
    source = tmp_path / "main.cc"
    source.write_text(f'#include "status.h"\nusing namespace aicpu;\nint main() {{ {lines} }}')
    includes = [API_HEADERS, root / "cpukernel/impl/msopgen"]
    printed = subprocess.check_output(build_program([source], tmp_path, includes=includes), text=True).splitlines()
    for (dtype, code), line in zip(aicpu.CODES.items(), printed, strict=True):
        assert line.split()[:2] == [str(code), dtype.value]
        assert dtype.size in (None, int(line.split()[2]))
    assert set(DType) - set(aicpu.CODES) == {DType.VARIANT, DType.HIFLOAT4}
