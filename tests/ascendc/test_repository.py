"""What is learned about a repository without a compiler."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.host.repository.build import Build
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
