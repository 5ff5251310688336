"""`msopgen.load(project, "torch")`: build the binding against the installed PyTorch, and register its operators."""

from __future__ import annotations

from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from msopgen.bindings.sources import INCLUDES, BindingSources, check_options, import_package
from msopgen.host.aicpu.kernels import SHARED
from msopgen.host.build.builder import Source
from msopgen.host.errors import require
from msopgen.model.settings import Binding
from msopgen.running.kernels import Kernels


class _Loaded(NamedTuple):
    package: ModuleType
    library: Path
    operators: Any


# For each project, in order. PyTorch has one table of operators, so a new build takes the place of an earlier one.
_LOADED: dict[Path, list[_Loaded]] = {}


def load(kernels: Kernels, **options: object) -> Any:
    check_options(Binding.TORCH, options)
    torch = require("torch", "torch")
    build = kernels.build()
    sources = BindingSources(kernels, Binding.TORCH, build.builder)
    installed = Path(torch.__path__[0])
    flags = (
        *("-std=c++20", "-O2", "-fPIC", "-fvisibility=hidden", *INCLUDES, f"-isystem{installed / 'include'}"),
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        # The cache does not read system headers, so the command must change with them.
        f"-DMSOPGEN_TORCH={torch.__version__}/{torch.version.git_version}",
    )
    library = build.link(
        "libmsopgen_torch.so",
        kernels.signatures(sources.op_types),
        [Source(sources.original("adapter.cc"), flags)],
        (*SHARED, "-Wl,--no-undefined", f"-L{installed / 'lib'}", "-ltorch_cpu", "-lc10"),
    )
    package = import_package(sources.folder / "python")
    history = _LOADED.setdefault(kernels.project.root.resolve(), [])
    if not history or history[-1][:2] != (package, library):
        operators = package.register(library, [item.operators for item in history], _reasons(kernels, sources))
        history.append(_Loaded(package, library, operators))
    return history[-1].operators


def _reasons(kernels: Kernels, sources: BindingSources) -> dict[str, str]:
    """Why a kernel is not among the operators, under each name that a caller might try."""
    reasons = {}
    for name, op_type in kernels.op_types.items():
        if op_type not in sources.op_types:
            stated = "\n".join(map(str, sources.left_out.get(op_type, ())))
            reasons[name] = reasons[op_type] = stated or f"`{op_type}` has no definition in ops/, which PyTorch needs"
    return reasons
