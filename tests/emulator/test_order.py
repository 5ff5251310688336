"""Races, the data cache and uninitialised scalars: each fault is found, and the nearest right kernel is clean."""

import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pytest

from tests.emulator.harness import HERE, SANITIZED, launch

pytestmark = pytest.mark.slow

SOURCE = HERE / "kernels" / "order.cc"
LINES = {line.rpartition("// ")[2]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)}
X = np.arange(64, dtype=np.float32)
OFF = {"auto_sync": False}
TWO = {"blocks": 2}

# kernel: the code, words of the message, and the launch.
FAULTS = {
    "copies_in": ("missing-sync", "no PipeBarrier<PIPE_MTE2>", {}),
    "copies_out": ("missing-sync", "no PipeBarrier<PIPE_MTE3>", {}),
    "last_tile_moved_back": ("missing-sync", "bytes 128 to 160 of output `out`", {}),
    "round_trip": ("missing-sync", "no MTE3_MTE2 event", {}),
    "racing_padding": ("missing-sync", "8 of the 64 elements", {}),
    "overwritten_source": ("missing-sync", "overwrites it: no MTE2_MTE3 event", {}),
    "atomic_after_clearing": ("missing-sync", "while InitOutput", {}),
    "atomic_type": ("unset-state", "writes float, and the atomic mode takes those bytes for half", {}),
    "input_by_pointer": ("input-written", "a pointer writes to input `x`", {}),
    "wrapped_rows": ("out-of-range", "dstDStride is 65552", {}),
    "other_line_flushed": ("stale-cache", "cleans another 64-byte line", {}),
    "endless_on_other_padding": ("uninitialised", "hangs if this scalar has another value", {}),
    "trap_on_other_padding": ("uninitialised", "hangs if this scalar has another value", {}),
    "other_flag_awaited": ("hang", "its flag 3 is set", TWO),
    "two_atomic_modes": ("write-race", "in another atomic mode", TWO),
    "short_overread": ("global-overrun", "reads bytes 4092 to 4124", {}),
    "vector_result": ("missing-sync", "no PipeBarrier<PIPE_V> orders them, and automatic sync is off", OFF),
    "vector_rewrite": ("missing-sync", "Duplicate writes", OFF),
    "neighbours_in_a_block": ("missing-sync", "PIPE_V", OFF),
    "library_result": ("missing-sync", "Tanh reads", OFF),
    "scalar_then_vector": ("missing-sync", "no S_V event", OFF),
    "scalar_then_copy": ("missing-sync", "no S_MTE3 event", OFF),
    "reference_after_vector": ("missing-sync", "no V_S event", OFF),
    "scalar_after_copy_out": ("missing-sync", "no MTE3_S event", OFF),
    "maximum_of_padding": ("uninitialised", "the scalar that is read at", {}),
    "minimum_by_reference": ("uninitialised", "that was never filled", {}),
    "integer_padding": ("uninitialised", "1 of the 64 elements", {}),
    "padding_left_behind": ("uninitialised", "8 of the 64 elements of output `out`, first element 56", {}),
    "harmless_and_harmful": ("uninitialised", f"read at line {LINES['harmless_and_harmful']},", {}),
    "stale_tail": ("uninitialised", "that AllocTensor gave out again", {}),
    "stale_written_again": ("uninitialised", "first element 15", {}),
    "copy_after_set_value": ("stale-cache", "only in its core's data cache", {}),
    "get_value_after_copy": ("stale-cache", "an older copy", {}),
    "line_shared_with_a_copy": ("cache-line-race", "can undo what DataCopy", {}),
    "unflushed": ("stale-cache", "only in its core's data cache", TWO),
    "flushed_late": ("read-race", "DataCacheCleanAndInvalid and the read", TWO),
    "halo_in_place": ("read-race", "8 of the 64 elements of output `out`, first element 24", TWO),
    "scalar_in_place": ("read-race", "another core's SetValue", TWO),
    "racing_count": ("read-race", "the scalar that is read at", TWO),
    "references_race": ("write-race", "with other values", TWO),
    "clearing_against_atomics": ("write-race", "only one of them atomically", TWO),
    "all_clear_the_same": ("write-race", "with other values", TWO),
    "reset_pipe": ("missing-sync", "no MTE3_MTE2 event", {}),
    "reset_awaits_queues": ("missing-sync", "_MTE2 event", {}),
    "pointers_race": ("write-race", "a pointer writes bytes 0 to 4", TWO),
    "pointers_share_a_line": ("cache-line-race", "a pointer writes byte 4", TWO),
    "pointer_unflushed": ("stale-cache", "only in its core's data cache", TWO),
    "pointer_reads_early": ("read-race", "no barrier between them", TWO),
    "pointer_reads_past": ("global-overrun", "a pointer reads bytes 256 to 260", {}),
    "pointer_writes_before": ("global-overrun", "a pointer writes bytes -4 to 0", {}),
    "struct_past": ("global-overrun", "a pointer", {}),
    "local_pointer_past": ("local-overrun", "byte 2048 of the Unified Buffer", {}),
    "local_pointer_to_padding": ("uninitialised", "that was never filled", {}),
    "local_pointer_early": ("missing-sync", "no V_S event", OFF),
    "unset_maximum": ("uninitialised", "compares a C++ variable that was never set", {}),
    "unset_member": ("uninitialised", "compares a C++ variable that was never set", {}),
    "unset_least_index": ("uninitialised", "compares a C++ variable that was never set", {}),
    "unset_operand": ("uninitialised", f"variable that is used at line {LINES['the operand']}", {}),
    "flag_left_set": ("leak", "flag 3 of core 0 is still set", TWO),
    "flag_before_sync_all": ("out-of-range", "takes for its own", TWO),
    "flag_on_all_pipes": ("unsupported-call", "on PIPE_ALL", TWO),
    "earlier_atomic": ("read-race", "64 of the 64 elements", {"blocks": 3}),
}


def run(kernel, *p, out=X, **options):
    return launch("order.cc", kernel, X, np.zeros(1024, np.int32), out=out, p=p, workspace=1024, fresh=False, **options)


@pytest.mark.parametrize("kernel", FAULTS)
def test_a_fault_is_an_error_at_its_line(kernel):
    code, words, options = FAULTS[kernel]
    error = run(kernel, 1, **options).errors[0]
    assert (error.code, error.line) == (code, LINES.get(kernel, error.line)), error
    assert words in error.message


@pytest.mark.parametrize("kernel", FAULTS)
def test_the_mended_kernel_is_clean(kernel):
    outcome = run(kernel, 0, **FAULTS[kernel][2])
    assert (outcome.completed, outcome.alarms) == (True, [])


@pytest.mark.parametrize("kernel", [kernel for kernel, (*_, options) in FAULTS.items() if options is OFF])
def test_automatic_sync_covers_the_scalar_and_the_vector_pipe(kernel):
    assert run(kernel, 1).alarms == []


@pytest.mark.parametrize(
    ("kernel", "options", "expected"),
    [
        ("unset_and_harmless", {}, [63, *X[1:]]),
        ("pattern_as_data", {}, [1, *X[1:]]),
        ("padding_in_place", TWO, X + 1),
        ("in_place_with_padding", {}, X + 1),
        ("padding_as_divisor", {}, [1, *X[1:]]),
        ("tail_after_a_copy", {}, [*X[:8], 5, *X[9:]]),
        ("swapped_references", {}, [*X[7::-1], *X[8:16], 9, *X[17:]]),
    ],
)
def test_a_doubt_that_changes_no_result_leaves_no_trace(kernel, options, expected):
    outcome = run(kernel, **options)
    assert outcome.alarms == []
    np.testing.assert_array_equal(outcome.out, expected)


@pytest.mark.parametrize(
    ("kernel", "words", "options"),
    [
        ("atomic_left_on", "ends in atomic mode", {}),
        ("counter_left_on", "in counter mode", {}),
        ("flag_of_sync_all", "SyncAll uses too", TWO),
    ],
)
def test_what_may_disturb_later_work_is_a_warning(kernel, words, options):
    assert run(kernel, 0, **options).alarms == []
    [alarm] = run(kernel, 1, **options).alarms
    assert (alarm.severity, alarm.line) == ("warning", LINES.get(kernel, alarm.line))
    assert words in alarm.message


@pytest.mark.parametrize("kernel", ["clearing_against_atomics", "all_clear_then_add"])
def test_a_race_with_clearing_asks_for_a_barrier(kernel):
    assert run(kernel, 0, **TWO).alarms == []
    assert {"SyncAll between the clearing" in error.remedy for error in run(kernel, 1, **TWO).errors} == {True}


def test_an_atomic_sum_onto_an_empty_output_names_out_values():
    [error] = launch("order.cc", "atomic_left_on", X, out=X).errors
    assert "`out_values`" in error.remedy


def test_sanitizers_find_nothing_in_the_observers_or_the_trials():
    for kernel, (code, _, options) in FAULTS.items():
        if "pointer" in kernel or kernel == "struct_past" or "compares" in FAULTS[kernel][1]:
            continue  # only the hooks see these, and a sanitized build has none
        assert run(kernel, 1, build=SANITIZED, **options).errors[0].code == code, kernel


def test_the_other_chips_keep_their_data_cache_in_step():
    assert run("copy_after_set_value", 1, chip="310p").alarms == []


@pytest.mark.parametrize("way", ["handshake", "barrier of some", "turns", "flag"])
def test_cores_that_meet_order_no_bystander(way):
    number = ["handshake", "barrier of some", "turns", "flag"].index(way)
    assert run("bystanders", 0, number, blocks=4).errors == []
    [error] = run("bystanders", 1, number, blocks=4).errors
    assert (error.code, "of the workspace" in error.message) == ("write-race", True)


@pytest.mark.parametrize("way", range(4), ids=["event", "barriers", "queue", "late wait"])
def test_pipes_that_meet_order_no_bystander(way):
    assert run("bystanding_pipes", 0, way).alarms == []
    [error] = run("bystanding_pipes", 1, way).errors
    assert "no MTE2_V event" in error.message


S, V, MTE2, MTE3, ALL = 0, 1, 4, 5, 6
LOAD, RELOAD, SPILL, STORE, ADD, SCALAR_ADD, EVENT, BARRIER, SIGNAL, AWAIT, MEET = range(1, 12)
# The pipe of each kind of work, and the memories that it writes and reads.
WORK = {
    LOAD: (MTE2, "local", "x"),
    RELOAD: (MTE2, "local", "workspace"),
    SPILL: (MTE3, "workspace", "local"),
    STORE: (MTE3, "out", "local"),
    ADD: (V, "local", "local"),
    SCALAR_ADD: (S, "local", "local"),
}
CORES = 3


class Word(NamedTuple):
    core: int
    what: int
    to: int = 0
    source: int = 0


class Oracle:
    """The manual's rules, on sets of instructions. `hazards` has each pair that conflicts and is not ordered."""

    def __init__(self, steps, auto_sync):
        self.auto_sync, self.hazards = auto_sync, []
        self.issued, self.finished, self.sent = defaultdict(set), defaultdict(set), {}
        self.values, self.writer, self.readers = {}, {}, defaultdict(list)
        for number, step in enumerate(steps):
            self.work(number, *step) if step[0].what in WORK else self.order(step)

    def known(self, core, pipe):
        pipes = (S, V, MTE2, MTE3) if pipe == ALL else (pipe,)
        return set().union(*(self.issued[core, each] | self.finished[core, each] for each in pipes))

    def learn(self, core, pipe, done):
        for each in (S, V, MTE2, MTE3) if pipe in (S, ALL) else (pipe,):
            self.finished[core, each] |= done

    def order(self, step):
        core, what, first, second = step[0]
        if what in (EVENT, BARRIER):
            return self.learn(core, second if what == EVENT else first, self.known(core, first))
        # Each side of a handshake drains its own pipes, and only the waiting one learns from the other.
        signalled = set().union(*(self.known(word.core, ALL) for word in step if word.what != AWAIT))
        for word in step:
            self.learn(word.core, ALL, signalled | self.known(word.core, ALL))

    def work(self, number, word):
        pipe, written, read = WORK[word.what]
        target = written, word.core * (written == "local"), word.to
        source = read, word.core * (read == "local"), word.source
        value = (word.source if read == "x" else self.values[source]) + 1000 * (word.what in (ADD, SCALAR_ADD))
        changes = value != self.values.get(target)
        earlier = [(self.writer.get(source), True), (self.writer.get(target), changes)]
        for other, matters in earlier + [(reader, changes) for reader in self.readers[target]]:
            if other and other[0] not in self.finished[word.core, pipe]:
                same_pipe = other[1:3] == (word.core, pipe)
                if not (same_pipe and (pipe == S or (pipe == V and self.auto_sync))):
                    self.hazards.append((other[1:3], (word.core, pipe), matters and other[3]))
        self.issued[word.core, pipe].add(number)
        self.readers[source].append((number, word.core, pipe, True))
        self.values[target], self.writer[target], self.readers[target] = value, (number, word.core, pipe, changes), []


def right_program(rng, auto_sync):
    """Random work, with some synchronisation before each step that needs it. All that is reloaded is stored."""
    steps, stores = [], 0

    def add(word):
        while hazards := Oracle([*steps, [word]], auto_sync).hazards:
            (core, pipe), (own, own_pipe), _ = hazards[0]
            if core != own:
                handshake = [Word(core, SIGNAL, core, len(steps) % 40), Word(own, AWAIT, core, len(steps) % 40)]
                steps.append(handshake if rng.random() < 0.7 else [Word(each, MEET) for each in range(CORES)])
            elif pipe == own_pipe or rng.random() < 0.1:
                steps.append([Word(own, BARRIER, pipe if pipe == own_pipe else ALL)])
            else:
                steps.append([Word(own, EVENT, pipe, own_pipe)])
        steps.append([word])

    while len(steps) < 70:
        core, what = rng.randrange(CORES), rng.choice([LOAD, RELOAD, SPILL, ADD, ADD if auto_sync else SCALAR_ADD])
        filled = Oracle(steps, auto_sync).values
        read = WORK[what][2]
        sources = range(8) if read == "x" else [k for k in range(3) if (read, core * (read == "local"), k) in filled]
        if sources:
            add(word := Word(core, what, rng.randrange(3), rng.choice(sources)))
            if what == RELOAD:
                add(Word(core, STORE, stores, word.to))
                stores += 1
    return steps


@pytest.mark.parametrize("seed", range(6))
def test_deleting_a_needed_event_or_barrier_always_gives_a_finding(seed):
    rng, auto_sync = random.Random(seed), seed % 2 == 0

    def alarms(steps):
        words = [number for step in steps for word in step for number in word]
        return run("program", *words, out=np.zeros(512, np.float32), blocks=CORES, auto_sync=auto_sync).alarms

    steps, needed = right_program(rng, auto_sync), 0
    assert alarms(steps) == []
    for index in (index for index, step in enumerate(steps) if step[0].what not in WORK):
        rest = steps[:index] + steps[index + 1 :]
        hazards = Oracle(rest, auto_sync).hazards
        if any(matters for *_, matters in hazards):
            needed += 1
            assert alarms(rest), (index, steps[index], hazards)
        elif not hazards:
            assert alarms(rest) == [], (index, steps[index])
    assert needed >= 10
