"""Mocks of a CANN toolkit in each of its layouts: stand-in headers, empty libraries and a real cross compiler."""

import shutil
import subprocess

import pytest

from msopgen.locations import RUNTIME
from tests.support.cpp import GRAPH_INCLUDE

LAYOUTS = ("2022", "2023", "today")
CROSS = "aarch64-linux-gnu-"
VARIABLES = (
    "BASE_LIBS_PATH", "ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_AICPU_PATH", "ASCEND_OPP_PATH",
    "ASCEND_CUSTOM_OPP_PATH", "ASCEND_TENSOR_COMPILER_INCLUDE", "TOOLCHAIN_DIR", "AICPU_SOC_VERSION",
    "AICPU_KERNEL_TARGET", "SYSTEM_INFO",
)  # fmt: skip

needs_build_tools = pytest.mark.skipif(
    not all(map(shutil.which, ("cmake", "make", f"{CROSS}g++"))), reason=f"needs cmake, make and {CROSS}g++"
)

_KERNEL_INCLUDE = RUNTIME / "include"
_TODAY_FOLDERS = {"cpu_kernel.h": "common", "cpu_context.h": "common", "cpu_types.h": "common"}


def mock_toolkit(root, layout, chips=("Ascend",)):
    """Each chip's context archive exports `mock_chip_<name>`, which shows what a build linked."""
    graph = root / {"2022": "atc", "2023": "compiler", "today": "."}[layout]
    shutil.copytree(GRAPH_INCLUDE, graph / "include")
    (graph / "lib64").mkdir()
    for name in ("graph", "register") if layout == "today" else ("graph",):
        _compile("", "", "-shared", f"-Wl,-soname,lib{name}.so", "-o", graph / f"lib64/lib{name}.so")

    compiler = root / "toolkit/toolchain/hcc/bin/aarch64-target-linux-gnu-g++"
    compiler.parent.mkdir(parents=True)
    compiler.write_text(f'#!/bin/sh\nexec {CROSS}g++ "$@"\n')
    compiler.chmod(0o755)

    kernel = root / "opp" / ("op_impl/built-in" if layout == "2022" else "built-in/op_impl") / "aicpu/aicpu_kernel"
    kernel.mkdir(parents=True)
    if layout == "today":
        for header in _KERNEL_INCLUDE.glob("*.h"):
            part = "cust_op" if header.name.startswith("cust_") else _TODAY_FOLDERS.get(header.name, "cpu_proto")
            folder = root / "x86_64-linux/pkg_inc/aicpu_common/context" / part
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(header, folder)
        _archives(root / "lib64", "libaicpu_context.a", "libbase_ascend_protobuf.a", "any")
    else:
        # The logging header came in 2023.
        ignore = shutil.ignore_patterns("cust_*") if layout == "2022" else None
        shutil.copytree(_KERNEL_INCLUDE, kernel / "inc", ignore=ignore)
        for chip in chips:
            _archives(kernel / "lib" / chip, "libcpu_kernels_context.a", "libascend_protobuf.a", chip)
    return root


def _archives(folder, context, protobuf, chip):
    folder.mkdir(parents=True, exist_ok=True)
    sources = {
        context: f"int RunCpuKernel(void* p) {{ return !p; }} int mock_chip_{chip} = 1;",
        protobuf: "int mock_protobuf = 1;",
    }
    for name, source in sources.items():
        _compile(CROSS, source, "-c", "-o", folder / "member.o")
        subprocess.run([f"{CROSS}ar", "rcs", name, "member.o"], cwd=folder, check=True)
        (folder / "member.o").unlink()


def _compile(prefix, source, *flags):
    subprocess.run([f"{prefix}g++", "-fPIC", "-xc", "-", *flags], input=source, text=True, check=True)
