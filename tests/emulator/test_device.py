"""The emulator as a library: memory that outlives a launch, the recorded stream, and launches that do not compute."""

import subprocess

import pytest

from tests.emulator.harness import program

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def seen():
    printed = subprocess.check_output([program("device.cc", main=None)], text=True)
    return {label: text.strip() for label, _, text in (line.partition(":") for line in printed.splitlines())}


def test_memory_is_found_by_address_until_it_is_freed(seen):
    assert (seen["found"], seen["freed"]) == ("b only", "1")


def test_what_is_known_of_memory_outlives_a_launch(seen):
    assert (seen["first"], seen["second"], seen["written part"], seen["value"]) == ("", "", "", "43")
    assert seen["whole"] == "never-written 32 of the 64 elements of b are never w"
    assert seen["through two launches"].startswith("uninitialised 32 of the 64 elements of c")
    assert seen["through a copy"].startswith("uninitialised 32 of the 64 elements of a")
    assert seen["overwritten"] == ""


def test_the_stream_has_operands_and_pairs_each_wait_with_its_sets(seen):
    work = "copy@MTE2[64 in 2]>UB(2x128)<a(2x128) set@MTE2#0 wait@V#0 vector@V[64 in 2]>UB(4)<UB(4) set@V#0"
    meeting = "barrier@ALL set@MTE3#3 wait@S#3"
    assert seen["stream 0"] == f"{work} {meeting} copy@MTE3[32 in 1]<UB(1x128)>b(1x128)"
    assert seen["stream 1"] == f"{work} {meeting}"


def test_a_launch_that_does_not_compute_has_the_same_stream(seen):
    assert [seen[f"estimate {core}"] for core in range(2)] == [seen[f"stream {core}"] for core in range(2)]
    assert seen["untouched"] == "42 256 0"
