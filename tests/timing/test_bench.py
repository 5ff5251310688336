"""`msopgen bench` on a bare Ascend C folder, which has no test file."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.projects import run_cli

PROJECT = Path(__file__).with_name("project")
SMALL, LARGE, HUGE = (f"x={shape},y={shape}" for shape in ("128x4096", "1152x4096", "4096x65536"))


def bench(shape, mode=0, *options):
    run = run_cli("bench", PROJECT, "--shape", shape, "--attr", f"mode={mode}", "--format", "json", *options)
    assert run.code == 0, run.err
    return json.loads(run.out)[0]


def total(row, field):
    return sum(core[field] for core in row["cores"])


def test_json_has_the_counts_and_the_estimate():
    plain, gelu = bench(SMALL), bench(SMALL, 1, "--by-line")
    estimate = plain["estimate"]
    assert list(estimate)[:5] == ["microseconds", "floor", "bound", "rough", "pipes"]
    assert estimate["floor"] < estimate["microseconds"] > estimate["pipes"][estimate["bound"]]
    assert (plain["computed"], estimate["rough"], total(plain, "bytes_in")) == (True, False, 128 * 4096 * 4)
    assert (total(plain, "vector_calls"), total(gelu, "vector_calls")) == (128, 128 * 13)
    assert gelu["estimate"]["lines"][0]["calls"] == "Gelu"


def test_a_large_call_is_computed_only_if_it_branches_on_its_data():
    assert [bench(LARGE, mode)["computed"] for mode in (0, 2, 3)] == [False, False, True]


@pytest.mark.parametrize("mode", range(7, 14))
def test_a_comparison_with_data_is_noticed_though_few_values_pass_it(mode):
    assert bench("16x8192", mode)["estimate"]["rough"]


def test_a_norm_that_only_reads_its_statistic_is_not_computed():
    row = bench(LARGE, 14)
    assert (row["computed"], row["estimate"]["rough"]) == (False, False)


@pytest.mark.parametrize(
    ("shape", "mode", "lost"), [("x=2048x4096,y=2048x4096", 15, 16 << 20), ("x=1153x4096,y=1153x4096", 0, 16384)]
)
def test_an_output_left_unwritten_is_an_error_though_nothing_is_computed(shape, mode, lost):
    command = ("bench", PROJECT, "--shape", shape, "--attr", f"mode={mode}")
    run = run_cli(*command)
    assert (run.code, "not checked" in run.out, "WRONG" in run.out) == (1, True, True)
    assert f"error[never-written]: Sieve: at least {lost:,} of the" in run.err
    assert run_cli(*command, "--allow", "never-written").code == 0


@pytest.mark.slow
def test_the_example_refuses_a_size_that_its_arithmetic_cannot_hold():
    options = ("-op", "AddCustom", "--shape", "65536x65536", "--dtype", "float32")
    run = run_cli("bench", PROJECT.parents[2] / "examples/ascendc", *options)
    assert (run.code, "tiling" in run.err, "estimate" in run.out) == (1, True, False)


def test_one_too_large_to_compute_says_that_its_data_was_made_up():
    scaled, branches = bench(HUGE, 2), bench(HUGE, 3)
    assert (branches["computed"], branches["estimate"]["rough"], scaled["estimate"]["rough"]) == (False, True, False)
    assert total(scaled, "bytes_out") == 1 << 30


def test_references_cost_the_same_whether_or_not_they_are_computed():
    computed, skimmed, stores = bench(SMALL, 5), bench("128x4096", 5), bench(SMALL, 4)
    assert (computed["computed"], skimmed["computed"]) == (True, False)
    assert computed["estimate"]["pipes"]["S"] == pytest.approx(skimmed["estimate"]["pipes"]["S"], rel=0.01)
    assert 2 < computed["estimate"]["pipes"]["S"] / stores["estimate"]["pipes"]["S"] < 6


def test_each_access_through_a_raw_pointer_is_seen():
    computed, skimmed = bench(SMALL, 6), bench("128x4096", 6)
    for row in (computed, skimmed):
        raw = row["estimate"]
        assert (total(row, "scalar_reads"), total(row, "scalar_writes")) == (128 * 4096, 128 * 4096)
        assert (raw["rough"], raw["bound"]) == (True, "S")
        assert "a raw read at line 14 runs 524,288 times" in [verdict["message"] for verdict in raw["verdicts"]]
    assert computed["estimate"]["microseconds"] == pytest.approx(skimmed["estimate"]["microseconds"], rel=0.01)


def test_a_kernel_with_an_error_has_its_counts_and_the_error():
    run = run_cli("bench", PROJECT, "--shape", "x=128x4096,y=127x4096")
    assert (run.code, "global-overrun" in run.err, "2,097,152 bytes in" in run.out) == (1, True, True)


@pytest.mark.slow
def test_a_long_scalar_loop_runs_on_some_of_the_cores():
    run = run_cli("bench", PROJECT, "--shape", "x=16384x65536,y=16384x65536", "--attr", "mode=4")
    assert "cores were not run" in run.out
    assert "0 elements read and 1,073,741,824 written" in run.out
    assert "rough, as it is bound by scalar work" in run.out


@pytest.mark.slow
def test_a_test_file_does_not_make_a_large_call_compute():
    options = ("-op", "AddCustom", "--shape", "4096x4096", "--dtype", "float32", "--format", "json")
    assert json.loads(run_cli("bench", PROJECT.parents[2] / "examples/ascendc", *options).out)[0]["computed"] is False


@pytest.mark.slow
def test_a_matmul_at_the_shape_in_its_tests_decorator_is_rough():
    (row, *_) = json.loads(run_cli("bench", PROJECT.parents[2] / "examples/cube", "--format", "json").out)
    assert "200x70" in row["case"]
    assert (row["estimate"]["rough"], row["estimate"]["pipes"]["M"] > 0) == (True, True)


def test_an_output_that_nothing_shapes_is_assumed_and_said():
    run = run_cli("bench", PROJECT, "--shape", "128x4096")
    assert run.code == 0
    assert "`y` has the first input's shape" in run.out
    assert "not checked     nothing was computed" in run.out
    assert "on an Ascend910B, from a model and not a device" in run.out


@pytest.mark.slow
def test_another_chip_has_counts_and_no_time():
    assert "estimate" not in bench(SMALL, 0, "--chip", "ascend310p")
    plain = run_cli("bench", PROJECT, "--shape", SMALL, "--chip", "ascend310p")
    assert plain.out.endswith("no estimate for the ascend310p: only the 910B series has a model of time\n")
    run = run_cli("bench", PROJECT, "--shape", SMALL, "--chip", "ascend310p", "--against", PROJECT, "--max-ratio", "2")
    assert (run.code, "no-time" in run.err) == (1, True)


def test_max_ratio_fails_a_change_that_is_slower(tmp_path):
    slower = shutil.copytree(PROJECT, tmp_path / "slower")
    source = slower / "op_kernel/sieve.cpp"
    source.write_text(source.read_text().replace("kBuffers = 2", "kBuffers = 1"))
    options = ("--shape", LARGE, "--attr", "mode=1", "--max-ratio", "1.05")
    worse = run_cli("bench", slower, "--against", PROJECT, *options)
    assert (worse.code, "error[slower]" in worse.err, "never overlap" in worse.out) == (1, True, True)
    better = run_cli(
        "bench", PROJECT, "--against", slower, *options, "--format", "json", "--trace", tmp_path / "t.json"
    )
    assert better.code == 0
    assert json.loads(better.out)[0]["ratio"] < 0.95
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"]


@pytest.mark.parametrize("options", [("--max-ratio", "1.1"), ("--against", ".", "--max-ratio", "nan")])
def test_max_ratio_needs_another_version_and_a_number(options):
    run = run_cli("bench", PROJECT, *options)
    assert (run.code, "--against DIR --max-ratio 1.05" in run.err) == (2, True)
