"""Generate CANN operator projects and run their kernels on this machine.

The names in `__all__` are the whole public API. Each is imported when first used, so that commands start quickly.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

__all__ = [
    "Action",
    "Change",
    "Diagnostic",
    "MsopgenError",
    "Result",
    "Severity",
    "check",
    "generate",
    "kernel",
    "load",
    "remove",
    "update",
]

_MODULES = {
    "Action": "workspace.changes",
    "Change": "workspace.changes",
    "Diagnostic": "diagnostics",
    "MsopgenError": "diagnostics",
    "Result": "project.result",
    "Severity": "diagnostics",
    "check": "checking",  # a package named `check` would hide this function once it is imported
    "generate": "project.generation",
    "kernel": "loading",
    "load": "loading",
    "remove": "project.updating",
    "update": "project.updating",
}

if TYPE_CHECKING:
    from msopgen.checking import check
    from msopgen.diagnostics import Diagnostic, MsopgenError, Severity
    from msopgen.loading import kernel, load
    from msopgen.project.generation import generate
    from msopgen.project.result import Result
    from msopgen.project.updating import remove, update
    from msopgen.workspace.changes import Action, Change
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
