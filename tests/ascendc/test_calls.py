"""The operators of `project/`, whose kernels report what the host side gave them."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from msopgen.diagnostics import KernelWarning, MsopgenError
from msopgen.host.ascendc.backend import Emulator
from msopgen.host.backend import Conditions
from msopgen.host.errors import KernelRefusedError
from msopgen.model.dtypes import DType
from msopgen.model.operator import Presence

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]
PROJECT = Path(__file__).with_name("project")
X, SIZE = np.ones(4, np.float32), np.array([14])
FACTS = "is_310b buffer cores architecture from_cmake flag last_pad axis0 axis1 scale size has_bias is_half size_bytes"


@cache
def function(op_type, **conditions):
    return Emulator(PROJECT, Conditions(**conditions)).function(op_type, None)


def facts(result):
    return dict(zip(FACTS.split(), result.tolist(), strict=True))


def failure(call, *args, **kwargs):
    with pytest.raises(MsopgenError) as caught:
        call(*args, **kwargs)
    return caught.value.diagnostics[0]


def line_of(place):
    return Path(place.file).read_text().splitlines()[place.line - 1]


def test_the_signature_is_what_the_op_def_declares_for_the_chip():
    op = Emulator(PROJECT).definition("Probe")
    assert [(port.name, port.presence) for port in op.inputs][:2] == [
        ("x", Presence.REQUIRED),
        ("bias", Presence.OPTIONAL),
    ]
    assert {tuple(dtype.value for dtype, _ in column) for column in op.columns()} == {
        (x, x, size, "int64") for x in ("float32", "float16") for size in ("int64", "int32")
    }
    assert [attr.default for attr in op.attrs] == ["report", 0.1, True, (4, -5), ()]
    narrow = Emulator(PROJECT, Conditions(chip="ascend310p")).definition("Probe")
    assert narrow.inputs[0].dtypes == narrow.inputs[1].dtypes == (DType.INT8, DType.FLOAT16)


@pytest.mark.parametrize("mode", ["report", "direct"])
def test_defaults_and_the_first_emulated_chip_reach_the_kernel(mode):
    result = function("Probe")(X, None, SIZE, mode)
    assert result.tolist() == [1, 248 * 1024, 1, 300, 42, 1, 0, 4, -5, 10, 14, 0, 0, 8]


def test_arguments_and_another_chip_reach_the_kernel():
    probe, half = function("Probe", chip="ascend910b", cores=5), X.astype(np.float16)
    result = probe(half, half, np.array([16], np.int32), scale=2.5, flag=False, axes=[7, 8], pads=[[1, 2], [-3]])
    assert result.tolist() == [0, 192 * 1024 - 256, 5, 220, 42, 0, -3, 7, 8, 250, 16, 1, 1, 4, 0, 0]
    counts = probe.executor.counts
    assert (counts.chip, counts.tiling_key, [core.scalar_writes for core in counts.cores]) == ("ascend910b", 1, [14])


def test_a_key_has_its_own_build_and_struct():
    assert function("Probe")(X, None, [2], "chip").tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("mode", "code", "words"),
    [
        ("stray key", "no-kernel-for-key", "key 7, but the kernel is built for [1, 2]"),
        ("no blocks", "unusable-tiling", "0 blocks"),
    ],
)
def test_a_tiling_that_cannot_be_launched_is_refused(mode, code, words):
    found = failure(function("Probe"), X, None, SIZE, mode)
    assert found.code.slug == code and words in found.message


def test_refusals_have_their_own_types_and_show_what_was_printed():
    with pytest.raises(KernelRefusedError, match="the reason"):
        function("Probe")(X, None, SIZE, "refuse")
    with pytest.raises(ValueError, match="InferShape"):
        function("Probe")(X, None, [-3])
    with pytest.raises(TypeError, match=r"no combination with `x` float32, `bias` float16"):
        function("Probe")(X, X.astype(np.float16), SIZE)
    with pytest.raises(TypeError, match="by"):
        function("Div")(X.copy())


def test_reading_an_input_without_value_depend_crashes_unless_memory_is_shared(capsys):
    with pytest.warns(KernelWarning, match="value-depend-missing.*`x`"):
        function("Probe")(X * 3, None, SIZE, "peek")
    assert capsys.readouterr().out == "3.000000"
    found = failure(function("Probe", chip="ascend910b", cores=5), X, None, SIZE, "peek")
    assert "// peeks" in line_of(found.place)
    assert "tiling function crashed" in found.message and "ValueDepend" in found.message


@pytest.mark.parametrize(("who", "attrs"), [("tiling function", {"mode": "spin"}), ("kernel", {"pads": [[99]]})])
def test_a_hang_is_stopped_at_its_line(who, attrs):
    found = failure(function("Probe", timeout=3), X, None, SIZE, **attrs)
    assert f"{who} did not finish" in found.message and "// spins" in line_of(found.place)


@pytest.mark.slow
def test_a_resident_kernel_serves_each_thread_and_outlasts_a_hang():
    probe = function("Probe", timeout=1)
    expected = probe(X, None, SIZE)
    assert "did not finish" in failure(probe, X, None, SIZE, pads=[[99]]).message
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: probe(X, None, SIZE), range(4)))
    for result in (*results, probe(X, None, SIZE)):
        np.testing.assert_equal(result, expected)


def test_a_fault_in_the_kernel_names_its_line_and_core():
    found = failure(function("Probe"), X, None, [2])
    assert "// writes" in line_of(found.place) and "core 0" in found.message and found.help


def test_tiling_data_that_is_not_saved_is_pointed_out():
    with pytest.warns(KernelWarning, match="saves no data"):
        function("Probe")(X, None, SIZE, "unsaved")


def test_stated_shapes_count_before_infer_shape_with_a_warning():
    with pytest.warns(KernelWarning, match=r"wrong-in-graph.*\[14\], not \[2, 8\]"):
        assert function("Probe")(X, None, SIZE, out_shapes=[(2, 8)]).shape == (2, 8)
    with pytest.warns(KernelWarning, match="wrong-in-graph.*InferShape function refuses"):
        assert facts(function("Probe")(X, None, [-3], out_shapes=[(14,)]))["size"] == -3


def test_nothing_runs_for_empty_outputs():
    assert function("Probe")(X, None, [0], "no blocks").shape == (0,)
    assert function("Probe").executor.counts is None


def test_a_template_kernel_gets_the_arguments_of_its_key_and_works_in_place():
    numbers = np.array([200, -400], np.int32)
    assert function("Div")(numbers, -100) is numbers
    assert numbers.tolist() == [-2, 4]
    assert function("Div")(X[:1].copy(), 4).tolist() == [0.25]
    assert failure(function("Div"), numbers, 3).code.slug == "no-kernel-for-key"  # declared, but not selected


def test_a_kernel_reports_the_shape_of_its_output():
    positives, lists = function("Positives"), [np.full(size, size - 2, np.int32) for size in (5, 1, 3)]
    assert positives(lists, out_dtypes=[np.int32]).tolist() == [3, 1]
    assert "out_dtypes" in failure(positives, lists).help
    # Without bit 31, the graph engine reads the upper half of the rank as the first size.
    with pytest.warns(KernelWarning, match="wrong-in-graph"):
        assert positives(lists, rank_word=1, out_dtypes=[np.int32]).tolist() == [3, 1]
    assert failure(positives, lists, rank_word=2, out_dtypes=[np.int32]).code.slug == "bad-reported-shape"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("GM_ADDR x_ref, GM_ADDR workspace", "GM_ADDR x_ref", "must take 4 addresses: x, x, workspace, tiling"),
        ("REGISTER_TILING_DEFAULT(plain::DivData);", "", "REGISTER_TILING_DATA_CLASS"),
        ("GET_TILING_DATA(data, tiling);", "AscendC::Conv2D(UnknownParams());", "`Conv2D` is not emulated"),
        ("GET_TILING_DATA(data, tiling);", "vconv_s42f16(x);", "`vconv_s42f16` is not emulated"),
        ("lib/math/lgamma.h", "kernel_mine.h", "`kernel_mine.h` is the project's"),
        ("lib/math/lgamma.h", "hccl/no_such.h", "is CANN's, and has no stand-in"),
    ],
)
def test_a_kernel_that_does_not_fit_its_host_is_explained(tmp_path, old, new, words):
    for name in ("op_host/div.cpp", "op_kernel/div.cpp", "op_kernel/div_tiling.h"):
        (tmp_path / "a b" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / name, tmp_path / "a b" / name)
    kernel = tmp_path / "a b/op_kernel/div.cpp"
    kernel.write_text(kernel.read_text().replace(old, new))
    found = failure(Emulator(tmp_path / "a b").compile, "Div")
    assert words in str(found) and found.place.file == str(kernel)
