"""`msopgen run`, as it is typed."""

import shutil
from pathlib import Path

import pytest

from tests.direct.conftest import PROGRAMS, marked
from tests.support.projects import run_cli, snapshot

EXAMPLE = Path(__file__).parents[2] / "examples/direct_launch/add.asc"


def test_the_example_runs_and_nothing_is_written_beside_it(tmp_path, capfd):
    shutil.copy(EXAMPLE, tmp_path)
    before = snapshot(tmp_path)
    done = run_cli("run", tmp_path / "add.asc")
    assert (done.code, capfd.readouterr().out) == (0, "0 of 20000 sums are wrong\n"), done.err
    assert done.err == "msopgen: 1 launch, 0 errors.\n" and snapshot(tmp_path) == before


def test_every_form_of_launch(capfd):
    done = run_cli("run", PROGRAMS / "forms.asc")
    line = next(n for n, text in enumerate((PROGRAMS / "forms.asc").read_text().splitlines(), 1) if "a string" in text)
    assert capfd.readouterr().out.splitlines() == [
        *("scaled 42", "scaled 15", "specialised 1", "by_value 7 30 8", "by_value 7 31 8"),
        *("overloaded float", "overloaded void", "overloaded float", "overloaded float", "made 3", "in_header 9"),
        f"k<<<1>>>(x) in a string, at line {line}",
    ], done.err


@pytest.mark.parametrize(
    ("scenario", "status", "summary"),
    [
        ("status", 7, "no kernel was launched, 0 errors; the program ended with status 7."),
        ("copied-early", 1, "1 launch, 1 error."),
        ("leak", 0, "0 errors, 1 warning."),
        ("host-assert", 1, "1 error; the program was stopped: Aborted"),
    ],
)
def test_an_error_overrules_the_programs_status(host_program, scenario, status, summary):
    done = run_cli("run", PROGRAMS / "host.asc", "--", scenario)
    assert done.code == status and summary in done.err.splitlines()[-1]


def test_an_endless_loop_is_reported_at_its_line(host_program):
    done = run_cli("run", "--timeout", "0.2", "--", host_program, "endless")
    assert done.code == 1 and f"host.asc:{marked(PROGRAMS / 'host.asc', 'endless')}: error" in done.err
    assert "spins: the kernel did not finish in 0.2 s" in done.err and "1 launch, 1 error" in done.err


def test_a_death_in_a_script_is_an_error(host_program):
    done = run_cli("run", "--", f"{host_program} host-assert; exit $?")
    assert done.code == 1 and "a signal: Aborted" in done.err and "--sanitize" in done.err


def test_a_script_cannot_swallow_an_error(host_program):
    assert run_cli("run", "--", f"{host_program} copied-early; {host_program} right; true").code == 1


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        (["gone.asc"], 1, "gone.asc: error[unreadable-kernel]: this file does not exist"),
        (["--", "no-such-program"], 1, "`no-such-program` is no program"),
        ([EXAMPLE, "input.bin"], 2, "put the program's arguments after `--`"),
        (["-DN=1", "--", "make"], 2, "a command's build has its own options"),
        ([EXAMPLE, "--chip", "ascend91b"], 1, "chip-not-emulated"),
    ],
)
def test_bad_arguments(arguments, status, expected):
    done = run_cli("run", *arguments)
    assert done.code == status and expected in done.err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("int main() {\n  k<<<1, 0>>(2);\n}", "bad.asc:4: error[compile-failed]: this launch cannot be read"),
        ("void f() {\n  k<<<1,\n 0>>>(\n'a', 2); }", "bad.asc:6:"),
        ("int main() {\n  aclrtInvented(); }", "the stand-in for ACL lacks this name"),
        ("", "the program has no `main`"),
    ],
)
def test_a_source_that_does_not_build(tmp_path, text, expected):
    (tmp_path / "bad.asc").write_text(f'#include "acl/acl.h"\n__global__ __vector__ void k(int* p) {{}}\n{text}\n')
    done = run_cli("run", tmp_path / "bad.asc")
    assert done.code == 1 and expected in done.err, done.err


def test_what_the_devices_compiler_refuses_counts_only_in_kernels(tmp_path):
    kernel = "__global__ __vector__ void k(__gm__ float* p) {\n  double wide = *p + AscendC::PI;\n  *p = wide * wide; }"
    host = "int main(int n, char**) {\n  double kept = n;\n  return kept * kept - 1; }"
    (tmp_path / "wide.asc").write_text(f"{kernel}\n{host}\n")
    done = run_cli("run", tmp_path / "wide.asc")
    assert done.code == 1 and "wide.asc:2: error[device-compiler]" in done.err and "1 error" in done.err, done.err
    assert run_cli("run", tmp_path / "wide.asc", "--allow", "device-compiler").code == 0
