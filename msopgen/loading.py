"""`msopgen.load`: a project's kernels as functions of NumPy or of a framework."""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

from msopgen.diagnostics import did_you_mean
from msopgen.host.errors import HostCode, host_error, require
from msopgen.model.settings import Binding
from msopgen.running.isolation import isolation_from_environment
from msopgen.running.kernels import Kernels

_BACKENDS = ("numpy", *(binding.value for binding in Binding))


def load(project: str | os.PathLike[str] = ".", backend: str = "numpy", **options: Any) -> Any:
    """Give the project's AI CPU operators as attributes, as in `load("my_ops").add(x, y)`.

    `backend` is `numpy`, `torch`, `onnxruntime` or `jittor`. Kernels are compiled when first needed, and cached by
    content. The result keeps the code that it has loaded: after an edit, call `load` again.
    """
    name = str(backend).lower()
    if name not in _BACKENDS:
        raise host_error(HostCode.BAD_ARGUMENT, f"there is no backend `{backend}`", did_you_mean(name, _BACKENDS))
    if name != "numpy":
        return import_module(f"msopgen.bindings.{name}.loader").load(Kernels(project), **options)
    if options:
        raise host_error(HostCode.BAD_ARGUMENT, f"the numpy backend has no option `{next(iter(options))}`")
    require("numpy", "host")
    return NumpyOperators(Kernels(project, isolation_from_environment()))


class NumpyOperators:
    """`ops.max_pool` and `ops["MaxPool"]` are the same function."""

    def __init__(self, kernels: Kernels) -> None:
        self.__kernels = kernels

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_NumpyOperators")):
            raise AttributeError(name)
        op_type = self.__kernels.op_types.get(name, name)
        if op_type not in vars(self):
            setattr(self, op_type, self.__kernels.function(op_type))
        return vars(self).setdefault(name, vars(self)[op_type])

    def __getitem__(self, op_type: str) -> Any:
        return getattr(self, op_type)

    def __dir__(self) -> list[str]:
        return sorted(self.__kernels.op_types)

    def __repr__(self) -> str:
        return f"<operators of {self.__kernels.project.root}: {', '.join(dir(self))}>"
