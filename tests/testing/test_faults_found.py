"""Default cases fail subtly wrong kernels, and pass right ones that round, overflow or add up in their own way.

The kernels are NumPy functions in the kernel's own dtype, so that dozens of them need no compiler.
"""

import re
from ast import literal_eval
from types import SimpleNamespace

import numpy as np
import pytest

from msopgen.host.errors import HostCode, KernelRefusedError, host_error
from msopgen.running.kernels import Kernels
from msopgen.testing import cases, untested
from msopgen.testing.subject import Subject, forget_projects
from tests.support.kernels import attr, operator, port
from tests.support.projects import make_project
from tests.testing.outcomes import outcome

F32, F16 = np.float32, np.float16
NUMBERS = "float16 float32 int32"
ROWS = "reduce(x, -1, false)"
OPERATORS = [
    operator("Map", [port("x", NUMBERS)], [port("out", NUMBERS)]),
    operator("Pair", [port("x", NUMBERS), port("y", NUMBERS)], [port("out", NUMBERS, infer_shape="broadcast(x, y)")]),
    operator("Test", [port("x", NUMBERS), port("y", NUMBERS)], [port("out", "bool")]),
    operator("Narrow", [port("x")], [port("out", "int8")]),
    operator("Rows", [port("x", NUMBERS)], [port("out", NUMBERS, infer_shape=ROWS)], requires=["numel(x) > 0"]),
    operator("Scaled", [port("x", NUMBERS)], [port("out", NUMBERS)], [attr("alpha", "float", 0.1)]),
    operator("Capped", [port("x", NUMBERS)], [port("out", NUMBERS)], [attr("limit", "int", 100)]),
    operator("Knobbed", [port("x", NUMBERS)], [port("out", NUMBERS)], [attr("knob", "int", 2)]),
    operator("Bounded", [port("x")], [port("out")], [attr("min", "float", 0.0), attr("max", "float", 6.0)]),
    operator("Between", [port("self"), port("low"), port("high")], [port("out")]),
    operator("Affine", [port("x")], [port("out")], [attr("scale", "float", 1.0), attr("shift", "float", 0.0)]),
    operator("Many", [port("xs", param_type="dynamic", count="n")], [port("out")], [attr("n", "int")]),
    operator("Along", [port("x")], [port("out")], [attr("axis", "int", 0)]),
    operator("Listed", [port("x")], [port("out")], [attr("weights", "list_float", [1.0, 1.0])]),
    operator("Worded", [port("x")], [port("out")], [attr("how", "string", "abs")]),
    operator("Norm", [port("x"), port("gamma")], [port("out", infer_shape="x")]),
    operator("Lookup", [port("x"), port("at", "int32")], [port("out", infer_shape="at")]),
    operator("Six", [port("x")], [port("out")], compute="out = clip(x, 0, 6)"),
    operator("Ratio", [port("x")], [port("out")], compute="out = x * x / x"),
    operator("Soft", [port("x")], [port("out")], compute="out = log(1 + exp(x))"),
    operator(
        "Forward",
        [port("x", "float16 float32"), port("y", "float16 float32")],
        [port("out", "float16 float32", infer_shape="broadcast(x, y)")],
        [attr("alpha", "float", 1.0)],
        gradient={"op": "Backward", "inputs": ["x", "y", "grad(out)"], "outputs": ["y"]},
    ),
    operator(
        "Backward",
        [port(name, "float16 float32") for name in ("x", "y", "grad")],
        [port("dy", "float16 float32", infer_shape="y")],
        [attr("alpha", "float", 1.0)],
    ),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("faults"), OPERATORS)


@pytest.fixture
def verdicts(root, monkeypatch):
    """The outcome of each case that does not pass, by its name without the dtype."""

    def run(op, dtype, reference, kernel, backward=None, only="", **options):
        def function(_, name):
            def call(out_dtypes, **arguments):
                with np.errstate(all="ignore"):
                    result = (kernel if name == op else backward)(SimpleNamespace(**arguments))
                    return np.array(result).astype(out_dtypes[0].value, order="C")

            return call

        forget_projects()
        untested.RECORD.clear()
        monkeypatch.setattr(Kernels, "function", function)
        monkeypatch.setattr(Subject, "graph", None)
        found = cases(root / "tests/test.py", op, dtypes=dtype, **options)
        named = {str(case).partition("-")[2]: case for case in found}
        outcomes = {name: outcome(case, reference) for name, case in named.items() if re.search(only, name)}
        return {name: text for name, text in outcomes.items() if text != "Passed"}

    yield run
    forget_projects()


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def rms(x, eps=1e-6):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps)


def running_sum(x):
    return np.cumsum(x, -1, dtype=x.dtype)[..., -1]


def tiled_sum(x, accumulator):
    tiles = np.add.reduceat(F32(x), range(0, x.shape[-1], 1024), -1)
    return running_sum(tiles.astype(accumulator))


def log_sum_exp(x, seen=None):
    top = np.nan_to_num(x[..., :seen].max(-1, keepdims=True), posinf=0, neginf=0)
    return top[..., 0] + np.log(np.exp(x - top).sum(-1))


def same(function):
    return function, function


# The case that must fail, the operator and its dtype, the reference, and the kernel.
WRONG = {
    "no upper bound": ("large", "Six", "float32", None, lambda a: np.maximum(a.x, 0)),
    "bound off by a little": ("constants", "Six", "float32", None, lambda a: np.where(a.x > 6.01, 6, a.x.clip(0))),
    "NaN lost": ("nan", "Map", "float32", lambda a: np.maximum(a.x, 0), lambda a: np.fmax(a.x, 0)),
    "infinity kept": ("infinities", "Map", "float16", lambda a: np.where(np.isinf(a.x), 0, a.x), lambda a: a.x),
    "zero's sign lost": ("zeros", "Map", "float32", lambda a: np.copysign(1, a.x), lambda a: np.where(a.x < 0, -1, 1)),
    "halves go up": ("ties", "Map", "float32", lambda a: np.rint(a.x), lambda a: np.floor(a.x + 0.5)),
    "halves go up in half": ("ties", "Narrow", "float32", lambda a: np.rint(a.x), lambda a: np.floor(a.x + 0.5)),
    "floor through int32": ("large", "Map", "float32", lambda a: np.floor(a.x), lambda a: np.floor(a.x).astype("i4")),
    "floor through int64": ("limits", "Map", "float32", lambda a: np.floor(a.x), lambda a: np.floor(a.x).astype("i8")),
    "no clip": ("large", "Narrow", "float32", lambda a: np.clip(a.x, -128, 127).astype(int), lambda a: a.x.astype(int)),
    "one limit for another": (
        "large", "Narrow", "float32", lambda a: np.rint(a.x).clip(-127, 127), lambda a: np.rint(a.x).clip(-128, 127)
    ),
    "dead zone": ("tiny", "Map", "float32", lambda a: np.sign(a.x), lambda a: np.sign(a.x) * (abs(a.x) > 1e-7)),
    "no epsilon": ("tiny", "Map", "float32", lambda a: rms(a.x), lambda a: rms(a.x, 1e-12)),
    "squares in half": ("large", "Map", "float16", lambda a: rms(a.x), lambda a: rms(a.x)),
    "digits lost": ("tiny", "Map", "float32", lambda a: np.expm1(a.x), lambda a: np.exp(a.x) - 1),
    "exp overflows": ("large", "Map", "float32", lambda a: np.tanh(a.x), lambda a: np.sinh(a.x) / np.cosh(a.x)),
    "maximum not taken off": (
        "large", "Map", "float32", lambda a: softmax(a.x), lambda a: np.exp(a.x) / np.exp(a.x).sum(-1, keepdims=True)
    ),
    ">= for >": ("ties", "Test", "float16", lambda a: a.x > a.y, lambda a: (a.x > a.y) | ((a.x == a.y) & (a.x != 0))),
    "compared in half": ("constants", "Test", "float32", lambda a: a.x == a.y, lambda a: F16(a.x) == F16(a.y)),
    "compared by subtracting": ("limits", "Test", "int32", lambda a: a.x > a.y, lambda a: a.x - a.y > 0),
    "compared as floats": ("limits", "Test", "int32", lambda a: a.x == a.y, lambda a: F32(a.x) == F32(a.y)),
    "added as floats": ("large", "Pair", "int32", lambda a: a.x + a.y, lambda a: F32(a.x) + F32(a.y)),
    "int32 overflows": ("signs", "Pair", "int32", lambda a: (np.int64(a.x) + a.y) // 2, lambda a: (a.x + a.y) // 2),
    "maximum starts at -1e4": ("signs", "Rows", "float32", lambda a: a.x.max(-1), lambda a: a.x.max(-1, initial=-1e4)),
    "accumulator in half": ("axes", "Rows", "float16", lambda a: a.x.sum(-1), lambda a: running_sum(a.x)),
    "tiles added in half": ("axes", "Rows", "float16", lambda a: a.x.sum(-1), lambda a: tiled_sum(a.x, F16)),
    "sum kept in half": (
        "axes", "Rows", "float16", lambda a: a.x.mean(-1), lambda a: F32(F16(F32(a.x).sum(-1))) / a.x.shape[-1]
    ),
    "maximum of one tile": ("axes", "Rows", "float32", lambda a: log_sum_exp(a.x), lambda a: log_sum_exp(a.x, 256)),
    "rows counted in 16 bits": (
        "axes", "Rows", "float32", lambda a: a.x.max(-1), lambda a: a.x.max(-1) * (a.x[..., 0].size < 2**16)
    ),
    "rows start at 16-bit offsets": (
        "axes", "Map", ["float32", "float16"], lambda a: a.x,
        lambda a: a.x * (a.x.dtype != F16 or a.x.ndim < 2 or a.x.size < 2**16),
    ),
    "four axes at most": ("axes", "Map", "float32", lambda a: a.x, lambda a: a.x * (a.x.ndim < 5)),
    "attribute in 16 bits": (
        "constants", "Capped", "int32", lambda a: a.x.clip(max=a.limit),
        lambda a: a.x.clip(max=np.int64(a.limit).astype("i2")),
    ),
    "16-bit index": ("tiles", "Map", "float32", lambda a: a.x, lambda a: a.x.flat[np.uint16(np.arange(a.x.size))]),
    "second tile of a broadcast": (
        "axes", "Pair", "float32", lambda a: a.x + a.y,
        lambda a: a.x + (np.resize(a.y[:2048], a.y.shape) if a.x.ndim > a.y.ndim == 1 else a.y),
    ),
    "on the attribute": (
        "constants", "Scaled", "float32", lambda a: a.x * (a.x > a.alpha), lambda a: a.x * (a.x >= F32(a.alpha))
    ),
    "attribute past 1": (
        "2x3x4x6-alpha=2.7", "Scaled", "float32",
        lambda a: np.where(a.x > 0, a.x, a.x * a.alpha), lambda a: np.maximum(a.x, a.x * a.alpha),
    ),
    "sign lost": ("2x3x4x6-alpha=-1.3", "Scaled", "float32", lambda a: a.x * a.alpha, lambda a: a.x * abs(a.alpha)),
    "attributes in another order": (
        "2x3x4x6-scale=0.875-shift=0.125", "Affine", "float32",
        lambda a: a.x * a.scale + a.shift, lambda a: (a.x + a.shift) * a.scale,
    ),
    "third tensor left out": ("5x7+5x7+5x7", "Many", "float32", lambda a: sum(a.xs), lambda a: sum(a.xs[:2])),
    "as many elements": (
        "4x1,1x4", "Pair", "float32", lambda a: a.x + a.y, lambda a: a.x + a.y.reshape(a.x.shape) + 0 * a.y
    ),
    "negative axis": (
        "2x3x4x6-axis=-1", "Along", "float32", lambda a: np.flip(a.x, a.axis), lambda a: np.flip(a.x, abs(a.axis))
    ),
    "items swapped": (
        "2x3x4x6-weights=(0.875, 1.0)", "Listed", "float32",
        lambda a: a.x * a.weights[0] + a.weights[1], lambda a: a.x * a.weights[1] + a.weights[0],
    ),
    "word ignored": ("how", "Worded", "float32", lambda a: -a.x if a.how == "neg" else abs(a.x), lambda a: abs(a.x)),
}  # fmt: skip

RIGHT = {
    "squares overflow": ("Map", "float32", *same(lambda a: rms(a.x))),
    "a sum that alone overflows": ("Pair", "float32", lambda a: a.x / 2 + a.y / 2, lambda a: (a.x + a.y) / 2),
    "stable where the formula is not": ("Soft", "float32", None, lambda a: np.logaddexp(a.x, F32(0))),
    "cancellation": ("Pair", "float32", lambda a: (a.x + a.y) * (a.x - a.y), lambda a: a.x * a.x - a.y * a.y),
    "rounded twice in half": ("Pair", "float16", lambda a: 0.7 * a.x + a.y, lambda a: F16(0.7) * a.x + a.y),
    "a running sum": ("Rows", "float32", lambda a: a.x.sum(-1), lambda a: running_sum(a.x)),
    "tiles added in float32": ("Rows", "float16", lambda a: a.x.sum(-1), lambda a: tiled_sum(a.x, F32)),
    "a running mean": ("Rows", "float16", lambda a: a.x.mean(-1), lambda a: running_sum(F32(a.x)) / a.x.shape[-1]),
    "attribute in 32 bits": ("Capped", "int32", *same(lambda a: a.x.clip(max=np.int32(a.limit)))),
    "times the reciprocal": (
        "Scaled", "float32", lambda a: np.floor(a.x / a.alpha), lambda a: np.floor(a.x / F32(a.alpha))
    ),
    "far arguments": ("Map", "float32", lambda a: np.sin(a.x / 3), lambda a: np.sin(a.x * F32(1 / 3))),
    "outside the domain": ("Map", "float16", *same(lambda a: np.log(a.x))),
    "wider than the reference": ("Pair", "int32", lambda a: (a.x + a.y) // 2, lambda a: (np.int64(a.x) + a.y) // 2),
    "a cast that saturates": ("Narrow", "float32", lambda a: a.x.astype("i1"), lambda a: a.x.clip(-128, 127)),
    "bounds in another order": (
        "Bounded", "float32", lambda a: np.clip(a.x, a.min, a.max), lambda a: np.maximum(np.minimum(a.x, a.max), a.min)
    ),
    "bounds as tensors": (
        "Between", "float32", lambda a: np.clip(a.self, a.low, a.high), lambda a: a.self.clip(max=a.high).clip(a.low)
    ),
    "indices": ("Lookup", "float32", *same(lambda a: np.resize(a.x, 20)[a.at])),
}  # fmt: skip


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_kernel_fails(verdicts, name):
    case, *arguments = WRONG[name]
    found = verdicts(*arguments, only=f"^{re.escape(case)}$")
    assert re.match(r"(?s)Failed.*differs from the reference", found.get(case, "Passed"))


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_passes(verdicts, name):
    found = verdicts(*RIGHT[name], only="^(?!scalar|0$|2x0x3)")
    assert {case: text for case, text in found.items() if not text.startswith("Skipped")} == {}
    assert not {"large", "ties", "limits", "nan", "tiles"} & set(found)


def test_a_chip_that_saturates(verdicts, monkeypatch):
    def capped(x):
        return np.nan_to_num(x, nan=0)

    arguments = "Map", "float16", lambda a: a.x / (1 + np.exp(-a.x)), lambda a: a.x / (1 + capped(np.exp(-a.x)))
    assert "large" in verdicts(*arguments, only="large")
    monkeypatch.setattr(Subject, "saturates", True)
    assert {case: text[:7] for case, text in verdicts(*arguments).items()} == {
        "infinities": "Skipped",
        "nan": "Skipped",
    }
    assert verdicts("Ratio", "float32", None, lambda a: capped(a.x * a.x) / a.x, only="limits|large") == {}
    assert "large" in verdicts(*WRONG["no upper bound"][1:], only="large")


def test_a_failure_names_the_kind_of_value_and_special_leaves_some_out(verdicts):
    arguments = WRONG["NaN lost"][1:]
    assert re.fullmatch(
        r"Failed: In the call 16x3x4x6, with NaN:\n`out` differs .*\n.*is 0.0, expected nan.*\n"
        r"  there, x is nan\n  help: .*`special=False`.*",
        verdicts(*arguments)["nan"],
    )
    assert verdicts(*arguments, special=False) == {}
    assert ["Map with NaN, infinities and the largest floats, as `special=False` asks"] in map(
        list, untested.RECORD.of("gap")
    )


def test_stated_values_stay(verdicts):
    assert verdicts(*WRONG["no upper bound"][1:], values={"x": 1.0}) == {}


@pytest.mark.parametrize(
    ("is_right", "options", "fails"),
    [
        (lambda x: x.size < 1000, {}, True),
        (lambda x: x.size < 1000, {"grow": False}, False),
        (lambda x: x.shape == (4, 8), {}, False),
        (lambda x: x.shape == (4, 8), {"grow": True}, True),
        (lambda x: x.shape[1] == 8, {}, False),
        (lambda x: x.shape[1] == 8 and len(x) < 1000, {}, True),
        (lambda x: x.size % 32 == 0, {}, False),
        (lambda x: x.size in (64, 128), {"shapes": [(128,)]}, True),
        (lambda x: x.size <= 8, {"shapes": [(7,)]}, False),
        (lambda x: x.shape in ((4, 8), (6, 8)), {"shapes": [(4, 8), (6, 8)]}, True),
        (lambda x: len(x) % 2 == 0 and x.shape[1] == 8, {"shapes": [(4, 8), (6, 8)]}, False),
        (lambda x: x.size < 1000, {"values": {"x": np.ones((4, 8))}}, False),
    ],
)
def test_stated_shapes_grow_where_the_kernel_is_general(verdicts, is_right, options, fails):
    options = {"shapes": [(4, 8)], "only": "tiles|axes", **options}
    found = verdicts("Map", "float32", lambda a: a.x, lambda a: a.x * is_right(a.x), **options)
    assert [text[:6] for text in found.values() if not text.startswith("Skipped")] == ["Failed"] * 2 * fails


@pytest.mark.parametrize(
    "is_right",
    [lambda x: len(x) < 2**16, lambda x: x.shape[1] < 2**16, lambda x: x.shape[1] % 4096],
    ids=["rows", "columns", "whole tiles"],
)
def test_each_stated_axis_passes_16_bits_and_ends_with_a_tile(verdicts, is_right):
    options = {"shapes": [(8, 64), (3, 100)], "only": "axes"}
    found = verdicts("Map", "float32", lambda a: a.x, lambda a: a.x * bool(is_right(a.x)), **options)
    assert found["axes"].startswith("Failed")


def test_an_axis_stays_as_long_as_the_kernel_needs_it(verdicts):
    options = {"shapes": [(8, 9), (8, 10)], "only": "axes"}
    assert verdicts("Map", "float32", lambda a: a.x, lambda a: a.x * (a.x.shape[1] >= 8), **options) == {}


def refusal():
    return host_error(HostCode.KERNEL_FAILED, "refused", exception=KernelRefusedError)


@pytest.mark.parametrize("most", [32, 4096, np.inf])
def test_a_grown_size_that_the_kernel_refuses_is_named(verdicts, most):
    def kernel(a):
        if a.x.size > most or a.x.size < 32:
            raise refusal()
        return a.x

    found = verdicts("Map", "float32", lambda a: a.x, kernel, shapes=[(32,)], only="tiles")
    assert not any(text.startswith("Failed") for text in found.values())
    lines = "\n".join(untested.RECORD.lines(True))
    assert ("Not tested: Map at grown sizes that its tiling or kernel refuses" in lines) == (most != np.inf)


def test_a_norm_that_fails_for_its_weights_shape_is_told_the_shapes(verdicts):
    def reference(a):
        return a.x * a.gamma

    def refusing(a):
        if a.gamma.ndim != 1:
            raise refusal()
        return reference(a)

    for kernel in (refusing, lambda a: a.x * a.gamma.flat[: a.x.shape[-1]]):
        (text,) = verdicts("Norm", "float32", reference, kernel, only="^2x3x4x6$").values()
        shapes = literal_eval(re.search(r"only the last axis in `gamma`.*`shapes=(.*)` to `cases`$", text)[1])
        assert verdicts("Norm", "float32", reference, kernel, shapes=shapes) == {}
    (text,) = verdicts("Norm", "float32", reference, lambda a: a.x, only="^2x3x4x6$").values()
    assert "shapes=" not in text


def test_a_kernel_for_one_shape_is_said_to_be_so(verdicts):
    verdicts("Map", "float32", lambda a: a.x, lambda a: a.x * (a.x.size == 8), shapes=[(8,)], only="tiles")
    assert any("since it fails at 41" in gap for (gap,) in untested.RECORD.of("gap"))


@pytest.mark.parametrize(
    ("reference", "is_operand"),
    [
        (lambda a: a.x + (a.knob - 1), True),
        (lambda a: np.where(a.x > a.knob, a.x, 0), True),
        (lambda a: np.clip(a.x, -a.knob, a.knob), True),
        (lambda a: sum(a.x for _ in range(a.knob)), False),
        (lambda a: a.x + np.arange(a.knob).sum(), False),
        (lambda a: a.x >> a.knob, False),
        (lambda a: a.x**a.knob, False),
        (lambda a: a.x * a.knob if a.knob < 5 else a.x, False),
        (lambda a: np.roll(a.x, a.knob), False),
    ],
)
def test_an_integer_attribute_is_wide_if_the_reference_computes_with_it(verdicts, reference, is_operand):
    given = []

    def kernel(a):
        given.append(a.knob)
        return reference(a)

    assert verdicts("Knobbed", "int32", reference, kernel, only="constants") == {}
    assert (max(given) > 2**16) == is_operand


def test_an_attribute_that_the_reference_does_not_read(verdicts):
    arguments = "Along", "float32", lambda a: a.x[::-1], lambda a: np.flip(a.x, a.axis)
    assert "the reference does not read `axis`" in verdicts(*arguments, only="axis=1")["2x3x4x6-axis=1"]
    assert verdicts(*arguments, only="axis=1", shapes=[(2, 3)])["2x3-axis=1"].startswith("Skipped")


def test_sizes_stay_small_where_an_intermediate_is_quadratic(verdicts):
    lengths = []

    def rank(a):
        lengths.append(a.x.shape[-1])
        return (a.x[..., None] > a.x[..., None, :]).sum(-1)

    assert verdicts("Map", "int32", rank, rank, only="tiles") == {}
    assert 1000 < max(lengths) < 5000


def test_a_sum_in_half_is_found_where_nothing_overflows(verdicts):
    def total(a):
        if a.x.max() > 2048:
            raise ValueError
        return a.x.sum(-1)

    assert "many small ones" in verdicts("Rows", "float16", total, lambda a: tiled_sum(a.x, F16), only="axes")["axes"]


def forward(a):
    return a.x * np.clip(a.alpha * a.y, 0, 6)


def backward(a, top=6, alpha=None, total=np.sum):
    alpha, y = a.alpha if alpha is None else alpha, F32(a.y)
    each = F32(a.grad) * a.x * alpha * ((alpha * y > 0) & (alpha * y < top))
    each = total(each, tuple(range(each.ndim - y.ndim)))
    return total(each, tuple(axis for axis, size in enumerate(y.shape) if size == 1), keepdims=True)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(
    "fault", [None, {"top": np.inf}, {"alpha": 1}, {"total": np.mean}], ids=lambda f: next(iter(f or ["right"]))
)
def test_a_gradient_is_compared_with_its_operator(verdicts, dtype, fault):
    found = verdicts("Forward", dtype, forward, forward, lambda a: backward(a, **fault or {}), only="gradient")
    assert "Backward is not the gradient of Forward" in found["gradient"] if fault else found == {}


def test_a_gradient_that_is_meant_to_differ(verdicts):
    assert verdicts("Forward", "float32", forward, forward, lambda a: a.y, only="gradient", gradient=False) == {}
    assert any("`gradient=False`" in gap for (gap,) in untested.RECORD.of("gap"))


def test_a_case_too_large_for_memory(verdicts):
    (text,) = verdicts("Six", "float32", None, lambda a: a.x, shapes=[(10**7, 10**7)]).values()
    assert re.match(r"Failed: Six float32-10000000x10000000 does not fit this machine's memory\n  help", text)
