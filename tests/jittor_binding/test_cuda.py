"""The user's CUDA source. No test here needs a GPU."""

import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import msopgen
from tests.jittor_binding.definitions import make_kernels

pytestmark = pytest.mark.slow
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")

MANUAL = Path(__file__).parents[2] / "docs/jittor.md"
JITTOR_STYLE = """
__global__ static void First(@ARGS_DEF) { @PRECALC @out(0, 1) = @in0(0, 1); }
__global__ static void Second(@ARGS_DEF) { if (threadIdx.x) { out0_p[0] = in0_p[0]; } }
First<<<1, 1>>>(@ARGS);
Second<<<1, 1>>>(@ARGS);
"""


def with_cuda(folder, stem, text):
    root = make_kernels(folder, stem)
    with (root / f"bindings/jittor/jittor_ops/{stem}_cuda.py").open("a") as file:
        file.write(text)
    return msopgen.load(root, "jittor")[stem]


@needs_nvcc
def test_the_manual_example_compiles_and_the_cpu_still_runs_the_kernel(jt, tmp_path):
    (example,) = re.findall(r"```python\n(CUDA_SRC.*?)```", MANUAL.read_text(), re.DOTALL)
    scale = with_cuda(tmp_path, "scale", example)
    scale.check_cuda([1, 2], by=3)
    assert scale([1, 2], by=3).numpy().tolist() == [3, 6]


@needs_nvcc
def test_the_example_in_the_generated_file_compiles(jt, tmp_path):
    copy = with_cuda(tmp_path, "copy", r'CUDA_SRC = __doc__.split("input:\n\n")[1].split("\n\n")[0]')
    copy.check_cuda([1.5, 2])


@needs_nvcc
def test_jittor_macros_compile_for_the_given_ranks(jt, tmp_path):
    import ml_dtypes

    copy = with_cuda(tmp_path, "copy", f"CUDA_SRC = {JITTOR_STYLE!r}")
    copy.check_cuda(np.ones((2, 2), ml_dtypes.bfloat16))
    with pytest.raises(RuntimeError, match="Copy: CUDA_SRC does not compile"):
        copy.check_cuda(np.ones(2))


@needs_nvcc
def test_nonsense_does_not_compile(jt, tmp_path):
    source = "__global__ static void Kernel(float* y) { *y = nonsense; }\nKernel<<<1, 1>>>(out0_p);"
    with pytest.raises(RuntimeError, match='identifier "nonsense" is undefined'):
        with_cuda(tmp_path, "scale", f"CUDA_SRC = {source!r}").check_cuda([1, 2])


def test_the_check_never_passes_without_compiling(jt, ops, tmp_path, monkeypatch):
    with pytest.raises(RuntimeError, match="there is no CUDA_SRC"):
        ops.scale.check_cuda([1, 2])
    scale = with_cuda(tmp_path, "scale", "CUDA_SRC = 'return;'")
    scale([1, 2])
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FileNotFoundError, match="nvcc is not on PATH"):
        scale.check_cuda([1, 2])


@pytest.fixture
def pretend_gpu(jt, monkeypatch):
    """Makes an operator take its CUDA path, where Jittor gets the source as `cpu_src`."""

    def code(*args, cuda_header, cuda_src, data):
        return jt.code(*args, cpu_header=cuda_header, cpu_src=cuda_src, data=data)

    def pretend(op):
        package = type(op).__module__.rpartition(".")[0]
        for name in ("_cuda", "_library"):
            stand_in = SimpleNamespace(code=code, flags=SimpleNamespace(use_cuda=1))
            monkeypatch.setattr(sys.modules[f"{package}.{name}"], "jt", stand_in)
        return op

    return pretend


def test_the_source_gets_its_attributes_and_sets_a_size(jt, tmp_path, pretend_gpu):
    source = 'out0->set_shape({2, int(data["n"])}); for (int i = 0; i < out0->num; ++i) out0_p[i] = -1;'
    rows = pretend_gpu(with_cuda(tmp_path, "rows", f"CUDA_SRC = {source!r}"))
    y = rows([0, 0, 0], 1)
    assert y.shape == [2, 1]
    assert y.numpy().tolist() == [[-1], [-1]]


def test_lists_strings_and_defaults_reach_the_source(jt, tmp_path, pretend_gpu):
    wanted = {"lambda": 7, "f": 0.5, "self": 1, "s": 4, "s[2]": 34, "t": 16, "lf": 0, "ll[0][1]": -2, "ls[1][0]": 98}
    source = " ".join(f'CHECKop(data.at("{name}"), ==, {value});' for name, value in wanted.items())
    attrs = pretend_gpu(with_cuda(tmp_path, "attrs", f"CUDA_SRC = {source!r}"))
    attrs(7, f=None)
    with pytest.raises(RuntimeError) as raised:
        attrs(8)
    jt.sync_all()  # does not run the failed operator again, though its traceback lives
    assert "lambda" in str(raised.value)
