"""`msopgen.load`: a project's kernels as functions of NumPy or of a framework."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msopgen.diagnostics import did_you_mean
from msopgen.host import run_log
from msopgen.host.backend import Conditions
from msopgen.host.errors import HostCode, host_error, require
from msopgen.model.settings import Binding
from msopgen.running.isolation import isolation_from_environment, waivers_of
from msopgen.running.kernels import Kernels

if TYPE_CHECKING:
    from msopgen.host.ascendc.direct.calling import Kernel

_BACKENDS = ("numpy", "tensorflow", *(binding.value for binding in Binding))
_OPTIONS = ("chip", "cores", "allow")


def load(project: str | os.PathLike[str] = ".", backend: str = "numpy", **options: Any) -> Any:
    """Give the project's operators as attributes, as in `load("my_ops").add(x, y)`.

    `backend` is `numpy`, `torch`, `tensorflow`, or for AI CPU also `onnxruntime` or `jittor`.
    Ascend C runs on the emulator, as the project's first chip unless `chip=` names another; `cores=` sets its number
    of cores, and `allow=` accepts findings.
    Kernels are compiled when first needed, and cached by content.
    The result keeps the code that it has loaded: after an edit, load again.
    """
    name = str(backend).lower()
    if name not in _BACKENDS:
        raise host_error(HostCode.BAD_ARGUMENT, f"there is no backend `{backend}`", did_you_mean(name, _BACKENDS))
    if name == "tensorflow":
        from msopgen.bindings.tensorflow.loader import functions

        kernels = _emulated(project, name, options)
        return Operators(kernels, functions(kernels))
    if name != "numpy":
        kernels = Kernels(project)
        if kernels.is_ascendc and name == "torch":
            return import_module("msopgen.bindings.torch.loader").load_ascendc(_emulated(project, name, options))
        if kernels.is_ascendc:
            message = f"the {name} backend runs AI CPU kernels, and this project is Ascend C"
            raise host_error(
                HostCode.NO_KERNEL, message, "use numpy, torch or tensorflow, or generate it with `-c aicpu` too"
            )
        for op_type in kernels.op_types.values():
            run_log.note("bound", op_type)  # the framework's calls cannot be seen from here
        return import_module(f"msopgen.bindings.{name}.loader").load(kernels, **options)
    kernels = _emulated(project, name, options)
    return Operators(kernels, kernels.function)


def _emulated(project: str | os.PathLike[str], backend: str, options: Mapping[str, Any]) -> Kernels:
    if unknown := next((option for option in options if option not in _OPTIONS), None):
        message = f"the {backend} backend has no option `{unknown}`"
        raise host_error(HostCode.BAD_ARGUMENT, message, did_you_mean(unknown, _OPTIONS))
    return Kernels(project, _conditions(options))


def kernel(
    file: str | os.PathLike[str],
    name: str,
    *,
    chip: str | None = None,
    cores: int | None = None,
    allow: Sequence[str] = (),
    includes: Sequence[str | os.PathLike[str]] = (),
    defines: Mapping[str, object] | None = None,
) -> Kernel:
    """One kernel of an Ascend C source, on the emulator. `name` may be a template's instance, as in `add<float>`.

    `kernel(…)[8](x, y, 4096)` launches it on 8 blocks, and changes NumPy arrays and PyTorch tensors in place.
    A struct by value is a dict of its members. `includes` and `defines` are as `-I` and `-D`.
    """
    conditions = _conditions({"chip": chip, "cores": cores, "allow": allow})
    from msopgen.host.ascendc.direct.calling import Kernel

    folders = [includes] if isinstance(includes, str | os.PathLike) else includes
    flags = [f"-I{Path(folder).absolute()}" for folder in folders]
    flags += (
        f"-D{macro}={int(value) if isinstance(value, bool) else value}" for macro, value in (defines or {}).items()
    )
    return Kernel(Path(file), name, flags, conditions)


def _conditions(options: Mapping[str, Any]) -> Conditions:
    stated = {option: value for option, value in options.items() if value is not None}
    if not isinstance(stated.get("chip", ""), str) or not isinstance(cores := stated.get("cores", 1), int) or cores < 1:
        message = "`chip` is a name, and `cores` a positive integer"
        raise host_error(HostCode.BAD_ARGUMENT, message, 'write them as in `chip="ascend310b", cores=1`')
    require("numpy", "host")
    # A user's own test may call a kernel that is random by design.
    conditions = isolation_from_environment() or Conditions()
    stated["allow"] = (*conditions.allow, *waivers_of(stated.get("allow")))
    return replace(conditions, repeat=False, **stated)


class Operators:
    """`ops.max_pool` and `ops["MaxPool"]` are the same function."""

    def __init__(self, kernels: Kernels, function: Callable[[str], Any]) -> None:
        self.__kernels, self.__function = kernels, function

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_Operators")):
            raise AttributeError(name)
        op_type = self.__kernels.op_types.get(name, name)
        if op_type not in vars(self):
            setattr(self, op_type, self.__function(op_type))
        return vars(self).setdefault(name, vars(self)[op_type])

    def __getitem__(self, op_type: str) -> Any:
        return getattr(self, op_type)

    def __dir__(self) -> list[str]:
        return sorted(self.__kernels.op_types)

    def __repr__(self) -> str:
        return f"<operators of {self.__kernels.project.root}: {', '.join(dir(self))}>"
