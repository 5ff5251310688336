"""Every Python under `msopgen run` starts with this. Once it imports torch_npu, the built-in operators get kernels.

This folder is on PYTHONPATH, for Pythons that need not have msopgen.
"""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any


class _AfterTorchNpu:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != "torch_npu":
            return None
        sys.meta_path.remove(self)
        try:
            spec = find_spec(name)
        finally:
            sys.meta_path.insert(0, self)
        if spec and spec.loader:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_serve(module: ModuleType) -> None:
                execute(module)
                __import__("msopgen_built_ins").serve()

            loader.exec_module = execute_and_serve
        return spec


def _run_the_hidden_one() -> None:
    others = [folder for folder in sys.path if folder != __file__.rpartition("/")[0]]
    if (spec := PathFinder.find_spec(__name__, others)) and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


sys.meta_path.insert(0, _AfterTorchNpu())
_run_the_hidden_one()
