"""A folder that builds and scripts take for an installed CANN toolkit."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from msopgen.host.ascendc.direct.compiling import INCLUDES
from msopgen.host.ascendc.programs import EMULATOR_FLAGS, emulator_sources
from msopgen.host.backend import Conditions
from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.cache import Cache
from msopgen.host.build.compiler import LENT_FOLDERS, native_arch
from msopgen.host.build.toolkit import Toolkit
from msopgen.locations import ACL, STANDIN

BUILD_VARIABLE, STAMP = "MSOPGEN_SESSION_BUILD", "built-as"
RUNTIME_FLAGS = (*EMULATOR_FLAGS, f"-I{ACL / 'include'}", f"-I{ACL / 'runtime'}", f"-I{STANDIN / 'ascendc'}")
# What programs link with. Here, all that they use is in one library or in headers.
_LIBRARIES = """
ascendcl acl_rt acl_op_compiler acl_op_executor nnopbase opapi runtime runtime_camodel npu_drv_camodel ascendc_runtime
tiling_api register platform graph graph_base exe_graph opp_registry metadef unified_dlog ascendalog alog slog c_sec
error_manager profapi msprofiler ge_common_base mmpa ascend_dump hccl ge_runner acl_tdt_channel
"""
_PROFILERS = ("msprof", "msopprof", "mssanitizer")
# Older toolkits spread their headers and libraries over these.
_PARTS = ("runtime", "acllib", "fwkacllib", "atc", "compiler", "devlib", f"{native_arch()}-linux")


def runtime_sources() -> list[Source]:
    return [*emulator_sources(), Source(ACL / "acl.cc", RUNTIME_FLAGS)]


def runtime_library(builder: Builder) -> Path:
    flags = ["-shared", "-pthread", "-ldl", "-Wl,-soname,libascendcl.so", "-Wl,-Bsymbolic-functions", "-Wl,-z,nodelete"]
    return builder.link("libascendcl.so", builder.compile(runtime_sources()), flags)


def linking_flags(library: Path) -> list[str]:
    return [f"-L{library.parent}", "-lascendcl", "-Xlinker", f"-rpath={library.parent}", "-pthread", "-ldl"]


def lay_out(library: Path, conditions: Conditions, packages: dict[str, Path], key: str = "") -> Path:
    """Its path outlasts a change of options, since CMake keeps it. `packages` are by vendor, for the project `key`."""
    cache = Cache()
    root = cache.entry("toolkit", sys.executable, str(ACL), key)
    driver = shlex.join([sys.executable, "-m", "msopgen.host.ascendc.direct.driver"])
    variables = _variables(root)
    script = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    texts = {
        "bin/bisheng": f'#!/bin/sh\nexec {driver} {shlex.quote(str(root))} "$@"\n',
        # Every object depends on it, so that `make` builds again for other options.
        STAMP: f"{library}\n{_build_options(conditions)}\n",
        **{f"bin/{name}": (ACL / "profiler.sh").read_text("utf-8") for name in _PROFILERS},
        **dict.fromkeys(("bin/setenv.bash", "set_env.sh"), script),
    }
    with cache.scratch() as scratch:
        for name, text in texts.items():
            cache.write(root / name, os.fsencode(text))
        for name in ("bisheng", *_PROFILERS):
            (root / "bin" / name).chmod(0o755)
        (root / "opp/vendors").mkdir(parents=True, exist_ok=True)
        for name, target in dict(_links(root, library, packages)).items():
            if not (root / name).is_symlink() or (root / name).readlink() != target:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / "link").symlink_to(target)
                (scratch / "link").replace(root / name)
    return root


def _links(root: Path, library: Path, packages: dict[str, Path]) -> Iterator[tuple[str, Path]]:
    for folder in (STANDIN / "graph", STANDIN / "ascendc", ACL / "include"):
        yield from ((f"include/{path.name}", path) for path in folder.iterdir())
    yield from ((f"lib64/lib{name}.so", library) for name in _LIBRARIES.split())
    yield from ((f"{part}/{name}", root / name) for part in _PARTS for name in ("include", "lib64"))
    for name in ("compiler/tikcpp/ascendc_kernel_cmake", "tools/tikcpp/ascendc_kernel_cmake"):
        yield name, ACL / "cmake"
    yield from ((name, ACL / "cmake") for name in ("lib64/cmake", "tools/tikicpulib/lib/cmake"))
    yield "bin/ccec", root / "bin/bisheng"
    yield from ((f"opp/vendors/{vendor}", folder) for vendor, folder in packages.items())


def _variables(root: Path) -> dict[str, str]:
    names = ("ASCEND_INSTALL_PATH", "ASCEND_HOME_DIR", "ASCEND_CANN_PACKAGE_PATH", "DDK_PATH")
    return Toolkit(root).variables() | dict.fromkeys(names, str(root)) | {"NPU_HOST_LIB": str(root / "lib64")}


def _build_options(conditions: Conditions) -> str:
    variant = conditions.built_as
    return json.dumps([conditions.chip, variant.sanitize, variant.debug, variant.tallies, conditions.allow])


def environment(root: Path, conditions: Conditions, packages: dict[str, Path]) -> dict[str, str]:
    """The search paths also serve a build that has some other toolkit's folder written into it."""
    apis = [folder / "op_api" for folder in dict.fromkeys(packages.values())]
    libraries = [root / "lib64", *(api / "lib" for api in apis)]
    paths = {
        "PATH": [root / "bin"],
        "CMAKE_PREFIX_PATH": [root / "lib64/cmake"],
        "CPLUS_INCLUDE_PATH": [*INCLUDES, *(api / "include" for api in apis)],
        "LIBRARY_PATH": libraries,
        "LD_LIBRARY_PATH": libraries,
        "PYTHONPATH": [Path(__file__).with_name("site")],
        "ASCEND_CUSTOM_OPP_PATH": [root / "opp/vendors" / vendor for vendor in list(packages)[:1]],
    }
    added = {name: ":".join(filter(None, [*map(str, own), os.getenv(name)])) for name, own in paths.items() if own}
    # A finding about the host's code needs its lines.
    flags = " ".join(["-g" if conditions.debug else "-g1", *conditions.variant.flags])
    added |= {name: f"{flags} {os.getenv(name, '')}".strip() for name in ("CXXFLAGS", "LDFLAGS")}
    # The driver and `msopgen.load` build through the cache, which knows a compiler by its search paths too.
    added[LENT_FOLDERS] = ":".join(map(str, [*paths["CPLUS_INCLUDE_PATH"], *libraries]))
    options = [*json.loads(_build_options(conditions)), [str(api / "include") for api in apis]]
    return _variables(root) | added | {BUILD_VARIABLE: json.dumps(options)}
