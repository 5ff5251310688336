"""The examples and the manual's page, through `load` and `msopgen test`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import msopgen
from msopgen.host.ascendc.chips import CHIPS
from tests.support.kernels import msopgen_test, replace
from tests.support.projects import snapshot
from tests.support.walkthroughs import ROOT, blocks

EXAMPLES = ROOT / "examples/ascendc"
PAGE = "docs/emulator.md"


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(EXAMPLES, tmp_path / "my ops", ignore=shutil.ignore_patterns("__pycache__")))


def test_a_bare_folder_is_loaded_and_left_as_it_is(copy):
    before = snapshot(copy)
    x, y = np.random.default_rng(0).standard_normal((2, 37, 101), np.float32)
    assert np.array_equal(msopgen.load(copy)["AddCustom"](x, y), x + y)
    assert snapshot(copy) == before


@pytest.mark.parametrize(
    ("added", "code"),
    [
        ("void Pad(int) {} void Use() { Pad(misspelt); }", "compile-failed"),
        ("void Use() { AscendC::Conv2D(AscendC::NoSuchParams()); }", "not-emulated"),
    ],
)
def test_a_compile_error_is_blamed_on_the_emulator_only_with_cause(copy, added, code):
    with (copy / "op_kernel/add_custom.cpp").open("a") as kernel:
        kernel.write(added)
    with pytest.raises(msopgen.MsopgenError, match=rf"error\[{code}\]"):
        msopgen.load(copy)["AddCustom"](*np.ones((2, 8), np.float32))


UNORDERED = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR, GM_ADDR z, GM_ADDR, GM_ADDR) {
  GlobalTensor<float> in, out;
  in.SetGlobalBuffer((float*)x), out.SetGlobalBuffer((float*)z);
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 32);
  DataCopy(buffer.Get<float>(), in, 8);
  Adds(buffer.Get<float>(), buffer.Get<float>(), 1.0f, 8);
  // a barrier
  DataCopy(out, buffer.Get<float>(), 8);
}
"""


@pytest.mark.slow
def test_a_kernel_that_orders_nothing_fails(copy):
    kernel, x = copy / "op_kernel/add_custom.cpp", np.ones(8, np.float32)
    kernel.write_text(UNORDERED)
    with pytest.raises(msopgen.MsopgenError, match=r"add_custom.cpp:11: error\[missing-sync\]"):
        msopgen.load(copy)["AddCustom"](x, x)


@pytest.mark.slow
def test_a_function_that_is_not_inline_turns_automatic_sync_off(copy):
    kernel, x = copy / "op_kernel/add_custom.cpp", np.ones(8, np.float32)
    twice = "using namespace AscendC;\n__aicore__ void Twice(LocalTensor<float> a) { Abs(a, a, 8); Abs(a, a, 8); }"
    kernel.write_text(UNORDERED.replace("using namespace AscendC;", twice))
    replace(kernel, "// a barrier", "PipeBarrier<PIPE_ALL>(); Twice(buffer.Get<float>());")
    with pytest.raises(msopgen.MsopgenError, match=r"(?s)PipeBarrier<PIPE_V> orders them.*declare `Twice` at"):
        msopgen.load(copy)["AddCustom"](x, x)


def test_the_table_of_chips_is_the_code_s():
    rows = re.findall(r"^\| `(ascend\w+)` \| (\d+) \| (\d+) \| (\d+) \| (\d+) \|$", (ROOT / PAGE).read_text(), re.M)
    assert [(name, *map(int, numbers)) for name, *numbers in rows] == [
        (chip.series, chip.architecture, chip.cores, chip.buffer >> 10, chip.system_workspace >> 20)
        for chip in CHIPS.values()
    ]


@pytest.mark.slow
def test_the_examples_pass_without_a_warning():
    done = msopgen_test(EXAMPLES)
    assert done.returncode == 0 and "warning" not in done.stdout, done.stdout
    assert re.findall(r"^\w+: .*", re.sub(r".* (refuses scalar; 0|on the 310P, which).*", "", done.stdout), re.M) == []


@pytest.mark.slow
def test_the_page_calls_an_operator():
    [(_, call)] = blocks(PAGE)
    assert subprocess.check_output([sys.executable, "-c", call], cwd=ROOT, text=True) == call.rpartition("# ")[2]


@pytest.mark.slow
def test_a_fault_has_its_line_its_core_and_a_remedy(copy):
    replace(copy / "op_kernel/add_custom.cpp", "Add(z, x, y, count)", "Add(z, x, y, count + 64)")
    with pytest.raises(msopgen.MsopgenError) as caught:
        msopgen.load(copy, chip="ascend310b")["AddCustom"](*np.ones((2, 3), np.float16))
    assert (
        "add_custom.cpp:45: error[local-overrun]: AddCustom: Add writes bytes 0 to 160 of its destination, whose buffer"
        " from line 17 has 32 (ascend310b, core 0) help: give InitBuffer the size in bytes"
    ) in " ".join(str(caught.value).split())


@pytest.mark.slow
def test_the_sanitizer_names_a_bad_access_to_a_plain_array(copy):
    kernel = copy / "op_kernel/total_sum.cpp"
    replace(
        kernel,
        "  TotalSumKernel kernel;\n",
        "  TotalSumKernel kernel;\n  volatile int few[2];\n  few[tiling_data.length] = 1;\n",
    )
    line = kernel.read_text().splitlines().index("  few[tiling_data.length] = 1;") + 1
    done = msopgen_test(copy, "-op", "TotalSum", "--sanitize")
    assert done.returncode == 1 and f"total_sum.cpp:{line}: error[kernel-crashed]" in done.stdout, done.stdout


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_the_debugger_stops_in_the_kernel():
    command = [sys.executable, "-m", "msopgen", "test", EXAMPLES, "-op", "TotalSum", "-k", "1031", "--debug"]
    done = subprocess.run(
        command, input="next\nnext\nprint tiling_data\ncontinue\nquit\n", capture_output=True, text=True
    )
    assert re.search(r"total_sum_entry \(\s*x=0x\w+,\s+y=0x\w+,", done.stdout), done.stdout + done.stderr
    assert "length = 1031" in done.stdout and done.returncode == 0
