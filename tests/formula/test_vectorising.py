"""The device is an Arm core, so its compiler must report a formula's loops as vectorised."""

import re
import shutil
import subprocess

import pytest

from msopgen.host.aicpu.kernels import API_HEADERS
from tests.formula.support import define, generate
from tests.support.kernels import attr

COMPUTE = """
e = exp(x - amax(x, -1, true))
softmax = e / sum(e, -1, true)
z = where(x > 0, x + a * (y - x) * y, tanh(x) + erf(y) * sigmoid(x) + log(y) / sqrt(y))
"""
# Each is a function of its own: the totals of the two reductions, and the ways in and out of a tile.
LOOPS = {"::Take": 2, "::Read": 3, "::Write": 1}


@pytest.mark.slow
def test_every_loop_vectorises_with_the_packages_flags(tmp_path):
    compiler = shutil.which("aarch64-linux-gnu-g++") or pytest.skip("needs aarch64-linux-gnu-g++")
    definition = define("Mix", COMPUTE, "x y", "softmax z", "float32 float16", [attr("a", "float")])
    root = generate(tmp_path, definition, "aicpu")
    (release,) = re.findall(r'CXX_FLAGS_RELEASE "(.*)"', (root / "cpukernel/CMakeLists.txt").read_text())
    flags = ["-std=c++11", "-fPIC", "-fstack-protector-strong", *release.split(), "-fdump-tree-vect-optimized=report"]
    source = root / "cpukernel/impl/mix_kernel.cc"
    subprocess.run([compiler, *flags, f"-I{API_HEADERS}", "-S", source], cwd=tmp_path, check=True)
    functions = re.split(r"^;; Function ", (tmp_path / "report").read_text(), flags=re.MULTILINE)
    titles = [text.partition("\n")[0] for text in functions if "loop vectorized" in text]
    assert sum("::Each" in title for title in titles) == (root / "cpukernel/impl/mix_formula.h").read_text().count(
        "[=]"
    )
    assert {name: sum(name in title for title in titles) for name in LOOPS} == LOOPS
