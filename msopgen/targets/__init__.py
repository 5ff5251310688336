"""The table of targets. Each module defines `TARGET`, and is imported only when an operator needs it."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from msopgen.model.settings import Binding, Entry, Framework, Layout, Settings

if TYPE_CHECKING:
    from msopgen.targets.base import Target

_Applies = Callable[[Entry, Settings], bool]


def _classic(entry: Entry, settings: Settings) -> bool:
    return settings.layout is Layout.CLASSIC


def _plugin(framework: Framework) -> _Applies:
    return lambda entry, settings: framework in entry.frameworks


def _binding(binding: Binding) -> _Applies:
    def applies(entry: Entry, settings: Settings) -> bool:
        runs_it = entry.on_aicpu or (binding is Binding.TORCH and settings.layout is Layout.ASCENDC)
        return runs_it and binding in settings.bindings

    return applies


def _formula(name: str) -> _Applies:
    return lambda entry, settings: bool(entry.op.compute) and TARGETS[name](entry, settings)


TARGETS: dict[str, _Applies] = {
    "readme": lambda entry, settings: not settings.adopted,
    "build": _classic,
    "proto": _classic,
    "aicpu": lambda entry, settings: entry.on_aicpu,
    "kernel_tests": lambda entry, settings: True,
    "tbe": lambda entry, settings: _classic(entry, settings) and bool(entry.core_units),
    "ascendc": lambda entry, settings: settings.layout is Layout.ASCENDC,
    **{f"formula.{name}": _formula(name) for name in ("aicpu", "tbe", "ascendc")},
    "tf_plugin": _plugin(Framework.TF),
    "onnx_plugin": _plugin(Framework.ONNX),
    "caffe_plugin": _plugin(Framework.CAFFE),
    "host_binding": lambda entry, settings: entry.on_aicpu and bool(settings.bindings),
    **{f"{binding.value}_binding": _binding(binding) for binding in Binding},
}
# A framework's target stands beside its loader.
_ELSEWHERE = {f"{binding.value}_binding": f"msopgen.bindings.{binding.value}.target" for binding in Binding}


def targets_for(entry: Entry, settings: Settings) -> list[str]:
    return [name for name, applies in TARGETS.items() if applies(entry, settings)]


def target(name: str) -> Target:
    found: Target = import_module(_ELSEWHERE.get(name, f"{__name__}.{name}")).TARGET
    return found
