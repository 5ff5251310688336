"""The stand-in for ACL: each mistake of a host's, and right code that comes close to it."""

import subprocess

import pytest

from msopgen.host.ascendc.verdicts import allowed
from tests.direct.conftest import PROGRAMS, machine, marked


def found(program, scenario, **conditions):
    emulated = machine(**conditions)
    return emulated.run([str(program), scenario]), emulated.session.findings


@pytest.mark.parametrize(
    ("scenario", "printed"), [("right", "10 20"), ("halves", "2048"), ("graph", "8"), ("chip", "Ascend910B1 48")]
)
def test_right_programs_draw_no_finding(host_program, capfd, scenario, printed):
    assert found(host_program, scenario) == (0, [])
    assert capfd.readouterr().out == f"{printed}\n"


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        ("copied-early", "error[unsynchronised]: aclrtMemcpy reads memory that the launch of twice from line"),
        ("overwritten", "may still be reading"),
        ("freed-early", "error[unsynchronised]: aclrtFree frees"),
        ("raw-written", "error[unsynchronised]: aclrtMemcpy reads"),
        ("raw-read", "error[unsynchronised]: aclrtFree frees"),
        ("other-stream", "on another stream"),
        ("read-early", "error[unsynchronised]: the host uses memory that the copy"),
        ("changed-early", "the host changes the source of this copy"),
        ("never-waited", "the program ends without waiting for the launch of twice"),
        ("host-pointer", "error[host-pointer]: twice's argument `x` points to the host's memory"),
        ("device-pointer", "error[device-pointer]"),
        ("past-the-end", "error[copy-overrun]: aclrtMemcpy's destination is bytes 4 to 8196"),
        ("past-the-room", "error[copy-overrun]: aclrtMemcpy is to write 8 bytes"),
        ("kernel-overrun", "error[global-overrun]: twice: DataCopy reads bytes -256 to 0 of"),
        ("freed-source", "error[use-after-free]: aclrtMemcpy's source was freed at line"),
        ("freed-twice", "error[use-after-free]: aclrtFree frees memory that was already freed"),
        ("freed-argument", "error[use-after-free]: twice's argument `y` was freed"),
        ("stale-stream", "error[use-after-free]: aclrtSynchronizeStream's stream has been destroyed"),
        ("wrong-free", "error[acl-misuse]: aclrtFree is given memory from aclrtMallocHost"),
        ("no-device", "error[acl-misuse]: aclrtMalloc is called with no device set"),
        ("no-blocks", "error[out-of-range]: twice is launched on 0 blocks"),
        ("lacking", "error[not-emulated]: aclrtHostUnregister is not emulated"),
        ("stopped", "error[assertion]: stops:"),
        ("leak", "warning[leak]: the 8192 bytes that aclrtMalloc gives here are never freed"),
        ("padded", "warning[never-written]: 7 of the 8 elements"),
        ("partly-written", "error[never-written]: 1024 of the 2048 elements of argument `y`"),
    ],
)
def test_each_mistake_is_reported_at_its_line(host_program, scenario, expected):
    first, *others = found(host_program, scenario)[1]
    assert expected in str(first)
    assert (first.place.file, first.place.line) == (str(PROGRAMS / "host.asc"), marked(PROGRAMS / "host.asc", scenario))
    assert [each.code.slug for each in others] == (["leak", "leak"] if scenario == "never-waited" else [])


def test_two_faults_of_one_line_are_both_shown_and_a_repeated_one_once(host_program):
    findings = found(host_program, "one-line")[1]
    assert [each.message.partition(" memory")[0] for each in findings] == ["aclrtMemcpy reads", "aclrtFree frees"]


def test_no_finding_is_placed_in_the_c_library(host_program):
    assert {each.place.file for each in found(host_program, "freed-input")[1]} == {str(PROGRAMS / "host.asc")}


def test_a_stopped_kernel_fails_the_next_wait(host_program, capfd):
    found(host_program, "stopped")
    assert capfd.readouterr().out.endswith("507015\n")


def test_the_hosts_own_assertion_aborts(host_program, capfd):
    assert found(host_program, "host-assert") == (-6, [])
    assert "kCount == 0" in capfd.readouterr().err


def test_the_chip_and_its_cores_reach_the_host(host_program, capfd):
    found(host_program, "chip", chip="ascend910b4")
    found(host_program, "chip", cores=6)
    assert capfd.readouterr().out == "Ascend910B4 40\nAscend910B1 6\n"
    status, [finding] = found(host_program, "chip", chip="ascend310p")
    assert status == 1 and "was built for the ascend910b" in finding.message


def test_a_finding_can_be_accepted(host_program):
    [finding] = found(host_program, "copied-early", allow=allowed(["unsynchronised"]))[1]
    assert finding.accepted


def test_a_program_says_that_it_needs_the_emulator(host_program):
    done = subprocess.run([host_program, "right"], capture_output=True, text=True)
    assert done.returncode == 1 and "msopgen run -- COMMAND" in done.stderr
