"""The cache, and what goes wrong while building."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest

import msopgen
from msopgen.host.aicpu.sources import KernelFolder
from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.compiler import Variant, find_compiler
from tests.support.kernels import EXAMPLES, operator, port, replace, write_kernel
from tests.support.projects import make_project, run_cli, snapshot

X = np.float32([1, 2])


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setenv("MSOPGEN_CXXFLAGS", "-O0")


def test_only_what_read_a_changed_file_is_rebuilt(tmp_path):
    folder = tmp_path / "a b#c$d:é"
    folder.mkdir()
    header = folder / "value.h"
    header.write_text("#define VALUE 1\n")
    (folder / "one.cc").write_text('#include "value.h"\nextern "C" int one() { return VALUE; }\n')
    (folder / "two.cc").write_text("int two() { return 2; }\n")

    def build(*flags):
        compiled = []
        builder = Builder(find_compiler(), lambda done, total, name: compiled.append(name))
        objects = builder.compile([Source(folder / name, ("-fPIC", *flags)) for name in ("one.cc", "two.cc")])
        return sorted(compiled), ctypes.CDLL(str(builder.link("lib.so", objects, ["-shared"]))).one()

    assert build() == (["one.cc", "two.cc"], 1)
    header.touch()
    assert build() == ([], 1)
    header.write_text("#define VALUE 2\n")
    assert build() == (["one.cc"], 2)
    header.write_text("#define VALUE 1\n")
    assert build() == ([], 1)
    assert build("-O1") == (["one.cc", "two.cc"], 1)


def test_a_file_saved_during_its_compilation_is_not_cached(tmp_path):
    source, compiler = tmp_path / "one.cc", tmp_path / "compiler"
    source.write_text('extern "C" int one() { return 1; }\n')
    compiler.write_text(f'#!/bin/sh\ng++ "$@" && sleep 0.05 && sed -i "s/return 1/return 2/" "{source}"\n')
    compiler.chmod(0o755)
    builder = Builder([str(compiler)])
    builder.compile([Source(source, ("-fPIC",))])
    library = builder.link("lib.so", builder.compile([Source(source, ("-fPIC",))]), ["-shared"])
    assert ctypes.CDLL(str(library)).one() == 2


def test_a_mistake_in_a_template_is_shown_once(tmp_path):
    source = tmp_path / "one.cc"
    source.write_text(
        "template <typename T> void Run(T x) {\n  x.missing();\n  x % 2;\n}\n"
        "void All() { Run(1); Run(1L); Run(1.0f); Run(1.0); }\n"
    )
    with pytest.raises(msopgen.MsopgenError) as caught:
        Builder(find_compiler()).compile([Source(source, ())])
    shown = str(caught.value)
    assert "T = int" in shown and "T = float" in shown  # the first to fail on each line
    assert "T = long" not in shown and "T = double" not in shown
    assert "errors at the same places in 2 more" in shown


@pytest.mark.slow
def test_edits_helpers_and_broken_neighbours(tmp_path):
    root = make_project(tmp_path, [operator(name, [port("x")], [port("y")]) for name in ("Uses", "Broken")])
    impl = root / "cpukernel/impl"
    (impl / "factor.cc").write_text("namespace aicpu { float Factor() { return 2; } }\n")
    replace(impl / "uses_kernel.cc", "using namespace msopgen;", "using namespace msopgen;\nfloat Factor();")
    write_kernel(root, "uses", "for (int i = 0; i < 2; ++i) args.y[i] = args.x[i] * Factor();")
    write_kernel(root, "broken", "args.x[0] = 1;")
    before = snapshot(root)

    old = msopgen.load(root)
    assert old.uses(X).tolist() == [2, 4]
    with pytest.raises(msopgen.MsopgenError, match=r"(?s)broken_kernel.cc does not compile.*read-only") as caught:
        old.broken(X)
    place = caught.value.diagnostics[0].place
    assert "args.x[0] = 1" in (impl / "broken_kernel.cc").read_text().splitlines()[place.line - 1]
    assert snapshot(root) == before

    # The helper moves into the other operator's source.
    (impl / "factor.cc").unlink()
    replace(impl / "broken_kernel.cc", "args.x[0] = 1;", "")
    replace(
        impl / "broken_kernel.cc", "using namespace msopgen;", "using namespace msopgen;\nfloat Factor() { return 3; }"
    )
    assert msopgen.load(root).uses(X).tolist() == [3, 6]
    assert old.uses(X).tolist() == [2, 4]


def test_a_compile_error_has_the_users_line_and_a_remedy(tmp_path):
    root = make_project(tmp_path, operator("Sorts", [port("x", "float16")], [port("y", "float16")]))
    line = "args.y[0] = std::accumulate(args.x.begin(), args.x.end(), std::vector<int>())[0];"
    write_kernel(root, "sorts", line)
    with pytest.raises(RuntimeError, match=r"help: arithmetic on float16") as caught:
        msopgen.load(root).sorts(np.float16([1]))
    place = caught.value.diagnostics[0].place
    assert line in (root / "cpukernel/impl/sorts_kernel.cc").read_text().splitlines()[place.line - 1]


def test_only_sources_that_the_device_builds_are_built(tmp_path):
    impl = tmp_path / "cpukernel/impl"
    (impl / "old").mkdir(parents=True)
    for name in ("a.cc", "b.cpp", "c.cxx", ".d.cc", "old/e.cc"):
        (impl / name).touch()
    assert [path.name for path in KernelFolder(tmp_path).all_sources] == ["a.cc", "b.cpp"]


@pytest.mark.slow
def test_load_shows_its_progress_only_on_a_terminal(tmp_path, capsys, monkeypatch):
    root = make_project(tmp_path, operator("Shown", [port("x")], [port("y")]))
    write_kernel(root, "shown", "args.y[0] = 1;")
    assert (msopgen.load(root).shown(0.0), capsys.readouterr().err) == (1, "")
    replace(root / "cpukernel/impl/shown_kernel.cc", "= 1;", "= 2;")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert (msopgen.load(root).shown(0.0), capsys.readouterr().err) == (2, "msopgen: [1/1] compiling shown_kernel.cc\n")


@pytest.mark.slow
def test_processes_can_share_a_first_build(tmp_path):
    root = make_project(tmp_path, operator("Twice", [port("x")], [port("y")]))
    write_kernel(root, "twice", "args.y[0] = args.x[0] * 2;")
    command = [sys.executable, "-c", "import msopgen, sys; print(msopgen.load(sys.argv[1]).twice(4.0))", root]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert [process.communicate()[0] for process in processes] == ["8.0\n"] * 4


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    root = make_project(tmp_path, EXAMPLES / "add.json")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        patch.delenv("CXX", raising=False)
        with pytest.raises(msopgen.MsopgenError, match=r"missing-tool.*`g\+\+` was not found\n  help: install"):
            msopgen.load(root).add(X, X)
        assert "apt-get install g++" in run_cli("test", root, "--arch", "arm64").err
    with monkeypatch.context() as patch:
        patch.setenv("MSOPGEN_CACHE", str(root / "build.sh"))
        with pytest.raises(msopgen.MsopgenError, match=r"(?s)cache-unusable.*set MSOPGEN_CACHE"):
            msopgen.load(root).add(X, X)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "numpy", None)
        with pytest.raises(ImportError, match="`host` extra"):
            msopgen.load(root)
    with pytest.raises(msopgen.MsopgenError, match="did you mean `torch`"):
        msopgen.load(root, "pytorch")


def test_a_changed_definition_must_be_applied_first(tmp_path):
    root = make_project(tmp_path, EXAMPLES / "add.json")
    replace(root / "ops/add.yaml", "name: z", "name: total")
    with pytest.raises(msopgen.MsopgenError, match=r"stale-project.*\n  help: run `msopgen update`"):
        msopgen.load(root).add(X, X)


@pytest.mark.slow
def test_a_c_program_runs_the_shipped_runtime(tmp_path):
    root = make_project(tmp_path / "[odd] name", operator("Twice", [port("x")], [port("y")]), "--bind", "torch")
    write_kernel(root, "twice", "args.y[1] = args.x[1] * 2;")
    build = tmp_path / "build"
    subprocess.run(["cmake", "-S", root / "bindings/host", "-B", build], check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #include "msopgen_host.h"
        int main(void) {
          float x[] = {1, 21}, y[2];
          int64_t dims[] = {2};
          MsopgenCall* call = msopgen_new("Twice");
          msopgen_add_input(call, 0, 0, 1, dims, x);
          if (msopgen_infer(call) != MSOPGEN_OK) return 1;
          msopgen_output(call, 0)->data = y;
          if (msopgen_run(call, 0) != MSOPGEN_OK) return 1;
          printf("%g", y[1]);
          msopgen_delete(call);
        }""")
    flags = ["-std=c99", "-Wall", "-Werror", f"-I{root}/bindings/host/runtime", f"-Wl,-rpath,{build}"]
    subprocess.run(["gcc", *flags, "main.c", build / "libmsopgen_kernels.so"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out") == b"42"


def test_a_tuned_build_gives_the_same_numbers(tmp_path):
    source = tmp_path / "fused.cc"
    source.write_text('extern "C" bool fused(float x, float y) { return x * x - y != 0; }\n')
    builder, x = Builder(find_compiler()), np.float32(1 + 2**-12)

    def fused(variant):
        flags = [flag for flag in variant.kernel_flags if flag != "-O0"]
        library = builder.link("lib.so", builder.compile([Source(source, ("-fPIC", *flags))]), ["-shared"])
        return ctypes.CDLL(str(library)).fused(ctypes.c_float(x), ctypes.c_float(x * x)) & 1

    assert fused(Variant(tuned=True)) == fused(Variant())
