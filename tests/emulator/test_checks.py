"""Each check catches a planted fault, at its line, and allows the nearest correct kernel."""

import platform
import re
import shutil
import subprocess
from dataclasses import astuple

import numpy as np
import pytest

from msopgen.host.calls.wire import exchange
from msopgen.locations import EMULATOR
from tests.emulator import test_order
from tests.emulator.harness import HERE, SANITIZED, launch, program, request

pytestmark = pytest.mark.slow

SOURCE = HERE / "kernels" / "faults.cc"
LINES = {line.rpartition("// ")[2]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)}
X = np.arange(64, dtype=np.float32)

# kernel: the code, and words of the message.
ERRORS = {
    "unified_buffer": ("buffer-overflow", "195104 bytes with 1536 in use: 32 more than the 196608"),
    "second_pipe": ("buffer-overflow", "with 0 in use"),
    "pool": ("buffer-overflow", "the 64 of its TBufPool"),
    "buffer_count": ("too-many-buffers", "65 buffers"),
    "event_ids": ("too-many-buffers", "9 queue buffers"),
    "select_reserve": ("reserved-buffer", "from byte 188416, and the kernel's buffers reach byte 188448"),
    "library_scratch": ("reserved-buffer", "Tanh takes its scratch"),
    "local_write": ("local-overrun", "Duplicate writes bytes 0 to 1028 of its destination"),
    "local_read": ("local-overrun", "Abs reads bytes 0 to 512 of its source"),
    "local_strides": ("local-overrun", "bytes 800 to 1056"),
    "local_scalar": ("local-overrun", "SetValue writes bytes 1024 to 1028"),
    "local_before": ("local-overrun", "bytes -4 to 0"),
    "reduce_work": ("local-overrun", "its work tensor"),
    "gather_offset": ("local-overrun", "Gather reads bytes 4096 to 4100"),
    "gather_in_elements": ("misaligned", "offsets are in bytes"),
    "global_read": ("global-overrun", "reads bytes 512 to 544 of input `x`, which has 256"),
    "global_scalar": ("global-overrun", "GetValue reads bytes 256 to 260"),
    "global_before": ("global-overrun", "bytes -4 to 0"),
    "global_write": ("global-overrun", "writes bytes 192 to 320 of output `out`"),
    "raw_overrun": ("global-overrun", "a pointer writes byte 332 of output `out`"),
    "workspace": ("workspace-overrun", "bytes 256 to 260 of the workspace, which has 256"),
    "absent_input": ("no-memory", "null address"),
    "no_memory": ("no-memory", "Abs's destination"),
    "wrong_memory": ("wrong-memory", "is in the L1 Buffer, and must be in the Unified Buffer"),
    "input_written": ("input-written", "input `x`"),
    "misaligned": ("misaligned", "starts at byte 28"),
    "misaligned_copy": ("misaligned", "starts at byte 16"),
    "partial_overlap": ("overlap", "in part within a repeat"),
    "repeat_overlap": ("overlap", "one repeat overwrites what a later one reads"),
    "widening_in_place": ("overlap", "one repeat overwrites"),
    "accumulating": ("overlap", "one repeat overwrites"),
    "mask": ("out-of-range", "mask is 65, and a repeat has only 64"),
    "negative_count": ("out-of-range", "count is -1"),
    "bursts": ("out-of-range", "blockCount is 4096"),
    "padding": ("out-of-range", "right padding in bytes is 36"),
    "repeat_count": ("out-of-range", "repeat count is 256"),
    "dtype": ("unsupported-dtype", "Div does not take int32, only half, float"),
    "bfloat16": ("unsupported-dtype", "Add does not take bfloat16"),
    "cast_mode": ("unsupported-dtype", "from float to int32 has no CAST_NONE"),
    "cast_pair": ("unsupported-dtype", "no Cast from int8 to float, only to half"),
    "integer_compare": ("unsupported-dtype", "only CMPMODE::EQ"),
    "scatter": ("unsupported-call", "the ascend910b has no Scatter"),
    "deq_scale": ("unset-state", "SetDeqScale"),
    "exhausted": ("queue-misuse", "all 1 of the queue's buffers in use"),
    "empty_queue": ("queue-misuse", "DeQue finds the queue empty"),
    "full_queue": ("queue-misuse", "its depth is 1"),
    "double_free": ("queue-misuse", "already freed"),
    "after_free": ("use-after-free", f"freed at line {LINES['after_free']}"),
    "never_taken": ("leak", "never taken by DeQue"),
    "scratch_overlap": ("overlap", "scratch tensor starts inside"),
    "lone_set": ("leak", "never waited for"),
    "lone_wait": ("hang", "WaitFlag<V_MTE3>(1) never returns"),
    "assertion": ("assertion", "fails: p is 1"),
    "old_assertion": ("assertion", "planted"),
    "trap": ("assertion", "Trap"),
    "wild_pointer": ("crash", "no memory at the address"),
    "stack": ("crash", "no memory at the address"),
    "cube": ("not-emulated", "Conv2D is not emulated"),
    "intrinsic": ("not-emulated", "the intrinsic vreduce is not emulated"),
    "skeleton": ("kernel-unwritten", "not been written"),
    "copy_then_vector": ("missing-sync", "no MTE2_V event"),
    "vector_then_copy": ("missing-sync", "no V_MTE3 event"),
    "overwritten_early": ("missing-sync", "no V_MTE2 event"),
    "wrong_event": ("missing-sync", "no MTE2_V event"),
    "in_queue_to_output": ("missing-sync", "no MTE2_MTE3 event"),
    "scalar_orders": ("missing-sync", "Abs reads its source while DataCopy"),
    "sum_orders": ("missing-sync", "while ReduceMax"),
    "manual_sync": ("missing-sync", "no MTE2_S event"),
    "unfilled": (
        "uninitialised",
        "1 of the 64 elements of output `out`, first element 63, depend on a part of the buffer",
    ),
    "summed_padding": ("uninitialised", "first element 0"),
    "through_a_scalar": ("uninitialised", "first element 5"),
    "integer_scalar": ("uninitialised", "first element 1"),
    "unpadded": ("uninitialised", "3 of the 64 elements of output `out`, first element 5, depend on padding"),
    "unwritten_workspace": ("uninitialised", "a part of the workspace that was not yet written"),
    "compared_padding": ("uninitialised", "1 of the 64 elements of output `out`, first element 5"),
    "raw_local": ("uninitialised", "8 of the 64"),
    "uncleared_atomic": ("uninitialised", "not cleared before the atomic copy"),
    "short_store": ("never-written", "8 of the 64 elements of output `out` are never written, first element 56"),
    "raw_output": ("never-written", "1 of the 64 elements"),
}
ON_TWO_CORES = {
    "same_bytes": ("write-race", "bytes 128 to 160 of output `out`, and so does core 0"),
    "cache_line": ("cache-line-race", "core 0 writes the same cache line, bytes 64 to 128"),
    "missing_barrier": ("read-race", "32 of the 64 elements"),
    "skipped_barrier": ("hang", "1 of 2 blocks are waiting"),
    "barrier_flags": ("unset-state", "32 zeroed bytes"),
    "handshake": ("hang", "IBWait never returns"),
    "polling": ("hang", "keeps reading the workspace"),
}
WARNINGS = {
    "spare_block": ("global-overrun", "writes bytes 160 to 288"),
    "whole_tile_read": ("global-overrun", "reads bytes 0 to 512"),
    "unused_overflow": ("buffer-overflow", "this run uses no buffer that reaches past the end"),
    "copy_tail": ("rounded-down", "60 bytes, and copies only 32"),
    "compare_tail": ("rounded-down", "224 bytes"),
    "wrong_queue": ("queue-misuse", "another queue"),
    "taken_again": ("queue-misuse", "gives the last tensor again"),
    "never_freed": ("leak", "never given to FreeTensor"),
    "double_set": ("hang", "SetFlag<V_S>(0) sets a flag that is still set"),
}
FAULTS = {**ERRORS, **ON_TWO_CORES, **WARNINGS}
WITHOUT_A_LINE = {"raw_overrun", "raw_output"}


def run(kernel, fault=0, **options):
    defaults = {"blocks": 2 if kernel in ON_TWO_CORES else 1, "auto_sync": kernel != "manual_sync", "out": X * 0}
    if kernel == "wrong_memory":
        defaults |= {"cubes": 1, "fresh": False}
    return launch("faults.cc", kernel, X.copy(), **{"p": [fault], "workspace": 256, **defaults, **options})


@pytest.mark.parametrize("kernel", FAULTS)
def test_a_planted_fault_is_caught(kernel):
    code, words = FAULTS[kernel]
    finding = run(kernel, 1).alarms[0]
    assert (finding.code, finding.severity) == (code, "warning" if kernel in WARNINGS else "error")
    assert words in finding.message
    assert finding.remedy
    if kernel not in WITHOUT_A_LINE:
        assert (finding.file, finding.line) == (str(SOURCE), LINES.get(kernel, LINES["store"]))
        assert finding.core == (1 if kernel in ("same_bytes", "cache_line", "missing_barrier", "barrier_flags") else 0)


@pytest.mark.parametrize("kernel", FAULTS)
def test_a_near_miss_is_allowed(kernel):
    outcome = run(kernel)
    assert outcome.completed
    # A hand-made flag cannot be told from a race.
    assert (outcome.errors if kernel == "polling" else outcome.alarms) == []


def test_a_flag_that_is_set_again_and_again_is_an_error():
    assert [finding.code for finding in run("endless_sets").errors] == ["hang"]


def test_every_check_has_a_planted_fault():
    codes = re.findall(r'^CHECK\(\w+, "([^"]+)"', (EMULATOR / "checks.inc").read_text(), re.MULTILINE)
    planted = {code for code, *_ in [*FAULTS.values(), *test_order.FAULTS.values()]}
    others = [HERE / f"test_{name}.py" for name in ("chips", "cube", "matmul")]
    elsewhere = "".join(path.read_text() for path in [*others, *HERE.parent.glob("direct/test_*.py")])
    assert [code for code in codes if code not in planted and code not in elsewhere] == []


def test_rounded_tails_and_redundant_work_are_only_notes():
    outcome = run("tails", out=np.zeros(61, np.float32))
    assert [(finding.severity, finding.code) for finding in outcome.findings] == [("note", "global-overrun")] * 2
    np.testing.assert_array_equal(outcome.out, X[:61])
    assert [(finding.severity, finding.code) for finding in run("redundant_cores", blocks=3).findings] == [
        ("note", "write-race")
    ]


def test_a_scalar_in_the_last_block_is_only_a_warning():
    [finding] = run("scalar_tail", out=np.zeros(61, np.float32)).findings
    assert (finding.severity, finding.code) == ("warning", "global-overrun")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Arm does not trap")
def test_a_division_by_zero_has_its_line():
    [finding] = run("division", 1).findings
    assert (finding.message, finding.line) == ("the kernel crashes: an integer is divided by zero", LINES["division"])


def test_blocks_that_share_one_core_do_not_race():
    assert run("same_bytes", 1, cores=1).findings == []


def test_a_barrier_needs_a_core_for_each_block():
    assert "9 blocks, and the ascend910b runs only 8" in run("atomic_sum", blocks=9).errors[0].message
    outcome = run("atomic_sum", blocks=8)
    assert outcome.findings == []
    np.testing.assert_array_equal(outcome.out, 8 * X)


def test_cores_take_turns_and_keep_their_own_globals():
    outcome = run("in_turn", blocks=4)
    assert (outcome.findings, outcome.out[0]) == ([], 3)
    assert list(run("own_state", blocks=4, fresh=False).out[::16]) == [1, 2, 3, 4]


@pytest.mark.parametrize(("vectors", "expected"), [(1, [1001, 1101, 1, 101]), (2, [1001, 1101, 2, 12, 102, 112])])
def test_a_mixed_block_has_both_kinds_of_core(vectors, expected):
    shape = {"blocks": 2, "cubes": 1, "vectors": vectors, "out": np.zeros(len(expected), np.int32)}
    outcome = run("mixed", **shape)
    assert (outcome.findings, list(outcome.out)) == ([], expected)
    assert [core.kind.name for core in outcome.counters] == ["CUBE", *["VECTOR"] * vectors] * 2
    # A barrier of the vector cores does not wait for the cubes.
    assert [finding.code for finding in run("mixed", 1, **shape).errors] == ["read-race"]
    assert "runs only 1 at once" in run("mixed", cores=2, **shape).errors[0].message


def test_each_kind_of_core_has_its_own_memories():
    assert "which this kind of core does not have" in run("wrong_memory", 2).errors[0].message
    assert "32 more than the 65536 of the ascend910b's L0A Buffer" in run("wrong_memory", 3).errors[0].message


def test_each_chip_has_its_own_calls_and_buffer():
    def alarms(kernel, fault, chip):
        return [(finding.severity, finding.code) for finding in run(kernel, fault, chip=chip).alarms]

    assert alarms("padded_copy", 0, "310p") == [("error", "unsupported-call")]
    assert alarms("padded_copy", 0, "310b") == alarms("scatter", 1, "310p") == []
    assert alarms("library_call", 0, "310b") == [("error", "unsupported-call")]
    assert alarms("atomic_sum", 0, "310p") == [("error", "unsupported-call")]
    for chip in ("310b", "310p"):
        assert (alarms("unified_buffer", 0, chip), alarms("unified_buffer", 1, chip)) == (
            [],
            [("error", "buffer-overflow")],
        )


def test_printing():
    assert run("printing", fresh=False).log.splitlines() == [
        "0 of 7, 1.00 0.500000 text ff%",
        "DumpTensor: desc=5, core=0, data_type=float, position=UB, dump_size=4",
        "[0.000000, 1.000000, 2.000000, uninitialised]",
    ]


def test_lists_of_tensors():
    tensors, out = [X + 100, X.reshape(4, 16).copy()], np.zeros(5, np.float32)
    assert list(launch("faults.cc", "lists", tensors, out=out, p=[1]).out) == [2, 2, 16, 5, 100]
    [finding] = launch("faults.cc", "lists", tensors, out=out, p=[2]).findings
    assert (finding.code, finding.line) == ("out-of-range", LINES["lists"])


def test_counters():
    [counters] = run("through_a_scalar").counters
    assert list(astuple(counters)[1:]) == [1536, 2, 256, 256, 1, 64, 1, 2]


def test_sanitizers_find_nothing_in_the_emulator():
    for kernel in sorted(FAULTS.keys() - {"wild_pointer", "stack", "polling"}):
        assert run(kernel, 1, build=SANITIZED).alarms[0].code == FAULTS[kernel][0]
        assert run(kernel, build=SANITIZED).alarms == []


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_a_debugger_stops_at_the_fault_with_the_kernel_on_the_stack():
    steps = ["set environment KERNEL=test_misaligned", "break msopgen_kernel_fault", "run", "backtrace"]
    with exchange() as call:
        call.send(request(X, out=X, p=[1]))
        command = ["gdb", "-batch", "-nx", *(f"--eval-command={step}" for step in steps), "--args"]
        shown = subprocess.check_output([*command, *call.command(program("faults.cc"))], text=True)
    assert f"faults.cc:{LINES['misaligned']}" in shown
