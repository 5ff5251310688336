"""Where the chips differ from IEEE and from each other, by CANN's tables of special values and each chip's headers."""

import numpy as np
import pytest

from tests.emulator.harness import launch

pytestmark = pytest.mark.slow
LARGEST = float(np.finfo(np.float32).max)


def run(kernel, n=0, chip="910b", value=1, **options):
    x = np.full(64, value, np.float32)
    return launch("chips.cc", kernel, x, out=x, p=[n], chip=chip, **{"workspace": 3 << 20, **options})


def errors(*arguments, **options):
    return [f"{item.code}: {item.message}" for item in run(*arguments, **options).errors]


@pytest.mark.parametrize(
    ("kernel", "value", "chip", "expected"),
    [
        ("not_equal", np.nan, "910b", 0),
        ("to_half", 1e5, "910b", np.inf),
        ("to_half", 1e5, "310b", 65504),
        ("to_half", -np.inf, "310p", -65504),
        ("half_sum", 6e4, "910b", np.inf),
        ("half_sum", 6e4, "310p", 65504),
        ("logarithm", -1, "910b", np.nan),
        ("logarithm", -1, "310p", 0),
        ("logarithm", 0, "310p", -LARGEST),
        ("square", 1e30, "310p", LARGEST),
        ("square", 1e30, "310b", np.inf),
        ("moved", np.inf, "310p", np.inf),
        ("ceiling", -0.5, "910b", 0.0),
    ],
)
def test_special_values(kernel, value, chip, expected):
    outcome = run(kernel, chip=chip, value=value)
    assert (outcome.alarms, str(outcome.out[0])) == ([], str(np.float32(expected)))


EMPTY = "compiles to nothing"
# The chips that refuse it, and words of the error. The others take it.
LACKING = {
    "sigmoid": {"310b": EMPTY},
    "taylor": {"310b": EMPTY},
    "rms_norm": {"310b": EMPTY},
    "pattern": {"310b": EMPTY, "310p": EMPTY},
    "init_output": {"310b": EMPTY, "310p": EMPTY},
    "copy": {"310p": EMPTY},
    "sync_all": {"310b": "has no SyncAll", "310p": "no hardware SyncAll"},
    "to_int64": {"310p": "no Cast from float to int64"},
    "brain_floats": {"310b": "does not take bfloat16", "310p": "does not take bfloat16"},
    "unsigned_index": dict.fromkeys(("910b", "310b", "310p"), "does not take uint32"),
    "spread_ints": {"310b": "does not take int32"},
    "bare_softmax": {"310b": "no SoftMax without sum and max"},
    "gelu": {},
    "floor": {},
}


@pytest.mark.parametrize("chip", ["910b", "310b", "310p"])
@pytest.mark.parametrize("kernel", LACKING)
def test_what_a_chip_lacks_is_an_error(kernel, chip):
    words = LACKING[kernel].get(chip)
    assert [words in text for text in errors(kernel, 1024, chip)] == ([True] if words else [])


def test_the_310b_rounds_int32_to_half_and_has_no_plain_form():
    assert (errors("int_to_half", 1, "310b"), len(errors("int_to_half", 0, "310b"))) == ([], 1)


@pytest.mark.parametrize(
    ("kernel", "least"),
    [("erf", 768), ("few_erf", 96), ("half_sine", 2048), ("reused_sine", 512), ("power", 1536), ("softmax", 544),
     ("rms_norm", 288), ("broadcast", 256), ("stack", 768)],
)  # fmt: skip
def test_scratch_must_be_as_large_as_cann_asks(kernel, least):
    assert errors(kernel, least) == []
    (error,) = errors(kernel, least - 32)
    assert error.startswith("reserved-buffer" if kernel == "stack" else "small-scratch")
    assert f" {least} bytes" in error


def test_a_call_spoils_its_scratch():
    assert errors("kept_in_scratch", 0) == []
    assert "used as scratch" in errors("kept_in_scratch", 1)[0]


def test_only_some_calls_work_in_place():
    assert errors("rounded_in_place") == []
    for kernel in ("tanh_in_place", "gather_in_place"):
        assert [(item.code, "coincide" in item.remedy) for item in run(kernel).errors] == [("overlap", False)]


@pytest.mark.parametrize(
    ("kernel", "most"),
    [
        *((f"{kind}_repeats", 255) for kind in ("unary", "binary", "scalar", "cast", "fill", "compare", "spread")),
        *((f"{kind}_stride", 255) for kind in ("fill", "repeat", "block")),
        ("copy_length", 65532),
        ("copy_stride", 65535),
        ("gather_count", 16383),
    ],
)
def test_a_value_that_wraps_in_a_narrow_parameter(kernel, most):
    assert errors(kernel, most) == []
    too_many = most + (8 if kernel == "copy_length" else 2)
    assert errors(kernel, too_many)[0].startswith("out-of-range") and f"is {too_many}," in errors(kernel, too_many)[0]


def test_what_wraps_without_harm_is_no_finding():
    assert errors("unused_stride", 300) == errors("gather_count", 16400, "310b") == errors("exact_signature") == []


def test_a_barrier_wants_the_schedule_mode():
    def codes(**settings):
        return [(item.severity, item.code) for item in run("sync_all", **settings).alarms]

    assert codes(blocks=2, starts_together=False) == [("warning", "schedule-mode")]
    assert codes(blocks=1, starts_together=False) == codes(blocks=2) == []
