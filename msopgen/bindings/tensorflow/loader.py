"""`load(project, "tensorflow")`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, cast

from msopgen.host.errors import require
from msopgen.running.kernels import Kernels


def functions(kernels: Kernels) -> Callable[[str], Any]:
    """Gives each operator by its OpType."""
    require("tensorflow", "tensorflow")
    from msopgen.bindings.tensorflow.function import Function
    from msopgen.host.calls.functions import DefinedFunction

    @cache
    def function(op_type: str) -> Function:
        return Function(kernels.signature(op_type), cast(DefinedFunction, kernels.function(op_type)), function)

    return function
