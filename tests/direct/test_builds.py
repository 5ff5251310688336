"""Each style of build under `msopgen run`, and the options that change the build."""

import codecs
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.direct.conftest import PROGRAMS, marked
from tests.support.projects import run_cli, snapshot

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
PLACES = (PROGRAMS / "asc/places.asc", PROGRAMS / "asc/main.cpp")


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
@pytest.mark.parametrize(
    ("folder", "option", "expected"),
    [
        ("asc", "-DCMAKE_ASC_RUN_MODE=npu", "found 13\n"),
        ("library", "-DRUN_MODE=npu", "architecture 200\ntwice 21 is 42\n"),
        ("library", "-DRUN_MODE=cpu", "architecture 200\ntwice 21 is 42\n"),
    ],
)
def test_cmake(tmp_path, capfd, folder, option, expected):
    before = snapshot(PROGRAMS / folder)
    script = 'cmake -S "$1" -B "$2" $3 && cmake --build "$2" && "$2"/demo'
    done = run_cli("run", "--", "sh", "-c", script, "sh", PROGRAMS / folder, tmp_path, option)
    printed = capfd.readouterr()
    assert done.err == "msopgen: 1 launch, 0 errors.\n" and printed.out.endswith(expected), printed
    assert snapshot(PROGRAMS / folder) == before


def test_the_sanitizers_see_a_kernels_own_array(capfd):
    assert run_cli("run", *PLACES, "--sanitize").code == 0
    done = run_cli("run", *PLACES, "--sanitize", "--", "one-more")
    assert done.code == 1 and f"places.asc:{marked(PLACES[0], 'index')}" in done.err + capfd.readouterr().err
    done = run_cli("run", *PLACES, "--sanitize", "--", "on", "the-host")
    assert done.code == 1 and "a sanitizer stopped the program" in done.err and "1 error" in done.err


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_the_debugger_stops_in_the_kernel():
    command = [sys.executable, "-m", "msopgen", "run", *PLACES, "--debug"]
    done = subprocess.run(command, input="print index\ncontinue\nquit\n", capture_output=True, text=True)
    assert "$1 = 3" in done.stdout and "found 13" in done.stdout, done.stdout + done.stderr


def test_a_caller_uses_a_projects_operator(capfd):
    caller = ("run", PROGRAMS / "caller.cpp", "--project", EXAMPLES / "ascendc")
    done = run_cli(*caller)
    assert (done.err, capfd.readouterr().out) == ("msopgen: 1 launch, 0 errors.\n", "the last sum is 126\n")
    assert "from a model and not a device" in run_cli(*caller, "--estimate").err
    done = run_cli(*caller, "--", "65")
    assert done.code == 1 and f"caller.cpp:{marked(caller[1], 'plan')}: error[copy-overrun]" in done.err, done.err


@pytest.mark.parametrize(("start", "ending"), [(codecs.BOM_UTF8, b"\r\n"), ("// 加法\n".encode("gbk"), b"\n")])
def test_a_source_as_windows_saves_it(tmp_path, capfd, start, ending):
    (source := tmp_path / "加 法.asc").write_bytes(start + PLACES[0].read_bytes().replace(b"\n", ending).rstrip())
    done = run_cli("run", source, PLACES[1])
    assert (done.code, capfd.readouterr().out) == (0, "found 13\n"), done.err


def test_the_950s_registers_get_one_error(tmp_path):
    (tmp_path / "k.asc").write_text('#include "kernel_operator.h"\n__simd_vf__ void f() {}\n')
    done = run_cli("run", tmp_path / "k.asc", "--chip", "ascend950")
    assert done.code == 1 and "k.asc:2:1: error[not-emulated]" in done.err, done.err
