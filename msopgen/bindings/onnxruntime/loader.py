"""`msopgen.load(project, "onnxruntime")`: build the custom-op library."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msopgen.bindings.onnxruntime.target import HEADERS
from msopgen.bindings.sources import INCLUDES, BindingSources, check_options
from msopgen.host.aicpu.kernels import SHARED
from msopgen.host.build.builder import Source
from msopgen.host.errors import HostCode, host_error, require
from msopgen.model.settings import Binding
from msopgen.running.kernels import Kernels

_HEADER = "onnxruntime_c_api.h"
_VARIABLE = "ONNXRUNTIME_INCLUDE_DIR"
_SYSTEM_PREFIXES = ("/usr/local", "/usr")
# Where release archives, distributions and conda-forge put it, below a prefix or its include folder.
_SUBFOLDERS = tuple(
    Path(include, inner) for include in ("", "include") for inner in ("", "onnxruntime", "onnxruntime/core/session")
)


@dataclass(frozen=True)
class CustomOps:
    """`library` is the path to pass to `SessionOptions.register_custom_ops_library`."""

    library: str

    def session(self, model: Any, options: Any = None, **keywords: Any) -> Any:
        """An `onnxruntime.InferenceSession` that has these operators. `options` are its `SessionOptions`."""
        onnxruntime = require("onnxruntime", "onnxruntime")
        options = onnxruntime.SessionOptions() if options is None else options
        options.register_custom_ops_library(self.library)
        source = model.SerializeToString() if hasattr(model, "SerializeToString") else model
        return onnxruntime.InferenceSession(source, options, **{"providers": ["CPUExecutionProvider"], **keywords})


def load(kernels: Kernels, **options: Any) -> CustomOps:
    check_options(Binding.ONNXRUNTIME, options, ["include_dir"])
    require("onnxruntime", "onnxruntime")
    headers = find_headers(options.get("include_dir"))
    build = kernels.build()
    sources = BindingSources(kernels, Binding.ONNXRUNTIME, build.builder)
    flags = ("-std=c++17", "-O2", "-fPIC", "-fvisibility=hidden", *INCLUDES, f"-I{headers}")
    paths = [path for path in sorted(sources.folder.glob("*.cc")) if path.name != "adapter.cc"]
    paths.append(sources.original("adapter.cc", *HEADERS))
    library = build.link(
        f"lib{kernels.project.settings.vendor}_ort.so",
        kernels.signatures(sources.op_types),
        [Source(path, flags) for path in paths],
        # A session can outlive the options that loaded the library.
        (*SHARED, "-Wl,--no-undefined", "-Wl,-z,nodelete"),
    )
    return CustomOps(str(library))


def find_headers(chosen: str | os.PathLike[str] | None = None) -> Path:
    """The folder of `onnxruntime_c_api.h`. A place that the caller or the environment names must have it."""
    chosen = chosen or os.environ.get(_VARIABLE)
    roots = [chosen] if chosen else [*filter(None, [os.environ.get("CONDA_PREFIX")]), sys.prefix, *_SYSTEM_PREFIXES]
    for root in roots:
        for folder in (Path(root).expanduser().absolute() / subfolder for subfolder in _SUBFOLDERS):
            if (folder / _HEADER).is_file():
                return folder
    message = f"`{_HEADER}` is not in {', '.join(map(str, roots))}, and the pip package of ONNX Runtime has no headers"
    remedy = (
        "get them with `micromamba create -p DIR --no-deps -c conda-forge 'onnxruntime-cpp=1.20.1=*cpu*'` or from a "
        f"release archive of ONNX Runtime 1.17 or later, then set {_VARIABLE}=DIR or pass `include_dir=DIR`"
    )
    raise host_error(HostCode.MISSING_TOOL, message, remedy)
