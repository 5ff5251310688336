"""`msopgen.load(project, "torch")`: register the operators, with a library or the emulator behind them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from msopgen.bindings.sources import INCLUDES, BindingSources, check_options, import_package
from msopgen.diagnostics import MsopgenError
from msopgen.host.aicpu.kernels import SHARED
from msopgen.host.build.builder import Builder, Source, progress_on_a_terminal
from msopgen.host.errors import require
from msopgen.model.operator import Operator
from msopgen.model.rules import UNKNOWN
from msopgen.model.settings import Binding
from msopgen.running.kernels import Kernels


class _Loaded(NamedTuple):
    package: ModuleType
    library: Any  # what the package calls kernels through: a path, or an emulator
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
    package, history = import_package(sources.folder / "python"), _history(kernels)
    if not history or history[-1][:2] != (package, library):
        _register(kernels, package, library, _reasons(kernels, sources, {}))
    return history[-1].operators


def load_ascendc(kernels: Kernels) -> Any:
    """An operator with a definition is not built until a CPU tensor needs it, or its InferShape does."""
    require("torch", "torch")
    from msopgen.bindings.torch.emulator import Emulated

    failures: dict[str, MsopgenError] = {}
    is_bound = Binding.TORCH in kernels.project.settings.bindings
    operators = kernels.operators() if is_bound else list(map(_with_own_shapes, _signatures(kernels, failures)))
    if failures and not operators:
        raise next(iter(failures.values()))
    sources = BindingSources(kernels, Binding.TORCH, Builder(()), operators)
    package, history = import_package(sources.folder / "python"), _history(kernels)
    if history and history[-1].package is package:
        history[-1].library.use(kernels)
    else:
        _register(kernels, package, Emulated(kernels), _reasons(kernels, sources, failures))
    return history[-1].operators


def _signatures(kernels: Kernels, failures: dict[str, MsopgenError]) -> list[Operator]:
    """An OpDef that does not build costs only its own operator."""
    if bare := [name for name in kernels.op_types.values() if not kernels.definition(name)]:
        kernels.backend.prepare(bare, progress_on_a_terminal)
    found = []
    for op_type in kernels.op_types.values():
        try:
            found.append(kernels.signature(op_type))
        except MsopgenError as error:
            failures[op_type] = error
    return found


def _with_own_shapes(op: Operator) -> Operator:
    """Where there is no rule, InferShape knows better than the guess that a shipped package must make."""
    outputs = (port if port.rule or op.input(port.name) else replace(port, rule=UNKNOWN) for port in op.outputs)
    return replace(op, outputs=tuple(outputs))


def _history(kernels: Kernels) -> list[_Loaded]:
    return _LOADED.setdefault(kernels.project.root.resolve(), [])


def _register(kernels: Kernels, package: ModuleType, library: object, reasons: dict[str, str]) -> None:
    history = _history(kernels)
    history.append(_Loaded(package, library, package.register(library, [item.operators for item in history], reasons)))


def _reasons(kernels: Kernels, sources: BindingSources, failures: dict[str, MsopgenError]) -> dict[str, str]:
    """Why a kernel is not among the operators, under each name that a caller might try."""
    reasons = {}
    for name, op_type in kernels.op_types.items():
        if op_type not in sources.op_types:
            stated = "\n".join(map(str, sources.left_out.get(op_type, ()))) or str(failures.get(op_type, ""))
            reasons[name] = reasons[op_type] = stated or f"`{op_type}` has no definition in ops/, which PyTorch needs"
    return reasons
