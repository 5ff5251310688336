import shutil

import pytest

from tests.checking import vendor_style as vendor
from tests.checking.helpers import (
    ADD,
    HOST,
    KERNEL,
    TF,
    append,
    both,
    checked,
    line_of,
    needs_compiler,
    sub,
    summary,
    write,
)
from tests.support.projects import make_project, run_cli, write_definition

pytestmark = needs_compiler

STUB = "return NotImplemented();"


@pytest.fixture
def only(tmp_path):
    """A project of the vendor's that has just these kernel sources, which keeps the compiler's work small."""

    def make(*edits):
        root = tmp_path / "project"
        both(write("op_proto/.keep", ""), *edits)(root)
        return root

    return make


def test_a_mistake_in_the_kernel_template_is_found_at_its_line(project):
    root = project("small", sub(KERNEL, STUB, "args.z[0] = args.w[0];\n  return Ok();"))
    assert checked(root) == []
    found = checked(root, compile=True)
    assert {item.code.slug for item in found} == {"does-not-compile"}
    assert all("args.w" in line_of(item) and item.place.column for item in found)


def test_an_error_inside_a_library_header_is_shown_at_the_line_that_caused_it(only):
    code = "#include <algorithm>\nstruct S {};\nvoid f(S* s) {\n  std::sort(s, s + 1);\n}\n"
    found = checked(only(write("cpukernel/impl/a.cc", code)), compile=True)
    assert found
    assert all("std::sort" in line_of(item) and ".h:" in item.message for item in found)


def test_the_standard_is_the_one_that_the_build_files_ask_for(only):
    root = only(write("cpukernel/impl/a.cc", "auto f() { return 1; }\n"))
    (found,) = checked(root, compile=True)
    assert "-std=c++11" in found.help
    write("cpukernel/CMakeLists.txt", "# -std=c++20\nset(CMAKE_CXX_STANDARD 14)\n")(root)
    assert checked(root, compile=True) == []


def test_a_header_that_only_a_toolkit_has_is_not_checked_and_a_mistyped_one_a_fault(only, tmp_path, monkeypatch):
    root = only(
        write("cpukernel/impl/a.cc", '#include "Eigen/Core"\n'), write("cpukernel/impl/b.cc", '#include "utl.h"\n')
    )
    found = [(item.severity.value, item.code.slug) for item in checked(root, compile=True)]
    assert found == [("error", "not-checked"), ("error", "does-not-compile")]
    both(write("project/cpukernel/impl/third_party/eigen/Eigen/Core", ""), write("my include/utl.h", ""))(tmp_path)
    monkeypatch.setenv("MSOPGEN_CXXFLAGS", f"'-I{tmp_path}/my include'")
    assert checked(root, compile=True) == []


def test_the_tiling_library_that_only_a_toolkit_has_leaves_the_check_incomplete(only):
    root = only(write("cpukernel/x", ""), write("op_host/a.cpp", "TCubeTiling cube;\nint n = cube.M;\n"))
    run = run_cli("check", root, "--compile")
    reason = "op_host/a.cpp was not compiled: the stand-in headers have no `TCubeTiling`"
    assert (run.code, run.out) == (1, f"Check incomplete: {reason}.\n")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (both(write("op_host/a.h", ""), write("op_kernel/a.cpp", "no C++")), "no kernel in op_kernel was compiled"),
        (write("cpukernel/impl/a.h", "no C++"), "nothing was compiled"),
    ],
)
def test_a_check_that_compiled_no_kernel_is_incomplete(only, edit, reason):
    run = run_cli("check", only(write("cpukernel/x", ""), edit), "--compile")
    assert (run.code, run.out.startswith(f"Check incomplete: {reason}")) == (1, True), run


def test_a_toolkit_is_preferred_and_the_note_says_which_headers_served(only, tmp_path, monkeypatch):
    root = only(write("cpukernel/impl/a.cc", '#include "cpu_kernel.h"\nint n = kOnlyInTheToolkit;\n'))
    run = run_cli("check", root, "--compile")
    assert (run.code, "stand-in headers, since no CANN toolkit was found" in run.err) == (1, True)

    toolkit = tmp_path / "cann"
    write("opp/built-in/op_impl/aicpu/aicpu_kernel/inc/cpu_kernel.h", "const int kOnlyInTheToolkit = 1;\n")(toolkit)
    write("op_proto/a.cc", "")(root)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(toolkit))
    run = run_cli("check", root, "--compile")
    assert run.code == 0, run.err
    assert f"the headers of the CANN toolkit in {toolkit}" in run.err
    assert "stand-in headers, since the toolkit in" in run.err and "has none for prototypes" in run.err


def test_precompiled_headers_change_no_verdict(only):
    """One source must define a macro before the common header, and another has a real error."""
    header = "#ifndef C_H\n#define C_H\n#ifdef WIDE\nconst int kWide = 1;\n#endif\n#endif\n"
    sources = dict.fromkeys("abcd", '#include "common.h"\n')
    sources |= {
        "e": '#define WIDE\n#include "common.h"\nint n = kWide;\n',
        "f": '#include "common.h"\nint n = kWide;\n',
    }
    edits = [write(f"cpukernel/impl/{name}.cc", text) for name, text in sources.items()]
    found = checked(only(write("cpukernel/impl/common.h", header), *edits), compile=True)
    assert [item.place.file.rpartition("/")[2] for item in found] == ["f.cc"]


@pytest.mark.parametrize(("compiler", "code"), [("no-such-compiler", "missing-tool"), ("false", "does-not-compile")])
def test_a_compiler_that_does_not_work_is_no_pass(only, monkeypatch, compiler, code):
    monkeypatch.setenv("CXX", compiler)
    assert [item.code.slug for item in checked(only(write("cpukernel/impl/a.cc", "")), compile=True)] == [code]


def test_a_binding_whose_headers_are_missing_is_named(only, monkeypatch, tmp_path):
    monkeypatch.setenv("ONNXRUNTIME_INCLUDE_DIR", str(tmp_path))
    run = run_cli("check", only(write("cpukernel/x", ""), write("bindings/onnxruntime/a.cc", "?")), "--compile")
    assert run.code == 1 and "Check incomplete: the C++ in bindings/onnxruntime was not compiled" in run.out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("aicpu", "op_proto/add.cc"),
        ("aicpu", TF),
        ("ascendc", HOST),
        ("vendor", vendor.KERNEL),
        ("vendor-ascendc", vendor.HOST),
    ],
)
def test_each_kind_of_source_is_compiled(project, kind, path):
    root = project(kind, append(path, "int broken = nowhere;\n"))
    (found,) = checked(root, compile=True)
    assert (found.place.file, line_of(found)) == (str(root / path), "int broken = nowhere;")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "finding"),
    [("x = nowhere;", "error does-not-compile"), ("AscendC::SomeNewerCall(x);", "error not-checked"), ("", None)],
)
def test_ascendc_kernels_are_compiled(project, code, finding):
    root = project("vendor-ascendc", sub(vendor.CORE, "{}", f"{{ {code} }}"))
    assert summary(root, checked(root, compile=True)) == ([f"{finding} {vendor.CORE}"] if finding else [])


@pytest.mark.slow
def test_the_examples_compile(tmp_path, pytestconfig):
    examples = pytestconfig.rootpath / "examples"
    root = make_project(tmp_path, examples / "operators.yaml", "-f", "pytorch")
    shutil.copytree(examples / "operators", root, dirs_exist_ok=True)
    assert checked(root, compile=True) == []


@pytest.mark.slow
def test_a_definition_is_compiled_as_the_project_that_it_gives(tmp_path, monkeypatch):
    definition = write_definition(tmp_path, ADD)
    assert run_cli("check", definition, "--compile").code == 0
    monkeypatch.setenv("MSOPGEN_CXXFLAGS", "-DRun=1")
    run = run_cli("check", definition, "--compile")
    assert run.code == 1
    assert (
        f"{definition}: error[does-not-compile]" in run.err and "in the generated cpukernel/impl/add_kernel" in run.err
    )
    assert list(tmp_path.iterdir()) == [definition]
