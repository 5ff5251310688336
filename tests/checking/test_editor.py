import json
import shutil
import subprocess
from pathlib import Path

import pytest

from msopgen.checking.libraries import emulator_of
from msopgen.host.ascendc.backend import Emulator
from msopgen.project import open_project
from tests.checking import vendor_style as vendor
from tests.checking.helpers import ADD, CORE, HOST, KERNEL, ONNX, append, needs_compiler, sub, write
from tests.support.projects import make_project, run_cli, snapshot

pytestmark = needs_compiler
DATABASE = "compile_commands.json"


def commands(root, *flags):
    run = run_cli("editor", root, *flags)
    assert run.code == 0, run.err
    return {item["file"].removeprefix(f"{root}/"): item for item in json.loads((root / DATABASE).read_text())}


def test_every_source_gets_a_command_and_nothing_else_changes(project):
    root = project("aicpu", name="a b$c")
    before, found = snapshot(root), commands(root)
    assert set(found) == {path for path in before if path.endswith(".cc")}
    assert snapshot(root).keys() - before.keys() == {DATABASE} and before.items() <= snapshot(root).items()
    assert subprocess.run([*found["op_proto/add.cc"]["arguments"], "-E"], capture_output=True).returncode == 0
    assert commands(root) == found


def test_a_toolkit_gives_the_headers(project, tmp_path, monkeypatch):
    write("cann/include/graph/operator_reg.h", "")(tmp_path)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path / "cann"))
    assert f"-isystem{tmp_path}/cann/include" in commands(project("small"))["op_proto/add.cc"]["arguments"]


@pytest.mark.parametrize(("before", "after"), [(None, b""), (b"*.o\r\nbuild", b"*.o\r\nbuild\r\n")])
def test_git_is_told_to_ignore_it_once(project, before, after):
    root = project("vendor", *([write(".gitignore", before)] if before else []))
    commands(root), commands(root)
    assert (root / ".gitignore").read_bytes().strip() == after + b"/compile_commands.json"


def test_another_tools_file_stays_unless_forced(project, tmp_path):
    root = project("vendor", write(DATABASE, '[{"file": "a.cc"}]'))
    assert "--force" in run_cli("editor", root).err and "a.cc" in (root / DATABASE).read_text()
    assert vendor.KERNEL in commands(root, "--force")
    (root / DATABASE).unlink()
    (root / DATABASE).symlink_to(tmp_path / "outside")
    assert run_cli("editor", root, "--force").code == 1 and not (tmp_path / "outside").exists()


def clangd_errors(path):
    shown = subprocess.run(["clangd", f"--check={path}", "--check-lines=1"], capture_output=True, text=True).stderr
    return [line for line in shown.splitlines() if line.startswith("E[")]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("clangd"), reason="needs clangd")
@pytest.mark.parametrize(
    ("kind", "paths"),
    [("aicpu", [KERNEL, "op_proto/add.cc", ONNX]), ("ascendc", [HOST, CORE])],
    ids=["aicpu", "ascendc"],
)
def test_clangd_finds_the_planted_error_and_no_other(project, kind, paths):
    root = project(kind)
    commands(root)
    for path in paths:
        append(path, "int planted = nowhere;\n")(root)
        (error,) = clangd_errors(root / path)
        assert "nowhere" in error


@pytest.mark.slow
def test_a_kernel_keeps_its_api_while_the_host_code_is_broken(project):
    root = project("vendor-ascendc", append(vendor.HOST, "int broken = nowhere;\n"))
    assert subprocess.run([*commands(root)[vendor.CORE]["arguments"], "-fsyntax-only"]).returncode == 0


def ascend_c(kind, project, tmp_path):
    if kind == "vendor":
        return project("vendor-ascendc"), vendor.CORE
    return make_project(tmp_path, ADD, "-c", "ai_core-ascend910b4", "--layout", kind), CORE


def preamble(arguments):
    return Path(next(word for word in arguments if word.endswith("build.h"))).read_text()


@pytest.mark.parametrize("kind", ["asc", "opbuild", "vendor"])
def test_a_kernel_gets_its_dtypes_and_tiling_data_with_no_host_build(project, tmp_path, monkeypatch, kind):
    root, kernel = ascend_c(kind, project, tmp_path)
    monkeypatch.delattr(Emulator, "_declare")
    text = preamble(commands(root)[kernel]["arguments"])
    assert "#define DTYPE_X " in text and ("#define MSOPGEN_TILING_STRUCT " in text) == (kind != "vendor")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["asc", "opbuild", "vendor"])
def test_that_is_what_running_the_host_code_gives(project, tmp_path, kind):
    root, kernel = ascend_c(kind, project, tmp_path)
    emulator = emulator_of(open_project(root))
    (op_type,) = emulator.operators
    assert preamble(commands(root)[kernel]["arguments"]) == preamble(emulator.kernel_command(op_type).flags)


@pytest.mark.slow
def test_tiling_data_that_only_a_compiler_can_read_still_arrives(project, tmp_path):
    root, kernel = ascend_c("opbuild", project, tmp_path)
    sub(
        "op_host/add_tiling.h",
        "END_TILING_DATA_DEF",
        "TILING_DATA_FIELD_DEF_ARR(int32_t, 2 * 3, six);\nEND_TILING_DATA_DEF",
    )(root)
    assert "int32_t six[6]" in preamble(commands(root)[kernel]["arguments"])
