"""The model and its verdicts, on one build of many kernels. Expected times are worked out from Huawei's figures."""

import json
import re
from pathlib import Path

import pytest

from msopgen.host.ascendc.direct.messages import Launched
from msopgen.locations import EMULATOR
from msopgen.timing import constants
from msopgen.timing.launches import Launches
from msopgen.timing.library import RECIPES
from tests.direct.conftest import machine, marked
from tests.timing import constants_page

SOURCE = Path(__file__).with_name("kernels.asc")


def estimates_of(source):
    kept = Launches(computes=False)
    device = machine(manner=kept.manner)
    device.session.on_recorded = kept.add
    assert device.run([str(device.build([source], []))]) == 0
    assert [finding.message for finding in device.session.findings] == []
    return {name: estimate for (name, _), estimate in kept.estimates.items()}


def verdict_on(slow, mended, code):
    """It must promise about what the mend gives."""
    (verdict,) = [each for each in slow.verdicts if each.code == code]
    assert code not in [each.code for each in mended.verdicts]
    assert verdict.gain == pytest.approx(1 - mended.microseconds / slow.microseconds, abs=0.12)
    return verdict


@pytest.fixture(scope="module")
def of():
    return estimates_of(SOURCE)


@pytest.mark.parametrize(
    ("slow", "mended", "words", "line"),
    [
        ("reread", "mended", "x is read 3.0 times", "load"),
        ("small_copies", "mended", "copies of 1,024 bytes", "load"),
        ("unaligned", "aligned", "off the 512-byte grid", "load"),
        ("same_address", "staggered", "the same address", "load"),
        ("bank_conflict", "computing", "a bank conflict", "mul"),
        ("no_overlap", "computing", "copies and arithmetic never overlap", "load"),
        ("short_calls", "mended", "takes only 32 elements", "abs"),
        ("scalar", "mended", "runs 589,824 times", "scalar"),
        ("arithmetic", "mended", "scalar arithmetic at line", "root"),
        ("many_blocks", "mended", "1,152 blocks take turns", None),
        ("idle_cores", "computing", "36 of 48 cores are idle", None),
        ("uneven", "computing", "the slowest core works 1.", None),
    ],
)
def test_a_slow_kernel_draws_its_verdict_and_the_mended_one_does_not(of, slow, mended, words, line):
    verdict = verdict_on(of[slow], of[mended], slow.replace("_", "-").replace("arithmetic", "scalar"))
    assert words in verdict.message
    assert (verdict.place and verdict.place.line) == (line and marked(SOURCE, line))


def test_no_overlap_names_only_a_cause_that_the_kernel_has(of):
    single, stopping = (verdict_on(of[name], of["computing"], "no-overlap") for name in ("no_overlap", "stopping"))
    assert single.remedy == "give each queue two buffers"
    assert (stopping.remedy, stopping.place.line) == (
        "use no PipeBarrier<PIPE_ALL> in the loop",
        marked(SOURCE, "stop"),
    )
    assert "no-overlap" not in [verdict.code for name in ("two_tiles", "light") for verdict in of[name].verdicts]


@pytest.mark.parametrize(("single", "double"), [("light_single", "light"), ("no_overlap", "computing")])
def test_a_second_buffer_gains_what_was_promised(of, single, double):
    gain = 1 - of[double].microseconds / of[single].microseconds
    assert verdict_on(of[single], of[double], "no-overlap").gain == pytest.approx(gain, abs=0.02)


def test_cores_that_share_a_table_reread_it_only_if_each_does(of):
    verdict = verdict_on(of["table_thrice"], of["table"], "reread")
    assert "x is read 3.0 times by each core" in verdict.message


def test_a_scalar_read_is_waited_for_unless_others_go_with_it(of):
    # A loop of one GetValue and one SetValue took 32 cycles a turn on a 910B4.
    cycles = {name: of[name].pipes["S"] * 1850 / 24_000 for name in ("moves", "batches")}
    assert cycles["moves"] == pytest.approx(32, rel=0.2)
    assert cycles["batches"] < cycles["moves"] / 2


def test_a_kernel_gains_nothing_by_leaving_its_synchronisation_out(of):
    assert of["unordered"].microseconds == pytest.approx(of["ordered"].microseconds, rel=0.02)


def test_cold_tensors_cost_more_only_if_they_would_fit_l2(of):
    assert of["mended"].model.cold > 1.5 * of["mended"].microseconds
    assert of["from_hbm"].model.cold == of["from_hbm"].microseconds


@pytest.mark.slow
def test_a_matmul_costs_its_base_blocks_and_needs_both_vector_cores():
    source = SOURCE.with_name("products.asc")
    of = estimates_of(source)
    # Huawei's times for 8192 x 8192 x 8192 on one cube, which is 512 times the work.
    assert of["small"].microseconds == pytest.approx(759_364 / 512, rel=0.1)
    assert of["single"].microseconds == pytest.approx(249_467 / 512, rel=0.1)
    verdict = verdict_on(of["single"], of["tuned"], "matmul-blocks")
    assert (verdict.place.line, "cannot load ahead" in verdict.message) == (marked(source, "product"), True)
    assert "every second vector core" in verdict_on(of["one_vector"], of["two_vectors"], "idle-cores").message


def test_a_good_kernel_has_no_verdict_and_is_near_its_floor(of):
    for name in ("computing", "from_hbm"):
        assert of[name].verdicts == []
        assert 1 <= of[name].microseconds / of[name].floor < 1.3
    assert (of["computing"].bound, of["from_hbm"].model.run.is_warm, of["mended"].model.run.is_warm) == (
        "V",
        False,
        True,
    )


def test_the_vector_pipe_takes_the_published_cycles(of):
    # 32 repeats: Abs has one cycle for each, Mul two for its conflict, and both 22 more.
    assert of["one_add"].pipes["V"] == pytest.approx(100 * (54 + 86) / 1850, rel=0.01)


def test_a_large_stream_runs_at_the_speed_of_hbm(of):
    assert 1.2e6 < 2 * 48 * 168 * 32768 / of["from_hbm"].microseconds < 1.8e6


def test_a_library_call_costs_its_instructions(of):
    assert of["gelu"].pipes["V"] > 15 * of["mended"].pipes["V"]


def test_each_library_call_has_a_cost():
    """The other families are single instructions, or sort, or are no vector work."""
    families = dict(re.findall(r"^[A-Z]+\((\w+), (\w+),", (EMULATOR / "api/emulated/calls.inc").read_text(), re.M))
    known = (
        "Memory Copies Arithmetic Conversion Selection Reductions Rearranging Ordering Sorting Cube Matmul Debugging"
    )
    assert {name for name, family in families.items() if family not in known.split()} - RECIPES.keys() == set()
    assert len(families) > 200


def test_blocks_wait_for_a_core_and_for_each_other(of):
    assert of["two_waves"].microseconds == pytest.approx(2 * of["computing"].microseconds, rel=0.2)
    assert of["in_turn"].microseconds == pytest.approx(2 * of["together"].microseconds, rel=0.1)
    assert of["uneven"].slowest_core == 5


def test_only_scalar_work_is_rough(of):
    assert [name for name in ("mended", "computing", "scalar", "from_hbm") if of[name].doubt] == ["scalar"]


def test_lines_are_ranked(of):
    first = of["bank_conflict"].lines()[0]
    assert (first.place.line, first.pipe, first.calls, first.times) == (marked(SOURCE, "mul"), "V", "Mul", 48 * 24 * 6)


def test_the_report_counts_repeats_and_writes_a_trace(of, tmp_path):
    only, model = Launches(), of["no_overlap"].model
    for _ in range(2):
        only.add(Launched("no_overlap", model.recording, False), model.chip)
    text = "\n".join(only.report(True, tmp_path / "trace.json"))
    assert "no_overlap, on 48 blocks, launched 2 times" in text
    assert "from a model and not a device" in text
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = sorted((each["ts"], each["dur"], each["name"]) for each in events if each["ph"] == "X" and each["pid"] == 1)
    assert [name for _, _, name in spans[:3]] == ["DataCopy", "Abs", "Mul"]
    assert len(spans) == 24 * 9
    assert spans[1][0] == pytest.approx(spans[0][0] + spans[0][1], abs=0.002)


def test_each_constant_lies_in_its_published_range_and_on_the_page():
    assert [c.meaning for c in constants.TABLE if c.published and not c.published[0] <= c.value <= c.published[1]] == []
    assert constants_page.table() in constants_page.PAGE.read_text("utf-8")
