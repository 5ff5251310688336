"""`msopgen.load(project, "jittor")`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from msopgen.bindings.sources import BindingSources, check_options, import_package
from msopgen.diagnostics import MsopgenError
from msopgen.host.errors import HostCode, host_error, require
from msopgen.model.settings import Binding
from msopgen.running.kernels import Kernels


def load(kernels: Kernels, **options: object) -> Any:
    """Each kernel is built on its first call, for this very processor, as Jittor builds its own operators."""
    check_options(Binding.JITTOR, options)
    _require_jittor()
    build = kernels.build(tuned=True)
    sources = BindingSources(kernels, Binding.JITTOR, build.builder)

    def library(op_type: str) -> Path:
        return build.library(kernels.signatures([op_type]))

    def missing(name: str) -> MsopgenError:
        op_type = kernels.op_types.get(name, name)
        kernels.info(op_type)
        if op_type in sources.left_out:
            reasons = "; ".join(diagnostic.message for diagnostic in sources.left_out[op_type])
            return host_error(HostCode.NO_KERNEL, reasons, "add a dtype that Jittor has, or use the numpy backend")
        if op_type in sources.op_types:
            message = f"{sources.folder} has no file for `{op_type}`"
            return host_error(HostCode.NO_KERNEL, message, "restore the file, or run `msopgen update`")
        message = f"`{op_type}` has no definition in `ops/`, which a binding needs"
        return host_error(HostCode.NO_KERNEL, message, "use the numpy backend, which takes `out_shapes`")

    return import_package(sources.folder / "jittor_ops").Operators(library, missing)


def _require_jittor() -> None:
    """NumPy is checked first, since the first import of Jittor compiles for minutes."""
    version = require("numpy", "jittor").__version__
    if int(version.partition(".")[0]) >= 2:
        message = f"Jittor silently gives wrong numbers with NumPy {version}"
        remedy = "give it an environment of its own, with msopgen's `jittor` extra or `pip install jittor 'numpy<2'`"
        raise host_error(HostCode.MISSING_PACKAGE, message, remedy)
    require("jittor", "jittor")
