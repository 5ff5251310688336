"""What is learned about a repository without a compiler."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.host.ascendc.options import BuildOptions
from msopgen.host.repository.build import Build
from msopgen.host.repository.layout import Repository
from msopgen.project.repository import operator_folders


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_a_root_lists_the_folders_that_have_kernels(tmp_path):
    names = """
        math/add/op_host/a.cpp math/add/op_kernel/arch22/a.cpp math/add/tests/copy/op_kernel_aicpu/a.cpp
        math/sort/op_kernel_aicpu/sort.cpp math/shared/op_host/a.cpp math/shared/op_kernel/a.h
        mine/msopgen.yaml third_party/x/op_kernel_aicpu/a.cpp scripts/template/op_kernel_aicpu/a.cpp
    """
    write(tmp_path, dict.fromkeys(names.split(), ""))
    assert operator_folders(tmp_path) == [tmp_path / name for name in ("math/add", "math/sort", "mine")]
    assert operator_folders(tmp_path / "math/add") == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('set(A 1 2)\nlist(APPEND A "3")\nset(N A)\nshow(${${N}})', ["1", "2", "3"]),
        ('show(-DX="y z" ${UNSET})', ['-DX="y z"', "${UNSET}"]),
        ('if(CHIP STREQUAL "ascend310p")\nshow(a)\nelseif(CHIP MATCHES "^ascend910")\nshow(b)\nendif()', ["b"]),
        ('option(FAST "" ON)\nif(FAST AND NOT (UNSET OR "x" IN_LIST CHIP))\nshow(a)\nendif()', ["a"]),
        ("if(TARGET t)\nshow(a)\nelse()\nshow(b)\nendif()", ["a", "b"]),
        ("if(UNSET)\nset(A 1)\nif(ON)\nshow(a)\nendif()\nendif()\nshow(${A})", ["${A}"]),
        ("set(L x y)\nforeach(i IN LISTS L)\nshow(-${i})\nendforeach()", ["-x", "-y"]),
        ('set(CHIP other CACHE STRING "")\nfunction(f)\nshow(a)\nendfunction()\nshow(${CHIP})', ["ascend910b"]),
        ("include(CMakeLists.txt)\ninclude(CMakeLists.txt)\nset(A ${A} ${A})", []),
    ],
)  # fmt: skip
def test_cmake_files_are_followed(tmp_path, text, shown, monkeypatch):
    monkeypatch.setattr("msopgen.host.repository.build._MOST_COMMANDS", 200)
    build = Build([write(tmp_path, {"CMakeLists.txt": text})], {"CHIP": "ascend910b"})
    assert [word for call in build.named("show") if call.runs for word in call.arguments] == shown


WORDS = "if( else() elseif( endif() foreach( endforeach() function( endfunction() set( list( APPEND file( GLOB ( ) )"
WORDS += ' ) A ${A} " NOT AND OR MATCHES [ EXISTS include( get_filename_component( CACHE *.cc \\ \n #'


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=30))
def test_any_text_is_a_cmake_file(tmp_path_factory, words):
    root = write(tmp_path_factory.getbasetemp() / "any-cmake", {"CMakeLists.txt": " ".join(words)})
    assert all(call.folder == root for call in Build([root], {}).calls)


OWN, KERNEL = "math/a/op_host/CMakeLists.txt", "math/a/op_kernel/a.cpp"
TABLE = "scripts/kernel/binary_config/ascendc_config.json"
LIBRARY = "project(p)\nfile(GLOB K math/*/op_kernel/*.cpp)\nascendc_library(k STATIC ${K})\n"


def kernel_options(root, files, series):
    write(root, {"CMakeLists.txt": "project(p)", KERNEL: "", **files})
    return BuildOptions(Repository(root / "math/a"), series).kernel("MyOp", root / KERNEL)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (OWN, "add_ops_compile_options(OP_NAME MyOp COMPUTE_UNIT Ascend310P3 OPTIONS -DX --cce-auto-sync=off)"),
        (OWN, 'add_ops_compile_options(ALL COMPUTE_UNIT ascend310p OPTIONS "--cce-auto-sync=false -DX")'),
        (OWN, "npu_op_kernel_options(k MyOp COMPUTE_UNIT Ascend310P1 OPTIONS -DX --cce-auto-sync=off)"),
        (OWN, "add_kernel_sources(COMPUTE_UNITS ascend310p ascend950 AUTO_SYNC FALSE OPTIONS -DX)"),
        (OWN, 'if("ascend310p" IN_LIST ASCEND_COMPUTE_UNIT)\nset(F -DX --cce-auto-sync=off)\nendif()\n'
              "add_ops_compile_options(OP_NAME MyOp OPTIONS ${F})"),
        ("CMakeLists.txt", LIBRARY + 'if(SOC_VERSION MATCHES "310p")\nascendc_compile_definitions(k PRIVATE X)\n'
                           "ascendc_compile_options(k PRIVATE --cce-auto-sync=off)\nendif()"),
        (TABLE, '[{"name": "MyOp", "compute_units": ["ascend310p", "ascend910b"], "compile_options": {"ascend310p": '
                '["-DX"]}, "auto_sync": {"ascend310p": false, "ascend910b": true}}, {"name": "MyOp" broken}]'),
        (TABLE, '[{"name": "MyOp", "compute_units": ["ascend310p"], "auto_sync": false, "compile_options": ["-DX"]},'
                '{"name": "MyOpV2", "compute_units": ["ascend910b"], "auto_sync": false}]'),
    ],
)  # fmt: skip
def test_options_reach_only_their_own_chip(tmp_path, name, text):
    assert kernel_options(tmp_path, {name: text}, "ascend310p") == (("-DX",), (), False)
    assert kernel_options(tmp_path, {name: text}, "ascend910b") == ((), (), True)


def test_options_of_other_operators_and_other_builds_are_left_out(tmp_path):
    files = {
        "CMakeLists.txt": LIBRARY + "ascendc_library(other STATIC b.cpp)\nascendc_compile_options(other PRIVATE -DA)",
        OWN: """
            add_ops_compile_options(OP_NAME Other OPTIONS -DB --cce-auto-sync=off)
            if(CMAKE_BUILD_TYPE STREQUAL "Debug")
                add_ops_compile_options(ALL OPTIONS -DC)
            else()
                add_ops_compile_options(ALL OPTIONS -DD --cce-auto-sync=on)
            endif()
        """,
    }
    assert kernel_options(tmp_path, files, "ascend910b") == (("-DD",), (), True)
